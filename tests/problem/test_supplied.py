"""Functions and earlier solutions as defined names."""

import json
import math
import pickle

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from scipy.special import erf

from radialis import ConvergenceError, Problem, ProblemError, solve

ROD = {"domain": "interval(0, 1)", "boundary": {"all": "u = 0"}}
SQUARE = {"domain": "rectangle((0, 0), (1, 1))", "boundary": {"all": "u = 0"}}
RING = "disk((0, 0), 2) - disk((0, 0), 1)"


def hidden(function):
    """The same function, which can no longer be read as a formula."""
    if function.__code__.co_argcount == 1:
        return lambda x: function(np.asarray(x))
    if function.__code__.co_varnames[1] == "t":
        return lambda x, t: function(np.asarray(x), np.asarray(t))
    return lambda x, y: function(np.asarray(x), np.asarray(y))


BOTH = pytest.mark.parametrize("given", [lambda function: function, hidden], ids=["traced", "sampled"])


def assert_honest(solution, name, exact):
    assert abs(solution.report[name] / exact - 1) <= max(solution.errors[name], 1e-11)
    assert max(solution.errors.values()) <= solution.tol


@BOTH
def test_a_function_has_derivatives(given):
    define = {"k": given(lambda x, y: 2 + np.sin(3 * x) * y), "g": given(lambda x, y: np.exp(x) * np.cos(2 * y))}
    problem = Problem(
        domain=RING, equations="div(k*grad(u)) = div(k*grad(g))", boundary={"all": "u = g"}, define=define
    )
    solution = solve(problem, 1e-5)
    assert solution.evaluate("u", [(1.5, 0.3)])[0] == pytest.approx(math.exp(1.5) * math.cos(0.6), abs=3e-5)
    slopes = solution.evaluate("grad(k)", [(2, 0), (0.3, 1.5)])
    assert slopes == pytest.approx(np.array([[0, math.sin(6)], [4.5 * math.cos(0.9), math.sin(0.9)]]), abs=1e-10)


@pytest.mark.parametrize(("given", "width"), [(lambda function: function, 1e-5), (hidden, 2e-4)])
def test_a_narrow_source_is_found(given, width):
    source = given(lambda x: 1 + np.exp(-(((x - 0.37) / width) ** 2)) / (width * math.sqrt(math.pi)))
    problem = Problem(**ROD, equations="-laplace(u) = q", define={"q": source}, report={"a": "at(u, 0.5)"})
    assert_honest(solve(problem), "a", 0.125 + 0.37 / 2)


def masked(x):
    k = np.ones_like(x)
    k[x > 0.4] *= 10
    return k


@pytest.mark.parametrize(
    "k",
    [
        lambda x: np.where(x < 0.4, 1, 10),
        masked,
        lambda x: np.ones(x.shape) + 9 * ((x >= 0.4) + (x > 0.9999)),
        lambda x: np.select([x < 0.4, x < 2], [1, 10]),
    ],
)
def test_a_jump_becomes_an_interface_or_is_refused(k):
    keys = ROD | {"equations": "div(k*grad(u)) = 0", "boundary": {"all": "u = x"}, "report": {"a": "at(u, 0.4)"}}
    assert_honest(solve(Problem(**keys, define={"k": k})), "a", 0.4 / 0.46)
    with pytest.raises(ProblemError, match=r"\[define\] k: the function k jumps near \(0.4"):
        Problem(**keys, define={"k": hidden(k)})


def test_a_faint_jump_on_a_steep_slope_is_refused_but_not_outside_the_domain():
    k = hidden(lambda x, y: np.exp(x + y) + 1e-3 * (np.hypot(x, y) < 0.5))
    with pytest.raises(ProblemError, match="jumps"):
        Problem(**SQUARE, equations="div(k*grad(u)) = 1", define={"k": k})
    assert Problem(**SQUARE | {"domain": RING}, equations="div(k*grad(u)) = 1", define={"k": k}).supplies


