"""Recordings that were filtered before they were saved."""

import re

import mne
import numpy as np
import pytest

from eegauth_lib import InputError, load_sweep, load_trials, plots, sweep
from eegauth_lib.cli import main
from eegauth_lib.study import interpret
from eegauth_lib.study.sweeps.report import sweep_text

QUICK = {"models": "psd-svm", "resamples": 20, "jobs": 1}


def saved(cohort, folder, change):
    for recording in cohort.recordings():
        (folder / recording.person).mkdir(parents=True, exist_ok=True)
        with mne.use_log_level("error"):
            raw = change(recording.read().copy().load_data(), recording)
            raw.save(folder / recording.person / f"run{recording.run}_raw.fif")
    return folder


def inspected(folder, capsys):
    assert main(["inspect", str(folder)]) == 0
    return " ".join(capsys.readouterr().out.split())


@pytest.fixture(scope="module")
def narrow(cohort, tmp_path_factory):
    return saved(cohort, tmp_path_factory.mktemp("narrow"), lambda raw, _: raw.filter(8, 30))


@pytest.mark.parametrize(
    ("edges", "options"),
    [
        ((8, 30), {}),
        ((8, 13), {}),
        ((4, 40), {"method": "iir"}),
        ((8, 30), {"method": "iir", "phase": "forward"}),
        ((1, 20), {"method": "iir"}),
    ],
)
def test_inspect_names_the_band_that_is_there(cohort, tmp_path, capsys, edges, options):
    text = inspected(saved(cohort, tmp_path, lambda raw, _: raw.filter(*edges, **options)), capsys)
    found = re.search(r"Only about (\S+) to (\S+) Hz .* in every recording", text)
    assert float(found[1]) == pytest.approx(edges[0], abs=2.5)
    assert float(found[2]) == pytest.approx(edges[1], rel=0.2)


def test_inspect_names_the_recordings_if_only_some_were_filtered(cohort, tmp_path, capsys):
    def change(raw, recording):
        return raw.filter(8, 30) if recording.person == "sim03" else raw

    assert "in 2 of 16 recordings: sim03" in inspected(saved(cohort, tmp_path, change), capsys)


@pytest.mark.parametrize("kind", ["eeg", "white", "brown", "tone"])
def test_inspect_names_no_band_where_none_was_cut(cohort, tmp_path, capsys, monkeypatch, kind):
    rng = np.random.default_rng(0)

    def signal(x):
        white = 1e-5 * rng.normal(size=len(x))
        tone = 1e-4 * np.sin(2 * np.pi * 10 * np.arange(len(x)) / 160)
        return {"eeg": x, "white": white, "brown": white.cumsum(), "tone": white + tone}[kind]

    monkeypatch.setenv("EEGAUTH_CACHE", str(tmp_path / "cache"))
    folder = saved(cohort, tmp_path / "eeg", lambda raw, _: raw.apply_function(signal))
    assert "Only about" not in inspected(folder, capsys)
    assert not (tmp_path / "cache").exists()


def test_the_controls_leave_out_what_is_not_there_and_resume(narrow, tmp_path, capsys):
    command = ["sweep", str(narrow), "--vary=control", "--model=psd-svm", "--jobs=1"]
    assert main([*command, f"--out={tmp_path}"]) == 0
    printed = capsys.readouterr().out
    done = load_sweep(tmp_path)
    assert " ".join(done.studies) == "unchanged alpha beta level no-level shuffled"
    (note,) = done.info["notes"]
    assert note.startswith("Left out delta, theta, gamma, slope, oscillations, hum. The recordings")
    assert note in " ".join(printed.split())
    assert note in (tmp_path / "report.html").read_text()

    def written():
        return [(folder / "scores.parquet").stat().st_mtime_ns for folder in done.studies.values()]

    before = written()
    assert main([*command, f"--out={tmp_path}"]) == 0
    assert written() == before
    assert capsys.readouterr().out == printed


@pytest.mark.parametrize("load", [str, load_trials])
def test_a_band_that_is_not_there_is_left_out_with_a_warning(narrow, load):
    with pytest.warns(UserWarning, match="Left out 1-4, 40-45. The recordings hold only about"):
        table = sweep(load(narrow), "band", ["delta", "alpha", "1-50", "40-45"], **QUICK)
    assert table["value"].tolist() == ["8-13", "1-50"]
    with pytest.raises(InputError, match=r"No value of band can be run\. The recordings hold"):
        sweep(load(narrow), "band", ["delta"], **QUICK)


def test_a_band_that_is_too_faint_for_any_trial_is_left_out(cohort, tmp_path):
    folder = saved(cohort, tmp_path, lambda raw, _: raw.apply_function(lambda x: x / 30))
    with pytest.warns(UserWarning, match=r"Left out 44-46\. There is no usable trial\.$"):
        assert sweep(folder, "band", ["44-46", "1-50"], **QUICK)["value"].tolist() == ["1-50"]


def test_a_row_of_mostly_unusable_attempts_says_so_wherever_it_is_shown(cohort, tmp_path):
    def change(raw, recording):
        is_filtered = recording.run == "2" and recording.person > "sim04"
        raw = raw.filter(8, 30, method="iir") if is_filtered else raw
        if recording.run == "2":
            raw.annotations.append(0, 0.1, "BAD")
            raw.annotations.append(raw.times[-1] / 3, 8, "BAD")
        return raw

    folder = saved(cohort, tmp_path / "eeg", change)
    table = sweep(folder, "control", ["unchanged", "delta"], out=tmp_path / "out", **QUICK)
    assert (table["failure_to_acquire"] > 0.5).tolist() == [False, True]
    assert table["warning"].str.contains("attempts were unusable").tolist() == [False, True]
    assert interpret(table)[0] == "Not judged, as most attempts were unusable: delta."
    share = f"{table['failure_to_acquire'][1]:.2%}"
    assert re.search(rf"^delta .* {share}$", sweep_text(load_sweep(tmp_path / "out")), re.M)
    assert "Unusable attempts" in (tmp_path / "out/report.html").read_text()

    def crosses(rows):
        layers = plots.sweep_plot(rows)
        return [each.array().tolist() for each in layers if "unusable" in each.label]

    assert crosses(table) == [[[100 * table["eer"][1], 0]]]
    assert crosses(table.assign(value=[1, 2])) == [[[2, 100 * table["eer"][1]]]]
    assert crosses(table[:1]) == []
