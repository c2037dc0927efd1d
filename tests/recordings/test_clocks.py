from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from eegauth_lib import load_trials
from eegauth_lib.datasets.io.dates import moment_in
from eegauth_lib.evaluation import protocols

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


def outcome(source):
    """The sessions in order, the gap, and whether only labels claim it."""
    table = load_trials(source).table
    return (
        "".join(table["session"].unique()),
        protocols.gap(table),
        bool(protocols.days_by_label(table)),
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("recording_2024-03-01-10.15.07.csv", "10:15:07"),
        ("OpenBCI-RAW-2024-03-01_10-15-07.txt", "10:15:07"),
        ("mindMonitor_2024-03-01--10-15-07_123456.csv", "10:15:07"),
        ("rec_EPOCX_1_2024.03.01T10.15.07+01.00.edf", "09:15:07"),
        ("2024-03-01T10:15:07.000000Z", "10:15:07"),
        ("2024-03-01T10:15:07-05:00", "15:15:07"),
        ("20240301_101507", "10:15:07"),
        ("2024-03-01 10:15", "10:15:00"),
        ("p01_2024-03-01_02_raw.fif", "00:00:00"),
        ("r_2024-03-01_23-58.edf", "23:58:00"),
        ("2024-03-01 at 1.05.00 PM", "13:05:00"),
        ("2024-03-01 12.05.00 AM", "00:05:00"),
        ("r_01.03.2024_10.05.00.edf", "10:05:00"),
    ],
)
def test_times_as_recorders_spell_them(text, expected):
    assert moment_in(text) == datetime.fromisoformat(f"2024-03-01T{expected}Z")


@pytest.mark.parametrize("suffix", ["edf", "fif"])
@pytest.mark.parametrize(
    ("first", "apart", "expected"),
    [
        (NOON, timedelta(minutes=5), ("ab", "minutes", False)),
        (NOON, timedelta(minutes=-5), ("ba", "minutes", False)),
        (NOON, timedelta(hours=11), ("ab", "minutes", False)),
        (NOON.replace(hour=23, minute=58), timedelta(minutes=5), ("ab", "minutes", False)),
        (NOON.replace(hour=7), timedelta(hours=14), ("ab", "minutes", False)),
        (NOON, timedelta(hours=20), ("ab", "days", False)),
        (NOON.replace(hour=1), timedelta(hours=21), ("ab", "days", False)),  # as in Sydney
        (NOON, timedelta(days=-30), ("ba", "days", False)),
        (NOON, datetime(2001, 1, 1, tzinfo=UTC) - NOON, ("ab", "days", True)),
        (datetime.now(UTC) + timedelta(days=90), timedelta(minutes=5), ("ab", "days", True)),
        (NOON, timedelta(0), ("ab", "days", True)),
        (NOON, timedelta(seconds=-2), ("ab", "days", True)),  # when they were converted
        (NOON.replace(year=1985), timedelta(days=-30), ("ab", "days", True)),
        (datetime(2000, 1, 1, tzinfo=UTC), timedelta(minutes=5), ("ab", "days", True)),
    ],
)
def test_headers_decide_order_and_gap(tmp_path, make_raw, suffix, first, apart, expected):
    for seed, (name, start) in enumerate([("a", first), ("b", first + apart)]):
        raw = make_raw(seed=seed).set_meas_date(start)
        (raw.save if suffix == "fif" else raw.export)(
            tmp_path / f"{name}.{suffix}", verbose="error"
        )
    rows = f"file,subject,session\na.{suffix},x,a\nb.{suffix},x,b\n"
    (tmp_path / "recordings.csv").write_text(rows)
    assert outcome(tmp_path) == expected


def test_one_label_for_two_days_is_two_days(tmp_path, make_raw, write_edf):
    for run, days in enumerate([7, 0, 0.01]):
        write_edf(f"ann/{run}.edf", make_raw(seed=run).set_meas_date(NOON + timedelta(days)))
    table = load_trials(tmp_path).table
    people = pd.concat([table.assign(subject=name) for name in "abcd"], ignore_index=True)
    assert protocols.overruled_labels(table) == ["ann"]
    fold = protocols.split(people)[0]
    assert (set(people["run"][fold.train]), set(people["run"][fold.probes])) == ({"1", "2"}, {"0"})


@pytest.mark.parametrize(
    ("names", "gap", "by_label"),
    [
        (["rec_2024-03-01-23.58.00", "rec_2024-03-02-00.03.00"], "minutes", False),
        (["rec_2024-03-01-10.00.00", "rec_2024-03-02-10.00.00"], "days", False),
        (["r_21.03.2024_10.00.00", "r_21.03.2024_10.05.00"], "minutes", False),
        (["2024-03-01_1", "2024-03-02_1"], "days", False),
        (["2024-03-01/a", "2024-03-02/a"], "days", True),
        (["day1/a", "day2/a"], "days", True),
    ],
)
def test_names_serve_where_headers_say_nothing(tmp_path, write_edf, names, gap, by_label):
    for name in names:
        write_edf(f"ann/{name}.edf")
    assert outcome(tmp_path)[1:] == (gap, by_label)


def test_timestamps_across_midnight_are_one_day(tmp_path, make_raw):
    (tmp_path / "ann").mkdir()
    for day, seconds in ((1, -120), (2, 180)):
        raw = make_raw(["TP9", "AF7", "AF8", "TP10"], sfreq=256, seed=day)
        frame = pd.DataFrame(raw.get_data().T * 1e6, columns=raw.ch_names)
        frame["timestamps"] = NOON.timestamp() + 12 * 3600 + seconds + raw.times
        frame.to_csv(tmp_path / f"ann/2024-03-0{day}.csv", index=False)
    assert outcome(tmp_path)[1:] == ("minutes", False)


@pytest.mark.parametrize("listed_in", ["scans", "sessions", "recordings"])
@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (("2024-03-01T10:05:00", "2024-03-01T10:00:00"), ("ba", "minutes", False)),
        (("2024-04-01T10:00:00", "2024-03-01T10:00:00"), ("ba", "days", False)),
        (("1920-03-01T10:05:00", "1920-03-01T10:00:00"), ("ba", "minutes", False)),
        (("1877-06-15T13:45:30", "1877-06-01T13:45:30"), ("ba", "days", False)),
        (("1970-01-01T00:00:00", "1970-01-01T00:05:00"), ("ab", "days", True)),
    ],
)
def test_tables_of_times_decide(tmp_path, write_edf, listed_in, times, expected):
    (tmp_path / "dataset_description.json").write_text("{}")
    sessions, recordings = ["session_id\tacq_time"], ["file,subject,session"]
    for session, time in zip("ab", times, strict=True):
        folder, name = f"sub-1/ses-{session}", f"eeg/sub-1_ses-{session}_task-a_eeg.edf"
        write_edf(f"{folder}/{name}")
        listed = time if listed_in == "scans" else "n/a"
        (tmp_path / folder / f"sub-1_ses-{session}_scans.tsv").write_text(
            f"filename\tacq_time\n./{name}\t{listed}\n"
        )
        sessions.append(f"ses-{session}\t{time}")
        recordings.append(f"{folder}/{name},1,{time}")
    if listed_in == "sessions":
        (tmp_path / "sub-1/sub-1_sessions.tsv").write_text("\n".join(sessions))
    elif listed_in == "recordings":
        (tmp_path / "recordings.csv").write_text("\n".join(recordings))
    order = "".join(load_trials(tmp_path).table["recording"].str[10].unique())
    assert (order, *outcome(tmp_path)[1:]) == expected
