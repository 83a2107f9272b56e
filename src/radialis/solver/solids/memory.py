"""How much memory a solid's patches will take, known before any is fitted."""

import math
from collections.abc import Collection
from typing import Any

from radialis.geometry.box import Box
from radialis.geometry.faces import Seam
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.solids.sampled import is_sampled
from radialis.solver.tiling.patches import Patch

_FRONTS = 55  # entries of the join, times a link's unknowns squared, times the patches to the power 4/3
_PER_TRIANGLE = 4  # points of a wall's rule, however fine its triangles


def bytes_allowed() -> float:
    """Half of what the process has or could still take."""
    from radialis import memory  # small solves start sooner without it

    return (memory.free_bytes() + memory.held_bytes()) / 2


def triangle_count(piece: Any) -> int:
    return 0 if isinstance(piece, Box) else len(piece.hull.triangles.owners)


def bytes_needed(linear: LinearProblem, patches: Collection[Patch]) -> float:
    """To within a factor of about 1.5."""
    components, channels = linear.structure.count, len(linear.structure.channels)
    fits = links = 0.0
    for patch in patches:
        side, seams = patch.degree + 1, sum(isinstance(label, Seam) for label in patch.piece.labels)
        neurons, modes = components * math.comb(side + 2, 3), channels * math.comb(side + 1, 2)
        wall_points = (len(patch.piece.labels) - seams) * side**2 * (1 if isinstance(patch.piece, Box) else 8)
        if not is_sampled(linear, patch.piece, patch.degree):
            wall_points = max(wall_points, _PER_TRIANGLE * triangle_count(patch.piece))
        rows, ports = components * side**3 + channels * wall_points + seams * modes, seams * modes
        fits += (2 + len(linear.rates)) * neurons * rows + 6 * neurons**2 + 4 * ports * (ports + neurons)
        links += modes * seams / 5
    systems = 1 + 6 * bool(linear.problem.span)  # a step in time has complex ones for its stages
    entries = fits * (1 + systems) / 2 + systems * _FRONTS * (links / len(patches)) ** 2 * len(patches) ** (4 / 3)
    return entries * (16 if linear.dtype is complex else 8)
