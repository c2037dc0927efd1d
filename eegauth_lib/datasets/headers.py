"""What a cohort must know of each recording to settle its channels, rate and order."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import mne
import numpy as np

from . import edf
from .channels import standard_names
from .formats import check_file
from .integrity import reading
from .limits import MAX_CHANNELS
from .mending import remarks


@dataclass(frozen=True)
class Header:
    ch_names: tuple[str, ...]
    sfreq: float
    dead: frozenset[str] = frozenset()  # channels marked bad, or flat wherever they were sampled
    ignored: tuple[str, ...] = ()  # channels that are not EEG
    start: datetime | None = None
    seconds: float = 0.0


def raw_header(raw: mne.io.BaseRaw, path: Path) -> Header:
    def flat_channels(fraction: float) -> set[str]:
        start = int(fraction * raw.n_times)
        second = raw.get_data(start=start, stop=start + max(2, int(raw.info["sfreq"])))
        flat = (second == second[:, :1]).all(axis=1) | ~np.isfinite(second).any(axis=1)
        return set(np.array(raw.ch_names)[flat].tolist())

    with reading(path):
        dead = _always_flat(raw.ch_names, flat_channels) | set(raw.info["bads"])
    sfreq = raw.info["sfreq"]
    ignored = tuple(remarks(raw).ignored)
    start = raw.info["meas_date"] and raw.info["meas_date"] + timedelta(seconds=raw.first_time)
    if (raw.info["description"] or "").startswith("Anonymized"):
        start = None
    return Header(tuple(raw.ch_names), sfreq, frozenset(dead), ignored, start, raw.n_times / sfreq)


def quick_header(path: Path) -> Header | None:
    """The header of an ordinary EDF or BDF file, in a tenth of the time that MNE needs."""
    if path.suffix.lower() not in edf.SUFFIXES:
        return None
    check_file(path)
    header = edf.read_edf_header(path)
    labels = header.eeg
    if not 0 < len(labels) <= MAX_CHANNELS or len(set(labels)) < len(labels):
        return None
    names = dict(zip(labels, standard_names(labels), strict=True))
    dead = frozenset(names[label] for label in _always_flat(labels, header.flat_signals))
    sfreq = header.sfreq(labels)
    seconds = header.n_records * header.record_seconds
    return Header(tuple(names.values()), sfreq, dead, tuple(header.others), header.start, seconds)


def _always_flat(channels: list[str], flat_at: Callable[[float], set[str]]) -> set[str]:
    """Looks in up to three places. If all channels are flat, the fault is the recording's."""
    flat = set(channels)
    for fraction in (0.5, 0.1, 0.9):
        if flat:
            flat &= flat_at(fraction)
    return flat if len(flat) < len(channels) else set()
