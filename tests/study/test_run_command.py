import hashlib
import json
import shutil
import signal
import subprocess
import sys
import tempfile
from importlib.metadata import version
from unittest.mock import Mock

import pandas as pd
import pytest
from sklearn.svm import SVC

from eegauth_lib.cli import eegauth, main


def run(*arguments):
    return main(["run", *map(str, arguments)])


def tree(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_folder_of_recordings_becomes_a_study(small_folder, tmp_path, capsys):
    data, out = tree(small_folder), tmp_path / "my study"
    options = ["--subjects=1-5", "--channels=C3,C4", "--far=0.05", "--seed=3", "--costs=0.1,5,1"]
    assert run(small_folder, "--out", out, "--model=psd-svm", "--model=tangent-lr", *options) == 0
    printed = capsys.readouterr()
    assert "5 simulated people, 2 channels" in printed.out
    assert f"eegauth dashboard '{out}'" in printed.out
    assert "Features" in printed.err

    summary = pd.read_csv(out / "summary.csv")
    assert list(summary["model"]) == ["psd-svm", "tangent-lr"]
    assert set(summary["false_accept_cost"]) == {5}
    text = (out / "study.json").read_text()
    info, name = json.loads(text), "sim01_day1_run1.edf"
    assert (info["format"], info["seed"], info["settings"]["target_far"]) == (3, 3, 0.05)
    assert info["versions"]["pandas"] == pd.__version__
    assert info["checksums"][name] == hashlib.sha256((small_folder / name).read_bytes()).hexdigest()
    assert str(small_folder.parent) not in text
    assert tree(small_folder) == data


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data", "--out=data/study"], "lies in the data folder"),
        (["data/recordings.csv", "--out=data/../data/new/study"], "lies in the data folder"),
        (["data", "--out=link/study"], "lies in the data folder"),
        (["data", "--out=data", "--overwrite"], "is no study"),
        (["data", "--out=old"], "already holds a study"),
        (["data", "--out=study", "--subjects=1-3"], "needs at least 4 people"),
        (["data", "--out=study", "--far=5"], "a fraction, such as 0.01"),
        (["data", "--out=study", "--costs=2,1,1"], "prior strictly between 0 and 1"),
        (["nowhere", "--out=study"], "nowhere does not exist"),
        (["data"], "--out"),
        (["data", "--out=study", "--model=svm"], "psd-svm"),
        (["data", "--out=study", "--costs=1,1"], "--costs"),
        (["data", "--out=study", "--band=8"], "--band"),
        (["data", "--out=study", "--band=0-40"], "--band"),
        (["data", "--out=study", "--trial-seconds", "-1"], "--trial-seconds"),
        (["data", "--out=study", "--trial-seconds=nan"], "nan"),
        (["data", "--out=study", "--resample=nan"], "nan"),
        (["data", "--out=study", "--resample=inf"], "inf"),
        (["data", "--out=study", "--windows", "--events=T1"], "either --events or --windows"),
    ],
)
def test_mistakes_are_named_before_any_work(
    small_folder, tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EEGAUTH_CACHE", str(tmp_path / "cache"))  # which any work would fill
    (tmp_path / "link").symlink_to(shutil.copytree(small_folder, tmp_path / "data"))
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "study.json").touch()
    before = tree(tmp_path)
    assert run(*arguments) == 2
    error = capsys.readouterr().err
    assert message in error
    assert "Traceback" not in error
    assert tree(tmp_path) == before


def test_the_cache_is_never_put_among_the_recordings(small_folder, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EEGAUTH_CACHE", str(small_folder / "cache"))
    assert run(small_folder, "--out", tmp_path) == 2
    assert "Set EEGAUTH_CACHE" in capsys.readouterr().err
    assert not (small_folder / "cache").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_no_study_and_no_spool(small_folder, tmp_path, monkeypatch, stop):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(SVC, "fit", lambda *_, **__: signal.raise_signal(stop))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        assert run(small_folder, "--out", tmp_path / "study", "--model=psd-svm", "--jobs=1") == 130
    finally:
        signal.signal(signal.SIGINT, before)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("error", "message"),
    [(ZeroDivisionError, "Traceback"), (EOFError, "Traceback"), (BrokenPipeError, "error")],
)
def test_a_crash_never_exits_as_a_rejection(monkeypatch, capsys, error, message):
    monkeypatch.setattr("eegauth_lib.models.load_authenticator", Mock(side_effect=error))
    assert main(["verify", "lock", "probe.edf", "--claim=ann"]) == 2
    assert message in capsys.readouterr().err


def test_every_command_has_help(capsys):
    for name in eegauth.commands:
        assert main([name, "-h"]) == 0
        assert f"Usage: eegauth {name}" in capsys.readouterr().out
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"eegauth {version('eegauth')}\n"
    assert main([]) == main(["nothing"]) == 2


def test_help_lists_every_command_and_imports_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "eegauth_lib", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    commands = {"run", "inspect", "enrol", "verify", "remove", "dashboard", "lab", "notebooks"}
    assert commands <= set(result.stdout.split())
    assert "click" in result.stderr.split()
    assert not {"numpy", "pandas", "mne", "torch"} & set(result.stderr.split())
