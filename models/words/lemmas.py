"""A lemmatiser for biomedical English that needs only the word, so its result can be cached per word.

Without a part of speech, a form with two readings gets the one that is commoner in abstracts: `found` is
`find`, `analyses` is `analysis`, and `left` stays.
"""

import re

import pyarrow as pa
import pyarrow.compute as pc

# A lemma, then its irregular forms.
_IRREGULAR = """
    be am is are was were been being; have has had having; do does did done doing; go goes went gone going;
    arise arose arisen; bear borne; become became; begin began begun; bend bent; bind bound; bleed bled;
    break broke broken; breed bred; bring brought; build built; buy bought; catch caught; come came;
    choose chose chosen; deal dealt; die died dying; draw drew drawn; drink drank drunk; drive drove driven;
    eat ate eaten; fall fell fallen; feed fed; feel felt; find found; freeze froze frozen; get got;
    give gave given; grow grew grown; hear heard; hide hid hidden; hold held; keep kept; know knew known;
    lay laid; lead led; lie lies lying; lose lost; make made; mean meant; meet met; overcome overcame;
    pay paid; rise rose risen; run ran; say said; see saw seen; seek sought; send sent; show shown;
    sleep slept; speak spoke spoken; spend spent; stand stood; take took taken; teach taught; tell told;
    think thought; throw threw thrown; undergo undergoes underwent undergone; underlie underlies underlying;
    understand understood; undertake undertook undertaken; use uses used using; wear wore worn;
    withdraw withdrew withdrawn; write wrote written; add added adding; age aged aging ageing; tie tied ties;
    agree agreed; free freed; guarantee guaranteed; dye dyed; owe owed owing; bias biases biased;
    focus foci focuses focused focusing focussed; calf calves; child children; foot feet; goose geese;
    half halves; leaf leaves; louse lice; man men; mouse mice; tooth teeth; woman women; wife wives;
    apex apices; appendix appendices; cervix cervices; codex codices; cortex cortices; helix helices;
    index indices; matrix matrices; varix varices; vertex vertices; vortex vortices; axis axes; base bases;
    corpus corpora; genus genera; viscus viscera; foramen foramina; lumen lumina; meninx meninges;
    phalanx phalanges; criterion criteria; ganglion ganglia; mitochondrion mitochondria; taxon taxa;
    phenomenon phenomena; protozoon protozoa; spermatozoon spermatozoa; testis testes; crisis crises;
    gas gases; lens lenses; iris irides; stoma stomata; calorie calories; movie movies; cache caches;
    niche niches; ache aches; headache headaches; echo echoes; mosquito mosquitoes; potato potatoes;
    tomato tomatoes; pancreas pancreata
"""
_PLURALS_IN_A = """
    addendum atrium bacterium cecum cerebellum cilium conidium consortium curriculum diverticulum
    endothelium epithelium equilibrium flagellum inoculum maximum medium minimum mycelium optimum ovum
    phylum quantum reticulum septum serum spectrum sputum stratum symposium
"""
_PLURALS_IN_I = """
    alveolus bronchus calculus embolus fungus glomerulus gyrus hippocampus locus meniscus modulus nevus
    nucleolus nucleus radius stimulus sulcus terminus thrombus uterus villus microvillus
"""
# These only look inflected.
_UNCHANGED = """
    aids alias always anything atlas besides caries ceiling diabetes during evening everything faeces feces
    herpes hundred infrared kindred lens means measles morning mumps naked news nothing offspring pancreas
    perhaps rabies scabies series sibling seedling something sometimes species subspecies towards whereas
    ascites facies forceps biceps triceps quadriceps pons herring embed sacred trans odds inbred
    ongoing nowadays albicans elegans mutans viridans perfringens sapiens aedes chagas langerhans psoas ethics
"""
_EXCEPTIONS = {
    **{form: entry.split()[0] for entry in _IRREGULAR.split(";") for form in entry.split()},
    **{word[:-2] + "a": word for word in _PLURALS_IN_A.split()},
    **{word[:-2] + "i": word for word in _PLURALS_IN_I.split()},
    **{word: word for word in _UNCHANGED.split()},
}

