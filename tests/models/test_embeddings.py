"""Any embedding is a background."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, normalize

from eegauth_lib import (
    InputError,
    fit_background,
    load_authenticator,
    load_background,
    load_trials,
    make_authenticator,
    run_study,
)
from eegauth_lib.cli import main
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.models import Authenticator, Features, as_authenticator

pytestmark = pytest.mark.filterwarnings("ignore::eegauth_lib.models.EnrolmentWarning")

FITS = []
QUICK = {"resamples": 2, "jobs": 1}


def levels(X):
    return np.log(X.var(axis=-1, dtype=float)) if X.ndim == 3 else X


class Counted(BaseEstimator):
    def __init__(self, power=1):
        self.power = power

    def fit(self, X, y, groups=None):
        FITS.append((X, y, groups))
        self.spread_ = levels(X).std(axis=0) ** self.power
        return self

    def transform(self, X):
        return levels(X) / self.spread_


class CountedClassifier(GaussianNB):
    def fit(self, X, y):
        FITS.append((X, y, None))
        return super().fit(X, y)


class Pretrained:
    def transform(self, X):
        return levels(X)


def on_levels(*steps):
    return make_pipeline(FunctionTransformer(levels), *steps)


@pytest.fixture(autouse=True)
def forget_the_fits():
    FITS.clear()


@pytest.fixture(scope="module")
def is_new(cohort):
    return (cohort.table["subject"] > "sim07").to_numpy()


@pytest.mark.parametrize(
    "model",
    [
        Counted(),
        Pretrained(),
        on_levels(Counted(), PCA(4)),
        on_levels(Counted(), LinearDiscriminantAnalysis()),
        Authenticator(Features("power"), make_pipeline(Counted(), StandardScaler())),
        "twin",
    ],
    ids=["fitted", "pretrained", "pipeline", "classifier too", "on features", "twin"],
)
def test_people_come_and_go_without_training(model, cohort, is_new, first_run, monkeypatch):
    background = fit_background(cohort[~is_new], model=model, target_far=0.05, epochs=10)
    assert len(FITS) <= 3
    FITS.clear()
    monkeypatch.setattr("eegauth_lib.models.twin.train", FITS.append)

    people = cohort.table["subject"]
    is_last = people == "sim13"
    auth = make_authenticator(background=background).fit(cohort[is_new & first_run & ~is_last])
    probes = cohort[is_new & ~first_run & ~is_last]
    before = auth.decision_function(probes)
    assert np.mean(auth.classes_[before.argmax(axis=1)] == probes.table["subject"]) > 0.5

    joined = auth.enrol(cohort[is_last & first_run]).decision_function(probes)
    updated = auth.update(cohort[is_last & ~first_run]).decision_function(probes)
    assert np.array_equal(updated[:, :-1], before)
    assert not np.array_equal(updated[:, -1], joined[:, -1])
    assert np.array_equal(auth.remove("sim13").decision_function(probes), before)
    assert not FITS


def test_a_newcomers_score_is_the_cosine_to_their_mean(cohort, is_new, first_run):
    background = fit_background(cohort[~is_new], model=Pretrained())
    own = cohort[(cohort.table["subject"] == "sim13") & first_run]
    probes = cohort[is_new & ~first_run]
    scores = make_authenticator(background=background).fit(own).decision_function(probes)
    centre = levels(cohort[~is_new].X).mean(axis=0)
    mean = normalize(levels(own.X) - centre).mean(axis=0)
    expected = cosine_similarity(levels(probes.X) - centre, [mean])
    np.testing.assert_allclose(np.tanh(scores), expected, atol=1e-6)


class Memoriser(BaseEstimator):
    """Sets the people whom it knows at right angles, and leaves all others much alike."""

    def fit(self, X, y):
        self.known_ = dict(zip(X[:, 0, 0], np.unique_inverse(y).inverse_indices + 1, strict=True))
        return self

    def transform(self, X):
        noise = 0.1 * np.sin(1e9 * X[:, 0, 1:21])
        return np.eye(20)[[self.known_.get(mark, 0) for mark in X[:, 0, 0]]] + noise


def test_the_newcomers_threshold_comes_from_people_whom_the_network_never_saw(cohort, is_new):
    background = fit_background(cohort[~is_new], model=Memoriser(), target_far=0.05)
    is_user = cohort.table["subject"].isin(["sim08", "sim09", "sim10"])
    auth = make_authenticator(background=background).fit(cohort[is_user])
    scores = auth.decision_function(cohort[is_new & ~is_user])
    assert scores.min() > 0.5  # far above what the founders score as one another
    assert 0 < np.mean(scores >= auth.threshold_) < 0.12


@pytest.mark.parametrize(
    ("model", "protocol"),
    [
        (Counted(), "strangers"),
        (Counted(), "newcomers"),
        (on_levels(CountedClassifier()), "strangers"),
        (on_levels(CountedClassifier()), "newcomers"),
        (on_levels(CountedClassifier()), "paper"),
    ],
)
def test_a_study_trains_a_users_model_at_most_12_times(model, protocol, cohort):
    run_study(cohort, {"mine": model}, protocol=protocol, **QUICK)
    assert 4 <= len(FITS) <= 12


def test_newcomers_in_a_study_are_never_trained_on_and_keep_their_cosines(cohort):
    study = run_study(cohort, {"mine": Counted()}, protocol="newcomers", **QUICK)
    for fold, scores in study.scores.groupby("fold"):
        trained = set(np.concatenate([y for _, y, _ in FITS[3 * fold : 3 * fold + 3]]))
        assert trained.isdisjoint(scores["claimed"])
    assert not any("refitted" in note for note in study.info["notes"])
    other = run_study(cohort, {"mine": Counted()}, protocol="newcomers", target_far=0.2, **QUICK)
    assert other.scores["score"].equals(study.scores["score"])


@pytest.mark.parametrize("n_people", [2, 3, 4, 5])
def test_a_few_founders_cost_no_more_fits(n_people, cohort):
    few = cohort[cohort.table["subject"] <= f"sim0{n_people}"]
    assert np.isfinite(as_authenticator(Counted()).fit(few).threshold_)
    assert len(FITS) <= 3


def test_a_study_gives_the_background_only_to_its_own_model(cohort, is_new):
    background = fit_background(cohort[~is_new], model=Counted())
    users = cohort[is_new]
    FITS.clear()
    alone = run_study(users, background=background, **QUICK)
    assert not FITS
    models = {"same": Counted(), "other": Counted(power=0)}
    study = run_study(users, models, background=background, **QUICK)
    assert list(study.info["backgrounds"]) == ["same"]
    assert np.array_equal(study.scores.query("model == 'same'")["score"], alone.scores["score"])
    with pytest.raises(InputError, match="not among the study's models"):
        run_study(users, {"other": Counted(power=0)}, background=background)
    with pytest.raises(InputError, match="shares recordings"):
        run_study(cohort, background=background)
    with pytest.raises(InputError, match="for another estimator"):
        as_authenticator(Pretrained(), background=background).fit(users)


def test_the_same_embedding_on_other_features_is_another_model(cohort, is_new):
    embedding = make_pipeline(FunctionTransformer(lambda F: F.reshape(len(F), -1)), PCA(3))
    models = {kind: Authenticator(Features(kind), embedding) for kind in ("power", "covariance")}
    background = fit_background(cohort[~is_new], model=models["power"])
    study = run_study(cohort[is_new], models, background=background, **QUICK)
    assert list(study.info["backgrounds"]) == ["power"]
    with pytest.raises(InputError, match="other features"):
        models["covariance"].set_params(background=background).fit(cohort[is_new])


def test_a_background_is_of_the_parameters_that_it_was_fitted_with(cohort, is_new):
    given = Counted()
    background = fit_background(cohort[~is_new], model=given, power=0)
    models = {"given": given, "fitted": Counted(power=0)}
    study = run_study(cohort[is_new], models, background=background, **QUICK)
    assert list(study.info["backgrounds"]) == ["fitted"]
    assert given.power == 1


def test_an_embedding_without_fit_needs_a_name_too(cohort):
    with pytest.raises(InputError, match="Give each estimator a name"):
        run_study(cohort, Pretrained())


def test_a_pipelines_steps_may_be_a_tuple(cohort):
    steps = ("levels", Counted()), ("pca", PCA(3))
    assert fit_background(cohort, model=Pipeline(steps)).n_people == 13


@pytest.mark.parametrize(
    "model", [Counted(), make_pipeline("passthrough", make_pipeline(Counted()))]
)
def test_groups_are_sittings(model):
    trials = load_trials(SimulatedCohort(n_people=5, n_runs=3, n_channels=4, n_trials=4))
    table = trials.table.drop(columns=["start", "session_is_day"], errors="ignore")
    table["session"] = np.where(table["run"] == "3", "tuesday", "monday")
    as_authenticator(model).fit(replace(trials, table=table))
    sitting = dict(zip(trials.X[:, 0, 0], table["subject"] + table["session"], strict=True))
    assert len(set(FITS[0][2])) == 10
    for X, _, groups in FITS:
        true = [sitting[mark] for mark in X[:, 0, 0]]
        assert len(set(zip(groups, true, strict=True))) == len(set(groups)) == len(set(true))


def test_a_users_embedding_is_not_saved(cohort, tmp_path):
    background = fit_background(cohort, model=Pretrained())
    with pytest.raises(InputError, match="runs no code"):
        background.save(tmp_path / "mine.background")
    assert not list(tmp_path.iterdir())


def test_unsuitable_embeddings_are_named(cohort):
    with pytest.raises(InputError, match="estimators with transform"):
        fit_background(cohort, model=on_levels(GaussianNB()))
    for function in (lambda X: X.std(axis=(1, 2)), lambda X: levels(X).T):
        with pytest.raises(InputError, match="at least 2 numbers for each"):
            fit_background(cohort, model=FunctionTransformer(function))


def test_twin_is_saved_with_its_scores(fitted, cohort, probes, newcomer, tmp_path):
    auth = fitted("twin").enrol(cohort[cohort.table["subject"] == newcomer])
    auth.save(tmp_path / "lab.auth")
    opened = load_authenticator(tmp_path / "lab.auth")
    assert np.array_equal(opened.decision_function(probes), auth.decision_function(probes))
    assert opened.thresholds_ == auth.thresholds_
    assert len(opened.remove("sim01").classes_) == 12


def test_twin_through_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "simulated --runs 1 --subjects"
    for command in (
        f"background {source} 1-5 --model twin --out room.background",
        f"enrol {source} 6 --background room.background --out lab.auth",
        f"enrol {source} 7 --add-to lab.auth",
        "remove lab.auth sim06",
        "inspect lab.auth",
    ):
        assert main(command.split()) == 0
    assert load_background("room.background").model == "twin"
    assert load_authenticator("lab.auth").classes_.tolist() == ["sim07"]
