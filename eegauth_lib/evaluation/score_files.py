"""Any system's scores as a score table: delimited text, bob's formats, or Parquet."""

import io
from collections.abc import Hashable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .._io.text_tables import TextTable, column_key, read_text_table
from ..constants import FLOOR_SCORE
from ..errors import InputError
from .index import select_attempts, split_models

MAX_ROWS, MAX_PEOPLE, MAX_MODELS = 30_000_000, 10_000, 24

#: The headers that each column is known by, as `column_key` spells them.
HEADERS = {
    "claimed": ("claimed", "claimedperson", "claimedid", "claim", "reference", "biorefsubjectid"),
    "actual": ("actual", "actualperson", "actualid", "realid", "trueid", "probesubjectid"),
    "score": ("score", "scores", "similarity", "distance"),
    "model": ("model", "system"),
    "fold": ("fold",),
    "kind": ("kind",),
    "session": ("session", "day"),
    "run": ("run",),
    "task": ("task",),
    "trial": ("trial", "testlabel", "probekey"),
    "threshold": ("threshold",),
}
NEEDED, NUMBERS = ("claimed", "actual", "score"), ("score", "threshold")
#: The columns of a file without a header, by their number. Four and five are bob's formats.
POSITIONS = {
    3: {"claimed": 0, "actual": 1, "score": 2},
    4: {"claimed": 0, "actual": 1, "trial": 2, "score": 3},
    5: {"claimed": 0, "actual": 2, "trial": 3, "score": 4},
}
EXPECTED = (
    "Head its columns claimed, actual and score, or use bob's four columns without a header: "
    "claimed, actual, label, score."
)


def read_scores(
    source: str | Path | bytes, name: str | None = None, max_rows: int = MAX_ROWS
) -> pd.DataFrame:
    """The score table in a file, or in the bytes of the file called `name`.

    A missing score is an attempt that could not be used: a rejection if genuine, and otherwise left
    out. `attrs["notes"]` says so. The result always has a `model` and a `kind`.
    """
    name = name or Path(str(source)).name
    is_parquet = name.lower().endswith(".parquet")
    table = (_read_parquet if is_parquet else _read_text)(source, name, max_rows)
    attrs, table.attrs = table.attrs, {}
    if table.empty:
        raise InputError(f"{name} has no scores below its header. Give it a row per attempt.")
    place = f"{name}, {'row' if is_parquet else 'line'}"
    _check_cells(table, place)
    table = _with_kinds(_with_shared_names(table, name))
    if "model" not in table:
        table["model"] = pd.Series(Path(name).stem, table.index, "category")
    missing = table["score"].isna()
    attrs["notes"] = [_missing_note(table.index[missing], place)] if missing.any() else []
    table = table[~missing | (table["kind"] == "genuine")].fillna({"score": FLOOR_SCORE})
    _check_models(table, name)
    table = _decide(table.reset_index(drop=True))
    table.attrs = attrs
    return table


def flip(scores: pd.DataFrame) -> pd.DataFrame:
    """Negate lower-is-better scores and their thresholds. Unusable attempts stay at the floor."""
    negated = {column: -scores[column] for column in NUMBERS if column in scores}
    negated["score"] = negated["score"].mask(scores["score"] == FLOOR_SCORE, FLOOR_SCORE)
    return _decide(scores.assign(**negated))


def _decide(table: pd.DataFrame) -> pd.DataFrame:
    if "threshold" not in table:
        return table
    return table.assign(accepted=table["score"] >= table["threshold"])


def _read_text(source: str | Path | bytes, name: str, max_rows: int) -> pd.DataFrame:
    head = read_text_table(source, is_header=_is_header, name=name, max_rows=20)
    columns = _match(list(head.frame), name) if head.has_header else _by_position(head)
    numeric = [columns[column] for column in NUMBERS if column in columns]
    text = read_text_table(
        source, is_header=_is_header, numeric=numeric.__contains__, name=name, max_rows=max_rows + 1
    )
    _check_rows(len(text.frame), name, max_rows)
    table = pd.DataFrame(index=text.frame.index)
    for column, header in columns.items():
        cells = text.frame[header]
        table[column] = text.numbers(header) if column in NUMBERS else cells.astype("category")
    if "trial" in table:
        table["trial"] = _trial_order(table["trial"])
    return table


def _read_parquet(source: str | Path | bytes, name: str, max_rows: int) -> pd.DataFrame:
    stream = io.BytesIO(source) if isinstance(source, bytes) else source
    try:
        metadata = pq.read_metadata(stream)
        _check_rows(metadata.num_rows, name, max_rows)
        columns = _match(metadata.schema.names, name)
        table = pd.read_parquet(stream, columns=list(columns.values()))
        table = table.rename(columns={header: column for column, header in columns.items()})
        for column in table.columns.difference(["trial"]):
            cells = table[column]
            table[column] = cells.astype(float) if column in NUMBERS else _as_names(cells)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, TypeError) as error:
        raise InputError(
            f"{name} is not a Parquet table of scores ({error}). Save it again."
        ) from None
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _as_names(cells: pd.Series) -> pd.Series:
    return cells.astype("category").cat.rename_categories(str)


def _is_header(cells: list[str]) -> bool:
    keys = set(map(column_key, cells))
    return sum(not keys.isdisjoint(HEADERS[column]) for column in NEEDED) >= 2


def _match(headers: list[Hashable], name: str) -> dict[str, Hashable]:
    """The header under which the file has each of our columns."""
    columns = {}
    for column, known in HEADERS.items():
        found = [header for header in headers if column_key(header) in known]
        if column != "score" or "llr" in headers:  # `session` before `day`; a study's own score
            found = [header for header in found if column_key(header) == column] or found
        if len(found) > 1:
            raise InputError(f"{name} has several columns for {column}: {found}. Keep only one.")
        if found:
            columns[column] = found[0]
        elif column in NEEDED:
            raise InputError(f"{name} has no column {column!r} among {headers[:12]}. {EXPECTED}")
    return columns


def _by_position(head: TextTable) -> dict[str, Hashable]:
    width = head.frame.shape[1]
    if width not in POSITIONS:
        raise InputError(f"{head.name} has no known header, and {width} column(s). {EXPECTED}")
    first = head.frame.iloc[0].tolist()
    if first[-1].lower() != "nan" and not any(map(str.isdigit, first[-1])):
        raise InputError(f"{head.name} has an unknown header, {first}. {EXPECTED}")
    return dict(POSITIONS[width])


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
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"{place} {rows.idxmax()}: {fault}, or remove that attempt.")


def _with_shared_names(table: pd.DataFrame, name: str) -> pd.DataFrame:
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
                    f"Add rows in which claimed and actual are {rule}."
                )
    if not (table["score"] != FLOOR_SCORE).any():
        raise InputError(f"{name} has no usable score. Check its score column.")


def _missing_note(rows: pd.Index, place: str) -> str:
    return (
        f"{len(rows):,} attempt(s) have no score (first: {place} {rows[0]}). "
        "Genuine ones count as locked out, and impostors' are left out."
    )
