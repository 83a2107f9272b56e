"""The singular terms that a corner gives the solution, from the operator and the two conditions there."""

import cmath
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.corners import Corner
from radialis.geometry.faces import Seam, as_pairs
from radialis.network.family import Family, VectorFamily
from radialis.network.rays import Rays, Term
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.singular.free_corners import FreeCorner

_WHOLE = 1e-7  # an exponent this near a whole number is one


class CornerTerms(ABC):
    """A corner with its singular terms. Their sources lie along the ray on which `chart` . offset is negative."""

    chart: Array
    fixes_value: list[bool]  # on the edge that leaves, and on the one that arrives
    free: Sequence[FreeCorner] = ()
    core = 0.0  # where seams meet at it, the length of their innermost panels
    least_exponent = 0.0  # where materials meet at it and that is known: of the fields, and at most 1
    is_mild = False  # whether the slopes are finite there
    is_active: bool  # whether patches get the neurons
    is_exact: bool  # whether those solve the equation without its source

    def __init__(self, linear: LinearProblem, corner: Corner) -> None:
        self.corner, self.linear = corner, linear
        self.walls = [
            None if isinstance(face, Seam) else linear.walls[face] for face in (corner.leaving, corner.arriving)
        ]
        self.point = np.array([corner.point.real, corner.point.imag])
        self.rounding = 2e-15 * (abs(corner.point) + linear.frame.offset) + 1e-17 * linear.frame.size

    @property
    def unbounded(self) -> list[int]:
        """The components that may be infinite at the corner."""
        return []

    @cached_property
    def has_infinite_flux(self) -> bool:
        """Whether the data of a condition on a derivative may be infinite at the corner."""
        frame = self.linear.frame
        box = frame.to_user(self.point[:, None]), np.full((2, 1), 10 * frame.precision)
        return any(wall.lookout.has_poles(*box)[0] for wall in self.walls if wall is not None and wall.order)

    @abstractmethod
    def neurons(self, centre: Array, radius: float, degree: int, is_own: bool) -> list[Family | VectorFamily]:
        """For a patch with this centre, all within `radius` of the corner. It may hold the corner or only be near."""


