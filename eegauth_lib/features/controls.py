"""Signals that keep one property of the EEG and lose the rest, to see what carries the identity.

Each function maps ``(n_trials, n_channels, n_times)`` to the same, a trial at a time. Those that
keep one thing alone write it onto a stand-in: a stretch of noise that is the same for everyone.
A control is fair only if the recordings hold its band, which `held_bands` finds out.
"""

import numpy as np
import pandas as pd
from scipy.fft import irfft, rfft, rfftfreq

from ..preprocessing import Trials
from ..preprocessing.filters import Band, filter_gain
from ..preprocessing.settings import MAINS_HZ

USUAL_VOLTS = 20e-6
PEAK_HEIGHT = 0.4  # in natural logarithms of power above the line
#: Hum counts where its power is this many times that of the frequencies around it.
HUM_PROMINENCE = 12
LEAST_HUM_VOLTS = 0.05e-6

#: An end of the spectrum was cut off if it lies this far down, in dB. The edge is at the second.
CUT_OFF_DB = 15
EDGE_DB = 10
STEP_HZ = 0.5
UNFILTERED = (0.0, np.inf)


def level(X: np.ndarray, sfreq: float, band: Band) -> np.ndarray:
    """Each channel's amplitude alone."""
    return _stand_in(X, sfreq, band) * X.std(axis=-1, keepdims=True)


def no_level(X: np.ndarray) -> np.ndarray:
    """Everything else: each channel of each trial is scaled to one amplitude."""
    return USUAL_VOLTS * X / X.std(axis=-1, keepdims=True).clip(1e-30)


def slope(X: np.ndarray, sfreq: float, band: Band) -> np.ndarray:
    """How steeply each channel's power falls with frequency, without its level or its peaks."""
    exponent, _, _ = _aperiodic_fit(X, sfreq, band)
    return USUAL_VOLTS * _stand_in(X, sfreq, band, _hertz(X, sfreq) ** (exponent + 1))


def oscillations(X: np.ndarray, sfreq: float, band: Band) -> np.ndarray:
    """How far each channel's spectrum lies above its own aperiodic line, at each frequency."""
    _, fitted, residual = _aperiodic_fit(X, sfreq, band)
    spread = [np.interp(_hertz(X, sfreq), fitted, row, 0, 0) for row in np.eye(len(fitted))]
    return USUAL_VOLTS * _stand_in(X, sfreq, band, np.exp(residual @ spread))


def hum(X: np.ndarray, sfreq: float, band: Band) -> np.ndarray:
    """The strength of each channel's mains hum, as the level of a stand-in within `band`.

    Models read neither mains frequency. A fourth root keeps the levels within those of EEG.
    """
    hertz = _hertz(X, sfreq)
    window = np.hanning(X.shape[-1])
    power = abs(rfft(X * window) * 2 / window.sum()) ** 2
    width = max(0.5, 2 * hertz[1])
    strongest = np.full(X.shape[:2], LEAST_HUM_VOLTS**2)
    for away in (abs(hertz - mains) for mains in MAINS_HZ if mains < hertz[-1]):
        peak = power[..., away <= width].max(axis=-1)
        around = power[..., (away > width) & (away <= width + 2.5)].mean(axis=-1)
        strongest = np.maximum(strongest, peak * (peak > HUM_PROMINENCE * around))
    levels = USUAL_VOLTS * (np.sqrt(strongest) / 1e-6) ** 0.25
    return _stand_in(X, sfreq, band) * levels[..., None]


def fitted_band(band: Band) -> Band:
    """Where the aperiodic line is fitted, in Hz: inside the filter's edges, and below the mains."""
    return max(3.0, band[0] + 2), min(40.0, band[1] - 2)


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
    recordings = trials.table["recording"].to_numpy()
    typical = pd.DataFrame(trials.features["spectra"]).groupby(recordings, sort=False).median()
    typical.columns = hertz = STEP_HZ * typical.columns.to_numpy()
    passed = typical.loc[:, filter_gain(hertz, trials.preprocessing.passband) == 1]
    edges = [_edges(spectrum) for _, spectrum in passed.iterrows()]
    return pd.DataFrame(edges, typical.index, ["low", "high"])


def typical_band(bands: pd.DataFrame) -> Band:
    """The median edges of `held_bands`."""
    low, high = bands.quantile(0.5, interpolation="nearest")
    return low, high


def band_text(held: Band, band: Band) -> str:
    """What is left of `band`, in words."""
    return f"about {max(held[0], band[0]):.3g} to {min(held[1], band[1]):.3g} Hz"


def _hertz(X: np.ndarray, sfreq: float) -> np.ndarray:
    """The frequencies of the trials' spectrum, with the lowest but one in place of 0."""
    return rfftfreq(X.shape[-1], 1 / sfreq).clip(sfreq / X.shape[-1])


def _stand_in(
    X: np.ndarray, sfreq: float, band: Band, emphasis: np.ndarray | float = 1.0
) -> np.ndarray:
    """Noise of unit amplitude and fixed phases, whose power is `emphasis` over the frequency."""
    _, n_channels, n_times = X.shape
    sizes = np.sqrt(emphasis / _hertz(X, sfreq)) * filter_gain(rfftfreq(n_times, 1 / sfreq), band)
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, (n_channels, sizes.shape[-1]))
    noise = irfft(sizes * np.exp(1j * phases), n_times)
    return noise / noise.std(axis=-1, keepdims=True)


def _aperiodic_fit(X: np.ndarray, sfreq: float, band: Band) -> tuple[np.ndarray, ...]:
    """A line through log power against log frequency, refitted without the peaks above it.

    Returns its slope (..., 1), the frequencies, and the log power's distance from it at each.
    """
    from scipy.signal import welch

    hertz, power = welch(X, sfreq, nperseg=min(X.shape[-1], round(sfreq)))
    low, high = fitted_band(band)
    kept = (hertz >= low) & (hertz <= high)
    x = np.log(hertz[kept])
    y = np.log(power[..., kept].clip(1e-40))
    weights = np.ones_like(y)
    for _ in range(6):
        weights /= weights.sum(axis=-1, keepdims=True)
        dx, dy = (each - (weights * each).sum(axis=-1, keepdims=True) for each in (x, y))
        exponent = (np.vecdot(weights * dx, dy) / np.vecdot(weights * dx, dx))[..., None]
        residual = dy - exponent * dx
        weights = (residual < PEAK_HEIGHT) + 1e-6
    return exponent, hertz[kept], residual


def _edges(decibels: pd.Series) -> Band:
    """EEG's power neither rises with frequency nor falls much faster than its square."""
    if decibels.empty:
        return UNFILTERED
    falling = decibels + 20 * np.log10(decibels.index.to_numpy())
    return _first_held(decibels, 0.0), _first_held(falling.iloc[::-1], np.inf)


def _first_held(decibels: pd.Series, if_uncut: float) -> float:
    top = decibels.quantile(0.9)  # which no single peak decides
    if decibels.iloc[0] > top - CUT_OFF_DB:
        return if_uncut
    return float((decibels > top - EDGE_DB).idxmax())
