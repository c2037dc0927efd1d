import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from eegauth_lib import InputError, load_trials, read_recording, run_study
from eegauth_lib.study.duplicates import SAME_WITHIN, fingerprint, refuse_identical_trials


@pytest.fixture
def folder(small_folder, tmp_path):
    return shutil.copytree(small_folder, tmp_path / "copy")


@pytest.mark.parametrize("copy", ["sim02_day1_run2.edf", "sim01_day1_run2.edf"])
def test_a_file_under_two_names_or_across_the_split_is_caught(folder, copy):
    shutil.copy(folder / "sim01_day1_run1.edf", folder / copy)
    with pytest.raises(InputError, match=f"identical.*sim01_day1_run1.edf.* and {copy}"):
        run_study(folder, "psd-svm")


def test_a_copy_in_another_format_rate_and_gain_is_caught(folder):
    raw = read_recording(folder / "sim01_day1_run1.edf").resample(250, verbose="error")
    raw.apply_function(lambda x: 2 * x).save(folder / "copy_raw.fif", verbose="error")
    table = folder / "recordings.csv"
    table.write_text(table.read_text().replace("sim02_day1_run2.edf", "copy_raw.fif"))
    with pytest.raises(InputError, match=r"identical.*sim01_day1_run1.edf.* and copy_raw.fif"):
        run_study(folder, "psd-svm")


def test_a_single_repeated_trial_of_an_array_is_caught(small_trials):
    X = small_trials.X.copy()
    X[19] = X[0].astype(np.float32)
    trials = load_trials(X, subject=small_trials.table["subject"], sfreq=small_trials.sfreq)
    with pytest.raises(InputError, match=r"2 trials are identical.*twice in sim01"):
        run_study(trials, "psd-svm")


@pytest.mark.parametrize("shape", [(4, 640), (1, 160), (1, 40)])
def test_shared_hum_and_rhythm_do_not_make_trials_the_same(shape):
    times = np.arange(shape[1]) / 160
    shared = 30 * np.sin(2 * np.pi * 50 * times) + 10 * np.sin(2 * np.pi * 10 * times)
    X = shared + np.random.default_rng(0).standard_normal((1000, *shape))
    assert pdist(fingerprint(X, 160)).min() > 2 * SAME_WITHIN


def test_trials_with_nothing_in_the_band_are_no_duplicates(small_trials):
    spectra = np.fft.rfft(small_trials.X[:, :1])
    spectra[..., : 30 * 4] = 0
    prints = fingerprint(np.fft.irfft(spectra), small_trials.sfreq)
    assert not prints.any()


def test_flat_trials_are_no_duplicates(small_trials):
    flat = replace(
        small_trials, X=small_trials.X * (np.arange(len(small_trials)) > 5)[:, None, None]
    )
    prints = fingerprint(flat.X, flat.sfreq)
    refuse_identical_trials(prints, flat.table)
    prints[7] = prints[30]
    with pytest.raises(InputError, match=r"^2 trials.*sim01.* and sim02"):
        refuse_identical_trials(prints, flat.table)


@pytest.mark.parametrize("cohort", ["imagined-words", "multi-day"])
def test_real_trials_with_large_offsets_and_hum_are_far_apart(real_data, cohort):
    trials = load_trials(real_data / cohort, max_people=4, remove_mains=False)
    assert pdist(fingerprint(trials.X, trials.sfreq)).min() > 2 * SAME_WITHIN
