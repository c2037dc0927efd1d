"""Lost packets: a trial survives a brief gap, and is dropped for a long one or for many."""

from collections.abc import Iterator, Sequence

import numpy as np

from .quality import INTERPOLATED, LOST, Stretch
from .settings import MAINS_HZ
from .windows import Window

BRIEF_SECONDS = 0.1  # a Muse's packet lasts 0.047 s
SPARE_SHARE = 0.1  # of the samples of a trial
FIT_SECONDS = 0.5  # on each side of a gap
HARMONICS = (1, 2, 3)


def loss_notes(marked: Sequence[Stretch], n_times: int) -> Iterator[str]:
    for reason, fate in ((LOST, "lost"), (INTERPOLATED, "interpolated by the recorder")):
        lengths = [gap.stop - gap.start for gap in marked if gap.reason == reason]
        if lengths and max(lengths) < n_times:  # the reader tells of a loss that has no place
            places = "1 place" if len(lengths) == 1 else f"{len(lengths):,} places"
            yield f"{100 * sum(lengths) / n_times:.3g}% of the samples were {fate}, in {places}"


def bridge_gaps(
    signal: np.ndarray, sfreq: float, marked: Sequence[Stretch], windows: Sequence[Window]
) -> tuple[list[Stretch], np.ndarray | None]:
    """Fill the brief gaps of (n_channels, n_times) in place.

    Returns what is still bad, and a mask of the samples that were lost.
    """
    gaps = [stretch for stretch in marked if stretch.reason in (LOST, INTERPOLATED)]
    if not gaps:
        return list(marked), None
    filler = np.full(signal.shape[1], -1)  # the gap that each sample is part of
    for number, gap in enumerate(gaps):
        filler[gap.start : gap.stop] = number
    spoilt = []
    for window in windows:
        own = filler[window.start : window.stop]
        if np.mean(own >= 0) > SPARE_SHARE:
            spoilt.append(Stretch(window.start, window.stop, gaps[own.max()].reason))
    brief = {gap for gap in gaps if gap.stop - gap.start <= BRIEF_SECONDS * sfreq}
    bridged = {gap for gap in sorted(brief) if _bridge(signal, sfreq, gap, filler)}
    return [*spoilt, *(stretch for stretch in marked if stretch not in bridged)], filler >= 0


def _bridge(signal: np.ndarray, sfreq: float, gap: Stretch, filler: np.ndarray) -> bool:
    """A line crosses the gap, and the hum carries on. Hum that stopped would be a loud click."""
    reach = round(FIT_SECONDS * sfreq)
    near = np.arange(max(0, gap.start - reach), min(len(filler), gap.stop + reach))
    real, inside = filler[near] < 0, (near >= gap.start) & (near < gap.stop)
    if real.sum() < reach:
        return False
    times = (near - gap.start) / sfreq
    phases = 2 * np.pi * np.outer(np.outer(HARMONICS, MAINS_HZ), times)
    waves = np.vstack([np.ones_like(times), np.sin(phases), np.cos(phases)])
    basis = np.vstack([waves, waves * times])  # the hum's frequency is never exact
    known = signal[:, near[real]]
    steady = known @ np.linalg.pinv(basis[:, real], rtol=1e-3) @ basis
    rest = [np.interp(times[inside], times[real], row) for row in known - steady[:, real]]
    signal[:, near[inside]] = steady[:, inside] + rest
    return True
