"""Random scalar problems made from random known answers, which NumPy alone evaluates.

Run this file to solve many and print the spread of estimate over true error:

    uv run python tests/solver/manufactured.py COUNT FIRST_SEED
"""

import math
import sys
from typing import NamedTuple

import numpy as np
from drawing import Outline, Placement, draw_outline, draw_parts, draw_placement, smooth_answer, squared_distance
from outcomes import Outcome, survey

import radialis

NUMPY_NAMES = {name: getattr(np, name) for name in ("sin", "cos", "exp", "log", "sqrt", "tanh")}
NUMPY_NAMES |= {"atan": np.arctan, "atan2": np.arctan2}


class Case(NamedTuple):
    kind: str
    keys: dict
    answer: str  # in X and Y
    place: Placement
    focus: tuple | None  # the centre and radius of a small feature
    probe: np.ndarray


def harmonic_answer(rng, outline):
    rate, outside = rng.uniform(0.5, 3), rng.uniform(1.9, 3) * np.exp(2j * np.pi * rng.random())
    terms = [f"exp({rate}*X)*cos({rate}*Y + {rng.normal():.3f})", f"log({squared_distance(outside)})"]
    for _, centre in outline.holes:
        terms.append(f"{rng.normal(0, 0.3):.3f}*log({squared_distance(centre)})")
        terms.append(f"{rng.normal(0, 0.02):.4f}*(X - {float(centre.real)!r})/{squared_distance(centre)}")
    return " + ".join(terms)


def corner_term(rng, outline):
    """Harmonic, with the corner's own exponent or with any."""
    vertex, bisector, angle = max(outline.corners, key=lambda corner: corner[2] + rng.random())
    exponent = rng.choice([math.pi / angle, math.pi / angle / 2, rng.uniform(0.5, 1.8)])
    x, y, c, s = f"(X - {float(vertex.real)!r})", f"(Y - {float(vertex.imag)!r})", bisector.real, bisector.imag
    theta = f"atan2({c}*{y} - {s}*{x}, {c}*{x} + {s}*{y})"
    term = (
        f"{squared_distance(vertex)}**{max(exponent, 0.45) / 2}*sin({max(exponent, 0.45)}*{theta} + {rng.normal():.3f})"
    )
    return term, (vertex, 0.02)


def draw_operator(rng, scale, dimension, is_laplace):
    """The operator as a formula of {0}, the conormal flux likewise, and whether constants solve it."""
    kind = "laplace" if is_laplace else rng.choice(["laplace", "variable", "tensor", "reaction", "wind", "waves"])
    k = f"(2 + sin({rng.normal(0, 1.5):.3f}*X + {rng.normal(0, 1.5):.3f}*Y))"
    if kind == "variable" or (kind == "tensor" and dimension == 1):
        return f"-div({k}*grad({{0}})) + (1 + X**2)*({{0}})/{scale}**2", f"{k}*dn({{0}})", False
    if kind == "tensor":
        cross = f"{rng.uniform(-0.8, 0.8):.3f}"
        tensor = f"(({rng.choice([k, '3'])}, {cross}), ({cross}, 1))"
        return f"-div(dot({tensor}, grad({{0}})))", f"dot(dot({tensor}, grad({{0}})), normal)", True
    extra = {
        "laplace": "",
        "reaction": f" + {10 ** rng.uniform(-1, 3):.3f}*({{0}})/{scale}**2",
        "waves": f" - {10 ** rng.uniform(0, 2):.3f}*({{0}})/{scale}**2",
        "wind": "".join(f" + {rng.normal(0, 2):.3f}*diff({{0}}, {axis})/{scale}" for axis in "xy"[:dimension]),
    }[kind]
    return "-laplace({0})" + extra, "dn({0})", kind in ("laplace", "wind")


