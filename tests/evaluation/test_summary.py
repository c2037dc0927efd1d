import csv
import io

import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError
from eegauth_lib._utils.files import to_csv
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation import Costs, percent, summarise
from tests.support.simulated_scores import Population


@pytest.fixture
def scores():
    return Population().sample(12, 30)


@pytest.fixture(scope="module")
def flawless():
    """Enough pairs of people, and enough probes, to show a FAR of 1 in 10,000."""
    scores = Population(eer=1e-30, far=1e-30).sample(250, 1)
    return scores.assign(trial=np.arange(len(scores)))


def figures(scores, **options):
    return summarise(scores, resamples=200, **options).iloc[0]


def test_rates_come_from_the_stored_decisions_and_the_protocols_own_impostors(scores):
    scores["threshold"] = 1 + scores["trial"] % 3  # as if by fold
    scores["accepted"] = scores["score"] >= scores["threshold"]
    genuine, strangers = scores.query("kind == 'genuine'"), scores.query("kind == 'stranger'")
    enrolled = strangers.assign(kind="enrolled", score=50.0, accepted=True)
    row = figures(pd.concat([scores, enrolled]), costs=Costs(0.5, 10, 1))
    far, frr = strangers["accepted"].mean(), 1 - genuine["accepted"].mean()
    assert (row["far"], row["frr"], row["far_enrolled"]) == pytest.approx((far, frr, 1))
    assert row["balanced_accuracy"] == pytest.approx(1 - (far + frr) / 2)
    assert row["actual_dcf"] == pytest.approx(10 * far + frr)
    assert (row["n_genuine"], row["n_impostor"]) == (360, 3960)
    assert row["eer"] == figures(scores)["eer"]
    assert figures(pd.concat([genuine, enrolled]))["far"] == 1  # without strangers they count


def test_unusable_probes_are_rejections_that_spoil_no_other_measure(scores):
    lost = scores.query("kind == 'genuine'").assign(score=FLOOR_SCORE, llr=FLOOR_SCORE)
    lost = lost.assign(accepted=False, trial=lambda rows: rows["trial"] + 1000)
    clean, row = figures(scores), figures(pd.concat([scores, lost, lost, lost]))
    assert row["frr"] == pytest.approx(0.75 + clean["frr"] / 4)
    assert (row["failure_to_acquire"], row["n_unusable"]) == (0.75, 360)
    for measure in ("d_prime", "cllr", "min_cllr"):
        assert row[measure] == pytest.approx(clean[measure])
    assert clean["warning"] == ""
    assert "locked out" in row["warning"] and "inverted" not in row["warning"]


def test_an_operating_point_needs_enough_distinct_probes(scores):
    row = figures(scores)  # 3,960 attempts, but from 360 probes
    assert 0 < row["frr_at_far_1pct"] < 1
    assert row[["frr_at_far_0.1pct", "frr_at_far_0.01pct"]].isna().all()


@pytest.mark.filterwarnings("error")
def test_bare_scores_give_what_needs_no_threshold(scores):
    row = figures(scores[["claimed", "actual", "score"]])
    assert row["eer"] == figures(scores)["eer"]
    assert row[["far", "frr", "far_upper", "cllr"]].isna().all()
    assert row["verdict"] == "too little data to tell"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("score", [0.0, FLOOR_SCORE])
def test_a_model_that_says_nothing(scores, score):
    row = figures(scores.assign(score=score, accepted=False))
    assert (row["eer"], row["auc"], row["far"], row["frr"]) == (0.5, 0.5, 0, 1)
    assert row["far_upper"] > 0 and row["verdict"] == "not met"


def test_a_model_without_impostors_is_named(scores):
    with pytest.raises(InputError, match=r"simulated.*no impostor"):
        summarise(scores.query("kind == 'genuine'"))


@pytest.mark.parametrize(
    ("options", "verdict", "reason"),
    [
        ({"gap": "days"}, "met", "later day"),
        ({"gap": "minutes"}, "too little data to tell", "later day"),
        ({"gap": "nothing"}, "too little data to tell", "later day"),
        ({"gap": "days", "simulated": True}, "too little data to tell", "Simulated"),
    ],
)
def test_only_real_probes_from_a_later_day_meet_the_standard(flawless, options, verdict, reason):
    row = figures(flawless, **options)
    assert row["verdict"] == verdict and reason in row["verdict_reason"]


def test_no_errors_among_few_people_prove_nothing():
    row = figures(Population(eer=1e-30, far=1e-30).sample(10, 400), gap="days")
    assert row["n_impostor"] > row["attempts_needed"] and row["false_accepts"] == 0
    assert row["verdict"] == "too little data to tell"
    assert "29,956 independent" in row["verdict_reason"]


@pytest.mark.parametrize(("accepted", "fault"), [(True, "FAR is above"), (False, "FRR is above")])
def test_either_rate_can_fail_the_standard(scores, accepted, fault):
    row = figures(scores.assign(accepted=accepted).drop(columns="threshold"), gap="days")
    assert row["verdict"] == "not met" and row["verdict_reason"].startswith(fault)


@pytest.mark.parametrize(
    ("rate", "text"),
    [
        (0, "0%"),
        (1, "100%"),
        (0.123, "12.3%"),
        (0.0123, "1.23%"),
        (3e-6, "0.00030%"),
        (0.99997, "99.9970%"),
        (np.nan, "n/a"),
    ],
)
def test_rounding_never_hides_an_error(rate, text):
    assert percent(rate) == text


def test_csv_holds_no_formula_and_keeps_its_numbers():
    names = ["=1+1", "+x", "-x", "@x", " =x", "\t=x", "a,\n=b", "a\r=b", "007"]
    table = pd.DataFrame({"=name": pd.Categorical(names), "d": -0.1, "n": 3, "gone": np.nan})
    header, *rows = csv.reader(io.StringIO(to_csv(table), newline=""))
    assert header == ["'=name", "d", "n", "gone"]
    assert [row[0] for row in rows] == [f"'{name}" for name in names[:6]] + names[6:]
    assert rows[0][1:] == ["-0.1", "3", ""]
