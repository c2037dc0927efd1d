import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, norm

from eegauth_lib import InputError
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation import both_hands, by_recording, error_by_duration, fuse, summarise
from tests.support.simulated_scores import Population

LEFT, RIGHT = "left fist", "right fist"


def series(score, **columns):
    """Consecutive trials of one person in one recording, at a threshold of 2."""
    same = {"model": "m", "fold": 0, "claimed": "a", "actual": "a", "session": "1", "run": "1"}
    trials = {"trial": range(len(score)), "score": np.array(score, float), "threshold": 2.0}
    return pd.DataFrame(same | trials | columns)


@pytest.mark.parametrize(
    ("rule", "k", "expected"),
    [
        ("mean", None, [3, 2]),
        ("all", None, [1, 0]),
        ("k-of-n", None, [2, 1]),
        ("k-of-n", 1, [6, 5]),
    ],
)
def test_rules_take_consecutive_trials_once(rule, k, expected):
    shuffled = series([1, 2, 6, 0, 5, 1, 99]).sample(frac=1, random_state=0)
    fused = fuse(shuffled, 3, rule, k)
    assert fused["score"].tolist() == expected
    assert fused["trial"].tolist() == [0, 3]
    assert fused["accepted"].tolist() == [score >= 2 for score in expected]


@pytest.mark.parametrize(
    "column", ["model", "fold", "claimed", "actual", "session", "run", "recording"]
)
def test_series_are_never_mixed(column):
    scores = series([0, 10, 2, 30], task=[LEFT, RIGHT, RIGHT, LEFT], **{column: list("xyxy")})
    assert fuse(scores, 2)["score"].tolist() == [1, 20]
    assert both_hands(scores)["score"].tolist() == [0, 10]


def test_an_unusable_trial_is_a_failed_trial():
    scores = series([9, FLOOR_SCORE, 9])
    assert fuse(scores, 3, "mean")["score"].tolist() == [FLOOR_SCORE]
    assert fuse(scores, 3, "all")["score"].tolist() == [FLOOR_SCORE]
    assert fuse(scores, 3, "k-of-n", 2)["accepted"].tolist() == [True]


def test_an_impostors_unusable_trial_does_not_spoil_their_attempt():
    assert fuse(series([9, 9], actual="b", trial=[0, 2]), 2, "all")["accepted"].tolist() == [True]


def test_errors_of_independent_trials_follow_closed_forms():
    population = Population(eer=0.2, far=0.2, dependence=0)
    scores = population.sample(3, 6000)
    table = error_by_duration(scores, 4.0, counts=[3, 7000]).set_index("rule")
    assert table["seconds"].tolist() == [12] * 3
    mean_error, most = norm.cdf(norm.ppf(0.2) * np.sqrt(3)), binom.sf(1, 3, 0.2)
    expected = [[mean_error] * 2, [0.2**3, 1 - 0.8**3], [most] * 2]
    np.testing.assert_allclose(table[["far", "frr"]], expected, atol=0.015)
    assert table.loc["mean", "eer"] == summarise(fuse(scores, 3)).loc[0, "eer"]


def test_both_hands_pairs_each_trial_once():
    scores = series([5, 1, 7, 3, 9, 8], task=[LEFT, LEFT, "rest", RIGHT, RIGHT, RIGHT])
    fused = both_hands(scores)
    assert fused["score"].tolist() == [3, 1]
    assert fused["accepted"].tolist() == [True, False]


def test_each_hands_model_keeps_its_own_threshold():
    left = series([3, 3, 1, 3], model="cnn-left", task=LEFT)
    right = series([11, 9, 11, FLOOR_SCORE], model="cnn-right", task=RIGHT, threshold=10.0)
    fused = both_hands(pd.concat([left, right]), "cnn-both")
    assert set(fused["model"]) == {"cnn-both"}
    assert fused["accepted"].tolist() == [True, False, False, False]
    assert fused["score"].iloc[-1] == FLOOR_SCORE


def test_nothing_to_fuse_gives_an_empty_table():
    scores = series([1, 2])
    assert fuse(scores, 3).empty and fuse(scores.iloc[:0], 1).empty and both_hands(scores).empty
    assert both_hands(scores.assign(task=LEFT)).empty
    assert error_by_duration(both_hands(scores.assign(task="rest")), 4.0).empty


@pytest.mark.parametrize("arguments", [(0,), (2, "vote"), (2, "k-of-n", 3)])
def test_impossible_rules_are_refused(arguments):
    with pytest.raises(InputError):
        fuse(series([1, 2]), *arguments)


@pytest.mark.parametrize("n_values", [2, 70_000])  # the second has over 2**64 combinations
def test_a_recording_s_share_is_that_of_pandas_own_groups(n_values):
    rng, labels = np.random.default_rng(0), ["claimed", "actual", "session", "run", "recording"]
    scores = pd.DataFrame(rng.integers(n_values, size=(n_values + 50, 5)), columns=labels)
    scores = scores.sample(3 * len(scores), replace=True, random_state=0, ignore_index=True)
    scores = scores.assign(trial=scores.index, accepted=rng.random(len(scores)) < 0.5)
    probes = scores.groupby(labels[1:])["trial"].transform("size")
    shares = (scores["accepted"] / probes).groupby([scores[c] for c in labels], sort=False).sum()
    decisions = by_recording(scores).set_index(labels)
    pd.testing.assert_series_equal(decisions["score"], shares, check_names=False)
