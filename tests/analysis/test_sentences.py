"""Each sentence that is composed from a result: where it appears, and where it must not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eegauth_lib import evaluation, load_sweep, plots, run_study, sweep
from eegauth_lib.cli import main
from eegauth_lib.constants import RHYTHMS
from eegauth_lib.evaluation.bootstrap import with_adjusted_p
from eegauth_lib.evaluation.intervals import ErrorRates, Estimate
from eegauth_lib.plots.style import INK
from eegauth_lib.study import interpret
from eegauth_lib.study.record import model_notes
from eegauth_lib.study.report import tables as report_tables
from eegauth_lib.study.report.methods import methods
from eegauth_lib.study.report.page import render_page, study_contents
from eegauth_lib.study.report.sentence import describe
from eegauth_lib.study.report.terminal import summary_text
from eegauth_lib.study.sweeps.report import sweep_text

QUICK = {"resamples": 20, "jobs": 1}
GOOD, WEAK, CHANCE = 0.1, 0.38, 0.5


def said(eers, gap="minutes", margin=0.1):
    table = pd.DataFrame({"value": list(eers), "eer": list(eers.values())})
    table = table.assign(eer_low=table["eer"] - margin, eer_high=table["eer"] + margin)
    return " ".join(interpret(table.assign(model="vubm", gap=gap)))


@pytest.mark.parametrize(
    ("phrase", "true_of", "false_of"),
    [
        ("something leaks", {"shuffled": GOOD}, {"shuffled": CHANCE}),
        ("labels are at chance", {"shuffled": CHANCE}, {"shuffled": 0.7}),
        ("whole signal is not", {"unchanged": CHANCE}, {"unchanged": WEAK}),
        (
            "identity lies in",
            {"level": GOOD, "no-level": CHANCE},
            {"level": GOOD, "no-level": WEAK},
        ),
        ("identity lies in", {"level": GOOD, "no-level": CHANCE}, {"level": GOOD}),
        ("levels alone tell", {"level": GOOD}, {"level": CHANCE}),
        ("levels alone are not", {"level": CHANCE}, {"level": GOOD}),
        ("can still be told", {"no-level": WEAK}, {"no-level": CHANCE}),
        ("hum alone tells", {"hum": GOOD}, {"hum": CHANCE}),
        ("slope alone tells", {"slope": GOOD}, {"slope": CHANCE}),
        ("its slope tells", {"oscillations": GOOD}, {"oscillations": CHANCE}),
        ("alone is not clearly", {"hum": CHANCE}, {"hum": GOOD}),
        ("Every band", dict.fromkeys(RHYTHMS, GOOD), {"alpha": GOOD, "beta": GOOD}),
        ("were tried: alpha, beta.", {"alpha": GOOD, "beta": GOOD}, {"level": GOOD}),
        ("their own: none", {"alpha": CHANCE}, {"alpha": GOOD}),
        ("suspect muscle", {"gamma": GOOD}, {"gamma": CHANCE, "beta": GOOD}),
    ],
)
def test_what_the_controls_suggest(phrase, true_of, false_of):
    assert phrase in said(true_of)
    assert phrase not in said(false_of)


def test_a_wide_interval_does_not_show_that_little_is_left():
    assert "little is left" not in said({"level": 0.05, "no-level": 0.25}, margin=0.3)


@pytest.mark.parametrize("gap", ["nothing", "minutes", "mixed", "days"])
def test_the_controls_claim_no_later_day(gap):
    text = said({"level": GOOD}, gap)
    assert "later day" not in text
    assert ("Within one sitting" in text) == (gap != "days")


def test_a_difference_is_real_only_by_its_adjusted_p():
    table = pd.DataFrame({"first": list("abcd"), "p_value": [0.001, 0.044, 0.3, 0.6]})
    table = table.assign(second="z", measure="eer", difference=0.1, low=0.01, high=0.19)
    table = with_adjusted_p(table)
    assert table["p_adjusted"][1] == pytest.approx(0.132)
    assert table["distinguishable"].tolist() == [True, False, False, False]
    for layer in list(plots.difference_plot(table))[:2]:
        assert (layer["colour"] == INK).tolist() == [True, False, False, False]


def test_a_sweep_judges_its_differences_by_their_adjusted_p_even_if_saved_otherwise(
    trials, tmp_path
):
    sweep(trials, "enrol_trials", [2, 4, 8], "psd-svm", tmp_path, **QUICK)
    file = tmp_path / "differences.csv"
    pd.read_csv(file).assign(p_value=0.04, p_adjusted=0.08, distinguishable=True).to_csv(file)
    done = load_sweep(tmp_path)
    assert not done.differences["distinguishable"].any()
    text = sweep_text(done)
    assert not any(words in text for words in ("Left out", "Unusable", "Failed", "controls"))


def reason(far=0.0, frr=0.0, far_upper=1e-5, frr_upper=0.01, gap="days", **options):
    rates = Estimate(far, far, far), Estimate(frr, frr, frr), far_upper, frr_upper, 0, 0
    return evaluation.verdict(ErrorRates(*rates), gap=gap, **options).reason


@pytest.mark.parametrize(
    ("phrase", "case"),
    [
        ("FAR is above", {"far": 0.01}),
        ("FRR is above", {"frr": 0.1}),
        ("real recordings", {"simulated": True}),
        ("take probes from a later day.", {"gap": "minutes"}),
        ("for everyone", {"gap": "mixed"}),
        ("more impostors", {"far_upper": 0.01}),
        ("more enrolled people", {"frr_upper": 0.1}),
        ("take a threshold that was fixed before testing.", {"far_upper": np.nan}),
    ],
)
def test_a_verdict_gives_only_its_own_reason(phrase, case):
    assert phrase in reason(**case)
    assert ";" not in reason(**case)
    assert "FAR is at most" not in reason(**case)
    assert phrase not in reason()


@pytest.fixture(scope="module")
def plain(three_days):
    """A study with nothing to remark on."""
    real = replace(three_days, simulated=False)
    real = replace(real, table=real.table.assign(start=days_of(real.table)))
    return run_study(real, "vubm", target_far=0.2, **QUICK)


def methods_text(info, summary):
    return methods(info, summary, compared=False)["methods.txt"]


def days_of(table):
    return pd.Timestamp("2024-03-01") + pd.to_timedelta(table["session"].astype(int), "D")


@pytest.fixture(scope="module")
def texts(plain):
    """All that is said of that study, once its study.json is changed."""
    contents = study_contents(plain.scores, plain.summary, plain.info)
    contents = contents._replace(figures={"det": contents.figures["det"]})

    def told(**changes):
        info = plain.info | changes
        facts = {"info": info, "summary": plain.summary, "sentence": describe(info)}
        page = render_page("report.html.j2", contents, **facts).partition("<h2>Reproducing")[0]
        terminal = summary_text(plain.scores, plain.summary, info)
        return " ".join(f"{page} {terminal} {methods_text(info, plain.summary)}".split())

    return told


@pytest.fixture(scope="module")
def unchanged(texts):
    return texts()


OWN_FOLDS = {"n_folds": 1, "has_strangers": True, "probes_are_later": True}
BACKGROUND = {"vubm": {"n_people": 9, "simulated": False, "credit": ""}}


@pytest.mark.parametrize(
    ("changes", "phrases"),
    [
        ({"simulated": True}, ["simulated people", "no evidence of accuracy", "(simulated data)"]),
        ({"source": "eegmmidb"}, ["BCI2000"]),
        ({"source": "MOABB's Zhou2016"}, ["MOABB: Trustworthy"]),
        ({"protocol": "paper"}, ["seen in training", "five folds", "come from another day"]),
        ({"protocol": "newcomers"}, ["newcomers' alone", "enrolled first"]),
        ({"own_folds": OWN_FOLDS}, ["1 fold chosen by hand", "chose its folds"]),
        ({"own_folds": OWN_FOLDS, "gap": "minutes"}, ["the nearest of them minutes"]),
        ({"gap": "minutes"}, ["minutes or hours after", "say nothing about another day"]),
        ({"gap": "minutes", "undated_sessions": True}, ["nothing shows to be on another day"]),
        ({"gap": "nothing"}, ["nothing lies between", "recognising the recording"]),
        ({"gap": "mixed"}, ["the gap differs", "pool people"]),
        ({"days_by_label": ["sim01"]}, ["for 1 of them, only the session labels"]),
        ({"backgrounds": BACKGROUND}, ["background of 9 others", "also set the threshold"]),
        ({"choice": {"enrol_trials": 4}}, ["People enrol with at most 4 trials."]),
        ({"choice": {"probe_tasks": ["rest"]}}, ["Probes are trials of 'rest'."]),
        (
            {"choice": {"enrol_days": 1, "probes_after_days": 2}},
            ["from their first day", "after day 2"],
        ),
        ({"control": "Hum"}, ["As a control"]),
        ({"weighted": True}, ["unequal numbers of probes", "Probes were weighted"]),
        ({"shares_signal": True}, ["share signal"]),
        ({"dropped": {"flat": 1}}, ["1 trial was unusable (flat)"]),
        ({"notes": ["x"] * 21}, ["Notes from the run", "more notes"]),
    ],
)
def test_a_study_says_only_what_its_record_holds(texts, unchanged, changes, phrases):
    with_it = texts(**changes)
    assert [phrase for phrase in phrases if phrase not in with_it] == []
    assert [phrase for phrase in phrases if phrase in unchanged] == []


@pytest.mark.parametrize(
    ("changes", "phrase"),
    [
        ({"source": "not-eegmmidb"}, "BCI2000"),
        ({"protocol": "paper"}, "count in the last column"),
        ({"own_folds": OWN_FOLDS | {"has_strangers": False}}, "count in the last column"),
        ({"own_folds": OWN_FOLDS | {"has_strangers": False}}, "impostors are strangers"),
        ({"own_folds": OWN_FOLDS | {"probes_are_later": False}}, "probes come from a later"),
        ({"own_folds": OWN_FOLDS}, "four groups"),
        ({"choice": {"enrol_days": 2, "probes_after_days": 2}}, "after day"),
        ({"choice": {"enrol_days": 2}}, "after day"),
        ({"backgrounds": BACKGROUND}, "enrolment data alone"),
        ({}, "Holm, S."),
        ({}, "Is the task a password?"),
        ({}, "Warning:"),
    ],
)
def test_what_would_be_false_is_not_said(texts, changes, phrase):
    assert phrase not in texts(**changes)


def test_the_methods_do_not_say_that_hum_outside_the_band_was_left_in(plain):
    preprocessing = plain.info["settings"]["preprocessing"] | {"band": (8, 13), "remove_mains": 0}
    settings = plain.info["settings"] | {"preprocessing": preprocessing}
    text = methods_text(plain.info | {"settings": settings}, plain.summary)
    assert "8-13 Hz with a zero-phase filter that zeroes the spectrum outside the band" in text
    assert "left in" not in text


def notes_of(trials, **options):
    return " ".join(run_study(trials, "psd-svm", **QUICK, **options).info["notes"])


def test_a_study_with_nothing_to_remark_on_has_no_note(plain):
    assert plain.info["notes"] == []
    assert report_tables.warnings(plain.summary) == []


def test_the_notes_give_the_true_reason(three_days):
    table = three_days.table
    is_fifth = table["subject"] == "sim05"
    one_day = three_days[~is_fifth | (table["session"] == "1")]
    assert "or no later day to test: sim05" in notes_of(one_day, enrol_days=1)
    assert "Had under 4 trials to enrol with: sim05" in notes_of(one_day, enrol_trials=4)
    other_task = replace(three_days, table=table.assign(task=table["task"].mask(is_fifth, "rest")))
    assert "with no trial to test: sim05" in notes_of(other_task, probe_tasks="left fist")


def test_only_a_clock_overrules_the_sessions(three_days):
    table = three_days.table
    no_days = replace(three_days, table=table.assign(session_is_day=False))
    assert "by the clock" not in notes_of(no_days)
    hours = pd.Timestamp("2024-03-01") + pd.to_timedelta(table["session"].astype(int), "h")
    assert "by the clock" in notes_of(replace(three_days, table=table.assign(start=hours)))


def test_a_note_is_laid_only_on_the_folds_in_which_its_model_made_it():
    rows = [("Few.", "a", 0), ("Few.", "a", 1), ("Few.", "b", 1), ("Few.", "c", 1)]
    table = pd.DataFrame(rows, columns=["note", "model", "fold"])
    assert list(model_notes(table, 2)) == ["a: Few.", "b, c (fold 1): Few."]


def test_inspect_tells_of_nothing_that_is_not_so(cohort, tmp_path, capsys):
    table = cohort.save(tmp_path)
    rows = pd.read_csv(table)
    assert main(["inspect", str(tmp_path), "--protocol=paper"]) == 0
    assert "without 50 and 60 Hz" not in capsys.readouterr().out
    rows.drop(index=15).to_csv(table, index=False)  # which leaves sim08 two windows of one run
    assert main(["inspect", str(tmp_path), "--trial-seconds=25", "--events="]) == 0
    text = capsys.readouterr().out
    assert "The probes of 7 people come from a later run" in text
    for phrase in ("they enrolled with", "Dropped", "later day", "The clock", "No split"):
        assert phrase not in text
