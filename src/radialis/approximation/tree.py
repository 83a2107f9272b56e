"""The tree of cuts whose leaves are the patches."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.geometry.faces import Seam
from radialis.geometry.pieces import Piece, any_contains

# With more faces, or in the plane more pairs of a face and a point, a piece is cheaper to test once it is cut.
_FEW_FACES, _FEW_PAIRS = 500, 1_000_000


class Cut(NamedTuple):
    axis: int
    position: float
    seam: Seam
    below: list["Node"]
    above: list["Node"]


class Node:
    __slots__ = ("cut", "piece")

    def __init__(self, piece: Piece) -> None:
        self.piece = piece
        self.cut: Cut | None = None

    def split(self, axis: int, position: float) -> list["Node"]:
        seam = Seam()
        below, above = ([Node(piece) for piece in side] for side in self.piece.cut(axis, position, seam))
        self.cut = Cut(axis, position, seam, below, above)
        return below + above


def sort_points(
    nodes: Sequence[Node], leaves: Container[Node], points: Array, slack: float
) -> Iterator[tuple[Node, Array]]:
    """Each of `leaves`, which may have been cut since, with the indices of its points within `slack`."""
    waiting = [(nodes, np.arange(points.shape[1]), False)]
    while waiting:
        siblings, indices, known_inside = waiting.pop()
        for node in siblings:
            if not len(indices):
                break
            own, inside = indices, known_inside and len(siblings) == 1
            if not inside and (len(siblings) > 1 or node in leaves or _is_cheap(node.piece, len(indices))):
                tested = points if len(indices) == points.shape[1] else points.take(indices, axis=1)
                indices, own = _parted(indices, node.piece.contains(tested, slack))
                inside = True
            if node.cut is not None and node not in leaves:
                axis, position, _, below, above = node.cut
                along = points[axis].take(own)
                is_above = along > position
                # A cut may run along the boundary, with the domain on one side only.
                if not isinstance(node.piece, Box):
                    near = (np.abs(along - position) <= slack + 2 * node.piece.sag).nonzero()[0]
                    if len(near):
                        on_cut = points[:, own[near]]
                        in_below, in_above = (
                            any_contains((child.piece for child in side), on_cut, slack) for side in (below, above)
                        )
                        is_above[near] = np.where(in_below & in_above, is_above[near], in_above)
                waiting += zip((below, above), _parted(own, is_above), (inside, inside), strict=True)
            elif len(own):
                yield node, own


def _is_cheap(piece: Piece, count: int) -> bool:
    """To test so many points against."""
    faces = len(piece.labels)
    return isinstance(piece, Box) or (faces < _FEW_FACES and (len(piece.low) != 2 or faces * count < _FEW_PAIRS))


def _parted(indices: Array, flags: Array) -> tuple[Array, Array]:
    """Those without the flag, and those with it. Indexing by a random mask is several times slower."""
    return indices.compress(~flags), indices.compress(flags)
