import os
import shutil
from pathlib import Path

import pytest

if "PYTEST_XDIST_WORKER" in os.environ:  # the other cores have tests of their own
    os.environ.setdefault("OMP_NUM_THREADS", "1")


SLOW_FIXTURES = {"browser", "cluster", "course_run"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share fixtures and so a worker, unless they name their own ``xdist_group``."""
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if item.get_closest_marker("xdist_group") is None:
            item.add_marker(pytest.mark.xdist_group(item.path.name))
    # The slow files go first, so that no worker is left alone with them at the end.
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests share one feature cache, and never touch the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EEGAUTH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("EEGAUTH_TEST_DATA")
    if not folder:
        pytest.skip("needs real recordings: set EEGAUTH_TEST_DATA to their folder")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def browser():
    """Per module: Playwright holds an event loop that papermill and Dask cannot share."""
    from playwright.sync_api import sync_playwright

    executable = os.environ.get("EEGAUTH_TEST_BROWSER") or shutil.which("chromium")
    if not executable:
        pytest.skip("needs Chromium: put it on PATH or name it in EEGAUTH_TEST_BROWSER")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable)
        yield chromium
        chromium.close()
