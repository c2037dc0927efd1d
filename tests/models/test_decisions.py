"""One decision from all of an attempt's usable trials, the same wherever it is made."""

from dataclasses import replace

import numpy as np
import pytest

from eegauth_lib import evaluation, load_authenticator, load_study, make_authenticator, run_study
from eegauth_lib.constants import FLOOR_SCORE, MODEL_NAMES
from eegauth_lib.models._enrolment.decisions import pool, threshold_for


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_unusable_trials_are_left_out_and_too_few_usable_are_a_rejection(fitted, probes, name):
    auth = fitted(name)
    person, own = auth.classes_[0], probes.X[:3]
    alone = auth.decide(own, person)
    assert alone.threshold == auth.thresholds_[3] != auth.threshold_
    assert auth.decide(np.r_[own, 0 * own], person)[:3] == alone[:3]
    mostly_dropped = replace(probes[:3], dropped=probes.table[:4].assign(reason="flat"))
    decision = auth.decide(mostly_dropped, person)
    assert decision[:2] == (False, FLOOR_SCORE)
    assert decision.reason == "3 of 7 were usable, and half must be; 4 unusable (flat)"
    one = auth.decide(own[:1], person)
    assert one[1:3] == pytest.approx((auth.claim_scores(own[:1], person).item(), auth.threshold_))


def test_a_classifier_pools_its_scores_and_a_background_model_its_encoded_trials(fitted, probes):
    svm, vubm = fitted("psd-svm"), fitted("vubm")
    person, X = svm.classes_[2], probes.X[:5]
    assert svm.decide(X, person).score == pytest.approx(svm.claim_scores(X, person).mean())
    background = vubm.background_
    z = background.encode(background.features.extractor(X, 160)).mean(axis=0, keepdims=True)
    ubm = background.scorer
    by_hand = ubm.log_ratio(z / np.linalg.norm(z), ubm.pool_, np.arange(12))[0, 2]
    assert vubm.decide(X, person).score == pytest.approx(by_hand, abs=1e-4)


def test_a_rejection_says_why(fitted, enrolment):
    auth = fitted("vubm")
    person, other = auth.classes_[0], enrolment.X[-3:]
    noise = np.random.default_rng(0).normal(0, other.std(), (2, *other.shape[1:]))
    reason = auth.decide(np.r_[other, noise], person).reason
    assert reason.startswith("too unlike the claimed person; 2 unusable (white noise")
    assert "unusable" not in auth.decide(other, person).reason
    assert auth.decide(enrolment.X[:3], person).reason == ""


def test_an_attempt_longer_than_any_rehearsed_is_judged_in_parts():
    evidence, sizes = np.arange(9.0)[:, None], np.array([2, 7])
    scores = pool(evidence, np.arange(9), sizes, np.square, longest=3)
    assert scores.ravel() == pytest.approx([0.5**2, np.mean(np.square([2.5, 4.5, 7]))])
    assert threshold_for({1: 1, 3: 4}, np.array([1, 2, 3, 6, 4])).tolist() == [1, 2.5, 4, 4, 2.5]


@pytest.mark.parametrize("name", ["vubm", "cnn"])
def test_a_saved_authenticator_keeps_every_threshold(fitted, probes, name, tmp_path):
    auth = fitted(name)
    auth.save(tmp_path / "lab")
    loaded = load_authenticator(tmp_path / "lab")
    assert loaded.thresholds_ == auth.thresholds_
    assert loaded.decide(probes[:7], "sim01") == auth.decide(probes[:7], "sim01")


@pytest.mark.parametrize("name", ["vubm", "psd-svm"])
def test_a_studys_decisions_are_those_of_decide(cohort, name, tmp_path):
    spoilt = np.arange(len(cohort)) % 7 == 0
    trials = replace(cohort[~spoilt], dropped=cohort.table[spoilt].assign(reason="flat"))
    run_study(trials, name, target_far=0.2, resamples=10).save(tmp_path / "s", report=False)
    study = load_study(tmp_path / "s")
    rows = study.decisions.query("fold == 0")
    strangers = set(rows.query("kind == 'stranger'")["actual"])
    enrolling = (trials.table["run"] == "1") & ~trials.table["subject"].isin(strangers)
    auth = make_authenticator(name, target_far=0.2).fit(trials[enrolling])
    for row in rows.query("whole_recording or n_trials == 5").iloc[::7].itertuples():
        own = trials.timeline().iloc[row.trial : row.trial + row.n_trials]
        attempt = replace(trials[own["row"][own["usable"]].to_numpy()], dropped=own[~own["usable"]])
        expected = auth.decide(attempt, row.claimed)
        assert (row.accepted, row.score, row.threshold) == pytest.approx(expected[:3], abs=1e-4)

    summary = study.summary.iloc[0]
    by_length = evaluation.error_by_duration(study.scores, 4, rules=(), decisions=study.decisions)
    assert by_length["seconds"].tolist() == [4, 8, 12, 20, 32]
    for chosen, far, frr in (
        ("whole_recording", "recording_far", "recording_frr"),
        ("n_trials == 5 and not whole_recording", "far_20s", "frr_20s"),
    ):
        passing = study.decisions.query(chosen).groupby("kind", observed=True)["accepted"].mean()
        assert 0.1 < passing["stranger"] == pytest.approx(summary[far])
        assert 1 - passing["genuine"] == pytest.approx(summary[frr])
    assert by_length.set_index("seconds")["far"][20] == pytest.approx(summary["far_20s"])
