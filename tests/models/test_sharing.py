"""A fit leaves the other cores to whoever shares the machine, and the caller's settings alone."""

import numpy as np
import torch
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_info, threadpool_limits

from eegauth_lib.models import as_authenticator, fit_network


def threads():
    return {torch.get_num_threads(), *(pool["num_threads"] for pool in threadpool_info())}


def test_fits_run_on_one_thread_and_put_the_limits_back():
    seen, rng = set(), np.random.default_rng(0)

    class Spy(BaseEstimator):
        def fit(self, X, y):
            seen.update(threads())
            return self

        def transform(self, X):
            return X.std(axis=-1)

    X, people = 1e-5 * rng.normal(size=(12, 3, 320)).cumsum(axis=-1), np.arange(12) % 2
    with threadpool_limits(2):
        before = threads()
        as_authenticator(Spy()).set_params(sfreq=160, target_far=None).fit(X, people)
        fit_network(X[..., :40], people, epochs=1, after_epoch=lambda _: seen.update(threads()))
        assert 2 in before and threads() == before and seen == {1}
