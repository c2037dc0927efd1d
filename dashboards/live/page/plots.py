"""The plots of the live practical. Their axes stay put, so only their marks need to be sent."""

from collections.abc import Mapping, Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import AllLabels

from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.models._enrolment.decisions import threshold_for
from eegauth_lib.plots import charts, style

from ..contact import SHOWN_SFREQ

ROW_MICROVOLTS = 200.0
#: As in projector.css.
ALARM = "#C4170C"


def rolling_marks(microvolts: np.ndarray, is_bad: Sequence[bool]) -> list[hv.Path]:
    """The good channels and the bad. The first is on top, and the newest sample on the right."""
    times = np.arange(1 - microvolts.shape[1], 1, dtype=np.float32) / SHOWN_SFREQ
    heights = (microvolts[::-1] / ROW_MICROVOLTS).clip(-0.85, 0.85).astype(np.float32)
    lines: dict[str, list] = {"Good": [], "Bad": []}
    for at, row in enumerate(heights):
        lines["Bad" if is_bad[-1 - at] else "Good"].append({"x": times, "y": at + row})
    return [hv.Path(paths, group=style.MARK, label=label) for label, paths in lines.items()]


def rolling_traces(
    marks: Sequence[hv.Path], names: Sequence[str], is_bad: Sequence[bool]
) -> hv.Overlay:
    """A bad channel is red, on a red band, and has a cross by its name."""
    good, bad = marks
    rows = np.flatnonzero(is_bad[::-1])
    layers = [
        good.opts(color=style.GENUINE, line_width=1.3),
        bad.opts(color=ALARM, line_width=2),
        hv.HSpans((rows - 0.5, rows + 0.5), group=style.MARK).opts(color=ALARM, alpha=0.16),
    ]
    labels = [f"✕ {name}" if faulty else name for name, faulty in zip(names, is_bad, strict=True)]
    return charts.finish(
        layers,
        "Time (s)",
        f"Rows {ROW_MICROVOLTS:g} µV apart",
        style.named_axis("y", labels[::-1]),
        xlim=(-4, 0),
        show_legend=False,
        hooks=[_enlarge, _only_names],
    )


def attempt_plot(
    trials: pd.DataFrame, thresholds: Mapping[int, float], n_trials: int
) -> hv.Overlay:
    """The score that the attempt would get if it ended at each trial, and the threshold there.

    `trials` has a row for each so far: its own `score`, and that `pooled` with the earlier ones.
    """
    scores, pooled = trials[["score", "pooled"]].to_numpy(float).T
    numbers = 1 + np.arange(n_trials)
    is_usable = scores != FLOOR_SCORE
    n_usable = np.r_[is_usable, np.ones(n_trials - len(scores))].cumsum()

    # Impostors score about 0, so the threshold gives the scale. Outliers are drawn at the edge.
    highest = threshold_for(thresholds, numbers).max()
    reach = max(abs(highest), 0.3)
    low = highest - 2 * reach
    high = highest + 1.5 * reach
    shown = scores.clip(low, high)
    pooled = np.where(pooled == FLOOR_SCORE, np.nan, pooled.clip(low, high))

    def dots(label: str, which: np.ndarray) -> hv.Points:
        return hv.Points((1 + np.flatnonzero(which), shown[which]), group=style.MARK, label=label)

    def line(label: str, heights: np.ndarray) -> hv.Curve:
        return hv.Curve((numbers[: len(heights)], heights), group=style.MARK, label=label)

    threshold = line("Threshold", threshold_for(thresholds, n_usable))
    evidence = line("Evidence", pooled)
    layers = [
        threshold.opts(color=style.INK, line_width=2.5, line_dash="dashed"),
        evidence.opts(color=style.GENUINE, line_width=4),
        hv.Scatter(evidence.iloc[-1:]).opts(color=style.GENUINE, size=15),
        dots("Trial", shown == scores).opts(color=style.MUTED, size=7),
        dots("Off scale", (shown != scores) & is_usable).opts(
            color=style.MUTED, size=10, marker="diamond", fill_alpha=0
        ),
        dots("Unusable", ~is_usable).opts(color=style.IMPOSTOR, size=9, marker="x", line_width=2),
    ]
    return charts.finish(
        layers,
        "Trials so far",
        "Score",
        hooks=[_enlarge],
        xlim=(0.5, n_trials + 0.5),
        xticks=[(int(number), str(number)) for number in numbers[:: 1 + n_trials // 12]],
        ylim=(low - 0.21 * reach, high + 0.21 * reach),
    )


def _enlarge(plot: Any, _element: Any) -> None:
    """Larger, darker type, and no toolbar."""
    plot.state.toolbar_location = None
    for axis in plot.state.axis:
        axis.major_label_text_font_size = axis.axis_label_text_font_size = "14px"
        axis.major_label_text_color = style.INK


def _only_names(plot: Any, _element: Any) -> None:
    """On the page, the card's heading does the work of the axes."""
    plot.state.xaxis.visible = False
    plot.state.yaxis.axis_label = ""
    plot.state.yaxis.major_label_policy = AllLabels()
