"""A BIDS dataset, through mne-bids."""

import re
from dataclasses import dataclass
from pathlib import Path

import mne
import mne_bids

from ..errors import InputError
from ..text_tables import read_text_table
from .channels import locate_channels
from .formats import keep_eeg, reading
from .headers import Header, raw_header
from .ordering import natural_key, time_key
from .recording import FileRecording
from .table import number_runs

EXTENSIONS = [".edf", ".bdf", ".vhdr", ".set", ".fif"]
_SPOILED = re.compile("bad|boundary|edge|new segment", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class BidsRecording(FileRecording):
    """Takes its channel types, bad channels and events from the sidecar files.

    `mne_bids.read_raw_bids` would do the same, but it writes lock files among the user's data.
    """

    def open(self) -> mne.io.BaseRaw:
        raw = super().open()
        with reading(self.path):
            if channels := self._sidecar("channels"):
                _apply_channels(raw, channels)
            if events := self._sidecar("events"):
                _apply_events(raw, events)
        return keep_eeg(raw, str(self.path))

    def header(self) -> Header:
        return raw_header(self.open(), self.path)

    def files(self) -> list[Path]:
        return [*super().files(), *filter(None, map(self._sidecar, ("channels", "events")))]

    def _sidecar(self, suffix: str) -> Path | None:
        bids_path = mne_bids.get_bids_path_from_fname(self.path, check=False)
        found = bids_path.find_matching_sidecar(suffix, ".tsv", on_error="ignore")
        return Path(found) if found else None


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
    events = mne_bids.events_file_to_annotation_kwargs(sidecar)
    own = raw.annotations
    own.delete([at for at, name in enumerate(own.description) if not _SPOILED.search(name)])
    if len(events["onset"]):
        own.append(events["onset"] + raw.first_time, events["duration"], events["description"])


def scan_bids(root: Path) -> list[FileRecording]:
    """The EEG recordings, in time order within each person."""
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
    for path in paths:
        by_person.setdefault(path.subject, []).append(
            BidsRecording(
                subject=path.subject,
                session=path.session or "1",
                run=path.run or "",
                task=path.task or "",
                name=path.fpath.relative_to(root).as_posix(),
                path=path.fpath,
            )
        )
    people = sorted(by_person, key=natural_key)
    return number_runs([each for person in people for each in _in_order(by_person[person])])


def _in_order(recordings: list[FileRecording]) -> list[FileRecording]:
    """By the times in `scans.tsv` where all have one, and else by their labels."""
    recordings = sorted(recordings, key=lambda r: [*map(time_key, (r.session, r.run, r.name))])
    times: dict[Path, str] = {}
    for folder in {recording.path.parent.parent for recording in recordings}:
        for scans in folder.glob("sub-*_scans.tsv"):
            rows = read_text_table(scans, is_header=lambda cells: "filename" in cells).frame
            if "acq_time" in rows:
                times |= zip(map(folder.joinpath, rows["filename"]), rows["acq_time"], strict=True)
    if all(times.get(recording.path, "")[:1].isdigit() for recording in recordings):
        recordings.sort(key=lambda recording: times[recording.path])
    return recordings
