import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from eegauth_lib import InputError, evaluation, export, plots, run_study, sweep
from eegauth_lib.cli import main
from eegauth_lib.plots import charts
from eegauth_lib.plots.printing import as_figure
from eegauth_lib.study.report.methods import methods

NAMES = [r"\input{x}", "a_b & 5%", "[1]*", "$x^2$ #~", "Zoë Łącka", "Ωμέγα", "张伟", "=1+1 <--|"]


@pytest.fixture(scope="module")
def exported(trials, tmp_path_factory):
    people = pd.factorize(trials.table["subject"])[0]
    named = replace(trials, table=trials.table.assign(subject=np.array(NAMES)[people]))
    models = {r"my_{model} $\x": "psd-svm", "../vubm": "vubm"}
    study = run_study(named, models, enrol_tasks="left fist", by="task", resamples=20, jobs=1)
    folder = tmp_path_factory.mktemp("export") / "paper"
    export(study, folder)
    return study, folder


def test_every_plot_and_table_is_written_in_both_forms(exported):
    study, folder = exported
    assert list(folder.parent.iterdir()) == [folder]
    stems = {
        kind: {path.stem for path in folder.glob(f"*.{kind}")}
        for kind in ("pdf", "svg", "csv", "tex")
    }
    assert stems["pdf"] == stems["svg"] and len(stems["pdf"]) == 9
    assert {"table-summary", "table-password", "table-by-task"} <= stems["csv"] <= stems["tex"]
    assert pd.read_csv(folder / "table-summary.csv")["eer"].tolist() == pytest.approx(
        study.summary["eer"].tolist()
    )
    det = (folder / "figure-det.svg").read_text()
    assert (
        'width="244.8pt"' in det and "FAR: impostors let in (%)" in det and "Simulated data" in det
    )
    assert r"my_{model} $\x" in det
    assert "'=1+1" in next(folder.glob("table-people-*.csv")).read_text(encoding="utf-8")


def test_the_methods_tell_the_filter_models_protocol_and_versions(exported):
    folder = exported[1]
    text = (folder / "methods.txt").read_text(encoding="utf-8")
    for part in (
        "1-50 Hz",
        "support vector",
        "variational",
        "'left fist'",
        "strangers",
        "Tran, H.",
        "simulated",
        f"numpy {np.__version__}",
    ):
        assert part in text
    cited = re.findall(r"\\cite\{(\w+)\}", (folder / "methods.tex").read_text(encoding="utf-8"))
    assert set(cited) == set(re.findall(r"@\w+\{(\w+)", (folder / "references.bib").read_text()))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_with_names_as_text(exported, tmp_path):
    folder = shutil.copytree(exported[1], tmp_path / "copy")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "all"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert subprocess.run(["bibtex", "all"], cwd=folder, capture_output=True).returncode == 0
    assert r"\textbackslash{}input\{x\}" in next(folder.glob("table-people-*.tex")).read_text(
        encoding="utf-8"
    )


def test_a_printed_plot_has_the_same_points_and_ticks_as_on_screen(exported):
    roc = evaluation.index_models(exported[0].scores)["../vubm"].roc
    plot = plots.det_plot(roc)
    (axes,) = as_figure(plot).axes
    np.testing.assert_array_equal(axes.lines[1].get_xydata(), plot.get(1).array([0, 1]))
    ticks = dict(
        zip((label.get_text() for label in axes.get_xticklabels()), axes.get_xticks(), strict=True)
    )
    assert ticks["50"] == 0 and ticks["5"] == pytest.approx(-1.645, abs=1e-3)


def test_every_kind_of_plot_prints(exported, tmp_path):
    index = evaluation.index_models(exported[0].scores)["../vubm"]
    drawn = [
        plots.distribution_plot(index.roc, 0.0, log=True, person=index.person_rocs[0]),
        plots.rates_plot(index.roc, 0.0),
        plots.people_plot(index, 0.0, selected=NAMES[0]),
        plots.difference_plot(evaluation.compare(exported[0].scores)),
        plots.duration_plot(evaluation.error_by_duration(exported[0].scores, 4)),
        plots.scalp_map([1, 2], ["C3", "C4"], "Share"),
        plots.traces(np.eye(2, 9), 1, "ab", shaded=[(1, 2)]),
        charts.points({"a": ([1], [2])}, "x", "y", extras=[charts.diagonal(), charts.level(1)]),
    ]
    for plot in drawn:
        plots.save(plot, tmp_path / "plot.PDF")
        assert (tmp_path / "plot.PDF").read_bytes().startswith(b"%PDF")
    with pytest.raises(InputError, match="pdf, svg, png"):
        plots.save(drawn[0], tmp_path / "plot.doc")


