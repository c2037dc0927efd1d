"""Which stretches and trials are unusable. Blinks and other artefacts are not: they stay in."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..datasets.io.dropouts import runs_of

FLAT_SECONDS = 0.5
DROPOUT_SECONDS = 0.1
DROPOUT_OFFSET_VOLTS = 500e-6
PADDING_SECONDS = 1.0
RAILED_FRACTION = 0.2
#: After filtering, the SD of the typical channel is above the first, and of all below the second.
PLAUSIBLE_VOLTS = (0.1e-6, 5e-3)

NON_FINITE = "non-finite"
FLAT = "flat"
RAILED = "railed"
MARKED_BAD = "marked bad"
IMPLAUSIBLE = "implausible amplitude"
LOST = "lost samples"
INTERPOLATED = "interpolated"


class Stretch(NamedTuple):
    """Unusable samples, from `start` up to `stop`. Of length 0, it is a break in the recording."""

    start: int
    stop: int
    reason: str
    channel: int | None = None


def dropouts(signal: np.ndarray, sfreq: float) -> list[Stretch]:
    """Where all channels are 0, as lost packets and padding are saved.

    Beside a large offset even one such sample is a huge spike. Near 0 V, a few may be chance.
    """
    zeros = np.logical_not(signal.any(axis=0))
    if not zeros.any():
        return []
    offset = np.median(abs(np.nan_to_num(signal[0]))) > DROPOUT_OFFSET_VOLTS
    shortest = 1 if offset else max(2, round(DROPOUT_SECONDS * sfreq))
    return [Stretch(start, stop, FLAT) for start, stop in runs_of(zeros, shortest)]


def without_padding(piece: range, sfreq: float, gaps: Sequence[Stretch]) -> range:
    """A short gap at either end of a piece of recording is padding, and no attempt that failed."""
    start, stop = piece.start, piece.stop
    longest = PADDING_SECONDS * sfreq
    for gap in gaps:
        if gap.start <= start < gap.stop <= start + longest:
            start = gap.stop
        elif stop - longest <= gap.start < stop <= gap.stop:
            stop = gap.start
    return range(start, stop)


def bad_stretches(signal: np.ndarray, sfreq: float) -> Iterator[Stretch]:
    """Non-finite samples and channels that stand still, in (n_channels, n_times)."""
    n_steps = max(1, round(FLAT_SECONDS * sfreq) - 1)
    for channel, samples in enumerate(signal):
        if not (finite := np.isfinite(samples)).all():
            yield from (Stretch(a, b, NON_FINITE, channel) for a, b in runs_of(~finite))
        unchanged = samples[1:] == samples[:-1]
        if np.count_nonzero(unchanged) >= n_steps:
            extremes = np.nanmin(samples), np.nanmax(samples)
            for start, stop in runs_of(unchanged, n_steps):
                on_a_rail = samples[start] != 0 and samples[start] in extremes
                yield Stretch(start, stop + 1, RAILED if on_a_rail else FLAT, channel)


def railed_channel(trial: np.ndarray) -> int | None:
    """A channel that spends much of the trial clipped at its highest or lowest value."""
    samples = trial.T
    clipped = (samples == samples.max(axis=0)) | (samples == samples.min(axis=0))
    counts = clipped.sum(axis=0)
    return int(counts.argmax()) if counts.max() > RAILED_FRACTION * len(samples) + 2 else None


def is_implausible(trials: np.ndarray) -> np.ndarray:
    """Whether each (..., n_channels, n_times) is far too small or large, as in a wrong unit."""
    with np.errstate(over="ignore", invalid="ignore"):
        spread = trials.std(axis=-1)
    lowest, highest = PLAUSIBLE_VOLTS
    return ~((np.median(spread, axis=-1) > lowest) & (spread.max(axis=-1) < highest))
