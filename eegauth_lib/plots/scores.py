"""Plots along the score axis: the two distributions, the error rates, and one person's scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import CustomJSTickFormatter

from ..constants import FLOOR_SCORE
from ..evaluation import Roc, percent, select_attempts
from ..evaluation.index import share_of, stored_decisions
from .charts import finish, line, thinned
from .style import DOTTED, GENUINE, IMPOSTOR, INK, MARK, MUTED, look

#: The share of each class that may lie beyond each end of the axis: outliers must not squash it.
OUTLYING = 0.002
LOWEST_USABLE = np.nextafter(FLOOR_SCORE, 0)


@dataclass(frozen=True)
class OperatingPoint:
    """A threshold and the errors made there, for a plot's `at`. Make one with `at` or `stored`.

    Parameters
    ----------
    thresholds
        One threshold, or a study's one per fold, ascending.
    false_rejects, false_accepts
        The ascending scores of the genuine attempts refused, and of the impostors' accepted.
    frr, far
        The two error rates.

    Examples
    --------
    >>> plot = plots.distribution_plot(roc, at=plots.OperatingPoint.stored(scores))
    """

    thresholds: np.ndarray
    false_rejects: np.ndarray
    false_accepts: np.ndarray
    frr: float
    far: float

    @classmethod
    def at(cls, roc: Roc, threshold: float) -> Self:
        """The errors that one threshold makes on the scores of `roc`."""
        return cls(
            np.array([threshold]),
            roc.genuine[: roc.genuine.searchsorted(threshold)],
            roc.impostor[roc.impostor.searchsorted(threshold) :],
            float(roc.frr(threshold)),
            float(roc.far(threshold)),
        )

    @classmethod
    def stored(cls, scores: pd.DataFrame) -> Self:
        """The decisions in one model's rows of a score table: its `threshold` and `accepted`."""
        genuine, impostor = select_attempts(scores)
        score = scores["score"].to_numpy(float)
        accepted = stored_decisions(scores)
        return cls(
            np.sort(scores["threshold"].unique()),
            np.sort(score[genuine & ~accepted]),
            np.sort(score[impostor & accepted]),
            share_of(scores, genuine, ~accepted),
            share_of(scores, impostor, accepted),
        )


