"""Plots of EEG itself and of what is computed from it: traces, the head, matrices and mixtures."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.palettes import interp_palette
from numpy.typing import ArrayLike

from .charts import bars, cells, finish, thinned
from .style import ACCENT, GENUINE, INK, MUTED, colour_bar, named_axis

#: From the origin of MNE's standard positions to the middle of the head, in metres.
HEAD_CENTRE = (0, -0.017, 0)
PALE_TO_BLUE = list(interp_palette(("#F7FBFF", "#3D9AD1"), 256))  # light enough to write on
_ANGLES = np.linspace(0, 2 * np.pi, 97)
CIRCLE = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]
NOSE = np.array([(-0.14, 1.17), (0, 1.33), (0.14, 1.17)])
LIFT = (np.nan, np.nan)  # a gap in a line
CROSS = 0.08 * np.array([LIFT, (-1, 0), (1, 0), LIFT, (0, -1), (0, 1), LIFT])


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
    rows = thinned(np.arange(len(signals)), most)[::-1]
    signals = _centred(signals[rows])
    spacing = spacing or row_spacing(signals)
    times = start + np.arange(signals.shape[1]) / sfreq
    heights = np.arange(len(rows))[:, None] + signals / spacing
    lines = hv.Path([(times, height) for height in heights]).opts(color=GENUINE, line_width=0.9)
    spans = hv.VSpans(np.reshape(shaded, (-1, 2))).opts(color=ACCENT, alpha=0.13, line_alpha=0)
    options.setdefault("ylim", (min(heights.min(), -0.5), max(heights.max(), len(rows) - 0.5)))
    return finish(
        [lines, spans],
        "Time (s)",
        f"Rows {spacing:,g} µV apart",
        options,
        height=130 + 40 * len(rows),
        xlim=(start, times[-1]),
        **named_axis("y", [names[row] for row in rows]),
    )


def scalp_map(
    values: ArrayLike | None,
    ch_names: Sequence[str],
    label: str = "",
    clim: tuple[float, float] | None = None,
    places: np.ndarray | None = None,
    best: float | None = None,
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
    best
        The least or the greatest value. Its discs are the darkest, and are ringed.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.scalp_map(1e6 * trials.X.std(axis=(0, 2)), trials.ch_names, "SD (µV)")
    """
    shades = np.zeros(len(ch_names)) if values is None else np.asarray(values, float)
    places = scalp_places(ch_names) if places is None else places
    if np.isnan(places).any():
        return bars(dict(zip(ch_names, shades, strict=True)), label, **options)
    ramp = PALE_TO_BLUE[::-1] if best == shades.min() else PALE_TO_BLUE
    scale = colour_bar(label, ramp, clim or (shades.min(), shades.max() + 1e-12))
    scale["colorbar"] = values is not None
    discs = hv.Points((*places.T, shades), vdims="value")
    rings = [] if best is None else [hv.Points(places[shades == best]).opts(color=INK, size=29)]
    layers = [
        hv.Path([1.18 * CIRCLE, NOSE]).opts(color=MUTED),
        *rings,
        discs.opts(
            color="value", size=22, line_color=MUTED, hover_tooltips=[("", "@value{0.00}")], **scale
        ),
        hv.Labels((*places.T, list(ch_names))).opts(text_font_size="8px", text_color="black"),
    ]
    return finish(
        layers,
        "",
        "",
        options,
        responsive=False,
        height=None,
        frame_width=340,
        frame_height=340,
        xlim=(-1.45, 1.45),
        ylim=(-1.45, 1.45),
        xaxis=None,
        yaxis=None,
        show_grid=False,
        toolbar=None,
    )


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
    from ..datasets import electrode_positions  # MNE, which exploring scores does without

    right, front, up = (electrode_positions(ch_names) - HEAD_CENTRE).T
    level = np.hypot(right, front)
    radius = np.arctan2(level, up) / (np.pi / 2)
    return (radius * [right, front] / level).T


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
    scale = colour_bar(label, "RdBu_r" if diverging else "Blues", clim)
    return finish(
        [cells(np.asarray(matrix)).opts(**scale)],
        xlabel,
        ylabel,
        options,
        height=int(np.clip(120 + 14 * len(rows), 220, 480)),
        invert_yaxis=True,
        padding=0,
        **named_axis("y", rows),
        **(named_axis("x", columns) if columns else {}),
    )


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
    centres, spreads = np.broadcast_arrays(means, np.sqrt(variances))
    rings = centres[:, None] + spreads[:, None] * np.r_[CIRCLE, CROSS]
    return hv.Curve(rings.reshape(-1, 2), label=label).opts(color=colour, line_width=1.6)


def row_spacing(microvolts: np.ndarray) -> float:
    """A round number of µV that keeps these signals' traces apart."""
    return float(f"{2.5 * np.percentile(abs(_centred(microvolts)), 99):.1g}") or 1.0


def _centred(signals: np.ndarray) -> np.ndarray:
    return signals - np.median(signals, axis=-1, keepdims=True)
