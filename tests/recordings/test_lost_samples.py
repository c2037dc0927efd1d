import edfio
import numpy as np
import pandas as pd
import pytest

from eegauth_lib import load_trials, read_recording

MUSE = ["TP9", "AF7", "AF8", "TP10"]
N = 12 * 1280


def microvolts(n_channels=4, n=N):
    return np.random.default_rng(0).normal(0, 20, (n_channels, n)).round(2)


def packets_kept(share, size=12, n=N):
    kept = np.random.default_rng(1).random(n // size) >= share
    kept[:2] = kept[-200 // size :] = True
    return kept.repeat(size)


@pytest.fixture
def muse(tmp_path):
    def write(kept, seconds=None, signal=None):
        signal = microvolts() if signal is None else signal
        frame = pd.DataFrame(signal.T, columns=MUSE)
        frame.insert(0, "timestamps", 1.7e9 + (np.arange(N) / 256 if seconds is None else seconds))
        frame[kept].to_csv(path := tmp_path / "a.csv", index=False, float_format="%.3f")
        return path

    return write


def assert_in_place(raw, kept, sfreq):
    """Every sample that arrived is where it was taken, and the others are marked."""
    assert (raw.info["sfreq"], raw.n_times) == (sfreq, len(kept))
    signal = raw.get_data(reject_by_annotation="NaN", verbose="error") * 1e6
    np.testing.assert_allclose(signal, np.where(kept, microvolts(*signal.shape), np.nan), atol=0.01)


@pytest.mark.parametrize("given", [None, 256])
@pytest.mark.parametrize("share", [0, 0.01, 0.1, 0.14, 0.3])
@pytest.mark.parametrize("stamped", ["when taken", "on arrival"])
def test_a_muse_keeps_its_rate_and_time_base(muse, share, stamped, given):
    seconds = (np.arange(N) if stamped == "when taken" else np.arange(N) // 12 * 12) / 256
    kept = packets_kept(share)
    assert_in_place(read_recording(muse(kept, seconds), sfreq=given), kept, 256)


@pytest.mark.parametrize("true_rate", [255.7, 256, 256.3])
def test_late_packets_and_a_drifting_clock_are_no_loss(muse, true_rate):
    delays = np.random.default_rng(0).exponential(0.02, N // 12)
    delays[300] = 0.8
    seconds = np.maximum.accumulate(np.arange(N // 12) * 12 / true_rate + delays).repeat(12)
    kept = np.ones(N, bool)
    assert_in_place(read_recording(muse(kept, seconds)), kept, 256)


def test_only_spoilt_trials_are_dropped_and_the_loss_is_told(muse):
    kept = np.ones(N, bool)
    kept[300:312] = False  # one packet
    kept[1024 + 300 : 1024 + 400] = False  # a long gap
    kept[3 * 1024 + 40 : 4 * 1024 - 40] = np.arange(944) % 60 >= 12  # many packets
    trials = load_trials(muse(kept))
    assert trials.dropped[["onset", "reason"]].to_numpy().tolist() == [
        [4, "lost samples"],
        [12, "lost samples"],
    ]
    assert len(trials) == 13
    assert f"{100 * np.mean(~kept):.3g}% of the samples were lost" in trials.notes[-1]


def test_a_lost_packet_amid_strong_hum_makes_no_click(muse):
    times = np.arange(N) / 256
    hum = 3000 * np.sin(2 * np.pi * 50.03 * times) + 300 * np.sin(2 * np.pi * 100.06 * times)
    signal = microvolts() + hum + 20_000
    whole = load_trials(muse(np.ones(N, bool), signal=signal)).X
    bridged = load_trials(muse(packets_kept(0.01), signal=signal)).X
    assert (bridged - whole).std() < 0.25 * whole.std()


@pytest.mark.parametrize(("band", "hertz"), [((4, 12), 30), ((1, 4), 10), ((1, 50), 80)])
def test_a_lost_packet_lets_nothing_into_the_band(muse, band, hertz):
    kept, tone = packets_kept(0.04), 100 * np.sin(2 * np.pi * hertz * np.arange(N) / 256)
    quiet, loud = (load_trials(muse(kept, signal=microvolts() + x), band=band) for x in (0, tone))
    assert (loud.X - quiet.X).std() < 0.05 * quiet.X.std()


def test_brainflows_muse_numbers_packets_and_never_comes_round(tmp_path):
    rows, kept = np.zeros((N, 8)), packets_kept(0.02)
    rows[:, 0], rows[:, 1:5], rows[:, 6] = np.arange(N) // 12, microvolts().T, np.arange(N) / 256
    np.savetxt(path := tmp_path / "a.csv", rows[kept] + 1.7e9 * (np.arange(8) == 6), "%.6f", "\t")
    assert_in_place(read_recording(path), kept, 256)


def test_a_loss_that_the_clock_has_smoothed_over_spoils_every_trial(muse):
    with pytest.warns(UserWarning, match=r"9\.\d% of the samples were lost at places"):
        raw = read_recording(muse(np.ones(N, bool), np.arange(N) / 231))
    assert raw.info["sfreq"] == 256
    assert raw.annotations.duration.tolist() == [60]


def test_a_plain_tables_clock_shows_its_losses_too(tmp_path):
    kept = packets_kept(0.1)
    frame = pd.DataFrame({"time": np.arange(N) / 250, "C3": microvolts(1)[0]})
    frame[kept].to_csv(path := tmp_path / "a.csv", index=False)
    for given in (None, 250):
        assert_in_place(read_recording(path, given, "uV"), kept, 250)


def with_strays(counter):
    counter[[1000, 2001, 2002]] = 7, counter[2002], counter[2001]
    return counter


COUNTERS = {
    "older Cyton, with stray values": (250, with_strays(np.arange(N) % 256)),
    "older Emotiv, with a battery level": (128, np.r_[:128, 230][np.arange(N) % 129]),
    "Cyton": (250, np.arange(N) % 256),
    "Daisy": (125, (1 + 2 * np.arange(N)) % 256),
    "Ganglion": (200, np.arange(N) // 2 % 100 + 100),
    "older Ganglion": (200, (np.arange(N) % 201 + 1) // 2),
    "older Ganglion, at rest": (
        200,
        np.where(np.arange(N) % 201, (np.arange(N) % 201 + 201) // 2, 0),
    ),
}


@pytest.mark.parametrize("board", COUNTERS)
@pytest.mark.parametrize("share", [0, 0.3])
def test_openbcis_counter_shows_its_losses(tmp_path, board, share):
    (sfreq, counter), kept = COUNTERS[board], packets_kept(share * ("older" not in board), 10)
    kept[5000:5600] = not share or "older" in board  # the counter comes round twice
    arrivals = np.arange(N) // 10 * 10 / sfreq
    frame = pd.DataFrame(microvolts().T, columns=[f"EXG Channel {n}" for n in range(4)])
    frame = frame.assign(**{"Sample Index": counter, "Timestamp": 1.7e9 + arrivals})
    (path := tmp_path / "a.txt").write_text(
        f"%Sample Rate = {sfreq} Hz\n" + frame[kept].to_csv(index=False)
    )
    assert_in_place(read_recording(path), kept, sfreq)


@pytest.mark.parametrize("suffix", ["csv", "edf"])
def test_emotivs_interpolated_samples_drop_their_trials(tmp_path, suffix):
    columns = {
        "COUNTER": np.arange(2560) % 128,
        "INTERPOLATED": (np.arange(2560) // 128 == 5) | (np.arange(2560) == 2000),
        **dict(zip(["AF3", "F7"], 4200 + microvolts(2, 2560), strict=True)),
    }
    path = tmp_path / f"a.{suffix}"
    if suffix == "csv":
        table = pd.DataFrame(columns).astype(float).add_prefix("EEG.").to_csv(index=False)
        path.write_text(f"title:a, sampling rate:eeg_128\n{table}")
    else:
        facts = {"sampling_frequency": 128, "physical_dimension": "uV"}
        edfio.Edf([edfio.EdfSignal(1.0 * x, label=n, **facts) for n, x in columns.items()]).write(
            path
        )
    assert load_trials(path).dropped[["onset", "reason"]].to_numpy().tolist() == [
        [4, "interpolated"]
    ]


@pytest.mark.parametrize("gap", [1, 3, 70])
def test_no_trial_spans_a_gap_in_edf_and_events_keep_to_their_samples(tmp_path, gap):
    signal = edfio.EdfSignal(microvolts(1, 2560)[0], 128, label="Cz", physical_dimension="uV")
    edfio.Edf([signal], annotations=[edfio.EdfAnnotation(15, None, "go")]).write(
        path := tmp_path / "a.edf"
    )
    content = path.read_bytes().replace(b"EDF+C", b"EDF+D")
    for second in range(19, 9, -1):
        content = content.replace(b"+%d\x14" % second, b"+%d\x14" % (second + gap))
    path.write_bytes(content)

    raw = read_recording(path)
    (event,) = raw.annotations[np.array(list(raw.annotations.description)) == "go"]
    assert raw.get_data()[0, round(128 * event["onset"])] * 1e6 == pytest.approx(
        signal.data[15 * 128]
    )
    assert event["onset"] == 15
    trials = load_trials(path)
    assert trials.table["onset"].tolist() == [0, 4, 10, 14]
    assert trials.dropped.empty


@pytest.mark.parametrize("share", [0.001, 0.01, 0.05])
@pytest.mark.parametrize("makes_up", [False, True])
def test_muse_lsls_clock_overstates_each_loss_by_two_packets(muse, share, makes_up):
    kept = packets_kept(share)
    kept[6000:6024] = False
    ticks = np.arange(N) + 24 * np.r_[0, kept[1:] & ~kept[:-1]].cumsum()
    seconds = ticks / 256 * (N / ticks[-1] if makes_up else 1)
    assert_in_place(read_recording(muse(kept, seconds)), kept, 256)


def test_only_a_muses_clock_is_taken_to_overstate(tmp_path):
    kept = np.arange(N) // 36 != 100
    frame = pd.DataFrame({"time": np.arange(N) / 256, "C3": microvolts(1)[0]})
    frame[kept].to_csv(path := tmp_path / "a.csv", index=False)
    assert_in_place(read_recording(path, unit="uV"), kept, 256)
