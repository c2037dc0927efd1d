"""What each view shows and saves, by setting its state."""

import re

import numpy as np
import pytest
from eegauth_dashboard import Dashboard
from eegauth_dashboard.parts.components import number_box
from eegauth_dashboard.parts.panel_subclasses import Slider, Text
from eegauth_dashboard.sources import EXAMPLE_SWEEPS, Catalogue, Source
from eegauth_dashboard.state import VIEWS, State

from eegauth_lib import evaluation, load_sweep, run_study
from eegauth_lib.constants import FLOOR_SCORE, WEIGHT
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.plots import det_plot
from eegauth_lib.plots.style import given_options
from tests.support.dashboard_driver import as_study, simulated_scores
from tests.support.texts import file_of, saved, words_of


def dashboard_of(*sources, **settings):
    state = State(Catalogue(sources))
    state.param.update(**settings)
    return Dashboard(state)


def sides(dashboard):
    """Who is in the matrix's rows, and in its columns."""
    pairs = saved(dashboard, "impostors")
    return set(pairs["claimed"]), set(pairs["actual"])


@pytest.fixture(scope="module")
def crowd():
    return as_study(simulated_scores(90, 4, eer=0.15))


@pytest.mark.parametrize("threshold", [None, 2.0, 2.8])
def test_the_matrix_agrees_with_every_card_and_the_overview(crowd, threshold):
    dashboard = dashboard_of(
        crowd, view="People", **({"threshold": threshold} if threshold else {})
    )
    state = dashboard.state
    rates = saved(dashboard, "people").set_index("person").sort_index()
    for side, rate in zip(sides(dashboard), ("far", "attack_rate"), strict=True):
        assert side == set(rates[rate].nlargest(40).index)
    for person in rates.index[::18]:
        state.person = person
        pairs = saved(dashboard, "impostors")
        assert pairs["accepted"][pairs["claimed"] == person].sum() == rates["false_accepts"][person]
        assert pairs["accepted"][pairs["actual"] == person].sum() == rates["break_ins"][person]
        assert set(saved(dashboard, "closest")["impostor"]) <= set(pairs["actual"])
    state.everyone = True
    assert len(saved(dashboard, "impostors")) == 90 * 89


@pytest.mark.parametrize(
    ("name", "typed", "value", "message"),
    [
        ("target_far", "0,1", 0.1, ""),
        ("threshold", " −0,25", -0.25, ""),
        ("breakin_cost", "1,000", 10, "decimals or thousands"),
        ("trials", "50", 1, "from 1 to 30"),
        ("trials", "20", 1, "needs 20 trials"),
        ("lockout_cost", "0", 1, "from 0.001"),
        ("target_far", "abc", 1, "not a number"),
    ],
)
def test_a_number_box_takes_a_comma_and_never_keeps_what_it_refuses(
    study, name, typed, value, message
):
    state = State(Catalogue([study]))
    box = number_box(state, name)
    box.value = typed
    assert getattr(state, name) == value == float(box.value)
    assert message in state.problem and bool(message) == bool(state.problem)


@pytest.mark.parametrize(
    ("name", "preset", "extremes"),
    [
        ("threshold", "hand", ("-1e308", "1e308", "1e-320")),
        ("target_far", "far", ("0", "1e-320", "100")),
        ("impostor_share", "cost", ("0.001", "99.999")),
        ("lockout_cost", "cost", ("0.001", "1e6")),
        ("breakin_cost", "cost", ("0.001", "1e6")),
    ],
)
def test_the_page_follows_a_box_to_the_ends_of_its_range(study, name, preset, extremes):
    dashboard = dashboard_of(study, preset=preset, person="007")
    state = dashboard.state
    box = number_box(state, name)
    for view in VIEWS[:3]:
        state.view = view
        for typed in extremes:
            box.value = typed
            assert state.problem == ""
            assert state.point.far == state.result.roc.far(state.threshold)


