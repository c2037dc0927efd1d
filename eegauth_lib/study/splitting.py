"""Split: which trials enrol and which probe, in each fold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.text_tables import MISSING
from ..errors import InputError, some
from ..evaluation import protocols
from ..evaluation.fusion import login_trials, step_seconds
from ..evaluation.protocols import GAPS, EnrolmentChoice, Fold
from ..preprocessing import Trials
from ..preprocessing.days import day_numbers
from .settings import Settings

#: Spellings of a missing value, in lower case and without spaces or punctuation.
NOT_GIVEN = {*MISSING, "nat", "nil", "unknown", "missing", "notgiven", "notavailable"}


class Split(NamedTuple):
    """Folds over a timeline, and what lies between each person's enrolment and probes."""

    settings: Settings
    timeline: pd.DataFrame
    folds: list[Fold]
    gaps: dict[str, str]
    choice: EnrolmentChoice  # with the cohort's spelling of the tasks
    shares_signal: bool
    n_left_out: int  # of the trials that would have been probes, had they not overlapped enrolment
    login_trials: int


def labelled_timeline(trials: Trials, by: Sequence[str]) -> pd.DataFrame:
    """`Trials.timeline` with each trial's day, and without columns that single people out.

    A study gets passed around. So unless a user's column is in `by`, it goes in only if it sorts
    people into groups, and then without any value that is one person's alone.
    """
    timeline = trials.timeline()
    timeline["day"] = day_numbers(timeline) + 1
    people = timeline["subject"]
    for column in trials.extra_columns:
        labels = timeline.pop(column)
        labels = labels.fillna(labels.groupby(timeline["recording"]).transform("first"))
        labels = labels.astype(object).fillna("").astype(str)
        spelling = labels.str.lower().str.replace(r"[-\s_/.?#<>()]", "", regex=True)
        is_given = ~spelling.isin(NOT_GIVEN)
        is_shared = is_given & (people.groupby(labels).transform("nunique") > 1)
        is_personal = is_given & ~is_shared
        most_people_share = is_shared.groupby(people).mean().mean() > 0.5
        # This holds for no column of addresses, whatever stands for the missing ones.
        most_values_are_shared = labels[is_shared].nunique() >= labels[is_personal].nunique()
        if column.lower() in by:
            timeline[column] = labels
        elif most_people_share and most_values_are_shared:
            timeline[column] = labels.mask(is_personal, "(withheld)")
    return timeline


def split(
    trials: Trials, timeline: pd.DataFrame, overlaps: pd.DataFrame, settings: Settings
) -> Split:
    """The protocol's folds, or the user's. `overlaps` are the pairs of trials that share signal."""
    choice = settings.choice.spelt_as_in(set(timeline["task"]))
    seconds = trials.preprocessing.trial_seconds
    if settings.folds is None:
        folds = protocols.split(timeline, settings.protocol, settings.seed, seconds, choice)
    else:
        folds = _own_folds(settings.folds, timeline)
    if settings.folds or choice:
        gaps = _least_gaps(folds, timeline)
    else:
        gaps = protocols.gaps(timeline, settings.protocol)

    # Trials may overlap one another, but not across a split.
    leaks = [_leaking_probes(fold, timeline, overlaps) for fold in folds]
    leaking = np.unique(np.concatenate(leaks))
    n_left_out = 0
    if leaking.size and not settings.allow_overlap:
        kept = [np.setdiff1d(fold.probes, own) for fold, own in zip(folds, leaks, strict=True)]
        if settings.folds or sum(map(len, kept)) < sum(map(len, leaks)):
            files = some(timeline["recording"][leaking].unique())
            raise InputError(
                f"The trials of {files} overlap, which would put identical signal into enrolment "
                "and probes. Cut trials that do not overlap, or keep them on one side, as the "
                "strangers protocol does."
            )
        folds = [replace(fold, probes=own) for fold, own in zip(folds, kept, strict=True)]
        n_left_out = leaking.size
    n_login = login_trials(seconds, step_seconds(timeline, seconds, "recording"))
    shares_signal = leaking.size > n_left_out
    return Split(settings, timeline, folds, gaps, choice, shares_signal, n_left_out, n_login)


def _leaking_probes(fold: Fold, timeline: pd.DataFrame, overlaps: pd.DataFrame) -> np.ndarray:
    """Those that share signal with a trial that enrols."""
    row = timeline["row"].to_numpy()
    ends = overlaps[["first", "second"]].to_numpy()
    touching = ends[np.isin(ends, row[enrolment(fold)]).any(axis=1)]
    return fold.probes[np.isin(row[fold.probes], touching)]


