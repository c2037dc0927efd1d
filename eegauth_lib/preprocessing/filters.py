"""Two zero-phase filters, which also resample.

`filter_signal` deletes whatever lies outside a band. Attenuating is not enough: a model that takes
logarithms reads a band that is 55 dB down as well as any other. So the spectrum is set to zero
there. What is left to guard is the signal's two ends, and its lost samples, where anything strong
that stopped short would splash into the band.

`paper_filter` is MNE's default band-pass. Its slopes are gentle, and it only attenuates.
"""

from fractions import Fraction
from functools import lru_cache
from math import ceil

import mne
import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq

from ..constants import BAND
from .settings import MAINS_HZ

Band = tuple[float, float]

STOP_BAND_HZ = 4.0  # the width that is removed around each mains frequency
SLOPE_HZ = 0.5  # the gain rises from 0 to 1 over this much, inside the band
#: What lies outside the band is continued past the ends even if it is this many times the EEG.
STRONGEST_OUTSIDE = 10_000
KNEE_HZ = 4.0  # above this, the power of EEG falls about as the square of the frequency
GUESSES_AT_A_TIME = 500
BLOCK_SAMPLES = 2**17  # channels are filtered a few at a time, to stay in the processor's cache


def filter_signal(
    signal: np.ndarray,
    sfreq: float,
    band: Band = BAND,
    remove_mains: bool = True,
    to_sfreq: float | None = None,
    guessed: np.ndarray | None = None,
) -> np.ndarray:
    """Delete what lies outside a band, with no delay, and resample.

    Parameters
    ----------
    signal
        An unbroken stretch, (..., n_times), in any unit.
    sfreq
        Its sampling rate in Hz.
    band
        The lower and upper edge of what is kept, in Hz.
    remove_mains
        Also delete 2 Hz on either side of 50 and of 60 Hz.
    to_sfreq
        The rate of the result in Hz. By default `sfreq`.
    guessed
        (n_times,): a mask of the samples that were lost, and hold only a first guess.

    Returns
    -------
    ndarray
        (..., n_times * to_sfreq / sfreq), rounded up, in the unit of `signal`.

    Examples
    --------
    >>> alpha_and_hum = np.sin(2 * np.pi * np.outer([10, 50], np.arange(2560) / 256))
    >>> preprocessing.filter_signal(alpha_and_hum, 256).std(axis=-1).round(1)
    array([0.7, 0. ])
    """
    *shape, n_times = signal.shape
    ratio = _rate_ratio(sfreq, to_sfreq or sfreq)
    pad = _reach(sfreq, band)
    n_known = min(n_times, pad)
    solver, waves = _continuation(sfreq, tuple(band), remove_mains, n_known)
    n_fft = ratio.denominator * next_fast_len(ceil((n_times + 2 * pad) / ratio.denominator), True)
    hertz = rfftfreq(n_fft, 1 / sfreq)
    gain = filter_gain(hertz, band, remove_mains) * float(ratio)

    def continue_ends(ring: np.ndarray) -> None:
        ends = np.vstack([ring[:, n_times - n_known : n_times], ring[:, n_known - 1 :: -1]])
        after, before = np.split(ends @ solver @ waves, 2)
        ring[:, n_times : n_times + pad] = after
        ring[:, -pad:] = before[:, ::-1]

    rows = signal.reshape(-1, n_times)
    filtered = np.empty((len(rows), ceil(n_times * ratio)))
    for block in _blocks(len(rows), n_fft):
        ring = np.zeros((len(rows[block]), n_fft))  # the transform joins end to start
        ring[:, :n_times] = _without_trend(rows[block])
        continue_ends(ring)
        if guessed is not None and guessed.any():
            for _ in range(2):  # gaps and ends depend on each other
                _refine_guesses(ring, guessed, gain**2 * (1 + (hertz / KNEE_HZ) ** 2))
                continue_ends(ring)
        spectrum = rfft(ring)
        spectrum *= gain
        filtered[block] = irfft(spectrum, int(n_fft * ratio))[:, : filtered.shape[1]]
    return filtered.reshape(*shape, -1)


def filter_gain(hertz: np.ndarray, band: Band = BAND, remove_mains: bool = True) -> np.ndarray:
    """The factor by which `filter_signal` scales each frequency.

    Parameters
    ----------
    hertz
        (n_freqs,): the frequencies.
    band, remove_mains
        As in `filter_signal`.

    Returns
    -------
    ndarray
        (n_freqs,): exactly 0 outside the band, and rising to 1 within 0.5 Hz of its edges.

    Examples
    --------
    >>> preprocessing.filter_gain(np.array([0.5, 1.25, 10, 49]))
    array([0. , 0.5, 1. , 0. ])
    """
    gain = np.clip(_depth(hertz, band, remove_mains) / _slope(band), 0, 1)
    sloping = (gain > 0) & (gain < 1)
    gain[sloping] = np.sin(np.pi / 2 * gain[sloping]) ** 2
    return gain


