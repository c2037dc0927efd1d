import numpy as np
import pytest
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from eegauth_lib import InputError
from eegauth_lib.models import as_authenticator


def on_log_variance(classifier):
    return make_pipeline(FunctionTransformer(lambda X: np.log(1e12 * X.var(-1))), classifier)


def test_an_unseeded_estimator_is_seeded_and_left_untouched(enrolment):
    estimator = on_log_variance(SGDClassifier())
    first, second = (as_authenticator(estimator).fit(enrolment) for _ in range(2))
    assert first.threshold_ == second.threshold_
    assert estimator[-1].random_state is None
    assert not hasattr(estimator[-1], "coef_")


def test_a_plain_object_with_columns_in_its_own_order(enrolment):
    class NearestMean:
        def fit(self, X, y):
            self.classes_ = np.unique(y)[::-1]
            self.means = np.array([np.log(X[y == k].var(-1)).mean(0) for k in self.classes_])

        def decision_function(self, X):
            return -np.linalg.norm(np.log(X.var(-1))[:, None] - self.means, axis=-1)

    auth = as_authenticator(NearestMean()).fit(enrolment)
    named = auth.classes_[auth.decision_function(enrolment).argmax(axis=1)]
    assert (named == enrolment.table["subject"]).mean() > 0.5


def test_unsuitable_estimators_are_named(enrolment):
    with pytest.raises(InputError, match="needs both fit and decision_function"):
        as_authenticator(FunctionTransformer()).fit(enrolment)
    with pytest.raises(InputError, match="must give finite scores shaped"):
        as_authenticator(on_log_variance(SVC(decision_function_shape="ovo"))).fit(enrolment)
    with pytest.raises(InputError, match=r"not its class: SVC\(\)"):
        as_authenticator(SVC).fit(enrolment)


def test_non_finite_scores_are_not_blamed_on_their_shape(enrolment):
    class Overflowing:
        def fit(self, X, y):
            self.n_people = len(set(y))

        def decision_function(self, X):
            return np.full((len(X), self.n_people), -np.inf)

    with pytest.raises(InputError, match="gave NaN or infinity"):
        as_authenticator(Overflowing()).fit(enrolment)
