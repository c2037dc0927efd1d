"""One person's own scores in the order in which they were recorded."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from ..constants import FLOOR_SCORE
from ..evaluation import Roc
from .operating_point import At, as_point, score_range
from .scores import threshold_lines
from .style import GENUINE, MUTED, framed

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
