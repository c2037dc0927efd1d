"""Which of a person's trials enrol and which probe, where a user chooses."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
import pandas as pd

from ..constants import MIN_ENROLMENT_TRIALS
from ..datasets.ordering import some
from ..errors import InputError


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
