"""The background models with one part taken out."""

from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from eegauth_lib import make_authenticator
from eegauth_lib.models import Authenticator, Mixture, VariationalUBM


class WithoutPool(VariationalUBM):
    """The claimed person's bound alone is the score."""

    def log_ratio(self, z: np.ndarray, templates: Mixture, in_pool: np.ndarray) -> np.ndarray:
        return -templates.bound(z, self.precision)


def ablations(name: str) -> dict[str, Authenticator]:
    def variant(**changes: Any) -> Authenticator:
        return make_authenticator(name, **changes)

    return {
        "Whole model": variant(),
        "Front end alone": variant(scorer=FunctionTransformer()),  # scored by cosine
        "No trained encoder": variant(noise=1e3),  # which drowns what training would find
        "One round Gaussian": variant(n_components=1, n_own_axes=0),
        "No pool": variant(scorer=WithoutPool(**variant().scorer.get_params())),
    }
