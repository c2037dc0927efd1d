"""Whatever a user names as a source, to a list of recordings."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...errors import InputError
from ..io.channels import locate_channels
from ..io.eegmmidb import PAPER_RUNS, SUBJECTS, download_physionet
from ..io.formats import TEXT_SUFFIXES, check_file, has_suffix
from ..ordering import Choice, choice_items, choose, chosen_numbers
from .folders import Unlabelled, scan_by_pattern, scan_folder, single_recording
from .moabb_source import PREFIX, MoabbDataset, moabb_recordings, named_dataset
from .recording import FileRecording, Recording
from .simulated import ELECTRODES, SimulatedCohort
from .table import Found, is_recordings_table, read_recordings_table, with_participants

Source = str | Path | SimulatedCohort | MoabbDataset


def find_recordings(
    source: Source,
    *,
    pattern: str | None = None,
    subjects: Choice = None,
    sessions: Choice = None,
    runs: Choice = None,
    channels: Choice = None,
    max_people: int | None = None,
    one_person: bool = False,
    seed: int = 0,
    sfreq: float | None = None,
    unit: str | None = None,
    stream: str | None = None,
) -> tuple[list[Recording], list[str]]:
    """The chosen recordings, in time order within each person, and notes for the user."""
    found: Sequence[Recording]
    notes: list[str] = []
    if pattern and not (isinstance(source, str | Path) and Path(source).expanduser().is_dir()):
        raise InputError(f"A pattern is for a folder's files, and {source} is not a folder.")
    if source == "simulated":
        source = _simulation(subjects, sessions, runs, channels, max_people, seed)
    if isinstance(source, SimulatedCohort):
        found = source.recordings()
    elif isinstance(source, MoabbDataset):
        found = list(moabb_recordings(source, subjects, max_people))
        subjects = None
    elif source == "physionet":
        people = chosen_numbers(subjects, "subjects") or SUBJECTS
        paths = download_physionet(people[:max_people], chosen_numbers(runs, "runs") or PAPER_RUNS)
        found = [single_recording(path, f"{path.parent.name}/{path.name}") for path in paths]
    else:
        path = Path(source).expanduser()
        as_given = partial(replace, sfreq=sfreq, unit=unit, stream=stream)
        try:
            files, notes = scan_by_pattern(path, pattern) if pattern else _on_disk(path, one_person)
        except Unlabelled as error:
            try:  # one message asks for all that is missing
                as_given(error.example).header()
            except InputError as other:
                raise InputError(f"{error}\n  Also, {other}") from None
            raise
        if path.is_dir() or len(files) > 1:
            files, remarks = with_participants(files, path if path.is_dir() else path.parent)
            notes += remarks
        found = list(map(as_given, files))

    for what, label, choice in (
        ("subject", "person", subjects),
        ("session", "session", sessions),
        ("run", "run", runs),
    ):
        chosen = choose([getattr(each, label) for each in found], choice, what)
        found = [each for each in found if getattr(each, label) in chosen]
    first_people = set(list(dict.fromkeys(each.person for each in found))[: max_people or None])
    return [each for each in found if each.person in first_people], notes


def resolved(source: Source) -> Source:
    """`moabb:NAME` as that dataset, and any other source as it is."""
    return (
        named_dataset(source) if isinstance(source, str) and source.startswith(PREFIX) else source
    )


def source_name(source: Source) -> str:
    """Never a whole path: a study gets passed around, and its author's folders are private."""
    if isinstance(source, MoabbDataset):
        return f"MOABB's {type(source).__name__}"
    if isinstance(source, SimulatedCohort) or source == "simulated":
        return "simulated"
    if source == "physionet":
        return "PhysioNet's eegmmidb"
    path = Path(source).expanduser().resolve()
    return path.parent.name if path.stem.lower() == "recordings" else path.name


def data_folders(source: object, recordings: Sequence[Recording]) -> set[Path]:
    """The folders that hold recordings, and the one around them if the user named it."""
    folders = {each.path.parent for each in recordings if isinstance(each, FileRecording)}
    if folders and isinstance(source, str | Path) and source != "physionet":
        named = Path(source).expanduser()
        if named.is_dir():
            folders.add(named)
        elif all(folder.is_relative_to(named.parent) for folder in folders):
            folders.add(Path(os.path.commonpath(folders)))
    return folders


def _simulation(
    subjects: Choice,
    sessions: Choice,
    runs: Choice,
    channels: Choice,
    max_people: int | None,
    seed: int,
) -> SimulatedCohort:
    """The default cohort, grown to hold whatever was chosen."""
    default = SimulatedCohort
    electrodes = locate_channels(choice_items(channels), ELECTRODES)
    return SimulatedCohort(
        n_people=max(chosen_numbers(subjects, "subjects"), default=max_people or default.n_people),
        n_sessions=max(chosen_numbers(sessions, "sessions"), default=default.n_sessions),
        n_runs=max(chosen_numbers(runs, "runs"), default=default.n_runs),
        n_channels=max([default.n_channels, *(at + 1 for at in electrodes if at is not None)]),
        seed=seed,
    )


def _on_disk(path: Path, one_person: bool) -> Found:
    if not path.exists():
        raise InputError(
            f"{path} does not exist. Give 'simulated', 'physionet', a folder of recordings, "
            "or a recordings.csv."
        )
    if path.is_dir() and not has_suffix(path, ".mff"):
        for file in sorted(path.iterdir()):
            if file.name.lower() in ("recordings.csv", "recordings.tsv"):
                return read_recordings_table(file)
        if (path / "study.json").exists() and (path / "scores.parquet").exists():
            raise InputError(f"{path} is a study, not recordings. Open it with eegauth dashboard.")
        if (path / "dataset_description.json").exists():
            from .bids import scan_bids

            return scan_bids(path), []
        return scan_folder(path, one_person)
    check_file(path)
    if has_suffix(path, (".xlsx", ".xls", ".ods")):
        raise InputError(f"{path} is a workbook. Save it as 'CSV UTF-8', named recordings.csv.")
    if has_suffix(path, TEXT_SUFFIXES) and is_recordings_table(path):
        return read_recordings_table(path)
    return [single_recording(path)], []
