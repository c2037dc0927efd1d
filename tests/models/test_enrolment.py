import numpy as np
import pytest
from sklearn.base import clone

from eegauth_lib import InputError, load_authenticator, load_trials, make_authenticator
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.evaluation import eer
from eegauth_lib.models import EnrolmentWarning

background_models = pytest.mark.parametrize("name", ["vubm", "vubm-entropy"])


def contents(auth, path):
    auth.save(path)
    with np.load(path) as archive:
        return {name: archive[name].tobytes() for name in archive.files}


@pytest.fixture(scope="module")
def joining(cohort, first_run, newcomer):
    return cohort[first_run & (cohort.table["subject"] == newcomer)]


@background_models
def test_a_newcomer_changes_nobody_elses_scores(name, fitted, joining, probes, newcomer, tmp_path):
    before = fitted(name)
    before.save(tmp_path / "lock")
    auth = load_authenticator(tmp_path / "lock").enrol(joining)
    scores = auth.decision_function(probes)
    assert list(auth.classes_) == [*before.classes_, newcomer]
    assert auth.threshold_ == before.threshold_
    assert np.array_equal(scores[:, :-1], before.decision_function(probes))
    assert np.mean(scores[:, -1] >= auth.threshold_) < 0.05


def test_a_newcomer_outscores_others_in_a_later_run(fitted, joining, cohort, first_run, newcomer):
    later = cohort[~first_run]
    scores, own = (
        fitted("vubm").enrol(joining).claim_scores(later, newcomer),
        later.table["subject"] == newcomer,
    )
    assert eer(scores[own], scores[~own]) < 0.3


@pytest.mark.parametrize("n_founders", [10, 12, 16])
def test_a_second_day_helps_on_a_third(n_founders):
    trials = load_trials(SimulatedCohort(16, n_sessions=3, n_runs=1, n_channels=16, n_trials=10))
    person, day = (trials.table[name].factorize()[0] for name in ("subject", "session"))
    auth = make_authenticator().fit(trials[(day == 0) & (person < n_founders)])
    if n_founders < 16:
        auth.enrol(trials[(day == 0) & (person >= n_founders)])
    third, own = trials[day == 2], person[day == 2, None] == np.arange(16)
    before = auth.decision_function(third)
    after = auth.update(trials[day == 1]).decision_function(third)
    assert eer(after[own], after[~own]) < eer(before[own], before[~own])
    assert np.mean(after[~own] >= auth.threshold_) < 0.02


def test_an_update_changes_one_template_alone(fitted, probes):
    auth = fitted("vubm")
    person = auth.classes_[2]
    own, before = probes[probes.table["subject"] == person], auth.decision_function(probes)
    after = auth.update(own[:5]).decision_function(probes)
    assert np.array_equal(np.delete(after, 2, axis=1), np.delete(before, 2, axis=1))
    assert not np.allclose(after[:, 2], before[:, 2])
    assert sum(auth.sources_[person].values()) == 15
    with pytest.raises(InputError, match=f"already enrolled as {person}"):
        auth.update(own[:5])
    with pytest.raises(InputError, match="'nobody' is not enrolled"):
        auth.update(own.X[5:], ["nobody"] * 5)


def test_an_update_with_another_persons_trials_is_pointed_out(fitted, enrolment):
    auth = fitted("vubm")
    with pytest.warns(EnrolmentWarning, match="added to sim02 pass as sim01"):
        auth.update(1.01 * enrolment.X[:10, :, ::-1], ["sim02"] * 10)


@background_models
@pytest.mark.filterwarnings("ignore:Too few people")
def test_nothing_remains_of_a_removed_founder(name, fitted, enrolment, joining, tmp_path):
    auth = fitted(name).enrol(joining)
    person = auth.classes_[3]
    never = clone(auth).fit(enrolment[enrolment.table["subject"] != person]).enrol(joining)
    assert contents(auth.remove(person), tmp_path / "a") == contents(never, tmp_path / "b")
    with pytest.raises(InputError, match="not enrolled"):
        auth.verify(enrolment.X[:1], person)


def test_a_newcomer_leaves_without_a_trace_or_a_refit(fitted, joining, newcomer, tmp_path):
    auth = fitted("vubm")
    before, background = contents(auth, tmp_path / "a"), auth.background_
    assert contents(auth.enrol(joining).remove(newcomer), tmp_path / "b") == before
    assert auth.background_ is background


@pytest.mark.filterwarnings("ignore:Too few people")
def test_three_founders_vouch_for_nobody_until_all_are_refitted(enrolment, probes):
    people = enrolment.table["subject"]
    first = people.isin(people.unique()[:3])
    with pytest.warns(EnrolmentWarning, match="eegauth refit"):
        auth = make_authenticator().fit(enrolment[first]).enrol(enrolment[~first])
    others = probes.table["subject"].to_numpy(str)[:, None] != auth.classes_
    assert np.mean((auth.decision_function(probes) >= auth.threshold_)[others]) < 0.02
    assert auth.refit().notes_ == []
    assert np.array_equal(
        auth.decision_function(probes),
        make_authenticator().fit(enrolment).decision_function(probes),
    )


def test_a_refused_change_leaves_the_model_as_it_was(fitted, enrolment, probes):
    auth = fitted("vubm")
    before, person = auth.decision_function(probes[:5]), auth.classes_[0]
    for X, name, message in [
        (probes.X[:5], person, "already enrolled"),
        (enrolment.X[:5], "twin", f"already enrolled as {person}"),
        (probes.X[:5] * 1000, "loud", "look like EEG"),
        (probes.X[:5, :3], "few", "3 channels"),
        (probes.X[:5], 7, "Name new people like"),
    ]:
        with pytest.raises(InputError, match=message):
            auth.enrol(X, [name] * 5)
    with pytest.raises(InputError, match="not enrolled"):
        auth.remove("nobody")
    with pytest.raises(InputError, match="at least 2 people"):
        auth.remove(auth.classes_[1:])
    assert np.array_equal(auth.decision_function(probes[:5]), before)
    with pytest.raises(InputError, match="cnn cannot add or remove"):
        fitted("cnn").update(probes[:5])
