"""A BIDS dataset, through mne-bids."""

from dataclasses import dataclass
from pathlib import Path

import mne
import mne_bids

from ..errors import InputError
from ..text_tables import read_text_table
from .formats import keep_eeg, open_recording, reading
from .headers import Header, raw_header
from .ordering import natural_key, time_key
from .recording import FileRecording
from .table import number_runs

EXTENSIONS = [".edf", ".bdf", ".vhdr", ".set", ".fif"]


@dataclass(frozen=True, kw_only=True)
class BidsRecording(FileRecording):
    """Takes its channel types, bad channels and events from the sidecar files."""

    def open(self) -> mne.io.BaseRaw:
        open_recording(self.path, None, None)  # refuses a damaged file
        with reading(self.path):
            raw = mne_bids.read_raw_bids(mne_bids.get_bids_path_from_fname(self.path, check=False))
        return keep_eeg(raw, str(self.path))

    def header(self) -> Header:
        return raw_header(self.open(), self.path)

    def files(self) -> list[Path]:
        bids_path = mne_bids.get_bids_path_from_fname(self.path, check=False)
        sidecars = [
            bids_path.find_matching_sidecar(suffix, ".tsv", on_error="ignore")
            for suffix in ("channels", "events")
        ]
        return super().files() + [Path(sidecar) for sidecar in sidecars if sidecar]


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
