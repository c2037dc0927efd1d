"""The plots of the live practical. Their axes stay put, so only their marks need to be sent."""

from collections.abc import Mapping, Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.models._enrolment.decisions import threshold_for
from eegauth_lib.plots import charts, style

ROW_MICROVOLTS = 200.0


def rolling_traces(
    microvolts: np.ndarray, sfreq: float, names: Sequence[str], seconds: float = 4.0
) -> hv.Overlay:
    """The newest sample is on the right."""
    lines = rolling_marks(microvolts, sfreq).opts(color=style.GENUINE, line_width=0.9)
    options = style.named_axis("y", list(names)[::-1]) | {
        "height": 90 + 38 * max(len(names), 5),
        "xlim": (-seconds, 0),
        "ylim": (-0.9, len(names) - 0.1),
    }
    return charts.finish([lines], "Time (s)", f"Rows {ROW_MICROVOLTS:g} µV apart", **options)


def rolling_marks(microvolts: np.ndarray, sfreq: float) -> hv.Path:
    times = np.arange(1 - microvolts.shape[1], 1, dtype=np.float32) / np.float32(sfreq)
    heights = (microvolts[::-1] / ROW_MICROVOLTS).clip(-0.85, 0.85).astype(np.float32)
    return hv.Path(
        [{"x": times, "y": at + row} for at, row in enumerate(heights)], group=style.MARK
    )


def attempt_plot(
    trials: pd.DataFrame, thresholds: Mapping[int, float], n_trials: int, **options: Any
) -> hv.Overlay:
    """The score that the attempt would get if it ended at each trial, and the threshold there.

    `trials` has a row for each so far: its own `score`, and that `pooled` with the earlier ones.
    """
    line, pooled, usable, beyond, unusable = attempt_marks(trials, thresholds, n_trials)
    layers = [
        line.opts(color=style.INK, line_width=1.5, line_dash="dashed"),
        pooled.opts(color=style.ACCENT, line_width=2.5),
        usable.opts(color=style.MUTED, size=7),
        beyond.opts(color=style.MUTED, size=10, marker="diamond", fill_alpha=0),
        unusable.opts(color=style.IMPOSTOR, size=9, marker="x", line_width=2),
    ]
    low, high = _score_range(thresholds, n_trials)
    defaults = {
        "xlim": (0.5, n_trials + 0.5),
        "xticks": list(range(1, n_trials + 1, 1 + n_trials // 16)),
        "ylim": (low - 0.06 * (high - low), high + 0.06 * (high - low)),
    }
    return charts.finish(layers, "Trial", "Score", **defaults | options)


def _score_range(thresholds: Mapping[int, float], n_trials: int) -> tuple[float, float]:
    """Impostors score about 0, so the threshold gives the scale. Outliers are drawn at the edge."""
    threshold = float(threshold_for(thresholds, 1 + np.arange(n_trials)).max())
    reach = max(abs(threshold), 0.3)
    return threshold - 2 * reach, threshold + 1.5 * reach


def attempt_marks(
    trials: pd.DataFrame, thresholds: Mapping[int, float], n_trials: int
) -> list[hv.Element]:
    scores, pooled = trials[["score", "pooled"]].to_numpy(float).T
    numbers = 1 + np.arange(n_trials)
    so_far = numbers[: len(scores)]
    is_usable = scores != FLOOR_SCORE
    n_usable = np.r_[is_usable, np.ones(n_trials - len(scores))].cumsum()
    limits = _score_range(thresholds, n_trials)
    shown = scores.clip(*limits)
    pooled = np.where(pooled == FLOOR_SCORE, np.nan, pooled.clip(*limits))
    kinds = {
        "Trial": shown == scores,
        "Off the scale": (shown != scores) & is_usable,
        "Unusable": ~is_usable,
    }
    return [
        hv.Curve(
            (numbers, threshold_for(thresholds, n_usable)), group=style.MARK, label="Threshold"
        ),
        hv.Curve((so_far, pooled), group=style.MARK, label="All so far"),
        *(
            hv.Points((so_far[own], shown[own]), group=style.MARK, label=kind)
            for kind, own in kinds.items()
        ),
    ]
