import shutil

import pytest

from eegauth_lib import InputError, load_trials, read_recording


@pytest.mark.parametrize(
    ("name", "n_channels", "sfreq", "n_times", "first_microvolts"),
    [
        ("openbci-gui-v4.txt", 8, 250, 5000, 61379.36),
        ("openbci-gui-v5.txt", 8, 250, 5000, 61379.36),
        ("openbci-gui-v6.txt", 8, 250, 5000, 61379.36),
        ("muse-lsl.csv", 4, 256, 5120, -48.828),
        ("emotivpro.csv", 14, 128, 1542, 4193.846),
        ("biosemi.bdf", 16, 256, 15360, -526.609),
        ("testbva.vhdr", 29, 200, 2112, 0.3),
    ],
)
def test_exports(real_data, name, n_channels, sfreq, n_times, first_microvolts):
    path = real_data / "exports" / name
    raw = read_recording(path)
    assert (len(raw.ch_names), raw.info["sfreq"], raw.n_times) == (n_channels, sfreq, n_times)
    assert raw.get_data()[0, 0] * 1e6 == pytest.approx(first_microvolts, abs=1e-3)
    assert len(load_trials(path)) == n_times // (4 * sfreq)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("exports/mind-monitor-one-row-a-second.csv", "not raw EEG"),
        ("oddities/S001R03-line-ends-rewritten.edf", "damaged"),
    ],
)
def test_refusals(real_data, name, cause):
    with pytest.raises(InputError, match=f"{name.partition('/')[2]}.*{cause}"):
        read_recording(real_data / name)


def test_oddities_join_one_cohort(real_data, tmp_path):
    for name in ("S001R01", "S001R02", "S001R04", "S088R10"):
        shutil.copy(real_data / f"oddities/{name}.edf", tmp_path)
    trials = load_trials(tmp_path)
    tasks = trials.table.groupby("run")["task"].agg(set)
    assert trials.X.shape == (15 + 15 + 15 + 19, 64, 640)
    assert tasks["1"] == {"rest, eyes open"}
    assert tasks["4"] == {"imagined left fist", "imagined right fist"}
    assert trials.notes == ["Resampled from 128 Hz to 160 Hz: S088R10.edf."]


@pytest.mark.parametrize(
    ("cohort", "shape"),
    [
        ("eegmmidb", (64, 640)),
        ("imagined-words", (14, 512)),
        ("muse", (4, 1024)),
        ("multi-day", (2, 1000)),
    ],
)
def test_cohorts_load_with_default_settings(real_data, cohort, shape):
    trials = load_trials(real_data / cohort, max_people=3)
    assert trials.X.shape[1:] == shape
    assert trials.table["subject"].nunique() == 3
    assert len(trials.dropped) <= 0.03 * len(trials)
