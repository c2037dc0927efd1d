"""The practical on real Lab Streaming Layer streams, on loopback."""

from contextlib import closing
from dataclasses import replace

import mne
import numpy as np
import pylsl
import pytest
from eegauth_dashboard.live import network, stream
from eegauth_dashboard.live.capture import Take
from eegauth_dashboard.live.contact import glance_at
from eegauth_dashboard.live.practical import FILES_ONLY, REHEARSAL

from eegauth_lib import InputError, load_authenticator, load_background, make_authenticator
from eegauth_lib.preprocessing import Preprocessing, file_trials, raw_trials
from tests.support.headset import until


def done(practical, action, *arguments):
    practical.do(action, *arguments)
    until(lambda: not practical.is_busy and not practical.is_recording)
    return practical.problem


@pytest.fixture
def enrolled(started, eeg, loops, background, tmp_path):
    """A practical in which fox has enrolled, and wears the headset on another run."""
    headset = started.headset(loops["fox tries"], 160, eeg(0, 0).ch_names)
    practical = started.practical(out=tmp_path, background=background, try_seconds=20)
    assert not done(practical, practical.join, "fox", True)
    assert not done(practical, practical.classroom.enrol, eeg(0, 0), "fox")
    return practical, headset


def test_the_loops_outcomes_hold_wherever_a_recording_starts(eeg, loops, background):
    """If a model's change narrows these margins, this fails always, and no live test by chance."""
    rng, background = np.random.default_rng(0), load_background(background)
    settings = replace(background.setup.preprocessing, events=None)

    def taped(name):
        microvolts = np.roll(loops[name], rng.integers(loops[name].shape[1]), axis=1)
        return raw_trials(
            mne.io.RawArray(1e-6 * microvolts, eeg(0, 0).info, verbose="error"), settings
        )

    def margins(enrolment, name):
        auth = make_authenticator("vubm", background=background)
        auth.fit(enrolment, ["claim"] * len(enrolment))
        return [auth.decide(taped(name), "claim").score - auth.threshold_ for _ in range(6)]

    for fox in (raw_trials(eeg(0, 0), settings), *(taped("fox enrols") for _ in range(6))):
        assert min(margins(fox, "fox tries")) > 0.15
        assert max(margins(fox, "owl tries")) < -0.15
    assert min(margins(raw_trials(eeg(1, 0), settings), "owl tries")) > 0.15


def test_a_live_decision_is_that_of_the_saved_samples(enrolled, tmp_path):
    practical, headset = enrolled
    assert not done(practical, practical.start, "fox")
    take, auth = practical.take, load_authenticator(tmp_path / "class.auth")
    file = take.kept[0].path
    assert take.decision.accepted and take.decision.n_trials == len(take.trials) == 5
    assert take.decision == auth.decide(file_trials(file, auth.preprocessing_), "fox")
    saved = 1e6 * mne.io.read_raw(file, verbose="error").get_data().T
    first = np.abs(headset.samples - saved[0]).sum(axis=1).argmin()
    np.testing.assert_allclose(saved, np.roll(headset.samples, -first, axis=0), atol=1e-3)


@pytest.mark.parametrize("fault", ["stalled", "dropped samples", "ended"])
def test_a_broken_stream_is_told_and_never_accepted(enrolled, monkeypatch, fault):
    practical, headset = enrolled
    monkeypatch.setattr(stream, "STALL_SECONDS", 1.0)
    practical.do(practical.start, "fox")
    until(lambda: practical.take and practical.take.recorded > 2)
    if fault == "ended":
        headset.close()
    else:
        headset.is_paused, headset.to_lose = fault == "stalled", 160
    until(lambda: not practical.is_recording)
    assert fault in practical.problem and "does not count" in practical.problem
    assert practical.take is None and practical.classroom.folder.attempts.empty
    assert len(practical.classroom.folder.recordings) == 1
    if fault != "ended":
        headset.is_paused, headset.to_lose = False, 0
        until(lambda: not practical.stream.fault and not practical.stream_fault)
        assert not done(practical, practical.start, "fox") and practical.take.decision


