"""A recording that has been found but not yet read, and what a cohort must know of it."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import mne
import numpy as np

from ...errors import InputError
from ..io import edf
from ..io.channels import standard_names
from ..io.dropouts import remarks
from ..io.formats import TEXT_SUFFIXES, check_file, companion_files, has_suffix, open_recording
from ..io.integrity import reading
from ..preparation import Prepare


class Header(NamedTuple):
    """What settles a cohort's channels, rate and order."""

    ch_names: tuple[str, ...]
    sfreq: float
    dead: Collection[str] = ()  # channels marked bad, or flat wherever they were sampled
    ignored: Sequence[str] = ()  # channels that are not EEG
    start: datetime | None = None
    seconds: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Recording:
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
    prepare: Prepare | None = None  # the user's own step, which `read` does not take

    def read(self) -> mne.io.BaseRaw:
        """EEG channels only, in volts, unfiltered."""
        raise NotImplementedError

    def header(self) -> Header:
        """Where it can be, much cheaper than `read`."""
        raw = self.read()
        return Header(tuple(raw.ch_names), raw.info["sfreq"])

    def annotation_names(self) -> set[str]:
        return set(map(str, self.read().annotations.description))

    @property
    def size(self) -> int:
        """About how many bytes it would take as a file."""
        return 40_000 * len(self.header().ch_names)

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of everything that decides the signal, and of none of the labels."""
        raw = self.read()
        events = [
            (each["onset"], each["duration"], each["description"]) for each in raw.annotations
        ]
        facts = repr((raw.ch_names, raw.info["sfreq"], events))
        return hashlib.sha256(raw.get_data().tobytes() + facts.encode()).hexdigest()


@dataclass(frozen=True, kw_only=True)
class RawRecording(Recording):
    """One that is in memory already."""

    raw: mne.io.BaseRaw

    def read(self) -> mne.io.BaseRaw:
        return self.raw


@dataclass(frozen=True, kw_only=True)
class FileRecording(Recording):
    path: Path
    sfreq: float | None = None  # these two serve files that do not state their own
    unit: str | None = None
    stream: str | None = None  # the name of one in an XDF file

    def read(self, header_only: bool = False) -> mne.io.BaseRaw:
        return open_recording(self.path, self.sfreq, self.unit, header_only, self.stream)

    def header(self) -> Header:
        if not has_suffix(self.path, TEXT_SUFFIXES):
            return _edf_header(self.path) or raw_header(self.read(header_only=True), self.path)
        with suppress(InputError):  # an excerpt's faults may not be those of the whole
            header = raw_header(self.read(header_only=True), self.path)
            if not header.dead:
                return header
        return raw_header(self.read(), self.path)

    def files(self) -> list[Path]:
        return companion_files(self.path)

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files())

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256()
        for path in self.files():
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        given = f"{self.sfreq} {self.unit}" if self.sfreq or self.unit else ""
        digest.update((given + (self.stream or "")).encode())
        return digest.hexdigest()


def raw_header(raw: mne.io.BaseRaw, path: Path) -> Header:
    sfreq = raw.info["sfreq"]

    def flat_at(fraction: float) -> np.ndarray:
        start = int(fraction * raw.n_times)
        second = raw.get_data(start=start, stop=start + max(2, int(sfreq)))
        return ((second == second[:, :1]) | ~np.isfinite(second)).all(axis=1)

    with reading(path):
        dead = _always_flat(raw.ch_names, flat_at).union(raw.info["bads"])
    start = raw.info["meas_date"] and raw.info["meas_date"] + timedelta(seconds=raw.first_time)
    if str(raw.info["description"]).startswith("Anonymized"):
        start = None
    told = remarks(raw)
    seconds = raw.n_times / sfreq / told.share_read
    return Header(tuple(raw.ch_names), sfreq, dead, told.ignored, start, seconds)


def _edf_header(path: Path) -> Header | None:
    """The header of an ordinary EDF or BDF file, in a tenth of the time that MNE needs."""
    if not has_suffix(path, edf.SUFFIXES):
        return None
    check_file(path)
    file = edf.EdfFile(path)
    names = tuple(standard_names(file.eeg).values())
    if not names or len(names) < len(file.eeg):  # MNE numbers a repeated name
        return None
    sfreq = max(file.stored[label].shape[1] for label in file.eeg) / file.record_seconds
    seconds = file.n_records * file.record_seconds
    return Header(names, sfreq, _always_flat(names, file.flat_at), file.others, file.start, seconds)


def _always_flat(channels: Sequence[str], flat_at: Callable[[float], Iterable[bool]]) -> set[str]:
    """Looks in up to three places. If all channels are flat, the fault is the recording's."""
    flat = set(channels)
    for fraction in (0.5, 0.1, 0.9):
        if flat:
            flat &= set(compress(channels, flat_at(fraction)))
    return flat if len(flat) < len(channels) else set()
