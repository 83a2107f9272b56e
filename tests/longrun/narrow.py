"""Classical answers for narrow sources, barriers, boundary pulses and jumps of a coefficient.

Only the data show the feature: unlike a manufactured source, they have no tails that lead to it.
"""

import math

import numpy as np
from scipy import special
from scipy.optimize import brentq

from .case import Case, Number, pick, spread
from .drawing import draw_outline, draw_placement, squared_distance


def classical(place, keys, truth, probe, smallest=1.0, foci=(), tightest=1e-12):
    """`truth` is a formula, which is defined as ue, or a function of z. The field is reported at `probe`."""
    keys["define"] = place.coordinates() | keys.get("define", {}) | ({"ue": truth} if isinstance(truth, str) else {})
    keys["report"] = {"probe": f"at(u, {place.at(probe)})"} | keys.get("report", {})
    field = place.function(truth) if isinstance(truth, str) else lambda points: truth(place.local(points))
    numbers = {"probe": field(place.point(probe)[None])[0]}
    return Case(keys, {"u": field}, numbers, list(foci), blur=place.blur(smallest), tightest=tightest)


def profile(rng, argument):
    """A pulse of unit area in s = `argument`: its formula, and its first and second integrals as formulas of {s}."""
    pulse, once, twice = pick(
        rng,
        ("exp(-{s}**2)/sqrt(pi)", "erf({s})/2", "({s}*erf({s}) + exp(-{s}**2)/sqrt(pi))/2"),
        (
            "where(abs({s}) < 1, 0.5, 0)",
            "(abs({s} + 1) - abs({s} - 1))/4",
            "where(abs({s}) < 1, (1 + {s}**2)/4, abs({s})/2)",
        ),
        (
            "max(1 - abs({s}), 0)",
            "where(abs({s}) < 1, {s} - {s}*abs({s})/2, where({s} < 0, -0.5, 0.5))",
            "abs({s})/2 + max(1 - abs({s}), 0)**3/6",
        ),
        ("(1 - tanh({s})**2)/2", "tanh({s})/2", "(abs({s}) + log(1 + exp(-2*abs({s}))))/2"),
    )
    return [own.format(s=f"({argument})") for own in (pulse, once, twice)]


def slab(rng, place):
    """An interval, or a rectangle whose top and bottom are insulated."""
    if place.dimension == 1:
        return place.interval(), {}
    return place.rectangle(-1 - 0.3j, 1 + 1j * rng.uniform(0.1, 1)), {"top, bottom": "dn(u) = 0"}


def line_source(rng):
    place, width, middle = draw_placement(rng, pick(rng, 1, 1, 2)), spread(rng, 1e-5, 3e-2), rng.uniform(-0.8, 0.8)
    pulse, _, twice = profile(rng, f"(X - {middle})/{width}")
    (domain, walls), strength = slab(rng, place), spread(rng, 1e-4, 10)
    keys = {"domain": domain, "equations": f"-L**2*laplace(u) = sin(X) + {strength / width}*{pulse}"}
    keys["boundary"] = walls | {"left": "u = ue", "right": pick(rng, "u = ue", "dn(u) = dn(ue)")}
    answer = f"2 + sin(X) - {strength * width}*({twice})"
    return classical(place, keys, answer, rng.uniform(-1, 1), width, [place.focus(middle, 3 * width, 2)])


def spot_source(rng):
    """A Gaussian, a disk or a point, on any shape."""
    place, width, strength = draw_placement(rng, 2), spread(rng, 1e-5, 3e-2), spread(rng, 1e-4, 3)
    centre = complex(*rng.uniform(-0.15, 0.15, 2))
    q = f"({squared_distance(centre)}/{width}**2)"
    source, potential = pick(
        rng,
        (f"exp(-{q})", f"log({q}) + expint({q})"),
        (f"where({q} < 1, 1, 0)", f"where({q} < 1, {q} - 1, log({q}))"),
        (f"2*max(1 - {q}, 0)", f"where({q} < 1, 2*{q} - {q}**2/2 - 1.5, log({q}))"),
        (f"1/(1 + {q})**2", f"log(1 + {q})"),
        (f"pi*{width}**2*L**2*delta({place.at(centre)})", f"log({q})"),
    )
    keys = {"domain": draw_outline(rng, place, False).shape, "boundary": {"all": "u = ue"}}
    keys["equations"] = f"-L**2*laplace(u) = sin(X) + {strength / width**2}*{source}"
    answer = f"sin(X) + X*Y - {strength / 4}*({potential})"
    return classical(place, keys, answer, 0.25, width, [place.focus(centre, 3 * width)])


