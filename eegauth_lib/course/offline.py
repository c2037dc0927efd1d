"""Make a notebook's plots need no network, and its controls no running Python."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import holoviews as hv
import panel as pn
from bokeh.model import Model
from bokeh.models import GridPlot, ImportedStyleSheet, InlineStyleSheet, Row
from bokeh.models.layouts import FlexBox
from bokeh.models.ui.ui_element import UIElement
from IPython import get_ipython
from IPython.display import display
from panel.io.resources import CDN_DIST, DIST_DIR

SHORTCUTS = Path(__file__).parent / "templates/shortcuts.js"


def load_plotting() -> None:
    """Put BokehJS itself into the notebook, and set how plots and controls are shown."""
    pn.config.inline = True  # type: ignore[misc]
    # Otherwise each position of a control stores only what differs from its neighbour, and a
    # jump between two distant ones leaves stale parts in the plot.
    pn.config.safe_embed = True
    hv.extension("bokeh", inline=True, logo=False)
    hv.renderer("bokeh").param.update(widget_location="top_left", center=False, webgl=False)
    # Panel has no public way to see a notebook's models. A test fails if this one goes.
    hooks = pn.viewable.Viewable._preprocessing_hooks
    if _adapt not in hooks:
        hooks.append(_adapt)
    if get_ipython():
        display({"application/javascript": SHORTCUTS.read_text("utf-8")}, raw=True)


def _adapt(_viewable: object, root: Model) -> None:
    for model in root.references():
        if isinstance(model, FlexBox):
            model.children = list(map(_wrapping, model.children))
        if isinstance(model, UIElement):
            model.stylesheets = list(map(_inlined, model.stylesheets))


def _wrapping(part: Any) -> Any:
    """A grid keeps its columns on any page. Let panels stack if each cannot have 340 pixels."""
    if not isinstance(part, GridPlot):
        return part
    plots: list[Any] = [plot for plot, *_ in part.children]
    for plot in plots:
        plot.styles = {"flex": "1 1 max(340px, 34%)", "min-width": "0"}
    return Row(children=plots, sizing_mode="stretch_width", styles={"flex-wrap": "wrap"})


def _inlined(sheet: Any) -> Any:
    """Even in inline mode, Panel leaves the stylesheets of HoloViews' plots on its CDN."""
    if not (isinstance(sheet, ImportedStyleSheet) and sheet.url.startswith(CDN_DIST)):
        return sheet
    path = DIST_DIR / urlsplit(sheet.url.removeprefix(CDN_DIST)).path
    return InlineStyleSheet(css=path.read_text("utf-8"))