def test_a_flip_is_remembered_for_its_scores_and_compare_follows_it(folder, study):
    dashboard = dashboard_of(folder, source="distances.csv")
    state = dashboard.state
    state.flipped = False
    eer = state.result.roc.eer
    state.param.update(source="study", view="Compare")
    state.others = ["distances.csv"]
    assert saved(dashboard, "models")["eer"].iloc[-1] == eer > 0.9
    state.source = "distances.csv"
    assert not state.flipped


def test_each_saved_row_of_compare_names_its_own_scores(folder):
    dashboard = dashboard_of(folder, source="distances.csv", view="Compare")
    dashboard.state.others = ["study"]
    facts = ["scores", "negated", "simulated"]
    own = ["distances.csv", True, False]
    others = [["study", False, True]] * 2
    assert saved(dashboard, "models")[facts].values.tolist() == [own, *others]
    differences = saved(dashboard, "differences")
    assert differences[facts].values.tolist() == others
    assert differences[["second_scores", "second_negated"]].values.tolist() == [own[:2]] * 2


def test_no_saved_threshold_lets_an_unusable_attempt_in(study):
    table = saved(dashboard_of(study, view="Threshold"), "thresholds")
    assert table["threshold"].min() > -10 and table["frr"].min() == pytest.approx(3 / 144)


def test_every_table_saves_with_its_person_rule_and_threshold(study):
    dashboard = dashboard_of(study, person="007", trials=2)
    dashboard.state.threshold = 1.25
    tables = {
        "Overview": "figures",
        "Threshold": "costs personal fusion",
        "People": "people impostors closest victims attempts",
        "Conditions": "ranks subgroups",
        "Compare": "differences",
    }
    for view, names in tables.items():
        dashboard.state.view = view
        for name in names.split():
            table = saved(dashboard, name)
            assert set(table["selected_person"]) == {"007"} and table["simulated"].all(), name
            assert "mean of 2 trials" in set(table["rule"]) and "1.25" in set(
                table["threshold"].astype(str)
            ), name
    assert saved(dashboard, "differences")[["first", "second", "measure"]].values.tolist() == [
        ["poor", "good", "eer"]
    ]


def test_the_least_cost_has_its_threshold_and_is_marked_as_picked(study):
    dashboard = dashboard_of(study, view="Threshold")
    now, least = saved(dashboard, "costs").to_dict("records")
    assert float(least["threshold"]) == pytest.approx(
        dashboard.state.costs.best_threshold(dashboard.state.result.roc)
    )
    assert (now["threshold_origin"], least["threshold_origin"]) == (
        "fixed before testing",
        "picked on test scores",
    )


def test_a_saved_plot_has_its_marks_where_they_now_are(study):
    dashboard = dashboard_of(study, file_type="svg")
    dashboard.state.threshold = 0.75
    plot = dashboard.view.plot.as_shown()
    assert [layer["x"].tolist() for layer in plot if layer.label == "Threshold"] == [[0.75]]
    drawing = file_of(dashboard, "distributions.svg").read().decode()
    assert "simulated data" in drawing and "Locked out" in drawing and "picked on" in drawing


def test_a_threshold_that_locks_nearly_everyone_out_stays_on_the_det_axes(good):
    plot = det_plot(evaluation.ScoreIndex(good).roc, 99.0)
    assert list(plot)[-1]["y"].item() < given_options(plot)["ylim"][1]


def test_a_card_tells_of_unusable_attempts_and_calls_nobody_a_sheep(study, good):
    dashboard = dashboard_of(study, view="People")
    for person in dashboard.state.result.index.people:
        dashboard.state.person = person
        n = (good.query("actual == @person")["score"] == FLOOR_SCORE).sum()
        heading = words_of(dashboard.view.person.heading)
        assert "sheep" not in heading
        assert (f"{n} of them as unusable" in heading) == (n > 0)
        assert (saved(dashboard, "attempts")["reason"][:n] == "unusable").all()


@pytest.fixture(scope="module")
def eeg_study():
    cohort = SimulatedCohort(n_people=8, n_runs=3, n_channels=3, n_trials=8)
    return run_study(cohort, "psd-svm", enrol_tasks="left fist", resamples=20, jobs=1)