#: Where to mark a plot, if anywhere.
At = OperatingPoint | float | None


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
    edges, impostor, genuine = _histograms(roc)
    left, width = edges[0], edges[1] - edges[0]
    base = _baseline(roc, log)
    unusable = 100 * roc.frr(LOWEST_USABLE)
    top = max(*impostor, *genuine, unusable)
    layers, outlines = [], []
    for label, shares, colour in ("Impostors", impostor, IMPOSTOR), ("Genuine", genuine, GENUINE):
        layers.append(_bars(edges, base, shares, label=label).opts(color=colour, alpha=0.28))
        heights = np.r_[base, shares.repeat(2), base].clip(base)
        outline = hv.Curve((edges.repeat(2), heights))
        outlines.append(outline.opts(color=colour, line_width=1.2))
    if unusable:
        left -= 3 * width  # their bar stands apart
        bar = _bars([left, left + width], base, [unusable], label="Unusable")
        layers.append(bar.opts(color=MUTED))
    if person is not None:
        for scores, colour in (person.impostor, IMPOSTOR), (person.genuine, GENUINE):
            top *= 1.55 if log else 1.05
            x = thinned(above_floor(scores), 300).clip(edges[0], edges[-1])
            ticks = hv.Scatter((x, np.full_like(x, top)))
            layers.append(ticks.opts(color=colour, marker="dash", angle=90, size=11, alpha=0.7))
    if at is not None:
        layers += distribution_marks(roc, as_point(roc, at), log)
    return finish(
        layers + outlines,
        "Score (higher is more like the claimed person)",
        "Share of attempts (%)",
        options,
        xlim=(left - width, edges[-1] + width),
        ylim=(base, top * (2 if log else 1.08)),
        logy=log,
        yformatter=_plain_numbers(),
    )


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
    limits = score_range(roc)
    x = np.union1d(roc.thinned()[0].clip(*limits), np.linspace(*limits, 200))
    base = _baseline(roc, log=True)
    far, frr = (100 * np.array([roc.far(x), roc.frr(x)])).clip(base / 2)
    layers = line((x, far), "FAR: let in", look(IMPOSTOR))
    layers += line((x, frr), "FRR: locked out", look(GENUINE))
    if at is not None:
        layers.append(threshold_lines(roc, at))
    if crossing:
        point = np.clip(roc.eer_threshold, *limits), max(100 * roc.eer, base)
        layers.append(hv.Points([point], label=f"EER: {percent(roc.eer)}").opts(color=INK, size=9))
    return finish(
        layers,
        "Threshold",
        "Error rate (%)",
        options,
        xlim=limits,
        ylim=(base, 130),
        logy=True,
        yformatter=_plain_numbers(),
    )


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
    limits = score_range(roc)
    order = 1 + np.unique_inverse(attempts.get("trial", attempts.index)).inverse_indices
    rows = attempts.assign(x=order, y=attempts["score"].clip(*limits)).sort_values("x")
    layers = []
    if recording := list(rows.filter(["file", "session", "run"])):
        starts = rows.drop_duplicates(recording)["x"].to_numpy()[1:] - 0.5
        if 0 < len(starts) <= 40:
            layers.append(hv.VLines(starts).opts(**DOTTED))
    details = list(rows.filter(["file", "onset", "task", "reason"]))
    tooltips = [(name.title(), f"@{name}") for name in details] or [("Score", "@y")]
    # A page gets at most 1,500 dots.
    rows = rows.iloc[:: 1 + len(rows) // 1500].astype(dict.fromkeys(details, str))
    for unusable, part in rows.groupby(rows["score"] == FLOOR_SCORE):
        if unusable:
            dots = crosses(part, roc, "Unusable", details)
        else:
            dots = hv.Points(part, ["x", "y"], details, label="Score")
            dots.opts(color=GENUINE, size=5, alpha=0.6)
        layers.append(dots.opts(hover_tooltips=tooltips))
    if at is not None:
        layers.append(threshold_lines(roc, at, hv.HLines))
    return finish(
        layers,
        "Their own probes, in time order",
        "Score",
        options,
        xlim=(0, order.max(initial=0) + 1),
        ylim=limits,
        show_legend=True,
    )


def distribution_marks(roc: Roc, point: OperatingPoint, log: bool = False) -> list[hv.Element]:
    """The shaded errors and the threshold."""
    edges, impostor, genuine = _histograms(roc)
    lowest, highest = point.thresholds[[0, -1]].clip(*edges[[0, -1]])
    marks = []
    for label, colour, errors, scores, whole, cut in (
        ("Let in", IMPOSTOR, point.false_accepts, roc.impostor, impostor, edges.clip(min=lowest)),
        ("Locked out", GENUINE, point.false_rejects, roc.genuine, genuine, edges.clip(max=highest)),
    ):
        # A bin that the threshold cuts is narrower, and so taller for the same count.
        kept = (np.diff(cut) / np.diff(edges)).clip(1e-9)
        erring = _counts(errors, edges) / _counts(scores, edges).clip(1)
        shares = whole * np.minimum(erring / kept, 1)
        bars = _bars(cut, _baseline(roc, log), shares, group=MARK, label=label)
        marks.append(bars.opts(color=colour, alpha=0.9))
    return [*marks, threshold_lines(roc, point)]


def threshold_lines(roc: Roc, at: OperatingPoint | float, element: type = hv.VLines) -> hv.Element:
    """A line at each threshold, or at 12 of many. One beyond the axis is drawn at its end."""
    positions = thinned(as_point(roc, at).thresholds, 12).clip(*score_range(roc))
    layer = element(positions, group=MARK, label="Threshold")
    return layer.opts(color=INK, line_width=1, alpha=0.75, show_legend=True)


def crosses(rows: pd.DataFrame, roc: Roc, label: str, details: Sequence[str] = ()) -> hv.Points:
    """Marks for unusable attempts: at each row's `x`, near the foot of an upright score axis."""
    low, high = score_range(roc)
    layer = hv.Points(rows.assign(y=low + 0.03 * (high - low)), ["x", "y"], [*details], label=label)
    return layer.opts(color=GENUINE, marker="x", size=7, line_width=1.5)


def as_point(roc: Roc, at: OperatingPoint | float) -> OperatingPoint:
    return at if isinstance(at, OperatingPoint) else OperatingPoint.at(roc, at)


def score_range(roc: Roc) -> tuple[float, float]:
    """The stretch of scores worth drawing, with a margin."""
    classes = [scores for scores in map(above_floor, (roc.genuine, roc.impostor)) if len(scores)]
    if not classes:
        return -1.0, 1.0

    def span(share: float) -> tuple[float, float]:
        lows = [scores[int(share * len(scores))] for scores in classes]
        highs = [scores[-1 - int(share * len(scores))] for scores in classes]
        return float(min(lows)), float(max(highs))

    low, high = span(OUTLYING)
    # A small class has no 0.2% to spare, so the axis also stays near the middle 80%.
    least, most = span(0.1)
    if reach := 1.5 * (most - least):
        low = max(low, least - reach)
        high = min(high, most + reach)
    margin = 0.04 * (high - low) or 1.0
    return low - margin, high + margin


def above_floor(scores: np.ndarray) -> np.ndarray:
    """Ascending scores without the unusable attempts at their start; a view, not a copy."""
    return scores[scores.searchsorted(LOWEST_USABLE) :]


def _histograms(roc: Roc) -> tuple[np.ndarray, ...]:
    """The bins' edges, and the percentage of impostors' and of genuine attempts in each bin."""
    n_bins = np.clip(2 * np.sqrt(min(len(roc.genuine), len(roc.impostor))), 20, 90)
    edges = np.linspace(*score_range(roc), int(n_bins) + 1)
    with_outliers = np.r_[LOWEST_USABLE, edges[1:-1], np.inf]
    return edges, -100 * np.diff(roc.far(with_outliers)), 100 * np.diff(roc.frr(with_outliers))


def _counts(scores: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The attempts in each bin, without a pass over the ascending `scores`."""
    return np.diff(scores.searchsorted(np.r_[LOWEST_USABLE, edges[1:-1], np.inf]))


def _baseline(roc: Roc, log: bool) -> float:
    """Where bars start: on a logarithmic axis, a little below one attempt."""
    return 50 / max(len(roc.genuine), len(roc.impostor)) if log else 0.0


def _bars(edges: Any, base: float, tops: Any, **names: str) -> hv.Rectangles:
    columns = edges[:-1], np.full_like(tops, base), edges[1:], np.maximum(tops, base)
    bars = hv.Rectangles(columns, datatype=["dictionary"], **names)
    return bars.opts(line_alpha=0, show_legend=True)


def _plain_numbers() -> CustomJSTickFormatter:
    return CustomJSTickFormatter(code="return `${+tick.toPrecision(3)}`")
