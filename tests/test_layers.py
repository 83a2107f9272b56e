"""The folders show the design: imports point one way, those inside functions and for type checkers too."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
LAYERS = [
    "errors wording copies arrays lapack arguments files drafts tables memory threads watch",
    "language",
    "geometry",
    "network",
    "problem",
    "approximation",
    "results",
    "solver",
    "inverse",
    "supplied",
    "dispatch",
    "output",
    "optimize",
    "training",
    "saving",
    "sweeps",
    "cli",
]
RANKS = {name: rank for rank, names in enumerate(LAYERS) for name in names.split()}
# A method of the two public classes may load a later layer when it is called, as `solution.plot()` does.
CONVENIENCES = {
    "radialis.problem.statement": {"output", "supplied"},
    "radialis.results.solution": {"output", "saving", "solver", "supplied"},
}


def layer(module):
    return module.split(".")[1]


def named_in(text):
    """Names that may be modules, each with whether it is loaded at once. `import_module` takes them in quotes."""
    for indent, module, names in re.findall(r"(?m)^( *)from (\S+) import (\([^)]*|.*)", text):
        yield from ((f"{module}.{name}", not indent) for name in re.findall(r"\w+", names))
    for indent, module in re.findall(r"(?m)^( *)import (\S+)", text):
        yield module, not indent
    yield from ((name, False) for name in re.findall(r'"(radialis[\w.]+)"', text))


@pytest.fixture(scope="module")
def imports():
    """For each module, those of the package that it imports."""
    paths = {".".join(path.relative_to(SOURCE).with_suffix("").parts): path for path in SOURCE.rglob("*.py")}
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    del paths["radialis"]  # the list of public names
    found = {module: set() for module in paths}
    for module, path in paths.items():
        for name, is_at_once in named_in(path.read_text(encoding="utf-8")):
            other = name if name in paths else name.rpartition(".")[0]
            if other in paths and (is_at_once or layer(other) not in CONVENIENCES.get(module, ())):
                found[module].add(other)
    return found


def test_no_import_points_to_a_later_layer(imports):
    pairs = [(module, other) for module, others in imports.items() for other in others]
    assert len(pairs) > len(imports) and {layer(module) for module in imports} == RANKS.keys()
    assert [pair for pair in pairs if RANKS[layer(pair[0])] < RANKS[layer(pair[1])]] == []


def test_the_solver_s_folders_build_on_each_other_in_turn(imports):
    ranks = {name: rank for rank, name in enumerate(["equations", "singular", "fitting", "tiling", "joining"])}
    pairs = [(module, other) for module, others in imports.items() for other in others]
    folders = [[(name + "..").split(".")[2] for name in pair] for pair in pairs if {*map(layer, pair)} == {"solver"}]
    # A solid has its own rows and cuts, which the others load where they meet one.
    pairs = [(own, other) for own, other in folders if own in ranks and other != "solids"]
    assert pairs and [(own, other) for own, other in pairs if ranks[own] < ranks.get(other, len(ranks))] == []


def test_no_modules_import_each_other_in_a_circle(imports):
    assert set(TopologicalSorter(imports).static_order()) == set(imports)  # its CycleError names the circle
