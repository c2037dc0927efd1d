import numpy as np
import pytest
from pyriemann.tangentspace import tangent_space
from scipy import signal

from eegauth_lib.features import covariance
from eegauth_lib.features.baselines import power_and_autocorrelation
from eegauth_lib.features.quality_indices import quality_indices


def noise(*shape):
    return np.random.default_rng(0).normal(0, 1e-5, shape)


@pytest.mark.parametrize(("n_channels", "band", "edges"), [(3, 2, (8, 10)), (33, 1, (8, 13))])
def test_band_covariances_match_scipys_cross_spectra(n_channels, band, edges):
    X = noise(1, n_channels, 640)
    x = 1e6 * (X[0] - X[0].mean(axis=1, keepdims=True))
    _, csd = signal.csd(x[None], x[:, None], 160, nperseg=160, noverlap=120, detrend=False)
    expected = csd[..., slice(*edges)].mean(axis=-1)
    matrix = covariance.unpack(covariance.band_covariances(X, 160))[0, band]
    np.testing.assert_allclose(matrix, expected if n_channels == 3 else expected.real, atol=1e-5)


def test_tangent_vectors_keep_pyriemanns_distances():
    packed = covariance.band_covariances(noise(6, 33, 1600), 160)[:, -1:]
    whitener = covariance.reference_whitener(packed)
    reference = np.linalg.inv(whitener[0] @ whitener[0])
    theirs = tangent_space(covariance.unpack(packed[:, 0]), reference)
    ours = covariance.tangent_vectors(packed, whitener)
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=0.02)


def test_two_of_the_views_ignore_each_electrodes_gain():
    X = noise(3, 4, 1600)
    X[:, 1:] += X[:, :-1]
    plain, louder = (
        covariance.unpack(covariance.covariance_views(covariance.band_covariances(each, 160)))
        for each in (X, X * np.array([1, 2, 0.7, 1])[:, None])
    )
    np.testing.assert_allclose(plain[:, 18:], louder[:, 18:], atol=2e-3)
    own_mean = [np.linalg.eigvalsh(each[:, 9:18]) for each in (plain, louder)]
    np.testing.assert_allclose(*own_mean, rtol=0.05)
    assert not np.allclose(plain[:, :9], louder[:, :9], rtol=0.5)


def test_a_dead_or_repeated_channel_leaves_the_vectors_finite():
    X = noise(4, 4, 640)
    X[:, 0], X[:, 1] = 0, X[:, 2]
    packed = covariance.covariance_views(covariance.band_covariances(X, 160))
    vectors = covariance.tangent_vectors(packed, covariance.reference_whitener(packed))
    assert np.isfinite(vectors).all()


@pytest.mark.parametrize("sfreq", [128, 250, 1000])
@pytest.mark.parametrize(("n_channels", "seconds"), [(1, 4), (2, 1), (2, 4), (4, 2), (14, 20)])
def test_white_noise_has_no_colour(n_channels, seconds, sfreq):
    amplitude, colour, *_ = quality_indices(noise(50, n_channels, seconds * sfreq), sfreq).T
    assert np.median(amplitude) == pytest.approx(1, abs=0.03)  # 10 µV
    assert colour.max() < 0


def test_baseline_features_of_a_tone():
    tone = 1e-5 * np.sin(2 * np.pi * 20 * np.arange(640) / 160)
    features = power_and_autocorrelation(tone[None, None], 160)[0]
    assert np.exp(features[:4]) == pytest.approx([0, 0, 50, 0], abs=1e-6)
    assert features[4] == pytest.approx(np.cos(2 * np.pi * 20 / 160), abs=0.01)
