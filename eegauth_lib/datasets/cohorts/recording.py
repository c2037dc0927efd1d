"""What a cohort must know of each recording to settle its channels, rate and order.

A recording that has been found but not yet read.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

import mne
import numpy as np

from ...constants import MAX_CHANNELS
from ..io import edf
from ..io.channels import standard_names
from ..io.dropouts import remarks
from ..io.formats import check_file, companion_files, open_recording
from ..io.integrity import reading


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


@dataclass(frozen=True, kw_only=True)
class Recording(ABC):
    """Light and picklable, so that a worker can be sent one and read it there."""

    person: str
    session: str = "1"
    run: str = "1"
    task: str = ""
    name: str
    position: int = 0  # in its cohort, which is in time order within each person
    start: datetime | None = None  # by a real clock, if there is one
    simulated: bool = False
    session_is_day: bool = True  # whether, with no clock, another session means another day
    extras: tuple[tuple[str, str], ...] = ()  # further labels, such as ("sex", "F")

    @abstractmethod
    def read(self) -> mne.io.BaseRaw:
        """EEG channels only, in volts, unfiltered."""

    @abstractmethod
    def header(self) -> Header:
        """Much cheaper than `read`."""

    @property
    def size(self) -> int:
        """About how many bytes it would take as a file."""
        return 40_000 * len(self.header().ch_names)

    def annotation_names(self) -> set[str]:
        return set(map(str, self.read().annotations.description))

    @property
    @abstractmethod
    def checksum(self) -> str:
        """SHA-256 of everything that decides the signal, and of none of the labels."""


@dataclass(frozen=True, kw_only=True)
class FileRecording(Recording):
    path: Path
    sfreq: float | None = None  # these two serve files that do not state their own
    unit: str | None = None
    stream: str | None = None  # the name of one in an XDF file

    def open(self, header_only: bool) -> mne.io.BaseRaw:
        return open_recording(self.path, self.sfreq, self.unit, header_only, self.stream)

    def files(self) -> list[Path]:
        return companion_files(self.path)

    def read(self) -> mne.io.BaseRaw:
        return self.open(header_only=False)

    def header(self) -> Header:
        return quick_header(self.path) or raw_header(self.open(header_only=True), self.path)

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files())

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256()
        for path in self.files():
            with path.open("rb") as stream:
                hashlib.file_digest(stream, lambda: digest)
        if self.sfreq or self.unit:
            digest.update(f"{self.sfreq} {self.unit}".encode())
        digest.update((self.stream or "").encode())
        return digest.hexdigest()


@dataclass(frozen=True, kw_only=True)
class RawRecording(Recording):
    """One that is in memory already."""

    raw: mne.io.BaseRaw

    def read(self) -> mne.io.BaseRaw:
        return self.raw

    def header(self) -> Header:
        return Header(tuple(self.raw.ch_names), self.raw.info["sfreq"])

    @cached_property
    def checksum(self) -> str:
        return raw_checksum(self.raw)


def raw_checksum(raw: mne.io.BaseRaw) -> str:
    digest = hashlib.sha256(raw.get_data().tobytes())
    events = [(each["onset"], each["duration"], each["description"]) for each in raw.annotations]
    digest.update(repr((raw.ch_names, raw.info["sfreq"], events)).encode())
    return digest.hexdigest()
