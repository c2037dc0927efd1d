"""What the practical's page says, and must not say, without a browser."""

import re

import numpy as np
import pandas as pd
import panel as pn
import pytest
from eegauth_dashboard.live.folder import ATTEMPTS
from eegauth_dashboard.live.page import layout
from eegauth_dashboard.live.page.results import Results
from eegauth_dashboard.live.practical import FILES_ONLY
from eegauth_dashboard.state import State

from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.models import Decision
from tests.support.texts import words_of


def words(page):
    page.refresh()
    return " ".join(words_of(page.layout).split())


def widget(page, label):
    page.refresh()
    (found,) = page.layout.select(lambda part: getattr(part, "label", None) == label)
    return found


@pytest.fixture
def practical(lab, started, eeg):
    """With a headset that is sending."""
    lab.headset(1e6 * eeg(0, 0).get_data(), 160, eeg(0, 0).ch_names)
    return started()


def test_an_attempt_has_one_outcome(lab, practical):
    page = layout.LivePage(practical)
    lab.done(practical.join, "fox", True)
    practical.do(practical.start, None)
    capture = lab.run_until(lambda: practical.capture)
    for capture.claim, score, expected in [
        ("fox", 2, "The right person got in"),
        ("fox", 0, "locked out"),
        ("owl", 2, "An impostor got in"),
        ("owl", 0, "kept out"),
        ("owl", FLOOR_SCORE, "not in the FAR"),
        ("fox", FLOOR_SCORE, "locked out"),
    ]:
        capture.thresholds = {1: 1}
        capture.decision = Decision(score >= 1, score, 1, 5)
        capture.decision.reason = "" if score >= 1 else "too few"
        status = words(page)
        (said,) = re.findall(r"fox as \w+\.</b>(.*?)</p>", status)
        assert expected in said
        assert ("like enough" in status) == (score >= 1)
        assert ("no score" in status) == (score == FLOOR_SCORE)
        assert "Enrolled" not in status


def test_advice_is_given_only_for_a_fault(lab, started):
    signal = np.random.default_rng(0).normal(0, 20, (2, 1600))
    headset = lab.headset(signal, 160, ["C3", "C4"])
    page = layout.LivePage(started())
    assert "Good contact on 2 of 2" in words(page) and "caution" not in words(page)
    headset.to_lose = 80
    lab.run_until(lambda: "dropping samples" in words(page))
    headset.wear(signal * [[20], [1]])
    lab.wait(6)
    lab.practical.step()
    assert "C3: Usable" in words(page)
    assert "C4" not in words(page) and "Good contact" not in words(page)
    assert "Looking for the headset" not in words(page)
    assert "dropping samples" not in words(page)
    headset.is_paused = True
    lab.run_until(lambda: "stalled" in words(page))
    assert "C3: Usable" not in words(page) and "Looking for the headset" in words(page)


def test_only_an_unusable_electrode_is_warned_of_before_recording(lab, started):
    signal = np.random.default_rng(0).normal(0, 20, (2, 1600))
    hum = 600 * np.sin(2 * np.pi * 50 * np.arange(1600) / 160)
    headset = lab.headset(signal + np.outer([0, 1], hum), 160, ["C3", "C4"])
    page = layout.LivePage(practical := started())
    lab.done(practical.join, "fox", True)
    assert "Mains hum.</b> C4:" in words(page) and "Fix C" not in words(page)
    headset.wear(signal * [[0], [1]])
    lab.run_until(lambda: "Fix C3 first" in words(page))


def test_a_stream_that_is_not_used_is_named(lab, started):
    lab.headset(np.zeros((3, 250)), 250, None, name="<b>Band", kind="PPG")
    page = layout.LivePage(started())
    assert "Seen, and not used: <b>Band, 3 channels" in words(page)
    (note,) = page.layout.select(lambda part: "other-streams" in part.css_classes)
    assert "&lt;b&gt;Band" in note.object and "replay" not in words(page)


