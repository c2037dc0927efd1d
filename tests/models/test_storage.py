import os
import pickle

import numpy as np
import pytest

from eegauth_lib import InputError, load_authenticator
from eegauth_lib.models import storage


@pytest.mark.parametrize("name", ["vubm", "vubm-entropy", "cnn"])
def test_a_saved_model_is_private_and_comes_back_the_same(name, fitted, probes, tmp_path):
    auth, path = fitted(name), tmp_path / "lock"
    auth.save(path)
    loaded = load_authenticator(str(path))
    assert list(tmp_path.iterdir()) == [path]
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600
    assert loaded.get_params() == auth.get_params()
    assert (loaded.preprocessing_, loaded.calibration_) == (auth.preprocessing_, auth.calibration_)
    assert loaded.simulated_
    assert np.array_equal(loaded.decision_function(probes[:9]), auth.decision_function(probes[:9]))


def test_damage_is_refused(fitted, tmp_path):
    path = tmp_path / "lock"
    fitted("vubm").save(path)
    whole = path.read_bytes()
    flips = [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
        for at in (300, len(whole) // 3, len(whole) // 2)
    ]
    for content in [b"", b"text", whole[: len(whole) // 2], whole[:-30], *flips]:
        path.write_bytes(content)
        with pytest.raises(InputError, match="lock is damaged"):
            load_authenticator(path)


def test_loading_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "plain").write_bytes(pickle.dumps(MakesFolder()))
    np.savez(tmp_path / "zipped.npz", header=np.array([MakesFolder()]))
    for name in ("plain", "zipped.npz"):
        with pytest.raises(InputError, match="not a saved authenticator"):
            load_authenticator(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_a_newer_format_asks_for_an_upgrade(fitted, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT", storage.FORMAT + 1)
        fitted("vubm").save(tmp_path / "lock")
    with pytest.raises(InputError, match="Upgrade"):
        load_authenticator(tmp_path / "lock")


def test_saving_never_undoes_another_programs_edit(fitted, tmp_path):
    fitted("vubm").save(path := tmp_path / "lock")
    mine, theirs = load_authenticator(path), load_authenticator(path)
    theirs.set_params(epochs=7).save(path)
    theirs.save(path)
    with pytest.raises(InputError, match="has been changed since"):
        mine.save(path)
    assert load_authenticator(path).epochs == 7


def test_a_failed_save_keeps_the_old_file(fitted, tmp_path, monkeypatch):
    def fill_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left")

    path = tmp_path / "lock"
    path.write_bytes(b"old")
    monkeypatch.setattr(np, "savez", fill_disk)
    with pytest.raises(OSError, match=r"Could not write .*lock: No space"):
        fitted("vubm").save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
