"""Steady scalar problems made from random answers, on random shapes with random operators and conditions."""

import math
from typing import NamedTuple

import numpy as np

from .case import Case, pick, spread
from .drawing import (
    Outline,
    Placement,
    draw_outline,
    draw_parts,
    draw_placement,
    draw_tight_outline,
    pair,
    smooth_answer,
    squared_distance,
)


class Operator(NamedTuple):
    """Formulas of {0}."""

    inside: str
    flux: str = "dn({0})"
    has_constants: bool = True  # whether constants solve it
    has_waves: bool = False  # a nonlinear term could then give it several roots


LAPLACE = Operator("-laplace({0})")


def draw_operator(rng, place):
    kind = pick(rng, "laplace", "variable", "tensor", "reaction", "wind", "waves")
    is_plane = place.dimension == 2 and place.names == "xy"
    k = f"(2 + sin({rng.normal(0, 1.5):.3f}*X{'**2' * (place.names != 'xy')} + {rng.normal(0, 1.5):.3f}*Y))"
    if kind == "variable" or (kind == "tensor" and not is_plane):
        return Operator(f"-div({k}*grad({{0}})) + (1 + X**2)*({{0}})/L**2", f"{k}*dn({{0}})", False)
    if kind == "tensor":
        cross = f"{rng.uniform(-0.8, 0.8):.3f}"
        tensor = f"(({rng.choice([k, '3'])}, {cross}), ({cross}, 1))"
        return Operator(f"-div(dot({tensor}, grad({{0}})))", f"dot(dot({tensor}, grad({{0}})), normal)")
    axes = place.names[place.names != "xy" : place.dimension]
    extra = {
        "laplace": "",
        "reaction": f" + {spread(rng, 0.1, 1e3):.3f}*({{0}})/L**2",
        "waves": f" - {spread(rng, 1, 100 if place.dimension < 3 else 10):.3f}*({{0}})/L**2",
        "wind": "".join(f" + {rng.normal(0, 2):.3f}*diff({{0}}, {axis})/L" for axis in axes),
    }[kind]
    return Operator(LAPLACE.inside + extra, has_constants=kind in ("laplace", "wind"), has_waves=kind == "waves")


def manufactured(rng, place, keys, parts, answer, operator, is_sourceless=False, is_held=False):
    """The case in which `answer` solves `operator`, in random units. One in five gets a nonlinear term."""
    size, level = 10 ** pick(rng, 0, rng.uniform(-9, 9)), pick(rng, 0, 0, 50)
    answer, (inside, flux, has_constants, has_waves) = f"{size}*({answer} + {level})", operator
    if rng.random() < 0.2 and not has_waves:  # a rising term keeps the answer the only root
        inside += f" + {size}*sinh((({{0}})/{size} - {level})/4)/L**2"
        is_sourceless = has_constants = False
    keys["define"] = place.coordinates() | {"ue": answer}
    keys["equations"] = f"{inside.format('u')} = {0 if is_sourceless else inside.format('ue')}"
    conditions = {
        "value": "u = ue",
        "flux": f"{flux.format('u')} = {flux.format('ue')}",
        "robin": f"{flux.format('u - ue')} + {spread(rng, 0.1, 100):.3f}*(u - ue)/L = 0",
    }
    chosen = rng.choice(list(conditions), len(parts), p=[1, 0, 0] if is_held else [0.45, 0.3, 0.25])
    keys["boundary"] = {part: conditions[name] for part, name in zip(parts, chosen, strict=True)}
    if has_constants and set(chosen) == {"flux"}:
        keys["constraints"] = ["mean(u) = mean(ue)"]
    probe = complex(rng.uniform(0, 0.05), rng.uniform(-0.05, 0.05))
    keys["report"] = {"probe": f"at(u, {place.at(probe)})"}
    truth = place.function(answer)
    return Case(keys, {"u": truth}, {"probe": truth(place.point(probe)[None])[0]}, is_manufactured=True)


def _harmonic_answer(rng, outline):
    rate, outside = rng.uniform(0.5, 3), rng.uniform(1.9, 3) * np.exp(2j * np.pi * rng.random())
    terms = [f"exp({rate}*X)*cos({rate}*Y + {rng.normal():.3f})", f"log({squared_distance(outside)})"]
    for _, centre, radius in outline.holes:
        terms.append(f"{rng.normal(0, 0.3):.3f}*log({squared_distance(centre)})")
        terms.append(f"{rng.normal(0, 0.5) * radius}*(X - {float(centre.real)!r})/{squared_distance(centre)}")
    return " + ".join(terms)


