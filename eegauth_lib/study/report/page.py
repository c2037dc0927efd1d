"""report.html: tables and plots in one file that opens offline."""

from typing import Any

import pandas as pd

from . import tables as report_tables
from .contents import Contents, study_contents
from .sentence import describe


def render_report(
    scores: pd.DataFrame,
    summary: pd.DataFrame,
    info: dict[str, Any],
    decisions: pd.DataFrame | None = None,
) -> str:
    """A study's page."""
    contents = study_contents(scores, summary, info, decisions=decisions)
    return render_page(
        "report.html.j2", contents, info=info, summary=summary, sentence=describe(info)
    )


def render_page(template: str, contents: Contents, **facts: Any) -> str:
    """The HTML, with Bokeh and every plot inside it. Users' text is escaped."""
    # Imported here: printing a summary needs no plotting library.
    import holoviews as hv
    from bokeh.embed import components
    from bokeh.resources import Resources
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from ...plots.style import CSS, detach_legend

    figures = contents.figures
    legends = {name: detach_legend(figure.plot) for name, figure in figures.items()}
    script, divs = components([hv.render(figure.plot, "bokeh") for figure in figures.values()])
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(
        **facts,
        text=report_tables,
        tables=contents.tables,
        figures=figures,
        legends=legends,
        legend_css=CSS,
        divs=dict(zip(figures, divs, strict=True)),
        bokeh=Resources("inline", components=["bokeh"]).js_raw,  # without Panel's linked files
        script=script,
    )
