"""Plain charts of arrays, and controls over them, so that a notebook's plot is a single call.

Series are dictionaries from legend label to values. Further keywords are HoloViews' options, such
as `title`, `logy`, `ylim`, `height` and `legend_position`. Every plot of ours ends in `finish`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import cycle, product
from typing import Any

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

from .style import DASHED, GENUINE, IMPOSTOR, MARK, PALETTE, Look, look, named_axis, polish

COLOURS = (GENUINE, IMPOSTOR, *PALETTE[:5])


def curves(
    x: ArrayLike,
    series: Mapping[str, ArrayLike],
    xlabel: str,
    ylabel: str,
    *,
    dashed: Collection[str] = (),
    markers: bool = False,
    colours: Sequence[str] = COLOURS,
    extras: Sequence[hv.Element] = (),
    **options: Any,
) -> hv.Overlay:
    """Lines over one x axis.

    Parameters
    ----------
    x
        ``(n_points,)``.
    series
        By legend label, the ``(n_points,)`` values of a line.
    xlabel, ylabel
        The axes' names, with their units.
    dashed
        The labels of the lines to dash.
    markers
        Whether each point gets a dot.
    colours
        One for each series, in turn.
    extras
        Further elements to draw, such as `level(0.01)` or `mark(50)`.
    **options
        HoloViews' options, such as `title`, `height` and `ylim`.

    Examples
    --------
    >>> plot = plots.charts.curves([1, 2, 4], {"square": [1, 4, 16]}, "Side (m)", "Area (m²)")
    """
    layers = []
    for (label, y), colour in zip(series.items(), cycle(colours)):
        dash = "dashed" if label in dashed else "solid"
        layers += line((np.asarray(x), np.asarray(y)), label, look(colour, dash), markers)
    return finish([*layers, *extras], xlabel, ylabel, options)


def points(
    series: Mapping[str, tuple[ArrayLike, ArrayLike]],
    xlabel: str,
    ylabel: str,
    *,
    colours: Sequence[str] = COLOURS,
    extras: Sequence[hv.Element] = (),
    **options: Any,
) -> hv.Overlay:
    """A scatter plot, with an (x, y) pair of arrays for each label.

    Parameters
    ----------
    series
        By legend label, the x and the y, each ``(n_points,)``.
    xlabel, ylabel
        The axes' names, with their units.
    colours
        One for each series, in turn.
    extras
        Further elements to draw, such as `level(0.01)` or `mark(50)`.
    **options
        HoloViews' options, such as `title`, `height` and `ylim`.

    Examples
    --------
    >>> plot = plots.charts.points({"one": ([1, 2], [3, 1])}, "x (m)", "y (m)")
    """
    layers = [
        hv.Scatter(tuple(map(np.asarray, pair)), label=label).opts(color=colour, size=6, alpha=0.7)
        for (label, pair), colour in zip(series.items(), cycle(colours))
    ]
    return finish([*layers, *extras], xlabel, ylabel, options)


def bars(values: Mapping[str, float], label: str, **options: Any) -> hv.Overlay:
    """Horizontal bars, the first on top.

    Parameters
    ----------
    values
        Each bar's length, by its name.
    label
        What the lengths are, with their unit.
    **options
        HoloViews' options, such as `title`, `height` and `ylim`.

    Examples
    --------
    >>> plot = plots.charts.bars({"left": 12, "right": 9}, "Trials")
    """
    boxes = [(0, row - 0.35, length, row + 0.35) for row, length in enumerate(values.values())]
    return finish(
        [hv.Rectangles(boxes).opts(color=GENUINE, line_color=None)],
        label,
        "",
        options,
        height=110 + 26 * len(values),
        invert_yaxis=True,
        **named_axis("y", list(values), 48),
    )


def panels(*plots: hv.core.Dimensioned, columns: int = 2) -> hv.Layout:
    """Plots side by side, each with axes of its own. On a narrow page in the course, they stack.

    Parameters
    ----------
    *plots
        Any of eegauth's.
    columns
        How many go in a row.

    Examples
    --------
    >>> plot = plots.charts.panels(plots.det_plot(roc), plots.roc_plot(roc))
    """
    layout = hv.Layout(list(plots)).cols(columns)
    return layout.opts(
        shared_axes=False, sizing_mode="stretch_width", title="", merge_tools=False, toolbar=None
    )


def control(
    draw: Callable[..., hv.core.Dimensioned],
    choices: Mapping[str, Sequence[Any]],
    start: Sequence[Any] | None = None,
) -> hv.core.Dimensioned:
    """`draw(*values)` with a slider for each list of numbers and a menu for each list of names.

    Every combination is drawn at once and stored in the page, so the controls still work in a
    handout. Each must have the same layers with the same labels.

    Parameters
    ----------
    draw
        Takes a value for each control, and returns a plot.
    choices
        Each control's values, by its label.
    start
        The values shown first. By default, the first of each.

    Examples
    --------
    >>> plot = plots.charts.control(lambda at: plots.det_plot(roc, at), {"Threshold": [0, 0.5]})
    """
    start = start or [values[0] for values in choices.values()]
    dimensions = [
        hv.Dimension(label, values=list(values), default=default)
        for (label, values), default in zip(choices.items(), start, strict=True)
    ]
    frames = {values: draw(*values) for values in product(*choices.values())}
    plots = hv.HoloMap(frames, dimensions, sort=False)
    if isinstance(plots.last, hv.Layout):
        return panels(*plots.collate(), columns=plots.last.shape[1])
    return plots


def level(y: float) -> hv.HLine:
    """A horizontal reference line."""
    return hv.HLine(y).opts(**DASHED)


def mark(x: float) -> hv.VLine:
    """A vertical reference line."""
    return hv.VLine(x).opts(**DASHED)


def diagonal() -> hv.Slope:
    """The line y = x."""
    return hv.Slope(1, 0).opts(**DASHED)


def line(data: Any, label: str, style: Look, markers: bool | int = False) -> list[hv.Element]:
    """A series as layers: its curve, and dots at all its points (True), or at about so many.

    `data` is an (x, y) pair, or a table that starts with them.
    """
    curve = hv.Curve(data, label=label).opts(**style.line)
    if not markers:
        return [curve]
    dots = hv.Scatter(data, label=label)
    if markers is not True:
        dots = dots.iloc[thinned(np.arange(len(dots)), markers)]
    return [curve, dots.opts(**style.dot)]


def cells(matrix: np.ndarray) -> hv.Image:
    """A matrix as a layer, with `matrix[row, column]` at x = column and y = row."""
    n_rows, n_columns = matrix.shape
    return hv.Image(matrix[::-1], bounds=(-0.5, -0.5, n_columns - 0.5, n_rows - 0.5), group=MARK)


def thinned(values: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the values, evenly chosen, with the first and the last."""
    return values[np.linspace(0, len(values) - 1, min(len(values), most)).round().astype(int)]


