"""The one reader of users' delimited text: recordings tables, headset exports and score files."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_high, mode
from typing import TextIO

import numpy as np
import pandas as pd
from pyarrow import ArrowInvalid, py_buffer
from pyarrow import csv as arrow

from ..errors import InputError

SEPARATORS = "\t;,|"  # or, failing these, spaces
HEAD_LINES = 100  # the header must lie within these
MAX_COLUMNS = 2048
MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none")

Cells = list[str]


@dataclass
class TextTable:
    """A table without its empty rows. The frame's index is the line number in the file."""

    name: str
    frame: pd.DataFrame  # columns: the header's cells, or 0, 1, 2... where there is no header
    has_header: bool
    preamble: str  # the lines above the table
    separator: str

    def with_rows(self, rows: pd.Series | slice) -> "TextTable":
        return replace(self, frame=self.frame[rows])

    def numbers(self, column: Hashable) -> np.ndarray:
        """A column as floats, with a decimal point or comma. Empty cells are NaN."""
        cells = self.frame[column]
        if cells.dtype.kind in "bif":
            return cells.to_numpy(float)
        cells = cells.fillna("").astype(str).str.strip().str.replace("−", "-")

        # Only beside semicolons, and with no point in the column, is 1,234 surely a fraction.
        with_comma = cells[cells.str.contains(",")]
        is_unclear = self.separator != ";" or cells.str.contains(r"\.").any()
        if is_unclear and set(with_comma.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}")) == {True}:
            advice = "Save the file with decimal points and no thousands separators."
            raise self._fault(with_comma, f"has a comma for decimals or thousands. {advice}")

        ungrouped = cells.str.replace(r"(\d),(\d{3}\.)|(\d)\.(\d{3},)", r"\1\2\3\4", regex=True)
        values = pd.to_numeric(ungrouped.str.replace(",", "."), errors="coerce")
        wrong = cells[values.isna() & ~cells.str.lower().isin(MISSING)]
        if len(wrong):
            raise self._fault(wrong, "is not a number. Correct or remove that line.")
        return values.to_numpy(float)

    def _fault(self, cells: pd.Series, cause: str) -> InputError:
        line, cell = next(iter(cells.items()))
        return InputError(
            f"{self.name}, line {line}: {cell[:40]!r} in column '{cells.name}' {cause}"
        )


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
    late_column: str = "",
) -> TextTable:
    """Read UTF-8 text, whatever its separator, title lines and empty rows.

    The header is the fullest line whose cells satisfy `is_header`. Without one, the table starts at
    the first line of the usual width. Cells stay text (`007` and `NA` too; an empty cell is "")
    unless `numeric(column)` is true; fetch those columns with `TextTable.numbers`. A column beyond
    the header is refused, unless it goes on to the end and `late_column` names it.
    """
    name = name or ("The file" if isinstance(source, bytes) else str(source))
    binary = io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb")  # noqa: SIM115
    try:
        with io.TextIOWrapper(binary, "utf-8-sig") as text:
            head = text.readlines(2**18)[:HEAD_LINES]
            if "\0" in "".join(head):
                raise UnicodeError
            if not "".join(head).strip():
                raise InputError(f"{name} is empty. Check that it was saved or copied completely.")
            separator, start, header = _layout(head, is_header)
            width = max(len(_split(line, separator)) for line in head[start:])
            if width > MAX_COLUMNS:
                raise InputError(
                    f"{name} has over {MAX_COLUMNS:,} columns. Save one row for each sample or "
                    "record."
                )
            columns = _column_names(header, max(width, len(header) + 1))  # with room for a late one
            as_text = [at for at, column in enumerate(columns) if not numeric(column)]
            n_above = start + bool(header)
            frame = _read_rows(text, separator, n_above, len(columns), as_text, max_rows)
    except UnicodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).split("C error:")[-1].strip()
        raise InputError(f"{name} is not a regular table ({cause}). Correct that line.") from None

    frame.index += n_above + 1
    for at in as_text:
        frame[at] = frame[at].str.strip().replace("", None)
    frame = frame.dropna(how="all")
    if header:
        beyond = frame.iloc[:, len(header) :].notna()
        extra = beyond.iloc[:-1, 0]  # the last row may be cut short
        if late_column and extra.is_monotonic_increasing and extra.any():
            columns[len(header)] = late_column
            beyond = beyond.iloc[:, 1:]
        if len(overlong := frame.index[beyond.any(axis=1)]):
            raise InputError(
                f"{name}, line {overlong[0]}: more cells than the header has names. Use decimal "
                "points, and put quotes around any value that contains the separator."
            )
    frame[as_text] = frame[as_text].fillna("")
    named = [column for column in columns if isinstance(column, str)]
    frame = frame.set_axis(columns, axis=1)[named or columns]
    return TextTable(name, frame, bool(header), "".join(head[:start]), separator)


