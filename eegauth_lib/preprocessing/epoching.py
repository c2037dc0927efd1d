"""Where the trials of a recording lie: after its cues, or in consecutive windows.

Lost packets: a trial survives a brief gap, and is dropped for a long one or for many.

Filter a recording around its bad stretches, and cut out the usable trials.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import mne
import numpy as np

from ..datasets.io import dropouts as mending
from ..datasets.io import eegmmidb
from . import quality
from .filters import filter_signal, paper_filter
from .quality import INTERPOLATED, LOST, MARKED_BAD, Stretch, without_padding
from .settings import MAINS_HZ, Preprocessing

_FILLING = {mending.LOST: LOST, mending.INTERPOLATED: INTERPOLATED}
#: How MNE, EEGLAB and BrainVision begin the name of a join.
_JOINS = ("edge", "boundary", "bad boundary", "bad_boundary", "new segment")
#: Where nothing was recorded. MNE marks so a pause, and what it adds to fill an EDF's last second.
_SKIPPED = "bad_acq_skip"


class Window(NamedTuple):
    """In samples, at the recording's own rate."""

    rest: int  # where the baseline starts; equal to `start` if there is none
    start: int
    stop: int
    cue: str = ""


def cue_names(annotations: Collection[str], events: tuple[str, ...] | None) -> set[str]:
    """The annotations that start a trial. `S 1` and `Stimulus` both name `Stimulus/S  1`."""
    if events is None:
        return eegmmidb.cue_names(annotations)
    wanted = {_event_key(event) for event in events}
    return {name for name in annotations if wanted & {*map(_event_key, [name, *name.split("/")])}}


def _event_key(name: str) -> str:
    return "".join(name.split()).casefold()


def plan_windows(
    raw: mne.io.BaseRaw, dropouts: Sequence[Stretch], settings: Preprocessing
) -> tuple[list[Window], list[str]]:
    """The trials, and notes on what gave none. Each lies within one unbroken piece of recording.

    Trials never overlap: two that shared samples could fall on both sides of a split.
    """
    sfreq = raw.info["sfreq"]
    length = round(settings.trial_seconds * sfreq)
    pieces = [without_padding(start, stop, sfreq, dropouts) for start, stop in _pieces(raw)]
    cues = cue_names(set(map(str, raw.annotations.description)), settings.events)
    if not cues and not settings.events:
        starts = [at for start, stop in pieces for at in range(start, stop - length + 1, length)]
        if starts:
            return [Window(start, start, start + length) for start in starts], []
        longest = max((stop - start for start, stop in pieces), default=0) / sfreq
        return [], [
            f"no trial of {settings.trial_seconds:g} s, as its longest unbroken stretch is "
            f"{longest:g} s"
        ]

    windows: list[Window] = []
    notes = [] if cues else ["no trial, having none of the chosen events"]
    rest_from = 0
    for start, stop, name in _spans(raw):
        if name not in cues:
            continue
        free_from = windows[-1].stop if windows else 0
        start += start == free_from - 1  # an overlap that is only rounding
        piece = next((piece for piece in pieces if piece[0] <= start <= piece[1] - length), None)
        if piece is None:
            notes.append("a cue too near an end or a join for a whole trial was passed over")
        elif start < free_from:
            notes.append("a cue within the trial of an earlier cue was passed over")
        else:
            rest = max(rest_from, piece[0], start - round(settings.baseline_seconds * sfreq))
            windows.append(Window(min(rest, start), start, start + length, name))
        rest_from = max(stop, start + length)
    return windows, list(dict.fromkeys(notes))


def marked_stretches(raw: mne.io.BaseRaw) -> Iterator[Stretch]:
    """Spans annotated as bad or as filling, and the joins between pieces of recording."""
    for start, stop, name in _spans(raw):
        if name in _FILLING:
            yield Stretch(start, stop, _FILLING[name])
        elif _mark(name).startswith(_JOINS):
            yield Stretch(start, start, MARKED_BAD)
        elif _mark(name).startswith("bad"):
            yield Stretch(start, max(stop, start + 1), MARKED_BAD)


def _pieces(raw: mne.io.BaseRaw) -> Iterator[tuple[int, int]]:
    """The start and stop of what lies between joins and pauses."""
    resumed = 0
    for start, stop, name in _spans(raw):
        if _mark(name).startswith(_JOINS):
            stop = start  # EEGLAB's duration is that of what was cut out
        elif _mark(name) == _SKIPPED:
            stop = max(stop, start + 1)
        else:
            continue
        if start > resumed:
            yield resumed, min(start, raw.n_times)
        resumed = max(resumed, stop)
    if resumed < raw.n_times:
        yield resumed, raw.n_times


def _mark(name: str) -> str:
    """BrainVision keeps MNE's marks as comments."""
    return name.casefold().removeprefix("comment/")


def _spans(raw: mne.io.BaseRaw) -> Iterator[tuple[int, int, str]]:
    annotations, sfreq = raw.annotations, raw.info["sfreq"]
    onsets = annotations.onset - raw.first_time
    starts = np.rint(onsets * sfreq).astype(int)
    stops = np.rint((onsets + np.nan_to_num(annotations.duration)) * sfreq).astype(int)
    return zip(starts.tolist(), stops.tolist(), map(str, annotations.description), strict=True)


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
