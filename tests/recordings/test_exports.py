import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError, load_trials, read_recording
from eegauth_lib.preprocessing import open_cohort

N = 3000
MICROVOLTS = np.random.default_rng(0).normal(800, 20, (16, N)).round(3)
MUSE = ["TP9", "AF7", "AF8", "TP10"]


@pytest.fixture
def save(tmp_path):
    def write(columns, above="", **options):
        text = pd.DataFrame(columns).to_csv(index=False, lineterminator="\n", **options)
        (path := tmp_path / "a.csv").write_text(above + text, encoding="utf-8")
        return path

    return write


def eeg(names):
    return dict(zip(names, MICROVOLTS, strict=False))


def assert_signal(raw, n_channels, sfreq):
    assert raw.info["sfreq"] == sfreq
    np.testing.assert_allclose(raw.get_data(), MICROVOLTS[:n_channels] * 1e-6)


@pytest.mark.parametrize(("n_channels", "sfreq"), [(4, 200), (8, 250), (16, 125)])
@pytest.mark.parametrize("version", [3, 4, 6])
def test_openbci(save, n_channels, sfreq, version):
    columns = {
        "Sample Index": np.arange(N) % 256,
        **eeg(f"EXG Channel {n}" for n in range(n_channels)),
        **eeg(f"Accel Channel {n}" for n in range(3)),
        "Timestamp (Formatted)": "12:00:53.329",
    }
    count = f"%Number of channels = {n_channels}\n" * (version > 3)
    above = f"%OpenBCI Raw EEG Data\n{count}%Sample Rate = {sfreq}.0 Hz\n"
    assert_signal(read_recording(save(columns, above, header=version == 6)), n_channels, sfreq)


def mind_monitor(seconds):
    stamps = pd.Timestamp("2024-03-05 23:59:55") + pd.to_timedelta(seconds, unit="s")
    raw = eeg(f"RAW_{name}" for name in MUSE)
    columns = {"TimeStamp": stamps.round("ms"), "Alpha_TP9": 0.3, **raw, "AUX_RIGHT": MICROVOLTS[5]}
    frame = pd.DataFrame(columns)
    frame.loc[99.5, ["TimeStamp", "Elements"]] = stamps[99].round("ms"), "/muse/elements/blink"
    return frame.sort_index()


@pytest.mark.filterwarnings("ignore:.*its clock shows 220 Hz")
@pytest.mark.parametrize("sfreq", [220, 256])
def test_mind_monitor_in_bursts_across_midnight_and_with_event_rows(save, sfreq):
    raw = read_recording(save(mind_monitor(np.arange(N) // 12 * 12 / sfreq)))
    assert raw.ch_names == MUSE
    assert not raw.annotations
    assert_signal(raw, 4, sfreq)


@pytest.mark.parametrize("date", ["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y"])
def test_the_first_timestamp_is_the_recordings_start(save, date):
    path = save(mind_monitor(np.arange(N) / 256), date_format=f"{date} %H:%M:%S.%f")
    assert str(read_recording(path).info["meas_date"]) == "2024-03-05 23:59:55+00:00"


def test_one_row_a_second_is_refused_whatever_rate_is_given(save):
    with pytest.raises(InputError, match="one sample a second, which is not raw EEG"):
        read_recording(save(mind_monitor(np.arange(N) * 1.01)), sfreq=256)


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}])
def test_muse_lsl_with_markers_and_a_pause(save, style):
    seconds = (1.5e9 + np.arange(N) / 256 + 30 * (np.arange(N) >= 1500)).round(3)
    markers = 2 * (np.arange(N) == 256)
    columns = {"timestamps": seconds, **eeg([*MUSE, "Right AUX"]), "Marker0": markers}
    path = save(columns, **style)
    assert_signal(read_recording(path), 4, 256)
    trials = load_trials(path)
    assert trials.table["onset"].tolist() == [0, 1500 / 256]
    assert trials.dropped.empty
    assert load_trials(path, events="2").table["onset"].tolist() == [1]


