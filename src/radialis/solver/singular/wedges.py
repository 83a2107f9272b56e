"""The singular terms that a corner gives a system or a plate, through the potential of each block."""

import cmath
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array, Operator, Row
from radialis.geometry.corners import Corner
from radialis.geometry.faces import Seam, as_pairs
from radialis.network.derived import composed, derived
from radialis.network.family import Family, VectorFamily
from radialis.network.rays import Rays, Term
from radialis.solver.equations.contacts import Contact
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.equations.potentials import Potential
from radialis.solver.equations.rows import picked, scaled
from radialis.solver.equations.structure import Structure, is_axis
from radialis.solver.singular.corners import CornerTerms
from radialis.solver.singular.exponents import Condition, Sector, corner_exponents
from radialis.solver.singular.free_corners import free_corners

_WHOLE = 1e-6  # an exponent this near a whole number is one
_OUT = 1000.0  # how far along a ray, in units of the geometry's precision, materials are told apart
_REACH = 5.5  # how far beyond finite energy the exponents are taken


class Meeting:
    """The sectors round a point, counter-clockwise."""

    def __init__(self, linear: LinearProblem, sectors: Sequence[Corner], known: dict[Any, list[complex]]) -> None:
        """`known` keeps the exponents of meetings that are alike."""
        self.linear, self.sectors, self._known = linear, sectors, known
        self.bisectors = [sector.direction * cmath.rect(1, sector.angle / 2) for sector in sectors]
        self._inside = [
            s.point + 100 * linear.frame.precision * b for s, b in zip(sectors, self.bisectors, strict=True)
        ]
        self._seams = [k for k, sector in enumerate(sectors) if isinstance(sector.leaving, Seam)]

    @cached_property
    def is_junction(self) -> bool:
        """Whether an interface ends here, or bends."""
        rays = [self.sectors[k].direction for k in self._seams if self._contact(k) or self._changes(k)]
        is_straight = len(rays) == 2 and abs(sum(rays)) < 1e-6 and len(self._seams) == len(self.sectors)
        walls = [self.sectors[0].leaving, self.sectors[-1].arriving]
        on_axis = any(not isinstance(own, Seam) and is_axis(self.linear.problem.conditions[own]) for own in walls)
        return bool(rays) and not is_straight and not on_axis

    @cached_property
    def is_tame(self) -> bool:
        """Whether no contrast brings an exponent too near 0 to be told from it: two sectors, between like walls."""
        ends = [self.sectors[0].leaving, self.sectors[-1].arriving]
        walls = [None if isinstance(end, Seam) else self.linear.walls[end] for end in ends]
        first, second = (wall and [own.order for own in wall.equations] for wall in walls)
        return len(self.sectors) == 2 and first == second

    def _changes(self, seam: int) -> bool:
        joints, sites = self.linear.joints, self._beside(seam)
        values = [c for row in joints.rows(sites) for own in row.values() for c in own.values()]
        pairs = [own for own in (*values, *joints.sources(sites)) if np.ndim(own)]
        return any(abs(first - second) > 1e-6 * max(abs(first), abs(second)) for first, second in pairs)

    def _contact(self, seam: int) -> tuple[Contact, float] | None:
        signs = ((own, own.crossings(self.on_ray(seam, 0, [_OUT]))[0]) for own in self.linear.contacts)
        return next((pair for pair in signs if pair[1]), None)

    def on_ray(self, sector: int, edge: int, distances: Sequence[float]) -> Sites:
        """On a sector's first or second edge, at distances in units of the geometry's precision."""
        corner = self.sectors[sector]
        direction = corner.direction * cmath.rect(1, edge * corner.angle)
        points = corner.point + direction * self.linear.frame.precision * np.array(distances)
        return Sites(as_pairs(points), as_pairs(direction * (1j if edge else -1j) + 0 * points))

    def _beside(self, seam: int) -> Sites:
        """In a sector and in the one before it, with one normal."""
        points, normals = self.on_ray(seam, 0, [_OUT, _OUT])[:2]
        return Sites(points + normals * self.linear.frame.precision * np.array([-1, 1]), normals)

    @cached_property
    def _conditions(self) -> list[list[tuple[int, complex, Row]]]:
        """On every ray, as sums of operators on sectors."""
        found, count = [], self.linear.structure.count
        for number, edge, label in ((0, 0, self.sectors[0].leaving), (-1, 1, self.sectors[-1].arriving)):
            if not isinstance(label, Seam) and (wall := self.linear.walls[label]):
                direction = self.sectors[number].direction * cmath.rect(1, edge * self.sectors[number].angle)
                rows = picked(wall.rows(self.on_ray(number, edge, [10.0])), 0)
                found += [[(number % len(self.sectors), direction, row)] for row in rows]
        for k in self._seams:
            rows, before = self.linear.joints.rows(self._beside(k)), (k - 1) % len(self.sectors)
            pairs = [(own, scaled(other, -1.0)) for own, other in zip(picked(rows, 0), picked(rows, 1), strict=True)]
            if crossing := self._contact(k):
                (contact, sign), sites = crossing, self.on_ray(k, 0, [_OUT])
                rows = picked(contact.rows(sites._replace(normals=sign * sites.normals)), 0)
                for channel, row in zip(contact.channels, rows, strict=True):
                    within, beyond = (
                        {j % count: own for j, own in row.items() if j // count == side} for side in (0, 1)
                    )
                    pairs[channel] = (within, beyond) if sign > 0 else (beyond, within)
            direction = self.sectors[k].direction
            found += [[(k, direction, own), (before, direction, other)] for own, other in pairs]
        return found

    @cached_property
    def blocks(self) -> list[tuple[list[Potential], list[Sector], list[complex]]]:
        """For each block that has them: each sector's potential and solutions, and the exponents."""
        every, found = [self.linear.potentials_at(point) for point in self._inside], []
        for block in self.linear.structure.blocks:
            potentials = [own for sector in every for own in sector if own.block == block]
            if len(potentials) < len(every):
                continue
            sectors = [
                Sector([np.array([1, root]) / (b.real + root * b.imag) for root in own.roots], own.is_repeated)
                for own, b in zip(potentials, self.bisectors, strict=True)
            ]
            conditions = [own for terms in self._conditions if (own := self._on_potentials(terms, potentials))]
            if len(conditions) == 2 * sum(len(sector.charts) + sector.is_repeated for sector in sectors):
                least = _least(self.linear.structure, potentials[0])
                exponents = corner_exponents(sectors, conditions, least - 0.03, least + _REACH, self._known)
                found.append((potentials, sectors, exponents))
        return found

    def _on_potentials(self, terms: list[tuple[int, complex, Row]], potentials: list[Potential]) -> Condition:
        """A condition's principal part; nothing if that belongs to another block."""
        structure, block = self.linear.structure, potentials[0].block
        jets = [(j, orders) for *_, row in terms for j, own in row.items() for orders, c in own.items() if c]
        order, leader = max(((sum(orders) + (j in structure.multipliers), j) for j, orders in jets), default=(0, -1))
        found = []
        for number, direction, row in terms if leader in block else ():
            operator: Operator = {}
            for j, part in structure.terms_of_order(row, block, order).items():
                for orders, c in composed(part, potentials[number].columns[0].get(j, {})).items():
                    operator[orders] = operator.get(orders, 0.0) + c
            if any(operator.values()):
                found.append((number, direction, operator))
        largest = max((c for *_, operator in found for c in operator.values()), key=abs, default=1)
        return [(k, ray, {orders: np.real(c / largest) for orders, c in own.items()}) for k, ray, own in found]


def _least(structure: Structure, potential: Potential) -> int:
    """The exponent above which the energy is finite."""
    return potential.order + max(structure.orders[j] for j in potential.block) // 2 - 1


class Wedge(CornerTerms):
    """One sector of a meeting. Exponents are those of the potentials; the fields have them less the order."""

    def __init__(self, meeting: Meeting, number: int, core: float = 0.0) -> None:
        super().__init__(linear := meeting.linear, meeting.sectors[number])
        self._meeting, self._number, self.core = meeting, number, core
        self.chart = np.array([1, 1j]) / meeting.bisectors[number]
        # Crowded nodes would see only the rounding of a value, or of a plate's shear.
        self.fixes_value = [wall is not None and (not wall.order or wall.order > 2) for wall in self.walls]
        if core and meeting.is_tame and len(self._blocks) == len(linear.structure.blocks):
            self.least_exponent = min(max(self._excess, 0.0), 1.0)
        self.free = free_corners(linear, self.corner) if all(self.walls) else []
        # Where a convex corner has every value fixed, the stresses are finite, so its terms can wait.
        self.is_mild = self.corner.angle < 2 and not core and max(linear.structure.orders) == 2
        self.is_mild &= linear.structure.count == 2 + len(linear.structure.multipliers) and not linear.contacts
        self.is_mild &= all(wall and not wall.order and len(wall.equations) == 2 for wall in self.walls)
        is_singular = self.jumps or self.corner.is_blend or (not self.is_mild and self._excess < 1.6)
        self.is_active = bool(self.free) or (is_singular and bool(self._blocks))

    def __bool__(self) -> bool:
        """Whether it has any terms to give."""
        return bool(self._blocks or self.free)

    @cached_property
    def _blocks(self) -> list[tuple[Potential, Sequence[Array], list[complex]]]:
        number = self._number
        return [(own[number], sectors[number].charts, found) for own, sectors, found in self._meeting.blocks]

    @cached_property
    def is_exact(self) -> bool:  # type: ignore[override]
        return self.linear.is_principal and all(potential.is_precise for potential, _, _ in self._blocks)

    @cached_property
    def _excess(self) -> float:
        """By how much the strongest singular term exceeds finite energy. Below 1, the stresses are infinite."""
        structure = self.linear.structure
        every = (
            nu.real - _least(structure, own) for own, _, found in self._blocks for nu in found if not _is_whole(nu)
        )
        return min(every, default=math.inf)

    @property
    def unbounded(self) -> list[int]:
        return self.linear.structure.multipliers if self.is_active and (self.jumps or self._excess < 1) else []

    @cached_property
    def jumps(self) -> bool:
        """Whether no one value meets what the two edges fix, however near the corner they are taken."""
        count, rows, sources = self.linear.structure.count, [], []
        for edge, face in enumerate((self._meeting.sectors[0].leaving, self._meeting.sectors[-1].arriving)):
            if not isinstance(face, Seam) and (wall := self.linear.walls[face]):
                sites = self._meeting.on_ray(-edge, edge, [1e-2, 1])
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
            least = _least(self.linear.structure, potential)
            highest = least + (
                min(degree / 3 + 0.3 if self.is_exact else degree / 5 + 0.3, _REACH)
                if is_own
                else min(self._excess, 1) + 0.9
            )
            exponents = [nu for nu in found if least + _WHOLE < nu.real <= highest and not _is_whole(nu)]
            exponents += [nu.conjugate() for nu in exponents if nu.imag]
            exponents += [round(nu.real) for nu in found if least + 0.5 < nu.real <= highest and _is_whole(nu)]
            if (
                self.corner.is_curved
                or self.linear.contacts
                or not all(own.is_homogeneous for own in self.walls if own)
            ):
                singular = [nu for nu in exponents if not _is_whole(nu)]  # lower terms of the conditions raise them
                exponents += [nu + k for nu in singular for k in (1, 2) if nu.real + k <= min(highest, least + 3)]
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


def wedges(linear: LinearProblem, corners: Sequence[Corner]) -> list[CornerTerms]:
    """At the domain's corners. On an axis the hoop terms count as much as the highest, so there are none."""
    known: dict[Any, list[complex]] = {}
    entries, corners = linear.problem.conditions, [] if linear.bends_with_slope else corners
    corners = [own for own in corners if not (is_axis(entries[own.leaving]) or is_axis(entries[own.arriving]))]
    found = [Wedge(Meeting(linear, [corner], known), 0) for corner in corners]
    return [wedge for wedge in found if wedge.is_mild or wedge]
