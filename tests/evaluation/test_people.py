import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation import (
    Bootstrap,
    ScoreIndex,
    closest_impostors,
    impostor_matrix,
    menagerie,
    per_person,
    person_thresholds,
    personal_rates,
)
from tests.support.simulated_scores import Population


@pytest.fixture
def scores():
    return Population(eer=0.2, far=0.1).sample(7, 20).sample(frac=0.7, random_state=0)


@pytest.mark.parametrize("threshold", [None, -0.5, 1.5, np.linspace(-1, 2, 7)])
def test_rates_equal_plain_counting(scores, threshold):
    passed = scores["accepted"]
    if threshold is not None:
        passed = scores["score"] >= np.broadcast_to(threshold, 7)[scores["claimed"].cat.codes]
    genuine, impostor = (
        rows for _, rows in scores.assign(passed=passed).groupby(scores["kind"] != "genuine")
    )

    def passing(rows, *by):
        return rows.groupby(list(by), observed=False)["passed"].mean()

    table = per_person(scores, threshold)
    np.testing.assert_allclose(table["frr"], 1 - passing(genuine, "claimed"), atol=1e-12)
    np.testing.assert_allclose(table["far"], passing(impostor, "claimed"))
    np.testing.assert_allclose(table["attack_rate"], passing(impostor, "actual"))
    matrix = passing(impostor, "claimed", "actual").unstack()
    np.testing.assert_allclose(impostor_matrix(scores, threshold), matrix)


def test_own_thresholds_hold_each_persons_far(scores):
    thresholds = person_thresholds(scores, far=0.1)
    assert per_person(scores, thresholds)["far"].between(0.08, 0.1).all()
    rates = Bootstrap(scores).rates(thresholds)
    assert personal_rates(scores, 0.1) == pytest.approx((rates.far.value, rates.frr.value))


def test_closest_impostors_come_first(scores):
    theirs = scores.query("claimed == 'P0002' and actual != 'P0002'")
    means = theirs.groupby("actual", observed=True)["score"].mean().sort_values(ascending=False)
    assert closest_impostors(scores, "P0002")["impostor"].tolist() == means.index.tolist()


@pytest.mark.filterwarnings("error")
def test_someone_who_is_only_an_impostor_has_no_rates_of_their_own(scores):
    scores = scores[scores["claimed"] != "P0003"]
    row = per_person(scores).set_index("person").loc["P0003"]
    assert row[["frr", "far"]].isna().all() and row["n_attacks"] > 0
    assert np.isnan(menagerie(scores).loc[3, "eer"])
    assert np.isfinite(person_thresholds(scores)).all()


@pytest.mark.parametrize(
    ("animal", "own", "others_as_them", "they_as_others"),
    [
        ("goat", -9, 0, 0),
        ("lamb", 0, 9, 0),
        ("wolf", 0, 0, 9),
        ("dove", 9, -9, 0),
        ("worm", -9, 9, 0),
        ("chameleon", 9, 9, 0),
        ("phantom", -9, -9, 0),
    ],
)
def test_a_planted_animal_is_found(animal, own, others_as_them, they_as_others):
    scores = Population().sample(20, 5)
    claimed, actual = scores["claimed"] == "P0004", scores["actual"] == "P0004"
    shifts = [own, others_as_them, they_as_others]
    scores["score"] += np.select([claimed & actual, claimed, actual], shifts)
    table = menagerie(scores)
    assert table.loc[4, animal] and animal in table.loc[4, "animal"]
    assert table[animal].sum() <= 5


def test_equal_people_are_all_sheep(scores):
    assert set(menagerie(scores.assign(score=1.0))["animal"]) == {"sheep"}


def test_unusable_attempts_are_rejections_but_not_scores(scores):
    lost = scores[scores["kind"] == "genuine"].assign(score=FLOOR_SCORE, accepted=False)
    both = pd.concat([scores, lost])
    np.testing.assert_allclose(menagerie(both)["genuine_mean"], menagerie(scores)["genuine_mean"])
    np.testing.assert_allclose(per_person(both)["frr"], (1 + per_person(scores)["frr"]) / 2)


def test_models_are_never_pooled(scores):
    with pytest.raises(InputError, match="several models"):
        ScoreIndex(pd.concat([scores, scores.assign(model="other")]))
