"""table(...): its interpolant, its bounds, and problems that use it."""

import math

import numpy as np
import pytest

from radialis import Problem, ProblemError, load_problem, solve
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.features import switches
from radialis.language.intervals import Bounds
from radialis.language.scope import Scope

LINE = {"domain": "interval(0, 1)", "boundary": {"left": "u = 0", "right": "u = 1"}}
SQUARE = {"domain": "rectangle((0, 0), (1, 1))", "boundary": {"all": "u = 0"}}
CORNERS = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(**columns):
    np.savetxt("k.csv", np.array(list(columns.values())).T, delimiter=",", header=",".join(columns), comments="")


def build(text):
    return Scope({}, ("x", "y"), {"u": graph.jet(0, (0, 0))}).formula(text)


def values(text, points):
    return Program([build(text)])(points)[0]


def random_points(count, seed=0):
    return np.random.default_rng(seed).random((2, count))


LAYOUTS = {
    "grid": np.array(np.meshgrid(np.linspace(0, 1, 21) ** 1.3, np.linspace(1, 0, 25))).reshape(2, -1),
    "scattered": np.hstack([CORNERS, random_points(200)]),
    "many": np.hstack([CORNERS, random_points(1100)]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_linear_data_are_exact(layout):
    x, y = LAYOUTS[layout]
    write(y=y, other=x * y, k=1 + 2 * x + 3 * y, x=x)
    points, table = np.hstack([CORNERS, random_points(50, 1)]), "table('k.csv', x, y, column='k')"
    found, slope = Program(list(build(f"({table}, diff({table}, y))")))(points)
    assert found == pytest.approx(1 + [2, 3] @ points, rel=1e-10)
    assert slope == pytest.approx(3, rel=1e-7)


@pytest.mark.parametrize(("layout", "error"), [("grid", 1e-4), ("scattered", 1e-3)])
def test_smooth_data_are_met_and_followed(layout, error):
    x, y = LAYOUTS[layout]
    write(x=x, y=y, k=np.sin(3 * x) * np.cos(2 * y - 1))
    assert values("table('k.csv', x, y) - sin(3*x)*cos(2*y - 1)", [x, y]) == pytest.approx(0, abs=1e-9)
    inner = 0.1 + 0.8 * random_points(500, 1)
    assert values("table('k.csv', x, y) - sin(3*x)*cos(2*y - 1)", inner) == pytest.approx(0, abs=error)


@pytest.mark.parametrize("layout", ["grid", "scattered"])
def test_a_step_in_positive_data_stays_positive(layout):
    x, y = LAYOUTS[layout]
    write(x=x, y=y, k=np.where(x + y < 1, 0.01, 100))
    assert values("table('k.csv', x, y)", random_points(20_000)).min() > 0


def test_monotone_data_stay_monotone_and_positive_beyond_the_ends():
    write(T=[0, 1, 2, 2.1, 5, 9], k=[0.1, 5, 5, 90, 99, 100])
    points = [np.linspace(-30, 30, 6001)]
    found = values("table('k.csv', x)", points)
    assert found.min() > 0
    assert np.diff(found).min() > -1e-12
    slope = values("diff(table('k.csv', x), x)", [np.array([-1e-12, 1e-12, 9 - 1e-12, 9 + 1e-12])])
    assert slope[::2] == pytest.approx(slope[1::2], abs=1e-7)


def test_a_cubic_has_its_derivatives_up_to_the_ends_and_needs_no_seams():
    x = np.linspace(1, 2, 7)
    write(x=x, k=x**3)
    assert values("diff(table('k.csv', x), x, 2)", [x]) == pytest.approx(6 * x)
    assert not switches([build("table('k.csv', x)")])


@pytest.mark.parametrize("orders", ["x", "x, 2", "x, y", "y, 3", "x, 4", None])
def test_bounds_hold_and_shrink(orders):
    x, y = LAYOUTS["grid"]
    write(x=x, y=y, k=random_points(len(x))[0])
    formula = build(f"diff(table('k.csv', x, y), {orders})" if orders else "table('k.csv', x, y)")
    centres, bounds = 4 * random_points(300) - 1.5, Bounds([formula], np.eye(2))
    for half in (0.4, 0.02, 1e-9):
        ((low, high),) = bounds(centres, np.full(centres.shape, half))
        found = Program([formula])(centres[:, None] + half * (2 * random_points(40)[:, :, None] - 1))[0]
        slack = 1e-10 * np.abs(found).max()
        assert ((low - slack <= found) & (found <= high + slack)).all()
    assert (high - low)[(np.abs(centres - 0.5) < 0.5).all(axis=0)].max() <= 1e-5 * np.abs(found).max()


def test_a_rough_coefficient_gets_seams_at_its_knots():
    write(x=np.linspace(0, 1, 6), k=[1, 9, 2, 2, 30, 4])
    keys = {"define": {"k": "table('k.csv', x)"}, "report": {"one": "at(k*diff(u, x), 0.3)*integral(1/k)"}}
    assert solve(Problem(**LINE, **keys, equations="div(k*grad(u)) = 0", tol=1e-9)).report["one"] == pytest.approx(
        1, rel=1e-9
    )


def test_a_measured_conductivity_of_200_rows():
    temperatures = np.linspace(250, 900, 200)
    write(T=temperatures, k=np.round(20 + 6000 / temperatures + 3 * np.sin(temperatures / 60), 3))
    keys = {"domain": "interval(0, 0.1)", "boundary": {"left": "u = 300", "right": "u = 800"}, "tol": 1e-6}
    report = {"flux": "at(table('k.csv', u)*diff(u, x), 0)"}
    solution = solve(Problem(**keys, equations="div(table('k.csv', u)*grad(u)) = 0", report=report))
    along = np.linspace(300, 800, 100_001)  # Kirchhoff's transform: the flux is the integral of k dT over the length
    exact = np.trapezoid(values("table('k.csv', x)", np.array([along, along])), along) / 0.1
    assert abs(solution.report["flux"] / exact - 1) <= solution.errors["flux"] <= 1e-6


def test_a_narrow_source_is_found():
    x, y = np.array(np.meshgrid(*[np.linspace(0, 1, 201)] * 2)).reshape(2, -1)
    write(x=x, y=y, k=1 + 2000 * np.exp(-((x - 0.373) ** 2 + (y - 0.611) ** 2) / 0.01**2))
    problem = Problem(**SQUARE, equations="laplace(u) = table('k.csv', x, y)", tol=1e-3)
    assert solve(problem).compute("integral(dn(u), all)")[0] == pytest.approx(1 + 0.2 * math.pi, rel=3e-3)


def test_a_table_of_the_field_may_end_at_the_boundary_values():
    write(T=[0, 0.3, 1], k=[1, 1.9, 4])
    problem = Problem(**LINE, equations="div(table('k.csv', u)*grad(u)) = 0", tol=1e-9)
    solution = solve(problem)
    assert solution.evaluate("u + 1.5*u^2", [0.2, 0.7]) == pytest.approx([0.5, 1.75], rel=1e-8)
    assert solution.evaluate("table('k.csv', u)", [0, 1, 2]) == pytest.approx([1, 4, np.nan], nan_ok=True)
    for expression in ("mean(table('k.csv', 2*u))", "table('k.csv', at(u, 1) + 1)"):
        with pytest.raises(ProblemError, match="outside the table"):
            solution.compute(expression)
    with pytest.raises(ProblemError, match="T = 2 is outside"):
        solution.evaluate("table('k.csv', 2*u)", [1])


@pytest.mark.parametrize(
    "keys",
    [
        {"equations": "div(table('k.csv', u)*grad(u)) = 0"},
        {"equations": "laplace(u) = 0", "boundary": {"left": "u = 0", "right": "dn(u) + table('k.csv', u) = 9"}},
        {"equations": "laplace(u) = 0", "report": {"k": "at(table('k.csv', u), 0.9)"}},
    ],
)
def test_a_solution_that_leaves_a_table_is_refused(keys):
    write(T=[0, 0.8], k=[1, 2])
    problem = Problem(**LINE | keys)
    with pytest.raises(ProblemError, match=r"k.csv: T = .* is outside the table, which runs from 0 to 0.8"):
        solve(problem)


def test_a_table_must_cover_only_where_it_is_used():
    write(x=[0, 0.5], k=[1, 2])
    Problem(**LINE, equations="laplace(u) = where(x < 0.5, table('k.csv', x), 0)")
    Problem(**LINE | {"boundary": {"left": "u = table('k.csv', x)", "right": "u = 0"}}, equations="laplace(u) = 0")
    with pytest.raises(ProblemError, match="x = 1 is outside the table, which runs from 0 to 0.5"):
        Problem(**LINE, equations="laplace(u) = table('k.csv', x)")
    write(x=[0, 1, 0, 0.2], y=[0, 0, 1, 0.3], k=[1, 2, 3, 4])
    with pytest.raises(ProblemError, match=r"\(x, y\) = \(1, 1\) is outside .* convex hull"):
        Problem(**SQUARE, equations="laplace(u) = table('k.csv', x, y)")


def test_a_line_of_units_is_not_taken_for_the_names(tmp_path):
    (tmp_path / "k.csv").write_text("k,T\nW/mK,K\n1,300\n3,400\n")
    problem = Problem(**LINE, equations="laplace(u) = 0", define={"T": 350})
    for text in ("table('k.csv', T)", "table('k.csv', 350, column='k')"):
        assert problem.formula(text).value == pytest.approx(2)


def test_the_path_stays_relative_to_the_problem_file(tmp_path, monkeypatch):
    (folder := tmp_path / "case").mkdir()
    (folder / "k.csv").write_text("cp;T (K);k (W/m K)\n7;300;1,5\n8;350;\n9;400;2,5\n")
    (folder / "p.toml").write_text(
        "domain = 'interval(0, k)'\nequations = 'laplace(u) = k'\n[boundary]\nall = 'u = 0'\n"
        "[define]\nT = 300\nk = \"table('k.csv', T, column='k')\"\n"
    )
    problem = load_problem("case/p.toml")
    monkeypatch.chdir(tmp_path.parent)
    assert problem.with_values(T=350).formula("k").value == pytest.approx(2)


@pytest.mark.parametrize(
    ("content", "formula", "words"),
    [
        ("x,k\n0,1\n1,2", "table('other.csv', x)", "other.csv: the file cannot be read"),
        ("x,k\n-1,1\n0,2\n1e-300,3\n1,4", "table('k.csv', x)", "0 and 1e-300 in column 'x' are too close"),
        ("x,k\n0,1\n1,2", "table(k, x)", "name in quotes"),
        ("x,k\n0,1\n1,2", "table('k.csv', x, y)", "3 columns"),
        ("x,k\n0,1\n1,2", "table('k.csv', x, column='kk')", "did you mean 'k'"),
        ("x,k\n0,1\n1,2", "table('k.csv', x, col='k')", "only column"),
        ("x,k\n0,1\n1,2", "table('k.csv', 1j*x)", "real"),
        ("x,k\n0,1\n1,2", "table('k.csv', 3)", "x = 3 is outside"),
        ("x,k,c\n0,1,1\n1,2,1", "table('k.csv', x)", "choose one"),
        ("x,k\n0,1", "table('k.csv', x)", "two different"),
        ("x,k\n0,1\n1,2\n1,3", "table('k.csv', x)", "lines 3 and 4"),
        ("x,k\n0,1\n,2\n1,3", "table('k.csv', x)", "line 3 has a value"),
        ("x,y,k\n0,0,1\n1,1,2\n2,2,3", "table('k.csv', x, y)", "one line"),
    ],
)
def test_mistakes(tmp_path, content, formula, words):
    (tmp_path / "k.csv").write_text(content)
    with pytest.raises(ProblemError, match=words):
        build(formula)
