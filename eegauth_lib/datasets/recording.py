"""A recording that has been found but not yet read."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import mne
import numpy as np

from .formats import companion_files, load_samples, open_recording, reading


@dataclass(frozen=True)
class Header:
    """What a cohort must know of each recording to settle its channels and rate."""

    ch_names: tuple[str, ...]
    sfreq: float
    annotations: frozenset[str]
    dead: frozenset[str] = frozenset()  # channels marked bad, or flat wherever they were sampled
    ignored: tuple[str, ...] = ()  # channels that are not EEG


@dataclass(frozen=True, kw_only=True)
class Recording(ABC):
    """Light and picklable, so that a worker can be sent one and read it there."""

    subject: str
    session: str = "1"
    run: str = "1"
    task: str = ""
    name: str
    position: int = 0  # in its cohort, which is in time order within each person
    simulated: bool = False

    @abstractmethod
    def read(self) -> mne.io.BaseRaw:
        """EEG channels only, in volts, unfiltered."""

    @abstractmethod
    def header(self) -> Header:
        """Much cheaper than `read`."""

    @property
    @abstractmethod
    def checksum(self) -> str:
        """SHA-256 of everything that decides the signal, and of none of the labels."""


@dataclass(frozen=True, kw_only=True)
class FileRecording(Recording):
    path: Path
    sfreq: float | None = None  # these two serve files that do not state their own
    unit: str | None = None

    def open(self) -> mne.io.BaseRaw:
        return open_recording(self.path, self.sfreq, self.unit)

    def files(self) -> list[Path]:
        return companion_files(self.path)

    def read(self) -> mne.io.BaseRaw:
        return load_samples(self.open(), self.path)

    def header(self) -> Header:
        raw = self.open()
        with reading(self.path):
            dead = _dead_channels(raw)
        descriptions = frozenset(map(str, raw.annotations.description))
        ignored = tuple(raw.info.get("temp") or ())
        return Header(tuple(raw.ch_names), raw.info["sfreq"], descriptions, dead, ignored)

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256()
        for path in self.files():
            with path.open("rb") as stream:
                hashlib.file_digest(stream, lambda: digest)
        if self.sfreq or self.unit:
            digest.update(f"{self.sfreq} {self.unit}".encode())
        return digest.hexdigest()


def _dead_channels(raw: mne.io.BaseRaw) -> frozenset[str]:
    """Looks at one second in up to three places, so as not to read the whole file."""
    dead = np.ones(len(raw.ch_names), bool)
    for fraction in (0.5, 0.1, 0.9):
        if dead.any():
            start = int(fraction * raw.n_times)
            second = raw.get_data(start=start, stop=start + max(2, int(raw.info["sfreq"])))
            dead &= (second == second[:, :1]).all(axis=1) | ~np.isfinite(second).any(axis=1)
    flat = [] if dead.all() else np.array(raw.ch_names)[dead].tolist()
    return frozenset(flat + raw.info["bads"])
