"""A function on the domain as one small network on each patch."""

import copy
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from operator import add
from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.axis import hoop_values, near_axis, poles_at
from radialis.approximation.tree import Node, sort_points
from radialis.arrays import Array, Operator, Orders
from radialis.geometry.domain import Domain
from radialis.geometry.frame import Frame
from radialis.language import graph
from radialis.language.calculus import jet_of
from radialis.language.compiler import Program
from radialis.language.features import level_of, steps
from radialis.language.graph import Expr, Jet
from radialis.language.poles import Pole
from radialis.network.family import Network
from radialis.threads import in_parallel

STEP = 3  # how many times the geometry's precision takes a point clear of a seam
_PER_NEURON = 4  # multiplications for its value at a point, counted low, since light networks lose by threads
_BLOCK = 2048  # points at a time, which keeps the tables in the cache


class Group(NamedTuple):
    """Patches with one network. It takes a point's offset from the patch's centre, divided by its stretch."""

    network: Network
    leaves: list[Node]
    centres: Array  # (axis, patch)
    stretches: Array


class Block(NamedTuple):
    """Some points in one group. Those of `patches[k]` run from `stops[k]` to `stops[k + 1]`."""

    group: int
    indices: Array
    offsets: Array  # as the network takes them
    stretches: Array
    patches: Array
    stops: list[int]

    def unstretched(self, values: Any, orders: Orders) -> Any:
        """A derivative in the network's coordinates, as one in the frame's."""
        for stretch, order in zip(self.stretches, orders, strict=True):
            if order:
                values = values / stretch**order
        return values


class Patchwork:
    """The patches, numbered group by group. Points are in the domain's frame."""

    reactions: Any = None  # if its weights come from weak rows

    def __init__(
        self, domain: Domain, roots: Sequence[Node], groups: Sequence[Group], settled: Mapping[Expr, Any] = {}
    ) -> None:
        self.settled = settled  # the switches that run along seams only, with their figures
        self.domain, self.roots, self.groups = domain, roots, groups
        self.leaves = [leaf for group in groups for leaf in group.leaves]
        self.starts = [0, *accumulate(len(group.leaves) for group in groups)]
        self._numbers = {leaf: number for number, leaf in enumerate(self.leaves)}
        self._at_middles: dict[Expr, Array] = {}

    @property
    def neuron_count(self) -> int:
        return sum(len(group.network) * len(group.leaves) for group in self.groups)

    @cached_property
    def widths(self) -> Array:
        """Of the bounding boxes, shape (axis, patch)."""
        return np.subtract([leaf.piece.high for leaf in self.leaves], [leaf.piece.low for leaf in self.leaves]).T

    @cached_property
    def middles(self) -> Array:
        """A point well inside each patch, shape (axis, patch)."""
        samples = [leaf.piece.interior(2) for leaf in self.leaves]
        return np.array([points[:, weights.argmax()] for points, weights in samples]).T

    def at_middles(self, formula: Expr) -> Array:
        if formula not in self._at_middles:
            self._at_middles[formula] = Program([formula])(self.domain.frame.to_user(self.middles))[0]
        return self._at_middles[formula]

    def material(self, owner: int) -> tuple[bool, ...]:
        """The same for patches that no settled switch parts."""
        return tuple(self.at_middles(level)[owner] < 0 for level in self.settled)

    def branches(
        self, formulas: Sequence[Expr], points: Array, owners: Array, leaning: Array | None
    ) -> dict[Expr, Array]:
        """The switches in `formulas` as each point's own patch has them, since on a seam rounding would decide.

        Those that are not settled are taken a step along the unit vectors `leaning`, if there are any.
        """
        if not (nodes := steps(formulas)):
            return {}
        frame = self.domain.frame
        found = {node: self.at_middles(node)[owners] for node in nodes if level_of(node) in self.settled}
        if leaning is not None and (rest := [node for node in nodes if node not in found]):
            beside = frame.to_user(points + STEP * frame.precision * leaning)
            found |= zip(rest, Program(rest, found)(beside, None, found), strict=True)
        return found

    def place(self, number: int) -> tuple[int, int]:
        """A patch's group, and its index there."""
        group = bisect_right(self.starts, number) - 1
        return group, number - self.starts[group]

    def owners(self, points: Array, inward: Array | None = None) -> Array:
        """The number of each point's patch, or -1 outside the domain.

        A point on a seam belongs to the patch that its unit vector in `inward` (axis, point) leads into.
        """
        frame = self.domain.frame
        if inward is None:
            return self._holders(points, frame.precision)
        owners = self._holders(points + STEP * frame.precision * inward, frame.rounding)
        if (tiny := self.widths.min(axis=0)[owners] < 10 * STEP * frame.precision).any():  # it may have passed some
            owners[tiny] = self._holders((points + STEP * frame.rounding * inward)[:, tiny], frame.rounding / 3)
        if (lost := owners < 0).any():  # the step left the domain
            owners[lost] = self._holders(points[:, lost], frame.precision)
        return owners

    def _holders(self, points: Array, slack: float) -> Array:
        owners = np.full(points.shape[1], -1)
        for leaf, indices in sort_points(self.roots, self._numbers, points, slack):
            owners[indices] = self._numbers[leaf]
        return owners

    def blocks(self, points: Array, owners: Array) -> Iterator[Block]:
        """The points that lie in the domain, sorted by patch."""
        keys = owners + 1
        counts = np.bincount(keys, minlength=1)
        patches = counts[1:].nonzero()[0]
        firsts = list(accumulate(counts[1:].take(patches).tolist(), initial=int(counts[0])))  # each one's in `order`
        if len(self.leaves) < 2**16:
            keys = keys.astype(np.uint16)  # short numbers are sorted in linear time
        order, limits = keys.argsort(kind="stable"), patches.searchsorted(self.starts).tolist()
        for number, (group, (low, high)) in enumerate(zip(self.groups, pairwise(limits), strict=True)):
            for start in range(firsts[low], firsts[high], _BLOCK):
                end = min(start + _BLOCK, firsts[high])
                first, last = bisect_right(firsts, start) - 1, bisect_left(firsts, end)
                stops = [0, *(own - start for own in firsts[first + 1 : last]), end - start]
                members, indices = patches[first:last] - self.starts[number], order[start:end]
                own = members.repeat([b - a for a, b in pairwise(stops)]) if len(members) > 1 else members
                stretches = group.stretches.take(own, axis=1)
                offsets = points.take(indices, axis=1) - group.centres.take(own, axis=1)
                offsets /= stretches
                yield Block(number, indices, offsets, stretches, members, stops)

    def row(self, points: Array, owners: Array, operator: Operator, component: int) -> list[Array]:
        """For each group, shape (patch, neuron): the operator on each neuron, summed over the points."""
        kind = np.result_type(float, *operator.values())
        rows = [np.zeros((len(group.leaves), len(group.network)), dtype=kind) for group in self.groups]
        operator = {
            orders: np.broadcast_to(c, owners.shape) for orders, c in self.domain.frame.operator(operator).items()
        }
        for block in self.blocks(points, owners):
            own = {orders: block.unstretched(c[block.indices], orders) for orders, c in operator.items()}
            values = self.groups[block.group].network.rows(block.offsets, own, component)
            rows[block.group][block.patches] += np.add.reduceat(values, block.stops[:-1], axis=1).T
        return rows


