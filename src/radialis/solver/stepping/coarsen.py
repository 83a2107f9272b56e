"""Taking neurons and cuts away where the solution has moved on."""

from collections.abc import Container, Mapping

from radialis.approximation.tree import Node
from radialis.geometry.pieces import Piece
from radialis.solver.patches import Patch, Tiling

_WORTHWHILE = 0.15  # the share of the neurons that must go, since the patches are then joined anew


def coarsen(tiling: Tiling, margins: Mapping[Patch, tuple[float, float]], kept: Container[Piece]) -> bool:
    """`margins` has by what factor each patch's residual may grow: as it is, and without its finest neurons.

    The cuts of the pieces in `kept` stay. Earlier steps still use the old tree, so changed nodes are copied.
    """
    merged: dict[Node, list[Patch]] = {}
    for node in tiling.nodes():
        children = node.cut.below + node.cut.above if node.cut and node.piece not in kept else []
        parts = [tiling.patches[child] for child in children if child in tiling.patches]
        # Twice the width multiplies a smooth residual by two to the power of the degree, at most.
        is_spare = all(margins[part][0] > 2.0 ** (0.8 * part.degree) and not part.corners for part in parts)
        if parts and len(parts) == len(children) and is_spare:
            merged[node] = parts
    gone = {part for parts in merged.values() for part in parts}
    poorer = [
        own for own, margin in margins.items() if own.degree > tiling.degree and margin[1] > 10 and own not in gone
    ]
    saved = len(merged) + sum(2 * len(own.widths) / own.degree for own in poorer)
    if saved < _WORTHWHILE * len(tiling.patches):
        return False
    for patch in poorer:
        patch.enrich(patch.degree - 2)
        patch.promised = float("inf")

    def rebuilt(node: Node) -> Node:
        if node.cut is None:
            return node
        other = Node(node.piece)
        if parts := merged.get(node):
            corners = list(dict.fromkeys(corner for part in parts for corner in part.nearby))
            tiling.patches[other] = Patch(other, max(part.degree for part in parts), corners, [])
            for part in parts:
                del tiling.patches[part.node]
        else:
            other.cut = node.cut._replace(below=[*map(rebuilt, node.cut.below)], above=[*map(rebuilt, node.cut.above)])
        return other

    tiling.roots = [rebuilt(root) for root in tiling.roots] if merged else tiling.roots
    return True
