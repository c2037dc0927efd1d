"""Cohorts that a folder's layout describes: a pattern, PhysioNet's, or a folder for each person."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

import pandas as pd
import parse

from ...errors import InputError, some
from ..io import edf, eegmmidb
from ..io.dates import date_in
from ..io.formats import RECORDING_SUFFIXES, TEXT_SUFFIXES, has_suffix, later_parts
from ..io.text import looks_like_samples
from ..ordering import sortable_dates, time_key
from .recording import FileRecording
from .table import Found, listed_recordings

FIELDS = {"subject", "session", "task", "run"}

_NAMES_A_DAY = re.compile(r"(?i)day|(?<![a-z])ses|visit|week|month|\d+[-_. ]\w+[-_., ]+\d\d")
#: MNE's names for the FIF files that hold events, epochs, averages and other results.
_NOT_RAW = re.compile(
    r"(?i)[-_](eve|annot|epo|ave|cov|ica|proj|trans|fwd|inv|src|bem|sol|fiducials|dig)\.fif(\.gz)?$"
)


class Unlabelled(InputError):
    """Nothing says whose the recordings are."""

    example: FileRecording


def single_recording(path: Path, name: str | None = None) -> FileRecording:
    """A file on its own. Its name stands for the person, unless it is one of PhysioNet's."""
    person, run = eegmmidb.person_and_run(path)
    return FileRecording(
        person=person or _bare(path.name),
        run=str(run or 1),
        task=eegmmidb.REST_TASKS.get(run, ""),
        name=name or path.name,
        path=path.absolute(),
    )


def scan_by_pattern(folder: Path, pattern: str) -> Found:
    """The recordings whose paths fit, as if a table listed them."""
    names = list(_recording_names(folder))
    fitting = _labels_by_pattern(names, pattern.replace("\\", "/").removeprefix("./"))
    labels = {name: fitting[name] for name in _with_samples(folder, fitting)}
    if not labels:
        raise _unlabelled(
            folder, _with_samples(folder, names), f"has no recording that fits {pattern!r}"
        )
    rows = pd.DataFrame.from_dict(labels, "index").astype(str).assign(file=list(labels))
    recordings, notes = listed_recordings(rows, folder, f"The names in {folder} need correcting")
    return recordings, notes + _passed_over(names, labels, "do not fit the pattern")


def scan_folder(folder: Path, one_person: bool = False) -> Found:
    """With `one_person`, a folder whose recordings all lie directly in it is that person's own."""
    names = list(_recording_names(folder))
    parts = later_parts(map(folder.joinpath, names))
    names = [name for name in names if folder / name not in parts]

    physionet = list(filter(_is_physionets, names))
    if physionet and all(
        _is_physionets(name) or name.lower().endswith(TEXT_SUFFIXES) for name in names
    ):
        recordings = [single_recording(folder / name, name) for name in physionet]
        return sorted(recordings, key=lambda each: (each.person, int(each.run))), []

    eeg = _with_samples(folder, names)
    if one_person and eeg and not any("/" in name for name in names):
        own = folder.resolve()
        folder = own.parent
        names, eeg = ([f"{own.name}/{name}" for name in each] for each in (names, eeg))
    if not (used := [name for name in eeg if "/" in name]):
        raise _unlabelled(folder, eeg, f"does not say whose {some(eeg, 3)} are")
    return _by_person(folder, used), _passed_over(names, set(used), "are in no person's folder")


