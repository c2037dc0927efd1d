"""A user's own preprocessing."""

from functools import partial

import mne
import numpy as np
import pytest

from eegauth_lib import InputError, load_study, load_sweep, load_trials, run_study, sweep
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.preprocessing import Preprocessing, raw_trials

COHORT = SimulatedCohort(n_people=4, n_runs=2, n_channels=4, n_trials=5)
QUICK = {"jobs": 1, "resamples": 20}


def average(raw):
    raw.set_eeg_reference()


def cut(raw, prepare):
    settings = Preprocessing(160, raw.ch_names, events=(), prepare=prepare.__name__)
    return raw_trials(raw, settings, prepare=prepare)


@pytest.fixture(scope="module")
def plain():
    return load_trials(COHORT)


@pytest.fixture
def raw():
    return COHORT.recordings()[0].read().copy()


@pytest.mark.parametrize(
    ("prepare", "name"),
    [
        (average, "average"),
        (
            lambda raw: raw.copy().set_eeg_reference("average"),
            "lambda(copy, set_eeg_reference, average)",
        ),
        (partial(mne.io.BaseRaw.set_eeg_reference, projection=True), "set_eeg_reference(True)"),
        (
            lambda raw: mne.io.RawArray(raw[:][0] - raw[:][0].mean(0), raw.info),  # without cues
            "lambda(mne, io, RawArray, mean, info, 0)",
        ),
    ],
)
def test_an_average_reference_is_taken_over_all_channels(plain, prepare, name):
    trials = load_trials(COHORT, prepare=prepare, channels=plain.ch_names[:2])
    expected = plain.X - plain.X.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(trials.X, expected[:, :2], atol=1e-12)
    assert trials.preprocessing.prepare == name


def test_a_function_that_forgets_to_return_its_copy_is_noted(raw):
    def forgetful(raw):
        raw.copy().set_eeg_reference()

    assert cut(raw, forgetful).notes == ["The recording: forgetful changed no sample."]
    assert not cut(raw, average).notes


def test_a_reference_hides_no_flat_channel_and_the_functions_own_marks_count(raw):
    def marking(raw):
        raw.set_eeg_reference().annotations.append(13, 1, "BAD_muscle")

    raw[1, 700:900] = 1e-6
    before = raw.get_data()
    dropped = cut(raw, marking).dropped
    assert dropped[["onset", "reason"]].to_numpy().tolist() == [[4, "flat"], [12, "marked bad"]]
    np.testing.assert_array_equal(raw.get_data(), before)


@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        ("average", "takes a Python function"),
        (lambda: None, "given sim01.* raised TypeError"),
        (lambda raw: raw.set_eeg_reference(["Nose"]), "raised ValueError.*Nose"),
        (lambda raw: raw.get_data(), "type ndarray. Return a Raw"),
        (lambda raw: raw.resample(128), "give resample="),
        (lambda raw: raw.crop(1), "rate or length"),
        (lambda raw: raw.drop_channels("C3"), r"after lambda\(drop_channels, C3\).*C3"),
    ],
)
def test_a_wrong_function_is_named(prepare, message):
    with pytest.raises(InputError, match=message):
        load_trials(COHORT, prepare=prepare)


def test_neither_the_cache_nor_a_resumed_sweep_outlives_a_change(tmp_path):
    gains = np.ones((4, 1))

    def mix(raw):
        raw.apply_function(lambda x: x - gains * np.roll(x, 1, axis=0) / 2, channel_wise=False)

    def scores(values):
        sweep(COHORT, "prepare", values, "psd-svm", tmp_path, overwrite=True, **QUICK)
        studies = load_sweep(tmp_path).studies
        return {label: load_study(place).scores["score"] for label, place in studies.items()}

    first = scores([None, mix])
    assert not first["mix"].equals(first["none"])
    gains[:] = 0
    np.testing.assert_allclose(scores([mix])["mix"], first["none"], atol=1e-6)
    gains[:] = 1
    assert scores({"mine": mix})["mine"].equals(first["mix"])
    assert scores({"mine": None})["mine"].equals(first["none"])


def test_functions_of_one_name_need_labels():
    functions = [lambda raw, name=name: raw.set_eeg_reference([name]) for name in ("C3", "C4")]
    with pytest.raises(InputError, match="Label the functions"):
        sweep(COHORT, "prepare", functions)


def test_explain_draws_only_prepared_trials(plain):
    study = run_study(COHORT, "psd-svm", prepare=average, **QUICK)
    assert study.info["settings"]["preprocessing"]["prepare"] == "average"
    for source in (COHORT, plain):
        with pytest.raises(InputError, match="prepare=average"):
            study.explain(source)
    assert study.explain(load_trials(COHORT, prepare=average))
