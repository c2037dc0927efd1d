"""Labels that a pattern, such as `{subject}_{run}.csv`, reads from the names of files.

Cohorts that a folder's layout describes: PhysioNet's, one folder per person, or a pattern.
"""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import pandas as pd
import parse

from ...errors import InputError, some
from ..io import edf, eegmmidb
from ..io.dates import YEAR_FIRST
from ..io.formats import RECORDING_SUFFIXES, TEXT_SUFFIXES, later_parts
from ..io.text import looks_like_samples
from ..ordering import sortable_dates, time_key
from .recording import FileRecording
from .table import listed_recordings

FIELDS = {"subject", "session", "task", "run"}


def labels_by_pattern(names: Sequence[str], pattern: str) -> dict[str, dict[str, str]]:
    """The labels of each name that fits. No field reaches across folders."""
    pattern = pattern.replace("\\", "/").removeprefix("./")
    try:
        parser = parse.compile(pattern)
        found = {
            name: parser.parse(name) for name in names if name.count("/") == pattern.count("/")
        }
    except (ValueError, KeyError, NotImplementedError) as error:
        raise InputError(f"The pattern {pattern!r} is not valid ({error}). Correct it.") from None
    if "subject" not in parser.named_fields or not FIELDS.issuperset(parser.named_fields):
        raise InputError(
            f"The pattern {pattern!r} needs {{subject}}, and its only other fields may be "
            "{session}, {task}, {run}, and {} for a part to ignore."
        )
    return {
        name: {field: str(label) for field, label in result.named.items()}
        for name, result in found.items()
        if result
    }