def _recording_names(folder: Path, prefix: str = "") -> Iterator[str]:
    """The paths, from `folder`, of the files that may be recordings."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX", "~$")):
            continue
        if has_suffix(path, RECORDING_SUFFIXES):
            yield prefix + path.name
        elif path.is_dir() and not folder.resolve().is_relative_to(path.resolve()):
            yield from _recording_names(path, f"{prefix}{path.name}/")


def _is_physionets(name: str) -> bool:
    """As `S001/S001R03.edf`, or without its folder."""
    path = Path(name)
    person, _ = eegmmidb.person_and_run(path)
    return bool(person) and path.parent.name.upper() in ("", person)


def _with_samples(folder: Path, names: Collection[str]) -> list[str]:
    return [name for name in names if _holds_samples(folder / name)]


def _holds_samples(file: Path) -> bool:
    """False for the notes, events and motion that people and headsets keep beside recordings."""
    if has_suffix(file, TEXT_SUFFIXES):
        return looks_like_samples(file)
    if has_suffix(file, edf.SUFFIXES):
        with suppress(InputError):  # reported when it is read
            return bool(edf.EdfFile(file).eeg)
    return not _NOT_RAW.search(file.name)


def _passed_over(names: list[str], used: Collection[str], cause: str) -> list[str]:
    others = some(name for name in names if name not in used)
    return [f"Not read, as they hold no EEG or {cause}: {others}."] if others else []


def _by_person(folder: Path, names: list[str]) -> list[FileRecording]:
    """A file's session is a date in its path, or else a subfolder that is named for a day.

    Other subfolders, such as `eyes_open`, may be of one sitting, and only tell runs apart.
    """
    labels = {}
    for name in names:
        person, *inner, file = _bare(name).split("/")
        named = filter(_NAMES_A_DAY.search, reversed(inner))
        day = date_in(name.removeprefix(person)) or next(named, "")
        labels[name] = person, day or "1", file if day else "/".join([*inner, file])
    try:
        dates = sortable_dates(session for _, session, _ in labels.values())
    except InputError as error:
        raise InputError(f"In the names of the folders in {folder}, {error}") from None
    recordings = [
        FileRecording(
            person=person, session=dates[session], run=run, name=name, path=folder.absolute() / name
        )
        for name, (person, session, run) in labels.items()
    ]
    return sorted(
        recordings, key=lambda each: time_key(each.person, each.session, _bare(each.name))
    )


def _bare(name: str) -> str:
    """Without its extension, so that `rest` sorts before `rest-2`."""
    return re.sub(r"\.\w+(\.gz)?$", "", name)


def _labels_by_pattern(names: Sequence[str], pattern: str) -> dict[str, dict[str, str]]:
    """The labels of each name that fits. No field reaches across folders."""
    try:
        parser = parse.compile(pattern)
        found = {
            name: parser.parse(name) for name in names if name.count("/") == pattern.count("/")
        }
    except (ValueError, KeyError, NotImplementedError) as error:
        raise InputError(f"The pattern {pattern!r} is not valid ({error}). Correct it.") from None
    if not {"subject"} <= set(parser.named_fields) <= FIELDS:
        raise InputError(
            f"The pattern {pattern!r} needs {{subject}}, and its only other fields may be "
            "{session}, {task}, {run}, and {} for a part to ignore."
        )
    return {name: result.named for name, result in found.items() if result}


def _unlabelled(folder: Path, eeg: list[str], cause: str) -> InputError:
    if not eeg:
        return InputError(
            f"{folder} holds no recordings. Give a folder of EEG files, or list them in a "
            "recordings.csv with the columns 'file' and 'subject'."
        )
    error = Unlabelled(
        f"{folder} {cause}. Give a pattern for the files' names (in Python, pattern=), such as "
        f"{suggestion(eeg)}. Or give each person a folder, or list the files in a recordings.csv."
    )
    error.example = single_recording(folder / eeg[0])
    return error


def suggestion(names: Sequence[str]) -> str:
    """A pattern with a field for each part of the names that varies, and how it reads one."""
    paths = list(map(PurePosixPath, names))
    mark = max("_- ", key=lambda mark: sum(mark in path.stem for path in paths))
    n_marks = sorted(path.stem.count(mark) for path in paths)[len(paths) // 4]  # ignores strays
    paths = [path for path in paths if path.stem.count(mark) >= n_marks]
    example = paths[0]
    words = [path.stem.split(mark, n_marks) for path in paths]  # the last field takes the rest
    columns = list(zip(*words, strict=True))
    parts = [column[0] if len(set(column)) == 1 else "{}" for column in columns]
    varying = [at for at, part in enumerate(parts) if part == "{}"] or [0]
    fields = {varying[-1]: "run", varying[0]: "subject"}
    if len(varying) > 2:
        fields[varying[1]] = "session" if _NAMES_A_DAY.search(example.name) else "task"
    labels = []
    for at, field in sorted(fields.items()):
        parts[at] = f"{{{field}}}"
        labels.append(f"{field} {words[0][at]}")
    pattern = example.with_stem(mark.join(parts))
    return f'--pattern "{pattern}", which reads {example.name} as {some(labels)}'
