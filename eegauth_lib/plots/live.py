"""The plots of the live practical. Their axes stay put, so only their marks need to be sent."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np

from ..constants import FLOOR_SCORE
from . import charts, style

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


def attempt_plot(scores: np.ndarray, threshold: float, n_trials: int, **options: Any) -> hv.Overlay:
    """Each trial's score so far, and the score that the attempt would get if it ended there."""
    middle, usable, beyond, unusable = attempt_marks(scores, threshold)
    line = hv.Curve([(0, threshold), (n_trials + 1, threshold)], label="Threshold")
    layers = [
        line.opts(color=style.INK, line_width=1.5, line_dash="dashed"),
        middle.opts(color=style.ACCENT, line_width=2),
        usable.opts(color=style.INK, size=8),
        beyond.opts(color=style.INK, size=10, marker="diamond", fill_alpha=0),
        unusable.opts(color=style.IMPOSTOR, size=9, marker="x", line_width=2),
    ]
    low, high = _score_range(threshold)
    defaults = {
        "xlim": (0.5, n_trials + 0.5),
        "xticks": list(range(1, n_trials + 1, 1 + n_trials // 16)),
        "ylim": (low - 0.06 * (high - low), high + 0.06 * (high - low)),
    }
    return charts.finish(layers, "Trial", "Score", **defaults | options)


def _score_range(threshold: float) -> tuple[float, float]:
    """Impostors score about 0, so the threshold gives the scale. Outliers are drawn at the edge."""
    reach = max(abs(threshold), 0.3)
    return threshold - 2 * reach, threshold + 1.5 * reach


def attempt_marks(scores: np.ndarray, threshold: float) -> list[hv.Element]:
    numbers, is_usable = 1 + np.arange(len(scores)), scores != FLOOR_SCORE
    shown = scores.clip(*_score_range(threshold))
    medians = np.array([np.quantile(scores[:n], 0.5, method="lower") for n in numbers], float)
    medians = np.where(medians == FLOOR_SCORE, np.nan, medians.clip(*_score_range(threshold)))
    kinds = {
        "Trial": shown == scores,
        "Off the scale": (shown != scores) & is_usable,
        "Unusable": ~is_usable,
    }
    return [
        hv.Curve((numbers, medians), group=style.MARK, label="Median so far"),
        *(
            hv.Points((numbers[own], shown[own]), group=style.MARK, label=kind)
            for kind, own in kinds.items()
        ),
    ]
