import json

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import FunctionTransformer

from eegauth_lib import (
    InputError,
    load_study,
    load_sweep,
    load_trials,
    make_authenticator,
    run_study,
    sweep,
)
from eegauth_lib.cli import main
from eegauth_lib.study import pipeline, scoring

QUICK = {"resamples": 20, "jobs": 1}
FIGURES = ["eer", "far", "frr", "n_genuine", "n_impostor"]


@pytest.fixture
def fits(monkeypatch):
    """The name of each model as it is fitted on a fold."""
    made, score_fold = [], scoring.score_fold
    monkeypatch.setattr(
        scoring, "score_fold", lambda fit, *rest: made.append(fit.name) or score_fold(fit, *rest)
    )
    return made


@pytest.mark.parametrize(
    ("setting", "values", "option", "labels"),
    [
        ("trial_seconds", [1, 2], "trial_seconds", [1, 2]),
        ("enrol-trials", [3, 6], "enrol_trials", [3, 6]),
        ("channels", [["C3", "c4"], "Fz"], "channels", ["C3,C4", "Fz"]),
        ("band", [(8, 13)], "band", ["8-13"]),
        ("people", [4, 6], "max_people", [4, 6]),
        ("target_far", [0.1], "target_far", [0.1]),
    ],
)
def test_each_row_is_the_study_of_its_value(cohort, setting, values, option, labels):
    table = sweep(cohort, setting, values, "psd-svm", **QUICK)
    assert table["value"].tolist() == labels
    for at, value in enumerate(values):
        summary = run_study(cohort, "psd-svm", **{option: value}, **QUICK).summary
        assert list(table.columns) == ["setting", "value", *summary.columns]
        assert table.loc[at, FIGURES].tolist() == pytest.approx(summary.loc[0, FIGURES].tolist())


def test_a_parameter_varies_where_it_exists_and_other_models_are_fitted_once(trials, fits):
    table = sweep(trials, "n_components", [1, 3], ["vubm", "psd-svm"], **QUICK)
    assert (fits.count("vubm"), fits.count("psd-svm")) == (8, 4)
    alone = run_study(trials, {"vubm": make_authenticator(n_components=3)}, **QUICK).summary
    assert table["cllr"][2] == alone["cllr"].item() != table["cllr"][0]
    assert table["cllr"][1] == table["cllr"][3]


def test_enrolment_days_share_their_probes(three_days, tmp_path):
    sweep(three_days, "enrol_days", [1, 2], "psd-svm", tmp_path, **QUICK)
    one, two = (load_study(path) for path in load_sweep(tmp_path).studies.values())
    probes = ["claimed", "file", "onset"]
    pd.testing.assert_frame_equal(one.scores[probes], two.scores[probes])
    assert set(one.scores["day"]) == {3} and "Probes come after day 2" in one.describe()


def test_backgrounds_grow_while_the_same_other_people_are_tested(tmp_path):
    options = {"subjects": "1-10", "runs": "1-2", "channels": "C3,C4"}
    sweep("simulated", "background_size", [4, 6], out=tmp_path, **options, **QUICK)
    for size, path in load_sweep(tmp_path).studies.items():
        study = load_study(path)
        assert study.info["backgrounds"]["vubm"]["n_people"] == int(size)
        assert set(study.scores["actual"]) == {"sim01", "sim02", "sim03", "sim04"}


def test_channels_alone_and_left_out_draw_a_scalp_map(trials, tmp_path):
    table = sweep(trials, "channels", "each-left-out", "psd-svm", tmp_path, **QUICK)
    assert table["value"].tolist() == ["all", *(f"without {name}" for name in trials.ch_names)]
    assert (
        table["eer"][1]
        == run_study(trials.pick(trials.ch_names[1:]), "psd-svm", **QUICK).summary["eer"].item()
    )
    assert "EER by channel" in (tmp_path / "report.html").read_text()
    assert (
        sweep(trials, "channels", "each", "psd-svm", **QUICK)["value"].tolist() == trials.ch_names
    )


def test_trials_in_memory_are_cropped_but_never_stretched(trials):
    assert sweep(trials, "trial_seconds", [2], "psd-svm", **QUICK)["eer"].item() < 0.45
    with pytest.raises(InputError, match="give the sweep the source"):
        sweep(trials, "trial_seconds", [8])


