"""Which stretches and trials are unusable. Blinks and other artefacts are not: they stay in."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

FLAT_SECONDS = 0.5
DROPOUT_SECONDS = 0.1
DROPOUT_OFFSET_VOLTS = 500e-6
RAILED_FRACTION = 0.2
#: After filtering, the SD of the typical channel is above the first, and of all below the second.
PLAUSIBLE_VOLTS = (0.1e-6, 5e-3)

NON_FINITE, FLAT, RAILED = "non-finite", "flat", "railed"
MARKED_BAD, IMPLAUSIBLE = "marked bad", "implausible amplitude"


class Stretch(NamedTuple):
    """Unusable samples, from `start` up to `stop`. Of length 0, it is a break in the recording."""

    start: int
    stop: int
    reason: str
    channel: int | None = None


def runs_of(mask: np.ndarray, min_length: int = 1) -> list[list[int]]:
    """The start and stop of each run of True."""
    runs = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return runs[runs[:, 1] - runs[:, 0] >= min_length].tolist()


def signal_span(signal: np.ndarray) -> tuple[int, int]:
    """Leaves out the zeros with which recorders pad the start and the end."""
    live = signal.any(axis=0)
    if not live.any():
        return 0, len(live)
    start, stop = int(live.argmax()), len(live) - int(live[::-1].argmax())
    return start, stop


def bad_stretches(signal: np.ndarray, sfreq: float) -> Iterator[Stretch]:
    """Non-finite samples, channels that stand still, and dropouts, in (n_channels, n_times)."""
    n_flat = max(2, round(FLAT_SECONDS * sfreq))
    for channel, samples in enumerate(signal):
        if not (finite := np.isfinite(samples)).all():
            yield from (Stretch(*run, NON_FINITE, channel) for run in runs_of(~finite))
        unchanged = samples[1:] == samples[:-1]
        if np.count_nonzero(unchanged) >= n_flat - 1:
            for start, stop in runs_of(unchanged, n_flat - 1):
                level = samples[start]
                on_a_rail = level != 0 and level in (samples[finite].min(), samples[finite].max())
                yield Stretch(start, stop + 1, RAILED if on_a_rail else FLAT, channel)
    # Lost packets are often saved as zeros. Beside a large offset, even one is a huge spike.
    zeros = ~signal.any(axis=0)
    if zeros.any():
        offset = np.median(np.abs(np.nan_to_num(signal[0]))) > DROPOUT_OFFSET_VOLTS
        n_dropout = 1 if offset else max(2, round(DROPOUT_SECONDS * sfreq))
        yield from (Stretch(*run, FLAT) for run in runs_of(zeros, n_dropout))


def railed_channel(trial: np.ndarray) -> int | None:
    """A channel that spends much of the trial clipped at its highest or lowest value."""
    clipped = (trial == trial.max(axis=1, keepdims=True)) | (
        trial == trial.min(axis=1, keepdims=True)
    )
    counts = np.count_nonzero(clipped, axis=1)
    return int(counts.argmax()) if counts.max() > RAILED_FRACTION * trial.shape[1] + 2 else None


def is_implausible(trial: np.ndarray) -> bool:
    """Far too small or too large for EEG, as when the unit is wrong."""
    with np.errstate(over="ignore", invalid="ignore"):
        spread = trial.std(axis=1)
    return not (np.median(spread) > PLAUSIBLE_VOLTS[0] and spread.max() < PLAUSIBLE_VOLTS[1])
