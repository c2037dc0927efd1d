import json
from dataclasses import asdict

import mne
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eegauth_lib import InputError
from eegauth_lib.preprocessing import Preprocessing, filter_signal

SECOND_TRIAL = slice(640, 1280)


def test_the_baseline_is_the_rest_before_the_cue_up_to_2_s(make_raw, cut):
    raw = make_raw().set_annotations(mne.Annotations([3, 8.5], [4.5, 4], "Stimulus/S  1"))
    filtered = filter_signal(raw.get_data(), 160.0)
    for trial, rest, cue in zip(cut(raw, events=["s1"]).X, (160, 1200), (480, 1360), strict=True):
        baseline = filtered[:, rest:cue].mean(axis=1, keepdims=True)
        np.testing.assert_allclose(trial, filtered[:, cue : cue + 640] - baseline, atol=1e-15)


def test_windows_are_consecutive_and_have_no_baseline(make_raw, cut):
    raw = make_raw()
    trials = cut(raw, trial_seconds=3)
    assert trials.table["onset"].tolist() == [0, 3, 6, 9, 12, 15]
    np.testing.assert_array_equal(
        np.hstack(trials.X), filter_signal(raw.get_data(), 160.0)[:, :2880]
    )


def test_cues_may_overlap_and_those_that_give_no_trial_are_counted(make_raw, cut):
    raw = make_raw().set_annotations(mne.Annotations([1, 3, 3, 5, 17, 18], 0, "go"))
    trials = cut(raw, events=["go"])
    assert trials.table["onset"].tolist() == [1, 3, 5]
    assert trials.dropped.empty
    assert trials.notes == [
        "The recording: passed over 1 of 6 cues, at the same moment as another.",
        "The recording: passed over 2 of 6 cues, too near an end or a join for a whole trial.",
    ]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda x: np.where(np.arange(640) == 9, np.nan, x), "non-finite"),
        (lambda x: np.where(np.arange(640) == 9, np.inf, x), "non-finite"),
        (lambda x: np.where(np.arange(640) < 90, 1e-6, x), "flat"),
        (lambda x: np.full_like(x, 0.1875), "railed"),
        (lambda x: np.clip(x * 100, -1e-3, 1e-3), "railed"),
        (lambda x: x * 1e6, "implausible amplitude"),
    ],
)
def test_a_bad_stretch_costs_its_own_trial_and_does_not_smear(make_raw, cut, spoil, reason):
    raw = make_raw()
    clean = cut(raw).X[[0, 2, 3, 4]]
    raw[1, SECOND_TRIAL] = spoil(raw.get_data()[1, SECOND_TRIAL])
    trials = cut(raw)
    assert trials.dropped[["onset", "reason"]].to_numpy().tolist() == [[4, reason]]
    assert (trials.X - clean).std(axis=-1).max() < 0.25 * clean.std()


def test_marked_spans_and_joins_are_left_out_of_a_cropped_recording(make_raw, cut):
    raw = make_raw(seconds=24)
    raw.set_annotations(
        mne.Annotations([9, 16, 21], [1, 0, 0], ["BAD_move", "boundary", "boundary"])
    )
    trials = cut(raw.crop(tmin=4))
    assert trials.table["onset"].tolist() == [0, 8, 12]
    assert trials.dropped[["onset", "reason"]].to_numpy().tolist() == [[4, "marked bad"]]


@pytest.mark.parametrize(
    ("name", "duration", "resumed"),
    [
        ("BAD boundary", 0, 7),
        ("EDGE boundary", 0, 7),
        ("boundary", 2.5, 7),  # EEGLAB's, which lasts as long as what was cut out
        ("New Segment/", 1 / 160, 7),
        ("Comment/BAD boundary", 1 / 160, 7),
        ("BAD_ACQ_SKIP", 3, 10),
    ],
)
def test_windows_start_afresh_after_a_join(make_raw, cut, name, duration, resumed):
    raw = make_raw().set_annotations(mne.Annotations([7], [duration], [name]))
    trials = cut(raw)
    assert trials.table["onset"].tolist() == [0, *range(resumed, 17, 4)]
    assert trials.dropped.empty


