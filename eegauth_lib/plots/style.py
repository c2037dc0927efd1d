"""One look for the dashboard, the report and the notebooks: colours, axes and legends."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, starmap
from typing import Any, NamedTuple

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
from bokeh.models import AdaptiveTicker, CustomJSTickFormatter, NoOverlap
from markupsafe import Markup

hv.Store.set_current_backend("bokeh")

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
# Blue is always the rightful user and their lock-outs; vermilion, impostors and their break-ins.
GENUINE = "#0072B2"
IMPOSTOR = "#D55E00"
ACCENT = "#009E73"
INK = "#1B2733"
MUTED = "#5B6875"
GREY = "#9AA5B1"
SELECTED = "#F0E442"
GRID = "#E6EAEE"
#: For series that are neither genuine nor impostor, such as models.
PALETTE = (ACCENT, "#CC79A7", "#E69F00", "#56B4E9", INK, GENUINE, IMPOSTOR, "#999999")
DASHES = ("solid", "dashed", "dotted")
#: A shape for each of the palette's colours: Bokeh's name, and a character that looks like it.
SHAPES = {
    "circle": "●",
    "square": "■",
    "triangle": "▲",
    "diamond": "◆",
    "inverted_triangle": "▼",
    "star": "★",
    "plus": "✚",
    "square_pin": "✖",
}
FONT = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"
#: Lines that only guide the eye.
DASHED = {"color": MUTED, "line_width": 1, "line_dash": "dashed"}
DOTTED = DASHED | {"line_dash": "dotted"}
#: The group of layers that follow the threshold or the selection. The dashboard moves only these.
MARK = "Mark"
#: For what `detach_legend` returns.
CSS = """
.legend { display: flex; flex-wrap: wrap; gap: 1px 14px; margin: 0; padding: 0;
          list-style: none; font-size: 11.5px; }
.legend li { display: flex; align-items: center; gap: 5px; overflow-wrap: anywhere; }
.legend span { flex: none; display: grid; align-items: center; }
.legend i { grid-area: 1 / 1; min-width: 14px; font-style: normal; line-height: 1;
            text-align: center; }
"""


class Look(NamedTuple):
    """The options of one series' lines and of its dots."""

    line: dict[str, Any]
    dot: dict[str, Any]


def look(colour: str, dash: str = "solid", shape: str = "circle", **dot: Any) -> Look:
    line = {"color": colour, "line_dash": dash, "line_width": 1.8}
    return Look(line, {"color": colour, "marker": shape, "size": 8, **dot})


def looks(names: Iterable[str], colours: Sequence[str] = PALETTE) -> dict[str, Look]:
    """A look for each name, by its place among them. Up to 24 differ even in greyscale.

    Each model gets a colour and a shape, which its hands (-left, -right and -both) share. Those
    that share a shape differ in its fill: their colour, then white, then black.
    """
    found: dict[str, Look] = {}
    models: dict[str, int] = {}
    used: list[str] = []
    for name, dash in zip(dict.fromkeys(names), cycle(DASHES)):
        number = models.setdefault(re.sub("-(left|right|both)$", "", str(name)), len(models))
        colour = colours[number % len(colours)]
        shape = list(SHAPES)[number % len(SHAPES)]
        dark = GREY if colour == INK else INK
        fills: list[dict[str, str]] = [{}, {"fill_color": "white"}, {"fill_color": dark}]
        found[name] = look(colour, dash, shape, **fills[used.count(shape) % len(fills)])
        used.append(shape)
    return found


def polish(plot: Any, _element: Any) -> None:
    """A hook that sets what HoloViews has no options for."""
    figure = plot.state
    figure.toolbar.logo = None
    figure.output_backend = "canvas"  # few points are drawn, and WebGL is slow to start
    figure.hover.visible = False  # hovering needs no button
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
            margin=2,
        )


def colour_bar(label: str, ramp: str | list[str], clim: tuple[float, float]) -> dict[str, Any]:
    """Options that colour a layer by value, from `clim[0]` to `clim[1]`."""
    look = {"width": 12, "title_standoff": 8, "title_text_font_style": "normal"}
    return {"clabel": label, "cmap": ramp, "clim": clim, "colorbar": True, "colorbar_opts": look}