def _corner_term(rng, place, outline):
    """Harmonic, with the corner's own exponent or with any. As for the others: its formula, focus and width."""
    vertex, bisector, angle = max(outline.corners, key=lambda corner: corner[2] + rng.random())
    exponent = max(pick(rng, math.pi / angle, math.pi / angle / 2, rng.uniform(0.5, 1.8)), 0.45)
    x, y, c, s = f"(X - {float(vertex.real)!r})", f"(Y - {float(vertex.imag)!r})", bisector.real, bisector.imag
    theta = f"atan2({c}*{y} - {s}*{x}, {c}*{x} + {s}*{y})"
    term = f"{squared_distance(vertex)}**{exponent / 2}*sin({exponent}*{theta} + {rng.normal():.3f})"
    return term, place.focus(vertex, 1e-3), 1.0


def _layer_term(rng, place):
    is_line = place.dimension == 1
    width, middle = spread(rng, 1e-5 if is_line else 1e-2, 0.1), round(rng.uniform(-0.3, 0.3), 3)
    angle = 0 if is_line else pick(rng, 0, rng.uniform(0, math.pi))
    term = f"{pick(rng, 'tanh', 'atan')}(({math.cos(angle)}*X + {math.sin(angle)}*Y - {middle})/{width})"
    return term, place.focus(middle * np.exp(1j * angle), 3 * width, 2, angle), width


def bump_term(rng, place, narrowest=1e-5):
    centre = complex(rng.uniform(-0.3, 0.3), rng.uniform(-0.3, 0.3) * (place.dimension > 1))
    if place.names != "xy":  # a ring keeps off the axis, and a spot lies on it
        centre = complex(pick(rng, 0, rng.uniform(0.25, 0.3)), centre.imag)
    width = spread(rng, narrowest, max(3e-2, 3 * narrowest))
    square = f"({squared_distance(centre)} + Z**2)/{width}**2"
    shape = pick(rng, f"exp(-{square})", f"exp(-{square})", f"1/(1 + {square})**2")
    return f"{spread(rng, 1, 10):.3f}*{shape}", place.focus(centre, 3 * width), width


def _plane(rng, kind):
    dimension = 1 if kind in ("smooth", "layer", "source") and rng.random() < 0.3 else 2
    place = draw_placement(rng, dimension)
    if dimension == 1:
        outline = Outline(place.interval(), [], [])
    elif kind == "gap" or (kind != "corner" and rng.random() < 0.1):
        outline = draw_tight_outline(rng, place)
    else:
        outline = draw_outline(rng, place, kind == "corner")
    is_harmonic = dimension == 2 and kind in ("smooth", "corner", "gap") and rng.random() < 0.45
    answer = _harmonic_answer(rng, outline) if is_harmonic else smooth_answer(rng, dimension)
    foci, smallest = [place.focus(centre, 3 * radius) for _, centre, radius in outline.holes], outline.smallest
    if kind in ("corner", "layer", "source"):
        terms = {"corner": lambda *both: _corner_term(*both, outline), "layer": _layer_term, "source": bump_term}
        term, focus, width = terms[kind](rng, place)
        answer, foci, smallest = f"{answer} + {term}", [*foci, focus], min(smallest, width)
    operator = LAPLACE if is_harmonic else draw_operator(rng, place)
    case = manufactured(rng, place, *draw_parts(rng, outline), answer, operator, is_harmonic)
    case.foci, case.blur = foci, place.blur(smallest)
    return case


def smooth(rng):
    return _plane(rng, "smooth")


def corner(rng):
    return _plane(rng, "corner")


def layer(rng):
    return _plane(rng, "layer")


def bump(rng):
    return _plane(rng, "source")


def tight(rng):
    return _plane(rng, "gap")


def windy(rng):
    """A smooth answer in a strong wind, on any shape. Values are held, since a flux upwind leaves it ill-posed."""
    place, peclet = draw_placement(rng, 2), spread(rng, 10, 1e5)
    wind = pick(rng, pair(np.exp(2j * np.pi * rng.random())), "(1.5 + sin(Y), 0.5*X)")
    operator = Operator(f"-laplace({{0}}) + {peclet}*dot({wind}, grad({{0}}))/L")
    keys, parts = draw_parts(rng, draw_outline(rng, place, False))
    case = manufactured(rng, place, keys, parts, smooth_answer(rng, 2), operator, is_held=True)
    case.blur = place.blur()
    return case


