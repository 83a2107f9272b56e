"""A field of an earlier solution as a known function, with the seams and the fine places that its solve found."""

import copy
import itertools
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from radialis.approximation.patchwork import Approximation, Patchwork
from radialis.arrays import Array, Orders
from radialis.errors import ProblemError, format_point, unknown
from radialis.language import graph, tensors
from radialis.language.features import level_of, switches
from radialis.language.graph import ONE, ZERO, Expr, apply
from radialis.language.primitives import SWITCHES
from radialis.language.tensors import Value
from radialis.problem.schedule import Schedule
from radialis.results.solution import Solution
from radialis.supplied.setting import Setting, Source, assembled, flattened

VARIANTS = 2
_CAUTION = 2.0  # each variant takes only half of the deviations
_REACH = 1e-6  # of the domain's size: how far beyond it a point still has a value


class Field:
    """One field of a solution, to be given as a defined name. A `variant` from 1 up is off by about its error."""

    def __init__(
        self, solution: Solution, name: str | None, t: float | None = None, mode: int | None = None, variant: int = 0
    ) -> None:
        if name is not None and name not in solution.problem.fields:
            raise unknown("field", str(name), solution.problem.fields)
        self.solution, self.name, self.t, self.mode, self.variant = solution, name, t, mode, variant
        solution.taken(t, mode)

    @classmethod
    def of(cls, value: Any) -> "Field | None":
        return value if isinstance(value, Field) else cls(value, None) if isinstance(value, Solution) else None

    def changed(self, solution: Solution, variant: int) -> "Field":
        return Field(solution, self.name, self.t, self.mode, variant)

    def __repr__(self) -> str:
        return f"<{self.name or 'The field'} of {self.solution!r}>"


def field_formula(field: Field, name: str, setting: Setting) -> Value:
    """`name` is the one that the field is given to, which picks it if nothing else does."""
    solution, fields = field.solution, field.solution.problem.fields
    if len(fields) > 1 and (field.name or name) not in fields:
        raise ProblemError(f"the solution has the fields {', '.join(fields)}; pick one with solution.field(name)")
    leaves = fields.get(field.name or name, next(iter(fields.values())))
    jets = tensors.components(leaves)

    def formula(own: Solution, variant: int) -> Value:
        earlier = Earlier(field.changed(own, variant), name, setting)

        def part(number: int, take: Callable[[Any], Any]) -> Expr:
            return Component(earlier, jets[number].value.component, take).formula(earlier.arguments)

        value = assembled(tensors.shape_of(leaves), own.problem.is_complex, part)
        return value + tensors.each(lambda jet: earlier.known[jet.value.component], leaves) if earlier.known else value

    value = formula(solution, field.variant)
    if field.variant and solution.twins:  # it was itself driven by an earlier one
        return value + formula(solution.twins[field.variant - 1], 0) - formula(solution, 0)
    return value * (1 + solution.error) if field.variant and solution.problem.is_driven else value


