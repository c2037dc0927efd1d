"""The plots of the live practical. Their axes stay put, so only their marks need to be sent."""

from collections.abc import Mapping, Sequence

import holoviews as hv
import numpy as np
import pandas as pd

from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.models._enrolment.decisions import threshold_for
from eegauth_lib.plots import charts, style

from ..contact import SHOWN_SFREQ

ROW_MICROVOLTS = 200.0


def rolling_marks(microvolts: np.ndarray) -> hv.Path:
    """The first channel is on top, and the newest sample on the right."""
    times = np.arange(1 - microvolts.shape[1], 1, dtype=np.float32) / SHOWN_SFREQ
    heights = (microvolts[::-1] / ROW_MICROVOLTS).clip(-0.85, 0.85).astype(np.float32)
    return hv.Path(
        [{"x": times, "y": at + row} for at, row in enumerate(heights)], group=style.MARK
    )


def rolling_traces(marks: hv.Path, names: Sequence[str]) -> hv.Overlay:
    lines = marks.opts(color=style.GENUINE, line_width=0.9)
    options = style.named_axis("y", names[::-1]) | {
        "height": 90 + 38 * max(len(names), 5),
        "xlim": (-4, 0),
        "ylim": (-0.9, len(names) - 0.1),
    }
    return charts.finish([lines], "Time (s)", f"Rows {ROW_MICROVOLTS:g} µV apart", **options)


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

    layers = [
        line("Threshold", threshold_for(thresholds, n_usable)).opts(
            color=style.INK, line_width=1.5, line_dash="dashed"
        ),
        line("All so far", pooled).opts(color=style.ACCENT, line_width=2.5),
        dots("Trial", shown == scores).opts(color=style.MUTED, size=7),
        dots("Off the scale", (shown != scores) & is_usable).opts(
            color=style.MUTED, size=10, marker="diamond", fill_alpha=0
        ),
        dots("Unusable", ~is_usable).opts(color=style.IMPOSTOR, size=9, marker="x", line_width=2),
    ]
    return charts.finish(
        layers,
        "Trial",
        "Score",
        height=190,
        xlim=(0.5, n_trials + 0.5),
        xticks=numbers[:: 1 + n_trials // 16].tolist(),
        ylim=(low - 0.21 * reach, high + 0.21 * reach),
    )
