"""Trials that overlap, as a P300 run's do, are kept wherever they cannot cross the split."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError, evaluation, load_trials, run_study
from eegauth_lib.evaluation.protocols import split

RATE, LENGTH = 160, 480


def windows(cohort, starts):
    """Trials of 3 s from each recording, at these seconds. An array does not say when they were."""
    recordings = cohort.recordings()
    signals = [recording.read().get_data() for recording in recordings]
    X = [x[:, at : at + LENGTH] for x in signals for at in RATE * np.array(starts)]
    people = np.repeat([recording.person for recording in recordings], len(starts))
    runs = np.repeat([recording.run for recording in recordings], len(starts))
    return load_trials(np.array(X), sfreq=RATE, subject=people, run=runs)


def timed(cohort, starts):
    trials = windows(cohort, starts)
    return replace(trials, table=trials.table.assign(onset=np.resize(starts, len(trials)) * 1.0))


def study_of(trials, **options):
    return run_study(trials, "psd-svm", resamples=10, jobs=1, **options)


def notes_on_sharing(study):
    return [note for note in study.info["notes"] if "sharing signal" in note]


@pytest.fixture(scope="module")
def sliding(small_cohort):
    """A trial every second."""
    return study_of(timed(small_cohort, range(40)))


def test_whole_runs_keep_all_their_trials(sliding):
    assert sliding.scores["trial"].nunique() == 6 * 40
    assert not notes_on_sharing(sliding) and not sliding.info["shares_signal"]


def test_an_attempt_of_20_s_holds_20_s_of_signal(sliding):
    # 18 trials reach from 0 to 20 s, and 40 make two such attempts in each of three folds.
    assert sliding.summary["n_genuine_20s"].item() == 6 * 2 * 3
    table = evaluation.error_by_duration(sliding.scores, 3, [1], [], sliding.decisions)
    seconds = table.set_index("trials")["seconds"]
    assert seconds[[1, 2, 8, 18]].tolist() == [3, 4, 10, 20]


@pytest.mark.parametrize("step", [1 / RATE, 4 - 1 / RATE, 4, 9])
def test_onsets_that_show_no_overlap_shorten_nothing(small_study, step):
    scores = small_study.scores.assign(onset=small_study.scores["trial"] * step)
    assert evaluation.error_by_duration(scores, 4, [5], ["mean"])["seconds"].item() == 20


def test_only_the_probes_that_would_cross_the_split_are_left_out(small_cohort):
    trials = timed(small_cohort, [0, 1, 2, *range(8, 56, 4)])
    table = trials.table
    expected = set()
    for fold in split(table, "paper"):
        pairs = pd.merge(
            table.loc[fold.probes].reset_index(), table.loc[fold.train], on="recording"
        )
        crossing = pairs["index"][(pairs["onset_x"] - pairs["onset_y"]).abs() < 3]
        expected |= set(fold.probes) - set(crossing)

    study = study_of(trials, protocol="paper")
    assert set(study.scores["trial"]) == expected
    assert set(study.scores["reason"]) == {""}
    assert not study.info["shares_signal"] and not study.info["dropped"]
    (note,) = notes_on_sharing(study)
    assert note.endswith(f": {len(trials) - len(expected)}.")

    allowed = study_of(trials, protocol="paper", allow_overlap=True)
    assert allowed.scores["trial"].nunique() == len(trials)
    assert allowed.info["shares_signal"] and not notes_on_sharing(allowed)
    with pytest.raises(InputError, match="overlap"):
        study_of(trials, protocol="paper", folds=split(table, "paper"))