@pytest.mark.parametrize("blank", [0, np.nan])
def test_a_channel_that_starts_late_is_not_dead(save, blank):
    signal = np.tile(MICROVOLTS[:4], 20)
    signal[1, : 70 * 256] = blank
    path = save({"timestamps": np.arange(20 * N) / 256, **dict(zip(MUSE, signal, strict=True))})
    assert list(open_cohort(path).preprocessing.ch_names) == MUSE


def long_signal(n_tiles=30):
    return np.tile(MICROVOLTS[:4], n_tiles)


def muse(signal, start=0):
    seconds = start + np.arange(signal.shape[1]) / 256
    return {"timestamps": seconds, **dict(zip(MUSE, signal, strict=True))}


@pytest.mark.parametrize(("n_tiles", "seconds"), [(15, 10), (60, 68)])
def test_a_channel_that_dies_early_is_dead(save, n_tiles, seconds):
    signal = long_signal(n_tiles)
    signal[1, seconds * 256 :] = 0
    assert open_cohort(save(muse(signal))).preprocessing.ch_names == ("TP9", "AF8", "TP10")


@pytest.mark.parametrize("blank", [0, np.nan])
def test_a_blank_first_minute_hides_no_dead_channel(save, blank):
    signal = long_signal(15)
    signal[:, : 70 * 256] = signal[1] = blank
    assert open_cohort(save(muse(signal))).preprocessing.ch_names == ("TP9", "AF8", "TP10")


@pytest.mark.parametrize("header", [True, False])
def test_an_unknown_column_is_judged_by_all_its_values(save, header):
    left, right, *_ = long_signal(15)
    right[:17_000] = 0
    path = save({"left": left, "right": right}, header=header)
    assert load_trials(path, sfreq=200, unit="uV").X.shape[1] == 2


def test_long_exports_that_overlap_have_no_real_clock(save, tmp_path):
    (tmp_path / "ann").mkdir()
    for name, start in (("1.csv", 1.7e9 + 100), ("2.csv", 1.7e9)):
        save(muse(long_signal(), start)).rename(tmp_path / "ann" / name)
    recordings = open_cohort(tmp_path).recordings
    assert [(each.run, each.start) for each in recordings] == [("1", None), ("2", None)]
    assert recordings[0].header().seconds == pytest.approx(30 * N / 256, rel=0.05)


@pytest.mark.parametrize("sfreq", [64, 1000])
def test_a_rate_that_no_muse_has_must_be_given(save, sfreq):
    path = save({"timestamps": np.arange(N) / sfreq, **eeg(MUSE)})
    with pytest.raises(InputError, match="no rate of this headset"):
        read_recording(path)
    assert_signal(read_recording(path, sfreq=sfreq), 4, sfreq)


@pytest.mark.parametrize("header", ["", "C3 Cz C4"])
@pytest.mark.parametrize("row", [" %.3f %.3f %.3f", "%.3f  %.3f  %.3f", "%16.7e"])  # or MATLAB's
def test_columns_padded_with_spaces(tmp_path, header, row):
    np.savetxt(path := tmp_path / "a.txt", MICROVOLTS[:3].T, row, header=header, comments="")
    assert_signal(read_recording(path, sfreq=200, unit="uV"), 3, 200)


def test_only_muse_lsl_may_gain_a_column(save):
    path = save(eeg(["C3", "C4"]))
    path.write_text(path.read_text() + "801.5,799,25\n" * 5)
    with pytest.raises(InputError, match=f"line {N + 2}: more cells"):
        read_recording(path, sfreq=200, unit="uV")

    path = save(muse(MICROVOLTS[:4]))
    names, *rows = path.read_text().splitlines()
    path.write_text(f"{names}\n" + "".join(f"{row},0\n" for row in rows))
    assert_signal(read_recording(path), 4, 256)


def test_a_table_of_recordings_may_have_cells_that_only_look_empty(save, tmp_path):
    save(muse(MICROVOLTS[:4]))
    (tmp_path / "recordings.csv").write_text("file,subject\na.csv,ann,\t\n\xa0,\n", "utf-8")
    assert open_cohort(tmp_path).people == {"ann"}


