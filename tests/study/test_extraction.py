import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eegauth_lib import load_trials
from eegauth_lib._utils import cache
from eegauth_lib.preprocessing import gather, open_cohort

pytestmark = pytest.mark.usefixtures("empty_cache")

computed = []


def spread(X, sfreq):
    computed.append(len(X))
    return X.std(axis=-1)


def extract(source, **extractors):
    """The features, the rest of the result, and how many batches had to be computed."""
    computed.clear()
    with tempfile.TemporaryDirectory() as temporary:
        result = gather(source, {"spread": spread} | extractors, True, Path(temporary))
        return np.asarray(result.features["spread"]), result, len(computed)


@pytest.fixture
def folder(small_folder, tmp_path):
    return shutil.copytree(small_folder, tmp_path / "copy")


def two_people(folder, **options):
    return open_cohort(folder, subjects="1-2", **options)


def test_streaming_gives_what_loading_everything_gives(folder):
    cohort = two_people(folder, trial_seconds=4.5)  # the last trial of each run does not fit
    trials = load_trials(cohort)
    for expected in (4, 0):
        features, result, n_computed = extract(cohort)
        assert n_computed == expected
        np.testing.assert_array_equal(features, trials.X.std(axis=-1))
        pd.testing.assert_frame_equal(result.table, trials.table, check_like=True)
        assert result.dropped.to_dict("list") == trials.dropped.to_dict("list")
        assert (result.notes, result.checksums) == (trials.notes, trials.checksums)


def test_the_cache_follows_content_and_takes_labels_from_the_table(small_folder, folder):
    extract(two_people(small_folder))
    table = folder / "recordings.csv"
    table.write_text(table.read_text().replace(",sim01,", ",zed01,"))
    _, result, n_computed = extract(two_people(folder))
    assert n_computed == 0
    assert set(result.table["subject"]) == {"sim02", "zed01"}

    shutil.copy(folder / "sim03_day1_run1.edf", folder / "sim02_day1_run1.edf")
    assert extract(two_people(folder))[2] == 1


def test_changed_settings_are_noticed(folder):
    extract(two_people(folder))
    assert extract(two_people(folder, remove_mains=False))[2] == 4


def test_changed_code_is_noticed(folder, tmp_path, monkeypatch):
    source = tmp_path / "kernel.py"
    monkeypatch.setattr(cache, "STAGES", [*cache.STAGES, source])
    counts = []
    for code in ("gain = 1", "gain = 1", "gain = 2"):
        source.write_text(code)
        cache.code_digest.cache_clear()  # as in a new process
        counts.append(extract(two_people(folder))[2])
    assert counts == [4, 0, 4]


def test_damaged_entries_are_computed_again_and_mended(folder):
    cohort = two_people(folder)
    expected = extract(cohort)[0]
    for entry in cache.cache_folder().iterdir():
        entry.write_bytes(entry.read_bytes()[:100])
    for n_expected in (4, 0):
        features, _, n_computed = extract(cohort)
        np.testing.assert_array_equal(features, expected)
        assert n_computed == n_expected


def test_an_interrupted_run_keeps_the_features_it_finished(folder):
    def interrupt(X, sfreq):
        if len(computed) == 3:
            raise KeyboardInterrupt
        return X[:, 0, 0]

    with pytest.raises(KeyboardInterrupt):
        extract(two_people(folder), interrupt=interrupt)
    assert extract(two_people(folder))[2] == 2


def test_trials_in_memory_are_cached_by_their_samples(small_trials):
    assert extract(small_trials)[2] == 12
    later = small_trials[small_trials.table["run"] == "2"]
    assert extract(later)[2] == 0
    later.X[0, 0, 0] += 1e-6
    features, _, n_computed = extract(later)
    assert n_computed == 1
    np.testing.assert_array_equal(features, later.X.std(axis=-1))


def test_a_function_that_no_file_fixes_is_never_served_from_the_cache(small_trials):
    for gain in (1, 2):
        features = extract(small_trials, spread=lambda X, sfreq, gain=gain: gain * X[:, 0, 0])[0]
        np.testing.assert_array_equal(features, gain * small_trials.X[:, 0, 0])


def test_the_signal_itself_is_never_cached(small_trials):
    extract(small_trials)
    assert 0 < cache.size() < small_trials.X.nbytes / 100


def test_trials_on_disk_are_selected_like_those_in_memory(small_cohort, small_trials, tmp_path):
    on_disk = gather(open_cohort(small_cohort), {"spread": spread}, folder=tmp_path)[10:50][[7, 3]]
    assert not isinstance(on_disk.X, np.ndarray)
    np.testing.assert_array_equal(on_disk.X, small_trials.X[[17, 13]])
    np.testing.assert_array_equal(on_disk.features["spread"], small_trials.X[[17, 13]].std(-1))


def test_a_signal_that_was_not_kept_cannot_be_read(small_trials):
    some = gather(small_trials, {"spread": spread}, keep_signal=False)[10:50]
    assert len(some) == len(some.X) == len(some.features["spread"]) == 40
    with pytest.raises(TypeError, match="without their signal"):
        np.asarray(some.X)


def test_loading_trials_writes_nothing(small_cohort, empty_cache):
    load_trials(small_cohort)
    assert not empty_cache.exists()
