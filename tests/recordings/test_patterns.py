"""Folders whose files' names hold the labels."""

import json

import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError, load_trials, run_study
from eegauth_lib.cli import main
from eegauth_lib.datasets import find_recordings
from eegauth_lib.datasets.cohorts.folders import suggestion
from eegauth_lib.study.tracing import probe_and_enrolment

RUNS = ["ex01_s01", "ex01_s02", "ex05", "ex10"]
GIVEN = {"pattern": "{subject}_{run}.csv", "sfreq": 200, "unit": "uV"}


@pytest.fixture
def auditory(tmp_path):
    """As PhysioNet's auditory EEG-biometric dataset: an unnamed row number, and four channels."""
    folder = tmp_path / "Filtered_Data"
    folder.mkdir()
    rng = np.random.default_rng(0)
    for person in ("s01", "s02", "s03", "s04"):
        for run in RUNS:
            samples = rng.normal(0, 10, (2400, 4))
            frame = pd.DataFrame(samples, range(9000, 11400), ["P4", "Cz", "F8", "T7"])
            frame.to_csv(folder / f"{person}_{run}.csv")
    return folder


def labels(folder, pattern):
    return [
        (r.person, r.session, r.task, r.run) for r in find_recordings(folder, pattern=pattern)[0]
    ]


def test_names_of_two_lengths_fit_one_pattern(auditory):
    trials = load_trials(auditory, **GIVEN)
    assert (len(trials), trials.ch_names, trials.notes) == (48, ["P4", "Cz", "F8", "T7"], [])
    assert trials.people == {"s01", "s02", "s03", "s04"}
    assert trials.table["run"].unique().tolist() == RUNS


def test_one_message_asks_for_all_that_is_missing_and_no_more(auditory):
    with pytest.raises(InputError, match=r'(?s)"{subject}_{run}.csv".*--sfreq.*--unit'):
        load_trials(auditory)
    with pytest.raises(InputError, match="--pattern") as caught:
        load_trials(auditory, sfreq=200, unit="uV")
    assert "--sfreq" not in str(caught.value)
    assert "--unit" not in str(caught.value)


def test_a_study_keeps_its_pattern_and_finds_its_probes_again(auditory, tmp_path):
    options = [f"--{name}={value}" for name, value in GIVEN.items()]
    assert main(["run", str(auditory), *options, "--out", str(tmp_path / "study")]) == 0
    saved = json.loads((tmp_path / "study/study.json").read_text())
    assert saved["settings"]["origin"]["pattern"] == GIVEN["pattern"]
    study = run_study(auditory, **GIVEN)
    probe, _ = probe_and_enrolment(study.scores.iloc[0], study.info, auditory)
    assert probe.table["recording"].tolist() == [study.scores["file"].iloc[0]]


def test_what_does_not_fit_is_named(auditory):
    found, notes = find_recordings(auditory, pattern="{subject}_{task}_{run}.csv")
    assert len(found) == 8
    assert "s01_ex05.csv" in notes[0]
    with pytest.raises(InputError, match=r'no recording that fits.*"Filtered_Data/{subject}_{run}'):
        find_recordings(auditory.parent, pattern=GIVEN["pattern"])


def test_every_field_folders_and_the_order_of_numbers(tmp_path, write_edf):
    for name in ("day10/x-007 rest 1", "day2/y-007 rest 10", "day2/z-007 count 2"):
        write_edf(f"{name}.edf")
    assert labels(tmp_path, "{session}\\{}-{subject} {task} {run}.EDF") == [
        ("007", "day2", "count", "2"),
        ("007", "day2", "rest", "10"),
        ("007", "day10", "rest", "1"),
    ]


def test_names_that_differ_only_in_case_are_not_two_people(tmp_path, write_edf):
    write_edf("ann_1.edf")
    write_edf("Ann_2.edf")
    with pytest.raises(InputError, match=r"Ann_2\.edf, ann_1\.edf.*letter case"):
        labels(tmp_path, "{subject}_{run}.edf")


@pytest.mark.parametrize("pattern", ["{run}.edf", "{subject}_{sesion}.edf", "{subject:q}", "*.edf"])
def test_a_faulty_pattern_is_refused(tmp_path, write_edf, pattern):
    write_edf("ann_1.edf")
    with pytest.raises(InputError, match="The pattern"):
        labels(tmp_path, pattern)


def test_a_pattern_needs_a_folder():
    with pytest.raises(InputError, match="not a folder"):
        load_trials("simulated", pattern="{subject}.csv")


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        (["s1_rest_1.csv", "s1_count_2.csv", "s2_rest_1.csv"], "{subject}_{task}_{run}.csv"),
        (["eeg-ann-1.edf", "eeg-ann-2.edf", "eeg-bo-1.edf"], "eeg-{subject}-{run}.edf"),
        (["a_day1_1.edf", "a_day2_2.edf", "b_day1_1.edf"], "{subject}_{session}_{run}.edf"),
        (["a_1_raw.fif.gz", "b_2_raw.fif.gz"], "{subject}_{run}_raw.fif.gz"),
        (["ann.edf", "bo.edf"], "{subject}.edf"),
        (["ann_1.edf", "ann_2.edf", "bo_1.edf", "test.edf"], "{subject}_{run}.edf"),
        (["ann_1.edf", "ann_2.edf", "mary-jo_1.edf"], "{subject}_{run}.edf"),
    ],
)
def test_the_suggested_pattern(names, pattern):
    assert f'"{pattern}"' in suggestion(names)
