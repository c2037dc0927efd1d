import json

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from bokeh.embed import json_item
from scipy.stats import norm

from eegauth_lib import evaluation, plots
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation import Roc
from eegauth_lib.plots.printing import as_figure
from tests.support.dashboard_driver import simulated_scores

RNG = np.random.default_rng(0)
NORMAL = Roc(RNG.normal(2, 1, 20_000), RNG.normal(0, 1, 200_000))


def layer(plot, kind, label):
    return next(part for part in plot if isinstance(part, kind) and part.label == label)


def area(bars):
    return np.sum((bars["x1"] - bars["x0"]) * (bars["y1"] - bars["y0"]))


@pytest.mark.parametrize("threshold", [-0.5, 1.0, 2.2])
def test_the_shaded_share_of_each_histogram_is_its_error_rate(threshold):
    plot = plots.distribution_plot(NORMAL, threshold)
    for errors, whole, rate in (
        ("Let in", "Impostors", norm.sf(threshold)),
        ("Locked out", "Genuine", norm.cdf(threshold - 2)),
    ):
        shaded, total = (area(layer(plot, hv.Rectangles, label)) for label in (errors, whole))
        assert shaded / total == pytest.approx(rate, abs=0.008)


def test_the_det_curve_of_two_normal_distributions_is_a_straight_line():
    plot = plots.det_plot({"normal": NORMAL}, 0.5)
    curve = layer(plot, hv.Curve, "normal")
    middle = (np.abs(curve["x"]) < 2) & (np.abs(curve["y"]) < 2)
    assert middle.sum() > 20
    assert curve["x"][middle] + curve["y"][middle] == pytest.approx(-2, abs=0.06)
    assert layer(plot, hv.Scatter, "").array()[0] == pytest.approx([-0.5, -1.5], abs=0.03)


def test_unusable_attempts_get_their_own_bar_and_do_not_stretch_the_axis():
    plot = plots.distribution_plot(Roc([FLOOR_SCORE, 1, 2, 3], [-1, 0]), 0.5)
    assert layer(plot, hv.Rectangles, "Unusable")["y1"] == [25]
    assert hv.render(plot).x_range.start > -3


def test_stored_decisions_follow_each_folds_threshold():
    scores = simulated_scores(10, 20, eer=0.2)
    point, summary = plots.OperatingPoint.stored(scores), evaluation.summarise(scores).iloc[0]
    assert len(point.thresholds) == 2
    assert (point.far, point.frr) == pytest.approx((summary["far"], summary["frr"]))


def test_the_matrix_has_the_claimed_person_on_its_vertical_axis():
    matrix = evaluation.impostor_matrix(simulated_scores(4, 10), 0.0).iloc[:3]
    image = layer(plots.matrix_plot(matrix), hv.Image, "")
    assert image[3, 0] == pytest.approx(100 * matrix.iloc[0, 3])


def test_a_printed_matrix_is_darker_where_more_are_let_in():
    matrix = pd.DataFrame([np.linspace(0.01, 1, 30)])
    [image] = as_figure(plots.matrix_plot(matrix)).axes[0].images
    brightness = image.to_rgba(image.get_array())[0, :, :3].sum(axis=1)
    assert (np.diff(brightness) < 0).all()


def test_a_page_gets_summaries_and_not_scores():
    for draw in (plots.distribution_plot, plots.rates_plot, plots.det_plot, plots.roc_plot):
        assert len(json.dumps(json_item(hv.render(draw(NORMAL, 1.0))))) < 80_000


@pytest.mark.parametrize(
    ("genuine", "impostor"), [([1], [0]), ([1, 1], [1, 1]), ([FLOOR_SCORE], [0, 1e30])]
)
def test_degenerate_scores_get_finite_axes(genuine, impostor):
    for draw in (plots.distribution_plot, plots.rates_plot, plots.det_plot, plots.roc_plot):
        figure = hv.render(draw(Roc(genuine, impostor), 0.5))
        for axis in (figure.x_range, figure.y_range):
            assert -np.inf < axis.start < axis.end < np.inf


def test_each_curve_keeps_its_name_and_colour_whatever_the_name():
    names = ["a.b", "a b", "A b", "_x", "007", "李", "=1+1", "<b>x</b>"]
    figure = hv.render(plots.det_plot(dict.fromkeys(names, Roc([1, 2], [0, 1.5]))))
    shown = {item.label.value: item.renderers[0].glyph.line_color for item in figure.legend.items}
    assert shown == dict(zip(names, plots.style.PALETTE, strict=True))


def test_as_many_curves_as_a_file_has_models_all_look_different():
    plot = plots.roc_plot({f"model {at}": Roc([1, 2], [0, 1.5]) for at in range(24)})
    looks = plot.traverse(plots.style.given_options, [hv.Curve])
    assert len({(look["color"], look["line_dash"]) for look in looks}) == 24


def test_a_duration_s_dot_tells_its_trials_and_rate():
    table = pd.DataFrame({"model": "m", "rule": "mean", "seconds": [4, 8], "trials": [1, 2]})
    (hover,) = hv.render(plots.duration_plot(table.assign(far=[0.25, 0.125]), "far")).hover
    assert hover.tooltips == [("Trials", "@{Trials}"), ("FAR", "@{FAR}")]
    assert list(hover.renderers[0].data_source.data["FAR"]) == ["25.0%", "12.5%"]


def test_differences_of_one_name_keep_a_row_each():
    rows = {"first": ["a", "a", "b"], "second": "c", "difference": [0.1, 0.2, 0.3]}
    table = pd.DataFrame(rows).assign(measure="eer", low=0, high=0.4, distinguishable=True)
    plot = plots.difference_plot(table)
    np.testing.assert_allclose(
        layer(plot, hv.Points, "").array([0, 1]), [(10, 2), (20, 1), (30, 0)]
    )
    assert hv.render(plot).yaxis[0].formatter.args["names"] == ["b", "a", "a"]
