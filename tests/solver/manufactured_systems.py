"""Random systems, with nonlinear terms and two materials.

Three in four are made from a known answer. The others have plain loads, and so are singular at their corners and
junctions; they are compared with a solve at a thirtieth of the tolerance. To solve many:

    uv run python tests/solver/manufactured_systems.py COUNT FIRST_SEED
"""

import copy
import math
import re
import sys
from typing import NamedTuple

import numpy as np
from drawing import draw_outline, draw_parts, draw_placement, pair, polygon, squared_distance
from known import true_error
from outcomes import Outcome, survey
from random_physics import LAWS, conductor, flow, plate

import radialis


class Case(NamedTuple):
    kind: str
    keys: dict
    is_known: bool
    reports: dict  # by name: the measure, its formula, and its further arguments


def written(formula, fields, suffix=""):
    return formula.format(**{name: name + suffix for name in fields})


def draw_second_material(rng, place, is_known):
    """Its shape, and a formula that is negative inside it."""
    centre, radius = complex(*rng.uniform(-0.1, 0.1, 2)), rng.uniform(0.45, 0.7)
    if not is_known and rng.random() < 0.5:
        return polygon(centre + radius * np.array([-1 - 1j, 0.7 - 1j, 0.7 + 0.7j, -1 + 0.7j]), place)[0], "1"
    if rng.random() < 0.5:
        return f"disk({pair(place(centre))}, {place.scale * radius})", f"{squared_distance(centre)} - {radius}^2"
    edge = -0.5 * radius
    return polygon(np.array([-3 - 3j, edge - 3j, edge + 3j, -3 + 3j]), place)[0], f"X - {edge}"


def draw_case(seed):
    rng = np.random.default_rng(seed)
    draw_law, is_known, is_nonlinear = LAWS[seed % len(LAWS)], seed % 4 > 0, bool(rng.random() < 0.3)
    law, place = draw_law(rng, is_nonlinear), draw_placement(rng, 2)
    outline = draw_outline(rng, place, False)
    keys, parts = draw_parts(rng, outline._replace(holes=outline.holes[: 1 + is_known]))
    keys |= {"fields": law.fields, "define": place.coordinates() | {"L": place.scale, "m": 1, "level": 1}}
    has_two = draw_law is conductor or (draw_law is not plate and rng.random() < 0.3)
    if has_two:
        keys["shapes"]["second"], keys["define"]["level"] = draw_second_material(rng, place, is_known)
        keys["regions"] = {"second": {"m": float(10 ** rng.uniform(-0.5 if is_nonlinear else -2, 2))}}

    chosen = dict(zip(parts, rng.choice(list(law.conditions), len(parts)), strict=True))
    if not {"held", "sprung"} & set(chosen.values()):
        chosen["rest"] = "held"
    conditions = {part: law.conditions[name] for part, name in chosen.items()}
    if is_known:
        _give_answers(keys, law, conditions)
    else:
        keys["equations"] = [f"{written(a, law.fields)} = {b}" for a, b in zip(law.operators, law.loads, strict=True)]
        values = dict(zip(law.conditions["held"], law.pulls, strict=True))
        keys["boundary"] = {
            part: [f"{written(side, law.fields)} = {values.get(side, 0)}" for side in sides]
            for part, sides in conditions.items()
        }
    if draw_law is flow and set(chosen.values()) <= {"held", "sliding"}:
        keys["constraints"] = ["mean(p) = mean(pe)" if is_known else "mean(p) = 0"]

    component = "{u}[0]" if law.fields["u"] == "vector" else "{u}"
    reports = {
        "probe": ("at", str(rng.choice(law.numbers)), ", " + place.at(complex(*rng.uniform(-0.05, 0.05, 2)))),
        "total": ("integral", component, ""),
    }
    if is_known:
        reports["through"] = ("integral", law.flux, f", {parts[0]}")
    if keys["shapes"].get("hole0", "").startswith(("disk", "ellipse")):
        reports["peak"] = ("maximum", f"abs({rng.choice(law.numbers)})", ", hole0")
    keys["report"] = {name: f"{m}({written(f, law.fields)}{more})" for name, (m, f, more) in reports.items()}
    keys["tol"] = float(10 ** -rng.uniform(2, 7 if is_known else 3.5))
    return Case(draw_law.__name__ + ", singular" * (not is_known), keys, is_known, reports)


def _give_answers(keys, law, conditions):
    """Each material's sources are written with its own constants, so that no jump is differentiated."""
    materials = [keys["define"], *keys.get("regions", {}).values()]
    for suffix, material in zip("12", materials, strict=False):
        stiffness = repr(material["m"])
        keys["define"] |= {name + suffix: re.sub(r"\bm\b", stiffness, own) for name, own in law.answers.items()}
        material |= {f"{name}e": name + suffix for name in law.fields}
        for number, operator in enumerate(law.operators):
            material[f"source{number}"] = written(re.sub(r"\bm\b", stiffness, operator), law.fields, suffix)
    keys["equations"] = [f"{written(own, law.fields)} = source{number}" for number, own in enumerate(law.operators)]
    keys["boundary"] = {
        part: [f"{written(side, law.fields)} = {written(side, law.fields, 'e')}" for side in sides]
        for part, sides in conditions.items()
    }


def number_error(case, name, value, reference):
    """As the format measures it: an integral that cancels is judged against a tenth of that of its size."""
    (measure, formula, more), loose = case.reports[name], copy.copy(reference)
    formula, loose.tol = written(formula, case.keys["fields"], "e" * case.is_known), 1e-2
    truth = reference.compute(f"{measure}({formula}{more})")[0]
    floor = 0.1 * loose.compute(f"integral(abs({formula}){more})")[0] if measure == "integral" else 0
    return abs(value - truth) / max(abs(truth), floor, math.ulp(0))


def attempt(seed):
    case = draw_case(seed)
    problem = radialis.Problem(**case.keys)
    try:
        solution = radialis.solve(problem)
    except radialis.ConvergenceError as error:
        return Outcome(case.kind, problem.tol, message=str(error))
    try:
        reference = copy.copy(solution) if case.is_known else radialis.solve(problem, problem.tol / 30)
    except radialis.ConvergenceError as error:
        return Outcome(case.kind, problem.tol, message=f"no reference: {error}")
    reference.tol = problem.tol / 30  # for the quadrature of the true numbers
    fields = [
        (solution.errors[name], true_error(solution, name, name + "e" if case.is_known else reference))
        for name in problem.fields
    ]
    numbers = [
        (solution.errors[name], number_error(case, name, value, reference)) for name, value in solution.report.items()
    ]
    return Outcome(case.kind, problem.tol, fields, numbers)


if __name__ == "__main__":
    survey(attempt, *map(int, sys.argv[1:]))
