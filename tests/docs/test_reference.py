"""Every public name is in the reference, with its parameters and an example that runs."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest

REFERENCE = Path(__file__).parents[2] / "docs" / "reference"
NAMES = [
    name
    for page in sorted(REFERENCE.glob("*.md"))
    for name in re.findall(r"^::: (\S+)", page.read_text(encoding="utf-8"), re.MULTILINE)
]
PACKAGES = ("", ".datasets", ".preprocessing", ".features", ".models", ".evaluation", ".plots")
#: The library's own packages share these. No doc offers them to users.
INTERNAL = {
    *("FileRecording", "Recording", "find_recordings", "natural_key", "standard_montage"),
    *("Cohort", "gather", "require_trials", "ENTROPY_NAMES", "N_IMFS", "Features", "Mixture"),
    *(
        "InceptionNetwork",
        "select_attempts",
        "split_models",
        "protocols",
        "style",
        "signals",
        "charts",
    ),
}


@pytest.fixture(scope="module")
def start():
    text, names = (REFERENCE / "index.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    return names


@pytest.mark.parametrize("package", [*PACKAGES, ".study", ".course"])
def test_every_public_name_is_listed(package):
    listed = {name.rpartition(".")[2] for name in NAMES}
    assert set(import_module(f"eegauth_lib{package}").__all__) - INTERNAL <= listed


@pytest.mark.parametrize("name", [name for name in NAMES if not name.rpartition(".")[2].isupper()])
def test_has_its_parameters_and_an_example_that_runs(name, start, tmp_path, monkeypatch):
    thing = resolve_name(name)
    text = inspect.getdoc(thing)
    if not (inspect.isclass(thing) and issubclass(thing, Exception)):
        described = ",".join(re.findall(r"^([*\w, ]+?)(?: : .*)?\n {4}\S", text, re.MULTILINE))
        public = {key for key in inspect.signature(thing).parameters if not key.startswith("_")}
        assert public <= set(re.findall(r"\w+", described))
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(text, dict(start), name, None, 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.DocTestRunner(optionflags=flags).run(example)
    assert attempted and not failed
