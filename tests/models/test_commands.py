import shutil
import subprocess
import sys

import pytest

from eegauth_lib import load_authenticator, read_recording
from eegauth_lib.cli import main
from eegauth_lib.datasets import SimulatedCohort


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    SimulatedCohort(n_people=13, n_runs=3, n_channels=16, n_trials=8).save(folder)
    return folder


@pytest.fixture(scope="module")
def twelve(recordings, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "lock"
    assert (
        eegauth(
            "enrol", recordings, "--subjects", "1-12", "--runs", "1,2", "--far", 0.05, "--out", path
        )
        == 0
    )
    return path


@pytest.fixture
def lock(twelve, tmp_path):
    return shutil.copy(twelve, tmp_path / "lock")


def eegauth(*arguments):
    return main([str(argument) for argument in arguments])


def test_verify_exits_0_1_or_2(lock, recordings, capsys):
    first, second = load_authenticator(lock).classes_[:2]
    recording = recordings / "sim01_day1_run3.edf"
    assert eegauth("verify", lock, recording, "--claim", first) == 0
    assert capsys.readouterr().out.startswith(f"accepted: claim {first}, score ")
    assert eegauth("verify", lock, recording, "--claim", second) == 1
    assert "simulated" in capsys.readouterr().out
    assert eegauth("verify", lock, recording, "--claim", "nobody") == 2
    assert eegauth("verify", recording, recording, "--claim", first) == 2
    assert eegauth("verify", lock, recordings / "absent.edf", "--claim", first) == 2
    assert "Traceback" not in capsys.readouterr().err


def test_a_person_joins_from_one_file_and_leaves_again(lock, recordings, tmp_path):
    raw, before = read_recording(max(recordings.glob("*.edf"))), load_authenticator(lock)
    recording, later = tmp_path / "early_raw.fif", tmp_path / "late_raw.fif"
    raw.copy().crop(tmax=43).save(recording, verbose="error")
    raw.crop(tmin=43).save(later, verbose="error")
    assert eegauth("enrol", recording, "--person", "007", "--add-to", lock) == 0
    assert eegauth("verify", lock, recording, "--claim", "007") == 2
    assert eegauth("verify", lock, later, "--claim", "007") == 0
    assert eegauth("remove", lock, "007") == 0
    assert eegauth("verify", lock, recording, "--claim", "007") == 2
    assert eegauth("verify", lock, recording, "--claim", "sim01") == 1
    assert load_authenticator(lock).threshold_ == before.threshold_


def test_a_person_joins_from_their_own_folder(lock, recordings, tmp_path, monkeypatch, capsys):
    (folder := tmp_path / "newcomer").mkdir()
    for recording in sorted(recordings.glob("*.edf"))[-2:]:
        shutil.copy(recording, folder)
    monkeypatch.chdir(folder)
    assert eegauth("enrol", ".", "--add-to", lock) == 2
    assert eegauth("enrol", ".", "--person", "007", "--add-to", lock) == 0
    assert "Enrolled from 16 trials" in capsys.readouterr().out
    assert "007" in load_authenticator(lock).classes_


@pytest.fixture
def disguised(recordings, tmp_path):
    """An enrolment recording, shorter, louder, at another rate, without cues and in FIF."""
    raw = read_recording(recordings / "sim02_day1_run2.edf").crop(0.33, 30).set_annotations(None)
    raw.resample(250, verbose="error").apply_function(lambda x: 1.5 * x)
    raw.save(path := tmp_path / "new_raw.fif", verbose="error")
    return path


def test_the_enrolments_own_signal_neither_verifies_nor_enrols(lock, disguised, capsys):
    assert eegauth("verify", lock, disguised, "--claim", "sim02") == 2
    assert "with which sim02 enrolled" in capsys.readouterr().err
    assert eegauth("enrol", disguised, "--person", "twin", "--add-to", lock) == 2
    assert "already enrolled as sim02" in capsys.readouterr().err


def test_edits_made_at_once_all_last(lock, recordings):
    edits = [
        ["enrol", recordings / "sim13_day1_run1.edf", "--person", "ann", "--add-to", lock],
        ["enrol", recordings / "sim13_day1_run2.edf", "--person", "bo", "--add-to", lock],
        ["remove", lock, "sim03"],
    ]
    running = [subprocess.Popen([sys.executable, "-m", "eegauth_lib", *edit]) for edit in edits]
    assert [process.wait() for process in running] == [0, 0, 0]
    assert {"ann", "bo", "sim03"} & set(load_authenticator(lock).classes_) == {"ann", "bo"}
    assert list(lock.parent.iterdir()) == [lock]


def test_inspect_lists_who_is_enrolled_and_from_what(lock, recordings, capsys):
    assert eegauth("enrol", recordings, "--subjects", 13, "--runs", 1, "--add-to", lock) == 0
    assert (
        eegauth("enrol", recordings, "--subjects", 1, "--runs", 3, "--add-to", lock, "--update")
        == 0
    )
    capsys.readouterr()
    assert eegauth("inspect", lock) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "Its own founders, from 192 trials of 12" in text
    assert "sim01 24 founder sim01_day1_run1.edf, sim01_day1_run2.edf, sim01_day1_run3.edf" in text
    assert "sim13 8 newcomer sim13_day1_run1.edf" in text
    assert eegauth("refit", lock) == eegauth("inspect", lock) == 0
    assert "newcomer" not in capsys.readouterr().out
    assert eegauth("run", lock, "--out", lock.with_name("study")) == 2
    assert "is a saved authenticator" in capsys.readouterr().err


def test_verify_answers_for_each_recording_and_says_why(lock, recordings, tmp_path, capsys):
    own, other = (recordings / f"sim0{n}_day1_run3.edf" for n in (1, 2))
    raw = read_recording(own)
    raw[3] = 0
    raw.save(dead := tmp_path / "dead_raw.fif", verbose="error")
    assert eegauth("verify", lock, own, other, dead, "--claim", "sim01") == 1
    first, second, third = capsys.readouterr().out.splitlines()
    assert first.startswith("accepted") and own.name in first
    assert second.startswith("rejected") and "too unlike the claimed person" in second
    assert f"8 unusable (flat on {raw.ch_names[3]})" in third and "e+09" not in third
    assert eegauth("verify", lock, tmp_path / "absent.edf", own, "--claim", "sim01") == 2
    assert capsys.readouterr().out.startswith("accepted")


def test_one_person_enrols_against_a_background(recordings, tmp_path, capsys):
    room, lock = tmp_path / "room", tmp_path / "lock"
    fit = ("background", recordings, "--subjects", "1-9", "--band", "2-40", "--far", 0.2)
    assert eegauth(*fit, "--out", room) == 0
    assert eegauth(*fit, "--out", room) == 2
    first, later = (recordings / f"sim13_day1_run{n}.edf" for n in (1, 2))
    enrol = ("enrol", first, "--person", "ann", "--out", lock)
    assert eegauth(*enrol) == 2
    assert "--background" in capsys.readouterr().err
    assert eegauth(*enrol, "--background", room, "--band", "1-40") == 2
    assert eegauth(*enrol, "--background", room) == 0
    assert eegauth("verify", lock, later, "--claim", "ann") == 0
    loose = shutil.copy(first, tmp_path)
    beside = ("enrol", loose, "--background", room, "--overwrite", "--out")
    assert [eegauth(*beside, out) for out in (tmp_path / "new", loose, room)] == [0, 2, 2]
    assert eegauth(*fit, "--out", lock, "--overwrite") == 2
    assert eegauth("inspect", lock) == eegauth("inspect", room) == eegauth("inspect", "muse") == 0
    assert "room, from 216 trials of 9 simulated people" in capsys.readouterr().out
    run = ("run", recordings, "--background", room, "--out", tmp_path / "study")
    assert eegauth(*run) == 2
    assert "shares recordings" in capsys.readouterr().err
    assert eegauth(*run, "--subjects", "10-13") == 0
    assert "2-40 Hz band" in capsys.readouterr().out


def test_mistakes_lose_nothing(lock, recordings, capsys):
    saved, files = lock.read_bytes(), set(recordings.iterdir())
    lock.with_name("empty").mkdir()
    for arguments, message in [
        (("--out", lock), "--overwrite"),
        (("--out", lock), "--add-to"),
        (("--out", lock.with_name("empty")), "is a folder"),
        (("--out", recordings / "lock"), "data folder"),
        (("--add-to", lock), "already enrolled"),
        (("--add-to", lock, "--far", "0.1"), "Leave out --far"),
        (("--add-to", lock, "--person", "all"), "has 13"),
        ((), "Give --out"),
        (("--out", lock.with_name("new"), "--update"), "--add-to"),
        (("--add-to", lock, "--update"), "'sim13' is not enrolled"),
    ]:
        assert eegauth("enrol", recordings, *arguments) == 2
        assert message in capsys.readouterr().err
    assert (lock.read_bytes(), set(recordings.iterdir())) == (saved, files)
