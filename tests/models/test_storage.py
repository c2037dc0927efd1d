import os
import pickle
from datetime import date
from uuid import UUID

import numpy as np
import pytest

from eegauth_lib import InputError, load_authenticator, make_authenticator
from eegauth_lib.models._enrolment import archive


@pytest.mark.parametrize("name", ["vubm", "vubm-entropy", "cnn"])
def test_a_saved_model_is_private_and_comes_back_the_same(name, fitted, probes, tmp_path):
    auth, path = fitted(name), tmp_path / "lock"
    auth.save(path)
    loaded = load_authenticator(str(path))
    assert list(tmp_path.iterdir()) == [path]
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600
    assert repr(loaded) == repr(auth)
    assert (loaded.threshold_, loaded.sources_) == (auth.threshold_, auth.sources_)
    assert (loaded.preprocessing_, loaded.calibration_) == (auth.preprocessing_, auth.calibration_)
    assert loaded.simulated_
    assert np.array_equal(loaded.decision_function(probes[:9]), auth.decision_function(probes[:9]))


@pytest.mark.filterwarnings("ignore:Too few people")
@pytest.mark.parametrize(
    "labels",
    [
        [b"\xff", b"a", b"b"],
        [0.5, 1.5, 2.5],
        np.array([1, 2, 3], np.uint8),
        [False, True],
        [date(2020, 1, day) for day in (1, 2, 3)],
        np.array(["2020-01-01", "2020-01-02", "2020-01-03"], "datetime64[ns]"),
        [UUID(int=n) for n in range(3)],
    ],
    ids=lambda labels: type(labels[0]).__name__,
)
def test_names_of_any_ordinary_type_and_any_seed_save(labels, enrolment, tmp_path):
    X, y = enrolment.X[: 10 * len(labels)], np.repeat(labels, 10)
    auth = make_authenticator(sfreq=160, random_state=np.random.RandomState(0)).fit(X, y)
    auth.save(tmp_path / "lock")
    loaded = load_authenticator(tmp_path / "lock")
    assert loaded.classes_.tolist() == auth.classes_.tolist()
    assert np.array_equal(loaded.claim_scores(X, y), auth.claim_scores(X, y))


def test_a_baseline_says_that_it_cannot_be_saved(fitted, tmp_path):
    with pytest.raises(InputError, match="and not psd-svm"):
        fitted("psd-svm").save(tmp_path / "lock")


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
        patch.setattr(archive, "FORMAT", archive.FORMAT + 1)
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
