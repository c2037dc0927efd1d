"""Split: which trials enrol and which probe, in each fold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._io.text_tables import MISSING
from ..datasets.ordering import some
from ..errors import InputError
from ..evaluation import protocols
from ..evaluation.choice import EnrolmentChoice
from ..evaluation.own_folds import gaps_of, on_timeline
from ..evaluation.protocols import Fold
from ..preprocessing import Trials
from ..preprocessing.days import day_numbers
from .settings import Settings

#: Spellings of a missing value, in lower case and without spaces or punctuation.
NOT_GIVEN = {*MISSING, "nat", "nil", "unknown", "missing", "notgiven", "notavailable"}
WITHHELD = "(withheld)"


@dataclass(frozen=True, eq=False)
class Division:
    """Folds over `Trials.timeline`, and what lies between each person's enrolment and probes."""

    timeline: pd.DataFrame
    folds: list[Fold]
    gaps: dict[str, str]
    choice: EnrolmentChoice
    shares_signal: bool


def split(trials: Trials, overlaps: pd.DataFrame, settings: Settings) -> Division:
    """The protocol's folds, or the user's. `overlaps` are the pairs of trials that share signal."""
    timeline, seconds = _labelled_timeline(trials, settings.by), trials.preprocessing.trial_seconds
    choice = settings.choice.spelt_as_in(next(trials.tasks()))
    if settings.folds is None:
        folds = protocols.split(timeline, settings.protocol, settings.seed, seconds, choice)
    else:
        folds = on_timeline(settings.folds, timeline)
    is_usual = settings.folds is None and not choice
    gaps = protocols.gaps(timeline, settings.protocol) if is_usual else gaps_of(folds, timeline)
    leaking = _overlapping_across(folds, overlaps, timeline)
    if leaking and not settings.allow_overlap:
        raise InputError(
            f"The trials of {some(leaking)} overlap, which would put identical signal into "
            "enrolment and probes. Cut trials that do not overlap, or keep them on one side."
        )
    return Division(timeline, folds, gaps, choice, bool(leaking))


def _labelled_timeline(trials: Trials, by: tuple[str, ...]) -> pd.DataFrame:
    """With each trial's day, and without the user's columns that single people out.

    A study gets passed around. So unless a column was asked for, it goes in only if it sorts people
    into groups, and then without any value that is one person's alone.
    """
    timeline = trials.timeline()
    timeline["day"] = day_numbers(timeline) + 1
    for column in trials.extra_columns:
        labels = timeline[column].fillna(timeline.groupby("recording")[column].transform("first"))
        labels = labels.astype(object).fillna("").astype(str)
        if column.lower() not in by:
            labels = _groups_only(labels, timeline["subject"])
        if labels is None:
            del timeline[column]
        else:
            timeline[column] = labels
    return timeline


def _groups_only(labels: pd.Series, people: pd.Series) -> pd.Series | None:
    """None unless most people share their value, and most values are shared.

    The second holds for no column of addresses, whatever stands for the missing ones.
    """
    is_given = ~labels.str.lower().str.replace(r"[-\s_/.?#<>()]", "", regex=True).isin(NOT_GIVEN)
    has_one_owner = people.groupby(labels).transform("nunique") == 1
    is_shared = is_given & ~has_one_owner
    is_personal = is_given & has_one_owner
    if is_shared.groupby(people).mean().mean() <= 0.5:
        return None
    if labels[is_personal].nunique() > labels[is_shared].nunique():
        return None
    return labels.mask(is_personal, WITHHELD)


def _overlapping_across(
    folds: list[Fold], overlaps: pd.DataFrame, timeline: pd.DataFrame
) -> list[str]:
    """Sliding windows may overlap one another, but not across a split. Returns their recordings."""
    rows, ends, leaking = timeline["row"].to_numpy(), overlaps[["first", "second"]], []
    for fold in folds:
        learnt, probes = rows[np.r_[fold.train, fold.join]], rows[fold.probes]
        leaking += list(
            ends["first"][ends.isin(learnt).any(axis=1) & ends.isin(probes).any(axis=1)]
        )
    return list(timeline.loc[timeline["row"].isin(leaking), "recording"].unique())
