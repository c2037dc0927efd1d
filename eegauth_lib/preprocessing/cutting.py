"""Filter a recording around its bad stretches, and cut out the usable trials."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from . import quality
from .filters import filter_signal
from .paper_filter import paper_filter
from .quality import Stretch
from .settings import Preprocessing
from .windows import Window


def cut_trials(
    signal: np.ndarray,
    sfreq: float,
    windows: Sequence[Window],
    marked: Sequence[Stretch],
    settings: Preprocessing,
    guessed: np.ndarray | None = None,
) -> tuple[np.ndarray, list[Stretch | None]]:
    """The usable trials of (n_channels, n_times), and each window's fault, or None.

    `guessed` is a mask of the samples that bridge brief gaps.
    """
    guessed = np.zeros(signal.shape[1], bool) if guessed is None else guessed
    bad = [*marked, *quality.bad_stretches(signal, sfreq)]
    faults = _first_faults(windows, bad)

    def condemn(index: int, reason: str, channel: int | None = None) -> None:
        faults[index] = fault = Stretch(windows[index].start, windows[index].stop, reason, channel)
        bad.append(fault)

    def usable() -> list[int]:
        return [index for index, fault in enumerate(faults) if fault is None]

    def unfiltered(index: int) -> np.ndarray:
        return signal[:, windows[index].start : windows[index].stop]

    for index in usable():
        if (channel := quality.railed_channel(unfiltered(index))) is not None:
            condemn(index, quality.RAILED, channel)

    # Amplitude is judged without the hum and drift, so after filtering. A huge glitch then spoils
    # its neighbours too, which their unfiltered signal acquits; they are filtered again without it.
    while True:
        kept = usable()
        X = _filtered_windows(
            signal, sfreq, [windows[index] for index in kept], bad, settings, guessed
        )
        suspects = [i for i, trial in zip(kept, X, strict=True) if quality.is_implausible(trial)]
        if not suspects:
            return X, faults
        for index in [i for i in suspects if quality.is_implausible(unfiltered(i))] or suspects:
            condemn(index, quality.IMPLAUSIBLE)


def _first_faults(windows: Sequence[Window], bad: Sequence[Stretch]) -> list[Stretch | None]:
    faults: list[Stretch | None] = [None] * len(windows)
    starts, stops = [window.start for window in windows], [window.stop for window in windows]
    for stretch in reversed(bad):
        for index in range(bisect_right(stops, stretch.start), bisect_left(starts, stretch.stop)):
            faults[index] = stretch
    return faults


def _filtered_windows(
    signal: np.ndarray,
    sfreq: float,
    windows: Sequence[Window],
    bad: Sequence[Stretch],
    settings: Preprocessing,
    guessed: np.ndarray,
) -> np.ndarray:
    """Each piece between bad stretches is filtered on its own, so that none of them smears."""
    X = np.empty((len(windows), len(signal), settings.n_times))
    ends = sorted({0, signal.shape[1], *(max(0, end) for stretch in bad for end in stretch[:2])})
    ratio = settings.sfreq / sfreq
    recipe = sfreq, settings.band, settings.remove_mains, settings.sfreq
    current, piece = -1, signal
    for trial, window in zip(X, windows, strict=True):
        at = bisect_right(ends, window.start) - 1
        if at != current:
            current = at
            span = slice(ends[at], ends[at + 1])
            if settings.uses_paper_filter:
                piece = paper_filter(signal[:, span], *recipe)
            else:
                piece = filter_signal(signal[:, span], *recipe, guessed[span])
            if (short := settings.n_times - piece.shape[1]) > 0:  # by rounding
                piece = np.pad(piece, ((0, 0), (0, short)), mode="edge")
        start = min(round((window.start - ends[at]) * ratio), piece.shape[1] - settings.n_times)
        rest = max(0, start - round((window.start - window.rest) * ratio))
        trial[:] = piece[:, start : start + settings.n_times]
        if rest < start:
            trial -= piece[:, rest:start].mean(axis=1, keepdims=True)
    return X
