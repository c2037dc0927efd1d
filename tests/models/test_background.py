"""A background that is fitted once, and people who enrol against it."""

import json
import re
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from sklearn.base import clone

from eegauth_lib import (
    InputError,
    fit_background,
    load_authenticator,
    load_background,
    load_trials,
    make_authenticator,
    run_study,
)
from eegauth_lib.datasets import SimulatedCohort


@pytest.fixture(scope="module")
def crowd():
    return load_trials(SimulatedCohort(n_people=30, n_runs=2, n_channels=16, n_trials=12, seed=1))


@pytest.fixture(scope="module")
def others(crowd):
    return crowd[crowd.table["subject"] <= "sim22"]


@pytest.fixture(scope="module")
def users(crowd):
    return crowd[crowd.table["subject"] > "sim22"]


@pytest.fixture(scope="module")
def background(others):
    return fit_background(others)


def runs_of(trials, person):
    own = trials[trials.table["subject"] == person]
    first = own.table["run"] == own.table["run"][0]
    return own[first], own[~first]


def test_one_person_is_enough_and_others_make_no_difference(background, users):
    enrolment, later = runs_of(users, "sim23")
    alone = make_authenticator(background=background).fit(enrolment)
    assert alone.decide(later, "sim23").accepted
    assert alone.verify(users[users.table["subject"] != "sim23"], "sim23").mean() < 0.05
    together = clone(alone).fit(users[users.table["run"] == users.table["run"][0]])
    assert together.background is background
    assert together.threshold_ == alone.threshold_
    assert np.array_equal(together.claim_scores(later, "sim23"), alone.claim_scores(later, "sim23"))


def test_an_authenticator_carries_its_background_and_may_be_empty(background, users, tmp_path):
    enrolment, later = runs_of(users, "sim23")
    background.save(tmp_path / "room")
    auth = make_authenticator(background=tmp_path / "room").fit(enrolment)
    expected = make_authenticator(background=background).fit(enrolment).decision_function(later)
    auth.remove("sim23").save(tmp_path / "lock")
    (tmp_path / "room").unlink()
    assert b"sim2" not in (tmp_path / "lock").read_bytes()
    auth = load_authenticator(tmp_path / "lock")
    assert auth.decision_function(later).shape == (len(later), 0)
    assert np.array_equal(auth.enrol(enrolment).decision_function(later), expected)
    assert auth.background.origin.name == "room"


def test_the_target_is_the_backgrounds_unless_another_is_given(others, users):
    lenient, enrolment = fit_background(others, target_far=0.1), runs_of(users, "sim23")[0]
    inherited = make_authenticator(background=lenient).fit(enrolment)
    strict = make_authenticator(background=lenient, target_far=0.01).fit(enrolment)
    assert inherited.target_far == 0.1
    assert inherited.threshold_ < strict.threshold_


def test_what_does_not_suit_the_background_is_named(background, users, tmp_path):
    enrolment = runs_of(users, "sim23")[0]
    renamed = replace(enrolment.preprocessing, ch_names=list("abcdefghijklmnop"))
    background.save(tmp_path / "room")
    for action, message in [
        (
            lambda: make_authenticator("vubm-entropy", background=background).fit(enrolment),
            "is for vubm,",
        ),
        (lambda: make_authenticator(background="muse").fit(enrolment), "resample=256"),
        (
            lambda: make_authenticator(background=background).fit(
                replace(enrolment, preprocessing=renamed)
            ),
            "lack",
        ),
        (lambda: make_authenticator(background="moose"), "no background moose.*muse"),
        (lambda: load_authenticator(tmp_path / "room"), "is a saved background"),
        (lambda: fit_background(users, model="cnn"), "Only vubm"),
        (lambda: run_study(users, "psd-svm", background=background), "not among"),
    ]:
        with pytest.raises(InputError, match=message):
            action()


def rewired(trials):
    """The same people through another headset: channels that overlap far more."""
    return replace(trials, X=trials.X + 3 * np.roll(trials.X, 1, axis=1).cumsum(axis=1))


def test_another_set_up_is_refused_at_enrolment_and_in_an_update(background, users):
    enrolment, later = runs_of(users, "sim23")
    auth = make_authenticator(background=background)
    with pytest.raises(InputError, match=r"Cannot enrol sim23.\s+sim23_day1_run1 .* refused"):
        auth.fit(rewired(enrolment))
    with pytest.raises(InputError, match=r"sim23_day1_run2 .* refused"):
        auth.fit(enrolment).update(rewired(later))


@pytest.mark.parametrize("change", [rewired, lambda trials: replace(trials, X=3 * trials.X)])
def test_another_set_up_lets_no_more_strangers_into_a_study(background, users, change):
    study = run_study(change(users), background=background, resamples=10)
    assert study.summary["far"].item() < 0.03
    assert study.summary["n_genuine"].item() == 3 * 8 * 12  # nobody is left out of the FRR


def test_a_study_says_which_background_and_orders_the_channels(background, users):
    study = run_study(users, ["vubm", "psd-svm"], background=background, resamples=10)
    assert list(study.info["backgrounds"]) == ["vubm"]
    assert "against a background of 22 simulated others" in study.describe()
    assert study.scores.query("model == 'vubm'")["threshold"].nunique() == 1
    settings = replace(users.preprocessing, ch_names=users.ch_names[::-1])
    backwards = replace(users, X=users.X[:, ::-1], preprocessing=settings)
    again = run_study(backwards, background=background, resamples=10)
    assert np.array_equal(again.scores["score"], study.scores.query("model == 'vubm'")["score"])


@pytest.mark.parametrize("how", ["files", "copies", "arrays", "shared"])
def test_a_study_refuses_a_background_that_has_seen_its_cohort(how, background, crowd, others):
    cohort = crowd[crowd.table["subject"] >= "sim22"]
    if how != "files":
        cohort = replace(cohort, X=cohort.X.astype(np.float32), checksums={})
    if how == "arrays":
        background = fit_background(others.X, others.table["subject"], sfreq=others.sfreq)
    if how == "shared":
        background = background.for_sharing()
    with pytest.raises(InputError, match="shares recordings") as refusal:
        run_study(cohort, background=background)
    assert set(re.findall(r"sim\d+", str(refusal.value))) == {"sim22"}


def test_the_shipped_background_is_small_credited_and_holds_no_trial():
    path = files("eegauth_data") / "muse.background"
    background = load_background("muse")
    assert path.stat().st_size < 5e6
    assert "NeuroTechX" in background.origin.credit and "Papakostas" in background.origin.credit
    assert background.setup.preprocessing.ch_names == ("TP9", "AF7", "AF8", "TP10")
    assert background.scorer.get_params() == make_authenticator().scorer.get_params()
    with np.load(path) as archive:
        assert all(background.n_trials not in archive[name].shape for name in archive.files)
        assert "people" not in json.loads(archive["header"].item())
