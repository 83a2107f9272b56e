"""Problems in time: manufactured ones, and classical ones with clashes, pulses and fronts."""

import math

import numpy as np

from .case import Case, Number, pick, spread
from .drawing import draw_placement
from .narrow import profile

_HEAT = "diff(u, t) = L**2*laplace(u)"


def _timed(place, keys, truth, probe, smallest=1.0, **more):
    """`truth` is a formula, which is defined as ue, or a function of z and t."""
    keys["define"] = place.coordinates() | keys.get("define", {}) | ({"ue": truth} if isinstance(truth, str) else {})
    keys["report"] = {"probe": f"at(u, {place.at(probe)})"} | keys.get("report", {})
    field = place.function(truth) if isinstance(truth, str) else lambda points, t: truth(place.local(points), t)
    numbers = {"probe": field(place.point(probe)[None], keys["time"][1])[0]}
    more.setdefault("tightest", 1e-10 if place.dimension == 1 else 1e-6)
    return Case(keys, {"u": field}, numbers, blur=place.blur(smallest), **more)


def manufactured(rng):
    place, (a, b, c, phase) = draw_placement(rng, pick(rng, 1, 1, 2)), rng.uniform(-3, 3, 4)
    domain = place.interval(0, 1) if place.dimension == 1 else pick(rng, place.rectangle(0j, 1 + 1j), place.disk(0, 1))
    answer = pick(
        rng,
        f"sin({a}*X + {b}*Y + {c}*t + {phase})*exp({a / 6}*t)",
        f"tanh({2 + abs(a)}*(X + {b / 9}*Y - 0.2 - {abs(c) / 6}*t))",
        f"exp({a / 2}*X + {b / 3}*Y)/(1.2 + cos({c}*t + {phase}))",
    )
    is_wave, diffusivity = rng.random() < 0.3, spread(rng, 1e-2, 10)
    terms = [f"diff(U, t, 2) + {abs(a) * rng.integers(2)}*diff(U, t)" if is_wave else "diff(U, t)"]
    terms.append(f"L**2*div(-{diffusivity}*{pick(rng, '1', '(1 + X**2)', '(2 + sin(2*t))')}*grad(U))")
    terms.append(pick(rng, "0", f"{abs(b)}*U", "0.1*U**3", "sin(U)" if is_wave else f"{b / 3}*L*diff(U, x)"))
    sides = " + ".join(terms), pick(rng, "U", "dn(U)", "L*dn(U) + 2*U")
    equation, condition = (f"{own.replace('U', 'u')} = {own.replace('U', 'ue')}" for own in sides)
    keys = {"domain": domain, "equations": equation, "boundary": {"all": condition}, "time": [0, rng.uniform(0.3, 2)]}
    keys["initial"] = {"u": "ue"} | ({"diff(u, t)": "diff(ue, t)"} if is_wave else {})
    return _timed(place, keys, answer, 0.4 + 0.3j, is_manufactured=True)


def quench(rng):
    """The start clashes with the walls of a slab or a square. The answer is a sum of images."""
    place, end = draw_placement(rng, pick(rng, 1, 1, 1, 2)), spread(rng, 1e-3, 1)

    def slab(x):
        images = (f"{(-1) ** n}*erfc(({2 * n + 1} {sign} {x})/sqrt(4*t))" for n in range(7) for sign in "+-")
        return f"(1 - ({' + '.join(images)}))"

    level, is_line = pick(rng, 0, 300), place.dimension == 1
    keys = {"domain": place.interval() if is_line else place.rectangle(-1 - 1j, 1 + 1j), "equations": _HEAT}
    keys |= {"boundary": {"all": f"u = {level}"}, "initial": {"u": level + 1}, "time": [0, end]}
    truth = place.function(f"{level} + {slab('X')}*{1 if is_line else slab('Y')}")
    case = _timed(place, keys, lambda z, t: 0 * z.real, 1 - 0.5 * end**0.5, 1e-2, moments=[0.0101 * end])
    case.fields["u"], case.numbers["probe"] = truth, truth(place.point(1 - 0.5 * end**0.5)[None], end)[0]
    case.tightest = 1e-10 if is_line else 1e-4
    return case


def flash(rng):
    """A short pulse of heat, in a source or through a wall, whose energy stays."""
    place, width, moment = draw_placement(rng, 1), spread(rng, 1e-5, 3e-2), rng.uniform(0.2, 0.8)
    pulse, once, _ = profile(rng, f"(t - {moment})/{width}")
    strength, rate = spread(rng, 1e-4, 10), spread(rng, 0.1, 3)
    keys = {"domain": place.interval(0, 1), "time": [0, 1], "initial": {"u": "ue"}, "report": {"heat": "mean(u)"}}
    gain = f"{strength}*({once} + 0.5)"
    answer = f"1 + exp(-{rate}*t)*cos(pi*X) + {gain}"
    keys["equations"] = f"diff(u, t) = {rate / math.pi**2}*L**2*laplace(u) + {strength / width}*{pulse}"
    keys["boundary"] = {"all": "dn(u) = 0"}
    case = _timed(place, keys, answer, 0.3, width, moments=[moment + 2 * width])
    case.numbers["heat"] = case.fields["u"](place.point(0.5)[None], 1.0)[0]
    if rng.random() < 0.4:  # only the energy is known
        keys["equations"] = f"diff(u, t) = {rate}*L**2*laplace(u)"
        keys["boundary"] = {"left": "dn(u) = 0", "right": f"{rate}*L*dn(u) = {strength / width}*{pulse}"}
        case.fields, case.tightest = {}, 1e-6
        del case.numbers["probe"], keys["report"]["probe"]
    return case


