from dataclasses import replace

import pandas as pd
import pytest

from eegauth_lib import InputError, run_study
from eegauth_lib.cli import main
from eegauth_lib.evaluation import password_table


def study_of(trials, **options):
    return run_study(trials, "psd-svm", resamples=20, jobs=1, **options)


def enrolment_of(study, trials):
    entries = study.info["enrolment"]
    places = [(e["file"], float(onset)) for e in entries for onset in e["onsets"].split()]
    return trials.at(*zip(*places, strict=True)).table


def test_tasks_and_trials_narrow_the_enrolment_and_leave_the_probes(trials):
    usual, study = study_of(trials), study_of(trials, enrol_tasks=["LEFT fist"], enrol_trials=3)
    first = trials.table.query("run == '1' and task == 'left fist'").groupby("subject").head(3)
    assert sorted(map(tuple, enrolment_of(study, trials)[["recording", "onset"]].values)) == sorted(
        map(tuple, first[["recording", "onset"]].values)
    )
    probes = ["fold", "claimed", "file", "onset"]
    pd.testing.assert_frame_equal(study.scores[probes], usual.scores[probes])
    assert study.describe().endswith("People enrol with at most 3 trials of 'left fist'.")
    assert study.info["choice"] == {"enrol_tasks": ("left fist",), "enrol_trials": 3}


def test_probe_tasks_hold_for_strangers_too(trials):
    assert set(study_of(trials, probe_tasks="right fist").scores["task"]) == {"right fist"}


def test_days_enrol_in_turn_and_only_later_ones_probe(three_days):
    study = study_of(three_days, enrol_days=2, enrol_trials=4)
    counts = enrolment_of(study, three_days).groupby(["subject", "session"]).size()
    assert set(counts.index.get_level_values("session")) == {"1", "2"} and set(counts) == {2}
    assert set(study.scores["session"]) == {"3"} and set(study.scores["day"]) == {3}
    assert study.info["gap"] == "days" and "from their first 2 days" in study.describe()


def test_a_task_that_the_first_day_lacks_never_mixes_days(three_days):
    table = three_days.table
    first_day = table["subject"].map({"sim01": "3", "sim02": "2"}).fillna("1")
    tasks = pd.Series("other", table.index).mask(table["session"] >= first_day, "mine")
    study = study_of(replace(three_days, table=table.assign(task=tasks)), enrol_tasks="mine")
    genuine = study.scores.query("kind == 'genuine'")
    assert set(genuine.query("claimed == 'sim02'")["session"]) == {"3"}
    assert study.info["gap"] == "days" and study.summary["failed_to_enrol"].item() == "sim01"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"enrol_tasks": "rest"}, "Choose from 'left fist', 'right fist'"),
        ({"enrol_trials": 1}, "from 2 up"),
        ({"enrol_days": 1.5}, "whole number"),
        ({"enrol_days": 1, "protocol": "paper"}, "shuffles all days"),
        ({"enrol_trials": 4, "folds": []}, "either folds"),
        ({"by": "sex"}, "Choose from task, day"),
        ({"enrol_trails": 4}, "no option 'enrol_trails' here. The nearest is 'enrol_trials'"),
    ],
)
def test_bad_choices_are_named_before_any_work(cohort, monkeypatch, tmp_path, options, message):
    monkeypatch.setenv("EEGAUTH_CACHE", str(tmp_path))
    with pytest.raises(InputError, match=message):
        study_of(cohort, **options)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()], "features were cached"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"enrol_trials": 9}, "from 2 to 8"), ({"enrol_days": 1}, "more than 1")],
)
def test_more_than_anyone_has_is_refused(trials, options, message):
    with pytest.raises(InputError, match=message):
        study_of(trials, **options)


def test_the_password_table_counts_what_the_scores_hold(saved_cohort, tmp_path, capsys):
    arguments = [saved_cohort, "--out", tmp_path, "--model=psd-svm", "--enrol-tasks", "left fist"]
    arguments.append("--jobs=1")
    assert main(["run", *map(str, arguments)]) == 0
    assert "Wrong task" in capsys.readouterr().out
    assert "Is the task a password?" in (tmp_path / "report.html").read_text()
    scores = pd.read_parquet(tmp_path / "scores.parquet")
    table = password_table(scores, "left fist").set_index(["person", "task"])
    for person, kind in (("right", "genuine"), ("wrong", "stranger")):
        for task, hand in (("right", "left fist"), ("wrong", "right fist")):
            accepted = scores["accepted"][(scores["kind"] == kind) & (scores["task"] == hand)]
            row = table.loc[person, task]
            assert (row["attempts"], row["rate"]) == (len(accepted), pytest.approx(accepted.mean()))
            assert row["low"] <= row["rate"] <= row["high"]


def test_several_enrolment_tasks_make_no_password(trials):
    assert study_of(trials).info["passwords"] is None
