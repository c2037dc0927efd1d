import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llreval.pav_rocch import PAV, ROCCH
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr
from llreval.utils import tarnon_2_scoreslabels
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.metrics import roc_auc_score, roc_curve

from eegauth_lib import InputError
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation import Costs, Roc, cllr, d_prime, eer, min_cllr

tied_scores = st.lists(st.integers(-4, 4).map(float), min_size=1, max_size=30).map(np.array)
quick = settings(max_examples=60, derandomize=True, deadline=None)


def gaussian(separation, n=20_001):
    """Evenly spaced quantiles: a normal sample without sampling noise."""
    impostor = norm.ppf((np.arange(n) + 0.5) / n)
    return impostor + separation, impostor


@quick
@given(tied_scores, tied_scores)
def test_curve_agrees_with_scikit_learn(genuine, impostor):
    scores, labels = tarnon_2_scoreslabels(genuine, impostor)
    fars, hits, thresholds = roc_curve(labels, scores, drop_intermediate=False)
    roc = Roc(genuine, impostor)
    np.testing.assert_allclose(roc.far(thresholds), fars)
    np.testing.assert_allclose(roc.frr(thresholds), 1 - hits, atol=1e-12)
    assert roc.auc == pytest.approx(roc_auc_score(labels, scores))
    for far in (0, 0.1, 0.5, 1):
        assert roc.frr_at_far(far) == pytest.approx(1 - hits[fars <= far].max())

    steps = np.arange(len(fars))
    crossing = brentq(lambda step: np.interp(step, steps, fars + hits - 1), 0, steps[-1])
    assert roc.eer == pytest.approx(np.interp(crossing, steps, fars), abs=1e-9)


@pytest.mark.parametrize("n_values", [3, 12, 10**6])
def test_no_threshold_brings_the_rates_closer_than_that_of_equal_error(n_values):
    rng = np.random.default_rng(0)
    for _ in range(300):
        genuine = rng.integers(n_values, size=rng.integers(1, 12)) + rng.integers(n_values)
        impostor = rng.integers(n_values, size=rng.integers(1, 40))
        genuine = np.where(rng.random(len(genuine)) < rng.choice([0, 0.6]), FLOOR_SCORE, genuine)
        impostor = np.where(rng.random(len(impostor)) < 0.1, FLOOR_SCORE, impostor)
        scores = np.r_[genuine, impostor]
        chosen = Roc(genuine, impostor).eer_threshold
        tried = np.r_[chosen, scores[scores > FLOOR_SCORE], np.inf][:, None]
        far = (impostor >= tried).sum(axis=1) * len(genuine)  # whole numbers, for exact ties
        frr = (genuine < tried).sum(axis=1) * len(impostor)
        ranks = list(zip(abs(far - frr), far + frr, strict=True))
        assert chosen > FLOOR_SCORE
        assert ranks[0] == min(ranks)


@quick
@given(tied_scores, tied_scores)
def test_costs_agree_with_llreval(genuine, impostor):
    hull = ROCCH(PAV(*tarnon_2_scoreslabels(genuine, impostor)))
    hull_eer, their_cllr, their_min_cllr = tarnon_2_eer_cllr_mincllr(genuine, impostor)
    roc = Roc(genuine, impostor)
    assert cllr(genuine, impostor) == pytest.approx(their_cllr)
    assert min_cllr(genuine, impostor) == pytest.approx(their_min_cllr, abs=1e-9)
    assert roc.eer >= hull_eer - 1e-4  # the convex hull can only be better
    # These prices weigh a false accept 0.8 and a false reject 0.2.
    costs = Costs(impostor_prior=0.5, false_accept=8, false_reject=2)
    assert costs.minimum(roc) == pytest.approx(hull.Bayes_error_rate(np.log(0.2 / 0.8)) / 0.2)


@quick
@given(tied_scores, tied_scores)
def test_eer_property_only_the_order_matters(genuine, impostor):
    value = Roc(genuine, impostor).eer
    assert Roc(np.exp(genuine), np.exp(impostor)).eer == pytest.approx(value)
    assert Roc(-impostor, -genuine).eer == pytest.approx(value)
    assert Roc(impostor, genuine).eer == pytest.approx(1 - value)


