"""One recording to its trials: where they lie, which are unusable, and their filtered samples."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import mne
import numpy as np

from .._utils.threads import map_blocks
from ..datasets.cohorts.recording import Recording
from ..datasets.io import dropouts, eegmmidb
from ..datasets.io.channels import channel_indices
from ..datasets.preparation import name_of, prepared
from . import quality
from .filters import filter_signal, paper_filter, resampled
from .quality import IMPLAUSIBLE, INTERPOLATED, LOST, MARKED_BAD, RAILED, Stretch, is_implausible
from .settings import MAINS_HZ, Preprocessing, check_rate, stated_band

#: Why a trial is unusable, and the name of the first channel at fault. Either may be "".
Fault = tuple[str, str]

# A trial survives a brief gap, and is dropped for a long one or for many.
BRIEF_SECONDS = 0.1  # a Muse's packet lasts 0.047 s
SPARE_SHARE = 0.1  # of the samples of a trial

#: The reason that a reader's annotation of a gap gives.
_GAPS = {dropouts.LOST: LOST, dropouts.INTERPOLATED: INTERPOLATED}
#: How MNE, EEGLAB and BrainVision begin the name of a join.
_JOINS = ("edge", "boundary", "bad boundary", "bad_boundary", "new segment")


class Window(NamedTuple):
    """Where a trial lies, in samples at the recording's own rate."""

    start: int
    stop: int
    rest: tuple[int, int] = (0, 0)  # the ends of its baseline, counted from `start`
    cue: str = ""

    def of(self, signal: np.ndarray) -> np.ndarray:
        return signal[..., self.start : self.stop]

    def spoilt(self, reason: str, channel: int | None = None) -> Stretch:
        return Stretch(self.start, self.stop, reason, channel)


def cut_recording(
    recording: Recording, settings: Preprocessing
) -> tuple[np.ndarray, list[tuple], list[str]]:
    """Prepare, match the channels, filter, resample, cut and judge.

    Returns the usable trials, a row of task, onset and `Fault` for every trial, and notes.
    """
    raw = recording.read()
    sfreq = raw.info["sfreq"]
    check_rate(sfreq, settings.band, recording.name)
    settings.require_prepared(name_of(recording.prepare))
    settings.require_given_band(stated_band(raw.info))
    signal = raw.get_data(channel_indices(settings.ch_names, raw.ch_names, recording.name))
    marked = list(marked_stretches(raw))
    remarks = raw.info.get("temp")  # where our readers leave theirs
    notes = [*getattr(remarks, "notes", ()), *_loss_notes(marked, raw.n_times)]
    zeros = quality.dropouts(signal, sfreq)
    windows = _plan_windows(raw, zeros, settings, notes)
    if recording.prepare:
        raw = prepared(raw, recording.prepare, recording.name)
        marked += [stretch for stretch in marked_stretches(raw) if stretch.reason == MARKED_BAD]
        # A new reference would hide a flat or clipped channel, so the recorded ones count too.
        marked += [*quality.bad_stretches(signal, sfreq), *_railed(signal, windows).values()]
        name = f"{recording.name}, after {settings.prepare},"
        recorded = signal
        signal = raw.get_data(channel_indices(settings.ch_names, raw.ch_names, name))
        if np.array_equal(signal, recorded):  # as when it changes a copy, and returns nothing
            notes.append(f"{settings.prepare} changed no sample")
    marked, guessed = _bridge_gaps(signal, sfreq, marked, windows)
    X, faults = cut_trials(signal, sfreq, windows, marked + zeros, settings, guessed)
    if windows and not len(X):
        notes.append(_why_none_is_usable(faults))
    rows = [
        (window.cue or recording.task, window.start / sfreq, *fault)
        for window, fault in zip(windows, faults, strict=True)
    ]
    return X, rows, [f"{recording.name}: {note}." for note in dict.fromkeys(notes)]