def test_a_kink_has_one_derivative():
    keys = ROD | {"define": {"g": lambda x: np.interp(x, [0, 0.3, 1], [0, 1, 0])}, "report": {"a": "at(u, 0.5)"}}
    # u' = g less its mean.
    assert_honest(solve(Problem(**keys, equations="laplace(u) = diff(g, x)"), 1e-8), "a", 0.5 - 0.125 / 0.7 - 0.25)
    with pytest.raises(ProblemError, match="kink"):
        solve(Problem(**keys, equations="laplace(u) = laplace(g)"))
    cone = {"g": hidden(lambda x, y: np.maximum(np.hypot(x, y), 0.5))}
    with pytest.raises(ProblemError, match="kink that no seam can follow"):
        solve(Problem(**SQUARE, equations="div(g*grad(u)) = 1", define=cone))


@BOTH
def test_a_function_of_the_time_with_a_pulse(given):
    rate = given(lambda x, t: np.exp(-(((t - 0.6) / 0.005) ** 2)) + 0.01 * x)
    keys = {"time": [0, 1], "initial": {"u": "x"}, "boundary": {"all": "dn(u) = 0"}, "report": {"a": "mean(u)"}}
    solution = solve(Problem(**ROD | keys, equations="diff(u, t) = laplace(u) + q", define={"q": rate}), 1e-4)
    assert_honest(solution, "a", 0.505 + 0.005 * math.sqrt(math.pi))


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (lambda y: erf(y), "erf(y)"),
        (lambda y, x, scale=3: scale * x - y, "3*x - y"),
        (lambda a, b: (a * b, 1), "(x*y, 1)"),
        (lambda x, y: np.column_stack([x, y**2]), "(x, y^2)"),
        (lambda points: points[:, ::-1] * 1j, "(1j*y, 1j*x)"),
        (lambda p: np.where(p[:, 0] < 0.7, p.T[1], 2), "where(x < 0.7, y, 2)"),
        (np.hypot, "sqrt(x^2 + y^2)"),
        (lambda x: CubicSpline([0, 0.3, 0.6, 1], [0, 0.09, 0.36, 1])(x), "x^2"),
    ],
)
def test_arguments_and_results(function, formula):
    solution = solve(Problem(**SQUARE, equations="laplace(u) = 0", define={"f": function}))
    points = np.random.default_rng(1).random((2, 2))
    for text in ("{}", "diff({}, x)"):
        found, exact = (solution.evaluate(text.format(own), points) for own in ("f", formula))
        assert found == pytest.approx(exact, abs=1e-10)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda u: u, r"takes \(u\), but it can have only \(x, y\)"),
        (lambda x, y, t: x, "it can have only"),
        (lambda x, y: math.sin(x), "raised TypeError"),
        (lambda x, y: None, "must return numbers"),
        (lambda x, y: x[:5], "one value for each point"),
        (lambda x, y: x - x.mean(), "other values when it is called again"),
    ],
)
def test_bad_functions(function, cause):
    with pytest.raises(ProblemError, match=rf"\[define\] f: .*{cause}"):
        Problem(**SQUARE, equations="laplace(u) = f", define={"f": function})


def test_a_step_has_its_own_value_on_a_wall():
    keys = {"equations": "laplace(u) = 0", "boundary": {"all": "u = g"}, "report": {"a": "at(u, 0.25)"}}
    assert_honest(solve(Problem(**ROD | keys, define={"g": lambda x: np.heaviside(x, 0)})), "a", 0.25)


def test_an_argument_called_time_is_no_coordinate():
    with pytest.raises(ProblemError, match="can have only"):
        Problem(**ROD, equations="laplace(u) = q", define={"q": lambda time: np.sin(time)})
    keys = {"time": [0, 2], "initial": {"u": 0}, "boundary": {"all": "dn(u) = 0"}, "report": {"a": "mean(u)"}}
    problem = Problem(**ROD | keys, equations="diff(u, t) = laplace(u) + q", define={"q": lambda time: time})
    assert_honest(solve(problem), "a", 2)


def heated_tube(tol):
    keys = {"shapes": {"bore": "disk((0, 0), 1)"}, "boundary": {"bore": "T = 1", "rest": "T = 0"}}
    keys |= {"domain": "disk((0, 0), 2) - bore", "fields": {"T": "scalar"}}
    return solve(Problem(**keys, equations="laplace(T) = 0"), tol)


