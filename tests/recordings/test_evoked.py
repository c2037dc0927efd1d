"""Evoked responses: Epochs that are filtered already, `tmin`, and cues that overlap."""

import mne
import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError, export, load_trials, run_study, sweep
from eegauth_lib._utils.parallel import Workers
from eegauth_lib.cli import main
from eegauth_lib.study.loading import refuse_copies, with_features

SMALL = {"subjects": "1-4", "runs": "1-2", "channels": "C3,C4"}


def epochs_of(raw, **options):
    events, _ = mne.events_from_annotations(raw, verbose="error")
    return mne.Epochs(raw, events, preload=True, verbose="error", **options)


def overlaps_of(trials, folder):
    pairs = refuse_copies(with_features(trials, [], folder, Workers(1)))
    return set(zip(pairs["first"], pairs["second"], strict=True))


@pytest.fixture
def oddball(make_raw):
    """A wave of 10 µV, 0.35 s after each cue, in a little noise."""
    raw = make_raw(seconds=100, sfreq=200.0).apply_function(lambda x: x / 10)
    cues = np.arange(5, 95, 2.0)
    wave = np.exp(-0.5 * ((raw.times - cues[:, None] - 0.35) / 0.1) ** 2).sum(axis=0)
    raw.apply_function(lambda x: x + 10e-6 * wave)
    return raw.set_annotations(mne.Annotations(cues, 0, "target"))


def test_a_p300_in_band_passed_epochs_keeps_its_size(oddball, tmp_path):
    epochs = epochs_of(oddball.filter(0.1, 30, verbose="error"), tmin=-0.2, tmax=0.8)
    epochs.save(tmp_path / "ann-epo.fif", verbose="error")
    for given in (epochs, mne.read_epochs(tmp_path / "ann-epo.fif", verbose="error")):
        trials = load_trials(given, subject="ann")
        np.testing.assert_array_equal(trials.X, given.get_data())
        assert trials.X.mean(axis=(0, 1)).max() == pytest.approx(10e-6, rel=0.05)
        assert trials.preprocessing.band is None
        assert trials.preprocessing.given_band == (0.1, 30)
        assert "as it is (band-passed to 0.1 to 30 Hz already)" in trials.notes[0]
        np.testing.assert_allclose(trials.to_epochs().times, epochs.times, atol=1e-6)

    again = load_trials(epochs, subject="ann", band=(1, 50))
    assert again.X.mean(axis=(0, 1)).max() < 7e-6
    assert again.preprocessing.given_band is None
    assert "filtered on its own" in again.notes[0]


def test_a_band_that_passes_the_hum_is_a_band_all_the_same(oddball):
    epochs = epochs_of(oddball.filter(0.1, 70, verbose="error"), tmin=0, tmax=0.995, baseline=None)
    trials = load_trials(epochs, subject="ann")
    np.testing.assert_array_equal(trials.X, epochs.get_data())
    assert "removed no mains hum" in trials.notes[0]


def test_a_high_pass_alone_is_no_band_pass(oddball):
    hum = 50e-6 * np.sin(2 * np.pi * 50 * oddball.times)
    raw = oddball.apply_function(lambda x: x + hum).filter(0.1, None, verbose="error")
    trials = load_trials(epochs_of(raw, tmin=0, tmax=1.995, baseline=None), subject="ann")
    assert trials.preprocessing.band == (1, 50)
    assert trials.X.std() < 5e-6
    assert "as it is" not in " ".join(trials.notes)


def test_no_band_takes_arrays_and_recordings_as_they_are(make_raw, cut):
    raw = make_raw(sfreq=64.0).apply_function(lambda x: x + 4e-3)
    trials = cut(raw, band=None)
    np.testing.assert_array_equal(np.hstack(trials.X), raw.get_data())
    assert not trials.preprocessing.remove_mains
    assert "as it is (no filter)" in trials.notes[0]
    np.testing.assert_array_equal(load_trials(trials.X, sfreq=64, subject=1, band=None).X, trials.X)


