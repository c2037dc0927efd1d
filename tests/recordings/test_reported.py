"""More files in the shapes that users report."""

import pytest

from eegauth_lib import InputError, load_trials, read_recording
from eegauth_lib.evaluation import protocols

FLAT = {"pattern": "{subject}_{task}_{run}.csv", "sfreq": 200, "unit": "uV"}


@pytest.fixture
def reported(real_data):
    return real_data / "reported"


@pytest.mark.parametrize(
    ("name", "options", "expected", "note"),
    [
        ("flat", FLAT, (24, 2, 200), ""),
        ("joined_raw.fif", {}, (6, 2, 128), ""),
        ("openvibe-epochs.csv", {"unit": "uV", "trial_seconds": 0.75}, (30, 4, 256), ""),
        ("muse-lsl-one-lost-packet.csv", {}, (9, 4, 256), "0.117% of the samples"),
        ("brainflow-pieeg.csv", {}, (3, 8, 250), ""),
        ("brainflow-brainbit.csv", {}, (3, 4, 250), ""),
        ("openbci-file-and-stream", {}, (20, 8, 250), ""),
        ("two-streams.xdf", {"stream": "obci_eeg1"}, (10, 8, 250), ""),
        ("markers-on-another-clock.xdf", {}, (10, 4, 256), "5 markers in 'Cues' lie outside"),
        ("cut-in-footer.xdf", {}, (10, 4, 256), "footer"),
    ],
)
def test_trials_channels_and_rate(reported, name, options, expected, note):
    trials = load_trials(reported / name, **options)
    assert (len(trials), len(trials.ch_names), trials.sfreq) == expected
    assert trials.dropped.empty
    assert note in " ".join(trials.notes)


def test_shifted_dates_are_one_day(reported):
    table = load_trials(reported / "bids-shifted-dates").table
    assert table["session"].unique().tolist() == ["b", "a"]
    assert protocols.gap(table) == "minutes"


def test_renamed_files_are_not_called_damaged(reported):
    with pytest.raises(InputError, match=r"names the file before\.eeg") as caught:
        read_recording(reported / "brainvision-renamed/renamed.vhdr")
    assert "damaged" not in str(caught.value)
