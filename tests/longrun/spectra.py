"""Eigenvalue problems with known values and modes."""

import math

import numpy as np
from scipy import special
from scipy.optimize import brentq

from .case import Case, pick, spread
from .drawing import draw_placement
from .textbook import sector

_MEMBRANE = "L**2*laplace(u) + lam*u = 0"
_SPARE = 6


def _roots(function, low, high, count=2000):
    grid = np.linspace(low, high, count)
    values = function(grid)
    return [brentq(function, *grid[k : k + 2], xtol=1e-15) for k in np.flatnonzero(values[:-1] * values[1:] < 0)]


def _spectrum(rng, place, keys, modes, smallest=1.0, foci=(), most=8):
    """`modes` pairs each value with a function of z."""
    count = int(rng.integers(1, most + 1))
    modes = sorted(modes, key=lambda mode: mode[0])[: count + _SPARE]
    keys = {"equations": _MEMBRANE, "boundary": {"all": "u = 0"}, "define": place.coordinates()} | keys
    keys["eigen"], keys["report"] = (
        {"value": "lam", "count": count},
        {f"lam{k}": f"eigenvalue({k + 1})" for k in range(count)},
    )
    numbers = {f"lam{k}": modes[k][0] for k in range(count)}
    modes = [(value, lambda points, shape=shape: shape(place.local(points))) for value, shape in modes]
    return Case(keys, {}, numbers, list(foci), modes, blur=place.blur(smallest))


def box(rng):
    """Nearly a square has close pairs, and so has a thin strip."""
    place = draw_placement(rng, 2)
    b = pick(rng, 1, 1 + spread(rng, 1e-8, 1e-2), rng.uniform(0.3, 1), spread(rng, 0.03, 0.3))

    def mode(m, n):
        return math.pi**2 * (m**2 + (n / b) ** 2), lambda z: np.sin(m * np.pi * z.real) * np.sin(n * np.pi * z.imag / b)

    modes = [mode(m, n) for m in range(1, 16) for n in range(1, 8)]
    return _spectrum(rng, place, {"domain": place.rectangle(0j, 1 + 1j * b)}, modes, b)


def round_membrane(rng):
    """A sector, whose tip is singular, or a ring with a hole of any size."""
    place, modes = draw_placement(rng, 2), []
    if rng.random() < 0.5:
        angle = pick(rng, rng.uniform(0.8, 6), math.tau - spread(rng, 1e-5, 0.1))
        for nu in np.arange(1, 15) * math.pi / angle:
            for k in _roots(lambda k, nu=nu: special.jv(nu, k), nu, nu + 25, 60):
                modes.append(
                    (k**2, lambda z, nu=nu, k=k: special.jv(nu, k * abs(z)) * np.sin(nu * (np.angle(z) % math.tau)))
                )
        keys = {"domain": sector(place, angle), "shapes": {"rim": place.disk(0, 1)}}
        return _spectrum(rng, place, keys, modes, min(math.tau - angle, 0.1), [place.focus(0, 1e-3)], 5)
    hole = spread(rng, 1e-5, 0.5)

    def radial(n, k, r):
        return special.jv(n, k * r) * special.yv(n, k * hole) - special.yv(n, k * r) * special.jv(n, k * hole)

    for n in range(8):
        for k in _roots(lambda k, n=n: radial(n, k, 1.0), 1, 20, 60):
            for wave in (np.cos, np.sin)[: 1 + (n > 0)]:
                size = math.hypot(special.yv(n, k * hole), 1)
                modes.append((k**2, lambda z, n=n, k=k, f=wave, s=size: radial(n, k, abs(z)) * f(n * np.angle(z)) / s))
    keys = {"domain": f"{place.disk(0, 1)} - {place.disk(0, hole)}"}
    return _spectrum(rng, place, keys, modes, hole, [place.focus(0, 3 * hole)], 5)


def loaded_string(rng):
    """A short stretch is heavy, soft or stiff, by up to 1e6. Each mode is carried across the three stretches."""
    place, width, middle = draw_placement(rng, 1), spread(rng, 1e-5, 0.1), rng.uniform(0.2, 0.8)
    factor = min(1 + spread(rng, 1e-3, 3) / width, 1e6)
    stiffness, density = pick(rng, (1, factor), (1 / factor, 1), (factor, 1))
    edges = 0, middle - width, middle + width, 1

    def carried(k, x):
        value, flux = 0 * k * x, 1 + 0 * k * x
        for start, end, (a, rho) in zip(edges, edges[1:], ((1, 1), (stiffness, density), (1, 1)), strict=False):
            phase, impedance = k * (rho / a) ** 0.5 * (np.clip(x, start, end) - start), k * (rho * a) ** 0.5
            c, s = np.cos(phase), np.sin(phase)
            value, flux = c * value + s * flux / impedance, c * flux - s * value * impedance
        return value

    modes = [(k**2, lambda z, k=k: carried(k, z.real)) for k in _roots(lambda k: carried(k, 1.0), 0.01, 50, 100_000)]
    a, rho = (f"where(abs(X - {middle}) < {width}, {own}, 1)" for own in (stiffness, density))
    keys = {"domain": place.interval(0, 1), "equations": f"L**2*div({a}*grad(u)) + lam*{rho}*u = 0"}
    return _spectrum(rng, place, keys, modes, width, [place.focus(middle, width)], 5)


def well(rng):
    """A harmonic well far narrower than the domain."""
    place, width, middle = draw_placement(rng, 1), spread(rng, 1e-4, 0.05), rng.uniform(-0.3, 0.3)

    def mode(n):
        return 2 * n + 1, lambda z: special.eval_hermite(n, s := (z.real - middle) / width) * np.exp(-(s**2) / 2)

    keys = {"domain": place.interval()}
    keys["equations"] = f"-{width}**2*L**2*laplace(u) + ((X - {middle})/{width})**2*u = lam*u"
    return _spectrum(rng, place, keys, [mode(n) for n in range(14)], width, [place.focus(middle, 5 * width)])


def drifting(rng):
    """A wind leans the modes, so that the problem is far from symmetric."""
    place, rate = draw_placement(rng, 1), spread(rng, 0.1, 10)

    def mode(n):
        return rate**2 + (n * math.pi) ** 2, lambda z: np.exp(rate * z.real) * np.sin(n * np.pi * z.real)

    keys = {"domain": place.interval(0, 1), "equations": f"-L**2*laplace(u) + {2 * rate}*L*diff(u, x) = lam*u"}
    return _spectrum(rng, place, keys, [mode(n) for n in range(1, 15)], math.exp(-rate))
