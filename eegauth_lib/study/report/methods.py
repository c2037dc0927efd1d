"""A paragraph of methods with its citations, from a study's study.json."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...constants import BAND
from ...errors import some
from ...evaluation.intervals import count
from .latex import escape
from .sentence import further_sentences, people_clause, signal_clause

#: Author, title, where it appeared, and year.
REFERENCES = {
    "barachant2012": (
        "Barachant, A. and Bonnet, S. and Congedo, M. and Jutten, C.",
        "Multiclass Brain-Computer Interface Classification by Riemannian Geometry",
        "IEEE Transactions on Biomedical Engineering 59(4), 920-928",
        2012,
    ),
    "barayeu2020": (
        "Barayeu, U. and Horlava, N. and Libert, A. and Van Hulle, M.",
        "Robust Single-Trial EEG-Based Authentication Achieved with a 2-Stage Classifier",
        "Biosensors 10(9), 124",
        2020,
    ),
    "eegauth": ("{The eegauth developers}", "eegauth", "Software", 2027),
    "gramfort2013": (
        "Gramfort, A. and others",
        "MEG and EEG Data Analysis with MNE-Python",
        "Frontiers in Neuroscience 7, 267",
        2013,
    ),
    "holm1979": (
        "Holm, S.",
        "A Simple Sequentially Rejective Multiple Test Procedure",
        "Scandinavian Journal of Statistics 6(2), 65-70",
        1979,
    ),
    "jayaram2018": (
        "Jayaram, V. and Barachant, A.",
        "MOABB: Trustworthy Algorithm Benchmarking for BCIs",
        "Journal of Neural Engineering 15(6), 066011",
        2018,
    ),
    "pedregosa2011": (
        "Pedregosa, F. and others",
        "Scikit-learn: Machine Learning in Python",
        "Journal of Machine Learning Research 12, 2825-2830",
        2011,
    ),
    "schalk2004": (
        "Schalk, G. and McFarland, D. J. and Hinterberger, T. and Birbaumer, N. and Wolpaw, J. R.",
        "BCI2000: A General-Purpose Brain-Computer Interface (BCI) System",
        "IEEE Transactions on Biomedical Engineering 51(6), 1034-1043",
        2004,
    ),
    "tran2019": (
        "Tran, H. and Tran, D. and Ma, W. and Nguyen, P.",
        "EEG-Based Person Authentication with Variational Universal Background Model",
        "Network and System Security, LNCS 11928",
        2019,
    ),
}
#: Each model in words, and whom to cite.
MODELS = {
    "vubm": (
        "a reconstruction of the variational universal background model, on band covariances",
        "tran2019",
    ),
    "vubm-entropy": (
        "a variational universal background model on EMD entropies and multitaper powers",
        "tran2019",
    ),
    "cnn": ("an Inception-like network on EMD entropies and multitaper powers", "barayeu2020"),
    "twin": ("an embedding network on band covariances, scored by cosine", ""),
    "tangent-lr": ("logistic regression in the Riemannian tangent space", "barachant2012"),
    "psd-svm": ("a support vector machine on band powers", "pedregosa2011"),
}


class Cite(NamedTuple):
    key: str


class Paragraph(NamedTuple):
    plain: str
    latex: str
    cited: list[str]


def methods(
    info: dict[str, Any], labels: Sequence[str], compared: bool, further: Sequence[str] = ()
) -> Paragraph:
    """`labels` name the study's models, and `compared` says whether differences were tested.

    `further` sentences come before the software's.
    """
    parts = [*_data(info), *_models(info, labels), *_measures(info, labels, compared)]
    parts += [*(f" {line}" for line in further), *_software(info)]
    cited = list(dict.fromkeys(part.key for part in parts if isinstance(part, Cite)))
    plain = "".join(f" [{cited.index(p.key) + 1}]" if isinstance(p, Cite) else p for p in parts)
    latex = "".join(map(_latex, parts))
    listed = [
        f"[{number}] {_authors(authors)} ({year}). {title}. {place}."
        for number, (authors, title, place, year) in enumerate(
            map(REFERENCES.__getitem__, cited), 1
        )
    ]
    return Paragraph("\n".join([plain, "", *listed, ""]), latex + "\n", cited)


def bibliography(keys: Sequence[str]) -> str:
    return "\n".join(
        f"@misc{{{key},\n  author = {{{authors}}},\n  title = {{{{{title}}}}},\n"
        f"  howpublished = {{{place}}},\n  year = {year}\n}}\n"
        for key, (authors, title, place, year) in ((key, REFERENCES[key]) for key in keys)
    )


def _latex(part: str | Cite) -> str:
    if isinstance(part, Cite):
        return f"~\\cite{{{part.key}}}"
    return f" {escape(part)}" if part.startswith(" ") else escape(part)


def _data(info: dict[str, Any]) -> Iterator[str | Cite]:
    yield f"We studied {people_clause(info)}"
    if info["source"].removeprefix("PhysioNet's ") == "eegmmidb":
        yield Cite("schalk2004")
    elif info["source"].startswith("MOABB's"):
        yield Cite("jayaram2018")
    yield " ".join([f", with {signal_clause(info)}", *further_sentences(info)])
    if info["simulated"]:
        yield " The data were simulated, and are no evidence of accuracy."
    if preprocessing := info.get("settings", {}).get("preprocessing"):
        yield _filter(preprocessing, info["format"])
    if dropped := sum(info.get("dropped", {}).values()):
        reasons = ", ".join(info["dropped"])
        yield f" {count(dropped, 'trial was', 'trials were')} unusable ({reasons})."
    yield " An unusable genuine probe counted as a rejection."


def _kinds(info: dict[str, Any], labels: Sequence[str]) -> dict[str, str]:
    """Each model's built-in name by its label. Early studies record only the label."""
    settings = info.get("settings", {})
    if "estimators" in settings:
        return {label: each["parameters"]["name"] for label, each in settings["estimators"].items()}
    return {label: label for label in settings.get("models", labels)}


