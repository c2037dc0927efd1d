"""Catches a recording that enters a study twice, which would flatter or ruin its figures."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import fft
from scipy.spatial import KDTree

from ..datasets import Recording
from ..datasets.ordering import some
from ..errors import InputError

FINGERPRINT_SIZE = 16
FINGERPRINT_BAND = (2.0, 30.0)
#: Unrelated fingerprints lie about 1.4 apart, and come this close once in 10^15 pairs.
SAME_WITHIN = 0.1
#: Fewer phases than this could agree by chance, so they must agree a hundred times more closely.
ENOUGH_PHASES = 50
FEWEST_PHASES = 6  # a trial with fewer gets no fingerprint
#: Below this share of a channel's peak lies leakage from other bands, whose phases trials share.
LEAKAGE = 1e-5
ADVICE = "Keep one copy of each, or correct the table of recordings."


def refuse_identical_files(recordings: Iterable[Recording]) -> None:
    """The quick check, before any signal is read."""
    names: dict[str, list[str]] = {}
    for recording in recordings:
        names.setdefault(recording.checksum, []).append(f"{recording.name} ({recording.subject})")
    if copies := [" and ".join(same) for same in names.values() if len(same) > 1]:
        raise InputError(f"These recordings are identical duplicates: {some(copies)}. {ADVICE}")


def fingerprint(X: np.ndarray, sfreq: float) -> np.ndarray:
    """A few numbers for each trial that survive another file format, precision, gain or rate.

    They are random projections of the trial's phases. Amplitudes are left out, so that hum or a
    strong rhythm, which different trials share, cannot make them look the same.
    """
    low, high = np.searchsorted(fft.rfftfreq(X.shape[-1], 1 / sfreq), FINGERPRINT_BAND)
    spectra = fft.rfft(X * np.hanning(X.shape[-1] + 1)[:-1])
    sizes = np.abs(spectra)
    audible = sizes[..., low:high] > LEAKAGE * sizes.max(axis=-1, keepdims=True)
    phases = (np.sign(spectra[..., low:high]) * audible).reshape(len(X), -1)  # of length 1 or 0
    directions = np.random.default_rng(0).standard_normal((2, phases.shape[1], FINGERPRINT_SIZE))
    projections = phases.real @ directions[0] + phases.imag @ directions[1]
    n_phases = np.count_nonzero(phases, axis=1, keepdims=True)
    magnification = np.select([n_phases >= ENOUGH_PHASES, n_phases >= FEWEST_PHASES], [1, 100])
    return magnification * projections / np.sqrt(n_phases.clip(1) * FINGERPRINT_SIZE)


def refuse_identical_trials(fingerprints: np.ndarray, table: pd.DataFrame) -> None:
    """The thorough check: it also finds a copy that was converted, or that came as an array."""
    # Flat trials have no phases. They are alike, but no model accepts them.
    rows = np.flatnonzero(np.isfinite(fingerprints).all(axis=1) & fingerprints.any(axis=1))
    points = fingerprints[rows]
    distances, nearest = KDTree(points).query(points, k=2, distance_upper_bound=SAME_WITHIN)
    pairs = rows[np.unique(np.sort(nearest[np.isfinite(distances[:, 1])]), axis=0)]
    if len(pairs):
        names = (table["recording"] + " (" + table["subject"] + ")").to_numpy()
        copies = dict.fromkeys(
            f"{first} and {second}" if first != second else f"twice in {first}"
            for first, second in names[pairs]
        )
        raise InputError(
            f"{len(np.unique(pairs)):,} trials are identical duplicates of one another: "
            f"{some(list(copies))}. {ADVICE}"
        )