def test_another_headset_is_told_and_never_accepted(enrolled, started, eeg):
    practical, headset = enrolled
    headset.close()
    started.headset(1e6 * eeg(0, 2).get_data()[:4], 160, ["C3", "C4", "Fz", "Oz"])
    done(practical, practical.look)
    assert "other channels" in until(lambda: practical.stream_fault)
    assert practical.wearer == "fox"
    assert "other channels" in done(practical, practical.start, "fox")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["TP9", "AF7", "AF8", "TP10", "Right AUX"], ("TP9", "AF7", "AF8", "TP10")),
        (["Timestamp", "Counter", "Interpolate", "AF3", "T7"], ("AF3", "T7")),
        (None, ("Ch1", "Ch2", "Ch3", "Ch4", "Ch5")),
    ],
)
def test_only_a_stream_s_eeg_is_used(started, eeg, tmp_path, names, expected):
    samples = 1e6 * eeg(0, 0).get_data()[:5]
    if names and "Counter" in names:
        samples[:3] = [
            np.arange(samples.shape[1]),
            np.arange(samples.shape[1]) % 128,
            0 * samples[0],
        ]
    started.headset(samples, 256, names)
    practical = started.practical(out=tmp_path)
    assert practical.glance.contact == dict.fromkeys(expected, "good")
    about = practical.classroom.describe_background(expected)
    assert ("Muse" if "TP9" in expected else "4 more must enrol") in about


@pytest.mark.parametrize(
    ("name", "kind", "count", "first"),
    [("obci_eeg1", "EEG", 8, "EXG Channel 0"), ("UN-2019.05.51", "Data", 17, "Fz")],
)
def test_senders_that_label_nothing(started, tmp_path, name, kind, count, first):
    samples = np.random.default_rng(0).normal(0, 20, (count, 2500))
    started.headset(samples, 250, None, name=name, kind=kind)
    started.headset(samples[:3], 250, None, name="obci_eeg2")  # motion
    names = started.practical(out=tmp_path).glance.ch_names
    assert (len(names), names[0]) == (8, first)


def test_one_packet_lost_by_muse_lsl_voids_no_attempt(started):
    names = ("TP9", "AF7", "AF8", "TP10")
    headset = started.headset(np.random.default_rng(0).normal(0, 20, (4, 9000)), 256, names)
    headset.overstates = 24
    take = Take("fox", "fox", seconds=20, n_trials=5)
    settings = Preprocessing(256, names)
    with closing(stream.Stream(until(network.find_headsets)[0], "uV")) as source:
        take.follow(source, 256, settings, None)
        until(lambda: source.n_taped)
        headset.to_lose = 12
        raw = until(lambda: take.follow(source, 256, settings, None))
    assert np.rint(256 * raw.annotations.duration).tolist() == [12]
    assert len(raw_trials(raw, settings)) == 5


def test_of_two_headsets_neither_is_guessed(started, eeg, tmp_path):
    for _ in range(2):
        started.headset(1e6 * eeg(0, 0).get_data(), 160, None)
    practical = started.practical(out=tmp_path)
    assert practical.stream is None and len(practical.headsets) == 2
    assert not done(practical, practical.connect, next(iter(practical.headsets)))
    assert until(lambda: practical.glance).sfreq == 160


def test_without_a_headset_a_rehearsal_keeps_out_of_the_class_s_folder(started, eeg, tmp_path):
    practical = started.practical(out=tmp_path / "class", speed=20, enrol_seconds=32)
    assert practical.connected == REHEARSAL and practical.simulated
    assert "consent" in done(practical, practical.join, "sim01", False)
    done(practical, practical.join, "sim01", True)
    for claim in (None, "sim01", "sim01"):  # no stretch is played twice
        assert not done(practical, practical.start, claim)
    assert len(practical.classroom.folder.attempts) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["class-replay-simulated"]

    assert not done(practical, practical.connect, FILES_ONLY)
    assert not done(practical, practical.join, "fox", True)
    assert "no recording" in done(practical, practical.use_file, "notes.docx", b"text", None)
    assert "only one of" in done(practical, practical.use_file, "own.vhdr", b"header", None)
    assert "own.edf" in done(practical, practical.use_file, "own.edf", b"no EEG", None)

    started.headset(1e6 * eeg(0, 0).get_data(), 160, None)
    done(practical, practical.look)
    assert practical.stream and not practical.simulated
    assert practical.classroom.folder.people == ["fox"]


def test_contact_follows_the_rules_that_drop_trials(eeg):
    raw = eeg(0, 0).crop(0, 5)
    signal = raw.get_data()
    signal[0], signal[1, -100:] = 0, np.nan
    signal[2] = signal[2].clip(*np.percentile(signal[2], [30, 70]))
    signal[3:6] *= [[1e3], [1e-4], [20]]
    contact = glance_at(mne.io.RawArray(signal, raw.info, verbose="error")).contact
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
