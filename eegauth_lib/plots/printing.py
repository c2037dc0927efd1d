"""Any of our plots as a PDF, SVG or PNG file for print.

A plot is written once, with Bokeh's options. HoloViews' own Matplotlib backend knows few of
those, so its layers are drawn here.
"""

import io
import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import holoviews as hv
import numpy as np
from matplotlib import colormaps, colors, rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from ..errors import InputError
from .style import GRID, INK, MUTED, NamedTicks, given_options

FORMATS = ("pdf", "svg", "png")
COLUMN_INCHES = 3.4
POINTS_PER_PIXEL = 0.55
MOST_NAMES_PER_INCH = 9
STYLE: Any = {
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.5,
    "axes.axisbelow": True,
    "xtick.major.width": 0.5,
    "ytick.major.width": 0.5,
    "text.parse_math": False,  # a name with dollar signs stays text
    "axes.formatter.use_mathtext": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
MARKERS = {
    "triangle": "^",
    "inverted_triangle": "v",
    "diamond": "D",
    "square": "s",
    "x": "x",
    "dash": "|",
}


def save(plot: Any, path: str | PathLike[str], width: float | None = None) -> None:
    """Write a plot to a file for print.

    Parameters
    ----------
    plot
        Any plot or layout of plots from `eegauth_lib.plots`.
    path
        A .pdf, .svg or .png file, which is replaced if it exists. A PNG has 600 dots per inch.
    width
        In inches. By default a journal's column, 3.4, for each column of panels.

    Examples
    --------
    >>> plots.save(plots.det_plot(roc), "det.pdf")
    """
    path = Path(path).expanduser()
    path.write_bytes(printed(plot, path.suffix.lower().removeprefix("."), width))


def printed(plot: Any, kind: str, width: float | None = None) -> bytes:
    """The bytes of such a file. A PNG has 600 dots per inch."""
    if kind not in FORMATS:
        raise InputError(f"A plot cannot be saved as {kind!r}. Choose from {', '.join(FORMATS)}.")
    file = io.BytesIO()
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an SVG keeps the letter itself
        as_figure(plot, width).savefig(file, format=kind, dpi=600)
    return file.getvalue()


def as_figure(plot: Any, width: float | None = None) -> Figure:
    """A Matplotlib figure of one of our overlays, or of a layout of them."""
    overlays = list(plot) if isinstance(plot, hv.Layout) else [plot]
    n_rows, n_columns = plot.shape if isinstance(plot, hv.Layout) else (1, 1)
    pixels = max(given_options(each).get("height") or 400 for each in overlays)
    size = width or COLUMN_INCHES * n_columns, n_rows * min(pixels / 130, 9)
    with rc_context(STYLE):
        figure = Figure(size, layout="constrained")
        for at, overlay in enumerate(overlays, 1):
            axes = figure.add_subplot(n_rows, n_columns, at)
            for order, layer in enumerate(overlay):
                if isinstance(layer, hv.Annotation) or len(layer):
                    _draw(axes, layer, given_options(layer), order + 1)
            _frame(axes, given_options(overlay), (size[0] / n_columns, size[1] / n_rows))
    return figure


def _draw(axes: Axes, layer: Any, given: dict[str, Any], order: int) -> None:
    colour = given.get("color", INK)
    if isinstance(layer, hv.Dataset) and colour in [each.name for each in layer.vdims]:
        colour = layer.dimension_values(colour)
    shown = given.get("show_legend", True) and layer.label
    common: Any = {
        "alpha": given.get("alpha"),
        "label": layer.label if shown else None,
        "zorder": order,
    }
    line = common | {
        "color": colour,
        "linewidth": POINTS_PER_PIXEL * given.get("line_width", 1.5),
        "linestyle": given.get("line_dash", "solid"),
    }
    area = common | {"facecolor": colour, "linewidth": 0}

    def columns(count: int) -> Any:
        return [layer.dimension_values(at) for at in range(count)]

    if isinstance(layer, hv.Area):
        axes.fill_between(*columns(3), **area)
    elif isinstance(layer, hv.Curve):
        axes.plot(*columns(2), **line)
    elif isinstance(layer, hv.Scatter | hv.Points):
        _dots(axes, columns(2), colour, given, common)
    elif isinstance(layer, hv.Segments):
        axes.add_collection(
            LineCollection(list(np.transpose(columns(4)).reshape(-1, 2, 2)), **line)
        )
    elif isinstance(layer, hv.Rectangles):
        corners = np.transpose(columns(4))[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)
        axes.add_collection(PolyCollection(list(corners), **area))
    elif isinstance(layer, hv.Path):
        axes.add_collection(LineCollection(layer.split(datatype="array"), **line))
    elif isinstance(layer, hv.Image):
        left, bottom, right, top = layer.bounds.lbrt()
        extent = left, right, bottom, top
        image = axes.imshow(
            layer.data,
            extent=extent,
            aspect="auto",
            interpolation="none",
            zorder=order,
            **_scale(given),
        )
        _colour_bar(axes, image, given)
    elif isinstance(layer, hv.Labels):
        lift = 6 * bool(given.get("hooks"))  # above the dot that it names
        size = POINTS_PER_PIXEL * float(given["text_font_size"].removesuffix("px"))
        for x, y, text in zip(*columns(3), strict=True):
            axes.annotate(
                text,
                (x, y),
                (0, lift),
                textcoords="offset points",
                size=size,
                ha="center",
                va="center",
                zorder=order,
            )
    elif isinstance(layer, hv.VLines | hv.VLine | hv.HLines | hv.HLine):
        draw: Any = axes.axvline if isinstance(layer, hv.VLines | hv.VLine) else axes.axhline
        for at in [layer.data] if isinstance(layer, hv.Annotation) else columns(1)[0]:
            draw(at, **line)
    elif isinstance(layer, hv.VSpans | hv.VSpan | hv.HSpans):
        draw = axes.axhspan if isinstance(layer, hv.HSpans) else axes.axvspan
        for ends in [layer.data] if isinstance(layer, hv.Annotation) else np.transpose(columns(2)):
            draw(*ends, **area)
    elif isinstance(layer, hv.Slope):
        axes.axline((0, layer.y_intercept), slope=layer.slope, **line)
    else:
        raise InputError(f"A {type(layer).__name__} is not among the layers that can be printed.")


def _dots(
    axes: Axes, places: Any, colour: Any, given: dict[str, Any], common: dict[str, Any]
) -> None:
    x, y = places
    look = {"s": (POINTS_PER_PIXEL * given.get("size", 6)) ** 2, "linewidths": 0.5, **common}
    look["marker"] = MARKERS.get(given.get("marker", ""), "o")
    if "cmap" in given:
        dots = axes.scatter(x, y, c=colour, edgecolors=MUTED, **look, **_scale(given))
        _colour_bar(axes, dots, given)
    elif given.get("fill_alpha") == 0:
        axes.scatter(x, y, facecolors="none", edgecolors=INK, **look)
    else:
        axes.scatter(x, y, color=colour, **look)


def _scale(given: dict[str, Any]) -> dict[str, Any]:
    ramp = given["cmap"]
    ramp = colormaps[ramp] if isinstance(ramp, str) else colors.ListedColormap(ramp)
    below = given.get("clipping_colors", {}).get("min")
    return {"cmap": ramp.with_extremes(under=below), "norm": colors.Normalize(*given["clim"])}


def _colour_bar(axes: Axes, shown: Any, given: dict[str, Any]) -> None:
    if given.get("colorbar"):
        bar = axes.figure.colorbar(shown, ax=axes, label=given.get("clabel"), shrink=0.8, aspect=25)
        bar.ax.spines["outline"].set_visible(False)


def _frame(axes: Axes, given: dict[str, Any], inches: tuple[float, float]) -> None:
    named = {h.axis: h.labels for h in given.get("hooks", ()) if isinstance(h, NamedTicks)}
    axes.autoscale_view()
    for (name, axis), length in zip(
        {"x": axes.xaxis, "y": axes.yaxis}.items(), inches, strict=True
    ):
        if given.get(f"log{name}"):
            axes.set(**{f"{name}scale": "log"})
            axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
            axis.set_minor_locator(ticker.NullLocator())
        ticks = given.get(f"{name}ticks")
        if name in named:
            step = -(-len(named[name]) // int(MOST_NAMES_PER_INCH * length * 0.8))
            ticks = list(enumerate(named[name]))[::step]
        if ticks:
            axis.set_ticks(*zip(*ticks, strict=True))
        if given.get("show_grid") and name not in named:
            axis.grid(color=GRID, linewidth=0.4)
        axes.set(**{f"{name}label": given.get(f"{name}label", "")})
        if f"{name}lim" in given:
            axes.set(**{f"{name}lim": given[f"{name}lim"]})
    if sum(map(len, named.get("x", ()))) > 9 * inches[0]:
        axes.tick_params("x", labelrotation=90)
    if given.get("invert_yaxis"):
        axes.invert_yaxis()
    if given.get("xaxis", True) is None:
        axes.set_aspect("equal")
        axes.set_axis_off()

    layers, labels = axes.get_legend_handles_labels()
    entries, n_rows = dict(zip(labels, layers, strict=True)), 0
    if given.get("show_legend", True) and entries:
        n_columns = max(1, int(13 * inches[0] // (max(map(len, entries)) + 5)))
        n_rows = -(-len(entries) // n_columns)
        place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderpad": 0}
        spacing: dict[str, Any] = {"columnspacing": 1, "handlelength": 1.4, "handletextpad": 0.5}
        axes.legend(entries.values(), entries, ncols=n_columns, frameon=False, **place, **spacing)
    axes.set_title(given.get("title", ""), loc="left", pad=4 + 11 * n_rows)
