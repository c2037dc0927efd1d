from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold

from eegauth_lib import InputError, run_study
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation.protocols import split


def study_of(trials, folds, **options):
    return run_study(trials, "psd-svm", folds=folds, resamples=20, jobs=1, **options)


@pytest.mark.parametrize("protocol", ["strangers", "newcomers", "paper"])
def test_the_protocols_folds_give_the_protocols_scores(small_trials, protocol):
    folds = split(small_trials.table, protocol)
    own, usual = (study_of(small_trials, each, protocol=protocol) for each in (folds, None))
    pd.testing.assert_frame_equal(own.scores, usual.scores)
    assert own.info["gaps"] == usual.info["gaps"]


def test_unusable_probes_stay_rejections(small_trials):
    rows = [0, 15, 19, *range(30, 40)]  # one of enrolment, two probes, and a whole later run
    dropped = small_trials.table.iloc[rows].assign(reason="flat")
    trials = replace(small_trials[np.setdiff1d(range(120), rows)], dropped=dropped)
    scores = study_of(trials, split(trials.table)).scores
    assert set(scores["trial"][scores["score"] == FLOOR_SCORE]) == set(rows[1:])


def test_pairs_from_scikit_learn_are_told_as_they_are(small_trials):
    pairs = StratifiedKFold(3).split(small_trials.X, small_trials.table["subject"])
    study = study_of(small_trials, pairs)
    assert set(study.scores["kind"]) == {"genuine", "enrolled"}
    assert study.describe().endswith(
        "under 3 folds chosen by hand: impostors were seen in training, and nothing lies between "
        "enrolment and probe."
    )


def test_probes_from_before_the_enrolment_are_not_called_later(small_trials):
    table = small_trials.table
    pair = (table["run"] == "2") & (table["subject"] != "sim01"), table["run"] == "1"
    study = study_of(small_trials, [pair])
    assert set(study.scores.query("kind == 'stranger'")["actual"]) == {"sim01"}
    assert "impostors are strangers, and probes come from another run" in study.describe()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: replace(f, probes=np.r_[f.probes, f.train[0]]), "1 of its probes also enrol"),
        (lambda f: replace(f, train=np.r_[0, 1, f.train]), "its strangers sim01 have trials"),
        (lambda f: replace(f, probes=f.probes + 1000), "positions in trials.table"),
        (lambda f: replace(f, train=[]), "needs both"),
        (lambda f: f.train, "or a pair"),
    ],
)
def test_folds_that_leak_or_make_no_sense_are_refused(small_trials, change, message):
    with pytest.raises(InputError, match=message):
        study_of(small_trials, [change(split(small_trials.table)[0])])


def test_overlapping_windows_cross_a_split_only_on_request_and_the_study_says_so(small_trials):
    table = small_trials.table.loc[small_trials.table.index.repeat(2)].reset_index(drop=True)
    X = np.stack([small_trials.X[..., :480], small_trials.X[..., 160:]], axis=1)
    windows = replace(
        small_trials,
        X=X.reshape(-1, *X.shape[2:]),
        table=table.assign(onset=table["onset"] + table.index % 2),
        preprocessing=replace(small_trials.preprocessing, trial_seconds=3),
    )
    folds = [(table.index % 2 == 0, table.index % 2 == 1)]
    with pytest.raises(InputError, match="overlap"):
        study_of(windows, folds)
    assert "share signal" in study_of(windows, folds, allow_overlap=True).describe()
