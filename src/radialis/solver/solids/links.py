"""Finding the links on a seam of a solid."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from radialis.errors import ConvergenceError, format_point
from radialis.geometry.faces import Seam
from radialis.geometry.frame import Frame
from radialis.geometry.solids.overlaps import overlap
from radialis.solver.solids.traces import Cover, Trace, cover
from radialis.solver.tiling.links import Link, Overlap, Port

_SPECK = 1e-9  # of both faces: a smaller link is rounding
_UNCOVERED = 0.05  # of a port


class FaceLinker:
    """Keeps what it found for the patches of the last join, since most of them will be in the next."""

    def __init__(self, channels: int, frame: Frame) -> None:
        self._channels, self._frame = channels, frame
        self._known: dict[Any, Any] = {}
        self._earlier: dict[Any, Any] = {}

    def renew(self) -> "FaceLinker":
        self._earlier, self._known = self._known, {}
        return self

    def _kept(self, key: Any, make: Any, *arguments: Any) -> Any:
        self._known[key] = self._earlier[key] if key in self._earlier else make(*arguments)
        return self._known[key]

    def ports(self, patch: Any) -> Iterator[tuple[Any, bool, int, Any]]:
        """Each one's label, its side of that seam, its count of modes, and its trace."""
        for trace in self._kept((patch.node, patch.layout), _traces, patch):
            yield trace.face.label, trace.face.sense > 0, len(trace), trace

    def links(self, seam: Seam, first: list[Port], second: list[Port]) -> Iterator[Link]:
        shift = np.zeros(3) if seam.shift is None else np.array(seam.shift)
        found = []
        covers: dict[int, list[Cover]] = defaultdict(list)
        for one, other in _near(second, first, shift, self._frame.precision):
            if shared := self._kept((one.shape, other.shape), _shared, one.shape, other.shape, shift):
                found.append((shared[0], [(port, len(covers[port.place])) for port in (one, other)]))
                covers[one.place].append(shared[1])
                covers[other.place].append(shared[2])
        overlaps = {}
        for port in first + second:
            own = tuple(covers[port.place])
            self._check(port.shape, sum(part.share for part in own))
            overlaps[port.place] = (
                _side_overlaps(own, self._channels)
                if all(part.recurs for part in own)
                else self._kept(own, _overlaps, own, self._channels)
            )
        for trace, ends in found:
            yield Link(trace.area, trace.moments, tuple((port, overlaps[port.place][k]) for port, k in ends))

    def _check(self, trace: Trace, share: float) -> None:
        """A seam with no neighbour would act as a crack."""
        if abs(share - 1) > _UNCOVERED and trace.area > 1e-9 * self._frame.size**2:
            place = format_point(self._frame.to_user(trace.rule.points)[:, 0])
            raise ConvergenceError(f"the patches do not fit together near {place}, where the shape may be too thin")


def _traces(patch: Any) -> list[Trace]:
    """Those of a layout that boxes share lie on another box."""
    faces = patch.piece.faces
    return [Trace(faces[k], own.degree) if patch.layout.is_box else own for k, own in patch.layout.traces.items()]


def _near(first: list[Port], second: list[Port], shift: Any, slack: float) -> list[tuple[Port, Port]]:
    """The pairs whose boxes meet in more than a line, once the first are shifted."""
    if not (first and second):
        return []
    ones, others = (np.array([(own.shape.face.low, own.shape.face.high) for own in side]) for side in (first, second))
    ones = ones[:, None] + shift
    depths = np.minimum(ones[..., 1, :], others[:, 1]) - np.maximum(ones[..., 0, :], others[:, 0])
    pairs = np.argwhere((depths >= -slack).all(axis=2) & ((depths > slack).sum(axis=2) >= 2))
    return [(first[i], second[j]) for i, j in pairs.tolist()]


def _shared(one: Trace, other: Trace, shift: Any) -> tuple[Trace, Cover, Cover] | None:
    """The link's trace, and what it covers of each. It is cut from the smaller face, which it often fills."""
    small, large, step = (one, other, shift) if one.area <= other.area else (other, one, -shift)
    if (face := overlap(small.face, large.face)) is None:
        return None
    degree, highest = sorted((one.degree, other.degree))  # the penalties hold the richer side to the poorer anyway
    link = small if face is small.face and degree == small.degree == highest else Trace(face, degree, highest)
    if not link.area > _SPECK * small.area:
        return None
    covers = cover(small, link, 0 * step), cover(large, link, step)
    return (link, *covers) if small is one else (link, *covers[::-1])


def _overlaps(covers: tuple[Cover, ...], channels: int) -> list[Overlap]:
    """The links' rules need not be exact, so a trace is spread by a least-squares fit at their own points."""
    if not covers:
        return []
    gram = sum(own.gram for own in covers)
    identity = np.eye(len(covers[0].gram))
    inverse = None if np.abs(gram - identity).max() < 1e-12 else np.linalg.inv(gram + 1e-14 * identity)
    return [
        Overlap(
            own.table if inverse is None else inverse @ own.table,
            own.table,
            own.share,
            channels,
            rank,
            own.is_whole and len(covers) == 1,
        )
        for rank, own in enumerate(covers)
    ]


_side_overlaps = lru_cache(maxsize=1024)(_overlaps)
