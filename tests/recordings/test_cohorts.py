import pickle

import mne
import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError, load_trials
from eegauth_lib.cli import main
from eegauth_lib.preprocessing import file_trials, open_cohort


def test_channels_match_by_name_and_odd_rates_are_resampled(tmp_path, make_raw, write_edf):
    write_edf("a/1.edf", make_raw())
    shuffled = make_raw().reorder_channels(["C4", "C3", "Cz"]).rename_channels(str.upper)
    write_edf("b/1.edf", shuffled)
    write_edf("c/1.edf", channels=["C3", "C4", "O1"], sfreq=128.0)
    trials = load_trials(tmp_path)
    assert (trials.ch_names, trials.X.shape) == (["C3", "C4"], (15, 2, 640))
    np.testing.assert_array_equal(trials.X[:5], trials.X[5:10])
    assert "Resampled from 128 Hz to 160 Hz: c/1.edf." in trials.notes
    assert "Left out Cz for everyone: not in c/1.edf." in trials.notes
    with pytest.raises(InputError, match=r"c/1\.edf has no channel cz"):
        load_trials(tmp_path, channels="cz")


@pytest.mark.parametrize(("n_good", "channels", "n_dropped"), [(1, 2, 0), (4, 3, 5)])
def test_a_dead_channel_costs_itself_or_its_recording_whichever_is_less(
    tmp_path, make_raw, write_edf, n_good, channels, n_dropped
):
    write_edf("a/dead.edf", make_raw().apply_function(lambda x: 0 * x, "Cz"))
    for run in range(n_good):
        write_edf(f"b/{run}.edf")
    trials = load_trials(tmp_path)
    assert (len(trials.ch_names), len(trials.dropped)) == (channels, n_dropped)
    assert "Cz" in trials.notes[0] and "a/dead.edf" in trials.notes[0]


def test_all_unusable_files_are_named_together(tmp_path, write_edf):
    write_edf("a/good.edf")
    write_edf("a/slow.edf", sfreq=64.0)
    write_edf("b/cut.edf").write_bytes(b"0       ")
    with pytest.raises(InputError, match=r"(?s)2 of 3.*slow\.edf is sampled at 64 Hz.*cut\.edf"):
        open_cohort(tmp_path)


def test_an_unknown_event_lists_the_known_ones(make_raw, write_edf):
    path = write_edf("a.edf", make_raw().set_annotations(mne.Annotations([1], 0, "go")))
    with pytest.raises(InputError, match=r"event 'stop'\. Choose from 'go'"):
        load_trials(path, events="go,stop")


def test_one_recording_gives_the_same_trials_by_every_path(tmp_path, write_edf):
    path = write_edf("a/1.edf")
    cohort = pickle.loads(pickle.dumps(open_cohort(tmp_path)))
    whole = load_trials(tmp_path).X
    np.testing.assert_array_equal(load_trials(cohort).X, whole)
    np.testing.assert_array_equal(file_trials(path, cohort.preprocessing).X, whole)


def test_attempts_put_dropped_trials_back_in_time_order(tmp_path, make_raw, write_edf):
    write_edf("a/run2.edf", make_raw(seconds=8).set_annotations(mne.Annotations([0], 8, "bad")))
    write_edf("a/run10.edf", make_raw(seconds=12).set_annotations(mne.Annotations([5], 1, "bad")))
    write_edf("b/run1.edf", seconds=4)
    trials = load_trials(tmp_path)
    assert trials.timeline()["row"].tolist() == [-1, -1, 0, -1, 1, 2]
    only_a, only_b = trials[trials.table["subject"] == "a"], trials[2]
    assert (len(only_a), len(only_a.dropped), len(only_b.dropped)) == (2, 3, 0)
    assert list(only_b.checksums) == ["b/run1.edf"]


def test_epochs_and_arrays_give_the_same_trials_in_time_order(make_raw):
    raw = make_raw(["c3", "C4", "EOG"], seconds=16)
    raw[0, 700] = np.nan
    epochs = mne.make_fixed_length_epochs(raw, 4, preload=True, verbose=False)
    labels = {"subject": ["007", "b", "007", "b"], "run": [10, 1, 2, 1]}
    X = epochs.get_data() * 1e6
    from_array = load_trials(X, sfreq=160, unit="uV", ch_names=raw.ch_names, **labels)
    epochs.metadata = pd.DataFrame(labels)
    trials = load_trials(epochs)
    assert (trials.ch_names, epochs.ch_names) == (["C3", "C4"], ["c3", "C4", "EOG"])
    assert trials.table["recording"].tolist() == ["007/1/2", "007/1/10", "b/1/1"]
    assert trials.dropped["reason"].tolist() == ["non-finite"]
    assert np.corrcoef(trials.X[0, 0], X[2, 0])[0, 1] > 0.7
    np.testing.assert_allclose(from_array.X, trials.X, atol=1e-15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subject": "a"}, "sfreq="),
        ({"sfreq": 160}, "subject="),
        ({"sfreq": 160, "subject": ["a"] * 3}, "each of the 2 trials"),
        ({"sfreq": 160, "subject": "a"}, "implausible amplitude"),
    ],
)
def test_an_array_is_not_guessed_at(options, message):
    with pytest.raises(InputError, match=message):
        load_trials(np.random.default_rng(0).normal(0, 20, (2, 3, 640)), **options)


def test_inspect_shows_people_drops_and_the_split(tmp_path, make_raw, write_edf, capsys):
    for name in ("ann/1", "ann/2", "bo/1", "bo/2", "cy/1", "cy/2", "di/1"):
        write_edf(f"{name}.edf")
    write_edf("di/2.edf", make_raw().set_annotations(mne.Annotations([5], 1, "bad")))
    assert main(["inspect", str(tmp_path)]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    for fact in (
        "4 people, 8 recordings",
        "3 channels at 160 Hz: C3, Cz, C4",
        "di 1 2 9 1",
        "marked bad: 1 trial, in di/2.edf",
        "from a later run",
        "3 enrol with 15 trials; 20 probes; strangers: ann",
    ):
        assert fact in shown


def test_inspect_explains_a_small_cohort_and_fails_on_an_empty_one(write_edf, capsys):
    path = str(write_edf("a.edf"))
    assert main(["inspect", path]) == 0
    assert "at least 4 people" in capsys.readouterr().out
    assert main(["inspect", path, "--trial-seconds", "30"]) == 2
    assert "no trial of 30 s" in capsys.readouterr().err
