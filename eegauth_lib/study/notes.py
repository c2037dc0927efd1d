"""What a study's reader should know besides its figures."""

from collections.abc import Iterator, Mapping

import pandas as pd

from ..constants import MIN_ENROLMENT_TRIALS
from ..datasets.ordering import some
from ..evaluation import likely_aliases, protocols
from ..evaluation.protocols import PAPER_FOLDS
from ..models import Authenticator
from ..preprocessing import Trials
from .settings import Settings
from .splitting import Division


def alias_notes(scores: pd.DataFrame, summary: pd.DataFrame) -> Iterator[str]:
    """Judged by the model that tells people apart best, if it clearly does."""
    best = summary.loc[summary["eer"].idxmin()]
    if best["eer_high"] >= 0.5:
        return
    if pairs := likely_aliases(scores[scores["model"] == best["model"]]):
        yield (
            "Look like one person under two names, each passing for the other about as well as for "
            f"themselves: {some((' and '.join(pair) for pair in pairs), 20)}. Check their labels."
        )


def protocol_notes(
    trials: Trials, lineup: Mapping[str, Authenticator], division: Division, settings: Settings
) -> Iterator[str]:
    """Where this study departs from what its protocol would lead a reader to expect."""
    timeline = division.timeline
    folds = division.folds
    protocol = settings.protocol
    if len(trials.dropped):
        reasons = ", ".join(
            f"{why}: {n:,}" for why, n in trials.dropped["reason"].value_counts().items()
        )
        yield f"{len(trials.dropped):,} of {len(timeline):,} trials could not be used ({reasons})."
    enrolled = {person for fold in folds for person in fold.enrolled}
    probed = {person for fold in folds for person in timeline["subject"].iloc[fold.probes].unique()}
    if settings.folds is None and (failed := sorted(trials.people - enrolled)):
        least = PAPER_FOLDS if protocol == "paper" else MIN_ENROLMENT_TRIALS
        why = f"fewer than {least} usable trials for it"
        if settings.choice.enrol_tasks:
            why += " of the chosen tasks"
        if settings.choice.enrol_days:
            why += " or no later day to test"
        yield f"Failed to enrol, with {why}: {some(failed, 50)}."
    if wanted := settings.choice.enrol_trials:
        counts = pd.concat(
            timeline["subject"].iloc[[*f.train, *f.join]].value_counts() for f in folds
        )
        if short := sorted(set(counts.index[counts < wanted])):
            yield f"Had under {wanted} trials to enrol with: {some(short, 50)}."
    if untested := sorted(enrolled - probed):
        yield f"Enrolled, but with no trial to test: {some(untested)}."
    if protocol != "paper" and (overruled := protocols.overruled_labels(timeline)):
        yield f"Days were counted by the clock, and differ from the sessions: {some(overruled)}."
    if protocol == "paper" and trials.preprocessing.remove_mains:
        yield "Mains hum was removed from these trials, which the paper's filter does not do."
    elif protocol == "paper" and not trials.preprocessing.uses_paper_filter:
        yield "These trials were filtered to another band than the paper's."
    refitted = [name for name, model in lineup.items() if not model.can_enrol]
    if refitted and any(len(fold.join) for fold in folds):
        yield f"Cannot enrol a newcomer, so refitted on everyone instead: {', '.join(refitted)}."


def model_notes(table: pd.DataFrame, n_folds: int) -> Iterator[str]:
    """Each note once for the models that made it in the same folds, which are named unless all."""
    folds = table.groupby(["note", "model"], sort=False)["fold"].agg(
        lambda own: tuple(sorted({*own}))
    )
    for (note, own), rows in folds.reset_index().groupby(["note", "fold"], sort=False):
        where = f" (fold {', '.join(map(str, own))})" if len(own) < n_folds else ""
        yield f"{', '.join(rows['model'])}{where}: {note}"
