"""The class's folder and its decisions, without a stream."""

import json
import re
import shutil
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pytest
from eegauth_dashboard.live import folder as folder_module
from eegauth_dashboard.live.classroom import Classroom
from eegauth_dashboard.live.folder import ClassFolder

from eegauth_lib import InputError, load_authenticator, load_background, run_study
from eegauth_lib._utils import cache
from eegauth_lib.cli import main
from eegauth_lib.datasets import read_recording
from eegauth_lib.datasets.cohorts.recording import Header
from eegauth_lib.evaluation import read_scores

NAMES = ["zebra", "007", "Ünï Corn", "NA", "Eve", "fox"]


@contextmanager
def opened(path, background=None, simulated=False):
    with closing(ClassFolder(path, replayed=False, simulated=simulated)) as folder:
        yield Room(folder, background and load_background(background))


class Room(Classroom):
    def enrol(self, raw, person):
        self.keep(raw, person, is_enrolment=True)

    def attempt(self, raw, person, claim):
        return self.decide(*self.keep(raw, person, is_enrolment=False), [claim])[claim]


def enrol(room, eeg, people):
    for at in people:
        room.enrol(eeg(at, 0), room.folder.join(NAMES[at]))


def test_decisions_are_those_of_verify_and_outlast_a_restart(tmp_path, eeg, background, capsys):
    with opened(tmp_path, background) as room:
        enrol(room, eeg, range(4))
        own = room.attempt(eeg(1, 1).crop(0, 20), "007", "007")
        other = room.attempt(eeg(2, 1).crop(0, 20), "Ünï Corn", "NA")
        assert (own.accepted, other.accepted) == (True, False)
        before = room.folder.attempts
    with opened(tmp_path) as room:
        assert room.enrolled == NAMES[:4]
        pd.testing.assert_frame_equal(room.folder.attempts, before, check_dtype=False)
    for row, decision in zip(before.itertuples(), (own, other), strict=True):
        files = str(tmp_path / "class.auth"), str(tmp_path / row.trial)
        assert main(["verify", *files, "--claim", row.claimed]) == (not decision.accepted)
        assert f"score {decision.score:.4g}, threshold" in capsys.readouterr().out
    assert read_scores(tmp_path / "attempts.csv")["accepted"].tolist() == [True, False]


def test_a_study_reads_the_folder_and_finds_the_later_day(tmp_path, eeg, background):
    with opened(tmp_path / "class", background, simulated=True) as room:
        for day, run in ((1, 0), (8, 1)):
            for at, name in enumerate(NAMES):
                when = pd.Timestamp(2024, 3, day, 10, 5 * at, tz="UTC").to_pydatetime()
                raw = eeg(at, run).crop(0, 33).set_meas_date(when)
                if run:
                    room.attempt(raw, name, name)
                else:
                    room.enrol(raw, room.folder.join(name))
    study = run_study(tmp_path / "class", ["vubm"])
    assert set(study.scores["actual"]) == set(NAMES)
    assert (study.info["gap"], study.info["simulated"]) == ("days", True)


def test_a_class_that_is_its_own_background_counts_who_is_missing(tmp_path, eeg):
    with opened(tmp_path) as room:
        enrol(room, eeg, range(3))
        with pytest.raises(InputError, match=r"1 more must enrol.*takes 9 more"):
            room.attempt(eeg(0, 1), "zebra", "zebra")
        enrol(room, eeg, [3])
        assert room.attempt(eeg(0, 1), "zebra", "zebra").n_trials == 16
        room.erase("NA")
        assert room.auth is None and not (tmp_path / "class.auth").exists()


@pytest.mark.parametrize("has_background", [True, False])
def test_erasing_leaves_nothing_of_a_person(tmp_path, eeg, background, has_background):
    with opened(tmp_path, has_background and background) as room:
        enrol(room, eeg, range(5))
        room.attempt(eeg(0, 1), "zebra", "Eve")
        room.attempt(eeg(4, 1), "Eve", "zebra")
        room.attempt(eeg(4, 2), "Eve", "Eve")
        with cache.writer() as store:
            store(cache.digest("features"), np.ones(3))
        room.erase("zebra")
        assert room.folder.attempts["claimed"].tolist() == ["Eve"] and not cache.size()
        for file in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
            assert "zebra" not in file.name
            assert not any("zebra".encode(c) in file.read_bytes() for c in ("utf-8", "utf-32-le"))
        assert len(load_authenticator(tmp_path / "class.auth").classes_) == 4
        enrol(room, eeg, [0])  # even their signal is forgotten
        for name in NAMES[:5]:
            room.erase(name)
    assert not list((tmp_path / "eeg").iterdir())
    with opened(tmp_path) as room:
        assert room.folder.people == []


