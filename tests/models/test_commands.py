import shutil

import pytest

from eegauth_lib import load_authenticator
from eegauth_lib.cli import main
from eegauth_lib.datasets import SimulatedCohort


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    SimulatedCohort(n_people=13, n_runs=2, n_channels=8, n_trials=8).save(folder)
    return folder


@pytest.fixture(scope="module")
def twelve(recordings, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "lock"
    assert eegauth("enrol", recordings, "--subjects", "1-12", "--out", path) == 0
    return path


@pytest.fixture
def lock(twelve, tmp_path):
    return shutil.copy(twelve, tmp_path / "lock")


def eegauth(*arguments):
    return main([str(argument) for argument in arguments])


def test_verify_exits_0_1_or_2(lock, recordings, capsys):
    first, second = load_authenticator(lock).classes_[:2]
    recording = min(recordings.glob("*.edf"))
    assert eegauth("verify", lock, recording, "--claim", first) == 0
    assert capsys.readouterr().out.startswith(f"accepted: claim {first}, score ")
    assert eegauth("verify", lock, recording, "--claim", second) == 1
    assert "simulated" in capsys.readouterr().out
    assert eegauth("verify", lock, recording, "--claim", "nobody") == 2
    assert eegauth("verify", recording, recording, "--claim", first) == 2
    assert eegauth("verify", lock, recordings / "absent.edf", "--claim", first) == 2
    assert "Traceback" not in capsys.readouterr().err


def test_a_person_joins_from_one_file_and_leaves_again(lock, recordings):
    recording, before = max(recordings.glob("*.edf")), load_authenticator(lock)
    assert eegauth("enrol", recording, "--person", "007", "--add-to", lock) == 0
    assert eegauth("verify", lock, recording, "--claim", "007") == 0
    assert eegauth("remove", lock, "007") == 0
    assert eegauth("verify", lock, recording, "--claim", "007") == 2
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


def test_mistakes_lose_nothing(lock, recordings, capsys):
    saved, files = lock.read_bytes(), set(recordings.iterdir())
    for arguments, message in [
        (("--out", lock), "--overwrite"),
        (("--out", recordings / "lock"), "data folder"),
        (("--add-to", lock), "already enrolled"),
        (("--add-to", lock, "--far", "0.1"), "Leave out --far"),
        (("--add-to", lock, "--person", "all"), "has 13"),
        ((), "Give --out"),
    ]:
        assert eegauth("enrol", recordings, *arguments) == 2
        assert message in capsys.readouterr().err
    assert (lock.read_bytes(), set(recordings.iterdir())) == (saved, files)
