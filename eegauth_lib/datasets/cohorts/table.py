"""A cohort listed in a `recordings.csv`, and what a `participants.tsv` says of each person."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..._utils.text_tables import MISSING, column_key, read_text_table
from ...errors import InputError, some
from ..io.dates import moment_in
from ..io.formats import later_parts
from ..io.text import looks_like_samples
from ..ordering import in_time_order, natural_key, sortable_dates
from .recording import FileRecording

#: The recordings in time order within each person, and notes for the user.
Found = tuple[list[FileRecording], list[str]]

#: Each column, with the other names that it is known by.
COLUMNS = {
    "file": ("filename", "filepath", "path"),
    "subject": ("subjectid", "person", "participant", "participantid"),
    "session": ("sessionid", "day", "date"),
    "run": ("runid",),
    "task": (),
    "simulated": (),
}
MAX_FAULTS_SHOWN = 50


def is_recordings_table(path: Path) -> bool:
    """As against one recording's samples."""
    known = _known_columns(read_text_table(path, is_header=_is_header, max_rows=1).frame)
    if path.stem.lower() == "recordings" or "file" in known:
        return True
    return "subject" in known and not looks_like_samples(path)


def read_recordings_table(path: Path) -> Found:
    frame = read_text_table(path, is_header=_is_header).frame
    names = _known_columns(frame)
    heading = f"{path} needs correcting"
    missing = [
        f"there is no {column!r} column. Name it in the header, as in file,subject,session,run."
        for column in ("file", "subject")
        if column not in names
    ]
    raise_faults(heading, missing)
    if frame.empty:
        raise InputError(f"{path} lists no recording. Add a row for each file.")
    rows = pd.DataFrame({column: frame[names[column]] for column in names})
    extras = _extra_labels(frame.drop(columns=names.values()))
    return listed_recordings(
        rows.assign(extras=extras).rename("line {}".format), path.parent, heading
    )


def listed_recordings(rows: pd.DataFrame, folder: Path, heading: str) -> Found:
    """Those of a table with some of `COLUMNS`, whose index says where each row is from.

    All its faults come in one message.
    """
    rows = rows.reindex(columns=[*COLUMNS, "extras"], fill_value="")
    rows["file"] = rows["file"].str.replace("\\", "/")
    for column in ("subject", "task"):
        rows[column] = rows[column].map(_tidied)
    for column in ("session", "run"):
        rows[column] = rows[column].map(_ordinal)
    for column in ("session", "task"):
        rows[column] = _in_one_case(rows[column])

    faults = [*_file_faults(rows["file"], folder), *_label_faults(rows)]
    for column in ("session", "run"):
        try:
            rows[column] = rows[column].map(sortable_dates(rows[column]))
        except InputError as error:
            faults.append(f"in column {column!r}, {error}")
    raise_faults(heading, faults)

    recordings = [
        FileRecording(
            person=row.subject,
            session=row.session or "1",
            run=row.run,
            task=row.task,
            name=row.file,
            path=folder.absolute() / row.file,
            start=moment_in(row.session, needs_time=True),
            extras=tuple(dict(row.extras).items()),
            simulated=row.simulated.lower() in ("yes", "true", "1"),
        )
        for row in rows.itertuples()
    ]
    parts = later_parts(each.path for each in recordings)
    names = some(each.name for each in recordings if each.path in parts)
    notes = [f"Read as parts of the FIF files that they continue: {names}."] if parts else []
    return _in_order([each for each in recordings if each.path not in parts]), notes


def with_participants(recordings: list[FileRecording], folder: Path) -> Found:
    """The recordings with their people's labels. A faulty table costs only those."""
    path = next(
        (file for file in folder.iterdir() if file.name.lower() == "participants.tsv"), None
    )
    if not path:
        return recordings, []
    try:
        labels = _labels_by_person(path)
    except InputError as error:
        return recordings, [f"{path.name} was not used: {error}"]
    labelled = [
        replace(each, extras=tuple((labels.get(_key(each.person), {}) | dict(each.extras)).items()))
        for each in recordings
    ]
    absent = dict.fromkeys(each.person for each in recordings if _key(each.person) not in labels)
    return labelled, [f"{path.name} does not list {some(absent)}."] if absent else []


