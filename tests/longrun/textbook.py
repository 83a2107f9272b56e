"""Classical steady answers with true singularities, thin gaps, layers, resonances and nonlinear laws."""

import math

import numpy as np
from scipy import special
from scipy.optimize import brentq

from .case import Case, pick, spread
from .drawing import EPS, Placement, draw_placement
from .narrow import classical, slab

_STRESS = "sym(grad(u))*2 + 2*nu/(1 - 2*nu)*div(u)*identity"  # for a shear modulus of 1


def eccentric_ring(rng):
    """Two circles at two potentials, in bipolar coordinates. The flow gathers in the gap."""
    place, gap = draw_placement(rng, 2), spread(rng, 1e-5, 0.1)
    radius = pick(rng, rng.uniform(0.1, 0.4), spread(rng, 1e-5, 0.1))
    centre = 1 - radius - gap
    root = math.sqrt(gap * (gap + 2 * radius) * (1 + centre - radius) * (1 + centre + radius))
    pole = 2 * centre / (1 + centre**2 - radius**2 + root)
    depth = math.asinh(root / (2 * radius))
    keys = {"domain": "body - core", "shapes": {"body": place.disk(0, 1), "core": place.disk(centre, radius)}}
    keys |= {"equations": "laplace(u) = 0", "boundary": {"core": "u = 2", "body": "u = 1"}}
    keys["report"] = {"flow": "integral(dn(u), core)"}
    foci = [place.focus(1, gap), place.focus(centre, 3 * radius)]
    case = classical(
        place, keys, lambda z: 1 + np.log(abs((1 - pole * z) / (z - pole))) / depth, -0.3, min(gap, radius), foci
    )
    case.numbers["flow"] = math.tau / depth
    return case


def crescent(rng):
    """Torsion of the shape between two circles that touch, so with two cusps: a quadratic, and Re(1/z) beside it."""
    place, radius = draw_placement(rng, 2), rng.uniform(0.2, 0.8)
    keys = {"domain": "body - core", "shapes": {"body": place.disk(1, 1), "core": place.disk(radius, radius)}}

    def truth(z):
        # In w = 1/z the shape is a strip, on whose sides |z|^2 has the Fourier transform pi exp(-a k)/a.
        w, (low, high), k = 1 / z[:, None], (0.5, 0.5 / radius), (np.arange(1500) + 0.5) * 0.04
        nodes, weights = np.polynomial.legendre.leggauss(12)
        k, weights = (k[::10, None] + 0.18 + 0.2 * nodes).ravel(), np.tile(0.2 * weights, 150)
        across, span = np.clip(w.real, low, high), high - low

        def side(level, distance):
            return (
                np.exp(-k * (level + distance)) * np.expm1(-2 * k * (span - distance)) / np.expm1(-2 * k * span) / level
            )

        harmonic = ((side(low, across - low) + side(high, high - across)) * np.cos(k * w.imag)) @ weights
        return np.where(abs(z) > 0.04, harmonic - abs(z) ** 2, _lubricated(z, radius)) / 4

    keys |= {"equations": "-L**2*laplace(u) = 1", "boundary": {"all": "u = 0"}}
    return classical(place, keys, truth, 1 + radius, 0.1, tightest=1e-7)


def _lubricated(z, radius):
    """Deep in the cusp, four times the answer is a parabola across the gap."""
    return 2 * (1 - abs(z - 1)) * (abs(z - radius) - radius)


def torsion(rng):
    """A rectangle, down to a thin strip, by its series."""
    place, thin = draw_placement(rng, 2), pick(rng, rng.uniform(0.2, 1), spread(rng, 1e-5, 0.2))
    odd = np.arange(1, 40_000, 2)

    def truth(z):
        k, found = odd * math.pi / 2 / thin, (thin**2 - z.imag**2) / 2
        for part in np.split(
            np.arange(len(k)), 4 ** np.arange(2, 8)
        ):  # only the points near an end need the later terms
            near = k[part[0]] * (1 - abs(z.real)) < 35
            x, y, own = abs(z.real[near, None]), z.imag[near, None], k[part]
            ends = np.exp(own * (x - 1)) * (1 + np.exp(-2 * own * x)) / (1 + np.exp(-2 * own))
            found[near] -= (ends * np.cos(own * y)) @ (2 * (-1.0) ** part / thin / own**3)
        return found

    keys = {"domain": place.rectangle(-1 - 1j * thin, 1 + 1j * thin), "equations": "-L**2*laplace(u) = 1"}
    keys |= {"boundary": {"all": "u = 0"}, "report": {"average": "mean(u)"}}
    case = classical(place, keys, truth, 0.3 + 0.2j * thin, thin, [place.focus(end, thin) for end in (-1, 1)])
    case.numbers["average"] = (
        thin**2 / 3 * (1 - 192 * thin / math.pi**5 * (np.tanh(odd * math.pi / 2 / thin) / odd**5.0).sum())
    )
    return case


