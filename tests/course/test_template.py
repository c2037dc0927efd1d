"""Notebook 8, the template for a study, keeps what its reader has saved."""

import pytest

from eegauth_lib import load_study, load_trials, run_study, sweep
from eegauth_lib.course.catalogue import course_notebooks, read_notebook
from eegauth_lib.datasets import SimulatedCohort


@pytest.mark.slow
def test_a_second_export_leaves_the_first_as_it_was(tmp_path):
    sources = [cell.source for cell in read_notebook(*course_notebooks([8])).cells]
    [imports] = [source.split("lesson = ")[0] for source in sources if "Lesson(" in source]
    [cell] = [source for source in sources if source.startswith("out = None")]
    cell = imports + cell.replace("out = None", f"out = {str(tmp_path)!r}")
    trials = load_trials(SimulatedCohort(n_people=4, n_runs=2, n_channels=3, n_trials=6))
    quick = {"jobs": 1, "resamples": 100}
    variables = {
        "study": run_study(trials, **quick),
        "lengths": sweep(trials, "trial_seconds", [2, 4], **quick),
    }

    exec(cell, variables)
    edited = tmp_path / "export-1/figures/methods.txt"
    original = edited.read_text("utf-8")
    edited.write_text("My own words.", "utf-8")
    exec(cell, variables)

    assert edited.read_text("utf-8") == "My own words."
    assert (tmp_path / "export-2/figures/methods.txt").read_text("utf-8") == original
    assert len(load_study(tmp_path / "export-2/study").scores) == len(variables["study"].scores)
