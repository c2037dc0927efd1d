"""Feature steps. `extractor` learns nothing, so studies cache it; `fit` never sees a name."""

from collections.abc import Callable
from importlib import import_module

import numpy as np
from sklearn.base import BaseEstimator

from ..constants import SIGNAL
from ..errors import refuse_unknown
from ..features.covariance import covariance_views, reference_whitener, tangent_vectors

Extractor = Callable[[np.ndarray, float], np.ndarray]

#: In modules that are imported on first use, since some are slow to load.
_EXTRACTORS = {
    "covariance": ("covariance", "band_covariances"),
    "entropy": ("matrix", "feature_matrix"),
    "power": ("baselines", "power_and_autocorrelation"),
    "sample-covariance": ("baselines", "sample_covariances"),
}


def signal(X: np.ndarray, sfreq: float) -> np.ndarray:
    return X


class Features(BaseEstimator):
    """Hands the scorer one kind of feature as it is. A study takes it from the cache.

    Parameters
    ----------
    kind
        "entropy" for the first paper's (n_trials, n_channels, 40), "covariance" for each band's
        packed matrix, "sample-covariance" for one matrix, or "power" for band powers and
        autocorrelations. By default the trials themselves.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> models.Authenticator(models.Features("power"), SVC()).fit(trials).classes_.shape
    (8,)
    """

    def __init__(self, kind: str = SIGNAL) -> None:
        self.kind = kind

    @property
    def extractor(self) -> Extractor:
        if self.kind == SIGNAL:
            return signal
        refuse_unknown([self.kind], _EXTRACTORS)
        module, function = _EXTRACTORS[self.kind]
        return getattr(import_module(f"..features.{module}", __package__), function)

    def fit_transform(self, values: np.ndarray) -> np.ndarray:
        return values

    def transform(self, values: np.ndarray) -> np.ndarray:
        return values


class Vectors(Features):
    """The background models' front end: a centred vector for each trial.

    Covariances become tangent vectors at their mean. The 40 features are compressed, entropies by
    arcsinh and powers by the logarithm, and standardised.

    Parameters
    ----------
    kind
        What ``extractor(X, sfreq)`` computes from trials: "covariance" for each band's matrix, or
        "entropy" for the 40 features.
    squash
        At the end, tanh levels off beyond this many times the typical deviation, so that no
        feature, a loose electrode's say, outvotes the others.

    Attributes
    ----------
    reference_ : ndarray
        What whitens the mean covariances, or each of the 40 features' SD on each channel.
    centre_ : ndarray
        (n_features,): the mean vector.
    spread_ : float
        The typical deviation from it.

    Examples
    --------
    >>> front_end = models.Vectors("entropy")
    >>> front_end.fit_transform(front_end.extractor(trials.X[:10], trials.sfreq)).shape
    (10, 160)
    """

    def __init__(self, kind: str = "covariance", squash: float = 1.4) -> None:
        self.kind = kind
        self.squash = squash

    def fit_transform(self, values: np.ndarray) -> np.ndarray:
        """Learn the centre and the scale from these trials, and `transform` them.

        Parameters
        ----------
        values
            What ``extractor(X, sfreq)`` gives.
        """
        values = self._prepare(values)
        if self.kind == "covariance":
            self.reference_ = reference_whitener(values)
        else:
            self.reference_ = values.std(axis=0) + 1e-6
        vectors = self._refer(values)
        self.centre_ = vectors.mean(axis=0)
        vectors -= self.centre_
        self.spread_ = np.sqrt(np.vecdot(vectors, vectors).mean() / vectors.shape[1] + 1e-12)
        return self._squash(vectors)

    def transform(self, values: np.ndarray) -> np.ndarray:
        """Vectors (n_trials, n_features), with every entry between -1 and 1.

        Parameters
        ----------
        values
            What ``extractor(X, sfreq)`` gives.
        """
        return self._squash(self._refer(self._prepare(values)) - self.centre_)

    def _prepare(self, values: np.ndarray) -> np.ndarray:
        if self.kind == "covariance":
            return covariance_views(values)
        entropies, powers = np.split(values, 2, axis=-1)
        return np.concatenate([np.arcsinh(entropies), np.log(powers + 1e-6)], axis=-1)

    def _refer(self, values: np.ndarray) -> np.ndarray:
        if self.kind == "covariance":
            return tangent_vectors(values, self.reference_)
        return (values / self.reference_).reshape(len(values), -1).astype(np.float32)

    def _squash(self, vectors: np.ndarray) -> np.ndarray:
        vectors /= self.squash * self.spread_
        return np.tanh(vectors, out=vectors)
