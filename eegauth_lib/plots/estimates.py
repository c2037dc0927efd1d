"""Equal error rates with their intervals, a row for each condition."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from . import charts, style

LABEL = "EER (%), with its 95% interval"

#: A rate, and the two ends of its interval.
Estimates = Mapping[str, Sequence[float]]


def estimates_plot(
    series: Mapping[str, Estimates],
    rows: Sequence[str] = (),
    ylabel: str = "",
    extras: Sequence[hv.Element] = (),
    xlabel: str = LABEL,
    colours: Sequence[str] = (style.INK, *style.PALETTE[:4]),
    **options: Any,
) -> hv.Overlay:
    """Rates with their intervals: a row for each condition, with a dot and a bar per series.

    Parameters
    ----------
    series
        For each legend label, the (value, low, high) of each row that it names, such as an
        `evaluation.Estimate`. They are fractions, and are drawn in percent.
    rows
        The rows' order from the top. By default they come as they are first named.
    ylabel, xlabel
        The axes' labels.
    extras
        Further HoloViews elements to draw with them.
    colours
        A colour for each series, repeated if there are too few.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.estimates_plot({"vubm": {"All probes": evaluation.Bootstrap(scores).eer}})
    """
    named = (name for estimates in series.values() for name in estimates)
    rows = list(dict.fromkeys([*rows, *named]))[::-1]
    offsets = row_offsets(len(series))
    layers = []
    for (name, estimates), offset, colour in zip(
        series.items(), offsets, cycle(colours), strict=False
    ):
        value, low, high = 100 * np.reshape(list(estimates.values()), (-1, 3)).T
        y = offset + np.array([rows.index(row) for row in estimates])
        layers += [
            hv.Segments((low, y, high, y)).opts(color=colour, line_width=2, alpha=0.55),
            hv.Points((value, y), ["x0", "y0"], label=name).opts(color=colour, size=8),
        ]
    defaults = {
        "height": 120 + (16 + 14 * len(series)) * len(rows),
        "xlim": (0, None),
        **style.named_axis("y", rows, 56),
    }
    return charts.finish([*layers, *extras], xlabel, ylabel, **defaults | options)


def row_offsets(n_series: int) -> np.ndarray:
    """How far above the middle of its row each series is drawn."""
    return np.linspace(0.45, -0.45, n_series + 2)[1:-1]


def delay_plot(table: pd.DataFrame, **options: Any) -> hv.Overlay:
    """Each model's EER with its interval, in a row for each stretch of time since enrolment.

    Parameters
    ----------
    table
        From `evaluation.error_by_delay`.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> delays = np.where(scores["run"] == "2", 120, 1800)  # in seconds
    >>> plot = plots.delay_plot(evaluation.error_by_delay(scores.assign(delay=delays)))
    """
    series = {
        model: dict(
            zip(rows["delay"], rows[["eer", "eer_low", "eer_high"]].to_numpy(), strict=True)
        )
        for model, rows in table.groupby("model", sort=False)
    }
    return estimates_plot(
        series, list(table.sort_values("seconds")["delay"]), colours=style.PALETTE, **options
    )
