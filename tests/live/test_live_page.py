"""What the practical's page says, and must not say, without a browser."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from eegauth_dashboard.live.capture import Take
from eegauth_dashboard.live.contact import GOOD, NOISY, Glance
from eegauth_dashboard.live.folder import ATTEMPTS
from eegauth_dashboard.live.page import layout as module
from eegauth_dashboard.live.page.headset import _contact
from eegauth_dashboard.live.page.recording import OUTCOMES, _status
from eegauth_dashboard.live.page.results import Results
from eegauth_dashboard.live.practical import FILES_ONLY
from eegauth_dashboard.state import State

from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.models._enrolment.decisions import Decision
from tests.support.headset import until
from tests.support.texts import words_of


@pytest.mark.parametrize(
    ("claim", "score", "words"),
    [
        ("fox", 2, "The right person got in"),
        ("fox", 0, "locked out"),
        ("owl", 2, "An impostor got in"),
        ("owl", FLOOR_SCORE, "kept out"),
    ],
)
def test_an_attempt_has_one_outcome(claim, score, words):
    decision = Decision(score >= 1, score, 1, 5)
    decision.reason = "" if decision.accepted else "too few"
    status = _status(Take("fox", claim, is_over=True, decision=decision))
    (said,) = (outcome for outcome in OUTCOMES.values() if outcome in status)
    assert words in said
    assert ("like enough" in status) == decision.accepted
    assert ("no score" in status) == (score == FLOOR_SCORE)
    assert "Enrolled" not in status


def test_advice_is_given_only_for_a_fault():
    fine = Glance(("C3",), 160, np.zeros((1, 8)), {"C3": GOOD}, 0.01)
    assert "notice" not in _contact(fine)
    assert "dropping samples" in _contact(fine._replace(lost_share=0.1))
    noisy = _contact(fine._replace(contact={"C3": NOISY}))
    assert "C3: Usable" in noisy
    assert "dropping samples" not in noisy


def test_only_a_replay_is_called_one(started, tmp_path):
    practical = started.practical(out=tmp_path / "class")
    page = module.LivePage(practical)
    assert "No headset is connected. This is a replay of simulated" in words_of(page.__panel__())
    practical.do(practical.connect, FILES_ONLY)
    until(lambda: not practical.is_busy)
    page.refresh()
    assert "This is a replay" not in words_of(page.__panel__())
    assert "Waiting for the signal" not in words_of(page.__panel__())


def test_a_failed_update_hides_the_cards_until_one_succeeds(started, tmp_path, monkeypatch):
    page = module.LivePage(started.practical(replay="simulated", out=tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(Results, "refresh", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            page.refresh()
    assert module.FAILED in words_of(page.__panel__())
    assert "genuine attempts" not in words_of(page.__panel__())
    page.refresh()
    assert module.FAILED not in words_of(page.__panel__())
    assert "0 of 0 genuine attempts" in words_of(page.__panel__())
    assert "No headset is connected" not in words_of(page.__panel__())
    assert "Open these attempts" not in words_of(page.__panel__())


def test_a_class_s_unlucky_scores_are_not_taken_for_distances(tmp_path, monkeypatch):
    attempts = {"claimed": "fox", "actual": ["fox", "owl"], "score": [0, 2], "threshold": 1}
    pd.DataFrame(attempts).to_csv(tmp_path / ATTEMPTS, index=False)
    classroom = SimpleNamespace(folder=SimpleNamespace(path=tmp_path))
    practical = SimpleNamespace(n_erased=0, classroom=classroom, replay=None, simulated=False)
    states = []
    monkeypatch.setattr(module, "_repeat", lambda *_: None)
    monkeypatch.setattr(module, "dashboard_of", lambda scores: states.append(State(scores)) or ())
    module.dashboard_tab(practical)
    assert (states[0].point.frr, states[0].point.far) == (1, 1)
