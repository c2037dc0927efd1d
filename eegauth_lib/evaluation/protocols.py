"""Which of a person's trials enrol and which probe, where a user chooses.

The protocols, as splitters over a table of trials.

The table has the columns subject, session, run, task and onset, in time order within each person.
With a `usable` column, as `Trials.timeline` gives, an unusable trial may be a probe but is
never trained on. A `recording` column tells apart files that share a run, and a `start`
column gives their times by a real clock, which count for more than the sessions' labels.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
import pandas as pd

from ..constants import MIN_ENROLMENT_TRIALS, PROTOCOL_NAMES
from ..errors import InputError, some
from ..preprocessing.days import day_numbers, new_days


@dataclass(frozen=True)
class EnrolmentChoice:
    """Empty fields leave the protocol as it is."""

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
        if unknown := unknown_tasks(self.tasks, known):
            named = some(map(repr, sorted(set(known) - {""})), 40)
            advice = f"Choose from {named}." if named else "Name tasks in recordings.csv."
            raise InputError(f"No trial has the task {some(map(repr, unknown))}. {advice}")
        enrol, probe = (
            tuple(sorted({task for task in known if not unknown_tasks([task], wanted)}))
            for wanted in (self.enrol_tasks, self.probe_tasks)
        )
        return replace(self, enrol_tasks=enrol, probe_tasks=probe)

    def may_enrol(self, table: pd.DataFrame) -> np.ndarray:
        return _is_among(table, self.enrol_tasks)

    def may_probe(self, table: pd.DataFrame) -> np.ndarray:
        return _is_among(table, self.probe_tasks)

    def first_trials(self, enrols: np.ndarray, person: np.ndarray, day: np.ndarray) -> np.ndarray:
        """The mask `enrols` cut to each person's first `enrol_trials`, from each day in turn."""
        if self.enrol_trials is None or not enrols.any():
            return enrols
        rows = pd.DataFrame({"person": person, "day": day})[enrols]
        turns = rows.assign(turn=rows.groupby(["person", "day"]).cumcount())
        rank = turns.sort_values(["turn", "day"]).groupby("person").cumcount()
        if (most := rank.max() + 1) < self.enrol_trials:
            raise InputError(
                f"Nobody has {self.enrol_trials} usable trials to enrol with. Choose enrol_trials "
                f"from {MIN_ENROLMENT_TRIALS} to {most}, or use shorter trials."
            )
        return np.isin(np.arange(len(enrols)), rank.index[rank < self.enrol_trials])


def unknown_tasks(wanted: Iterable[str], known: Iterable[str]) -> list[str]:
    keys = {task.casefold() for task in known}
    return [task for task in dict.fromkeys(wanted) if task.casefold() not in keys]


def _is_among(table: pd.DataFrame, tasks: tuple[str, ...]) -> np.ndarray:
    return table["task"].isin(tasks).to_numpy() if tasks else np.ones(len(table), bool)


PEOPLE_FOLDS = 4
PAPER_FOLDS = 5
#: The share of a person's only recording that is left unused between enrolment and probes.
GAP_SHARE = 0.1

#: What can lie between enrolment and probe, and the word for a cohort whose people differ.
GAPS, MIXED = ("days", "minutes", "nothing"), "mixed"


