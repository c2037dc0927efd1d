import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from eegauth_dashboard.live.contact import SHOWN_SFREQ
from eegauth_dashboard.live.page.plots import attempt_plot, rolling_marks, rolling_traces
from scipy.stats import norm

from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation import Roc
from eegauth_lib.plots import rates_plot
from eegauth_lib.plots.style import NamedTicks, given_options


def test_the_threshold_rises_with_the_usable_trials_alone():
    trials = pd.DataFrame({"score": [1.5, FLOOR_SCORE, 1.2], "pooled": [1.5, 1.5, 1.7]})
    threshold, pooled, latest, usable, _, unusable = attempt_plot(trials, {1: 1.0, 5: 2.0}, 5)
    assert threshold.dimension_values(1).tolist() == [1, 1, 1.25, 1.5, 1.75]
    assert pooled.dimension_values(1).tolist() == [1.5, 1.5, 1.7]
    assert latest.array().tolist() == [[3, 1.7]]
    assert (len(usable), unusable.dimension_values(0).tolist()) == (2, [2])


def test_no_mark_passes_off_the_edge_as_a_score():
    scores = [FLOOR_SCORE, -50, 0.5, 50]
    trials = pd.DataFrame({"score": scores, "pooled": scores})
    _, pooled, _, *marks = attempt_plot(trials, {1: 1}, 4)
    assert [each.dimension_values(0).tolist() for each in marks] == [[3], [2, 4], [1]]
    assert np.isnan(pooled.dimension_values(1)).tolist() == [True, False, False, False]


def test_the_first_channel_is_on_top_and_the_newest_sample_at_0():
    good, _ = rolling_marks(np.array([[0.0, 100], [0, -1e4]]), [False, False])
    bottom, top = good.split(datatype="array")
    np.testing.assert_allclose(top, [[-1 / SHOWN_SFREQ, 1], [0, 1.5]])
    assert bottom[1, 1] == pytest.approx(-0.85)


def test_a_bad_channel_alone_is_marked_by_its_line_its_band_and_its_name():
    is_bad = [True, False, False]
    plot = rolling_traces(rolling_marks(np.zeros((3, 4)), is_bad), ["C3", "Cz", "C4"], is_bad)
    good, bad, band = plot
    assert (good.range(1), bad.range(1)) == ((0, 1), (2, 2))
    assert band.array().tolist() == [[1.5, 2.5]]
    (ticks,) = (hook for hook in given_options(plot)["hooks"] if isinstance(hook, NamedTicks))
    assert ticks.labels == ["C4", "Cz", "✕ C3"]


def test_the_crossing_is_marked_where_two_gaussians_have_it():
    bell = norm.ppf(np.linspace(0, 1, 2001)[1:-1])
    plot = rates_plot(Roc(bell + 2, bell), 0.3, crossing=True)
    [dot] = [layer for layer in plot if isinstance(layer, hv.Points)]
    np.testing.assert_allclose(dot.array()[0], [1, 100 * norm.sf(1)], rtol=0.01)
    assert "Threshold" in [layer.label for layer in plot]
