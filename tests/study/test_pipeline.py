import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator

from eegauth_lib import InputError, load_trials, make_authenticator, run_study
from eegauth_lib.constants import FLOOR_SCORE, MODEL_NAMES
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.evaluation.fusion import HANDS
from eegauth_lib.evaluation.protocols import split

seen = []


class NearestPower(BaseEstimator):
    """A researcher's own estimator. It tells `seen` of every trial that it is shown."""

    def fit(self, X, y):
        seen.append(("fit", set(X[:, 0, 0])))
        self.classes_ = np.unique(y)
        self.means_ = np.array([np.log(X[y == c].std(-1)).mean(0) for c in self.classes_])
        return self

    def decision_function(self, X):
        seen.append(("score", set(X[:, 0, 0])))
        return -np.linalg.norm(np.log(X.std(-1))[:, None] - self.means_, axis=-1)


def quick_study(trials, models=None, **options):
    return run_study(trials, models or {"mine": NearestPower()}, resamples=20, jobs=1, **options)


def briefly_trained(names):
    """The torch models with few epochs: these tests are about the study, not about accuracy."""
    baselines = ("tangent-lr", "psd-svm")
    return {n: n if n in baselines else make_authenticator(n, epochs=3) for n in names}


def with_dropped(trials, rows):
    dropped = trials.table.iloc[rows].assign(reason="flat")
    return replace(trials[np.setdiff1d(np.arange(len(trials)), rows)], dropped=dropped)


def test_the_score_table_holds_what_the_estimator_says(small_trials):
    study = quick_study(small_trials)
    table, scores = small_trials.table, study.scores
    for fold in split(table):
        model = NearestPower().fit(small_trials.X[fold.train], table["subject"].array[fold.train])
        own = scores[scores["fold"] == fold.fold]
        expected = model.decision_function(small_trials.X[fold.probes])
        np.testing.assert_allclose(own["score"], expected.ravel())
        pairs = list(itertools.product(fold.probes, fold.enrolled))
        assert list(zip(own["trial"], own["claimed"], strict=True)) == pairs
        assert (own["actual"].isin(fold.strangers) == (own["kind"] == "stranger")).all()
        assert own["threshold"].nunique() == 1
    for score_column, column in [("actual", "subject"), ("run", "run"), ("task", "task")]:
        assert list(scores[score_column]) == list(table[column][scores["trial"]])
    assert ((scores["claimed"] == scores["actual"]) == (scores["kind"] == "genuine")).all()
    assert (scores["accepted"] == (scores["score"] >= scores["threshold"])).all()
    assert study.summary["far"].item() == scores.query("kind == 'stranger'")["accepted"].mean()


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.sampled_from(["strangers", "paper", "newcomers"]), st.integers(0, 99))
def test_study_property_no_probe_or_stranger_is_seen_before_the_last_fit(
    small_trials, protocol, seed
):
    trials = small_trials[np.random.default_rng(seed).random(len(small_trials)) < 0.9]
    seen.clear()
    quick_study(trials, protocol=protocol, seed=seed)
    calls = iter(seen)
    hands = HANDS if protocol == "paper" else [None]  # which has a model for each
    for hand, fold in itertools.product(hands, split(trials.table, protocol, seed)):
        own = np.flatnonzero((trials.table["task"] == hand) | (hand is None))
        enrolment = set(trials.X[np.intersect1d(np.r_[fold.train, fold.join], own), 0, 0])
        # Up to the scoring of the probes, fitting and calibrating see the enrolment alone.
        step, shown = next(call for call in calls if not call[1] <= enrolment)
        assert (step, shown) == ("score", set(trials.X[np.intersect1d(fold.probes, own), 0, 0]))
    assert next(calls, None) is None


@pytest.mark.parametrize("protocol", ["strangers", "newcomers"])
def test_other_probes_and_strangers_change_no_score_and_no_threshold(small_trials, protocol):
    fold = split(small_trials.table, protocol)[0]
    kept = np.r_[fold.train, fold.join, fold.probes[::5]]
    changed = np.setdiff1d(np.arange(len(small_trials)), kept)
    X = small_trials.X.copy()
    X[changed] = 1.2 * X[changed, :, ::-1]
    models = briefly_trained(MODEL_NAMES if protocol == "strangers" else ["vubm"])
    before, after = (
        quick_study(trials, models, protocol=protocol).scores.query("fold == 0")
        for trials in (small_trials, replace(small_trials, X=X))
    )
    same = before["trial"].isin(kept)
    pd.testing.assert_frame_equal(before[same], after[same], rtol=1e-5)
    assert (before["score"] != after["score"])[~same].mean() > 0.9


def test_with_shuffled_labels_every_model_falls_to_chance():
    trials = load_trials(SimulatedCohort(n_people=8, n_runs=2, n_channels=4, n_trials=20))
    labels = np.random.default_rng(0).permutation(trials.table["subject"])
    shuffled = replace(trials, table=trials.table.assign(subject=labels))
    models = briefly_trained(MODEL_NAMES)
    assert (quick_study(trials, models).summary["eer"] < 0.35).all()
    np.testing.assert_allclose(quick_study(shuffled, models).summary["eer"], 0.5, atol=0.1)


def test_ones_own_estimator_runs_in_this_process_however_large_the_study(small_trials, monkeypatch):
    monkeypatch.setattr("eegauth_lib.study.scoring.SMALL_FITS", 0)
    seen.clear()
    run_study(small_trials, {"mine": NearestPower()}, resamples=20)
    assert {step for step, _ in seen} == {"fit", "score"}