def sector(place, angle):
    """The unit disk from the angle 0 to `angle`, whose straight sides are `first` and `last`."""
    far = 3 * np.exp(1j * np.linspace(0, angle, 6))
    names = ["first", *(f"far{k}" for k in range(5)), "last"]
    return f"rim & polygon([{', '.join(f'({place.at(z)})' for z in [0, *far])}], sides={names})"


def heated_sector(rng):
    """The arc is hot and the sides are cold or insulated, so the data jump, and the tip may be nearly a crack."""
    place, is_mixed = draw_placement(rng, 2), rng.random() < 0.5
    angle = pick(rng, rng.uniform(0.2, 6), math.tau - spread(rng, 1e-5, 0.1), math.pi)
    power = math.pi / angle / (1 + is_mixed)

    def truth(z):
        w = abs(z) ** power * np.exp(1j * power * (np.angle(z) % math.tau))
        return 1 + 2 / math.pi * np.angle((1 + w) / (1 - w))

    keys = {"domain": sector(place, angle), "shapes": {"rim": place.disk(0, 1)}, "equations": "laplace(u) = 0"}
    keys["boundary"] = {"rim": "u = 2", "first": "u = 1", "last": "dn(u) = 0" if is_mixed else "u = 1"}
    foci = [place.focus(z, 1e-3) for z in (0, 1, np.exp(1j * angle))]
    return classical(place, keys, truth, 0.5 * np.exp(0.4j * angle), min(math.tau - angle, 0.1), foci)


def charged_disk(rng):
    """A conducting disk on an insulating plane; the flux is infinite on its rim."""
    place, radius = Placement(draw_placement(rng, 2).scale, 0.0, 0j, 2, "rz"), spread(rng, 1e-5, 0.7)
    reach = f"(sqrt((X - {radius})**2 + Y**2) + sqrt((X + {radius})**2 + Y**2))"
    keys = {"domain": place.rectangle(0j, 1 + 1j), "coordinates": "axisymmetric", "equations": "laplace(u) = 0"}
    keys["parts"] = {"plate": f"Y == 0 and X < {radius}"}
    keys["boundary"] = {"plate": "u = 1", "bottom": "dn(u) = 0", "rest": "u = ue"}
    answer = f"atan2({2 * radius}, sqrt(abs({reach}**2 - {2 * radius}**2)))*2/pi"
    return classical(place, keys, answer, 0.3 + 0.3j, radius, [place.focus(radius, 0.01 * radius)])


def outflow_layer(rng):
    """Wind or reaction makes a layer at a wall, which plain data do not show."""
    place = draw_placement(rng, pick(rng, 1, 2))
    rate, wave = spread(rng, 10, 1e6 if place.dimension == 1 else 1e5), (place.dimension - 1) * math.pi / 2
    keys = {"domain": place.interval() if place.dimension == 1 else place.rectangle(-1 - 1j, 1 + 1j)}
    if rng.random() < 0.7:
        fast = rate / 2 + math.hypot(rate / 2, wave)
        slow, term = -(wave**2) / fast, f"{rate}*L**2*dot(grad(X), grad(u))"
    else:
        fast = math.hypot(rate, wave)
        slow, term = -fast, f"{rate}**2*u"
    keys["equations"], shape = f"-L**2*laplace(u) + {term} = 0", f"cos({wave}*Y)"
    first, second = np.linalg.solve([[1, math.exp(-2 * fast)], [math.exp(2 * slow), 1]], [1, 3])
    keys["boundary"] = {"left": f"u = {shape}", "right": f"u = 3*{shape}"} | ({"rest": "u = 0"} if wave else {})
    answer = f"({first}*exp({slow}*(X + 1)) + {second}*exp({fast}*(X - 1)))*{shape}"
    foci = [place.focus(end, 3 / rate, 1) for end in (-1, 1)]
    return classical(place, keys, answer, 1 - rng.uniform(0.1, 3) / rate, 1 / rate, foci)


