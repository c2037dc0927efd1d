"""Imports flow one way. An import inside a function counts, and one for annotations does not."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    *("constants", "errors", "_utils", "datasets", "preprocessing", "features"),
    *("models", "evaluation", "plots", "study", "course", "cli", "__main__"),
]


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imports_of(path):
    """Each as a dotted name, which may end in a module or in a name within one."""
    package, nodes = name_of(path.with_name("__init__.py")), [ast.parse(path.read_bytes())]
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            nodes.extend(ast.iter_child_nodes(node))


def graph_of_library():
    files = {name_of(path): path for path in (ROOT / "eegauth_lib").rglob("*.py")}
    lazy = {
        f"{name_of(stub)}.{target.rpartition('.')[2]}": target
        for stub in (ROOT / "eegauth_lib").rglob("__init__.pyi")
        for target in imports_of(stub)
    }

    def home(target):
        target = target if target in files else lazy.get(target, target)
        return target if target in files else target.rpartition(".")[0]

    return {
        name: {home(target) for target in imports_of(path) if target.startswith("eegauth_lib")}
        for name, path in files.items()
        if name != "eegauth_lib"
    }


def test_no_package_imports_from_a_later_one():
    def layer(module):
        return LAYERS.index(module.split(".")[1])

    graph = graph_of_library()
    assert "eegauth_lib.models.authenticator" in graph["eegauth_lib.study.scoring"]
    assert not [(a, b) for a in graph for b in graph[a] if layer(b) > layer(a)]


def test_no_modules_import_one_another_in_a_circle():
    graph = graph_of_library()
    assert set(TopologicalSorter(graph).static_order()) == set(graph)


def test_tests_need_nothing_from_the_benchmarks():
    imported = {target for path in (ROOT / "tests").rglob("*.py") for target in imports_of(path)}
    assert "pytest" in imported and not [t for t in imported if t.startswith("benchmarks")]
