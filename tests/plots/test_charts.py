import holoviews as hv
import numpy as np
import pytest

from eegauth_lib import plots
from eegauth_lib.plots import charts, signals, style
from eegauth_lib.plots.printing import as_figure


def test_estimates_of_one_name_share_a_row():
    first = {"a": (0.1, 0.05, 0.2), "b": (0.3, 0.2, 0.4)}
    plot = plots.estimates_plot({"first": first, "second": {"b": (0.5, 0.4, 0.6)}})
    dots = np.concatenate([layer.array() for layer in plot if isinstance(layer, hv.Points)])
    np.testing.assert_allclose(dots.round(), [(10, 1), (30, 0), (50, 0)])
    assert dots[1, 1] != dots[2, 1]


def test_ellipses_reach_one_sd_from_their_means():
    rings = plots.ellipses([(0, 0), (10, 5)], (4, 9), "mixture", "black")
    np.testing.assert_allclose([rings.range(0), rings.range(1)], [(-2, 12), (-3, 8)])


def test_the_head_is_seen_from_above_with_the_nose_up():
    cz, c3, c4, fpz, oz = signals.scalp_places(["Cz", "C3", "C4", "Fpz", "Oz"])
    assert np.hypot(*cz) < 0.1
    assert c3[0] < -0.3 and c4[0] > 0.3
    assert fpz[1] > 0.8 and oz[1] < -0.8


@pytest.mark.parametrize(
    ("names", "element"), [(["Fp1", "Fp2"], hv.Points), (["Fp1", "ch 2"], hv.Rectangles)]
)
def test_a_scalp_map_needs_every_position(names, element):
    plot = signals.scalp_map([0.25, 0.5], names, "Share", clim=(0, 1))
    hv.render(plot)
    assert len(plot.traverse(specs=[element])[0]) == 2


def test_traces_put_the_first_channel_on_top_at_the_stated_scale():
    microvolts = np.array([[4000, 4050, 4000], [0, 0, -25]])
    plot = signals.traces(microvolts, 100, ["first", "second"], spacing=100)
    lower, upper = plot.get(0).split(datatype="array")
    np.testing.assert_allclose(upper, [[0, 1], [0.01, 1.5], [0.02, 1]])
    np.testing.assert_allclose(lower[:, 1], [0, 0, -0.25])
    assert hv.render(plot).yaxis[0].axis_label == "Rows 100 µV apart"


def test_a_control_over_panels_keeps_each_plot_with_its_values():
    def draw(slope, offset):
        line = charts.curves([0, 1], {"line": [offset, offset + slope]}, "x", "y")
        return charts.panels(line, charts.bars({"slope": slope}, "y"))

    lines, bars = charts.control(draw, {"slope": [3, 2], "offset": [0, 10]}, start=[2, 10])
    assert [control.default for control in lines.kdims] == [2, 10]
    assert lines[2, 10].get(0)["y"].tolist() == [10, 12]
    assert bars[3, 0].get(0)["x1"].tolist() == [3]
    assert lines.keys() == [(3, 0), (3, 10), (2, 0), (2, 10)]


def test_extras_are_printed_and_can_stay_out_of_the_legend():
    extras = [hv.VSpan(0.2, 0.4), hv.Curve([0, 2], label="guide").opts(show_legend=False)]
    plot = charts.curves([0, 1], {"a": [0, 1], "b": [1, 0]}, "x", "y", extras=extras)
    axes = as_figure(plot).axes[0]
    assert len(axes.patches) == 1
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["a", "b"]
    assert "guide" not in style.detach_legend(plot)
