"""The motions that a problem leaves free, such as a level or a rigid rotation, found among the low polynomials."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from radialis.approximation.tree import Node
from radialis.arrays import Array, Orders, Row
from radialis.geometry.faces import Seam
from radialis.geometry.pieces import interior_samples
from radialis.geometry.quadrature import gauss
from radialis.language.graph import FIELD, Jet
from radialis.network.lattice import lattice_indices
from radialis.problem.equations import Equation
from radialis.solver.equations.forms import Form
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.singular.free_corners import free_corners

_NULL = 1e-11
_ALONG = gauss(4)[0][None]


class Freedom(NamedTuple):
    """A free motion, known by a monomial in it. `constraint` would remove it."""

    component: int
    is_level: bool  # whether that monomial is a constant
    constraint: str


def freedoms(linear: LinearProblem, roots: Sequence[Node]) -> list[Freedom]:
    """Of pieces that are joined to each other."""
    structure = linear.structure
    walls = {linear.walls[label] for root in roots for label in root.piece.labels if not isinstance(label, Seam)}
    if linear.is_single and not linear.problem.equations[0].point_sources:
        is_held = any((0,) * linear.dimension in form.orders for form in (linear.interior, *filter(None, walls)))
        return [] if is_held else [_freedom(linear, Jet(0, (0,) * linear.dimension))]
    if set(structure.orders) == {2} and any(wall and _clamps(wall, structure.count) for wall in walls):
        return []
    monomials = [
        Jet(component, tuple(powers))
        for component, order in enumerate(structure.orders)
        for powers in lattice_indices(linear.dimension, max(order - 1, 0), False)[0].T.tolist()
    ]
    monomials.sort(key=lambda jet: sum(jet.orders))
    values, sizes = np.concatenate(list(_tests(linear, roots, monomials)), axis=2)
    for axis in (0, 1) * 4:  # so that units do not matter
        largest = sizes.real.max(axis=axis, keepdims=True)
        values, sizes = (own / np.where(largest > 0, largest, 1) for own in (values, sizes))
    motions, strengths, _ = np.linalg.svd(values, full_matrices=values.shape[1] < len(values))
    motions = motions[:, np.count_nonzero(strengths > _NULL) :]
    chosen: list[int] = []
    for number in range(len(monomials)):
        if np.linalg.matrix_rank(motions[[*chosen, number]], 1e-4) > len(chosen) if motions.size else False:
            chosen.append(number)
    return [_freedom(linear, monomials[number]) for number in chosen]


def _clamps(wall: Form, count: int) -> bool:
    """Whether each component has a condition that fixes it alone."""
    is_plain = wall.is_constant and not wall.order and [row for row, _ in wall.terms] == list(range(count))
    return is_plain and len({jet.component for _, jet in wall.terms if not jet.rate}) == count


def _freedom(linear: LinearProblem, monomial: Jet) -> Freedom:
    (component, powers, _), structure = monomial, linear.structure
    name, own = next((name, own) for name, own in structure.fields.items() if component in own)
    formula = structure.names[component]
    if any(powers):
        axes = [axis for axis, power in zip(linear.problem.scope.axes, powers, strict=True) for _ in range(power)]
        formula = f"curl({name})" if len(own) > 1 else f"diff({formula}, {', '.join(axes)})"
    return Freedom(component, not any(powers), f"mean({formula}) = 0")


def _tests(linear: LinearProblem, roots: Sequence[Node], monomials: list[Jet]) -> Iterator[Array]:
    """What the equations and conditions make of the monomials, and the size of the terms: (2, monomial, test)."""

    def applied(rows: Sequence[Row], points: Array) -> Array:
        return np.concatenate([_applied(linear, row, points, monomials) for row in rows], axis=2)

    inside = interior_samples((root.piece for root in roots), 5)[0]
    yield applied(linear.interior.rows(Sites(inside)), inside)
    faces, seams = defaultdict(list), defaultdict(list)
    for face in (face for root in roots for face in root.piece.faces):
        if isinstance(face.label, Seam):
            seams[face.label, face.span[0] < face.span[1]].append(face.locate(np.array([[0.5]])).points)
        elif wall := linear.walls[face.label]:
            faces[wall].append(face.locate(_ALONG if linear.dimension <= 3 else gauss(3 * len(monomials))[0][None]))
    for wall, samples in faces.items():
        points, _, normals = (np.concatenate(part, axis=-1) for part in zip(*samples, strict=True))
        yield applied(wall.rows(Sites(points, normals)), points)
    for seam in {face.label for face in linear.domain.faces if (face.label, True) in seams}:  # the periodic pairs
        first, second = (
            face.locate(abs(_ALONG - (face.span[0] < face.span[1]))).points
            for face in linear.domain.faces
            if face.label is seam
        )
        for component in range(linear.structure.count):
            value, image = (applied([{component: {(0,) * linear.dimension: 1.0}}], own) for own in (first, second))
            yield np.array([value[0] - image[0], value[1] + image[1]])
    vertices = {getattr(face, "start", None) for root in roots for face in root.piece.faces}
    for corner in (own for own in linear.domain.corners if own.point in vertices and 4 in linear.structure.orders):
        for free in free_corners(linear, corner):  # a twist would leave a force there
            sites, weights = free.rule(linear.frame.size)
            values, sizes = applied(free.form.rows(sites), sites.points)
            yield np.array([values @ weights.ravel(), sizes @ np.abs(weights.ravel())])[:, :, None]
    for equation in linear.problem.equations:
        for point, strength in equation.point_sources:
            if strength.uses & FIELD:  # a spring
                spring, at = (
                    Form([Equation(strength, "equations", equation.text)], linear.domain),
                    np.array(point)[:, None],
                )
                spring.iterate = getattr(linear.interior, "iterate", None)  # type: ignore[assignment]
                yield applied(spring.rows(Sites(linear.frame.to_local(at))), linear.frame.to_local(at))


def _applied(linear: LinearProblem, row: Row, points: Array, monomials: list[Jet]) -> Array:
    centre, halves = linear.domain.extent
    found = np.zeros((2, len(monomials), points.shape[1]), dtype=linear.dtype)
    for number, (component, powers, _) in enumerate(monomials):
        for orders, coefficient in row.get(component, {}).items():
            if factor := _falling(powers, orders, halves[:, 0]):
                offsets = ((points - centre) / halves) ** np.subtract(powers, orders)[:, None]
                found[0, number] += factor * coefficient * offsets.prod(axis=0)
                found[1, number] += factor * abs(coefficient)
    return found


def _falling(powers: Orders, orders: Orders, halves: Array) -> float:
    return math.prod(math.perm(p, k) / half**k for p, k, half in zip(powers, orders, halves, strict=True))