_CONSONANT = "[^aeiou]"
# Stems of verbs that end in a silent e, which -ed and -ing take away.
_LOST_E = "|".join(
    [
        rf"[cuvz]|[^s]s|{_CONSONANT}at|[iu]at|cre?at|(?:m|lin|cl)eat|[^aeiourlw]l|[^ng]g|(?:[aeu]n)g",
        rf"{_CONSONANT}(?:[aiou][bdkm]|[aiu]r|[iu][ln]|[ou]t|ap|yp|ok)|uir|uid|(?:pl|cr|mp|el)et|[ch]ed",
        r"(?:xc|^c|un|nv|xped|ign)it|(?:st|sc|pl|gn)or|(?:adh|terf)er|(?:cl|ph|^z)on|(?:sc|inh|exh)al",
        r"(?:^c|sc|^h|sl|^d)op|(?:^t|^w|^p)ast|rven|quar",
    ]
)
# The first of these to match the end of a word gives its lemma.
_RULES = [
    (re.compile(pattern + "$"), replacement)
    for pattern, replacement in [
        (r"(bacteri|sporidi|plasmodi|clostridi|podi)a", r"\1um"),
        (r"(cocc|bacill)i", r"\1us"),
        (
            r"(larv|alg|vertebr|[ue]l|ll|fimbri|hyph|nn|rn|amin|am?o?eb|tiv|pup|cos|petechi|cun|rist)ae",
            r"\1a",
        ),
        (r"(oma)ta", r"\1"),
        (r"(species|selves|scens|ficans|[uo]ricans|faciens|formans|(?:py|cyt|aer)ogenes)", r"\1"),
        (r"^(un(?!der|i[tf]|cover|coupl|fold|veil|ravel|lock|mask|wind).+(?:ed|ing))", r"\1"),
        (r"(ss|us|is|omyces|omonas|oides|(?:om|net|ist|tr|ys|nam)ics)", r"\1"),
        (r"(aly|roly|the|gene|gno|sten|metasta|mit|mei|psych|thromb|myc|stom|ere)(o?)ses", r"\1\2sis"),
        (r"(..)ie[sd]", r"\1y"),
        (r"(ss|x|zz|[cs]h|(?:vir|fet|sin|stat|uter|cens|bol|plex|loc)us)es", r"\1"),
        (r"(...)s", r"\1"),
        (r"(eed|^[^aeiouy]*(?:ed|ing))", r"\1"),
        (r"(trol|[bdnvps]el|nal)(?<!spel)l(?:ed|ing)", r"\1"),
        (r"([bdgmnprt])\1(?:ed|ing)", r"\1"),
        (rf"({_LOST_E})(?:ed|ing)", r"\1e"),
        (r"(...)(?:ed|ing)", r"\1"),
    ]
]
_MAYBE_INFLECTED = r"^\pL{1,60}(s|ed|ing|ia|ae|ta|ci|li)$"


def _by_rule(word: str) -> str:
    for pattern, replacement in _RULES:
        if match := pattern.search(word):
            return word[: match.start()] + match.expand(replacement)
    return word


def lemmas(words: pa.Array) -> pa.Array:
    """The lower-cased dictionary form of each word. An acronym loses only a small `s`: `ROS`, but `SNPs`."""
    lower = pc.utf8_lower(words)
    inflected = pc.and_not(pc.match_substring_regex(lower, _MAYBE_INFLECTED), pc.utf8_is_upper(words))
    stems = [
        word[:-1].lower() if word[-1] == "s" and word[-2].isupper() else _by_rule(word.lower())
        for word in words.filter(inflected).to_pylist()
    ]
    regular = pc.replace_with_mask(lower, inflected, pa.array(stems, pa.string()))
    listed = pc.index_in(lower, _FORMS)
    return pc.coalesce(_LEMMAS.take(listed), regular)


_FORMS, _LEMMAS = pa.array(list(_EXCEPTIONS)), pa.array(list(_EXCEPTIONS.values()))
