"""A study's tables and plots, each made once for both its report and its export."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from ... import evaluation, plots
from ...evaluation.fusion import RULES
from ...evaluation.index import cmc_of_model
from . import tables as text

#: With more people than this, the matrix would outweigh the rest of the page.
MOST_IN_MATRIX = 1000


class Table(NamedTuple):
    title: str
    text: pd.DataFrame  # for reading
    data: pd.DataFrame  # the numbers behind it


class Figure(NamedTuple):
    title: str
    caption: str
    plot: Any


class Contents(NamedTuple):
    """By name. Those of one model end in a colon and its name."""

    tables: dict[str, Table]
    figures: dict[str, Figure]


def study_contents(
    scores: pd.DataFrame,
    summary: pd.DataFrame,
    info: dict[str, Any],
    by: Sequence[str] = (),
    decisions: pd.DataFrame | None = None,
) -> Contents:
    """Whatever the study holds. `by` names further columns to give subgroups of."""
    contents, indexes, ranks = Contents({}, {}), {}, []
    for model, own in evaluation.split_models(scores):
        indexes[model] = evaluation.ScoreIndex(own)
        _add_model(contents, model, own, indexes[model], info, decisions)
        if (curve := cmc_of_model(model, own)) is not None:
            ranks.append(curve)
    curves = {model: index.roc for model, index in indexes.items()}
    comparison = evaluation.compare(indexes, seed=info["seed"])
    delays = evaluation.error_by_delay(scores, seed=info["seed"])
    passwords = study_passwords(scores, info)

    figures = {
        "det": Figure(
            "DET curve",
            "What each threshold trades. Lower left is better.",
            plots.det_plot(curves, height=400),
        ),
        "roc": Figure(
            "ROC curve", "The same trade. Upper left is better.", plots.roc_plot(curves, height=400)
        ),
    }
    if ranks:
        caption = "How often a probe's owner is among the best matches of those enrolled."
        figures["cmc"] = Figure("Identification", caption, plots.cmc_plot(pd.concat(ranks)))
    if delays["delay"].nunique() > 1:
        caption = "Bars are 95% intervals. The people may differ from row to row."
        figures["delay"] = Figure("Time since enrolment", caption, plots.delay_plot(delays))
    tables = {
        "summary": Table("Error rates, with 95% intervals", text.headline(summary), summary),
        "counts": Table("Attempts and errors", text.counts(summary), summary),
        "thresholds": Table("Measures over all thresholds", text.all_thresholds(summary), summary),
        "logins": Table(text.login_title(info), text.logins(summary), summary),
        "recordings": Table(
            "One decision from a whole recording", text.recordings(summary), summary
        ),
        "gaps": Table(
            "Error rates by the gap between enrolment and probe", text.by_gap(summary), summary
        ),
        "differences": Table(
            "Differences between models, in percentage points",
            text.differences(comparison),
            comparison,
        ),
        "password": Table(
            "Attempts accepted, by person and task", text.passwords(passwords), passwords
        ),
        "delay": Table("Error rates by the time since enrolment", text.delays(delays), delays),
    }
    if ranks:
        tables["cmc"] = Table("Identification", text.ranks(pd.concat(ranks)), pd.concat(ranks))
    for column in dict.fromkeys([*info.get("by", ()), *by]):
        groups = study_subgroups(scores, info, column)
        tables[f"by:{column}"] = Table(f"Error rates by {column}", text.subgroups(groups), groups)
    shown = {name: table for name, table in (tables | contents.tables).items() if len(table.text)}
    return Contents(shown, figures | contents.figures)


def study_passwords(scores: pd.DataFrame, info: dict[str, Any]) -> pd.DataFrame:
    """Empty unless each person enrolled with one task, and probes of other tasks were tested."""
    table = evaluation.password_table(
        scores if info.get("passwords") else scores[:0], info.get("passwords") or ""
    )
    return table if table["task"].nunique() == 2 else table[:0]


def study_subgroups(scores: pd.DataFrame, info: dict[str, Any], column: str) -> pd.DataFrame:
    return evaluation.summarise(
        scores, by=column, gap=info["gap"], simulated=info["simulated"], seed=info["seed"]
    )


def _add_model(
    contents: Contents,
    model: str,
    scores: pd.DataFrame,
    index: evaluation.ScoreIndex,
    info: dict[str, Any],
    decisions: pd.DataFrame | None,
) -> None:
    rates, animals = evaluation.per_person(index), evaluation.menagerie(index)
    point = plots.OperatingPoint.stored(scores)
    figures = {
        "scores": Figure(
            "Scores",
            "Errors are shaded, and lines mark the folds' thresholds.",
            plots.distribution_plot(index.roc, point, height=320),
        ),
        "errors": Figure(
            "Errors by person",
            "At the threshold fixed before testing.",
            plots.person_errors_plot(rates, height=320),
        ),
        "menagerie": Figure(
            "Menagerie",
            "A goat is hard to recognise, a lamb easy to imitate, and a wolf good at imitating. "
            "Dotted lines are quartiles: doves fare best on both axes, and worms worst.",
            plots.menagerie_plot(animals, height=320),
        ),
    }
    if len(index.people) <= MOST_IN_MATRIX:
        figures["matrix"] = Figure(
            "Who passes as whom",
            "The share of attempts let in. Grey pairs never passed, and white ones were not "
            "compared.",
            plots.matrix_plot(evaluation.impostor_matrix(index), height=420),
        )
    tables = {
        "people": Table(
            f"Every person's figures for {model}",
            text.people(rates.merge(animals)),
            rates.merge(animals),
        )
    }
    if info["protocol"] != "paper":  # whose shuffled folds hold no consecutive trials
        durations = _durations(scores, info["trial_seconds"], decisions)
        tables["durations"] = Table(
            f"Decisions from several trials by {model}", text.durations(durations), durations
        )
    contents.figures.update({f"{name}:{model}": figure for name, figure in figures.items()})
    contents.tables.update({f"{name}:{model}": table for name, table in tables.items()})


def _durations(
    scores: pd.DataFrame, seconds: float, decisions: pd.DataFrame | None
) -> pd.DataFrame:
    """By the study's own rule or, if it kept no such decisions, by those that any scores allow."""
    rules = RULES if decisions is None or decisions.empty else ()
    hands = evaluation.error_by_duration(evaluation.both_hands(scores), 2 * seconds, [1], ["all"])
    alone = evaluation.error_by_duration(evaluation.paired_hands(scores), seconds, [1], ["all"])
    parts = (
        evaluation.error_by_duration(scores, seconds, rules=rules, decisions=decisions),
        hands.assign(rule="Both hands", trials=2),
        alone.assign(rule="One hand, on the same trials"),
    )
    return pd.concat([part for part in parts if len(part)], ignore_index=True)
