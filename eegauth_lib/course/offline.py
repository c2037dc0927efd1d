"""Make a notebook's plots need no network, and its controls no running Python."""

from typing import Any
from urllib.parse import urlsplit

import holoviews as hv
import panel as pn
from bokeh.model import Model
from bokeh.models import ImportedStyleSheet, InlineStyleSheet
from bokeh.models.ui.ui_element import UIElement
from panel.io.resources import CDN_DIST, DIST_DIR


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
    if _inline_stylesheets not in hooks:
        hooks.append(_inline_stylesheets)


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
