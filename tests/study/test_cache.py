import os
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from eegauth_lib import InputError
from eegauth_lib._utils import cache
from eegauth_lib.cli import main

pytestmark = pytest.mark.usefixtures("empty_cache")


def store(key, array):
    with cache.writer() as write:
        write(key, array)


def test_past_the_limit_the_entries_unused_for_longest_go(monkeypatch):
    monkeypatch.setenv("EEGAUTH_CACHE_GB", "0.0035")
    for age, key in enumerate("abc"):
        store(key, np.ones(125_000))
        os.utime(cache.cache_folder() / f"{key}.npz", (age, age))
    cache.load("a")
    store("d", np.ones(125_000))
    assert [key for key in "abcd" if cache.contains(key)] == ["a", "c", "d"]


def test_a_limit_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv("EEGAUTH_CACHE_GB", "2,5")
    with pytest.raises(InputError, match="EEGAUTH_CACHE_GB"):
        store("key", np.ones(3))


def test_an_array_comes_back_as_it_was_stored():
    array = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert cache.load("key") is None
    store("key", array)
    np.testing.assert_array_equal(cache.load("key"), array, strict=True)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_entries_are_private():
    store("key", np.ones(3))
    paths = [cache.cache_folder(), *cache.cache_folder().iterdir()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o600]


def test_no_flipped_byte_or_truncation_gives_wrong_features():
    array = np.arange(8.0)
    store("key", array)
    (entry,) = cache.cache_folder().iterdir()
    whole = entry.read_bytes()
    for at, byte in enumerate(whole):
        for damaged in (whole[:at], whole[:at] + bytes([byte ^ 1]) + whole[at + 1 :]):
            entry.write_bytes(damaged)
            loaded = cache.load("key")
            assert loaded is None or np.array_equal(loaded, array)


def test_two_writers_never_show_a_reader_half_an_entry():
    def write_and_read(value):
        store("key", np.full(50_000, value))
        return np.ptp(cache.load("key"))

    with ThreadPoolExecutor(4) as writers:
        assert set(writers.map(write_and_read, range(40))) == {0}
    assert len(list(cache.cache_folder().iterdir())) == 1


def test_a_cache_that_cannot_be_written_only_warns(empty_cache):
    empty_cache.write_text("a file where the folder should be")
    with pytest.warns(UserWarning, match="EEGAUTH_CACHE"):
        store("key", np.ones(3))
    assert cache.load("key") is None


def test_the_command_clears_the_cache_and_nothing_beside_it(empty_cache, capsys):
    store("key", np.ones(250_000))
    (empty_cache / "mine.npz").write_text("the user's")
    assert main(["cache"]) == 0
    assert f"2.0 MB of features in {cache.cache_folder()}" in capsys.readouterr().out
    assert main(["cache", "clear"]) == main(["cache", "clear"]) == 0
    assert [path.name for path in empty_cache.iterdir()] == ["mine.npz"]
