"""The protocols, as splitters over a table of trials.

The table has the columns subject, session, run, task and onset, in time order within each person.
With a `usable` column, as `Trials.timeline` gives, an unusable trial may be a probe but is
never trained on. A `recording` column tells apart files that share a run, and a `start`
column gives their times by a real clock, which count for more than the sessions' labels.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..constants import MIN_ENROLMENT_TRIALS, PROTOCOL_NAMES
from ..errors import InputError, some
from ..preprocessing.days import day_numbers, new_days
from .intervals import count

PEOPLE_FOLDS = 4
PAPER_FOLDS = 5
#: The share of a person's only recording that is left unused between enrolment and probes.
GAP_SHARE = 0.1
#: What can lie between enrolment and probe, and the word for a cohort whose people differ.
GAPS, MIXED = ("days", "minutes", "nothing"), "mixed"


@dataclass(frozen=True, eq=False)
class Fold:
    """One split of the trials. The arrays are positions in the table, in ascending order.

    Parameters
    ----------
    fold
        Its number, from 0.
    train
        The trials that the model is fitted on.
    join
        The trials that newcomers then enrol with.
    probes
        The trials that are tested.
    enrolled
        Everyone in `train` or `join`.
    claimed
        Those of them whom the probes claim to be.
    strangers
        The people whom nothing fitted has seen.

    Examples
    --------
    >>> fold = evaluation.protocols.split(trials.table)[0]
    >>> fold.strangers, trials[fold.train].X.shape
    (('sim01', 'sim05'), (48, 4, 640))
    """

    fold: int
    train: np.ndarray
    join: np.ndarray
    probes: np.ndarray
    enrolled: tuple[str, ...]
    claimed: tuple[str, ...]
    strangers: tuple[str, ...]


@dataclass(frozen=True)
class EnrolmentChoice:
    """Which trials enrol and which probe, as a user chose. Empty fields choose nothing."""

    enrol_tasks: tuple[str, ...] = ()
    probe_tasks: tuple[str, ...] = ()
    enrol_trials: int | None = None
    enrol_days: int | None = None
    #: Probes come after this many days, so that studies of several `enrol_days` can share them.
    probes_after_days: int | None = None

    def __post_init__(self) -> None:
        for name, least in (("enrol_trials", MIN_ENROLMENT_TRIALS), ("enrol_days", 1)):
            if (value := getattr(self, name)) is not None:
                if not isinstance(value, Integral) or int(value) < least:
                    raise InputError(f"{name} is a whole number from {least} up, not {value!r}.")
                object.__setattr__(self, name, int(value))

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def tasks(self) -> tuple[str, ...]:
        return self.enrol_tasks + self.probe_tasks

    def spelt_as_in(self, known: Collection[str]) -> "EnrolmentChoice":
        """With the cohort's own spelling of each task. One that it lacks is refused."""
        tasks = sorted(set(known))
        if unknown := unknown_tasks(self.tasks, tasks):
            named = some([repr(task) for task in tasks if task], 40)
            advice = f"Choose from {named}." if named else "Name tasks in recordings.csv."
            raise InputError(f"No trial has the task {some(map(repr, unknown))}. {advice}")
        enrol, probe = (
            tuple(task for task in tasks if not unknown_tasks([task], wanted))
            for wanted in (self.enrol_tasks, self.probe_tasks)
        )
        return replace(self, enrol_tasks=enrol, probe_tasks=probe)


