"""Taking neurons and cuts away where the solution has moved on."""

from collections.abc import Container

import numpy as np

from radialis.approximation.tree import Node
from radialis.arrays import Array
from radialis.geometry.pieces import Piece
from radialis.network.lattice import Lattice
from radialis.solver.estimate import Estimate
from radialis.solver.fitting.layout import Layout
from radialis.solver.tiling.patches import Patch, Tiling

_WORTHWHILE = 0.1  # the share of the neurons that must go, since the patches are then joined anew


def coarsen(tiling: Tiling, estimate: Estimate, used: float, kept: Container[Piece]) -> None:
    """`used` is the share of its allowance that the estimated error takes.

    The cuts of the pieces in `kept` stay. Earlier steps still use the old tree, so changed nodes are copied.
    """
    if tiling.linear.dimension > 3:  # its neurons have no order of degrees to go back along
        return
    system, may_merge, poorer = estimate.system, set(), []
    shares = 4 * np.sqrt(estimate.areas / estimate.areas.mean())
    allowed = 0.3 * estimate.absolute_error / max(used, 1e-30) / shares
    uppers = np.concatenate(
        [
            np.linalg.norm(load[0][:, _upper_half(batch.layout)], axis=1)
            for batch, load in zip(system.batches, estimate.state.loads, strict=True)
        ]
    )
    for patch, limit, residual, gain, upper in zip(
        system.patches, allowed, estimate.residuals, estimate.gains, uppers, strict=True
    ):
        # Twice the width multiplies a residual by two to the power of the degree at most, and halves the degree.
        if min(residual * 2.0 ** (0.8 * patch.degree), np.hypot(residual, upper)) < limit and not patch.corners:
            may_merge.add(patch.node)
        if patch.degree > tiling.degree and 10 * np.hypot(residual, gain) < limit:
            poorer.append(patch)
    merged: dict[Node, list[Patch]] = {}
    for node in tiling.nodes():
        if node.cut and node.piece not in kept and may_merge.issuperset(node.cut.below + node.cut.above):
            merged[node] = [tiling.patches[child] for child in node.cut.below + node.cut.above]
    if len(merged) + sum(2 * len(own.widths) / own.degree for own in poorer) < _WORTHWHILE * len(tiling.patches):
        return
    for patch in poorer:
        patch.enrich(patch.degree - 2)
        patch.promised = float("inf")

    def rebuilt(node: Node) -> Node:
        if node.cut is None:
            return node
        other = Node(node.piece)
        if parts := merged.get(node):
            corners = list(dict.fromkeys(corner for part in parts for corner in part.nearby))
            holes = list(dict.fromkeys(hole for part in parts for hole in part.holes))
            tiling.patches[other] = Patch(other, max(part.degree for part in parts), corners, holes)
            for part in parts:
                del tiling.patches[part.node]
        else:
            other.cut = node.cut._replace(below=[*map(rebuilt, node.cut.below)], above=[*map(rebuilt, node.cut.above)])
        return other

    tiling.roots = [rebuilt(root) for root in tiling.roots] if merged else tiling.roots


def _upper_half(layout: Layout) -> Array:
    """Which neurons lie beyond half of their lattice's degree."""
    lattices = [family for family in layout.network.families if isinstance(family, Lattice)]
    upper = np.ones(len(layout.network), dtype=bool)
    upper[: sum(len(own.finest) for own in lattices)] = np.concatenate(
        [own.indices.max(axis=0) > 0.55 * own.degree for own in lattices]
    )
    return upper[layout.order]
