"""Random shapes with point tests of their own, and accurate measures of pieces."""

import cmath
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from radialis.geometry.boundary import Boundary
from radialis.geometry.domain import Domain
from radialis.geometry.faces import Seam
from radialis.geometry.quadrature import gauss, tensor_gauss
from radialis.geometry.reading import ShapeReader
from radialis.geometry.regions import Regions


def domain_of(text, **shapes):
    """The domain, or None if it is empty."""
    shape = ShapeReader(shapes, {}).read(text)
    if not shape.faces:
        return None
    boundary = Boundary(shape)
    numbers = {tag: number for number, tag in enumerate(boundary.tags())}
    return Domain(
        boundary.frame,
        [face.relabelled(numbers[face.label]) for face in boundary.faces],
        {},
        0,
        Regions({}, shape, boundary.frame),
    )


def piece_area(piece):
    nodes, weights = tensor_gauss((300, 1)[: len(piece.low)])
    return float((piece.locate(nodes[:, None], np.arange(piece.cell_count)[:, None]).density @ weights).sum())


def area(domain):
    return sum(map(piece_area, domain.pieces)) if domain else 0.0


def length(faces):
    nodes, weights = gauss(40)
    return sum(face.locate(nodes[None]).density @ weights for face in faces if not isinstance(face.label, Seam))


def contains(domain, points):
    if not domain:
        return np.zeros(len(points), dtype=bool)
    local = domain.frame.to_local(np.array([points.real, points.imag]))
    return np.any([piece.contains(local, domain.frame.precision) for piece in domain.pieces], axis=0)


class Known(NamedTuple):
    text: str
    holds: Callable  # for complex points, before placing
    area: float


class Placing(NamedTuple):
    """z -> shift + scale * exp(i angle) * z"""

    scale: float = 1.0
    angle: float = 0.0
    shift: complex = 0j
    blur: Callable = float  # gives the error of each point, relative to the scale

    def __call__(self, z):
        return self.shift + cmath.rect(self.scale, self.angle) * z

    def point(self, z):
        z = self(z + complex(self.blur(), self.blur()))
        return f"({z.real!r}, {z.imag!r})"

    def polygon(self, vertices):
        def holds(z):
            winding = sum(np.angle((b - z) / (a - z)) for a, b in sides)
            return np.abs(winding) > math.pi

        sides = list(zip(vertices, [*vertices[1:], vertices[0]], strict=True))
        size = abs(sum((a.conjugate() * b).imag for a, b in sides)) / 2
        return Known(f"polygon([{', '.join(map(self.point, vertices))}])", holds, size)

    def disk(self, centre, radius):
        text = f"disk({self.point(centre)}, {radius * self.scale!r})"
        return Known(text, lambda z: abs(z - centre) < radius, math.pi * radius**2)

    def ellipse(self, centre, a, b):
        at = self.point(centre)
        text = f"rotate(ellipse({at}, ({a * self.scale!r}, {b * self.scale!r})), {self.angle!r}, about={at})"
        return Known(text, lambda z: np.hypot((z - centre).real / a, (z - centre).imag / b) < 1, math.pi * a * b)

    def flower(self, centre, radius, petals):
        r, turned = f"{radius * self.scale!r}*(1 + 0.25*cos({petals}*s))", f"s + {self.angle!r}"
        text = f"translate(curve(({r}*cos({turned}), {r}*sin({turned})), s, 0, 2*pi), {self.point(centre)})"
        return Known(
            text,
            lambda z: abs(z - centre) < radius * (1 + 0.25 * np.cos(petals * np.angle(z - centre))),
            math.pi * radius**2 * (1 + 0.25**2 / 2),
        )


def random_placing(random):
    scale = random.choice([1.0, 0.1, 1e-6, 1e6])
    angle = random.choice([0.0, 0.0, math.pi / 2, math.pi / 4, math.atan2(3, 4), random.uniform(0, 7)])
    shift, blur = scale * random.choice([0j, 0j, 0.3 - 0.7j, 1234.5 + 98765.4j]), random.choice([0, 0, 1e-15, 1e-12])
    return Placing(scale, angle, shift, lambda: random.uniform(-blur, blur))


def random_primitive(random, placing):
    """On a coarse grid, so that edges overlap, vertices coincide and curves touch."""
    corner, kind = complex(random.randint(-2, 2), random.randint(-2, 2)), random.random()
    a, b = random.randint(1, 3), random.randint(1, 3)
    if kind < 0.3:
        return placing.polygon([corner, corner + a, corner + a, corner + a + 1j * b, corner + 1j * b])
    if kind < 0.5:
        return placing.polygon([corner, corner + 1j * b + random.randint(-2, 2), corner + a])
    if kind < 0.85:
        return placing.disk(corner, random.choice([1, 1, 2, 3, 0.5, math.sqrt(2), math.sqrt(0.5), math.sqrt(5)]))
    if kind < 0.97:
        return placing.ellipse(corner, a, b)
    return placing.flower(corner, 0.8 * a, b + 2)


def random_shape(random, placing, count):
    shape = random_primitive(random, placing)
    for _ in range(count - 1):
        shape = joined(shape, random.choice("++--&"), random_primitive(random, placing))
    return shape


def joined(a, op, b):
    rule = {"+": np.logical_or, "&": np.logical_and, "-": np.greater}[op]
    return Known(f"({a.text}) {op} ({b.text})", lambda z: rule(a.holds(z), b.holds(z)), math.nan)
