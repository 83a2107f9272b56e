"""Where a formula of position is zero: points there, and the lines or ellipses that it is made of."""

import itertools
from typing import TYPE_CHECKING, NamedTuple, Union

import numpy as np

from radialis.arrays import Array
from radialis.geometry.curves import Ellipse
from radialis.geometry.domain import Domain
from radialis.geometry.quadrature import gauss
from radialis.language import graph
from radialis.language.calculus import derivative
from radialis.language.compiler import Program
from radialis.language.graph import Expr
from radialis.language.intervals import Bounds
from radialis.language.recentring import recentred

if TYPE_CHECKING:
    from radialis.geometry.solids.quadrics import Quadric

_BOXES = 400  # kept at each step of the search
_PAIRS = 64
_MOST_BRANCHES = 4  # of abs, min and max in one formula


class Plane(NamedTuple):
    """normal . point = offset, in the frame."""

    normal: Array
    offset: float


Figure = Union[Plane, Ellipse, "Quadric"]


def straddling(level: Expr, domain: Domain) -> tuple[Array, Array]:
    """Pairs of points in the domain's bounding box, a rounding apart, where `level` is positive and where it is not."""
    frame, program, bounds = domain.frame, Program([level]), Bounds([level], domain.frame.axes)
    corners = np.indices((2,) * domain.dimension).reshape(domain.dimension, 1, -1) - 0.5
    centres, halves = domain.extent
    found = [np.empty((2, domain.dimension, 0))]
    for _ in range(30):  # close in by bounds, since a small region slips between samples
        if not centres.size:
            break
        children = centres[:, :, None] + halves[:, :, None] * corners
        is_positive = program(frame.to_user(centres[:, :, None] + 2 * halves[:, :, None] * corners))[0] > 0
        mixed = np.flatnonzero(is_positive.any(axis=1) & ~is_positive.all(axis=1))
        sides = [
            centres[:, mixed] + 2 * halves * corners[:, 0, flags[mixed].argmax(axis=1)]
            for flags in (is_positive, ~is_positive)
        ]
        found.append(np.array(sides))
        centres, halves = children.reshape(len(centres), -1), halves / 2
        ((low, high),) = bounds(frame.to_user(centres), 1.001 * halves)  # or rounding may lose a zero on a side
        centres = centres[:, (low <= 0) & (high >= 0)]
        if centres.shape[1] > _BOXES and len(mixed) > _PAIRS:
            break
        centres = centres[:, :: centres.shape[1] // _BOXES + 1]
    first, second = np.concatenate(found, axis=2)
    if frame.offset:  # or the switch would be placed only to the rounding of far-off coordinates
        program = Program(recentred([level], frame.origin))
    for _ in range(54 if first.size else 0):
        middle = (first + second) / 2
        points = frame.with_offsets(middle) if frame.offset else frame.to_user(middle)
        is_positive = program(points)[0] > 0
        first, second = np.where(is_positive, middle, first), np.where(is_positive, second, middle)
    return first, second


def on_zero(level: Expr, domain: Domain) -> tuple[Array, Array]:
    """Points of the frame where `level` changes sign, and a unit normal at each."""
    if level.op == "region":
        samples = [face.locate(gauss(3)[0][None]) for face in level.value.faces]
        return np.hstack([sample.points for sample in samples]), np.hstack([sample.normals for sample in samples])
    points, frame = straddling(level, domain)[0], domain.frame
    slopes = Program([derivative(level, axis) for axis in range(domain.dimension)])(frame.to_user(points))
    normals = frame.axes.T @ np.array([slope + np.zeros(points.shape[1]) for slope in slopes])
    lengths = np.linalg.norm(normals, axis=0)
    is_clear = np.isfinite(lengths) & (lengths > 0)
    return points, np.where(is_clear, normals / np.where(is_clear, lengths, 1), domain.dimension**-0.5)


def zero_set(level: Expr, domain: Domain) -> list[Figure] | None:
    """Planes, ellipses and quadrics on which lie all the sign changes of `level`, or None if it has others."""
    found: list[Figure] = []
    for branch in _branches(level):
        if not branch.uses:
            continue
        points = straddling(branch, domain)[0]
        if domain.dimension == 1:
            places = np.sort(points[0])
            found += [
                Plane(np.ones(1), place) for place in places[np.diff(places, prepend=-np.inf) > domain.frame.precision]
            ]
        elif points.size:
            if (curve := _fitted(points, domain.frame.rounding)) is None:
                return None
            found.append(curve)
    return found


def _branches(level: Expr) -> list[Expr]:
    """The smooth formulas that `level` equals in turn."""
    forks = [node for node in graph.ordered([level], graph.POSITION) if node.op in ("abs", "min", "max")]
    if len(forks) > _MOST_BRANCHES:
        return [level]
    branches = []
    for choices in itertools.product((0, 1), repeat=len(forks)):
        new: dict[Expr, Expr] = {}
        for node in graph.ordered([level], graph.POSITION):
            arguments = [new.get(argument, argument) for argument in node.args]
            if node in forks:
                new[node] = (arguments + [-arguments[0]])[choices[forks.index(node)]]
            elif arguments:
                new[node] = graph.apply(node.op, *arguments)
        branches.append(new.get(level, level))
    return list(dict.fromkeys(branches))


def _fitted(points: Array, slack: float) -> Figure | None:
    """The line, plane, ellipse or quadric through all the points."""
    middle = points.mean(axis=1)
    scale = float(np.abs(points.T - middle).max())
    if points.shape[1] < 12 or not scale:
        return None
    points = (points.T - middle).T / scale
    normal = np.linalg.svd(points.T, full_matrices=False)[2][-1]
    if np.abs(normal @ points).max() * scale <= slack:
        return Plane(normal, float(normal @ middle))
    if len(points) > 2:
        from radialis.geometry.solids.quadrics import fitted

        return fitted(points, middle, scale, slack) if len(points) == 3 else None
    x, y = points
    terms = np.array([x * x, x * y, y * y, x, y, np.ones(len(x))]).T
    a, b, c, d, e, f = conic = np.linalg.svd(terms, full_matrices=False)[2][-1]
    form = np.array([[a, b / 2], [b / 2, c]])
    if np.abs(terms @ conic).max() * scale > slack or np.linalg.det(form) < 1e-8:
        return None
    centre = np.linalg.solve(form, [-d / 2, -e / 2])
    strengths, axes = np.linalg.eigh(form / (centre @ form @ centre - f))
    if strengths[1] - strengths[0] < 1e-12 * strengths[1]:
        axes = np.eye(2)
    direction, (first, second) = complex(*axes[:, 0]), (scale / np.sqrt(strengths)).tolist()
    return Ellipse(complex(*middle + scale * centre), direction * first, 1j * direction * second)
