"""Which layout a patch of a solid gets."""

from typing import Any

from radialis.geometry.faces import Seam
from radialis.geometry.pieces import Box
from radialis.solver.layout import Layout
from radialis.solver.linear import LinearProblem
from radialis.solver.patches import Patch
from radialis.solver.solids.layout import WeakLayout, kind_of
from radialis.solver.solids.rows import WeakRows
from radialis.solver.solids.sampled import SampledLayout, is_sampled


def layout_of(linear: LinearProblem, patch: Patch, known: dict[Any, Layout]) -> Layout:
    """`known` keeps those of boxes, which equal boxes with the same conditions share."""
    piece = patch.piece
    if is_sampled(linear, piece, patch.degree):
        return SampledLayout(linear, piece, patch.degree)
    walls = [Seam if isinstance(label, Seam) else linear.walls[label] for label in piece.labels]
    key = patch.degree, *walls, *(f"{width:.12e}" for width in patch.widths)
    if isinstance(piece, Box) and key in known:
        return known[key]
    layout = WeakLayout(piece, patch.degree, linear.drops, linear.stretch, [kind_of(wall) for wall in walls])
    layout.rows_kind = WeakRows
    return known.setdefault(key, layout) if isinstance(piece, Box) else layout