def plume(rng):
    """A point source in a wind."""
    place, rate = draw_placement(rng, 2), spread(rng, 1, 300)
    keys = {"domain": place.rectangle(-0.5 - 0.6j, 1.5 + 0.7j), "boundary": {"all": "u = ue"}}
    keys["equations"] = f"-laplace(u) + {2 * rate}*dot(grad(X), grad(u)) = 2*pi*delta({place.at(0)})"
    answer = f"exp({rate}*X)*besselk(0, {rate}*sqrt(X**2 + Y**2))"
    return classical(place, keys, answer, 0.8, 1 / rate, [place.focus(0, 1e-2)])


def resonance(rng):
    """A wavenumber within 1e-7 to 1e-2 of a mode's, which the data may excite only faintly."""
    kind, detuning = pick(rng, "line", "disk", "box"), spread(rng, 1e-7, 1e-2) * pick(rng, -1, 1)
    place, number = draw_placement(rng, 1 if kind == "line" else 2), int(rng.integers(1, 6))
    faint = pick(rng, 1, spread(rng, 1e-6, 1))
    if kind == "line":
        k = number * math.pi * (1 + detuning)
        domain, value = place.interval(), f"1 + {faint}*X"
        answer = f"cos({k}*X)/{math.cos(k)} + {faint / math.sin(k)}*sin({k}*X)"
    elif kind == "disk":
        k, r = special.jn_zeros(1, number)[-1] * (1 + detuning), "sqrt(X**2 + Y**2)"
        domain, value = place.disk(0, 1), f"1 + {faint}*X"
        answer = f"besselj(0, {k}*{r})/{special.j0(k)} + {faint / special.j1(k)}*besselj(1, {k}*{r})*X/{r}"
    else:
        k = math.pi * math.hypot(number, 1 / 1.4) * (1 + detuning)
        along = math.sqrt(k**2 - (math.pi / 1.4) ** 2)
        domain, shape = place.rectangle(-1 - 0.7j, 1 + 0.7j), "cos(pi*Y/1.4)"
        value = f"cos({k}*(0.6*X + 0.8*Y)) + {faint}*X*{shape}"
        answer = f"cos({k}*(0.6*X + 0.8*Y)) + {faint / math.sin(along)}*sin({along}*X)*{shape}"
    keys = {"domain": domain, "equations": f"L**2*laplace(u) + {k}**2*u = 0", "boundary": {"all": f"u = {value}"}}
    return classical(place, keys, answer, 0.37, abs(detuning) / 4)


def nonlinear_law(rng):
    """Bratu's problem up to its fold, conductivities with a kink or a peak, Burgers' shock, a minimal surface."""
    kind = pick(rng, "bratu", "liouville", "kink", "latent", "shock", "scherk")
    place, smallest, foci = draw_placement(rng, 2 if kind in ("liouville", "scherk") else 1), 0.1, []
    domain, boundary = place.interval(), "u = ue"
    if kind == "bratu":
        b = 1.19967864 * (1 - (smallest := spread(rng, 1e-2, 0.9)))
        equation, boundary = f"L**2*laplace(u) + {2 * (b / math.cosh(b)) ** 2}*exp(u) = 0", "u = 0"
        answer = f"2*log({math.cosh(b)}/cosh({b}*X))"
    elif kind == "liouville":
        b = 1 - (smallest := spread(rng, 1e-2, 0.9))
        domain, equation = place.disk(0, 1), f"L**2*laplace(u) + {8 * b / (1 + b) ** 2}*exp(u) = 0"
        answer, boundary = f"2*log({1 + b}/(1 + {b}*(X**2 + Y**2)))", "u = 0"
    elif kind == "kink":
        b = spread(rng, 0.1, 30)
        equation, excess = f"div((1 + {b}*max(u - 0.3, 0))*grad(u)) = 0", "(X + 0.5)"
        answer = f"0.3 + 2*{excess}/(1 + sqrt(1 + {2 * b}*max({excess}, 0)))"
    elif kind == "latent":
        return _peaked_conductor(rng, place)
    elif kind == "shock":
        smallest = spread(rng, 1e-4, 0.3)
        domain, equation = place.interval(0, 1), f"{smallest}*L*laplace(u) = u*diff(u, x)"
        answer, foci = f"-tanh(X/{2 * smallest})", [place.focus(0, 5 * smallest)]
    else:
        b = rng.uniform(0.5, 1.45)
        domain, equation = place.rectangle(-1 - 1j, 1 + 1j), "div(grad(u)/sqrt(1 + L**2*dot(grad(u), grad(u)))) = 0"
        answer = f"log(cos({b}*Y)/cos({b}*X))/{b}"
    keys = {"domain": domain, "equations": equation, "boundary": {"all": boundary}}
    return classical(place, keys, answer, 0.37, smallest, foci)


