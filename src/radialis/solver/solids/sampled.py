"""One patch on a whole body, fitted by least squares. That needs no exact rule, so its degree may be high."""

from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array, unit_orders
from radialis.geometry.faces import Seam
from radialis.geometry.quadrature import Sample
from radialis.geometry.sheets import Side
from radialis.geometry.solids.rules import thinned
from radialis.network.family import Family, Network
from radialis.network.lattice import Lattice
from radialis.network.multipoles import Multipoles
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.fitting.layout import Layout
from radialis.solver.solids.normal import cheapest_fit

LEAST_DEGREE = 9
_MOST_CAVITIES = 4
_ON_CAVITY = 1.6  # times as many as on a side
_DENSITY = 3.0  # nodes for each polynomial on a face that is as large as a side of the patch's box


class Sphere(NamedTuple):
    centre: Array
    radius: float


def is_sampled(linear: LinearProblem, piece: Any, degree: int) -> bool:
    """Waves and modes need the symmetry of weak rows."""
    return not linear.is_weak or (degree >= LEAST_DEGREE and not linear.rates and _is_lone(piece))


def _is_lone(piece: Any) -> bool:
    return not any(isinstance(label, Seam) for label in piece.labels)


class SampledLayout(Layout):
    def __init__(self, linear: LinearProblem, piece: Any, degree: int) -> None:
        centre, halves = np.add(piece.low, piece.high) / 2, np.subtract(piece.high, piece.low) / 2
        self._cavities = cavities = _cavities(piece)
        families: list[Family] = [Lattice(halves.tolist(), degree - drop) for drop in linear.drops]
        for sphere in cavities.values():
            poles = Multipoles(sphere.centre - centre, sphere.radius, degree, is_biharmonic=not linear.is_single)
            families += [poles] * len(linear.drops)
        components = [number % len(linear.drops) for number in range(len(families))]
        super().__init__(piece, Network(families, components), degree, degree + 1)
        whole = [index for index in cavities if not len(piece.faces[index].hull.facets.curved_edges)]
        # Rates and seams bring many right sides, and the neurons in a part of a sphere are nearly dependent.
        if not linear.rates and _is_lone(piece) and len(whole) == len(cavities):
            self.fit_kind = cheapest_fit
        side, samples = 4 * float(np.sort(halves)[1:].prod()), {}
        for index, face in enumerate(piece.faces):
            if isinstance(face, Side):
                samples[index] = face.rule(2 * degree + 2, (2 * halves).tolist())
                continue
            share = _ON_CAVITY if index in cavities else max(min(face.rough_area / side, 4), 0.3)
            count = round(_DENSITY * share * degree**2)
            if index in whole:  # it has no rim to crowd them at
                samples[index] = face.scattered(count)
            else:
                samples[index] = thinned(face.rule(2 * degree + 2, (2 * halves).tolist()), count)
        self._place_samples(samples)
        for index, sphere in cavities.items() if not _is_harmonic(linear) else ():
            self._grade_inner(piece, sphere, thinned(samples[index], 2 * degree**2))

    def _grade_inner(self, piece: Any, sphere: Sphere, wall: Sample) -> None:
        """Add points round a cavity, within the few lengths over which its finest neurons die off."""
        depths = np.array([0.3, 1.2, 3.0])[:, None] * sphere.radius / self.degree
        points = (wall.points[:, None] - depths * wall.normals[:, None]).reshape(3, -1)  # type: ignore[index]
        inside = piece.contains(points, 0.0)
        self.inner = np.hstack([self.inner, points[:, inside] - self.centre[:, None]])
        self.volumes = np.append(self.volumes, (depths * wall.density).ravel()[inside])

    def wavenumbers(self, points: Array) -> Any:
        base = super().wavenumbers(points)
        for sphere in self._cavities.values():
            distances = np.linalg.norm(points - (sphere.centre - self.centre)[:, None], axis=0)
            base = np.maximum(np.reshape(base, (3, -1)), 0.2 * self.degree / distances)
        return base


def _is_harmonic(linear: LinearProblem) -> bool:
    """Whether the neurons in a cavity solve the equation without its source."""
    if not (linear.is_single and linear.interior.is_constant) or linear.rates:
        return False
    terms = linear.rows[0][0]
    return terms.keys() == {unit_orders(3, k, k) for k in range(3)} and len(set(terms.values())) == 1


def _cavities(piece: Any) -> dict[int, Sphere]:
    """By the number of a face: the spheres, or nearly so, that the body lies outside of."""
    found: dict[int, Sphere] = {}
    for index, face in enumerate(piece.faces):
        if face.is_flat or len(found) == _MOST_CAVITIES:
            continue
        points, _, normals = face.scattered(40)
        terms = np.hstack([np.tile(np.eye(3), (40, 1)), -normals.T.reshape(-1, 1)])  # point = centre - radius*normal
        solution, _, rank, _ = np.linalg.lstsq(terms, points.T.ravel(), rcond=1e-2)
        centre, radius = solution[:3], float(solution[3])
        is_round = rank == 4 and np.abs(terms @ solution - points.T.ravel()).max() < 0.1 * radius
        is_new = all(np.linalg.norm(other.centre - centre) > 0.3 * radius for other in found.values())
        if is_round and is_new and not piece.contains(centre[:, None], 0.0)[0]:
            found[index] = Sphere(centre, radius)
    return found
