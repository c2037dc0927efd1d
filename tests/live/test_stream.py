"""The practical on streams in memory, by a clock that the tests move."""

from dataclasses import replace
from pathlib import Path

import mne
import numpy as np
import pylsl
import pytest
from eegauth_dashboard.live import network
from eegauth_dashboard.live.contact import preview_of
from eegauth_dashboard.live.practical import FILES_ONLY, REHEARSAL

from eegauth_lib import InputError, fit_background, load_authenticator, load_trials
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.datasets.cohorts.recording import Header
from eegauth_lib.datasets.io.dropouts import LOST
from eegauth_lib.preprocessing import file_trials

MUSE = ("TP9", "AF7", "AF8", "TP10")


@pytest.fixture
def enrolled(lab, started, eeg, loops, background):
    """A practical in which fox has enrolled, and wears the headset on another run."""
    headset = lab.headset(loops["fox tries"], 160, eeg(0, 0).ch_names)
    practical = started(background=background)
    assert not lab.done(practical.join, "fox", True)
    practical.classroom.keep(eeg(0, 0), "fox", is_enrolment=True)
    return practical, headset


def start_trying(lab, practical):
    practical.do(practical.start, "fox")
    lab.run_until(lambda: practical.under_way and len(practical.under_way.trials))


@pytest.mark.parametrize("busy_seconds", [0, 5])
def test_a_live_decision_is_that_of_the_saved_samples(lab, enrolled, tmp_path, busy_seconds):
    practical, headset = enrolled
    start_trying(lab, practical)
    lab.wait(busy_seconds)  # slow work is no stall, and loses nothing
    assert not lab.settle()
    capture = practical.capture
    auth = load_authenticator(tmp_path / "class.auth")
    file = practical.classroom.folder.recordings[-1].path
    assert capture.decision.accepted and capture.decision.n_trials == len(capture.trials) == 5
    assert capture.decision == auth.decide(file_trials(file, auth.preprocessing_), "fox")
    assert capture.trials["pooled"].iloc[-1] == pytest.approx(capture.decision.score, abs=1e-5)
    saved = 1e6 * mne.io.read_raw(file, verbose="error").get_data().T
    first = np.abs(headset.samples - saved[0]).sum(axis=1).argmin()
    np.testing.assert_allclose(saved, np.roll(headset.samples, -first, axis=0), atol=1e-3)


def test_what_was_sent_before_the_countdown_ended_is_not_recorded(lab, enrolled, loops):
    practical, headset = enrolled
    headset.wear(0 * loops["fox tries"])
    lab.wait(10)  # it waits in the inlet
    practical.do(practical.start, "fox")
    lab.run_until(lambda: practical.capture and practical.capture.elapsed > -1)
    headset.wear(loops["fox tries"])
    assert not lab.settle()
    assert practical.classroom.folder.recordings[-1].read().get_data().any(axis=0).all()


@pytest.mark.parametrize("fault", ["stalled", "dropped samples", "ended"])
def test_a_broken_stream_is_told_and_never_accepted(lab, enrolled, fault):
    practical, headset = enrolled
    start_trying(lab, practical)
    if fault == "ended":
        lab.switch_off(headset)
    elif fault == "stalled":
        headset.is_paused = True
    else:
        headset.to_lose = 160
    problem = lab.settle()
    assert fault in problem and "This attempt does not count" in problem
    assert practical.capture is None and practical.classroom.folder.attempts.empty
    assert len(practical.classroom.folder.recordings) == 1
    if fault != "dropped samples":
        assert fault in lab.done(practical.start, "fox")
    if fault != "ended":
        headset.is_paused = False
        assert not lab.done(practical.start, "fox") and practical.capture.decision


def test_nothing_changes_under_a_recording_until_it_is_cancelled(lab, enrolled):
    practical, _ = enrolled
    start_trying(lab, practical)
    for job in ([practical.wear, ""], [practical.join, "owl", True], [practical.look]):
        practical.do(*job)
        assert "under way" in lab.run_until(lambda: practical.problems)[0]
    assert not lab.done(practical.cancel)
    assert practical.classroom.folder.people == ["fox"]
    assert len(practical.classroom.folder.recordings) == 1


