"""Any system's scores as a score table: delimited text, bob's and PyEER's formats, or Parquet."""

import io
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .._utils.text_tables import TextTable, column_key, read_text_table
from ..constants import FLOOR_SCORE, WEIGHT
from ..errors import InputError
from .bootstrap import CAUTION
from .index import decide, labelled, stored_decisions
from .score_layouts import (
    HEADERS,
    LABELS,
    OPPOSITES,
    Layout,
    by_header,
    by_position,
    is_header,
    is_heading,
    is_list,
    may_have_decimal_commas,
    side_of,
)

MAX_ROWS, MAX_PEOPLE, MAX_MODELS = 30_000_000, 10_000, 24
NUMBERS = ("score", "threshold", WEIGHT)
ROLES = ("claimed", "actual")
YES = ("true", "yes", "1", "1.0")
#: As `SimulatedCohort` names its people. Unlike `attrs`, names survive a CSV file.
SIMULATED_NAME = r"sim\d\d+"
WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")
#: A title and empty rows may add this many lines to a file that is just within the limit.
SPARE_LINES = 1000

#: What a study's scores.parquet says of itself.
FACTS = {
    "description": str,
    "simulated": bool,
    "seed": int,
    "trial_seconds": float,
    "protocol": str,
    "passwords": dict,
}

Content = str | Path | bytes


class LonelyListError(InputError):
    """One half of a pair of files, whose other half is missing."""


def read_scores(
    source: Content | pd.DataFrame,
    name: str | None = None,
    max_rows: int = MAX_ROWS,
    beside: Mapping[str, Content] | None = None,
) -> pd.DataFrame:
    """Read any system's scores as a score table.

    A column headed distance is negated, so that higher is more alike. A missing score is an
    attempt that could not be used: a rejection if genuine, and otherwise left out.

    Parameters
    ----------
    source
        A file's path, or its bytes: delimited text, bob's or PyEER's format, or Parquet. Of a pair
        such as genuine.txt and impostor.txt, give either. A DataFrame is read as a file with its
        columns would be, and also keeps its other columns.
    name
        The file's name, by default that in the path. Give it with bytes.
    max_rows
        A file with more scores is refused.
    beside
        Paths or bytes by file name, among which the other half of a pair is looked for. By default
        it is looked for in the same folder.

    Returns
    -------
    DataFrame
        A row per attempt, with `model`, `kind` and `score`, and with `claimed` and `actual` if the
        file names people. `attrs["format"]` says how the file was read, and `attrs["notes"]` what a
        reader should know. `attrs["simulated"]` is true if a column `simulated` says so or,
        without one, if the scores are a simulated study's or have its names, such as sim01.

    Examples
    --------
    >>> scores[["claimed", "actual", "score"]].to_csv("mine.csv", index=False)
    >>> list(evaluation.read_scores("mine.csv"))
    ['claimed', 'actual', 'score', 'kind', 'model']
    """
    if isinstance(source, pd.DataFrame):
        name = name or "scores"
        table, (columns, words) = _read_frame(source, name)
    else:
        source = source if isinstance(source, bytes) else Path(source).expanduser()
        name = name or Path(str(source)).name
        table, (columns, words) = _read_file(source, name, max_rows, beside)
    place = f"{name}, {table.index.name or 'line'}"
    model = table.attrs.get("model", Path(name).stem)
    attrs: dict = {
        key: value for key, value in table.attrs.items() if type(value) is FACTS.get(key)
    }
    attrs |= {"format": words, "notes": []}
    table.attrs = {}  # or pandas would copy them at every step
    is_negated = "distance" in column_key(columns.get("score"))
    if is_negated or "accepted" in table:  # otherwise only the scores can tell
        attrs["holds_distances"] = is_negated

    _check_rows(len(table), name, max_rows)
    _check_cells(table, name, place)
    missing = table["score"].isna()
    if missing.any():
        attrs["notes"].append(
            f"{missing.sum():,} attempt(s) have no score (first: {place} {missing.idxmax()}). "
            "Genuine ones count as locked out, and impostors' are left out."
        )
    if "label" in table:
        table["kind"] = _kinds_by_label(table.pop("label"), place)
        attrs["notes"].append(CAUTION)
    else:
        table = _with_shared_names(table, name)
        table["kind"] = _kinds_by_name(table)
        if table["actual"].str.fullmatch(SIMULATED_NAME).all():
            attrs.setdefault("simulated", True)
    if "simulated" in table:
        attrs["simulated"] = bool(table.pop("simulated").str.lower().isin(YES).any())
    if "model" not in table:
        table = labelled(table, model=model)
    table = table[~missing | (table["kind"] == "genuine")].reset_index(drop=True)
    table = table.fillna({"score": FLOOR_SCORE})
    _check_models(table, name)
    table = flip(table) if is_negated else decide(table)
    table.attrs = attrs
    return table


