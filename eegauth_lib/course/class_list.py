"""The students of a class, from a lecturer's list, and the seed of each."""

import re
import unicodedata
import zlib
from pathlib import Path

from .._utils.text_tables import column_key, read_text_table
from ..errors import InputError

MOST_STUDENTS = 1000
#: What a column of students may be headed, as a `column_key`, the best first.
HEADERS = (
    "id|studentid",
    "username",
    "students?|names?",
    "idnumber|studentnumber|matrikelnummer|学号|學號",
    "(full|student)names?|nom|nombre|姓名|名字|氏名|नम|الاسم",  # a key has no vowel marks
    "firstname|givenname|vorname|prénom",
    "email(address)?",
)
FAMILY_NAME = "lastname|surname|familyname|nachname|nomdefamille"
NOT_STUDENTS = ("pointspossible", "total")  # rows of a table of marks
SEPARATOR = r"[\t;|]|,(?! )"  # a comma with a space is part of a name: "Curie, Marie"


def read_students(given: str) -> list[str]:
    """Names for folders, from a number of students or a class list: a table, or a name a line."""
    if given.isdecimal():
        count = min(int(given), MOST_STUDENTS + 1)
        names = [f"student-{number:0{len(given)}}" for number in range(1, count + 1)]
    elif (path := Path(given).expanduser()).is_file():
        names = list(map(_folder_name, _listed(path)))
    else:
        raise InputError(f"{given} is neither a number of students nor a file that lists them.")
    if not 1 <= len(names) <= MOST_STUDENTS:
        raise InputError(f"Give from 1 to {MOST_STUDENTS:,} students.")
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise InputError(f"{given} lists {name} twice. List the students by their IDs.")
        seen.add(name.casefold())
    return names


def seed_of(student: str, seed: int) -> int:
    """From the name alone, so that it stays when the class list changes."""
    return zlib.crc32(f"{seed} {student.casefold()}".encode()) % 10**9


def _listed(path: Path) -> list[str]:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    names: list[str] = []
    for line in text.splitlines():
        line = line.strip().strip(",;")
        cells = re.split(SEPARATOR, line)
        if _is_header([cell.split(",")[0] for cell in cells]):
            if len(cells) > 1 or "," in line:
                return _best_column(path)
            names = []  # what came before was a title
        elif line.strip('",; ') and not line.startswith("#"):
            names.append(line)
    if any(re.search(SEPARATOR, name) for name in names):
        raise InputError(f"{path} has several columns. Head that of the students `id` or `name`.")
    return names


def _is_header(cells: list[str]) -> bool:
    return any(re.fullmatch("|".join([*HEADERS, FAMILY_NAME]), column_key(c)) for c in cells)


def _best_column(path: Path) -> list[str]:
    """The first that names everybody. Moodle's ID numbers, say, are often left empty."""
    table = read_text_table(path, is_header=_is_header).frame.rename(columns=column_key)
    table = table[~table.map(column_key).isin(NOT_STUDENTS).any(axis=1)]
    family = table.filter(regex=f"^({FAMILY_NAME})$").sum(axis=1).replace(0, "")
    for header in HEADERS:
        for _, names in table.filter(regex=f"^({header})$").items():
            if all(names):
                return list(names + " " + family if "firstname" in header else names)
    raise InputError(f"{path} has no column `id` or `name` that is filled in for every student.")


def _folder_name(name: str) -> str:
    """Without what Windows forbids, unseen marks of direction, and commas, which would break
    nbgrader's table of marks."""
    plain = re.sub(r'[,<>:"/\\|?*\x00-\x1f\u200e\u200f\u202a-\u202e]', " ", name)
    plain = " ".join(unicodedata.normalize("NFC", plain).split()).rstrip(". ")
    if plain[:1] in "." or len(plain.encode()) > 255:
        raise InputError(f"{name!r} cannot name a folder. List the students by their IDs.")
    return plain
