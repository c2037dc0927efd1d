"""The trade-off between the two errors: DET and ROC curves. And the CMC curve."""

from collections.abc import Callable, Mapping, Sequence
from math import ceil
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..errors import InputError
from ..evaluation import Roc, percent
from .charts import finish, line, uncrowded
from .scores import At, OperatingPoint, as_point
from .style import DASHES, DOTTED, INK, MARK, looks

Curves = Roc | Mapping[str, Roc]
#: Where to mark the first curve, or each of several by name.
Marks = At | Mapping[str, OperatingPoint | float]

FAR_LABEL = "FAR: impostors let in (%)"
#: Rates that get a tick. No axis reaches below the first.
TICKS = np.array([1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99])
#: No greater rate has a place on a DET plot.
DET_TOP = 0.998
#: More dots than this would hide their line.
MOST_DOTS = 12


def det_plot(curves: Curves, at: Marks = None, **options: Any) -> hv.Overlay:
    """The DET curve: FRR against FAR on normal-deviate axes. Lower left is better.

    A rate of 0 has no place on such an axis, and is drawn at its start.

    Parameters
    ----------
    curves
        One `Roc`, or several by name.
    at
        A threshold on the first curve, or an `OperatingPoint`, to mark with a dot. Or one for each
        curve by name, to mark with that curve's own symbol.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.det_plot(roc, at=roc.eer_threshold)
    >>> plot = plots.det_plot({"vubm": roc}, at={"vubm": plots.OperatingPoint.stored(scores)})
    """
    zeros = _zeros(curves)
    top = DET_TOP  # a dot that follows a threshold can lie anywhere
    if at is None or isinstance(at, Mapping):
        rates = [max(point.far, point.frr) for point in _points(curves, at or {}).values()]
        top = min(max([0.9, *rates]), DET_TOP)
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


def roc_plot(curves: Curves, at: Marks = None, **options: Any) -> hv.Overlay:
    """The share of genuine attempts accepted against FAR, which is on a logarithmic axis.

    Parameters
    ----------
    curves
        One `Roc`, or several by name.
    at
        What to mark, as in `det_plot`.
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


def cmc_plot(table: pd.DataFrame, *, models: Sequence[str] = (), **options: Any) -> hv.Overlay:
    """How often a probe's owner is among the best matches, by rank, for each model.

    Parameters
    ----------
    table
        From `evaluation.cmc`.
    models
        All the models of a set of figures, in order, so that each looks the same in every one.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.cmc_plot(evaluation.cmc(scores))
    """
    styles = looks([*models, *table["model"].unique()])
    layers = []
    for model, rows in table.groupby("model", sort=False):
        dots = len(rows) <= 20 or MOST_DOTS
        layers += line((rows["rank"], 100 * rows["rate"]), model, styles[model], dots)
    most = table["rank"].max()
    step = ceil(most / 8)
    return finish(
        layers,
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


def _layers(curves: Curves, at: Marks, project: Callable) -> list[hv.Element]:
    """A line for each curve, and the marks above them. `project` turns rates into x and y."""
    styles = looks(_named(curves))
    n_dots = MOST_DOTS if len(styles) > len(DASHES) else 0  # where dashes cannot tell them apart
    layers = []
    for name, roc in _named(curves).items():
        thresholds, far, frr = roc.thinned()
        x, y = project(curves, far, frr)
        hover = {"Threshold": thresholds, "FAR": map(percent, far), "FRR": map(percent, frr)}
        table = pd.DataFrame({"x": x, "y": y, "Curve": name, **hover})
        curve, *dots = line(table, name, styles[name], n_dots)
        layers.append(curve.opts(hover_tooltips=["Curve", *hover] if name else list(hover)))
        layers += [each.opts(size=5) for each in dots]
    if isinstance(at, Mapping):
        for name, point in _points(curves, at).items():
            dot = hv.Points([project(curves, point.far, point.frr)], label=name)
            layers.append(dot.opts(**styles[name].dot | {"size": 12}))
    elif at is not None:
        layers.append(_dot(curves, at, project))
    return layers


def _points(curves: Curves, at: Mapping[str, OperatingPoint | float]) -> dict[str, OperatingPoint]:
    rocs = _named(curves)
    if at.keys() - rocs.keys():
        raise InputError(f"Not all of {list(at)} are curves to mark. Choose from {list(rocs)}.")
    return {name: as_point(rocs[name], place) for name, place in at.items()}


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
    places = scale(np.r_[zero, rates])
    labels = ["0", *(f"{100 * rate:g}" for rate in rates)]
    return [(places[at], labels[at]) for at in uncrowded(labels, places)]