def flip(scores: pd.DataFrame) -> pd.DataFrame:
    """Negate lower-is-better scores and their thresholds. Unusable attempts stay at the floor."""
    negated = -scores.filter(["score", "threshold"])
    negated["score"] = negated["score"].mask(scores["score"] == FLOOR_SCORE, FLOOR_SCORE)
    return decide(scores.assign(**negated))


def partners_of(name: str, files: Mapping[str, Content]) -> list[str]:
    """Among `files`, those named as its other half, as impostor.txt is of genuine.txt."""
    side, rest = side_of(name)
    return [other for other in sorted(files) if side_of(other) == (OPPOSITES.get(side), rest)]


def is_half_of_a_pair(source: Content, name: str) -> bool:
    try:
        return bool(side_of(name)[0]) and is_list(_head(source, name))
    except (InputError, OSError):  # reported when it is opened
        return False


def _read_file(
    source: Path | bytes, name: str, max_rows: int, beside: Mapping[str, Content] | None
) -> tuple[pd.DataFrame, Layout]:
    if name.lower().endswith(WORKBOOKS):
        raise InputError(f"{name} is a workbook. Save its sheet of scores as a CSV file.")
    if isinstance(source, Path) and not source.is_file():
        raise InputError(f"{name} cannot be read: there is no such file. Check its path.")
    if name.lower().endswith(".parquet"):
        return _read_frame(_read_parquet(source, name, max_rows), name)
    if is_list(head := _head(source, name)):
        return _read_pair(source, name, max_rows, beside)
    columns, words = by_header(list(head.frame), name) if head.has_header else by_position(head)
    return _read_text(source, name, max_rows, columns), (columns, words)


def _head(source: Content, name: str) -> TextTable:
    return read_text_table(source, is_header=is_header, name=name, max_rows=1000)


def _read_text(
    source: Content, name: str, max_rows: int, columns: Mapping[str, object]
) -> pd.DataFrame:
    _count_lines(source, name, max_rows)
    numeric = [columns.get(column) for column in NUMBERS]
    text = read_text_table(source, is_header=is_header, numeric=numeric.__contains__, name=name)
    table = pd.DataFrame(index=text.frame.index)
    for column, header in columns.items():
        is_number = column in NUMBERS
        table[column] = text.numbers(header) if is_number else text.frame[header].astype("category")
    if "trial" in table:  # numbered trials keep their numbers, and others count up as they appear
        trials = table["trial"]
        numbers = pd.to_numeric(trials.cat.categories, errors="coerce")
        table["trial"] = trials.factorize()[0] if numbers.hasnans else numbers[trials.cat.codes]
    return table


def _read_pair(
    source: Content, name: str, max_rows: int, beside: Mapping[str, Content] | None
) -> tuple[pd.DataFrame, Layout]:
    """PyEER's two files."""
    if beside is None and isinstance(source, Path):  # a link must not lead out of the folder
        home = source.parent.resolve()
        beside = {file.name: file for file in home.iterdir() if file.resolve().parent == home}
    if not beside or not (partners := partners_of(name, beside)):
        raise LonelyListError(
            f"{name} holds attempts of one kind. It needs its partner beside it, as genuine.txt "
            "needs impostor.txt."
        )
    if len(partners) > 1:
        raise InputError(f"{name} could pair with {' or '.join(partners)}. Keep only one there.")
    files = {**beside, name: source}
    side, rest = side_of(name)
    genuine, impostor = (name, *partners) if LABELS[side] == "genuine" else (*partners, name)
    table = pd.concat(_read_list(files[file], file, max_rows) for file in (genuine, impostor))
    table.attrs["model"] = rest.rpartition(" ")[0] or "scores"
    words = f"PyEER's two files: genuine scores in {genuine}, and impostors' in {impostor}"
    return table.astype({"label": "category"}), ({}, words)


def _read_list(source: Content, name: str, max_rows: int) -> pd.DataFrame:
    """One of PyEER's files. A line's last number is a score."""
    _count_lines(source, name, max_rows)
    text = read_text_table(source, is_header=lambda cells: False, name=name)
    cells = text.frame.loc[:, (text.frame != "").any()]  # a line may end in a separator
    if is_heading(cells.iloc[0, -1]):
        cells = cells[1:]
    scores = cells.iloc[:, -1]
    if cells.shape[1] == 2 and may_have_decimal_commas(replace(text, frame=cells)):
        scores = cells.iloc[:, 0] + "." + scores
    numbers = replace(text, frame=scores.to_frame("score")).numbers("score")
    return pd.DataFrame({"score": numbers, "label": side_of(name)[0]}, cells.index)


def _read_parquet(source: Content, name: str, max_rows: int) -> pd.DataFrame:
    stream = io.BytesIO(source) if isinstance(source, bytes) else source
    try:
        metadata = pq.read_metadata(stream)
        _check_rows(metadata.num_rows, name, max_rows)
        headers = metadata.schema.names
        columns, _ = by_header(headers, name)
        known = None if "llr" in headers else list(columns.values())  # a study's keep their labels
        return pd.read_parquet(stream, columns=known)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, TypeError) as error:
        raise InputError(
            f"{name} is not a Parquet table of scores ({error}). Save it again."
        ) from None