def test_a_number_after_a_time_need_not_be_a_zone(save, tmp_path):
    path = save(muse(MICROVOLTS[:4])).rename(tmp_path / "2024-03-01_1015+2500.csv")
    assert str(open_cohort(path).recordings[0].start) == "2024-03-01 10:15:00+00:00"


@pytest.mark.parametrize(("sfreq", "tick"), [(250, 1), (250, 0.5), (256, 1), (1000, 1), (125, 1)])
def test_a_coarse_clock_shows_the_true_rate(save, sfreq, tick):
    clock = 1.7e9 + np.floor((0.3 + np.arange(10 * N) / sfreq) / tick) * tick
    path = save({"time": clock, "C3": np.tile(MICROVOLTS[0], 10), "C4": np.tile(MICROVOLTS[1], 10)})
    assert read_recording(path, unit="uV").info["sfreq"] == sfreq


def test_a_long_export_is_parsed_once(save):
    signal = np.tile(MICROVOLTS[:4], 12)
    path = save({"timestamps": np.arange(12 * N) / 256, **dict(zip(MUSE, signal, strict=True))})
    path.write_text(path.read_text() + "1,word,1,1,1\n")
    assert open_cohort(path).preprocessing.sfreq == 256  # from its first minute alone
    with pytest.raises(InputError, match=rf"line {12 * N + 2}: 'word'"):
        load_trials(path)


def test_emotivpro(save):
    columns = {"EEG.Counter": np.arange(N), **eeg(["EEG.AF3", "EEG.F7", "EEG.RawCq", "CQ.AF3"])}
    raw = read_recording(save(columns, "title:a, sampling rate:eeg_128;mot_32, version:2.2,\n"))
    assert raw.ch_names == ["AF3", "F7"]
    assert_signal(raw, 2, 128)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("above", ["", "My recording\n\n"])
