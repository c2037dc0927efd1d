import subprocess
import sys

import numpy as np
import pytest
from bokeh.models import GlyphRenderer, Image
from eegauth_dashboard import Dashboard, address, show, upload
from eegauth_dashboard.parts.panel_subclasses import Dropper, Text
from eegauth_dashboard.sources import EXAMPLE, Catalogue, Source
from eegauth_dashboard.state import VIEWS, State
from panel.models.file_dropper import UploadEvent
from panel.widgets import Select

from eegauth_lib import evaluation
from eegauth_lib.cli import main
from tests.support.dashboard_driver import as_study, simulated_scores


@pytest.fixture
def state(folder):
    return State(Catalogue([folder]))


def count_errors(rows, threshold):
    """FAR and FRR, straight from the rows."""
    genuine, passed = rows["kind"] == "genuine", rows["score"] >= threshold
    return pytest.approx((passed[~genuine].mean(), 1 - passed[genuine].mean()))


def rates(state):
    return state.point.far, state.point.frr


def test_a_study_opens_on_its_stored_decisions(state, good):
    assert state.picked is None
    assert rates(state) == count_errors(good, good["threshold"])
    assert rates(state) != count_errors(good, state.threshold)


def test_moving_the_threshold_leaves_the_preset_and_returning_restores_it(state, good):
    state.threshold = 1.0
    assert (state.preset, rates(state)) == ("hand", count_errors(good, 1.0))
    state.preset = "fixed"
    assert rates(state) == count_errors(good, good["threshold"])


def test_each_preset_meets_its_aim(state):
    state.preset = "eer"
    assert state.point.far == pytest.approx(state.point.frr, abs=0.01)
    state.param.update(preset="far", target_far=5)
    assert 0.049 < state.point.far <= 0.05
    state.param.update(preset="cost", impostor_share=20, lockout_cost=1, breakin_cost=30)
    least = 0.2 * 30 * state.point.far + 0.8 * state.point.frr
    roc, tried = state.result.roc, np.linspace(-3, 7, 500)
    assert least <= min(0.2 * 30 * roc.far(tried) + 0.8 * roc.frr(tried)) + 1e-12


def test_no_threshold_lets_in_an_unusable_attempt(state):
    state.threshold = -1e12
    assert state.point.frr == 3 / 144


def test_a_threshold_set_by_hand_does_not_carry_over_to_another_model(state):
    state.threshold = 1.0
    state.model = "poor"
    assert state.preset == "fixed"


def test_rules_follow_the_library(state, good):
    state.param.update(rule="k-of-n", trials=3)
    fused = evaluation.fuse(good, 3, "k-of-n")
    assert rates(state) == count_errors(fused, fused["threshold"])
    state.rule = "both-hands"
    fused = evaluation.both_hands(good)
    assert rates(state) == count_errors(fused, fused["threshold"])


def test_a_rule_that_the_scores_cannot_follow_is_explained(state):
    state.trials = 20
    assert "needs 20 trials in one recording" in state.problem
    assert state.trials == 1


def test_distances_are_recognised_and_can_be_flipped_back(state):
    state.source = "distances.csv"
    assert (state.flipped, state.preset) == (True, "eer")
    eer = state.result.roc.eer
    state.flipped = False
    assert eer < 0.1
    assert state.result.roc.eer == pytest.approx(1 - eer)


def test_a_bad_file_leaves_the_scores_that_were_open(state):
    result = state.result
    state.source = "bad.csv"
    assert "bad.csv, line 3" in state.problem
    assert (state.source, state.result) == ("study", result)


def test_the_menus_follow_the_scores(state):
    menus = {menu.label: menu for menu in Dashboard(state).__panel__().select(Select)}
    for chosen, source, model in (
        ("distances.csv", "distances.csv", "distances"),
        ("study", "study", "good"),
        ("bad.csv", "study", "good"),
    ):
        menus["Scores"].value = chosen
        assert (state.source, state.model) == (source, model)
        assert (menus["Scores"].value, menus["Model"].value) == (source, model)


def test_the_url_holds_the_view(state, folder):
    state.param.update(model="poor", rule="all", trials=2, view="People", order="far")
    state.param.update(person="007", others=["distances.csv"], threshold=0.123456789)
    restored = address.from_query(Catalogue([folder]), address.to_query(state))
    for name in address.SETTINGS:
        assert getattr(restored, name) == getattr(state, name)


def test_going_back_restores_the_settings_and_adds_no_step_to_the_history(state):
    box = address.history(state)
    state.param.update(model="poor", view="People")
    state.threshold = 0.5
    earlier = box.value
    state.param.update(model="good", person="007")
    steps = []
    box.param.watch(lambda event: steps.append(event.new), "value")
    box.value = earlier
    assert (state.model, state.person, state.threshold) == ("poor", "", 0.5)
    assert steps == [earlier]


def test_what_a_link_cannot_show_is_named(folder):
    query = "?model=x&trials=-1&person=y&view=z&target_far=nan&impostor_share=nan&threshold=inf"
    state = address.from_query(Catalogue([folder]), query + "&page=-1")
    assert (state.model, state.trials, state.person, state.view) == ("good", 1, "", "Overview")
    assert (state.target_far, state.impostor_share, state.preset) == (1, 10, "fixed")
    for part in ("model “x”", "person “y”", "trials “-1”", "threshold “inf”", "page “-1”"):
        assert part in state.problem


