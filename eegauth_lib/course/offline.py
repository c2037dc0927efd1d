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

SHORTCUTS = Path(__file__).parent / "templates" / "shortcuts.js"
#: Panels that cannot each have this many pixels go under one another.
LEAST_PANEL_WIDTH = 340


def load_plotting() -> None:
    """Put BokehJS itself into the notebook, and set how plots and controls are shown."""
    pn.config.inline = True  # type: ignore[misc]
    # Otherwise each position of a control stores only what differs from its neighbour, and a
    # jump between two distant ones leaves stale parts in the plot.
    pn.config.safe_embed = True
    hv.extension("bokeh", inline=True, logo=False)
    hv.renderer("bokeh").param.update(widget_location="top_left", center=False, webgl=False)
    # Panel has no public way to see a notebook's models. test_plots.py fails if this one goes.
    hooks = pn.viewable.Viewable._preprocessing_hooks
    hooks += [hook for hook in (_wrap_panels, _inline_stylesheets) if hook not in hooks]
    if get_ipython():
        display({"application/javascript": SHORTCUTS.read_text(encoding="utf-8")}, raw=True)


def _wrap_panels(_viewable: object, root: Model) -> None:
    """HoloViews puts them in a grid, which keeps its columns however narrow the page is."""
    for box in root.references():
        if isinstance(box, FlexBox) and any(isinstance(part, GridPlot) for part in box.children):
            box.children = [_wrapping(p) if isinstance(p, GridPlot) else p for p in box.children]


def _wrapping(grid: Any) -> Row:
    plots = [plot for plot, *_ in grid.children]
    for plot in plots:
        plot.styles = {"flex": f"1 1 max({LEAST_PANEL_WIDTH}px, 34%)", "min-width": "0"}
    return Row(children=plots, sizing_mode="stretch_width", styles={"flex-wrap": "wrap"})


def _inline_stylesheets(_viewable: object, root: Model) -> None:
    """Even in inline mode, Panel leaves the stylesheets of HoloViews' plots on its CDN."""
    for element in root.references():
        if isinstance(element, UIElement):
            element.stylesheets = [_inlined(sheet) for sheet in element.stylesheets]


def _inlined(sheet: Any) -> Any:
    if not (isinstance(sheet, ImportedStyleSheet) and sheet.url.startswith(CDN_DIST)):
        return sheet
    path = DIST_DIR / urlsplit(sheet.url.removeprefix(CDN_DIST)).path
    return InlineStyleSheet(css=path.read_text(encoding="utf-8"))
