"""Exports of scores that come without a study, and how tables write their numbers."""

import re

import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError, evaluation, export, load_study, run_study
from eegauth_lib.cli import main
from eegauth_lib.plots import printing
from eegauth_lib.study.report import tables

LABELLED = pd.DataFrame({"label": [1] * 4 + [0] * 4, "score": [9, 8, 7, 2, 3, 1, 0, -1]})


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    """Drawing is slow, and test_export.py tests it."""
    monkeypatch.setattr(printing, "printed", lambda plot, kind: b"")


@pytest.fixture(scope="module")
def study(trials):
    return run_study(trials, ["vubm", "psd-svm"], jobs=1)


def exported(scores, folder, **options):
    return {file.name: file.read_text("utf-8") for file in export(scores, folder, **options)}


def test_a_studys_scores_alone_give_its_figures_and_claim_no_protocol(study, tmp_path):
    whole = exported(study, tmp_path / "study", by="task")
    alone = exported(study.scores, tmp_path / "table", by="task")
    for name in ("summary", "thresholds", "differences", "cmc", "people-vubm", "by-task"):
        assert alone[f"table-{name}.tex"] == whole[f"table-{name}.tex"]
    assert {"figure-det.pdf", "figure-matrix-vubm.svg"} <= set(alone)
    for claim in ("before testing", "beforehand", "minutes", "later day", "played the strangers"):
        assert not [name for name in alone if claim in alone[name]], claim


def test_a_pair_of_files_gets_no_threshold_and_no_people(tmp_path, capsys):
    for name, label in (("genuine.txt", 1), ("impostor.txt", 0)):
        np.savetxt(tmp_path / name, LABELLED["score"][LABELLED["label"] == label])
    out = tmp_path / "paper"
    assert main(["export", str(tmp_path / "genuine.txt"), "--out", str(out)]) == 0
    assert "attempts as independent" in capsys.readouterr().out
    assert pd.read_csv(out / "table-summary.csv")["eer"].tolist() == [0.25]
    latex = " ".join(file.read_text("utf-8") for file in out.glob("table-*.tex"))
    assert "Model & EER \\\\" in latex
    assert not re.search("n/a|nan|people|Distinct|simulated|let in", latex)
    assert "resamples of people" not in (out / "methods.txt").read_text("utf-8")


@pytest.mark.parametrize("header", ["score", "distance"])
def test_distances_are_negated_with_their_threshold_and_a_note(header, tmp_path):
    distances = pd.DataFrame({"label": LABELLED["label"], header: -LABELLED["score"]})
    files = exported(distances.assign(threshold=-1.5), tmp_path)
    summary = pd.read_csv(tmp_path / "table-summary.csv")
    assert summary.loc[0, ["eer", "far", "frr"]].tolist() == [0.25, 0.25, 0]
    assert "negated" in files["notes.txt"] and "negated" in files["all.tex"]


def test_a_studys_scores_are_never_negated_however_bad(study, tmp_path):
    bad = study.scores.assign(score=-study.scores["score"]).drop(columns="threshold")
    assert "notes.txt" not in exported(bad, tmp_path)
    assert (pd.read_csv(tmp_path / "table-summary.csv")["eer"] > 0.5).all()


def test_new_scores_beside_old_decisions_are_refused(study, tmp_path):
    with pytest.raises(InputError, match="contradicts"):
        export(study.scores.assign(score=study.scores["llr"] + 1000), tmp_path)


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        (LABELLED[["score"]], "no column 'claimed'"),
        (LABELLED[:4], "no impostor attempt"),
        (LABELLED.assign(score="high"), "score cannot be read"),
        (LABELLED.replace(7, np.inf), "row 3: the score is infinite"),
        ("absent.csv", "no such file"),
    ],
)
def test_unusable_scores_are_refused_before_anything_is_written(scores, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        export(scores, tmp_path / "paper")
    assert not list(tmp_path.iterdir())


def test_scores_of_a_simulation_stay_labelled(study, tmp_path):
    study.save(tmp_path / "study", report=False)
    attempt = ["fold", "claimed", "actual", "kind", "trial"]
    attempts = load_study(tmp_path / "study").scores.groupby(attempt, observed=True, as_index=False)
    fused = attempts.agg(score=("llr", "mean"))
    fused.to_csv(tmp_path / "fused.csv")
    nameless = study.scores[["score"]].assign(label=study.scores["kind"] == "genuine")
    nameless.to_parquet(tmp_path / "nameless.parquet")
    for source in (fused, tmp_path / "fused.csv", tmp_path / "nameless.parquet"):
        files = exported(source, tmp_path / "paper", overwrite=True)
        assert "(simulated data)" in files["table-summary.tex"]
        assert "simulated" in files["methods.txt"]
    assert evaluation.read_scores(LABELLED.assign(simulated="yes")).attrs["simulated"]
    assert not evaluation.read_scores(fused.assign(simulated=False)).attrs["simulated"]
    real = fused.astype({"claimed": str, "actual": str}).replace("sim01", "simon")
    files = exported(real, tmp_path / "paper", overwrite=True)
    assert "simulated" not in files["table-summary.tex"] + files["methods.txt"]


def test_reading_a_table_leaves_it_as_it_was(study):
    before = study.scores.copy()
    evaluation.read_scores(study.scores)
    pd.testing.assert_frame_equal(study.scores, before)
    assert study.scores.attrs == {"simulated": True}


@pytest.mark.parametrize(
    ("far", "expected"),
    [
        (0, ["25.00% (9.10% to 100.00%)", "0.00%"]),
        (0.0123, ["25.00% (9.10% to 100.00%)", "1.23%"]),
        (0.00002, ["25.000% (9.100% to 100.000%)", "0.002%"]),
        (1e-17, ["25.00% (9.10% to 100.00%)", "0.00%"]),
        (np.nan, ["25.00% (9.10% to 100.00%)", "n/a"]),
    ],
)
def test_a_table_has_one_precision_that_rounds_no_error_away(far, expected):
    data = pd.DataFrame({"eer": [0.25], "eer_low": [0.091], "eer_high": [1.0], "far": [far]})
    assert tables.as_text(data, ["eer", "far"]).iloc[0].tolist() == expected


def test_differences_have_minus_signs_and_adjusted_p(study, tmp_path):
    row = {"first": "a-1", "second": "b", "measure": "eer", "p_value": 0.1, "p_adjusted": 0.2}
    row |= {"difference": -0.125, "low": -0.25, "high": -1e-7}
    assert tables.differences(pd.DataFrame([row])).iloc[0].to_dict() == {
        "Models": "a-1 − b",
        "EER": "−12.50 (−25.00 to +0.00)",
        "p (Holm), EER": "0.200",
    }
    files = exported(study.scores, tmp_path)
    assert "adjusted for the number of rows by Holm" in files["table-differences.tex"]
    assert "Holm" not in files["table-summary.tex"] and "−" not in files["table-differences.csv"]
    assert pd.read_csv(tmp_path / "table-differences.csv")["low"].min() < 0