def combined(rng):
    """Features together: a tight shape, a narrow source, a pulse on a hole, a second material, and a strong wind."""
    place, has = draw_placement(rng, 2), rng.random(5) < 0.6
    outline = draw_tight_outline(rng, place) if has[0] else draw_outline(rng, place, False)
    keys, parts = draw_parts(rng, outline)
    answer, foci, smallest, level, ratio, wind = smooth_answer(rng, 2), [], outline.smallest, "1", 1.0, ""
    if has[1]:
        term, focus, width = bump_term(rng, place)
        answer, foci, smallest = f"{answer} + {term}", [focus], min(smallest, width)
    for _, centre, radius in [hole for hole in outline.holes if hole[0].startswith("disk")][: int(has[2])]:
        width, turn = spread(rng, min(1e-5, 0.3 * radius), 0.3 * radius), np.exp(2j * np.pi * rng.random())
        pole = centre + (radius - width) * turn
        answer += f" + {width}*(X - {float(pole.real)!r})/{squared_distance(pole)}"
        foci, smallest = [*foci, place.focus(pole, 3 * width)], min(smallest, width)
    if has[3]:
        level = pick(rng, f"({squared_distance(-0.2 + 0j)} - {rng.uniform(0.05, 0.3)}**2)", "(X + 0.23)")
        ratio = 10 ** pick(rng, -6, 6, rng.uniform(-6, 6))
    if has[4]:
        wind = f" + {spread(rng, 1, 1e4)}*dot({pair(np.exp(2j * np.pi * rng.random()))}, {{0}})/L"
    keys["define"] = place.coordinates() | {"k": f"where({level} < 0, {ratio}, 1)", "w": f"{level}*({answer})"}
    keys["equations"] = f"-div(k*grad(u)){wind.format('k*grad(u)')} = -laplace(w){wind.format('grad(w)')}"
    conditions = "u = w/k", "k*dn(u) = dn(w)", "L*k*dn(u) + k*u = L*dn(w) + w"
    keys["boundary"] = {part: conditions[0] if wind or part == "rest" else pick(rng, *conditions) for part in parts}
    keys["report"] = {"probe": f"at(u, {place.at(-0.02)})"}
    truth = place.function(f"{level}*({answer})/where({level} < 0, {ratio}, 1)")
    numbers = {"probe": truth(place.point(-0.02)[None])[0]}
    return Case(keys, {"u": truth}, numbers, foci, blur=place.blur(min(smallest, ratio, 1 / ratio)))


def axisymmetric(rng):
    scale = draw_placement(rng, 2).scale
    place = Placement(scale, 0.0, 1j * scale * pick(rng, 0, 1, 1e4), 2, "rz")
    can, gap = place.rectangle(-0.8j, rng.uniform(0.6, 1.5) + 1j), spread(rng, 1e-5, 0.1)
    body = pick(rng, can, f"{place.disk(0, 0.7)} & {can}", f"{can} - {place.rectangle(0.4 + 0.5j, 2 + 2j)}")
    hole = pick(rng, None, None, (0.45j, gap), (0.45, gap), (0.5j - 1j * gap, 0.2))
    outline = Outline(body, [], [(place.disk(*hole), *hole)] if hole else [])
    answer, foci, smallest = smooth_answer(rng, 2).replace("X", "(X**2)"), [], gap if hole else 1.0
    if rng.random() < 0.4:
        term, focus, width = bump_term(rng, place)
        answer, foci, smallest = f"{answer} + {term}", [focus], min(smallest, width)
    keys, parts = draw_parts(rng, outline)
    case = manufactured(rng, place, keys | {"coordinates": "axisymmetric"}, parts, answer, draw_operator(rng, place))
    case.foci, case.blur = foci, place.blur(smallest)
    return case


def solid(rng):
    place = draw_placement(rng, 3, may_turn=False)
    a, b, c = rng.uniform(0.6, 1.2, 3)
    c = pick(rng, c, c, spread(rng, 1e-3, 0.3))
    box = f"box(({place.at(-a - 1j * b, -c)}), ({place.at(a + 1j * b, c)}))"
    rod = f"cylinder(({place.at(0, -c)}), ({place.at(0, c)}), {place.scale * a})"
    body = pick(rng, box, box, rod, f"ball(({place.at(0)}), {place.scale * a})")
    answer = f"{smooth_answer(rng, 2)} + sin({rng.normal(0, 1.5):.3f}*Z + X)"
    kind, holes, foci, smallest = pick(rng, "plain", "plain", "hole", "bump"), [], [], 1.0
    if kind == "hole":
        smallest = spread(rng, 1e-5, min(0.1, c / 2))
        holes = [(f"ball(({place.at(0.3j)}), {place.scale * smallest})", 0.3j, smallest)]
        answer, foci = f"{answer} + {smallest}/sqrt({squared_distance(0.3j)} + Z**2)", [place.focus(0.3j, 3 * smallest)]
    elif kind == "bump":
        term, focus, smallest = bump_term(rng, place, 1e-2)
        answer, foci = f"{answer} + {term}", [focus]
    case = manufactured(rng, place, *draw_parts(rng, Outline(body, [], holes)), answer, draw_operator(rng, place))
    case.foci, case.blur, case.tightest = foci, place.blur(smallest), 1e-5 if kind == "plain" else 1e-3
    return case
