"""What holds for every authenticator."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from eegauth_lib import InputError, make_authenticator, run_study
from eegauth_lib.constants import FLOOR_SCORE, MODEL_NAMES
from eegauth_lib.evaluation import eer
from eegauth_lib.models import EnrolmentWarning

every_model = pytest.mark.parametrize("name", MODEL_NAMES)


@every_model
def test_people_outscore_others_and_verify_follows_the_threshold(name, fitted, probes):
    auth, people = fitted(name), probes.table["subject"].to_numpy(str)
    scores = auth.decision_function(probes.X)
    own = people[:, None] == auth.classes_
    assert list(auth.classes_) == sorted(set(people))
    assert np.isfinite(scores).all()
    assert eer(scores[own], scores[~own]) < 0.3
    assert np.array_equal(auth.verify(probes.X, people), scores[own] >= auth.threshold_)
    assert auth.log_likelihood_ratio(scores[own]).mean() > 0
    assert auth.log_likelihood_ratio(scores[~own]).mean() < 0


@every_model
def test_a_score_does_not_depend_on_the_other_probes(name, fitted, probes):
    auth = fitted(name)
    alone = np.vstack([auth.decision_function(trial[None]) for trial in probes.X[:3]])
    np.testing.assert_allclose(alone, auth.decision_function(probes.X)[:3], atol=1e-4)


@every_model
def test_a_clone_with_the_same_seed_gives_the_same_scores(name, fitted, enrolment, probes):
    auth = fitted(name)
    twin = clone(auth).set_params(target_far=None)
    with pytest.raises(NotFittedError):
        twin.decision_function(probes.X)
    twin.fit(enrolment.X, enrolment.table["subject"])
    assert np.array_equal(twin.decision_function(probes.X[:9]), auth.decision_function(probes[:9]))


@every_model
def test_input_that_is_nobody_gets_the_floor(name, fitted, probes):
    real = probes.X[:5]
    noise = np.random.default_rng(0).normal(size=real.shape) * real.std()
    seconds = np.arange(real.shape[-1]) / probes.sfreq
    hertz = np.array([1.5, 10, 10.37, 50, 71.2])[:, None, None]
    tones = np.sin(2 * np.pi * hertz * seconds) * np.ones_like(real) * real.std()
    one_wire = real[:, :1] * np.linspace(0.5, 2, real.shape[1])[:, None]
    nobody = [
        one_wire,
        one_wire + noise / 100,
        0 * real,
        0 * real + 1e-4,
        noise,
        tones,
        real * 1000,
        real / 1000,
        real * 1e30,
    ]
    auth = fitted(name)
    assert (auth.decision_function(np.concatenate(nobody)) == FLOOR_SCORE).all()
    assert auth.threshold_ > FLOOR_SCORE
    assert (auth.decision_function(real) > FLOOR_SCORE).all()


@every_model
def test_bad_probes_and_claims_are_errors(name, fitted, probes):
    auth, X = fitted(name), probes.X[:2]
    person, broken = auth.classes_[0], X.copy()
    broken[1, 0, 5] = np.nan
    for trials, claims, message in [
        (broken, person, "Trial 1 holds non-finite"),
        (X[:, :4], person, "4 channels"),
        (X[..., ::2], person, "320 samples"),
        (X[0], person, "shaped"),
        (X, "nobody", "'nobody' is not enrolled"),
        (X, [person] * 3, "one for each of the 2 trials"),
    ]:
        with pytest.raises(InputError, match=message):
            auth.verify(trials, claims)


@every_model
@pytest.mark.parametrize("n_trials", [2, 10])
def test_two_people_fit_with_a_warning_and_a_strict_threshold(name, n_trials, enrolment, probes):
    pair = enrolment.table["subject"].unique()[:2]
    with pytest.warns(EnrolmentWarning, match="Too few people"):
        auth = make_authenticator(name).fit(enrolment[np.r_[:n_trials, 10 : 10 + n_trials]])
    scores = auth.decision_function(probes[~probes.table["subject"].isin(pair)])
    assert scores.shape[1] == 2
    assert (scores >= auth.threshold_).mean() < 0.02


def test_trials_are_matched_by_channel_name(fitted, probes):
    auth, some = fitted("vubm"), probes[:4]

    def described(**settings):
        return replace(some, preprocessing=replace(some.preprocessing, **settings))

    backwards = described(ch_names=[name.upper() for name in reversed(some.ch_names)])
    scores = auth.decision_function(replace(backwards, X=some.X[:, ::-1]))
    np.testing.assert_allclose(scores, auth.decision_function(some), atol=1e-6)
    for trials, message in [
        (described(ch_names=["X1", *some.ch_names[1:]]), some.ch_names[0]),
        (described(sfreq=128), "128 Hz"),
        (described(remove_mains=False), "remove_mains=True"),
    ]:
        with pytest.raises(InputError, match=message):
            auth.decision_function(trials)


def test_old_names_of_electrodes_match_the_new(enrolment, probes):
    def named(trials, first):
        names = (first, *trials.ch_names[1:])
        return replace(trials, preprocessing=replace(trials.preprocessing, ch_names=names))

    auth = make_authenticator("psd-svm", target_far=None).fit(named(enrolment, "T7"))
    scores = auth.decision_function(named(probes[:4], "EEG T3-REF"))
    assert np.array_equal(scores, auth.decision_function(probes.X[:4]))


def test_the_methods_knobs_are_parameters(enrolment, probes, fitted):
    with pytest.raises(InputError, match=r"no option 'n_component'.* nearest is 'n_components'"):
        make_authenticator("vubm", n_component=3)
    auth = make_authenticator("vubm", n_components=3, target_far=None)
    assert auth.get_params()["scorer__n_components"] == 3
    fit = (
        clone(auth)
        .set_params(precision=5, features__squash=2, epochs=2, device="cpu")
        .fit(enrolment)
    )
    assert fit.background_.scorer.pool_.means.shape[1] == 3
    assert len(fit.background_.scorer.loss_) == 2
    assert not np.allclose(fit.decision_function(probes), fitted("vubm").decision_function(probes))


def test_bad_enrolments_are_refused(enrolment):
    X, y = enrolment.X, enrolment.table["subject"].to_numpy(str)
    for parameters, arguments, message in [
        ({}, (X[:10], y[:10]), "at least 2 people"),
        ({}, (X[:11], y[:11]), f"Record more of {y[10]}"),
        ({}, (0 * X, y), "look like EEG"),
        ({}, (X, y[1:]), "one label for each"),
        ({}, (X, [None, *y[1:]]), "name for each"),
        ({"sfreq": None}, (X, y), "sampling rate"),
        ({"sfreq": 128}, (enrolment,), "160 Hz"),
        ({"target_far": 5}, (X, y), "fraction"),
    ]:
        with pytest.raises(InputError, match=message):
            make_authenticator("vubm", **{"sfreq": 160} | parameters).fit(*arguments)
    with pytest.raises(InputError, match="abacus"):
        make_authenticator("cnn", device="abacus").fit(enrolment)
    with pytest.raises(InputError, match="Choose from vubm"):
        make_authenticator("svm")


def test_a_study_goes_on_without_someone_who_cannot_enrol(cohort, newcomer):
    gain = np.where(cohort.table["subject"] == newcomer, 1000, 1)[:, None, None]
    study = run_study(replace(cohort, X=cohort.X * gain), "psd-svm", resamples=10)
    claims = study.scores[study.scores["claimed"] == newcomer]
    assert set(claims["kind"]) == {"genuine"} and not claims["accepted"].any()
    assert any("Failed to enrol" in note and newcomer in note for note in study.info["notes"])


def test_enrolment_trials_that_are_nobody_are_left_out(fitted, enrolment, probes):
    auth, y = fitted("vubm"), enrolment.table["subject"].tolist()
    with pytest.warns(EnrolmentWarning, match="left out as unlike EEG: 1"):
        padded = clone(auth).fit(np.r_[enrolment.X, 0 * enrolment.X[:1]], [*y, y[0]])
    assert np.array_equal(padded.decision_function(probes), auth.decision_function(probes))