def split(
    table: pd.DataFrame,
    protocol: str = "strangers",
    seed: int = 0,
    trial_seconds: float = 0.0,
    choice: EnrolmentChoice | None = None,
) -> list[Fold]:
    """Divide trials into a protocol's folds. A cohort that is too small raises `InputError`.

    Parameters
    ----------
    table
        `Trials.table`, or `Trials.timeline()` to count unusable trials among the probes. It needs
        `subject`, `session`, `run`, `task` and `onset`, in time order within each person.
    protocol
        "strangers" or "newcomers", which make 4 folds of people, or "paper", which makes 5 of
        shuffled trials.
    seed
        For the shuffle. Only "paper" uses it.
    trial_seconds
        The length of a trial. It keeps overlapping trials of a person's only recording off both
        sides of the gap.
    choice
        An `EnrolmentChoice`, which narrows the enrolment and the probes.

    Examples
    --------
    >>> [len(fold.probes) for fold in evaluation.protocols.split(trials.table, "strangers")]
    [128, 128, 128, 128]
    """
    check_people(table["subject"].nunique(), protocol)
    choice = choice or EnrolmentChoice()
    if protocol == "paper":
        return _trial_folds(table, seed, choice)
    return _people_folds(table, protocol, trial_seconds, choice)


def gap(table: pd.DataFrame, protocol: str = "strangers") -> str:
    """What lies between enrolment and probe.

    Parameters
    ----------
    table, protocol
        As in `split`.

    Returns
    -------
    str
        "nothing" if they share a recording, "minutes" for any time within one day, "days", or
        "mixed" if people differ.

    Examples
    --------
    >>> [evaluation.protocols.gap(trials.table, name) for name in ("strangers", "paper")]
    ['minutes', 'nothing']
    """
    return common_gap(gaps(table, protocol).values())


def gaps(table: pd.DataFrame, protocol: str = "strangers") -> dict[str, str]:
    """Each person's `gap`."""
    people = _by_person(table)
    return {name: "nothing" if protocol == "paper" else _gap(own) for name, own in people}


def common_gap(each: Iterable[str]) -> str:
    distinct = set(each)
    return distinct.pop() if len(distinct) == 1 else MIXED


def count_days(table: pd.DataFrame) -> dict[str, int]:
    """On how many days each person was recorded: by the clock, or else by their sessions.

    Parameters
    ----------
    table
        As in `split`.

    Examples
    --------
    >>> evaluation.protocols.count_days(trials.table)
    {'sim01': 1, 'sim02': 1, ...}
    """
    return {name: len(set(_days(own))) for name, own in _by_person(table)}


def days_by_label(table: pd.DataFrame) -> list[str]:
    """The people whose later day rests on the sessions' labels, with no clock to confirm it."""
    return [name for name, own in _by_person(table) if new_days(own)[1].any()]


def overruled_labels(table: pd.DataFrame) -> list[str]:
    """The people whose days, by the clock, are not as many as their sessions."""
    if not _has_clock(table):
        return []
    return [
        name
        for name, own in _by_person(table)
        if _has_clock(own) and len(set(_days(own))) != own["session"].nunique()
    ]


def check_name(protocol: str) -> None:
    if protocol not in PROTOCOL_NAMES:
        raise InputError(f"Unknown protocol {protocol!r}. Choose from {some(PROTOCOL_NAMES)}.")


def check_people(n_people: int, protocol: str) -> None:
    """Raise unless the protocol can be run with this many people."""
    check_name(protocol)
    if protocol == "paper" and n_people < 2:
        raise InputError(
            f"The paper protocol needs at least 2 people, and this cohort has {n_people}. "
            "Add recordings of more people."
        )
    if protocol != "paper" and n_people < PEOPLE_FOLDS:
        raise InputError(
            f"The {protocol} protocol needs at least {PEOPLE_FOLDS} people, one for each fold, and "
            f"this cohort has {n_people}. Add recordings of more people. The paper protocol runs "
            "on 2, but tests neither strangers nor later runs."
        )


def unknown_tasks(wanted: Iterable[str], known: Iterable[str]) -> list[str]:
    keys = set(map(str.casefold, known))
    return [task for task in dict.fromkeys(wanted) if task.casefold() not in keys]