def _peaked_conductor(rng, place):
    """The conductivity peaks in a narrow range of the field. Its integral over the field is linear in X."""
    width, area, middle = spread(rng, 1e-4, 0.1), spread(rng, 0.1, 10), rng.uniform(1.3, 1.7)

    def potential(u):
        return u + area * width * special.erf((u - middle) / width) * math.sqrt(math.pi) / 2

    def truth(z):
        wanted, low, step = np.interp(z.real, [-1, 1], potential(np.array([1.0, 2.0]))), np.ones(len(z)), 0.5
        for _ in range(54):
            low, step = low + step * (potential(low + step) <= wanted), step / 2
        return low

    keys = {"domain": place.interval(), "boundary": {"left": "u = 1", "right": "u = 2"}}
    keys["equations"] = f"div((1 + {area}*exp(-((u - {middle})/{width})**2))*grad(u)) = 0"
    return classical(place, keys, truth, 0.37, width)


def contact(rng):
    """Waves in a lossy, periodic slab, or conduction through a resistive contact."""
    place = draw_placement(rng, pick(rng, 1, 2), may_turn=False)
    (domain, walls), phase = slab(rng, place), rng.uniform(0, math.tau)
    if rng.random() < 0.5:
        terms = f"L**2*laplace(U) + {rng.normal(0, 3)}*L*diff(U, x) + {spread(rng, 0.1, 300)}*(1 + 0.1j)*U"
        keys = {"equations": " = ".join(terms.replace("U", own) for own in ("u", "ue")), "boundary": walls}
        answer = f"exp({rng.uniform(0.1, 3)}*cos(pi*X + {phase}))"
        return classical(place, keys | {"domain": domain, "periodic": [["left", "right"]]}, answer, 0.37)
    resistance, ratio, middle = spread(rng, 1e-5, 1e3), 10 ** rng.uniform(-6, 6), rng.uniform(-0.8, 0.8)
    part = place.interval(-2, middle) if place.dimension == 1 else place.rectangle(-2 - 2j, middle + 2j)
    keys = {"domain": domain, "equations": "div(k*grad(u)) = 0", "shapes": {"part": part}, "define": {"k": 1}}
    keys |= {"regions": {"part": {"k": ratio}}, "interfaces": {"part": f"{resistance}*L*k*dn(u) = jump(u)"}}
    keys["boundary"] = walls | {"left": "u = 1", "right": "u = 2"}
    total = (middle + 1) / ratio + resistance + 1 - middle
    answer = f"where(X < {middle}, 1 + (X + 1)/{ratio * total}, 2 - (1 - X)/{total})"
    return classical(place, keys, answer, 0.9, min(ratio, 1 / ratio))


def _elastic(place, keys, nu, displacement, smallest, foci):
    keys |= {"fields": {"u": "vector"}, "equations": "div(stress) = 0"}
    keys["define"] = place.coordinates() | {"nu": nu, "stress": _STRESS, "ue": f"L*({', '.join(displacement)})"}
    parts = [place.function(own) for own in displacement]
    fields = {"u": lambda points: place.scale * np.stack([part(points) for part in parts], axis=1)}
    return Case(keys, fields, foci=foci, blur=place.blur(smallest) / (1 - 2 * nu))


