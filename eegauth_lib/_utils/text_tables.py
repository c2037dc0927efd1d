"""The one reader of users' delimited text: recordings tables, headset exports and score files."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import median_high, mode
from typing import TextIO

import numpy as np
import pandas as pd

from ..errors import InputError

SEPARATORS = ("\t", ";", ",", "|", " ")
HEAD_LINES = 100  # the header must lie within these
MAX_COLUMNS = 4096
MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none")

Cells = list[str]


@dataclass(frozen=True)
class TextTable:
    """A table without its empty rows. The frame's index is the line number in the file."""

    name: str
    frame: pd.DataFrame  # columns: the header's cells, or 0, 1, 2... where there is no header
    has_header: bool
    preamble: str  # the lines above the table
    separator: str

    def with_rows(self, mask: np.ndarray | slice) -> "TextTable":
        return replace(self, frame=self.frame[mask])

    def overlong(self, line: Hashable) -> InputError:
        return InputError(
            f"{self.name}, line {line}: more cells than the header has names. Use decimal points, "
            "and put quotes around any value that contains the separator."
        )

    def numbers(self, column: Hashable) -> np.ndarray:
        """A column as floats, with a decimal point or comma. Empty cells are NaN."""
        cells = self.frame[column]
        if pd.api.types.is_numeric_dtype(cells):
            return cells.to_numpy(float)
        cells = cells.fillna("").astype(str).str.strip().str.replace("−", "-")
        cells = cells.mask(cells.str.lower().isin(MISSING))
        values = pd.to_numeric(self._with_decimal_points(cells, column), errors="coerce")
        wrong = cells[values.isna() & cells.notna()]
        if len(wrong):
            raise InputError(
                f"{self.name}, line {wrong.index[0]}: {wrong.iloc[0][:40]!r} in column "
                f"{column!r} is not a number. Correct or remove that line."
            )
        return values.to_numpy(float)

    def _with_decimal_points(self, cells: pd.Series, column: Hashable) -> pd.Series:
        has_comma = cells.str.contains(",", regex=False, na=False)
        with_comma = cells[has_comma]
        if with_comma.empty:
            return cells
        if with_comma.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?").all():
            has_point = cells.str.contains(".", regex=False, na=False)
            is_european = self.separator == ";"  # as spreadsheets save where commas mark decimals
            if (has_point & has_comma if is_european else has_point).any():
                return cells.str.replace(",", "")
            if has_point.any() or not is_european:
                raise InputError(
                    f"{self.name}, line {with_comma.index[0]}: the comma in "
                    f"{with_comma.iloc[0]!r} (column {column!r}) could mark decimals or thousands. "
                    "Save the file with decimal points and no thousands separators."
                )
        grouped = cells.str.fullmatch(r"[-+]?\d{1,3}(\.\d{3})+,\d*", na=False)
        return cells.mask(grouped, cells.str.replace(".", "")).str.replace(",", ".")


def column_key(name: Hashable) -> str:
    """A column's name without letter case, spaces or punctuation: `File Name` is `filename`."""
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def read_text_table(
    source: str | Path | bytes,
    *,
    is_header: Callable[[Cells], bool],
    numeric: Callable[[Hashable], bool] = lambda column: False,
    name: str | None = None,
    max_rows: int | None = None,
    late_column: bool = False,
) -> TextTable:
    """Read UTF-8 text, whatever its separator, title lines and empty rows.

    The header is the fullest line whose cells satisfy `is_header`. Without one, the table starts at
    the first line of the usual width. Cells stay text (`007` and `NA` too; an empty cell is "")
    unless `numeric(column)` is true; fetch those columns with `TextTable.numbers`. With
    `late_column`, rows may have one cell beyond the header, which goes by its position.
    """
    name = name or ("The file" if isinstance(source, bytes) else str(source))
    try:
        with _open(source) as text:
            head = _head(text, name)
        separator, start, header = _layout(head, is_header)
        width = max(len(_split(line, separator)) for line in head[start:])
        if width > MAX_COLUMNS:
            raise InputError(f"{name} has over {MAX_COLUMNS:,} columns. Save one record to a row.")
        width = max(width, len(header) + late_column) if header else width
        columns = _column_names(header, width)
        first_row = start + bool(header)
        as_text = [position for position, column in enumerate(columns) if not numeric(column)]
        mixed_types = warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning)
        with _open(source) as text, mixed_types:  # `numbers` deals with them
            frame = pd.read_csv(
                text,
                sep=r"\s+" if separator == " " else separator,
                names=range(width),
                index_col=False,
                skiprows=first_row,
                nrows=max_rows,
                dtype=dict.fromkeys(as_text, str),
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).split("C error:")[-1].strip()
        raise InputError(f"{name} is not a regular table ({cause}). Correct that line.") from None
    frame.index += first_row + 1
    frame = _tidy(frame, as_text).set_axis([columns[position] for position in frame], axis=1)
    table = TextTable(name, frame, bool(header), "".join(head[:start]), separator)
    return _without_unnamed_columns(table, len(header), late_column) if header else table


