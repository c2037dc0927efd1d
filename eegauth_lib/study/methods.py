"""A paragraph of methods with its citations, from a study's study.json."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._io.latex import escape
from ..constants import BAND
from ..datasets.ordering import some
from .sentence import describe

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
        "that kind of background model on EMD entropies and multitaper powers",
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


def methods(info: dict[str, Any], labels: Sequence[str], further: Sequence[str] = ()) -> Paragraph:
    """`labels` name the study's models. `further` sentences come before the software's."""
    parts = [*_parts(info, labels), *(f" {line}" for line in further), *_software(info)]
    cited = list(dict.fromkeys(part.key for part in parts if isinstance(part, Cite)))
    plain = "".join(f" [{cited.index(p.key) + 1}]" if isinstance(p, Cite) else p for p in parts)
    latex = "".join(
        f"~\\cite{{{p.key}}}" if isinstance(p, Cite) else " " * p.startswith(" ") + escape(p)
        for p in parts
    )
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


def _parts(info: dict[str, Any], labels: Sequence[str]) -> Iterator[str | Cite]:
    settings = info.get("settings", {})
    people, _, rest = describe(info).partition(f", {info['n_channels']} channel")
    yield f"We studied {people}"
    if "eegmmidb" in info["source"]:
        yield Cite("schalk2004")
    elif info["source"].startswith("MOABB's"):
        yield Cite("jayaram2018")
    yield f", with {info['n_channels']} channel{rest}"
    yield " The data were simulated, and are no evidence of accuracy." * info["simulated"]
    if preprocessing := settings.get("preprocessing"):
        yield _filter(preprocessing, info["format"])
    if dropped := sum(info.get("dropped", {}).values()):
        yield f" {dropped:,} trials were unusable ({', '.join(info['dropped'])})."
    yield " An unusable genuine probe counted as a rejection."
    recorded = settings.get("models", {})
    for label in recorded or labels:
        named = re.search(r"name='([\w-]+)'", recorded.get(label, ""))
        kind = named[1] if named else "estimator" if "estimators" in settings else label
        words, source = MODELS.get(kind, ("an estimator of our own, which study.json records", ""))
        yield f" The model {label} was {words}"
        yield from [Cite(source)] * bool(source)
        yield "."
    yield _protocol(info)
    yield (
        " Thresholds aimed at a false accept rate (FAR) of "
        f"{100 * settings.get('target_far', 0.01):g}%, and were set "
        "from enrolment data alone"
        + ", except that the network decided at a probability of 0.5"
        * (info["protocol"] == "paper" and any("cnn" in r for r in [*recorded.values(), *labels]))
        + ". We report the FAR and the false reject rate (FRR) at those thresholds, and the "
        f"equal error rate (EER), with 95% intervals from {settings.get('resamples', 1000):,} "
        "bootstrap resamples of people. Differences were tested on shared resamples, with Holm's "
        "correction"
    )
    yield from (Cite("holm1979"), ".")


def _filter(preprocessing: dict[str, Any], study_format: int) -> str:
    (low, high), without_mains = preprocessing["band"], preprocessing["remove_mains"]
    is_gentle = study_format == 1 or ((low, high) == BAND and not without_mains)
    kind = (
        "a zero-phase FIR filter"
        if is_gentle
        else "a zero-phase filter that zeroes the spectrum outside the band"
    )
    return (
        f" The channels ({some(preprocessing['ch_names'], 16)}), at {preprocessing['sfreq']:g} Hz, "
        f"were filtered to {low:g}-{high:g} Hz with {kind}, and mains hum at 50 and 60 Hz was "
        f"{'removed' if without_mains else 'left in'}."
    )


def _protocol(info: dict[str, Any]) -> str:
    if info.get("own_folds"):
        return " The enrolment trials of each fold are listed in study.json."
    if info["protocol"] == "paper":
        return (
            " Each person's trials were shuffled into five folds, each tested by a model trained "
            "on the other four."
        )
    joining = " Two groups founded the model, and the third then joined it." * (
        info["protocol"] == "newcomers"
    )
    return (
        " People were divided into four groups, and each group in turn played the strangers, whom "
        f"nothing fitted had seen.{joining} Enrolment preceded the probes."
    )


def _software(info: dict[str, Any]) -> Iterator[str | Cite]:
    versions = dict(info.get("versions", {}))
    yield from (f" We used eegauth {versions.pop('eegauth', '')}".rstrip(), Cite("eegauth"))
    yield from (f" with MNE-Python {versions.pop('mne', '')}".rstrip(), Cite("gramfort2013"))
    yield "".join(f", {name} {number}" for name, number in versions.items())
    yield f", and the seed {info['seed']}."


def _authors(bibtex: str) -> str:
    return bibtex.strip("{}").replace(" and others", " et al.").replace(" and ", "; ")
