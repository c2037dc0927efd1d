"""Models against each other, and against the length of a decision."""

from itertools import cycle
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from ..evaluation import percent
from ..evaluation.fusion import RULE_NAMES
from .style import INK, PALETTE, framed, named_axis


def difference_plot(table: pd.DataFrame, measure: str = "eer", **options: Any) -> hv.Overlay:
    """Each difference between two models, in grey unless its adjusted p is under 0.05.

    The intervals are not adjusted, so a grey one may leave out 0.

    Parameters
    ----------
    table
        From `evaluation.compare`.
    measure
        "eer", "far" or "frr".
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> three = evaluation.ScoreIndex(evaluation.fuse(scores, 3))
    >>> table = evaluation.compare({"3 trials": three, "1 trial": evaluation.ScoreIndex(scores)})
    >>> plot = plots.difference_plot(table)
    """
    rows = table[table["measure"] == measure]
    several = rows["second"].nunique() > 1
    names = rows["first"] + " − " + rows["second"] if several else rows["first"]
    y = np.arange(len(rows))
    difference, low, high = 100 * rows[["difference", "low", "high"]].to_numpy(float).T
    colours = np.where(rows["distinguishable"], INK, "#9AA5B1")
    layers = [
        hv.Segments((low, y, high, y, colours), vdims="colour").opts(color="colour", line_width=3),
        hv.Points((difference, y, colours), vdims="colour").opts(color="colour", size=10),
        hv.VLines([0]).opts(color=INK, line_width=1),
    ]
    against = "" if several or rows.empty else f" from {rows['second'].iloc[0]}"
    defaults = {
        "xlabel": f"Difference in {measure.upper()}{against} (percentage points)",
        "ylabel": "",
        "invert_yaxis": True,
        "show_legend": False,
        "padding": (0.08, 0),
    }
    return framed(layers, named_axis("y", list(names), 34) | defaults | options)


def duration_plot(table: pd.DataFrame, measure: str = "eer", **options: Any) -> hv.Overlay:
    """An error rate against the seconds of EEG in a decision, for each model and rule.

    Parameters
    ----------
    table
        From `evaluation.error_by_duration`.
    measure
        "eer", "far" or "frr".
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.duration_plot(evaluation.error_by_duration(scores, trial_seconds=4))
    """
    layers, several = [], table["model"].nunique() > 1
    groups = table.groupby(["model", "rule"], sort=False)
    for ((model, rule), rows), colour in zip(groups, cycle(PALETTE), strict=False):
        label = f"{model}: {RULE_NAMES[rule].lower()}" if several else RULE_NAMES[rule]
        points = rows["seconds"], 100 * rows[measure], rows["trials"], rows[measure].map(percent)
        layers.append(hv.Curve(points[:2], label=label).opts(color=colour, line_width=2))
        dots = hv.Scatter(points, "x", ["y", "trials", "rate"], label=label)
        tooltips = [("Trials", "@trials"), (measure.upper(), "@rate")]
        layers.append(dots.opts(color=colour, size=7, hover_tooltips=tooltips))
    lengths = table.drop_duplicates("seconds")[["seconds", "trials"]].to_numpy()
    defaults = {
        "xlabel": "EEG per decision: seconds (trials)",
        "xticks": [(seconds, f"{seconds:g} ({trials:g})") for seconds, trials in lengths],
        "ylabel": f"{measure.upper()} (%)",
        "ylim": (0, max(150 * table[measure].max(), 0.1)),
        "padding": 0.04,
        "legend_position": "top",
    }
    return framed(layers, defaults | options)