def _read_frame(frame: pd.DataFrame, name: str) -> tuple[pd.DataFrame, Layout]:
    columns, words = by_header(list(frame), name)
    table = frame.drop(columns=[*HEADERS, *columns.values()], errors="ignore")
    for column, header in columns.items():
        try:
            if column in NUMBERS:
                table[column] = frame[header].astype(float)
            elif column == "trial":
                table[column] = frame[header]
            else:
                table[column] = frame[header].astype("category").cat.rename_categories(str)
        except (ValueError, TypeError) as error:
            raise InputError(f"{name}: {header} cannot be read ({error}). Correct it.") from None
    if "accepted" in table and columns["score"] == "score":
        stored_decisions(table)  # refuses new scores beside the decisions of old ones
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row")), (columns, words)


def _count_lines(source: Content, name: str, max_rows: int) -> None:
    """Counting is far quicker than parsing, so a file past the limit is refused at once."""
    lines = -SPARE_LINES
    with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as file:
        while block := file.read(2**22):
            end = ord("\n" if b"\n" in block else "\r")
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == end))
            _check_rows(lines, name, max_rows)


def _check_rows(n_rows: int, name: str, max_rows: int) -> None:
    if n_rows > max_rows:
        raise InputError(f"{name} has over {max_rows:,} scores. Split it, or take a sample.")


def _check_cells(table: pd.DataFrame, name: str, place: str) -> None:
    if table.empty:
        raise InputError(f"{name} has no scores below its header. Give it a row per attempt.")
    if (table["score"].dropna() == FLOOR_SCORE).all():
        raise InputError(f"{name} has no usable score: its score column is empty. Fill it in.")
    faults = {
        f"there is no {column}. Fill it in": cells.isna() | (cells == "")
        for column, cells in table.filter([*ROLES, "model", "threshold"]).items()
    }
    for column, cells in table.filter(NUMBERS).items():
        faults[f"the {column} is infinite. Give a finite one"] = np.isinf(cells)
    if WEIGHT in table:
        faults[f"the {WEIGHT} is not above 0. Correct it"] = ~(table[WEIGHT] > 0)
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"{place} {rows.idxmax()}: {fault}, or remove that attempt.")


def _check_models(table: pd.DataFrame, name: str) -> None:
    shares = (table["kind"] == "genuine").groupby(table["model"], observed=True).mean()
    if len(shares) > MAX_MODELS:
        raise InputError(f"{name} has over {MAX_MODELS} models. Split it, or rename that column.")
    for model, share in shares.items():
        if share in (0, 1):
            raise InputError(
                f"{name} has no {'impostor' if share else 'genuine'} attempt for {model!r}. Add "
                "some. An attempt is genuine if claimed and actual are the same, or if its label "
                "is 1."
            )


def _with_shared_names(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """With one list of people for both roles."""
    for role in ROLES:  # an accent can be typed in two ways
        table[role] = table[role].map(partial(normalize, "NFC")).astype("category")
    claimed, actual = (table[role].cat.categories for role in ROLES)
    people = claimed.union(actual)
    if len(people) > MAX_PEOPLE:
        raise InputError(
            f"{name} names {len(people):,} people, and the limit is {MAX_PEOPLE:,}. "
            "Check that claimed and actual name people and not samples."
        )
    # One person under two spellings would count as their own impostor.
    spelling = people.str.casefold().str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True)
    suspect = spelling[spelling.duplicated(keep=False) & ~people.isin(claimed.intersection(actual))]
    if len(suspect):
        first, second, *_ = people[spelling == suspect[0]]
        raise InputError(
            f"{name}: {first!r} and {second!r} may be one person. "
            "Spell each person one way, in both columns."
        )
    return table.astype(dict.fromkeys(ROLES, pd.CategoricalDtype(people)))


def _kinds_by_label(labels: pd.Series, place: str) -> pd.Categorical:
    meanings = labels.cat.categories.str.lower().map(LABELS)
    kinds = pd.Categorical(meanings, ["genuine", "impostor"]).take(
        labels.cat.codes, allow_fill=True
    )
    if len(unknown := labels[kinds.isna()]):
        raise InputError(
            f"{place} {unknown.index[0]}: the label {unknown.iloc[0]!r} is neither 1 (genuine) nor "
            "0 or -1 (impostor). Correct it."
        )
    return kinds


def _kinds_by_name(table: pd.DataFrame) -> pd.Categorical:
    """The names say who is genuine. A `kind` column can only set enrolled impostors apart."""
    stranger = table["kind"].str.lower() == "stranger" if "kind" in table else False
    codes = np.select([table["claimed"] == table["actual"], stranger], [0, 1], 2)
    return pd.Categorical.from_codes(codes, ["genuine", "stranger", "enrolled"])
