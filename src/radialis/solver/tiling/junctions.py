"""Points where materials meet at an angle, or at a wall. Each patch there gets the singular terms of its own sector."""

import cmath
import math
from collections import defaultdict
from typing import Any

from radialis.geometry.corners import Corner, sectors
from radialis.geometry.faces import Seam
from radialis.solver.singular.wedges import Meeting, Wedge
from radialis.solver.tiling.patches import Patch, Tiling

_CORE = 1e-3  # of the smallest patch at a junction: the length of the seams' innermost panels


def add_junctions(tiling: Tiling) -> None:
    """Every interface must be a seam by now."""
    linear = tiling.linear
    if linear.dimension != 2 or not linear.has_interfaces or linear.bends_with_slope:
        return
    around: dict[complex, list[tuple[Corner, Patch]]] = defaultdict(list)
    for patch in tiling.patches.values():
        for sector in sectors(patch.piece.faces):  # type: ignore[arg-type]
            steps = sector.point / (30 * linear.frame.precision) + 0.37 + 0.37j
            around[complex(round(steps.real), round(steps.imag))].append((sector, patch))
    known: dict[Any, list[complex]] = {}
    for members in around.values():
        if (
            not (chain := _in_turn(members))
            or not (meeting := Meeting(linear, [s for s, _ in chain], known)).is_junction
        ):
            continue
        core = _CORE * min(min(patch.widths) for _, patch in chain)
        for number, (sector, patch) in enumerate(chain):
            if wedge := Wedge(meeting, number, core):
                patch.nearby = [c for c in patch.nearby if abs(c.corner.point - sector.point) > core] + [wedge]
                patch.enrich(patch.degree)
                tiling.corners.append(wedge)


def _in_turn(members: list[tuple[Corner, Patch]]) -> list[tuple[Corner, Patch]]:
    """The sectors counter-clockwise, from a wall to a wall or all round; none if they are not so joined."""
    first = next((sector for sector, _ in members if not isinstance(sector.leaving, Seam)), members[0][0])
    chain = sorted(members, key=lambda member: (cmath.phase(member[0].direction / first.direction) + 1e-7) % math.tau)
    following = [sector for sector, _ in chain[1:]] + [first] * isinstance(first.leaving, Seam)
    for (sector, _), other in zip(chain, following, strict=False):
        if sector.arriving is not other.leaving or not isinstance(other.leaving, Seam):
            return []
    is_whole = len(following) == len(chain) or not isinstance(chain[-1][0].arriving, Seam)
    return chain if is_whole and len(chain) > 1 and min(sector.angle for sector, _ in chain) > 1e-3 else []