def test_a_temperature_drives_a_stress():
    """A quarter of a tube in plane stress (Timoshenko and Goodier, Theory of Elasticity, the long cylinder)."""
    stress = "(0.7*sym(grad(u)) + (0.3*div(u) - 1.3*T)*identity)/0.91"
    problem = Problem(
        domain=f"({RING}) & rectangle((0, 0), (3, 3))",
        fields={"u": "vector"},
        equations="div(stress) = 0",
        define={"T": heated_tube(1e-3), "stress": stress},
        boundary={"left, bottom": ["dot(u, normal) = 0", "stress[0, 1] = 0"], "rest": "dot(stress, normal) = 0"},
        report={"hoop": "at(stress[1, 1], 1, 0)"},
    )
    assert_honest(solve(problem, 1e-5), "hoop", (1 - 8 / 3 * math.log(2)) / (2 * math.log(2)))


def test_the_error_of_an_earlier_solution_is_counted(monkeypatch):
    """The source is a small difference, so it magnifies that error."""
    earlier = solve(Problem(**ROD, equations="-laplace(u) = 144*pi^2*sin(12*pi*x)"), 1e-2)
    keys = {"define": {"T": earlier}, "report": {"a": "at(u, 0.3)"}}
    problem = Problem(**ROD, equations="-laplace(u) = 2 + 1e6*(T - sin(12*pi*x))", **keys)
    assert_honest(solve(problem, 1e-3), "a", 0.21)
    monkeypatch.setattr("radialis.supplied.driven._sharper", lambda solution, *_: solution)
    with pytest.raises(ConvergenceError, match="earlier solution") as caught:
        solve(problem, 1e-3)
    attempt = caught.value.solution
    assert 1e-3 < abs(attempt.report["a"] - 0.21) <= attempt.errors["a"] * abs(attempt.report["a"])
    value, error = attempt.compute("at(u, 0.45)")
    assert 1e-3 < abs(value - 0.45 * 0.55) <= error * abs(value)


def test_the_errors_of_a_stopped_solution_are_not_trusted():
    earlier = solve(Problem(**ROD, equations="-laplace(u) = 2"))
    earlier.converged, earlier.approximation.weights = False, [0.5 * own for own in earlier.approximation.weights]
    problem = Problem(**ROD, equations="-laplace(u) = -laplace(T)", define={"T": earlier}, report={"a": "at(u, 0.3)"})
    assert_honest(solve(problem), "a", 0.21)
    mode = solve(Problem(**ROD, equations="-laplace(u) = w*u", eigen={"value": "w", "count": 1}))
    mode.converged = False
    with pytest.raises(ProblemError, match="not converged"):
        solve(problem.with_values(T=mode))


def test_the_jump_of_an_earlier_solution_is_a_seam():
    """u' follows T, which jumps at a contact, so that the flux u' - T is the same everywhere."""
    earlier = Problem(
        domain="rectangle((0, 0), (1, 1))",
        shapes={"steel": "rectangle((0, 0), (0.4, 1))"},
        equations="laplace(u) = 0",
        interfaces={"steel": "dn(u) = jump(u)"},
        boundary={"left": "u = 0", "right": "u = 2", "rest": "dn(u) = 0"},
    )
    problem = Problem(
        domain="rectangle((0, 0.2), (1, 0.7))",
        equations="div(grad(u) - (T, 0)) = 0",
        define={"T": solve(earlier)},
        boundary={"left, right": "u = 0", "rest": "dn(u) = 0"},
        report={"a": "at(u, 0.4, 0.5)"},
    )
    assert_honest(solve(problem), "a", 0.08 - 0.4 * 1.1)


def test_a_saved_solution_keeps_the_seam_of_a_function_that_it_lost():
    keys = ROD | {"equations": "div(k*grad(u)) = 0", "boundary": {"all": "u = x"}}
    earlier = pickle.loads(pickle.dumps(solve(Problem(**keys, define={"k": masked}))))
    problem = Problem(**ROD, equations="laplace(u) = diff(T, x)", define={"T": earlier}, report={"a": "at(u, 0.4)"})
    assert_honest(solve(problem), "a", (0.08 - 0.4 * (0.08 + 0.6 * 0.43)) / 0.46)