class Earlier:
    """Its `arguments` are the coordinates, the time if it follows that, and the side of each of its seams.

    The sides make the new problem put its own seams there, and tell which value holds on them.
    """

    def __init__(self, field: Field, name: str, setting: Setting) -> None:
        self.field, self._name, solution, problem = field, name, field.solution, field.solution.problem
        self.fixed, self.dimension = solution.taken(field.t, field.mode), len(setting.axes)
        self.frame, span = self.fixed.frame, solution.span
        if (problem.scope.axes, problem.domain.hoops) != (setting.axes, setting.hoops):
            raise ProblemError("the solution has other coordinates than this problem")
        if self.dimension > 3:
            raise ProblemError("an earlier solution can be given in at most three dimensions")
        if len(self.fixed.weights[0]) == 1:
            raise ProblemError("a trained network has no estimate of its error, so it cannot drive a problem")
        self.is_timed = bool(span and setting.span and field.t is None)
        self.arguments = setting.leaves(self.is_timed)
        self._levels, others = self._switches()
        self.arguments += [_step(setting.regions.borrowed(level)) for level in self._levels + others]
        if span and setting.span and self.is_timed:
            span.check(setting.span.start)
            span.check(setting.span.end)
            stops = [_step(setting.span.clock - own) for own in Schedule.of(problem).breaks[:-1]]
            self.arguments.append(sum(stops, ZERO))
        self.known: list[Expr] = []
        if self.fixed.known and not (span or problem.unknowns):  # as formulas, point sources show their poles
            self.known, self.fixed = list(map(setting.regions.borrowed, self.fixed.known)), copy.copy(self.fixed)
            self.fixed.known = ()
        self.fineness = Fineness(self)
        self._last: tuple[Any, Array] = None, np.zeros(0)
        self._samples: WeakKeyDictionary[Patchwork, Array] = WeakKeyDictionary()

    def _switches(self) -> tuple[list[Expr], list[Expr]]:
        """The levels where its data change: those of its seams, then those that saving may have dropped from them.

        The knots of tables leave it smooth enough.
        """
        problem, settled = self.field.solution.problem, self.fixed.patchwork.settled
        formulas = [*(own.residual for own in problem.equations), *problem.initial.values()]
        stated = [level_of(node) for node in graph.ordered(formulas, graph.POSITION) if node.op in SWITCHES]
        smooth = {*switches(formulas), *[graph.coordinate(0)] * bool(problem.domain.hoops)}.difference(stated)
        others = [level for level in dict.fromkeys(stated) if level.uses == graph.POSITION and level not in settled]
        others = [level for level in others if any(node.op == "table" for node in graph.ordered([level]))]
        return [level for level in settled if level not in smooth], others

    def moments(self, arguments: Array) -> Iterator[tuple[Approximation, Any]]:
        """The networks at each of the times in `arguments` (argument, point), with the points that have that time."""
        if not self.is_timed:
            yield self.fixed, slice(None)
            return
        history = self.fixed.series
        times = np.clip(arguments[self.dimension], history.span.start, history.ends[-1])
        for time in np.unique(times).tolist():
            yield history.at(time), times == time

    def owners(self, patchwork: Patchwork, arguments: Array) -> Array:
        """For a point on a seam, the patch on its own side; for one just outside, the patch that it nearly lies in."""
        key, (last, owners) = (patchwork, arguments.tobytes()), self._last
        if key == last:
            return owners
        points = self.frame.to_local(arguments[: self.dimension])
        sides = arguments[self.dimension + self.is_timed :][: len(self._levels)] > 0.5
        materials = np.array([patchwork.at_middles(level) < 0 for level in self._levels], dtype=bool)

        def fits(found: Array, chosen: Any) -> Array:
            is_alike = (materials[:, found] == sides[:, chosen]).all(axis=0) if self._levels else True
            return np.asarray((found >= 0) & is_alike)

        owners = patchwork.owners(points)
        lost = np.flatnonzero(~fits(owners, slice(None)))
        ways = np.array([own for own in itertools.product((-1, 0, 1), repeat=self.dimension) if any(own)]).T
        sag = max(piece.sag for piece in patchwork.domain.pieces)
        for step in (10 * self.frame.precision, _REACH * self.frame.size + 2 * sag):
            if len(lost):
                around = (points[:, lost, None] + step * ways[:, None]).reshape(self.dimension, -1)
                found = patchwork.owners(around).reshape(len(lost), -1)
                is_good = fits(found.ravel(), lost.repeat(ways.shape[1])).reshape(found.shape)
                is_found = is_good.any(axis=1)
                owners[lost[is_found]], lost = found[is_found, is_good[is_found].argmax(axis=1)], lost[~is_found]
        self._last = key, owners
        return owners

    def check(self, arguments: Array) -> None:
        for approximation, chosen in self.moments(arguments):
            for point in arguments[:, chosen].T[self.owners(approximation.patchwork, arguments[:, chosen]) < 0][:1]:
                place = format_point(point[: self.dimension])
                raise ProblemError(f"{self._name or 'a solution'} is used at {place}, outside its own domain")

    def bounds(self, values: Callable[[Approximation, Array, Array], Array], lows: Array, highs: Array) -> Array:
        """Shape (low or high, box), from a grid on each box and from points in every patch that it holds."""
        count, found = self.dimension, np.full((2, lows.shape[1]), np.nan)
        nodes = np.linspace(0.02, 0.98, 4)[np.indices((4,) * count).reshape(count, 1, -1)]
        low, high = (np.clip(own[:count].T, self.frame.low, self.frame.high).T for own in (lows, highs))
        grids = low[..., None] + (high - low)[..., None] * nodes
        for approximation, boxes in self._times_in(lows, highs):
            patchwork, grid = approximation.patchwork, self.frame.to_local(grids[:, boxes].reshape(count, -1))
            if patchwork not in self._samples:
                self._samples[patchwork] = np.hstack([leaf.piece.interior(3)[0] for leaf in patchwork.leaves])
            points = np.hstack([grid, self._samples[patchwork]])
            on_grids, inner = np.split(values(approximation, points, patchwork.owners(points)), [grid.shape[1]])
            places = self.frame.to_user(self._samples[patchwork]).T
            for box, own in zip(boxes.tolist(), on_grids.reshape(len(boxes), -1), strict=True):
                is_held = ((places >= low[:, box]) & (places <= high[:, box])).all(axis=1)
                own = np.concatenate([own, inner[is_held], found[:, box]])
                found[:, box] = np.fmin.reduce(own), np.fmax.reduce(own)
        return np.nan_to_num(found)

    def _times_in(self, lows: Array, highs: Array) -> Iterator[tuple[Approximation, Array]]:
        """The ends of each box's span and its shortest step, with the numbers of the boxes that have that span."""
        if not self.is_timed:
            yield self.fixed, np.arange(lows.shape[1])
            return
        history = self.fixed.series
        spans = np.clip([lows[self.dimension], highs[self.dimension]], history.span.start, history.ends[-1])
        for start, end in np.unique(spans, axis=1).T.tolist():
            slabs = history.slabs[bisect_left(history.ends, start) : bisect_left(history.ends, end) + 1]
            shortest = min(slabs, key=lambda slab: slab.end - slab.start)
            for time in {start, end, min(max((shortest.start + shortest.end) / 2, start), end)}:
                yield history.at(time), np.flatnonzero((spans[0] == start) & (spans[1] == end))

    def values(self, values: Callable[[Approximation, Array, Array], Array], arguments: Sequence[Any]) -> Array:
        flat, shape = flattened(arguments)
        found = np.empty(flat.shape[1])
        for approximation, chosen in self.moments(flat):
            points = self.frame.to_local(flat[: self.dimension, chosen])
            found[chosen] = values(approximation, points, self.owners(approximation.patchwork, flat[:, chosen]))
        return found.reshape(shape)


