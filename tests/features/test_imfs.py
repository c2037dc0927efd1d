import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eegauth_lib import InputError
from eegauth_lib.features import emd, first_imfs, reference


def assert_matches_pyemd(signal):
    ours, theirs = emd(signal), reference.emd(signal)
    assert ours.shape == theirs.shape
    assert_allclose(ours, theirs, rtol=0, atol=1e-9 * signal.std())


@pytest.mark.parametrize("n_times", [640, 641, 5000])
def test_imfs_match_pyemd(eeg_like, n_times):
    assert_matches_pyemd(eeg_like(n_times))


def test_short_signals_match_pyemd():
    """These reach every mirroring rule, and splines of three and four knots."""
    rng = np.random.default_rng(0)
    for n_times in rng.integers(8, 80, size=200):
        assert_matches_pyemd(rng.normal(size=n_times).cumsum())


def test_flat_tops_match_pyemd(eeg_like):
    """A converter's steps make plateaus, which also fall on the first samples and the last."""
    signals = np.round(eeg_like(60, 200) / 4e-6)
    for row, signal in enumerate(signals):
        start = (0, 1, 198)[row % 3]
        signal[start : start + 2 + row % 2] = signal[start]
        expected = reference.emd(signal, max_imfs=1)
        assert_allclose(emd(signal, max_imfs=1), expected, rtol=0, atol=1e-9)


def test_two_tones_are_separated():
    t = np.arange(1000) / 250
    fast, slow = np.sin(2 * np.pi * 21 * t), np.sin(2 * np.pi * 3 * t)
    imfs = emd(fast + slow)
    assert_allclose(imfs[:2, 200:-200], [fast[200:-200], slow[200:-200]], atol=0.05)


@pytest.mark.parametrize("factor", [1e-30, -1.0, 1e6])
def test_emd_property_scaling_the_signal_scales_the_imfs(eeg_like, factor):
    signal = eeg_like(640)
    assert_allclose(emd(factor * signal) / factor, emd(signal), rtol=0, atol=1e-15)


def test_emd_property_a_cap_changes_no_imf(eeg_like):
    for signal in eeg_like(100, 160):
        assert_array_equal(emd(signal, max_imfs=4), emd(signal)[:4])


def test_the_residue_is_no_imf():
    t = np.linspace(0, 1, 400)
    tone, trend = np.sin(2 * np.pi * 20 * t), 5 * t
    imfs = emd(tone + trend)
    assert_allclose((tone + trend - imfs.sum(axis=0))[80:-80], trend[80:-80], atol=0.1)


@pytest.mark.parametrize("signal", [np.zeros(99), np.full(99, 0.1), np.arange(99), np.hanning(99)])
def test_a_signal_that_does_not_oscillate_has_no_imfs(signal):
    assert emd(signal).shape == (0, 99)


def test_missing_imfs_are_zeros(eeg_like):
    signals = eeg_like(2, 3, 40)
    imfs, found = first_imfs(signals), emd(signals[1, 2])
    assert imfs.shape == (2, 3, 5, 40)
    assert 0 < len(found) < 5
    assert_array_equal(imfs[1, 2, : len(found)], found)
    assert not imfs[1, 2, len(found) :].any()


def test_emd_takes_one_signal():
    with pytest.raises(InputError, match="first_imfs"):
        emd(np.ones((2, 100)))
