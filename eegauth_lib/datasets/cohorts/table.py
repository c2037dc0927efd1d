"""A cohort listed in a `recordings.csv`.

What a `participants.tsv` says of each person.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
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
    known = _known_columns(list(read_text_table(path, is_header=_is_header, max_rows=1).frame))
    if path.stem.lower() == "recordings" or "file" in known:
        return True
    return "subject" in known and not looks_like_samples(path)


def read_recordings_table(path: Path) -> tuple[list[FileRecording], list[str]]:
    """The recordings in time order within each person, and notes. All faults come together."""
    table = read_text_table(path, is_header=_is_header)
    names = _known_columns(list(table.frame))
    rows = pd.DataFrame({column: table.frame[name] for column, name in names.items()})
    rows["extras"] = extra_labels(table.frame.drop(columns=list(names.values())))
    return listed_recordings(rows.rename("line {}".format), path.parent, f"{path} needs correcting")


def listed_recordings(
    rows: pd.DataFrame, folder: Path, heading: str
) -> tuple[list[FileRecording], list[str]]:
    """Those of a table with some of `COLUMNS`, whose index says where each row is from."""
    _respell(rows)
    faults = [
        f"there is no {column!r} column. Name it in the header, as in file,subject,session,run."
        for column in ("file", "subject")
        if column not in rows
    ]
    if "file" in rows:
        rows["path"] = [folder / Path(file.replace("\\", "/")) for file in rows["file"]]
        faults += _file_faults(rows)
    faults += _label_faults(rows)
    for column in rows.columns.intersection(["session", "run"]):
        try:
            rows[column] = rows[column].map(sortable_dates(rows[column]))
        except InputError as error:
            faults.append(f"in column {column!r}, {error}")
    if rows.empty and not faults:
        faults.append("it lists no recording. Add a row for each file.")
    raise_faults(heading, faults)
    owners = dict(zip(rows["path"], rows["subject"], strict=True))
    parts = [part for part, first in later_parts(owners).items() if owners[part] == owners[first]]
    is_part = rows["path"].isin(parts)
    notes = [f"Read as parts of the FIF files that they continue: {some(rows['file'][is_part])}."]
    return _in_order(rows[~is_part]), notes if parts else []


def extra_labels(columns: pd.DataFrame) -> list[dict[str, str]]:
    """Each row's values in columns of the user's own, with one spelling for each value."""
    labels = pd.DataFrame(index=columns.index)
    for name, cells in columns.items():
        if isinstance(name, str) and column_key(name):
            cells = cells.str.normalize("NFC").mask(cells.str.lower().isin(MISSING), "")
            labels[name.strip().lower()] = cells.groupby(cells.str.casefold()).transform("first")
    return list(labels.to_dict("index").values())


def raise_faults(heading: str, faults: list[str]) -> None:
    if faults:
        lines = faults[:MAX_FAULTS_SHOWN]
        if len(faults) > len(lines):
            lines.append(f"and {len(faults) - len(lines):,} more.")
        raise InputError("\n  ".join([f"{heading}:", *lines]))


def _is_header(cells: list[str]) -> bool:
    return not _known_columns(list(cells)).keys().isdisjoint({"file", "subject"})


def _known_columns(header: list[Hashable]) -> dict[str, Hashable]:
    by_key = {column_key(name): name for name in reversed(header)}
    found = {
        column: [by_key[key] for key in (column, *aliases) if key in by_key]
        for column, aliases in COLUMNS.items()
    }
    return {column: names[0] for column, names in found.items() if names}


def _respell(rows: pd.DataFrame) -> None:
    """One spelling for each label. The run `2.0` is `2`; the person `007` stays."""
    for column in rows.columns.drop(["file", "extras"], errors="ignore"):
        rows[column] = rows[column].str.normalize("NFKC").str.replace(r"\s+", " ", regex=True)
    for column in rows.columns.intersection(["session", "run"]):
        labels = rows[column].mask(rows[column].str.lower().isin(MISSING), "")
        whole = labels.str.fullmatch(r"\d{1,9}\.0+|\d(\.\d+)?[eE]\+0\d")
        rows[column] = labels.mask(whole, labels[whole].map(lambda text: f"{float(text):.12g}"))
    for column in rows.columns.intersection(["session", "task"]):
        rows[column] = rows[column].groupby(rows[column].str.casefold()).transform("first")


def _file_faults(rows: pd.DataFrame) -> Iterator[str]:
    first_lines: dict[Path, Hashable] = {}
    for line, file, path in zip(rows.index, rows["file"], rows["path"], strict=True):
        if not file:
            yield f"{line}: the file is missing. Fill it in, or remove the row."
        elif not path.exists():
            yield f"{line}: {file} does not exist. Give its path from the table's folder."
        elif (first := first_lines.setdefault(path.resolve(), line)) != line:
            yield f"{line}: {file} is listed on {first} too. Remove one of them."


def _label_faults(rows: pd.DataFrame) -> Iterator[str]:
    if "subject" not in rows:
        return
    people = rows["subject"]
    for column in rows.columns.intersection(["subject", "session", "run"]):
        empty = rows[column] == ""
        if column != "subject":  # optional, but a person's rows cannot be ordered if only some say
            empty &= ~empty.groupby(people).transform("all")
        for line in rows.index[empty]:
            yield f"{line}: the {column} is missing. Fill it in."
    for _, spellings in people.groupby(people.str.casefold()):
        if len(first := spellings.drop_duplicates()) > 1:
            yield (
                f"{some(first.index)}: the subjects {some(map(repr, first))} differ only in "
                "letter case. Spell them alike, or make them clearly different."
            )


def _in_order(rows: pd.DataFrame) -> list[FileRecording]:
    recordings = [
        FileRecording(
            person=row["subject"],
            session=row.get("session") or "1",
            run=row.get("run", ""),
            task=row.get("task", ""),
            name=row["file"].replace("\\", "/"),
            path=row["path"].absolute(),
            start=moment_in(row.get("session", ""), needs_time=True),
            extras=tuple(row.get("extras", {}).items()),
            simulated=row.get("simulated", "").lower() in ("yes", "true", "1"),
        )
        for row in rows.to_dict("records")
    ]
    sessions = _ranks([recording.session for recording in recordings])
    runs = _ranks([recording.run or recording.name for recording in recordings])
    recordings.sort(
        key=lambda r: (natural_key(r.person), sessions[r.session], runs[r.run or r.name])
    )
    return number_runs(recordings)


def _ranks(labels: list[str]) -> dict[str, int]:
    return {label: rank for rank, label in enumerate(in_time_order(labels))}


def number_runs(recordings: list[FileRecording]) -> list[FileRecording]:
    """A recording without a run gets its place within its session."""
    counts: Counter[tuple[str, str]] = Counter()
    numbered = []
    for recording in recordings:
        sitting = recording.person, recording.session
        counts[sitting] += 1
        numbered.append(replace(recording, run=recording.run or str(counts[sitting])))
    return numbered


FILE_NAME = "participants.tsv"
_ID_KEYS = {"participantid", "participant", "subject", "subjectid", "person"}


def with_participants(
    recordings: list[FileRecording], folder: Path
) -> tuple[list[FileRecording], list[str]]:
    """The recordings with their people's labels, and notes. A faulty table costs only those."""
    path = next((file for file in folder.iterdir() if file.name.lower() == FILE_NAME), None)
    if path is None:
        return recordings, []
    try:
        labels = _labels_by_person(path)
    except InputError as error:
        return recordings, [f"{path.name} was not used: {str(error).replace(str(path), 'it')}"]
    labelled = [
        replace(each, extras=tuple((labels.get(_key(each.person), {}) | dict(each.extras)).items()))
        for each in recordings
    ]
    absent = dict.fromkeys(each.person for each in recordings if _key(each.person) not in labels)
    return labelled, [f"{path.name} does not list {some(absent)}."] if absent else []


def _labels_by_person(path: Path) -> dict[str, dict[str, str]]:
    rows = read_text_table(path, is_header=lambda cells: bool(_id_columns(cells))).frame
    if not (found := _id_columns(list(rows))):
        raise InputError("it has no column participant_id.")
    people = rows[found[0]].map(_key)
    if people.duplicated().any():
        raise InputError(f"it lists {some(rows[found[0]][people.duplicated()])} twice.")
    return dict(zip(people, extra_labels(rows.drop(columns=found[0])), strict=True))


def _id_columns(header: list) -> list:
    return [name for name in header if column_key(name) in _ID_KEYS]


def _key(person: str) -> str:
    return person.casefold().removeprefix("sub-")
