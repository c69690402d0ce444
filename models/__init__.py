"""Text in, annotations out: sentences, tokens, CRFs, linking, relations, training and scoring."""
