"""Constants to recover, from constraints or from exact readings."""

import math

import numpy as np

from .case import Case, pick, spread
from .drawing import draw_placement


def _recovery(rng, place, keys, answer, constants, probes, smallest=1.0):
    """The guesses are off by up to a factor of five. There is one probe for each constant."""
    truth, end = place.function(answer), keys["time"][1] if "time" in keys else 0.0
    keys["define"] = place.coordinates() | keys.get("define", {}) | {"ue": answer}
    keys["unknowns"] = {name: value * spread(rng, 0.2, 5) for name, value in constants.items()}
    tightest = 1e-10 if place.dimension == 1 and not end else 1e-7
    case = Case(keys, {"u": truth}, dict(constants), blur=100 * place.blur(smallest), tightest=tightest)
    if rng.random() < 0.6:
        values, when = truth(np.array([place.point(z) for z in probes]), end), f", t={end}" * bool(end)
        keys["constraints"] = [f"at(u, {place.at(z)}{when}) = {value}" for z, value in zip(probes, values, strict=True)]
    else:
        points = np.array([place.point(z * factor) for z in probes for factor in np.linspace(0.7, 1, 6)])
        case.readings = dict(zip("xy", points.T, strict=False)) | {"u": truth(points, end)}
    return case


def fin(rng):
    """A fin's loss, which may confine it to a thin layer, and the flux at its root."""
    place, rate, flux = draw_placement(rng, 1), spread(rng, 0.5, 1e3), spread(rng, 1e-3, 1e3)
    keys = {"domain": place.interval(0, 1), "equations": "L**2*laplace(u) = h*u"}
    keys["boundary"] = {"left": "L*dn(u) = q", "right": "dn(u) = 0"}
    answer = f"{flux / rate / -math.expm1(-2 * rate)}*(exp(-{rate}*X) + exp({rate}*(X - 2)))"
    probes = [0.1 / max(rate, 1), 1 / max(rate, 1)]
    case = _recovery(rng, place, keys, answer, {"h": rate**2, "q": flux}, probes, 1 / max(rate, 1))
    case.foci = [place.focus(0, 3 / rate)]
    return case


def buried_disk(rng):
    """The conductivity of an inclusion, from outside it."""
    place, radius, ratio = draw_placement(rng, 2), spread(rng, 0.03, 0.4), spread(rng, 0.03, 30)
    keys = {"domain": place.rectangle(-1 - 1j, 1 + 0.8j), "equations": "div(k*grad(u)) = 0", "define": {"k": 1}}
    keys |= {
        "shapes": {"spot": place.disk(0, radius)},
        "regions": {"spot": {"k": "inner"}},
        "boundary": {"all": "u = ue"},
    }
    q = f"((X**2 + Y**2)/{radius}**2)"
    answer = f"1 + X*where({q} < 1, {2 / (1 + ratio)}, 1 + {(1 - ratio) / (1 + ratio)}/{q})"
    return _recovery(rng, place, keys, answer, {"inner": ratio}, [1.6 * radius], radius**2 / max(ratio, 1 / ratio))


def faint_source(rng):
    """The strength of a narrow source."""
    place, width, strength = draw_placement(rng, 1), spread(rng, 1e-5, 0.1), spread(rng, 1e-2, 10)
    s = f"((X - {rng.uniform(-0.5, 0.5)})/{width})"
    keys = {"domain": place.interval(), "boundary": {"all": "u = ue"}}
    keys["equations"] = f"-L**2*laplace(u) = sin(X) + q*exp(-{s}**2)/{width * math.sqrt(math.pi)}"
    answer = f"2 + sin(X) - {strength * width / 2}*({s}*erf({s}) + exp(-{s}**2)/sqrt(pi))"
    return _recovery(rng, place, keys, answer, {"q": strength}, [0.3], width)


def hot_wire(rng):
    """The slope of a conductivity that depends on the field."""
    place, slope = draw_placement(rng, 1), spread(rng, 0.1, 10)
    keys = {"domain": place.interval(), "equations": "-L**2*div((1 + b*u)*grad(u)) = 2", "boundary": {"all": "u = 0"}}
    answer = f"2*(1 - X**2)/(1 + sqrt(1 + {2 * slope}*(1 - X**2)))"
    return _recovery(rng, place, keys, answer, {"b": slope}, [pick(rng, 0.1, 0.6)], 0.1)


def cooling(rng):
    """A diffusivity, from one later time."""
    place, rate = draw_placement(rng, 1), spread(rng, 0.1, 2)
    keys = {"domain": place.interval(0, math.pi), "equations": "diff(u, t) = a*L**2*laplace(u)", "time": [0, 1]}
    keys |= {"boundary": {"all": "u = 0"}, "initial": {"u": "sin(X) + 0.2*sin(2*X)"}}
    answer = f"exp(-{rate}*t)*sin(X) + 0.2*exp(-{4 * rate}*t)*sin(2*X)"
    return _recovery(rng, place, keys, answer, {"a": rate}, [1.2], 0.1)
