"""The edges of a solid at which the field's slope may be infinite, and its flat walls, as each patch sees them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.geometry.faces import Seam
from radialis.geometry.solids.tools import dot, meeting, norm, unit
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.solids.hollows import SHARP
from radialis.solver.tiling.patches import Patch

_CLOSE = 0.15  # of a patch's width: its polynomials cannot tell edges apart that are nearer


class Edges:
    """Segments and faces are held as their bounds, shape (2, box, axis)."""

    def __init__(self, linear: LinearProblem, pieces: Sequence[Any]) -> None:
        self._linear, self._slack = linear, linear.frame.precision
        found = [(np.zeros((2, 0, 3)), np.zeros(0)), *(self._sharp(own) for own in pieces if not isinstance(own, Box))]
        self._segments = np.sort(np.concatenate([own[0] for own in found], axis=1), axis=0)
        self._doubts = np.concatenate([own[1] for own in found])
        self._walls = _bounds([face for piece in pieces for face in piece.faces if face.axis is not None])

    def __bool__(self) -> bool:
        return bool(self._doubts.size)

    def _sharp(self, piece: Any) -> tuple[Array, Array]:
        """Their ends, and how many times larger than it looks the error may be beside each.

        A field starts from an edge as some power of the distance. The lower that is, the more of the error lies beyond
        any degree. The factors were measured against solutions in the plane.
        """
        creases, conditions = piece.creases, self._linear.problem.conditions
        orders = [[equation.order for equation in entry.equations] for entry in conditions]
        changes, is_mixed = (
            np.array([kinds[a] != kinds[b] for a, b in creases.labels.T], dtype=bool) for kinds in (conditions, orders)
        )
        is_sharp = (creases.angles > np.pi + SHARP) | (changes & (creases.angles > 0.7 * np.pi))
        exponents = np.pi / creases.angles / (1 + is_mixed)
        is_free = np.array([any(orders[a]) or any(orders[b]) for a, b in creases.labels.T], dtype=bool)
        doubts = np.maximum(np.where(is_free, 0.77, 0.67) / exponents, 1) ** 1.5
        return np.array([creases.starts.T[is_sharp], creases.ends.T[is_sharp]]), doubts[is_sharp]

    def _clipped(self, bounds: Array, patch: Patch) -> tuple[Array, Array, Array]:
        """What the patch's box has of those boxes of which it has more than a point, and which they are."""
        low, high = np.maximum(bounds[0], patch.piece.low), np.minimum(bounds[1], patch.piece.high)
        is_near = (high - low >= -self._slack).all(axis=1) & ((high - low).max(axis=1) > self._slack)
        return low[is_near], high[is_near], is_near

    def doubt(self, patch: Patch) -> float:
        """The most of the edges that it touches; 0 if there are none.

        Polynomials resolve most finely along the edges of their box. Any other edge, such as a round one, counts twice.
        Straight ones side by side, as at the end of a slit, act as a sharper one.
        """
        low, high, is_near = self._clipped(self._segments, patch)
        depths = np.minimum(high - patch.piece.low, patch.piece.high - low)  # shape (segment, axis)
        is_astray = (depths <= 0.01 * np.array(patch.widths)).sum(axis=1) < 2
        doubts = self._doubts[is_near]
        low, high = low / patch.widths, high / patch.widths
        if len(long := np.flatnonzero(is_astray & (norm(high - low) > 0.5))) > 1:
            doubts[long] *= _partners(low[long], high[long], doubts[long])
        return float((doubts ** (1 + is_astray)).max(initial=0))

    def has_wall_at(self, patch: Patch, axis: int, side: int, share: float) -> bool:
        """Whether a wall, an interface or a sharp edge keeps within this share of one end of an axis."""
        own = _bounds([face for face in patch.piece.faces if not isinstance(face.label, Seam)])
        low, high, _ = self._clipped(np.concatenate([self._segments, self._walls, own], axis=1), patch)
        depths = high[:, axis] - patch.piece.low[axis] if side < 0 else patch.piece.high[axis] - low[:, axis]
        return bool((depths <= share * patch.widths[axis]).any())

    def planes(self, patch: Patch, axis: int) -> tuple[Array, Array]:
        """The places across an axis that hold sharp edges or their ends inside the patch, and the length of those."""
        starts, ends, _ = self._clipped(self._segments, patch)
        low, high, size = patch.piece.low[axis], patch.piece.high[axis], sorted(patch.widths)[1]
        margin, runs = max(1e-3 * (high - low), 10 * self._slack), ends - starts
        lengths, is_level = np.linalg.norm(runs, axis=1), runs[:, axis] <= self._slack
        is_along = (runs[:, axis] > 0.999 * lengths) & (lengths > 0.3 * size)  # so its ends count
        marks = np.concatenate([starts[is_level, axis], starts[is_along, axis], ends[is_along, axis]])
        weights = np.concatenate([lengths[is_level], lengths[is_along] / 2, lengths[is_along] / 2])
        is_inside = (marks > low + margin) & (marks < high - margin)
        places, groups = np.unique(marks[is_inside], return_inverse=True)
        lengths = np.bincount(groups, weights[is_inside], len(places))
        return places[lengths > 0.15 * size], lengths[lengths > 0.15 * size]


def _partners(low: Array, high: Array, doubts: Array) -> Array:
    """For segments in a unit box: the most doubt of those that run close beside each, or 1."""
    middles, runs, found = (low + high) / 2, unit(high - low), np.ones(len(doubts))
    i, j = meeting(middles, middles, middles - _CLOSE, middles + _CLOSE)
    offsets = np.abs(middles[i] - middles[j])
    is_beside = (dot(runs[i], runs[j]) > 0.99) & (dot(offsets, runs[i]) < 0.1 * norm(offsets))
    np.maximum.at(found, i[is_beside], doubts[j[is_beside]])
    return found


def _bounds(faces: Sequence[Any]) -> Array:
    return np.array([(face.low, face.high) for face in faces]).reshape(-1, 2, 3).swapaxes(0, 1)
