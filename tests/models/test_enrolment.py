import numpy as np
import pytest
from sklearn.base import clone

from eegauth_lib import InputError, load_authenticator

background_models = pytest.mark.parametrize("name", ["vubm", "vubm-entropy"])


@background_models
def test_enrolling_into_a_saved_model_equals_fitting_everyone(
    name, fitted, cohort, first_run, newcomer, tmp_path
):
    fitted(name).save(tmp_path / "lock")
    auth = load_authenticator(tmp_path / "lock")
    auth.enrol(cohort[first_run & (cohort.table["subject"] == newcomer)])
    everyone = clone(auth).fit(cohort[first_run])
    assert newcomer in auth.classes_
    assert auth.threshold_ == everyone.threshold_
    assert np.array_equal(*(a.decision_function(cohort[-5:]) for a in (auth, everyone)))


@background_models
@pytest.mark.filterwarnings("ignore:Too few people")
def test_nothing_remains_of_a_removed_person(name, fitted, enrolment, tmp_path):
    auth = fitted(name)
    person = auth.classes_[3]
    auth.remove(person).save(tmp_path / "removed")
    clone(auth).fit(enrolment[enrolment.table["subject"] != person]).save(tmp_path / "never")
    with np.load(tmp_path / "removed") as removed, np.load(tmp_path / "never") as never:
        assert removed.files == never.files
        for array in set(removed.files) - {"enrolment/runs", "gate/lowest", "gate/highest"}:
            assert np.array_equal(removed[array], never[array]), array
    with pytest.raises(InputError, match="not enrolled"):
        auth.verify(enrolment.X[:1], person)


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
