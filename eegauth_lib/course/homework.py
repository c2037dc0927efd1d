"""The students' copy of the course, without solutions and with nbgrader's marks on its cells."""

import re
import unicodedata
import zlib
from pathlib import Path

from nbformat import NotebookNode

from .._utils.text_tables import column_key, read_text_table
from ..errors import InputError
from .catalogue import exercises_of, read_notebook, set_parameters

MOST_STUDENTS = 1000
STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
#: The headers of a class list's column of students, the best first.
ID_HEADERS = ("id", "studentid", "username", "student", "students", "name", "names")
FOLDED_ANSWER = r"(?s)<details><summary>Answer</summary>.*?</details>\s*"
NO_MARKS = {"schema_version": 3, "grade": False, "solution": False, "locked": False, "task": False}


def students_copy(original: Path, **parameters: object) -> NotebookNode:
    """The notebook with a stub in each exercise, and a check in place of each solution."""
    notebook = read_notebook(original)
    set_parameters(notebook, parameters)
    for number, (_, task, cell) in enumerate(exercises_of(notebook), 1):
        task.source += f"\n\n{STUB}"
        task.metadata.nbgrader = dict(NO_MARKS, grade_id=f"answer-{number}", solution=True)
        cell.source = (
            f"from eegauth_lib.course import check\n\ncheck({int(original.name[:2])}, {number})"
        )
        marks = dict(NO_MARKS, grade_id=f"check-{number}", grade=True, locked=True, points=1)
        cell.metadata = {"nbgrader": marks}
    for cell in notebook.cells:
        cell.source = re.sub(FOLDED_ANSWER, "", cell.source).replace(
            "The solution is folded beneath it: click to open it.",
            "The cell beneath it checks your answer.",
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
        is_header=lambda cells: any(column_key(cell) in ID_HEADERS for cell in cells),
        max_rows=MOST_STUDENTS + 1,
    ).frame
    columns = {column_key(header): table[header] for header in table}
    known = [columns[key] for key in ID_HEADERS if key in columns]
    if not known and len(columns) > 1:
        raise InputError(f"{path} has several columns. Head that of the students `id` or `name`.")
    names = known[0] if known else table.iloc[:, 0]
    return [" ".join(unicodedata.normalize("NFC", name).split()) for name in names]
