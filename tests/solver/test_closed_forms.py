import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from known import DISK, L_SHAPE, LINE, SQUARE, assert_right, solve, true_error

import radialis
from radialis.solver.fitting.fit import Fit

R2 = "(x^2 + y^2)"
CORNER = f"{R2}^(1/3)*sin(2/3*(3*pi/4 + atan2(-x - y, y - x)))"
MADE = "laplace(u) = laplace(ue)"
VARIABLE = "div((2 + sin(x*y))*grad(u - ue)) = 0"
TURNED = "(x*cos(0.3) + y*sin(0.3))"
HOLED = {"body": "rectangle((-1, -1), (1, 1))", "hole": "disk((0.5, 0), 0.5)"}


def heated_disk(radius):
    inside = f"({radius}^2 - {R2})/4 - {radius}^2/2*log({radius})"
    answer = f"where({R2} < {radius}^2, {inside}, -{radius}^2/4*log({R2}))"
    return DISK, f"-laplace(u) = where({R2} < {radius}^2, 1, 0)", "u = 0", answer


# domain, equation, boundary, answer, and optionally tol and other keys
CASES = {
    "model problem": (SQUARE, "laplace(u) = sin(pi*x)*sin(pi*y)", "u = 0", "-sin(pi*x)*sin(pi*y)/2/pi^2", 1e-11),
    "re-entrant corner": (L_SHAPE, "laplace(u) = 0", "u = ue", CORNER, 1e-10),
    "corner, variable coefficient": (L_SHAPE, VARIABLE, "u = ue", CORNER),
    "step on a circle": (DISK, "laplace(u) = 0", "u = where(y > 0, 1, 0)", f"0.5 + atan2(2*y, 1 - {R2})/pi", 1e-9),
    "singular edge": (SQUARE, MADE, "u = ue", "x^0.6", 1e-4),
    "singular edge, turned and shifted": (
        f"translate(rotate({SQUARE}, 4), (1000, -700))",
        MADE,
        "u = ue",
        "((x - 1000)*cos(4) + (y + 700)*sin(4))^0.6",
        1e-4,
    ),
    "singular source": (DISK, f"-laplace(u) = 1/sqrt({R2})", "u = 0", f"1 - sqrt({R2})"),
    "source undefined at a point": (
        LINE,
        "diff(u, x, 2) = diff(ue, x, 2)",
        "u = ue",
        "sin(x - 0.5)/(x - 0.5) + x",
        1e-7,
    ),
    "heated disk": heated_disk(0.3),
    "tiny heated disk": heated_disk(1e-3),
    "slanted jump": (SQUARE, "laplace(u) = where(x + 2*y < 1.3, 0, 10)", "u = ue", "max(x + 2*y - 1.3, 0)^2", 1e-10),
    "jump in 1D": (LINE, "laplace(u) = where(x^2 < 0.09, 0, 2)", "u = ue", "max(x - 0.3, 0)^2", 1e-10),
    "wavy jump": (SQUARE, MADE, "u = ue", "max(y - 0.5 - 0.2*sin(5*x), 0)^2", 1e-3),
    "kinked coefficient": (SQUARE, "div((1 + abs(x - 0.3))*grad(u - ue)) = 0", "u = ue", "sin(3*x + y)", 1e-9),
    "hidden peak": (SQUARE, MADE, "u = x", "x + 100*exp(-((x - 0.51)^2 + (y - 0.117)^2)/1e-6)"),
    "hidden barrier": (
        LINE,
        "div(grad(u)/(1 + 1e4*exp(-((x - 0.37)/1e-4)^2))) = 0",
        {"left": "u = 0", "right": "u = 1"},
        "(x + sqrt(pi)/2*(1 + erf((x - 0.37)/1e-4)))/(1 + sqrt(pi))",
    ),
    "wind layer": (LINE, "-1e-5*diff(u, x, 2) + diff(u, x) = 1", "u = 0", "x - exp((x - 1)/1e-5)", 1e-9),
    "turned layer": (
        f"rotate({SQUARE}, 0.3)",
        "-1e-3*laplace(u) + dot((cos(0.3), sin(0.3)), grad(u)) = 1",
        "u = ue",
        f"{TURNED} - exp(({TURNED} - 1)/1e-3)",
    ),
    "curved layer": (DISK, "-1e-3*laplace(u) + u = 0", "u = 1", f"besseli(0, sqrt(1e3*{R2}))/besseli(0, sqrt(1e3))"),
    "first order": (LINE, "diff(u, x) + u = 0", {"left": "u = 1", "right": []}, "exp(-x)", 1e-10),
    "pure wind": (SQUARE, "diff(u, x) + 2*diff(u, y) = 0", {"left, bottom": "u = ue", "rest": []}, "tanh(9*(2*x - y))"),
    "parabolic": (SQUARE, "diff(u, y) = diff(u, x, 2)", {"top": [], "rest": "u = ue"}, "exp(-pi^2*y)*sin(pi*x)"),
    "degenerate": (LINE, "x^2*diff(u, x, 2) + x*diff(u, x) + (100*x^2 - 1)*u = 0", "u = ue", "besselj(1, 10*x)", 1e-9),
    "high contrast": (
        SQUARE,
        "div(exp(14*x)*grad(u)) = 0",
        {"left, right": "u = ue", "rest": "dn(u) = 0"},
        "1 - exp(-14*x)",
        1e-8,
    ),
    "short waves": (SQUARE, "laplace(u) + 40000*u = 0", "u = ue", "cos(120*x + 160*y)", 1e-9),
    "waves in a gradient": (SQUARE, "laplace(u - ue) + 900*(1 + x/2)*(u - ue) = 0", "u = ue", "cos(30*x + 9*y^2)"),
    "complex waves": (
        f"{SQUARE} - disk((0.5, 0.5), 0.2)",
        "laplace(u) + 225*u = 0",
        "dn(u - ue) - 15j*(u - ue) = 0",
        "exp(1j*(9*x + 12*y)) + bessely(0, 15*sqrt((x - 0.52)^2 + (y - 0.5)^2))",
        1e-8,
    ),
    "near a resonance": (
        SQUARE,
        "laplace(u) + (2*pi^2 + 1e-4)*u = sin(pi*x)*sin(pi*y)",
        "u = 0",
        "1e4*sin(pi*x)*sin(pi*y)",
    ),
    "tiny hole": (f"{DISK} - disk((0, 0), 1e-6)", "laplace(u) = 0", "u = ue", f"log({R2})", 1e-9),
    "thin ring": (
        f"{DISK} - disk((0, 0), 0.99)",
        "-laplace(u) = 4",
        "u = 0",
        f"1 - {R2} - 0.0199*log({R2})/log(0.9801)",
    ),
    "cusp": (
        "body - hole",
        MADE,
        {"hole": "dn(u) = dn(ue)", "rest": "u = ue"},
        "exp(x)*cos(2*y)",
        1e-6,
        {"shapes": HOLED},
    ),
    "two pieces": (f"{SQUARE} + disk((3, 0), 1)", VARIABLE, "u = ue", "sin(x)*y"),
    "turned fin": (
        "rotate(rectangle((0, 0), (1, 1e-4)), 0.3)",
        "laplace(u) = 4*u",
        {"left": "u = 1", "rest": "dn(u) = 0"},
        f"cosh(2*({TURNED} - 1))/cosh(2)",
        1e-7,
    ),
    "map coordinates": ("disk((441870, 6329700), 200)", MADE, "u = ue", "20 + sin((x - 441870)/99)", 1e-8),
    "faint signal": (SQUARE, MADE, "u = ue", "300 + 1e-4*sin(3*x)*sin(4*y)", 1e-7),
    "oblique condition": (SQUARE, MADE, {"top": "dn(u - ue) + 2*diff(u - ue, x) = 0", "rest": "u = ue"}, "exp(x*y)"),
    "doubly periodic": (
        f"{SQUARE} - disk((0.5, 0.5), 0.2)",
        MADE,
        "dn(u) = dn(ue)",
        "sin(2*pi*x + 1)*cos(4*pi*y)",
        1e-8,
        {"periodic": [["left", "right"], ["top", "bottom"]], "constraints": ["mean(u) = mean(ue)"]},
    ),
    "slanted periodic": (
        "polygon([(0, 0), (1, 0.3), (1.4, 1.3), (0.4, 1)], sides=['a', 'b', 'c', 'd'])",
        "laplace(u - ue) = u - ue",
        "u = ue",
        "sin(2*pi*x)*exp(y - 0.3*x)",
        1e-8,
        {"periodic": [["b", "d"]]},
    ),
    "periodic line": (
        LINE,
        "laplace(u - ue) = u - ue",
        {},
        "exp(sin(2*pi*x))",
        1e-10,
        {"periodic": [["left", "right"]]},
    ),
    "nonlinear constraint": (
        SQUARE,
        "laplace(u) = 0",
        "dn(u) = dn(ue)",
        "x + 1",
        1e-8,
        {"constraints": ["maximum(u) = 2"]},
    ),
    "resonance with a constraint": (
        LINE,
        "laplace(u) + pi^2*u = 0",
        "u = 0",
        "sin(pi*x)",
        1e-9,
        {"constraints": ["at(u, 0.5) = 1"]},
    ),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_meets_tol_with_an_honest_estimate(case):
    solution = solve(*case[:5], **(case[5] if len(case) > 5 else {}))
    error = true_error(solution)
    assert solution.error <= solution.tol
    assert error <= solution.tol
    assert error <= max(2 * solution.error, 1e-11)


def test_neurons_grow_only_with_the_digits_at_a_corner():
    counts = [solve(L_SHAPE, "-laplace(u) = 1", "u = 0", tol=tol).neuron_count for tol in (1e-3, 1e-6, 1e-9)]
    assert counts[0] < counts[2] < 4 * counts[0] < 1000


def test_an_operator_is_known_by_its_coefficients():
    spellings = ["laplace(u) = 0", "div(7*grad(u)) = 0", "(2 + x^2)*(diff(u, y, 2) + diff(diff(u, x), x)) = 0"]
    counts = {solve(L_SHAPE, equation, "u = ue", CORNER).neuron_count for equation in spellings}
    assert len(counts) == 1 and counts.pop() < 100


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_units_change_nothing(scale):
    def torsion(size):
        domain = f"rectangle((0, 0), ({size}, {size})) - disk(({size / 2}, {size / 3}), {size / 5})"
        return solve(domain, f"-laplace(u) = {size**-2}", "u = 0", report={"mean": "mean(u)"})

    plain, scaled = torsion(1.0), torsion(scale)
    assert scaled.neuron_count == plain.neuron_count
    assert scaled.report["mean"] == pytest.approx(plain.report["mean"], rel=1e-6)


@pytest.mark.parametrize("level", [0, 300])
def test_a_constant_field(level):
    solution = solve(L_SHAPE, "laplace(u) = 0", f"u = {level}", report={"flow": "integral(dn(u), all)"})
    assert solution.evaluate("u", [(0.5, 0.5)])[0] == pytest.approx(level, rel=1e-14)
    assert solution.report["flow"] == 0


def test_a_narrow_pulse_on_the_boundary_is_found():
    boundary = {"top": "u = exp(-((x - 0.37)/1e-4)^2)", "rest": "u = 0"}
    solution = solve(SQUARE, "laplace(u) = 0", boundary, tol=1e-4, report={"centre": "at(u, 0.5, 0.5)"})
    waves = math.pi * np.arange(1, 40)
    series = 2e-4 * math.sqrt(math.pi) * np.sin(0.37 * waves) * np.sin(waves / 2) / (2 * np.cosh(waves / 2))
    assert solution.report["centre"] == pytest.approx(series.sum(), rel=1e-4)


def test_threads_get_the_same_answer():
    def peak(_):
        return solve(SQUARE, MADE, "u = ue", "exp(-99*((x - 0.4)^2 + y^2))").evaluate("u", [(0.3, 0.1)])[0]

    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(peak, range(3))) == {peak(0)}


@pytest.mark.parametrize("terms", ["diff(U, x) - 0.7*U", "-(1 + 1j)*U", "U"])
def test_a_lone_patch_that_is_its_own_neighbour(terms):
    equation = " = ".join(f"{terms} - laplace(U)".replace("U", own) for own in ("u", "ue"))
    solution = solve("interval(0, 2*pi)", equation, {}, "2 + sin(x)", periodic=[["left", "right"]])
    assert solution.patch_count == 1
    assert_right(solution, u="ue")


def test_fields_that_are_not_numbers_never_pass_as_exact(monkeypatch):
    monkeypatch.setattr(Fit, "weights", lambda fit, loads: np.full(loads.shape, np.nan))
    with pytest.raises(radialis.ConvergenceError):
        solve(SQUARE, MADE, "u = ue", "sin(x*y)")