def test_an_unusable_probe_is_a_rejection_and_no_impostor(small_trials):
    study = quick_study(with_dropped(small_trials, [0, 15]))  # one of enrolment, one probe
    rows = study.scores.query("trial in (0, 15)")
    assert rows[["trial", "kind", "score", "accepted"]].values.tolist() == 3 * [
        [15, "genuine", FLOOR_SCORE, False]
    ]
    assert study.info["dropped"] == {"flat": 2}
    assert study.summary["n_unusable"].item() == 1


def test_a_failure_to_enrol_is_reported(small_trials):
    study = quick_study(with_dropped(small_trials, np.arange(9)))
    assert "sim01" in set(study.scores["actual"]) - set(study.scores["claimed"])
    assert any("Failed to enrol" in note and "sim01" in note for note in study.info["notes"])


def test_a_models_note_names_the_folds_that_it_holds_in(small_trials):
    X = small_trials.X.copy()
    X[0] *= 1000  # sim01's, who is a stranger in fold 0
    notes = quick_study(replace(small_trials, X=X)).info["notes"]
    assert any(note.startswith("mine (fold 1, 2, 3): Enrolment trials left out") for note in notes)


def test_newcomers_join_a_model_that_can_enrol_and_others_are_refitted(small_trials, monkeypatch):
    models = briefly_trained(["vubm", "psd-svm"])
    kind, joined = type(models["vubm"]), []
    enrol = kind.enrol

    def watched(self, trials, **options):
        y = trials.table["subject"]
        assert not set(y) & set(self.classes_)
        joined.append(set(y))
        return enrol(self, trials, **options)

    monkeypatch.setattr(kind, "enrol", watched)
    study = quick_study(small_trials, models, protocol="newcomers")
    for _, own in study.scores.groupby("model", observed=True):
        assert [set(rows["claimed"]) for _, rows in own.groupby("fold")] == joined
    assert any(note.endswith("instead: psd-svm.") for note in study.info["notes"])


def test_the_paper_protocol_has_a_model_for_each_hand(small_cohort):
    study = quick_study(small_cohort, briefly_trained(["cnn", "psd-svm"]), protocol="paper")
    models = dict(list(study.scores.groupby("model", observed=True)))
    tasks = {name: set(rows["task"]) for name, rows in models.items()}
    assert tasks == {
        "cnn-left": {"left fist"},
        "cnn-right": {"right fist"},
        "cnn-both": {"both fists"},
        "psd-svm-left": {"left fist"},
        "psd-svm-right": {"right fist"},
        "psd-svm-both": {"both fists"},
    }
    hands = study.summary.set_index("model").loc[["cnn-left", "cnn-right", "cnn-both"]]
    assert hands["n_genuine"].nunique() == hands["n_impostor"].nunique() == 1
    assert hands["frr"].iloc[2] == hands["frr"].max() and hands["far"].iloc[2] == hands["far"].min()
    assert set(study.scores["threshold"]) == {0}
    assert not study.info["settings"]["preprocessing"]["remove_mains"]
    assert set(study.scores["kind"]) == {"genuine", "enrolled"}


def test_the_boundary_follows_the_model_and_not_its_label(small_trials):
    models = {"net": make_authenticator("cnn", epochs=1), "cnn": "vubm"}
    scores = quick_study(small_trials, models, protocol="paper").scores
    thresholds = scores.groupby("model", observed=True)["threshold"].nunique()
    assert thresholds[["net-left", "net-right", "net-both"]].tolist() == [1, 1, 1]
    assert thresholds[["cnn-left", "cnn-right", "cnn-both"]].tolist() == [5, 5, 5]


def test_a_study_scores_as_the_authenticator_does(small_trials):
    fold = split(small_trials.table)[1]
    scores = quick_study(small_trials, ["vubm"], folds=[fold], seed=3).scores
    with pytest.warns(UserWarning, match="people"):
        auth = make_authenticator("vubm", random_state=3).fit(small_trials[fold.train])
    expected = auth.claim_scores(small_trials.X[scores["trial"]], scores["claimed"].to_numpy(str))
    np.testing.assert_allclose(scores["score"], expected, atol=1e-4)
    np.testing.assert_allclose(scores["threshold"], auth.threshold_, atol=1e-4)


def test_without_hands_the_paper_protocol_has_one_network(small_trials):
    trials = replace(small_trials, table=small_trials.table.assign(task="rest"))
    study = quick_study(trials, briefly_trained(["cnn"]), protocol="paper")
    assert list(study.summary["model"]) == ["cnn"]
    assert any("Mains hum was removed" in note for note in study.info["notes"])


def test_a_source_gives_the_same_study_as_its_trials(small_cohort, small_study):
    streamed = quick_study(small_cohort, ["psd-svm"])
    pd.testing.assert_frame_equal(streamed.scores, small_study.scores, check_exact=True)
    assert streamed.info["checksums"] == small_study.info["checksums"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["vbum"]}, "Unknown model 'vbum'"),
        ({"models": []}, "needs a model"),
        ({"models": NearestPower()}, "Give each estimator a name"),
        ({"models": {"mine": object()}}, "one of decision_function"),
        ({"protocol": "loocv"}, "Unknown protocol"),
        ({"target_far": 1}, "fraction"),
        ({"seed": -1}, "seed"),
        ({"jobs": 0}, "jobs"),
        ({"runs": "1"}, "cannot apply runs"),
    ],
)
def test_bad_settings_are_named(small_trials, options, message):
    with pytest.raises(InputError, match=message):
        run_study(small_trials, **options)


def test_people_relabelled_with_numbers_get_the_same_scores(small_trials):
    numbers = pd.factorize(small_trials.table["subject"])[0]
    numbered = replace(small_trials, table=small_trials.table.assign(subject=numbers))
    scores = quick_study(numbered).scores
    assert set(scores["claimed"]) == set("012345")
    np.testing.assert_array_equal(scores["score"], quick_study(small_trials).scores["score"])
