import os
import subprocess
import sys

import pytest

PROGRAM = """
from eegauth_lib.features._kernels import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""


def run_python(*arguments, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True)


@pytest.fixture
def run_read_only(tmp_path):
    """Run a kernel from a folder that takes no cache. A file in the way stops even root."""
    if sys.platform != "linux":
        pytest.skip("moves the user's cache through XDG_CACHE_HOME")
    (tmp_path / "__pycache__").touch()
    program = tmp_path / "program.py"
    program.write_text(PROGRAM)
    return lambda user_cache: run_python(program, XDG_CACHE_HOME=str(user_cache)).stdout.split()


def test_a_read_only_install_compiles_once(run_read_only, tmp_path):
    assert run_read_only(tmp_path / "user") == ["42", "0"]
    assert run_read_only(tmp_path / "user") == ["42", "1"]


def test_kernels_run_where_nothing_can_be_cached(run_read_only, tmp_path):
    assert run_read_only(tmp_path / "__pycache__") == ["42", "0"]


def test_the_names_load_without_the_kernels():
    program = "import sys; from eegauth_lib.features import FEATURE_NAMES; print(*sys.modules)"
    assert not {"numba", "scipy"} & set(run_python("-c", program).stdout.split())
