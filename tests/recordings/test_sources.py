from itertools import product

import mne
import mne_bids
import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError, load_trials
from eegauth_lib.datasets import find_recordings
from eegauth_lib.preprocessing import Trials


@pytest.fixture
def table(tmp_path):
    def write(text):
        for name in "abc":
            (tmp_path / f"{name}.edf").touch()
        (tmp_path / "recordings.csv").write_text(text, encoding="utf-8")
        return tmp_path

    return write


def labels(source, **options):
    return [(r.person, r.session, r.run) for r in find_recordings(source, **options)[0]]


@pytest.mark.parametrize(
    "text",
    [
        "file,subject,run\na.edf,007,10\nb.edf,NA,1\nc.edf,007,2\n",
        "\ufeffPilot;;\r\nRun;File Name;Subject \r\n10.0;.\\a.edf;007\r\n;;\r\n"
        "1;b.edf; NA\r\n2;c.edf;007",
        "file,subject,run\na.edf,007,1.0E+01\nb.edf,NA,1E+00\nc.edf,007,2E+00\n",
        "file,subject,session,run\na.edf,007,,10\nb.edf,NA,,1\nc.edf,007,,2\n",
    ],
)
def test_names_stay_and_run_2_precedes_run_10(table, text):
    assert labels(table(text)) == [("007", "1", "2"), ("007", "1", "10"), ("NA", "1", "1")]


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("2024-1-5", "2023-12-25"),
        ("05/01/2024", "25/12/2023"),
        ("1/5/24", "12/25/23"),
        ("05.01.2024", "25.12.2023"),
        ("5-Jan-24", "25-Dec-23"),
        ("January 5 2024", "December 25 2023"),
        ("2024-01-05 00:00:00", "2023/12/25"),
    ],
)
def test_dates_order_as_dates(table, later, earlier):
    source = table(f"file,subject,session\na.edf,x,{later}\nb.edf,x,{earlier}\n")
    assert labels(source) == [("x", "2023-12-25", "1"), ("x", "2024-01-05", "1")]


@pytest.mark.parametrize("sessions", [("post", "pre"), ("day10", "day9"), ("1/3/2024", "1/2/2024")])
def test_other_sessions_order_as_meant(table, sessions):
    source = table("file,subject,session\na.edf,x,{}\nb.edf,x,{}\n".format(*sessions))
    assert [session for _, session, _ in labels(source)] == list(reversed(sessions))


def test_all_faults_of_a_table_come_in_one_message(table):
    source = table(
        "file,subject,session\na.edf,ann,01/02/2024\ngone.edf,Ann,02/01/2024\n\n"
        "b.edf,,01/02/2024\na.edf,ann,\n"
    )
    with pytest.raises(InputError) as error:
        find_recordings(source)
    for fault in (
        "line 3: gone.edf does not exist",
        "line 5: the subject is missing",
        "line 6: a.edf is listed on line 2",
        "line 6: the session is missing",
        "'ann', 'Ann' differ only in letter case",
        "day or the month first",
    ):
        assert fault in str(error.value)


@pytest.mark.parametrize(
    ("text", "fault"),
    [("file,who\na.edf,x\n", "no 'subject' column"), ("file,subject\n", "lists no recording")],
)
def test_an_incomplete_table_is_refused(table, text, fault):
    with pytest.raises(InputError, match=fault):
        find_recordings(table(text))


def test_choosing_by_name_number_and_range(table):
    source = table("file,subject\na.edf,S001\nb.edf,S012\nc.edf,ann\n")
    for choice, people in [("1-12", "S001 S012"), ([12, "ANN"], "ann S012"), (1, "S001")]:
        assert [subject for subject, *_ in labels(source, subjects=choice)] == people.split()
    with pytest.raises(InputError, match=r"No subject 5 .* S001, S012"):
        find_recordings(source, subjects="1,5")


def test_session_1_is_not_the_first_of_a_month(table):
    source = table("file,subject,session\na.edf,x,2024-02-20\nb.edf,x,2024-03-01\n")
    assert labels(source, sessions="2024-03-01") == [("x", "2024-03-01", "1")]
    with pytest.raises(InputError, match="No session 1 "):
        find_recordings(source, sessions=1)


def test_a_folder_for_each_person(tmp_path, write_edf):
    for name in ("007/run10", "007/run2", "bo/day10/a", "bo/day2/a", "cy/rec_2024-03-01-17.13"):
        write_edf(f"{name}.edf")
    (tmp_path / "bo/notes.txt").write_text("Slept badly, so we began late.\n")
    (tmp_path / "bo/._a.edf").write_text("left by macOS")
    assert labels(tmp_path) == [
        ("007", "1", "run2"),
        ("007", "1", "run10"),
        ("bo", "day2", "a"),
        ("bo", "day10", "a"),
        ("cy", "2024-03-01", "rec_2024-03-01-17.13"),
    ]
    assert "bo/notes.txt" in find_recordings(tmp_path)[1][0]


def test_loose_files_are_not_assigned_to_people(tmp_path, write_edf):
    write_edf("a.edf")
    with pytest.raises(InputError, match=r"whose a\.edf.*recordings\.csv"):
        find_recordings(tmp_path)