def draw_case(seed, is_nonlinear=False):
    rng = np.random.default_rng(seed)
    kind = (
        ["corner", "layer", "source"][seed // 3 % 3]
        if seed % 3 == 0
        else rng.choice(["smooth", "harmonic"], p=[0.7, 0.3])
    )
    dimension = 1 if kind in ("smooth", "layer", "source") and rng.random() < 0.15 else 2
    place = draw_placement(rng, dimension)
    scale, line = place.scale, Outline(f"interval({place(-1).real}, {place(1).real})", [], [])
    outline = line if dimension == 1 else draw_outline(rng, place, kind == "corner")

    is_harmonic = kind == "harmonic" or (kind == "corner" and rng.random() < 0.5)
    answer, focus = harmonic_answer(rng, outline) if is_harmonic else smooth_answer(rng, dimension), None
    if kind == "corner":
        term, focus = corner_term(rng, outline)
        answer += f" + {term}"
    elif kind == "layer":
        width, angle = 10 ** rng.uniform(-2 if dimension == 2 else -5, -1), rng.choice([0, rng.uniform(0, math.pi)])
        across = f"{math.cos(angle)}*X + {math.sin(angle)}*Y" if dimension == 2 else "X"
        answer += f" + {rng.choice(['tanh', 'atan'])}(({across} - {rng.uniform(-0.3, 0.3):.3f})/{width})"
    elif kind == "source":
        focus = complex(rng.uniform(-0.3, 0.3), rng.uniform(-0.3, 0.3) * (dimension - 1)), 10 ** rng.uniform(-3.5, -1.5)
        answer += f" + {10 ** rng.uniform(0, 1.5):.3f}*exp(-{squared_distance(focus[0])}/{focus[1]}**2)"
        focus = focus[0], 6 * focus[1]
    size, level = 10 ** rng.choice([0, rng.uniform(-9, 9)]), rng.choice([0, 0, 50])
    answer = f"{size}*({answer} + {level})"

    operator, flux, has_constants = draw_operator(rng, scale, dimension, is_harmonic)
    if is_nonlinear:  # a rising term keeps the answer the only root, if the operator had just one
        operator += f" + {size / scale**2}*sinh((({{0}})/{size} - {level})/4)"
        is_harmonic = has_constants = False
    keys, parts = draw_parts(rng, outline)
    keys["define"] = place.coordinates() | {"ue": answer}
    keys["equations"] = f"{operator.format('u')} = {0 if is_harmonic else operator.format('ue')}"
    conditions = {
        "value": "u = ue",
        "flux": f"{flux.format('u')} = {flux.format('ue')}",
        "robin": f"{flux.format('u - ue')} + {10 ** rng.uniform(-1, 2):.3f}*(u - ue)/{scale} = 0",
    }
    chosen = rng.choice(list(conditions), len(parts), p=[0.45, 0.3, 0.25])
    keys["boundary"] = {part: conditions[name] for part, name in zip(parts, chosen, strict=True)}
    probe = complex(*rng.uniform(-0.05, 0.05, 2) * [1, dimension - 1])
    keys["report"] = {"probe": f"at(u, {place.at(probe)})"}
    if has_constants and set(chosen) == {"flux"}:
        keys["constraints"] = ["mean(u) = mean(ue)"]
    keys["tol"] = float(10 ** -rng.uniform(2, 7 if kind in ("corner", "layer") else 9))
    return Case(str(kind), keys, answer, place, focus, np.array([probe]))


def known_answer(case, z):
    return eval(case.answer, NUMPY_NAMES | {"X": z.real, "Y": z.imag})


def true_error(case, solution, count=20_000):
    """The format's measure, from random points; a small feature has points of its own, weighted by its area."""
    rng, dimension = np.random.default_rng(0), solution.problem.domain.dimension

    def scatter(centre, radius):
        return centre + radius * (rng.uniform(-1, 1, count) + 1j * rng.uniform(-1, 1, count) * (dimension - 1))

    z, weights = scatter(0, 1.7), np.full(count, 1.7**dimension)
    if case.focus:
        centre, radius = case.focus
        weights[np.maximum(abs((z - centre).real), abs((z - centre).imag)) < radius] = 0
        z, weights = np.append(z, scatter(centre, radius)), np.append(weights, np.full(count, radius**dimension))
    values = solution.evaluate("u", case.place.points(z))
    inside = ~np.isnan(values)
    values, weights, truth = values[inside], weights[inside], known_answer(case, z[inside])
    variance = np.average((truth - np.average(truth, weights=weights)) ** 2, weights=weights)
    return math.sqrt(np.average((values - truth) ** 2, weights=weights) / variance)


def attempt(seed, is_nonlinear=False):
    case = draw_case(seed, is_nonlinear)
    try:
        solution = radialis.solve(radialis.Problem(**case.keys))
    except radialis.ConvergenceError as error:
        return Outcome(case.kind, case.keys["tol"], message=str(error))
    probe_error = abs(solution.report["probe"] / known_answer(case, case.probe)[0] - 1)
    numbers = [(solution.errors["probe"], probe_error)]
    return Outcome(case.kind, solution.tol, [(solution.error, true_error(case, solution))], numbers)


if __name__ == "__main__":
    survey(attempt, *map(int, sys.argv[1:]))