def suggestion(names: Sequence[str]) -> str:
    """A pattern that fits most of the names, and how it would read one of them."""
    paths = [PurePosixPath(name) for name in names]
    model = paths[len(paths) // 2]
    stems = [path.stem for path in paths if path.with_stem(model.stem) == model]
    mark = max("_- ", key=lambda mark: sum(mark in stem for stem in stems))
    n_marks = sorted(stem.count(mark) for stem in stems)[len(stems) // 4]
    rows = [stem.split(mark, n_marks) for stem in stems if stem.count(mark) >= n_marks]
    columns = list(zip(*rows, strict=True))
    parts = [column[0] if len(set(column)) == 1 else "{}" for column in columns]
    varying = [at for at, part in enumerate(parts) if part == "{}"] or [0]
    fields = {varying[-1]: "run", varying[0]: "subject"}
    if len(varying) > 2:
        is_day = re.match("day|ses|visit", columns[varying[1]][0], re.IGNORECASE)
        fields[varying[1]] = "session" if is_day else "task"
    for at, field in fields.items():
        parts[at] = f"{{{field}}}"
    pattern = str(model.with_name(mark.join(parts) + model.suffix))
    example = ", ".join(f"{field} {rows[0][at]}" for at, field in sorted(fields.items()))
    return f'--pattern "{pattern}", which reads {mark.join(rows[0])}{model.suffix} as {example}'


_ISO_DATE = re.compile(rf"{YEAR_FIRST.pattern}(?!\d)")
_NAMES_A_DAY = re.compile(
    r"day|(?<![a-z])ses|visit|week|month|\d+[-_. ]\w+[-_., ]+\d\d", re.IGNORECASE
)
#: MNE's names for the FIF files that hold events, epochs, averages and other results.
_NOT_RAW = re.compile(
    r"[-_](eve|annot|epo|ave|cov|ica|proj|trans|fwd|inv|src|bem|sol|fiducials|dig)\.fif(\.gz)?$"
)


def single_recording(path: Path, name: str | None = None) -> FileRecording:
    """A file on its own. Its name stands for the person, unless it is one of PhysioNet's."""
    person, run = eegmmidb.person_and_run(path) or (_bare_name(path), 0)
    return FileRecording(
        person=person,
        run=str(run or 1),
        task=eegmmidb.REST_TASKS.get(run, ""),
        name=name or path.name,
        path=path.absolute(),
    )


class Unlabelled(InputError):
    """Nothing says whose the recordings are."""

    example: FileRecording


def scan_by_pattern(folder: Path, pattern: str) -> tuple[list[FileRecording], list[str]]:
    """The recordings whose paths fit, as if a table listed them, and notes on the others."""
    files = {file.relative_to(folder).as_posix(): file for file in _recording_files(folder)}
    labels = labels_by_pattern(list(files), pattern)
    labels = {name: own for name, own in labels.items() if _holds_samples(files[name])}
    if not labels:
        raise _unlabelled(folder, f"has no recording that fits {pattern!r}")
    rows = pd.DataFrame.from_dict(labels, "index").assign(file=list(labels))
    recordings, notes = listed_recordings(rows, folder, f"The names in {folder} need correcting")
    if others := [name for name in files if name not in labels]:
        notes.append(f"Not read, as they hold no EEG or do not fit the pattern: {some(others)}.")
    return recordings, notes


def _unlabelled(folder: Path, cause: str) -> InputError:
    files = list(filter(_holds_samples, _recording_files(folder)))
    if not files:
        return InputError(
            f"{folder} holds no recordings. Give a folder of EEG files, or list them in a "
            "recordings.csv with the columns 'file' and 'subject'."
        )
    names = [file.relative_to(folder).as_posix() for file in files]
    error = Unlabelled(
        f"{folder} {cause}. Give a pattern for the files' names (in Python, pattern=), such as "
        f"{suggestion(names)}. Or give each person a folder, or list the files in a recordings.csv."
    )
    error.example = single_recording(files[0])
    return error


def scan_folder(folder: Path, one_person: bool = False) -> tuple[list[FileRecording], list[str]]:
    """The recordings in time order within each person, and notes on what was passed over.

    With `one_person`, a folder whose recordings all lie directly in it is that person's own.
    """
    files = _recording_files(folder)
    files = sorted(set(files) - later_parts(files).keys())
    physionet = [file for file in files if _in_physionet_layout(file, folder)]
    if physionet and all(f in physionet or f.suffix.lower() in TEXT_SUFFIXES for f in files):
        recordings = [single_recording(f, f.relative_to(folder).as_posix()) for f in physionet]
        return sorted(recordings, key=lambda r: (r.person, int(r.run))), []

    eeg = list(filter(_holds_samples, files))
    if one_person and eeg and all(file.parent == folder for file in files):
        own = folder.resolve()
        folder = own.parent
        files = [own / file.name for file in files]
        eeg = [own / file.name for file in eeg]
    used = [file for file in eeg if file.parent != folder]
    if not used:
        whose = some([file.name for file in eeg], 3)
        raise _unlabelled(folder, f"does not say whose {whose} are")
    others = [file.relative_to(folder).as_posix() for file in sorted(set(files) - set(used))]
    notes = (
        [f"Not read, as they hold no EEG or are in no person's folder: {some(others)}."]
        if others
        else []
    )
    return _by_person(used, folder), notes


def _recording_files(folder: Path) -> list[Path]:
    files = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX", "~$")):
            continue
        if path.name.lower().endswith(RECORDING_SUFFIXES):
            files.append(path)
        elif path.is_dir() and not folder.resolve().is_relative_to(path.resolve()):
            files += _recording_files(path)
    return files


def _in_physionet_layout(file: Path, folder: Path) -> bool:
    identity = eegmmidb.person_and_run(file)
    return identity is not None and (
        file.parent == folder or file.parent.name.upper() == identity[0]
    )


def _holds_samples(file: Path) -> bool:
    """False for the notes, events and motion that people and headsets keep beside recordings."""
    if file.suffix.lower() in edf.SUFFIXES:
        try:
            return bool(edf.read_edf_header(file).eeg)
        except InputError:  # reported when it is read
            return True
    if file.suffix.lower() not in TEXT_SUFFIXES:
        return not _NOT_RAW.search(file.name.lower())
    return looks_like_samples(file)


def _by_person(files: list[Path], folder: Path) -> list[FileRecording]:
    """A file's session is a date in its path, or else a subfolder that is named for a day.

    Other subfolders, such as `eyes_open`, may be of one sitting, and only tell runs apart.
    """
    parts = {file: file.relative_to(folder).parts for file in files}
    sessions, runs = {}, {}
    for file, (_, *inner, name) in parts.items():
        date = _ISO_DATE.search("/".join([*inner, name]))
        day = next(filter(_NAMES_A_DAY.search, reversed(inner)), None)
        sessions[file] = "-".join(date.group("year", "month", "day")) if date else day or "1"
        runs[file] = "/".join([*(() if date or day else inner), _bare_name(file)])
    try:
        dates = sortable_dates(sessions.values())
    except InputError as error:
        raise InputError(f"In the names of the folders in {folder}, {error}") from None
    recordings = [
        FileRecording(
            person=parts[file][0],
            session=dates[sessions[file]],
            run=runs[file],
            name="/".join(parts[file]),
            path=file.absolute(),
        )
        for file in files
    ]
    return sorted(recordings, key=lambda r: [*map(time_key, (r.person, r.session, _bare_path(r)))])


def _bare_path(recording: FileRecording) -> str:
    """Without its extension, `rest` sorts before `rest-2`."""
    return recording.name.removesuffix(recording.path.name) + _bare_name(recording.path)


def _bare_name(file: Path) -> str:
    return Path(file.name.removesuffix(".gz")).stem
