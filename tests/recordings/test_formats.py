import edfio
import numpy as np
import pytest

from eegauth_lib import InputError, read_recording
from eegauth_lib.datasets import find_recordings, formats
from eegauth_lib.datasets.headers import quick_header, raw_header


def write_brainvision(folder, raw):
    (raw.get_data().T * 1e6).astype("<f4").tofile(folder / "a.eeg")
    (folder / "a.vmrk").write_text(
        "Brain Vision Data Exchange Marker File, Version 1.0\n[Common Infos]\nDataFile=a.eeg\n"
        f"[Marker Infos]\nMk1=Stimulus,S  1,{raw.n_times - 10},1,0\n"
    )
    (folder / "a.vhdr").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nDataFile=a.eeg\n"
        "MarkerFile=a.vmrk\nDataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels=3\n"
        "SamplingInterval=6250\n[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n[Channel Infos]\n"
        "Ch1=C3,,1\nCh2=Cz,,1\nCh3=C4,,1\n"
    )


@pytest.fixture(params=["edf", "bdf", "fif", "vhdr"])
def saved(request, tmp_path, make_raw):
    """The path to open, the file that holds the samples, and the signal."""
    raw, path = make_raw(), tmp_path / f"a.{request.param}"
    if request.param == "vhdr":
        write_brainvision(tmp_path, raw)
        return path, tmp_path / "a.eeg", raw
    if request.param == "fif":
        raw.save(path, verbose="error")
    else:
        raw.export(path, verbose="error")
    return path, path, raw


def test_a_format_is_read_in_volts(saved):
    path, _, raw = saved
    np.testing.assert_allclose(read_recording(path).get_data(), raw.get_data(), atol=1e-8)


@pytest.mark.parametrize("kept", [0.0, 0.004, 0.5, 0.987])
def test_a_truncated_file_is_refused_by_name(saved, kept):
    path, samples, _ = saved
    content = samples.read_bytes()
    samples.write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=rf"{path.name} is (damaged|empty)"):
        read_recording(path)


def test_the_checksum_follows_the_samples(saved):
    path, samples, _ = saved
    before = find_recordings(path)[0][0].checksum
    content = bytearray(samples.read_bytes())
    content[len(content) // 2 + 9] ^= 1
    samples.write_bytes(content)
    assert find_recordings(path)[0][0].checksum != before


def test_rewritten_line_ends_are_damage(write_edf):
    path = write_edf("a.edf")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    with pytest.raises(InputError, match="shifted"):
        read_recording(path)


def test_an_edf_whose_recorder_never_wrote_the_count_is_read(write_edf):
    path = write_edf("a.edf")
    content = path.read_bytes()
    path.write_bytes(content[:236] + b"-1      " + content[244:])
    assert read_recording(path).n_times == 3200


def test_an_emotiv_edf_gives_its_eeg_at_its_own_rate(tmp_path):
    rng = np.random.default_rng(0)
    rates = {"COUNTER": 256, "AF3": 128, "EEG F7-REF": 128, "O1": 128, "CQ_AF3": 128, "GYROX": 32}
    signals = [
        edfio.EdfSignal(
            rng.normal(4200, 20 * (label != "O1"), 8 * rate),
            rate,
            label=label,
            physical_dimension="uV",
        )
        for label, rate in rates.items()
    ]
    edfio.Edf(signals).write(path := tmp_path / "A.EDF")
    raw = read_recording(path)
    assert (raw.ch_names, raw.info["sfreq"]) == (["AF3", "F7", "O1"], 128)
    assert quick_header(path) == raw_header(raw, path)
    assert quick_header(path).dead == {"O1"}


@pytest.mark.parametrize(("stated", "volts"), [("", 1e-6), ("mV", 1e-3)])
def test_the_given_unit_serves_only_an_edf_that_states_none(tmp_path, stated, volts):
    signal = edfio.EdfSignal(np.arange(256.0), 128, label="Cz", physical_dimension=stated)
    edfio.Edf([signal]).write(path := tmp_path / "a.edf")
    assert read_recording(path, unit="µV").get_data().max() == pytest.approx(255 * volts)


def test_what_is_not_a_recording_is_refused(tmp_path, write_edf):
    (tmp_path / "a.edf").write_text("version https://git-lfs.github.com/spec/v1\n")
    (tmp_path / "a.docx").write_text("words")
    write_edf("heart.edf", channels=["ECG"])
    causes = {"a.edf": "header", "a.docx": "format", "no.edf": "exist", "heart.edf": "no EEG"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read_recording(tmp_path / name)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_CHANNELS", "MAX_SFREQ"])
def test_limits(write_edf, monkeypatch, limit):
    monkeypatch.setattr(formats, limit, 2)
    with pytest.raises(InputError, match="limit"):
        read_recording(write_edf("a.edf"))