@pytest.mark.parametrize(
    ("name", "cues", "tasks"),
    [
        ("S001R03", ["T1", "T2"], ["left fist", "right fist"]),
        ("S001R12", ["T2", "T2"], ["imagined right fist"] * 2),
        ("S001R13", ["T2", "T1"], ["both feet", "both fists"]),
        ("S001R02", ["T0", "T0"], ["rest, eyes closed"] * 5),
    ],
)
def test_physionets_cues_are_named_for_their_run(tmp_path, make_raw, write_edf, name, cues, tasks):
    raw = make_raw(["Fc5.", "C3.."]).set_annotations(mne.Annotations([0, 4, 12], 4, ["T0", *cues]))
    write_edf(f"files/S001/{name}.edf", raw)
    trials = load_trials(tmp_path)
    assert trials.ch_names == ["FC5", "C3"]
    assert trials.table["task"].tolist() == tasks
    assert set(trials.table["subject"]) == {"S001"}


def test_bids_follows_its_sidecars_and_is_left_untouched(tmp_path, make_raw, write_edf):
    root = tmp_path / "bids"
    for session, run, day in [("dry", 1, 9), ("wet", 10, 2), ("wet", 2, 2)]:
        source = make_raw(["C3", "C4", "Fp1"]).set_annotations(mne.Annotations([3], 1, "go"))
        source.set_meas_date(1.7e9 + day * 86400)
        raw = mne.io.read_raw(write_edf(f"{session}{run}.edf", source), verbose="error")
        raw.set_channel_types({"Fp1": "eog"})
        path = mne_bids.BIDSPath("007", session, "rest", run=run, root=root, datatype="eeg")
        mne_bids.write_raw_bids(raw, path, event_id={"go": 1}, verbose="error")

    def state():
        return {path: path.stat().st_mtime_ns for path in [root, *root.rglob("*")]}

    before = state()
    trials = load_trials(root, events="go")
    assert trials.ch_names == ["C3", "C4"]
    assert trials.table[["subject", "session", "onset"]].to_numpy().tolist() == [
        ["007", session, 3] for session in ("wet", "wet", "dry")
    ]
    assert trials.table["run"].astype(int).tolist() == [2, 10, 1]
    assert state() == before


def test_subfolders_not_named_for_days_are_runs_of_one_sitting(tmp_path):
    for folder in ("eyes_closed", "eyes_open", "sessions/day2"):
        person = "bo" if "day" in folder else "ann"
        (tmp_path / person / folder).mkdir(parents=True)
        (tmp_path / person / folder / "take.edf").touch()
    found = [(r.person, r.session, r.run) for r in find_recordings(tmp_path)[0]]
    assert found == [
        ("ann", "1", "eyes_closed/take"),
        ("ann", "1", "eyes_open/take"),
        ("bo", "day2", "take"),
    ]


def test_files_beside_the_recordings_are_passed_over(tmp_path, make_raw, write_edf):
    write_edf("ann/a.edf")
    write_edf("ann/a.md.edf", channels=["COUNTER_MEMS", "Q0", "ACCX"])
    mne.write_events(tmp_path / "ann/a-eve.fif", np.array([[1, 0, 1]]))
    recordings, notes = find_recordings(tmp_path)
    assert [recording.name for recording in recordings] == ["ann/a.edf"]
    assert "ann/a-eve.fif, ann/a.md.edf" in notes[0]


@pytest.mark.parametrize(
    ("naming", "layout"),
    [("bids", "bids"), *product(["neuromag", "bids"], ["folders", "table"])],
)
def test_the_parts_of_a_split_fif_are_one_recording(tmp_path, make_raw, naming, layout):
    (folder := tmp_path / "sub-1/eeg").mkdir(parents=True)
    raw = make_raw(seconds=1200)
    raw.save(
        folder / "sub-1_task-a_eeg.fif", split_size="2MB", split_naming=naming, verbose="error"
    )
    parts = sorted(folder.iterdir())
    assert len(parts) == 3
    if layout == "table":
        rows = [f"sub-1/eeg/{part.name},ann" for part in parts]
        (tmp_path / "recordings.csv").write_text("\n".join(["file,subject", *rows]))
    elif layout == "bids":
        (tmp_path / "dataset_description.json").write_text("{}")
    (recording,) = find_recordings(tmp_path)[0]
    assert recording.read().n_times == raw.n_times


def test_numbered_fif_files_are_separate_recordings(tmp_path, make_raw):
    (tmp_path / "ann").mkdir()
    for seed, name in enumerate(["rest", "rest-1", "rest-2"]):
        make_raw(seed=seed).save(tmp_path / f"ann/{name}.fif", verbose="error")
    assert [run for *_, run in labels(tmp_path)] == ["rest", "rest-1", "rest-2"]


def test_a_bids_sidecar_serves_only_the_recordings_that_it_names(tmp_path, write_edf):
    (tmp_path / "dataset_description.json").write_text("{}")
    for name in ("task-a", "task-a_acq-dry", "task-b", "task-c"):
        write_edf(f"sub-1/eeg/sub-1_{name}_eeg.edf")
    header = "onset\tduration\ttrial_type\n"
    (tmp_path / "sub-1/eeg/sub-1_task-a_acq-dry_events.tsv").write_text(f"{header}1\t1\tdry\n")
    (tmp_path / "task-b_events.tsv").write_text(f"{header}1\t1\tinherited\n")
    (tmp_path / "sub-1/eeg/sub-1_task-c_events.tsv").write_text(header)
    events = [recording.annotation_names() for recording in find_recordings(tmp_path)[0]]
    assert events == [{"dry"}, set(), {"inherited"}, set()]


def test_dropped_trials_follow_a_renamed_person():
    rows = pd.DataFrame({"subject": "old", "recording": "a", "position": 0, "onset": [0.0, 4.0]})
    together = Trials(np.empty(1), rows[:1].assign(subject="new"), rows[1:], None).timeline()
    assert list(together["subject"]) == ["new", "new"]
