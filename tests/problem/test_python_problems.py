"""Problems that are stated in Python: their shapes and their TOML."""

import pickle
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import shapely

import radialis
from radialis import Problem, ProblemError, solve

KEYS = {"equations": "laplace(u) = 0", "boundary": {"all": "u = x"}, "report": {"size": "integral(1)"}}
EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.toml"))
# What a trimesh solid has.
WEDGE = SimpleNamespace(
    vertices=np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)]) / 3,
    faces=np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]),
)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_round_trip(path):
    assert tomllib.loads(radialis.load_problem(path).to_toml()) == tomllib.loads(path.read_text(encoding="utf-8"))


def test_python_values_round_trip():
    define = {"λ": np.float64(0.1), "v": np.array([1, 2]), "z": -1 + 2j, "pair": (1, "x"), "n": np.int64(3)}
    problem = Problem(domain="disk((0, 0), 1)", define=define, title='A "title"\n\\', tol=np.float32(1e-3), **KEYS)
    again = Problem(**tomllib.loads(problem.to_toml()))
    assert (again.title, again.tol, again.to_toml()) == (problem.title, problem.tol, problem.to_toml())
    assert all(np.array_equal(again.formula(name), problem.formula(name)) for name in define)


def test_what_toml_cannot_hold_is_refused_by_name():
    problem = Problem(domain="disk((0, 0), 1)", define={"k": lambda x, y: x}, **KEYS)
    with pytest.raises(ProblemError, match=r"\[define\] k: a function cannot"):
        problem.to_toml()
    with pytest.raises(ProblemError, match=r"\[define\] k: an earlier solution cannot"):
        problem.with_values(k=solve(problem)).to_toml()
    with pytest.raises(ProblemError, match=r"\[shapes\] part: a mesh cannot"):
        Problem(domain="part", shapes={"part": WEDGE}, **KEYS).to_toml()


@pytest.mark.parametrize("size", [1e-9, 1 / 3, 1e7])
def test_a_shapely_polygon_keeps_its_digits(size):
    plate = shapely.box(0, 0, 3 * size, 2 * size) - shapely.box(size / 7, size / 7, size, size)
    problem = Problem(**tomllib.loads(Problem(domain=plate, **KEYS).to_toml()))
    assert solve(problem).report["size"] == pytest.approx(plate.area, rel=1e-12, abs=0)


def test_shapely_polygons_combine_and_name_parts():
    shapes = {"hole": shapely.Polygon([(1, 1), (2, 1), (1, 2)])}
    problem = Problem(domain="disk((1, 1), 3) - hole", shapes=shapes, **KEYS)
    assert solve(problem).compute("integral(1, hole)")[0] == pytest.approx(2 + 2**0.5)


def test_a_mesh_is_a_solid_and_pickles():
    problem = pickle.loads(pickle.dumps(Problem(domain=WEDGE, **KEYS)))
    assert solve(problem).report["size"] == pytest.approx(1 / 27, rel=1e-9)
    assert problem.domain.part("face4")


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (shapely.Polygon(), "empty"),
        (shapely.Point(0, 0), "empty"),
        (shapely.LineString([(0, 0), (1, 0), (1, 1)]), "gap|open"),
        (shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)]), "cross"),
        (SimpleNamespace(vertices=WEDGE.vertices, faces=WEDGE.faces[:3]), "gap|closed"),
        (SimpleNamespace(vertices=WEDGE.vertices, faces=WEDGE.faces - 1), "from 0 to 3"),
        (SimpleNamespace(vertices=WEDGE.vertices[:, :2], faces=WEDGE.faces), r"shape \(n, 3\)"),
    ],
)
def test_bad_shapes(shape, cause):
    with pytest.raises(ProblemError, match=f"^domain: .*({cause})"):
        Problem(domain=shape, **KEYS)


def test_the_public_names_are_known_to_type_checkers():
    source = Path(radialis.__file__).read_text(encoding="utf-8")
    imports = source[: source.index("__all__")].replace(",", " ").split()
    assert all(name in imports and getattr(radialis, name) for name in radialis.__all__)
    assert set(radialis.__all__) <= set(dir(radialis)) and Path(radialis.__file__).with_name("py.typed").exists()