@dataclass(frozen=True, eq=False)
class Fold:
    """One division of the trials. The arrays are positions in the table, in ascending order.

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
    train: np.ndarray  # what the model is fitted on
    join: np.ndarray  # what newcomers then enrol with
    probes: np.ndarray
    enrolled: tuple[str, ...]  # everyone in `train` or `join`
    claimed: tuple[str, ...]  # those of them whom the probes claim to be
    strangers: tuple[str, ...]  # those whom nothing fitted has seen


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
        An `evaluation.choice.EnrolmentChoice`, which narrows the enrolment and the probes.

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


def check_name(protocol: str) -> None:
    if protocol not in PROTOCOL_NAMES:
        raise InputError(f"Unknown protocol {protocol!r}. Choose from {', '.join(PROTOCOL_NAMES)}.")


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


def common_gap(each: Iterable[str]) -> str:
    distinct = set(each)
    return distinct.pop() if len(distinct) == 1 else MIXED


def gaps(table: pd.DataFrame, protocol: str = "strangers") -> dict[str, str]:
    """The same for each person. "minutes" stands for any time within one day."""
    return {
        str(person): "nothing" if protocol == "paper" else _division(own)[0]
        for person, own in table.groupby("subject", observed=True)
    }


def days_by_label(table: pd.DataFrame) -> list[str]:
    """The people whose later day rests on the sessions' labels, with no clock to confirm it."""
    people = table.groupby("subject", observed=True)
    return [str(person) for person, own in people if new_days(own)[1].any()]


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
    people = table.groupby("subject", observed=True)
    return {str(person): 1 + int(np.sum(new_days(own))) for person, own in people}


def overruled_labels(table: pd.DataFrame) -> list[str]:
    """The people whose days, by the clock, are not as many as their sessions."""
    if "start" not in table:
        return []
    table = table[table["start"].notna().groupby(table["subject"], observed=True).transform("any")]
    sessions = table.groupby("subject", observed=True)["session"].nunique().rename(str)
    return [person for person, days in count_days(table).items() if days != sessions[person]]


