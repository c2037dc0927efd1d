"""A recording that has been found but not yet read."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

import mne

from .formats import companion_files, open_recording
from .headers import Header, quick_header, raw_header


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