def hot_spot(rng):
    """A narrow start spreads as the heat kernel."""
    place = draw_placement(rng, pick(rng, 1, 1, 1, 1, 2))
    width, centre = spread(rng, 1e-5 if place.dimension == 1 else 1e-2, 0.1), rng.uniform(-0.5, 0.5)
    spreading, strength, end = f"({width}**2 + 4*t)", spread(rng, 1e-3, 1), spread(rng, 1e-3, 0.3)
    spot = f"exp(-((X - {centre})**2 + Y**2)/{spreading})/{spreading}**{place.dimension / 2}"
    keys = {"domain": place.interval() if place.dimension == 1 else place.rectangle(-1 - 1j, 1 + 1j)}
    keys |= {"equations": _HEAT, "boundary": {"all": "u = ue"}, "initial": {"u": "ue"}, "time": [0, end]}
    answer, foci = f"2 + exp(-t)*sin(X) + {strength}*{spot}", [place.focus(centre, 3 * width)]
    return _timed(place, keys, answer, centre, width, foci=foci, tightest=1e-8 if place.dimension == 1 else 1e-3)


def front(rng):
    """The travelling waves of Burgers, Fisher, and Allen and Cahn."""
    place, width = draw_placement(rng, 1), spread(rng, 1e-2, 0.3)
    s = f"((X + 0.5 - t)/{width})"
    equation, answer = pick(
        rng,
        (f"diff(u, t) + L*u*diff(u, x) = {width / 2}*L**2*laplace(u)", f"1 - tanh({s})"),
        (f"diff(u, t) = {width / 5}*L**2*laplace(u) + {1.2 / width}*u*(1 - u)", f"1/(1 + exp({s}))**2"),
        (f"diff(u, t) = {2 * width}*L**2*laplace(u) + {4 / width}*u*(1 - u)*(u - 0.25)", f"(1 - tanh({s}/2))/2"),
    )
    keys = {"domain": place.interval(), "equations": equation, "boundary": {"all": "u = ue"}, "time": [0, 1]}
    keys |= {"initial": {"u": "ue"}, "report": {"arrival": f"when(at(u, {place.at(0)}) == {{}})"}}
    case = _timed(place, keys, answer, 0.5, width, tightest=1e-7)
    keys["report"]["arrival"] = keys["report"]["arrival"].format(case.fields["u"](place.point(0)[None], 0.5)[0])
    case.numbers["arrival"] = 0.5
    return case


def string(rng):
    """A pulse that runs both ways and comes back from fixed ends, or a standing wave over many periods."""
    place, width, end = draw_placement(rng, 1), spread(rng, 0.03, 0.12), rng.uniform(0.3, 3)
    keys = {"domain": place.interval(), "equations": "diff(u, t, 2) = L**2*laplace(u)", "boundary": {"all": "u = 0"}}
    if rng.random() < 0.5:
        images = [f"{(-1) ** abs(n)}*exp(-((X {sign} t + {2 * n})/{width})**2)" for n in range(-2, 3) for sign in "+-"]
        answer, probe = " + ".join(images), abs((end + 1) % 2 - 1)
    else:
        k, end, probe = int(rng.integers(1, 4)), 5 * end, 0.15
        answer = f"sin({k}*pi*X)*cos({k}*pi*t)"
        keys["report"] = {"total": "integral(u)"}
    keys |= {"initial": {"u": "ue", "diff(u, t)": 0}, "time": [0, end]}
    case = _timed(place, keys, answer, probe, width, tightest=1e-7)
    if "total" in keys["report"]:
        case.numbers["total"] = Number(0.0, 0.4 / math.pi * place.scale * abs(math.cos(k * math.pi * end)))
    return case


def exchange(rng):
    """Two species that diffuse and turn into each other, at rates that may be stiff."""
    place, rate, ratio = draw_placement(rng, pick(rng, 1, 1, 2)), spread(rng, 0.1, 1e6), spread(rng, 1e-3, 1)
    keys = {"domain": place.interval(0, math.pi) if place.dimension == 1 else place.rectangle(0j, math.pi + 1j)}
    keys |= {"fields": {"u": "scalar", "v": "scalar"}, "time": [0, 1], "define": place.coordinates()}
    keys["equations"] = [f"{_HEAT} + {rate}*(v - u)", f"diff(v, t) = {ratio}*L**2*laplace(v) + {rate}*(u - v)"]
    keys |= {"boundary": {"all": ["dn(u) = 0", "dn(v) = 0"]}, "initial": {"u": "cos(X)", "v": 0}}
    values, vectors = np.linalg.eigh([[-1 - rate, rate], [rate, -ratio - rate]])
    values[1] = (ratio + rate * (1 + ratio)) / values[0]  # from the determinant, which does not cancel

    def truth(k):
        return lambda points, t: np.cos(place.local(points).real) * (vectors[k] * vectors[0] @ np.exp(values * t))

    fields, tightest = {"u": truth(0), "v": truth(1)}, 1e-9 if place.dimension == 1 else 1e-6
    return Case(keys, fields, blur=place.blur(), tightest=tightest)
