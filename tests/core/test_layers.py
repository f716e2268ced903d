"""A part of the core imports only from those below it, and no files import each other in a circle."""

import ast
import graphlib
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CORE = "rigid_addon.core"
# From the top down. The modules at the core's top lie in two layers: what a user describes, and what runs it.
LAYERS = [
    "__init__ batch world recording settling simulation kernels symmetries",
    "run",
    "breaking",
    "body crowd pour joint field fracture shape animation motion piece limits",
    "pipeline",
    "islands",
    "solver",
    "constraints",
    "integration",
    "collision",
    "geometry",
    "state",
    "math",
    "compiled",
    "inputs",
]
DEPTHS = {part: depth for depth, layer in enumerate(LAYERS) for part in layer.split()}
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in (ROOT / "rigid_addon/core").rglob("*.py")
}


def imported_by(file):
    """The files of the add-on that it names, even inside a function or only for a type checker."""
    for node in ast.walk(ast.parse(FILES[file].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("rigid_addon") for alias in node.names), f"{file}: not relative"
        elif isinstance(node, ast.ImportFrom) and not node.level:
            assert not node.module.startswith("rigid_addon"), f"{file}: not relative"
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), file.rpartition(".")[0])
            for alias in node.names:
                whole = f"{source}.{alias.name}"
                candidates = whole, f"{whole}.__init__", source, f"{source}.__init__"
                yield next((each for each in candidates if each in FILES), whole)


def part_of(file):
    return file.removeprefix(f"{CORE}.").split(".")[0]


@pytest.fixture(scope="module")
def imports():
    return {file: set(imported_by(file)) for file in FILES}


def test_every_part_has_its_layer():
    assert {part_of(file) for file in FILES} == set(DEPTHS)


def test_a_part_imports_only_from_its_own_layer_and_those_below(imports):
    inner = [(file, other) for file in FILES for other in imports[file] if other in FILES]
    assert len(inner) > len(FILES)
    assert [(file, other) for file, other in inner if DEPTHS[part_of(other)] < DEPTHS[part_of(file)]] == []


def test_the_core_takes_only_its_cache_its_compiler_and_the_strengths_from_the_add_on(imports):
    assert set().union(*imports.values()) - set(FILES) == {
        "rigid_addon.child_compiler",
        "rigid_addon.kernel_cache",
        "rigid_addon.strengths.STRENGTHS",
    }


def test_no_files_import_each_other_in_a_circle(imports):
    graphlib.TopologicalSorter(imports).prepare()  # its CycleError names the circle
