"""Plots along the score axis: the two distributions, and the error rates.

One person's own scores in the order in which they were recorded.
"""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import CustomJSTickFormatter

from ..constants import FLOOR_SCORE
from ..evaluation import Roc, percent
from .operating_point import At, OperatingPoint, above_floor, as_point, score_range
from .style import GENUINE, IMPOSTOR, INK, MARK, MUTED, framed

SCORE_LABEL = "Score (higher is more like the claimed person)"
#: The unusable attempts' bar stands this many bins to the left of the scores.
FLOOR_BINS = 3
LOWEST_USABLE = np.nextafter(FLOOR_SCORE, 0)
#: One person's scores are thinned evenly to this many ticks of each kind.
MOST_TICKS = 300
#: Scores that come with a threshold for each person get this many lines.
MOST_LINES = 12


def distribution_plot(
    roc: Roc, at: At = None, *, log: bool = False, person: Roc | None = None, **options: Any
) -> hv.Overlay:
    """Histograms of genuine and impostor scores, each as a share of its own attempts.

    Outliers join the outermost bins.

    Parameters
    ----------
    roc
        The scores: `evaluation.ScoreIndex(scores).roc`.
    at
        A threshold or an `OperatingPoint`, whose errors are shaded.
    log
        Magnify the tails.
    person
        One person's scores, each of which gets a tick.
    **options
        HoloViews' options, such as `title`, `height` and `ylim`.

    Examples
    --------
    >>> plot = plots.distribution_plot(roc, 0.5)
    """
    edges, base = _edges(roc), _baseline(roc, log)
    width = edges[1] - edges[0]
    layers, outlines, tallest, left = [], [], 0.0, edges[0]
    for (_, label, colour), shares in zip(_classes(roc), _shares(roc, edges), strict=True):
        tallest = max(tallest, shares.max())
        bars = _bars(edges[:-1], edges[1:], base, shares, label=label)
        layers.append(bars.opts(color=colour, alpha=0.28, line_alpha=0))
        outlines.append(_outline(edges, shares, base, label).opts(color=colour, line_width=1.2))
    if unusable := 100 * float(roc.frr(LOWEST_USABLE)):
        tallest, left = max(tallest, unusable), left - FLOOR_BINS * width
        bar = _bars([left], [left + width], base, [unusable], label="Unusable")
        layers.append(bar.opts(color=MUTED, line_alpha=0))
    if person is not None:
        for (scores, _, colour), above in zip(_classes(person), (1.04, 1.10), strict=True):
            height = tallest * above ** (9 if log else 1)
            layers.append(_rug(scores, edges, height).opts(color=colour))
        tallest = height
    if at is not None:
        layers += distribution_marks(roc, as_point(roc, at), log)
    defaults = {
        "xlabel": SCORE_LABEL,
        "ylabel": "Share of attempts (%)",
        "xlim": (left - width, edges[-1] + width),
        "ylim": (base, tallest * (2 if log else 1.08)),
        "logy": log,
        "legend_position": "top",
    }
    if log:
        defaults["yformatter"] = _plain_numbers()
    return framed(layers + outlines, defaults | options)


def distribution_marks(roc: Roc, point: OperatingPoint, log: bool = False) -> list[hv.Element]:
    """The shaded errors and the threshold."""
    edges, base = _edges(roc), _baseline(roc, log)
    lowest, highest = point.thresholds[[0, -1]].clip(edges[0], edges[-1])
    marks = []
    kinds = (
        (point.false_accepts, roc.impostor, np.maximum(edges, lowest), "Let in", IMPOSTOR),
        (point.false_rejects, roc.genuine, np.minimum(edges, highest), "Locked out", GENUINE),
    )
    for (errors, scores, cut, label, colour), whole in zip(kinds, _shares(roc, edges), strict=True):
        # A bin that the threshold cuts is narrower, and so taller for the same count.
        kept = np.maximum(np.diff(cut) / np.diff(edges), 1e-9)
        erring = _counts(errors, edges) / _counts(scores, edges).clip(1)
        shares = whole * np.minimum(erring / kept, 1)
        bars = _bars(cut[:-1], cut[1:], base, shares, group=MARK, label=label)
        marks.append(bars.opts(color=colour, alpha=0.9, line_alpha=0))
    return [*marks, threshold_lines(roc, point)]


