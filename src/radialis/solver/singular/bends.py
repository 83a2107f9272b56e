"""Leaving out the corners of a finely divided curve, which would each get neurons that the tolerance does not need."""

import math
from collections import defaultdict

from radialis.geometry.corners import Corner
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.solver.equations.linear import LinearProblem

_MANY = 200  # corners; fewer cost little
_BLUNT = 0.1  # radians


def felt_corners(linear: LinearProblem, tol: float) -> list[Corner]:
    """A slight bend between short lines moves the solution about as far as it moves the wall from a smooth curve.

    The wall stays as drawn, so the residual still shows what the bend does. A system's estimate is too wary of
    that residual to gain anything.
    """
    corners = linear.domain.corners
    if len(corners) <= _MANY or not linear.is_single or _takes_slope_at_point(list(linear.problem.reports.values())):
        return corners
    area = sum(piece.interior(2)[1].sum() for piece in linear.domain.pieces)
    thickness = 2 * area / sum(abs(face.end - face.start) for face in linear.domain.faces)
    longest: dict[complex, float] = defaultdict(float)
    for face in linear.domain.faces:
        for point in (face.start, face.end):
            longest[point] = max(longest[point], abs(face.end - face.start))

    def is_faint(corner: Corner) -> bool:
        wall, bend = linear.walls[corner.leaving], abs(corner.angle - math.pi)
        if corner.is_curved or wall is not linear.walls[corner.arriving] or not 0 < bend < _BLUNT:
            return False
        return bend * longest[corner.point] < tol * thickness

    return [corner for corner in corners if not is_faint(corner)]


def _takes_slope_at_point(reports: list[Expr]) -> bool:
    """At a vertex a slope may have no limit, which only the corner's own neurons show."""
    return any(
        _takes_slope_at_point([leaf.value.integrand])
        or (leaf.value.kind not in ("integral", "mean") and graph.has_slopes([leaf.value.integrand]))
        for leaf in graph.leaves(reports, graph.MEASURE)
    )
