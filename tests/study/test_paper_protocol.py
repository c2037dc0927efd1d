"""The paper protocol treats every model alike, and a user's pipeline gets the cached features."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from sklearn.svm import SVC, LinearSVC

from eegauth_lib import make_authenticator, models, run_study, sweep
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.evaluation.protocols import split
from eegauth_lib.features import feature_matrix, matrix

QUICK = {"protocol": "paper", "resamples": 10, "jobs": 1}


def flatten(F):
    return np.arcsinh(F).reshape(len(F), -1)


def behind_pca(*last):
    pipeline = make_pipeline(FunctionTransformer(flatten), MinMaxScaler(), PCA(0.5), *last)
    return models.Authenticator(models.Features("entropy"), pipeline)


def by_margin(fitted, F):
    return fitted.decision_function(F) >= 0


def by_probability(fitted, F):
    return fitted.predict_proba(F) >= 0.5


def by_choice(fitted, F):
    return fitted.predict(F)[:, None] == fitted.classes_


CLASSIFIERS = {
    "svms": (OneVsRestClassifier(SVC(class_weight="balanced")), by_margin),
    "linear": (LinearSVC(), by_margin),
    "bayes": (GaussianNB(), by_probability),
    "votes": (SVC(), by_choice),
    "softmax": (LogisticRegression(), by_choice),
}


def test_only_the_last_step_decides_where_the_boundary_lies(small_trials):
    model = behind_pca(SelectFromModel(LinearSVC()), SVC())
    scores = run_study(small_trials, {"votes": model}, **QUICK).scores
    left = scores[scores["model"] == "votes-left"]
    assert left.groupby("trial")["accepted"].sum().max() == 1


def test_a_margin_is_not_passed_off_as_a_likelihood_ratio(study):
    cllr = study.summary.set_index("model")["cllr"]
    assert cllr[[f"{name}-left" for name in CLASSIFIERS]].isna().all()
    assert np.isfinite(cllr["embedding-left"])


@pytest.fixture(scope="module")
def study(small_trials):
    given = {name: behind_pca(last) for name, (last, _) in CLASSIFIERS.items()}
    return run_study(small_trials, given | {"embedding": behind_pca()}, target_far=0.2, **QUICK)


@pytest.fixture(scope="module")
def F(small_trials):
    return feature_matrix(small_trials.X, small_trials.sfreq)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_hand_decides_as_plain_scikit_learn_does(small_trials, study, F, name):
    last, accepts = CLASSIFIERS[name]
    table = small_trials.table
    people = table["subject"].to_numpy(str)
    for hand in ("left", "right"):
        of_hand = np.flatnonzero(table["task"] == f"{hand} fist")
        for fold in split(table, "paper"):
            train = np.intersect1d(fold.train, of_hand)
            fitted = clone(behind_pca(last).scorer).fit(F[train], people[train])
            rows = study.scores.query(f"model == '{name}-{hand}' and fold == {fold.fold}")
            claims = fitted.classes_.searchsorted(rows["claimed"].to_numpy(str))
            assert len(rows) and set(rows["trial"]) <= set(fold.probes)
            assert list(rows["accepted"]) == list(accepts(fitted, F)[rows["trial"], claims])


def test_both_hands_must_pass_in_every_model(study):
    for name in (*CLASSIFIERS, "embedding"):
        left, right, both = (
            study.scores[study.scores["model"] == f"{name}-{hand}"]
            .sort_values(["fold", "actual", "claimed", "trial"])["accepted"]
            .to_numpy()
            for hand in ("left", "right", "both")
        )
        assert both.any() and list(both) == list(left & right)


def test_only_a_model_without_a_boundary_keeps_its_target(study):
    estimators = study.info["settings"]["estimators"]
    targets = {name: each["parameters"]["target_far"] for name, each in estimators.items()}
    assert targets == dict.fromkeys(CLASSIFIERS) | {"embedding": 0.2}


def test_a_classifier_that_must_pick_someone_accepts_no_unusable_probe(small_trials):
    rows = [3, 30]
    dropped = small_trials.table.iloc[rows].assign(reason="flat")
    trials = replace(small_trials[np.setdiff1d(range(120), rows)], dropped=dropped)
    trials = replace(trials, table=trials.table.assign(task="rest"))
    scores = run_study(trials, {"votes": behind_pca(SVC())}, **QUICK).scores
    unusable = scores[scores["reason"] == "flat"]
    assert list(unusable["score"]) == [FLOOR_SCORE] * 2 and not unusable["accepted"].any()


@pytest.mark.parametrize(
    "choice", [{"enrol_tasks": "left fist"}, {"probe_tasks": "right fist"}, {"enrol_trials": 2}]
)
def test_a_choice_that_leaves_a_hand_without_trials_has_one_model(small_trials, choice):
    summary = run_study(small_trials, "psd-svm", **choice, **QUICK).summary
    assert list(summary["model"]) == ["psd-svm"]


def test_a_pipeline_takes_the_features_from_the_cache(empty_cache, monkeypatch):
    cohort = SimulatedCohort(n_people=3, n_runs=1, n_channels=4, n_trials=8)
    mine = {"mine": behind_pca(GaussianNB())}

    def refuse(*arguments):
        raise AssertionError("The features were computed.")

    with monkeypatch.context() as patch, pytest.raises(AssertionError, match="computed"):
        patch.setattr(matrix, "first_imfs", refuse)
        run_study(cohort, mine, **QUICK)
    network = {"cnn": make_authenticator("cnn", epochs=1)}
    run_study(cohort, network, **QUICK)
    sweep(cohort, "channels", ["all", "C3+C4"], network, **QUICK)

    monkeypatch.setattr(matrix, "first_imfs", refuse)
    alone = run_study(cohort, mine, **QUICK).summary
    swept = sweep(cohort, "channels", ["all", "C3+C4"], mine, **QUICK)
    assert swept["eer"][0] == alone["eer"][0]
    assert len(sweep(cohort, "pca__n_components", [2, 3], mine, **QUICK)) == 2
