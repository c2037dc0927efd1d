"""The trade-off between the two errors: DET and ROC curves. And the CMC curve."""

from collections.abc import Callable, Mapping
from math import ceil
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..evaluation import Roc, percent
from .charts import finish, lines
from .scores import At, OperatingPoint, as_point
from .style import DOTTED, INK, MARK

Curves = Roc | Mapping[str, Roc]

FAR_LABEL = "FAR: impostors let in (%)"
#: Rates that get a tick. No axis reaches below the first.
TICKS = np.array([1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99])
#: No greater rate has a place on a DET plot.
DET_TOP = 0.998


def det_plot(curves: Curves, at: At = None, **options: Any) -> hv.Overlay:
    """The DET curve: FRR against FAR on normal-deviate axes. Lower left is better.

    A rate of 0 has no place on such an axis, and is drawn at its start.

    Parameters
    ----------
    curves
        One `Roc`, or several by name.
    at
        A threshold on the first curve, or an `OperatingPoint`, to mark with a dot.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.det_plot(roc, at=roc.eer_threshold)
    """
    zeros = _zeros(curves)
    top = 0.9 if at is None else DET_TOP  # a threshold's dot can lie anywhere
    diagonal = ndtri([zeros.max(), top])
    left, bottom = ndtri(zeros) - 0.12
    end = ndtri(top) + 0.12
    xticks, yticks = (_ticks(zero, ndtri, TICKS[top > TICKS]) for zero in zeros)
    return finish(
        [hv.Curve((diagonal, diagonal)).opts(**DOTTED), *_layers(curves, at, _det)],
        FAR_LABEL,
        "FRR: genuine locked out (%)",
        options,
        xlim=(left, end),
        ylim=(bottom, end),
        xticks=xticks,
        yticks=yticks,
        show_legend=True,
        legend_position="top_right",
    )


def roc_plot(curves: Curves, at: At = None, **options: Any) -> hv.Overlay:
    """The share of genuine attempts accepted against FAR, which is on a logarithmic axis.

    Parameters
    ----------
    curves
        One `Roc`, or several by name.
    at
        A threshold on the first curve, or an `OperatingPoint`, to mark with a dot.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.roc_plot({"vubm": roc})
    """
    zero = _zeros(curves)[0]
    return finish(
        _layers(curves, at, _roc),
        FAR_LABEL,
        "Genuine accepted (%)",
        options,
        xlim=(np.log10(zero) - 0.15, 0.15),
        ylim=(-3, 103),
        xticks=_ticks(zero, np.log10, np.logspace(-6, 0, 7)),
        show_legend=True,
        legend_position="bottom_right",
    )


def cmc_plot(table: pd.DataFrame, **options: Any) -> hv.Overlay:
    """How often a probe's owner is among the best matches, by rank, for each model.

    Parameters
    ----------
    table
        From `evaluation.cmc`.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.cmc_plot(evaluation.cmc(scores))
    """
    models = table.groupby("model", sort=False)
    series = {model: (rows["rank"], 100 * rows["rate"]) for model, rows in models}
    most = table["rank"].max()
    step = ceil(most / 8)
    return finish(
        lines(series, markers=most <= 30),
        "Rank",
        "Owner among these (%)",
        options,
        xticks=[(rank, str(rank)) for rank in sorted({1, *range(step, most + 1, step)})],
        ylim=(max(0, 100 * table["rate"].min() - 10), 100.9),
        show_legend=True,
        legend_position="bottom_right",
    )


def det_marks(curves: Curves, point: OperatingPoint) -> list[hv.Element]:
    return [_dot(curves, point, _det)]


def roc_marks(curves: Curves, point: OperatingPoint) -> list[hv.Element]:
    return [_dot(curves, point, _roc)]


def _det(curves: Curves, far: Any, frr: Any) -> tuple[Any, ...]:
    far_zero, frr_zero = _zeros(curves)
    return ndtri(np.clip(far, far_zero, DET_TOP)), ndtri(np.clip(frr, frr_zero, DET_TOP))


def _roc(curves: Curves, far: Any, frr: Any) -> tuple[Any, ...]:
    return np.log10(np.maximum(far, _zeros(curves)[0])), 100 * (1 - frr)


def _layers(curves: Curves, at: At, project: Callable) -> list[hv.Element]:
    """A line for each curve, and a dot on the first. `project` turns rates into x and y."""
    series = {}
    for name, roc in _named(curves).items():
        thresholds, far, frr = roc.thinned()
        x, y = project(curves, far, frr)
        hover = {"Threshold": thresholds, "FAR": map(percent, far), "FRR": map(percent, frr)}
        series[name] = pd.DataFrame({"x": x, "y": y, "Curve": name, **hover})
    layers = [
        line.opts(hover_tooltips=["Curve", *hover] if line.label else list(hover))
        for line in lines(series)
    ]
    if at is not None:
        layers.append(_dot(curves, at, project))
    return layers


def _dot(curves: Curves, at: OperatingPoint | float, project: Callable) -> hv.Element:
    first, *_ = _named(curves).values()
    point = as_point(first, at)
    dot = hv.Scatter([project(curves, point.far, point.frr)], group=MARK, datatype=["dictionary"])
    return dot.opts(color=INK, size=11, line_color="white", line_width=1.5)


def _named(curves: Curves) -> Mapping[str, Roc]:
    return {"": curves} if isinstance(curves, Roc) else curves


def _zeros(curves: Curves) -> np.ndarray:
    """Where a FAR and an FRR of 0 are drawn: somewhat below one error."""
    counts = [(len(roc.impostor), len(roc.genuine)) for roc in _named(curves).values()]
    return np.maximum(0.3 / np.max(counts, axis=0), TICKS[0])


def _ticks(zero: float, scale: Callable, rates: np.ndarray) -> list[tuple[float, str]]:
    """Ticks in percent. Small rates have long labels, so those that would collide are left out."""
    ticks = [(scale(zero), "0")]
    letter_width = (scale(rates[-1]) - scale(zero)) / 70
    for rate in rates:
        label = f"{100 * rate:g}"
        last_place, last_label = ticks[-1]
        if scale(rate) - last_place > letter_width * (len(label + last_label) + 2):
            ticks.append((scale(rate), label))
    return ticks
