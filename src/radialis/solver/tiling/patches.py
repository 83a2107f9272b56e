"""The patches of a solve: their state, and where to cut them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from radialis.approximation.tree import Node
from radialis.arrays import Array
from radialis.errors import ConvergenceError
from radialis.geometry.box import Box
from radialis.geometry.curves import Ellipse, Line, component
from radialis.geometry.faces import Seam
from radialis.geometry.pieces import Piece
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.fitting.fit import Fit
from radialis.solver.fitting.layout import Layout
from radialis.solver.fitting.neurons import round_holes
from radialis.solver.singular.bends import felt_corners
from radialis.solver.singular.corners import CornerTerms, singularities
from radialis.solver.singular.wedges import wedges
from radialis.solver.tiling.links import EdgeLinker
from radialis.watch import check_time

PATCH_LIMIT = 12_000
_NEAR = 0.3  # a corner within this share of a patch's size gives it neurons
_LEFT_OUT = 1e-3  # of the domain's size
_OFF_CENTRE = 0.4817  # halves of a box are too likely to resonate at a wavenumber that someone typed


class TooLargeError(ConvergenceError):
    """The message is a reason to stop."""


class Patch:
    """A leaf of the tree with its degree, and once it has a `fit`, its load and the factor on its conductances."""

    factor: float
    load: Array
    misfit: Array
    offsets: Array | None

    def __init__(self, node: Node, degree: int, corners: Sequence[CornerTerms], holes: Sequence[Ellipse]) -> None:
        """Of the `corners` and round `holes`, the patch keeps those that it holds or that are near."""
        self.node, self.piece, self.zooms = node, node.piece, 0
        self.promised = math.inf  # the residual that the last added neurons should have reached
        self.widths = [high - low for low, high in zip(node.piece.low, node.piece.high, strict=True)]
        reach = _NEAR * max(self.widths)
        self.nearby = [corner for corner in corners if distance(corner.corner.point, node.piece) < reach]
        own = round_holes(node.piece.faces) if holes and not isinstance(node.piece, Box) else {}
        self.holes = [hole for hole in holes if hole in own or distance(hole.centre, node.piece) < reach]
        self.unseen = 0.0  # how much infinite flux lies too near a corner to be sampled
        self.doubt = 1.0  # how many times larger than it looks its error may be
        self.is_rough = False  # whether the equation's data may jump or be infinite in it
        self.may_ring = True  # until rounding holds a ring back
        self.tail: Any = None  # what the survey found
        self.enrich(degree)

    def enrich(self, degree: int) -> None:
        """Start afresh with this degree, and with the corners that are active by now."""
        self.degree, self.corners = degree, [corner for corner in self.nearby if corner.is_active]
        self.layout: Layout | None = None
        self.fit: Fit | None = None
        self.hidden: Any = None  # the survey's finding holds only for this degree's points

    def is_near(self, points: Array, place: Array) -> Array:
        """Whether each point (axis, point) lies within a tenth of the patch's widths of a place."""
        return (np.abs(points - place[:, None]) < 0.1 * np.array(self.widths)[:, None]).all(axis=0)

    @property
    def own_corners(self) -> list[CornerTerms]:
        """Those of `corners` that lie in its box."""
        return [corner for corner in self.corners if distance(corner.corner.point, self.piece) == 0]

    @property
    def infinite_corners(self) -> list[CornerTerms]:
        """Its own corners at which a condition's flux may be infinite."""
        return [corner for corner in self.own_corners if corner.has_infinite_flux]


def distance(point: complex, piece: Piece) -> float:
    x, y = point.real, point.imag
    return math.hypot(max(piece.low[0] - x, x - piece.high[0], 0), max(piece.low[1] - y, y - piece.high[1], 0))


