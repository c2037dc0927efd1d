"""Folds of a user's own: checked, and given the unusable trials that belong among their probes.

Split: which trials enrol and which probe, in each fold.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._utils.text_tables import MISSING
from ..errors import InputError, some
from ..evaluation import protocols
from ..evaluation.protocols import GAPS, EnrolmentChoice, Fold
from ..preprocessing import Trials
from ..preprocessing.days import day_numbers
from .settings import Settings

NONE = np.empty(0, np.intp)


def on_timeline(folds: Sequence[Any], timeline: pd.DataFrame) -> list[Fold]:
    """From `Fold`s or (enrolment, probes) pairs over the usable trials, folds over all trials.

    Who is enrolled and who is a stranger follows from the trials. An unusable trial is a probe
    wherever its nearest usable neighbour is, so that it still counts as a rejection.
    """
    if not folds:
        raise InputError("folds is empty. Give at least one, or None for the protocol's own.")
    row, people = timeline["row"].to_numpy(), timeline["subject"].to_numpy(str)
    place, neighbour = np.argsort(row)[(row < 0).sum() :], _usable_neighbours(timeline)
    placed = []
    for number, given in enumerate(folds):
        fold = given if isinstance(given, Fold) else _from_pair(number, given)
        train, join, probes = (
            np.unique(place[_positions(part, len(place), number)])
            for part in (fold.train, fold.join, fold.probes)
        )
        enrolled = set(people[np.r_[train, join]].tolist())
        if len(both := np.intersect1d(np.r_[train, join], probes)):
            raise InputError(
                f"Fold {number} leaks: {len(both):,} of its probes also enrol. Keep them apart."
            )
        if seen := enrolled & set(map(str, fold.strangers)):
            raise InputError(
                f"Fold {number} leaks: its strangers {some(sorted(seen))} have trials among its "
                "enrolment. Nothing that is fitted may see a stranger."
            )
        if twice := set(people[train]) & set(people[join]):
            raise InputError(f"In fold {number}, {some(sorted(twice))} both found and join it.")
        if not len(train) or not len(probes):
            raise InputError(f"Fold {number} needs both enrolment trials and probes.")
        unclaimed = set(map(str, fold.enrolled)) - set(map(str, fold.claimed))
        placed.append(
            Fold(
                fold.fold,
                train,
                join,
                np.flatnonzero(np.isin(neighbour, probes)),
                enrolled=tuple(sorted(enrolled)),
                claimed=tuple(sorted(enrolled - unclaimed)),
                strangers=tuple(sorted(set(people[probes].tolist()) - enrolled)),
            )
        )
    if len({fold.fold for fold in placed}) < len(placed):
        return [replace(fold, fold=number) for number, fold in enumerate(placed)]
    return placed


def gaps_of(folds: Sequence[Fold], timeline: pd.DataFrame) -> dict[str, str]:
    """For each enrolled person, the least that lies between enrolment and a probe in any fold."""
    person, people = pd.factorize(timeline["subject"])
    day = pd.factorize(timeline["day"].to_numpy(int) * len(people) + person)[0]
    recording = timeline.groupby(["subject", "recording"], observed=True).ngroup().to_numpy()
    nearest = np.zeros(len(people), int)  # as a place in GAPS
    for fold in folds:
        enrolment = np.r_[fold.train, fold.join]
        shared = sum(np.isin(unit[fold.probes], unit[enrolment]) * 1 for unit in (day, recording))
        np.maximum.at(nearest, person[fold.probes], shared)
    return {str(name): GAPS[at] for name, at in zip(people, nearest, strict=True)}


def _from_pair(number: int, pair: Any) -> Fold:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(
            "Each fold is a Fold, as protocols.split gives, or a pair (enrolment, probes)."
        )
    return Fold(number, pair[0], NONE, pair[1], (), (), ())


def _positions(part: Any, n_trials: int, number: int) -> np.ndarray:
    part = np.asarray(part)
    if part.dtype == bool and part.shape == (n_trials,):
        return np.flatnonzero(part)
    if not part.size:
        return NONE
    if part.ndim != 1 or part.dtype.kind not in "iu" or part.min() < 0 or part.max() >= n_trials:
        raise InputError(
            f"Fold {number} must give positions in trials.table, from 0 to {n_trials - 1:,}, or "
            "a mask of its length."
        )
    return part


def _usable_neighbours(timeline: pd.DataFrame) -> np.ndarray:
    """Each trial itself if usable, or else the next or last usable one that is most like it."""
    own = pd.Series(np.arange(len(timeline))).where(timeline["usable"])
    found = own
    for same in (["subject", "recording", "task"], ["subject", "recording"], ["subject"]):
        alike = own.groupby([timeline[column] for column in same], observed=True, dropna=False)
        found = found.fillna(alike.bfill()).fillna(alike.ffill())
    return found.fillna(-1).to_numpy(int)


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
