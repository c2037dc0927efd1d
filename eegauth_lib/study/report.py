"""report.html: a study's protocol, counts, tables and plots in one file that opens offline."""

from importlib.resources import files
from typing import Any

import pandas as pd

from .. import evaluation, plots
from . import report_tables as tables
from .sentence import describe

WIDTH, HEIGHT = 520, 320
#: With more people than this, the matrix would outweigh the rest of the page.
MOST_IN_MATRIX = 1000


def render_report(scores: pd.DataFrame, summary: pd.DataFrame, info: dict[str, Any]) -> str:
    """The page's HTML, with Bokeh and every plot inside it. Users' text is escaped."""
    # Imported here: printing a summary needs no plotting library.
    import holoviews as hv
    from bokeh.embed import components
    from bokeh.resources import Resources
    from jinja2 import Environment, StrictUndefined

    indexes, models = {}, []
    for name, own in evaluation.split_models(scores):
        indexes[name] = evaluation.ScoreIndex(own)
        models.append({"name": name, **_model_section(info, own, indexes[name])})
    curves = {name: index.roc for name, index in indexes.items()}
    drawn = {
        "det": plots.det_plot(curves, width=WIDTH, height=400),
        "roc": plots.roc_plot(curves, width=WIDTH, height=400),
    }
    for number, model in enumerate(models):
        drawn |= {f"{kind} {number}": plot for kind, plot in model["plots"].items()}
    script, divs = components({key: hv.render(plot, "bokeh") for key, plot in drawn.items()})

    template = files(__package__).joinpath("report.html.j2").read_text(encoding="utf-8")
    return (
        Environment(
            autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        .from_string(template)
        .render(
            sentence=describe(info),
            info=info,
            summary=summary,
            tables=tables,
            models=models,
            comparison=evaluation.compare(indexes, seed=info["seed"]),
            bokeh=Resources("inline", components=["bokeh"]).js_raw,  # without Panel's linked files
            script=script,
            divs=divs,
        )
    )


def _model_section(
    info: dict[str, Any], scores: pd.DataFrame, index: evaluation.ScoreIndex
) -> dict[str, Any]:
    rates, animals = evaluation.per_person(index), evaluation.menagerie(index)
    point = plots.OperatingPoint.stored(scores)
    size: dict[str, Any] = {"width": WIDTH, "height": HEIGHT}
    section: dict[str, Any] = {
        "people": tables.people(rates, animals),
        "durations": _durations(info, scores),
        "plots": {
            "distributions": plots.distribution_plot(index.roc, point, **size),
            "errors": plots.person_errors_plot(rates, **size),
            "menagerie": plots.menagerie_plot(animals, **size),
        },
    }
    if len(index.people) <= MOST_IN_MATRIX:
        section["plots"]["matrix"] = plots.matrix_plot(evaluation.impostor_matrix(index), **size)
    return section


def _durations(info: dict[str, Any], scores: pd.DataFrame) -> pd.DataFrame | None:
    """Decisions from several trials. The paper's shuffled folds hold no consecutive ones."""
    if info["protocol"] == "paper":
        return None
    seconds = info["trial_seconds"]
    hands = evaluation.error_by_duration(evaluation.both_hands(scores), 2 * seconds, [1], ["all"])
    rows = [
        evaluation.error_by_duration(scores, seconds),
        hands.assign(rule="Both hands", trials=2),
    ]
    return tables.durations(pd.concat([part for part in rows if len(part)], ignore_index=True))
