"""Random bodies and smooth formulas, in coordinates X, Y of size about 1 that are then turned, scaled and shifted."""

import math
from typing import NamedTuple

import numpy as np


class Placement(NamedTuple):
    scale: float
    turn: float
    shift: complex
    dimension: int

    def __call__(self, z):
        return self.shift + self.scale * np.exp(1j * self.turn) * z

    def points(self, z):
        return np.stack([self(z).real, self(z).imag][: self.dimension], axis=1)

    def at(self, z):
        return ", ".join(map(repr, self.points(np.array([z]))[0].tolist()))

    def coordinates(self):
        """The definitions of X and Y."""
        c, s = math.cos(self.turn), math.sin(self.turn)
        x, y = f"(x - {float(self.shift.real)!r})", f"(y - {float(self.shift.imag)!r})"
        if self.dimension == 1:
            return {"X": f"{x}/{self.scale}", "Y": 0}
        return {"X": f"({c}*{x} + {s}*{y})/{self.scale}", "Y": f"({c}*{y} - {s}*{x})/{self.scale}"}


class Outline(NamedTuple):
    shape: str
    corners: list  # (vertex, bisector into the domain, angle)
    holes: list  # (shape, centre)


def draw_placement(rng, dimension):
    scale = float(10.0 ** rng.choice([0, 0, -6, 6, rng.uniform(-3, 3)]))
    turn = float(rng.choice([0, rng.uniform(0, math.tau)])) * (dimension - 1)
    shift = scale * rng.choice([0, 1, 30]) * complex(rng.normal(), rng.normal() * (dimension - 1))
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


def draw_parts(rng, outline):
    """The keys of the domain, and the names of parts that cover its boundary."""
    shapes = {"body": outline.shape} | {f"hole{k}": hole for k, (hole, _) in enumerate(outline.holes)}
    keys, parts = {"domain": " - ".join(shapes), "shapes": shapes}, [*list(shapes)[1:], "rest"]
    if rng.random() < 0.6:
        keys["parts"], parts = {"half": f"X + {rng.normal(0, 0.5):.3f}*Y > 0.4 or X > 0.31"}, ["half", *parts]
    return keys, parts
