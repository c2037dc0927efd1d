"""What goes wrong in a classroom: repeats, wrong names, loose electrodes and lost streams."""

import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pylsl
import pytest
from eegauth_dashboard.live.classroom import Classroom
from eegauth_dashboard.live.contact import GOOD, HUM, preview_of
from eegauth_dashboard.live.folder import ClassFolder
from eegauth_dashboard.live.network import NO_LIBLSL
from eegauth_dashboard.live.page.results import Results
from eegauth_dashboard.live.page.wearer import Wearer
from eegauth_dashboard.live.practical import FILES_ONLY, REHEARSAL, Options, Practical

from eegauth_lib import InputError, load_authenticator
from eegauth_lib.datasets import read_recording
from eegauth_lib.evaluation import read_scores
from tests.support.headset import LIVE, Headset, until
from tests.support.texts import words_of

MUSE = ("TP9", "AF7", "AF8", "TP10")
NOISE = np.random.default_rng(0).normal(0, 20, (8, 2560))


@pytest.fixture
def saved(eeg, tmp_path_factory):
    """A simulated person's run, as a file's content."""
    file = tmp_path_factory.mktemp("dropped") / "own_raw.fif"

    def save(person, run, seconds=20, is_railed=False):
        raw = eeg(person, run).crop(0, seconds)
        if is_railed:
            raw[0] = 0.1875
        raw.save(file, overwrite=True, verbose="error")
        return file.read_bytes()

    return save


@pytest.fixture
def pair(lab, started, eeg, background):
    """A practical in which fox and then owl have enrolled."""
    lab.headset(1e6 * eeg(5, 0).get_data(), 160, eeg(0, 0).ch_names)
    practical = started(background=background)
    for at, name in enumerate(("fox", "owl")):
        lab.done(practical.join, name, True)
        practical.classroom.keep(eeg(at, 0).crop(0, 32), name, is_enrolment=True)
    return practical


def use(lab, content, claim):
    return lab.done(lab.practical.use_file, "own.fif", content, claim)


def contents(folder):
    kept = [*folder.glob("*.csv"), *folder.glob("eeg/*")]
    return {file: file.read_bytes() for file in kept}


def test_an_attempt_is_never_judged_again(lab, pair, started, saved, tmp_path):
    attempt = saved(2, 1)  # so unlike owl's enrolment that it is locked out
    assert not use(lab, attempt, "owl")
    lab.done(pair.try_as_everyone)
    history = (tmp_path / "attempts.csv").read_text()
    assert pair.classroom.outcomes()["outcome"].tolist() == ["locked out", "kept out"]
    capture = pair.capture
    assert not use(lab, saved(2, 2, 60), None)
    assert pair.classroom.auth.decide(capture.kept[1], "owl").accepted  # as it would be now

    pair.capture = capture
    assert not lab.done(pair.try_as_everyone) and "as nobody" in pair.news
    assert "already tried as owl (locked out)" in use(lab, attempt, "owl")
    pair.close()
    lab.done(started().wear, "owl")
    assert "already tried as fox (kept out)" in use(lab, attempt, "fox")
    assert (tmp_path / "attempts.csv").read_text() == history


def test_an_impostor_without_a_score_is_not_in_the_far(lab, pair, saved, tmp_path):
    assert not use(lab, saved(0, 1), "fox")  # fox's signal, so it gets in
    assert not use(lab, railed := saved(1, 1, is_railed=True), "fox")
    assert "no score" in lab.done(pair.try_as_everyone)
    assert "already tried as fox (not scored)" in use(lab, railed, "fox")
    assert not use(lab, saved(1, 2, is_railed=True), "owl")
    assert pair.classroom.outcomes()["outcome"].tolist() == ["broke in", "not scored", "locked out"]
    scores = read_scores(tmp_path / "attempts.csv")
    assert scores[["claimed", "accepted"]].to_numpy().tolist() == [["fox", True], ["owl", False]]
    assert "2 attempt(s) have no score" in scores.attrs["notes"][0]


def test_an_older_folder_s_impostor_without_a_score_leaves_the_far(tmp_path):
    path = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "class")
    old = pd.read_csv(path / "attempts.csv")
    unscored = old[1:].assign(claimed="sim03", score=-1e9)
    pd.concat([old, unscored]).to_csv(path / "attempts.csv", index=False)
    with closing(ClassFolder(path, replayed=True)) as folder:
        outcomes = Classroom(folder).outcomes()
    assert outcomes["outcome"].tolist() == ["locked out", "kept out", "not scored"]
    assert read_scores(path / "attempts.csv")["score"].tolist() == pytest.approx(old["score"])


def test_only_an_electrode_that_spoils_trials_is_warned_of(lab, started):
    headset = lab.headset(NOISE[:4] * [[1], [20], [1], [1]], 256, MUSE)
    practical = started()
    assert not practical.warning
    headset.wear(NOISE[:4].clip([[100], [-100], [-100], [-100]]))
    assert lab.run_until(lambda: practical.warning).startswith("Fix TP9 first")


