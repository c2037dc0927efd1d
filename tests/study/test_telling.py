"""A study says what happened, in the terminal, the summary and the report."""

import io
import shutil
import sys

import pandas as pd
import pytest

from eegauth_lib import load_study, load_trials, read_recording, run_study
from eegauth_lib.cli import main
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.evaluation import ScoreIndex
from eegauth_lib.study.report.page import render_report
from eegauth_lib.study.report.terminal import summary_text


@pytest.fixture
def folder(small_folder, tmp_path):
    return shutil.copytree(small_folder, tmp_path / "copy")


def test_those_who_failed_to_enrol_are_named(folder, tmp_path, capsys):
    for name, seconds in [("sim05_day1_run1", 9), ("sim06_day1_run1", 2), ("sim06_day1_run2", 2)]:
        raw = read_recording(folder / f"{name}.edf").crop(0, seconds, include_tmax=False)
        raw.export(folder / f"{name}.edf", overwrite=True, verbose="error")
    assert main(["run", str(folder), "--model", "psd-svm", "--out", str(tmp_path / "study")]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Note: Failed to enrol, with fewer than 2 usable trials for it: sim05, sim06." in printed
    (row,) = pd.read_csv(tmp_path / "study/summary.csv").to_dict("records")
    assert row["failed_to_enrol"] == "sim05, sim06"
    assert all(note in row["notes"] for note in load_study(tmp_path / "study").info["notes"])


def test_each_gap_gets_its_own_figures():
    trials = load_trials(SimulatedCohort(8, n_runs=2, n_sessions=2, n_channels=4, n_trials=8))
    subject, session, run = (trials.table[name] for name in ("subject", "session", "run"))
    kept = (subject < "sim06") | (session == "1") & ((subject < "sim08") | (run == "1"))
    study = run_study(trials[kept], "psd-svm", resamples=20)
    (row,) = study.summary.to_dict("records")
    assert row["gap"] == study.info["gap"] == "mixed"
    assert [row[f"{gap}_n_people"] for gap in ("days", "minutes", "nothing")] == [5, 2, 1]
    later = study.scores[study.scores["claimed"].astype(str) < "sim06"]
    assert row["days_eer"] == pytest.approx(ScoreIndex(later).roc.eer)
    passed = later.query("kind == 'genuine'").groupby("actual", observed=True)["accepted"].mean()
    assert row["days_frr"] == pytest.approx(1 - passed.mean())
    assert "a later day for 5, a later run for 2, the same recording for 1" in study.describe()
    for text in (
        summary_text(study.scores, study.summary, study.info),
        render_report(study.scores, study.summary, study.info),
    ):
        assert f"{row['days_eer']:.2%}" in text
        assert "only the session labels claim" in " ".join(text.split())


def test_a_name_that_the_terminal_cannot_show_is_escaped(folder, monkeypatch):
    table = folder / "recordings.csv"
    table.write_text(table.read_text().replace(",sim01,", ",Σοφία,"), encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["inspect", str(folder)]) == 0
    terminal.flush()
    assert rb"\u03a3" in terminal.buffer.getvalue()
