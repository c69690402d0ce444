"""Classes of the words that relations are stated with, so that a model learns of many words at once.

Trained weights depend on these classes: after a change, train the bundle's relations again.
"""

PLAIN, FILLER, NAME = range(3)
COMMA, AND, JOINT, OPEN, CLOSE = range(3, 8)  # what links the names of a list
STOP, PREPOSITION, BE, RELATIVE, CONTRAST, ONLY = range(8, 14)
NEGATION, ABSENCE, HEDGE, AIM, OBSERVE, COMPARE = range(14, 20)
BIND, PARTNER, MODIFY, LOCATE, ASSOCIATE, CAUSE, HARM = range(20, 27)  # what states a relation
RAISE, LOWER, TREAT, VARIANT = range(27, 31)
CUE_COUNT = VARIANT + 1

# A final * stands for any ending. A word with capitals matches only as it is spelled, and comes first.
CUES = {
    PLAIN: "NO OR complexity relatively locus locally transportation treatise",
    FILLER: """a an the this these those both either each also its their our such very well then thus
        therefore here we has have had do does did can will been being further furthermore moreover
        additionally significantly strongly highly markedly specifically respectively mainly predominantly
        primarily directly physically recently previously human novel new""",
    COMMA: ", ;",
    AND: "and or & plus",
    JOINT: "- / – ‐ ‑ * · +",
    OPEN: "( [",
    CLOSE: ") ]",
    STOP: ":",
    PREPOSITION: """of to with by in on at for from between via through into as after during following among
        within upon against than under""",
    BE: "is are was were be",
    RELATIVE: "that which who whose where whether",
    CONTRAST: "but whereas while although though however because since when if except despite",
    ONLY: "only just merely solely exclusively",
    NEGATION: """not no nor neither never none cannot failed fails fail unable unrelated absent excluded
        doesn didn isn aren wasn weren couldn""",
    ABSENCE: "without lack* absence loss deficien* independent* unaffected unchanged non null knockout",
    HEDGE: "may might could would possib* potential* putative likely suggest* hypothes* propos*",
    AIM: "investigat* examin* evaluat* assess* aim* analy* tested studied measur* determin* explor* screen*",
    OBSERVE: """found find detect* observ* seen show* demonstrat* reveal* confirm* evidence identif* report*
        significant""",
    COMPARE: "compar* versus vs similar* homolog* like unlike resembl* identical family member* includ*",
    BIND: """bind* bound interact* complex* dimer* heterodimer* heterotrimer* oligomer* coimmunoprecip*
        immunoprecip* coprecip* copurif* recruit* attach* crosslink* ligat* engag* recogni* affinity dock*
        contact* assembl* sequester*""",
    PARTNER: "receptor* ligand* partner* substrate* subunit* component* cofactor* adaptor* adapter* target*",
    MODIFY: """phosphorylat* dephosphorylat* ubiquit* deubiquit* acetylat* deacetylat* methylat* sumoylat*
        cleav* degrad* hydroly*""",
    RAISE: """activat* stimulat* enhanc* increas* upregulat* promot* potentiat* elevat* regulat* modulat*
        mediat* transactivat* overexpress* augment*""",
    LOWER: "inhibit* suppress* repress* block* decreas* reduc* downregulat* antagon* inactivat* abolish*",
    LOCATE: """locali* colocali* relocali* locat* resid* resides translocat* accumulat* import imported
        export* transport* anchor* enriched distribut* shuttl* retained traffic* present""",
    ASSOCIATE: "associat* correlat* link* relat* implicat* involv* suscepti* predispos* risk* contribut*",
    CAUSE: """induc* caus* due secondary provok* produc* evok* elicit* trigger* develop* result resulted
        resulting lead leads led responsible attribut* precipitat* underl*""",
    HARM: """toxic* adverse side complicat* overdos* poison* intoxicat* withdraw* discontinu* abuse* expos*
        nephrotox* hepatotox* cardiotox* neurotox*""",
    TREAT: """treat* therap* pretreat* prevent* protect* attenuat* ameliorat* alleviat* improv* efficac*
        effective* relie* revers* prophyla* manag* benefi* cure*""",
    VARIANT: "mutat* mutant* variant* polymorph* allel* delet* genotyp* haplotyp* snp snps defect*",
}
