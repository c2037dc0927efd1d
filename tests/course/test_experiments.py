"""The notebooks' quick comparisons, and the plots that show them."""

import holoviews as hv
import numpy as np
import pytest

from eegauth_lib import load_trials, make_authenticator, plots
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.course import score_folds, score_vubm
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.evaluation import index_models, protocols


@pytest.fixture(scope="module")
def trials():
    return load_trials(SimulatedCohort(n_people=4, n_runs=2, n_channels=4, n_trials=4))


def test_each_method_is_credited_to_the_right_people(trials):
    who = trials.table["subject"].to_numpy(str)

    def methods(train, probes):
        assert not set(train) & set(probes)
        truth = (who[probes, None] == np.unique(who[train])).astype(float)
        return {"oracle": truth, "liar": -truth}

    scores = score_folds(trials.table, methods)
    eers = {name: index.roc.eer for name, index in index_models(scores).items()}
    assert eers == {"oracle": 0, "liar": 1}
    assert set(scores["kind"]) == {"genuine", "stranger", "enrolled"}
    assert (who[scores["trial"]] == scores["actual"]).all()


def test_vubm_scores_are_the_authenticators_own(trials):
    fold = protocols.split(trials.table)[1]
    scores = score_vubm(trials.table, trials.X, trials.sfreq, [fold], seed=3)

    auth = make_authenticator("vubm", target_far=None, random_state=3).fit(trials[fold.train])
    expected = auth.claim_scores(trials.X[scores["trial"]], scores["claimed"].to_numpy(str))
    np.testing.assert_allclose(scores["score"], expected, atol=1e-4)


def test_vubm_scores_what_its_gate_would_refuse(trials):
    X = trials.X * np.where(trials.table["subject"] == "sim02", 1e3, 1)[:, None, None]
    assert (score_vubm(trials.table, X, trials.sfreq)["score"] > FLOOR_SCORE).all()


def test_estimates_of_one_name_share_a_row():
    first = {"a": (0.1, 0.05, 0.2), "b": (0.3, 0.2, 0.4)}
    plot = plots.estimates_plot({"first": first, "second": {"b": (0.5, 0.4, 0.6)}})
    dots = np.concatenate([layer.array() for layer in plot if isinstance(layer, hv.Points)])
    np.testing.assert_allclose(dots.round(), [(10, 1), (30, 0), (50, 0)])
    assert dots[1, 1] != dots[2, 1]


def test_ellipses_reach_one_sd_from_their_means():
    rings = plots.ellipses([(0, 0), (10, 5)], (4, 9), "mixture", "black")
    np.testing.assert_allclose([rings.range(0), rings.range(1)], [(-2, 12), (-3, 8)])
