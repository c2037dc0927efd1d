"""What a user could pick instead: two plain pipelines from pyRiemann and scikit-learn."""

import numpy as np
from pyriemann.tangentspace import TangentSpace
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ..features.baselines import power_and_autocorrelation, sample_covariances
from .authenticator import Authenticator, Extractor
from .calibration import Scorer
from .estimators import fit_estimator


class TangentLR(Authenticator):
    """The Riemannian tangent space, then a balanced logistic regression per person."""

    name = "tangent-lr"
    feature = "sample-covariance"

    def _extractor(self) -> Extractor:
        return sample_covariances

    def _train(self, features: np.ndarray, names: np.ndarray) -> Scorer:
        per_person = OneVsRestClassifier(LogisticRegression(class_weight="balanced", max_iter=1000))
        pipeline = make_pipeline(TangentSpace(), per_person)
        return fit_estimator(pipeline, features, names, self.random_state)


class PsdSVM(Authenticator):
    """NeuroIDBench's shallow recipe: band powers, then a balanced RBF SVM per person."""

    name = "psd-svm"
    feature = "power"

    def _extractor(self) -> Extractor:
        return power_and_autocorrelation

    def _train(self, features: np.ndarray, names: np.ndarray) -> Scorer:
        per_person = OneVsRestClassifier(SVC(class_weight="balanced"))
        pipeline = make_pipeline(StandardScaler(), per_person)
        return fit_estimator(pipeline, features, names, self.random_state)
