import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eegauth_lib import InputError
from eegauth_lib.features import FEATURE_NAMES, feature_matrix, reference


@pytest.mark.parametrize(("sfreq", "n_times"), [(160, 640), (128, 128), (1000, 1000)])
def test_features_match_the_libraries(eeg_like, sfreq, n_times):
    X = eeg_like(2, 3, n_times, sfreq=sfreq)
    assert_allclose(feature_matrix(X, sfreq), reference.feature_matrix(X, sfreq), rtol=1e-6)


@pytest.mark.parametrize("filtered", [True, False])
@pytest.mark.parametrize("cohort", ["eegmmidb", "imagined-words", "muse", "multi-day"])
def test_real_signals_agree_with_the_libraries(real_data, cohort, filtered):
    files = sorted(p for p in (real_data / cohort).rglob("*") if p.suffix in {".edf", ".fif"})
    rng = np.random.default_rng(0)
    agree = []
    for file in rng.choice(files, 5, replace=False):
        raw = mne.io.read_raw(file, verbose="error")
        raw.pick(rng.choice(raw.ch_names, 2, replace=False)).load_data(verbose="error")
        if filtered:
            raw.filter(1, 50, verbose="error")
        sfreq = raw.info["sfreq"]
        X = raw.get_data(tmin=2, tmax=6)[np.newaxis]
        expected = reference.feature_matrix(X, sfreq)
        agree.append(np.isclose(feature_matrix(X, sfreq), expected, rtol=1e-6, atol=0))
    assert np.array(agree)[..., :20].mean() >= 0.99
    assert np.array(agree)[..., 20:].all()


def test_the_names_follow_the_columns():
    """A 10 Hz tone of 20 µV is its own first IMF, and has no other."""
    tone = 20 * np.sin(2 * np.pi * 10 * np.arange(640) / 160 + 1)
    values = feature_matrix(1e-6 * tone.reshape(1, 1, -1), 160)[0, 0]
    features = dict(zip(FEATURE_NAMES, values, strict=True))
    assert features["imf1_log_energy"] == pytest.approx(np.log(tone**2).sum())
    assert features["imf1_shannon"] == pytest.approx(-(tone**2 * np.log(tone**2)).sum())
    assert max(FEATURE_NAMES[20:], key=features.get) == "power_9.1-11.0Hz"
    assert not values[4:20].any()


def test_a_silent_channel_has_zeros():
    assert_array_equal(feature_matrix(np.zeros((1, 2, 640)), 160), np.zeros((1, 2, 40)))


@pytest.mark.parametrize("scale", [1e-310, 1e-165, 1e-5, 1e80])
@pytest.mark.parametrize("n_times", [8, 9, 127, 640])
def test_features_property_always_finite(n_times, scale):
    t = np.arange(n_times)
    noise = np.random.default_rng(0).normal(size=n_times)
    signals = [
        np.ones(n_times),
        1 + 1e-16 * noise,
        t,
        t % 2,
        t // 3 % 2,
        t == 4,
        np.clip(noise, -0.1, 0.1),
        noise * (t < n_times // 2),
        noise * 0.3**t,
    ]
    assert np.isfinite(feature_matrix(scale * np.array([signals]), 160)).all()


def test_features_property_a_signal_ignores_its_neighbours(eeg_like):
    X = eeg_like(7, 5, 640)
    features = feature_matrix(X, 160)
    assert_allclose(feature_matrix(X[::-1, ::-1], 160)[::-1, ::-1], features, rtol=1e-12)
    assert_allclose(feature_matrix(X[3:4, 2:3], 160), features[3:4, 2:3], rtol=1e-12)


def test_any_layout_and_precision_is_read_and_left_unchanged(eeg_like):
    strided = np.asfortranarray(eeg_like(2, 3, 640).astype(np.float32))[..., ::2]
    strided.flags.writeable = False
    plain = np.array(strided, np.float64, order="C")
    expected = feature_matrix(plain, 160)
    assert_array_equal(plain, strided)
    assert_array_equal(feature_matrix(strided, 160), expected)
    assert_array_equal(feature_matrix(plain.tolist(), 160), expected)


def test_no_trials_give_no_rows():
    assert feature_matrix(np.empty((0, 4, 640)), 160).shape == (0, 4, 40)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e200])
def test_non_finite_input_is_refused(eeg_like, bad, threads):
    X = eeg_like(9, 4, 640)
    X[-1, -1, 100] = bad
    with pytest.raises(InputError, match="non-finite"):
        feature_matrix(X, 160, threads=threads)


@pytest.mark.parametrize(
    ("shape", "message"),
    [((4, 640), "n_trials"), ((1, 640, 4), "last axis"), ((1, 1, 2**20 + 1), "trial length")],
)
def test_a_wrong_shape_is_refused(shape, message):
    with pytest.raises(InputError, match=message):
        feature_matrix(np.zeros(shape), 160)
