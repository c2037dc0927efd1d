"""Uses the eegauth of another environment as a newcomer would, in an empty folder.

`python .ci/check_install.py ENVIRONMENT [--browser]`, from the development install, which has
Playwright. Without `--browser`, the servers' pages are fetched but not drawn.
"""

import csv
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, nullcontext
from pathlib import Path

from playwright.sync_api import sync_playwright

from eegauth_lib.constants import MODEL_NAMES

NOTEBOOKS = sorted(Path(__file__).resolve().parents[1].glob("notebooks/*.ipynb"))
WAIT_SECONDS = 180

#: Opens an address, given a text and a selector that a browser would have to find there.
Visit = Callable[[str, str, str], None]


def eegauth(*arguments: str) -> None:
    subprocess.run(["eegauth", *arguments], check=True)


@contextmanager
def serving(*arguments: str) -> Iterator[str]:
    """The address of an eegauth server on a free port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    server = subprocess.Popen(["eegauth", *arguments, f"--port={port}", "--no-browser"])
    try:
        deadline = time.monotonic() + WAIT_SECONDS
        while not is_listening(host, port):
            assert server.poll() is None and time.monotonic() < deadline, f"no {arguments[0]}"
            time.sleep(0.5)
        yield f"http://{host}:{port}"
    finally:
        server.terminate()
        server.wait()


def is_listening(host: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def check_commands() -> None:
    models = [f"--model={name}" for name in MODEL_NAMES]
    eegauth("run", "simulated", "--subjects=1-8", "--channels=C3,C4,Fz,Oz", *models, "--out=study")
    with Path("study/summary.csv").open(encoding="utf-8") as summary:
        assert tuple(row["model"] for row in csv.DictReader(summary)) == MODEL_NAMES

    eegauth("export", "study", "--out=paper")
    assert list(Path("paper").glob("figure-*.pdf")) and Path("paper/methods.tex").is_file()
    eegauth("homework", "--out=homework")
    assert len(list(Path("homework").glob("*.ipynb"))) >= len(NOTEBOOKS) - 1

    eegauth("inspect", "muse")  # the background that comes with the package

    # One notebook shows that they run and print. This one also needs PyEMD and antropy.
    eegauth("notebooks", "--only=2", "--effort=low", "--out=handout")
    assert len(list(Path("handout").glob("0*.html"))) == 1


def check_servers(visit: Visit) -> None:
    for study, description in ((["study"], "8 simulated people"), ([], "people from eegmmidb")):
        with serving("dashboard", *study) as address:
            visit(address, description, "canvas")

    with serving("live", "--replay=simulated") as address:
        visit(address, "Good contact", "canvas")  # its signal has come through Lab Streaming Layer

    token = os.environ["JUPYTER_TOKEN"] = os.urandom(16).hex()
    with serving("lab", "course") as address:
        visit(f"{address}/lab?token={token}", NOTEBOOKS[-1].name, "#main")
    assert len(list(Path("course").glob("*.ipynb"))) == len(NOTEBOOKS)


def fetch(address: str, _text: str, _selector: str) -> None:
    """A server builds the whole page before it answers, and an error's status raises here."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    opener.open(address, timeout=WAIT_SECONDS).close()


@contextmanager
def browsing() -> Iterator[Visit]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(1000 * WAIT_SECONDS)

        def visit(address: str, text: str, selector: str) -> None:
            page.goto(address)
            page.get_by_text(text).first.wait_for()
            page.locator(selector).first.wait_for()

        yield visit


def main(environment: Path, browser: bool) -> None:
    os.environ["PATH"] = f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        where = ["python", "-c", "import eegauth_lib; print(eegauth_lib.__file__)"]
        assert subprocess.check_output(where, text=True).startswith(str(environment))
        assert shutil.which("eegauth") == str(environment / "bin" / "eegauth")
        check_commands()
        with browsing() if browser else nullcontext(fetch) as visit:
            check_servers(visit)
    print(f"eegauth works as installed in {environment}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), "--browser" in sys.argv)
