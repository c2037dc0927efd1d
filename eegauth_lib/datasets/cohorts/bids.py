"""A BIDS dataset, through mne-bids."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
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

EXTENSIONS = [".edf", ".bdf", ".vhdr", ".set", ".fif"]
_SPOILED = re.compile("bad|boundary|edge|new segment", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class BidsRecording(FileRecording):
    """Takes its channel types, bad channels and events from the sidecar files.

    `mne_bids.read_raw_bids` would do the same, but it writes lock files among the user's data.
    """

    root: Path

    def open(self, header_only: bool) -> mne.io.BaseRaw:
        raw = super().open(header_only)
        with reading(self.path):
            if channels := self._sidecar("channels"):
                _apply_channels(raw, channels)
            if events := self._sidecar("events"):
                _apply_events(raw, events)
        return keep_eeg(raw, str(self.path))

    def header(self) -> Header:
        return raw_header(self.open(header_only=True), self.path)

    def files(self) -> list[Path]:
        return [*super().files(), *filter(None, map(self._sidecar, ("channels", "events")))]

    def _sidecar(self, suffix: str) -> Path | None:
        """The nearest and most specific one. It may name no entity that the recording lacks."""
        entities = set(self.path.name.split("_")[:-1])
        for folder in self.path.parents[: len(self.path.relative_to(self.root).parts)]:
            found = {path: set(path.name.split("_")[:-1]) for path in folder.glob(f"*{suffix}.tsv")}
            if fitting := [path for path in sorted(found) if found[path] <= entities]:
                return max(fitting, key=lambda path: len(found[path]))
        return None


def _apply_channels(raw: mne.io.BaseRaw, sidecar: Path) -> None:
    rows = read_text_table(sidecar, is_header=lambda cells: "name" in cells).frame
    found = locate_channels(raw.ch_names, rows["name"].tolist())
    for name, at in zip(raw.ch_names, found, strict=True):
        if at is None:
            raise InputError(f"{sidecar} does not list its recording's channel {name}. Add it.")
        if rows.iloc[at]["type"].upper() not in ("EEG", "N/A"):
            raw.set_channel_types({name: "misc"})
        elif rows.iloc[at].get("status", "").lower() == "bad":
            raw.info["bads"] = [*raw.info["bads"], name]


def _apply_events(raw: mne.io.BaseRaw, sidecar: Path) -> None:
    """The sidecar's events replace the file's own, but its bad spans and joins still hold."""
    own = raw.annotations
    own.delete([at for at, name in enumerate(own.description) if not _SPOILED.search(name)])
    if len(sidecar.read_bytes().strip().splitlines()) > 1:  # mne-bids fails on a header alone
        events = mne_bids.events_file_to_annotation_kwargs(sidecar)
        own.append(events["onset"] + raw.first_time, events["duration"], events["description"])


def scan_bids(root: Path) -> list[FileRecording]:
    """The EEG recordings in the order of their labels, with the times that the tables give."""
    root = root.absolute()
    with reading(root):
        paths = mne_bids.find_matching_paths(
            root, datatypes="eeg", suffixes="eeg", extensions=EXTENSIONS, ignore_nosub=True
        )
    if not paths:
        raise InputError(
            f"{root} is a BIDS dataset with no EEG recording (sub-*/eeg/*_eeg.edf or the like). "
            "Check that its data files were downloaded."
        )
    by_person: dict[str, list[FileRecording]] = {}
    tables = cache(_acquisition_times)
    parts = later_parts([path.fpath for path in paths])
    for path in (path for path in paths if path.fpath not in parts):
        by_person.setdefault(path.subject, []).append(
            BidsRecording(
                person=path.subject,
                session=path.session or "1",
                run=path.run or "",
                task=path.task or "",
                name=path.fpath.relative_to(root).as_posix(),
                path=path.fpath,
                root=root,
                start=_listed_start(path, root, tables),
            )
        )
    people = sorted(by_person, key=natural_key)
    return number_runs([each for person in people for each in _in_order(by_person[person])])


def _in_order(recordings: list[FileRecording]) -> list[FileRecording]:
    return sorted(recordings, key=lambda r: [*map(time_key, (r.session, r.run, r.name))])


def _listed_start(
    path: mne_bids.BIDSPath, root: Path, tables: Callable[[Path, str, str], dict[str, str]]
) -> datetime | None:
    """The recording's time in `scans.tsv`, or else its session's in `sessions.tsv`."""
    person = root / f"sub-{path.subject}"
    scans = tables(person, "scans", "filename") | tables(path.fpath.parents[1], "scans", "filename")
    sessions = tables(person, "sessions", "session_id")
    return moment_in(scans.get(path.fpath.name, "")) or moment_in(sessions.get(path.session, ""))


def _acquisition_times(folder: Path, suffix: str, key: str) -> dict[str, str]:
    times: dict[str, str] = {}
    for table in folder.glob(f"sub-*_{suffix}.tsv"):
        rows = read_text_table(table, is_header=lambda cells: key in cells).frame
        if "acq_time" in rows:
            names = rows[key].str.replace(r".*[/\\]|^ses-", "", regex=True)
            times |= zip(names, rows["acq_time"], strict=True)
    return times
