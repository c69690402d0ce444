"""The tag sets: Penn's parts of speech, chunk types, and the coarser names of Craven's data sets."""

_PENN_BY_CRAVEN = {
    "N": "NN NNS NNP NNPS",
    "V": "VB VBD VBG VBN VBP VBZ MD",
    "ADJ": "JJ JJR JJS",
    "ADV": "RB RBR RBS RP",
    "ART": "DT PDT",
    "PN": "PRP PRP$ EX",
    "PREP": "IN TO",
    "NUM": "CD LS",
    "CONJ": "CC",
    "C_M": "WDT WP WP$ WRB",
    "PUNCT": ". , : ( ) `` ''",
    "UNK": "FW POS SYM",
}
POS_TAGS = tuple(tag for tags in _PENN_BY_CRAVEN.values() for tag in tags.split())
CRAVEN_TAGS = tuple(name for name, tags in _PENN_BY_CRAVEN.items() for _ in tags.split())  # one per POS tag

SEGMENT_OF_CHUNK = {
    "NP": "NP_SEGMENT",
    "VP": "VP_SEGMENT",
    "PP": "PP_SEGMENT",
    "ADJP": "ADJP_SEGMENT",
    "ADVP": "ADVP_SEGMENT",
    "SBAR": "C_M",
    "CONJP": "CONJ",
}
SEGMENT_TYPES = (*SEGMENT_OF_CHUNK.values(), "PUNCT", "OTHER")
CHUNK_TAGS = ("O", *(f"{place}-{chunk}" for chunk in SEGMENT_OF_CHUNK for place in "BI"))