def test_a_background_is_kept_only_once_it_has_served(tmp_path, eeg, background):
    for given, has_served in (("muse", False), (background, True), (background, True)):
        with opened(tmp_path, given) as room:
            if has_served and not room.enrolled:
                enrol(room, eeg, [0])
        assert (tmp_path / "class.background").exists() == has_served


def test_a_signal_is_kept_once(tmp_path, eeg, background):
    with opened(tmp_path, background) as room:
        enrol(room, eeg, range(2))
        for claim in ("zebra", "007"):
            room.attempt(eeg(0, 1), "zebra", claim)
        with pytest.raises(InputError, match=r"already tried as 007 \(kept out\)"):
            room.attempt(eeg(0, 1), "zebra", "007")
        for raw, person in ((eeg(0, 0).crop(5.5), "zebra"), (eeg(0, 1), "007")):
            with pytest.raises(InputError, match="very signal of an earlier recording of zebra"):
                room.attempt(raw, person, "zebra")
        assert (len(room.folder.recordings), len(room.folder.attempts)) == (3, 2)
        assert len(list((tmp_path / "eeg").iterdir())) == 3


def test_what_cannot_enrol_is_explained_and_not_kept(tmp_path, eeg, background):
    flat = eeg(1, 0).apply_function(lambda x: 0 * x, picks="C4")
    with opened(tmp_path, background) as room:
        enrol(room, eeg, [0])
        for raw, person, cause in (
            (flat, room.folder.join("fox"), r"Only 0 of 16 .*flat on C4"),
            (eeg(1, 0).crop(0, 3), "fox", "no whole trial"),
            (eeg(1, 0).pick(["C3", "C4"]), "fox", "other channels"),
            (eeg(1, 0), "passer-by", "has not agreed"),
        ):
            with pytest.raises(InputError, match=cause):
                room.enrol(raw, person)
        assert room.enrolled == ["zebra"] and len(list((tmp_path / "eeg").iterdir())) == 1


def test_a_classmate_s_recording_is_not_added_to_a_template(tmp_path, eeg, background):
    with opened(tmp_path, background) as room:
        enrol(room, eeg, range(2))
        with pytest.raises(InputError, match="passes as 007, and not as zebra"):
            room.enrol(eeg(1, 3), "zebra")
        assert len(room.folder.recordings) == len(list((tmp_path / "eeg").iterdir())) == 2
        room.enrol(eeg(1, 3), "007")
        assert len(room.folder.recordings) == 3


