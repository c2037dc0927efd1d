"""Keeps out input that is nobody. A ratio alone would still find someone nearest to it."""

from dataclasses import dataclass

import numpy as np

from ...features.quality_indices import AMPLITUDE, BREADTH, COLOUR, INDEPENDENCE

# All are base-10 logarithms, like the quality indices.
SILENCE = -6
AMPLITUDE_REACH = np.log10(30)
LEAST_COLOUR, LEAST_BREADTH, LEAST_INDEPENDENCE = 0, -2, -4
#: A third of the evidence against white noise will do where trials are too small to hold more.
LENIENT_COLOUR = np.log10(1 / 3)
#: What a trial is that fails each quality index.
FAULTS = (
    "far louder or quieter than expected, as in another unit",
    "white noise, as when no electrode touches the skin",
    "a single tone, such as hum",
    "one signal on every channel, as with a loose reference",
)


@dataclass
class Gate:
    """The range of each of `quality_indices` in which a trial is scored."""

    lowest: np.ndarray
    highest: np.ndarray

    def __call__(self, vitals: np.ndarray) -> np.ndarray:
        return np.all(self._within(vitals), axis=1)

    def reasons(self, vitals: np.ndarray) -> list[str]:
        """The first index that each trial fails, or ""."""
        return ["" if signs.all() else FAULTS[signs.argmin()] for signs in self._within(vitals)]

    def _within(self, vitals: np.ndarray) -> np.ndarray:
        return (vitals >= self.lowest) & (vitals <= self.highest)


def fit_gate(vitals: np.ndarray) -> Gate:
    """Amplitude and independence must be like the enrolment's, and the spectrum neither white nor
    a single line.

    The spectrum's limits give way where a tenth of the enrolment lies beyond them, as unfiltered
    or synthetic arrays may.
    """
    audible = vitals[np.isfinite(vitals).all(axis=1) & (vitals[:, AMPLITUDE] > SILENCE)]
    if not len(audible):
        return Gate(np.full(4, np.inf), np.full(4, -np.inf))
    amplitude = np.median(audible[:, AMPLITUDE])
    spectra = audible[:, [COLOUR, BREADTH]]
    colour = np.clip(np.quantile(spectra[:, 0], 0.005), LENIENT_COLOUR, LEAST_COLOUR)
    limits = np.array([colour, LEAST_BREADTH])
    limits = np.where(np.quantile(spectra, 0.1, axis=0) < limits, spectra.min(axis=0) - 1, limits)
    return Gate(
        np.r_[amplitude - AMPLITUDE_REACH, limits, _least_independence(audible[:, INDEPENDENCE])],
        np.r_[amplitude + AMPLITUDE_REACH, np.full(3, np.inf)],
    )


def _least_independence(enrolled: np.ndarray) -> float:
    """Neighbouring electrodes differ little and distant ones much, so the montage sets the limit.

    If most of the enrolment is one signal, as two channels are around their mean, there is none.
    """
    sound = enrolled[enrolled >= LEAST_INDEPENDENCE]
    if 2 * len(sound) <= len(enrolled):
        return -np.inf
    lowest, median = np.quantile(sound, [0.01, 0.5])  # gel may join one person's electrodes
    return max(LEAST_INDEPENDENCE, min(lowest - 0.5, median - 1.5))
