"""Linear equations as arrays: their coefficients and sources at points of the domain's frame."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array, Operator, Row, unit_orders
from radialis.errors import ConvergenceError, at_place, format_point
from radialis.geometry.domain import Domain
from radialis.language.compiler import Program
from radialis.language.features import Lookout
from radialis.language.graph import FIELD, PARAMETERS, POSITION, ZERO, Expr, constant, leaves, substitute
from radialis.language.recentring import recentred, takes_whole_coordinates
from radialis.problem.equations import Equation
from radialis.solver.equations.iterates import Iterate, Jets, Sites

_STATE = ("iterate", "origin", "relief", "moment", "is_first")  # what a solve sets in each of its forms
_BLOCK = 8192  # points at a time; larger arrays fall out of the cache


class Moment(NamedTuple):
    """The values of the parameters, such as the time, and the number that stands for each derivative in time."""

    parameters: Mapping[Expr, Any] = {}
    shift: Any = 0.0


class Form:
    """Equations that hold in one place, each as operator(u) = source. Nonlinear ones are linearised about `iterate`.

    With a `relief`, that share of the residual of the field `origin` is allowed to stay.
    """

    iterate: Iterate
    origin: Iterate
    relief = 0.0
    moment = Moment()
    is_first = True  # whether the iterate is the first guess
    _may_recentre = True

    def __init__(self, equations: Sequence[Equation], domain: Domain, settled: Container[Expr] = ()) -> None:
        self.equations, self._domain, self.frame, self._settled = equations, domain, domain.frame, settled
        self.terms = [(row, jet) for row, equation in enumerate(equations) for jet in equation.coefficients]
        self.coefficients = [c for equation in equations for c in equation.coefficients.values()]
        self.source_formulas = [equation.source for equation in equations]
        self.orders = {jet.orders for _, jet in self.terms}
        self.order = max(map(sum, self.orders), default=0)
        self.is_homogeneous = len({(row, jet.component, sum(jet.orders)) for row, jet in self.terms}) == len(
            {(row, jet.component) for row, jet in self.terms}
        )
        self.is_linear = all(equation.is_linear for equation in equations)
        self.is_constant = all(coefficient.op == "constant" for coefficient in self.coefficients)
        self.varies_in_space = any(coefficient.uses & (POSITION | FIELD) for coefficient in self.coefficients)
        self.has_source = any(source is not ZERO for source in self.source_formulas)
        self.has_parameters = any(coefficient.uses & PARAMETERS for coefficient in self.coefficients)
        self.dtype = complex if any(equation.is_complex for equation in equations) else float
        self.frozen: dict[tuple[int, Program], tuple[Sites, list[Any]]] = {}
        self._jets = [] if self.is_linear else leaves([*self.coefficients, *self.source_formulas], FIELD)
        self._is_recentred = self._may_recentre and bool(self.frame.offset) and domain.dimension <= 2
        self._coefficients, self._sources = self._compiled(self.coefficients), self._compiled(self.source_formulas)

    def for_arguments(self, formulas: list[Expr]) -> list[Expr]:
        """The same formulas, as functions of what `arguments` gives."""
        return recentred(formulas, self.frame.origin) if self._is_recentred else formulas

    def arguments(self, sites: Sites) -> tuple[Array, Any]:
        """The points and the normals in the user's axes."""
        points = self.frame.with_offsets(sites.points) if self._is_recentred else self.frame.to_user(sites.points)
        return points, self.frame.vectors_to_user(sites.normals)

    def _compiled(self, formulas: list[Expr]) -> Program:
        return Program(self.for_arguments(formulas))

    @cached_property
    def felt_offset(self) -> float:
        """The frame's offset, if its rounding reaches the sources."""
        is_felt = self.frame.offset and takes_whole_coordinates(
            self.for_arguments(self.source_formulas), self.frame.dimension
        )
        return self.frame.offset if is_felt else 0.0

    def sibling(self, equations: Sequence[Equation]) -> "Form":
        """Other equations, at the same moment and about the same field."""
        other = Form(equations, self._domain)
        vars(other).update({name: own for name, own in vars(self).items() if name in _STATE})
        return other

    @cached_property
    def lookout(self) -> Lookout:
        formulas = [*self.source_formulas, *self.coefficients]
        values = {leaf: self.moment.parameters.get(leaf, leaf.value.default) for leaf in leaves(formulas, PARAMETERS)}
        constants = {leaf: constant(value) for leaf, value in values.items()}
        return self._domain.lookout([substitute(own, constants) for own in formulas], self._settled)

    def set_moment(self, moment: Moment) -> None:
        if any(equation.residual.uses & PARAMETERS for equation in self.equations):
            vars(self).pop("lookout", None)
        self.moment = moment

    @cached_property
    def _thawed(self) -> tuple[list[Expr], list[bool], Program, list[Expr]]:
        """Each term's jet, whether its coefficient may change, and the residuals without the other terms."""
        jets = {leaf.value: leaf for leaf in self._residuals[1]}
        changes = [bool(coefficient.uses & (FIELD | PARAMETERS)) for coefficient in self.coefficients]
        fixed = [(row, jets[jet]) for (row, jet), own in zip(self.terms, changes, strict=True) if not own]
        rests = [
            substitute(e.residual, {leaf: ZERO for own, leaf in fixed if own == k})
            for k, e in enumerate(self.equations)
        ]
        return [jets[jet] for _, jet in self.terms], changes, self._compiled(rests), leaves(rests, FIELD)

    def _frozen(self, sites: Sites, program: Program) -> list[Any]:
        """The coefficients or the sources, which are kept until `frozen` is cleared."""
        if (key := (id(sites), program)) not in self.frozen:
            self.frozen[key] = sites, self._run(program, sites)
        return self.frozen[key][1]

    def unfrozen(self, sites: Sites, field: Iterate, parameters: Mapping[Expr, Any], count: int) -> Array:
        """Right sides (side, equation, point) under which the frozen operators hold for other fields and parameters."""
        jets, changes, program, wanted = self._thawed
        known = self._known(field, wanted, sites) if wanted else {}
        found = np.empty((count, len(self.equations), sites.points.shape[1]), dtype=self.dtype)
        for row, rest in enumerate(program(*self.arguments(sites), {**known, **parameters, **sites.known})):
            found[:, row] = -rest
        for number in np.flatnonzero(changes).tolist():
            found[:, self.terms[number][0]] += self._frozen(sites, self._coefficients)[number] * known[jets[number]]
        if not wanted and not np.isfinite(found).all():  # `sources` mends that, or says why
            moment = self.moment
            for side in range(count):
                self.moment = Moment({leaf: own[side, 0] for leaf, own in parameters.items()}, moment.shift)
                found[side] = self.sources(sites)
            self.moment = moment
        return found

    def frozen_rates(self, sites: Sites) -> list[tuple[tuple[int, Expr], Any]]:
        """The terms with a rate: each one's equation and jet, and its coefficient."""
        numbers = [number for number, (_, jet) in enumerate(self.terms) if jet.rate]
        return [((self.terms[k][0], self._thawed[0][k]), self._frozen(sites, self._coefficients)[k]) for k in numbers]

    @cached_property
    def _residuals(self) -> tuple[Program, list[Expr]]:
        residuals = [equation.residual for equation in self.equations]
        return self._compiled(residuals), leaves(residuals, FIELD)

    def rows(self, sites: Sites, rate: int | None = None) -> list[Row]:
        """Each equation's operator; or only that of one `rate`, without the shift."""
        return self.arranged(self._run(self._coefficients, sites), rate)

    def arranged(self, values: Sequence[Any], rate: int | None = None) -> list[Row]:
        """Values for `terms`, as operators in the frame."""
        rows: list[Row] = [{} for _ in self.equations]
        for (row, (component, orders, own)), value in zip(self.terms, values, strict=True):
            if rate is None or own == rate:
                operator = rows[row].setdefault(component, {})
                value = value * self.moment.shift**own if own and rate is None else value
                operator[orders] = operator[orders] + value if orders in operator else value
        if not self.frame.is_turned:
            return rows
        return [{component: self.frame.operator(operator) for component, operator in row.items()} for row in rows]

    def operator(self, points: Array, normals: Array | None = None, component: int = 0) -> Operator:
        """What the equation with a component's number does to that component."""
        return self.rows(Sites(points, normals))[component].get(component, {})

    def sources(self, sites: Sites) -> Array:
        """Shape (equation, point)."""
        count = sites.points.shape[1]
        if count > _BLOCK and self.is_linear:
            blocks = [sites.taken(slice(start, start + _BLOCK)) for start in range(0, count, _BLOCK)]
            return np.concatenate([self.sources(block) for block in blocks], axis=1)
        sources = stacked(self._run(self._sources, sites), count)
        return sources + self.relief * self.residuals_of(self.origin, sites) if self.relief else sources

    def fixed_values(self, points: Array, normals: Array) -> Array:
        """The field's values under a lone condition with no derivative; 0 where the field drops out of it."""
        (coefficient,) = self.operator(points, normals).values()
        return self.sources(Sites(points, normals))[0] / np.where(coefficient == 0, np.inf, coefficient)

    def residuals(self, sites: Sites) -> Array:
        """Of the iterate, beyond the relief."""
        own = self.residuals_of(self.iterate, sites)
        return own - self.relief * self.residuals_of(self.origin, sites) if self.relief else own

    def remainders(self, sites: Sites, other: Iterate) -> Array:
        """What the linearisation leaves out of another field's residuals."""
        if self.is_linear:
            return np.zeros((len(self.equations), sites.points.shape[1]))
        found = stacked(self._frozen(sites, self._sources), sites.points.shape[1])
        found = found - self.unfrozen(sites, other, self.moment.parameters, 1)[0]
        found[[equation.is_linear for equation in self.equations]] = 0
        return found

    def residuals_of(self, field: Iterate, sites: Sites) -> Array:
        program, wanted = self._residuals
        known = {**self._known(field, wanted, sites), **self.moment.parameters, **sites.known}
        return stacked(program(*self.arguments(sites), known), sites.points.shape[1])

    def _known(self, field: Iterate, wanted: list[Expr], sites: Sites) -> Jets:
        return field(wanted, sites, self.frame)

    def _run(self, program: Program, sites: Sites) -> list[Any]:
        points, normals = self.arguments(sites)
        jets = self._known(self.iterate, self._jets, sites) if self._jets else {}
        values = program(points, normals, {**jets, **self.moment.parameters, **sites.known})
        for index, value in enumerate(values):
            if not (math.isfinite(value) if isinstance(value, float) else np.isfinite(value).all()):
                values[index] = self._mended(program, index, value + np.zeros(points.shape[1]), points, normals, jets)
        return values

    def refusal(self, fault: str, row: int = 0) -> Exception:
        """The error for a fault that an equation has at some point."""
        equation = self.equations[row]
        if self._jets and not self.is_first:
            return NoRootError(f"for its last step, in {equation.place}, {fault}")
        advice = " for the first guess; give another in [guess]" * bool(self._jets)
        return at_place(equation.place, fault + advice, equation.text)

    def _mended(self, program: Program, index: int, values: Array, points: Array, normals: Any, jets: Jets) -> Array:
        """One output, with its values that are not finite taken from just beside; else the error that says why."""

        def at(chosen: Any) -> tuple[Any, Jets]:
            known = {leaf: own[chosen] for leaf, own in jets.items()}
            return None if normals is None else normals[:, chosen], {**known, **self.moment.parameters}

        if np.isinf(values).mean() < 0.3 or len(values) < 4:
            for step in self._small_steps(points, normals):
                bad = np.flatnonzero(~np.isfinite(values))
                values[bad] = program(points[:, bad] + step[:, bad], *at(bad))[index]
                if np.isfinite(values).all():
                    return values
        first = np.isfinite(values).argmin()
        cause, place = program.culprit(points[:, first], *at(first)), points[: self.frame.dimension, first]
        when = "".join(f" for {leaf.value.name} = {own:.9g}" for leaf, own in self.moment.parameters.items())
        row = index if program is self._sources else self.terms[index][0]
        raise self.refusal(f"it is undefined at {format_point(place)}{when}: {cause}", row)

    def _small_steps(self, points: Array, normals: Array | None) -> Iterator[Array]:
        """Steps of a few roundings, off a lone bad point as in sin(x)/x, or off the wrong side of a slanted wall."""
        rounding = 2e-16 * (np.abs(points).max(axis=0) + 1e-3 * self.frame.size)
        slant = np.sqrt(1.0 + np.arange(len(points)))[:, None]
        for count in (1, 4, 16, 256):
            for direction in ([] if normals is None else [-np.resize(normals, points.shape)]) + [slant, -slant]:
                yield count * rounding * direction


