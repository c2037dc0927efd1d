"""The band that recordings really hold, if they were filtered before they were saved."""

import numpy as np
import pandas as pd

from ..preprocessing import Trials
from ..preprocessing.filters import Band, filter_gain

#: An end of the spectrum was cut off if it lies this far down, in dB. The edge is at the second.
CUT_OFF_DB = 15
EDGE_DB = 10
STEP_HZ = 0.5
UNFILTERED = (0.0, np.inf)


def typical_spectra(X: np.ndarray, sfreq: float) -> np.ndarray:
    """(n_trials, n_freqs): the median channel's power in dB, at every `STEP_HZ` from 0."""
    from scipy.signal import welch

    n_fft = round(sfreq / STEP_HZ)
    _, power = welch(X, sfreq, nperseg=min(X.shape[-1], n_fft), nfft=n_fft)
    return 10 * np.log10(np.median(power, axis=1).clip(1e-40))


def held_bands(trials: Trials) -> pd.DataFrame:
    """Each recording's `low` and `high` edge, from `typical_spectra` as the feature "spectra".

    An end at which nothing is missing from the trials' own band is that of `UNFILTERED`.
    """
    spectra = pd.DataFrame(trials.features["spectra"]).rename(columns=lambda at: at * STEP_HZ)
    spectra = spectra.loc[
        :, filter_gain(spectra.columns.to_numpy(), trials.preprocessing.band) == 1
    ]
    typical = spectra.groupby(trials.table["recording"].to_numpy(), sort=False).median()
    edges = [_edges(spectrum) for _, spectrum in typical.iterrows()]
    return pd.DataFrame(edges, typical.index, ["low", "high"])


def typical_band(bands: pd.DataFrame) -> Band:
    """The median edges of `held_bands`."""
    low, high = bands.quantile(0.5, interpolation="nearest")
    return low, high


def band_text(held: Band, band: Band) -> str:
    """What is left of `band`, in words."""
    return f"about {max(held[0], band[0]):.3g} to {min(held[1], band[1]):.3g} Hz"


def _edges(decibels: pd.Series) -> Band:
    """EEG's power neither rises with frequency nor falls much faster than its square."""
    if decibels.empty:
        return UNFILTERED
    low, high = UNFILTERED
    falling = decibels + 20 * np.log10(decibels.index.to_numpy())
    return _first_held(decibels, low), _first_held(falling.iloc[::-1], high)


def _first_held(decibels: pd.Series, if_uncut: float) -> float:
    top = decibels.quantile(0.9)  # which no single peak decides
    if decibels.iloc[0] > top - CUT_OFF_DB:
        return if_uncut
    return float((decibels > top - EDGE_DB).idxmax())
