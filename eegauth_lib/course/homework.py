"""The students' copy of the course, without solutions and with nbgrader's marks on its cells."""

import re
import unicodedata
import zlib
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell

from .._utils.text_tables import column_key, read_text_table
from ..errors import InputError
from .exercises import exercises_of
from .parameters import set_parameters

MOST_STUDENTS = 1000
STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
#: The headers of a class list's column of students, the best first.
ID_HEADERS = ("id", "studentid", "username", "student", "students", "name", "names")
_FOLDED_ANSWER = re.compile(r"<details><summary>Answer</summary>.*?</details>\s*", re.DOTALL)
_ABOUT_SOLUTIONS = "The solution is folded beneath it: click to open it."


def students_copy(original: Path, **parameters: object) -> nbformat.NotebookNode:
    notebook = nbformat.read(original, as_version=4)
    set_parameters(notebook, parameters)
    for number, (turn, solution) in enumerate(exercises_of(notebook), 1):
        turn.source += f"\n\n{STUB}"
        turn.metadata.nbgrader = _marks(f"answer-{number}", solution=True)
        test = new_code_cell(
            f"from eegauth_lib.course import check\n\ncheck({int(original.name[:2])}, {number})",
            id=solution.id,
        )
        test.metadata.nbgrader = _marks(f"check-{number}", grade=True, locked=True, points=1)
        notebook.cells[notebook.cells.index(solution)] = test
    for cell in notebook.cells:
        cell.source = _FOLDED_ANSWER.sub("", cell.source).replace(
            _ABOUT_SOLUTIONS, "The cell beneath it checks your answer."
        )
    notebook.cells = [c for c in notebook.cells if c.source and not c.source.startswith("answer(")]
    return notebook


def read_students(given: str) -> list[str]:
    """From a number of students, or a class list: a table, or a name on each line."""
    if given.isdecimal():
        count = min(int(given), MOST_STUDENTS + 1)
        names = [f"student-{number:0{len(given)}}" for number in range(1, count + 1)]
    elif (path := Path(given).expanduser()).is_file():
        names = _class_list(path)
    else:
        raise InputError(f"{given} is neither a number of students nor a file that lists them.")
    if not 1 <= len(names) <= MOST_STUDENTS:
        raise InputError(f"Give from 1 to {MOST_STUDENTS:,} students.")
    seen = set()
    for name in names:
        if not re.fullmatch(r"[^\W_][\w .@'-]{0,79}", name) or name.endswith("."):
            raise InputError(f"{name!r} cannot name a folder. List the students by their IDs.")
        if name.casefold() in seen:
            raise InputError(f"{given} lists {name} twice. List the students by their IDs.")
        seen.add(name.casefold())
    return names


def seed_of(student: str, seed: int) -> int:
    """From the name alone, so that it stays when the class list changes."""
    return zlib.crc32(f"{seed} {student.casefold()}".encode()) % 10**9


def _class_list(path: Path) -> list[str]:
    table = read_text_table(
        path,
        is_header=lambda cells: not set(map(column_key, cells)).isdisjoint(ID_HEADERS),
        max_rows=MOST_STUDENTS + 1,
    )
    columns = {column_key(header): header for header in table.frame}
    known = [columns[key] for key in ID_HEADERS if key in columns]
    if not known and len(columns) > 1:
        raise InputError(f"{path} has several columns. Head that of the students `id` or `name`.")
    cells = table.frame[known[0]] if known else table.frame.iloc[:, 0]
    return [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells]


def _marks(name: str, **marks: object) -> dict[str, object]:
    plain = dict.fromkeys(("grade", "solution", "locked", "task"), False)
    return {"schema_version": 3, "grade_id": name} | plain | marks
