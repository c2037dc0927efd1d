"""The code stays thin and plain, and its imports flow one way, wherever in a file they stand."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ["eegauth_lib", "dashboards"]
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
        else:
            nodes.extend(ast.iter_child_nodes(node))


def import_graph(top):
    files = {name_of(path): path for path in (ROOT / top).rglob("*.py")}
    lazy = {
        f"{name_of(stub)}.{target.rpartition('.')[2]}": target
        for stub in (ROOT / top).rglob("__init__.pyi")
        for target in imports_of(stub)
    }

    def home(target):
        target = target if target in files else lazy.get(target, target)
        return target if target in files else target.rpartition(".")[0]

    return {
        name: {home(target) for target in imports_of(path) if target.startswith(top)}
        for name, path in files.items()
        if name != top
    }


def test_no_package_imports_from_a_later_one():
    def layer(module):
        return LAYERS.index(module.split(".")[1])

    graph = import_graph("eegauth_lib")
    assert "eegauth_lib.models.authenticator" in graph["eegauth_lib.study.scoring"]
    assert not [(a, b) for a in graph for b in graph[a] if layer(b) > layer(a)]


@pytest.mark.parametrize("top", SOURCE)
def test_no_modules_import_one_another_in_a_circle(top):
    graph = import_graph(top)
    assert set(TopologicalSorter(graph).static_order()) == set(graph)


def test_tests_need_nothing_from_the_benchmarks():
    imported = {target for path in (ROOT / "tests").rglob("*.py") for target in imports_of(path)}
    assert "pytest" in imported and not [t for t in imported if t.startswith("benchmarks")]


def code_in(node):
    """Every node of a syntax tree, but for docstrings and annotations."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    yield node
    annotations = [getattr(node, field, None) for field in ("annotation", "returns")]
    for child in ast.iter_child_nodes(node):
        if child not in annotations:
            yield from code_in(child)


def count_terms(source):
    """Names, numbers and strings. Squeezing lines cannot lower this count."""
    uses = ast.Name | ast.Attribute | ast.Constant | ast.keyword
    definitions = ast.arg | ast.FunctionDef | ast.ClassDef
    return sum(isinstance(node, uses | definitions) for node in code_in(ast.parse(source)))


def is_squeezed(node):
    """Two statements in one assignment, or a text times a condition."""
    match node:
        case ast.Assign(targets=[ast.Tuple()], value=ast.Tuple() as values):
            return any(isinstance(part, ast.Call) for part in ast.walk(values))
        case ast.BinOp(op=ast.Mult(), left=ast.Constant(value=str(text))):
            return any(map(str.isalpha, text))
        case ast.BinOp(op=ast.Mult(), left=ast.JoinedStr()):
            return True
    return False


def modules(*tops):
    return [path for top in tops for path in (ROOT / top).rglob("*.py")]


def test_only_code_counts_as_terms():
    assert count_terms('import os\ndef f(x: int) -> int:\n "Text."\n return os.g(x, k=1)') == 7


@pytest.mark.parametrize(("tops", "budget"), [(["eegauth_lib"], 57_000), (SOURCE, 71_400)])
def test_the_code_stays_within_its_budget(tops, budget):
    assert sum(count_terms(path.read_bytes()) for path in modules(*tops)) <= budget


def test_files_and_folders_stay_few():
    assert len(modules("eegauth_lib")) <= 140
    assert max(Counter(path.parent for path in modules(*SOURCE)).values()) <= 12


def test_no_statement_is_squeezed():
    def squeezed(source):
        return [ast.unparse(node) for node in code_in(ast.parse(source)) if is_squeezed(node)]

    assert len(squeezed('a, b = f(), g()\nc = "s" * (n > 1)\na, b = b, a')) == 2
    assert not [found for path in modules(*SOURCE) for found in squeezed(path.read_bytes())]