def paper_filter(
    signal: np.ndarray, sfreq: float, band: Band, remove_mains: bool, to_sfreq: float
) -> np.ndarray:
    """Apply `filter_kernel` to an unbroken (n_channels, n_times) with no delay, and resample."""
    from scipy.signal import fftconvolve, resample_poly

    kernel = filter_kernel(sfreq, band, remove_mains)
    pad = len(kernel) // 2
    filtered = np.empty(signal.shape)
    for block in _blocks(len(signal), signal.shape[1] + 2 * pad):
        rows = _without_trend(signal[block])
        before = _predicted_edge(rows, pad, sfreq)[:, ::-1]
        after = _predicted_edge(rows[:, ::-1], pad, sfreq)
        filtered[block] = fftconvolve(np.hstack([before, rows, after]), [kernel], "valid", axes=1)
    return resample_poly(filtered, *_rate_ratio(sfreq, to_sfreq).as_integer_ratio(), axis=1)


def resampled(signal: np.ndarray, sfreq: float, to_sfreq: float) -> np.ndarray:
    """(n_channels, n_times) at another rate, with its offset. At the same rate, as it is."""
    if sfreq == to_sfreq:
        return signal
    from scipy.signal import resample_poly

    offset = signal.mean(axis=1, keepdims=True)
    up, down = _rate_ratio(sfreq, to_sfreq).as_integer_ratio()
    return offset + resample_poly(signal - offset, up, down, axis=1, padtype="line")


@lru_cache(maxsize=32)
def filter_kernel(sfreq: float, band: Band = BAND, remove_mains: bool = False) -> np.ndarray:
    """The taps of the paper's filter, which is MNE's default band-pass.

    Parameters
    ----------
    sfreq
        The sampling rate in Hz.
    band
        The lower and upper edge of the pass band in Hz, as a tuple.
    remove_mains
        Add stop bands at 50 and 60 Hz.

    Returns
    -------
    ndarray
        (n_taps,), symmetric and read-only.

    Examples
    --------
    >>> preprocessing.filter_kernel(160).shape
    (529,)
    """
    from scipy.signal import firwin, kaiserord  # slow to import, and not needed for cached features

    kernel = mne.filter.create_filter(None, sfreq, *band, verbose="error")
    reach = (STOP_BAND_HZ + 1) / 2  # to the middle of a slope of 1 Hz
    edges = [edge for hz in MAINS_HZ for edge in (hz - reach, hz + reach) if edge < sfreq / 2]
    if remove_mains and edges:
        n_taps, beta = kaiserord(90, 2 / sfreq)  # in dB: a headset's hum can be 100 times its EEG
        kernel = np.convolve(kernel, firwin(n_taps | 1, edges, window=("kaiser", beta), fs=sfreq))
    kernel.setflags(write=False)
    return kernel


def _blocks(n_rows: int, n_times: int) -> list[slice]:
    step = BLOCK_SAMPLES // n_times or 1
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def _without_trend(rows: np.ndarray) -> np.ndarray:
    """Headsets have offsets of 1,000 times the EEG."""
    ramp = np.linspace(-1, 1, rows.shape[1])
    centred = rows - rows.mean(axis=1, keepdims=True)
    centred -= np.outer(centred @ ramp / (ramp @ ramp), ramp)
    return centred


def _rate_ratio(sfreq: float, to_sfreq: float) -> Fraction:
    return Fraction(to_sfreq / sfreq).limit_denominator(10_000)


def _depth(hertz: np.ndarray, band: Band, remove_mains: bool) -> np.ndarray:
    """How far each frequency lies inside what is kept. Negative outside."""
    depth = np.minimum(hertz - band[0], band[1] - hertz)
    for mains in MAINS_HZ if remove_mains else ():
        depth = np.minimum(depth, abs(hertz - mains) - STOP_BAND_HZ / 2)
    return depth


def _slope(band: Band) -> float:
    return min(SLOPE_HZ, band[0], (band[1] - band[0]) / 4)


def _reach(sfreq: float, band: Band) -> int:
    """How many samples the filter spreads over: the steeper its slope, the more."""
    return round(2 / _slope(band) * sfreq)


