"""What a `participants.tsv` says of each person."""

from dataclasses import replace
from pathlib import Path

from .._io.text_tables import column_key, read_text_table
from ..errors import InputError
from .ordering import some
from .recording import FileRecording
from .table import extra_labels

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
