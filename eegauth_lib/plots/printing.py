"""Any of our plots as a PDF, SVG or PNG file for print.

A plot is written once, with Bokeh's options. HoloViews' own Matplotlib backend knows few of
those, so its layers are drawn here.
"""

import io
import textwrap
import warnings
from collections import defaultdict
from contextlib import suppress
from functools import cache
from itertools import count
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any

import holoviews as hv
import numpy as np
from holoviews.plotting.util import process_cmap
from matplotlib import font_manager, rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.collections import Collection, LineCollection, PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from ..errors import InputError
from .style import GRID, INK, NamedTicks, given_options, legend_label

FORMATS = ("pdf", "svg", "png")
COLUMN_INCHES = 3.4
POINTS_PER_PIXEL = 0.55
#: The data of the tallest plot still fit on a page.
TALLEST_INCHES = 7.2
#: The long side of an A3 page.
WIDEST_INCHES = 16.5
#: What a legend's entry takes beside its label.
KEY_INCHES = 0.43
#: How many names fit along a panel's width, and along the height of its data.
NAMES_PER_INCH = {"x": 7.2, "y": 9}
STYLE: Any = {
    "font.size": 7,
    "axes.titlesize": 7,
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
    "star": "*",
    "plus": "P",
    "square_pin": "X",
    "x": "x",
    "dash": "|",
}


def save(plot: Any, path: str | PathLike[str], width: float | None = None) -> None:
    """Write a plot to a file for print. It grows in height to hold its title, legend and names.

    Letters that the usual font lacks, such as Chinese ones, are taken from any installed font that
    has them, and the PDF's fonts are then of Type 3. If none has them, a warning says so.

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
        figure = as_figure(plot, width)
        letters = {letter for text in figure.findobj(Text) for letter in text.get_text()}
        usual = font_manager.get_font(font_manager.findfont(FontProperties())).get_charmap()
        unusual = {each for each in letters if each.isprintable() and ord(each) not in usual}
        families, lacking = _fonts_with(frozenset(unusual))
        if families:
            rcParams["font.family"] = [*rcParams["font.family"], *families]
            rcParams["pdf.fonttype"] = 3  # as Type 42, an OpenType font makes an invalid PDF
            figure = as_figure(plot, width)
        figure.savefig(file, format=kind, dpi=600)
    if lacking and kind != "svg":
        warnings.warn(
            f"No installed font has {' '.join(sorted(lacking)[:5])}, so some letters print as "
            "boxes. Install one that does, such as Noto Sans CJK for Chinese, Japanese and Korean "
            "(on Debian and Ubuntu, fonts-noto-cjk), or save as SVG.",
            stacklevel=3,
        )
    return file.getvalue()


def as_figure(plot: Any, width: float | None = None) -> Figure:
    """A Matplotlib figure of one of our overlays, or of a layout of them.

    The plot's height sets the room for the data, and all that is written around them adds to it.
    """
    panels = plot if isinstance(plot, hv.Layout) else hv.Layout([plot])
    n_rows, n_columns = panels.shape
    pixels = max(given_options(panel).get("height") or 400 for panel in panels)
    height = min(max(pixels - 80, 60) / 130, TALLEST_INCHES)
    inches = {"x": width / n_columns if width else COLUMN_INCHES, "y": height}
    # It is first laid out with room to spare, to see how much is left for the data.
    figure = Figure((n_columns * inches["x"], n_rows * (height + 2)), layout="constrained")
    drawn = []
    for number, panel in enumerate(panels, 1):
        axes = figure.add_subplot(n_rows, n_columns, number)
        keys: dict[str, tuple] = defaultdict(tuple)  # what was drawn under each label
        for layer in panel:
            shown = _draw(axes, layer)
            if legend_label(layer) and isinstance(shown, Line2D | Collection | Patch):
                keys[layer.label] += (shown,)
        given = given_options(panel)
        _set_axes(axes, given, inches)
        drawn.append((axes, given, keys))
    figure.draw_without_rendering()
    up = axes.get_position(original=True).height * figure.get_figheight()
    headings = [_set_heading(*each) for each in drawn]
    figure.set_figheight(figure.get_figheight() + n_rows * (height - up + max(headings)))
    return figure


def width_for_names(plot: hv.Overlay) -> float:
    """The inches, a column's at least, in which each name along the x axis gets its label."""
    needed = len(_names(given_options(plot)).get("x", ())) / NAMES_PER_INCH["x"] + 0.5
    return min(max(needed, COLUMN_INCHES), WIDEST_INCHES)


def _names(given: dict[str, Any]) -> dict[str, list[str]]:
    """The labels along each axis that has names."""
    return {h.axis: h.labels for h in given.get("hooks", ()) if isinstance(h, NamedTicks)}