@pytest.mark.parametrize("separation", [0.5, 2.0, 4.0])
def test_gaussian_closed_forms(separation):
    genuine, impostor = gaussian(separation)
    roc = Roc(genuine, impostor)
    assert eer(genuine, impostor) == pytest.approx(norm.cdf(-separation / 2), abs=1e-4)
    assert roc.auc == pytest.approx(norm.cdf(separation / np.sqrt(2)), abs=1e-4)
    assert roc.frr_at_far(0.01) == pytest.approx(norm.cdf(norm.isf(0.01) - separation), abs=1e-3)
    assert d_prime(genuine, impostor) == pytest.approx(separation, rel=1e-3)
    assert Costs().best_threshold(roc) == pytest.approx(separation / 2, abs=0.05)
    true_ratios = [separation * (scores - separation / 2) for scores in (genuine, impostor)]
    assert cllr(*true_ratios) == pytest.approx(min_cllr(genuine, impostor), abs=2e-3)


@pytest.mark.parametrize(
    ("genuine", "impostor", "expected"),
    [
        ([1, 1, 1], [1, 1], 0.5),
        ([3], [3], 0.5),
        ([2], [1], 0.0),
        ([1, 1, 1, 0], [0, 0, 0, 1], 0.25),
        ([np.inf, np.inf], [-np.inf, 0], 0.0),
        ([FLOOR_SCORE, 5, 5, 5], [0, 1], 0.25),
    ],
)
@pytest.mark.filterwarnings("error")
def test_eer_of_ties_and_single_scores(genuine, impostor, expected):
    assert eer(genuine, impostor) == expected


def test_inverted_scores_warn():
    with pytest.warns(UserWarning, match="inverted"):
        assert eer([0, 1], [2, 3]) == 1


def test_unusable_attempts_do_not_look_inverted():
    assert not Roc([FLOOR_SCORE] * 9 + [5], [0, 1]).looks_inverted


@pytest.mark.parametrize(
    ("genuine", "impostor", "message"),
    [([], [1], "no genuine"), ([1], [], "no impostor"), ([1, np.nan], [0], "NaN")],
)
def test_empty_or_nan_scores_are_refused(genuine, impostor, message):
    with pytest.raises(InputError, match=message):
        eer(genuine, impostor)


def test_measures_of_nothing_are_nan_and_of_no_information_are_one():
    assert np.isnan([cllr([], [1]), min_cllr([1], []), d_prime([FLOOR_SCORE], [1])]).all()
    assert cllr([0], [0, 0]) == min_cllr([7], [7, 7]) == pytest.approx(1)


def test_no_suggested_threshold_accepts_an_unusable_attempt():
    roc = Roc([FLOOR_SCORE] * 9 + [5], [0, 1])
    suggested = roc.eer_threshold, roc.threshold_at_far(1), Costs(0.01).best_threshold(roc)
    assert min(suggested) > FLOOR_SCORE


def test_a_target_far_is_met_exactly_despite_rounding():
    roc = Roc([200], np.arange(100))
    assert roc.far(roc.threshold_at_far(0.29)) == 0.29


def test_thinned_curve_keeps_its_ends_and_tails():
    roc = Roc(*gaussian(2))
    thresholds, fars, frrs = roc.thinned(200)
    assert len(thresholds) <= 200
    assert (fars[0], frrs[0], fars[-1], frrs[-1]) == (1, 0, 0, 1)
    assert ((fars > 0) & (fars < 1e-3)).sum() > 5
    np.testing.assert_array_equal(roc.far(thresholds), fars)


def test_costs_read_as_errors_per_thousand():
    costs = Costs(impostor_prior=0.1, false_accept=20, false_reject=1)
    assert costs.per_thousand(far=0.02, frr=0.05) == pytest.approx((45, 2))
    assert costs.detection_cost(far=0, frr=1) == 1
    with pytest.raises(InputError, match="prior"):
        Costs(impostor_prior=1)
