"""Random problems made from random known answers.

Each is drawn in coordinates X, Y of size about 1, then turned, scaled and shifted. The answer is evaluated by
NumPy alone. Run this file to solve many and print the spread of estimate over true error:

    uv run python tests/solver/manufactured.py COUNT FIRST_SEED
"""

import math
import sys
import time
from typing import NamedTuple

import numpy as np

import radialis

NUMPY_NAMES = {name: getattr(np, name) for name in ("sin", "cos", "exp", "log", "sqrt", "tanh")}
NUMPY_NAMES |= {"atan": np.arctan, "atan2": np.arctan2}
ROUNDING = 1e-12  # true errors below this are the known answer's own rounding


class Outline(NamedTuple):
    shape: str
    corners: list  # (vertex, bisector into the domain, angle)
    holes: list  # (shape, centre)


class Case(NamedTuple):
    kind: str
    keys: dict
    answer: str  # in X and Y
    to_user: object
    focus: tuple | None  # the centre and radius of a small feature
    probe: np.ndarray


class Outcome(NamedTuple):
    kind: str
    tol: float
    estimate: float = math.nan
    error: float = math.nan
    probe_estimate: float = math.nan
    probe_error: float = math.nan
    message: str = ""


def pair(z):
    return f"({float(z.real)!r}, {float(z.imag)!r})"


def polygon(vertices, place):
    corners = []
    for before, vertex, after in zip(np.roll(vertices, 1), vertices, np.roll(vertices, -1), strict=True):
        angle = np.angle((before - vertex) / (after - vertex)) % math.tau
        corners.append((vertex, (after - vertex) / abs(after - vertex) * np.exp(0.5j * angle), angle))
    return f"polygon([{', '.join(pair(place(vertex)) for vertex in vertices)}])", corners


def star(rng, count, least):
    angles = (np.arange(count) + rng.uniform(-0.2, 0.2, count)) * math.tau / count
    return rng.uniform(least, 1.2, count) * np.exp(1j * angles)


def draw_outline(rng, place, scale, turn, with_corner):
    """A body that holds the disk of radius 0.3 about 0, and holes in that disk."""
    kind = rng.choice(
        ["rectangle", "star", "notched", "ellipse", "flower", "lens", "bitten"][: 3 if with_corner else 7]
    )
    a, b = rng.uniform(0.5, 1.2, 2)
    box = np.array([-a - 1j * b, a - 1j * b, a + 1j * b, -a + 1j * b])
    corners = []
    if kind == "rectangle":
        shape, corners = polygon(box, place)
    elif kind == "star":
        count = rng.integers(3, 10)
        shape, corners = polygon(star(rng, count, 1.1 if count == 3 else 0.55), place)
    elif kind == "notched":
        x, y = rng.uniform(0.25, 0.4, 2)
        shape, corners = polygon(np.array([*box[:2], a + 1j * y, x + 1j * y, x + 1j * b, box[3]]), place)
    elif kind == "ellipse":
        shape = f"rotate(ellipse({pair(place(0))}, {pair(scale * (a + 1j * b))}), {turn}, about={pair(place(0))})"
    elif kind == "flower":
        radius = f"{scale}*(0.8 + {rng.uniform(0.05, 0.3)}*cos({rng.integers(2, 7)}*s + {turn}))"
        shape = f"translate(curve(({radius}*cos(s), {radius}*sin(s)), s, 0, 2*pi), {pair(place(0))})"
    elif kind == "lens":
        disks = [f"disk({pair(place(side * 0.5 * a))}, {scale * rng.uniform(0.95, 1.1)})" for side in (-1, 1)]
        shape = f" {rng.choice(['+', '&'])} ".join(disks)
    else:
        shape = f"{polygon(box, place)[0]} - disk({pair(place(a + 0.4j * b))}, {scale * rng.uniform(0.1, a - 0.33)})"
    holes = []
    for k in range(rng.choice([0, 0, 1, 1, 2, 3])):
        centre, radius = 0.19 * np.exp(2j * np.pi * (k / 3 + rng.uniform(0, 0.04))), 0.1 * 10 ** rng.uniform(-1, 0)
        hole = rng.choice(
            [
                f"disk({pair(place(centre))}, {scale * radius})",
                f"ellipse({pair(place(centre))}, {pair(scale * radius * (1 + 1j * rng.uniform(0.3, 1)))})",
                polygon(centre + 0.8 * radius * star(rng, rng.integers(3, 5), 1.0), place)[0],
            ],
            p=[0.6, 0.2, 0.2],
        )
        holes.append((str(hole), centre))
    return Outline(shape, corners, holes)


