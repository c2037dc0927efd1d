"""Figures as tables of text, for the terminal, the report, LaTeX and the dashboard.

`COLUMNS` says once how each column is headed and written, and `as_text` applies it.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from ... import evaluation
from ...evaluation.fusion import RULE_NAMES, login_trials
from ...evaluation.summary import OPERATING_POINTS

GAP_NAMES = {"days": "a later day", "minutes": "a later run", "nothing": "the same recording"}

#: A heading, a function that writes a value, and any further columns that the function takes.
Column = tuple[Any, ...]


def written_as(form: str, number: float, missing: str = "n/a") -> str:
    """A number in a format such as ".2f", with a true minus sign."""
    return missing if math.isnan(number) else format(number, form).replace("-", "−")


def whole(number: float) -> str:
    return written_as(",.0f", number)


def decimals(number: float) -> str:
    return written_as("z.3f", number)


def out_of(errors: float, attempts: float) -> str:
    return f"{whole(errors)} of {whole(attempts)}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else decimals(p)


class Percent(NamedTuple):
    """Writes a fraction in percent, followed by its interval if it is given the two ends."""

    form: str = "z.{}%"  # with z, nothing is written as minus zero
    missing: str = "n/a"
    unit: str = "%"
    places: int = 2

    def __call__(self, *fractions: float) -> str:
        form = self.form.format(self.places)
        value, *ends = (
            written_as(form, each, self.missing).replace("%", self.unit) for each in fractions
        )
        return f"{value} ({' to '.join(ends)})" if ends and value != self.missing else value


ADJUSTED_P = "p (Holm)"
RATE = Percent()
POINTS = Percent("+z.{}%", unit="")

COLUMNS: dict[str, Column] = {
    # What a row is of
    "model": ("Model", str),
    "person": ("Person", str),
    "gap": ("Probes from", GAP_NAMES.get),
    "delay": ("Time since enrolment", str),
    "rule": ("Rule", str),
    "trials": ("Trials", whole),
    "seconds": ("Seconds", "{:g}".format),
    # Rates
    "eer": ("EER", RATE),
    "far": ("FAR", RATE),
    "frr": ("FRR", RATE),
    "far_upper": ("FAR at most", RATE),
    "far_enrolled": ("FAR of enrolled people", RATE),
    "balanced_accuracy": ("Balanced accuracy", RATE),
    "failure_to_acquire": ("Unusable attempts", RATE),
    **{
        name: (f"FRR at FAR {100 * far:g}%", Percent(missing="unsupported"))
        for name, far in OPERATING_POINTS.items()
    },
    # Comparisons
    "difference": ("Points", POINTS, "low", "high"),
    "p_adjusted": (ADJUSTED_P, p_value),
    # Counts
    "n_people": ("People", whole),
    "n_pairs": ("Pairs of people", whole),
    "n_genuine": ("Genuine decisions", whole),
    "n_impostor": ("Impostor decisions", whole),
    "n_genuine_probes": ("Distinct probes", whole),
    "n_impostor_probes": ("Their distinct probes", whole),
    "n_unusable": ("Unusable probes", whole),
    "false_rejects": ("Genuine locked out", out_of, "n_genuine"),
    "false_accepts": ("Impostors let in", out_of, "n_impostor"),
    "break_ins": ("Passed as others", out_of, "n_attacks"),
    # Other measures
    "auc": ("AUC", decimals),
    "d_prime": ("d′", decimals),
    "min_dcf": ("Least cost", decimals),
    "actual_dcf": ("Actual cost", decimals),
    "cllr": ("Cllr", decimals),
    "min_cllr": ("minCllr", decimals),
    "animal": ("Animal", str),
}
RATES = ("eer", "far", "frr")


def as_text(data: pd.DataFrame, names: Iterable[str], /, **own: Column | str) -> pd.DataFrame:
    """The named columns of `data` as text, under their headings.

    A rate comes with its interval if `data` has one, such as `eer_low` and `eer_high`, and all
    rates have the same number of decimals. In `own`, a string gives a column another heading, and
    a tuple describes it anew, as in `COLUMNS`.

    Examples
    --------
    >>> data = pd.DataFrame({"at": ["Now"], "far": [0.012], "frr": [0.25]})
    >>> as_text(data, ["at", "far", "frr"], at=("When", str), frr="Locked out")
      When    FAR Locked out
    0  Now  1.20%     25.00%
    """
    columns: dict[str, Column] = {}
    for name in names:
        column = own.get(name) or COLUMNS[name]
        columns[name] = (column, *COLUMNS[name][1:]) if isinstance(column, str) else column
    rates = [name for name in columns if isinstance(columns[name][1], Percent)]
    places = _places(data.filter(rates))
    text = {}
    for name, (heading, write, *further) in columns.items():
        if name in rates:
            write = write._replace(places=places)
            further.extend(data.filter([f"{name}_low", f"{name}_high"]))
        values = [data.get(each, [math.nan] * len(data)) for each in (name, *further)]
        text[heading] = list(map(write, *values))
    return pd.DataFrame(text, data.index)


def as_rates(data: pd.DataFrame) -> pd.DataFrame:
    """A table of nothing but rates, as text."""
    return data.map(Percent(places=_places(data)))


def _places(rates: pd.DataFrame) -> int:
    """Two decimals of a percentage, or as many as show the first digit of the smallest rate."""
    least = rates[rates > 1e-9].min().min()  # any less is a rounding error
    return math.ceil(math.log10(0.01 / least)) if least < 1e-4 else 2


class Table(NamedTuple):
    title: str
    text: pd.DataFrame  # for reading
    data: pd.DataFrame  # the numbers behind it


#: By name: a table's title, the function that writes it, and its data.
Drafts = dict[str, tuple[str, Callable[[pd.DataFrame], pd.DataFrame], pd.DataFrame]]


def written(tables: Drafts) -> dict[str, Table]:
    """The tables that are not empty, without the columns in which nothing is known."""
    return {
        name: Table(title, text.loc[:, (text != "n/a").any()], data)
        for name, (title, write, data) in tables.items()
        if len(text := write(data))
    }


def study_tables(
    scores: pd.DataFrame, summary: pd.DataFrame, info: dict[str, Any], by: Sequence[str] = ()
) -> dict[str, Table]:
    """A study's main tables, by name. `by` names further columns to give subgroups of."""
    trial_seconds = info.get("trial_seconds", 1)  # scores that do not say have no logins
    seconds = login_trials(trial_seconds) * trial_seconds
    tables: Drafts = {
        "summary": ("Error rates, with 95% intervals", headline, summary),
        "counts": ("Attempts and errors", counts, summary),
        "thresholds": ("Measures over all thresholds", all_thresholds, summary),
        "logins": (f"One decision from {seconds:g} s", logins, summary),
        "recordings": ("One decision from a whole recording", recordings, summary),
        "gaps": ("Error rates by the gap between enrolment and probe", by_gap, summary),
    }
    if info.get("passwords"):
        tried = evaluation.password_table(scores, info["passwords"])
        if tried["task"].nunique() == 2:  # the right one and others
            tables["password"] = "Attempts accepted, by person and task", passwords, tried
    for column in dict.fromkeys([*info.get("by", ()), *by]):
        tables[f"by:{column}"] = (
            f"Error rates by {column}",
            subgroups,
            summary_of(scores, info, column),
        )
    return written(tables)