def barrier(rng):
    """A thin layer that resists the flow, across a slab or round a ring."""
    width, middle, is_ring = spread(rng, 1e-5, 3e-2), rng.uniform(-0.4, 0.4), rng.random() < 0.2
    place = draw_placement(rng, 2 if is_ring else pick(rng, 1, 1, 2))
    resistance = min(spread(rng, 1e-3, 100), 1e6 * width)
    if is_ring:
        inner, outer = math.exp(middle - 0.5) - width, math.exp(middle - 0.5) + width
        keys = {"domain": "body - core", "shapes": {"body": place.disk(0, 1), "core": place.disk(0, 0.2)}}
        keys["shapes"]["coat"] = f"{place.disk(0, outer)} - {place.disk(0, inner)}"
        keys |= {"define": {"k": 1}, "regions": {"coat": {"k": width / resistance}}}
        keys |= {"equations": "div(k*grad(u)) = 0", "boundary": {"core": "u = 1", "body": "u = 2"}}

        def path(z):
            return np.log(abs(z) / 0.2) + (resistance / width - 1) * np.log(np.clip(abs(z), inner, outer) / inner)

        return classical(place, keys, lambda z: 1 + path(z) / path(1.0), 0.3, width)
    pulse, once, _ = profile(rng, f"(X - {middle})/{width}")
    (domain, walls), path = slab(rng, place), place.function(f"X + {resistance}*({once})")
    low, high = path(np.array([place.point(-1), place.point(1)]))
    keys = {"domain": domain, "equations": f"div(grad(u)/(1 + {resistance / width}*{pulse})) = 0"}
    keys |= {"boundary": walls | {"left": "u = 1", "right": "u = 2"}, "report": {"slope": "mean(L*dn(u), right)"}}
    answer = f"1 + (X + {resistance}*({once}) - {low})/{high - low}"
    case = classical(place, keys, answer, rng.uniform(-1, 1), width, [place.focus(middle, 3 * width, 2)])
    case.numbers["slope"] = 1 / (high - low)
    return case


def wall_pulse(rng):
    """A pulse of the value or the flux on a straight side, with the half plane's answer."""
    place, width, middle = draw_placement(rng, 2), spread(rng, 1e-5, 3e-2), rng.uniform(-0.8, 0.8)
    s, height, strength = f"((X - {middle})/{width})", f"(abs(Y)/{width})", spread(rng, 1e-3, 1)
    angles = [f"atan2({height}, {s} {sign} 1)" for sign in "-+"]
    logs = [f"({s} {sign} 1)*log(({s} {sign} 1)**2 + {height}**2)/2" for sign in "-+"]
    hat, lorentz = f"where(abs({s}) < 1, 1, 0)", f"1/(1 + {s}**2)"
    condition, answer = pick(
        rng,
        (f"u = 2 + sin(X) + {{0}}*{hat}", f"({angles[0]} - {angles[1]})/pi"),
        (f"u = 2 + sin(X) + {{0}}*{lorentz}", f"(1 + {height})/({s}**2 + (1 + {height})**2)"),
        (
            f"L*dn(u) = sin(X) + {{0}}*{hat}/{width}",
            f"({logs[0]} - {logs[1]} - {height}*({angles[0]} - {angles[1]}))/pi",
        ),
        (f"L*dn(u) = sin(X) + {{0}}*{lorentz}/{width}", f"-log({s}**2 + (1 + {height})**2)/2"),
    )
    strength /= width ** pick(rng, 0, 1) if condition.startswith("u") else 1
    keys = {"domain": place.rectangle(-1 + 0j, 1 + 1j), "equations": "laplace(u) = 0"}
    keys["boundary"] = {"bottom": condition.format(strength), "rest": "u = ue"}
    answer, foci = f"2 + sin(X)*exp(-Y) + {strength}*({answer})", [place.focus(middle, 3 * width)]
    return classical(place, keys, answer, 0.3j, width, foci)


def rim_pulse(rng):
    """A Gaussian of the angle on a circle. In -i log z the answer is Faddeeva's function and its periodic images."""
    place, width, middle = draw_placement(rng, 2), spread(rng, 1e-5, 3e-2), rng.uniform(-2.5, 2.5)
    strength = spread(rng, 1e-3, 1) / width ** pick(rng, 0, 1)

    def truth(z):
        zeta = -1j * np.log(z * np.exp(-1j * middle))
        images = (zeta + math.tau * np.arange(-30, 31)[:, None]) / width
        tails = 1j / math.sqrt(math.pi) / images  # these converge slowly, but sum to a cotangent
        pulse = (special.wofz(images) - tails).sum(axis=0) + 0.5j * width / math.sqrt(math.pi) / np.tan(zeta / 2)
        return 2 + z.real + strength * pulse.real

    keys = {"domain": place.disk(0, 1), "equations": "laplace(u) = 0"}
    keys["boundary"] = {"all": f"u = 2 + X + {strength}*exp(-((atan2(Y, X) - {middle})/{width})**2)"}
    return classical(place, keys, truth, 0.3j, width, [place.focus(np.exp(1j * middle), 3 * width)])


