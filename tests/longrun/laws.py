"""Random laws in random units: elastic bodies, flows, coupled scalars, plates and conductors.

A formula names a field as {u}, so that it can be written for the field, its known answer or their difference.
"""

from typing import NamedTuple

from .drawing import smooth_answer


class Law(NamedTuple):
    """`L` is the body's size, `m` the material's stiffness relative to the first, and `level` is 0 on the interface."""

    fields: dict
    operators: list  # the equations' left sides
    answers: dict  # they keep the fields and their fluxes continuous where `m` changes
    loads: list  # right sides that have no known answer
    conditions: dict  # by name, lists of left sides. "held" fixes the values.
    pulls: list  # smooth values for "held"
    numbers: list  # scalar formulas to report, with a derivative
    flux: str  # one through the boundary


def unit(rng):
    return float(10 ** rng.choice([0, rng.uniform(-9, 12)]))


def smooth(rng):
    return f"({smooth_answer(rng, 2)})"


def _vector_conditions(traction, spring):
    return {
        "held": ["{u}"],
        "free": [traction],
        "sprung": [f"{traction} + {spring}*{{u}}"],
        "sliding": ["dot({u}, normal)", f"dot({traction}, tangent)"],
    }


def elastic(rng, is_nonlinear):
    size, shear, nu = unit(rng), unit(rng), float(rng.choice([0, 0.3, 0.3, 0.45, 0.499, 0.49999]))
    strain = "sym(grad({u}))"
    stress = f"{2 * shear}*m*({strain} + {nu / (1 - 2 * nu)}*div({{u}})*identity)"
    if nu < 0.4 and rng.random() < 0.3:  # fibres
        fibre = f"({rng.normal():.3f}, {rng.normal():.3f})"
        stress = f"({stress} + {shear}*m*dot(dot({strain}, {fibre}), {fibre})*outer({fibre}, {fibre}))"
    bed = f" + {0.1 * shear / size**2}*dot({{u}}, {{u}})*{{u}}/L^2" * is_nonlinear
    answer = f"{size}*(L*curl(level^2*{smooth(rng)})/4 + {1 - 2 * nu}*level*({smooth(rng)}, {smooth(rng)}))/m"
    traction = f"dot({stress}, normal)"
    return Law(
        {"u": "vector"},
        [f"-div({stress}){bed}"],
        {"u": answer},
        [f"{size * shear}*({rng.normal():.3f}, {rng.normal():.3f})/L^2"],
        _vector_conditions(traction, f"{shear * 10 ** rng.uniform(-1, 2)}/L"),
        [f"{0.1 * size * (1 - 2 * nu)}*(X*Y, X)"],
        [f"({stress})[0, 0]", f"({stress})[0, 1]"],
        f"{traction}[0]",
    )


def flow(rng, is_nonlinear):
    speed, viscosity = unit(rng), unit(rng)
    stress = f"({2 * viscosity}*m*sym(grad({{u}})) - {{p}}*identity)"
    # Slow enough for the known answer to be the only root nearby.
    inertia = f" + {rng.uniform(0.2, 2) * viscosity / speed}*dot(grad({{u}}), {{u}})/L" * is_nonlinear
    pressure = f"{speed * viscosity * 10 ** rng.uniform(-2, 3)}*{smooth(rng)}/L"
    traction = f"dot({stress}, normal)"
    return Law(
        {"u": "vector", "p": "scalar"},
        [f"-div({stress}){inertia}", "div({u})"],
        {"u": f"{speed}*L*curl(level^2*{smooth(rng)})/(4*m)", "p": pressure},
        [f"{speed * viscosity}*({rng.normal(0, 3):.3f}*Y, {rng.normal(0, 3):.3f} + X)/L^2", "0"],
        _vector_conditions(traction, f"{viscosity * 10 ** rng.uniform(-1, 2)}/L"),
        ["0"],
        ["{p}", "curl({u})"],
        f"{traction}[1]",
    )


def coupled(rng, is_nonlinear):
    first, second, k, level = unit(rng), unit(rng), unit(rng), rng.choice([0, 300])
    a, b = f"({{u}}/{first} - {level})", f"({{v}}/{second})"
    cross, rate = rng.choice([0, rng.uniform(-0.7, 0.7)]), 10 ** rng.uniform(-1, 2)
    fluxes = [f"m*(grad({a}) + {cross}*grad({b}))", f"m*(grad({b}) + {cross}*grad({a}))"]
    rising = [f" + sinh({own}/4)/L^2" * is_nonlinear for own in (a, b)]
    across = [f"dot({flux}, normal)" for flux in fluxes]
    return Law(
        {"u": "scalar", "v": "scalar"},
        [f"{k}*(-div({fluxes[0]}) + {rate}*{b}/L^2{rising[0]})", f"-div({fluxes[1]}) - {rate}*{a}/L^2{rising[1]}"],
        {"u": f"{first}*({level} + level*{smooth(rng)}/m)", "v": f"{second}*level*{smooth(rng)}/m"},
        [f"{k}/L^2", "X/L^2"],
        {"held": [a, b], "free": across, "mixed": [a, across[1]], "sprung": [f"{across[0]} + {a}/L", b]},
        ["X*Y", "1"],
        ["diff({u}, x)", "diff({v}, y)"],
        across[1],
    )


def conductor(rng, is_nonlinear):
    size, k = unit(rng), unit(rng)
    flux = f"{k}*m*{f'(1 + ({{u}}/{size})^2/9)*' * is_nonlinear}grad({{u}})"
    across = f"dot({flux}, normal)"
    return Law(
        {"u": "scalar"},
        [f"-div({flux})"],
        {"u": f"{size}*level*{smooth(rng)}/m"},
        [f"{size * k}/L^2"],
        {"held": ["{u}"], "free": [across], "sprung": [f"{across} + {k * 10 ** rng.uniform(-1, 2)}*{{u}}/L"]},
        [f"{size}*X*Y"],
        [f"({flux})[0]"],
        across,
    )


def plate(rng, is_nonlinear):
    size, rigidity = unit(rng), unit(rng)
    moment = "(0.3*laplace({u}) + 0.7*dot(dot(grad(grad({u})), normal), normal))"
    tension = f" - {10 ** rng.uniform(0, 2)}*laplace({{u}})/L^2" * (rng.random() < 0.3)
    bed = f" + 10*{{u}}*({{u}}/{size})^2/L^4" * is_nonlinear
    return Law(
        {"u": "scalar"},
        [f"{rigidity}*(laplace(laplace({{u}})){tension}{bed})"],
        {"u": f"{size}*{smooth(rng)}"},
        [f"{100 * size * rigidity}/L^4"],
        {"held": ["{u}", "dn({u})"], "hinged": ["{u}", moment], "sprung": ["{u}", f"{moment} + 5*dn({{u}})/L"]},
        ["0", "0"],
        ["diff({u}, x)", "diff({u}, y, 2)"],
        "dn({u})",
    )


LAWS = [elastic, flow, coupled, plate, conductor]
