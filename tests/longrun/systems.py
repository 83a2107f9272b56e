"""Random systems, with nonlinear terms and two materials."""

import re
from functools import partial

import numpy as np

from .case import Case, pick
from .drawing import draw_outline, draw_parts, draw_placement, pair, polygon, squared_distance
from .errors import measured
from .laws import LAWS, conductor, flow, plate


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


def known(rng):
    return _draw(rng, True)


def loaded(rng):
    """Plain loads, which make corners and junctions singular. No answer is known."""
    return _draw(rng, False)


def _draw(rng, is_known):
    draw_law, is_nonlinear = pick(rng, *LAWS), bool(rng.random() < 0.3)
    law, place = draw_law(rng, is_nonlinear), draw_placement(rng, 2)
    outline = draw_outline(rng, place, False)
    keys, parts = draw_parts(rng, outline._replace(holes=outline.holes[: 1 + is_known]))
    keys |= {"fields": law.fields, "define": place.coordinates() | {"m": 1, "level": 1}}
    has_two = draw_law is conductor or (draw_law is not plate and rng.random() < 0.3)
    if has_two:
        keys["shapes"]["second"], keys["define"]["level"] = draw_second_material(rng, place, is_known)
        keys["regions"] = {"second": {"m": float(10 ** rng.uniform(-0.5 if is_nonlinear else -2, 2))}}

    chosen = dict(zip(parts, rng.choice(list(law.conditions), len(parts)), strict=True))
    # With inertia, a flow that is open nearly all round has several roots.
    if not {"held", "sprung"} & set(chosen.values()) or (draw_law is flow and is_nonlinear):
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
    if not is_known:
        return Case(keys, tightest=1e-3, blur=place.blur())
    numbers = {name: partial(measured, m, written(f, law.fields, "e"), more) for name, (m, f, more) in reports.items()}
    fields = {name: f"{name}e" for name in law.fields}
    return Case(keys, fields, numbers, tightest=1e-8, blur=place.blur(), is_manufactured=True)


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