def smooth_answer(rng, dimension):
    terms = []
    for _ in range(2):
        phase = f"{rng.normal(0, 2.5):.3f}*X + {rng.normal(0, 2.5) * (dimension - 1):.3f}*Y + {rng.normal():.3f}"
        terms.append(f"{rng.uniform(0.3, 1):.3f}*sin({phase})")
    return " + ".join([*terms, f"exp({rng.normal(0, 0.6):.3f}*X)*(1 + {rng.normal():.3f}*X*Y)"])


def squared_distance(centre):
    return f"((X - {float(centre.real)!r})**2 + (Y - {float(centre.imag)!r})**2)"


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
    scale = float(10.0 ** rng.choice([0, 0, -6, 6, rng.uniform(-3, 3)]))
    turn = float(rng.choice([0, rng.uniform(0, math.tau)])) * (dimension - 1)
    shift = scale * rng.choice([0, 1, 30]) * complex(rng.normal(), rng.normal() * (dimension - 1))

    def place(z):
        return shift + scale * np.exp(1j * turn) * z

    c, s, x, y = math.cos(turn), math.sin(turn), f"(x - {float(shift.real)!r})", f"(y - {float(shift.imag)!r})"
    define = {"X": f"({c}*{x} + {s}*{y})/{scale}", "Y": f"({c}*{y} - {s}*{x})/{scale}"}
    if dimension == 1:
        define, outline = {"X": f"{x}/{scale}", "Y": 0}, Outline(f"interval({place(-1).real}, {place(1).real})", [], [])
    else:
        outline = draw_outline(rng, place, scale, turn, kind == "corner")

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
    shapes = {"body": outline.shape} | {f"hole{k}": hole for k, (hole, _) in enumerate(outline.holes)}
    keys = {"domain": " - ".join(shapes), "shapes": shapes, "define": define | {"ue": answer}}
    keys["equations"] = f"{operator.format('u')} = {0 if is_harmonic else operator.format('ue')}"
    parts = [*list(shapes)[1:], "rest"]
    if rng.random() < 0.6:
        keys["parts"], parts = {"half": f"X + {rng.normal(0, 0.5):.3f}*Y > 0.4 or X > 0.31"}, ["half", *parts]
    conditions = {
        "value": "u = ue",
        "flux": f"{flux.format('u')} = {flux.format('ue')}",
        "robin": f"{flux.format('u - ue')} + {10 ** rng.uniform(-1, 2):.3f}*(u - ue)/{scale} = 0",
    }
    chosen = rng.choice(list(conditions), len(parts), p=[0.45, 0.3, 0.25])
    keys["boundary"] = {part: conditions[name] for part, name in zip(parts, chosen, strict=True)}
    probe = complex(*rng.uniform(-0.05, 0.05, 2) * [1, dimension - 1])
    at = pair(place(probe))[1:-1] if dimension == 2 else place(probe).real
    keys["report"] = {"probe": f"at(u, {at})"}
    if has_constants and set(chosen) == {"flux"}:
        keys["constraints"] = ["mean(u) = mean(ue)"]
    keys["tol"] = float(10 ** -rng.uniform(2, 7 if kind in ("corner", "layer") else 9))

    def to_user(z):
        return np.stack([place(z).real, place(z).imag][:dimension], axis=1)

    return Case(str(kind), keys, answer, to_user, focus, np.array([probe]))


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
    values = solution.evaluate("u", case.to_user(z))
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
    return Outcome(
        case.kind, solution.tol, solution.error, true_error(case, solution), solution.errors["probe"], probe_error
    )


def main(count, first=0):
    start = time.perf_counter()
    outcomes = [attempt(seed) for seed in range(first, first + count)]
    solved = [outcome for outcome in outcomes if not outcome.message]
    wrong = sum(not max(outcome.error, outcome.probe_error) <= outcome.tol for outcome in solved)
    print(f"{len(solved)} of {count} solved, {wrong} above tol, in {time.perf_counter() - start:.0f} s")
    print("estimate / true error: count, least, 1%, 10%, median, 90%, 99%")
    groups = {
        kind: [(o.estimate, o.error) for o in solved if o.kind == kind] for kind in sorted({o.kind for o in solved})
    }
    groups["all fields"] = [(o.estimate, o.error) for o in solved]
    groups["point values"] = [(o.probe_estimate, o.probe_error) for o in solved]
    for name, pairs in groups.items():
        ratios = [estimate / error for estimate, error in pairs if error > ROUNDING]
        print(f"{name:13}{len(ratios):5}", *(f"{q:8.3g}" for q in np.percentile(ratios, [0, 1, 10, 50, 90, 99])))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
