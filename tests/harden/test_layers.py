"""Imports and includes run one way: each part may use only those on earlier lines."""

import ast
import graphlib
import re

import pytest

PYTHON = """
    errors _types _wording _files _progress
    _core
    _rules _spellings
    _data
    _loss _parameters
    _model
    _train _exchange _explain
    _cluster _holder
    _fitted
    _estimator
    booster forest adaboost greedy_forest cross_validation
    _loading plot
    __init__
    cli sklearn
    __main__
"""
C = """
    base
    simd
    kernels
    data loss
    sample predict
    grow explain
    greedy
"""


def python_uses(checkout):
    """By module, the modules of ours that it imports, wherever in the file."""
    paths = {
        ".".join(path.relative_to(checkout).with_suffix("").parts): path
        for path in (checkout / "boostcore").rglob("*.py*")
        if path.suffix in (".py", ".pyi")
    }

    def module_of(name):
        found = [own for own in (name, f"{name}.__init__") if own in paths]
        return found[0] if found else module_of(name.rpartition(".")[0])

    uses = {}
    for module, path in paths.items():
        names = []
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                names += [f"{node.module}.{alias.name}" for alias in node.names]
            elif isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
        ours = {module_of(name) for name in names if name.split(".")[0] == "boostcore"}
        uses[module.removeprefix("boostcore.")] = {
            own.removeprefix("boostcore.") for own in ours - {module}
        }
    return uses


def c_uses(checkout):
    root, include = checkout / "csrc", re.compile(r'^\s*#\s*include\s+"(.+)"', re.MULTILINE)
    return {
        path.relative_to(root).as_posix(): set(include.findall(path.read_text(encoding="utf-8")))
        for path in root.rglob("*.*")
    }


@pytest.mark.parametrize(
    ("layers", "find_uses"), [(PYTHON, python_uses), (C, c_uses)], ids=["Python", "C"]
)
def test_each_part_uses_only_lower_ones(layers, find_uses, checkout):
    heights = {part: n for n, line in enumerate(layers.splitlines()) for part in line.split()}
    uses = find_uses(checkout)
    parts = {name: re.split("[./]", name)[0] for name in uses}
    assert set(parts.values()) <= set(heights), "give each new part a line above"
    upward = [
        f"{user} uses {used}"
        for user, own in uses.items()
        for used in own
        if parts[used] != parts[user] and heights[parts[used]] >= heights[parts[user]]
    ]
    assert not upward
    graphlib.TopologicalSorter(uses).prepare()  # raises if files within a part form a cycle


def test_the_core_knows_nothing_of_python(checkout):
    for path in (checkout / "csrc").rglob("*.*"):
        assert "Python.h" not in path.read_text(encoding="utf-8"), path


def test_the_reference_imports_nothing_of_ours(checkout):
    for path in (checkout / "tests" / "reference").glob("*.py"):
        imports = re.findall(r"^\s*(?:from|import) (\S+)", path.read_text("utf-8"), re.MULTILINE)
        assert not [own for own in imports if re.match(r"boostcore|tests(?!\.reference)", own)], (
            path
        )


def test_the_core_allocates_only_in_arenas(checkout):
    """Those are the allocations that test_memory.py fails in turn."""
    calls, files = re.compile(r"\b(malloc|calloc|realloc|free)\("), (checkout / "csrc").rglob("*.*")
    assert [path.name for path in files if calls.search(path.read_text("utf-8"))] == ["arena.c"]
