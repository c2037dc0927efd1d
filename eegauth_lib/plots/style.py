"""One look for the dashboard, the report and the notebooks.

A plot's legend as HTML, which wraps on a narrow page where Bokeh's is cut or covers the data.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
from bokeh.models import AdaptiveTicker, CustomJSTickFormatter, HoverTool, NoOverlap
from markupsafe import Markup

hv.Store.set_current_backend("bokeh")

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
# Blue is always the rightful user and their lock-outs; vermilion, impostors and their break-ins.
GENUINE = "#0072B2"
IMPOSTOR = "#D55E00"
ACCENT = "#009E73"
INK = "#1B2733"
MUTED = "#5B6875"
SELECTED = "#F0E442"
GRID = "#E6EAEE"
#: For series that are neither genuine nor impostor, such as models.
PALETTE = (ACCENT, "#CC79A7", "#E69F00", "#56B4E9", INK, GENUINE, IMPOSTOR, "#999999")
#: From few to many break-ins.
IMPOSTOR_RAMP = ("#F9CDA6", "#E98B47", IMPOSTOR, "#9E4200", "#612800")
FONT = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"
#: About how many names fit along an axis.
MOST_NAMES = {"x": 40, "y": 20}
#: The group of layers that follow the threshold or the selection. The dashboard moves only these.
MARK = "Mark"

Hook = Callable[[Any, Any], None]


def frame(height: int | None = 300, hooks: Sequence[Hook] = (), **options: Any) -> dict[str, Any]:
    """Options for a finished plot, as in `overlay.opts(**frame(title="Spectra"))`.

    The plot is as wide as its container unless `width` is given, and with `height=None` as tall.
    """
    return {
        "height": height,
        "responsive": "width" not in options,
        "show_grid": True,
        "toolbar": "right",
        "active_tools": [],  # the wheel scrolls the page until zooming is chosen
        "shared_axes": False,
        "title": "",
        "hooks": [_polish, *hooks],
    } | options


def framed(layers: Sequence[hv.Element], options: dict[str, Any]) -> hv.Overlay:
    return hv.Overlay(layers).opts(**frame(**options))


@dataclass(frozen=True)
class NamedTicks:
    """A hook that writes `labels`, the `names` cut short, at 0, 1, ... of axis "x" or "y"."""

    axis: str
    labels: list[str]
    names: list[str]

    def __call__(self, plot: Any, _element: Any) -> None:
        handle = plot.handles[f"{self.axis}axis"]
        most = max(MOST_NAMES[self.axis], (plot.height or 0) // 12 * (self.axis == "y"))
        handle.ticker = AdaptiveTicker(min_interval=1, desired_num_ticks=most)
        handle.major_label_policy = NoOverlap(min_distance=0)
        handle.formatter = CustomJSTickFormatter(code="return labels[tick] ?? ''")
        getattr(plot.state, f"{self.axis}grid").visible = False
        self.rename(plot)

    def rename(self, plot: Any) -> None:
        """Of a drawn plot that has named ticks already."""
        formatter = plot.handles[f"{self.axis}axis"].formatter
        formatter.args = {"labels": self.labels, "names": self.names}


def named_axis(axis: str, names: Sequence[str], longest: int = 14) -> dict[str, Any]:
    """Options that name positions 0, 1, ... of axis "x" or "y". Of many, zooming in names more."""
    labels = [name if len(name) <= longest else name[: longest - 1] + "…" for name in names]
    ticks = NamedTicks(axis, labels, list(names))
    options = {f"{axis}lim": (-0.5, len(names) - 0.5), "hooks": [ticks]}
    crowded = axis == "x" and sum(map(len, labels)) > 50
    return options | ({"xrotation": 90} if crowded else {})


def given_options(element: Any) -> dict[str, Any]:
    """The options that were set on a layer or an overlay."""
    return element.opts.get(backend="bokeh", defaults=False).kwargs


def highlight(names: Sequence[str], selected: str | None, spans: type = hv.VSpans) -> hv.Element:
    """A band behind the selected name's position on a `named_axis`, if it is there."""
    found = np.flatnonzero(np.array(names, dtype=object) == selected)
    band = spans((found - 0.5, found + 0.5), group=MARK)
    return band.opts(color=SELECTED, alpha=0.35, apply_ranges=False)


def _polish(plot: Any, _element: Any) -> None:
    figure = plot.state
    figure.toolbar.logo = None
    figure.output_backend = "canvas"  # few points are drawn, and WebGL is slow to start
    for hover in figure.select(HoverTool):
        hover.visible = False  # hovering needs no button
    figure.outline_line_color = None
    if figure.title:
        figure.title.update(text_font=FONT, text_font_size="13px", text_color=INK)
    figure.grid.grid_line_color = GRID if plot.show_grid else None
    for axis in figure.axis:
        if not isinstance(axis.major_label_policy, NoOverlap):
            axis.major_label_policy = NoOverlap(min_distance=3)
        axis.update(
            axis_line_color="#B8C1CA",
            major_tick_line_color="#B8C1CA",
            major_tick_in=0,
            minor_tick_line_color=None,
            axis_label_text_font=FONT,
            axis_label_text_font_size="12px",
            axis_label_text_font_style="normal",
            axis_label_text_color=INK,
            major_label_text_font=FONT,
            major_label_text_font_size="11px",
            major_label_text_color=MUTED,
        )
    for legend in figure.legend:
        legend.update(
            border_line_color=None,
            background_fill_alpha=0.8,
            label_text_font=FONT,
            label_text_font_size="11px",
            label_text_color=INK,
            glyph_height=14,
            label_height=14,
            spacing=12 if legend.orientation == "horizontal" else 3,
            padding=4,
            margin=0 if legend.orientation == "horizontal" else 4,
        )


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
