"""The coordinates that the solver works in: along the domain's main sides, and near its middle."""

import cmath
import math
from collections import defaultdict
from collections.abc import Sequence
from operator import sub
from typing import Any

import numpy as np

from radialis.arrays import Array, Operator, Orders
from radialis.geometry.contacts import welded
from radialis.geometry.curves import Ellipse, Line
from radialis.geometry.faces import bounds, precision, segment
from radialis.geometry.shapes import Shape, moved
from radialis.geometry.sheets import Side

_FAR = 20  # domain sizes from the origin


class Frame:
    """user = origin + axes @ local. Turning with the domain lets boxes follow its layers and thin walls."""

    def __init__(self, shape: Shape, pose: tuple[Array, Array] | None = None) -> None:
        """`pose` has the origin and the axes, if they are not to be chosen."""
        low, high = _bounds(shape)
        self.dimension = shape.dimension
        self.bounds = np.array([low, high])  # the lowest and the highest corner, in the user's coordinates
        self.low, self.high = self.bounds[0], self.bounds[1]
        self.size = float(max(map(sub, high, low)))
        self.precision = precision(low, high)
        self.rounding = 1e-13 * self.size + 1e-15 * float(max(map(abs, (*low, *high))))  # of a computed point
        reach = _FAR * self.size if shape.dimension <= 3 else math.inf
        self.origin = np.array([(a + b) / 2 if abs(a) > reach else 0.0 for a, b in zip(low, high, strict=True)])
        self.turn = _main_direction(shape.faces) if shape.dimension == 2 else 1
        self.axes = plain = np.eye(shape.dimension)
        if self.turn != 1:
            self.axes = np.array([[self.turn.real, -self.turn.imag], [self.turn.imag, self.turn.real]])
        self.file_precision = max(face.precision for face in shape.faces) if shape.dimension == 3 else 0.0
        self.precision = max(self.precision, self.file_precision)
        if shape.dimension == 3 and not all(isinstance(face, Side) for face in shape.faces):
            from radialis.geometry.solids.posing import main_axes

            self.axes = main_axes(shape.faces)
        if pose is not None:
            self.origin, self.axes = pose
            self.turn = complex(*self.axes[:, 0]) if shape.dimension == 2 else 1
        self.is_turned = self.axes.tolist() != plain.tolist()
        self.offset: float = max(map(abs, self.origin.tolist()))

    def placed(self, shape: Shape) -> list[Any]:
        """A shape's faces in this frame."""
        if self.dimension == 3 and (self.is_turned or self.offset):
            from radialis.geometry.solids import bodies

            return bodies.moved(shape, self.axes.T, [-self.origin @ self.axes], self.precision)[0].faces
        if self.dimension > 2:
            return shape.faces
        if self.offset:
            shape = moved(shape, 1, -complex(*self.origin))
        if self.is_turned:
            shape = moved(shape, self.turn.conjugate(), 0)
        if self.dimension == 1:
            return shape.faces
        edges = welded(shape.faces, self.precision)
        return [segment(e.start, e.end, e.label) if isinstance(e.curve, Line) else e for e in edges]

    def vectors_to_user(self, vectors: Any) -> Any:
        return _times(self.axes, vectors) if self.is_turned and vectors is not None else vectors

    def to_user(self, points: Array) -> Array:
        points = self.vectors_to_user(points)
        return (points.T + self.origin).T if self.offset else points

    def with_offsets(self, points: Array) -> Array:
        """In the user's coordinates, then as offsets from the origin: what recentred formulas take."""
        return np.concatenate([self.to_user(points), self.vectors_to_user(points)])

    def to_local(self, points: Array) -> Array:
        points = (points.T - self.origin).T if self.offset else points
        return _times(self.axes.T, points) if self.is_turned else points

    def derivative(self, orders: Orders) -> Operator:
        """A derivative along the user's axes, in terms of local ones."""
        if not self.is_turned:
            return {orders: 1.0}
        terms: Operator = {(0,) * self.dimension: 1.0}
        for axis in (axis for axis, order in enumerate(orders) for _ in range(order)):
            expanded: Operator = defaultdict(float)
            for known, weight in terms.items():
                for local, cosine in enumerate(self.axes[axis].tolist()):
                    expanded[tuple(order + (k == local) for k, order in enumerate(known))] += weight * cosine
            terms = expanded
        return dict(terms)

    def operator(self, operator: Operator) -> Operator:
        if not self.is_turned:
            return operator
        local: Operator = {}
        for orders, coefficient in operator.items():
            for term, weight in self.derivative(orders).items():
                local[term] = local.get(term, 0.0) + weight * coefficient
        return local


def _bounds(shape: Shape) -> tuple[Sequence[float], Sequence[float]]:
    if shape.dimension == 1:
        return [min(end.position for end in shape.faces)], [max(end.position for end in shape.faces)]
    if shape.dimension == 2:
        return bounds(shape.faces)
    return np.min([face.low for face in shape.faces], axis=0), np.max([face.high for face in shape.faces], axis=0)


def _times(matrix: Array, vectors: Array) -> Array:
    """The vectors have their axis first, and any shape after it."""
    return np.dot(matrix, np.reshape(vectors, (len(matrix), -1))).reshape(np.shape(vectors))


def _main_direction(edges: list[Any]) -> complex:
    """The direction, up to quarter turns, that most of the outline's length follows."""
    lengths: dict[int, float] = defaultdict(float)
    examples: dict[int, complex] = {}
    for edge in edges:
        length, curve = abs(edge.end - edge.start), edge.curve
        if isinstance(curve, Line):
            direction = edge.end - edge.start
        elif isinstance(curve, Ellipse) and not math.isclose(abs(curve.first), abs(curve.second)):
            direction, length = curve.first, length / 10
        else:
            continue
        angle = round(1e7 * ((cmath.phase(direction) + 1e-9) % (math.pi / 2)))
        lengths[angle] += length
        if abs(direction) > abs(examples.setdefault(angle, direction)):
            examples[angle] = direction
    lengths[0] *= 1.001  # a tie goes to the user's axes
    best = max(lengths, key=lengths.__getitem__)
    return examples[best] / abs(examples[best]) if best else 1