def test_another_headset_is_told_and_never_accepted(lab, enrolled, eeg):
    practical, headset = enrolled
    lab.switch_off(headset)
    lab.headset(1e6 * eeg(0, 2).get_data()[:4], 160, ["C3", "C4", "Fz", "Oz"])
    lab.done(practical.look)
    assert "other channels" in lab.run_until(lambda: practical.stream_fault)
    assert practical.wearer == "fox"
    assert "other channels" in lab.done(practical.start, "fox")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([*MUSE, "Right AUX"], MUSE),
        (["Timestamp", "Counter", "Interpolate", "AF3", "T7"], ("AF3", "T7")),
        (None, ("Ch1", "Ch2", "Ch3", "Ch4", "Ch5")),
    ],
)
def test_only_a_stream_s_eeg_is_used(lab, started, eeg, names, expected):
    samples = 1e6 * eeg(0, 0).get_data()[:5]
    if names and "Counter" in names:
        steps = np.arange(samples.shape[1])
        samples[:3] = steps, steps % 128, 0 * steps
    lab.headset(samples, 256, names)
    practical = started()
    assert practical.preview.contact == dict.fromkeys(expected, "good")
    about = practical.classroom.describe_background(practical.preview.headset)
    assert ("Muse" if "TP9" in expected else "4 more must enrol") in about


@pytest.mark.parametrize(
    ("name", "kind", "count", "first"),
    [("obci_eeg1", "EEG", 8, "EXG Channel 0"), ("UN-2019.05.51", "Data", 17, "Fz")],
)
def test_senders_that_label_nothing(lab, started, name, kind, count, first):
    samples = np.random.default_rng(0).normal(0, 20, (count, 2500))
    lab.headset(samples, 250, None, name=name, kind=kind)
    lab.headset(samples[:3], 250, None, name="obci_eeg2")  # motion
    names = started().preview.headset.ch_names
    assert (len(names), names[0]) == (8, first)


def test_one_packet_lost_by_muse_lsl_voids_no_attempt(lab, started, eeg, tmp_path):
    others = SimulatedCohort(n_people=8, n_runs=2, n_channels=4, n_trials=4, seed=3)
    signal = load_trials(others, events=(), resample=256)
    signal = replace(signal, preprocessing=replace(signal.preprocessing, ch_names=MUSE))
    fit_background(signal, target_far=0.05).save(background := tmp_path / "background")
    own = SimulatedCohort(n_people=1, n_runs=1, n_channels=4).recordings()[0].read()
    headset = lab.headset(1e6 * own.resample(256, verbose="error").get_data(), 256, MUSE)
    headset.overstates = 24
    practical = started(out=tmp_path / "class", background=background, enrol_seconds=16)
    lab.done(practical.join, "fox", True)
    assert not lab.done(practical.start, None)
    start_trying(lab, practical)
    headset.to_lose = 12
    assert not lab.settle()
    recording, trials = practical.capture.kept
    assert np.rint(256 * recording.read().annotations.duration).tolist() == [12]
    assert len(trials) == 5


def test_of_two_headsets_neither_is_guessed(lab, started, eeg):
    for _ in range(2):
        lab.headset(1e6 * eeg(0, 0).get_data(), 160, None)
    practical = started()
    assert practical.stream is None and len(practical.headsets) == 2
    assert not lab.done(practical.connect, next(iter(practical.headsets)))
    assert lab.run_until(lambda: practical.preview).headset.sfreq == 160


def test_without_a_headset_a_rehearsal_keeps_out_of_the_class_s_folder(lab, started, eeg, tmp_path):
    practical = started(out=tmp_path / "class", speed=2)
    assert practical.connected == REHEARSAL and practical.classroom.folder.simulated
    assert "consent" in lab.done(practical.join, "sim01", False)
    lab.done(practical.join, "sim01", True)
    for claim in (None, "sim01", "sim01"):  # no stretch is played twice
        assert not lab.done(practical.start, claim)
    assert len(practical.classroom.folder.attempts) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["class-replay-simulated"]

    assert not lab.done(practical.connect, FILES_ONLY)
    assert not lab.done(practical.join, "fox", True)
    assert "no recording" in lab.done(practical.use_file, "notes.docx", b"text", None)
    assert "only one of" in lab.done(practical.use_file, "own.vhdr", b"header", None)
    assert "own.edf" in lab.done(practical.use_file, "own.edf", b"no EEG", None)

    lab.headset(1e6 * eeg(0, 0).get_data(), 160, None)
    lab.done(practical.look)
    assert practical.stream and not practical.classroom.folder.simulated
    assert practical.classroom.folder.people == ["fox"]


