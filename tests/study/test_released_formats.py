"""Folders that release 0.2.0 wrote, without their reports. Never rewrite them."""

import json
from pathlib import Path

import pandas as pd
import pytest

from eegauth_lib import export, load_study, load_sweep
from eegauth_lib.study.report.page import render_report
from eegauth_lib.study.sweeps.report import render_sweep_report

STUDY = Path(__file__).with_name("format-2-released")
SWEEP = Path(__file__).with_name("sweep-format-1")


def test_a_released_study_opens_whole():
    study = load_study(STUDY)
    assert study.info == json.loads((STUDY / "study.json").read_bytes())
    pd.testing.assert_frame_equal(study.scores, pd.read_parquet(STUDY / "scores.parquet"))
    assert list(study.summary) == list(pd.read_csv(STUDY / "summary.csv"))
    assert study.summary["eer"].tolist() == pytest.approx([12 / 36, 13 / 36])
    assert study.worst_attempt("sim02", "psd-svm")["file"].startswith("sim02")
    page = render_report(study.scores, study.summary, study.info)
    assert "Error rates by hand" in page
    assert "Is the task a password?" in page


def test_a_released_sweep_opens_whole(tmp_path):
    sweep = load_sweep(SWEEP)
    assert sweep.setting == "channels"
    assert sweep.table["value"].tolist() == list(sweep.studies) == ["all", "C3", "C4"]
    eers = [load_study(folder).summary["eer"].item() for folder in sweep.studies.values()]
    assert sweep.table["eer"].tolist() == eers == pytest.approx([16 / 72, 20 / 72, 21 / 72])
    differences = sweep.differences.query("measure == 'eer'")["difference"]
    assert differences.tolist() == pytest.approx([4 / 72, 5 / 72])
    assert "EER by channel" in render_sweep_report(sweep)
    assert "figure-scalp.pdf" in [file.name for file in export(SWEEP, tmp_path)]
