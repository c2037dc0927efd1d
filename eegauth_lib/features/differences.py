"""Where one trial's spectrum departs from those of a person's enrolment."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.signal import welch

from ..constants import RHYTHMS


def decibels(X: np.ndarray, sfreq: float, band: tuple[float, float]) -> tuple[np.ndarray, ...]:
    """The frequencies within `band`, and the power at each in dB re 1 µV²/Hz."""
    hertz, power = welch(X * 1e6, sfreq, nperseg=min(X.shape[-1], round(sfreq)))
    kept = (hertz >= band[0]) & (hertz <= min(band[1], 47))  # the mains' gap begins above
    return hertz[kept], 10 * np.log10(power[..., kept].clip(1e-12))


def band_differences(
    probe: np.ndarray,
    enrolment: np.ndarray,
    sfreq: float,
    ch_names: Sequence[str],
    band: tuple[float, float],
) -> pd.DataFrame:
    """A row for each `channel` and `band`, the most unusual first.

    `decibels` is the probe's mean log power less the enrolment's, and `deviations` the same in
    standard deviations of the enrolment's trials, taken as at least 1 dB.
    """
    hertz, spectra = decibels(np.r_[probe[None], enrolment], sfreq, band)
    parts = []
    for name, (low, high) in RHYTHMS.items():
        if (inside := (hertz >= low) & (hertz < high)).any():
            levels = spectra[..., inside].mean(axis=-1)
            change = levels[0] - levels[1:].mean(axis=0)
            deviations = change / levels[1:].std(axis=0).clip(1)
            columns = {"channel": ch_names, "band": name, "decibels": change}
            parts.append(pd.DataFrame(columns).assign(deviations=deviations))
    return pd.concat(parts).sort_values("deviations", key=abs, ascending=False, ignore_index=True)
