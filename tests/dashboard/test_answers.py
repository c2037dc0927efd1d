"""The answers of What matters and Conditions, each also on a case where it would be false."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from eegauth_dashboard import Dashboard
from eegauth_dashboard.parts.plot_pane import LivePlot
from eegauth_dashboard.sources import EXAMPLE, EXAMPLE_SWEEPS, Catalogue
from eegauth_dashboard.state import State

from eegauth_lib import evaluation, load_sweep, plots, sweep
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.plots.style import given_options
from tests.support.dashboard_driver import as_study, simulated_scores
from tests.support.texts import saved, words_of

NO_DIFFERENCE = "No difference that these people can show"
DAY = 86_400


def dashboard_of(*sources, **settings):
    state = State(Catalogue(sources))
    state.param.update(**settings)
    return Dashboard(state)


def read(part):
    return " ".join(re.sub("<.*?>", "", words_of(part)).split())


def page_of(*sources, **settings):
    return read(dashboard_of(*sources, **settings).__panel__())


@pytest.fixture
def edited(tmp_path):
    """A copy of an example sweep, with other values in these columns of its two tables."""

    def copy(name, table=None, differences=None):
        folder = shutil.copytree(EXAMPLE_SWEEPS / name, tmp_path / name)
        for file, columns in (("sweep.csv", table), ("differences.csv", differences)):
            pd.read_csv(folder / file).assign(**columns or {}).to_csv(folder / file, index=False)
        return folder

    return copy


# What matters


def test_the_example_is_answered_by_paired_differences_and_says_its_protocol_once():
    page = page_of(view="What matters")
    lengths = load_sweep(EXAMPLE_SWEEPS / "trial-seconds").table
    assert lengths["eer_high"][1] > lengths["eer_low"][0]  # the bars overlap
    one, two, four = map(evaluation.percent, lengths["eer"])
    assert f"Yes. The EER is {one} with 1 s. It is lower with 2 s ({two}) and 4 s ({four})." in page
    assert f"at enrolment matter? {NO_DIFFERENCE}" in page
    assert f"channels are used? {NO_DIFFERENCE} between the EER with Fz alone" in page
    assert "can show no difference with all but the levels" in page
    assert page.count("impostors are strangers") == page.count("Lower is better") == 1
    assert not re.search("_|sweep of|at most 2|different people|simulated", page)


def test_a_difference_counts_only_by_its_adjusted_p(edited):
    assert NO_DIFFERENCE in page_of(edited("trial-seconds", differences={"p_value": 0.04}))


def test_shuffled_labels_are_no_part_of_the_signal(edited):
    only = {"p_value": lambda rows: np.where(rows["value"] == "shuffled", 0, 0.5)}
    assert NO_DIFFERENCE in page_of(edited("control", differences=only))


def test_rows_of_different_people_get_no_plain_yes(edited):
    page = page_of(edited("trial-seconds", {"n_people": [18, 18, 9]}))
    assert "Perhaps." in page and "different people (18, 18 and 9)" in page and "Yes." not in page


@pytest.mark.parametrize(
    ("unusable", "words"), [([0, 0, 0.9], "lower with 2 s (3.65%)."), ([0.9, 0, 0], "cannot say")]
)
def test_a_row_of_unusable_attempts_is_not_judged(edited, unusable, words):
    page = page_of(edited("trial-seconds", {"failure_to_acquire": unusable}))
    assert words in page and "Not judged" in page


def test_the_scalp_follows_the_measure_and_names_no_best_among_ties(edited):
    rates = {"far": [0.2, 0.1, 0.1, *[0.3] * 5], "frr": [0.1, *[0.3] * 7]}
    dashboard = dashboard_of(edited("channels", rates))
    for measure, words in ("eer", "At Oz"), ("frr", "At Fz"), ("far", "C3 and Cz tie"):
        dashboard.state.measure = measure
        page = read(dashboard.__panel__())
        assert words in page and f"The {measure.upper()} is lowest" in page
    assert "its lead" not in page


@pytest.mark.parametrize(("prefix", "best"), [("", "Oz"), ("without ", "T8")])
def test_the_best_channel_is_the_darkest_and_is_ringed(prefix, best):
    channels = load_sweep(EXAMPLE_SWEEPS / "channels")
    table = channels.table.assign(value=prefix + channels.table["value"])
    _, rings, discs, _ = plots.channel_map(table, channels.info["places"])
    assert rings.array().tolist() == [channels.info["places"][best]]
    least, *_, greatest = given_options(discs)["cmap"]
    assert (least < greatest) == (best == "Oz")  # the darker colour has less red


def test_each_model_gets_its_own_answer_and_each_protocol_its_line(tmp_path):
    cohort = SimulatedCohort(n_people=8, n_runs=2, n_channels=2, n_trials=6)
    models = ["psd-svm", "tangent-lr"]
    sweep(cohort, "band", ["4-30"], models, tmp_path / "one", resamples=20, jobs=1)
    page = page_of(tmp_path / "one", EXAMPLE_SWEEPS / "enrol-trials")
    assert all(f"{model} These scores cannot say" in page for model in models)
    assert "one: 8 simulated people" in page and "enrol-trials: 18 people from eegmmidb" in page
    assert "Hz band" not in page and page.count("no evidence of accuracy") == 1


def test_one_model_s_difference_is_not_another_s(edited):
    folder = edited("trial-seconds")
    for file, other in ("sweep.csv", {}), ("differences.csv", {"p_value": 0.9}):
        rows = pd.read_csv(folder / file)
        rows = pd.concat([rows, rows.assign(model="cnn", **other)])
        rows.sort_values("value", kind="stable").to_csv(folder / file, index=False)
    manifest = folder / "sweep.json"
    manifest.write_text(manifest.read_text().replace('"vubm"', '"vubm", "cnn"'))
    page = page_of(folder)
    assert "vubm Yes." in page and f"cnn {NO_DIFFERENCE}" in page


def test_dots_have_values_and_saved_titles_name_the_model_and_data(monkeypatch):
    drawn = []
    draw = LivePlot.draw
    monkeypatch.setattr(LivePlot, "draw", lambda *a, **k: drawn.append(a[0]) or draw(*a, **k))
    dashboard_of(EXAMPLE_SWEEPS / "channels")
    rows, scalp = (plot.as_shown() for plot in drawn)
    eers = load_sweep(EXAMPLE_SWEEPS / "channels").table["eer"]
    assert list(list(rows)[-1]["Label"]) == [f"{eer:.1%}" for eer in eers]
    assert {given_options(each)["title"] for each in (rows, scalp)} == {
        "Data: eegmmidb; model: vubm"
    }


# Conditions


def later(scores, loss):
    """Which probes are of the second run, and the scores with its genuine ones lower by `loss`."""
    is_late = scores["run"] == "11"
    return is_late, scores.assign(
        score=scores["score"] - loss * (is_late & (scores["kind"] == "genuine"))
    )


def answer_of(scores, card, **settings):
    study = as_study(scores.eval("accepted = score >= threshold"))
    return read(dashboard_of(study, view="Conditions", **settings).view.cards[card])


@pytest.fixture(scope="module")
def nine():
    return simulated_scores(9, 20, eer=0.1)


@pytest.mark.parametrize(("loss", "words"), [(0, NO_DIFFERENCE), (2, "It is higher with")])
def test_time_matters_only_if_the_same_people_do_worse(nine, loss, words):
    is_late, scores = later(nine, loss)
    by_clock = answer_of(scores.assign(delay=np.where(is_late, 10 * DAY, 60)), "delays")
    by_day = answer_of(scores.assign(day=2 + is_late), "delays")
    for said, name in (by_clock, "8 to 30 days"), (by_day, "day 3"):
        assert words in said and name in said and "holds the same people" in said
        assert ("Yes." in said) == bool(loss) and "different people" not in said


def test_equal_numbers_of_different_people_are_not_taken_for_growth(good):
    is_late = good["actual"].cat.codes % 2 == 1
    lower = good["score"] - 3 * (is_late & (good["kind"] == "genuine"))
    said = answer_of(good.assign(score=lower, delay=np.where(is_late, 10 * DAY, 60)), "delays")
    assert "different people (6 and 6)" in said and "Yes." not in said


@pytest.mark.parametrize(("loss", "words"), [(0, NO_DIFFERENCE), (2, "higher with run 11")])
def test_subgroups_are_compared_person_by_person(nine, loss, words):
    assert words in answer_of(later(nine, loss)[1], "subgroups", by="run")


def test_a_group_without_genuine_attempts_has_a_row_and_no_rates(nine):
    scores = nine.assign(site=np.where(nine["kind"] == "genuine", "lab", nine["run"]))
    dashboard = dashboard_of(as_study(scores), view="Conditions", by="site")
    assert saved(dashboard, "subgroups")["n_genuine"].tolist() == [0, 0, 180]
    assert "cannot say" in read(dashboard.view.cards["subgroups"])


def test_more_eeg_is_said_to_help_only_where_it_does():
    dashboard = dashboard_of(EXAMPLE, view="Conditions")
    assert NO_DIFFERENCE in read(dashboard.view.cards["seconds"])
    dashboard.state.model = "vubm-entropy"
    eers = saved(dashboard, "seconds").set_index("seconds")["eer"]
    assert eers[4] == dashboard.state.result.roc.eer
    assert f"lower with 60 s ({eers[60]:.2%})" in read(dashboard.view.cards["seconds"])


def test_each_card_is_either_there_or_said_to_be_absent(nine):
    view = dashboard_of(as_study(nine), view="Conditions").view
    cards, _, reasons = read(view.layout).partition("What these scores cannot answer")
    for question in ("time since enrolment", "how much EEG", "a password"):
        assert question in reasons and question not in cards
    for question in ("who is it", "groups of attempts", "a whole recording"):
        assert question in cards and question not in reasons


@pytest.mark.parametrize(("loss", "is_no"), [(0, True), (9, False)])
def test_a_task_that_keeps_its_owner_out_is_not_denied_to_be_a_password(good, loss, is_no):
    scores = good.assign(score=good["score"] - loss * (good["task"] == "right fist"))
    study = as_study(scores.eval("accepted = score >= threshold"))
    study.info["passwords"] = dict.fromkeys(good["actual"], "left fist")
    said = read(dashboard_of(study, view="Conditions").view.cards["password"])
    assert ("No." in said) == is_no and ("another task in 0%" in said) != is_no
