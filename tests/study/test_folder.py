import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from eegauth_lib import InputError, load_study
from eegauth_lib.study.report import page as report

FILES = {"scores.parquet", "decisions.parquet", "summary.csv", "study.json", "report.html"}
#: Written by release 0.1.0. Never rewrite it: every later release must open it.
FORMAT_1 = Path(__file__).with_name("format-1")

render_report = report.render_report


@pytest.fixture(autouse=True)
def quick_report(monkeypatch):
    monkeypatch.setattr(report, "render_report", lambda *parts: f"seed {parts[2]['seed']}")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def another(study):
    return replace(study, info=study.info | {"seed": 1})


@pytest.mark.parametrize("name", ["psd-svm", "=1+1", "007", "NA", "'quoted", "µ"])
def test_a_study_opens_as_it_was_saved(small_study, tmp_path, name):
    scores = small_study.scores
    study = replace(
        small_study,
        scores=scores.assign(model=scores["model"].cat.rename_categories([name])),
        summary=small_study.summary.assign(model=name),
    )
    study.save(tmp_path / "new" / "study")
    opened = load_study(tmp_path / "new" / "study")
    pd.testing.assert_frame_equal(opened.scores, study.scores, check_exact=True)
    pd.testing.assert_frame_equal(opened.summary, study.summary, rtol=1e-12)
    assert opened.info == json.loads(json.dumps(study.info))
    assert {path.name for path in tmp_path.rglob("*")} == {"new", "study", *FILES}


def test_scores_that_leave_their_folder_still_say_that_they_are_simulated(small_study, tmp_path):
    small_study.save(tmp_path)
    attrs = pd.read_parquet(tmp_path / "scores.parquet").attrs
    assert attrs["simulated"]
    assert attrs["description"].startswith("6 simulated people, 4 channels, 4 s trials")


def test_a_study_is_replaced_only_when_asked_and_other_files_stay(small_study, tmp_path):
    small_study.save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="already holds a study"):
        another(small_study).save(tmp_path)
    assert contents(tmp_path) == before
    another(small_study).save(tmp_path, overwrite=True)
    assert load_study(tmp_path).info["seed"] == 1
    assert set(contents(tmp_path)) == {*FILES, "notes.txt"}


@pytest.mark.parametrize("target", [".", "summary.csv", "summary.csv/study"])
def test_what_is_no_study_is_never_replaced(small_study, tmp_path, target):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(InputError, match="Choose"):
        small_study.save(tmp_path / target, overwrite=True)
    assert contents(tmp_path) == {"summary.csv": b"mine"}


@pytest.mark.parametrize("earlier", [False, True])
def test_an_interrupted_save_changes_nothing(small_study, tmp_path, monkeypatch, earlier):
    if earlier:
        small_study.save(tmp_path / "study")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_text", interrupt)  # once the scores are on disk
    with pytest.raises(KeyboardInterrupt):
        another(small_study).save(tmp_path / "study", overwrite=True)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("study.json", '{"format": 4}', "later release.*Upgrade"),
        ("study.json", '{"format": 1}', r"study.json is missing or damaged"),
        ("study.json", "[]", r"study.json is missing or damaged"),
        ("study.json", "{", r"study.json is missing or damaged"),
        ("decisions.parquet", "PAR1", r"decisions.parquet is missing or damaged"),
        ("scores.parquet", "PAR1", r"scores.parquet is missing or damaged"),
        ("summary.csv", "", r"summary.csv is missing or damaged"),
    ],
)
def test_a_damaged_study_is_named(tmp_path, name, content, message):
    folder = shutil.copytree(FORMAT_1, tmp_path / "study")
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_study(folder)


def test_a_study_of_the_first_format_still_opens_and_reports():
    study = load_study(FORMAT_1)
    assert study.describe().startswith("4 simulated people, 2 channels, 4 s trials")
    strangers = study.scores.query("kind == 'stranger'")
    assert study.summary["n_impostor"].item() == len(strangers) == 72
    assert study.summary["far"].item() == strangers["accepted"].mean()
    assert "psd-svm" in render_report(study.scores, study.summary, study.info)


def test_a_study_of_the_second_format_opens_with_its_gaps():
    study = load_study(FORMAT_1.with_name("format-2"))
    assert "a later day for 3, the same recording for 1" in study.describe()
    assert study.summary[["days_n_people", "failed_to_enrol"]].to_numpy().tolist() == [[3, ""]]
    assert "By the gap" in render_report(study.scores, study.summary, study.info)


def test_opening_a_study_imports_nothing_that_runs_one():
    code = "import sys, eegauth_lib; eegauth_lib.load_study(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, FORMAT_1], text=True).split()
    assert "pandas" in modules
    assert not {"torch", "mne", "numba", "sklearn"} & set(modules)
