import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, SGDClassifier
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, normalize
from sklearn.svm import SVC

from eegauth_lib import InputError, run_study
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


def test_probabilities_become_log_odds(enrolment, probes):
    estimator = on_log_variance(GaussianNB(var_smoothing=1))
    scores = as_authenticator(estimator, target_far=None).fit(enrolment).decision_function(probes)
    expected = estimator.fit(enrolment.X, enrolment.table["subject"]).predict_proba(probes.X)
    np.testing.assert_allclose(1 / (1 + np.exp(-scores)), expected)


def test_embeddings_are_scored_by_their_cosine_to_each_persons_mean(enrolment, probes):
    class Pretrained:
        def transform(self, X):
            return np.log(X.var(-1))

    auth = as_authenticator(Pretrained()).fit(enrolment)
    known, new = (Pretrained().transform(trials.X) for trials in (enrolment, probes))
    unit, people = normalize(known - known.mean(axis=0)), enrolment.table["subject"]
    means = [unit[people == name].mean(axis=0) for name in auth.classes_]
    expected = cosine_similarity(new - known.mean(axis=0), means)
    np.testing.assert_allclose(np.tanh(auth.decision_function(probes)), expected, atol=1e-6)


def test_both_kinds_go_through_a_study(cohort):
    models = {"bayes": on_log_variance(GaussianNB()), "embedding": on_log_variance(PCA(4))}
    assert (run_study(cohort, models, resamples=10).summary["eer"] < 0.4).all()


def test_unsuitable_estimators_are_named(enrolment):
    with pytest.raises(InputError, match="needs fit, and one of decision_function"):
        as_authenticator(LinearRegression()).fit(enrolment)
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
