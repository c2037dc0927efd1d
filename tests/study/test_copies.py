import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from eegauth_lib import InputError, load_trials, make_authenticator, read_recording, run_study
from eegauth_lib.constants import BAND
from eegauth_lib.preprocessing.duplicates import excerpts, refuse_filtered_copies
from eegauth_lib.preprocessing.fingerprints import fingerprint, repeats


@pytest.fixture
def folder(small_folder, tmp_path):
    return shutil.copytree(small_folder, tmp_path / "copy")


def repeats_in(trials):
    marks = fingerprint(trials.X, trials.sfreq, trials.preprocessing.band)
    return repeats(marks, *(trials.table[name].to_numpy() for name in ("recording", "onset")))


@pytest.mark.parametrize("copy", ["sim02_day1_run2.edf", "sim01_day1_run2.edf"])
def test_a_file_under_two_names_or_across_the_split_is_caught(folder, copy):
    shutil.copy(folder / "sim01_day1_run1.edf", folder / copy)
    with pytest.raises(InputError, match=f"identical.*sim01_day1_run1.edf.* and {copy}"):
        run_study(folder, "psd-svm")


def spliced(raw, other):
    other[:, 1000:2000] = raw.get_data()[:, 2323:3323]
    return other


DISGUISES = {
    "one sample less": lambda raw, _: raw.crop(1 / 160),
    "half a trial less": lambda raw, _: raw.crop(2.01),
    "another rate": lambda raw, _: raw.crop(0.3).resample(250, verbose="error"),
    "gains and offsets": lambda raw, _: raw.apply_function(
        lambda x: x * [[-2], [-0.5], [-1], [-3]] + 0.01, channel_wise=False
    ),
    "whole microvolts": lambda raw, _: raw.crop(0.7).apply_function(lambda x: x.round(6)),
    "average reference": lambda raw, _: raw.crop(1.1).set_eeg_reference(verbose="error"),
    "six seconds": spliced,
}


@pytest.mark.parametrize(
    ("disguise", "options"),
    [
        *((name, {}) for name in DISGUISES),
        ("half a trial less", {"band": (8, 13)}),
        ("one sample less", {"band": (1, 4)}),
        ("another rate", {"band": (30, 45)}),
        ("half a trial less", {"trial_seconds": 1}),
        ("one sample less", {"channels": "C3"}),
    ],
)
def test_a_disguised_copy_is_caught(folder, disguise, options):
    raws = (read_recording(folder / f"sim01_day1_run{run}.edf") for run in (1, 2))
    DISGUISES[disguise](*raws).save(folder / "copy_raw.fif", verbose="error")
    table = folder / "recordings.csv"
    table.write_text(table.read_text().replace("sim01_day1_run2.edf", "copy_raw.fif"))
    with pytest.raises(InputError, match=r"identical.*sim01_day1_run1.edf.* and copy_raw.fif"):
        run_study(folder, "psd-svm", events=(), jobs=1, **options)


def butterworth(low, high):
    sections = signal.butter(4, [low, high], "bandpass", fs=160, output="sos")
    return lambda raw: raw.apply_function(lambda x: signal.sosfilt(sections, x - x[0]))


def without_its_first_component(raw):
    strongest = np.linalg.eigh(np.cov(raw.get_data())).eigenvectors[:, -1:]
    return raw.apply_function(lambda X: X - strongest @ strongest.T @ X, channel_wise=False)


FILTERS = {
    "causal 5-50 Hz": butterworth(5, 50),
    "causal alpha": butterworth(8, 13),
    "cropped and filtered": lambda raw: butterworth(5, 50)(raw.crop(1.37)),
    "delayed by a long kernel": lambda raw: raw.apply_function(
        lambda x: signal.lfilter(signal.firwin(401, [4, 20], fs=160, pass_zero=False), 1, x - x[0])
    ),
    "cleaned": without_its_first_component,
    "cleaned, filtered, resampled": lambda raw: butterworth(3, 40)(
        without_its_first_component(raw)
    ).resample(250, verbose="error"),
}