class Approximation:
    """A solution and some deviations from it, each as large as its error is thought to be.

    `weights` has shape (1 + deviation, patch, neuron) for each group. For each component of the fields,
    `levels` has a constant that is added to the solution, and `sizes` the size that its error is judged against.
    `known`, unless it is empty, has a formula that is added too: the singular field of the point sources.
    """

    parameters: Mapping[Expr, Any] = {}  # such as the time
    given: Mapping[int, Sequence[Expr]] = {}  # at the start: by component, formulas for it and its rates
    unseen = 0.0  # a further relative error, whose shape is not known
    series: Any = None  # the other times or modes, if there are any
    rate: Callable[[int], "Approximation"]  # in time: a derivative of the networks

    def __init__(
        self, patchwork: Patchwork, weights: Sequence[Array], levels: Any, sizes: Any, known: Sequence[Expr] = ()
    ) -> None:
        self.patchwork, self.weights, self.levels, self.sizes, self.known = patchwork, weights, levels, sizes, known
        self.frame = patchwork.domain.frame

    def without_deviations(self) -> "Approximation":
        first = copy.copy(self)
        first.weights = [own[:1] for own in self.weights]
        first.parameters = self._parameters_of(0)
        first.rate = lambda order: self.rate(order).without_deviations()
        return first

    def _parameters_of(self, version: int) -> dict[Expr, Any]:
        return {leaf: np.ravel(own)[version % np.size(own)] for leaf, own in self.parameters.items()}

    def jets(self, wanted: Sequence[Expr], points: Array, owners: Array) -> dict[Expr, Any]:
        """Shape (version, point): the solution, then the solution plus each deviation."""
        jets: dict[Expr, Any] = {}
        for rate in {leaf.value.rate for leaf in wanted}:
            own = [leaf for leaf in wanted if leaf.value.rate == rate]
            jets |= (self.rate(rate) if rate else self)._network_jets(own, points, owners)
        if self.known:
            formulas = [jet_of(self.known, leaf.value) for leaf in jets]
            more: Any = formula_values(formulas, self.frame, points, self.without_deviations().parameters)
            if any(formula.uses & graph.UNKNOWN for formula in formulas):
                versions = (self._parameters_of(version) for version in range(len(self.weights[0])))
                more = np.swapaxes([formula_values(formulas, self.frame, points, own) for own in versions], 0, 1)
            jets = {leaf: own + added for (leaf, own), added in zip(jets.items(), more, strict=True)}
        for leaf in (leaf for leaf in jets if leaf.value.rate < len(self.given.get(leaf.value.component, ()))):
            formula = jet_of([self.given[leaf.value.component][leaf.value.rate]], Jet(0, leaf.value.orders))
            values = Program([formula])(self.frame.to_user(points), None, self.parameters)[0]
            jets[leaf] = np.where(owners < 0, np.nan, values) + np.zeros(jets[leaf].shape)
        return jets

    def _network_jets(self, wanted: Sequence[Expr], points: Array, owners: Array) -> dict[Expr, Any]:
        in_frame = {leaf: self.frame.derivative(leaf.value.orders) for leaf in wanted}
        shape, kind = (len(self.weights[0]), len(owners)), self.weights[0].dtype
        local = {
            (leaf.value.component, orders): np.full(shape, np.nan, kind) for leaf in wanted for orders in in_frame[leaf]
        }

        def fill(block: Block) -> None:
            offsets = block.offsets.view()  # the families keep their tables as long as this array lives
            weights = self.weights[block.group].take(block.patches, axis=1)
            for (component, orders), values in local.items():
                found = networks[block.group].evaluate(offsets, orders, weights, block.stops, component)
                values[:, block.indices] = block.unstretched(found, orders)

        networks = [own.network for own in self.patchwork.groups]
        blocks = list(self.patchwork.blocks(points, owners)) if local else []
        in_parallel(fill, blocks, _PER_NEURON * sum(len(own.indices) * len(networks[own.group]) for own in blocks))
        for (component, orders), values in local.items():
            if not any(orders):
                values[0] += self.levels[component]
            if len(values) > 1:
                values[1:] += values[0]
        return {
            leaf: reduce(add, [weight * local[leaf.value.component, orders] for orders, weight in terms.items()])
            for leaf, terms in in_frame.items()
        }

    def evaluate(
        self,
        formulas: Sequence[Expr],
        points: Array,
        owners: Array,
        normals: Any = None,
        known: Mapping[Expr, Any] = {},
        leaning: Array | None = None,
    ) -> list[Array]:
        """Each formula, shape (version, point). `known` has the values, shape (version, 1), of measures in them."""
        known = {**self.parameters, **self.patchwork.branches(formulas, points, owners, leaning), **known}
        if self.patchwork.reactions and normals is not None:
            known |= self.patchwork.reactions.penalties(self.patchwork.widths, owners, normals)
        values = self._plain(formulas, points, owners, normals, known)
        near, poles = self.poles(formulas, points, owners, known)
        if not poles:
            return values
        known = _taken(known, near, len(owners))

        def take(terms: list[Expr], between: Array, indices: Array) -> list[Array]:
            return self._plain(terms, between, owners[near][indices], None, _taken(known, indices, len(near)))

        limits = hoop_values(self.patchwork.domain, poles, points[:, near], take)
        normals = normals if normals is None else normals[:, near]
        mended = self._plain(formulas, points[:, near], owners[near], normals, {**known, **limits})
        values = [own.copy() for own in values]
        for own, part in zip(values, mended, strict=True):
            own[:, near] = part
        return values

    def poles(
        self, formulas: Sequence[Expr], points: Array, owners: Array, known: Mapping[Expr, Any]
    ) -> tuple[Array, dict[Expr, Pole]]:
        """The indices of the points near the axis, and the hoop terms that have a limit there."""
        patchwork, domain = self.patchwork, self.patchwork.domain
        if not domain.hoops or not any(node.op in ("/", "**") for node in graph.ordered(formulas, graph.POSITION)):
            return owners[:0], {}
        near = near_axis(domain, lambda k: patchwork.leaves[k].piece, patchwork.widths.max(axis=0), points, owners)
        return near, poles_at(domain, formulas, points[:, near], _taken(known, near, len(owners))) if len(near) else {}

    def _plain(
        self, formulas: Sequence[Expr], points: Array, owners: Array, normals: Any, known: Mapping[Expr, Any]
    ) -> list[Array]:
        with np.errstate(invalid="ignore", over="ignore"):
            known = {**known, **self.jets(graph.leaves(formulas, graph.FIELD), points, owners)}
        values = Program(formulas, known)(self.frame.to_user(points), self.frame.vectors_to_user(normals), known)
        shape = len(self.weights[0]), len(owners)
        return [own if getattr(own, "shape", ()) == shape else np.broadcast_to(own, shape) for own in values]


def formula_values(formulas: Sequence[Expr], frame: Frame, points: Array, known: Mapping[Expr, Any]) -> list[Array]:
    """At points of the frame. At a source itself, r^2 log(r) has its limit, and log(r) is infinite."""
    program, user = Program(formulas), frame.to_user(points)
    found = [np.array(np.broadcast_to(values, user.shape[1:])) for values in program(user, None, known)]
    for number, values in enumerate(found):
        if len(lost := np.flatnonzero(np.isnan(values))):
            near, far = (program(user[:, lost] + count * frame.rounding, None, known)[number] for count in (0.01, 10))
            is_infinite = (np.abs(near) > 1.05 * np.abs(far)) & (np.abs(near) > 0)
            values[lost] = np.where(is_infinite, np.copysign(np.inf, np.real(near)), near)
    return found


def _taken(known: Mapping[Expr, Any], indices: Array, count: int) -> dict[Expr, Any]:
    """For some of `count` points. What is the same at all of them stays."""
    return {key: own[..., indices] if np.shape(own)[-1:] == (count,) else own for key, own in known.items()}
