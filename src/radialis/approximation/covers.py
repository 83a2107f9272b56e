"""What taking an integral or an extreme involves in any dimension."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from radialis.approximation.patchwork import Patchwork
from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.geometry.pieces import Piece
from radialis.language.features import Lookout


class Points(NamedTuple):
    """Points of the domain's frame, with the patch and the quadrature weight of each."""

    points: Array
    owners: Array
    normals: Any
    weights: Array

    def taken(self, indices: Any) -> "Points":
        return Points._make(part if part is None else part[..., indices] for part in self)

    def thinned(self) -> "Points":
        """A few thousand of them, with the same total weight: enough to tell a formula's size."""
        few = self.taken(slice(None, None, max(len(self.owners) // 2000, 1) | 1))
        return few._replace(weights=np.abs(few.weights) * (self.weights.sum() / np.abs(few.weights).sum()))


Formula = Callable[[Points], Array]  # to shape (version, point)


Held = tuple[Any, int]  # a piece or a face, and the patch whose network holds there


class Integral(NamedTuple):
    values: Array  # for each version
    error: float  # of the quadrature
    magnitude: float  # the integral of the absolute value
    sample: Points
    samples: Array  # the formula there, shape (version, point)


Floor = Callable[[Points], float]  # the error of an integral that is negligible, from a first rule


class Cover(Protocol):
    """Pieces or faces, on which a measure is taken."""

    def scattered(self) -> Points:
        """A fixed rule. Its points keep off the corners, where a field may have no value."""

    def integral(self, formula: Formula, lookout: Lookout, accuracy: float, floor: Floor) -> Integral:
        """To `accuracy` of itself, or to the floor."""

    def summit(self, formula: Formula, lookout: Lookout, accuracy: float) -> tuple[Array, Points]:
        """For each version of a real formula: its largest value, to `accuracy`, and the point where it is taken."""


def held_by(patchwork: Patchwork, part: set[Any] | None) -> list[Held]:
    pieces = [(leaf.piece, owner) for owner, leaf in enumerate(patchwork.leaves)]
    if part is None:
        return pieces
    return [(p.faces[k], owner) for p, owner in pieces for k in range(len(p.labels)) if _name(p, k) in part]


def _name(piece: Piece, face: int) -> Any:
    return part_label(piece.faces[face]) if isinstance(label := piece.labels[face], Seam) else label


def part_label(face: Any) -> Any:
    """How a face is listed in a boundary part; the two sides of a periodic seam differ in direction."""
    return (face.label, face.span[0] < face.span[1]) if isinstance(face.label, Seam) else face.label


def allowed_error(value: complex, magnitude: float, accuracy: float, least: float) -> float:
    """An integral that cancels is judged against its `magnitude`."""
    return max(accuracy * max(abs(value), 0.1 * magnitude), 1e-15 * magnitude, least)


def least_error(sample: Points, values: Array, floor: Floor) -> float:
    """Nothing is gained by integrating far more finely than the field is known."""
    return max(floor(sample), 0.1 * np.abs((values - values[0]) @ sample.weights).max())


def finite(values: Array) -> Array:
    return np.where(np.isinf(values), 0, values)  # a formula may be infinite at points


def comparable(values: Array) -> Array:
    """An undefined value loses to every other."""
    return np.where(np.isnan(values), -np.inf, values)


def joined(samples: Sequence[Points]) -> Points:
    columns = zip(*samples, strict=True)
    return Points._make(None if parts[0] is None else np.concatenate(parts, axis=-1) for parts in columns)
