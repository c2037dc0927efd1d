"""Signals that keep one property of the EEG and lose the rest, to see what carries the identity.

Each function maps ``(n_trials, n_channels, n_times)`` to the same, a trial at a time. Those that
keep one thing alone write it onto a stand-in: a stretch of noise that is the same for everyone.

The band that recordings really hold, if they were filtered before they were saved.
"""

import numpy as np
import pandas as pd
from scipy import fft

from ..preprocessing import Trials
from ..preprocessing.filters import Band, filter_gain
from ..preprocessing.settings import MAINS_HZ

USUAL_VOLTS = 20e-6
#: Where the aperiodic line is fitted: above the filter's edge, and below the mains.
FITTED_HZ = (3.0, 40.0)
PEAK_HEIGHT = 0.4  # in natural logarithms of power above the line
#: Hum counts where its power is this many times that of the frequencies around it.
HUM_PROMINENCE = 12
LEAST_HUM_VOLTS = 0.05e-6


def level(X: np.ndarray, sfreq: float, band: Band) -> np.ndarray:
    """Each channel's amplitude alone."""
    return _stand_in(X.shape, sfreq, band) * X.std(axis=-1, keepdims=True)


def no_level(X: np.ndarray) -> np.ndarray:
    """Everything else: each channel of each trial is scaled to one amplitude."""
    return USUAL_VOLTS * X / X.std(axis=-1, keepdims=True).clip(1e-30)


def slope(X: np.ndarray, sfreq: float, band: Band) -> np.ndarray:
    """How steeply each channel's power falls with frequency, without its level or its peaks."""
    exponent, _, _ = _aperiodic_fit(X, sfreq, band)
    hertz = _hertz(X.shape[-1], sfreq)
    return USUAL_VOLTS * _stand_in(X.shape, sfreq, band, hertz ** (exponent + 1))


def oscillations(X: np.ndarray, sfreq: float, band: Band) -> np.ndarray:
    """How far each channel's spectrum lies above its own aperiodic line, at each frequency."""
    _, fitted, residual = _aperiodic_fit(X, sfreq, band)
    hertz = _hertz(X.shape[-1], sfreq)
    spread = np.array([np.interp(hertz, fitted, row, 0, 0) for row in np.eye(len(fitted))])
    return USUAL_VOLTS * _stand_in(X.shape, sfreq, band, np.exp(residual @ spread))


def hum(X: np.ndarray, sfreq: float, band: Band) -> np.ndarray:
    """The strength of each channel's mains hum, as the level of a stand-in within `band`.

    Models read neither mains frequency. A fourth root keeps the levels within those of EEG.
    """
    hertz, window = _hertz(X.shape[-1], sfreq), np.hanning(X.shape[-1])
    power = np.abs(fft.rfft(X * window) * 2 / window.sum()) ** 2
    strongest, width = np.full(X.shape[:2], LEAST_HUM_VOLTS**2), max(0.5, 2 * hertz[1])
    for away in (np.abs(hertz - mains) for mains in MAINS_HZ if mains < hertz[-1]):
        peak = power[..., away <= width].max(axis=-1)
        around = power[..., (away > width) & (away <= width + 2.5)].mean(axis=-1)
        strongest = np.maximum(strongest, peak * (peak > HUM_PROMINENCE * around))
    levels = USUAL_VOLTS * (np.sqrt(strongest) / 1e-6) ** 0.25
    return _stand_in(X.shape, sfreq, band) * levels[..., None]


def fitted_band(band: Band) -> Band:
    """Where the aperiodic line is fitted, in trials of this band."""
    return max(FITTED_HZ[0], band[0] + 2), min(FITTED_HZ[1], band[1] - 2)


def _hertz(n_times: int, sfreq: float) -> np.ndarray:
    return fft.rfftfreq(n_times, 1 / sfreq).clip(sfreq / n_times)


def _stand_in(
    shape: tuple[int, ...], sfreq: float, band: Band, emphasis: np.ndarray | float = 1.0
) -> np.ndarray:
    """Noise of unit amplitude and fixed phases, whose power is `emphasis` over the frequency."""
    hertz = _hertz(shape[-1], sfreq)
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, (shape[1], len(hertz)))
    sizes = np.sqrt(emphasis / hertz) * filter_gain(fft.rfftfreq(shape[-1], 1 / sfreq), band)
    noise = fft.irfft(sizes * np.exp(1j * phases), shape[-1])
    return noise / noise.std(axis=-1, keepdims=True)


def _aperiodic_fit(X: np.ndarray, sfreq: float, band: Band) -> tuple[np.ndarray, ...]:
    """A line through log power against log frequency, refitted without the peaks above it.

    Returns its slope (..., 1), the frequencies, and the log power's distance from it at each.
    """
    from scipy.signal import welch

    hertz, power = welch(X, sfreq, nperseg=min(X.shape[-1], round(sfreq)))
    low, high = fitted_band(band)
    kept = (hertz >= low) & (hertz <= high)
    x, y = np.log(hertz[kept]), np.log(power[..., kept].clip(1e-40))
    weights = np.ones_like(y)
    for _ in range(6):
        weights = weights / weights.sum(axis=-1, keepdims=True)
        dx, dy = (each - (weights * each).sum(axis=-1, keepdims=True) for each in (x, y))
        exponent = (np.vecdot(weights * dx, dy) / np.vecdot(weights * dx, dx))[..., None]
        residual = dy - exponent * dx
        weights = (residual < PEAK_HEIGHT) + 1e-6
    return exponent, hertz[kept], residual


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