def cut_trials(
    signal: np.ndarray,
    sfreq: float,
    windows: Sequence[Window],
    marked: Sequence[Stretch],
    settings: Preprocessing,
    guessed: np.ndarray,
) -> tuple[np.ndarray, list[Fault]]:
    """The usable trials of (n_channels, n_times), and each window's fault.

    `guessed` is a mask of the samples that bridge brief gaps.
    """
    bad = [*marked, *quality.bad_stretches(signal, sfreq)]
    faults = _first_faults(windows, bad)
    faults |= _railed(signal, set(windows).difference(faults))

    # Amplitude is judged without the hum and drift, so after filtering. A huge glitch then spoils
    # its neighbours too, which their unfiltered signal acquits; they are filtered again without it.
    while True:
        kept = [window for window in windows if window not in faults]
        X = _filtered_windows(signal, sfreq, kept, [*bad, *faults.values()], settings, guessed)
        suspects = list(compress(kept, map_blocks(is_implausible, X, 16, threads=1)))
        if not suspects:
            break
        culprits = [window for window in suspects if is_implausible(window.of(signal))]
        faults |= {window: window.spoilt(IMPLAUSIBLE) for window in culprits or suspects}

    names: dict = dict(enumerate(settings.ch_names))
    told = {window: (each.reason, names.get(each.channel, "")) for window, each in faults.items()}
    return X, [told.get(window, ("", "")) for window in windows]


def cue_names(annotations: Collection[str], events: tuple[str, ...] | None) -> set[str]:
    """The annotations that start a trial. `S 1` and `Stimulus` both name `Stimulus/S  1`."""
    if events is None:
        return eegmmidb.cue_names(annotations)
    wanted = {_event_key(event) for event in events}
    return {name for name in annotations if wanted & {*map(_event_key, [name, *name.split("/")])}}


def marked_stretches(raw: mne.io.BaseRaw) -> Iterator[Stretch]:
    """Spans annotated as bad or as gaps, and the joins between pieces of recording."""
    for start, stop, name in _spans(raw):
        if name in _GAPS:
            yield Stretch(start, stop, _GAPS[name])
        elif _mark(name).startswith(_JOINS):
            yield Stretch(start, start, MARKED_BAD)
        elif _mark(name).startswith("bad"):
            yield Stretch(start, max(stop, start + 1), MARKED_BAD)


def _railed(signal: np.ndarray, windows: Collection[Window]) -> dict[Window, Stretch]:
    return {
        window: window.spoilt(RAILED, channel)
        for window in windows
        if (channel := quality.railed_channel(window.of(signal))) is not None
    }


def _plan_windows(
    raw: mne.io.BaseRaw, zeros: Sequence[Stretch], settings: Preprocessing, notes: list[str]
) -> list[Window]:
    """At the cues, or one after another. Each lies within one unbroken piece of recording.

    Those of cues may overlap. A study keeps the signal that they share from crossing its split.
    """
    sfreq = raw.info["sfreq"]
    length = round(settings.trial_seconds * sfreq)
    pieces = [quality.without_padding(piece, sfreq, zeros) for piece in _pieces(raw)]
    cues = cue_names(set(map(str, raw.annotations.description)), settings.events)
    if not cues and not settings.events:
        longest = max(map(len, pieces), default=0)
        if longest < length:
            notes.append(
                f"no trial of {settings.trial_seconds:g} s, as its longest unbroken stretch is "
                f"{longest / sfreq:g} s"
            )
        starts = (at for piece in pieces for at in piece[::length] if at + length <= piece.stop)
        return [Window(start, start + length) for start in starts]

    if not cues:
        notes.append("no trial, having none of the chosen events")
    spans = [span for span in _spans(raw) if span[2] in cues]
    passed_over: Counter[str] = Counter()
    windows: list[Window] = []
    free_from = rest_from = 0
    for cue, stop, name in spans:
        start = cue + round(settings.tmin * sfreq)
        if windows and start == free_from - 1:  # an overlap that is only rounding
            start += 1
            cue += 1
        piece = next((each for each in pieces if each.start <= start <= each.stop - length), None)
        if piece is None or not piece.start <= cue <= piece.stop:
            passed_over["too near an end or a join for a whole trial"] += 1
        elif start + length == free_from:
            passed_over["at the same moment as another"] += 1
        else:
            free_from = start + length
            # What a trial holds from before its cue is rest, even within another trial.
            earliest = cue - round(settings.baseline_seconds * sfreq)
            rest = max(min(rest_from, start, cue), piece.start, earliest)
            windows.append(Window(start, free_from, (rest - start, cue - start), name))
        rest_from = max(stop, start + length)
    for why, count in passed_over.items():
        notes.append(f"passed over {count:,} of {len(spans):,} cues, {why}")
    return windows


