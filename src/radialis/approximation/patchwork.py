"""A function on the domain as one small network on each patch."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.tree import Node, sort_points
from radialis.arrays import Array, Operator, Orders
from radialis.geometry.domain import Domain
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.graph import Expr
from radialis.network.family import Network

_BLOCK = 60_000  # points times neurons' worth of work at a time, which keeps the tables in cache


class Group(NamedTuple):
    """Patches that are translates of each other, and so have one network."""

    network: Network
    leaves: list[Node]
    centres: Array  # (axis, patch)


class Patchwork:
    """The patches, numbered group by group. Points are in the domain's frame."""

    def __init__(self, domain: Domain, roots: Sequence[Node], groups: Sequence[Group]) -> None:
        self.domain, self.roots, self.groups = domain, roots, groups
        self.leaves = [leaf for group in groups for leaf in group.leaves]
        self.starts = np.cumsum([0, *(len(group.leaves) for group in groups)])
        self._numbers = {leaf: number for number, leaf in enumerate(self.leaves)}

    @property
    def neuron_count(self) -> int:
        return sum(len(group.network) * len(group.leaves) for group in self.groups)

    def owners(self, points: Array) -> Array:
        """The number of each point's patch, or -1 outside the domain."""
        owners = np.full(points.shape[1], -1)
        for leaf, indices in sort_points(self.roots, points, self.domain.frame.precision):
            owners[indices] = self._numbers[leaf]
        return owners

    def blocks(self, points: Array, owners: Array) -> Iterator[tuple[int, Array, Array, Array, list[int]]]:
        """In blocks: a group's number, the points' indices and offsets, their patches, and where each patch stops."""
        order = np.argsort(owners, kind="stable")
        ranked = owners[order]
        limits = np.searchsorted(ranked, self.starts).tolist()
        for number, group in enumerate(self.groups):
            step = max(_BLOCK // min(len(group.network), 60), 500)
            for start in range(limits[number], limits[number + 1], step):
                block = slice(start, min(start + step, limits[number + 1]))
                members = ranked[block] - self.starts[number]
                stops = [0, *(np.flatnonzero(members[1:] != members[:-1]) + 1).tolist(), len(members)]
                offsets = points.take(order[block], axis=1) - group.centres.take(members, axis=1)
                yield number, order[block], offsets, members[stops[:-1]], stops

    def row(self, points: Array, owners: Array, operator: Operator) -> list[Array]:
        """For each group, shape (patch, neuron): the operator on each neuron, summed over the points."""
        kind = np.result_type(float, *operator.values())
        rows = [np.zeros((len(group.leaves), len(group.network)), dtype=kind) for group in self.groups]
        operator = {orders: np.broadcast_to(c, owners.shape) for orders, c in self.domain.frame.operator(operator).items()}
        for number, indices, offsets, patches, stops in self.blocks(points, owners):
            values = self.groups[number].network.rows(offsets, {orders: c[indices] for orders, c in operator.items()})
            rows[number][patches] += np.add.reduceat(values, stops[:-1], axis=1).T
        return rows


class Approximation:
    """A solution and some deviations from it, each as large as its error is thought to be.

    `weights` has shape (1 + deviation, patch, neuron) for each group. `level` is added to the solution.
    """

    def __init__(self, patchwork: Patchwork, weights: Sequence[Array], level: complex, size: float) -> None:
        self.patchwork, self.weights, self.level, self.size = patchwork, weights, level, size
        self.frame = patchwork.domain.frame

    def without_deviations(self) -> "Approximation":
        return Approximation(self.patchwork, [weights[:1] for weights in self.weights], self.level, self.size)

    def jets(self, wanted: Sequence[Expr], points: Array, owners: Array) -> dict[Expr, Array]:
        """Shape (version, point): the solution, then the solution plus each deviation."""
        in_frame = {leaf: self.frame.derivative(leaf.value.orders) for leaf in wanted}
        shape, kind = (len(self.weights[0]), len(owners)), self.weights[0].dtype
        local: dict[Orders, Array] = {orders: np.full(shape, np.nan, kind) for op in in_frame.values() for orders in op}
        for number, indices, offsets, patches, stops in self.patchwork.blocks(points, owners) if local else ():
            network, weights = self.patchwork.groups[number].network, self.weights[number][:, patches]
            for orders, values in local.items():
                values[:, indices] = network.evaluate(offsets, orders, weights, stops)
        for orders, values in local.items():
            values[0] += self.level * (not any(orders))
            values[1:] += values[0]
        return {leaf: sum(weight * local[orders] for orders, weight in op.items()) for leaf, op in in_frame.items()}  # type: ignore[misc]

    def evaluate(
        self, formulas: Sequence[Expr], points: Array, owners: Array, normals: Any = None, known: Mapping[Expr, Any] = {}
    ) -> list[Array]:
        """Each formula, shape (version, point). `known` has the values, shape (version, 1), of measures in them."""
        with np.errstate(invalid="ignore", over="ignore"):
            jets = self.jets(graph.leaves(formulas, graph.FIELD), points, owners)
        values = Program(formulas)(self.frame.to_user(points), self.frame.vectors_to_user(normals), {**known, **jets})
        return [np.broadcast_to(value, (len(self.weights[0]), len(owners))) for value in values]