def test_a_misspelt_setting_is_refused(folder):
    with pytest.raises(ValueError, match="treshold"):
        show(folder, treshold=0.5)


def test_nothing_outside_the_served_folder_can_be_opened(folder, tmp_path):
    (tmp_path / "link.csv").symlink_to(folder.parent / "secret.csv")
    catalogue = Catalogue([folder, tmp_path])
    assert "link.csv" not in catalogue.names
    for name in ("../secret.csv", folder.parent / "secret.csv"):
        state = address.from_query(catalogue, f"?source={name}&others={name}")
        assert (state.source, state.others) == ("study", [])
        assert "not served here" in state.problem


def test_only_the_latest_uploads_stay_in_memory(state):
    for _ in range(5):
        state.open_upload("mine.csv", Source.from_file(b"a,a,1\na,b,0\n", "mine.csv"))
    assert sum(name.startswith("mine.csv") for name in state.catalogue.names) == 3
    assert state.result.roc.eer == 0


def test_the_server_enforces_the_size_of_an_upload(state, monkeypatch):
    monkeypatch.setattr(upload, "MAX_MEGABYTES", 1)
    (dropper,) = upload.Upload(state).__panel__().select(Dropper)
    for chunk in (1, 2, 3):
        data = {
            "name": "big.csv",
            "type": "",
            "total_chunks": 3,
            "data": b"a,a,1\na,b,0\n" * 50_000,
        }
        dropper._process_event(UploadEvent(None, data | {"chunk": chunk}))
    assert "big.csv is over 1 MB" in state.problem
    assert state.source == "study"


def test_files_that_arrive_side_by_side_each_have_the_whole_limit(state, monkeypatch):
    monkeypatch.setattr(upload, "MAX_MEGABYTES", 1)
    (dropper,) = upload.Upload(state).__panel__().select(Dropper)
    for chunk in (1, 2):
        for name in ("one.csv", "two.csv"):
            data = {"name": name, "type": "", "total_chunks": 2, "data": b"a,a,1\na,b,0\n" * 40_000}
            dropper._process_event(UploadEvent(None, data | {"chunk": chunk}))
    assert state.catalogue.names[-2:] == ["one.csv", "two.csv"]
    assert state.problem == ""


@pytest.mark.parametrize(
    ("broken", "settings"),
    [
        ("state.result_of", {"model": "poor"}),
        ("sidebar.score_range", {"model": "poor"}),
        ("parts.markup.sentences.readout", {"threshold": 1.0}),
        ("views.overview.distribution_marks", {"threshold": 1.0}),
        ("views.overview.distribution_plot", {"person": "007"}),
        ("views.conditions.tables_of", {"view": "Conditions"}),
    ],
)
def test_an_update_that_fails_anywhere_closes_the_scores(state, monkeypatch, broken, settings):
    page = Dashboard(state).__panel__()
    with monkeypatch.context() as patch:
        patch.setattr(f"eegauth_dashboard.{broken}", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            state.param.update(**settings)
    assert "failed" in state.problem
    assert not any("%" in str(pane.object) for pane in page.select(Text))
    state.select()
    assert state.problem == ""
    assert any("%" in str(pane.object) for pane in page.select(Text))


def test_a_moved_matrix_keeps_its_colours(state):
    state.view = "People"
    dashboard = Dashboard(state)
    page = dashboard.__panel__().get_root()
    image = next(r for r in page.select({"type": GlyphRenderer}) if isinstance(r.glyph, Image))
    colours = image.glyph.color_mapper.properties_with_values()
    state.threshold = -100
    assert np.nanmin(image.data_source.data["image"][0]) == 100
    assert image.glyph.color_mapper.properties_with_values() == colours


def test_five_hundred_people_come_in_pages_worst_first():
    scores = simulated_scores(500, 2)
    state = State(Catalogue([as_study(scores)]))
    state.param.update(view="People", order="far", threshold=1.0)
    view = Dashboard(state).view
    impostors = scores[scores["kind"] != "genuine"]
    fars = (impostors["score"] >= 1).groupby(impostors["claimed"], observed=True).mean()
    state.page = 2
    assert list(fars[view.shown]) == sorted(fars, reverse=True)[40:80]


@pytest.mark.parametrize("content", [b"a,a,1\na,b,0\n", b"a,a,1\nb,c,1\nb,b,nan\n"])
def test_every_view_draws_the_smallest_of_files(state, content):
    dashboard = Dashboard(state)
    dashboard.__panel__().get_root()
    state.open_upload("tiny.csv", Source.from_file(content, "tiny.csv"))
    state.person = "b"
    for view in VIEWS:
        state.param.update(view=view)
        state.threshold -= 1
        assert dashboard.view.layout.get_root() and not state.problem


def test_the_command_names_a_file_that_it_cannot_open(folder, capsys):
    for name, cause in (("bad.csv", "line 3"), ("absent.csv", "cannot be read")):
        assert main(["dashboard", str(folder / name), "--no-browser"]) == 2
        assert f"{name}" in (message := capsys.readouterr().err) and cause in message


def test_with_no_argument_the_example_opens_without_heavy_imports():
    assert sum(file.stat().st_size for file in EXAMPLE.iterdir()) < 2.5e6
    script = (
        "import sys, eegauth_dashboard; source = eegauth_dashboard.show().state.result.source; "
        "assert not source.simulated and 'eegmmidb' in source.description; "
        "assert not {'torch', 'mne', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)
