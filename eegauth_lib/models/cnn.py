"""The neural-network authenticator of Barayeu et al., on the 40 features of each channel."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from .. import features as feature_library
from .authenticator import Extractor
from .network import InceptionNetwork, fit_network
from .neural import NeuralAuthenticator, load_module, module_to_arrays, run_module
from .storage import Arrays


@dataclass
class NetworkScorer:
    network: InceptionNetwork

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return run_module(self.network, features)


class CNN(NeuralAuthenticator):
    """The score is the logit of the claimed person's output, so 0 is a probability of 0.5."""

    name = "cnn"
    feature = "entropy"

    def _extractor(self) -> Extractor:
        return feature_library.feature_matrix

    def _train(self, features: np.ndarray, names: np.ndarray) -> NetworkScorer:
        people = np.unique_inverse(names).inverse_indices
        return NetworkScorer(fit_network(features, people, **self._training_options()))

    def scorer_to_arrays(self) -> Arrays:
        return module_to_arrays(cast(NetworkScorer, self.scorer_).network)

    def scorer_from_arrays(self, arrays: Arrays) -> NetworkScorer:
        n_channels, n_features = arrays["low"].shape
        network = InceptionNetwork(n_channels, n_features, len(self.classes_))
        load_module(network, arrays)
        return NetworkScorer(network)