def test_the_hands_networks_of_a_format_1_study_are_one_model_in_the_methods():
    info = json.loads((Path(__file__).parents[1] / "study/format-1/study.json").read_bytes())
    info["protocol"] = "paper"
    info["settings"]["models"] = {"cnn": "CNN()"}
    row = pd.read_csv(Path(__file__).parents[1] / "study/format-1/summary.csv")
    summary = row.loc[[0, 0, 0]].assign(model=["cnn-left", "cnn-right", "cnn-both"])
    text = methods(info, summary, compared=False)["methods.txt"]
    assert "No threshold was tuned for cnn," in text and text.count("Inception-like") == 1


def test_a_study_of_format_1_exports_what_it_holds(tmp_path, capsys):
    fixture = next((Path(__file__).parents[1] / "study" / "format-1").rglob("study.json")).parent
    arguments = ["export", str(fixture), "--out", str(tmp_path), "--by=task"]
    assert main(arguments) == 0
    assert {"figure-det.pdf", "figure-cmc.svg", "table-by-task.tex"} <= {
        p.name for p in tmp_path.iterdir()
    }
    assert (
        "FIR filter" in (tmp_path / "methods.txt").read_text()
        and "eegauth 0.1" in (tmp_path / "methods.txt").read_text()
    )
    assert main(arguments) == 2 and "--overwrite" in capsys.readouterr().err


@pytest.fixture(scope="module")
def overwritten(exported, trials, tmp_path_factory):
    """A sweep, exported over the study's export and a file of the user's."""
    root = tmp_path_factory.mktemp("overwritten")
    folder = shutil.copytree(exported[1], root / "paper")
    (folder / "figure-scores-mine.pdf").write_text("the user's own")
    assert any("Zoë" in file.read_text() for file in folder.glob("*.csv"))
    sweep(trials, "enrol_trials", [2, 8], "psd-svm", root / "sweep", resamples=20, jobs=1)
    return root, export(root / "sweep", folder, overwrite=True)


def test_an_overwritten_export_keeps_nothing_of_the_earlier_one(overwritten):
    root, written = overwritten
    assert set((root / "paper").iterdir()) == {*written, root / "paper/figure-scores-mine.pdf"}


def test_a_sweep_exports_its_plot_and_its_values(overwritten):
    root = overwritten[0]
    assert "Enrolment trials per person" in (root / "paper/figure-eer.svg").read_text()
    assert "varied enrol_trials alone, over: 2; 8" in (root / "paper/methods.txt").read_text()
    with pytest.raises(InputError, match="folder of its own"):
        export(root / "sweep", root / "sweep", overwrite=True)


def test_study_json_records_an_estimator_and_trials_well_enough_to_repeat(trials):
    power = 3

    def log_power(X):
        return np.log(np.abs(X**power).mean(axis=-1))

    mine = make_pipeline(
        FunctionTransformer(log_power),
        LogisticRegression(C=7.5, random_state=np.random.RandomState(1)),
    )
    chosen = trials[trials.table["onset"] < 50]
    settings = run_study(chosen, {"mine": mine}, resamples=10).info["settings"]
    text = json.dumps(settings)
    assert " at 0x" not in text and __file__ not in text
    assert "LogisticRegression(C=7.5" in settings["models"]["mine"]
    assert "np.log(np.abs(X**power)" in text
    origin = settings["origin"]
    places = [(file, float(at)) for file, own in origin["onsets"].items() for at in own.split()]
    again = run_study(trials.at(*zip(*places, strict=True)), "psd-svm", resamples=10)
    assert again.info["settings"]["origin"] == origin and "n_people=8" in origin["simulation"]
