"""What a kill or a full disk leaves behind, and what is said."""

import os
import signal
import subprocess
import sys
import tempfile

import pytest

from eegauth_lib import load_study
from eegauth_lib._utils import cache
from eegauth_lib._utils.files import scratch_folder

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture
def temporary(tmp_path, monkeypatch, empty_cache):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def run_after(preparation, source, out):
    code = f"import os, sys\n{preparation}\nfrom eegauth_lib.cli import main\nsys.exit(main())"
    arguments = ["run", source, "--model", "psd-svm", "--jobs", "1", "--out", out]
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_clearing_the_cache_deletes_a_killed_studys_features(temporary, small_folder, tmp_path):
    kill = "import sklearn.svm; sklearn.svm.SVC.fit = lambda *_, **__: os.kill(os.getpid(), 9)"
    assert run_after(kill, small_folder, tmp_path / "study").returncode == -signal.SIGKILL
    assert list(temporary.rglob("*.bin"))
    cache.clear()
    assert not list(temporary.glob("*eegauth*"))


def test_a_running_studys_folder_is_left_alone(temporary):
    with scratch_folder(temporary) as running:
        with scratch_folder(temporary):
            cache.clear()
        assert running.is_dir()
    assert not list(temporary.iterdir())


KILLED_WHILE_SAVING = """
import os, pathlib, sys
from eegauth_lib import load_study

pathlib.Path.rename = lambda *_: os.kill(os.getpid(), 9)
load_study(sys.argv[1]).save(sys.argv[2], report=False)
"""


def test_the_next_save_deletes_a_half_written_study(temporary, small_study, tmp_path):
    (parent := tmp_path / "studies").mkdir()
    small_study.save(tmp_path / "whole", report=False)
    command = [sys.executable, "-c", KILLED_WHILE_SAVING, tmp_path / "whole", parent / "study"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert list(parent.rglob("scores.parquet"))
    small_study.save(parent / "study")
    assert list(parent.iterdir()) == [parent / "study"]
    assert len(list((parent / "study").iterdir())) == 5
    assert len(load_study(parent / "study").scores) == len(small_study.scores)


@pytest.mark.parametrize(("most_bytes", "place"), [(5_000, "tmp"), (1_200_000, "study")])
def test_a_failed_write_names_its_place_and_cause(
    temporary, small_folder, tmp_path, most_bytes, place
):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({most_bytes},) * 2)"
    ended = run_after(f"sys.dont_write_bytecode = True; {limit}", small_folder, tmp_path / "study")
    assert ended.returncode == 2
    assert f"{tmp_path / place}: File too large" in ended.stderr
    assert not [*tmp_path.rglob("*partial*"), *tmp_path.glob("study")]
