"""The names of the vocabularies, in one memory-mapped table that serves matching, linking and search.

`matching.Lexicon` finds names in tokens, `catalogue.Catalogue` looks them up without Numba, and
`build.build_lexicon` makes the folder that both read.
"""
