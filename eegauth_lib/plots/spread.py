"""Many genuine and impostor distributions side by side."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.models import HoverTool

from ..evaluation import Roc, ScoreIndex
from .operating_point import At, above_floor, as_point, score_range
from .scores import threshold_lines
from .style import GENUINE, IMPOSTOR, framed, highlight, named_axis


def people_plot(
    index: ScoreIndex,
    at: At = None,
    *,
    people: Sequence[str] | None = None,
    selected: str | None = None,
    **options: Any,
) -> hv.Overlay:
    """For each person, the genuine and impostor scores that claim them, as in `spread_plot`.

    Parameters
    ----------
    index
        One model's attempts.
    at
        A threshold, or an `OperatingPoint`'s thresholds, to draw as lines.
    people
        The names to draw, in order; by default everyone.
    selected
        A person to highlight.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.people_plot(evaluation.ScoreIndex(scores), at=roc.eer_threshold)
    """
    people = list(index.people if people is None else people)
    groups = {
        person: (index.genuine.by_claimed[position], index.impostor.by_claimed[position])
        for person, position in zip(people, map(index.place_of, people), strict=True)
    }
    options = {"xlabel": "Claimed person"} | options
    return spread_plot(groups, index.roc, at, selected=selected, **options)


def spread_plot(
    groups: dict[str, tuple[np.ndarray, np.ndarray]],
    roc: Roc,
    at: At = None,
    *,
    selected: str | None = None,
    **options: Any,
) -> hv.Overlay:
    """A pair of bars for each group: the spread of its genuine and of its impostor scores.

    The pale bar spans all usable scores and the dark one their middle half.

    Parameters
    ----------
    groups
        For each name, its genuine and its impostor scores, both ascending.
    roc
        All the model's scores, which set the score axis.
    at
        A threshold, or an `OperatingPoint`'s thresholds, to draw as lines.
    selected
        A group to highlight.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> rocs = {task: evaluation.ScoreIndex(rows).roc for task, rows in scores.groupby("task")}
    >>> plot = plots.spread_plot({task: (r.genuine, r.impostor) for task, r in rocs.items()}, roc)
    """
    names, x = [str(name) for name in groups], np.arange(len(groups))
    low, high = score_range(roc)
    layers, details = [highlight(names, selected)], []
    for side, (label, colour) in enumerate([("Genuine", GENUINE), ("Impostors", IMPOSTOR)]):
        scores = [pair[side] for pair in groups.values()]
        quartiles = np.array([_quartiles(above_floor(own)) for own in scores])
        details.append([_describe(*both) for both in zip(scores, quartiles[:, 2], strict=True)])
        least, lower, _, upper, most = quartiles.clip(low, high).T
        left, right = x - 0.36 * (1 - side), x + 0.36 * side
        whole = hv.Rectangles((left, least, right, most), label=label)
        layers.append(whole.opts(color=colour, alpha=0.3, line_alpha=0))
        # The outline keeps a bar visible when it holds a single score.
        middle = hv.Rectangles((left, lower, right, upper), label=label)
        layers.append(
            middle.opts(color=colour, line_color=colour, line_width=0.5, show_legend=True)
        )
    floored = [len(above_floor(genuine)) < len(genuine) for genuine, _ in groups.values()]
    if any(floored):
        at_foot = x[floored] - 0.18, np.full(sum(floored), low + 0.03 * (high - low))
        crosses = hv.Points(at_foot, ["x0", "y0"], label="Has unusable attempts")
        layers.append(crosses.opts(marker="x", color=GENUINE, size=7, line_width=1.5))
    columns = hv.Rectangles(
        (x - 0.5, np.full(len(x), low), x + 0.5, np.full(len(x), high), names, *details),
        vdims=["title", "genuine", "impostor"],
    )
    tooltips = [("", "@title"), ("Genuine", "@genuine"), ("Impostors", "@impostor")]
    layers.append(columns.opts(alpha=0, tools=[HoverTool(tooltips=tooltips)]))
    if at is not None:
        layers.append(threshold_lines(roc, as_point(roc, at), element=hv.HLines))
    defaults = {"ylabel": "Score", "ylim": (low, high), "legend_position": "top"}
    return framed(layers, named_axis("x", names) | defaults | options)


def _quartiles(scores: np.ndarray) -> np.ndarray:
    """The least, the quartiles and the greatest of ascending scores."""
    if not len(scores):
        return np.full(5, np.nan)
    return scores[np.linspace(0, len(scores) - 1, 5).round().astype(int)]


def _describe(scores: np.ndarray, median: float) -> str:
    unusable = len(scores) - len(above_floor(scores))
    parts = {
        f"{len(scores):,} attempts": True,
        f"{unusable:,} unusable": unusable,
        f"median {median:.3g}": not np.isnan(median),
    }
    return ", ".join(text for text, applies in parts.items() if applies)
