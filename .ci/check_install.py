"""Uses the eegauth that is installed for this Python as a newcomer would, in an empty folder."""

import os
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import eegauth_lib
from eegauth_lib.constants import MODEL_NAMES

CHECKOUT = Path(__file__).resolve().parents[1]
EEGAUTH = Path(sysconfig.get_path("scripts"), "eegauth")
NOTEBOOKS = sorted(path.name for path in CHECKOUT.glob("notebooks/*.ipynb"))
TOKEN = os.urandom(16).hex()
START_SECONDS = 120


def eegauth(*arguments: str) -> None:
    subprocess.run([EEGAUTH, *arguments], check=True)


def served(page: str, *arguments: str) -> str:
    """Start a server on a free port, fetch one page from it, and stop it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        [EEGAUTH, *arguments, "--port", str(port), "--no-browser"],
        env=os.environ | {"JUPYTER_TOKEN": TOKEN},
    )
    try:
        for _ in range(START_SECONDS):
            assert server.poll() is None, f"eegauth {arguments[0]} stopped"
            try:
                url = f"http://127.0.0.1:{port}/{page}"
                return build_opener(ProxyHandler({})).open(url, timeout=60).read().decode()
            except URLError as error:
                if not isinstance(error.reason, ConnectionRefusedError):
                    raise
                time.sleep(1)
        raise TimeoutError(f"eegauth {arguments[0]} did not answer")
    finally:
        server.terminate()
        server.wait()


def main() -> None:
    assert Path(eegauth_lib.__file__).is_relative_to(sys.prefix), "this is the checkout's code"
    models = [f"--model={name}" for name in MODEL_NAMES]
    eegauth("run", "simulated", "--subjects=1-8", "--channels=C3,C4,Fz,Oz", *models, "--out=study")
    assert tuple(eegauth_lib.load_study("study").summary["model"]) == MODEL_NAMES

    # The notebook on IMFs also needs PyEMD and antropy.
    eegauth("notebooks", "--only=0,2", "--effort=low", "--out=handout")
    assert len(list(Path("handout").glob("0*.html"))) == 2

    listing = served(f"api/contents?token={TOKEN}", "lab", "course")
    assert NOTEBOOKS and all(name in listing for name in NOTEBOOKS)

    assert "simulated people" in served("", "dashboard", "study")
    assert "eegmmidb" in served("", "dashboard")
    print(f"eegauth works as installed in {sys.prefix}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
