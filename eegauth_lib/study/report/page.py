"""A study's tables and plots, and report.html: all of them in one file that opens offline."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
from pandas.api.types import is_integer_dtype

from ... import evaluation, plots
from ...evaluation.fusion import POOLED, RULES
from ...evaluation.index import cmc_of_model, select_attempts
from . import tables as text
from .sentence import describe, render

#: With more people than this, the matrix would outweigh the rest of the page.
MOST_IN_MATRIX = 1000
#: A goat, a lamb or a wolf is the most extreme person in 40, so it takes 40 people to find one.
FEWEST_IN_MENAGERIE = 40
BARS = "Bars are 95% intervals from a bootstrap over people."


#: Each model's index, in the order that gives it its look in every figure.
Indexes = dict[str, "evaluation.ScoreIndex"]


class Figure(NamedTuple):
    title: str
    caption: str
    plot: Any


class Contents(NamedTuple):
    """What a report or an export shows, by name. That of one model ends in a colon and its name."""

    tables: dict[str, text.Table]
    figures: dict[str, Figure]


def render_report(
    scores: pd.DataFrame,
    summary: pd.DataFrame,
    info: dict[str, Any],
    decisions: pd.DataFrame | None = None,
) -> str:
    """A study's page."""
    contents = study_contents(scores, summary, info, decisions)
    sentence = describe(info)
    return render_page("report.html.j2", contents, info=info, summary=summary, sentence=sentence)


def render_page(template: str, contents: Contents, **facts: Any) -> str:
    """The HTML, with Bokeh and every plot inside it."""
    # Imported here: opening a study needs no plotting library.
    import holoviews as hv
    from bokeh.embed import components
    from bokeh.resources import Resources

    from ...plots.style import CSS, detach_legend

    legends, drawings = {}, {}
    for name, figure in contents.figures.items():
        legends[name] = detach_legend(figure.plot)
        drawings[name] = hv.render(figure.plot, "bokeh")
    script, divs = components(drawings)
    bokeh = Resources("inline", components=["bokeh"]).js_raw  # without Panel's linked files
    return render(
        template,
        **facts,
        **contents._asdict(),
        legends=legends,
        legend_css=CSS,
        divs=divs,
        bokeh=bokeh,
        script=script,
    )


def study_contents(
    scores: pd.DataFrame,
    summary: pd.DataFrame,
    info: dict[str, Any],
    decisions: pd.DataFrame | None = None,
    by: Sequence[str] = (),
) -> Contents:
    """Whatever the scores support. `by` names further columns to give subgroups of.

    Of scores from outside a study, `info` need give only `simulated` and `seed`.
    """
    indexes, points, own_figures = {}, {}, {}
    cmcs, lengths = [], []
    own_tables: text.Drafts = {}
    for model, own in evaluation.split_models(scores):
        index = indexes[model] = evaluation.ScoreIndex(own)
        caption = "Each kind of attempt adds up to 100%."
        if index.has_decisions and "threshold" in own:
            caption = "Errors are shaded, and lines mark thresholds."
            points[model] = plots.OperatingPoint.stored(own)
        plot = plots.distribution_plot(index.roc, points.get(model), height=320)
        own_figures[f"scores:{model}"] = Figure("Scores", caption, plot)
        if not index.has_names:
            continue
        people = evaluation.per_person(index).merge(evaluation.menagerie(index))
        for name, figure in _people_figures(index, people).items():
            own_figures[f"{name}:{model}"] = figure
        if index.has_decisions:
            title = f"Every person's figures for {model}"
            own_tables[f"people:{model}"] = title, text.people, people
        # The paper's shuffled folds hold no consecutive trials, and a bare table has no seconds.
        if info.get("protocol", "paper") != "paper":
            title = f"Decisions from several trials by {model}"
            durations = _durations(own, info["trial_seconds"], decisions)
            own_tables[f"durations:{model}"] = title, text.durations, durations
            lengths.append(durations)
        if (cmc := cmc_of_model(model, own)) is not None:
            cmcs.append(cmc)

    pairs = evaluation.compare(indexes, seed=info["seed"])
    delays = evaluation.error_by_delay(scores, seed=info["seed"])
    tables: text.Drafts = {
        "differences": (
            "Differences between models, in percentage points",
            text.differences,
            pairs,
        ),
        "delay": ("Error rates by the time since enrolment", text.delays, delays),
    }
    figures = _trade_offs(indexes, points)
    if cmcs:
        ranks = pd.concat(cmcs)
        tables["cmc"] = "Identification", text.ranks, ranks
        if ranks["rate"].min() < 1:
            caption = "How often a probe's owner is among the best matches of those enrolled."
            plot = plots.cmc_plot(ranks, models=list(indexes))
            figures["cmc"] = Figure("Identification", caption, plot)

    has_days = spans_days(scores)
    main = text.study_tables(scores, summary, info, [*by, "day"] if has_days else by)
    figures |= by_delay(delays, indexes)
    if has_days:
        figures |= by_day(main["by:day"].data, scores, indexes)
    if lengths:
        figures |= by_seconds(pd.concat(lengths, ignore_index=True), indexes)
    return Contents(main | text.written(tables | own_tables), figures | own_figures)