def rates_plot(roc: Roc, at: At = None, *, crossing: bool = False, **options: Any) -> hv.Overlay:
    """FAR and FRR against the threshold, on a logarithmic axis.

    Parameters
    ----------
    roc
        The scores: `evaluation.ScoreIndex(scores).roc`.
    at
        A threshold or an `OperatingPoint`, which gets a line.
    crossing
        Mark where the two meet, and give the EER.
    **options
        HoloViews' options, such as `title`, `height` and `ylim`.

    Examples
    --------
    >>> plot = plots.rates_plot(roc, 0.5, crossing=True)
    """
    low, high = score_range(roc)
    thresholds = np.union1d(roc.thinned()[0].clip(low, high), np.linspace(low, high, 200))
    base = _baseline(roc, log=True)
    layers = [
        hv.Curve((thresholds, np.maximum(100 * rates, base / 2)), "x", "y", label=label).opts(
            color=colour, line_width=2
        )
        for rates, label, colour in (
            (roc.far(thresholds), "FAR: let in", IMPOSTOR),
            (roc.frr(thresholds), "FRR: locked out", GENUINE),
        )
    ]
    if at is not None:
        layers += rates_marks(roc, as_point(roc, at))
    if crossing:
        point = [(np.clip(roc.eer_threshold, low, high), max(100 * roc.eer, base))]
        layers.append(hv.Points(point, label=f"EER: {percent(roc.eer)}").opts(color=INK, size=9))
    defaults = {
        "xlabel": "Threshold",
        "ylabel": "Error rate (%)",
        "xlim": (low, high),
        "ylim": (base, 130),
        "logy": True,
        "yformatter": _plain_numbers(),
        "legend_position": "top",
    }
    return framed(layers, defaults | options)


def rates_marks(roc: Roc, point: OperatingPoint) -> list[hv.Element]:
    return [threshold_lines(roc, point)]


def threshold_lines(
    roc: Roc, point: OperatingPoint, label: str = "Threshold", element: type = hv.VLines
) -> hv.Element:
    """A line at each threshold. One beyond the axis is drawn at its end."""
    positions = _thinned(point.thresholds, MOST_LINES).clip(*score_range(roc))
    lines = element(positions, group=MARK, label=label)
    return lines.opts(color=INK, line_width=1, alpha=0.75, show_legend=bool(label))


def _classes(roc: Roc) -> list[tuple[np.ndarray, str, str]]:
    return [(roc.impostor, "Impostors", IMPOSTOR), (roc.genuine, "Genuine", GENUINE)]


def _edges(roc: Roc) -> np.ndarray:
    n_bins = int(np.clip(2 * np.sqrt(min(len(roc.genuine), len(roc.impostor))), 20, 90))
    return np.linspace(*score_range(roc), n_bins + 1)


def _baseline(roc: Roc, log: bool) -> float:
    """Where bars start: on a logarithmic axis, a little below one attempt."""
    return 50 / max(len(roc.genuine), len(roc.impostor)) if log else 0.0