def _draw(axes: Axes, layer: Any) -> Any:
    """It returns what was drawn, as a key for the legend."""
    given = given_options(layer)
    columns: Any = [layer.dimension_values(each) for each in layer.dimensions()]
    colour = given.get("color", INK)
    if colour in layer.vdims:
        colour = layer[colour]
    # With one z-order for all, later layers lie on top.
    common: Any = {"alpha": given.get("alpha"), "zorder": 1}
    area = common | {"facecolor": colour, "linewidth": 0}
    line = common | {
        "color": colour,
        "linewidth": POINTS_PER_PIXEL * given.get("line_width", 1.5),
        "linestyle": given.get("line_dash", "solid"),
    }
    shown: Any = None
    match layer:
        case hv.Area():
            shown = axes.fill_between(*columns, **area)
        case hv.Curve() | hv.Path():
            [shown] = axes.plot(*columns[:2], **line)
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
            if fill := "none" if given.get("fill_alpha") == 0 else given.get("fill_color"):
                shown.set(facecolor=fill, edgecolor=colour, linewidth=0.7)
        case hv.Segments():
            ends = np.transpose(columns[:4]).reshape(-1, 2, 2)
            shown = axes.add_collection(LineCollection(list(ends), **line))
        case hv.Rectangles():
            x0, y0, x1, y1 = columns[:4]
            corners = np.transpose([[x0, x1, x1, x0], [y0, y0, y1, y1]])
            shown = axes.add_collection(PolyCollection(list(corners), **area))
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
                shown = axes.axvline(x, **line)
        case hv.HLine() | hv.HLines():
            for y in columns[-1]:
                shown = axes.axhline(y, **line)
        case hv.VSpan():
            shown = axes.axvspan(*layer.data, **area)
        case hv.VSpans() | hv.HSpans():
            draw = axes.axvspan if isinstance(layer, hv.VSpans) else axes.axhspan
            for ends in layer.array():
                shown = draw(*ends, **area)
        case hv.Slope():
            shown = axes.axline((0, layer.y_intercept), slope=layer.slope, **line)
        case _:
            raise InputError(
                f"A {type(layer).__name__} is not among the layers that can be printed."
            )
    if "cmap" in given:
        below = given.get("clipping_colors", {}).get("min")
        ramp = ListedColormap(process_cmap(given["cmap"])).with_extremes(under=below, bad="white")
        shown.set(cmap=ramp, clim=given["clim"])
    if given.get("colorbar"):
        bar = axes.figure.colorbar(shown, label=given["clabel"], shrink=0.8, aspect=25)
        bar.ax.spines["outline"].set_visible(False)
    return shown


def _set_axes(axes: Axes, given: dict[str, Any], inches: dict[str, float]) -> None:
    named = _names(given)
    for name, axis in ("x", axes.xaxis), ("y", axes.yaxis):
        if given.get(f"log{name}"):
            axes.set(**{f"{name}scale": "log"})
            axis.set_major_formatter("{x:g}")
        ticks = given.get(f"{name}ticks")
        if name in named:
            step = ceil(len(named[name]) / (NAMES_PER_INCH[name] * inches[name])) or 1
            labels = [_wrapped(label, inches["x"] / 2) for label in named[name][::step]]
            ticks = list(zip(count(0, step), labels))
        elif given.get("show_grid"):
            axis.grid(color=GRID, linewidth=0.4)
        if ticks:
            axis.set_ticks(*zip(*ticks, strict=True))
    axes.minorticks_off()
    axes.margins(*np.resize(given.get("padding", 0.05), 2))
    axes.set(**{key: given[key] for key in ("xlabel", "ylabel", "xlim", "ylim") if key in given})
    axes.set_ylabel(_wrapped(axes.get_ylabel(), inches["y"]))
    if sum(map(len, named.get("x", ()))) > 9 * inches["x"]:
        axes.tick_params("x", labelrotation=90)
    if given.get("invert_yaxis"):
        axes.invert_yaxis()
    if given.get("xaxis", True) is None:  # the head
        axes.set_aspect("equal")
        axes.set_axis_off()


def _set_heading(axes: Any, given: dict[str, Any], keys: dict[str, tuple]) -> float:
    """Put the legend above the plot and the title above that, and return the inches they add."""
    dpi = axes.figure.dpi
    room = axes.bbox.width / dpi
    before = axes.get_tightbbox().height
    pad = 4.0
    if keys and given.get("show_legend", True):
        labels = [_wrapped(label, room - KEY_INCHES) for label in keys]
        legend = axes.legend(
            keys.values(),
            labels,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=int(room / (max(map(_inches, labels)) + KEY_INCHES)) or 1,
            frameon=False,
            borderpad=0,
            columnspacing=0.8,
            handlelength=3.2,
            handletextpad=0.4,
        )
        pad += 72 * legend.get_window_extent().height / dpi + 4
    axes.set_title(_wrapped(given.get("title", ""), room), loc="left", pad=pad)
    axes.set_xlabel(_wrapped(axes.get_xlabel(), room))
    return (axes.get_tightbbox().height - before) / dpi


def _inches(text: str) -> float:
    """The width of its longest line."""
    font = FontProperties()
    sizes = [
        text_to_path.get_text_width_height_descent(each, font, False) for each in text.split("\n")
    ]
    return max(sizes)[0] / 72


def _wrapped(text: str, inches: float) -> str:
    """In lines that are no wider than this."""
    wrapped = text
    letters = len(text)
    while letters > 1 and _inches(wrapped) > inches:
        letters = int(0.9 * letters)
        wrapped = textwrap.fill(text, letters)
    return wrapped


@cache
def _fonts_with(letters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """The installed fonts that have these letters, and the letters that none has.

    Matplotlib's own list will not do: it misses a font that was installed after its first run.
    """
    families = []
    paths = font_manager.findSystemFonts() if letters else []
    for path in sorted(paths, key=lambda path: ("Bold" in path, "Sans" not in path, path)):
        with suppress(OSError, RuntimeError):  # a damaged font, or one of bitmaps
            font = font_manager.get_font(path)
            if found := {letter for letter in letters if font.get_char_index(ord(letter))}:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                letters -= found
    return families, letters