def test_an_interrupted_sweep_resumes_and_takes_new_values(trials, tmp_path, fits, monkeypatch):
    def run(values, **options):
        fits.clear()
        return sweep(trials, "enrol_trials", values, "psd-svm", tmp_path, **QUICK | options)

    summarise = pipeline.summarise_study
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):

        def interrupt(*parts):
            if len(fits) > 4:
                raise KeyboardInterrupt
            return summarise(*parts)

        patch.setattr(pipeline, "summarise_study", interrupt)
        run([2, 4])
    with pytest.raises(InputError, match="interrupted"):
        load_sweep(tmp_path)
    table = run([2, 4, 6])
    assert len(fits) == 8
    fresh = sweep(trials, "enrol_trials", [2, 4, 6], "psd-svm", **QUICK)
    for resumed in (table, load_sweep(tmp_path).table):
        pd.testing.assert_frame_equal(resumed, fresh, check_dtype=False)
    assert load_sweep(tmp_path).differences["value"].unique().tolist() == ["4", "6"]

    with pytest.raises(InputError, match="other recordings, settings or code"):
        run([2], seed=1)
    run([2], seed=1, overwrite=True)
    assert len(fits) == 4


def test_a_sweep_never_resumes_from_other_signals(cohort, tmp_path):
    trials = load_trials(cohort)
    sweep(trials, "enrol_trials", [2], "psd-svm", tmp_path, **QUICK)
    trials.X[0] *= 1.5
    with pytest.raises(InputError, match="other recordings"):
        sweep(trials, "enrol_trials", [2], "psd-svm", tmp_path, **QUICK)


def test_a_cluster_gives_the_same_table(trials):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 1,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as cluster:
        there = sweep(
            trials,
            "control",
            ["level"],
            "psd-svm",
            resamples=20,
            scheduler=cluster.scheduler_address,
        )
    pd.testing.assert_frame_equal(there, sweep(trials, "control", ["level"], "psd-svm", **QUICK))


def test_the_command_prints_and_saves_the_table(saved_cohort, tmp_path, capsys):
    arguments = [
        saved_cohort,
        "--vary",
        "trial-seconds=1,2.5",
        "--model=psd-svm",
        "--out",
        tmp_path,
    ]
    assert main(["sweep", *map(str, arguments)]) == 0
    printed = capsys.readouterr()
    assert "no evidence of accuracy" in printed.out and "Sweep" in printed.err
    assert pd.read_csv(tmp_path / "sweep.csv")["value"].tolist() == [1, 2.5]
    assert str(saved_cohort) not in json.dumps(load_sweep(tmp_path).info)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("trail-seconds=1", "Choose from trial_seconds, tmin, enrol_trials"),
        ("trial-seconds", "Give the values"),
        ("trial-seconds=1,x", "takes numbers, and not 'x'"),
        ("trial-seconds=0", "outside the limits"),
        ("seed=1.5", "whole number"),
        ("trial-seconds=1,1000", "outside the limits"),
        ("enrol-trials=4,4", "given twice"),
        ("channels=C3+Q9", "join some of these with +: C3"),
        ("band=8-13,70-90", "too low a rate"),
        ("people=4,9", "from 4 to 8"),
        ("background-size=5", "from 4 to 4"),
        ("control=levle", "Choose from unchanged"),
        ("n_components=two", "takes numbers"),
    ],
)
def test_bad_values_are_named_before_any_work(saved_cohort, tmp_path, fits, capsys, vary, message):
    assert main(["sweep", str(saved_cohort), "--vary", vary, "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()
    assert not fits


def test_a_folder_of_other_files_is_left_alone(trials, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        sweep(trials, "enrol_trials", [2], out=tmp_path, overwrite=True)


def test_a_users_embedding_has_a_background_to_vary(tmp_path):
    levels = FunctionTransformer(lambda X: np.log(X.std(axis=-1)))
    options = {"subjects": "1-10", "runs": "1,2", "channels": "C3,C4,Fz,Oz"}
    sweep("simulated", "background_size", [4, 6], {"mine": levels}, tmp_path, **options, **QUICK)
    studies = load_sweep(tmp_path).studies
    sizes = [load_study(each).info["backgrounds"]["mine"]["n_people"] for each in studies.values()]
    assert sizes == [4, 6]