class NoRootError(ConvergenceError):
    """Newton's method failed from this start. The message says how."""


def stacked(values: list[Any], count: int) -> Array:
    stack = np.empty((len(values), count), dtype=np.result_type(float, *values))
    for row, value in enumerate(values):
        stack[row] = value
    return stack


def split_operator(operator: Operator, dimension: int) -> tuple[list[list[Any]], list[Any], Any]:
    """(a, b, c) of the same operator written -a:grad(grad(u)) + b.grad(u) + c u, its sign chosen to make a positive."""
    axes = range(dimension)
    trace = sum(operator.get(unit_orders(dimension, i, i), 0.0) for i in axes)
    sign: Any
    if isinstance(trace, float):
        sign = -math.copysign(1.0, trace) if trace else 1.0
    else:
        sign = np.where(trace == 0, 1, -np.conj(trace) / np.maximum(np.abs(trace), 1e-300))
    diffusion = [[-sign * operator.get(unit_orders(dimension, i, j), 0.0) / (1 + (i != j)) for j in axes] for i in axes]
    wind = [sign * operator.get(unit_orders(dimension, i), 0.0) for i in axes]
    return diffusion, wind, sign * operator.get((0,) * dimension, 0.0)


def along(diffusion: list[list[Any]], normals: Array) -> Any:
    """The part of a diffusion tensor that acts along unit vectors."""
    return sum(a * m * n for row, m in zip(diffusion, normals, strict=True) for a, n in zip(row, normals, strict=True))