def _open(source: str | Path | bytes) -> TextIO:
    if isinstance(source, bytes):
        return io.TextIOWrapper(io.BytesIO(source), encoding="utf-8-sig")
    return open(source, encoding="utf-8-sig")


def _head(text: TextIO, name: str) -> list[str]:
    head = list(islice(iter(lambda: text.readline(2**20), ""), HEAD_LINES))
    if any("\0" in line for line in head):
        raise InputError(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8'.")
    if not any(line.strip() for line in head):
        raise InputError(f"{name} is empty. Check that it was saved or copied completely.")
    return head


def _split(line: str, separator: str) -> Cells:
    line = line.strip() if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _layout(head: list[str], is_header: Callable[[Cells], bool]) -> tuple[str, int, Cells]:
    """The separator, the table's first line, and the header's cells if it has one."""
    lines = {number: line for number, line in enumerate(head) if line.strip()}
    body = list(lines.values())[len(lines) // 2 :]  # well below any title
    marks = [mark for mark in SEPARATORS if 2 * sum(mark in x.strip() for x in body) > len(body)]
    marks = [mark for mark in marks if mark != " "] or marks or [","]
    layouts = [(mark, *_start(lines, mark, is_header)) for mark in marks]
    return next((layout for layout in layouts if len(layout[2]) > 1), layouts[0])


def _start(
    lines: dict[int, str], separator: str, is_header: Callable[[Cells], bool]
) -> tuple[int, Cells]:
    rows = {number: _split(line.removeprefix("# "), separator) for number, line in lines.items()}
    usual_width = mode(map(len, list(rows.values())[len(rows) // 2 :]))
    filled = {number: sum(map(bool, cells)) for number, cells in rows.items()}
    usual_filled = median_high(filled.values())
    full = [number for number in rows if 2 * filled[number] > usual_filled]
    regular = [number for number in full if len(rows[number]) == usual_width]
    comments = {number for number, line in lines.items() if line.startswith(("# ", "%"))}

    # A title or a comment may pass for a header, but fits the table less well.
    headers = [n for n in full if (n in regular or n not in comments) and is_header(rows[n])]
    if headers:
        start = max(headers, key=lambda number: (number in regular, filled[number]))
        return start, rows[start]
    return next((n for n in regular if not lines[n].startswith(("#", "%"))), 0), []


def _column_names(header: Cells, width: int) -> list[Hashable]:
    """Unnamed columns go by position, and a repeated name gains a suffix: `C3`, `C3 (2)`."""
    seen: Counter[str] = Counter()
    names: list[Hashable] = []
    for position, cell in enumerate(header + [""] * (width - len(header))):
        seen[cell] += 1
        names.append(
            position if not cell else cell if seen[cell] == 1 else f"{cell} ({seen[cell]})"
        )
    return names


def _tidy(frame: pd.DataFrame, as_text: list[int]) -> pd.DataFrame:
    """Strip the text cells, and drop the empty rows."""
    filled = frame.drop(columns=as_text).notna().any(axis=1)
    for position in as_text:
        frame[position] = frame[position].fillna("").str.strip()
        filled |= frame[position] != ""
    return frame if filled.all() else frame[filled]


def _without_unnamed_columns(table: TextTable, header_width: int, late_column: bool) -> TextTable:
    beyond = table.frame.iloc[:, header_width:]
    filled = beyond.notna() & (beyond != "")
    if len(overlong := filled.index[filled.iloc[:, int(late_column) :].any(axis=1)]):
        raise table.overlong(overlong[0])
    named = [column for column in table.frame if isinstance(column, str)]
    return replace(table, frame=table.frame[[*named, *filled.columns[filled.any()]]])
