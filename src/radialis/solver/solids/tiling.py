"""The patches of a solid: their degrees, and where to cut them."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from radialis.geometry.box import Box
from radialis.geometry.faces import Seam
from radialis.solver.equations.contrast import edge_doubt
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.solids.edges import Edges
from radialis.solver.solids.hollows import find_hollow
from radialis.solver.solids.links import FaceLinker
from radialis.solver.solids.memory import bytes_allowed, bytes_needed, triangle_count
from radialis.solver.solids.sampled import LEAST_DEGREE, is_sampled
from radialis.solver.tiling.patches import Patch, Tiling, TooLargeError

_SLIGHT = 0.15  # times the tolerance: the share of the body that a hollow may disturb before it is cut at once
_SAGS = 25  # a patch narrower than this many gaps between its polygons and its true walls is too unlike them
_MOST_WALLS = 14
_MOST_NEURONS = 1800  # of a lone patch
_MANY_TRIANGLES = 500  # weak rows need several points on each, and sampled ones do not
_SURE_BYTES = 5e7  # no need to ask the system for these


def _is_crumb(patch: Patch) -> bool:
    """Whether it is hardly thicker than the gap between its polygons and its true walls."""
    piece: Any = patch.piece
    return bool(piece.sag) and piece.rough_volume < 0.5 * piece.sag * np.abs(piece.hull.triangles.areas).sum()


class SolidTiling(Tiling):
    def __init__(self, linear: LinearProblem, tol: float) -> None:
        self._digits = digits = min(max(-math.log10(tol), 3), 9)
        super().__init__(linear, round(0.8 * digits + 1.6) if linear.is_weak else round(digits) + 7, tol)
        for patch in self.patches.values() if linear.is_weak and len(linear.scales) == 1 else ():
            patch.enrich(self.degree + 2 - bool(linear.rates))  # it costs little beside a patch's geometry
        pieces: list[Any] = [root.piece for root in self.roots]
        self._slight = _SLIGHT * max(tol, 1e-3) * sum(piece.rough_volume for piece in pieces)
        self.edges = Edges(linear, pieces)
        self.linker = FaceLinker(len(linear.structure.channels), linear.frame)

    @cached_property
    def _allowed(self) -> float:
        return bytes_allowed()

    @property
    def bulk(self) -> float:
        return bytes_needed(self.linear, self.patches.values()) / self._allowed

    def check_bulk(self) -> None:
        if (needed := bytes_needed(self.linear, self.patches.values())) > _SURE_BYTES and needed > self._allowed:
            raise TooLargeError(
                f"going on would take more memory than is free for a solid, {self._allowed / 1e9:.2g} GB"
            )

    def highest_degree(self, patch: Patch, is_smooth: bool = False) -> int:
        """Beyond this, a patch costs more than its parts would."""
        linear, components = self.linear, len(self.linear.scales)
        if (is_smooth or not linear.is_weak) and is_sampled(linear, patch.piece, 100):
            return int((6 * _MOST_NEURONS / components) ** (1 / 3)) - 2
        return max(10 + 2 * isinstance(patch.piece, Box) - 2 * (components > 1), self.degree + 2)

    def holds_waves(self, patch: Patch, phase: float) -> bool:
        """Raise the degree until it follows this many radians, if that is cheaper than a cut."""
        if patch.degree < (needed := math.ceil(0.7 * phase) + 2) <= self.highest_degree(patch) - 2:
            patch.enrich(needed)
        return patch.degree >= needed

    def simplify(self, patch: Patch) -> list[Patch]:
        """Its parts, if its shape or the waves on it call for a cut."""
        hollow = None if is_sampled(self.linear, patch.piece, patch.degree) else find_hollow(patch.piece)
        if hollow and hollow.volume > self._slight and len(parts := self.cut_hollow(patch)) > 1:
            return parts
        patch.doubt = self.edges.doubt(patch) or 1.0
        if self.linear.has_interfaces and not patch.piece.sag:
            patch.doubt *= edge_doubt(self.linear.interior, self.linear.domain, patch.piece)
        is_fine = not self._is_crowded(patch) and self.holds_waves(patch, self.linear.phase(patch.widths))
        return [patch] if is_fine else self.split(patch, self.longest_axes(patch)[:1])

    def cut_hollow(self, patch: Patch) -> list[Patch]:
        if not ((hollow := find_hollow(patch.piece)) and hollow.needs_cut and self.can_cut(patch, hollow.axis)):
            return [patch]
        share = (hollow.position - patch.piece.low[hollow.axis]) / patch.widths[hollow.axis]
        return self.cut(
            patch, hollow.axis, hollow.position if hollow.is_on_edge else self._clear(patch, hollow.axis, share, 0.01)
        )

    def enrich_lone_patch(self) -> None:
        """A body with no inward edge may well have a smooth solution."""
        (patch, *others) = self.patches.values()
        if self.linear.is_weak and not others and not self.edges and not self._is_crowded(patch):
            patch.enrich(self.degree + 2 if self.linear.rates else self._lone_degree(patch.piece))

    def _lone_degree(self, piece: Any) -> int:
        degree = round(self._digits) + 5
        if degree < LEAST_DEGREE and triangle_count(piece) > _MANY_TRIANGLES:
            return LEAST_DEGREE
        return degree + bool((hollow := find_hollow(piece)) and hollow.needs_cut)

    def _is_crowded(self, patch: Patch) -> bool:
        walls = sum(not isinstance(label, Seam) for label in patch.piece.labels)
        return walls > _MOST_WALLS and max(patch.widths) > 0.1 * self.linear.frame.size

    def can_cut(self, patch: Patch, axis: int) -> bool:
        is_wide = patch.widths[axis] > _SAGS * getattr(patch.piece, "sag", 0.0) + 1e3 * self.linear.frame.precision
        return self.linear.is_weak and is_wide

    def cut(self, patch: Patch, axis: int, position: float) -> list[Patch]:
        """Where a cut would leave a crumb beside a curved wall, it is made a little to one side, or not at all."""
        low, width = patch.piece.low[axis], patch.widths[axis]
        for place in (position + width * np.array([0, 0.03, -0.03, 0.08, -0.08])).tolist():
            if not low < place < low + width:
                continue
            parts = self.cut_exactly(patch, axis, place)
            if len(parts) > 1 and not any(_is_crumb(part) for part in parts):
                return parts
            for part in parts:
                del self.patches[part.node]
            self.patches[patch.node], patch.node.cut = patch, None
        return [patch]

    def enriches_first(self, patch: Patch) -> bool:
        return patch.degree < self.degree + 2

    def _child_degree(self, patch: Patch) -> int:
        is_lone = is_sampled(self.linear, patch.piece, patch.degree) or not isinstance(patch.piece, Box)
        return max(self.degree, min(patch.degree, self.degree + (2 if is_lone else 5)))

    def _position(self, patch: Patch, axis: int) -> float:
        return self.position_near(patch, axis, 0.4817 if self.linear.wavenumber else 0.5)

    def position_near(self, patch: Patch, axis: int, share: float) -> float:
        """Along sharp edges if there are any nearby, since a polynomial is far better beside one than round it."""
        piece: Any = patch.piece
        low, width = piece.low[axis], patch.widths[axis]
        places, lengths = self.edges.planes(patch, axis)
        misses = np.abs((places - low) / width - share)
        if (misses < 0.35).any():
            return float(places[(lengths * (0.35 - misses)).argmax()])
        return low + share * width if isinstance(piece, Box) else self._clear(patch, axis, share, 0.03)

    def _clear(self, patch: Patch, axis: int, share: float, step: float) -> float:
        """A place within five steps of a share of the width, which leaves no sliver beside a corner or a wall."""
        low, width = patch.piece.low[axis], patch.widths[axis]
        marks = (np.array([*patch.piece.landmarks(axis), low]) - low) / width
        options = np.clip(share + step * np.array([0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5]), 0.02, 0.98)
        clearance = np.minimum(np.abs(options[:, None] - marks).min(axis=1), 2 * step)
        return float(low + width * options[(clearance - 0.2 * np.abs(options - share)).argmax()])
