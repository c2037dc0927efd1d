"""Where the trials of a recording lie: after its cues, or in consecutive windows."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import mne
import numpy as np

from ..datasets import eegmmidb, mending
from .quality import INTERPOLATED, LOST, MARKED_BAD, Stretch, without_padding
from .settings import Preprocessing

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
