"""What the columns of a file of scores mean, and whether two files make a pair."""

import re
from collections.abc import Hashable

import pandas as pd

from .._utils.text_tables import MISSING, TextTable, column_key
from ..errors import InputError

#: The headers that each column is known by, as `column_key` spells them.
HEADERS = {
    "claimed": ("claimed", "claimedperson", "claimedid", "claim", "reference", "biorefsubjectid"),
    "actual": ("actual", "actualperson", "actualid", "realid", "trueid", "probesubjectid"),
    "score": ("score", "scores", "similarity", "distance", "distances"),
    "model": ("model", "system"),
    "fold": ("fold",),
    "kind": ("kind",),
    "session": ("session", "day"),
    "run": ("run",),
    "task": ("task",),
    "trial": ("trial", "testlabel", "probekey"),
    "threshold": ("threshold",),
    "probe_weight": ("probeweight",),
}
#: In a file without names, the column that says which attempts are genuine.
LABEL_HEADERS = ("label", "labels", "genuine", "isgenuine", "target", "class", "ytrue", "kind")
LABELS = {
    **dict.fromkeys(("1", "+1", "1.0", "true", "yes", "genuine", "target", "client"), True),
    **dict.fromkeys(
        ("0", "-1", "0.0", "-1.0", "false", "no", "impostor", "imposter", "nontarget"), False
    ),
}
NEEDED = ("claimed", "actual", "score")
#: The columns of a file without a header, by their number, and the format's name.
POSITIONS = {
    2: ({"label": 0, "score": 1}, "bob's two columns: label, score"),
    3: ({"claimed": 0, "actual": 1, "score": 2}, "three columns: claimed, actual, score"),
    4: (
        {"claimed": 0, "actual": 1, "trial": 2, "score": 3},
        "bob's four columns: claimed, actual, label, score",
    ),
    5: (
        {"claimed": 0, "actual": 2, "trial": 3, "score": 4},
        "bob's five columns: claimed, model, actual, label, score",
    ),
}
EXPECTED = (
    "Head its columns claimed, actual and score, or label and score. Or use bob's four columns "
    "without a header, or a genuine.txt with an impostor.txt."
)
_SIDES = {
    **dict.fromkeys(("genuine", "genuines", "gen"), "genuine"),
    **dict.fromkeys(("impostor", "impostors", "imposter", "imposters", "imp"), "impostor"),
    "true": "true",
    "false": "false",
}
OPPOSITES = {"genuine": "impostor", "impostor": "genuine", "true": "false", "false": "true"}

Columns = dict[str, Hashable]


def is_header(cells: list[str]) -> bool:
    keys = set(map(column_key, cells))
    known = [*(HEADERS[column] for column in NEEDED), LABEL_HEADERS]
    return sum(not keys.isdisjoint(names) for names in known) >= 2


def by_header(headers: list[Hashable], name: str) -> tuple[Columns, str]:
    """The header under which the file has each of our columns, and that in words."""
    known, needed = dict(HEADERS), list(NEEDED)
    keys = set(map(column_key, headers))
    if keys.isdisjoint(HEADERS["claimed"] + HEADERS["actual"]) and keys & set(LABEL_HEADERS):
        known = {
            "label": LABEL_HEADERS,
            **{k: HEADERS[k] for k in ("score", "model", "threshold", "task")},
        }
        needed = ["label", "score"]
    columns = {}
    for column, names in known.items():
        found = [header for header in headers if column_key(header) in names]
        if column != "score" or "llr" in headers:  # `session` before `day`; a study's own score
            found = [header for header in found if column_key(header) == column] or found
        if len(found) > 1:
            raise InputError(f"{name} has several columns for {column}: {found}. Keep only one.")
        if found:
            columns[column] = found[0]
        elif column in needed:
            raise InputError(f"{name} has no column {column!r} among {headers[:12]}. {EXPECTED}")
    return columns, f"a table with the columns {', '.join(str(columns[k]) for k in needed)}"


def by_position(head: TextTable) -> tuple[Columns, str]:
    """The same for a file without a header, from its first rows."""
    rows, width = head.frame, head.frame.shape[1]
    has_labels = rows[0].str.lower().isin(list(LABELS)).all()
    if width not in POSITIONS or (width == 2 and not has_labels):
        raise InputError(f"{head.name} has no known header, and {width} column(s). {EXPECTED}")
    first = rows.iloc[0].tolist()
    if is_heading(first[-1]):
        raise InputError(f"{head.name} has an unknown header, {first}. {EXPECTED}")
    if (width > 3 or (width == 3 and has_labels)) and may_have_decimal_commas(head):
        raise InputError(
            f"{head.name} is ambiguous: in {','.join(first)!r} the last comma could mark decimals "
            "or separate two columns. Save it with decimal points or semicolons, or give it a "
            "header."
        )
    columns, words = POSITIONS[width]
    return dict(columns), words


def is_heading(cell: str) -> bool:
    """Whether the first cell of a column of scores is a word, and no score, good or bad."""
    return cell.lower() not in MISSING and not re.search(r"\d|^[-+]?inf(inity)?$", cell.lower())


def may_have_decimal_commas(table: TextTable) -> bool:
    if table.separator != "," or table.frame.shape[1] < 2:
        return False
    whole, fraction = (table.frame.iloc[:, at] for at in (-2, -1))
    is_fraction = fraction.str.fullmatch(r"(\d+([eE][-+]?\d+)?)?")
    return bool((whole.str.fullmatch(r"[-+−]?\d+") & is_fraction).all())


def side_of(name: str) -> tuple[str, str]:
    """For `exp1_gen.txt`: "genuine", and what its partner's name must share. No side is ""."""
    words = re.findall(r"[a-z]+|\d+|[^\W\d_a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    sides = {_SIDES[word] for word in words if word in _SIDES}
    rest = " ".join(word for word in words if word not in _SIDES)
    return sides.pop() if len(sides) == 1 else "", rest


def is_list(head: TextTable) -> bool:
    """Whether it is one half of PyEER's pair: so named, and with no attempts of the other kind."""
    if not side_of(head.name)[0] or head.has_header:
        return False
    rows = head.frame
    if rows.shape[1] == 2 and not may_have_decimal_commas(head):
        return set(rows[0].str.lower().map(LABELS)) != {True, False}
    return rows.shape[1] < 3 or not _has_both_kinds(rows)


def _has_both_kinds(rows: pd.DataFrame) -> bool:
    return (rows[0] == rows[2 if rows.shape[1] == 5 else 1]).nunique() > 1
