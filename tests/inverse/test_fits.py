"""Constants fitted to readings, against SciPy's fits of the closed forms to the same readings."""

import numpy as np
import pytest
from scipy import special, stats
from synthetic import assert_least_squares, fitted, noisy, write

import radialis

ROD, SQUARE, DISK = "interval(0, 1)", "rectangle((0, 0), (1, 1))", "disk((0, 0), 1)"
X = np.linspace(0.02, 0.98, 20)
Y = np.random.default_rng(5).permutation(X)
FIN = {
    "domain": ROD,
    "equations": "k*diff(u, x, 2) = 9*(u - 20)",
    "boundary": {"left": "k*dn(u) = q", "right": "dn(u) = 0"},
}


def fin(k, q):
    m = np.sqrt(9 / k)
    return 20 + q / (k * m) * np.cosh(m * (1 - X)) / np.sinh(m)


@pytest.mark.parametrize("guesses", [(1e-3, 1e-2), (1e4, 1e6), (1e-4, 1e5), (1, 0)])
def test_guesses_may_be_wrong_by_orders_of_magnitude(tmp_path, guesses):
    truth = {"k": 2, "q": 300}
    readings = noisy(fin(**truth), 0.2)
    solution = fitted(tmp_path, {"x": X, "u": readings}, 0.2, unknowns=dict(zip(truth, guesses, strict=True)), **FIN)
    assert_least_squares(solution, fin, readings, truth, 0.2)


def layers(k2, R):
    return np.where(X < 0.5, X, 0.5 + R + (X - 0.5) / k2)


def heated(k, slope):
    """The conductivity is k*(1 + slope*u)."""
    return (np.sqrt(1 + slope * X * (1 - X) / k) - 1) / slope


