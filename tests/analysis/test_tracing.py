from dataclasses import replace

import numpy as np
import pytest

from eegauth_lib import InputError, load_trials, make_authenticator, read_recording, run_study
from eegauth_lib.cli import main
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation import protocols
from eegauth_lib.plots.probe import band_differences

pytestmark = pytest.mark.filterwarnings("ignore::eegauth_lib.models.EnrolmentWarning")


@pytest.fixture(scope="module")
def damaged(trials):
    """Two trials are dropped, one of them a probe, and one probe is in another unit."""
    kept = trials[np.setdiff1d(range(len(trials)), [1, 9])]
    kept.X[8] *= 1000
    return replace(kept, dropped=trials.table.iloc[[1, 9]].assign(reason="flat", channel="C3"))


@pytest.fixture(scope="module")
def study(damaged):
    return run_study(damaged, resamples=10, jobs=1)


def test_the_trials_of_scores_give_those_scores_again(damaged, study):
    rows = study.scores.query("fold == 1 and reason != 'flat'").sample(frac=1, random_state=0)
    probes = damaged.of(rows)
    assert probes.table["subject"].tolist() == rows["actual"].tolist()
    auth = make_authenticator().fit(damaged[protocols.split(damaged.table)[1].train])
    np.testing.assert_allclose(
        auth.claim_scores(probes, rows["claimed"].to_numpy(str)), rows["score"], atol=1e-4
    )
    assert len(damaged.of(rows.iloc[0])) == 1


def test_every_unusable_attempt_has_its_reason_and_no_other_has(study):
    scores = study.scores
    assert ((scores["reason"] != "") == (scores["score"] == FLOOR_SCORE)).all()
    reasons = scores[scores["reason"] != ""].groupby("trial")["reason"].first()
    assert reasons[9] == "flat" and "another unit" in reasons[10]


def test_rows_without_a_signal_are_refused_and_never_skipped(damaged, study):
    with pytest.raises(InputError, match="dropped trials"):
        damaged.of(study.scores)
    with pytest.raises(InputError, match="These trials have none of"):
        damaged[:20].of(study.scores.tail(1))


def test_the_channel_and_band_that_were_changed_differ_most(trials):
    probe = trials.X[8].copy()
    probe[2] += 30e-6 * np.sin(2 * np.pi * np.arange(640)[:, None] / 160 * np.arange(14, 30)).sum(1)
    table = band_differences(probe, trials.X[:8], 160, trials.ch_names, (1, 50))
    assert tuple(table.loc[0, ["channel", "band"]]) == (trials.ch_names[2], "beta")


def test_explain_draws_the_very_probe(damaged, study):
    row = study.worst_attempt("sim03")
    assert (
        row["score"] - row["threshold"]
        == study.scores.query("kind == 'genuine' and actual == 'sim03'")
        .eval("score - threshold")
        .min()
    )
    probe, *_ = study.explain(damaged, "sim03")
    drawn = probe.get(0).split(datatype="array")[0][:, 1]
    assert max(np.corrcoef(drawn, channel)[0, 1] for channel in damaged.of(row).X[0]) > 0.9999


def test_the_command_reads_the_studys_own_files(saved_cohort, tmp_path, capsys):
    run_study(
        saved_cohort, "psd-svm", resamples=10, channels="C3,C4", trial_seconds=2, out=tmp_path / "s"
    )
    arguments = ["explain", str(tmp_path / "s"), "--person=sim02", f"--out={tmp_path}/p.svg"]
    assert main([*arguments, str(saved_cohort)]) == 0
    assert "sim02: " in (tmp_path / "p.svg").read_text()
    assert main([*arguments, "simulated", "--overwrite"]) == 2
    assert "Give its own source" in capsys.readouterr().err


def test_epochs_hold_the_trials_with_a_montage(trials):
    picked = trials.pick(["c4", "C3"])
    epochs = picked.to_epochs()
    np.testing.assert_array_equal(
        epochs.get_data(), trials.X[:, [trials.ch_names.index(c) for c in ("C4", "C3")]]
    )
    assert len(epochs["left fist"]) == (trials.table["task"] == "left fist").sum()
    assert epochs.metadata["subject"].tolist() == trials.table["subject"].tolist()
    right, left = epochs.get_montage().get_positions()["ch_pos"].values()
    assert left[0] < 0 < right[0]
    with pytest.raises(InputError, match="no channel Q9"):
        trials.pick("Q9")


def test_a_recording_gets_the_positions_that_its_names_allow(saved_cohort):
    raw = read_recording(saved_cohort / "sim01_day1_run1.edf")
    assert list(raw.get_montage().get_positions()["ch_pos"]) == raw.ch_names
    assert (
        load_trials(raw.get_data()[None], sfreq=160, subject="a").to_epochs().get_montage() is None
    )


def test_the_notebook_display_keeps_names_as_text(trials):
    page = replace(trials, table=trials.table.assign(subject="<b>me</b>"))._repr_html_()
    assert "&lt;b&gt;me" in page and "simulated" in page
