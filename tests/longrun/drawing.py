"""Random bodies and smooth formulas, in coordinates X, Y of size about 1 that are then turned, scaled and shifted."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from .case import Focus, pick, spread

EPS = np.finfo(float).eps
_NUMPY_NAMES = {name: getattr(np, name) for name in ("sin", "cos", "exp", "log", "sqrt", "tanh", "cosh", "where", "pi")}
_NUMPY_NAMES |= {"atan": np.arctan, "atan2": np.arctan2, "erf": special.erf, "erfc": special.erfc}
_NUMPY_NAMES |= {"besselj": special.jv, "besselk": special.kv, "expint": special.exp1, "max": np.maximum}


class Placement(NamedTuple):
    """Takes z = X + iY to the problem's coordinates. In space, Z is only scaled."""

    scale: float
    turn: float
    shift: complex
    dimension: int
    names: str = "xy"

    def __call__(self, z):
        return self.shift + self.scale * np.exp(1j * self.turn) * z

    def point(self, z, height=0.0):
        return np.array([self(z).real, self(z).imag, self.scale * height][: self.dimension])

    def at(self, z, height=0.0):
        return ", ".join(map(repr, self.point(z, height).tolist()))

    def local(self, points):
        across = points[:, 1] - self.shift.imag if self.dimension > 1 else 0
        return (points[:, 0] - self.shift.real + 1j * across) * np.exp(-1j * self.turn) / self.scale

    def coordinates(self):
        """The definitions of X, Y, Z and of the body's size L."""
        c, s = math.cos(self.turn), math.sin(self.turn)
        x, y = (
            f"({n} - {float(own)!r})" for n, own in zip(self.names, (self.shift.real, self.shift.imag), strict=True)
        )
        if self.dimension == 1:
            return {"L": self.scale, "X": f"{x}/L", "Y": 0, "Z": 0}
        height = "z/L" if self.dimension == 3 else 0
        return {"L": self.scale, "X": f"({c}*{x} + {s}*{y})/L", "Y": f"({c}*{y} - {s}*{x})/L", "Z": height}

    def function(self, formula):
        """A formula of X, Y, Z and t as a function of points, which NumPy and SciPy alone evaluate."""

        def values(points, t=0.0):
            z, height = self.local(points), points[:, 2] / self.scale if self.dimension == 3 else 0
            with np.errstate(all="ignore"):
                return eval(formula, _NUMPY_NAMES | {"X": z.real, "Y": z.imag, "Z": height, "t": t}) + 0 * z.real

        return values

    def focus(self, z, width, length=None, angle=0.0):
        """`width` lies along the direction `angle`, and `length` across it."""
        c, s = math.cos(self.turn + angle), math.sin(self.turn + angle)
        sides = np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]]) * [width, length or width, length or width]
        return Focus(self.point(z), self.scale * sides[: self.dimension, : self.dimension])

    def blur(self, smallest=1.0):
        """The rounding of a coordinate, relative to the smallest length."""
        return EPS * (1 + abs(self.shift) / self.scale) / smallest

    def interval(self, low=-1.0, high=1.0):
        return f"interval({self.at(low)}, {self.at(high)})"

    def disk(self, centre, radius):
        return f"disk({pair(self(centre))}, {self.scale * radius})"

    def rectangle(self, low, high):
        """Its sides are named as they lie in X and Y."""
        vertices = low, complex(high.real, low.imag), high, complex(low.real, high.imag)
        return f"polygon([{', '.join(pair(self(z)) for z in vertices)}], sides=['bottom', 'right', 'top', 'left'])"


class Outline(NamedTuple):
    shape: str
    corners: list  # (vertex, bisector into the domain, angle)
    holes: list  # (shape, centre, radius)
    smallest: float = 1.0  # the width of its thinnest gap or least hole


def draw_placement(rng, dimension, may_turn=True):
    scale = float(10.0 ** rng.choice([0, 0, -6, 6, rng.uniform(-3, 3)]))
    turn = float(rng.choice([0, rng.uniform(0, math.tau)])) * (dimension > 1 and may_turn)
    distance = rng.choice([0, 1, 30, spread(rng, 1e3, 1e6)], p=[0.4, 0.3, 0.18, 0.12])
    shift = scale * distance * complex(rng.normal(), rng.normal() * (dimension > 1))
    return Placement(scale, turn, shift, dimension)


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


def draw_outline(rng, place, with_corner):
    """A body that holds the disk of radius 0.3 about 0, and holes in that disk."""
    scale, turn = place.scale, place.turn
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
        holes.append((str(hole), centre, radius))
    return Outline(shape, corners, holes)


def draw_tight_outline(rng, place):
    """A body with a thin gap, a cusp, a slit or a tiny hole."""
    kind, gap = pick(rng, "tiny", "pair", "wall", "slit"), spread(rng, 1e-5, 1e-2)
    body, opening = draw_outline(rng, place, False), gap * (rng.random() < 0.7)
    if kind == "tiny":
        holes, opening = [(0.19 * np.exp(2j * np.pi * rng.random()), gap)], gap
    elif kind == "pair":
        holes = [(0.19 + 0.04j, 0.04), (0.19 - 1j * (opening + (radius := rng.uniform(0.01, 0.05))), radius)]
    else:
        box, corners = polygon(np.array([-1 - 0.7j, 1 - 0.7j, 1 + 0.7j, -1 + 0.7j]), place)
        if kind == "slit":
            slit = polygon(np.array([0.4, 1.5, 1.5 + 1j * gap, 0.4 + 1j * gap]) + 0.1j, place)[0]
            return Outline(f"{box} - {slit}", corners, [], gap)
        body, holes = Outline(box, corners, []), [(1 - opening - (radius := rng.uniform(0.05, 0.3)) + 0.2j, radius)]
    return body._replace(holes=[(place.disk(*hole), *hole) for hole in holes], smallest=opening or 1e-2)


def smooth_answer(rng, dimension):
    terms = []
    for _ in range(2):
        phase = f"{rng.normal(0, 2.5):.3f}*X + {rng.normal(0, 2.5) * (dimension - 1):.3f}*Y + {rng.normal():.3f}"
        terms.append(f"{rng.uniform(0.3, 1):.3f}*sin({phase})")
    return " + ".join([*terms, f"exp({rng.normal(0, 0.6):.3f}*X)*(1 + {rng.normal():.3f}*X*Y)"])


def squared_distance(centre):
    return f"((X - {float(centre.real)!r})**2 + (Y - {float(centre.imag)!r})**2)"


def draw_parts(rng, outline):
    """The keys of the domain, and the names of parts that cover its boundary."""
    shapes = {"body": outline.shape} | {f"hole{k}": hole for k, (hole, *_) in enumerate(outline.holes)}
    keys, parts = {"domain": " - ".join(shapes), "shapes": shapes}, [*list(shapes)[1:], "rest"]
    if rng.random() < 0.6:
        keys["parts"], parts = {"half": f"X + {rng.normal(0, 0.5):.3f}*Y > 0.4 or X > 0.31"}, ["half", *parts]
    return keys, parts