def _models(info: dict[str, Any], labels: Sequence[str]) -> Iterator[str | Cite]:
    for label, kind in _kinds(info, labels).items():
        words, source = MODELS.get(kind, ("an estimator of our own, which study.json records", ""))
        yield f" The model {label} was {words}"
        if source:
            yield Cite(source)
        yield "."
    yield _protocol(info)


def _measures(info: dict[str, Any], labels: Sequence[str], compared: bool) -> Iterator[str | Cite]:
    settings = info.get("settings", {})
    kinds = _kinds(info, labels)
    networks = [k for k, kind in kinds.items() if kind == "cnn" and info["protocol"] == "paper"]
    if networks:
        yield f" The threshold of {', '.join(networks)} was a probability of 0.5."
    if len(networks) < len(kinds):
        yield (
            f" {'Other thresholds' if networks else 'Thresholds'} aimed at a false accept rate of "
            f"{100 * settings.get('target_far', 0.01):g}%, and were set without the probes."
        )
    yield (
        " We report the false accept rate (FAR) and the false reject rate (FRR) at those "
        "thresholds, and the equal error rate (EER), with 95% intervals from "
        f"{settings.get('resamples', 1000):,} bootstrap resamples of people."
    )
    if info.get("weighted"):
        yield " Probes were weighted so that each person counted the same."
    if info.get("format", 0) >= 3 and info["protocol"] != "paper":
        yield " A decision from several trials pooled them, at a threshold set for that many."
    if compared:
        yield " Differences were tested on shared resamples, with Holm's correction"
        yield from (Cite("holm1979"), ".")


def _filter(preprocessing: dict[str, Any], study_format: int) -> str:
    low, high = preprocessing["band"]
    without_mains = preprocessing["remove_mains"]
    is_gentle = study_format == 1 or ((low, high) == BAND and not without_mains)
    kind = (
        "a zero-phase FIR filter"
        if is_gentle
        else "a zero-phase filter that zeroes the spectrum outside the band"
    )
    return (
        f" The channels ({some(preprocessing['ch_names'], 16)}), at {preprocessing['sfreq']:g} Hz, "
        f"were filtered to {low:g}-{high:g} Hz with {kind}, "
        f"{'with' if without_mains else 'without'} notches for mains hum at 50 and 60 Hz."
    )


def _protocol(info: dict[str, Any]) -> str:
    if info.get("own_folds"):
        return " The enrolment trials of each fold are listed in study.json."
    if info["protocol"] == "paper":
        return (
            " Each person's trials were shuffled into five folds, each tested by a model trained "
            "on trials of the other four."
        )
    text = (
        " People were divided into four groups, and each group in turn played the strangers, whom "
        "nothing fitted had seen. Enrolment preceded the probes."
    )
    if info["protocol"] == "newcomers":
        text += (
            " Two groups enrolled first, and the third after them. A model that cannot add a "
            "person was fitted on all three at once."
        )
    return text


def _software(info: dict[str, Any]) -> Iterator[str | Cite]:
    versions = dict(info.get("versions", {}))
    yield from (f" We used eegauth {versions.pop('eegauth', '')}".rstrip(), Cite("eegauth"))
    yield from (
        f", installed with MNE-Python {versions.pop('mne', '')}".rstrip(),
        Cite("gramfort2013"),
    )
    yield "".join(f", {name} {number}" for name, number in versions.items())
    yield f", and the seed {info['seed']}."


def _authors(bibtex: str) -> str:
    return bibtex.strip("{}").replace(" and others", " et al.").replace(" and ", "; ")