def _people_folds(
    table: pd.DataFrame, protocol: str, trial_seconds: float, choice: EnrolmentChoice
) -> list[Fold]:
    """Each quarter of the people are the strangers once, and under "newcomers" join once."""
    person, people = pd.factorize(table["subject"].astype(str), sort=True)
    day = day_numbers(table) if choice else np.zeros_like(person)
    earlier, later = np.zeros((2, len(table)), bool)
    if choice.enrol_days:
        most = choice.probes_after_days or choice.enrol_days
        later = day >= most
        if not later.any():
            advice = f"Choose enrol_days from 1 to {day.max()}."
            raise InputError(
                f"Enrolling on {count(most, 'day')} takes a later day to test on, and nobody here "
                f"has more than {day.max() + 1}. {advice if day.any() else 'Leave enrol_days out.'}"
            )
        # Those with too few days take no part.
        earlier = (day < choice.enrol_days) & np.isin(person, person[later])
    else:
        for _, own in _by_person(table):
            enrolment, probes = _earlier_and_later(own, trial_seconds, choice.enrol_tasks)
            earlier[enrolment] = later[probes] = True
    usable = _usable(table)
    earlier &= usable & _has_task(table, choice.enrol_tasks)
    earlier = _first_trials(earlier, person, day, choice.enrol_trials)
    later &= _has_task(table, choice.probe_tasks)

    # Someone who cannot enrol still serves as a stranger.
    can_enrol = np.bincount(person, earlier) >= MIN_ENROLMENT_TRIALS
    is_tested = can_enrol & (np.bincount(person, later & usable) > 0)
    group = np.arange(len(people)) % PEOPLE_FOLDS
    if choice and len(set(group[is_tested])) < PEOPLE_FOLDS:  # spread those whom it leaves
        group = np.argsort(~is_tested, kind="stable").argsort() % PEOPLE_FOLDS
    if len(set(group[is_tested])) < PEOPLE_FOLDS:
        advice = " Or choose other tasks or days." if choice else ""
        raise InputError(
            f"The {protocol} protocol needs, in each of its {PEOPLE_FOLDS} folds, someone with at "
            f"least {MIN_ENROLMENT_TRIALS} usable trials to enrol and 1 later one to test. Too few "
            f"come from {', '.join(people[~is_tested])}. Add runs, use shorter trials, or leave "
            "out these people or a dead channel (--subjects, --channels); `eegauth inspect` shows "
            f"what was dropped.{advice}"
        )

    folds = []
    for fold in range(PEOPLE_FOLDS):
        strangers = group == fold
        enrolled = can_enrol & ~strangers
        joining = enrolled & (group == (fold + 1) % PEOPLE_FOLDS) & (protocol == "newcomers")
        claimed = joining if protocol == "newcomers" else enrolled
        train = np.flatnonzero(earlier & (enrolled & ~joining)[person])
        join = np.flatnonzero(earlier & joining[person])
        probes = np.flatnonzero(later & (enrolled | strangers)[person])
        names = (tuple(people[role]) for role in (enrolled, claimed, strangers))
        folds.append(Fold(fold, train, join, probes, *names))
    return folds


def _trial_folds(table: pd.DataFrame, seed: int, choice: EnrolmentChoice) -> list[Fold]:
    """The paper's protocol: everyone is enrolled, and each trial is a probe once."""
    person, people = pd.factorize(table["subject"].astype(str), sort=True)
    usable = _usable(table)
    enrols = usable & _has_task(table, choice.enrol_tasks)
    can_enrol = np.bincount(person, enrols) >= PAPER_FOLDS
    if can_enrol.sum() < 2:
        raise InputError(
            f"The paper protocol needs at least 2 people with {PAPER_FOLDS} usable trials each, "
            f"one for each fold. Too few come from {', '.join(people[~can_enrol])}. Add runs or "
            "use shorter trials; `eegauth inspect` shows what was dropped."
        )

    # Dealing shuffled trials out like cards balances every person and task across the folds.
    shuffle = np.random.default_rng(seed).permutation(len(table))
    deck = np.lexsort((shuffle, pd.factorize(table["task"])[0], usable, person))
    dealt = deck.argsort() % PAPER_FOLDS
    takes_part = can_enrol[person]
    enrolled = tuple(people[can_enrol])
    folds = []
    for fold in range(PAPER_FOLDS):
        train = _first_trials((dealt != fold) & takes_part & enrols, person, 0, choice.enrol_trials)
        probes = (dealt == fold) & takes_part & _has_task(table, choice.probe_tasks)
        rows = np.flatnonzero(train), np.empty(0, np.intp), np.flatnonzero(probes)
        folds.append(Fold(fold, *rows, enrolled, enrolled, ()))
    return folds