R = 0.7 * np.hypot(X, Y)
CASES = {
    "a reaction in a disk": (
        lambda c, edge: edge * special.i0(c**0.5 * R) / special.i0(c**0.5),
        {"c": 12, "edge": 3},
        {"domain": DISK, "equations": "laplace(u) = c*u", "boundary": {"all": "u = edge"}},
    ),
    "a wavenumber in a disk": (
        lambda k: special.j0(k * R) / special.j0(k),
        {"k": 1.7},
        {"domain": DISK, "equations": "laplace(u) + k^2*u = 0", "boundary": {"all": "u = 1"}},
    ),
    "a film coefficient and a source": (
        lambda h, s: s * ((1 - R**2) / 4 + 0.5 / h),
        {"h": 4, "s": 20},
        {"domain": DISK, "equations": "-laplace(u) = s", "boundary": {"all": "-dn(u) = h*u"}},
    ),
    "a point source and a leak": (
        lambda Q, c: (
            Q
            / (2 * np.pi)
            * (special.k0(c**0.5 * R) - special.k0(c**0.5) * special.i0(c**0.5 * R) / special.i0(c**0.5))
        ),
        {"Q": 30, "c": 5},
        {"domain": DISK, "equations": "c*u - laplace(u) = Q*delta(0, 0)", "boundary": {"all": "u = 0"}},
    ),
    "a clamped plate": (
        lambda D: (1 - R**2) ** 2 / (64 * D),
        {"D": 0.004},
        {"domain": DISK, "equations": "D*laplace(laplace(u)) = 1", "boundary": {"all": ["u = 0", "dn(u) = 0"]}},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_constants_in_a_disk(tmp_path, case):
    model, truth, keys = CASES[case]
    readings = noisy(model(**truth), 0.01)
    solution = fitted(
        tmp_path, {"x": 0.7 * X, "y": 0.7 * Y, "u": readings}, 0.01, unknowns=dict.fromkeys(truth, 0.5), **keys
    )
    assert_least_squares(solution, model, readings, truth, 0.01)


def test_a_material_and_its_contact(tmp_path):
    truth = {"k2": 0.2, "R": 0.7}
    readings = noisy(layers(**truth), 0.01)
    solution = fitted(
        tmp_path,
        {"x": X, "y": Y, "u": readings},
        0.01,
        domain=SQUARE,
        shapes={"layer": "rectangle((0.5, -1), (2, 2))"},
        define={"k": 1},
        regions={"layer": {"k": "k2"}},
        interfaces={"layer": "k*dn(u) = jump(u)/R"},
        equations="div(k*grad(u)) = 0",
        boundary={"left": "u = 0", "right": "k*dn(u) = 1", "rest": "dn(u) = 0"},
        unknowns={"k2": 1, "R": 100},
    )
    assert_least_squares(solution, layers, readings, truth, 0.01)


def test_sensitivities_with_an_uneven_source_where_the_problem_has_an_even_one(tmp_path):
    def model(kx, ky):
        n = np.arange(1, 400, 2)[:, None] * np.pi
        m = n * np.sqrt(kx / ky)
        ends = (np.exp(-m * Y) + np.exp(m * (Y - 1))) / (1 + np.exp(-m))
        return (X * (1 - X) / 2 - (4 / n**3 * np.sin(n * X) * ends).sum(axis=0)) / kx

    truth = {"kx": 0.5, "ky": 3}
    readings = noisy(model(**truth), 3e-4)
    keys = {"domain": SQUARE, "equations": "-kx*diff(u, x, 2) - ky*diff(u, y, 2) = 1", "boundary": {"all": "u = 0"}}
    solution = fitted(tmp_path, {"x": X, "y": Y, "u": readings}, 3e-4, unknowns={"kx": 1, "ky": 1}, tol=1e-4, **keys)
    assert_least_squares(solution, model, readings, truth, 3e-4)


def test_a_material_that_sets_the_exponents_at_a_corner(tmp_path):
    """There is no closed form, so the standard error is checked against differences of forward solves."""
    keys = {
        "domain": SQUARE,
        "shapes": {"block": "rectangle((0.5, 0.5), (2, 2))"},
        "regions": {"block": {"k": "k2"}},
        "equations": "div(k*grad(u)) = 0",
        "boundary": {"left": "u = 0", "right": "u = 1", "rest": "dn(u) = 0"},
        "tol": 1e-4,
    }
    low, exact, high = (
        radialis.solve(radialis.Problem(define={"k": 1, "k2": k2}, **keys)).evaluate("u", np.transpose([X, Y]))
        for k2 in (3.8, 4, 4.2)
    )
    solution = fitted(tmp_path, {"x": X, "y": Y, "u": exact}, 1e-3, unknowns={"k2": 1}, define={"k": 1}, **keys)
    assert solution.standard_errors["k2"] == pytest.approx(1e-3 * 0.4 / np.linalg.norm(high - low), rel=0.03)
    assert abs(solution.unknowns["k2"] - 4) < 0.1 * solution.standard_errors["k2"]


def test_a_wavenumber_beyond_two_resonances(tmp_path):
    def model(k):
        return np.sin(k * (1 - X)) / np.sin(k)

    readings = noisy(model(7.3), 0.01)
    keys = {"domain": ROD, "equations": "diff(u, x, 2) + k^2*u = 0", "boundary": {"left": "u = 1", "right": "u = 0"}}
    solution = fitted(tmp_path, {"x": X, "u": readings}, 0.01, unknowns={"k": 1}, **keys)
    assert_least_squares(solution, model, readings, {"k": 7.3}, 0.01)


def test_a_nonlinear_conductivity(tmp_path):
    truth = {"k": 0.05, "slope": 0.8}
    readings = noisy(heated(**truth), 0.005)
    keys = {"domain": ROD, "equations": "-div(k*(1 + slope*u)*grad(u)) = 1", "boundary": {"all": "u = 0"}}
    solution = fitted(tmp_path, {"x": X, "u": readings}, 0.005, unknowns={"k": 10, "slope": 0}, **keys)
    assert_least_squares(solution, heated, readings, truth, 0.005)


def test_components_a_strain_empty_cells_and_noise_by_column(tmp_path):
    def model(E, nu):
        return np.concatenate([X[::2] / E, -nu * Y[1::2] / E, np.full(len(X), 1 / E)])

    truth, noises = {"E": 2e5, "nu": 0.3}, np.repeat([1e-8, 1e-7], len(X))
    readings, columns = noisy(model(**truth), noises), np.full((2, len(X)), np.nan)
    columns[0, ::2], columns[1, 1::2], strains = np.split(readings, [10, 20])
    solution = fitted(
        tmp_path,
        {"x": X, "y": Y, "u[0] (mm)": columns[0], "U[1]": columns[1], "stretch": strains},
        {"u": 1e-8, "stretch": 1e-7},
        domain=SQUARE,
        fields={"u": "vector"},
        define={"stress": "E/(1 + nu)*sym(grad(u)) + E*nu/(1 - nu^2)*div(u)*identity", "stretch": "grad(u)[0, 0]"},
        equations="div(stress) = 0",
        boundary={
            "left": ["u[0] = 0", "stress[0, 1] = 0"],
            "bottom": ["u[1] = 0", "stress[0, 1] = 0"],
            "right": "dot(stress, normal) = (1, 0)",
            "top": "dot(stress, normal) = 0",
        },
        unknowns={"E": 100, "nu": 0.1},
    )
    assert_least_squares(solution, model, readings, truth, noises)


def test_readings_together_with_a_constraint(tmp_path):
    """The mean of u is 20 + q/9, so the constraint leaves a fit of k alone."""
    readings = noisy(fin(2, 300), 0.2)
    keys = dict(unknowns={"k": 100, "q": 1}, constraints="mean(u)*k = 106", **FIN)
    solution = fitted(tmp_path, {"x": X, "u": readings}, 0.2, **keys)
    assert solution.unknowns["q"] == pytest.approx(9 * (106 / solution.unknowns["k"] - 20), rel=1e-6)
    assert solution.correlations["k"]["q"] == pytest.approx(-1)
    assert_least_squares(solution, lambda k: fin(k, 9 * (106 / k - 20)), readings, {"k": 2}, 0.2)


def test_readings_in_time(tmp_path):
    times = np.repeat([0.1, 0.35, 0.6, 1], 5)

    def model(D, height):
        return height * np.exp(-D * np.pi**2 * times) * np.sin(np.pi * Y)

    truth = {"D": 0.15, "height": 40}
    readings = noisy(model(**truth), 0.1)
    keys = {"domain": ROD, "time": [0, 1], "equations": "diff(u, t) = D*diff(u, x, 2)", "boundary": {"all": "u = 0"}}
    keys |= {
        "initial": {"u": "height*sin(pi*x)"},
        "unknowns": {"D": 1e-3, "height": 1},
        "report": {"end": "at(u, 0.5)"},
    }
    solution = fitted(tmp_path, {"x": Y, "t": times, "u": readings}, 0.1, **keys)
    assert_least_squares(solution, model, readings, truth, 0.1)
    D, height = solution.unknowns.values()
    assert solution.report["end"] == pytest.approx(height * np.exp(-D * np.pi**2), rel=1e-5)
    assert solution.evaluate("u/height", 0.5, t=0.2) == pytest.approx(np.exp(-0.2 * D * np.pi**2), rel=1e-5)


def test_a_pumping_test(tmp_path):
    """Theis's solution; the aquifer's edge is too far to matter."""
    times = np.linspace(0.1, 1, 10)

    def model(T, S):
        return special.exp1(S / (4 * T * times)) / (4 * np.pi * T)

    truth = {"T": 0.5, "S": 0.4}
    readings = noisy(model(**truth), 1e-3)
    keys = {
        "domain": "interval(0, 30)",
        "coordinates": "axisymmetric",
        "time": [0, 1],
        "initial": {"u": 0},
        "tol": 1e-4,
    }
    keys |= {"equations": "S*diff(u, t) = T*laplace(u) + delta(0)", "boundary": {"right": "u = 0"}}
    solution = fitted(
        tmp_path, {"r": 1 + 0 * times, "t": times, "u": readings}, 1e-3, unknowns={"T": 0.55, "S": 0.35}, **keys
    )
    assert_least_squares(solution, model, readings, truth, 1e-3)


def test_exact_readings_give_the_constants_to_tol(tmp_path):
    solution = fitted(tmp_path, {"x": X, "u": fin(2, 300)}, unknowns={"k": 50, "q": 1}, tol=1e-9, **FIN)
    assert solution.unknowns == pytest.approx({"k": 2, "q": 300}, rel=1e-9)


def test_standard_errors_reach_reports(tmp_path):
    keys = dict(unknowns={"k": 2, "q": 300}, report={"level": "mean(u)"}, **FIN)
    solution = fitted(tmp_path, {"x": X, "u": noisy(fin(2, 300), 0.2)}, 0.2, **keys)
    assert solution.standard_errors["level"] == pytest.approx(solution.standard_errors["q"] / 9, rel=1e-3)
    assert solution.standard_error("k^2") == pytest.approx(
        2 * solution.unknowns["k"] * solution.standard_errors["k"], rel=1e-3
    )


def test_a_noise_that_cannot_explain_the_misfit_is_not_believed(tmp_path):
    columns, keys = {"x": X, "u": noisy(fin(2, 300), 0.2)}, dict(unknowns={"k": 2, "q": 300}, **FIN)
    understated, estimated = fitted(tmp_path, columns, 0.002, **keys), fitted(tmp_path, columns, **keys)
    assert understated.standard_errors == pytest.approx(estimated.standard_errors, rel=1e-3)
    assert 0.1 < understated.misfit["u"] < 0.3


@pytest.mark.parametrize("noise", [0.2, None])
def test_the_truth_is_within_the_standard_errors_as_often_as_it_should_be(tmp_path, noise):
    truth, scores, earlier = {"k": 2, "q": 300}, [], None
    for seed in range(60):
        data = {"file": write(tmp_path, x=X, u=noisy(fin(**truth), 0.2, seed))} | ({"noise": noise} if noise else {})
        earlier = radialis.solve(radialis.Problem(unknowns=truth, data=data, tol=1e-3, **FIN), guess=earlier)
        scores.append([(earlier.unknowns[name] - truth[name]) / earlier.standard_errors[name] for name in truth])
    law = stats.norm if noise else stats.t(len(X) - 2)
    for width in (1, 2):
        low, high = stats.binom.interval(0.99, len(scores), 2 * law.cdf(width) - 1)
        counts = (np.abs(scores) < width).sum(axis=0)
        assert ((low <= counts) & (counts <= high)).all()
    assert np.corrcoef(np.transpose(scores))[0, 1] == pytest.approx(earlier.correlations["k"]["q"], abs=0.2)


def test_a_report_over_time_has_its_own_error_beside_its_standard_error(tmp_path):
    x = np.linspace(0.1, 0.9, 9)
    columns = {"x": x, "t": 0 * x + 0.1, "u": noisy(np.exp(-0.1 * np.pi**2) * np.sin(np.pi * x), 1e-3)}
    keys = {"domain": "interval(0, 1)", "equations": "diff(u, t) = k*laplace(u)", "boundary": {"all": "u = 0"}}
    keys |= {"time": [0, 0.1], "initial": {"u": "sin(pi*x)"}, "report": {"dose": "time_integral(at(u, 0.5))"}}
    solution = fitted(tmp_path, columns, 1e-3, unknowns={"k": 0.8}, tol=1e-4, **keys)

    def dose(k):
        return -np.expm1(-0.1 * k * np.pi**2) / (k * np.pi**2)

    k, scatter = solution.unknowns["k"], solution.standard_errors["k"]
    assert solution.report["dose"] == pytest.approx(dose(k), rel=1e-4)
    assert solution.standard_errors["dose"] == pytest.approx(dose(k) - dose(k + scatter), rel=1e-2)
