import numpy as np
import pytest
from scipy import stats

from eegauth_lib.evaluation import cllr
from eegauth_lib.models._enrolment.calibration import calibrate, too_few_people, with_llr
from eegauth_lib.models._enrolment.cross_validation import later_trials, rehearse
from eegauth_lib.models._enrolment.inputs import Samples


def calibration(n_people, seed, pair_sd=0.7, later_day=True):
    """From standard normal impostor scores, of which part belongs to the pair of people."""
    rng, n_pairs = np.random.default_rng(seed), n_people * (n_people - 1)
    impostors = rng.normal(0, pair_sd, n_pairs) + rng.normal(
        0, (1 - pair_sd**2) ** 0.5, (15, n_pairs)
    )
    genuine = rng.normal(3, 1, 15 * n_people)
    fitted = calibrate(impostors.ravel(), n_people, n_pairs)
    return with_llr(fitted, genuine, np.full(len(genuine), later_day), impostors.ravel())


@pytest.mark.parametrize(
    ("n_people", "target"), [(5, 0.01), (8, 0.01), (14, 0.01), (14, 0.2), (80, 0.01), (80, 0.001)]
)
def test_threshold_property_keeps_the_target_without_waste(n_people, target):
    far = stats.norm.sf([calibration(n_people, seed).threshold(target) for seed in range(40)])
    assert target / 10 < far.mean() < 1.2 * target
    assert np.quantile(far, 0.9) < 2 * target


def test_enough_pairs_give_the_plain_quantile():
    impostors = np.random.default_rng(0).exponential(size=100_000)
    fitted = calibrate(impostors, 5, 400)
    assert fitted.threshold(0.01) == pytest.approx(np.quantile(impostors, 0.99))


def test_the_example_in_the_docs():
    """Thirteen people, whose impostors have a median of 0 and pass 1.0 in 4 of 156 pairs."""
    impostors = stats.norm.ppf(np.linspace(0, 1, 100_001)[1:-1]) / stats.norm.isf(4 / 156)
    fitted = calibrate(impostors, 13, 156)
    assert fitted.threshold(0.01) == pytest.approx(1.24, abs=0.005)


@pytest.mark.parametrize("n_people", [3, 8, 14])
def test_a_lower_target_never_lowers_the_threshold(n_people):
    thresholds = [calibration(n_people, 0).threshold(far) for far in np.geomspace(0.9, 1e-9, 40)]
    assert np.all(np.diff(thresholds) > 0)


def test_too_few_people_are_named():
    assert too_few_people(12, 0.01) == too_few_people(2, None) == []
    assert "takes about 12" in too_few_people(8, 0.01)[0]


def test_scores_that_all_tie_are_rejected():
    assert calibrate(np.ones(999), 9, 72).threshold(0.01) > 1


def test_llr_from_later_days_matches_the_closed_form_for_two_gaussians():
    fitted = calibration(80, 0)
    assert fitted.llr_slope == pytest.approx(3, rel=0.15)
    assert fitted.llr_intercept == pytest.approx(-4.5, rel=0.15)


def test_llr_from_one_day_still_says_something_on_a_much_worse_one():
    genuine, impostors = np.random.default_rng(0).normal([[0.9], [0]], 1, (2, 5000))
    bold, cautious = (
        cllr(*(c.llr_slope * scores + c.llr_intercept for scores in (genuine, impostors)))
        for c in (calibration(30, 0), calibration(30, 0, later_day=False))
    )
    assert cautious < 1 < bold


def test_later_trials_are_days_or_else_runs_or_else_a_stretch():
    people = np.repeat([0, 1, 2], 6)
    runs = np.array([0, 1, 1, 2, 2, 2] + [3, 3, 4, 4, 4, 5] + [6] * 6)
    days = np.array([0, 1, 1, 1, 1, 1] + [0] * 12)
    later, is_later_day = later_trials(people, runs, days)
    assert np.flatnonzero(later).tolist() == [1, 2, 3, 4, 5, 11, 16, 17]
    assert np.flatnonzero(is_later_day).tolist() == [1, 2, 3, 4, 5]


def test_rehearsal_scores_only_what_it_held_out():
    people, runs = np.repeat(np.arange(7), 30), np.arange(210) // 10

    class Spy:
        def __init__(self, trained, *_):
            self.trained = trained

        def decision_function(self, probes):
            assert not set(runs[probes]) & set(runs[self.trained])
            known = np.isin(people[probes], people[self.trained])
            return 1.0 * known[:, None] + (people[probes, None] == np.unique(people[self.trained]))

    samples = Samples(None, None, runs, 0 * runs, None)
    by_length = rehearse(Spy, np.arange(210), people, samples, 0).founders
    assert list(by_length) == [1, 2, 3, 5, 8, 12, 20, 30]
    for result in by_length.values():
        assert set(result.tail) == {0}  # every impostor was unknown
        assert (result.n_rounds, result.n_pairs) == (5, 2 * 2 * 5 + 3 * 6)


def test_the_mean_of_n_independent_scores_gets_the_threshold_of_the_closed_form():
    people = np.repeat(np.arange(40), 60)
    rng = np.random.default_rng(0)

    class Noise:
        def __init__(self, _, trained, days):
            self.n_people = len(set(trained))

        def decision_function(self, probes):
            return rng.standard_normal((len(probes), self.n_people))

    samples = Samples(None, None, 0 * people, 0 * people, None)
    for n, each in rehearse(Noise, people, people, samples, 0).founders.items():
        assert each.threshold(0.01) == pytest.approx(stats.norm.isf(0.01) / n**0.5, rel=0.06)
