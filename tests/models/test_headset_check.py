"""A recording from a faulty headset is refused at every door, and a sound one at none."""

import copy
import warnings
from dataclasses import replace

import numpy as np
import pytest

from eegauth_lib import (
    InputError,
    evaluation,
    fit_background,
    load_trials,
    make_authenticator,
    run_study,
)
from eegauth_lib.models import EnrolmentWarning


def dead(X):
    X = X.copy()
    X[:, 1] = np.random.default_rng(0).normal(0, 5e-6, X[:, 1].shape)
    return X


SIXTEEN = [f"t{n:02}" for n in range(4, 27) if n % 3]
FAULTS = {
    "with AF7, as with a dead electrode": dead,
    "look swapped": lambda X: X[:, [1, 0, 3, 2]],
    "another reference": lambda X: X - X.mean(axis=1, keepdims=True),
    "times the usual amplitude": lambda X: 4 * X,
}


@pytest.fixture(scope="module")
def muse(real_data):
    trials = load_trials(real_data / "muse-2014", subjects=SIXTEEN)
    is_early = trials.table.groupby("recording").cumcount() < 15
    return trials[is_early & (trials.table["session"] == "1")]


@pytest.fixture(scope="module", params=["vubm", "vubm-entropy"])
def lab(request, muse):
    """Twelve founders, and their background on its own."""
    founders = muse[(muse.table["subject"] < "t22") & (muse.table["run"] == "1")]
    auth = make_authenticator(request.param).fit(founders)
    return auth, fit_background(founders, model=request.param)


def recording(muse, person, run, fault=np.asarray):
    own = muse[(muse.table["subject"] == person) & (muse.table["run"] == run)]
    return replace(own, X=fault(own.X))


@pytest.mark.parametrize("words", FAULTS)
def test_enrol_and_update_refuse_and_nothing_changes(muse, lab, words):
    auth, background = copy.copy(lab[0]), lab[1]
    gallery = auth.gallery_
    for door, person in (
        (make_authenticator(auth.name, background=background).fit, "t23"),
        (auth.enrol, "t23"),
        (auth.update, "t13"),
    ):
        with pytest.raises(InputError, match=rf"run2.edf \({person}\) was refused: .*{words}"):
            door(recording(muse, person, "2", FAULTS[words]))
    assert auth.gallery_ is gallery and "t23" not in auth.sources_


def test_sound_recordings_pass_every_door(muse, lab):
    auth = copy.copy(lab[0])
    with warnings.catch_warnings(action="error"):
        auth.enrol(muse[muse.table["subject"] >= "t22"]).update(recording(muse, "t13", "2"))
        assert len(auth.refit().classes_) == 16


@pytest.mark.parametrize("words", FAULTS)
def test_a_founder_loses_the_faulty_recording_and_keeps_the_other(muse, words):
    faulty = ((muse.table["subject"] == "t13") & (muse.table["run"] == "2")).to_numpy()
    X = muse.X.copy()
    X[faulty] = FAULTS[words](X[faulty])
    with pytest.warns(EnrolmentWarning, match=rf"run2.edf \(t13\) was refused: .*{words}"):
        auth = make_authenticator(target_far=None).fit(replace(muse, X=X))
    without = make_authenticator(target_far=None).fit(muse[~faulty])
    assert auth.sources_ == without.sources_
    assert np.array_equal(auth.decision_function(muse[::20]), without.decision_function(muse[::20]))


@pytest.mark.parametrize("name", ["vubm", "psd-svm"])
def test_in_a_study_a_refusal_counts_in_the_frr_and_not_in_the_far(cohort, name):
    is_faulty = (cohort.table["subject"] == "sim03").to_numpy()[:, None, None]
    trials = replace(cohort, X=np.where(is_faulty, dead(cohort.X), cohort.X))
    study = run_study(trials, name, resamples=10)
    assert study.summary["failed_to_enrol"].item() == "sim03"
    assert study.summary["n_genuine"].item() == 3 * 13 * 10
    assert any(f"{cohort.ch_names[1]}, as with a dead" in note for note in study.info["notes"])
    enrolled = evaluation.summarise(study.scores.query("claimed != 'sim03'")).iloc[0]
    assert study.summary["eer"].item() == pytest.approx(enrolled["eer"])
    assert study.summary["frr"].item() == pytest.approx((1 + 12 * enrolled["frr"]) / 13)
    both = (study.scores, study.scores.query("claimed != 'sim03'"))
    np.testing.assert_allclose(*(evaluation.Bootstrap(t).resampled_eers for t in both), atol=0.01)
    for table in (study.scores, study.decisions):
        claims = table[table["claimed"] == "sim03"]
        assert set(claims["kind"]) == {"genuine"} and set(claims["reason"]) == {"failed to enrol"}
        assert not claims["accepted"].any()


def test_only_a_short_recording_is_called_too_short(muse, lab):
    own = recording(muse, "t23", "2", dead)
    for trials, is_short in ((own[:8], True), (own, False)):
        with pytest.raises(InputError, match="dead electrode") as refusal:
            copy.copy(lab[0]).enrol(trials)
        assert ("at least 60 s" in str(refusal.value)) == is_short


def test_rooms_that_differ_raise_a_backgrounds_thresholds(cohort):
    room = np.where(cohort.table["subject"] < "sim07", "cellar", "attic")
    X = cohort.X + 0.4 * (room == "cellar")[:, None, None] * cohort.X.mean(axis=1, keepdims=True)
    unnamed = replace(cohort, X=X * np.where(room == "cellar", 1.5, 1)[:, None, None])
    named = replace(unnamed, table=cohort.table.assign(Room=room))
    plain, cautious = (fit_background(trials).calibrations[5] for trials in (unnamed, named))
    assert cautious.threshold(0.05) > plain.threshold(0.05)