def _division(own: pd.DataFrame) -> tuple[str, np.ndarray | None]:
    """One person's gap, and their enrolment trials unless they have a single recording."""
    by_clock, by_label = new_days(own)
    if "start" in own and own["start"].notna().any() and (is_new := by_clock | by_label).any():
        return "days", np.r_[0, is_new.cumsum()] == 0
    for level in ("session", "run", "recording"):
        if level in own and own[level].nunique() > 1:
            rank, labels = pd.factorize(own[level], use_na_sentinel=False)
            earlier = rank < (1 if level == "session" else max(1, len(labels) // 3))
            return "days" if by_label.any() else "minutes", earlier
    return "nothing", None


def _earlier_and_later(own: pd.DataFrame, trial_seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Masks of one person's enrolment trials and probes."""
    if (earlier := _division(own)[1]) is not None:
        return earlier, ~earlier
    position, onset = np.arange(len(own)), own["onset"].to_numpy(float)
    third = max(1, len(own) // 3)
    overlaps = np.abs(onset - onset[third - 1]) < trial_seconds
    return position < third, (position >= third + math.ceil(GAP_SHARE * len(own))) & ~overlaps


def _as_chosen(
    own: pd.DataFrame, day: np.ndarray, trial_seconds: float, choice: EnrolmentChoice
) -> tuple[np.ndarray, np.ndarray]:
    """The same, under a choice. Someone who came on several days is never probed on one that
    enrolled them."""
    if choice.enrol_days:
        return day < choice.enrol_days, day >= (choice.probes_after_days or choice.enrol_days)
    earlier, later = _earlier_and_later(own, trial_seconds)
    is_of_task = choice.may_enrol(own)
    if is_of_task.any() and not is_of_task[earlier].any():  # start where the task first comes
        start, earlier, later = int(is_of_task.argmax()), earlier & False, later & False
        if day[start] < day[-1] or not day[-1]:
            earlier[start:], later[start:] = _earlier_and_later(own[start:], trial_seconds)
    return earlier, later


def _usable(table: pd.DataFrame) -> np.ndarray:
    return table["usable"].to_numpy(bool) if "usable" in table else np.ones(len(table), bool)


def _people_folds(
    table: pd.DataFrame, protocol: str, trial_seconds: float, choice: EnrolmentChoice
) -> list[Fold]:
    person, people = pd.factorize(table["subject"].astype(str), sort=True)
    earlier, later = np.zeros((2, len(table)), bool)
    day = day_numbers(table) if choice else np.zeros(len(table), int)
    if (most := choice.probes_after_days or choice.enrol_days or 0) > day.max():
        raise InputError(
            f"Enrolling on {most} day{'s' * (most > 1)} takes a later day to test on, and nobody "
            f"here has more than {day.max() + 1}. "
            + (
                f"Choose enrol_days from 1 to {day.max()}."
                if day.any()
                else "Leave enrol_days out."
            )
        )
    for rows in table.groupby(person).indices.values():
        earlier[rows], later[rows] = _as_chosen(table.iloc[rows], day[rows], trial_seconds, choice)
    if choice.enrol_days:  # those with too few days take no part
        earlier &= np.bincount(person, later)[person] > 0
    earlier = choice.first_trials(earlier & _usable(table) & choice.may_enrol(table), person, day)
    later &= choice.may_probe(table)

    # Someone who cannot enrol still serves as a stranger.
    can_enrol = np.bincount(person[earlier], minlength=len(people)) >= MIN_ENROLMENT_TRIALS
    has_probe = np.bincount(person[later & _usable(table)], minlength=len(people)) > 0
    group = np.arange(len(people)) % PEOPLE_FOLDS
    if choice and len(set(group[can_enrol & has_probe])) < PEOPLE_FOLDS:  # spread those it leaves
        group = np.argsort(np.argsort(~(can_enrol & has_probe), kind="stable")) % PEOPLE_FOLDS
    if len(set(group[can_enrol & has_probe])) < PEOPLE_FOLDS:
        raise InputError(
            f"The {protocol} protocol needs, in each of its {PEOPLE_FOLDS} folds, someone with at "
            f"least {MIN_ENROLMENT_TRIALS} usable trials to enrol and 1 later one to test. Too few "
            f"come from {', '.join(people[~(can_enrol & has_probe)])}. Add runs, use shorter "
            "trials, or leave out these people or a dead channel (--subjects, --channels); "
            "`eegauth inspect` shows what was dropped."
            + " Or choose other tasks or days."
            * bool(choice)
        )

    folds = []
    for fold in range(PEOPLE_FOLDS):
        strangers = group == fold
        enrolled = can_enrol & ~strangers
        joining = enrolled & (group == (fold + 1) % PEOPLE_FOLDS) & (protocol == "newcomers")
        folds.append(
            Fold(
                fold,
                train=np.flatnonzero(earlier & (enrolled & ~joining)[person]),
                join=np.flatnonzero(earlier & joining[person]),
                probes=np.flatnonzero(later & (enrolled | strangers)[person]),
                enrolled=tuple(people[enrolled]),
                claimed=tuple(people[joining if protocol == "newcomers" else enrolled]),
                strangers=tuple(people[strangers]),
            )
        )
    return folds


def _trial_folds(table: pd.DataFrame, seed: int, choice: EnrolmentChoice) -> list[Fold]:
    person, people = pd.factorize(table["subject"].astype(str), sort=True)
    usable = _usable(table)
    enrols = usable & choice.may_enrol(table)
    can_enrol = np.bincount(person[enrols], minlength=len(people)) >= PAPER_FOLDS
    if can_enrol.sum() < 2:
        raise InputError(
            f"The paper protocol needs at least 2 people with {PAPER_FOLDS} usable trials each, "
            f"one for each fold. Too few come from {', '.join(people[~can_enrol])}. Add runs or "
            "use shorter trials; `eegauth inspect` shows what was dropped."
        )

    # Dealing shuffled trials out like cards balances every person and task across the folds.
    shuffle = np.random.default_rng(seed).permutation(len(table))
    deck = np.lexsort((shuffle, pd.factorize(table["task"])[0], usable, person))
    dealt = np.argsort(deck) % PAPER_FOLDS
    enrolled = tuple(people[can_enrol])
    return [
        Fold(
            fold,
            train=np.flatnonzero(
                choice.first_trials(
                    (dealt != fold) & enrols & can_enrol[person], person, 0 * person
                )
            ),
            join=np.empty(0, np.intp),
            probes=np.flatnonzero((dealt == fold) & can_enrol[person] & choice.may_probe(table)),
            enrolled=enrolled,
            claimed=enrolled,
            strangers=(),
        )
        for fold in range(PAPER_FOLDS)
    ]
