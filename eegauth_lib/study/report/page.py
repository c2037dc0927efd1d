"""A study's tables and plots, and report.html: all of them in one file that opens offline."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from ... import evaluation, plots
from ...evaluation.fusion import RULES
from ...evaluation.index import cmc_of_model
from . import tables as text
from .sentence import describe, render

#: With more people than this, the matrix would outweigh the rest of the page.
MOST_IN_MATRIX = 1000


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
    indexes, cmcs, own_figures = {}, [], {}
    own_tables: text.Drafts = {}
    for model, own in evaluation.split_models(scores):
        index = indexes[model] = evaluation.ScoreIndex(own)
        own_figures[f"scores:{model}"] = _scores_figure(own, index)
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
        if (cmc := cmc_of_model(model, own)) is not None:
            cmcs.append(cmc)

    curves = {model: index.roc for model, index in indexes.items()}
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
    if cmcs:
        ranks = pd.concat(cmcs)
        tables["cmc"] = "Identification", text.ranks, ranks
        caption = "How often a probe's owner is among the best matches of those enrolled."
        figures["cmc"] = Figure("Identification", caption, plots.cmc_plot(ranks))
    if delays["delay"].nunique() > 1:
        caption = "Bars are 95% intervals. The people may differ from row to row."
        figures["delay"] = Figure("Time since enrolment", caption, plots.delay_plot(delays))
    main = text.study_tables(scores, summary, info, by)
    return Contents(main | text.written(tables | own_tables), figures | own_figures)


def _scores_figure(scores: pd.DataFrame, index: "evaluation.ScoreIndex") -> Figure:
    caption = "Each kind of attempt adds up to 100%."
    point = None
    if index.has_decisions and "threshold" in scores:
        caption = "Errors are shaded, and lines mark thresholds."
        point = plots.OperatingPoint.stored(scores)
    return Figure("Scores", caption, plots.distribution_plot(index.roc, point, height=320))


def _people_figures(index: "evaluation.ScoreIndex", people: pd.DataFrame) -> dict[str, Figure]:
    figures = {
        "menagerie": Figure(
            "Menagerie",
            "A goat is hard to recognise, a lamb easy to imitate, and a wolf good at imitating. "
            "Dotted lines are quartiles: doves fare best on both axes, and worms worst.",
            plots.menagerie_plot(people, height=320),
        ),
    }
    if not index.has_decisions:
        return figures
    figures["errors"] = Figure(
        "Errors by person",
        "Their own attempts that were refused, and others' that passed as them.",
        plots.person_errors_plot(people, height=320),
    )
    if len(index.people) <= MOST_IN_MATRIX:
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