def number_runs(recordings: list[FileRecording]) -> list[FileRecording]:
    """A recording without a run gets its place within its session."""
    counts: Counter[tuple[str, str]] = Counter()
    numbered = []
    for each in recordings:
        sitting = each.person, each.session
        counts[sitting] += 1
        numbered.append(replace(each, run=each.run or str(counts[sitting])))
    return numbered


def raise_faults(heading: str, faults: list[str]) -> None:
    if faults:
        lines = [f"{heading}:", *faults[:MAX_FAULTS_SHOWN]]
        if len(faults) > MAX_FAULTS_SHOWN:
            lines.append(f"and {len(faults) - MAX_FAULTS_SHOWN:,} more.")
        raise InputError("\n  ".join(lines))


def _is_header(cells: list[str]) -> bool:
    return bool(_known_columns(cells).keys() & {"file", "subject"})


def _known_columns(header: Iterable[Hashable]) -> dict[str, Hashable]:
    """The header's name for each of `COLUMNS` that it has."""
    by_key = {column_key(name): name for name in reversed(list(header))}
    return {
        column: by_key[key]
        for column, aliases in COLUMNS.items()
        for key in (*reversed(aliases), column)  # the last that is there prevails
        if key in by_key
    }


def _tidied(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).split())


def _ordinal(label: str) -> str:
    """The runs `2.0` and `2E+00` are `2`, and `n/a` is none."""
    if re.fullmatch(r"\d{1,9}\.0+|\d(\.\d+)?[eE]\+0\d", label):
        return f"{float(label):.12g}"
    return "" if label.lower() in MISSING else _tidied(label)


def _in_one_case(labels: pd.Series) -> pd.Series:
    return labels.groupby(labels.str.casefold()).transform("first")


def _file_faults(files: pd.Series, folder: Path) -> Iterator[str]:
    first_lines: dict[Path, Hashable] = {}
    for line, file in files.items():
        path = (folder / file).resolve()
        if not file:
            yield f"{line}: the file is missing. Fill it in, or remove the row."
        elif not path.exists():
            yield f"{line}: {file} does not exist. Give its path from the table's folder."
        elif first_lines.setdefault(path, line) != line:
            yield f"{line}: {file} is listed on {first_lines[path]} too. Remove one of them."


def _label_faults(rows: pd.DataFrame) -> Iterator[str]:
    people = rows["subject"]
    for column in ("subject", "session", "run"):
        empty = rows[column] == ""
        if column != "subject":  # optional, but a person's rows cannot be ordered if only some say
            empty &= people.isin(people[~empty])
        for line in rows.index[empty]:
            yield f"{line}: the {column} is missing. Fill it in."
    distinct = people.drop_duplicates()
    for _, spellings in distinct.groupby(distinct.str.casefold()):
        if len(spellings) > 1:
            yield (
                f"{some(spellings.index)}: the subjects {some(map(repr, spellings))} differ only "
                "in letter case. Spell them alike, or make them clearly different."
            )


def _in_order(recordings: list[FileRecording]) -> list[FileRecording]:
    """By person, session and run. Without runs, the files' names give the order."""
    sessions = _ranks(each.session for each in recordings)
    runs = _ranks(each.run or each.name for each in recordings)
    recordings.sort(
        key=lambda each: (
            natural_key(each.person),
            sessions[each.session],
            runs[each.run or each.name],
        )
    )
    return number_runs(recordings)


def _ranks(labels: Iterable[str]) -> dict[str, int]:
    return {label: rank for rank, label in enumerate(in_time_order(labels))}


def _extra_labels(columns: pd.DataFrame) -> list[dict]:
    """Each row's values in columns of the user's own, with one spelling for each value."""
    labels = pd.DataFrame(index=columns.index)
    for name, cells in columns.items():
        if column_key(name):
            filled = cells.str.normalize("NFC").mask(cells.str.lower().isin(MISSING), "")
            labels[str(name).lower()] = _in_one_case(filled)
    return list(labels.to_dict("index").values())


def _labels_by_person(path: Path) -> dict[str, dict[str, str]]:
    rows = read_text_table(path, is_header=_is_header, name="it").frame
    if not (column := _known_columns(rows).get("subject")):
        raise InputError("it has no column participant_id.")
    people = rows.pop(column)
    keys = people.map(_key)
    if not keys.is_unique:
        raise InputError(f"it lists {some(people[keys.duplicated()])} twice.")
    return dict(zip(keys, _extra_labels(rows), strict=True))


def _key(person: str) -> str:
    return person.casefold().removeprefix("sub-")
