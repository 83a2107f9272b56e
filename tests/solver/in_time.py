"""Solving in time, and measuring the true error over the whole span."""

import numpy as np
from known import assert_right, solve

HEAT, WAVE = "diff(u, t) = laplace(u)", "diff(u, t, 2) = laplace(u)"
FROM_ANSWER = {"u": "ue", "diff(u, t)": "diff(ue, t)"}
AT_REST = {"u": 0, "diff(u, t)": 0}


def run(domain, equation, boundary, end, initial, answer=None, tol=1e-6, **keys):
    """`initial` may be the start value of u."""
    initial = initial if isinstance(initial, dict) else {"u": initial}
    return solve(domain, equation, boundary, answer, tol, time=[0, end], initial=initial, **keys)


def true_error(solution, field="u", answer="ue"):
    """The worst of: the end against its own size, and any other time against the largest size."""
    domain, end = solution.problem.domain, solution.problem.span.end
    centre, halves = domain.extent
    points = domain.frame.to_user(centre + halves * np.random.default_rng(0).uniform(-1, 1, (domain.dimension, 2000))).T
    errors, sizes = [], []
    for time in np.linspace(0.0101, 1, 14) * end:
        found, truth = (solution.evaluate(own, points, t=time) for own in (field, answer))
        errors.append(np.sqrt(np.nanmean(np.abs(found - truth) ** 2)))
        sizes.append(np.sqrt(np.mean(np.nanvar(truth, axis=0))))
    return float(max(max(errors) / max(sizes), errors[-1] / sizes[-1]))


def assert_right_throughout(solution, **truths):
    """Like `assert_right`, with the fields checked all along the span."""
    for name, truth in truths.items():
        if isinstance(truth, str):
            error = true_error(solution, name, truth)
            assert error <= min(solution.tol, max(solution.errors[name], 1e-11)), (name, error, solution.errors[name])
    assert_right(solution, **{name: truth for name, truth in truths.items() if not isinstance(truth, str)})