def test_a_file_cannot_lock_the_connected_headset_out(lab, started, saved):
    lab.headset(NOISE[:4], 256, MUSE)
    practical = started()
    lab.done(practical.join, "fox", True)
    assert "than the connected headset" in use(lab, saved(0, 0), None)
    assert not (practical.classroom.folder.recordings or practical.stream_fault)
    lab.done(practical.connect, FILES_ONLY)
    assert not use(lab, saved(0, 0), None)


def test_of_a_drop_one_file_is_used_and_the_others_are_named(lab, pair, saved):
    for files, n_recordings in ({"a.fif": b"", "b.fif": saved(1, 1)}, 3), ({}, 4):
        pair.dismiss()
        for name, content in (files | {"c.fif": saved(1, 2)}).items():
            pair.drop(name, content, None)
        problems = lab.settle()
        assert ("c.fif was not used, since b.fif was" in problems) == bool(files)
        assert len(pair.classroom.folder.recordings) == n_recordings and pair.capture.is_over


@pytest.mark.parametrize("claim", [None, "fox"])
def test_undo_restores_the_folder_and_the_authenticator(lab, pair, saved, eeg, tmp_path, claim):
    def scores():
        auth = load_authenticator(tmp_path / "class.auth")
        return [auth.decide(probe, name) for name in auth.classes_]

    use(lab, saved(1, 1), "owl")
    _, probe = pair.capture.kept
    before = contents(tmp_path), scores()
    assert not use(lab, mistake := saved(2, 1), claim)
    lab.done(pair.try_as_everyone)
    assert not lab.done(pair.undo, step := pair.classroom.last_step)
    assert (contents(tmp_path), scores()) == before
    assert "Only the last" in lab.done(pair.undo, step)
    lab.done(pair.join, "elk", True)
    assert not use(lab, mistake, claim)  # now under the right name

    pair.close()
    with closing(ClassFolder(tmp_path, replayed=False)) as folder:
        told = "Undone, and not counted: 1 kept out, 1 locked out." if claim else ""
        assert Classroom(folder).describe_undone() == told


def test_undo_keeps_a_recording_s_earlier_attempts(lab, pair, saved, tmp_path):
    use(lab, first := saved(1, 1), "owl")
    use(lab, saved(1, 2), "owl")
    before = contents(tmp_path)
    assert not use(lab, first, "fox")
    assert "already tried" in use(lab, first, "owl")
    lab.done(pair.undo, pair.classroom.last_step)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("claim", "n_trials", "is_told"), [("fox", 1, True), ("fox", 0, False), (None, 1, False)]
)
def test_an_attempt_cancelled_after_a_score_is_tallied(lab, pair, claim, n_trials, is_told):
    results = Results(pair)
    results.refresh(pair)
    pair.do(pair.start, claim)
    lab.run_until(lambda: pair.under_way and len(pair.under_way.trials) == n_trials)
    for _ in range(2):  # a double click
        assert not lab.done(pair.cancel)
    results.refresh(pair)
    assert ("not counted: 1 cancelled midway." in words_of(results.layout)) == is_told
    pair.close()
    with closing(ClassFolder(pair.classroom.folder.path, replayed=False)) as folder:
        assert folder.undone.total() == is_told and folder.attempts.empty


def test_the_wearer_s_card_passes_the_headset_on_and_asks_before_it_undoes(lab, pair, saved):
    card = Wearer(pair)

    def press(label):
        card.refresh(pair)
        (found,) = card.layout.select(lambda part: getattr(part, "label", None) == label)
        assert not found.disabled
        found.clicks += 1
        lab.settle()
        card.refresh(pair)
        return words_of(card.layout)

    assert "last enrolment?" in press("Undo…")
    use(lab, saved(1, 1), "fox")
    press("Undo it")  # the question has lapsed
    assert len(pair.classroom.folder.recordings) == 3
    press("Next student")
    assert "First say who" in lab.done(pair.start, "fox")
    assert "last attempt, as fox?" in press("Undo…")
    press("Undo it")
    assert pair.classroom.folder.attempts.empty and pair.classroom.claims == ["fox", "owl"]


@pytest.mark.parametrize("hertz", [50, 60])
@pytest.mark.parametrize(
    ("offset", "amplitudes", "loose"),
    [
        (0, [600, 0, 50, 0], [0]),
        (0, [600] * 4, [0, 1, 2, 3]),
        (30_000, [600, 0, 50, 0], [0]),
        (30_000, [600, 500, 700, 6000], [3]),
    ],
)
def test_hum_shows_a_loose_electrode(hertz, offset, amplitudes, loose):
    hum = np.outer(amplitudes, np.sin(2 * np.pi * hertz * np.arange(2560) / 256))
    info = mne.create_info(MUSE, 256, "eeg")
    preview = preview_of(mne.io.RawArray(1e-6 * (NOISE[:4] + offset + hum), info, verbose="error"))
    assert list(preview.contact.values()) == [HUM if at in loose else GOOD for at in range(4)]
    assert not preview.unusable


