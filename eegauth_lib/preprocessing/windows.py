"""Where the trials of a recording lie: after its cues, or in consecutive windows."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import mne
import numpy as np

from ..datasets import eegmmidb, mending
from .quality import INTERPOLATED, LOST, MARKED_BAD, Stretch
from .settings import Preprocessing

_FILLING = {mending.LOST: LOST, mending.INTERPOLATED: INTERPOLATED}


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
    raw: mne.io.BaseRaw, span: tuple[int, int], settings: Preprocessing
) -> tuple[list[Window], list[str]]:
    """The trials within `span`, and notes on the cues that gave none.

    Trials never overlap: two that shared samples could fall on both sides of a split.
    """
    sfreq = raw.info["sfreq"]
    length = round(settings.trial_seconds * sfreq)
    cues = cue_names(set(map(str, raw.annotations.description)), settings.events)
    if not cues and not settings.events:
        starts = range(span[0], span[1] - length + 1, length)
        notes = [] if starts else [f"no trial, being shorter than {settings.trial_seconds:g} s"]
        return [Window(start, start, start + length) for start in starts], notes

    windows: list[Window] = []
    notes = [] if cues else ["no trial, having none of the chosen events"]
    rest_from = span[0]
    for start, stop, name in _spans(raw):
        if name not in cues:
            continue
        free_from = windows[-1].stop if windows else span[0]
        start += start == free_from - 1  # an overlap that is only rounding
        if start + length > span[1] or start < span[0]:
            notes.append("a cue too near an end for a whole trial was passed over")
        elif start < free_from:
            notes.append("cues within the trial of an earlier cue were passed over")
        else:
            rest = max(rest_from, start - round(settings.baseline_seconds * sfreq))
            windows.append(Window(min(rest, start), start, start + length, name))
        rest_from = max(stop, start + length)
    return windows, list(dict.fromkeys(notes))


def marked_stretches(raw: mne.io.BaseRaw) -> Iterator[Stretch]:
    """Spans annotated as bad or as filling, and the joins between pieces of recording."""
    for start, stop, name in _spans(raw):
        reason, name = _FILLING.get(name), name.casefold()
        if reason:
            yield Stretch(start, stop, reason)
        elif name.startswith(("edge", "boundary", "bad boundary", "new segment")):
            yield Stretch(start, start, MARKED_BAD)
        elif name.startswith(("bad", "comment/bad")):
            yield Stretch(start, max(stop, start + 1), MARKED_BAD)


def skipped_stretches(raw: mne.io.BaseRaw) -> list[Stretch]:
    """Where nothing was recorded. MNE marks so what it adds to fill an EDF's last second."""
    return [Stretch(a, b, MARKED_BAD) for a, b, name in _spans(raw) if name == "BAD_ACQ_SKIP"]


def _spans(raw: mne.io.BaseRaw) -> Iterator[tuple[int, int, str]]:
    annotations, sfreq = raw.annotations, raw.info["sfreq"]
    onsets = annotations.onset - raw.first_time
    starts = np.rint(onsets * sfreq).astype(int)
    stops = np.rint((onsets + np.nan_to_num(annotations.duration)) * sfreq).astype(int)
    return zip(starts.tolist(), stops.tolist(), map(str, annotations.description), strict=True)