@pytest.mark.parametrize("name", FILTERS)
def test_a_filtered_or_cleaned_copy_is_no_later_run(folder, name):
    copy = FILTERS[name](read_recording(folder / "sim01_day1_run1.edf").load_data())
    copy.save(folder / "copy_raw.fif", verbose="error")
    table = folder / "recordings.csv"
    table.write_text(table.read_text().replace("sim01_day1_run2.edf", "copy_raw.fif"))
    with pytest.raises(InputError, match="duplicates") as refusal:
        run_study(folder, "psd-svm", events=(), jobs=1)
    assert "sim01_day1_run1.edf" in str(refusal.value) and "copy_raw.fif" in str(refusal.value)
    with pytest.raises(InputError, match="duplicates"):
        make_authenticator(target_far=None).fit(load_trials(folder, events=()))


@pytest.mark.parametrize("shared", ["evoked response", "flicker", "pulses"])
def test_runs_that_share_their_stimuli_are_no_filtered_copies(small_trials, shared):
    times = np.arange(640) / 160
    microvolts = {
        "evoked response": 30 * np.exp(-(((times - 0.3) / 0.05) ** 2)),
        "flicker": sum(10 * np.sin(2 * np.pi * hertz * times) for hertz in range(6, 49, 6)),
        "pulses": 500 * (np.arange(640) % 160 < 2),
    }
    X = small_trials.X + 1e-6 * microvolts[shared]
    trials = replace(small_trials, table=small_trials.table.assign(onset=np.arange(120) % 10 * 4.0))
    refuse_filtered_copies(excerpts(X, 160, BAND), trials, people=np.zeros(120))


@pytest.mark.parametrize("place", [1, 19])
def test_a_single_repeated_trial_of_an_array_is_caught(small_trials, place):
    X = small_trials.X.copy()
    X[place] = X[0].astype(np.float32)
    trials = load_trials(X, subject=small_trials.table["subject"], sfreq=small_trials.sfreq)
    with pytest.raises(InputError, match=r"2 trials are identical.*twice in sim01"):
        run_study(trials, "psd-svm")


def test_sliding_windows_may_overlap_but_not_across_a_split(small_cohort):
    recordings = small_cohort.recordings()
    windows = [
        r.read().get_data()[:, at : at + 640] for r in recordings for at in range(0, 3200, 320)
    ]
    labels = {
        "subject": np.repeat([recording.person for recording in recordings], 10),
        "run": np.repeat([recording.run for recording in recordings], 10),
    }
    trials = load_trials(np.array(windows), sfreq=160, **labels)
    assert run_study(trials, "psd-svm", resamples=10).info["gap"] == "minutes"
    with pytest.raises(InputError, match="overlap"):
        run_study(trials, "psd-svm", protocol="paper")


@pytest.mark.parametrize("noise", [0, 0.01, 1])
@pytest.mark.parametrize("shape", [(4, 640), (1, 160)])
def test_shared_hum_rhythm_and_clicks_make_no_copy(shape, noise):
    times = np.arange(shape[1]) / 160
    shared = 30 * np.sin(2 * np.pi * 50 * times) + 10 * np.sin(2 * np.pi * 10 * times)
    rng = np.random.default_rng(0)
    X = shared + noise * rng.standard_normal((1000, *shape))
    if noise == 1:
        X[np.arange(1000), :, rng.integers(shape[1], size=1000)] += 5000
    trial = np.arange(1000)
    assert repeats(fingerprint(X, 160, BAND), trial // 20, trial % 20 * 4.0).empty


@pytest.mark.parametrize("microvolts", [200, 500, 5000])
def test_a_stimulators_pulses_make_no_copy(small_trials, microvolts):
    X = small_trials.X + 1e-6 * microvolts * (np.arange(640) % 160 < 2)
    table = small_trials.table.assign(onset=np.arange(len(X)) % 10 * 4.0)
    assert repeats_in(replace(small_trials, X=X, table=table)).empty


def test_flat_trials_are_no_copies(small_trials):
    X = small_trials.X * (np.arange(len(small_trials)) > 5)[:, None, None]
    assert repeats_in(replace(small_trials, X=X)).empty


@pytest.mark.parametrize("options", [{}, {"band": (1, 4)}, {"trial_seconds": 1}])
@pytest.mark.parametrize("cohort", ["imagined-words", "muse", "multi-day"])
def test_real_blinks_offsets_and_hum_make_no_copy(real_data, cohort, options):
    trials = load_trials(real_data / cohort, remove_mains=False, **options)
    assert repeats_in(trials).empty
    short = excerpts(trials.X, trials.sfreq, trials.preprocessing.band)
    refuse_filtered_copies(short, trials, trials.table["subject"].to_numpy())
