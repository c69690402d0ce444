import numpy as np
import pytest

from medlode.models.syntax.words import word_starts, words_at


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("IL-2 down-regulates NF-κB/p65.", "IL-2 down-regulates NF-κB/p65 ."),
        ("a receptor (GR), or (two words).", "a receptor ( GR ) , or ( two words ) ."),
        ("1,25(OH)2D3, [3H]uridine and (t(8;21))", "1,25(OH)2D3 , [3H]uridine and ( t(8;21) )"),
        ("e.g., E. coli vs. yeast etc.", "e.g. , E. coli vs. yeast etc ."),
        ("up 3.5% (p<0.05; n=4) (p=1)", "up 3.5 % ( p < 0.05 ; n = 4 ) ( p = 1 )"),
        ("Crohn’s 5' end, the cells' 'fate' or “role”", "Crohn ’s 5' end , the cells ' ' fate ' or “ role ”"),
        ("factor 1)-induced cells(see text", "factor 1 ) -induced cells ( see text"),
        ("", ""),
    ],
)
def test_words_are_cut_as_in_genia(tokens_of, text, expected):
    tokens, sentences = tokens_of("Not chosen.", text, "Nor this."), np.array([1])
    words = words_at(tokens, sentences, word_starts(tokens, sentences))
    assert tokens.text_of(words.first, words.end).to_pylist() == expected.split()
