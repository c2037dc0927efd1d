"""A study's figures as tables of text, for the terminal and for the report."""

import math
from typing import Any

import pandas as pd

from ...evaluation.fusion import RULE_NAMES, login_trials
from ...evaluation.intervals import p_value, percent, with_interval
from ...evaluation.summary import OPERATING_POINTS
from .sentence import GAP_NAMES

SIMULATED = "Simulated data: these figures are no evidence of accuracy on real EEG."
POOLED = "These figures pool people with different gaps. Those of each gap are below."
WEIGHTED = "People have unequal numbers of probes, and each person counts the same in the rates."


def evidence(summary: pd.DataFrame) -> str:
    return (
        f"Showing a FAR of 1 in 10,000 takes at least {summary['attempts_needed'].max():,} "
        f"independent impostor attempts; this study has {summary['n_independent'].max():,}."
    )


def warnings(summary: pd.DataFrame) -> list[str]:
    """Each warning once, with the models that it concerns."""
    models = summary.groupby("warning", sort=False)["model"].agg(", ".join)
    return [f"{names}: {warning}" for warning, names in models.items() if warning]


def headline(summary: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Model": summary["model"],
            "EER": _intervals(summary, "eer"),
            "FAR": _intervals(summary, "far"),
            "FRR": _intervals(summary, "frr"),
            "FAR at most": summary["far_upper"].map(percent),
            "Balanced accuracy": summary["balanced_accuracy"].map(percent),
        }
    )


def recordings(summary: pd.DataFrame) -> pd.DataFrame:
    """Empty under the paper's protocol, and in studies of format 1."""
    return _decisions(summary, "recording_far", "recording_frr", "recordings")


def logins(summary: pd.DataFrame) -> pd.DataFrame:
    return _decisions(summary, "far_20s", "frr_20s", "20s")


def login_title(info: dict[str, Any]) -> str:
    seconds = info["trial_seconds"]
    return f"One decision from {login_trials(seconds) * seconds:g} s"


def _decisions(summary: pd.DataFrame, far: str, frr: str, counted: str) -> pd.DataFrame:
    if far not in summary:
        return pd.DataFrame()
    summary = summary.dropna(subset=far)
    return pd.DataFrame(
        {
            "Model": summary["model"],
            "FAR": _intervals(summary, far),
            "FRR": _intervals(summary, frr),
            "Genuine decisions": summary[f"n_genuine_{counted}"].map(_count),
            "Impostor decisions": summary[f"n_impostor_{counted}"].map(_count),
        }
    )


def by_gap(summary: pd.DataFrame) -> pd.DataFrame:
    """Empty unless people's gaps differ."""
    parts = [
        pd.DataFrame(
            {
                "Model": summary["model"],
                "Probes from": name,
                "People": summary[f"{gap}_n_people"].map(_count),
                **{r.upper(): _intervals(summary, f"{gap}_{r}") for r in ("eer", "far", "frr")},
            }
        )[summary[f"{gap}_n_people"].notna()]
        for gap, name in GAP_NAMES.items()
        if f"{gap}_n_people" in summary
    ]
    return pd.concat(parts).sort_index(kind="stable") if parts else pd.DataFrame()


def counts(summary: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Model": summary["model"],
            "Genuine locked out": _out_of(summary["false_rejects"], summary["n_genuine"]),
            "Distinct probes": summary["n_genuine_probes"].map(_count),
            "Unusable probes": summary["n_unusable"].map(_count),
            "Impostors let in": _out_of(summary["false_accepts"], summary["n_impostor"]),
            "Their distinct probes": summary["n_impostor_probes"].map(_count),
            "Pairs of people": summary["n_pairs"].map(_count),
            "FAR of enrolled people": summary["far_enrolled"].map(percent),
        }
    )


def verdicts(summary: pd.DataFrame) -> pd.DataFrame:
    """Models with the same verdict for the same reason share a row."""
    models = summary.groupby(["verdict", "verdict_reason"], sort=False)["model"].agg(", ".join)
    return pd.DataFrame(
        [(names, *outcome) for outcome, names in models.items()],
        columns=["Model", "Verdict", "Why"],
    )


def all_thresholds(summary: pd.DataFrame) -> pd.DataFrame:
    points = {
        f"FRR at FAR {100 * far:g}%": summary[column].map(lambda frr: percent(frr, "unsupported"))
        for column, far in OPERATING_POINTS.items()
    }
    figures = {
        "AUC": ("auc", 4),
        "d′": ("d_prime", 2),
        "Least cost": ("min_dcf", 3),
        "Actual cost": ("actual_dcf", 3),
        "Cllr": ("cllr", 3),
        "minCllr": ("min_cllr", 3),
    }
    return pd.DataFrame({"Model": summary["model"], **points}).assign(
        **{title: _numbers(summary[column], places) for title, (column, places) in figures.items()}
    )


