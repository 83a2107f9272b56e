"""The residuals of a whole problem at given points, with their derivatives with respect to the jets.

Everything here is real, and in the problem's own coordinates. Component c of a complex problem becomes the
components 2c and 2c + 1, and each of its equations becomes two.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.covers import Points, held_by
from radialis.approximation.integration import Cells
from radialis.approximation.patchwork import Patchwork
from radialis.approximation.quantities import boundary_normals
from radialis.approximation.sites import cover
from radialis.arrays import Array, unit_orders
from radialis.errors import ProblemError, located
from radialis.geometry.quadrature import Sample, tensor_gauss
from radialis.language import graph
from radialis.language.calculus import is_linear_quantity, linearise, partial
from radialis.language.compiler import Program
from radialis.language.graph import Expr, Jet
from radialis.problem.conditions import Conditions
from radialis.problem.equations import Equation
from radialis.problem.statement import Problem

_QUADRATURE_POINTS = 1000  # about as many for an integral in a constraint


def real_parts(formula: Expr, is_complex: bool) -> list[Expr]:
    if not is_complex:
        return [formula]
    pairs = {
        leaf: graph.jet(2 * leaf.value.component, leaf.value.orders)
        + 1j * graph.jet(2 * leaf.value.component + 1, leaf.value.orders)
        for leaf in graph.leaves([formula], graph.FIELD)
    }
    return [graph.apply(part, graph.substitute(formula, pairs)) for part in ("real", "imag")]


class Site:
    """Points (axis, point) at which `jets` are needed."""

    def __init__(self, points: Array, jets: Iterable[Jet], normals: Array | None = None) -> None:
        self.points, self.jets, self.normals = points, list(dict.fromkeys(jets)), normals


Jets = Mapping[Site, Mapping[Jet, Array]]


class Term(NamedTuple):
    """Residuals change by the sum of coefficient * change of jet: one for each point, or one for all."""

    site: Site
    coefficients: dict[Jet, Any]
    is_summed: bool = False


class Formula:
    """A real formula of the jets, compiled with its derivatives. `place` and `text` say where it comes from."""

    def __init__(self, formula: Expr, place: str, text: str) -> None:
        self.place, self.text = place, text
        self._leaves, slopes = graph.leaves([formula], graph.FIELD), linearise(formula)
        self.jets, self._sloped = [leaf.value for leaf in self._leaves], [leaf.value for leaf in slopes]
        self._program = Program([formula, *slopes.values()])

    def at(self, site: Site, jets: Jets, factor: Any = 1.0) -> tuple[Array, Term]:
        known = {leaf: jets[site][leaf.value] for leaf in self._leaves}
        value, *slopes = self._program(site.points, site.normals, known)
        coefficients = {jet: factor * slope for jet, slope in zip(self._sloped, slopes, strict=True)}
        return factor * value + np.zeros(site.points.shape[1]), Term(site, coefficients)


class Rows(ABC):
    """Residuals of one kind."""

    sites: Sequence[Site]
    place: str
    text: str | None = None
    is_interior = False

    @abstractmethod
    def linearised(self, jets: Jets) -> tuple[Array, list[Term]]: ...


class Pointwise(Rows):
    """A formula at one site; or, across a periodic seam, its difference between two."""

    def __init__(self, formula: Formula, *sites: Site) -> None:
        self._formula, self.sites, self.place, self.text = formula, sites, formula.place, formula.text
        self.is_interior = sites[0].normals is None

    def linearised(self, jets: Jets) -> tuple[Array, list[Term]]:
        sides = [self._formula.at(site, jets, sign) for site, sign in zip(self.sites, (1.0, -1.0), strict=False)]
        return reduce(np.add, (values for values, _ in sides)), [term for _, term in sides]


class Constraint(Rows):
    """One residual: the real or imaginary `part` of a formula of point values, integrals and means."""

    place = "constraints"

    def __init__(self, residual: Expr, text: str, patchwork: Patchwork, is_complex: bool, part: int) -> None:
        self.text, self._part = text, (np.real, np.imag)[part]
        self._measures = graph.leaves([residual], graph.MEASURE)
        self._integrals = []  # (measure, 1 or 1j, integrand, site, quadrature weights)
        for leaf in self._measures:
            points, weights, normals = _quadrature(leaf.value, patchwork)
            for unit, integrand in zip((1.0, 1j), real_parts(leaf.value.integrand, is_complex), strict=False):
                formula = Formula(integrand, self.place, text)
                self._integrals.append((leaf, unit, formula, Site(points, formula.jets, normals), weights))
        self.sites = [site for *_, site, _ in self._integrals]
        self._program = Program([residual, *(partial(residual, leaf) for leaf in self._measures)])

    def linearised(self, jets: Jets) -> tuple[Array, list[Term]]:
        known: dict[Expr, Any] = dict.fromkeys(self._measures, 0.0)
        found = []
        for leaf, unit, formula, site, weights in self._integrals:
            values, term = formula.at(site, jets, weights)
            known[leaf] += unit * values.sum()
            found.append((self._measures.index(leaf), unit, term))
        value, *slopes = self._program(None, None, known)
        terms = [
            Term(site, {jet: self._part(unit * slopes[number]) * c for jet, c in coefficients.items()}, True)
            for number, unit, (site, coefficients, _) in found
        ]
        return np.ravel(self._part(value)), terms


def _quadrature(measure: graph.Measure, patchwork: Patchwork) -> Sample:
    if measure.kind not in ("at", "integral", "mean") or measure.integrand.uses & graph.MEASURE:
        raise ProblemError("training takes constraints made of at, integral and mean, none inside another")
    frame = patchwork.domain.frame
    if measure.kind == "at":
        point = np.array(measure.place)[:, None]
        return Sample(
            point, np.ones(1), frame.vectors_to_user(boundary_normals(patchwork.domain, frame.to_local(point)))
        )
    part = measure.place and patchwork.domain.part(measure.place.removesuffix(".boundary"))
    points, _, normals, weights = gauss_points(patchwork, part, _QUADRATURE_POINTS)
    weights = weights / weights.sum() if measure.kind == "mean" else weights
    return Sample(frame.to_user(points), weights, frame.vectors_to_user(normals))


def gauss_points(patchwork: Patchwork, part: Any, count: int, is_revolved: bool = True) -> Points:
    """A fixed rule on the patches or a boundary part. On a line or in the plane it has about `count` points."""
    if patchwork.domain.dimension > 2:
        return cover(patchwork, held_by(patchwork, part), graph.ZERO).scattered()
    cells = Cells(patchwork, part, is_revolved)
    along = int(np.clip((count / len(cells.owners)) ** (1 / max(cells.dimension, 1)), 8, 120))
    return cells.sample(*cells.whole(), *tensor_gauss((along,) * cells.dimension))


class Residuals:
    """A problem, compiled. `patchwork` gives the cells for the integrals in its constraints."""

    def __init__(self, problem: Problem, patchwork: Patchwork) -> None:
        self._is_complex = is_complex = problem.is_complex
        self.component_count = problem.component_count * (1 + is_complex)
        self._interior = self._compiled(problem.equations)
        self._walls = {entry: self._compiled(entry.equations) for entry in problem.conditions}
        self._seams = self._compiled(_matched(problem)) if problem.keys.get("periodic") else []
        self._constraints: list[Rows] = []
        for text, residual in problem.constraints:
            with located("constraints", text):
                self._constraints += [
                    Constraint(residual, text, patchwork, is_complex, k) for k in range(1 + is_complex)
                ]
        self.is_linear = all(equation.is_linear for equation in problem.all_equations()) and all(
            is_linear_quantity(residual) for _, residual in problem.constraints
        )

    def _compiled(self, equations: Iterable[Equation]) -> list[Formula]:
        return [Formula(part, e.place, e.text) for e in equations for part in real_parts(e.residual, self._is_complex)]

    def rows(self, interior: Array, walls: Mapping[Conditions, Sample], seams: Sequence[Sample]) -> list[Rows]:
        """`seams` is empty, or has the points on one side of the periodic pairs and then their images."""
        groups: list[tuple[list[Formula], list[Array], Any]] = [(self._interior, [interior], None)]
        groups += [(self._walls[entry], [wall.points], wall.normals) for entry, wall in walls.items()]
        if seams:
            groups.append((self._seams, [side.points for side in seams], seams[0].normals))
        rows: list[Rows] = []
        for formulas, sides, normals in groups:
            sites = [Site(points, (jet for formula in formulas for jet in formula.jets), normals) for points in sides]
            rows += [Pointwise(formula, *sites) for formula in formulas]
        return rows + self._constraints


def _matched(problem: Problem) -> list[Equation]:
    """What is equal across a periodic pair: for a component of order m, its normal derivatives below m.

    Where the highest coefficients vary in space they may differ between the sides, so the last one is the flux.
    """
    dimension, matched = problem.domain.dimension, []
    normal = [graph.normal(axis) for axis in range(dimension)]
    for component in range(problem.component_count):
        own = [{j.orders: c for j, c in e.coefficients.items() if j.component == component} for e in problem.equations]
        operator = max(own, key=lambda terms: max(map(sum, terms), default=-1))
        order = max(map(sum, operator), default=0)
        principal = {orders: c for orders, c in operator.items() if sum(orders) == order}
        for level in range(order):
            formula = graph.ZERO
            if level == order - 1 > 0 and any(c.uses & graph.POSITION for c in principal.values()):
                for (orders, coefficient), axis in product(principal.items(), range(dimension)):
                    if orders[axis]:
                        lower = tuple(own - (k == axis) for k, own in enumerate(orders))
                        jet = graph.jet(component, lower, problem.is_complex)
                        formula += orders[axis] / order * coefficient * normal[axis] * jet
            else:
                for axes in product(range(dimension), repeat=level):
                    jet = graph.jet(component, unit_orders(dimension, *axes), problem.is_complex)
                    formula += math.prod((normal[axis] for axis in axes), start=jet)
            matched.append(Equation(formula, "periodic", str(problem.keys["periodic"])))
    return matched
