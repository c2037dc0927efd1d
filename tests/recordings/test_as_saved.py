"""Small files in the shapes that users report."""

import numpy as np
import pytest

from eegauth_lib import InputError, load_trials, read_recording
from eegauth_lib.datasets import find_recordings
from eegauth_lib.evaluation import protocols

pytestmark = pytest.mark.filterwarnings("ignore:.*last row is cut short")


@pytest.fixture
def saved(real_data):
    return real_data / "as-saved"


@pytest.mark.parametrize(
    ("name", "source", "n_times", "events"),
    [
        ("openbci-decimal-commas.txt", "openbci-gui-v4.txt", 1500, []),
        ("openbci-other-title.txt", "openbci-gui-v4.txt", 1500, []),
        ("BrainFlow-RAW_2024-03-01_10-15-00_0.csv", "openbci-gui-v4.txt", 1500, []),
        ("openbci-last-row-cut.txt", "openbci-gui-v4.txt", 1499, []),
        ("muse-late-marker-column.csv", "muse-lsl.csv", 1536, []),
        ("latin1-note.edf", "muse-lsl.csv", 1536, [1]),
        ("labrecorder.xdf", "muse-lsl.csv", 1536, [1]),
        ("emotiv-labels-in-title.csv", "emotivpro.csv", 768, []),
    ],
)
def test_a_file_gives_the_signal_that_it_was_made_from(saved, name, source, n_times, events):
    raw, clean = read_recording(saved / name), read_recording(saved.parent / "exports" / source)
    assert (raw.ch_names, raw.info["sfreq"]) == (clean.ch_names, clean.info["sfreq"])
    np.testing.assert_allclose(raw.get_data(), clean.get_data(stop=n_times), atol=3e-8)
    assert raw.annotations.onset.tolist() == events


@pytest.mark.parametrize(
    ("name", "n_channels", "sfreq", "dropped"),
    [
        ("emotiv-interpolated.csv", 14, 128, {4: "interpolated"}),
        ("discontinuous.edf", 2, 128, {}),
        ("unicorn.edf", 8, 250, {}),
        ("unit-in-lower-case.edf", 14, 128, {}),
        ("bids-empty-events", 4, 128, {}),
        ("emotiv-with-motion", 14, 128, {}),
    ],
)
def test_channels_and_dropped_trials(saved, name, n_channels, sfreq, dropped):
    trials = load_trials(saved / name)
    assert (len(trials.ch_names), trials.sfreq, len(trials.checksums)) == (n_channels, sfreq, 1)
    assert dict(trials.dropped[["onset", "reason"]].to_numpy()) == dropped


def test_lost_packets(saved):
    trials = load_trials(saved / "muse-lost-packets.csv")
    assert (trials.sfreq, len(trials) + len(trials.dropped)) == (256, 15)
    assert "10.4% of the samples were lost" in trials.notes[-1]
    with pytest.raises(InputError, match=r"(?s)no usable trial.*28\.8% of the samples were lost"):
        load_trials(saved / "openbci-lost-packets.txt")


def test_mind_monitors_markers(saved):
    assert read_recording(saved / "mind-monitor-markers.csv").annotations.onset.tolist() == [2, 8]


def test_numbered_files_and_another_acquisition(saved):
    assert len(find_recordings(saved / "fif-numbered")[0]) == 3
    dry, plain = (
        recording.read() for recording in find_recordings(saved / "bids-other-acquisition")[0]
    )
    assert (dry.info["bads"], len(dry.annotations)) == (["Cz"], 1)
    assert (plain.info["bads"], len(plain.annotations)) == ([], 0)


@pytest.mark.parametrize(
    ("name", "enrols", "gap"),
    [("bids-same-day", "stand", "minutes"), ("bids-sessions-table", "walk", "days")],
)
def test_the_clock_decides_who_enrols_with_what(saved, name, enrols, gap):
    table = load_trials(saved / name).table
    assert set(table["session"][protocols.split(table)[0].train]) == {enrols}
    assert protocols.gap(table) == gap