def test_the_worst_attempts_lead_to_their_files(eeg_study):
    card = dashboard_of(eeg_study, view="People", person="sim02").view.person
    worst, first = eeg_study.worst_attempt("sim02"), card.attempts.data.iloc[0]
    assert first[["file", "onset", "score"]].tolist() == worst[["file", "onset", "score"]].tolist()
    assert not card.attempts.data.duplicated(["file", "onset"]).any()


def test_a_saved_matrix_has_the_people_who_are_on_show(crowd):
    dashboard = dashboard_of(crowd, view="People", file_type="svg")
    dashboard.__panel__().get_root()
    before = sides(dashboard)
    dashboard.state.threshold = 1.0
    after = sides(dashboard)
    assert after != before and [*map(len, after)] == [*map(len, before)]
    names = set(re.findall(r"P\d{4}", file_of(dashboard, "matrix.svg").read().decode()))
    assert names - set.union(*before) and names <= set.union(*after)


def test_the_conditions_are_the_studys_and_follow_the_threshold(eeg_study):
    dashboard = dashboard_of(eeg_study, view="Conditions", by="run")
    summary = eeg_study.summary.iloc[0]
    assert saved(dashboard, "ranks")["rate"][0] == summary["rank_1"]
    assert saved(dashboard, "recordings")["recording_frr"].item() == summary["recording_frr"]
    assert saved(dashboard, "subgroups")["run"].tolist() == [2, 3]
    dashboard.state.threshold = -100
    assert saved(dashboard, "password")["rate"].tolist() == [1, 1, 1, 1]
    assert not dashboard.view.cards["delays"].visible


def test_subgroups_weigh_attempts_as_their_study_does(good):
    weighted = good.assign(**{WEIGHT: 1 + good["actual"].cat.codes})
    dashboard = dashboard_of(as_study(weighted), view="Conditions", by="run")
    expected = evaluation.summarise(weighted, by="run")["frr"].tolist()
    assert saved(dashboard, "subgroups")["frr"].tolist() == expected
    assert expected != evaluation.summarise(good, by="run")["frr"].tolist()


def test_every_view_opens_on_scores_without_names(study):
    dashboard = dashboard_of(study)
    dashboard.state.open_upload("mine", Source.from_file(b"1 2\n1 0.5\n-1 1\n-1 0\n", "mine"))
    dashboard.state.others = ["study"]
    for view in VIEWS:
        dashboard.state.view = view
        dashboard.state.threshold -= 0.25
        assert dashboard.__panel__().get_root()
    page = " ".join(str(pane.object) for pane in dashboard.__panel__().select(Text))
    assert "as independent" in page and "two columns" in page
    dashboard.state.trials = 2
    assert "name nobody" in dashboard.state.problem


def test_a_pair_of_files_is_one_source(tmp_path):
    (tmp_path / "genuine.txt").write_text("1\n2\n")
    (tmp_path / "impostor.txt").write_text("0\n")
    assert (
        Catalogue([tmp_path]).names
        == Catalogue(sorted(tmp_path.iterdir())).names
        == ["genuine.txt"]
    )


def test_the_example_has_real_sweeps_and_a_sweep_opens_on_its_view():
    assert set(Catalogue().sweeps) == {"channels", "control", "enrol-trials", "trial-seconds"}
    state = State(Catalogue([EXAMPLE_SWEEPS / "control"]))
    assert state.view == "What matters" and not state.result.source.simulated
    state.source = "control: level"
    table = load_sweep(EXAMPLE_SWEEPS / "control").table.set_index("value")
    assert np.isclose(state.result.roc.eer, table["eer"]["level"])


def test_panel_still_has_what_our_subclasses_replace():
    """If this fails, see dashboards/parts/panel_subclasses.py. The dropper has its own test."""
    pane = Text("<i>")
    model = pane.get_root()
    pane.object = "<b>"
    assert model.text == "&amp;lt;b&amp;gt;"
    assert Slider.__mro__[1]._debounce > Slider._debounce