def _step(level: Expr) -> Expr:
    return apply("where", apply("<", level, ZERO), ONE, ZERO)


class Component(Source):
    def __init__(self, earlier: Earlier, number: int, take: Callable[[Any], Any]) -> None:
        self.earlier, self.number, self._take, self.bends = earlier, number, take, earlier.fineness

    def _jet(self, orders: Orders, approximation: Approximation, points: Array, owners: Array) -> Array:
        count, variant = self.earlier.dimension, self.earlier.field.variant
        leaf = graph.jet(self.number, orders[:count], rate=orders[count] if self.earlier.is_timed else 0)
        with np.errstate(invalid="ignore"):
            versions = (approximation if variant else approximation.without_deviations()).jets([leaf], points, owners)
            first, others = versions[leaf][0], versions[leaf][variant or 1 :: VARIANTS]
            return np.asarray(self._take(first + _CAUTION * (others - first).sum(axis=0)))

    def __call__(self, arguments: Sequence[Any], orders: Orders) -> Array:
        return self.earlier.values(partial(self._jet, orders), arguments)

    def bounds(self, lows: Array, highs: Array, orders: Orders) -> Array:
        return self.earlier.bounds(partial(self._jet, orders), lows, highs)

    def check(self, arguments: Array, doubts: Any = 0.0) -> None:
        self.earlier.check(arguments)


class Fineness:
    """Peaks where the earlier solve needed small patches or short steps."""

    def __init__(self, earlier: Earlier) -> None:
        self._earlier = earlier

    def _at(self, approximation: Approximation, points: Array, owners: Array) -> Array:
        shares = approximation.patchwork.widths.min(axis=0)[owners] / approximation.frame.size
        if self._earlier.is_timed:
            history = approximation.series
            slab = history.slabs[bisect_left(history.ends, approximation.parameters[history.span.clock])]
            shares = shares * (slab.end - slab.start) / (history.span.end - history.span.start)
        return np.where(owners < 0, np.nan, shares**-2.0)

    def __call__(self, arguments: Sequence[Any], orders: Orders) -> Array:
        return self._earlier.values(self._at, arguments)

    def bounds(self, lows: Array, highs: Array, orders: Orders) -> Array:
        return self._earlier.bounds(self._at, lows, highs)