def test_no_band_still_resamples_without_aliases(make_raw, cut):
    raw = make_raw()
    slow, fast = 20e-6 * np.sin(2 * np.pi * np.outer([7.3, 70], raw.times))
    raw.apply_function(lambda x: x / 1e3 + 4e-3 + slow + fast)
    X = cut(raw, band=None, sfreq=100).X
    expected = 4e-3 + 20e-6 * np.sin(2 * np.pi * 7.3 * np.arange(400, 800) / 100)
    np.testing.assert_allclose(X[1, 0], expected, rtol=0, atol=0.3e-6)


@pytest.mark.parametrize("tmin", [-0.2, 0.1])
def test_close_cues_are_cut_as_mne_cuts_them(make_raw, cut, tmin):
    raw = make_raw().set_annotations(mne.Annotations(np.arange(1, 18, 0.25), 0, "go"))
    settings = {"band": None, "events": ["go"], "trial_seconds": 1, "tmin": tmin}
    baseline = (None, -1 / 160) if tmin < 0 else None
    expected = epochs_of(raw, tmin=tmin, tmax=tmin + 159 / 160, baseline=baseline)
    trials = cut(raw, baseline_seconds=max(0, -tmin), **settings)
    np.testing.assert_allclose(trials.X, expected.get_data(), atol=1e-15)
    np.testing.assert_allclose(trials.table["onset"], raw.annotations.onset + tmin)


@pytest.mark.parametrize(("tmin", "onsets"), [(-0.5, [4.5, 9.4]), (0.5, [0.7, 5.5, 10.7])])
def test_no_trial_reaches_from_its_cue_across_a_join_or_an_end(make_raw, cut, tmin, onsets):
    raw = make_raw().set_annotations(mne.Annotations([0.2, 5, 9.9, 10.2], 0, "go"))
    raw.annotations.append(10, 0, "EDGE boundary")
    trials = cut(raw, events=["go"], trial_seconds=0.5, tmin=tmin)
    assert trials.table["onset"].tolist() == pytest.approx(onsets)
    assert f"passed over {4 - len(onsets)} of 4 cues" in trials.notes[0]


def test_a_glitch_costs_only_the_overlapping_trials_that_hold_it(make_raw, cut):
    raw = make_raw().set_annotations(mne.Annotations(np.arange(1, 17, 0.5), 0, "go"))
    settings = {"events": ["go"], "trial_seconds": 2, "baseline_seconds": 0}
    clean = cut(raw, **settings)
    raw[1, 1480] = 10.0  # at 9.25 s
    trials = cut(raw, **settings)
    assert trials.dropped["onset"].tolist() == [7.5, 8, 8.5, 9]
    errors = trials.X - clean.at(trials.table["recording"], trials.table["onset"]).X
    assert errors.std(axis=(1, 2)).max() < clean.X.std() / 3


def test_every_overlap_is_listed_and_none_is_taken_for_a_copy(make_raw, cut, tmp_path):
    starts = np.array([160, 161, 200, 280, 600, 919, 1239, 2000])
    raw = make_raw().set_annotations(mne.Annotations(starts / 160, 0, "go"))
    trials = cut(raw, events=["go"], trial_seconds=2)
    starts = np.rint(160 * trials.table["onset"].to_numpy())
    expected = {(i, j) for j in range(8) for i in range(j) if starts[j] - starts[i] < 320}
    assert overlaps_of(trials, tmp_path) == expected
    epochs = epochs_of(raw, tmin=0, tmax=319 / 160, baseline=(0, 0.2))
    assert overlaps_of(load_trials(epochs, subject="ann"), tmp_path) == expected | {(4, 5)}


def test_a_copy_of_a_run_of_close_cues_is_still_refused(make_raw, tmp_path):
    raw = make_raw().set_annotations(mne.Annotations(np.arange(1, 18, 0.25), 0, "go"))
    raw.save(tmp_path / "ann_1_raw.fif", verbose="error")
    raw.apply_function(lambda x: 2 * x).save(tmp_path / "ann_2_raw.fif", verbose="error")
    options = {"pattern": "{subject}_{run}_raw.fif", "events": "go", "trial_seconds": 1}
    with pytest.raises(InputError, match="duplicates"):
        overlaps_of(load_trials(tmp_path, **options), tmp_path)


