import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from eegauth_lib.evaluation import (
    Bootstrap,
    Roc,
    ScoreIndex,
    attempts_needed,
    bootstrap,
    compare,
    upper_bound,
)
from eegauth_lib.evaluation.intervals import interval
from tests.support.simulated_scores import Population, coverage


@pytest.mark.parametrize(("errors", "n"), [(0, 1), (0, 300), (1, 2), (7, 50), (50, 50), (3, 10**7)])
def test_independent_attempts_give_clopper_pearson(errors, n):
    two_sided = binomtest(errors, n).proportion_ci()
    one_sided = binomtest(errors, n, alternative="less").proportion_ci()
    assert interval(errors / n, n)[1:] == pytest.approx(tuple(two_sided), rel=1e-4)
    assert upper_bound(errors / n, n) == pytest.approx(one_sided.high, rel=1e-4)


def test_errors_that_were_seen_bound_the_rate_from_below_however_they_cluster():
    assert interval(0.01, units=100, variance=np.inf).low == pytest.approx(0.01 * 0.025)


def test_attempts_needed_is_the_least_that_suffices():
    needed = attempts_needed(1e-4)
    assert upper_bound(0, needed) <= 1e-4 < upper_bound(0, needed - 1)


@pytest.mark.parametrize("dense_share", [0, 1])
@pytest.mark.parametrize(("decimals", "tolerance"), [(0, 1e-12), (8, 5e-3)])
def test_weighting_equals_copying_the_drawn_people(monkeypatch, dense_share, decimals, tolerance):
    monkeypatch.setattr(bootstrap, "DENSE_SHARE", dense_share)
    scores = Population(eer=0.15).sample(9, 40).sample(frac=0.8, random_state=0).round(decimals)
    resampled = Bootstrap(scores, resamples=25)
    fars, frrs = resampled.resampled_rates(1.0)
    claimed, actual = (scores[role].cat.codes.to_numpy() for role in ("claimed", "actual"))
    for number, drawn in enumerate(resampled.weights.T.astype(int)):
        copies = Roc(
            np.repeat(scores["score"], drawn[claimed] * (claimed == actual)),
            np.repeat(scores["score"], drawn[claimed] * drawn[actual] * (claimed != actual)),
        )
        assert (fars[number], frrs[number]) == pytest.approx((copies.far(1), copies.frr(1)))
        assert resampled.resampled_eers[number] == pytest.approx(copies.eer, abs=tolerance)


@pytest.mark.parametrize("grid_size", [4, 5, 9])
def test_the_search_for_resampled_eers_ends_on_any_grid(monkeypatch, grid_size):
    monkeypatch.setattr(bootstrap, "GRID_SIZE", grid_size)
    for seed in range(12):
        eers = Bootstrap(Population().sample(5, 6, seed), resamples=20).resampled_eers
        assert 0 <= np.nanmin(eers) <= np.nanmax(eers) <= 1


def test_intervals_cover_the_truth_where_naive_ones_do_not():
    covered = coverage(Population(dependence=0.7), n_people=14, n_studies=60, n_probes=15)
    assert covered.pop("naive FAR") < 0.7
    assert covered.min() >= 0.9


def test_intervals_narrow_with_more_people():
    few, many = (Bootstrap(Population().sample(n, 10)).eer for n in (10, 100))
    assert many.high - many.low < min((few.high - few.low) / 2, 0.03)


def test_no_false_accepts_bound_the_rate_by_pairs_of_people_not_by_attempts():
    for n_probes in (20, 200):
        rates = Bootstrap(Population().sample(10, n_probes)).rates(threshold=99.0)
        assert rates.far.value == 0
        assert rates.far_upper == pytest.approx(1 - 0.05 ** (1 / 45))


def test_a_probe_that_recurs_in_three_folds_is_no_more_evidence():
    scores = Population(dependence=0).sample(12, 4)
    once, thrice = Bootstrap(scores), Bootstrap(pd.concat([scores] * 3))
    assert thrice.index.genuine.n_probes == 48
    for threshold in (-9.0, 2.0):
        assert thrice.rates(threshold).frr == pytest.approx(once.rates(threshold).frr)


@pytest.mark.filterwarnings("error")
def test_one_person_proves_little():
    scores = pd.DataFrame({"claimed": "a", "actual": ["a", "b"] * 50, "score": [1.0, 0.0] * 50})
    rates = Bootstrap(scores).rates(0.5)
    assert (rates.far_upper, rates.frr_upper) == pytest.approx((0.95, 0.95))


def test_scores_without_names_get_a_bootstrap_that_compares_them():
    scores = Population(dependence=0).sample(8, 20)[["kind", "score", "accepted"]]
    one, other = Bootstrap(scores), Bootstrap(scores[::2])
    assert type(one) is Bootstrap
    frr, frrs = one.rates().frr.value, one.resampled_rates()[1]
    assert frrs.var() == pytest.approx(frr * (1 - frr) / 160, rel=0.15)
    table = compare({"all": one, "half": other})
    assert table["measure"].tolist() == ["eer", "far", "frr"]
    assert not table["distinguishable"].any()


def test_the_seed_decides_the_intervals():
    index = ScoreIndex(Population().sample(8, 10))
    assert Bootstrap(index, seed=1).eer == Bootstrap(index, seed=1).eer != Bootstrap(index).eer


def test_pairing_finds_a_difference_that_separate_intervals_hide():
    better, worse = (Population(eer, dependence=0.7).sample(25, 40) for eer in (0.05, 0.07))
    assert Bootstrap(better).eer.high > Bootstrap(worse).eer.value
    models = {"better": better, "worse": worse, "copy": better}
    table = compare(pd.concat(rows.assign(model=name) for name, rows in models.items()))
    rows = table.set_index(["first", "second", "measure"])
    assert rows.loc["better", "worse", "eer"]["high"] < 0
    assert rows.loc["better", "worse", "frr"]["distinguishable"]
    assert rows.loc["better", "copy", "eer"].tolist() == [0, 0, 0, False, 1, 1]


def test_scores_of_other_people_and_without_decisions_compare_by_eer():
    ours, theirs = Population().sample(8, 10), Population().sample(12, 10, seed=1)
    table = compare(
        {"ours": ScoreIndex(ours), "theirs": ScoreIndex(theirs.drop(columns="accepted"))}
    )
    assert table["measure"].tolist() == ["eer"]
    assert table.loc[0, "low"] < table.loc[0, "difference"] < table.loc[0, "high"]