def test_a_narrow_feature_of_an_earlier_solution_is_found():
    bump = {"g": "exp(-((x - 0.37)/1e-4)^2)/(1e-4*sqrt(pi))"}
    earlier = solve(Problem(**ROD, equations="u - 1e-8*laplace(u) = g", define=bump), 1e-7)
    problem = Problem(**ROD, equations="-laplace(u) = 1 + T", define={"T": earlier}, report={"a": "at(u, 0.5)"})
    assert_honest(solve(problem, 1e-5), "a", 0.125 + 0.37 / 2)


def test_an_earlier_solution_in_time():
    keys = ROD | {"time": [0, 0.1], "initial": {"u": "sin(pi*x)"}}
    earlier, fall = solve(Problem(**keys, equations="diff(u, t) = laplace(u)")), math.exp(-0.1 * math.pi**2)
    report = {"a": "at(u, 0.5)"}
    later = Problem(**keys, equations="diff(u, t) = laplace(u) + T", define={"T": earlier}, report=report)
    assert_honest(solve(later, 1e-4), "a", 1.1 * fall)
    steady = Problem(**ROD, equations="-laplace(u) = pi^2*T", define={"T": earlier}, report=report)
    assert_honest(solve(steady, 1e-4), "a", fall)
    assert_honest(solve(steady.with_values(T=earlier.field(t=0.05)), 1e-4), "a", fall**0.5)
    with pytest.raises(ProblemError, match="outside the span"):
        Problem(**keys | {"time": [0, 1]}, equations="diff(u, t) = laplace(u) + T", define={"T": earlier})


def test_an_earlier_solution_drives_modes_and_unknowns_and_chains():
    first = solve(Problem(**ROD | {"boundary": {"all": "u = 1 + x"}}, equations="laplace(u) = 0"))
    modes = Problem(**ROD, equations="-T^2*laplace(u) = s*u", define={"T": first}, eigen={"value": "s", "count": 1})
    assert solve(modes).eigenvalues[0] == pytest.approx(0.25 + (math.pi / math.log(2)) ** 2, rel=1e-6)
    keys = {"define": {"T": first}, "unknowns": {"q": 1}, "constraints": "at(u, 0.5) = 3"}
    second = solve(Problem(**ROD, equations="-laplace(u) = q*T", **keys))
    assert second.unknowns["q"] == pytest.approx(16, rel=1e-6)
    third = Problem(**ROD, equations="laplace(u) = laplace(v)", define={"v": second}, report={"a": "at(u, 0.5)"})
    assert_honest(solve(third, 1e-5), "a", 3)


def test_earlier_solutions_that_do_not_fit():
    tube = heated_tube(1e-3)
    with pytest.raises(ProblemError, match=r"T is used at .* outside its own domain"):
        Problem(**SQUARE, equations="laplace(u) = T", define={"T": tube})
    with pytest.raises(ProblemError, match="other coordinates"):
        Problem(**ROD, equations="laplace(u) = T", define={"T": tube})
    fields = {"fields": {"a": "scalar", "b": "scalar"}, "boundary": {"all": ["a = x", "b = 2*x"]}}
    pair = solve(Problem(**ROD | fields, equations=["laplace(a) = 0", "laplace(b) = 0"]))
    with pytest.raises(ProblemError, match="has the fields a, b; pick one"):
        Problem(**ROD, equations="laplace(u) = T", define={"T": pair})
    both = solve(Problem(**ROD, equations="laplace(u) = b", define={"b": pair, "T": pair.field("a")}))
    assert both.evaluate("(T, b)", [0.25]) == pytest.approx(np.array([[0.25, 0.5]]))


def test_plain_keys_leave_stand_ins():
    problem = Problem(**SQUARE, equations="laplace(u) = div(f)", define={"f": lambda x, y: (x, y), "a": np.ones(2)})
    restored = Problem(**json.loads(json.dumps(problem.plain_keys())))
    assert restored.plain_keys() == problem.plain_keys()
    with pytest.raises(ProblemError, match="needs the function f, which was not saved"):
        solve(restored)
    assert solve(restored.with_values(f=["x", 0])).error < 1e-6
    assert pickle.loads(pickle.dumps(problem.with_values(f=[np.hypot, 0]))).keys["define"]["f"][0] is np.hypot
