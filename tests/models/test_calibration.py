import numpy as np
import pytest
from scipy import stats

from eegauth_lib.models.calibration import Rehearsal, calibrate, rehearse


def rehearsal(n_people, seed, pair_sd=0.7):
    """Standard normal impostor scores, of which part belongs to the pair of people."""
    rng, n_claims = np.random.default_rng(seed), n_people * 4 // 5
    impostors = [
        rng.normal(0, pair_sd, n_claims) + rng.normal(0, (1 - pair_sd**2) ** 0.5, (15, n_claims))
        for _ in range(n_people)
    ]
    return Rehearsal(rng.normal(3, 1, 15 * n_people), impostors, has_strangers=True)


@pytest.mark.parametrize(("n_people", "target"), [(14, 0.01), (14, 0.2), (80, 0.01), (80, 0.001)])
def test_threshold_property_keeps_the_target_without_waste(n_people, target):
    thresholds = [calibrate(rehearsal(n_people, seed), target)[0].threshold for seed in range(20)]
    far = stats.norm.sf(thresholds)
    assert target / 20 < far.mean() < target
    assert far.max() < 2 * target


@pytest.mark.parametrize("n_people", [4, 8, 14])
def test_a_lower_target_never_lowers_the_threshold(n_people):
    scores = rehearsal(n_people, 0)
    thresholds = [calibrate(scores, far)[0].threshold for far in np.geomspace(0.5, 1e-5, 40)]
    assert np.all(np.diff(thresholds) >= 0)
    assert thresholds[-1] > thresholds[20] > thresholds[0]


def test_too_few_people_are_named():
    assert calibrate(rehearsal(12, 0), 0.01)[1] == []
    assert "takes about 12" in calibrate(rehearsal(8, 0), 0.01)[1][0]


def test_scores_that_all_tie_are_rejected():
    assert calibrate(Rehearsal(np.ones(9), [np.ones((3, 99))] * 9, True), 0.01)[0].threshold > 1


def test_llr_matches_the_closed_form_for_two_gaussians():
    calibration, _ = calibrate(rehearsal(80, 0), 0.01)
    assert calibration.llr_slope == pytest.approx(3, rel=0.15)
    assert calibration.llr_intercept == pytest.approx(-4.5, rel=0.15)


@pytest.mark.parametrize("runs_each", [1, 15])
def test_rehearsal_scores_only_what_it_held_out(runs_each):
    people, runs = np.repeat(np.arange(7), 30), np.arange(210) * runs_each // 30

    def trainer(trained, names):
        def score(probes):
            assert not set(probes) & set(trained)
            if runs_each > 1:
                assert not set(runs[probes]) & set(runs[trained])
            known = np.isin(people[probes], people[trained])
            return 1.0 * known[:, None] + (people[probes, None] == np.unique(people[trained]))

        return score

    result = rehearse(trainer, np.arange(210), people, runs)
    assert set(result.genuine) == {2}
    assert [len(scores) for scores in result.impostors] == [30] * 7
    assert not any(scores.any() for scores in result.impostors)