def test_the_table_hides_no_error_and_the_far_counts_only_what_was_scored(lab, practical):
    for person in ("fox", "owl", "elk"):
        lab.done(practical.join, person, True)
    page = layout.LivePage(practical)
    assert "0 of 3 enrolled" in words(page) and "not in the FAR" not in words(page)
    scores = {
        ("fox", "fox"): [2, 0],
        ("owl", "owl"): [2],
        ("elk", "elk"): [np.nan],
        ("fox", "owl"): [0, 2, 0],
        ("fox", "elk"): [np.nan],
        ("owl", "fox"): [np.nan, 0],
    }
    rows = [(*pair, score, 1) for pair, own in scores.items() for score in own]
    columns = ["claimed", "actual", "score", "threshold"]
    practical.classroom.folder.attempts = pd.DataFrame(rows, columns=columns)
    assert re.findall(r'class="cell (\S+)" title="(.+?):.+?<span>(.+?)<', words(page)) == [
        ("locked-out", "fox as fox", "1 of 2"),
        ("broke-in", "owl as fox", "1 of 3"),
        ("not-scored", "elk as fox", "no score"),
        ("kept-out", "fox as owl", "0 of 1"),
        ("let-in", "owl as owl", "1 of 1"),
        ("locked-out", "elk as elk", "0 of 1"),
    ]
    for count in ("2 of 4 genuine", "1 of 4 impostor", "not in the FAR: 2."):
        assert count in words(page)


def test_many_channels_are_shown_eight_at_a_time(lab, started):
    lab.headset(np.random.default_rng(0).normal(0, 20, (10, 1600)), 160, None)
    page = layout.LivePage(started())
    assert list(widget(page, "Traces of").options) == ["Ch1 to Ch8", "Ch9 to Ch10"]
    widget(page, "Traces of").value = "Ch9 to Ch10"
    lab.done(lab.practical.cancel)
    page.refresh()
    (traces,) = page.layout.select(lambda part: "plot-traces" in part.css_classes)
    assert len(traces.object.values()[0].split()) == 2


def test_only_a_replay_is_called_one(lab, started, tmp_path):
    page = layout.LivePage(started(out=tmp_path / "class"))
    assert "No headset is connected. This is a replay of simulated" in words(page)
    widget(page, "Stream").value = FILES_ONLY
    assert not lab.settle()
    assert "This is a replay" not in words(page)
    assert "Waiting for the signal" not in words(page)


def test_a_replay_is_labelled_and_the_page_chooses_its_wearer(lab, started, tmp_path):
    page = layout.LivePage(started(replay="simulated", speed=2, enrol_seconds=24))
    assert "replay of simulated people" in words(page)
    assert "No headset is connected" not in words(page)
    for person, button, outcome in (("sim01", "Enrol", "Enrolled"), ("sim02", "Try", "kept out")):
        widget(page, "Wearer").value = person
        lab.settle()
        widget(page, "I agree to be recorded").value = True
        widget(page, "Join").clicks += 1
        lab.settle()
        widget(page, button).clicks += 1
        for stage in ("Get ready: 2", "s left", "1 of 1 trials usable"):
            lab.run_until(lambda stage=stage: stage in words(page))
        assert not lab.settle() and outcome in words(page)
    for name in ("traces", "attempt"):
        (save,) = page.layout.select(
            lambda part, name=name: f"save-plot-{name}" in part.css_classes
        )
        assert save.callback().read(4) == b"%PDF"
    assert set(pd.read_csv(tmp_path / "recordings.csv")["simulated"]) == {"yes"}


def test_a_failed_update_hides_the_cards_until_one_succeeds(practical, monkeypatch):
    page = layout.LivePage(practical)
    with monkeypatch.context() as patch:
        patch.setattr(Results, "refresh", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            page.refresh()
    assert layout.FAILED in words_of(page.layout)
    assert "genuine attempts" not in words_of(page.layout)
    assert layout.FAILED not in words(page)
    assert "0 of 0 genuine attempts" in words(page)
    assert "Open these attempts" not in words(page)


def test_a_class_s_unlucky_scores_are_not_taken_for_distances(practical, tmp_path, monkeypatch):
    attempts = {"claimed": "fox", "actual": ["fox", "owl"], "score": [0, 2], "threshold": 1}
    pd.DataFrame(attempts).to_csv(tmp_path / ATTEMPTS, index=False)
    states = []
    monkeypatch.setattr(pn.state, "onload", lambda _: None)  # there is no browser to load it
    monkeypatch.setattr(layout, "dashboard_of", lambda scores: states.append(State(scores)) or ())
    layout.dashboard_tab(practical)
    assert (states[0].point.frr, states[0].point.far) == (1, 1)

    practical.classroom.folder.count_undone(["locked out"])
    layout.dashboard_tab(practical)
    before, after = (state.result.source.description for state in states)
    assert "Undone" not in before and "Undone, and not counted: 1 locked out." in after
