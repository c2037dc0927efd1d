"""Plots of EEG itself: traces, the head, and matrices of features."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.palettes import interp_palette
from numpy.typing import ArrayLike

from . import charts, style

#: From the origin of MNE's standard positions to the middle of the head, in metres.
HEAD_CENTRE = np.array([0.0, -0.017, 0.0])
COLOUR_BAR = {"width": 12, "title_standoff": 8, "title_text_font_style": "normal"}
PALE_TO_BLUE = interp_palette(("#F7FBFF", "#3D9AD1"), 256)  # light enough to write on


def traces(
    microvolts: ArrayLike,
    sfreq: float,
    names: Sequence[str],
    *,
    start: float = 0.0,
    spacing: float | None = None,
    shaded: Sequence[tuple[float, float]] = (),
    most: int = 8,
    **options: Any,
) -> hv.Overlay:
    """Signals ``(n_signals, n_times)`` one above another, each about its own median.

    At most `most` are drawn, evenly chosen. `shaded` holds the start and end of spans in seconds.
    """
    signals = np.asarray(microvolts)
    rows = np.unique(np.linspace(0, len(signals) - 1, most).round().astype(int))[::-1]
    signals = signals[rows] - np.median(signals[rows], axis=1, keepdims=True)
    spacing = spacing or float(f"{2.5 * np.percentile(np.abs(signals), 99):.1g}") or 1.0
    times = start + np.arange(signals.shape[1]) / sfreq
    spans = [hv.VSpan(*span).opts(color=style.ACCENT, alpha=0.13, line_alpha=0) for span in shaded]
    heights = np.arange(len(rows))[:, np.newaxis] + signals / spacing
    lines = hv.Path([(times, height) for height in heights])
    defaults = {
        "height": 130 + 40 * len(rows),
        "xlim": (times[0], times[-1]),
        **style.named_axis("y", [names[row] for row in rows]),
        "ylim": (min(heights.min(), -0.5), max(heights.max(), len(rows) - 0.5)),
    }
    layers = [lines.opts(color=style.GENUINE, line_width=0.9), *spans]
    return charts.finish(layers, "Time (s)", f"Rows {spacing:,g} µV apart", **defaults | options)


def scalp_places(ch_names: Sequence[str]) -> np.ndarray:
    """``(n_channels, 2)`` as seen from above, the head's rim at radius 1. NaN where unknown."""
    from ..datasets import electrode_positions  # loads MNE

    right, front, up = (electrode_positions(ch_names) - HEAD_CENTRE).T
    level = np.hypot(right, front)
    radius = np.arctan2(level, up) / (np.pi / 2)
    return (radius * np.array([right, front]) / level).T


def scalp_map(
    values: ArrayLike | None,
    ch_names: Sequence[str],
    label: str = "",
    clim: tuple[float, float] | None = None,
    places: np.ndarray | None = None,
    **options: Any,
) -> hv.Overlay:
    """A disc for each electrode, coloured by its value. With None, only the montage.

    Nothing is interpolated, so the map is as honest with 2 electrodes as with 64. If any channel
    has no standard position, the values are drawn as bars.
    """
    shades = np.zeros(len(ch_names)) if values is None else np.asarray(values, float)
    places = scalp_places(ch_names) if places is None else places
    if np.isnan(places).any():
        return charts.bars(dict(zip(ch_names, shades, strict=True)), label, **options)
    angles = np.linspace(0, 2 * np.pi, 100)
    rim = 1.18 * np.c_[np.cos(angles), np.sin(angles)]
    nose = np.array([(-0.14, 1.17), (0, 1.33), (0.14, 1.17)])
    discs = hv.Points((*places.T, shades), vdims="value").opts(
        color="value",
        cmap=list(PALE_TO_BLUE),
        clim=clim or (shades.min(), shades.max() + 1e-12),
        colorbar=values is not None,
        colorbar_opts=COLOUR_BAR,
        clabel=label,
        size=22,
        line_color=style.MUTED,
    )
    names = hv.Labels((*places.T, list(ch_names))).opts(text_font_size="8px", text_color="black")
    defaults = {
        "responsive": False,
        "height": None,
        "frame_width": 340,
        "frame_height": 340,
        "xlim": (-1.45, 1.45),
        "ylim": (-1.45, 1.45),
        "xaxis": None,
        "yaxis": None,
        "gridstyle": {"grid_line_alpha": 0},
        "toolbar": None,
    }
    head = hv.Path([rim, nose]).opts(color=style.MUTED)
    return charts.finish([head, discs, names], "", "", **defaults | options)


def heatmap(
    matrix: ArrayLike,
    rows: Sequence[str],
    xlabel: str,
    ylabel: str,
    label: str,
    *,
    clim: tuple[float, float],
    diverging: bool = False,
    columns: Sequence[str] = (),
    **options: Any,
) -> hv.Overlay:
    """A matrix with named rows, the first on top. `label` names the colour bar."""
    values = np.asarray(matrix)
    bounds = (-0.5, -0.5, values.shape[1] - 0.5, len(values) - 0.5)
    image = hv.Image(values, bounds=bounds).opts(
        cmap="RdBu_r" if diverging else "Blues",
        clim=clim,
        colorbar=True,
        colorbar_opts=COLOUR_BAR,
        clabel=label,
    )
    defaults = {
        "height": int(np.clip(120 + 14 * len(values), 220, 480)),
        **style.named_axis("y", list(rows)[::-1]),
        "padding": 0,
    }
    if columns:
        across = style.named_axis("x", columns)
        defaults |= across | {"hooks": defaults["hooks"] + across["hooks"]}
    return charts.finish([image], xlabel, ylabel, **defaults | options)
