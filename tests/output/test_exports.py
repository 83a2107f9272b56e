"""Meshes and tables, read back and set against closed forms."""

import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from simple_cases import CASES, solved
from vtk_reader import read_grid

import radialis
from radialis.cli import main


@pytest.fixture
def grid(tmp_path):
    def saved(solution, **options):
        solution.save(tmp_path / "mesh.vtu", **options)
        return read_grid(tmp_path / "mesh.vtu")

    return saved


@pytest.fixture
def table(tmp_path):
    def saved(solution, **options):
        solution.save(tmp_path / "table.csv", **options)
        return read_table(tmp_path / "table.csv")

    return saved


def read_table(path):
    with open(path, newline="", encoding="utf-8") as file:
        return {
            name: np.array([float(own or "nan") for own in cells])
            for name, *cells in zip(*csv.reader(file), strict=True)
        }


def test_triangles_follow_a_hole_and_cover_the_area(grid):
    found = grid(solved("ring"), count=40)
    x, y, _ = found.points.T
    assert (np.hypot(x, y).min(), np.hypot(x, y).max()) == pytest.approx((1, 2), abs=1e-12)
    assert found.sizes.min() > 0 and found.sizes.sum() == pytest.approx(3 * np.pi, rel=3e-4)
    assert np.abs(found.at_points["u"] - np.log(x**2 + y**2) - x).max() < 1e-6
    assert set(found.at_cells["patch"]) == set(range(solved("ring").patch_count))


def test_the_error_from_place_to_place_covers_the_true_one_and_averages_to_the_solutions_own(grid):
    found = grid(solved("ripple"), count=30)
    true, estimate = np.abs(found.at_points["u"] - np.sin(found.points @ [3, 2, 0])), found.at_points["error(u)"]
    assert true.max() < estimate.max()
    spread = np.cov(found.at_points["u"][found.cells].mean(axis=1), aweights=found.sizes)
    share = (np.average((estimate**2)[found.cells].mean(axis=1), weights=found.sizes) / spread) ** 0.5
    assert 0.95 < share / solved("ripple").error < 2  # at each point, it is the largest of four deviations


def test_a_jump_between_materials_stays_sharp(grid):
    keys = {"shapes": {"core": "interval(0, 1)"}, "define": {"k": 1}, "regions": {"core": {"k": 3}}}
    boundary = {"rest": "u = 2*x"}
    problem = radialis.Problem(domain="interval(0, 2)", equations="div(k*grad(u)) = 0", boundary=boundary, **keys)
    found = grid(radialis.solve(problem), expression={"slope": "diff(u, x)"})
    is_outer = found.points[found.cells, 0].mean(axis=1) > 1
    assert_allclose(found.at_points["slope"][found.cells].T, [np.where(is_outer, 3, 1)] * 2, rtol=1e-6)


def test_vectors_and_tensors_have_three_dimensions_and_names_stay_text(grid):
    found = grid(solved("bar"), expression={"u": "u", '<σ "&">': "stress"}, count=4).at_points
    assert found["u"].shape[1] == 3 and found["u"].max(axis=0) == pytest.approx([2e-3, 0, 0], abs=1e-9)
    assert np.abs(found['<σ "&">'] - 1e-3 * np.diag([3, 1, 0]).ravel()).max() < 1e-8


def test_complex_fields_and_modes(grid):
    found = grid(solved("wave"))
    assert found.sizes.sum() == pytest.approx(np.pi)
    assert_allclose(
        found.at_points["real(u)"] + 1j * found.at_points["imag(u)"], np.exp(1.5j * found.points[:, 0]), 1e-5
    )
    found = grid(solved("string"))
    for k in (1, 2, 3):
        assert_allclose(abs(found.at_points[f"u mode {k}"]), 2**0.5 * abs(np.sin(k * found.points[:, 0])), atol=1e-4)


def test_tetrahedra_fill_a_drilled_block(grid):
    found = grid(solved("block"), count=8)
    assert found.sizes.min() > 0 and found.sizes.sum() == pytest.approx(6 - np.pi / 4, rel=2e-3)
    x, y, z = found.points.T
    assert_allclose(found.at_points["u"], x * y + z, atol=6e-3)
    assert np.hypot(*(found.points[found.cells].mean(axis=1)[:, :2] - 1).T).min() > 0.49


def test_tetrahedra_fill_a_turned_box_far_from_the_origin(grid):
    domain = "translate(rotate(box((0, 0, 0), (2, 1, 1)), 0.5, (0, 0, 1)), (100, 0, 0))"
    problem = radialis.Problem(domain=domain, equations="laplace(u) = 0", boundary={"all": "u = y + z"})
    found = grid(radialis.solve(problem), count=4)
    assert found.sizes.min() > 0 and found.sizes.sum() == pytest.approx(2)
    assert found.points[:, 0].min() == pytest.approx(100 - np.sin(0.5))
    assert_allclose(found.at_points["u"], found.points @ [0, 1, 1], atol=1e-6)


