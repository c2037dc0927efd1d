import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eegauth_lib.features import (
    approximate_entropy,
    entropies,
    log_energy_entropy,
    reference,
    sample_entropy,
    shannon_entropy,
)


# Around the 64 runs of a word, and past the length at which antropy changes method.
@pytest.mark.parametrize("n_times", [8, 63, 64, 65, 66, 67, 128, 640, 5001])
def test_entropies_match_antropy(n_times):
    rng = np.random.default_rng(n_times)
    noise = rng.normal(size=n_times)
    signals = [
        noise,
        1e4 + noise.cumsum(),
        np.round(3 * noise),  # ties and zeros
        rng.standard_cauchy(n_times),  # nearly everything matches
        np.sin(np.arange(n_times) / 7),
    ]
    expected = [reference.entropies(signal) for signal in signals]
    assert_allclose(entropies(signals), expected, rtol=1e-9, atol=1e-12)


def test_energy_entropies_leave_out_zero_samples():
    signal = [0, 2, 0, -3, 0, 0, 0, 0]
    assert shannon_entropy(signal) == pytest.approx(-4 * np.log(4) - 9 * np.log(9))
    assert log_energy_entropy(signal) == pytest.approx(np.log(36))


def test_uniform_noise_has_the_entropy_of_its_chance_of_a_match():
    signal = np.random.default_rng(0).uniform(size=20_000)
    chance = 1 - (1 - 0.15 * signal.std()) ** 2
    assert sample_entropy(signal) == pytest.approx(-np.log(chance), rel=0.005)


def test_a_periodic_signal_is_fully_predictable():
    signal = np.tile([1.0, 5.0, 2.0], 100)
    assert sample_entropy(signal) == 0
    assert approximate_entropy(signal) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("signal", [np.arange(10), [0, 1, 2, 0, 1, 3, 4, 5, 6, 7]])
def test_without_matches_sample_entropy_is_its_upper_bound(signal):
    """antropy gives NaN for the first, where no two samples match, and inf for the second."""
    assert sample_entropy(signal) == pytest.approx(np.log(8 * 7 / 2))


@pytest.mark.parametrize("level", [0.0, 0.1, 4200.3])
def test_a_constant_is_fully_predictable(level):
    assert_array_equal(entropies(np.full(333, level))[2:], 0)


def test_entropy_property_matches_ignore_gain_and_offset(eeg_like):
    signals = eeg_like(23, 300)
    assert_allclose(entropies(7 - 1e6 * signals)[:, 2:], entropies(signals)[:, 2:])