def _shares(roc: Roc, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The percentage of the impostors' attempts in each bin, and of the genuine ones."""
    edges = np.r_[LOWEST_USABLE, edges[1:-1], np.inf]
    return -100 * np.diff(roc.far(edges)), 100 * np.diff(roc.frr(edges))


def _counts(scores: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The attempts in each bin, without a pass over the ascending `scores`."""
    scores = above_floor(scores)
    return np.diff(np.r_[0, np.searchsorted(scores, edges[1:-1]), len(scores)])


def _bars(left: Any, right: Any, base: float, top: Any, **names: str) -> hv.Rectangles:
    columns = left, np.full(len(left), base), right, np.maximum(top, base)
    return hv.Rectangles(columns, datatype=["dictionary"], **names).opts(show_legend=True)


def _outline(edges: np.ndarray, shares: np.ndarray, base: float, label: str) -> hv.Curve:
    heights = np.r_[base, np.repeat(np.maximum(shares, base), 2), base]
    return hv.Curve((np.repeat(edges, 2), heights), "x0", "y0", label=label)


def _thinned(values: np.ndarray, most: int) -> np.ndarray:
    return values[np.linspace(0, len(values) - 1, min(len(values), most)).round().astype(int)]


def _rug(scores: np.ndarray, edges: np.ndarray, height: float) -> hv.Scatter:
    scores = _thinned(above_floor(scores), MOST_TICKS)
    ticks = scores.clip(edges[0], edges[-1]), np.full(len(scores), height)
    return hv.Scatter(ticks, "x0", "y0").opts(marker="dash", angle=90, size=11, alpha=0.7)


def _plain_numbers() -> CustomJSTickFormatter:
    return CustomJSTickFormatter(code="return `${+tick.toPrecision(3)}`")


MOST_DOTS, MOST_DIVIDERS = 1500, 40


def timeline_plot(attempts: pd.DataFrame, roc: Roc, at: At = None, **options: Any) -> hv.Overlay:
    """A dot for each of one person's own scores, in the order in which they were recorded.

    A probe that was scored in several folds has several dots. Dotted lines divide the recordings.

    Parameters
    ----------
    attempts
        That person's genuine rows of one model's score table. It needs `score`. `trial` gives the
        order, and `file`, `session` and `run` the recordings.
    roc
        All the model's scores, which set the score axis.
    at
        A threshold, or an `OperatingPoint`'s thresholds, to draw as lines.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> own = scores[(scores["claimed"] == "sim01") & (scores["actual"] == "sim01")]
    >>> plot = plots.timeline_plot(own, roc)
    """
    low, high = score_range(roc)
    order = 1 + np.unique_inverse(attempts.get("trial", attempts.index)).inverse_indices
    rows = attempts.assign(x0=order, y0=attempts["score"].clip(low, high)).sort_values("x0")
    layers = []
    if recording := [name for name in ("file", "session", "run") if name in rows]:
        starts = rows.drop_duplicates(recording)["x0"].to_numpy()[1:] - 0.5
        if 0 < len(starts) <= MOST_DIVIDERS:
            layers.append(hv.VLines(starts).opts(color=MUTED, line_width=1, line_dash="dotted"))
    rows = rows.iloc[:: 1 + len(rows) // MOST_DOTS]
    details = [name for name in ("file", "onset", "task", "reason") if name in rows]
    rows = rows.astype(dict.fromkeys(details, str))
    tooltips = [(name.title(), f"@{name}") for name in details] or [("Score", "@y0")]
    unusable = rows["score"] == FLOOR_SCORE
    for part, label, look in (
        (rows[~unusable], "Score", {"size": 5, "alpha": 0.6}),
        (
            rows[unusable].assign(y0=low + 0.03 * (high - low)),
            "Unusable",
            {"size": 7, "marker": "x"},
        ),
    ):
        if len(part):
            dots = hv.Points(part, ["x0", "y0"], details, label=label)
            layers.append(dots.opts(color=GENUINE, hover_tooltips=tooltips, **look))
    if at is not None:
        layers.append(threshold_lines(roc, as_point(roc, at), element=hv.HLines))
    defaults = {
        "xlabel": "Their own probes, in time order",
        "ylabel": "Score",
        "xlim": (0, order.max(initial=0) + 1),
        "ylim": (low, high),
        "legend_position": "top",
    }
    return framed(layers, defaults | options)