def test_events_that_only_number_the_epochs_claim_no_overlap(make_raw, cut, tmp_path):
    raw = make_raw()
    trials = load_trials(mne.EpochsArray(cut(raw).X, raw.info, verbose="error"), subject="ann")
    assert trials.table["onset"].tolist() == [0, 4, 8, 12, 16]
    assert not overlaps_of(trials, tmp_path)


def test_tmin_needs_cues_and_recordings():
    with pytest.raises(InputError, match="counts from a cue"):
        load_trials("simulated", tmin=-0.2, events=(), **SMALL)
    with pytest.raises(InputError, match="in seconds"):
        load_trials("simulated", tmin=np.nan, **SMALL)
    with pytest.raises(InputError, match="whole recordings"):
        sweep(load_trials("simulated", **SMALL), "tmin", [0, 1])


def test_the_command_line_sweeps_tmin(tmp_path):
    options = [f"--{name}={value}" for name, value in SMALL.items()]
    out = tmp_path / "sweep"
    words = ["sweep", "simulated", "--vary", "tmin=-0.5,0.5", "--jobs=1", f"--out={out}"]
    assert main([*words, *options]) == 0
    onsets = [pd.read_parquet(file)["onset"].min() for file in out.glob("*/scores.parquet")]
    assert np.ptp(onsets) == pytest.approx(1)


def test_the_command_line_takes_no_band(capsys):
    assert main(["inspect", "simulated", "--subjects=1-2", "--runs=1", "--band", "none"]) == 0
    assert "as it is (no filter)" in capsys.readouterr().out


@pytest.mark.parametrize(
    "slowed", [lambda epochs: epochs.resample(128), lambda epochs: epochs.decimate(2)]
)
def test_resampled_epochs_keep_their_onsets(make_raw, slowed, tmp_path):
    raw = make_raw(seconds=30, sfreq=256.0).filter(0.5, 30, verbose="error")
    cues = 1 + np.random.default_rng(0).integers(52, 400, 25).cumsum() / 256
    raw.set_annotations(mne.Annotations(cues, 0, "cue"))
    slowed(epochs_of(raw, tmin=-0.25, tmax=0.75 - 1 / 256)).save(tmp_path / "p300-epo.fif")
    trials = load_trials(mne.read_epochs(tmp_path / "p300-epo.fif"), subject="ada")
    np.testing.assert_allclose(trials.table["onset"], cues)
    close = np.flatnonzero(np.diff(cues) < 0.98)
    assert {(at, at + 1) for at in close} <= overlaps_of(trials, tmp_path)


@pytest.mark.parametrize(("low", "given"), [(0.1, (0.1, 64)), (0.016, None)])
def test_resampling_does_not_hide_a_band(make_raw, low, given):
    raw = make_raw(seconds=20, sfreq=256.0).filter(low, 70, method="iir", verbose="error")
    epochs = mne.make_fixed_length_epochs(raw, 1, preload=True, verbose="error").resample(128)
    trials = load_trials(epochs, subject="ada")
    assert trials.preprocessing.given_band == given
    assert np.allclose(trials.X, epochs.get_data(), atol=1e-10) == bool(given)


@pytest.mark.parametrize(("seconds", "overlap"), [(4, False), (12, True)])
def test_the_methods_tell_of_overlapping_trials(seconds, overlap, tmp_path):
    study = run_study(
        "simulated", ["psd-svm"], trial_seconds=seconds, resamples=100, jobs=1, **SMALL
    )
    export(study, tmp_path / "paper")
    text = (tmp_path / "paper/methods.txt").read_text()
    assert ("Neighbouring trials could overlap" in text) == overlap


def test_empty_epochs_are_refused(oddball):
    with pytest.raises(InputError, match="Epochs are empty"):
        load_trials(epochs_of(oddball)[:0], subject="ada")