def test_a_failed_write_loses_no_finished_recording(tmp_path, eeg, background, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left")

    with opened(tmp_path, background) as room:
        enrol(room, eeg, [0])
        room.folder.join("fox")
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(folder_module, "write_text", full_disk)
            room.enrol(eeg(1, 0), "fox")
    (tmp_path / "class.auth").write_bytes(b"half a file")
    with opened(tmp_path) as room:
        assert room.auth.classes_.tolist() == ["zebra"]
        room.erase("fox")
        assert len(list((tmp_path / "eeg").iterdir())) == 1


def test_half_a_recording_that_a_crash_left_is_swept_away(tmp_path):
    (left := tmp_path / f".eegauth-partial-{'0' * 16}").mkdir()
    (left / "draft_raw.fif").write_bytes(b"half")
    with opened(tmp_path):
        assert not left.exists()


def test_tables_that_a_spreadsheet_saved_again_still_open(tmp_path, eeg, background):
    with opened(tmp_path, background) as room:
        enrol(room, eeg, [0])
        score = room.attempt(eeg(0, 1), "zebra", "zebra").score
    for name in ("recordings.csv", "attempts.csv"):
        table = pd.read_csv(tmp_path / name).assign(hand="left").rename(columns=str.title)
        table.to_csv(tmp_path / name, sep=";", decimal=",", index=False, encoding="utf-8-sig")
    with opened(tmp_path) as room:
        assert room.folder.attempts["score"].tolist() == pytest.approx([score])
        room.enrol(eeg(0, 2), "zebra")
    assert pd.read_csv(tmp_path / "recordings.csv")["hand"].fillna("").tolist() == ["left"] * 2 + [
        ""
    ]


@pytest.mark.parametrize("name", ["recordings.csv", "attempts.csv"])
def test_a_name_that_a_spreadsheet_changed_is_refused(tmp_path, eeg, background, name):
    with opened(tmp_path, background) as room:
        enrol(room, eeg, [1])
        room.attempt(eeg(1, 1), "007", "007")
    pd.read_csv(tmp_path / name).to_csv(tmp_path / name, index=False)  # 007 becomes a number
    with pytest.raises(InputError, match=f"{name} names '7', who gave no consent"):
        ClassFolder(tmp_path, replayed=False)


def test_a_dropped_file_s_session_is_the_day_of_its_clock(tmp_path, eeg, background):
    clocks = [datetime(2021, 6, 15, 12, tzinfo=UTC), datetime(1985, 1, 1, tzinfo=UTC), None]
    with opened(tmp_path, background) as room:
        room.folder.join("fox")
        days = {str(date.today())}
        for run, clock in enumerate(clocks):
            room.enrol(eeg(0, run).set_meas_date(clock), "fox")
        old, *undated = (recording.session for recording in room.folder.recordings)
    assert old.startswith("2021-06-1") and set(undated) <= days | {str(date.today())}


def test_a_kept_file_has_lost_its_header_s_personal_details(tmp_path, eeg, background):
    raw = eeg(0, 0)
    raw.info["subject_info"] = {"last_name": "Realname"}
    with opened(tmp_path, background) as room:
        room.enrol(raw, room.folder.join("fox"))
        assert b"Realname" not in room.folder.recordings[0].path.read_bytes()
        saved = mne.io.read_raw(room.folder.recordings[0].path, verbose="error")
        np.testing.assert_allclose(saved.get_data(), raw.get_data(), rtol=1e-6)


@pytest.mark.parametrize("name", ["", "=1+1", "../up", "<b>", "x" * 31, "FOX", " fox "])
def test_a_code_name_is_plain_and_nobody_else_s(tmp_path, name):
    with closing(ClassFolder(tmp_path, replayed=False)) as folder:
        folder.join("fox")
        with pytest.raises(InputError, match="code name"):
            folder.join(name)
    assert list(json.loads((tmp_path / "class.json").read_text())["consents"]) == ["fox"]


def test_a_folder_is_never_shared(tmp_path):
    with closing(ClassFolder(tmp_path / "a", False)), pytest.raises(InputError, match="another"):
        ClassFolder(tmp_path / "a", False)
    with pytest.raises(InputError, match="a real class, which must not mix with a replay"):
        ClassFolder(tmp_path / "a", True)
    with pytest.raises(InputError, match="holds other files"):
        ClassFolder(tmp_path, False)


def test_a_muse_gets_the_shipped_background(tmp_path, real_data):
    with opened(tmp_path) as room:
        first, second = (read_recording(real_data / f"muse/m101_run{n}.edf") for n in (1, 2))
        assert re.search("86 Muse users", room.describe_background(Header(first.ch_names, 256)))
        room.enrol(first, room.folder.join("fox"))
        threshold = room.attempt(second, "fox", "fox").threshold
        assert threshold > room.auth.thresholds_[20] > room.auth.threshold_
        noisy = read_recording(real_data / "muse/m102_run1.edf").load_data()
        noisy[1] = np.random.default_rng(0).normal(0, 5e-6, noisy.n_times)
        with pytest.raises(InputError, match=r"That recording was refused.* AF7.*dead electrode"):
            room.enrol(noisy, room.folder.join("owl"))
        assert room.enrolled == ["fox"] and len(room.folder.recordings) == 2


def test_a_class_folder_of_format_1_opens_with_all_its_people_and_attempts(tmp_path):
    """Written by release 0.2.0. Never rewrite it."""
    path = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "class")
    assert len(load_authenticator(path / "class.auth").classes_) == 4
    with closing(ClassFolder(path, replayed=True)) as folder:
        assert Classroom(folder).claims == ["sim01", "sim02", "sim03", "sim04"]
        assert folder.attempts["score"].tolist() == pytest.approx([-1.4447, -0.5314], abs=1e-4)


def test_someone_whose_kept_recording_is_refused_later_is_told_until_they_enrol_again(
    tmp_path, eeg
):
    faulty = eeg(0, 0).copy().apply_function(lambda signal: 5 * signal)
    with opened(tmp_path) as room:
        room.enrol(faulty, room.folder.join(NAMES[0]))
        assert room.refusals == {}
        enrol(room, eeg, range(1, 6))
        (refusal,) = room.refusals.values()
        assert refusal.startswith("zebra must enrol again.")
        assert room.claims == NAMES[1:]
        with pytest.raises(InputError, match="zebra must enrol again"):
            room.ready_for("zebra")
        room.enrol(eeg(0, 1), NAMES[0])
        assert (room.refusals, room.claims) == ({}, NAMES)