def test_a_plain_table_loses_counters_and_markers_of_any_name(save, header, above):
    columns = {"k": np.arange(N) % 256, **eeg(["left", "right"]), "go": np.arange(N) // 500 % 2}
    raw = read_recording(save(columns, above, header=header), sfreq=200, unit="uV")
    assert_signal(raw, 2, 200)


@pytest.mark.parametrize(
    ("given", "missing"),
    [({}, "sampling rate or unit"), ({"sfreq": 200}, "its unit"), ({"unit": "uV"}, "rate\\.")],
)
def test_a_plain_table_is_never_guessed_at(save, given, missing):
    with pytest.raises(InputError, match=missing):
        read_recording(save(eeg(["C3", "C4"])), **given)


def test_a_plain_table_may_state_its_rate_and_unit(save):
    path = save({"Time (ms)": np.arange(N) * 2, **eeg(["C3 (µV)", "C4 [uV]"])})
    assert_signal(read_recording(path), 2, 500)
    with pytest.raises(InputError, match="by its clock"):
        read_recording(path, sfreq=250)


def test_pandas_column_numbers_are_not_a_sample(save):
    assert_signal(read_recording(save(MICROVOLTS[:3].T), sfreq=200, unit="uV"), 3, 200)


def test_a_table_with_a_row_for_each_channel_is_refused(save):
    with pytest.raises(InputError, match="one row for each sample"):
        read_recording(save(MICROVOLTS[:3]), sfreq=200, unit="uV")


@pytest.mark.parametrize("cut", [2, 5, 12])
def test_a_last_row_that_is_cut_short_is_left_out(save, cut):
    path = save({"timestamps": np.arange(N) / 256, **eeg(MUSE)}, float_format="%.4f")
    path.write_bytes(path.read_bytes()[:-1])
    assert read_recording(path).n_times == N
    path.write_bytes(path.read_bytes()[:-cut])
    with pytest.warns(UserWarning, match="last row is cut short"):
        signal = read_recording(path).get_data()
    np.testing.assert_allclose(signal, MICROVOLTS[:4, :-1] * 1e-6)


OPENBCI_TITLE = "%Raw EEG Data\n%Number of channels = 4\n%Sample Rate = 200.0 Hz\n"


def write_rows(folder, above, separator, decimal):
    rows = [[str(n % 201), *(f"{v:.3f}" for v in row)] for n, row in enumerate(MICROVOLTS[:7].T)]
    lines = [separator.join(cell.replace(".", decimal) for cell in row) for row in rows]
    (path := folder / "a.txt").write_text(above + "\n".join(lines) + "\n")
    return path


@pytest.mark.parametrize(("separator", "decimal"), [(", ", "."), (", ", ","), (";", ",")])
def test_openbci_with_decimal_commas(tmp_path, separator, decimal):
    assert_signal(read_recording(write_rows(tmp_path, OPENBCI_TITLE, separator, decimal)), 4, 200)


@pytest.mark.parametrize("above", [OPENBCI_TITLE, "", "n,C3,C4,P3,P4,O1,O2,Cz\n"])
def test_decimal_commas_between_commas_are_refused(tmp_path, above):
    with pytest.raises(InputError, match="decimal points"):
        read_recording(write_rows(tmp_path, above, ",", ","), sfreq=200, unit="uV")


def test_whole_numbers_are_not_taken_for_decimals(save):
    path = save(MICROVOLTS[:3].T.astype(int), header=False)
    assert read_recording(path, sfreq=200, unit="uV").get_data().shape == (3, N)


@pytest.mark.parametrize("first", [13, 2000])
def test_muse_lsl_with_a_marker_column_that_starts_late(save, first):
    path = save({"timestamps": np.arange(N) / 256, **eeg([*MUSE, "Right AUX"])})
    lines = path.read_text().splitlines()
    tails = [""] * (first + 1) + [",7"] + [",0"] * (N - first - 1)
    path.write_text("".join(f"{line}{tail}\n" for line, tail in zip(lines, tails, strict=True)))
    raw = read_recording(path)
    assert_signal(raw, 4, 256)
    assert [(a["description"], round(256 * a["onset"])) for a in raw.annotations] == [("7", first)]


def test_one_overlong_row_is_no_marker_column(save):
    path = save({"timestamps": np.arange(N) / 256, **eeg(MUSE)})
    lines = path.read_text().splitlines()
    lines[500] = lines[500].replace(".", ",", 2).replace(",", ".", 1)
    path.write_text("\n".join(lines))
    with pytest.raises(InputError, match="line 501: more cells"):
        read_recording(path)


def test_mind_monitors_markers_are_events_and_its_blinks_are_not(save):
    frame = mind_monitor(np.arange(N) / 256)
    frame.loc[511.5, ["TimeStamp", "Elements"]] = frame["TimeStamp"][511], "/Marker/1"
    assert load_trials(save(frame.sort_index()), events="1").table["onset"].tolist() == [2]


@pytest.mark.parametrize(
    ("width", "sfreq", "names"),
    [
        (24, 250, [f"EXG Channel {n}" for n in range(8)]),
        (32, 125, [f"EXG Channel {n}" for n in range(16)]),
        (15, 200, [f"EXG Channel {n}" for n in range(4)]),
        (8, 256, MUSE),
        (11, 256, MUSE),
        (11, 250, [f"EXG Channel {n}" for n in range(8)]),
        (12, 250, [f"EXG Channel {n}" for n in range(8)]),
        (12, 256, ["CP3", "C3", "F5", "PO3", "PO4", "F6", "C4", "CP4"]),
    ],
)
def test_brainflow_needs_no_option(save, width, sfreq, names):
    rows = np.zeros((N, width))
    rows[:, 1 : 2 + len(names)] = np.r_[MICROVOLTS[: len(names)], MICROVOLTS[:1]].T
    rows[:, 0] = np.arange(N) % 256
    rows[:, -2] = 1.7e9 + np.arange(N) / sfreq
    path = save(rows, sep="\t", header=False, float_format="%.6f")
    path.write_text(path.read_text().replace("\n", "\t\n" if width == 8 else "\n"))
    raw = read_recording(path)
    assert raw.ch_names == names
    assert_signal(raw, len(names), sfreq)


def brainflow_rows(width, sfreq, n_channels, burst=1):
    rows = np.full((N, width), 87.0)
    rows[:, 0] = np.arange(N) % 256
    rows[:, 1 : 1 + n_channels] = MICROVOLTS[:n_channels].T
    rows[:, -2] = 1.7e9 + np.arange(N) // burst * burst / sfreq
    return rows


@pytest.mark.parametrize(("width", "n_channels"), [(7, 4), (8, 4), (11, 8), (12, 4), (12, 8)])
@pytest.mark.parametrize("burst", [1, 10])
def test_a_board_at_250_hz_is_no_muse_or_crown_even_with_losses(save, width, n_channels, burst):
    rows = brainflow_rows(width, 250, n_channels, burst)[np.arange(N) // 10 % 10 != 3]
    raw = read_recording(save(rows, sep="\t", header=False, float_format="%.6f"))
    assert (raw.info["sfreq"], raw.n_times, len(raw.ch_names)) == (250, N, n_channels)
    assert not {"TP9", "CP3"} & set(raw.ch_names)


@pytest.mark.parametrize(("width", "sfreq"), [(11, 500), (13, 500), (12, 125)])
def test_an_unknown_board_of_a_known_width_is_a_plain_table(save, width, sfreq):
    path = save(brainflow_rows(width, sfreq, 8), sep="\t", header=False, float_format="%.6f")
    with pytest.raises(InputError, match=r"--sfreq.*--unit"):
        read_recording(path)
    assert_signal(read_recording(path, sfreq, "uV"), 8, sfreq)


def test_emotiv_with_its_names_in_the_title(save):
    title = "title:p, sampling:128, labels:COUNTER INTERPOLATED AF3 F7 RAW_CQ GYROX, chan:6\n"
    columns = {"n": np.arange(N) % 129, "i": 0, **eeg("abcd")}
    raw = read_recording(save(columns, title, header=False))
    assert raw.ch_names == ["AF3", "F7"]
    assert_signal(raw, 2, 128)


EPOCH = np.arange(N) // 250
WITHIN = np.arange(N) % 250 / 250


@pytest.mark.parametrize(
    ("beside", "given"),
    [
        ({"Time:250Hz": 22 * EPOCH + WITHIN, "Epoch": EPOCH}, None),
        ({"Time:250Hz": 1.05 * EPOCH + WITHIN, "Epoch": EPOCH}, None),
        ({"time": 3 * EPOCH + WITHIN, "Trial": [f"t{n}" for n in EPOCH]}, None),
        ({"time": 22 * EPOCH + WITHIN}, None),
        ({"time": WITHIN - 0.2, "condition": "go", "epoch": EPOCH}, None),  # as MNE saves them
        ({"time": WITHIN}, None),
        ({"time": 1000 * WITHIN, "epoch": EPOCH}, 250),
        ({"epoch": EPOCH}, 250),
    ],
)
def test_no_trial_spans_two_epochs(save, beside, given):
    path = save(beside | eeg(["C3", "C4"]))
    assert_signal(read_recording(path, given, "uV"), 2, 250)
    trials = load_trials(path, sfreq=given, unit="uV", trial_seconds=0.6)
    assert trials.table["onset"].tolist() == list(range(12))
    assert trials.dropped.empty
    with pytest.raises(InputError, match="longest unbroken stretch is 1 s"):
        load_trials(path, sfreq=given, unit="uV")


def test_the_blocks_of_an_unbroken_openvibe_recording_are_no_epochs(save):
    path = save({"Time:250Hz": np.arange(N) / 250, "Epoch": np.arange(N) // 32, **eeg(["C3"])})
    assert load_trials(path, unit="uV").table["onset"].tolist() == [0, 4, 8]


def test_unix_time_in_a_column_named_epoch_joins_nothing(save):
    path = save({"epoch": 1_700_000_000 + EPOCH, **eeg(["C3"])})
    assert load_trials(path, sfreq=250, unit="uV").table["onset"].tolist() == [0, 4, 8]