def _earlier_and_later(
    own: pd.DataFrame, trial_seconds: float, tasks: tuple[str, ...] = ()
) -> tuple[pd.Index, pd.Index]:
    """One person's enrolment trials and probes, as their index. `tasks` are those that enrol."""
    if (earlier := _first_recordings(own)) is not None:
        later = ~earlier
    else:
        place = np.arange(len(own))
        third = max(1, len(own) // 3)
        onset = own["onset"].to_numpy(float)
        overlaps = abs(onset - onset[third - 1]) < trial_seconds
        earlier = place < third
        later = (place >= third + math.ceil(GAP_SHARE * len(own))) & ~overlaps
    is_of_task = _has_task(own, tasks)
    if is_of_task[earlier].any() or not is_of_task.any():
        return own.index[earlier], own.index[later]
    rest = own[is_of_task.argmax() :]  # start where the task first comes
    if _days(own).any() and not _days(rest).any():  # no day is left to probe on
        return own.index[:0], own.index[:0]
    return _earlier_and_later(rest, trial_seconds)


def _first_recordings(own: pd.DataFrame) -> np.ndarray | None:
    """A mask of a person's first day, session or third of their runs; None for one recording."""
    if _has_clock(own) and (day := _days(own)).any():
        return day == 0
    for level in ("session", "run", "recording"):
        if level in own and own[level].nunique() > 1:
            rank, labels = pd.factorize(own[level], use_na_sentinel=False)
            return rank < (1 if level == "session" else max(1, len(labels) // 3))
    return None


def _first_trials(
    enrols: np.ndarray, person: np.ndarray, day: np.ndarray | int, n_trials: int | None
) -> np.ndarray:
    """The mask `enrols` cut to each person's first `n_trials`, from each day in turn."""
    if n_trials is None or not enrols.any():
        return enrols
    rows = pd.DataFrame({"person": person, "day": day})[enrols]
    turns = rows.assign(turn=rows.groupby(["person", "day"]).cumcount())
    rank = turns.sort_values(["turn", "day"]).groupby("person").cumcount()
    if (most := rank.max() + 1) < n_trials:
        raise InputError(
            f"Nobody has {n_trials} usable trials to enrol with. Choose enrol_trials from "
            f"{MIN_ENROLMENT_TRIALS} to {most}, or use shorter trials."
        )
    return np.isin(range(len(enrols)), rank.index[rank < n_trials])


def _by_person(table: pd.DataFrame) -> Any:
    """Each person's name and rows. The rows' index is their place in the table."""
    return table.reset_index(drop=True).groupby(table["subject"].astype(str).array)


def _days(own: pd.DataFrame) -> np.ndarray:
    """The day of each of one person's trials, from 0."""
    return np.append(0, np.logical_or(*new_days(own)).cumsum())


def _gap(own: pd.DataFrame) -> str:
    if _days(own).any():
        return "days"
    return "nothing" if _first_recordings(own) is None else "minutes"


def _has_clock(own: pd.DataFrame) -> bool:
    return "start" in own and own["start"].notna().any()


def _has_task(table: pd.DataFrame, tasks: tuple[str, ...]) -> np.ndarray:
    return table["task"].isin(tasks).to_numpy() if tasks else np.ones(len(table), bool)


def _usable(table: pd.DataFrame) -> np.ndarray:
    return np.full(len(table), table.get("usable", True), bool)