class Singularity(CornerTerms):
    """Near the corner, u is a sum of Re(C z^mu) with mu*angle = k*pi + the difference of the conditions' slants.

    A condition's slant is the angle from its edge to the direction of its derivative; 0 if it fixes the value.
    z is measured in a chart in which the operator is isotropic.
    """

    def __init__(self, linear: LinearProblem, corner: Corner, chart: Array) -> None:
        super().__init__(linear, corner)
        kernel = linear.kernel
        self.is_exact = kernel is not None and not kernel.decay and not kernel.drift.any()
        along_x, along_y = (chart[0] + 1j * chart[1]).tolist()
        directions = corner.direction, corner.direction * cmath.rect(1, corner.angle)
        first, second = (along_x * d.real + along_y * d.imag for d in directions)
        self.angle = cmath.phase(second / first) % math.tau
        # The domain lies about z > 0.
        self.chart = np.array([along_x, along_y]) * (abs(first) / first * cmath.rect(1, -self.angle / 2))
        slants, self._is_mixed, fixed = [], corner.is_curved, []
        for face, direction, image, turn in zip(
            (corner.leaving, corner.arriving), directions, (first, second), (-1j, 1j), strict=True
        ):
            along, has_more = self._derivative_direction(face, direction, turn * direction)
            slants.append(cmath.phase((along_x * along[0] + along_y * along[1]) / image) if any(along) else 0.0)
            fixed.append(not any(along))
            self._is_mixed |= has_more
        self.fixes_value = fixed
        offset = (slants[0] - slants[1]) % math.pi
        self.first = (offset if offset > _WHOLE else math.pi) / self.angle
        self._step, self.is_mild = math.pi / self.angle, self.first > 1.5 and all(fixed)
        # Whole exponents are singular only where the data clash; the residual shows that. At a blend they are.
        self.is_active = bool(self._exponents(3.0)) or corner.is_blend

    def _derivative_direction(self, face: int, direction: complex, normal: complex) -> tuple[Any, bool]:
        form = self.linear.walls[face]
        if form is None or not form.order:
            return (0.0, 0.0), form is None
        point = self.corner.point + direction * 10 * self.linear.frame.precision * (not self.corner.is_curved)
        operator = form.operator(np.array([[point.real], [point.imag]]), np.array([[normal.real], [normal.imag]]))
        along = np.array([np.ravel(operator.get(orders, 0.0))[0] for orders in ((1, 0), (0, 1))])
        if along.any():
            along = (along / along[np.abs(along).argmax()]).real
        return along, (0, 0) in operator or form.varies_in_space or form.order > 1

    def _exponents(self, highest: float) -> list[float]:
        every = (
            self.first + k * self._step for k in range(max(math.floor((highest - self.first) / self._step) + 1, 0))
        )
        return [exponent for exponent in every if abs(exponent - round(exponent)) > _WHOLE]

    @cached_property
    def _jumps(self) -> bool:
        """Whether the values that the two edges fix differ at the corner, however near it they are taken."""
        corner, limits = self.corner, []
        for face, turn in ((corner.leaving, 0), (corner.arriving, corner.angle)):
            form, direction = self.linear.walls[face], corner.direction * cmath.rect(1, turn)
            if form is None or form.order:
                return False
            points = as_pairs(corner.point + direction * self.linear.frame.precision * np.array([1e-2, 1]))
            normals = as_pairs(direction * np.full(2, 1j if turn else -1j))
            limits.append(form.fixed_values(points, normals))
        near, far = np.abs(limits[0] - limits[1])
        return bool(near > 0.5 * far and near > 1e-14 * np.abs(limits).max())

    def neurons(self, centre: Array, radius: float, degree: int, is_own: bool) -> list[Family | VectorFamily]:
        """A patch that is only near the corner needs just the strongest terms."""
        highest = degree / 2 + 0.6 if self.is_exact else min(max(0.4 * degree - 0.3, 2.1), 6.6)
        if self.is_exact and self._is_mixed:
            highest = min(highest, 4.6)
        if not is_own:
            highest = min(highest, max(self.first, 1) + (2.1 if self.is_exact and not self._is_mixed else 0.6))
        exponents = self._exponents(highest)
        # Logarithms go with the whole powers that are themselves exponents, or follow from one.
        whole = [m for m in range(1, int(highest) + 1) if _is_whole((m - self.first) / self._step)]
        found = set()
        for exponent in [*exponents, *whole, *[0] * self._jumps]:
            shifts = range(int(highest - exponent) + 1 if self._is_mixed or not self.is_exact else 1)
            for shift in shifts:
                most_bars = 0 if self.is_exact else shift if self.linear.has_uniform_diffusion else 2 * shift
                found |= {(round(exponent + shift - bars, 13), bars) for bars in range(most_bars + 1)}
        terms = [
            Term(exponent, bars, is_own and exponent + bars > highest - 1)
            for exponent, bars in sorted(found)
            if (exponent, bars) != (0, 0) and (exponent >= 0 or abs(exponent - round(exponent)) > 1e-3)
        ]
        chart = self.chart / (np.abs(self.chart).max() * radius)
        return [Rays(self.point - centre, chart, terms or [Term(1, 0, False)], self._jumps, self.rounding)]


def _is_whole(number: float) -> bool:
    return abs(number - round(number)) <= 10 * _WHOLE


def singularities(linear: LinearProblem, corners: Sequence[Corner]) -> list[CornerTerms]:
    found: list[CornerTerms] = []
    if linear.bends_with_slope:  # a convex corner's chart is then that of the solution, which is not known yet
        corners = [corner for corner in corners if corner.angle > 0.9 * math.pi]
    for corner in corners:
        inward = corner.point + corner.direction * cmath.rect(100 * linear.frame.precision, corner.angle / 2)
        if (chart := linear.chart_at(np.array([[inward.real], [inward.imag]]))) is not None:
            found.append(Singularity(linear, corner, chart))
    return found
