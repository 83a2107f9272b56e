"""Where the equation's formulas switch from one branch to another: seams there, and jumps that are refused."""

import math
from collections.abc import Sequence

import numpy as np

from radialis.errors import ProblemError, format_point, located
from radialis.geometry.booleans import parted
from radialis.geometry.curves import Ellipse
from radialis.geometry.domain import Domain
from radialis.geometry.faces import Edge, Seam, arcs, segment
from radialis.geometry.levels import Plane, straddling, zero_set
from radialis.geometry.pieces import Piece, connected_pieces
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.features import switches
from radialis.language.graph import Expr
from radialis.problem.statement import Problem

_MOST_LEVELS = 60


class Switches:
    """The domain's `pieces`, parted along the slanted lines and the ellipses where a formula switches.

    `planes` has the (axis, position) of the switches that lie along the frame, and `settled` the levels that
    these cuts account for.
    """

    def __init__(self, formula: Expr, domain: Domain) -> None:
        self._domain, self.pieces = domain, domain.pieces
        self.planes: list[tuple[int, float]] = []
        self.settled: set[Expr] = set()
        for level in switches([formula])[:_MOST_LEVELS]:
            if (curves := zero_set(level, domain)) is not None:
                self.settled.add(level)
                for curve in curves:
                    self._add(curve)

    def _add(self, curve: Plane | Ellipse) -> None:
        if isinstance(curve, Ellipse):
            outline = arcs(curve, 0.0, math.tau, Seam())
            outline[-1] = outline[-1]._replace(end=outline[0].start)
        elif np.abs(curve.normal).sum() < 1 + 1e-12:
            axis = int(np.abs(curve.normal).argmax())
            self.planes.append((axis, curve.offset / float(curve.normal[axis])))
            return
        else:
            outline = self._half_plane(curve)
        self.pieces = [part for piece in self.pieces for part in _parted_piece(piece, outline)]

    def _half_plane(self, plane: Plane) -> list[Edge]:
        """A triangle with one side on the plane, which holds all of the domain behind that."""
        centre, halves = self._domain.extent
        normal, reach = complex(*plane.normal), 3 * float(np.hypot(*halves[:, 0]))
        foot = complex(*centre[:, 0]) + normal * (plane.offset - float(plane.normal @ centre[:, 0]))
        corners = [foot - 1j * normal * reach, foot + 1j * normal * reach, foot - 2 * normal * reach]
        return [segment(start, end, Seam()) for start, end in zip(corners, corners[1:] + corners[:1], strict=True)]


def _parted_piece(piece: Piece, outline: list[Edge]) -> list[Piece]:
    inside, outside = parted(piece.faces, outline)  # type: ignore[arg-type]
    return connected_pieces(inside) + connected_pieces(outside) if inside and outside else [piece]


def check_jumps(problem: Problem) -> None:
    """The derivative of a jump is a source on the interface, which pointwise residuals would silently drop."""
    (equation,) = problem.equations
    leading = [c for jet, c in equation.coefficients.items() if sum(jet.orders) == equation.order]
    with located(equation.place, equation.text):
        if place := _jump(problem.scope.differentiated, problem.domain):
            raise ProblemError(
                f"a formula that jumps near {place} is differentiated; "
                "interfaces between materials are not supported yet"
            )
        if place := _jump(leading, problem.domain):
            (name,) = problem.fields
            raise ProblemError(
                f"the coefficient of the highest derivative jumps near {place}, which is ambiguous. If the slope is "
                f"continuous there, divide through by it; if the flux is, that is div(k*grad({name})), "
                "which is not supported yet"
            )


def _jump(formulas: Sequence[Expr], domain: Domain) -> str | None:
    """A place inside the domain where one of the formulas jumps."""
    formulas = [formula for formula in formulas if not formula.uses & (graph.NORMAL | graph.MEASURE)]
    frame, jets = domain.frame, graph.leaves(formulas, graph.FIELD)
    known = dict(zip(jets, np.sqrt(np.arange(2, len(jets) + 2)), strict=True))  # any values will do
    for level in switches(formulas):
        points = straddling(level, domain)[0]
        steps = 10 * frame.precision * np.vstack([np.eye(domain.dimension), -np.eye(domain.dimension)])[:, :, None]
        points = points[:, np.all([domain.contains(points + step) for step in steps], axis=0)]
        if not points.size:
            continue
        # Across a jump, the change stays as the step shrinks; elsewhere it shrinks too.
        around = frame.to_user(
            np.moveaxis(points + np.array([1e-2 * steps, steps]), 2, 0)
        )  # (axis, scale, step, point)
        for values in Program(formulas)(around, None, known):
            values = np.broadcast_to(values, around.shape[1:])
            with np.errstate(invalid="ignore"):
                near, far = np.abs(values - values[:, :1]).max(axis=1)
                jumps = (near > 0.9 * far) & (near > 1e-12 * np.abs(values).max())
            if jumps.mean() > 0.1:
                return format_point(frame.to_user(points)[:, jumps.argmax()])
    return None
