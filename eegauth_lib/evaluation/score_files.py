"""Any system's scores as a score table: delimited text, bob's and PyEER's formats, or Parquet."""

import io
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .._utils.text_tables import TextTable, column_key, read_text_table
from ..constants import FLOOR_SCORE, WEIGHT
from ..errors import InputError
from . import score_layouts as layouts
from .bootstrap import CAUTION
from .index import select_attempts, split_models

MAX_ROWS, MAX_PEOPLE, MAX_MODELS = 30_000_000, 10_000, 24
ON_THE_SCALE = ("score", "threshold")
NUMBERS = (*ON_THE_SCALE, WEIGHT)
WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")
#: A title and empty rows may add this many lines to a file that is just within the limit.
SPARE_LINES = 1000

Content = str | Path | bytes


class LonelyListError(InputError):
    """One half of a pair of files, whose other half is missing."""


def read_scores(
    source: Content,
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
        such as genuine.txt and impostor.txt, give either.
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
        reader should know.

    Examples
    --------
    >>> scores[["claimed", "actual", "score"]].to_csv("mine.csv", index=False)
    >>> list(evaluation.read_scores("mine.csv"))
    ['claimed', 'actual', 'score', 'kind', 'model']
    """
    source = source if isinstance(source, bytes) else Path(source).expanduser()
    name = name or Path(str(source)).name
    if name.lower().endswith(WORKBOOKS):
        raise InputError(f"{name} is a workbook. Save its sheet of scores as a CSV file.")
    if isinstance(source, Path) and not source.is_file():
        raise InputError(f"{name} cannot be read: there is no such file. Check its path.")
    is_parquet = name.lower().endswith(".parquet")
    table = (
        _read_parquet(source, name, max_rows)
        if is_parquet
        else _read_text(source, name, max_rows, beside)
    )
    attrs, table.attrs = table.attrs, {}
    if table.empty:
        raise InputError(f"{name} has no scores below its header. Give it a row per attempt.")
    place, missing = f"{name}, {'row' if is_parquet else 'line'}", table["score"].isna()
    if (missing | (table["score"] == FLOOR_SCORE)).all():
        raise InputError(f"{name} has no usable score: its score column is empty. Fill it in.")
    _check_cells(table, place)
    attrs["notes"] = [_missing_note(table.index[missing], place)] if missing.any() else []
    if "label" in table:
        table = _with_labelled_kinds(table, place)
        attrs["notes"].append(CAUTION)
    else:
        table = _with_kinds(_with_shared_names(table, name))
    if "model" not in table:
        table["model"] = pd.Series(attrs.pop("model", Path(name).stem), table.index, "category")
    table = table[(~missing | (table["kind"] == "genuine")).to_numpy()].fillna(
        {"score": FLOOR_SCORE}
    )
    _check_models(table, name)
    table = (flip if attrs.get("negated") else _decide)(table.reset_index(drop=True))
    table.attrs = attrs
    return table


def partners_of(name: str, files: Mapping[str, Content]) -> list[str]:
    """Among `files`, those named as its other half, as impostor.txt is of genuine.txt."""
    side, rest = layouts.side_of(name)
    wanted = layouts.OPPOSITES.get(side), rest
    return [other for other in sorted(files) if layouts.side_of(other) == wanted]


def is_half_of_a_pair(source: Content, name: str) -> bool:
    try:
        return bool(layouts.side_of(name)[0]) and layouts.is_list(_head(source, name))
    except (InputError, OSError):  # reported when it is opened
        return False


def flip(scores: pd.DataFrame) -> pd.DataFrame:
    """Negate lower-is-better scores and their thresholds. Unusable attempts stay at the floor."""
    negated = {column: -scores[column] for column in ON_THE_SCALE if column in scores}
    negated["score"] = negated["score"].mask(scores["score"] == FLOOR_SCORE, FLOOR_SCORE)
    return _decide(scores.assign(**negated))


def _decide(table: pd.DataFrame) -> pd.DataFrame:
    if "threshold" not in table:
        return table
    return table.assign(accepted=table["score"] >= table["threshold"])


def _head(source: Content, name: str) -> TextTable:
    return read_text_table(source, is_header=layouts.is_header, name=name, max_rows=1000)


def _read_text(
    source: Path | bytes, name: str, max_rows: int, beside: Mapping[str, Content] | None
) -> pd.DataFrame:
    head = _head(source, name)
    _count_lines(source, name, max_rows)
    if layouts.is_list(head):
        return _read_pair(source, name, max_rows, beside)
    columns, words = (
        layouts.by_header(list(head.frame), name) if head.has_header else layouts.by_position(head)
    )
    numeric = [columns[column] for column in NUMBERS if column in columns]
    text = read_text_table(
        source, is_header=layouts.is_header, numeric=numeric.__contains__, name=name
    )
    _check_rows(len(text.frame), name, max_rows)
    table = pd.DataFrame(index=text.frame.index)
    for column, header in columns.items():
        cells = text.frame[header]
        table[column] = text.numbers(header) if column in NUMBERS else cells.astype("category")
    if "trial" in table:
        table["trial"] = _trial_order(table["trial"])
    table.attrs = {"format": words, "negated": "distance" in column_key(columns["score"])}
    return table


def _read_pair(
    source: Path | bytes, name: str, max_rows: int, beside: Mapping[str, Content] | None
) -> pd.DataFrame:
    """PyEER's two files. In each, a line's last number is a score."""
    if beside is None and isinstance(source, Path):  # a link must not lead out of the folder
        home = source.parent.resolve()
        beside = {file.name: file for file in home.iterdir() if file.resolve().parent == home}
    if not beside or not (partners := partners_of(name, beside)):
        raise LonelyListError(
            f"{name} holds attempts of one kind. It needs its partner beside it, as genuine.txt "
            "needs impostor.txt."
        )
    partner, *others = partners
    if others:
        raise InputError(f"{name} could pair with {' or '.join(partners)}. Keep only one there.")
    halves = {}
    for file, content in ((name, source), (partner, beside[partner])):
        _count_lines(content, file, max_rows)
        text = read_text_table(content, is_header=lambda cells: False, name=file)
        filled = text.frame.loc[:, (text.frame != "").any()]  # a line may end in a separator
        text = replace(text, frame=filled.set_axis(range(filled.shape[1]), axis=1))
        if layouts.is_heading(filled.iloc[0, -1]):
            text = text.with_rows(slice(1, None))
        if text.frame.shape[1] == 2 and layouts.may_have_decimal_commas(text):
            text = replace(text, frame=(text.frame[0] + "." + text.frame[1]).to_frame())
        scores = pd.Series(text.numbers(text.frame.columns[-1]), text.frame.index, name="score")
        side, rest = layouts.side_of(file)
        halves[layouts.LABELS[side]] = file, scores.to_frame().assign(label=side)
    genuine, first = halves[True]
    impostor, second = halves[False]
    table = pd.concat([first, second]).astype({"label": "category"})
    _check_rows(len(table), name, max_rows)
    words = f"PyEER's two files: genuine scores in {genuine}, and impostors' in {impostor}"
    table.attrs = {"format": words, "model": " ".join(rest.split()[:-1]) or "scores"}
    return table


def _read_parquet(source: Path | bytes, name: str, max_rows: int) -> pd.DataFrame:
    stream = io.BytesIO(source) if isinstance(source, bytes) else source
    try:
        metadata = pq.read_metadata(stream)
        _check_rows(metadata.num_rows, name, max_rows)
        headers = metadata.schema.names
        columns, words = layouts.by_header(headers, name)
        # A study's scores keep all their labels.
        others = [h for h in headers if h not in columns.values()] if "llr" in headers else []
        table = pd.read_parquet(stream, columns=[*columns.values(), *others])
        table = table.rename(columns={header: column for column, header in columns.items()})
        for column in columns.keys() - {"trial"}:
            cells = table[column]
            table[column] = cells.astype(float) if column in NUMBERS else _as_names(cells)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, TypeError) as error:
        raise InputError(
            f"{name} is not a Parquet table of scores ({error}). Save it again."
        ) from None
    table.attrs |= {"format": words, "negated": "distance" in column_key(columns["score"])}
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _count_lines(source: Content, name: str, max_rows: int) -> None:
    """Counting is far quicker than parsing, so a file past the limit is refused at once."""
    lines: Any = 0
    with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as file:
        for block in iter(partial(file.read, 2**22), b""):
            lines += np.count_nonzero(
                np.frombuffer(block, np.uint8) == ord("\n" if b"\n" in block else "\r")
            )
            _check_rows(lines - SPARE_LINES, name, max_rows)


def _as_names(cells: pd.Series) -> pd.Series:
    return cells.astype("category").cat.rename_categories(str)


def _trial_order(labels: pd.Series) -> np.ndarray:
    """Numbered trials keep their numbers, and labelled ones count up as they appear."""
    numbers = pd.to_numeric(labels.cat.categories, errors="coerce")
    return pd.factorize(labels)[0] if numbers.isna().any() else numbers.to_numpy()[labels.cat.codes]


def _check_rows(n_rows: int, name: str, max_rows: int) -> None:
    if n_rows > max_rows:
        raise InputError(f"{name} has over {max_rows:,} scores. Split it, or take a sample.")


def _check_cells(table: pd.DataFrame, place: str) -> None:
    faults = {
        f"there is no {column}. Fill it in": table[column].isna() | (table[column] == "")
        for column in table.columns.intersection(["claimed", "actual", "model", "threshold"])
    }
    for column in table.columns.intersection(NUMBERS):
        faults[f"the {column} is infinite. Give a finite one"] = np.isinf(table[column])
    if WEIGHT in table:
        faults[f"the {WEIGHT} is not above 0. Correct it"] = ~(table[WEIGHT] > 0)
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"{place} {rows.idxmax()}: {fault}, or remove that attempt.")


def _with_shared_names(table: pd.DataFrame, name: str) -> pd.DataFrame:
    for column in ("claimed", "actual"):  # an accent can be typed in two ways
        spelt = table[column].cat.categories
        if not (composed := spelt.str.normalize("NFC")).equals(spelt):
            table[column] = pd.Categorical(composed).take(table[column].cat.codes)
    people = table["claimed"].cat.categories.union(table["actual"].cat.categories)
    if len(people) > MAX_PEOPLE:
        raise InputError(
            f"{name} names {len(people):,} people, and the limit is {MAX_PEOPLE:,}. "
            "Check that claimed and actual name people and not samples."
        )
    # One person under two spellings would count as their own impostor.
    spelling = people.str.casefold().str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True)
    in_both = people.isin(
        table["claimed"].cat.categories.intersection(table["actual"].cat.categories)
    )
    suspect = spelling[spelling.duplicated(keep=False) & ~in_both]
    if len(suspect):
        first, second = people[spelling == suspect[0]][:2]
        raise InputError(
            f"{name}: {first!r} and {second!r} may be one person. "
            "Spell each person one way, in both columns."
        )
    return table.astype(dict.fromkeys(("claimed", "actual"), pd.CategoricalDtype(people)))


def _with_labelled_kinds(table: pd.DataFrame, place: str) -> pd.DataFrame:
    labels = table["label"].cat
    meanings = np.r_[labels.categories.str.lower().map(layouts.LABELS).to_numpy(float), np.nan]
    if (unknown := np.isnan(is_genuine := meanings[labels.codes])).any():
        raise InputError(
            f"{place} {table.index[unknown][0]}: the label {table['label'][unknown].iloc[0]!r} is "
            "neither 1 (genuine) nor 0 or -1 (impostor). Correct it."
        )
    kinds = pd.Categorical.from_codes(1 - is_genuine.astype(np.int8), ["genuine", "impostor"])
    return table.drop(columns="label").assign(kind=kinds)


def _with_kinds(table: pd.DataFrame) -> pd.DataFrame:
    """The names say who is genuine. A `kind` column can only set enrolled impostors apart."""
    stranger = table["kind"].str.lower() == "stranger" if "kind" in table else False
    codes = np.select([table["claimed"] == table["actual"], stranger], [0, 1], 2)
    return table.assign(kind=pd.Categorical.from_codes(codes, ["genuine", "stranger", "enrolled"]))


def _check_models(table: pd.DataFrame, name: str) -> None:
    if table["model"].nunique() > MAX_MODELS:
        raise InputError(f"{name} has over {MAX_MODELS} models. Split it, or rename that column.")
    for model, rows in split_models(table[["model", "kind"]]):
        for kind, attempts, rule in zip(
            ("genuine", "impostor"), select_attempts(rows), ("the same", "different"), strict=True
        ):
            if not attempts.any():
                raise InputError(
                    f"{name} has no {kind} attempt for {model!r}. "
                    + (
                        f"Add rows in which claimed and actual are {rule}."
                        if "claimed" in table
                        else "Add some."
                    )
                )


def _missing_note(rows: pd.Index, place: str) -> str:
    return (
        f"{len(rows):,} attempt(s) have no score (first: {place} {rows[0]}). "
        "Genuine ones count as locked out, and impostors' are left out."
    )
