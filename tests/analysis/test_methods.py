"""The methods of a paper: each fact against the study that it is told of, and against another."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import eegauth_lib
from eegauth_lib import evaluation, load_study, load_sweep, run_study, sweep
from eegauth_lib.models import Features, fit_background, make_authenticator
from eegauth_lib.study.record import describe
from eegauth_lib.study.report.methods import methods
from eegauth_lib.study.sweeps import report

QUICK = {"resamples": 20, "jobs": 1}
TESTS = Path(__file__).parents[1]


def levels(X):
    return np.log(X.std(axis=-1))


def told(study, **changes):
    return methods(study.info | changes, study.summary, compared=False)["methods.txt"]


def told_with(study, **settings):
    return told(study, settings=study.info["settings"] | settings)


def told_of(study, model):
    """As if the study had been of this model."""
    return told_with(study, models={"m": ""}, estimators={"m": describe(model)})


@pytest.fixture(scope="module")
def study(three_days):
    """Five people on three days, a week apart. The first has one enrolment trial fewer."""
    table = three_days.table
    start = pd.Timestamp("2024-03-01") + pd.to_timedelta(7 * table["session"].astype(int), "D")
    dated = replace(three_days, table=table.assign(start=start))
    models = {"[@holm1979]": "psd-svm", "mine": FunctionTransformer(levels)}
    return run_study(dated[1:], models, **QUICK)


def test_the_amounts_are_those_of_the_study(study):
    text = told(study)
    assert "on their first day" in text and "third" not in text
    assert "5 to 6 trials (median 6) to enrol with, from 1 day." in text
    assert "genuine probes were of days 2 to 3" in text
    assert "began 7 to 14 days" in text
    kinds = study.scores.query("model == 'mine'")["kind"].value_counts()
    assert f"{kinds['genuine']} genuine and {kinds['stranger']} impostor attempts for each" in text


def test_too_few_people_are_told_of_only_the_models_that_had_too_few(study):
    assert "takes about 12, and [@holm1979], mine had as few as 3" in told(study)
    note = "a (fold 1, 2): Too few people to support a FAR of 0.1%: that takes about 36, and it was"
    assert "about 36, and a had as few as 30" in told(study, notes=[f"{note} fitted on 30."])
    assert "were too few" not in told(study, notes=[])


def test_refused_recordings_are_told(trials, study):
    X = trials.X.copy()
    X[trials.table["subject"] == "sim01"] *= 8
    text = told(run_study(replace(trials, X=X), "psd-svm", **QUICK))
    for phrase in ("faulty headsets refused", "enrol in no fold numbered 1 with psd-svm"):
        assert phrase in text
    assert "no fold" not in told(study)
    assert "refused" not in told(study, notes=[])
    assert "first third of its runs" in text and "days of recording" not in text


def test_people_and_probes_that_were_left_out_are_counted(three_days, study):
    table = three_days.table
    one_day = three_days[(table["subject"] != "sim05") | (table["session"] == "1")]
    assert "from 4 of the 5 people" in told(run_study(one_day, "psd-svm", enrol_days=1, **QUICK))
    note = "Probes left out for sharing signal with an enrolment trial: 3."
    assert "were left out (3)." in told(study, notes=[note])
    assert "of the 5 people" not in told(study) and "shared signal" not in told(study)


def test_a_networks_weights_stay_out_of_the_text(study):
    import torch

    network = FunctionTransformer(levels, kw_args={"net": torch.nn.Linear(2, 2)})
    text = told_of(study, eegauth_lib.models.as_authenticator(network))
    assert "net=Linear(...)" in text and "weight=" not in text


def test_a_label_that_looks_like_a_citation_stays_text(study):
    files = methods(study.info, study.summary, compared=False)
    assert "The model [@holm1979] took" in files["methods.txt"]
    assert "holm1979" not in files["references.bib"]
    assert r"\cite{holm1979}" not in files["methods.tex"]


def test_a_model_is_described_by_its_parts_and_not_by_its_name(study):
    text = told_of(study, make_authenticator("cnn", epochs=7))
    assert "Inception-like" in text and "EMD entropies" in text and "epochs=7" in text
    text = told_of(study, make_authenticator("cnn", scorer=make_pipeline(PCA(5), SVC(C=3.0))))
    assert "Inception" not in text and "EMD entropies" in text
    assert re.search(r"PCA\(.*n_components=5.*then a support vector machine, SVC\(C=3.0", text)
    text = told_of(study, make_authenticator("cnn", features=Features("power")))
    assert "Inception-like" in text and "EMD" not in text


def test_only_an_embedding_is_said_to_be_scored_by_cosine(study):
    *_, svm, mine = re.findall("The model .*", told(study))
    assert "cosine" in mine and "func=levels" in mine
    assert "cosine" not in svm
    assert "cosine" in told_of(study, make_authenticator("twin"))


@pytest.mark.parametrize(
    ("name", "author"),
    [
        ("vubm", "Tran, H."),
        ("vubm-entropy", "Barayeu, U."),
        ("cnn", "Barayeu, U."),
        ("twin", "Chaurasia, A. K."),
        ("tangent-lr", "Barachant, A."),
        ("psd-svm", "Chaurasia, A. K."),
    ],
)
def test_each_built_in_model_cites_its_source(study, name, author):
    assert author in told_of(study, make_authenticator(name))
    assert author not in told_of(study, eegauth_lib.models.as_authenticator(SVC()))


def test_a_background_brings_its_own_parameters_and_its_credit(trials):
    is_crowd = trials.table["subject"] > "sim04"
    background = fit_background(trials[is_crowd], target_far=0.2, n_components=1)
    background = replace(background, origin=replace(background.origin, credit="Thanks to Ann."))
    text = told(run_study(trials[~is_crowd], "vubm", background=background, **QUICK))
    assert "n_components=1" in text and "n_components=2" not in text
    assert "background of 4 other simulated people" in text and "Thanks to Ann." in text


def test_only_a_model_without_a_target_decides_at_its_own_boundary(study):
    text = told_of(study, make_authenticator("psd-svm", target_far=None))
    assert "No threshold was tuned for m" in text
    assert "aimed at" not in text and "cross-validation" not in text
    assert "own boundary" not in told(study) and "cross-validation" in told(study)


def test_the_paper_protocol_tells_of_each_hand(trials, study):
    text = told(run_study(trials, "psd-svm", protocol="paper", **QUICK))
    for phrase in ("trained for each hand", "own boundary", "seen in training"):
        assert phrase in text
        assert phrase not in told(study)
    assert "strangers" not in text and "People enrolled on" not in text


@pytest.mark.parametrize(
    ("changes", "said", "unsaid"),
    [
        ({"band": None}, "no filtering by eegauth", "zero-phase"),
        ({"band": None, "given_band": [1, 30]}, "came band-passed to 1-30 Hz", "zero-phase"),
        ({"prepare": "average"}, "our own function average", "no filtering"),
        ({"events": ["P"], "tmin": -0.2}, "began 0.2 s before the events P", "consecutive"),
        ({"events": ["P"], "baseline_seconds": 0}, "began at the events P.", "subtracted"),
    ],
)
def test_the_signal_is_told_as_it_was_treated(study, changes, said, unsaid):
    text = told_with(study, preprocessing=study.info["settings"]["preprocessing"] | changes)
    assert said in text and unsaid not in text
    assert said not in told(study)


@pytest.mark.parametrize(
    ("setting", "values", "first", "second"),
    [
        ("enrol_days", [1, 2], "people enrolled on their first day", "a person had 12 trials"),
        ("target_far", [0.1, 0.2], "thresholds aimed at a false accept rate of 10%", "thresholds"),
        ("enrol_trials", [2, 4], "a person had 2 trials", "a person had 4 trials"),
        ("trial_seconds", [2, 4], "trials were 2 s long", "trials were 4 s long"),
        ("seed", [1, 2], "the seed was 1", "the seed was 2"),
        ("control", ["level", "shuffled"], "as a control, the models saw: each", "as a control"),
        ("people", [4, 5], "we studied 12 recordings of 4", "we studied 15 recordings of 5"),
        ("band", ["4-8", "8-30"], "the signal was filtered to 4-8", "the signal was filtered to 8"),
    ],
)
def test_a_sweep_names_the_values_of_which_a_statement_is_true(
    three_days, tmp_path, monkeypatch, setting, values, first, second
):
    monkeypatch.setattr(report, "render_sweep_report", lambda sweep: "")  # which is slow
    sweep(three_days, setting, values, "psd-svm", tmp_path, **QUICK)
    done = load_sweep(tmp_path)
    text = methods(report.first_info(done), done.table, sweep=done, compared=True)["methods.txt"]
    assert f"At {setting} = {values[0]}, {first}" in text
    assert f"At {setting} = {values[1]}, {second}" in text
    assert text.lower().count(first) == 1
    assert text.count("We used 2 channels") == 1


@pytest.mark.parametrize("folder", ["format-1", "format-2", "format-2-released"])
def test_an_old_study_is_not_told_by_todays_rules(folder):
    text = told(load_study(TESTS / "study" / folder))
    assert "support vector machine" in text and "false accept rate of 1%" in text
    assert "cross-validation" not in text and "widened" not in text


def test_a_table_of_scores_gets_only_what_eegauth_did(study):
    info = {"simulated": False, "seed": 3, "source": "theirs.csv"}
    scores = study.scores[["model", "claimed", "actual", "score"]]
    text = methods(info, evaluation.summarise(scores), compared=True)["methods.txt"]
    assert "theirs.csv" in text and "resamples of people" in text and "Holm" in text
    assert not re.search("FAR|threshold|filter|model |enrol|MNE|nobody", text)

    nameless = b"label,score\n1,3.5\n1,1.5\n0,2.5\n0,0.5\n"
    summary = evaluation.summarise(evaluation.read_scores(nameless))
    text = methods(info, summary, compared=False)["methods.txt"]
    assert "take attempts as independent" in text and "of people" not in text


@pytest.mark.skipif(not shutil.which("bibtex"), reason="needs bibtex")
def test_bibtex_finds_every_field_of_every_reference(tmp_path):
    library = Path(eegauth_lib.__file__).parent / "study/report/templates/references.bib"
    shutil.copy(library, tmp_path)
    (tmp_path / "a.aux").write_text("\\citation{*}\n\\bibstyle{plain}\n\\bibdata{references}\n")
    done = subprocess.run(["bibtex", "a"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Warning" not in done.stdout
    assert (tmp_path / "a.bbl").read_text().count("bibitem") == library.read_text().count("@")