def test_joined_recordings_give_the_trials_that_they_give_apart(make_raw, cut):
    parts = [make_raw(seconds=seconds, seed=seconds) for seconds in (7, 3, 12, 9)]
    parts[2][:, -80:] = 0  # padding
    apart = np.concatenate([cut(part).X for part in parts])
    joined = cut(mne.concatenate_raws(parts))
    np.testing.assert_array_equal(joined.X, apart)
    assert (len(joined), len(joined.dropped)) == (5, 0)


def test_a_cue_just_before_a_join_is_no_failed_attempt(make_raw, cut):
    marks = mne.Annotations([1, 7, 9, 9.5], 0, ["go", "go", "boundary", "go"])
    trials = cut(make_raw().set_annotations(marks), events=["go"])
    assert trials.table["onset"].tolist() == [1, 9.5]
    assert trials.dropped.empty
    assert "too near an end or a join" in trials.notes[0]


def test_a_long_recording_of_short_pieces_is_not_called_short(make_raw, cut):
    raw = make_raw().set_annotations(mne.Annotations(range(3, 20, 3), 0, "boundary"))
    assert "its longest unbroken stretch is 3 s" in cut(raw).notes[0]


def test_blinks_are_kept(make_raw, cut):
    raw = make_raw()
    raw[:, 700:764] = raw.get_data()[:, 700:764] + 1e-3 * np.hanning(64)
    assert len(cut(raw)) == 5


def test_padding_with_zeros_neither_rings_nor_counts_as_an_attempt(make_raw, cut):
    raw = make_raw(seconds=24)
    raw[:] = raw.get_data() + 0.05
    raw[:, :1], raw[:, -80:] = 0, 0
    trials = cut(raw)
    assert (len(trials), len(trials.dropped)) == (5, 0)
    assert np.abs(trials.X).max() < 100e-6


@pytest.mark.parametrize("factor", [1e-6, 1e-3, 1e3, 1e6])
def test_a_wrong_unit_is_caught(make_raw, cut, factor):
    trials = cut(make_raw().apply_function(lambda x: x * factor))
    assert trials.dropped["reason"].tolist() == ["implausible amplitude"] * 5
    assert "check the unit" in trials.notes[0]


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    faults=st.lists(st.tuples(st.integers(0, 2499), st.integers(1, 600)), max_size=4),
    value=st.sampled_from([np.nan, 0.0, 1.0, 1e300]),
    target=st.sampled_from([125.0, 160.0]),
    seconds=st.sampled_from([0.3, 1.7, 4.0]),
)
def test_cutting_property_every_trial_is_finite_or_dropped(
    make_raw, cut, faults, value, target, seconds
):
    raw = make_raw(seconds=10, sfreq=250.0)
    for start, length in faults:
        raw[0, start : start + length] = value
    trials = cut(raw, sfreq=target, trial_seconds=seconds)
    assert len(trials) + len(trials.dropped) == 2500 // round(250 * seconds)
    assert trials.X.shape == (len(trials.table), 3, round(target * seconds))
    assert (np.abs(trials.X) < 0.1).all()


def test_settings_survive_json():
    original = Preprocessing(np.float64(160), ["C3"], events=["go"], band=(2, 30))
    assert Preprocessing(**json.loads(json.dumps(asdict(original)))) == original


@pytest.mark.parametrize(
    "wrong",
    [{"trial_seconds": 601}, {"trial_seconds": np.nan}, {"band": (30, 8)}, {"band": (0, 8)}],
)
def test_settings_out_of_range_are_refused(wrong):
    with pytest.raises(InputError, match=r"limits|not valid"):
        Preprocessing(160, ["C3"], **wrong)
