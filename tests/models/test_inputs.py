import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError, make_authenticator


def test_trials_of_unequal_length_are_refused():
    with pytest.raises(InputError, match="differ in shape"):
        make_authenticator(sfreq=160).fit([np.ones((2, 640)), np.ones((2, 639))], ["a", "b"])


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_missing_labels_are_refused(dtype):
    auth, X = make_authenticator(sfreq=160), np.ones((3, 2, 640))
    labels = pd.Series(["a", None, "b"], dtype=dtype)
    with pytest.raises(InputError, match="a person's name for each"):
        auth.fit(X, labels)
    with pytest.raises(InputError, match="no run in groups"):
        auth.fit(X, ["a", "a", "b"], labels)
