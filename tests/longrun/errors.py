"""The true errors of a solution, as the manual measures them."""

import copy
import math

import numpy as np

from .case import Focus, Number

_POINTS = 3000
_POINTS_IN_FOCUS = 300
_TIMES = 7


def sample(solution, foci):
    """Random points (n, d) of the domain and their weights. A focus has its own, in ever larger boxes."""
    domain, rng = solution.problem.domain, np.random.default_rng(0)
    centre, halves = domain.extent
    middle = domain.frame.to_user(centre)
    whole = Focus(middle[:, 0], domain.frame.to_user(centre + np.diag(halves[:, 0])) - middle)
    boxes = [(whole, _POINTS)]
    for focus in foci:
        levels = math.log(np.linalg.norm(halves) / np.linalg.norm(focus.halves, axis=0).min(), 8)
        for level in range(math.ceil(levels)):
            sides = np.linalg.norm(focus.halves, axis=0)
            grown = np.maximum(sides, sides.min() * 8**level)
            boxes.append((Focus(focus.centre, focus.halves * grown / sides), _POINTS_IN_FOCUS))
    points = np.vstack([box.centre + rng.uniform(-1, 1, (n, domain.dimension)) @ box.halves.T for box, n in boxes])
    density = sum(
        count / abs(np.linalg.det(box.halves))
        * (np.abs(np.linalg.solve(box.halves, (points - box.centre).T)).max(axis=0) < 1.001)
        for box, count in boxes
    )  # fmt: skip
    is_kept = density > 0
    for hole in solution.left_out:
        is_kept &= np.linalg.norm(points - hole.point, axis=1) > hole.radius
    return points[is_kept], 1 / density[is_kept]


def _mean_square(values, weights):
    return float(np.average((np.abs(values) ** 2).reshape(len(values), -1).sum(axis=1), weights=weights))


def _compare(solution, name, truth, points, weights, **when):
    """The root mean squares of the error, of the truth about its mean, and of the truth."""
    found = solution.evaluate(name, points, **when)
    inside = ~np.isnan(found.reshape(len(found), -1)[:, 0])
    found, points, weights = found[inside], points[inside], weights[inside]
    right = solution.evaluate(truth, points, **when) if isinstance(truth, str) else truth(points, **when)
    parts = found - right, right - np.average(right, axis=0, weights=weights), right
    return [_mean_square(part, weights) ** 0.5 for part in parts]


def field_error(solution, name, truth, foci=(), moments=()):
    """In time: the worst of the end against its own size, and of any other time against the largest size."""
    points, weights = sample(solution, foci)
    if not (span := solution.problem.span):
        error, size, magnitude = _compare(solution, name, truth, points, weights)
        return error / max(size, 1e-14 * magnitude / solution.tol)
    times = [*moments, *np.linspace(span.start, span.end, _TIMES + 1)[1:]]
    times = [t for t in times if t == span.end or not any(a <= t <= b for a, b in solution.left_out_times)]
    errors, sizes, magnitudes = np.array([_compare(solution, name, truth, points, weights, t=t) for t in times]).T
    first = _compare(solution, name, truth, points, weights, t=span.start + 1e-14 * (span.end - span.start))
    floor = 5e-14 * max(*magnitudes, first[2]) / solution.tol
    return max(errors.max() / max(*sizes, first[1], floor), errors[-1] / max(sizes[-1], floor))


def mode_error(solution, modes, foci):
    """The furthest that a mode lies from the space of its cluster's true modes."""
    points, weights = sample(solution, foci)
    inside = ~np.isnan(solution.evaluate("u", points))
    points, roots, worst = points[inside], weights[inside] ** 0.5, 0.0
    for k in range(len(solution.eigenvalues)):
        gap = 3 * max(solution.tol, 1e-13 / solution.tol) * abs(modes[k][0])
        cluster = {k}
        for order in range(k + 1, len(modes)), range(k - 1, -1, -1):  # near neighbours chain up
            cluster |= {j for j in order if all(abs(np.diff([m[0] for m in modes[min(j, k) : max(j, k) + 1]])) <= gap)}
        if len(modes) - 1 not in cluster:
            basis = np.stack([modes[j][1](points) * roots for j in cluster], axis=1)
            found = solution.evaluate("u", points, mode=k + 1) * roots
            rest = found - basis @ np.linalg.lstsq(basis, found)[0]
            worst = max(worst, np.linalg.norm(rest) / np.linalg.norm(found))
    return worst


def measured(measure, formula, more, solution):
    """A report of known formulas alone, to a thirtieth of `tol`."""
    tight, loose = copy.copy(solution), copy.copy(solution)
    tight.tol, loose.tol = solution.tol / 30, 1e-2
    floor = 0.1 * loose.compute(f"integral(abs({formula}){more})")[0] if measure == "integral" else 0
    return Number(tight.compute(f"{measure}({formula}{more})")[0], floor)


def number_error(solution, name, truth):
    truth = truth(solution) if callable(truth) else truth
    value, floor = truth if isinstance(truth, Number) else (truth, 0.0)
    found = solution.report[name] if name in solution.report else solution.unknowns[name]
    return float(abs(found - value) / max(abs(value), floor, math.ulp(0)))
