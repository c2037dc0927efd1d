"""Any of our plots as a PDF, SVG or PNG file for print.

A plot is written once, with Bokeh's options. HoloViews' own Matplotlib backend knows few of
those, so its layers are drawn here.
"""

import io
import warnings
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any

import holoviews as hv
import numpy as np
from holoviews.plotting.util import process_cmap
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from ..errors import InputError
from .style import GRID, INK, NamedTicks, given_options, legend_label

FORMATS = ("pdf", "svg", "png")
COLUMN_INCHES = 3.4
POINTS_PER_PIXEL = 0.55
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
#: Matplotlib's names for Bokeh's markers.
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
    path.write_bytes(printed(plot, path.suffix[1:].lower(), width))


def printed(plot: Any, kind: str, width: float | None = None) -> bytes:
    """The bytes of the file that `save` writes."""
    if kind not in FORMATS:
        raise InputError(f"A plot cannot be saved as {kind!r}. Choose from {', '.join(FORMATS)}.")
    file = io.BytesIO()
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an SVG keeps the letter itself
        as_figure(plot, width).savefig(file, format=kind, dpi=600)
    return file.getvalue()


def as_figure(plot: Any, width: float | None = None) -> Figure:
    """A Matplotlib figure of one of our overlays, or of a layout of them."""
    panels = plot if isinstance(plot, hv.Layout) else hv.Layout([plot])
    n_rows, n_columns = panels.shape
    pixels = max(given_options(panel).get("height") or 400 for panel in panels)
    inches = {"x": width / n_columns if width else COLUMN_INCHES, "y": min(pixels / 130, 9)}
    figure = Figure((n_columns * inches["x"], n_rows * inches["y"]), layout="constrained")
    for number, panel in enumerate(panels, 1):
        axes = figure.add_subplot(n_rows, n_columns, number)
        for layer in panel:
            _draw(axes, layer)
        given = given_options(panel)
        _set_axes(axes, given, inches)
        _set_heading(axes, given, inches["x"])
    return figure


def _draw(axes: Axes, layer: Any) -> None:
    given = given_options(layer)
    columns: Any = [layer.dimension_values(each) for each in layer.dimensions()]
    colour = given.get("color", INK)
    if colour in layer.vdims:
        colour = layer[colour]
    # With one z-order for all, later layers lie on top.
    common: Any = {"alpha": given.get("alpha"), "label": legend_label(layer), "zorder": 1}
    area = common | {"facecolor": colour, "linewidth": 0}
    line = common | {
        "color": colour,
        "linewidth": POINTS_PER_PIXEL * given.get("line_width", 1.5),
        "linestyle": given.get("line_dash", "solid"),
    }
    shown: Any
    match layer:
        case hv.Area():
            axes.fill_between(*columns, **area)
        case hv.Curve() | hv.Path():
            axes.plot(*columns[:2], **line)
        case hv.Scatter() | hv.Points():
            shown = axes.scatter(
                columns[0],
                columns[1],
                c=colour,
                s=(POINTS_PER_PIXEL * given.get("size", 6)) ** 2,
                marker=MARKERS.get(given.get("marker", ""), "o"),
                edgecolors=given.get("line_color"),
                linewidths=0.5,
                **common,
            )
            if given.get("fill_alpha") == 0:
                shown.set(facecolor="none", edgecolor=colour)
        case hv.Segments():
            ends = np.transpose(columns[:4]).reshape(-1, 2, 2)
            axes.add_collection(LineCollection(list(ends), **line))
        case hv.Rectangles():
            x0, y0, x1, y1 = columns[:4]
            corners = np.transpose([[x0, x1, x1, x0], [y0, y0, y1, y1]])
            axes.add_collection(PolyCollection(list(corners), **area))
        case hv.Image():
            extent = *layer.range(0), *layer.range(1)
            shown = axes.imshow(
                layer.data, extent=extent, aspect="auto", interpolation="none", **common
            )
        case hv.Labels():
            lift = 6 if "hooks" in given else 0  # above the dot that it names
            size = POINTS_PER_PIXEL * float(given["text_font_size"].removesuffix("px"))
            for x, y, text in zip(*columns, strict=True):
                axes.annotate(
                    text,
                    (x, y),
                    (0, lift),
                    textcoords="offset points",
                    size=size,
                    ha="center",
                    va="center",
                )
        case hv.VLine() | hv.VLines():
            for x in columns[0]:
                axes.axvline(x, **line)
        case hv.HLine() | hv.HLines():
            for y in columns[-1]:
                axes.axhline(y, **line)
        case hv.VSpan():
            axes.axvspan(*layer.data, **area)
        case hv.VSpans() | hv.HSpans():
            draw = axes.axvspan if isinstance(layer, hv.VSpans) else axes.axhspan
            for ends in layer.array():
                draw(*ends, **area)
        case hv.Slope():
            axes.axline((0, layer.y_intercept), slope=layer.slope, **line)
        case _:
            raise InputError(
                f"A {type(layer).__name__} is not among the layers that can be printed."
            )
    if "cmap" in given:
        below = given.get("clipping_colors", {}).get("min")
        ramp = ListedColormap(process_cmap(given["cmap"])).with_extremes(under=below)
        shown.set(cmap=ramp, clim=given["clim"])
    if given.get("colorbar"):
        bar = axes.figure.colorbar(shown, label=given["clabel"], shrink=0.8, aspect=25)
        bar.ax.spines["outline"].set_visible(False)


def _set_axes(axes: Axes, given: dict[str, Any], inches: dict[str, float]) -> None:
    named = {h.axis: h.labels for h in given.get("hooks", ()) if isinstance(h, NamedTicks)}
    for name, axis in ("x", axes.xaxis), ("y", axes.yaxis):
        if given.get(f"log{name}"):
            axes.set(**{f"{name}scale": "log"})
            axis.set_major_formatter("{x:g}")
        ticks = given.get(f"{name}ticks")
        if name in named:
            step = ceil(len(named[name]) / (7.2 * inches[name])) or 1  # so many fit in an inch
            ticks = list(enumerate(named[name]))[::step]
        elif given.get("show_grid"):
            axis.grid(color=GRID, linewidth=0.4)
        if ticks:
            axis.set_ticks(*zip(*ticks, strict=True))
    axes.minorticks_off()
    axes.autoscale_view()
    axes.set(**{key: given[key] for key in ("xlabel", "ylabel", "xlim", "ylim") if key in given})
    if sum(map(len, named.get("x", ()))) > 9 * inches["x"]:
        axes.tick_params("x", labelrotation=90)
    if given.get("invert_yaxis"):
        axes.invert_yaxis()
    if given.get("xaxis", True) is None:  # the head
        axes.set_aspect("equal")
        axes.set_axis_off()


def _set_heading(axes: Axes, given: dict[str, Any], inches: float) -> None:
    """The legend above the plot, in as many columns as fit, and the title above that."""
    entries: dict[Any, Any] = {
        layer.get_label(): layer for layer in axes.get_legend_handles_labels()[0]
    }
    n_rows = 0
    if entries and given.get("show_legend", True):
        n_columns = max(1, int(13 * inches / (max(map(len, entries)) + 5)))
        n_rows = ceil(len(entries) / n_columns)
        axes.legend(
            handles=entries.values(),
            loc=(0, 1.02),
            ncols=n_columns,
            frameon=False,
            borderpad=0,
            columnspacing=1,
            handlelength=1.4,
            handletextpad=0.5,
        )
    axes.set_title(given.get("title", ""), loc="left", pad=4 + 11 * n_rows)
