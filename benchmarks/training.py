"""The figures of docs/training.md that `radialis reproduce` does not print.

uv run python benchmarks/training.py           accuracy and processor time of the networks and methods
uv run python benchmarks/training.py --tune    the search for what the paper leaves open (some minutes)
"""

import logging
import math
import sys
import time
from itertools import product
from statistics import median

import radialis
from radialis.training import paper

WIDTHS, PENALTIES, RATES = (0.22, 0.3, 0.45, 0.6, 0.8, 1.1), (1e2, 1e3, 1e4), (10, 30, 100, 300)  # rate * penalty
MOVES = ({"width": 1.2}, {"penalty": 3, "shape_rate": 1 / 3}, {"shape_rate": 1.7})
TUNING_SEEDS = (10, 11, 12)  # not those that reproduce reports
BUMP_CENTRES = ((0.43, 0.57), (0.31, 0.72), (0.66, 0.47), (0.53, 0.29), (0.15, 0.88))


def merit(options, seed, cycles):
    """Lower is better: the cycles to reach the published error, else the lowest error."""
    trial = paper.run_trial(options, seed, 1, cycles)
    return trial.first_below(trial.cycles), trial.errors.min(initial=math.inf)


def tune(method):
    """Every setting gets 150 cycles, the best 8 get 600, and the best 3 get 2,000 on three seeds."""
    field = [
        {"weights": method, **paper.STATED, "width": width, "penalty": penalty, "shape_rate": rate / penalty}
        for width, penalty, rate in product(WIDTHS, PENALTIES, RATES)
    ]
    for cycles, kept in ((150, 8), (600, 3)):
        field = sorted(field, key=lambda options: merit(options, TUNING_SEEDS[0], cycles))[:kept]
    return refined(min(field, key=lambda options: median_merit(options, 2000)))


def median_merit(options, cycles):
    return sorted(merit(options, seed, cycles) for seed in TUNING_SEEDS)[1]


def refined(options):
    """Move to the best neighbouring setting while that saves 5% of the cycles, so that no grid's edge decides."""
    cycles = median_merit(options, 2000)[0]
    while True:
        neighbours = [
            options | {name: float(f"{options[name] * factor**power:.2g}") for name, factor in move.items()}
            for move, power in product(MOVES, (1, -1))
        ]
        found = [median_merit(other, int(cycles))[0] for other in neighbours]
        if not min(found) < 0.95 * cycles:
            return {name: options[name] for name in paper.TUNED["cg"]}, cycles
        options, cycles = neighbours[found.index(min(found))], min(found)


def bump(x, y):
    return radialis.Problem(
        domain="rectangle((0, 0), (1, 1))",
        equations="laplace(u) = laplace(bump)",
        define={"bump": f"1/(1 + 200*((x - {x})^2 + (y - {y})^2))"},
        boundary={"all": "u = bump"},
    )


def measure(label, runs):
    errors, times = [], []
    for problem, options in runs:
        start = time.process_time()
        trained = radialis.train(problem, **options)
        times.append(time.process_time() - start)
        errors.append(trained.error)
    print(f"{label:34} error {median(errors):.1e}, worst {max(errors):.1e}; {median(times):.2f} s", flush=True)


def compare():
    model = paper.model_problem()
    measure("defaults, 5 seeds", [(model, {"seed": seed}) for seed in range(5)])
    measure("bump at 5 places", [(bump(*centre), {}) for centre in BUMP_CENTRES])
    measure("cg and gd, 3 seeds", [(model, {"weights": "cg", "shapes": "gd", "seed": seed}) for seed in range(3)])
    measure("perceptron, 3 seeds", [(model, {"network": "perceptron", "seed": seed}) for seed in range(3)])
    for shapes in ("fixed", "gd", "rprop", "irprop", "quickprop", "bfgs"):
        measure(f"shapes={shapes}", [(model, {"shapes": shapes})])
    for kernel in ("multiquadric", "inverse-multiquadric", "matern", "wendland"):
        measure(f"kernel={kernel}", [(model, {"kernel": kernel})])
    for method in ("rprop", "irprop", "quickprop", "cg-fr", "cg-pr", "bfgs"):
        measure(f"perceptron, method={method}", [(model, {"network": "perceptron", "method": method})])
    start = time.process_time()
    error = radialis.solve(model, 1e-10).error
    print(f"{'solve':34} error {error:.1e}; {time.process_time() - start:.3f} s")


if __name__ == "__main__":
    if "--tune" in sys.argv:
        logging.disable()  # many of the settings diverge
        for name in paper.TUNED:
            print(name, *tune(name), flush=True)
    else:
        compare()
