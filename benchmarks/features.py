"""What is timed. A feature draws its input into the working folder, and returns the work to time."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tomli_w

import radialis
from benchmarks import inputs
from benchmarks.timing import best_time

FILE = "problem.toml"


class Work(NamedTuple):
    call: Callable[[], object]
    command: str | None = None  # the arguments of `radialis` that do the same, after a solve if that takes one


class Feature(NamedTuple):
    prepare: Callable[[np.random.Generator, float], Work]
    small: float
    large: float
    unit: str  # what those two count


def write(keys):
    Path(FILE).write_text(tomli_w.dumps(keys))


def solved(keys):
    write(keys)
    return radialis.solve(radialis.load_problem(FILE))


def solving(draw):
    def prepare(random, size):
        write(draw(random, size))
        return Work(lambda: radialis.solve(radialis.load_problem(FILE)), f"solve {FILE}")

    return prepare


def reading(draw):
    def prepare(random, size):
        write(inputs.torsion(f"file({draw(random, size)!r})"))
        return Work(lambda: radialis.load_problem(FILE), f"check {FILE}")

    return prepare


def saving(name, draw=inputs.perforated):
    def prepare(random, size):
        solution = solved(draw(random, size))
        return Work(lambda: solution.save(name), f"solve {FILE} --out {name}")

    return prepare


def evaluating(draw, size, expression="u"):
    def prepare(random, count):
        solution, points = solved(draw(random, size)), random.uniform(0, 1, (count, 2))
        return Work(lambda: solution.evaluate(expression, points))

    return prepare


def computing(*expressions):
    def prepare(random, holes):
        solution = solved(inputs.perforated(random, holes))
        return Work(lambda: [solution.compute(own) for own in expressions])

    return prepare


def loading(random, holes):
    solved(inputs.perforated(random, holes)).save("saved.npz")
    return Work(lambda: radialis.load_solution("saved.npz"))


def training(random, neurons):
    write(inputs.torsion(inputs.SQUARE, equations=f"laplace(u) = {inputs.near(random, 1)}*sin(pi*x)*sin(pi*y)"))
    return Work(
        lambda: radialis.train(radialis.load_problem(FILE), neurons=neurons), f"train {FILE} --neurons {neurons}"
    )


def fitting(random, rows):
    points, values = inputs.samples(random, rows, noise=1e-3)
    inputs.write_table("data.csv", "x,y,u", points, values)
    return Work(lambda: radialis.fit(points, values), "fit data.csv")


def sweeping(random, count):
    write(inputs.cooled(random))
    return Work(
        lambda: radialis.sweep(radialis.load_problem(FILE), {"h": np.linspace(100, 1000, count)}, out="runs.csv"),
        f"sweep {FILE} --vary h=100:1000:{count} --out runs.csv",
    )


FEATURES = {
    "solve: interval": Feature(solving(inputs.rod), 1, 100, "waves"),
    "solve: holes": Feature(solving(inputs.perforated), 4, 100, "holes"),
    "solve: polygon": Feature(solving(inputs.polygon), 20, 1000, "vertices"),
    "solve: front": Feature(solving(inputs.front), 5, 200, "steepness"),
    "solve: elasticity": Feature(solving(inputs.elastic), 1, 16, "holes"),
    "solve: Navier-Stokes": Feature(solving(inputs.cavity), 10, 400, "Reynolds number"),
    "solve: plate": Feature(solving(inputs.plate), 1, 9, "holes"),
    "solve: sound": Feature(solving(inputs.sound), 5, 60, "wavenumber"),
    "solve: wave in time": Feature(solving(inputs.membrane), 2, 20, "span"),
    "solve: heat in time": Feature(solving(inputs.heated), 1, 10, "span"),
    "solve: modes": Feature(solving(inputs.drum), 3, 30, "modes"),
    "solve: unknowns": Feature(solving(inputs.readings), 1000, 10_000, "rows"),
    "solve: table": Feature(solving(inputs.tabulated), 1000, 10_000, "rows"),
    "solve: solid": Feature(solving(inputs.drilled), 1, 4, "holes"),
    "solve: sharp edges": Feature(solving(inputs.notched_cube), 2, 3, "digits"),
    "solve: triangles": Feature(solving(inputs.pebble), 1000, 10_000, "triangles"),
    "solve: many dimensions": Feature(solving(inputs.hypercube), 4, 8, "dimensions"),
    "sweep": Feature(sweeping, 10, 200, "points"),
    "train": Feature(training, 25, 100, "neurons"),
    "fit": Feature(fitting, 500, 5000, "rows"),
    "read: DXF": Feature(reading(inputs.dxf), 100, 1000, "holes"),
    "read: SVG": Feature(reading(inputs.svg), 100, 1000, "holes"),
    "read: GeoJSON": Feature(reading(inputs.geojson), 1000, 10_000, "vertices"),
    "read: WKT": Feature(reading(inputs.wkt), 1000, 10_000, "vertices"),
    "read: STL": Feature(reading(inputs.stl), 5000, 50_000, "triangles"),
    "read: OBJ": Feature(reading(inputs.obj), 5000, 50_000, "triangles"),
    "read: STEP": Feature(reading(inputs.step), 2, 20, "holes"),
    "evaluate: corner": Feature(evaluating(inputs.notched, None), 200_000, 2_000_000, "points"),
    "evaluate: 100 holes": Feature(evaluating(inputs.perforated, 100), 200_000, 2_000_000, "points"),
    "evaluate: front": Feature(evaluating(inputs.front, 200), 200_000, 2_000_000, "points"),
    "evaluate: elasticity": Feature(evaluating(inputs.elastic, 4), 200_000, 2_000_000, "points"),
    "compute: integral": Feature(computing("integral(dot(grad(u), grad(u)))"), 4, 40, "holes"),
    "compute: maximum": Feature(computing("maximum(norm(grad(u)))"), 4, 40, "holes"),
    **{
        f"save: {kind}": Feature(saving(f"out.{kind}"), 4, 40, "holes") for kind in ("png", "html", "vtu", "csv", "npz")
    },
    "save: png of a solid": Feature(saving("out.png", inputs.drilled), 1, 2, "holes"),
    "save: vtu of a solid": Feature(saving("out.vtu", inputs.drilled), 1, 2, "holes"),
    "save: pvd": Feature(saving("out.pvd", inputs.membrane), 1, 10, "span"),
    "save: gif": Feature(saving("out.gif", inputs.membrane), 1, 10, "span"),
    "load: npz": Feature(loading, 4, 40, "holes"),
}


def lap(name, size, seed):
    """The seconds, the processor seconds and the command. Another small input goes first, to load the libraries."""
    feature = FEATURES[name]
    feature.prepare(np.random.default_rng([seed, 1]), feature.small).call()
    work = feature.prepare(np.random.default_rng(seed), size)
    return *best_time(work.call), work.command