def _pieces(raw: mne.io.BaseRaw) -> Iterator[range]:
    """The samples that lie between joins and pauses."""
    resumed = 0
    for start, stop, name in _spans(raw):
        if _mark(name).startswith(_JOINS):
            stop = start  # EEGLAB's duration is that of what was cut out
        elif _mark(name) == "bad_acq_skip":  # MNE's pause, or its filling of an EDF's last second
            stop = max(stop, start + 1)
        else:
            continue
        yield range(resumed, min(start, raw.n_times))
        resumed = max(resumed, stop)
    yield range(resumed, raw.n_times)


def _spans(raw: mne.io.BaseRaw) -> Iterator[tuple[int, int, str]]:
    """The first sample, the end and the name of each annotation."""
    annotations = raw.annotations
    onsets = annotations.onset - raw.first_time
    seconds = np.array([onsets, onsets + np.nan_to_num(annotations.duration)])
    starts, stops = np.rint(seconds * raw.info["sfreq"]).astype(int).tolist()
    return zip(starts, stops, map(str, annotations.description), strict=True)


def _mark(name: str) -> str:
    """BrainVision keeps MNE's marks as comments."""
    return name.casefold().removeprefix("comment/")


def _event_key(name: str) -> str:
    return "".join(name.split()).casefold()


def _bridge_gaps(
    signal: np.ndarray, sfreq: float, marked: Sequence[Stretch], windows: Sequence[Window]
) -> tuple[list[Stretch], np.ndarray]:
    """Fill the brief gaps of (n_channels, n_times) in place.

    Returns what is still bad, and a mask of the samples that were lost.
    """
    gaps = [stretch for stretch in marked if stretch.reason in (LOST, INTERPOLATED)]
    numbers = np.full(signal.shape[1], -1, np.int32)  # the gap that each sample is part of
    for number, gap in enumerate(gaps):
        numbers[gap.start : gap.stop] = number
    lost = numbers >= 0
    spoilt = [
        window.spoilt(gaps[window.of(numbers).max()].reason)
        for window in windows
        if gaps and window.of(lost).mean() > SPARE_SHARE
    ]
    brief = {gap for gap in gaps if gap.stop - gap.start <= BRIEF_SECONDS * sfreq}
    bridged = {gap for gap in sorted(brief) if _bridge(signal, sfreq, gap, lost)}
    return spoilt + [stretch for stretch in marked if stretch not in bridged], lost


def _bridge(signal: np.ndarray, sfreq: float, gap: Stretch, lost: np.ndarray) -> bool:
    """A line crosses the gap, and the hum carries on. Hum that stopped would be a loud click."""
    reach = round(sfreq / 2)  # on each side
    near = np.arange(max(0, gap.start - reach), min(len(lost), gap.stop + reach))
    real = ~lost[near]
    if real.sum() < reach:
        return False
    inside = (near >= gap.start) & (near < gap.stop)
    times = (near - gap.start) / sfreq
    harmonics = np.outer([1, 2, 3], MAINS_HZ)
    phases = 2 * np.pi * np.outer(harmonics, times)
    waves = np.vstack([np.ones_like(times), np.sin(phases), np.cos(phases)])
    basis = np.vstack([waves, waves * times])  # the hum's frequency is never exact
    known = signal[:, near[real]]
    steady = known @ np.linalg.pinv(basis[:, real], rtol=1e-3) @ basis
    rest = [np.interp(times[inside], times[real], row) for row in known - steady[:, real]]
    signal[:, near[inside]] = steady[:, inside] + rest
    return True