def differences(comparison: pd.DataFrame) -> pd.DataFrame:
    """`evaluation.compare`, with a row per pair. Its p-values are the adjusted ones."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for row in comparison.itertuples():
        cells = rows.setdefault((row.first, row.second), {"Models": f"{row.first} − {row.second}"})
        cells[row.measure.upper()] = (
            f"{100 * row.difference:+.2f} ({100 * row.low:+.2f} to {100 * row.high:+.2f})"
        )
        cells[f"p, {row.measure.upper()}"] = p_value(row.p_adjusted)
    return pd.DataFrame(rows.values())


def passwords(table: pd.DataFrame) -> pd.DataFrame:
    """`evaluation.password_table`, with a row for each model and person, and a column per task."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for row in table.itertuples():
        who = "Right person" if row.person == "right" else "Wrong person"
        cells = rows.setdefault((row.model, row.person), {"Model": row.model, "Who": who})
        cells[f"{row.task.title()} task"] = (
            f"{with_interval(row.rate, row.low, row.high)} of {row.attempts:,}"
        )
    return pd.DataFrame(rows.values()).fillna("n/a")


def subgroups(table: pd.DataFrame) -> pd.DataFrame:
    """`evaluation.summarise` by one column."""
    figures = table.reindex(
        columns=[f"{r}{end}" for r in ("eer", "far", "frr") for end in ("", "_low", "_high")]
    )
    return pd.DataFrame(
        {
            "Model": table["model"],
            table.columns[1].capitalize(): table.iloc[:, 1].astype(str).replace("", "(none)"),
            **{rate.upper(): _intervals(figures, rate) for rate in ("eer", "far", "frr")},
            "Genuine": table["n_genuine"].map(_count),
        }
    )


def delays(table: pd.DataFrame) -> pd.DataFrame:
    """`evaluation.error_by_delay`."""
    return pd.DataFrame(
        {
            "Model": table["model"],
            "Time since enrolment": table["delay"],
            "People": table["n_people"].map(_count),
            "Genuine attempts": table["n_genuine"].map(_count),
            **{rate.upper(): _intervals(table, rate) for rate in ("eer", "frr")},
        }
    )


def ranks(table: pd.DataFrame) -> pd.DataFrame:
    """The start of `evaluation.cmc`."""
    models = table.groupby("model", sort=False)
    shown = table[table["rank"].isin([1, 2, 3, 5])].pivot(
        index="model", columns="rank", values="rate"
    )
    shown = shown.map(percent).add_prefix("Rank ").reindex(models.size().index)
    return (
        shown.assign(**{"Enrolled, at most": models.size().map(_count)})
        .rename_axis(index="Model", columns=None)
        .reset_index()
    )


def durations(table: pd.DataFrame) -> pd.DataFrame:
    """`evaluation.error_by_duration` of one model, without the rules that say the same."""
    table = table[(table["rule"] != "k-of-n") | (table["trials"] > 2)]  # most of two is all
    rules = table["rule"].replace(RULE_NAMES)
    rules = rules.mask((table["trials"] == 1) & table["rule"].isin(RULE_NAMES), "One trial")
    return pd.DataFrame(
        {
            "Rule": rules,
            "Trials": table["trials"].map(_count),
            "Seconds": table["seconds"].map("{:g}".format),
            **{rate.upper(): table[rate].map(percent) for rate in ("eer", "far", "frr")},
            "People": table["n_people"].map(_count),
            "Genuine decisions": table["n_genuine"].map(_count),
            "Impostor decisions": table["n_impostor"].map(_count),
        }
    ).drop_duplicates()


def people(rates: pd.DataFrame, animals: pd.DataFrame) -> pd.DataFrame:
    """`evaluation.per_person` and `evaluation.menagerie` side by side."""
    return pd.DataFrame(
        {
            "Person": rates["person"],
            "FRR": rates["frr"].map(percent),
            "Locked out": _out_of(rates["false_rejects"], rates["n_genuine"]),
            "FAR": rates["far"].map(percent),
            "Others let in as them": _out_of(rates["false_accepts"], rates["n_impostor"]),
            "Passed as others": _out_of(rates["break_ins"], rates["n_attacks"]),
            "Own EER": animals["eer"].map(percent),
            "Animal": animals["animal"],
        }
    )


def _intervals(summary: pd.DataFrame, rate: str) -> list[str]:
    return [
        with_interval(*row) for row in summary[[rate, f"{rate}_low", f"{rate}_high"]].to_numpy()
    ]


def _count(number: float) -> str:
    return f"{number:,.0f}"


def _out_of(errors: pd.Series, attempts: pd.Series) -> pd.Series:
    return errors.map(_count) + " of " + attempts.map(_count)


def _numbers(values: pd.Series, places: int) -> pd.Series:
    return values.map(lambda value: "n/a" if math.isnan(value) else f"{value:.{places}f}")