@pytest.mark.parametrize("cohort", ["muse", "multi-day"])
def test_ordinary_recordings_seldom_hum(real_data, cohort):
    files = pd.read_csv(real_data / cohort / "recordings.csv").groupby("subject")["file"].first()
    previews = [preview_of(read_recording(real_data / cohort / file)) for file in files[:21]]
    assert np.mean([HUM in preview.contact.values() for preview in previews]) < 0.1


def test_a_restarted_stream_is_taken_up_and_a_neighbour_s_is_not(lab, started):
    own = lab.headset(NOISE[:4], 256, MUSE, name="Ours")
    practical = started()
    lab.done(practical.join, "fox", True)
    practical.do(practical.start, None)
    lab.run_until(lambda: practical.under_way)
    lab.switch_off(own)
    own = lab.headset(NOISE[:4], 256, MUSE, name="Ours")
    assert "does not count" in lab.settle()  # its halves are not joined
    lab.run_until(lambda: not practical.preview)
    lab.run_until(lambda: practical.preview and not practical.stream_fault)
    assert practical.wearer == "fox" and not practical.is_reconnecting

    practical.do(practical.start, None)
    lab.run_until(lambda: practical.under_way)
    lab.headset(NOISE[4:], 256, MUSE, name="Theirs")
    lab.run_until(lambda: practical.under_way.elapsed > 1)
    lab.switch_off(own)
    lab.settle()
    for _ in range(3):
        practical.step()
    assert practical.is_reconnecting and practical.connected.startswith("Ours")
    lab.headset(NOISE[:4], 256, MUSE, name="Ours")
    lab.run_until(lambda: practical.preview and not practical.stream_fault)
    assert practical.connected.startswith("Ours")


def test_a_real_stream_is_taken_up_after_its_restart(tmp_path, monkeypatch):
    monkeypatch.setattr("secrets.token_hex", lambda n=2: "ab" * n)  # a Muse keeps its address
    headset = Headset(NOISE[:4], 256, MUSE)
    with closing(Practical(Options(out=tmp_path))) as practical:
        practical.worker.start()
        with headset.playing(speed=4):
            until(lambda: practical.preview and not practical.stream_fault)
        until(lambda: practical.is_reconnecting)
        with Headset(0 * NOISE[:4], 256, MUSE).playing(speed=4):
            until(lambda: practical.warning)


def test_a_stream_that_is_not_used_is_named_and_no_rehearsal_replaces_it(lab, started):
    lab.headset(NOISE, 250, None, name="UN-2019.05.51", kind="Data")
    practical = started()
    assert (practical.replay, practical.stream) == (None, None)
    assert "type is 'Data'" in practical.unused["UN-2019.05.51, 8 channels"]
    lab.headset(NOISE, 250, None, name="UN-2019.05.51")
    assert lab.run_until(lambda: practical.preview)


@pytest.mark.parametrize("is_chosen", [False, True])
def test_a_late_headset_ends_a_rehearsal_unless_that_was_chosen(lab, started, tmp_path, is_chosen):
    practical = started(out=tmp_path / "class")
    if is_chosen:
        lab.done(practical.connect, REHEARSAL)
    lab.headset(NOISE[:4], 256, MUSE)
    lab.done(practical.cancel)
    assert practical.classroom.folder.simulated == bool(practical.replay) == is_chosen


def test_without_liblsl_the_command_gives_the_cure(tmp_path, monkeypatch):
    (broken := tmp_path / "liblsl.so").write_text("no library")
    monkeypatch.setenv("PYLSL_LIB", str(broken))
    command = sys.executable, "-m", *LIVE, "--replay", "simulated"
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert "install liblsl" in result.stderr and "Traceback" not in result.stderr


def test_a_liblsl_that_cannot_be_confined_is_not_used(lab, started, saved, monkeypatch):
    def too_old(_):
        raise NotImplementedError

    monkeypatch.setattr(pylsl, "set_config_content", too_old)
    for search in ("resolve_streams", "ContinuousResolver"):
        monkeypatch.delattr(pylsl, search)
    practical = started()
    assert practical.stream_fault == NO_LIBLSL and not practical.is_reconnecting
    lab.done(practical.join, "fox", True)
    assert not use(lab, saved(0, 0), None) and practical.classroom.enrolled == ["fox"]
    with pytest.raises(InputError, match="install liblsl"):
        Practical(Options(replay="simulated"))


@pytest.mark.parametrize(
    ("fault", "cure"),
    [("BAD_lost samples", "Move the headset nearer"), ("BAD", "Check the contact")],
)
def test_a_spoilt_enrolment_names_the_cure_for_its_cause(fault, cure, pair, eeg):
    raw = eeg(0, 1).crop(0, 32)
    raw.set_annotations(mne.Annotations(np.arange(1, 32, 4), 2, fault))
    with pytest.raises(InputError, match=cure):
        pair.classroom.keep(raw, "fox", is_enrolment=True)
