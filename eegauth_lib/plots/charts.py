"""Plain charts of arrays, and controls over them, so that a notebook's plot is a single call.

Series are dictionaries from legend label to values. Further keywords are HoloViews' options, such
as `title`, `logy`, `ylim`, `height` and `legend_position`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import cycle, product
from typing import Any

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

from . import style

COLOURS = (style.GENUINE, style.IMPOSTOR, *style.PALETTE[:5])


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
        data = (np.asarray(x), np.asarray(y))
        dash = "dashed" if label in dashed else "solid"
        layers.append(
            hv.Curve(data, label=label).opts(color=colour, line_dash=dash, line_width=1.6)
        )
        if markers:
            layers.append(hv.Scatter(data, label=label).opts(color=colour, size=6))
    return finish([*layers, *extras], xlabel, ylabel, **options)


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
        hv.Scatter((np.asarray(x), np.asarray(y)), label=label).opts(
            color=colour, size=6, alpha=0.7
        )
        for (label, (x, y)), colour in zip(series.items(), cycle(colours))
    ]
    return finish([*layers, *extras], xlabel, ylabel, **options)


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
    names, lengths = list(values)[::-1], list(values.values())[::-1]
    boxes = [(0, row - 0.35, length, row + 0.35) for row, length in enumerate(lengths)]
    layer = hv.Rectangles(boxes).opts(color=style.GENUINE, line_color=None)
    defaults = {"height": 110 + 26 * len(names), **style.named_axis("y", names, 48)}
    return finish([layer], label, "", **defaults | options)


def level(y: float) -> hv.HLine:
    """A horizontal reference line."""
    return hv.HLine(y).opts(color=style.MUTED, line_width=1, line_dash="dashed")


def mark(x: float) -> hv.VLine:
    """A vertical reference line."""
    return hv.VLine(x).opts(color=style.MUTED, line_width=1, line_dash="dashed")


def diagonal() -> hv.Slope:
    """The line y = x."""
    return hv.Slope(1, 0).opts(color=style.MUTED, line_width=1, line_dash="dashed")


def finish(layers: Sequence[hv.Element], xlabel: str, ylabel: str, **options: Any) -> hv.Overlay:
    """Overlay elements in the common style, with the legend above, where it hides nothing."""
    labels = {layer.label for layer in layers} - {""}
    defaults: dict[str, Any] = {
        "xlabel": xlabel,
        "ylabel": ylabel,
        "show_legend": len(labels) > 1,
        "legend_position": "top",
        "toolbar": "right",
        "padding": (0.02, 0.06),
    }
    return style.framed(layers, defaults | options)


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
    first = next(iter(frames.values()))
    if not isinstance(first, hv.Layout):
        return hv.HoloMap(frames, kdims=dimensions, sort=False)
    maps = [
        hv.HoloMap(dict(zip(frames, plots, strict=True)), kdims=dimensions, sort=False)
        for plots in zip(*frames.values(), strict=True)
    ]
    return panels(*maps, columns=first.shape[1])