def summary_of(scores: pd.DataFrame, info: dict[str, Any], by: str | None = None) -> pd.DataFrame:
    """`evaluation.summarise`, without what it would have to assume of scores from elsewhere."""
    summary = evaluation.summarise(
        scores, by=by, gap=info.get("gap", ""), simulated=info["simulated"], seed=info["seed"]
    )
    if "gap" in info:
        return summary
    assumed = ["gap", "verdict", "verdict_reason", "far_enrolled", "n_enrolled"]
    if "trial" not in scores:
        assumed += ["n_genuine_probes", "n_impostor_probes"]
    return summary.drop(columns=assumed, errors="ignore")


# Tables of a summary


def headline(summary: pd.DataFrame) -> pd.DataFrame:
    return as_text(summary, ["model", *RATES, "far_upper", "balanced_accuracy"])


def counts(summary: pd.DataFrame) -> pd.DataFrame:
    if summary["frr"].isna().all():  # there is no threshold to count errors at
        return as_text(summary, ["model", "n_genuine", "n_unusable", "n_impostor", "n_pairs"])
    genuine = "false_rejects", "n_genuine_probes", "n_unusable"
    impostor = "false_accepts", "n_impostor_probes", "n_pairs", "far_enrolled"
    return as_text(summary, ["model", *genuine, *impostor])


def all_thresholds(summary: pd.DataFrame) -> pd.DataFrame:
    measures = "auc", "d_prime", "min_dcf", "actual_dcf", "cllr", "min_cllr"
    return as_text(summary, ["model", *OPERATING_POINTS, *measures])


def logins(summary: pd.DataFrame) -> pd.DataFrame:
    return _decisions(_part(summary, "_20s"))


def recordings(summary: pd.DataFrame) -> pd.DataFrame:
    """Empty under the paper's protocol, and in studies of format 1."""
    return _decisions(_part(summary, "^recording_|_recordings$"))