def _read_rows(
    text: TextIO, separator: str, n_above: int, width: int, as_text: list[int], max_rows: int | None
) -> pd.DataFrame:
    """A row for each line. Arrow parses on all cores, but takes only even rows of numbers."""
    if not as_text and not max_rows and separator != " ":  # each space would begin a column
        text.seek(0)
        with suppress(ArrowInvalid):
            frame = arrow.read_csv(
                py_buffer(text.buffer.read()),
                arrow.ReadOptions(skip_rows=n_above, autogenerate_column_names=True),
                arrow.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                arrow.ConvertOptions(
                    column_types={f"f{at}": "float64" for at in range(width)}, null_values=[""]
                ),
            ).to_pandas()
            return frame.rename(columns=frame.columns.get_loc).reindex(columns=range(width))
    text.seek(0)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            text,
            sep=separator.replace(" ", r"\s+"),
            names=range(width),
            index_col=False,
            skiprows=n_above,
            nrows=max_rows,
            dtype=dict.fromkeys(as_text, str),
            keep_default_na=False,
            na_values="",
            skip_blank_lines=False,
            skipinitialspace=True,
        )


def _layout(head: list[str], is_header: Callable[[Cells], bool]) -> tuple[str, int, Cells]:
    """The separator, the table's first line, and the header's cells if it has one."""
    lines = {number: line for number, line in enumerate(head) if line.strip()}
    body = [line.strip() for line in lines.values()][len(lines) // 2 :]  # well below any title
    usual = [mark for mark in SEPARATORS + " " if 2 * sum(mark in x for x in body) > len(body)]
    marks = [mark for mark in usual if mark != " "] or usual or [","]
    layouts = [(mark, *_start(lines, mark, is_header)) for mark in marks]
    return next((layout for layout in layouts if len(layout[2]) > 1), layouts[0])


def _start(
    lines: dict[int, str], separator: str, is_header: Callable[[Cells], bool]
) -> tuple[int, Cells]:
    rows = {number: _split(line.removeprefix("# "), separator) for number, line in lines.items()}
    usual_width = mode([*map(len, rows.values())][len(rows) // 2 :])
    filled = {number: sum(map(bool, cells)) for number, cells in rows.items()}
    half = median_high(filled.values()) / 2
    full = [number for number in rows if filled[number] > half]
    regular = [number for number in full if len(rows[number]) == usual_width]
    plain = [number for number in full if not lines[number].startswith(("# ", "%"))]

    # A title or a comment may pass for a header, but fits the table less well.
    if headers := [number for number in sorted({*regular, *plain}) if is_header(rows[number])]:
        start = max(headers, key=lambda number: (number in regular, filled[number]))
        return start, rows[start]
    return next((number for number in regular if lines[number][0] not in "#%"), 0), []


def _split(line: str, separator: str) -> Cells:
    line = line.strip() if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _column_names(header: Cells, width: int) -> list[Hashable]:
    """Unnamed columns go by position, and a repeated name gains a suffix: `C3`, `C3 (2)`."""
    names: list[Hashable] = list(range(width))
    for at, cell in enumerate(header):
        if cell:
            names[at] = f"{cell} ({header[: at + 1].count(cell)})" if cell in names else cell
    return names
