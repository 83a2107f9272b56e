"""Solving a problem whose answer is known, and measuring the true error."""

import numpy as np

import radialis

LINE = "interval(0, 1)"
SQUARE = "rectangle((0, 0), (1, 1))"
DISK = "disk((0, 0), 1)"
L_SHAPE = "polygon([(0, 0), (1, 0), (1, 1), (-1, 1), (-1, -1), (0, -1)])"
VECTOR, FLOW = {"u": "vector"}, {"u": "vector", "p": "scalar"}
FREE = "dot(stress, normal) = 0"
STOKES = ["grad(p) = laplace(u)", "div(u) = 0"]


def plane_strain(young=1, poisson=0.3):
    """The keys of an elastic body."""
    stress = "E/(1 + nu)*(strain + nu/(1 - 2*nu)*trace(strain)*identity)"
    return {"fields": VECTOR, "define": {"E": young, "nu": poisson, "strain": "sym(grad(u))", "stress": stress}}


def solve(domain, equation, boundary, answer=None, tol=1e-6, **keys):
    """`boundary` may be the conditions for all of it. `answer` is defined as ue."""
    boundary = {"all": boundary} if isinstance(boundary, str | list) else boundary
    if answer is not None:
        keys["define"] = keys.get("define", {}) | {"ue": answer}
    return radialis.solve(radialis.Problem(domain=domain, equations=equation, boundary=boundary, tol=tol, **keys))


def true_error(solution, field="u", answer="ue"):
    """Against a formula or a better solution, outside the neighbourhoods that the solution leaves out."""
    domain = solution.problem.domain
    centre, halves = domain.extent
    points = domain.frame.to_user(centre + halves * np.random.default_rng(0).uniform(-1, 1, (domain.dimension, 10_000)))
    for hole in (own for own in solution.left_out if own.field == field):
        points = points[:, np.linalg.norm(points.T - hole.point, axis=1) > hole.radius]
    found = solution.evaluate(field, points.T)
    truth = solution.evaluate(answer, points.T) if isinstance(answer, str) else answer.evaluate(field, points.T)
    return float(np.sqrt(np.nanmean(np.abs(found - truth) ** 2) / np.mean(np.nanvar(truth, axis=0))))


def assert_right(solution, **truths):
    """Each field (a formula) and reported number is within `tol` of its truth, and within its estimate."""
    for name, truth in truths.items():
        error = true_error(solution, name, truth) if isinstance(truth, str) else abs(solution.report[name] / truth - 1)
        assert error <= min(solution.tol, max(solution.errors[name], 1e-11)), (name, error, solution.errors[name])
