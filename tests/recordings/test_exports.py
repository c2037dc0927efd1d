import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError, load_trials, read_recording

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


@pytest.mark.parametrize("sfreq", [220, 256])
def test_mind_monitor_in_bursts_across_midnight_and_with_event_rows(save, sfreq):
    raw = read_recording(save(mind_monitor(np.arange(N) // 12 * 12 / sfreq)))
    assert raw.ch_names == MUSE
    assert not raw.annotations
    assert_signal(raw, 4, sfreq)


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
    assert load_trials(path).dropped["onset"].tolist() == [4]
    assert load_trials(path, events="2").table["onset"].tolist() == [1]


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


def test_a_truncated_export_is_refused(save):
    path = save({"timestamps": np.arange(N) / 256, **eeg(MUSE)})
    path.write_bytes(path.read_bytes()[:-1])
    assert read_recording(path).n_times == N
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(InputError, match="truncated"):
        read_recording(path)