def _first_faults(windows: Sequence[Window], bad: Sequence[Stretch]) -> dict[Window, Stretch]:
    """For each window that any of `bad` overlaps, the first that does."""
    starts = [window.start for window in windows]
    stops = [window.stop for window in windows]
    faults: dict[Window, Stretch] = {}
    for stretch in reversed(bad):
        overlap = slice(bisect_right(stops, stretch.start), bisect_left(starts, stretch.stop))
        faults |= dict.fromkeys(windows[overlap], stretch)
    return faults


def _filtered_windows(
    signal: np.ndarray,
    sfreq: float,
    windows: Sequence[Window],
    bad: Sequence[Stretch],
    settings: Preprocessing,
    guessed: np.ndarray,
) -> np.ndarray:
    """Each piece between bad stretches is filtered on its own, so that none of them smears.

    A window that overlaps a spoilt one, and is sound itself, ends its piece on that side.
    """
    n_times = settings.n_times
    X = np.empty((len(windows), len(signal), n_times))
    starts = sorted([signal.shape[1], *(stretch.start for stretch in bad)])
    stops = sorted([0, *(stretch.stop for stretch in bad)])
    ratio = settings.sfreq / sfreq
    recipe = sfreq, settings.passband, settings.remove_mains, settings.sfreq
    ends = None
    for trial, window in zip(X, windows, strict=True):
        first = min(window.start, stops[bisect_left(stops, window.stop) - 1])
        last = max(window.stop, starts[bisect_right(starts, window.start)])
        if ends != (first, last):
            ends = first, last
            if settings.band is None:
                piece = resampled(signal[:, first:last], sfreq, settings.sfreq)
            elif settings.uses_paper_filter:
                piece = paper_filter(signal[:, first:last], *recipe)
            else:
                piece = filter_signal(signal[:, first:last], *recipe, guessed[first:last])
            if (short := n_times - piece.shape[1]) > 0:  # by rounding
                piece = np.pad(piece, ((0, 0), (0, short)), "edge")
        start = min(round((window.start - first) * ratio), piece.shape[1] - n_times)
        rest, cue = (max(0, start + round(end * ratio)) for end in window.rest)
        trial[:] = piece[:, start : start + n_times]
        if (baseline := piece[:, rest:cue]).size:
            trial -= baseline.mean(axis=1, keepdims=True)
    return X


def _loss_notes(marked: Sequence[Stretch], n_times: int) -> Iterator[str]:
    for reason, fate in ((LOST, "lost"), (INTERPOLATED, "interpolated by the recorder")):
        lengths = [gap.stop - gap.start for gap in marked if gap.reason == reason]
        if lengths and max(lengths) < n_times:  # the reader tells of a loss that has no place
            places = "1 place" if len(lengths) == 1 else f"{len(lengths):,} places"
            yield f"{100 * sum(lengths) / n_times:.3g}% of the samples were {fate}, in {places}"


def _why_none_is_usable(faults: list[Fault]) -> str:
    (reason, channel), count = Counter(faults).most_common(1)[0]
    if reason == IMPLAUSIBLE:
        low, high = quality.PLAUSIBLE_VOLTS
        reason += f", outside {1e6 * low:g} to {1e6 * high:,g} µV; check the unit"
    elif channel:
        reason += f", first in channel {channel}"
    if count < len(faults):
        reason = f"{count} of {len(faults)}: {reason}"
    return f"no usable trial ({reason})"
