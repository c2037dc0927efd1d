"""Notes and messages, on cases where a likelier wording would be false."""

import mne
import numpy as np
import pytest

from eegauth_lib import InputError, load_trials


def test_an_ordinary_cohort_has_no_note(tmp_path, write_edf):
    for name in ("ann/1", "ann/2", "bo/1", "bo/2"):
        write_edf(f"{name}.edf")
    (tmp_path / "study.json").write_text("{}")  # the user's own, and no study of ours
    assert load_trials(tmp_path).notes == []


def test_a_channel_that_most_recordings_have_is_not_called_rare(tmp_path, write_edf):
    layouts = [[], [], ["Pz"], ["Pz", "Oz"], ["Pz", "Fz"]]
    for run, extra in enumerate(layouts):
        write_edf(f"ann/{run}.edf", channels=["C3", *extra])
    assert load_trials(tmp_path).notes[0] == "Left out Pz of ann/2.edf: not in every recording."


def test_recordings_that_share_a_channel_in_pairs_are_not_said_to_share_none(tmp_path, write_edf):
    for run, channels in enumerate([["C3", "C4"], ["C3", "Cz"], ["C4", "Cz"]]):
        write_edf(f"ann/{run}.edf", channels=channels)
    with pytest.raises(InputError, match=r"^The recordings have no channel in common"):
        load_trials(tmp_path)


def test_eeg_outside_any_persons_folder_is_not_denied(tmp_path, write_edf):
    write_edf("ann/1.edf")
    write_edf("loose.edf")
    assert "in no person's folder: loose.edf" in load_trials(tmp_path).notes[0]


def test_a_run_of_other_people_is_not_said_to_be_absent_from_the_source(tmp_path, write_edf):
    write_edf("ann/1.edf")
    write_edf("bo/2.edf")
    with pytest.raises(InputError, match=r"^No run 2 was found\. Choose from 1"):
        load_trials(tmp_path, subjects="ann", runs=2)


def test_a_low_resampling_rate_is_not_blamed_on_the_recordings(write_edf):
    with pytest.raises(InputError, match=r"^Each trial is sampled at 64 Hz"):
        load_trials(write_edf("a.edf"), resample=64)


def test_one_reason_is_not_given_for_all_trials_if_they_differ(make_raw, cut):
    raw = make_raw().set_annotations(mne.Annotations([0], [12], ["BAD_move"]))
    raw[0, 12 * 160 :] = np.nan
    assert "(3 of 5: marked bad)" in cut(raw).notes[0]