def enrolment(fold: Fold) -> np.ndarray:
    """The trials that anyone enrols with, as a founder or as a newcomer."""
    return np.union1d(fold.train, fold.join)


def _least_gaps(folds: Sequence[Fold], timeline: pd.DataFrame) -> dict[str, str]:
    """For each person, the least that lies between enrolment and a probe in any fold."""
    person, people = pd.factorize(timeline["subject"])
    units = [timeline.groupby([person, by]).ngroup().to_numpy() for by in ("day", "recording")]
    nearest = np.zeros(len(people), int)  # as a place in GAPS
    for fold in folds:
        n_shared = sum(np.isin(unit[fold.probes], unit[enrolment(fold)]) for unit in units)
        np.maximum.at(nearest, person[fold.probes], n_shared)
    return {name: GAPS[at] for name, at in zip(people, nearest, strict=True)}


def _own_folds(given: Sequence[Any], timeline: pd.DataFrame) -> list[Fold]:
    """From `Fold`s or (enrolment, probes) pairs over the usable trials, folds over all trials.

    Who is enrolled and who is a stranger follows from the trials. An unusable trial is a probe
    wherever its nearest usable neighbour is, so that it still counts as a rejection.
    """
    if not given:
        raise InputError("folds is empty. Give at least one, or None for the protocol's own.")
    people = timeline["subject"].to_numpy()
    usable = timeline[timeline["usable"]].sort_values("row").index.to_numpy()
    neighbour = _usable_neighbours(timeline)
    folds = []
    for number, fold in enumerate(given):
        if not isinstance(fold, Fold):
            if not isinstance(fold, tuple | list) or len(fold) != 2:
                raise InputError(
                    "Each fold is a Fold, as protocols.split gives, or a pair (enrolment, probes)."
                )
            fold = Fold(number, fold[0], usable[:0], fold[1], (), (), ())
        parts = fold.train, fold.join, fold.probes
        train, join, probes = (_chosen(part, usable, number) for part in parts)
        founders = set(people[train])
        enrolled = founders.union(people[join])
        if n_both := np.isin(probes, [*train, *join]).sum():
            raise InputError(
                f"Fold {number} leaks: {n_both:,} of its probes also enrol. Keep them apart."
            )
        if seen := enrolled.intersection(map(str, fold.strangers)):
            raise InputError(
                f"Fold {number} leaks: its strangers {some(sorted(seen))} have trials among its "
                "enrolment. Nothing that is fitted may see a stranger."
            )
        if twice := founders.intersection(people[join]):
            raise InputError(f"In fold {number}, {some(sorted(twice))} both found and join it.")
        if not (founders and probes.size):
            raise InputError(f"Fold {number} needs both enrolment trials and probes.")
        claimed = enrolled.difference(map(str, set(fold.enrolled) - set(fold.claimed)))
        strangers = set(people[probes]) - enrolled
        probes = np.flatnonzero(neighbour.isin(probes))
        names = (tuple(sorted(group)) for group in (enrolled, claimed, strangers))
        folds.append(Fold(fold.fold, train, join, probes, *names))
    if len({fold.fold for fold in folds}) < len(folds):
        return [replace(fold, fold=number) for number, fold in enumerate(folds)]
    return folds


def _chosen(part: Any, usable: np.ndarray, number: int) -> np.ndarray:
    """Those of `usable` that a user's positions or mask choose."""
    part = np.asarray(part)
    if not part.size:
        return usable[:0]
    if part.dtype == bool:
        is_valid = part.shape == usable.shape
    else:
        is_whole = part.ndim == 1 and part.dtype.kind in "iu"
        is_valid = is_whole and 0 <= part.min() <= part.max() < usable.size
    if not is_valid:
        raise InputError(
            f"Fold {number} must give positions in trials.table, from 0 to {usable.size - 1:,}, or "
            "a mask of its length."
        )
    return np.unique(usable[part])


def _usable_neighbours(timeline: pd.DataFrame) -> pd.Series:
    """Each trial itself if usable, or else the next or last usable one that is most like it."""
    table = timeline.assign(place=timeline.index.where(timeline["usable"]))
    found = table["place"]
    for same in (["subject", "recording", "task"], ["subject", "recording"], "subject"):
        alike = table.groupby(same, observed=True, dropna=False)["place"]
        found = found.fillna(alike.bfill()).fillna(alike.ffill())
    return found