def _trade_offs(indexes: Indexes, points: dict[str, "plots.OperatingPoint"]) -> dict[str, Figure]:
    curves = {model: index.roc for model, index in indexes.items()}
    marks: dict[str, Any] = points or {model: roc.eer_threshold for model, roc in curves.items()}
    caption = "A large symbol marks the threshold of equal error, found with hindsight."
    if points:
        caption = "A large symbol marks the operating point: the FAR and FRR of the decisions made."
    if any(len(point.thresholds) > 1 for point in points.values()):
        caption += " Where these used several thresholds, it may lie off the curve."
    return {
        "det": Figure(
            "DET curve",
            f"What each threshold trades. Lower left is better. {caption}",
            plots.det_plot(curves, marks, height=400),
        ),
        "roc": Figure(
            "ROC curve",
            f"What each threshold trades. Upper left is better. {caption}",
            plots.roc_plot(curves, marks, height=400),
        ),
    }


def by_delay(table: pd.DataFrame, indexes: Indexes) -> dict[str, Figure]:
    if table["delay"].nunique() < 2:
        return {}
    plot = plots.delay_plot(table, models=list(indexes))
    return {"delay": Figure("Time since enrolment", f"{BARS} {_who(table, indexes)}", plot)}


def spans_days(scores: pd.DataFrame) -> bool:
    """Whether named people made genuine attempts on several numbered days."""
    return (
        {"model", "claimed"} <= set(scores)
        and is_integer_dtype(scores.get("day"))
        and scores["day"][select_attempts(scores)[0]].nunique() > 1
    )


def by_day(table: pd.DataFrame, scores: pd.DataFrame, indexes: Indexes) -> dict[str, Figure]:
    """`table` counts impostors among its people, so the owners are counted here."""
    genuine = scores[select_attempts(scores)[0]]
    people = genuine.groupby([genuine["model"].astype(str), "day"])["claimed"].nunique()
    days = (
        table.filter(regex="^(model|day|eer.*)$")
        .join(people.rename("n_people"), ["model", "day"])
        .dropna()
    )
    if days["day"].nunique() < 2:
        return {}
    caption = f"The EER of the attempts made on each day of recording. {BARS} {_who(days, indexes)}"
    plot = plots.trend_plot(
        days, "day", models=list(indexes), xlabel="Day of recording", show_legend=True
    )
    return {"day": Figure("Error by day", caption, plot)}


def by_seconds(table: pd.DataFrame, indexes: Indexes) -> dict[str, Figure]:
    rule = POOLED if (table["rule"] == POOLED).any() else "mean"
    rows = table[table["rule"] == rule]
    if rows["seconds"].nunique() < 2:
        return {}
    evidence = "all the evidence" if rule == POOLED else "the mean score"
    caption = f"The EER of decisions from {evidence} of consecutive trials. {_who(rows, indexes)}"
    plot = plots.duration_plot(rows, models=list(indexes))
    return {"seconds": Figure("Error by seconds of EEG", caption, plot)}


def _who(rows: pd.DataFrame, indexes: Indexes) -> str:
    """Whether each row of a model holds all its people. Equal counts would not show that."""
    everyone = [len(indexes[model].genuine.per_pair) for model in rows["model"]]
    if (rows["n_people"] == everyone).all():
        return "Each of a model's points holds the same people."
    return (
        "Not everyone is in every point, so a difference may lie in who was tested. "
        "Where shown, n is the number of people."
    )


def _people_figures(index: "evaluation.ScoreIndex", people: pd.DataFrame) -> dict[str, Figure]:
    """Those that have something to show."""
    figures = {}
    far, frr = index.far_and_frr()  # NaN without decisions
    if far + frr > 0:
        figures["errors"] = Figure(
            "Errors by person",
            "Their own attempts that were refused, and others' that passed as them.",
            plots.person_errors_plot(people, height=320),
        )
    if people["genuine_mean"].count() >= FEWEST_IN_MENAGERIE:
        figures["menagerie"] = Figure(
            "Menagerie",
            "A goat is hard to recognise, a lamb easy to imitate, and a wolf good at imitating. "
            "Dotted lines are quartiles: doves fare best on both axes, and worms worst.",
            plots.menagerie_plot(people, height=320),
        )
    if far > 0 and len(index.people) <= MOST_IN_MATRIX:
        figures["matrix"] = Figure(
            "Who passes as whom",
            "The share of attempts let in. Grey pairs never passed, and white ones were not "
            "compared.",
            plots.matrix_plot(evaluation.impostor_matrix(index), height=420),
        )
    return figures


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
    return pd.concat(filter(len, parts), ignore_index=True)
