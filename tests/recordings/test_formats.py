import sys

import edfio
import mne
import numpy as np
import pytest

from eegauth_lib import InputError, load_trials, read_recording
from eegauth_lib.datasets import find_recordings
from eegauth_lib.datasets.io import formats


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
    raw.save(tmp_path / "a.fif", verbose="error")
    own, mnes = (find_recordings(file)[0][0].header() for file in (path, tmp_path / "a.fif"))
    assert own == mnes._replace(ignored=["COUNTER", "CQ_AF3", "GYROX"])
    assert own.dead == {"O1"}


@pytest.mark.parametrize(
    ("stated", "given", "volts"),
    [
        ("", "µV", 1e-6),
        ("adu", "uV", 1e-6),
        ("mV", "uV", 1e-3),
        ("V", "uV", 1),
        ("uv", None, 1e-6),
        ("MV", None, 1e-3),
        ("microV", None, 1e-6),
        ("nV", None, 1e-9),
    ],
)
def test_the_given_unit_serves_only_an_edf_whose_own_is_unknown(tmp_path, stated, given, volts):
    signal = edfio.EdfSignal(np.arange(256.0), 128, label="Cz", physical_dimension=stated)
    edfio.Edf([signal]).write(path := tmp_path / "a.edf")
    assert read_recording(path, unit=given).get_data().max() == pytest.approx(255 * volts)


def test_a_note_in_any_encoding_leaves_the_recording_readable(make_raw, write_edf):
    path = write_edf("a.edf", make_raw().set_annotations(mne.Annotations([1, 2], 0, ["ä", "xx"])))
    path.write_bytes(path.read_bytes().replace(b"\x14xx\x14", b"\x14x\xf6\x14"))
    annotations = read_recording(path).annotations
    assert (annotations.onset.tolist(), annotations.description[0]) == ([1, 2], "ä")


@pytest.mark.parametrize("suffix", ["fif", "edf", "bdf"])
def test_a_stimulus_channel_gives_events(tmp_path, make_raw, suffix):
    raw, path, codes = make_raw(), tmp_path / f"a.{suffix}", np.zeros(3200)
    codes[160:170], codes[1600], codes[2400:2450] = 5, 5, 9
    if suffix == "fif":
        info = mne.create_info(["STI 014"], 160, "stim")
        raw.add_channels([mne.io.RawArray(codes[None], info, verbose="error")])
        raw.save(path, verbose="error")
    else:
        kind, file = (
            (edfio.BdfSignal, edfio.Bdf) if suffix == "bdf" else (edfio.EdfSignal, edfio.Edf)
        )
        whole = (-(2**23), 2**23 - 1) if suffix == "bdf" else None
        codes += 2**20 * (suffix == "bdf")  # BioSemi's own flags
        eeg = kind(raw.get_data()[0] * 1e6, 160, label="Cz", physical_dimension="uV")
        file([eeg, kind(codes, 160, label="Status", physical_range=whole)]).write(path)
    trials = load_trials(path, events="5,9")
    assert trials.table[["task", "onset"]].to_numpy().tolist() == [["5", 1], ["5", 10], ["9", 15]]
    assert not {"Status", "STI 014"} & set(trials.ch_names)


@pytest.mark.parametrize("as_the_gui", [True, False])
def test_openbcis_bdf_holds_microvolts_for_counts(tmp_path, make_raw, as_the_gui):
    microvolts = np.rint(make_raw(seconds=4, sfreq=250).get_data() * 1e6)
    described = microvolts * 187_500 / 2**23 if as_the_gui else microvolts
    facts = {"physical_dimension": "uV", "physical_range": (-187_500, 187_500)}
    signals = [
        edfio.BdfSignal(x, 250, label=f"EEG {n}", **facts) for n, x in enumerate(described, 1)
    ]
    edfio.Bdf(signals).write(path := tmp_path / "a.bdf")
    trials = load_trials(path)
    assert trials.X.std() == pytest.approx(20e-6 * np.sqrt(46 / 125), rel=0.1)
    assert any("microvolts as counts" in note for note in trials.notes) == as_the_gui


@pytest.mark.parametrize(("name", "package"), [("a.mff", "mffpy"), ("a.cdt", "curryreader")])
def test_a_missing_reader_is_no_damage(tmp_path, monkeypatch, name, package):
    monkeypatch.setitem(sys.modules, package, None)
    if name == "a.mff":
        (tmp_path / name).mkdir()
        (tmp_path / name / "info.xml").touch()
    else:
        for file in (name, f"{name}.dpa"):
            (tmp_path / file).write_text("x")
    with pytest.raises(InputError, match=r"reader, \w+, is not installed.*pip install") as error:
        read_recording(tmp_path / name)
    assert "damaged" not in str(error.value).removeprefix(str(tmp_path))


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
