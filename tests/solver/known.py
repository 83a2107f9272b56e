"""Solving a problem whose answer is known, and measuring the true error."""

import numpy as np

import radialis

LINE = "interval(0, 1)"
SQUARE = "rectangle((0, 0), (1, 1))"
DISK = "disk((0, 0), 1)"
L_SHAPE = "polygon([(0, 0), (1, 0), (1, 1), (-1, 1), (-1, -1), (0, -1)])"


def solve(domain, equation, boundary, answer=None, tol=1e-6, **keys):
    """`boundary` may be one condition for all of it. `answer` is defined as ue."""
    boundary = {"all": boundary} if isinstance(boundary, str) else boundary
    if answer is not None:
        keys["define"] = keys.get("define", {}) | {"ue": answer}
    return radialis.solve(radialis.Problem(domain=domain, equations=equation, boundary=boundary, tol=tol, **keys))


def true_error(solution):
    domain = solution.problem.domain
    centre, halves = domain.extent
    points = domain.frame.to_user(centre + halves * np.random.default_rng(0).uniform(-1, 1, (domain.dimension, 20_000)))
    found, truth = (solution.evaluate(name, points.T) for name in ("u", "ue"))
    return float(np.sqrt(np.nanmean(np.abs(found - truth) ** 2) / np.nanvar(truth)))
