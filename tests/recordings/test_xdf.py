import struct

import numpy as np
import pytest

from eegauth_lib import InputError, load_trials, read_recording

MICROVOLTS = np.random.default_rng(0).normal(0, 20, (2560, 3)).astype("<f4")
SECONDS = 5000 + np.arange(2560) / 128


def chunk(tag, content):
    return struct.pack("<BIH", 4, len(content) + 2, tag) + content


def stream(number, kind, rate, times, rows, labels=(), unit="microvolts"):
    """As the XDF specification lays out a stream's header and its samples."""
    is_text = isinstance(rows[0], str)
    channels = "".join(f"<channel><label>{x}</label><unit>{unit}</unit></channel>" for x in labels)
    header = (
        f"<info><name>s{number}</name><type>{kind}</type><nominal_srate>{rate}</nominal_srate>"
        f"<channel_count>{1 if is_text else len(rows[0])}</channel_count>"
        f"<channel_format>{'string' if is_text else 'float32'}</channel_format>"
        f"<desc><channels>{channels}</channels></desc></info>"
    )
    values = [bytes([1, len(row)]) + row.encode() if is_text else row.tobytes() for row in rows]
    samples = b"".join(struct.pack("<Bd", 8, t) + v for t, v in zip(times, values, strict=True))
    identity = struct.pack("<I", number)
    count = struct.pack("<BI", 4, len(rows))
    return chunk(2, identity + header.encode()) + chunk(3, identity + count + samples)


@pytest.fixture
def save(tmp_path):
    def write(*streams):
        header = b"<info><version>1.0</version><datetime>2024-03-01T10:00:00+0100</datetime></info>"
        (path := tmp_path / "a.xdf").write_bytes(b"XDF:" + chunk(1, header) + b"".join(streams))
        return path

    return write


def test_the_eeg_stream_is_read_with_its_markers_and_its_losses(save):
    kept = np.arange(2560) // 128 != 5
    path = save(
        stream(1, "Markers", 0, [4000, 5012.5], ["early", "go"]),
        stream(2, "ACC", 128, SECONDS, MICROVOLTS, "XYZ"),
        stream(3, "EEG", 128, SECONDS[kept], MICROVOLTS[kept], ["TP9", "AF7", "Right AUX"]),
    )
    raw = read_recording(path)
    assert (raw.ch_names, raw.info["meas_date"].hour) == (["TP9", "AF7"], 9)
    np.testing.assert_allclose(raw.get_data()[:, kept] * 1e6, MICROVOLTS[kept, :2].T)
    assert load_trials(path, events="go").table["onset"].tolist() == [12.5]
    assert load_trials(path).dropped["onset"].tolist() == [4]


def test_a_stream_that_understates_its_rate_gets_its_clocks(save):
    with pytest.warns(UserWarning, match="claims 64 Hz"):
        raw = read_recording(save(stream(1, "EEG", 64, SECONDS, MICROVOLTS, ["C3", "Cz", "C4"])))
    assert raw.info["sfreq"] == 128


def test_a_counter_that_is_typed_as_eeg_is_none(save):
    path = save(stream(1, "EEG", 128, SECONDS, MICROVOLTS, ["Timestamp", "Counter", "AF3"]))
    assert read_recording(path).ch_names == ["AF3"]


def test_a_stream_without_labels_or_units_asks_for_the_unit(save):
    path = save(stream(1, "EEG", 128, SECONDS, MICROVOLTS))
    with pytest.raises(InputError, match="does not state its unit"):
        read_recording(path)
    assert read_recording(path, unit="uV").ch_names == ["Ch1", "Ch2", "Ch3"]


def test_two_headsets_none_or_half_a_file_are_refused(save):
    eeg = [stream(number, "EEG", 128, SECONDS, MICROVOLTS, ["C3", "Cz", "C4"]) for number in (1, 2)]
    for streams, cause in [
        (eeg, "2 streams of EEG.*s1, s2"),
        ([stream(1, "Markers", 0, [1, 2], ["a", "b"])], "no streams of EEG"),
        ([eeg[0][:-100]], "damaged"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_recording(save(*streams))
