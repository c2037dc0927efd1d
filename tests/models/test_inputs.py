import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError
from eegauth_lib.models._enrolment.inputs import checked_labels, checked_signal


def test_trials_of_unequal_length_are_refused():
    with pytest.raises(InputError, match="differ in shape"):
        checked_signal([np.ones((2, 640)), np.ones((2, 639))])


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_missing_labels_are_refused(dtype):
    labels = pd.Series(["a", None, "b"], dtype=dtype)
    with pytest.raises(InputError, match="a person's name for each"):
        checked_labels(None, labels, None, 3)
    with pytest.raises(InputError, match="no run in groups"):
        checked_labels(None, ["a", "a", "b"], labels, 3)
