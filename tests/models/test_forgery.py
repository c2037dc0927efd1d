"""docs/models.md warns that a saved file suffices to forge a login. The forger is notebook 10's."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

from eegauth_lib import load_trials, make_authenticator
from eegauth_lib.course.catalogue import course_notebooks, read_notebook

GUIDE = Path(__file__).parents[2] / "docs" / "models.md"


def forger(n_channels, n_times, sfreq):
    """The notebook's imports and functions, with the shape of a trial and none of its data."""
    cells = read_notebook(*course_notebooks([10])).cells
    code = ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
    kinds = ast.Import | ast.ImportFrom | ast.FunctionDef
    code.body = [node for node in code.body if isinstance(node, kinds)]
    names = {
        "n_channels": n_channels,
        "n_times": n_times,
        "sfreq": sfreq,
        "hertz": np.fft.rfftfreq(n_times, 1 / sfreq),
        "rng": np.random.default_rng(0),
    }
    exec(compile(code, "notebook 10", "exec"), names)
    return names


def n_accepted(auth, attempts, claims):
    return sum(auth.decide(x, claim).accepted for x, claim in zip(attempts, claims, strict=True))


@pytest.mark.parametrize(("model", "options"), [("vubm", {}), ("cnn", {"n_guesses": 300})])
def test_the_file_alone_lets_a_forger_in_as_the_chosen_victim(
    model, options, fitted, enrolment, tmp_path
):
    auth = fitted(model)
    auth.save(tmp_path / "lab.auth")
    forge = forger(*enrolment.X.shape[1:], enrolment.sfreq)[f"forge_{model}"]
    forgeries = forge(tmp_path / "lab.auth", **options)
    assert n_accepted(auth, forgeries, auth.classes_) >= 9  # of 12
    assert n_accepted(auth, forgeries, np.roll(auth.classes_, 1)) <= 1


def test_the_guide_gives_the_figures_of_real_muse_users(real_data, tmp_path):
    trials = load_trials(real_data / "muse", max_people=20)
    is_first = trials.table["run"] == "1"
    auth = make_authenticator("vubm").fit(trials[is_first])
    auth.save(tmp_path / "lab.auth")
    later = trials[~is_first]
    logins = [later.X[later.table["subject"] == name] for name in auth.classes_]
    notebook = forger(*trials.X.shape[1:], trials.sfreq)
    attempts = {
        "The owner's second run": logins,
        "That run, with its phases randomised": map(notebook["random_phases"], logins),
        "Noise shaped from the file alone": notebook["forge_vubm"](tmp_path / "lab.auth"),
    }
    for row, signals in attempts.items():
        stated = re.search(rf"\| {row} \| (\d+) ", GUIDE.read_text(encoding="utf-8"))
        assert n_accepted(auth, signals, auth.classes_) == pytest.approx(int(stated[1]), abs=1)
