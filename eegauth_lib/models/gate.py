"""Keeps out input that is nobody. A ratio alone would still find someone nearest to it."""

from dataclasses import dataclass

import numpy as np

AMPLITUDE_FACTOR = 30
MIN_BREADTH = 0.01
SILENCE = -6  # log10 µV


@dataclass
class Gate:
    """The range of each of `features.vitals.vital_signs` in which a trial is scored."""

    lowest: np.ndarray
    highest: np.ndarray

    def __call__(self, vitals: np.ndarray) -> np.ndarray:
        return np.all((vitals >= self.lowest) & (vitals <= self.highest), axis=1)


def fit_gate(vitals: np.ndarray) -> Gate:
    """Amplitude must be like the enrolment's, the spectrum neither white nor a single line.

    The last two limits give way where a tenth of the enrolment lies beyond them, as unfiltered
    or synthetic arrays may.
    """
    audible = vitals[np.isfinite(vitals).all(axis=1) & (vitals[:, 0] > SILENCE)]
    if not len(audible):
        return Gate(np.full(3, np.inf), np.full(3, -np.inf))
    amplitude, reach = np.median(audible[:, 0]), np.log10(AMPLITUDE_FACTOR)
    limits = np.array([0, np.log10(MIN_BREADTH)])
    unusual = np.quantile(audible[:, 1:], 0.1, axis=0) < limits
    limits = np.where(unusual, audible[:, 1:].min(axis=0) - 1, limits)
    return Gate(np.r_[amplitude - reach, limits], np.r_[amplitude + reach, np.inf, np.inf])
