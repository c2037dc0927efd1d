"""What the columns of a file of scores mean, and whether two files make a pair."""

import re
from collections.abc import Hashable, Iterable

from .._utils.text_tables import MISSING, TextTable, column_key
from ..errors import InputError, some

#: The headers that each column is known by, as `column_key` spells them.
HEADERS = {
    "claimed": ("claimed", "claimedperson", "claimedid", "claim", "reference", "biorefsubjectid"),
    "actual": ("actual", "actualperson", "actualid", "realid", "trueid", "probesubjectid"),
    "label": ("label", "labels", "genuine", "isgenuine", "target", "class", "ytrue", "kind"),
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
    "simulated": ("simulated",),
}
#: In a file without names, the `label` says which attempts are genuine.
LABELS = {
    **dict.fromkeys(("1", "+1", "1.0", "true", "yes", "genuine", "target", "client"), "genuine"),
    **dict.fromkeys(
        ("0", "-1", "0.0", "-1.0", "false", "no", "impostor", "imposter", "nontarget"), "impostor"
    ),
}
#: The formats without a header, by their number of columns: the name, and what each column holds.
POSITIONS = {
    2: ("bob's two columns: label, score", "label", "score"),
    3: ("three columns: claimed, actual, score", "claimed", "actual", "score"),
    4: ("bob's four columns: claimed, actual, label, score", "claimed", "actual", "trial", "score"),
    5: (
        "bob's five columns: claimed, model, actual, label, score",
        *("claimed", "", "actual", "trial", "score"),
    ),
}
EXPECTED = (
    "Head its columns claimed, actual and score, or label and score. Or use bob's four columns "
    "without a header, or a genuine.txt with an impostor.txt."
)
#: The words in a file's name that make it one half of a pair, and the halves that go together.
SIDES = {
    **dict.fromkeys(("genuine", "genuines", "gen"), "genuine"),
    **dict.fromkeys(("impostor", "impostors", "imposter", "imposters", "imp"), "impostor"),
    "true": "true",
    "false": "false",
}
OPPOSITES = {"genuine": "impostor", "impostor": "genuine", "true": "false", "false": "true"}

#: The header or position under which a file has each of our columns, and that in words.
Layout = tuple[dict[str, Hashable], str]


def is_header(cells: list[str]) -> bool:
    return len(_known(cells) & {"claimed", "actual", "label", "score"}) >= 2


def by_header(headers: list[Hashable], name: str) -> Layout:
    needed = ["claimed", "actual", "score"]
    wanted = [column for column in HEADERS if column != "label"]
    if _known(headers) & {"claimed", "actual", "label"} == {"label"}:
        needed = ["label", "score"]
        wanted = [*needed, "model", "threshold", "task", "simulated"]
    columns = {}
    for column in wanted:
        found = [header for header in headers if column_key(header) in HEADERS[column]]
        if column != "score" or "llr" in headers:  # `session` before `day`; a study's own score
            found = [header for header in found if column_key(header) == column] or found
        if len(found) > 1:
            raise InputError(f"{name} has several columns for {column}: {found}. Keep only one.")
        if found:
            columns[column] = found[0]
        elif column in needed:
            raise InputError(f"{name} has no column {column!r} among {headers[:12]}. {EXPECTED}")
    return columns, f"a table with the columns {some(map(columns.get, needed))}"


def by_position(head: TextTable) -> Layout:
    """The layout of a file without a header, from its first rows."""
    first = head.frame.iloc[0].tolist()
    width = len(first)
    has_labels = head.frame[0].str.lower().isin(LABELS).all()
    if width not in POSITIONS or (width == 2 and not has_labels):
        raise InputError(f"{head.name} has no known header, and {width} column(s). {EXPECTED}")
    if is_heading(first[-1]):
        raise InputError(f"{head.name} has an unknown header, {first}. {EXPECTED}")
    if (width > 3 or (width == 3 and has_labels)) and may_have_decimal_commas(head):
        raise InputError(
            f"{head.name} is ambiguous: in {','.join(first)!r} the last comma could mark decimals "
            "or separate two columns. Save it with decimal points or semicolons, or give it a "
            "header."
        )
    words, *columns = POSITIONS[width]
    return {column: at for at, column in enumerate(columns) if column}, words


def is_heading(cell: str) -> bool:
    """Whether the first cell of a column of scores is a word, and no score, good or bad."""
    return cell.lower() not in MISSING and not re.search(r"\d|^[-+]?inf(inity)?$", cell.lower())


def may_have_decimal_commas(table: TextTable) -> bool:
    if table.separator != ",":
        return False
    whole = table.frame.iloc[:, -2].str.fullmatch(r"[-+−]?\d+")
    fraction = table.frame.iloc[:, -1].str.fullmatch(r"(\d+([eE][-+]?\d+)?)?")
    return (whole & fraction).all()


def side_of(name: str) -> tuple[str, str]:
    """For `exp1_gen.txt`: "genuine", and what its partner's name must share. No side is ""."""
    words = re.findall(r"[a-z]+|\d+|[^\W\d_a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    sides = {SIDES[word] for word in words if word in SIDES}
    rest = " ".join(word for word in words if word not in SIDES)
    return sides.pop() if len(sides) == 1 else "", rest


def is_list(head: TextTable) -> bool:
    """Whether it is one half of PyEER's pair: so named, and with no attempts of the other kind."""
    if head.has_header or not side_of(head.name)[0]:
        return False
    rows = head.frame
    width = rows.shape[1]
    if width > 2:  # claimed and actual may be among them
        return (rows[0] == rows[2 if width == 5 else 1]).nunique() == 1
    if width == 1 or may_have_decimal_commas(head):
        return True
    return set(rows[0].str.lower().map(LABELS)) != {"genuine", "impostor"}


def _known(headers: Iterable[Hashable]) -> set[str]:
    """Those of our columns that some header may stand for."""
    keys = set(map(column_key, headers))
    return {column for column in HEADERS if keys.intersection(HEADERS[column])}
