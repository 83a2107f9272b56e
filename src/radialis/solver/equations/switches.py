"""Where the equation's formulas switch from one branch to another, and the seams there."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from radialis.geometry.booleans import parted
from radialis.geometry.curves import Ellipse
from radialis.geometry.domain import Domain
from radialis.geometry.faces import Edge, Seam, closed_arcs, segment
from radialis.geometry.levels import Figure, Plane, zero_set
from radialis.geometry.pieces import Piece, connected_pieces
from radialis.language import graph
from radialis.language.features import switches
from radialis.language.graph import Expr
from radialis.language.primitives import COMPARISONS

_MOST_PIECES = 2000
_MOST_TRUE_PLANES = 8


class Switches:
    """The domain's `pieces`, parted along the slanted planes, the ellipses and the quadrics where a formula switches.

    `planes` has the (axis, position) of the switches that lie along the frame, and `settled` the levels that
    these cuts account for, each with the figures that it is made of.
    """

    def __init__(self, formulas: Sequence[Expr], domain: Domain) -> None:
        self._domain, self.pieces = domain, domain.pieces
        self.planes: list[tuple[int, float]] = []
        self.settled: dict[Expr, Sequence[Figure]] = {graph.coordinate(0): []} if domain.hoops else {}
        for level in switches(formulas) if domain.dimension <= 3 else ():
            if level.op == "region":
                self.settle(level, [])
            elif len(self.pieces) < _MOST_PIECES and (curves := zero_set(level, domain)) is not None:
                self.settle(level, curves)

    def settle(self, level: Expr, figures: Sequence[Figure]) -> None:
        """Part the pieces along the figures, or along a region's outline."""
        self.settled[level] = figures
        if level.op == "region":
            self._add_outline([face.relabelled(Seam(is_cut=False)) for face in level.value.faces])
        for figure in figures:
            self._add(figure)

    def _add(self, curve: Figure) -> None:
        if isinstance(curve, Plane) and np.abs(curve.normal).sum() < 1 + 1e-12:
            axis = int(np.abs(curve.normal).argmax())
            self.planes.append((axis, curve.offset / float(curve.normal[axis])))
            # A cut meets a curved wall along its normals, which misplaces about 1e-6 of the volume.
            if len(self.planes) <= _MOST_TRUE_PLANES and any(piece.sag for piece in self.pieces):
                self._add_surface(Plane(np.eye(3)[axis], self.planes[-1][1]))
        elif isinstance(curve, Ellipse):
            self._add_outline(closed_arcs(curve, Seam()))
        elif isinstance(curve, Plane) and self._domain.dimension == 2:
            self._add_outline(self._half_plane(curve))
        else:
            self._add_surface(curve)

    def _add_surface(self, surface: Any) -> None:
        from radialis.geometry.solids import dividing, quadrics

        centre, halves = self._domain.extent
        around = centre[:, 0], 1.37 * float(np.linalg.norm(halves))
        is_plane = isinstance(surface, Plane)
        for body in (
            [quadrics.half_space(surface.normal, surface.offset, *around)]
            if is_plane
            else quadrics.bounded_by(surface, *around)
        ):
            self._add_outline(dividing.with_seams(body.faces))

    def _add_outline(self, faces: list[Any]) -> None:
        if self._domain.dimension == 1:
            self.planes += [(0, end.position) for end in faces]
        else:
            blur = 10 * self._domain.frame.rounding
            self.pieces = [part for piece in self.pieces for part in _parted_piece(piece, faces, blur)]

    def _half_plane(self, plane: Plane) -> list[Edge]:
        """A triangle with one side on the plane, which holds all of the domain behind that."""
        centre, halves = self._domain.extent
        normal, reach = complex(*plane.normal), 3 * float(np.hypot(*halves[:, 0]))
        foot = complex(*centre[:, 0]) + normal * (plane.offset - float(plane.normal @ centre[:, 0]))
        corners = [foot - 1j * normal * reach, foot + 1j * normal * reach, foot - 2 * normal * reach]
        return [segment(start, end, Seam()) for start, end in zip(corners, corners[1:] + corners[:1], strict=True)]


def is_stepped(formula: Expr, settled: Container[Expr]) -> bool:
    """Whether a known formula is constant between the `settled` switches."""
    steps: set[Expr] = set()
    for node in graph.ordered([formula], graph.POSITION):
        is_switch = node.op in COMPARISONS and node.args[0] - node.args[1] in settled
        if is_switch or (node.args and all(own in steps or not own.uses & graph.POSITION for own in node.args)):
            steps.add(node)
    return formula in steps or not formula.uses & graph.POSITION


def _parted_piece(piece: Piece, outline: list[Edge], blur: float) -> list[Piece]:
    if len(piece.low) == 3:
        from radialis.geometry.solids.dividing import inside_and_outside

        return [part for side in inside_and_outside(piece, outline) for part in side]
    inside, outside = parted(piece.faces, outline, blur)  # type: ignore[arg-type]
    return connected_pieces(inside) + connected_pieces(outside) if inside and outside else [piece]
