"""What enrolment keeps of each trial."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Samples:
    """A row for each trial. Runs and days are numbers that rise with time within a person."""

    vitals: np.ndarray
    values: np.ndarray  # of the feature step's extractor
    runs: np.ndarray
    days: np.ndarray
    covariances: np.ndarray  # for the headset check; NaN where an old file holds none

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, rows: np.ndarray | slice) -> "Samples":
        return Samples(*(column[rows] for column in vars(self).values()))


def concatenate(parts: Sequence[Samples]) -> Samples:
    return Samples(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
