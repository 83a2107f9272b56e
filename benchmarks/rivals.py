"""Races to one true error. Radialis gets only the tolerance; a rival gets its fastest settings in hindsight."""

import math
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.integrate import solve_bvp
from scipy.interpolate import RBFInterpolator

import radialis
from benchmarks import inputs
from benchmarks.timing import best_time

_RUNGS = 9


class Race(NamedTuple):
    """Each of `ladders` takes a rung, and yields the rival's answers for that one and for ever finer ones."""

    tol: float
    ours: Callable[[], np.ndarray]
    ladders: list[Callable[[int], Iterator[np.ndarray]]]
    error: Callable[[np.ndarray], float]
    needs_check: bool = False  # whether its user must solve on the next rung too, to learn the error


def distance(values, truth):
    """As `tol` measures it. A coarse mesh may miss a point beside a curved wall."""
    return np.sqrt(np.nanmean((values - truth) ** 2)) / np.nanstd(truth)


def boundary_value(keys, slopes, jacobian, ends, truth, grid):
    points, tol = np.linspace(0, 1, 2000) ** 2, 1e-8

    def ladder(rung):
        for own in count(rung):
            start = np.array([ends[0] + (ends[1] - ends[0]) * grid, 0 * grid])
            options = {"fun_jac": jacobian, "tol": 10 ** (-3 - own * 0.75), "max_nodes": 10**6}
            yield solve_bvp(slopes, lambda a, b: np.array([a[0], b[0]]) - ends, grid, start, **options).sol(points)[0]

    def ours():
        boundary = {"left": f"u = {ends[0]}", "right": f"u = {ends[1]}"}
        problem = radialis.Problem(domain="interval(0, 1)", boundary=boundary, **keys)
        return radialis.solve(problem, tol).evaluate("u", points)

    return Race(tol, ours, [ladder], lambda values: distance(values, truth(points)))


def layer(random):
    wind = inputs.near(random, 1000)
    return boundary_value(
        {"equations": f"laplace(u) + {wind}*diff(u, x) = 0"},
        lambda x, u: np.array([u[1], -wind * u[1]]),
        lambda x, u: np.multiply.outer([[0, 1], [0, -wind]], np.ones_like(x)),
        (1, 0),
        lambda x: np.exp(-wind * x),
        np.linspace(0, 1, 60) ** 4,
    )


def reaction(random):
    """Bratu's problem, whose solution is known through `angle`."""
    angle = inputs.near(random, 0.8)
    rate = 8 * (angle / math.cosh(angle)) ** 2
    return boundary_value(
        {"equations": f"-laplace(u) = {rate}*exp(u)"},
        lambda x, u: np.array([u[1], -rate * np.exp(u[0])]),
        lambda x, u: np.array([[0 * x, 1 + 0 * x], [-rate * np.exp(u[0]), 0 * x]]),
        (0, 0),
        lambda x: 2 * np.log(math.cosh(angle) / np.cosh(angle * (2 * x - 1))),
        np.linspace(0, 1, 40),
    )


def scattered(random, noise, smoothings):
    """`fit` takes no tolerance, so the error that it reaches is the goal. The rival may use part of the data."""
    points, truth = inputs.samples(random, 7000)
    data, fresh = truth[:5000] + noise * random.normal(size=5000), points[5000:]

    def ours():
        return radialis.fit(points[:5000], data)(fresh)

    def ladder(**options):
        sizes = np.geomspace(100, 5000, _RUNGS).astype(int)
        return lambda rung: (RBFInterpolator(points[:n], data[:n], **options)(fresh) for n in sizes[rung:])

    def error(values):
        return distance(values, truth[5000:])

    ladders = [ladder(kernel="gaussian", epsilon=e, smoothing=own) for e in (3, 2, 4) for own in smoothings]
    return Race(error(ours()), ours, [*ladders, ladder(kernel="quintic", smoothing=smoothings[0])], error)


RACES = {
    "layer": layer,
    "reaction": reaction,
    "exact data": lambda random: scattered(random, 0, [1e-14]),
    "noisy data": lambda random: scattered(random, 1e-2, [1e-3, 1e-2]),
}


def race(name, seed, by_processor):
    """The tolerance, and the seconds for Radialis, for the rival, and for the rival with its check."""
    draw = RACES.get(name) or getattr(import_module("benchmarks.finite_elements"), name)
    tol, ours, ladders, error, needs_check = draw(np.random.default_rng(seed))
    answers = []

    def timed(ladder, rung, solves):
        def call():
            climb = ladder(rung)
            answers[:] = [next(climb) for _ in range(solves)]

        return best_time(call, enough=0.05)[by_processor]

    best = checked = math.inf
    for ladder in ladders:
        for rung in range(_RUNGS):
            if (seconds := timed(ladder, rung, 1)) > (1.5 if needs_check else 1) * best:
                break
            if error(answers[0]) <= tol:
                best, checked = min(best, seconds), min(checked, timed(ladder, rung, 2) if needs_check else seconds)
                break
    own = best_time(lambda: answers.append(ours()))[by_processor]
    return tol, own if error(answers[-1]) <= tol else math.nan, best, checked
