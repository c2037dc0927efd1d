"""What study.json says about where a study's figures came from."""

import platform
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from ..constants import MIN_ENROLMENT_TRIALS
from ..datasets.ordering import some
from ..evaluation import likely_aliases, protocols
from ..evaluation.protocols import PAPER_FOLDS, Fold
from ..models import Authenticator
from ..preprocessing import Cohort, Trials
from .extraction import Extracted
from .scoring import FoldScores

PACKAGES = (
    *("eegauth", "mne", "numba", "numpy", "pandas"),
    *("pyriemann", "scikit-learn", "scipy", "torch"),
)
MOST_IN_A_CELL = 30_000  # characters; a spreadsheet takes little more


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}}


def source_name(source: Any, simulated: bool) -> str:
    """Never a whole path: a study gets passed around, and its author's folders are private."""
    if source == "physionet":
        return "PhysioNet's eegmmidb"
    if isinstance(source, str | Path) and source != "simulated":
        path = Path(source).resolve()
        return path.parent.name if path.stem.lower() == "recordings" else path.name
    return "simulated" if simulated else "trials given in Python"


def cohort_facts(cohort: Extracted, attempts: pd.DataFrame) -> dict[str, Any]:
    return {
        "simulated": cohort.simulated,
        "n_people": attempts["subject"].nunique(),
        "n_recordings": attempts["recording"].nunique(),
        "n_trials": len(cohort.table),
        "n_channels": len(cohort.preprocessing.ch_names),
        "trial_seconds": cohort.preprocessing.trial_seconds,
        "dropped": cohort.dropped["reason"].value_counts().to_dict(),
    }


def tested_gaps(attempts: pd.DataFrame, protocol: str, scores: pd.DataFrame) -> dict[str, str]:
    """Someone who never enrolled, or was never tested, has no gap to speak of."""
    tested = set(scores.loc[scores["kind"] == "genuine", "claimed"].unique())
    return {name: gap for name, gap in protocols.gaps(attempts, protocol).items() if name in tested}


def gap_facts(gaps: Mapping[str, str], attempts: pd.DataFrame) -> dict[str, Any]:
    by_label = [name for name in protocols.days_by_label(attempts) if gaps.get(name) == "days"]
    return {"gap": protocols.common_gap(gaps.values()), "gaps": gaps, "days_by_label": by_label}


def failed_to_enrol(
    source: Cohort | Trials, attempts: pd.DataFrame, results: Sequence[FoldScores]
) -> dict[str, str]:
    """For each model, the people whom none of its fits enrolled."""
    enrolled: dict[str, set[str]] = {}
    for result in results:
        enrolled.setdefault(result.name, set()).update(map(str, result.claimed))
    everyone = _everyone(source, attempts)
    return {model: ", ".join(sorted(everyone - people)) for model, people in enrolled.items()}


def _everyone(source: Cohort | Trials, attempts: pd.DataFrame) -> set[str]:
    """Also those whose recordings gave no trial at all."""
    recordings = source.recordings if isinstance(source, Cohort) else []
    return {*attempts["subject"], *(recording.subject for recording in recordings)}


def alias_notes(scores: pd.DataFrame, summary: pd.DataFrame) -> Iterator[str]:
    """Judged by the model that tells people apart best."""
    best = summary["model"][summary["eer"].idxmin()]
    if pairs := likely_aliases(scores[scores["model"] == best]):
        yield (
            "Look like one person under two names, each passing for the other about as well as for "
            f"themselves: {some((' and '.join(pair) for pair in pairs), 20)}. Check their labels."
        )


def in_one_cell(notes: Sequence[str]) -> str:
    return textwrap.shorten(" ".join(notes), MOST_IN_A_CELL, placeholder=" (more in study.json)")


def protocol_notes(
    protocol: str,
    cohort: Extracted,
    source: Cohort | Trials,
    attempts: pd.DataFrame,
    folds: Sequence[Fold],
    authenticators: Mapping[str, Authenticator],
) -> Iterator[str]:
    """Where this study departs from what its protocol would lead a reader to expect."""
    if len(cohort.dropped):
        reasons = ", ".join(
            f"{why}: {n:,}" for why, n in cohort.dropped["reason"].value_counts().items()
        )
        yield f"{len(cohort.dropped):,} of {len(attempts):,} trials could not be used ({reasons})."
    people = _everyone(source, attempts)
    enrolled = {person for fold in folds for person in fold.enrolled}
    probed = {person for fold in folds for person in attempts["subject"].iloc[fold.probes].unique()}
    if failed := sorted(people - enrolled):
        least = PAPER_FOLDS if protocol == "paper" else MIN_ENROLMENT_TRIALS
        yield f"Failed to enrol, with fewer than {least} usable trials for it: {some(failed, 50)}."
    if untested := sorted(enrolled - probed):
        yield f"Enrolled, but with no later trial to test: {some(untested)}."
    if protocol != "paper" and (overruled := protocols.overruled_labels(attempts)):
        yield f"Days were counted by the clock, and differ from the sessions: {some(overruled)}."
    if protocol == "paper" and cohort.preprocessing.remove_mains:
        yield "Mains hum was removed from these trials, which the paper's filter does not do."
    elif protocol == "paper" and not cohort.preprocessing.uses_paper_filter:
        yield "These trials were filtered to another band than the paper's."
    refitted = [name for name, model in authenticators.items() if not model.can_enrol]
    if protocol == "newcomers" and refitted:
        yield f"Cannot enrol a newcomer, so refitted on everyone instead: {', '.join(refitted)}."


def model_notes(results: Sequence[FoldScores]) -> Iterator[str]:
    """Each note once, with the models that made it, and the folds unless it holds in all."""
    made = [(note, result.name, result.fold.fold) for result in results for note in result.notes]
    n_folds = len({result.fold.fold for result in results})
    table = pd.DataFrame(made, columns=["note", "model", "fold"])
    for note, own in table.groupby("note", sort=False):
        folds = sorted(set(own["fold"]))
        where = f" (fold {', '.join(map(str, folds))})" if len(folds) < n_folds else ""
        yield f"{', '.join(own['model'].unique())}{where}: {note}"