def kirsch(rng):
    """A free hole of any size in a stretched plate triples the stress."""
    place, a, nu = draw_placement(rng, 2, may_turn=False), spread(rng, 1e-5, 0.5), pick(rng, 0, 0.3, 0.49, 0.4999)
    r, kappa, theta = f"(sqrt(X**2 + Y**2)/{a})", 3 - 4 * nu, "atan2(Y, X)"
    displacement = [
        f"{a / 8}*({r}*{first}*{f}({theta}) + 2*({second}*{f}({theta}) + {f}(3*{theta}))/{r} - 2*{f}(3*{theta})/{r}**3)"
        for f, first, second in (("cos", kappa + 1, f"({1 + kappa})"), ("sin", f"({kappa - 3})", f"({1 - kappa})"))
    ]
    keys = {"domain": "body - hole", "shapes": {"body": place.rectangle(-1 - 0.8j, 1.2 + 1j), "hole": place.disk(0, a)}}
    keys["boundary"] = {"hole": "dot(stress, normal) = 0", "rest": "u = ue"}
    keys["report"] = {"peak": "maximum(stress[0, 0], hole)"}
    case = _elastic(place, keys, nu, displacement, a, [place.focus(0, 3 * a)])
    case.numbers["peak"] = 3.0
    return case


def williams(rng):
    """The opening mode of a notch with free faces, up to a crack."""
    place, nu = draw_placement(rng, 2, may_turn=False), pick(rng, 0, 0.3, 0.49)
    half = math.pi - (opening := pick(rng, rng.uniform(0.1, 1.2), spread(rng, 1e-5, 0.1)))
    mu = brentq(lambda mu: math.sin(2 * mu * half) + mu * math.sin(2 * half), 0.49, 0.99, xtol=1e-16)
    mix, kappa, theta = mu * math.cos(2 * half) + math.cos(2 * mu * half), 3 - 4 * nu, "atan2(Y, X)"
    displacement = [
        f"(X**2 + Y**2)**{mu / 2}*({kappa + sign * mix}*{f}({mu}*{theta}) + {-sign * mu}*{f}({mu - 2}*{theta}))"
        for f, sign in (("cos", 1), ("sin", -1))
    ]
    tips = [0, 3 * np.exp(1j * half), -4, 3 * np.exp(-1j * half)]
    keys = {"domain": "body - notch", "shapes": {"body": place.disk(0, 1)}}
    keys["shapes"]["notch"] = f"polygon([{', '.join(f'({place.at(z)})' for z in tips)}])"
    keys["boundary"] = {"notch": "dot(stress, normal) = 0", "body": "u = ue"}
    return _elastic(place, keys, nu, displacement, opening, [place.focus(0, 1e-3)])


def kovasznay(rng):
    """The wake of a grid, an exact flow with inertia."""
    place, reynolds = draw_placement(rng, 2, may_turn=False), spread(rng, 1, 60)
    rate = reynolds / 2 - math.hypot(reynolds / 2, math.tau)
    velocity = f"(1 - exp({rate}*X)*cos(2*pi*Y), {rate / math.tau}*exp({rate}*X)*sin(2*pi*Y))"
    keys = {"domain": place.rectangle(-0.2 - 0.5j, 1 + 0.5j), "fields": {"u": "vector", "p": "scalar"}}
    keys["equations"] = [f"dot(grad(u), u) + grad(p) = L*laplace(u)/{reynolds}", "div(u) = 0"]
    keys["define"] = place.coordinates() | {"ue": velocity, "pe": f"-exp({2 * rate}*X)/2"}
    keys |= {"boundary": {"all": "u = ue"}, "constraints": ["mean(p) = mean(pe)"]}
    return Case(keys, {"u": "ue", "p": "pe"}, blur=place.blur(), is_manufactured=True)


def loaded_plate(rng):
    """A clamped round plate under a force at any point, by Boggio's formula."""
    place, centre = draw_placement(rng, 2), rng.uniform(0, 0.9)
    keys = {"domain": place.disk(0, 1), "boundary": {"all": ["u = 0", "dn(u) = 0"]}}
    keys["equations"] = f"L**2*laplace(laplace(u)) = 16*pi*delta({place.at(centre)})"

    def truth(z):
        square = abs(z - centre) ** 2
        return square * np.log(square / abs(1 - centre * z) ** 2) + (1 - abs(z) ** 2) * (1 - centre**2)

    case = classical(place, keys, truth, 0.3j, 0.1)
    case.blur = max(case.blur, 100 * EPS)
    return case
