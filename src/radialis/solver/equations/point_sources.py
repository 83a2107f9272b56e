"""Point sources, but for those along an interval. The networks fit the fields less each one's singular field."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from radialis.approximation.sites import directions_round
from radialis.arrays import Array, Row, unit_orders
from radialis.errors import ProblemError, format_point, located
from radialis.geometry.hyper import unsupported
from radialis.language import graph
from radialis.language.calculus import jet_of, linearise
from radialis.language.compiler import Program
from radialis.language.features import switches
from radialis.language.graph import ZERO, Expr, Jet, apply
from radialis.language.operators import Operators
from radialis.problem.conditions import Conditions
from radialis.problem.equations import Equation
from radialis.problem.statement import Problem
from radialis.solver.equations.jumps import find_jump
from radialis.solver.equations.potentials import potential_of, root_weights
from radialis.solver.equations.structure import Structure, is_axis
from radialis.solver.solids.fundamental import isotropic_fields, scalar_field, spherical_wave


class PointSources:
    """`fields` has the sum of the singular fields in each component, and `unbounded` their infinite points.

    Each singular field solves the equations with some terms only, their coefficients frozen at its point.
    Those terms are taken out of the residual as formulas, so that nothing infinite has to cancel.
    """

    def __init__(self, problem: Problem, structure: Structure) -> None:
        self._problem, self._structure, self._domain = problem, structure, problem.domain
        self._axes = [graph.coordinate(axis) for axis in range(problem.domain.dimension)]
        self.fields = self._off_axis = [ZERO] * structure.count
        self.unbounded: list[tuple[int, tuple[float, ...]]] = []  # components and points
        self._sources: list[tuple[list[Expr], dict[tuple[int, Jet], Expr]]] = []  # fields, and the frozen terms
        for row, equation in enumerate(structure.equations):
            with located(equation.place, equation.text):
                for point, strength in equation.point_sources:
                    if not is_seam_load(problem, point):
                        self._add(row, point, strength)

    def __bool__(self) -> bool:
        return bool(self._sources)

    def shifted(self, formula: Expr, on_axis: bool = False) -> Expr:
        """A formula of the fields, as one of what the networks fit. A source on the axis has its symmetry already."""
        fields = self._off_axis if on_axis else self.fields
        jets = graph.leaves([formula], graph.FIELD) if self else []
        return graph.substitute(formula, {leaf: leaf + jet_of(fields, leaf.value) for leaf in jets})

    def conditions(self, entry: Conditions) -> Sequence[Equation]:
        own = self._structure.conditions(entry)
        return [Equation(self.shifted(e.residual, is_axis(entry)), e.place, e.text) for e in own] if self else own

    def interior(self) -> Sequence[Equation]:
        found = list(self._structure.equations)
        for row, equation in enumerate(found if self else []):
            terms = {jet: c for jet, c in equation.coefficients.items() if not c.uses & graph.FIELD}
            leaves = {leaf.value: leaf for leaf in graph.leaves([equation.residual], graph.FIELD)}
            residual = self.shifted(graph.substitute(equation.residual, {leaves[jet]: ZERO for jet in terms}))
            for jet, coefficient in terms.items():
                residual = residual + coefficient * leaves[jet]
                for fields, frozen in self._sources:
                    residual = residual + (coefficient - frozen.get((row, jet), ZERO)) * jet_of(fields, jet)
            found[row] = Equation(residual, equation.place, equation.text)
        return found

    def _add(self, row: int, point: tuple[float, ...], strength: Expr) -> None:
        structure, domain, place = self._structure, self._domain, format_point(point)
        if domain.dimension > 3:
            raise unsupported("there are no point sources")
        block = next((block for block in structure.blocks if row in block), [])
        terms = {(i, jet): c for i in block for jet, c in structure.equations[i].coefficients.items()}
        highest = {key: c for key, c in terms.items() if key[1].component in block and self._is_highest(*key)}
        if strength.uses & graph.FIELD or any(c.uses & graph.FIELD for c in highest.values()):
            raise ProblemError(
                f"the field is singular at the point source at {place}, so neither the source's strength nor the "
                "coefficients of the highest derivatives may depend on a field"
            )
        is_centre = domain.hoops > 0 and abs(point[0]) <= domain.frame.precision
        self._check_place(point, is_centre, list(highest.values()))
        frozen = {key: _value(c, point) for key, c in highest.items()}
        stiffening = _stiffening(list(highest.values()), point)
        load = -_at(strength, point) / stiffening
        if is_centre:
            fields = self._about_centre(row, point, load, frozen, terms)
        elif domain.dimension > 2:
            fields = [load * own for own in self._in_space(row, block, point, frozen, terms)]
        else:
            fields = self._in_plane(row, block, point, load / (math.tau * point[0]) ** domain.hoops, frozen, terms)
            self._off_axis = [whole + own for whole, own in zip(self._off_axis, fields, strict=True)]
        for key, own in frozen.items() if stiffening is not graph.ONE else ():
            if not own.uses & graph.UNKNOWN:
                frozen[key] = _at(highest[key], point) if key in highest else own * stiffening
        self._sources.append((fields, frozen))
        self.fields = [whole + own for whole, own in zip(self.fields, fields, strict=True)]
        self.unbounded += [(j, point) for j in block if structure.orders[j] <= 2]

    def _is_highest(self, row: int, jet: Jet) -> bool:
        structure = self._structure
        return not jet.rate and sum(jet.orders) + (jet.component in structure.multipliers) == (
            structure.orders[row] or 1
        )

    def _check_place(self, point: tuple[float, ...], is_centre: bool, coefficients: list[Expr]) -> None:
        frame = self._domain.frame
        around = np.array(point)[:, None] + 10 * frame.precision * directions_round(len(point))
        around[0] = np.abs(around[0]) if is_centre else around[0]
        if not self._domain.contains(frame.to_local(around)).all():
            raise ProblemError(
                f"the point source at {format_point(point)} is on the boundary; move it inside, "
                "or spread it over a short part as a condition"
            )
        values = [np.ravel(own) for own in Program(coefficients)(around)] if switches(coefficients) else []
        if find_jump(coefficients, self._domain) and any(np.abs(v - v[0]).max() > 1e-6 * abs(v[0]) for v in values):
            raise ProblemError(f"the point source at {format_point(point)} is where the material changes; move it off")

    def _rows(self, frozen: dict) -> list[Row]:
        rows: list[Row] = [{} for _ in range(self._structure.count)]
        for (i, (component, orders, _)), coefficient in frozen.items():
            rows[i].setdefault(component, {})[orders] = coefficient.value
        return rows

    def _in_space(self, row: int, block: list[int], point: tuple[float, ...], frozen: dict, terms: dict) -> list[Expr]:
        if not block or len(point) > 3:
            raise ProblemError("a point source needs an elliptic equation in three dimensions or fewer")
        rows, offsets = self._rows(frozen), [axis - centre for axis, centre in zip(self._axes, point, strict=True)]
        if len(block) == 1 and self._structure.orders[row] == 2:
            found = [scalar_field(rows[row], row, offsets, self._reaction(row, point, frozen, terms))]
        else:
            found = isotropic_fields(rows, block, row, offsets)
        return [found[block.index(j)] if j in block else ZERO for j in range(self._structure.count)]

    def _in_plane(
        self, row: int, block: list[int], point: tuple[float, ...], load: Expr, frozen: dict, terms: dict
    ) -> list[Expr]:
        fields, rows = [ZERO] * self._structure.count, self._rows(frozen)
        if (potential := potential_of(self._structure, rows, block) if block else None) is None:
            raise ProblemError("a point source needs an elliptic equation, or a pair, of second or fourth order")
        x, y = (axis - centre for axis, centre in zip(self._axes, point, strict=True))
        if len(potential.roots) == 1:
            (root,) = potential.roots
            slanted, upright = x + root.real * y, root.imag * y
            square = slanted**2 + upright**2
            # det(L) is its strength times the Laplacian in (slanted, upright), once or twice, times these factors.
            shape = apply("log", square / self._domain.frame.size**2) / (4 * math.pi)
            factor = root.imag / (potential.strength * (root.imag**2) ** (1 + potential.is_repeated))
            source = square * shape / 4 if potential.is_repeated else shape
            if len(block) == 1 and not potential.is_repeated:
                source = self._with_reaction(row, point, square, root.imag**2, frozen, terms) or source
        else:
            source, factor = _two_roots(x, y, potential.roots, self._domain.frame.size), 1 / potential.strength
        for component, operator in potential.columns[block.index(row)].items():
            for orders, coefficient in operator.items():
                fields[component] = fields[component] + load * (factor * coefficient) * jet_of([source], Jet(0, orders))
        return fields

    def _with_reaction(
        self, row: int, point: tuple[float, ...], square: Expr, scale: float, frozen: dict, terms: dict
    ) -> Expr | None:
        """The fundamental solution of the Laplacian plus a constant, in place of the logarithm."""
        if not (rate := self._reaction(row, point, frozen, terms) / scale):
            return None
        radius = apply("sqrt", square)
        if isinstance(rate, float) and rate > 0:
            return apply("bessely", ZERO, rate**0.5 * radius) / 4
        return apply("besselk", ZERO, (-rate) ** 0.5 * radius) / -math.tau

    def _reaction(self, row: int, point: tuple[float, ...], frozen: dict, terms: dict) -> complex:
        """The coefficient of the field itself over that of its last second derivative. It is frozen too."""
        dimension = len(point)
        plain, last = (
            (row, Jet(row, (0,) * dimension)),
            (row, Jet(row, unit_orders(dimension, -1 % dimension, -1 % dimension))),
        )
        if (
            plain not in terms
            or terms[plain].uses & (graph.FIELD | graph.PARAMETERS)
            or not (value := _value(terms[plain], point)).value
        ):
            return 0.0
        frozen[plain] = value
        ratio = value.value / frozen[last].value
        return ratio if ratio.imag else ratio.real

    def _about_centre(self, row: int, point: tuple[float, ...], load: Expr, frozen: dict, terms: dict) -> list[Expr]:
        """A source on the axis is a point in space; on an interval of r about an axis, it is a line."""
        dimension, hoops, order = len(point), self._domain.hoops, self._structure.orders[row]
        tops = [frozen.get((row, Jet(row, unit_orders(dimension, *[k] * order))), ZERO).value for k in range(dimension)]
        if len(frozen) != dimension or not all(tops) or (order > 2 and dimension + hoops > 2):
            raise ProblemError("a point source on the axis needs a scalar equation of second order, or a round plate")
        ratio, model = float(np.real(tops[0] / tops[-1])), graph.jet(row, (0,) * dimension)
        for _ in range(order // 2):
            model = Operators(dimension, hoops).laplace(model)
        near = np.array(point) + self._domain.frame.precision * np.eye(dimension)[0]
        for leaf, hoop in linearise(model).items():
            if hoop.uses & graph.POSITION:
                own, frozen[row, leaf.value] = terms.get((row, leaf.value), ZERO), tops[0] * hoop
                if own.uses & graph.FIELD or not abs(_value(own / hoop, tuple(near)).value / tops[0] - 1) < 1e-4:
                    raise ProblemError("a point source on the axis needs the equation written with div or laplace")
                if _is_same(own, tops[0] * hoop, near):
                    frozen[row, leaf.value] = own
        square = reduce(lambda total, z: total + ratio * (z - point[1]) ** 2, self._axes[1:], self._axes[0] ** 2)
        fields = [ZERO] * self._structure.count
        if dimension + hoops == 2:
            plain = apply("log", square / self._domain.frame.size**2) / (4 * math.pi)
            shape = square * plain / 4 if order > 2 else self._with_reaction(row, point, square, 1.0, frozen, terms)
            fields[row] = load / tops[0] * (shape or plain)
            return fields
        rate = self._reaction(row, point, frozen, terms) / ratio
        fields[row] = load * (ratio**0.5 / tops[0]) * spherical_wave(square, rate)
        return fields


def is_seam_load(problem: Problem, point: tuple[float, ...]) -> bool:
    """On an interval a source is a jump of the flux at a seam, except at the centre."""
    domain = problem.domain
    return domain.dimension == 1 and not (domain.hoops and abs(point[0]) <= domain.frame.precision)


def _value(formula: Expr, point: tuple[float, ...]) -> Expr:
    value = np.ravel(Program([formula])(np.array(point)[:, None])[0])[0].item()
    if not np.isfinite(value):
        raise ProblemError(f"it is undefined at the point source at {format_point(point)}")
    return graph.constant(value)


def _at(formula: Expr, point: tuple[float, ...]) -> Expr:
    """What is left of a formula at a point: a number, or a formula of the time and the unknowns."""
    return graph.substitute(formula, {leaf: _value(leaf, point) for leaf in graph.leaves([formula], graph.POSITION)})


def _stiffening(coefficients: list[Expr], point: tuple[float, ...]) -> Expr:
    """The factor on the highest coefficients as the unknowns leave their defaults. It divides the singular field."""
    leaves = graph.leaves(coefficients, graph.UNKNOWN)
    ratios = [_at(c, point) / _value(c, point) for c in coefficients if leaves and _value(c, point).value]
    for leaf in leaves:
        changed = Program(ratios)(None, None, {leaf: 1.01 * leaf.value.default})
        if not np.allclose(changed, changed[0], 1e-12, 0):
            raise ProblemError(
                f"with a point source, the unknown {leaf.value.name} must scale all the highest derivatives alike"
            )
    return ratios[0] if ratios else graph.ONE


def _is_same(first: Expr, second: Expr, near: Array) -> bool:
    """Whether two multiples of a power of r are one, however they are written."""
    nodes = graph.ordered([first], graph.POSITION)
    is_plain = all(node.op in ("+", "-", "neg", "*", "/", "**") or node is graph.coordinate(0) for node in nodes)
    return is_plain and np.allclose(Program([first / second])(near[:, None] * 1e3 ** np.arange(5))[0], 1, 1e-14, 0)


def _two_roots(x: Expr, y: Expr, roots: Sequence[complex], size: float) -> Expr:
    """The fundamental solution of the product of two Laplacians, scaled to d^4/dy^4 (Lekhnitskii's potentials).

    The angles of x + root*y are taken as that of x + iy, whose multiples cancel, plus a continuous difference.
    """
    total = ZERO
    for root, weight in zip(roots, root_weights(roots), strict=True):
        a, b = x + root.real * y, root.imag * y
        logarithm = 0.5 * apply("log", (a**2 + b**2) / size**2), apply("atan2", b * x - a * y, a * x + b * y)
        power = (
            weight.real * (a**2 - b**2) - weight.imag * 2 * a * b,
            weight.imag * (a**2 - b**2) + weight.real * 2 * a * b,
        )
        total = total + power[0] * logarithm[0] - power[1] * logarithm[1]
    return total