@lru_cache(maxsize=16)
def _continuation(
    sfreq: float, band: Band, remove_mains: bool, n_known: int
) -> tuple[np.ndarray, np.ndarray]:
    """`last_samples @ solver @ waves` continues a signal past its end.

    Of all mixtures of the waves, it is the one that leaves the least power in the band. That is
    the one in which drift, hum and everything else outside the band carry on as they were going.
    """
    waves = _fading_waves(sfreq, band, remove_mains)
    n_waves, pad = waves.shape
    n_fft = next_fast_len(n_known + 2 * pad, real=True)
    rings = np.zeros((2 * n_waves, n_fft))  # the known samples have two ends
    rings[:n_waves, n_known : n_known + pad] = waves
    rings[n_waves:, : -pad - 1 : -1] = waves
    power = filter_gain(rfftfreq(n_fft, 1 / sfreq), band, remove_mains) ** 2
    passed = irfft(rfft(rings) * power, n_fft)
    ridge = np.eye(2 * n_waves) / STRONGEST_OUTSIDE**2
    solver = -np.linalg.solve(passed @ rings.T + ridge, passed[:, :n_known])
    return np.ascontiguousarray(solver[:n_waves].T), waves


@lru_cache(maxsize=4)
def _fading_waves(sfreq: float, band: Band, remove_mains: bool) -> np.ndarray:
    """Orthonormal (n_waves, reach): sinusoids outside the band, dense near its edges."""
    slope = _slope(band)
    times = np.arange(_reach(sfreq, band)) / sfreq
    steps = slope * 2.0 ** np.arange(20)
    hertz = np.r_[0, band[0] / 4, band[0] - steps, band[1] + steps]
    hertz = np.r_[hertz, np.add.outer(MAINS_HZ, [-1, -0.2, 0.2, 1]).ravel()]
    distance = -_depth(hertz, band, remove_mains)
    outside = (hertz >= 0) & (hertz < sfreq / 2) & (distance > 0)
    # A wave fades as fast as it can without spreading into the band, and within the reach.
    fading = np.exp(-(np.outer(distance[outside].clip(1.5 * slope), times) ** 2))
    phases = 2 * np.pi * np.outer(hertz[outside], times)
    waves = np.vstack([fading * np.cos(phases), fading * np.sin(phases)])
    _, sizes, axes = np.linalg.svd(waves, full_matrices=False)
    return axes[sizes > 1e-6 * sizes[0]]


def _refine_guesses(ring: np.ndarray, guessed: np.ndarray, weight: np.ndarray) -> None:
    """Give the guessed samples the values that leave the least power, by `weight`, in the band.

    Any other guess errs by what was lost outside the band too, and that error lies partly inside.
    """
    n_fft = ring.shape[1]
    unknown = np.flatnonzero(guessed)
    weight = weight / weight.max()
    kernel = irfft(weight, n_fft)
    slopes = irfft(rfft(ring) * weight, n_fft)
    starts = np.flatnonzero(np.diff(unknown) > 1) + 1  # of gaps, which are solved whole
    cuts = starts[np.diff(starts // GUESSES_AT_A_TIME, prepend=0) > 0]
    parts = np.split(unknown, cuts)
    for part, following in zip(parts, [*parts[1:], unknown[:0]], strict=True):
        matrix = kernel[part[:, None] - part] + 1e-5 * np.eye(len(part))
        change = -np.linalg.solve(matrix, slopes[:, part].T).T
        ring[:, part] += change
        slopes[:, following] += change @ kernel[part[:, None] - following]


def _predicted_edge(rows: np.ndarray, pad: int, sfreq: float) -> np.ndarray:
    """The `pad` samples before the start, nearest first.

    The EEG is mirrored, but drift and hum carry on as they went in the first second. Mirrored, they
    would have a kink and a jump in phase, which no filter removes, in the first and last trials.
    """
    head = rows[:, : pad + 1]
    n_head = head.shape[1]
    basis, solver = _edge_model(sfreq, pad, min(n_head, round(sfreq)))
    steady = head[:, : len(solver)] @ solver @ basis  # from -pad to +pad
    rest = head - steady[:, pad : pad + n_head]
    mirrored = np.pad(rest, ((0, 0), (0, pad + 1 - n_head)), "reflect")
    return mirrored[:, 1:] + steady[:, pad - 1 :: -1]


@lru_cache(maxsize=32)
def _edge_model(sfreq: float, pad: int, n_fitted: int) -> tuple[np.ndarray, np.ndarray]:
    """A line and the mains sinusoids around an edge, and their least-squares solver."""
    times = np.arange(-pad, pad + 1) / sfreq
    phases = [2 * np.pi * mains * times for mains in MAINS_HZ if mains < sfreq / 2]
    basis = np.array([np.ones_like(times), times, *np.sin(phases), *np.cos(phases)])
    return basis, np.linalg.pinv(basis[:, pad : pad + n_fitted])