def by_gap(summary: pd.DataFrame) -> pd.DataFrame:
    """Empty unless people's gaps differ."""
    rows = pd.concat(_part(summary, f"^{gap}_").assign(gap=gap) for gap in GAP_NAMES)
    return as_text(rows.sort_index(kind="stable"), ["model", "gap", "n_people", *RATES])


def verdicts(summary: pd.DataFrame) -> pd.DataFrame:
    """Models with the same verdict for the same reason share a row."""
    models = summary.groupby(["verdict", "verdict_reason"], sort=False)["model"].agg(", ".join)
    rows = [(names, *outcome) for outcome, names in models.items()]
    return pd.DataFrame(rows, columns=["Model", "Verdict", "Why"])


def warnings(summary: pd.DataFrame) -> list[str]:
    """Each warning once, with the models that it concerns."""
    models = summary.groupby("warning", sort=False)["model"].agg(", ".join)
    return [f"{names}: {warning}" for warning, names in models.items() if warning]


def _part(summary: pd.DataFrame, affix: str) -> pd.DataFrame:
    """The columns with this affix, named without it, for the models that have them."""
    part = summary.filter(regex=affix).dropna(how="all")
    part.columns = part.columns.str.replace(affix, "", regex=True)
    return part.join(summary["model"])


def _decisions(rows: pd.DataFrame) -> pd.DataFrame:
    return as_text(rows, ["model", "far", "frr", "n_genuine", "n_impostor"])


# Tables of what other functions of `evaluation` return


def subgroups(table: pd.DataFrame) -> pd.DataFrame:
    """`evaluation.summarise` by one column."""
    text = as_text(table, ["model", *RATES, "n_genuine"], n_genuine="Genuine")
    label = table.columns[1]
    text.insert(1, label.capitalize(), table[label].astype(str).replace("", "(none)"), True)
    return text


def delays(table: pd.DataFrame) -> pd.DataFrame:
    """`evaluation.error_by_delay`."""
    names = "model", "delay", "n_people", "n_genuine", "eer", "frr"
    return as_text(table, names, n_genuine="Genuine attempts")


def durations(table: pd.DataFrame) -> pd.DataFrame:
    """`evaluation.error_by_duration` of one model, without the rules that say the same."""
    table = table[(table["rule"] != "k-of-n") | (table["trials"] > 2)]  # most of two is all
    is_single = (table["trials"] == 1) & table["rule"].isin(RULE_NAMES)
    table = table.assign(rule=table["rule"].replace(RULE_NAMES).mask(is_single, "One trial"))
    names = "rule", "trials", "seconds", *RATES, "n_people", "n_genuine", "n_impostor"
    return as_text(table, names).drop_duplicates()


def people(table: pd.DataFrame) -> pd.DataFrame:
    """`evaluation.per_person` merged with `evaluation.menagerie`."""
    return as_text(
        table,
        ["person", "frr", "false_rejects", "far", "false_accepts", "break_ins", "eer", "animal"],
        false_rejects="Locked out",
        false_accepts="Others let in as them",
        eer="Own EER",
    )


def ranks(table: pd.DataFrame) -> pd.DataFrame:
    """The start of `evaluation.cmc`."""
    rates = table.pivot(index="model", columns="rank", values="rate").loc[table["model"].unique()]
    text = as_rates(rates.filter([1, 2, 3, 5]).add_prefix("Rank "))
    text["Enrolled, at most"] = table["model"].value_counts().map(whole)
    return text.reset_index(names="Model")


def differences(comparison: pd.DataFrame) -> pd.DataFrame:
    """`evaluation.compare`, with a row per pair. Its p-values are the adjusted ones."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for row in comparison.itertuples():
        cells = rows.setdefault((row.first, row.second), {"Models": f"{row.first} − {row.second}"})
        cells[row.measure.upper()] = POINTS(row.difference, row.low, row.high)
        cells[f"{ADJUSTED_P}, {row.measure.upper()}"] = p_value(row.p_adjusted)
    return pd.DataFrame(rows.values()).fillna("n/a")


def passwords(table: pd.DataFrame) -> pd.DataFrame:
    """`evaluation.password_table`, with a row for each model and person, and a column per task."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    rates = as_text(table, ["rate"], rate=("Rate", RATE, "low", "high"))["Rate"]
    for row, rate in zip(table.itertuples(), rates, strict=True):
        who = {"Model": row.model, "Who": f"{row.person.title()} person"}
        cells = rows.setdefault((row.model, row.person), who)
        cells[f"{row.task.title()} task"] = f"{rate} of {row.attempts:,}"
    return pd.DataFrame(rows.values()).fillna("n/a")
