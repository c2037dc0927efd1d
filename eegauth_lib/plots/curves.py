"""The trade-off between the two errors: DET and ROC curves. And the CMC curve."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import cycle
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..evaluation import Roc, percent
from .operating_point import At, OperatingPoint, as_point
from .style import INK, MARK, MUTED, PALETTE, framed

Curves = Roc | Mapping[str, Roc]
Project = Callable[[Any, Any], tuple[np.ndarray, np.ndarray]]

FAR_LABEL = "FAR: impostors let in (%)"
#: Rates that get a tick. No axis reaches below the first.
TICKS = np.array([1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99])
#: Where the axes end. A threshold's dot can lie anywhere, so with one they go further.
DET_TOP, DET_TOP_WITH_DOT = 0.9, 0.998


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
        HoloViews' options, such as `title` and `height`. They go to `style.frame`.

    Examples
    --------
    >>> plot = plots.det_plot(roc, at=roc.eer_threshold)
    """
    named = _named(curves)
    far_zero, frr_zero = _zeros(named)
    top = DET_TOP if at is None else DET_TOP_WITH_DOT
    diagonal = ndtri([max(far_zero, frr_zero), top])
    layers = [
        hv.Curve((diagonal, diagonal)).opts(color=MUTED, line_width=1, line_dash="dotted"),
        *_lines(named, _det_projection(named)),
    ]
    if at is not None:
        layers += det_marks(named, as_point(_first(named), at))
    defaults = {
        "xlabel": FAR_LABEL,
        "ylabel": "FRR: genuine locked out (%)",
        "xlim": (ndtri(far_zero) - 0.12, ndtri(top) + 0.12),
        "ylim": (ndtri(frr_zero) - 0.12, ndtri(top) + 0.12),
        "xticks": _ticks(far_zero, ndtri, TICKS[top > TICKS]),
        "yticks": _ticks(frr_zero, ndtri, TICKS[top > TICKS]),
        "legend_position": "top_right",
    }
    return framed(layers, defaults | options)


def det_marks(curves: Curves, point: OperatingPoint) -> list[hv.Element]:
    within = replace(
        point, far=min(point.far, DET_TOP_WITH_DOT), frr=min(point.frr, DET_TOP_WITH_DOT)
    )
    return [_dot(within, _det_projection(_named(curves)))]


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
    named = _named(curves)
    far_zero, _ = _zeros(named)
    layers = _lines(named, _roc_projection(named))
    if at is not None:
        layers += roc_marks(named, as_point(_first(named), at))
    defaults = {
        "xlabel": FAR_LABEL,
        "ylabel": "Genuine accepted (%)",
        "xlim": (np.log10(far_zero) - 0.15, 0.15),
        "ylim": (-3, 103),
        "xticks": _ticks(far_zero, np.log10, np.logspace(-6, 0, 7)),
        "legend_position": "bottom_right",
    }
    return framed(layers, defaults | options)


def roc_marks(curves: Curves, point: OperatingPoint) -> list[hv.Element]:
    return [_dot(point, _roc_projection(_named(curves)))]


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
    layers = []
    for (model, rows), (colour, dash) in zip(
        table.groupby("model", sort=False), _looks(), strict=False
    ):
        points = rows["rank"], 100 * rows["rate"]
        layers.append(
            hv.Curve(points, label=model).opts(color=colour, line_width=2, line_dash=dash)
        )
        if len(rows) <= 30:
            layers.append(hv.Scatter(points, label=model).opts(color=colour, size=6))
    most = table["rank"].max()
    defaults = {
        "xlabel": "Rank",
        "ylabel": "Owner among these (%)",
        "xticks": [
            (rank, str(rank)) for rank in sorted({1, *range(0, most + 1, -(-most // 8))} - {0})
        ],
        "ylim": (max(0, 100 * table["rate"].min() - 10), 100.9),
        "padding": (0.03, 0),
        "legend_position": "bottom_right",
    }
    return framed(layers, defaults | options)


def _looks() -> Iterator[tuple[str, str]]:
    """A colour and a dash for each curve."""
    return cycle([(colour, dash) for dash in ("solid", "dashed", "dotted") for colour in PALETTE])


def _named(curves: Curves) -> Mapping[str, Roc]:
    return {"": curves} if isinstance(curves, Roc) else curves


def _first(named: Mapping[str, Roc]) -> Roc:
    return next(iter(named.values()))


def _zeros(named: Mapping[str, Roc]) -> tuple[float, float]:
    """Where a FAR and an FRR of 0 are drawn: somewhat below one error."""
    impostor = max(len(roc.impostor) for roc in named.values())
    genuine = max(len(roc.genuine) for roc in named.values())
    return max(0.3 / impostor, TICKS[0]), max(0.3 / genuine, TICKS[0])


def _det_projection(named: Mapping[str, Roc]) -> Project:
    far_zero, frr_zero = _zeros(named)
    return lambda far, frr: (
        ndtri(np.clip(far, far_zero, 1 - far_zero)),
        ndtri(np.clip(frr, frr_zero, 1 - frr_zero)),
    )


def _roc_projection(named: Mapping[str, Roc]) -> Project:
    far_zero, _ = _zeros(named)
    return lambda far, frr: (np.log10(np.maximum(far, far_zero)), 100 * (1 - np.asarray(frr)))


def _ticks(zero: float, scale: Callable, rates: np.ndarray) -> list[tuple[float, str]]:
    """Ticks in percent. Small rates have long labels, so those that would collide are left out."""
    ticks = [(float(scale(zero)), "0")]
    span = scale(rates[-1]) - scale(zero)
    for rate in rates:
        label = f"{100 * rate:g}"
        if scale(rate) - ticks[-1][0] > span * (len(label) + len(ticks[-1][1]) + 2) / 70:
            ticks.append((float(scale(rate)), label))
    return ticks


def _lines(named: Mapping[str, Roc], project: Project) -> list[hv.Element]:
    tooltips = [("Curve", "@curve"), ("Threshold", "@threshold"), ("FAR", "@far"), ("FRR", "@frr")]
    lines = []
    for (name, roc), (colour, dash) in zip(named.items(), _looks(), strict=False):
        thresholds, fars, frrs = roc.thinned()
        texts = [name] * len(fars), [*map(percent, fars)], [*map(percent, frrs)]
        line = hv.Curve(
            (*project(fars, frrs), thresholds, *texts),
            "x",
            ["y", "threshold", "curve", "far", "frr"],
            label=name,
        )
        shown = tooltips if name else tooltips[1:]
        lines.append(line.opts(color=colour, line_width=2, line_dash=dash, hover_tooltips=shown))
    return lines


def _dot(point: OperatingPoint, project: Project) -> hv.Element:
    dot = hv.Scatter(project([point.far], [point.frr]), group=MARK, datatype=["dictionary"])
    return dot.opts(color=INK, size=11, line_color="white", line_width=1.5)
