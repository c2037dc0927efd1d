import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from eegauth_lib import InputError, load_trials
from eegauth_lib.datasets import download_physionet

DATASET = "files/eegmmidb/1.0.0"


@pytest.fixture(autouse=True)
def downloads(tmp_path, monkeypatch):
    (folder := tmp_path / "downloads").mkdir()
    monkeypatch.setenv("MNE_DATASETS_EEGBCI_PATH", str(folder))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)  # between retries
    monkeypatch.setattr("builtins.input", lambda prompt: pytest.fail(f"prompted: {prompt}"))
    return folder


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Stands in for PhysioNet. Yields the folder of subject 1, and the list of requests."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path.rpartition("/")[2])

    (folder := tmp_path / "site" / DATASET / "S001").mkdir(parents=True)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site")
    ) as web:
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("EEGAUTH_PHYSIONET_URL", f"http://127.0.0.1:{web.server_port}/{DATASET}")
        yield folder, requests
        web.shutdown()


def test_files_are_fetched_once_and_again_if_damaged(real_data, server, downloads):
    folder, requests = server
    for name in ("S001R03.edf", "S001R07.edf"):
        (folder / name).write_bytes((real_data / "eegmmidb/S001" / name).read_bytes())
    first = load_trials("physionet", subjects=1, runs="3,7")
    assert len(first) == 30
    assert requests == ["S001R03.edf", "S001R07.edf"]

    (local,) = downloads.rglob("S001R07.edf")
    local.write_bytes(local.read_bytes()[:-5000] + bytes(5000))
    assert load_trials("physionet", subjects=1, runs="3,7").checksums == first.checksums
    assert requests[2:] == ["S001R07.edf"]


def test_a_wrong_download_is_refused_and_not_kept(server, downloads):
    (server[0] / "S001R03.edf").write_text("a captive portal's login page")
    with pytest.raises(InputError, match=r"S001R03\.edf.*SHA256"):
        download_physionet([1], [3])
    assert not list(downloads.rglob("*.edf"))


def test_offline_it_says_how_to_use_a_local_copy():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}/{DATASET}/"
        with pytest.raises(InputError, match=r"(?s)Could not download S001R03\.edf.*local copy"):
            download_physionet([1], [3], base_url=url)


def test_subjects_that_do_not_exist_are_refused_before_any_download(server):
    with pytest.raises(InputError, match="subjects 1 to 109"):
        load_trials("physionet", subjects="1-110")
    assert not server[1]
