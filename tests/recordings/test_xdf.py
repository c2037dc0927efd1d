import struct

import numpy as np
import pytest

from eegauth_lib import InputError, load_trials, read_recording

MICROVOLTS = np.random.default_rng(0).normal(0, 20, (2560, 3)).astype("<f4")
SECONDS = 5000 + np.arange(2560) / 128


def chunk(tag, content):
    return struct.pack("<BIH", 4, len(content) + 2, tag) + content


def stream(number, kind, rate, times, rows, labels=(), unit="microvolts", name=None):
    """As the XDF specification lays out a stream's header and its samples."""
    name = name or f"s{number}"
    is_text = isinstance(rows[0], str)
    channels = "".join(f"<channel><label>{x}</label><unit>{unit}</unit></channel>" for x in labels)
    header = (
        f"<info><name>{name}</name><type>{kind}</type><nominal_srate>{rate}</nominal_srate>"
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
    with pytest.warns(UserWarning, match="1 of the 2 markers in 's1' lie outside"):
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


def noise(n_channels):
    return np.random.default_rng(n_channels).normal(0, 20, (2560, n_channels)).astype("<f4")


def test_a_whole_file_with_its_markers_inside_has_no_note(save):
    eeg = stream(1, "EEG", 128, SECONDS, MICROVOLTS, ["C3", "Cz", "C4"])
    assert load_trials(save(eeg, stream(2, "Markers", 0, [5001], ["go"]))).notes == []


def test_a_file_that_is_cut_in_its_footer_keeps_its_samples(save):
    footer = chunk(6, struct.pack("<I", 1) + b"<info><sample_count>2560</sample_count></info>")
    path = save(stream(1, "EEG", 128, SECONDS, MICROVOLTS, ["C3", "Cz", "C4"]), footer[:-9])
    with pytest.warns(UserWarning, match="footer"):
        assert read_recording(path).n_times == 2560


def test_a_stream_is_chosen_by_its_name(save):
    path = save(*(stream(n, "EEG", 128, SECONDS, noise(n)) for n in (2, 3)))
    assert len(read_recording(path, unit="uV", stream="s3").ch_names) == 3
    first, second = (load_trials(path, unit="uV", stream=name) for name in ("s2", "s3"))
    assert (len(first.ch_names), len(second.ch_names)) == (2, 3)
    assert first.checksums != second.checksums
    with pytest.raises(InputError, match=r"no streams named 's4'.*s2, s3.*--stream"):
        read_recording(path, stream="s4")


def test_openbcis_motion_and_spectra_are_no_eeg_whatever_their_type(save):
    counts = {"obci_eeg1": 3, "obci_eeg2": 8, "obci_eeg3": 125}
    path = save(*(stream(n, "EEG", 128, SECONDS, noise(n), name=x) for x, n in counts.items()))
    raw = read_recording(path)
    assert raw.ch_names == [f"EXG Channel {n}" for n in range(8)]
    np.testing.assert_allclose(raw.get_data() * 1e6, noise(8).T)
    assert load_trials(path, channels="Ch2").ch_names == ["EXG Channel 1"]


def test_unicornlsl_has_eight_channels_and_a_counter(save):
    rows = noise(17)
    rows[:, 15] = np.arange(2560) + 100 * (np.arange(2560) >= 1280)
    rows[:, 16] = 1
    raw = read_recording(save(stream(1, "Data", 250, 5000 + rows[:, 15] / 250, rows)))
    assert raw.ch_names == ["Fz", "C3", "Cz", "C4", "Pz", "PO7", "Oz", "PO8"]
    assert raw.n_times == 2660
    np.testing.assert_allclose(raw.get_data(stop=1280) * 1e6, rows[:1280, :8].T)