def inclusion(rng):
    """A disk of another material in a uniform field, of any size and contrast."""
    place, radius = draw_placement(rng, 2), spread(rng, 1e-5, 0.25) if rng.random() < 0.5 else 0.25
    ratio, q = 10 ** pick(rng, -6, 6, rng.uniform(-6, 6)), f"((X**2 + Y**2)/{radius}**2)"
    keys = {"domain": draw_outline(rng, place, False).shape, "equations": "div(k*grad(u)) = 0"}
    keys["boundary"] = {"all": pick(rng, "u = ue", "L*dn(u - ue) + u - ue = 0")}
    keys["report"] = {"slope": f"at(L*norm(grad(u)), {place.at(0.3 * radius)})"}
    if rng.random() < 0.5:
        keys |= {"shapes": {"spot": place.disk(0, radius)}, "regions": {"spot": {"k": ratio}}, "define": {"k": 1}}
    else:
        keys["define"] = {"k": f"where({q} < 1, {ratio}, 1)"}
    answer = f"1 + X*where({q} < 1, {2 / (1 + ratio)}, 1 + {(1 - ratio) / (1 + ratio)}/{q})"
    case = classical(place, keys, answer, 0.28, radius / max(ratio, 1), [place.focus(0, 3 * radius)])
    case.numbers["slope"] = 2 / (1 + ratio)
    return case


def laminate(rng):
    """Layers with a uniform source. The flux is linear, so the answer is a sum of integrals."""
    place, count = draw_placement(rng, pick(rng, 1, 2)), rng.integers(2, 6)
    edges = np.array([-1, *np.sort(rng.uniform(-0.9, 0.9, count - 1)), 1])
    ks, (domain, walls) = 10.0 ** rng.choice([0, 6, rng.uniform(0, 6)], count), slab(rng, place)
    k = repr(float(ks[-1]))
    for edge, own in zip(edges[-2:0:-1], ks[-2::-1], strict=True):
        k = f"where(X < {edge}, {own}, {k})"

    def moment(z, power):
        reach = np.clip(np.asarray(z).real[..., None], edges[:-1], edges[1:])
        return ((reach**power - edges[:-1] ** power) / power / ks).sum(axis=-1)

    flux = -1.0 if (is_free := rng.random() < 0.5) else -moment(1.0, 2) / moment(1.0, 1)
    keys = {"domain": domain, "equations": "-L**2*div(k*grad(u)) = 1", "define": {"k": k}}
    keys["boundary"] = walls | {"left": "u = 0", "right": "dn(u) = 0" if is_free else "u = 0"}
    keys["report"] = {"flow": "mean(L*k*dn(u), left)"}
    case = classical(
        place, keys, lambda z: -moment(z, 2) - flux * moment(z, 1), rng.uniform(-1, 1), min(np.diff(edges))
    )
    case.numbers["flow"], case.blur = Number(flux - 1), max(case.blur, 2e-16 * ks.max() / ks.min())
    return case


def wedge_of_material(rng):
    """A sector of another material has a true singularity at its tip: r^mu, with mu from a transcendental equation."""
    place, half, ratio = draw_placement(rng, 2), rng.uniform(0.3, 1.2), 10 ** pick(rng, -6, 6, rng.uniform(-6, 6))
    rest, parity = math.pi - half, "cos" if ratio > 1 else "sin"
    weights = (ratio, 1) if ratio > 1 else (1, ratio)

    def balance(mu):
        return weights[0] * np.sin(mu * half) * np.cos(mu * rest) + weights[1] * np.cos(mu * half) * np.sin(mu * rest)

    mu, wave = brentq(balance, 0.3, 1.0, xtol=1e-16), getattr(math, parity)
    inner, outer = wave(mu * rest), wave(mu * half)
    angular = (
        f"where(abs(atan2(Y, X)) < {half}, {inner}*{parity}({mu}*atan2(Y, X)), {outer}*{parity}({mu}*atan2(Y, -X)))"
    )
    tips = [0, 9 * np.exp(-1j * half), 20, 9 * np.exp(1j * half)]
    keys = {"domain": pick(rng, place.disk(0, 1), place.rectangle(-1 - 0.8j, 0.9 + 1j)), "boundary": {"all": "u = ue"}}
    keys["shapes"] = {"sector": f"polygon([{', '.join(f'({place.at(z)})' for z in tips)}])"}
    keys |= {"equations": "div(k*grad(u)) = 0", "define": {"k": 1}, "regions": {"sector": {"k": ratio}}}
    answer = f"1 + (X**2 + Y**2)**{mu / 2}*{angular}"
    return classical(place, keys, answer, 0.2 + 0.4j, 0.1, [place.focus(0, 1e-3)])
