"""The field about which a nonlinear problem is linearised, and the points at which it is asked for."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.approximation.tree import Node
from radialis.arrays import Array
from radialis.geometry.frame import Frame
from radialis.language.calculus import jet_of
from radialis.language.compiler import Program
from radialis.language.graph import Expr

Jets = dict[Expr, Any]


class Sites(NamedTuple):
    """Points of the frame. If it is known where they lie, point k is in the patch `leaves[members[k]]`."""

    points: Array
    normals: Any = None  # outward
    leaves: Sequence[Node] = ()
    members: Any = None
    layout: Any = None  # if they are all its inner points, or all those of its norms, in each of the leaves in turn
    is_inner: bool = True
    regions: Mapping[Expr, Array] = {}  # the value of some regions' leaves in each of the leaves, which spares a search

    @property
    def known(self) -> dict[Expr, Array]:
        return {level: values[self.members] for level, values in self.regions.items()}

    def taken(self, chosen: Any) -> "Sites":
        normals, members = (own if own is None else own[..., chosen] for own in (self.normals, self.members))
        return Sites(self.points[:, chosen], normals, self.leaves, members, regions=self.regions)


Iterate = Callable[[Sequence[Expr], Sites, Frame], Jets]  # the wanted jets of a field


class NetworkIterate:
    def __init__(self, approximation: Approximation, versions: int | slice = 0) -> None:
        self.approximation, self._versions = approximation, versions
        self._seen: dict[bytes, tuple[Array, Array, Jets]] = {}  # operators, sources and residuals share points
        self._numbers: dict[Node, int] = {}

    def __call__(self, wanted: Sequence[Expr], sites: Sites, frame: Frame) -> Jets:
        key = sites.points.tobytes()
        if key not in self._seen:
            self._seen[key] = *self._located(sites, frame), {}
        points, owners, jets = self._seen[key]
        if missing := [leaf for leaf in wanted if leaf not in jets]:
            found = self._tabulated(missing, sites, owners) or self.approximation.jets(missing, points, owners)
            jets |= {leaf: values[self._versions] for leaf, values in found.items()}
        return {leaf: jets[leaf] for leaf in wanted}

    def _tabulated(self, wanted: list[Expr], sites: Sites, owners: Array) -> Jets:
        """From the layout's tables, if the patches are still the approximation's own."""
        approximation, patchwork = self.approximation, self.approximation.patchwork
        if sites.layout is None or approximation.known or any(leaf.value.rate for leaf in wanted):
            return {}
        numbers = owners[:: len(owners) // len(sites.leaves)]
        number = patchwork.place(int(numbers[0]))[0]
        group, members = patchwork.groups[number], numbers - patchwork.starts[number]
        is_own = group.network is sites.layout.network and 0 <= members.min() <= members.max() < len(group.leaves)
        if not is_own or any(
            group.leaves[k] is not leaf for k, leaf in zip(members.tolist(), sites.leaves, strict=True)
        ):
            return {}
        weights, stretches, jets = approximation.weights[number][:, members], group.stretches[:, members], {}
        for leaf in wanted:
            component, orders, _ = leaf.value
            terms = [
                sites.layout.evaluate(sites.is_inner, weights, component, own)
                * (c / (stretches.T**own).prod(axis=1))[:, None]
                for own, c in approximation.frame.derivative(orders).items()
            ]
            jets[leaf] = values = sum(terms[1:], terms[0]).reshape(len(weights), -1)
            values[0] += approximation.levels[component] * (not any(orders))
            values[1:] += values[0]
        return jets

    def _located(self, sites: Sites, frame: Frame) -> tuple[Array, Array]:
        own, patchwork = self.approximation.frame, self.approximation.patchwork
        if own is not frame:
            points = own.to_local(frame.to_user(sites.points))
            return points, patchwork.owners(points)
        if any(leaf not in self._numbers for leaf in sites.leaves):  # patches were cut since
            waiting = list(zip(patchwork.leaves, range(len(patchwork.leaves)), strict=True))
            while waiting:
                node, self._numbers[node] = waiting.pop()
                waiting += (
                    [(child, self._numbers[node]) for child in node.cut.below + node.cut.above] if node.cut else []
                )
        if sites.leaves and all(leaf in self._numbers for leaf in sites.leaves):
            return sites.points, np.array([self._numbers[leaf] for leaf in sites.leaves])[sites.members]
        return sites.points, patchwork.owners(sites.points, None if sites.normals is None else -sites.normals)


def formula_iterate(formulas: Sequence[Expr]) -> Iterate:
    """`formulas` has each component."""

    def jets(wanted: Sequence[Expr], sites: Sites, frame: Frame) -> Jets:
        values = Program([jet_of(formulas, leaf.value) for leaf in wanted])(frame.to_user(sites.points))
        return {leaf: value + np.zeros(sites.points.shape[1]) for leaf, value in zip(wanted, values, strict=True)}

    return jets
