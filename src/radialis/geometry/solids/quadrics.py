"""Planes and quadrics through given points, and bodies that have them as a face."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry import shapes
from radialis.geometry.shapes import Shape
from radialis.geometry.solids import bodies
from radialis.geometry.solids.combining import shape_from
from radialis.geometry.solids.faceted import assembled
from radialis.geometry.solids.swept import axes_about
from radialis.geometry.solids.tools import unit


class Quadric(NamedTuple):
    """sum(strengths * (axes.T @ (x - centre))**2) = height: an ellipsoid, a cylinder, or if the height is 0 a cone."""

    centre: Array
    axes: Array
    strengths: Array  # only the last may be zero or negative
    height: float


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    centre: Array
    axes: Array
    radii: Array

    def project(self, points: Array) -> tuple[Array, Array]:
        """The foot is own / (1 + t / radii^2), where Newton's method finds t."""
        own, squares, t = self.axes.T @ (points - self.centre[:, None]), self.radii[:, None] ** 2, 0.0
        for _ in range(6):
            terms = squares * own**2 / (squares + t) ** 2
            t = t + (terms.sum(axis=0) - 1) / (2 * terms / (squares + t)).sum(axis=0)
        normals = self.axes @ (own / (squares + t))
        return points - t * normals, unit(normals.T).T

    def moved(self, turn: Array, shift: Array) -> "Ellipsoid":
        scale = np.linalg.norm(turn[0])
        return Ellipsoid(turn @ self.centre + shift, turn @ self.axes / scale, scale * self.radii)


def fitted(points: Array, middle: Array, scale: float, slack: float) -> Quadric | None:
    """Through points (axis, point) that were taken from `middle` and divided by `scale`."""
    rows = np.vstack([points, np.ones(points.shape[1])])
    i, j = np.triu_indices(4)
    _, sizes, vectors = np.linalg.svd((terms := rows[i] * rows[j]).T, full_matrices=False)
    if np.abs(vectors[-1] @ terms).max() * scale > slack or sizes[-2] < 1e-6 * sizes[0]:
        return None
    form = np.zeros((4, 4))
    form[i, j] = vectors[-1] / 2
    form = (form + form.T) * (1 if np.median(np.linalg.eigvalsh((form + form.T)[:3, :3])) > 0 else -1)
    strengths, axes = (own[..., ::-1] for own in np.linalg.eigh(form[:3, :3]))
    if strengths[1] < 1e-8 * np.abs(strengths).max() or not strengths[0] > 0:
        return None
    strengths[np.abs(strengths) < 1e-10 * strengths[0]] = 0
    pulls = axes.T @ form[:3, 3]
    centre = -pulls / np.where(strengths == 0, np.inf, strengths)
    height = float(strengths @ centre**2 - form[3, 3])
    is_equal = np.abs(np.diff(strengths)) < 1e-10 * strengths[0]
    if strengths[2] < 0:
        if abs(height) > 1e-10 or not is_equal[0]:
            return None
        height = 0.0
    elif height <= 0 or (strengths[2] == 0 and abs(pulls[2]) > 1e-10):
        return None
    centre = middle + scale * axes @ centre
    axes = np.where(np.abs(axes - axes.round()) < 1e-10, axes.round(), axes)
    if is_equal[0]:  # then the facets are those of a ball or a cylinder
        axes, strengths[1] = np.eye(3) if is_equal[1] else axes_about(axes[:, 2]), strengths[0]
    return Quadric(centre, axes * np.sign(np.linalg.det(axes)), strengths, height * scale**2)


def bounded_by(quadric: Quadric, middle: Array, reach: float) -> list[Shape]:
    """Bodies whose other faces are farther than `reach` from `middle`."""
    centre, axes, strengths, height = quadric
    length = reach + float(np.linalg.norm(middle - centre))
    if strengths[2] < 0:
        rim = length * np.sqrt(-strengths[2] / strengths[0])
        found = [bodies.revolve(shapes.polygon([0j, complex(rim, z), 1j * z])) for z in (length, -length)]
    elif strengths[2] == 0:
        found = [bodies.extrude(shapes.ellipse(0j, *np.sqrt(height / strengths[:2]).tolist()), -length, length)]
    elif np.ptp(radii := np.sqrt(height / strengths)) < 1e-10 * radii[0]:
        found = [bodies.ball((0, 0, 0), float(radii.mean()))]
    else:
        ball, surface = assembled(bodies.ball((0, 0, 0), 1.0).faces), Ellipsoid(np.zeros(3), np.eye(3), radii)
        points, slack = ball.points * radii, ball.slack * radii.max()
        stretched = ball.but(
            points=points, aims=points, normals=unit(ball.normals / radii), surfaces=[surface], slack=slack
        )
        found = [shape_from(stretched)]
    return [bodies.moved(shape, axes, [centre])[0] for shape in found]


def half_space(normal: Array, offset: float, middle: Array, reach: float) -> Shape:
    """A box that holds all within `reach` of `middle` for which normal . x < offset."""
    foot = middle + normal * (offset - normal @ middle)
    return bodies.moved(shapes.box((-reach, -reach, -2 * reach), (reach, reach, 0)), axes_about(normal), [foot])[0]