def given_options(element: Any) -> dict[str, Any]:
    """The options that were set on a layer or an overlay."""
    return element.opts.get(backend="bokeh", defaults=False).kwargs


@dataclass
class NamedTicks:
    """A hook that writes `labels`, the `names` cut short, at 0, 1, ... of axis "x" or "y"."""

    axis: str
    labels: list[str]
    names: list[str]

    def __call__(self, plot: Any, _element: Any) -> None:
        most = (plot.height or 0) // 12  # a tall plot has room for more
        plot.handles[f"{self.axis}axis"].update(
            ticker=AdaptiveTicker(min_interval=1, desired_num_ticks=max(most, 40)),
            major_label_policy=NoOverlap(min_distance=0),
            formatter=CustomJSTickFormatter(code="return labels[tick] ?? ''"),
        )
        getattr(plot.state, f"{self.axis}grid").visible = False
        self.rename(plot)

    def rename(self, plot: Any) -> None:
        """Write the names on a drawn plot that has named ticks already."""
        formatter = plot.handles[f"{self.axis}axis"].formatter
        formatter.args = {"labels": self.labels, "names": self.names}


def named_axis(axis: str, names: Sequence[str], longest: int = 14) -> dict[str, Any]:
    """Options for `charts.finish` that name positions 0, 1, ... of axis "x" or "y".

    Of many names only some are shown, and zooming in shows more.
    """
    # A long name keeps its end, which is often its number.
    labels = [
        name if len(name) <= longest else f"{name[: longest - 5]}…{name[-4:]}" for name in names
    ]
    options: dict[str, Any] = {
        f"{axis}lim": (-0.5, len(names) - 0.5),
        f"{axis}names": NamedTicks(axis, labels, list(names)),
    }
    if axis == "x" and sum(map(len, labels)) > 50:
        options["xrotation"] = 90
    return options


def highlight(names: Sequence[str], selected: str | None, spans: type = hv.VSpans) -> hv.Element:
    """A band behind the selected name's position on a `named_axis`, if it is there."""
    found = np.flatnonzero([name == selected for name in names])
    band = spans((found - 0.5, found + 0.5), group=MARK)
    return band.opts(color=SELECTED, alpha=0.35, apply_ranges=False)


def legend_label(layer: hv.Element) -> str:
    """Empty for a layer that stays out of the legend."""
    return layer.label if given_options(layer).get("show_legend", True) else ""


def detach_legend(plot: hv.Overlay) -> Markup:
    """Turn the plot's own legend off, and return it as an HTML list.

    The list wraps on a narrow page, where Bokeh's legend is cut or covers the data.
    """
    if not given_options(plot).get("show_legend", True):
        return Markup()
    plot.opts(show_legend=False)
    keys: dict[str, Markup] = defaultdict(Markup)
    for layer in plot:
        if legend_label(layer):
            keys[layer.label] += _legend_key(layer)
    entry = Markup('<li><span aria-hidden="true">{1}</span>{0}</li>')
    return Markup('<ul class="legend">{}</ul>').format(
        Markup().join(starmap(entry.format, keys.items()))
    )


def _legend_key(layer: hv.Element) -> Markup:
    """The keys of layers with one label lie on top of each other."""
    given = given_options(layer)
    colour = given.get("color", INK)
    marker = ""
    match layer:
        case hv.Rectangles():
            opacity = given.get("alpha", 1) ** 0.7
            css = f"height: 11px; background: {colour}; opacity: {opacity:.2f}"
        case hv.Points() | hv.Scatter():
            css = f"color: {given.get('fill_color', colour)}; -webkit-text-stroke: 1px {colour}"
            marker = SHAPES.get(given.get("marker", "circle"), "✕")
        case _:
            css = f"width: 28px; border-top: 2px {given.get('line_dash', 'solid')} {colour}"
    return Markup('<i style="{}">{}</i>').format(css, marker)
