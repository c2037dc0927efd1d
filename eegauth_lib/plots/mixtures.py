"""Gaussian mixtures in a plane."""

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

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
