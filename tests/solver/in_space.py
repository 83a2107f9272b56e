"""Shared by the tests in three dimensions."""

import numpy as np

import radialis

BOX = "box((0, 0, 0), (1, 1.2, 0.9))"
CUBE = "box((0, 0, 0), (1, 1, 1))"
STEP = "box((0, 0, 0), (1, 1, 0.5)) + box((0, 0, 0), (0.4, 1, 1))"  # its inward edge makes the solver cut it
ROD = "cylinder((0, 0, 0), (0, 0, 2), 0.5)"
SMOOTH = "sin(2*x + y)*exp(z) + cos(3*y*z)"
STEEL = {
    "E": 200e9,
    "nu": 0.3,
    "strain": "sym(grad(u))",
    "stress": "E/(1 + nu)*(strain + nu/(1 - 2*nu)*trace(strain)*identity)",
}


def points_in(problem, count=600):
    domain = problem.domain
    centre, halves = domain.extent
    points = centre + halves * np.random.default_rng(0).uniform(-1, 1, (3, count))
    return domain.frame.to_user(points[:, domain.contains(points)]).T


def relative_error(found, right):
    return np.linalg.norm(found - right) / np.linalg.norm(right - right.mean(axis=0))


def solved(exact=None, reports=None, **keys):
    """Each field in `exact` and each of `reports` must be within its estimate, and that within the tolerance."""
    problem = radialis.Problem(**keys)
    solution, points = radialis.solve(problem), points_in(problem)
    errors = {
        name: relative_error(solution.evaluate(name, points), solution.evaluate(formula, points))
        for name, formula in (exact or {}).items()
    }
    errors |= {name: abs(solution.report[name] / value - 1) for name, value in (reports or {}).items()}
    assert errors
    for name, error in errors.items():
        assert error <= max(solution.errors[name], 1e-9) <= problem.tol, (name, error, solution.errors[name])
    return solution
