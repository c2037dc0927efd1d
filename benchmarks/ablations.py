"""The background models with one stage taken out."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from eegauth_lib.models import fit_mixtures
from eegauth_lib.models.calibration import Scorer
from eegauth_lib.models.neural import run_module
from eegauth_lib.models.vubm import BackgroundModel, CovarianceVUBM, EntropyVUBM

N_COMPONENTS = 32


class _ProjectionAlone(BackgroundModel):
    """The claimed person's coordinate is the score."""

    def _train(self, features: np.ndarray, names: np.ndarray) -> Scorer:  # type: ignore[override]
        return super()._train(features, names).project


class _VariationalAlone(BackgroundModel):
    """Whitened principal components of unit length stand in for the projection."""

    def _train(self, features: np.ndarray, names: np.ndarray) -> Scorer:  # type: ignore[override]
        people = np.unique_inverse(names).inverse_indices
        reference, vectorise = self.fit_reference(features), self.vectorise
        pca = PCA(N_COMPONENTS, whiten=True, random_state=0)
        inputs = normalize(pca.fit_transform(vectorise(features, reference)))
        mixtures, _ = fit_mixtures(inputs, people, **self._training_options())
        return lambda new: run_module(mixtures, normalize(pca.transform(vectorise(new, reference))))


class _EntropyVariational(_VariationalAlone, EntropyVUBM): ...


class _EntropyProjection(_ProjectionAlone, EntropyVUBM): ...


class _CovarianceVariational(_VariationalAlone, CovarianceVUBM): ...


class _CovarianceProjection(_ProjectionAlone, CovarianceVUBM): ...


ABLATIONS = {
    "40 features, variational": _EntropyVariational(),
    "40 features, projection": _EntropyProjection(),
    "40 features, both": EntropyVUBM(),
    "Covariances, variational": _CovarianceVariational(),
    "Covariances, projection": _CovarianceProjection(),
    "Covariances, both": CovarianceVUBM(),
}
