"""The manual's examples run, page by page, in an empty folder."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from eegauth_lib.cli import eegauth, main
from eegauth_lib.course.catalogue import copy_course
from eegauth_lib.datasets import SimulatedCohort

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    found = [line for line in lines if line.strip().startswith("eegauth ")]
    return [shlex.split(line, comments=True)[1:] for line in found]


def pages_with(examples):
    return pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda p: p.name)


@pages_with(commands)
def test_every_command_is_one_that_eegauth_has(page):
    group = eegauth.make_context("eegauth", ["run"])  # whose settings a command takes on for good
    for name, *words in commands(page):
        eegauth.commands[name].make_context(name, words, parent=group)  # which raises on a misfit


@pytest.mark.slow
@pages_with(lambda page: blocks(page, "python"))
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(page, "python"))
    shutil.copytree(files("eegauth_data") / "example", "my-study")
    copy_course(Path("my-course"))
    if "my-recordings" in code:
        SimulatedCohort(n_people=8, n_runs=2, n_channels=8, n_trials=8).save("my-recordings")
    if page.name == "paper.md":
        assert [main(words) for words in commands(page)] == [0] * 6
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
