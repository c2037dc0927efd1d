import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from eegauth_lib.models import fit_projection, projection


def people_and_vectors(n_features, seed=0):
    people = np.repeat(np.arange(5), 12)
    centres = np.random.default_rng(0).normal(size=(5, n_features))
    noise = np.random.default_rng([1, seed]).normal(size=(60, n_features))
    return people, (centres[people] + 0.5 * noise).astype(np.float32)


@pytest.mark.parametrize("n_features", [20, 200])
def test_coordinates_match_scikit_learns_kernel_ridge(n_features):
    people, vectors = people_and_vectors(n_features)
    fitted, left_out = fit_projection(vectors, people)
    ridge = KernelRidge(alpha=projection.RIDGE, kernel="rbf", gamma=0.5)
    X, targets = fitted.landmarks, np.eye(5)[people]
    np.testing.assert_allclose(fitted(vectors), ridge.fit(X, targets).predict(X), atol=2e-3)
    refitted = cross_val_predict(ridge, X, targets, cv=LeaveOneOut())
    np.testing.assert_allclose(left_out, refitted, atol=2e-3)


def test_a_large_enrolment_is_summarised_and_still_separates(monkeypatch):
    monkeypatch.setattr(projection, "MAX_BASIS", 15)
    people, vectors = people_and_vectors(40)
    fitted, _ = fit_projection(vectors, people)
    assert max(len(fitted.landmarks), len(fitted.nuisance_axes)) == 15
    assert np.array_equal(fitted(people_and_vectors(40, seed=1)[1]).argmax(axis=1), people)


def test_repeated_trials_stay_finite():
    people, vectors = people_and_vectors(20)
    fitted, left_out = fit_projection(vectors[people * 12], people)
    assert np.isfinite(left_out).all()
    assert np.isfinite(fitted(vectors)).all()
