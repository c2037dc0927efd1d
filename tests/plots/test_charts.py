import holoviews as hv
import numpy as np

from eegauth_lib import plots


def test_estimates_of_one_name_share_a_row():
    first = {"a": (0.1, 0.05, 0.2), "b": (0.3, 0.2, 0.4)}
    plot = plots.estimates_plot({"first": first, "second": {"b": (0.5, 0.4, 0.6)}})
    dots = np.concatenate([layer.array() for layer in plot if isinstance(layer, hv.Points)])
    np.testing.assert_allclose(dots.round(), [(10, 1), (30, 0), (50, 0)])
    assert dots[1, 1] != dots[2, 1]


def test_ellipses_reach_one_sd_from_their_means():
    rings = plots.ellipses([(0, 0), (10, 5)], (4, 9), "mixture", "black")
    np.testing.assert_allclose([rings.range(0), rings.range(1)], [(-2, 12), (-3, 8)])
