"""Apply what the columns beside the EEG say: its events, and its lost or invented samples."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import mne
import numpy as np

from . import timebase
from .headsets import MUSE_LSL_CHANNELS, role

#: Annotations over samples that are filling, and no measurement.
LOST, INTERPOLATED = "BAD_lost samples", "BAD_interpolated"
#: A clock may be slow by the first share. Past the second, no trial can be trusted to be whole.
CLOCK_ERROR, MOST_UNPLACED = 0.01, 0.03


@dataclass
class Remarks:
    """What a reader has to tell beside the signal."""

    ignored: list[str] = field(default_factory=list)  # channels that are not EEG
    notes: list[str] = field(default_factory=list)


def remarks(raw: mne.io.BaseRaw) -> Remarks:
    """They travel in `info["temp"]`, MNE's place for passing values."""
    if not isinstance(raw.info.get("temp"), Remarks):
        raw.info["temp"] = Remarks()
    return raw.info["temp"]


def mend(
    raw: mne.io.BaseRaw,
    beside: Mapping[str, np.ndarray],
    seconds: np.ndarray | None = None,
    epochs: np.ndarray | None = None,
) -> mne.io.BaseRaw:
    """`raw` on its true time base.

    For each of its samples, `beside` has a value by column name, `seconds` the time, and `epochs`
    the number of the block in which it was saved.
    """
    counter = None
    for name, values in beside.items():
        if role(name) == "counter":
            counter = values
        elif role(name) in ("interpolated", "valid"):
            _annotate_flagged(raw, values, role(name))
        else:
            _annotate_markers(raw, values)
    if seconds is None and counter is None and epochs is None:
        return raw
    joined = timebase.joins(raw.n_times, seconds, epochs)
    is_muse = raw.ch_names == MUSE_LSL_CHANNELS
    missing, paused, unplaced = timebase.gaps(raw.info["sfreq"], joined, seconds, counter, is_muse)
    _annotate(raw, np.flatnonzero(paused) + 1, 0, "boundary")
    if missing.any():
        raw = _with_gaps_filled(raw, missing)
    if unplaced > CLOCK_ERROR:
        remarks(raw).notes.append(
            f"if its clock and its rate of {raw.info['sfreq']:g} Hz are right, {unplaced:.1%} of "
            "the samples were lost at places that it does not show"
        )
    if unplaced > MOST_UNPLACED:
        _annotate(raw, np.array([0]), raw.n_times, LOST)
    return raw


def runs_of(mask: np.ndarray, min_length: int = 1) -> list[list[int]]:
    """The start and stop of each run of True."""
    runs = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return runs[runs[:, 1] - runs[:, 0] >= min_length].tolist()


def _annotate_flagged(raw: mne.io.BaseRaw, flags: np.ndarray, kind: str) -> None:
    flags = np.nan_to_num(flags, nan=kind == "valid")
    if np.abs(flags - np.rint(flags)).max() < 0.25:  # or it is no flag, whatever its name
        spoilt = flags > 0.5 if kind == "interpolated" else flags < 0.5
        starts, stops = np.array(runs_of(spoilt), int).reshape(-1, 2).T
        _annotate(raw, starts, stops - starts, INTERPOLATED if kind == "interpolated" else LOST)


def _annotate_markers(raw: mne.io.BaseRaw, values: np.ndarray) -> None:
    """Each change to a value other than 0 is an event, named for the value."""
    rows = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    if len(rows) > len(values) / 2:  # an analogue signal
        return
    sfreq, own = raw.info["sfreq"], raw.annotations
    known = set(zip(np.rint((own.onset - raw.first_time) * sfreq), own.description, strict=True))
    events = [(row, re.sub(r"[.,]0*$", "", str(values[row]).strip())) for row in rows]
    events = [event for event in events if event[1] not in ("", "0") and event not in known]
    _annotate(raw, np.array([row for row, _ in events]), 0, [name for _, name in events])


def _annotate(
    raw: mne.io.BaseRaw, rows: np.ndarray, lengths: np.ndarray | int, names: str | list[str]
) -> None:
    if len(rows):
        sfreq = raw.info["sfreq"]
        durations = np.broadcast_to(lengths, len(rows)) / sfreq
        names = [names] * len(rows) if isinstance(names, str) else names
        raw.annotations.append(raw.first_time + rows / sfreq, durations, names)


def _with_gaps_filled(raw: mne.io.BaseRaw, missing: np.ndarray) -> mne.io.BaseRaw:
    """A straight line crosses each gap, under an annotation. Later events move with the signal."""
    sfreq = raw.info["sfreq"]
    rows = np.arange(raw.n_times + 1)
    places = rows + np.r_[0, missing, 0].cumsum()
    every = np.arange(places[-1])
    signal = np.array([np.interp(every, places[:-1], channel) for channel in raw.get_data()])
    filled = mne.io.RawArray(signal, raw.info, verbose="error")

    own = raw.annotations
    starts = (own.onset - raw.first_time) * sfreq
    starts, stops = np.interp([starts, starts + own.duration * sfreq], rows, places)
    _annotate(filled, starts, stops - starts, list(own.description))
    before = np.flatnonzero(missing)
    _annotate(filled, places[before] + 1, missing[before], LOST)
    return filled
