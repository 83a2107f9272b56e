"""The singular terms that a corner gives a system or a plate, through the potential of each block."""

import cmath
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array, Operator, Row
from radialis.geometry.domain import Corner
from radialis.network.derived import composed, derived
from radialis.network.family import Family, VectorFamily
from radialis.network.powers import Rays, Term
from radialis.solver.corners import CornerTerms
from radialis.solver.exponents import corner_exponents
from radialis.solver.iterates import Sites
from radialis.solver.linear import LinearProblem
from radialis.solver.potentials import Potential

_WHOLE = 1e-6  # an exponent this near a whole number is one
_REACH = 5.5  # how far beyond finite energy the exponents are taken


class Wedge(CornerTerms):
    """Exponents are those of the potentials. A block's fields have them less its potential's order."""

    def __init__(self, linear: LinearProblem, corner: Corner, known: dict[Any, list[complex]]) -> None:
        """`known` keeps the exponents of corners that are alike."""
        super().__init__(linear, corner)
        bisector = corner.direction * cmath.rect(1, corner.angle / 2)
        self.chart = np.array([1, 1j]) / bisector
        self._directions = corner.direction, corner.direction * cmath.rect(1, corner.angle)
        walls = [linear.walls[corner.leaving], linear.walls[corner.arriving]]
        self.fixes_value = [wall is not None and not wall.order for wall in walls]
        conditions = [wall.rows(self._sites(k, [10.0])) if wall else [] for k, wall in enumerate(walls)]
        self._blocks: list[tuple[Potential, list[Array], list[complex]]] = []
        for potential in linear.potentials_at(corner.point + 100 * linear.frame.precision * bisector):
            charts = [np.array([1, root]) / (bisector.real + root * bisector.imag) for root in potential.roots]
            if edges := self._edges(potential, conditions):
                energy = self._least(potential)
                key = _likeness(potential, charts, edges)
                if key not in known:
                    known[key] = corner_exponents(charts, potential.is_repeated, edges, energy - 0.03, energy + _REACH)
                self._blocks.append((potential, charts, known[key]))
        self.is_exact = linear.is_principal and all(potential.is_precise for potential, _, _ in self._blocks)
        self.is_active = bool(self._blocks) and (self.jumps or self._excess < 1.6)

    def __bool__(self) -> bool:
        return bool(self._blocks)

    def _least(self, potential: Potential) -> int:
        """The exponent above which the energy is finite."""
        return potential.order + max(self.linear.structure.orders[j] for j in potential.block) // 2 - 1

    @cached_property
    def _excess(self) -> float:
        """By how much the strongest singular term exceeds that. Below 1, the stresses are infinite."""
        blocks = self._blocks
        return min((nu.real - self._least(p) for p, _, found in blocks for nu in found if not _is_whole(nu)), default=9)

    @property
    def unbounded(self) -> list[int]:
        return self.linear.structure.multipliers if self.jumps or self._excess < 1 else []

    def _sites(self, edge: int, distances: Sequence[float]) -> Sites:
        """On one edge, at distances in units of the geometry's precision."""
        direction = self._directions[edge]
        points = self.corner.point + direction * self.linear.frame.precision * np.array(distances)
        normal = direction * (1j if edge else -1j) + 0 * points
        return Sites(np.array([points.real, points.imag]), np.array([normal.real, normal.imag]))

    def _edges(self, potential: Potential, conditions: list[list[Row]]) -> list[tuple[complex, Operator]]:
        """The block's conditions as operators on its potential; none if they cannot be told from other blocks'."""
        structure, edges = self.linear.structure, []
        for direction, rows in zip(self._directions, conditions, strict=True):
            own = []
            for row in rows:
                row = {j: {o: np.ravel(c)[0] for o, c in part.items() if np.any(c)} for j, part in row.items()}
                tops = {j: max(map(sum, part)) + (j in structure.multipliers) for j, part in row.items() if part}
                if tops and max(tops, key=tops.__getitem__) in potential.block:
                    operator: Operator = {}
                    for j, part in structure.terms_of_order(row, potential.block, max(tops.values())).items():
                        for orders, c in composed(part, potential.columns[0].get(j, {})).items():
                            operator[orders] = operator.get(orders, 0.0) + c
                    if operator:
                        largest = max(operator.values(), key=abs) or 1
                        own.append((direction, {orders: np.real(c / largest) for orders, c in operator.items()}))
            if len(own) != len(potential.roots) + potential.is_repeated:
                return []
            edges += own
        return edges

    @cached_property
    def jumps(self) -> bool:
        """Whether no one value meets what the two edges fix, however near the corner they are taken."""
        count, rows, sources = self.linear.structure.count, [], []
        for edge, face in enumerate((self.corner.leaving, self.corner.arriving)):
            if wall := self.linear.walls[face]:
                sites = self._sites(edge, [1e-2, 1])
                for equation, row, source in zip(wall.equations, wall.rows(sites), wall.sources(sites), strict=True):
                    if not equation.order and not set(row) & set(self.linear.structure.multipliers):
                        values = np.array([np.ravel(row.get(j, {}).get((0, 0), 0.0))[0] for j in range(count)])
                        rows.append(values / (np.abs(values).max() or 1))
                        sources.append(source / (np.abs(values).max() or 1))
        if not rows:
            return False
        near, far = np.abs(rows @ np.linalg.lstsq(rows, sources, 1e-8)[0] - sources).max(axis=0)
        return bool(near > 0.5 * far and near > 1e-13 * np.abs(sources).max())

    def neurons(self, centre: Array, radius: float, degree: int, is_own: bool) -> list[Family | VectorFamily]:
        """Every solution with each exponent, whatever it does on the edges. Whole exponents bring logarithms."""
        families: list[Family | VectorFamily] = []
        for potential, charts, found in self._blocks:
            least = self._least(potential)
            highest = least + (
                min(degree / 3 + 0.3 if self.is_exact else degree / 5 + 0.3, _REACH)
                if is_own
                else min(self._excess, 1) + 0.9
            )
            exponents = [nu for nu in found if least + _WHOLE < nu.real <= highest and not _is_whole(nu)]
            exponents += [nu.conjugate() for nu in exponents if nu.imag]
            exponents += [round(nu.real) for nu in found if least + 0.5 < nu.real <= highest and _is_whole(nu)]
            has_angle = self.jumps and not least
            exponents += [least] * (self.jumps and not has_angle)
            terms = [
                Term(nu - bars, bars, is_own and nu.real > max(highest - 1, least + 1))
                for nu in exponents or [least + 1]
                for bars in range(1 + potential.is_repeated)
            ]
            for chart in charts:
                rays = Rays(
                    self.point - centre, chart / (np.abs(chart).max() * radius), terms, has_angle, self.rounding
                )
                families.append(derived(rays, potential.columns[0]))
        return families


def _is_whole(exponent: complex) -> bool:
    return abs(exponent - round(exponent.real)) <= _WHOLE


def _likeness(potential: Potential, charts: list[Array], edges: list[tuple[complex, Operator]]) -> Any:
    numbers = [*np.ravel(charts), *(value for direction, own in edges for value in (direction, *own.values()))]
    return tuple(potential.block), tuple(tuple(own) for _, own in edges), np.round(numbers, 11).tobytes()


def wedges(linear: LinearProblem) -> list[CornerTerms]:
    known: dict[Any, list[complex]] = {}
    return [wedge for corner in linear.domain.corners if (wedge := Wedge(linear, corner, known))]
