"""A misspelt keyword is answered with the nearest name, by the function that the user called."""

import numpy as np
import pytest
from sklearn.svm import SVC

from eegauth_lib import (
    InputError,
    fit_background,
    load_trials,
    make_authenticator,
    run_study,
    sweep,
)
from eegauth_lib.models import Features, as_authenticator

X = np.zeros((4, 2, 640))


@pytest.mark.parametrize(
    ("call", "nearest"),
    [
        (lambda: load_trials("simulated", subject="1"), "subjects"),
        (lambda: load_trials("simulated", t_min=-0.2), "tmin"),
        (lambda: load_trials(X, sfreq=160, subjects="ada"), "subject"),
        (lambda: run_study("simulated", model="vubm"), "models"),
        (lambda: run_study("simulated", n_jobs=1), "jobs"),
        (lambda: run_study("simulated", Channels="Cz"), "channels"),
        (lambda: run_study(load_trials("simulated", subjects="1"), far=0.05), "target_far"),
        (lambda: sweep("simulated", "seed", [0, 1], protocl="paper"), "protocol"),
        (lambda: make_authenticator(n_component=2), "n_components"),
        (lambda: as_authenticator(SVC(), targetfar=0.05), "target_far"),
        (lambda: Features("entropies").extractor, "entropy"),
        (lambda: fit_background(X, freq=160), "sfreq"),
    ],
)
def test_an_unknown_keyword_gets_the_nearest_name(call, nearest):
    with pytest.raises(InputError, match=f"The nearest is '{nearest}'"):
        call()


def test_trials_that_are_cut_cannot_be_prepared():
    with pytest.raises(InputError, match="prepare is for whole recordings"):
        load_trials(X, sfreq=160, prepare=print)
