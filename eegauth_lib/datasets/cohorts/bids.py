"""A BIDS dataset: labels from its names, and channels, events and times from its tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import mne
import mne_bids

from ..._utils.text_tables import read_text_table
from ...errors import InputError
from ..io.channels import locate_channels
from ..io.dates import moment_in
from ..io.formats import keep_eeg, later_parts
from ..io.integrity import reading
from ..ordering import natural_key, time_key
from .recording import FileRecording, Header, raw_header
from .table import number_runs

EXTENSIONS = (".edf", ".bdf", ".vhdr", ".set", ".fif")
_SPOILED = re.compile("(?i)bad|boundary|edge|new segment")


@dataclass(frozen=True, kw_only=True)
class BidsRecording(FileRecording):
    """Takes its channel types, bad channels and events from the sidecar files.

    `mne_bids.read_raw_bids` would do the same, but it writes lock files among the user's data.
    """

    def read(self, header_only: bool = False) -> mne.io.BaseRaw:
        raw = super().read(header_only)
        with reading(self.path):
            for sidecar in self._sidecar("channels"):
                _apply_channels(raw, sidecar)
            for sidecar in self._sidecar("events"):
                _apply_events(raw, sidecar)
        return keep_eeg(raw, self.path)

    def header(self) -> Header:
        return raw_header(self.read(header_only=True), self.path)

    def files(self) -> list[Path]:
        return super().files() + self._sidecar("channels") + self._sidecar("events")

    def _sidecar(self, suffix: str) -> list[Path]:
        """The nearest and most specific one, if any. It may name no entity that this file lacks."""
        own = _entities(self.path).items()
        for folder in self.path.parents[: len(Path(self.name).parts)]:  # up to the dataset's root
            fitting = [
                path
                for path in sorted(folder.glob(f"*{suffix}.tsv"))
                if _entities(path).items() <= own
            ]
            if fitting:
                return [max(fitting, key=lambda path: len(_entities(path)))]
        return []


def scan_bids(root: Path) -> list[FileRecording]:
    """The EEG recordings in the order of their labels, with the times that the tables give."""
    recordings = [
        each for person in root.glob("sub-*") for each in _recordings_of(person.absolute())
    ]
    if not recordings:
        raise InputError(
            f"{root} is a BIDS dataset with no EEG recording (sub-*/eeg/*_eeg.edf or the like). "
            "Check that its data files were downloaded."
        )
    recordings.sort(
        key=lambda each: (natural_key(each.person), time_key(each.session, each.run, each.name))
    )
    return number_runs(recordings)


def _recordings_of(person: Path) -> Iterator[FileRecording]:
    """Each starts at its time in `scans.tsv`, or else at its session's in `sessions.tsv`."""
    times = _listed_times(person, "sessions", "session_id")
    for folder in [person, *person.glob("ses-*")]:
        times |= _listed_times(folder, "scans", "filename")
        paths = {path for path in folder.glob("eeg/sub-*_eeg.*") if path.suffix in EXTENSIONS}
        for path in paths - later_parts(paths):
            entities = _entities(path)
            session = entities.get("ses", "1")
            yield BidsRecording(
                person=entities["sub"],
                session=session,
                run=entities.get("run", ""),
                task=entities.get("task", ""),
                name=path.relative_to(person.parent).as_posix(),
                path=path,
                start=moment_in(times.get(path.name, "")) or moment_in(times.get(session, "")),
            )


def _listed_times(folder: Path, suffix: str, key: str) -> dict[str, str]:
    return {
        re.sub(r".*[/\\]|^ses-", "", row[key]): row["acq_time"]
        for table in folder.glob(f"sub-*_{suffix}.tsv")
        for row in _rows(table, key)
        if "acq_time" in row
    }


def _apply_channels(raw: mne.io.BaseRaw, sidecar: Path) -> None:
    rows = _rows(sidecar, "name")
    found = locate_channels(raw.ch_names, [row["name"] for row in rows])
    for name, at in zip(raw.ch_names, found, strict=True):
        if at is None:
            raise InputError(f"{sidecar} does not list its recording's channel {name}. Add it.")
        if rows[at]["type"].upper() not in ("EEG", "N/A"):
            raw.set_channel_types({name: "misc"})
        elif rows[at].get("status", "").lower() == "bad":
            raw.info["bads"].append(name)


def _apply_events(raw: mne.io.BaseRaw, sidecar: Path) -> None:
    """The sidecar's events replace the file's own, but its bad spans and joins still hold."""
    own = raw.annotations
    own.delete([at for at, name in enumerate(own.description) if not _SPOILED.search(name)])
    if b"\n" in sidecar.read_bytes().strip():  # mne-bids fails on a header alone
        events = mne_bids.events_file_to_annotation_kwargs(sidecar)
        own.append(events["onset"] + raw.first_time, events["duration"], events["description"])


def _entities(path: Path) -> dict[str, str]:
    """`sub-01_task-rest_eeg.edf` has {"sub": "01", "task": "rest"}."""
    return dict(re.findall(r"([^_-]*)-?([^_]*)_", path.name))


def _rows(table: Path, column: str) -> list[dict]:
    return read_text_table(table, is_header=lambda cells: column in cells).frame.to_dict("records")