def test_a_replay_loses_what_its_recording_lost_and_runs_out(lab, started, eeg, tmp_path):
    (source := tmp_path / "source").mkdir()
    for at, name in enumerate(("fox", "owl")):
        raw = eeg(at, 0).crop(0, 30)
        raw.set_annotations(mne.Annotations(8, 1, LOST)).save(source / f"{name}_raw.fif")
    (source / "recordings.csv").write_text("file,subject\nfox_raw.fif,fox\nowl_raw.fif,owl\n")
    practical = started(replay=str(source), out=tmp_path / "class", speed=2, enrol_seconds=16)
    lab.done(practical.join, "owl", True)
    assert not lab.done(practical.start, None)
    assert practical.capture.trials["reason"].tolist() == ["", "lost samples", "", ""]
    assert "too little of owl left" in lab.done(practical.start, None)


def test_contact_follows_the_rules_that_drop_trials(eeg):
    raw = eeg(0, 0).crop(0, 5)
    signal = raw.get_data()
    signal[0], signal[1, -100:] = 0, np.nan
    signal[2] = signal[2].clip(*np.percentile(signal[2], [30, 70]))
    signal[3:6] *= [[1e3], [1e-4], [20]]
    contact = preview_of(mne.io.RawArray(signal, raw.info, verbose="error")).contact
    assert list(contact.values()) == [
        *("flat", "non-finite", "railed", "implausible amplitude", "implausible amplitude"),
        *("noisy", "good", "good"),
    ]


def test_a_user_s_configuration_cannot_widen_the_search(tmp_path, monkeypatch):
    given = []
    (tmp_path / "wide.cfg").write_text(
        "[multicast]\nResolveScope = global\nAddressesOverride = {224.0.0.1}\n"
        "[lab]\nKnownPeers = {192.0.2.1}\nSessionID = ours\n"
    )
    monkeypatch.setenv("LSLAPICFG", str(tmp_path / "wide.cfg"))
    monkeypatch.setattr(pylsl, "set_config_content", given.append)
    network.confine()
    network.confine("localhost")
    assert all(part in given[0] for part in ("Scope = machine", "Peers = {127.0.0.1}", "= ours"))
    assert not any(part in given[0] for part in ("224", "192", "global"))
    assert "KnownPeers = {127.0.0.1, localhost}" in given[1]
    with pytest.raises(InputError, match="no machine's name"):
        network.confine("a}\n[multicast]")


def test_a_headset_that_stops_during_the_countdown_is_told(lab, enrolled):
    practical, headset = enrolled
    practical.do(practical.start, None)
    lab.run_until(lambda: practical.under_way)
    headset.is_paused = True
    problem = lab.settle()
    assert "stalled" in problem and "This enrolment does not count" in problem
    assert len(practical.classroom.folder.recordings) == 1


def test_a_rate_that_was_first_guessed_too_low_voids_no_attempt(lab, enrolled):
    practical, _ = enrolled
    preview = practical.preview
    practical.preview = preview._replace(headset=Header(preview.headset.ch_names, 128))
    practical.start("fox")  # so its first trial seems to end early
    assert not lab.settle() and practical.capture.decision


def test_a_dropped_file_is_not_written_without_consent(lab, enrolled, monkeypatch):
    practical, _ = enrolled
    lab.done(practical.wear, "")
    monkeypatch.setattr(Path, "write_bytes", lambda *_: pytest.fail("it was written"))
    assert "First say who" in lab.done(practical.use_file, "own.edf", b"EEG", None)


def test_a_full_disk_leaves_no_erased_name_on_offer(lab, enrolled, eeg, monkeypatch):
    def refuse(*_):
        raise OSError("No space left on device")

    practical, _ = enrolled
    lab.done(practical.join, "owl", True)
    practical.classroom.keep(eeg(1, 0), "owl", is_enrolment=True)
    monkeypatch.setattr(type(practical.classroom.auth), "save", refuse)
    assert "No space" in lab.done(practical.erase, "owl")
    assert practical.classroom.claims == ["fox"]
