"""The rule "All the evidence", which shows the decisions that a study stored."""

import pytest
from eegauth_dashboard import Dashboard, address
from eegauth_dashboard.sources import Catalogue
from eegauth_dashboard.state import BY_HAND, FIXED, State
from playwright.sync_api import expect

from eegauth_lib import run_study
from eegauth_lib.evaluation.fusion import POOLED
from tests.support.dashboard_driver import serving
from tests.support.pages import set_number, tab
from tests.support.texts import saved


@pytest.fixture(scope="module")
def pooled_study(tmp_path_factory):
    study = run_study("simulated", max_people=8, channels=["C3", "C4", "Cz", "Pz"], progress=False)
    folder = tmp_path_factory.mktemp("pooled") / "study"
    study.save(folder)
    return study, folder


@pytest.fixture
def state(pooled_study):
    return State(Catalogue([pooled_study[1]]))


def test_five_trials_give_the_study_s_rates_from_20_s(state, pooled_study):
    state.trials = 5
    summary = pooled_study[0].summary.iloc[0]
    assert state.rule == POOLED
    assert state.point.far == pytest.approx(summary["far_20s"])
    assert state.point.frr == pytest.approx(summary["frr_20s"])


def test_a_length_that_was_not_stored_names_those_that_were(browser, pooled_study):
    with serving(pooled_study[1]) as server, tab(browser, server.url + "?view=Threshold") as page:
        set_number(page, "trials", 4)
        expect(page.locator(".problem")).to_contain_text("from 4 trials. Choose from 1, 2, 3, 5")
        expect(page.locator(".trials input")).to_have_value("1")
        set_number(page, "trials", 5)
        expect(page.locator(".fusion")).to_contain_text("One trial keeps its fixed one")
        expect(page.locator(".problem")).to_be_hidden()


@pytest.mark.parametrize(("rule", "preset"), [(POOLED, FIXED), ("mean", BY_HAND)])
def test_a_threshold_set_by_hand_stays_only_on_its_own_scale(state, rule, preset):
    state.rule = rule
    state.threshold = 0.5
    state.trials = 3
    assert state.preset == preset


def test_a_threshold_for_pooled_trials_is_not_applied_to_one(state):
    fixed = state.point
    state.trials = 3
    state.threshold = 1000.0
    state.view = "Threshold"
    one, pooled = saved(Dashboard(state), "fusion").itertuples()
    assert (one.frr, one.far) == (fixed.frr, fixed.far)
    assert one.threshold_origin == "fixed before testing"
    assert (pooled.frr, pooled.far, float(pooled.threshold)) == (1, 0, 1000)


def test_whole_recordings_are_not_saved_under_a_picked_threshold(state):
    state.threshold = 1000.0
    state.view = "Conditions"
    table = saved(Dashboard(state), "recordings")
    assert table["threshold_origin"].tolist() == ["fixed before testing"]
    assert table["recording_frr"].item() < 1


def test_scores_without_decisions_say_why_they_cannot_be_pooled(folder):
    state = State(Catalogue([folder]))
    state.param.update(rule=POOLED, trials=3)
    assert "came without such decisions" in state.problem
    assert (state.rule, state.trials) == ("mean", 1)


def test_a_link_that_names_no_rule_takes_one_that_its_scores_allow(folder):
    state = address.from_query(Catalogue([folder]), "?trials=2")
    assert (state.rule, state.trials, state.problem) == ("mean", 2, "")
