"""The experiment of Gorbachenko, Artyukhina and Artyukhin (Neuroinformatics 2010), run again.

Our copy of the paper has lost its formulas, so the test problem is reconstructed from its prose and figures.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import count
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.network.trainable import Trainable
from radialis.problem.statement import Problem
from radialis.training.problems import train

PUBLISHED_ERROR, PUBLISHED_LARGEST = 5e-4, 3e-5
PUBLISHED_RATIOS = {"gd": 10.0, "steepest": 10.0, "cg-fr": 6.0, "cg-pr": 6.0, "cg": 1.0}  # time, relative to "cg"
STATED = {"neurons": 64, "shapes": "gd", "interior_points": 100, "boundary_points": 124, "resample": True}

# What the paper leaves open, from the same search for every method: benchmarks/training.py --tune
TUNED = {
    "gd": {"width": 0.3, "penalty": 3300.0, "shape_rate": 0.09},
    "steepest": {"width": 0.3, "penalty": 1e4, "shape_rate": 0.03},
    "cg-fr": {"width": 0.3, "penalty": 3300.0, "shape_rate": 0.03},
    "cg-pr": {"width": 0.3, "penalty": 3300.0, "shape_rate": 0.03},
    "cg": {"width": 0.8, "penalty": 1e3, "shape_rate": 0.017},
}
SIDE = 41  # points along each side of the grid on which errors are measured
_GRID = np.indices((SIDE, SIDE)).reshape(2, -1).T / (SIDE - 1)
_EXACT = -np.sin(np.pi * _GRID).prod(axis=1) / (2 * np.pi**2)


def model_problem() -> Problem:
    return Problem(
        domain="rectangle((0, 0), (1, 1))", equations="laplace(u) = sin(pi*x)*sin(pi*y)", boundary={"all": "u = 0"}
    )


def misses(network: Trainable) -> Array:
    """The network less the exact solution, shape (SIDE, SIDE) with x first."""
    return (network(_GRID).ravel() - _EXACT).reshape(SIDE, SIDE)


def relative_error(network: Trainable) -> float:
    return float(np.linalg.norm(misses(network)) / np.linalg.norm(_EXACT))


class Trial(NamedTuple):
    """One run. `errors` were measured after the `cycles` that ended at `times`; measuring is not timed."""

    cycles: Array
    times: Array
    errors: Array
    start: Any  # the network that training began with
    network: Any  # the one that it returned

    def first_below(self, values: Array) -> float:
        """The entry of `cycles` or `times` at which the published error was first reached; else infinity."""
        reached = self.errors <= PUBLISHED_ERROR
        return float(values[reached.argmax()]) if reached.any() else math.inf


def run_trial(options: Mapping[str, Any], seed: int, least_cycles: int, most_cycles: int) -> Trial:
    """Train for `least_cycles`, and on until the published error is reached."""
    errors: dict[int, float] = {}
    numbers = count(1)

    def watch(network: Trainable) -> bool:
        number = next(numbers)
        if number >= 1.02 * next(reversed(errors), 0):  # measuring costs as much as a cycle
            errors[number] = relative_error(network)
        return number >= least_cycles and min(errors.values()) <= PUBLISHED_ERROR

    trained = train(model_problem(), **options, seed=seed, cycles=most_cycles, watch=watch)
    cycles = np.array(list(errors), dtype=int)
    return Trial(
        cycles, trained.history.time[cycles - 1], np.array(list(errors.values())), trained.start, trained.network
    )


def paper_options(method: str) -> dict[str, Any]:
    return {"weights": method, **STATED, **TUNED[method]}


class Outcome(NamedTuple):
    """Medians over the seeds. `cycles`, `time` and `ratio` are those to reach the published error."""

    error: float
    largest: float
    reached: int  # how many seeds did
    cycles: float
    time: float
    ratio: float


def outcomes(trials: Mapping[str, Sequence[Trial]]) -> dict[str, Outcome]:
    times = {name: [trial.first_below(trial.times) for trial in own] for name, own in trials.items()}
    return {
        name: Outcome(
            median(relative_error(trial.network) for trial in own),
            median(float(np.abs(misses(trial.network)).max()) for trial in own),
            sum(map(math.isfinite, times[name])),
            median(trial.first_below(trial.cycles) for trial in own),
            median(times[name]),
            median(times[name]) / median(times["cg"]),
        )
        for name, own in trials.items()
    }


def reproduce(seeds: int, least_cycles: int, most_cycles: int) -> dict[str, list[Trial]]:
    """The paper's five methods, then the defaults of `train`. They take turns, so that a busy spell slows them all."""
    methods = {name: paper_options(name) for name in PUBLISHED_RATIOS}
    methods["qr + lm"] = {}
    rounds = [[run_trial(own, seed, least_cycles, most_cycles) for own in methods.values()] for seed in range(seeds)]
    return {name: [own[number] for own in rounds] for number, name in enumerate(methods)}