class Tiling:
    """All patches, as the leaves of a tree over each piece of the domain."""

    obstacle = ""  # why it can be refined no further, if it knows

    def __init__(self, linear: LinearProblem, degree: int, tol: float) -> None:
        self.linear, self.degree = linear, degree
        self.roots = [Node(piece) for piece in linear.switches.pieces]
        self.linker: Any = EdgeLinker(len(linear.structure.channels))
        self.volume = float((2 * linear.domain.extent[1]).prod())
        self.corners = corners = (singularities if linear.is_single else wedges)(linear, felt_corners(linear, tol))
        faces = [face for root in self.roots for face in root.piece.faces]
        holes = list(round_holes(faces)) if linear.has_kernels or linear.may_collar else []
        self.patches = {root: Patch(root, degree, corners, holes) for root in self.roots}

    @property
    def left_out(self) -> list[tuple[int, tuple[float, ...], float]]:
        """The components that are infinite at a point, each with the point and the radius that no norm looks within."""
        frame, found = self.linear.frame, list(self.linear.point_sources.unbounded)
        for corner in self.corners:
            found += [(component, tuple(frame.to_user(corner.point).tolist())) for component in corner.unbounded]
        return [(component, point, _LEFT_OUT * frame.size) for component, point in found]

    @property
    def bulk(self) -> float:
        """The share of its limit that it takes."""
        return len(self.patches) / PATCH_LIMIT

    @property
    def is_one_box(self) -> bool:
        return len(self.patches) == 1 and isinstance(self.roots[0].piece, Box)

    def check_bulk(self) -> None:
        """Raises ConvergenceError if it is too large to fit."""

    def nodes(self, roots: Sequence[Node] = ()) -> Iterator[Node]:
        waiting = list(roots or self.roots)
        while waiting:
            yield (node := waiting.pop())
            waiting += node.cut.below + node.cut.above if node.cut else []

    def drop_fits(self) -> None:
        for patch in self.patches.values():
            patch.fit = None

    def longest_axes(self, patch: Patch) -> list[int]:
        """The axes along which the patch is about as long as it gets, the longest first."""
        lengths = [width * stretch for width, stretch in zip(patch.widths, self.linear.stretch, strict=True)]
        return sorted((k for k, length in enumerate(lengths) if length > 0.6 * max(lengths)), key=lambda k: -lengths[k])

    def can_cut(self, patch: Patch, axis: int) -> bool:
        """Whether the patch is still far wider than the rounding of its coordinates."""
        low, high, frame = patch.piece.low[axis], patch.piece.high[axis], self.linear.frame
        magnitude = max(map(abs, patch.piece.low + patch.piece.high)) if frame.is_turned else max(abs(low), abs(high))
        if self.linear.has_interfaces and high - low < 1e4 * frame.rounding:  # or a point's material is in doubt
            return False
        return high - low > 2e-13 * magnitude + 1e-14 * frame.offset + 1e-30 * frame.size

    def split(self, patch: Patch, axes: Sequence[int]) -> list[Patch]:
        """Cut near the middle of each axis in turn."""
        parts = [patch]
        for axis in axes:
            least = 0.6 * patch.widths[axis]
            parts = [
                child
                for part in parts
                for child in (
                    self.cut(part, axis, self._position(part, axis))
                    if part.widths[axis] > least and self.can_cut(part, axis)
                    else [part]
                )
            ]
        return parts

    def cut(self, patch: Patch, axis: int, position: float) -> list[Patch]:
        check_time()
        del self.patches[patch.node]
        degree = self._child_degree(patch)
        children = [Patch(node, degree, patch.nearby, patch.holes) for node in patch.node.split(axis, position)]
        for child in children:
            self.patches[child.node], child.may_ring = child, patch.may_ring
        return children

    cut_exactly = cut  # a solid's cut may otherwise shift a little

    def _child_degree(self, patch: Patch) -> int:
        return max(self.degree, patch.degree - 4 - (patch.degree - self.degree) // 4 * 2)

    def enriches_first(self, patch: Patch) -> bool:
        """Whether more neurons come before a cut, whatever the data."""
        return False

    def confirms(self, estimate: Any, tol: float) -> bool:
        """Whether the residual is as small between the points as at them. If not, the patches get new points."""
        return True

    def admits_more(self, modes: Sequence[Sequence[Array]]) -> bool:
        """Add the neurons without which a mode next to these could be missed. Returns whether any were lacking."""
        return False

    def holds_waves(self, patch: Patch, phase: float) -> bool:
        """Whether its neurons can follow waves that turn through this many radians along it."""
        return phase <= patch.degree

    def _position(self, patch: Patch, axis: int) -> float:
        """A place near the middle that keeps clear of corners and crosses few curves."""
        piece = patch.piece
        low, high, width = piece.low[axis], piece.high[axis], patch.widths[axis]
        middle = low + width * _OFF_CENTRE if self.linear.wavenumber else (low + high) / 2
        marks = [float(corner.point[axis]) for corner in patch.nearby if low < corner.point[axis] < high]
        if isinstance(piece, Box) and not marks:
            return middle
        sharp, every = sorted([low, high, *marks]), sorted({*marks, *piece.landmarks(axis)})
        least, most = 0.7 * low + 0.3 * high, 0.3 * low + 0.7 * high
        options = dict.fromkeys([middle, *(min(max((a + b) / 2, least), most) for a, b in pairwise(every))])
        scores = {
            own: (min(_gap(every, own), 0.05 * width) + min(_gap(sharp, own), 0.2 * width) - 0.15 * abs(own - middle))
            / width
            for own in sorted(options, key=lambda own: abs(own - middle))[:40]
        }
        if self.linear.has_kernels or self.linear.may_collar:
            crossings = _crossings(piece.faces, axis, scores)
            fewest = min(crossings)
            scores = {
                own: score - 0.05 * (count > fewest)
                for (own, score), count in zip(scores.items(), crossings, strict=True)
            }
        return float(max(scores, key=scores.__getitem__))


def _gap(marks: list[float], place: float) -> float:
    """To the nearest of some sorted marks."""
    number = min(max(bisect_left(marks, place), 1), len(marks) - 1)
    return min(abs(place - marks[number - 1]), abs(marks[number] - place))


def _crossings(faces: Sequence[Any], axis: int, places: Iterable[float]) -> list[int]:
    """How many curved walls a cut at each place would meet."""
    curved = [own for own in faces if not isinstance(own.curve, Line) and not isinstance(own.label, Seam)]
    ends = [(component(own.start, axis), component(own.end, axis)) for own in curved]
    lows, highs = sorted(map(min, ends)), sorted(map(max, ends))
    return [bisect_right(lows, place) - bisect_left(highs, place) for place in places]
