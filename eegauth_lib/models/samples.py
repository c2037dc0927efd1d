"""What enrolment keeps of each trial, and which trials are fit to enrol on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..constants import MIN_ENROLMENT_TRIALS
from ..errors import InputError


@dataclass(frozen=True, eq=False)
class Samples:
    """A row for each trial. Runs and days are numbers that rise with time within a person."""

    vitals: np.ndarray
    values: np.ndarray  # of the feature step's extractor
    runs: np.ndarray
    days: np.ndarray

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, rows: np.ndarray | slice) -> "Samples":
        return Samples(*(column[rows] for column in vars(self).values()))


def concatenate(parts: Sequence[Samples]) -> Samples:
    return Samples(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def enrollable(
    samples: Samples, people: np.ndarray, like_eeg: np.ndarray, strict: bool, fewest_people: int
) -> tuple[Samples, np.ndarray, list[str]]:
    """The trials to enrol on, their people, and notes on the rest.

    Without `strict`, people who cannot enrol are left out with a note, not an error.
    """
    classes, codes = np.unique(people, return_inverse=True)
    if len(classes) < fewest_people:
        raise InputError(
            f"Fitting needs at least {fewest_people} people, since it compares each with the "
            "others. Add people. To enrol one alone, give a background that was fitted on others, "
            "such as --background muse."
        )
    notes = []
    if not like_eeg.all():
        notes.append(f"Enrolment trials left out as unlike EEG: {(~like_eeg).sum()}.")
    enough = np.bincount(codes, like_eeg) >= MIN_ENROLMENT_TRIALS
    if short := ", ".join(map(str, classes[~enough].tolist())):
        unlike = " that look like EEG (not in another unit, noise, or one wire)"
        need = f"{MIN_ENROLMENT_TRIALS} trials{'' if like_eeg.all() else unlike}"
        if strict or enough.sum() < fewest_people:
            raise InputError(
                f"Each person needs {need}. Record more of {short}, or leave them out."
            )
        notes.append(f"Failed to enrol, for want of {need}: {short}.")
    usable = like_eeg & enough[codes]
    return (samples, people, notes) if usable.all() else (samples[usable], people[usable], notes)
