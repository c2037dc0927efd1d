"""Uses the eegauth of another environment as a newcomer would: in an empty folder, and a browser.

`python .ci/check_install.py ENVIRONMENT`, from the development install, which has Playwright.
"""

import csv
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from eegauth_lib.constants import MODEL_NAMES

NOTEBOOKS = sorted(Path(__file__).resolve().parents[1].glob("notebooks/*.ipynb"))
WAIT_SECONDS = 180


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

    # The notebook on IMFs also needs PyEMD and antropy.
    eegauth("notebooks", "--only=0,2", "--effort=low", "--out=handout")
    assert len(list(Path("handout").glob("0*.html"))) == 2


def check_servers(page: Page) -> None:
    page.set_default_timeout(1000 * WAIT_SECONDS)
    for study, description in ((["study"], "8 simulated people"), ([], "people from eegmmidb")):
        with serving("dashboard", *study) as address:
            page.goto(address)
            page.get_by_text(description).first.wait_for()
            page.locator("canvas").first.wait_for()

    with serving("live", "--replay=simulated") as address:
        page.goto(address)
        page.get_by_text("C3 ✓").wait_for()  # its signal has come through Lab Streaming Layer

    token = os.environ["JUPYTER_TOKEN"] = os.urandom(16).hex()
    with serving("lab", "course") as address:
        page.goto(f"{address}/lab?token={token}")
        page.get_by_text(NOTEBOOKS[-1].name).first.wait_for()
    assert len(list(Path("course").glob("*.ipynb"))) == len(NOTEBOOKS)


def main(environment: Path) -> None:
    os.environ["PATH"] = f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder, chdir(folder), sync_playwright() as playwright:
        where = ["python", "-c", "import eegauth_lib; print(eegauth_lib.__file__)"]
        assert subprocess.check_output(where, text=True).startswith(str(environment))
        assert shutil.which("eegauth") == str(environment / "bin" / "eegauth")
        check_commands()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        check_servers(browser.new_page())
    print(f"eegauth works as installed in {environment}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
