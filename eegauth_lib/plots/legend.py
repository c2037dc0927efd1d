"""A plot's legend as HTML, which wraps on a narrow page where Bokeh's is cut or covers the data."""

import holoviews as hv
from markupsafe import Markup

from .style import INK, given_options

CSS = """
.legend { display: flex; flex-wrap: wrap; gap: 1px 14px; margin: 0; padding: 0;
          list-style: none; font-size: 11.5px; }
.legend li { display: flex; align-items: center; gap: 5px; overflow-wrap: anywhere; }
.legend i { flex: none; width: 14px; font-style: normal; line-height: 1; text-align: center; }
"""
_MARKERS = {"triangle": "▲", "inverted_triangle": "▼", "diamond": "◆", "square": "■", "x": "✕"}


def detach_legend(plot: hv.Overlay) -> Markup:
    """Turns the plot's own legend off, and returns it as a list."""
    if not given_options(plot).get("show_legend", True):
        return Markup()
    entries: dict[str, Markup] = {}
    for layer in plot:
        if layer.label and given_options(layer).get("show_legend", True):
            entries.setdefault(layer.label, _swatch(layer))
    plot.opts(show_legend=False)
    items = (Markup("<li>{}{}</li>").format(swatch, label) for label, swatch in entries.items())
    return Markup('<ul class="legend">{}</ul>').format(Markup().join(items))


def _swatch(layer: hv.Element) -> Markup:
    given = given_options(layer)
    colour, mark = given.get("color", INK), ""
    if isinstance(layer, hv.Rectangles):
        look = f"height: 11px; background: {colour}; opacity: {given.get('alpha', 1) ** 0.7:.2f}"
    elif isinstance(layer, hv.Points | hv.Scatter):
        look, mark = f"color: {colour}", _MARKERS.get(given.get("marker", ""), "●")
    else:
        look = f"border-top: 2px {given.get('line_dash', 'solid')} {colour}"
    return Markup('<i aria-hidden="true" style="{}">{}</i>').format(look, mark)
