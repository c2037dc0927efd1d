"""Plots of EEG itself: traces, the head, and matrices of features.

Gaussian mixtures in a plane.
"""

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
    """Signals one above another, each about its own median.

    Parameters
    ----------
    microvolts
        ``(n_signals, n_times)``, in µV. Multiply a trial's volts by 1e6.
    sfreq
        The sampling rate in Hz.
    names
        A name for each signal.
    start
        The time of the first sample, in seconds.
    spacing
        The µV between rows. By default it suits the signals' amplitude.
    shaded
        The start and end of each span to shade, in seconds.
    most
        At most this many signals are drawn, evenly chosen.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.traces(1e6 * trials.X[0], trials.sfreq, trials.ch_names, shaded=[(1, 2)])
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
    """Where electrodes lie on the head as seen from above, with its rim at radius 1.

    Parameters
    ----------
    ch_names
        Standard names, such as "Cz".

    Returns
    -------
    ndarray
        ``(n_channels, 2)``: towards the right ear, and towards the nose. NaN where unknown.

    Examples
    --------
    >>> np.sign(plots.signals.scalp_places(["F4", "O1"])).tolist()
    [[1.0, 1.0], [-1.0, -1.0]]
    """
    from ..datasets import electrode_positions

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
    """The head from above, with a disc for each electrode, coloured by its value.

    Nothing is interpolated, so the map is as honest with 2 electrodes as with 64. If any channel
    has no standard position, the values are drawn as bars.

    Parameters
    ----------
    values
        ``(n_channels,)``. With None, only the montage is drawn.
    ch_names
        The channels' standard names.
    label
        Names the colour bar.
    clim
        The values at the two ends of the colour bar; by default the least and the greatest.
    places
        ``(n_channels, 2)``, if not those of `signals.scalp_places`.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.scalp_map(1e6 * trials.X.std(axis=(0, 2)), trials.ch_names, "SD (µV)")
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
    """A matrix as colours, with named rows, the first on top.

    Parameters
    ----------
    matrix
        ``(n_rows, n_columns)``.
    rows
        A name for each row.
    xlabel, ylabel, label
        The labels of the two axes and of the colour bar.
    clim
        The values at the two ends of the colour bar.
    diverging
        Go from blue through white to red, and not from white to blue.
    columns
        A name for each column. By default they are numbered from 0.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> r, names = np.corrcoef(trials.X[0]), trials.ch_names
    >>> plot = plots.signals.heatmap(r, names, "", "", "r", clim=(-1, 1), columns=names)
    """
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


LIFT = (np.nan, np.nan)  # a gap in a line
CROSS = 0.08 * np.array([LIFT, (-1, 0), (1, 0), LIFT, (0, -1), (0, 1), LIFT])


def ellipses(means: ArrayLike, variances: ArrayLike, label: str, colour: str) -> hv.Curve:
    """A cross at each Gaussian's mean and a ring one SD out, for a chart's `extras`.

    Parameters
    ----------
    means
        ``(n_components, 2)``.
    variances
        Along x and y: ``(n_components, 2)``, or anything that broadcasts to it.
    label
        The legend's entry.
    colour
        A colour's name or hex code.

    Examples
    --------
    >>> rings = plots.ellipses([[0, 0], [3, 1]], [[1, 1], [0.5, 2]], "Mixture", "black")
    >>> plot = plots.charts.points({"Frames": ([0, 1, 3], [1, 0, 2])}, "x", "y", extras=[rings])
    """
    centres, spreads = np.broadcast_arrays(np.asarray(means), np.sqrt(np.asarray(variances)))
    angles = np.linspace(0, 2 * np.pi, 49)
    outline = np.r_[np.c_[np.cos(angles), np.sin(angles)], CROSS]
    rings = centres[:, None] + spreads[:, None] * outline
    return hv.Curve(rings.reshape(-1, 2), label=label).opts(color=colour, line_width=1.6)