def test_a_series_lists_a_mesh_for_each_time(tmp_path):
    solved("cooling").save(tmp_path / "a & b.pvd", t=[1, 0, 0.25])
    entries = list(ElementTree.parse(tmp_path / "a & b.pvd").iter("DataSet"))
    assert [float(own.get("timestep")) for own in entries] == [0, 0.25, 1]
    assert {own.name for own in tmp_path.iterdir()} == {"a & b.pvd", *(own.get("file") for own in entries)}
    for entry in entries:
        found = read_grid(tmp_path / entry.get("file"))
        assert_allclose(
            found.at_points["u"], np.exp(-float(entry.get("timestep"))) * np.sin(found.points[:, 0]), atol=1e-5
        )


def test_a_line_has_gaps_where_it_crosses_a_hole(table):
    found = table(solved("ring"), line=[(-2, 0), (2, 0)], count=9, expression=["u", "grad(u)"])
    assert list(found) == ["x", "y", "distance", "u", "(grad(u))[0]", "(grad(u))[1]"]
    assert_allclose(found["distance"], np.arange(9) / 2)
    x = np.where(abs(found["x"]) < 1, np.nan, found["x"])
    assert_allclose([found["u"], found["(grad(u))[0]"]], [np.log(x**2) + x, 2 / x + 1], atol=1e-5)


def test_a_grid_has_only_the_points_inside(table):
    found = table(solved("ring"), count=5)
    assert len(found["u"]) == 12
    assert_allclose(found["u"], np.log(found["x"] ** 2 + found["y"] ** 2) + found["x"], atol=1e-5)
    found = table(solved("bubble"), count=5)
    assert len(found["u"]) == 125
    assert_allclose(found["u"], np.prod([1 - found[axis] ** 2 for axis in "xyz"], axis=0), atol=1e-3)


def test_tables_over_time_of_modes_and_of_complex_values(table):
    found = table(solved("cooling"), points=[1, 2], expression=["u", "u - mean(u)"])
    assert_allclose(found["t"], np.linspace(0, 1, 101).repeat(2), atol=1e-15)
    assert_allclose(found["u - mean(u)"], np.exp(-found["t"]) * (np.sin(found["x"]) - 2 / np.pi), atol=1e-5)
    found = table(solved("string"), mode=[3, 1])
    assert_allclose(abs(found["u"]), 2**0.5 * abs(np.sin(found["mode"] * found["x"])), atol=1e-4)
    found = table(solved("wave"))
    assert_allclose(found["real(u)"] + 1j * found["imag(u)"], np.exp(1.5j * found["x"]), 1e-5)


def test_a_reported_peak_gets_a_column_unless_its_function_was_lost(table, tmp_path):
    keys = {"define": {"k": lambda x: 2 + x}, "report": {"peak": "maximum(k*diff(u, x))"}}
    solution = radialis.solve(radialis.Problem(**CASES["rod"], **keys))
    found = table(solution)
    assert_allclose(found["k*diff(u, x)"], (2 + found["x"]) * np.cos(found["x"]), atol=1e-4)
    solution.save(tmp_path / "rod.npz")
    assert list(table(radialis.load_solution(tmp_path / "rod.npz"))) == ["x", "u"]


def test_no_heading_is_a_spreadsheet_formula(table):
    labels = ["=1+1", "+A1", "-u", "@SUM(A1)", "\t=A1", 'a,"b"\r\n=A1']
    found = table(solved("rod"), expression=dict.fromkeys(labels, "u"), count=2)
    assert list(found) == ["x", "(=1+1)", "(+A1)", "(-u)", "(@SUM(A1))", "(=A1)", 'a,"b" =A1']


def test_the_command_gives_each_file_the_options_that_it_takes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ring = CASES["ring"]
    (tmp_path / "ring.toml").write_text(
        f'domain = "{ring["domain"]}"\nequations = "laplace(u) = 0"\nboundary.all = "u = x*y"\n'
    )
    options = "--out a.csv --out b.VTU --line=1,0:0,2 --count 3 --show 2*u"
    assert main(["solve", "ring.toml", *options.split()]) == 0
    assert_allclose(read_table("a.csv")["2*u"], [0, 1, 0], atol=1e-5)
    found = read_grid("b.VTU")
    assert_allclose(found.at_points["2*u"], 2 * found.points[:, 0] * found.points[:, 1], atol=1e-5)
