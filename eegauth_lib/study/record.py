"""What study.json says about where a study's figures came from."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from ..datasets.ordering import some
from ..evaluation.protocols import MIN_ENROLMENT_TRIALS, PAPER_FOLDS, Fold, gaps
from ..models import Authenticator
from .extraction import Extracted
from .scoring import FoldScores

PACKAGES = (
    *("eegauth", "mne", "numba", "numpy", "pandas"),
    *("pyriemann", "scikit-learn", "scipy", "torch"),
)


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


def protocol_notes(
    protocol: str,
    cohort: Extracted,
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
    people = set(attempts["subject"])
    enrolled = {person for fold in folds for person in fold.enrolled}
    probed = {person for fold in folds for person in attempts["subject"].iloc[fold.probes].unique()}
    if failed := sorted(people - enrolled):
        least = PAPER_FOLDS if protocol == "paper" else MIN_ENROLMENT_TRIALS
        yield f"Failed to enrol, with fewer than {least} usable trials for it: {some(failed)}."
    if untested := sorted(enrolled - probed):
        yield f"Enrolled, but with no later trial to test: {some(untested)}."
    each = pd.Series(gaps(attempts, protocol))
    if each.nunique() > 1:
        counts = ", ".join(f"{gap} for {n}" for gap, n in each.value_counts().items())
        yield f"The time from enrolment to probe differs by person ({counts}). The least counts."
    if protocol == "paper" and cohort.preprocessing.remove_mains:
        yield "Mains hum was removed from these trials, which the paper's filter does not do."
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