def uncrowded(labels: Sequence[str], places: np.ndarray) -> list[int]:
    """Which of the ticks at these places to keep, so that their labels stay apart."""
    letter = (places[-1] - places[0]) / 70
    widths = [letter * (1 + max(map(len, label.split("\n")))) for label in labels]
    kept = [0]
    for at in range(1, len(labels)):
        if places[at] - places[kept[-1]] > widths[at] + widths[kept[-1]]:
            kept.append(at)
    return kept


def finish(
    layers: Sequence[hv.Element],
    xlabel: str,
    ylabel: str,
    options: Mapping[str, Any] | None = None,
    /,
    **defaults: Any,
) -> hv.Overlay:
    """Overlay layers in the common style. The user's `options` win over a plot's own `defaults`.

    The plot is as wide as its container unless `width` is given, and with `height=None` as tall.
    """
    given = {
        "xlabel": xlabel,
        "ylabel": ylabel,
        "title": "",
        "height": 300,
        "padding": (0.02, 0.06),
        "show_grid": True,
        "show_legend": len({layer.label for layer in layers if layer.label}) > 1,
        "legend_position": "top",  # where it hides nothing
        "toolbar": "right",
        "active_tools": [],  # the wheel scrolls the page until zooming is chosen
        "shared_axes": False,
        **defaults,
        **(options or {}),
    }
    given.setdefault("responsive", "width" not in given)
    named_ticks = [given.pop(key) for key in ("xnames", "ynames") if key in given]
    hooks = [polish, *named_ticks, *given.pop("hooks", ())]
    return hv.Overlay(layers).opts(hooks=hooks, **given)
