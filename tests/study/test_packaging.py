"""The lists that describe an install are kept by hand, and must not drift apart."""

import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PROJECT, SETUPTOOLS = PYPROJECT["project"], PYPROJECT["tool"]["setuptools"]


def test_the_conda_environment_has_the_same_dependencies():
    listed = re.findall(r"- (\S+>=\S+)", (ROOT / "environment.yml").read_text(encoding="utf-8"))
    as_on_pypi = {item.replace("-base", "").replace("pytorch-cpu", "torch") for item in listed}
    assert {item for item in as_on_pypi if not item.startswith("python>")} == set(
        PROJECT["dependencies"]
    )


def test_every_dependency_is_pinned_within_its_range():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()[1:]
    pins = {canonicalize_name(line.split("==")[0]): line.split("==")[1] for line in lines}
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_wheel_takes_every_file_of_the_product():
    for top, folder in SETUPTOOLS["package-dir"].items():
        for path in (ROOT / folder).rglob("*"):
            inside = path.relative_to(ROOT / folder)
            hidden = any(part.startswith((".", "__pycache__")) for part in inside.parts)
            if path.is_file() and not hidden and folder != "data":  # data/ may hold downloads
                package = ".".join([top, *inside.parent.parts])
                data = SETUPTOOLS["package-data"]
                patterns = ["*.py", *data["*"], *data.get(package, [])]
                assert package in SETUPTOOLS["packages"], path
                assert any(path.match(pattern) for pattern in patterns), path
