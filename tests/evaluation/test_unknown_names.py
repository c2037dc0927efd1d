"""A name that the scores lack is refused, and never stands for another."""

import pandas as pd
import pytest

from eegauth_lib import InputError, evaluation, plots
from tests.support.dashboard_driver import simulated_scores

SCORES = simulated_scores(6, 8)


@pytest.mark.parametrize(
    "call",
    [
        lambda: plots.people_plot(evaluation.ScoreIndex(SCORES), people=["typo"]),
        lambda: evaluation.closest_impostors(SCORES, "typo"),
        lambda: evaluation.compare(SCORES, against="typo"),
        lambda: evaluation.password_table(SCORES, "typo"),
        lambda: evaluation.Bootstrap(SCORES, people=pd.Index(["typo"])),
        lambda: evaluation.attempts_needed(0),
    ],
)
def test_is_refused(call):
    with pytest.raises(InputError):
        call()


def test_a_password_s_letter_case_makes_no_difference():
    tables = [evaluation.password_table(SCORES, task) for task in ("left fist", "Left Fist")]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize("mapping", [dict, pd.Series])
def test_each_person_may_have_a_password_of_their_own(mapping):
    passwords = mapping(dict.fromkeys(SCORES["claimed"].unique(), "left fist"))
    tables = [evaluation.password_table(SCORES, given) for given in (passwords, "left fist")]
    pd.testing.assert_frame_equal(*tables)


def test_worst_attempts_keep_decisions_that_came_without_a_threshold():
    worst = evaluation.worst_attempts(SCORES.drop(columns="threshold"), SCORES["actual"].iloc[0])
    assert worst["accepted"].any() and worst["accepted"].equals(SCORES["accepted"][worst.index])
