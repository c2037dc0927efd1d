"""What a sweep's folder reuses, refuses and forgets."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import FunctionTransformer

from eegauth_lib import InputError, load_sweep, make_authenticator, sweep
from eegauth_lib.cli import main
from eegauth_lib.study.sweeps import report as sweep_report
from eegauth_lib.study.sweeps import run as sweeping

QUICK = {"resamples": 20, "jobs": 1}
RELEASED = Path(__file__).parents[1] / "study" / "sweep-format-1"
CHANNELS = [0, 1, 2]


def run(trials, folder, values, models="psd-svm", **options):
    return sweep(trials, "enrol_trials", values, models, folder, **QUICK, **options)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def levels(X):
    return np.log(X[:, CHANNELS].std(axis=-1))


def test_a_users_model_is_run_again_when_only_a_list_that_it_reads_has_changed(
    trials, tmp_path, monkeypatch
):
    models = {"mine": FunctionTransformer(levels)}
    before = run(trials, tmp_path, [4], models)["eer"].item()
    monkeypatch.setitem(globals(), "CHANNELS", [0, 1])
    truth = run(trials, None, [4], models)["eer"].item()
    assert run(trials, tmp_path, [4], models)["eer"].item() == truth != before
    assert load_sweep(tmp_path).table["eer"].item() == pytest.approx(truth)


@pytest.mark.parametrize(
    ("model", "is_built_in"),
    [
        ("vubm", True),
        (make_authenticator("vubm", n_components=1), True),
        (make_authenticator("psd-svm", onevsrestclassifier__estimator__C=2), True),
        (make_authenticator("tangent-lr"), True),
        (make_authenticator(background="muse"), True),
        (make_authenticator().set_params(background="some.background"), False),
        (make_authenticator("psd-svm", onevsrestclassifier__estimator__kernel=levels), False),
        (make_authenticator("psd-svm", scorer=FunctionTransformer(lambda X: X)), False),
        (FunctionTransformer(np.log), False),
    ],
)
def test_only_built_in_models_can_be_resumed(model, is_built_in):
    assert sweeping.is_built_in(model) == is_built_in


def test_the_deepest_parameter_of_a_built_in_model_makes_it_another(trials, tmp_path):
    one, other = (
        make_authenticator("psd-svm", onevsrestclassifier__estimator__C=C) for C in (1, 2)
    )
    run(trials, tmp_path, [2], {"mine": one})
    with pytest.raises(InputError, match="other recordings, settings or code"):
        run(trials, tmp_path, [2], {"mine": other})


@pytest.fixture(scope="module")
def finished(trials, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    run(trials, folder, [2])
    return folder


@pytest.fixture
def earlier(finished, tmp_path):
    """`tmp_path` holds a sweep of the one value 2."""
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("values", [[2], [4], [2, 4]])
@pytest.mark.parametrize("change", ["people", "seed", "model"])
def test_another_sweep_is_refused_whatever_its_values(trials, earlier, tmp_path, values, change):
    before = files_in(tmp_path)
    source = trials[trials.table["subject"] != "sim08"] if change == "people" else trials
    options = {"seed": {"seed": 1}, "model": {"models": "vubm"}}.get(change, {})
    with pytest.raises(InputError, match="other recordings, settings or code"):
        run(source, tmp_path, values, **options)
    assert files_in(tmp_path) == before


def test_an_overwritten_sweep_forgets_whoever_withdrew_and_keeps_the_users_files(trials, tmp_path):
    run(trials, tmp_path, [2, 3, 4])
    run(trials, tmp_path, [2, 4])  # 3 stays, though no longer listed
    assert (tmp_path / "enrol-trials-3/scores.parquet").exists()
    shutil.copytree(tmp_path / "enrol-trials-4", tmp_path / "my-copy")
    for name in ("notes.txt", "enrol-trials-4/notes.txt"):
        (tmp_path / name).write_text("mine")
    (tmp_path / "enrol-trials-4/study.json").write_text("{")
    mine = {k: v for k, v in files_in(tmp_path).items() if v == b"mine" or "my-copy" in k.parts}

    others = trials[trials.table["subject"] != "sim08"]
    run(others, tmp_path, [2], overwrite=True)
    after = files_in(tmp_path)
    assert mine.items() <= after.items()
    ours = after.keys() - mine.keys()
    assert {path.parent for path in ours} == {tmp_path, tmp_path / "enrol-trials-2"}
    assert not any(b"sim08" in after[path] for path in ours)
    assert "sim08" not in set(pd.read_parquet(tmp_path / "enrol-trials-2/scores.parquet")["actual"])
    assert not (tmp_path / "enrol-trials-3").exists()
    assert run(others, tmp_path, [2, 4])["value"].tolist() == [2, 4]  # beside the user's notes


def test_a_released_sweep_of_another_setting_is_replaced_whole(trials, tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "sweep")
    with pytest.raises(InputError, match="other recordings"):
        run(trials, folder, [2])
    run(trials, folder, [2], overwrite=True)
    assert [path.name for path in folder.iterdir() if path.is_dir()] == ["enrol-trials-2"]


@pytest.mark.parametrize("values", [[99], [2, 99]])
def test_an_overwrite_that_fails_at_once_costs_nothing(trials, earlier, tmp_path, values):
    before = files_in(tmp_path)
    with pytest.raises(InputError, match="Nobody has 99"):
        run(trials, tmp_path, values, overwrite=True)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize(
    ("module", "moment"), [(sweeping, "run_studies"), (sweep_report, "sweep_text")]
)
def test_no_other_sweep_gets_in_until_the_first_has_printed(
    trials, saved_cohort, tmp_path, monkeypatch, capsys, module, moment
):
    original = getattr(module, moment)
    refusals = []

    def with_a_rival(*arguments):
        monkeypatch.setattr(module, moment, original)
        with pytest.raises(InputError, match="Another sweep is running") as refusal:
            run(trials, tmp_path, [3], overwrite=True)
        refusals.append(refusal)
        return original(*arguments)

    monkeypatch.setattr(module, moment, with_a_rival)
    options = ["--vary=enrol-trials=2", "--model=psd-svm", "--jobs=1", f"--out={tmp_path}"]
    assert main(["sweep", str(saved_cohort), *options]) == 0
    assert len(refusals) == 1
    assert "At the first, 2:" in capsys.readouterr().out
    assert run(trials, tmp_path, [3], overwrite=True)["value"].tolist() == [3]


def test_a_parameters_values_may_be_none_or_dictionaries(trials, tmp_path):
    models = {"mine": FunctionTransformer(levels)}
    sweep(trials, "inv_kw_args", [None, {}, {"a": 1}], models, tmp_path, **QUICK)
    assert list(load_sweep(tmp_path).studies) == ["None", "{}", "{'a': 1}"]
