"""Files as each release wrote them still open, and still give the scores that they gave."""

import json
from pathlib import Path

import numpy as np
import pytest

from eegauth_lib import load_authenticator

FORMAT_1 = Path(__file__).with_name("format-1")


def simulated_trials(seed, n_people=4):
    """Three trials each of drifting noise. RandomState's stream is frozen for all time."""
    people = np.repeat(np.arange(n_people), 3)
    noise = np.random.RandomState(seed).standard_normal((len(people), 2, 256))
    return 1e-6 * (noise.cumsum(-1) + noise * people[:, None, None]), people


@pytest.mark.filterwarnings("ignore:Too few people")
@pytest.mark.parametrize("name", ["vubm", "vubm-entropy", "cnn"])
def test_format_1(name):
    auth = load_authenticator(FORMAT_1 / f"{name}.auth")
    expected = json.loads((FORMAT_1 / "expected.json").read_text())[name]
    assert auth.threshold_ == expected["threshold"]
    scores = auth.decision_function(simulated_trials(seed=1)[0][::3])
    np.testing.assert_allclose(scores, expected["scores"], atol=1e-3)
    if auth.can_enrol:
        X, people = simulated_trials(seed=2, n_people=5)
        assert list(auth.enrol(X[-3:], people[-3:]).remove(0).classes_) == [1, 2, 3, 4]
