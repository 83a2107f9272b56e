"""Which layout each patch of a solid gets."""

import math
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from radialis.geometry.box import Box
from radialis.geometry.faces import Seam
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.fitting.layout import Layout
from radialis.solver.solids.layout import WeakLayout, kind_of
from radialis.solver.solids.rows import WeakRows
from radialis.solver.solids.sampled import SampledLayout, is_sampled
from radialis.solver.tiling.patches import Patch
from radialis.threads import in_parallel
from radialis.watch import check_time

_PRODUCTS = 10  # a layout's matrix products come to about this many of the size of its basis


def give_layouts(linear: LinearProblem, patches: Collection[Patch], known: dict[Any, Layout]) -> None:
    """To those that lack one. `known` keeps those of boxes, which equal boxes with the same conditions share."""
    alike: dict[Any, list[Patch]] = defaultdict(list)
    for patch in (patch for patch in patches if patch.layout is None):
        if is_sampled(linear, patch.piece, patch.degree):
            patch.layout = SampledLayout(linear, patch.piece, patch.degree)
        elif isinstance(patch.piece, Box):
            alike[patch.degree, *_walls(linear, patch), *(f"{width:.12e}" for width in patch.widths)].append(patch)
        else:
            alike[patch].append(patch)
    stretch = linear.stretch

    def weak_layout(patch: Patch) -> Layout:
        check_time()
        kinds = [kind_of(wall) for wall in _walls(linear, patch)]
        layout = WeakLayout(patch.piece, patch.degree, linear.drops, stretch, kinds)
        layout.rows_kind = WeakRows
        return layout

    firsts = {key: own[0] for key, own in alike.items() if key not in known}
    cost = _PRODUCTS * sum(math.comb(patch.degree + 3, 3) ** 3 for patch in firsts.values())
    made = dict(zip(firsts, in_parallel(weak_layout, list(firsts.values()), cost), strict=True))
    known |= {key: layout for key, layout in made.items() if not isinstance(key, Patch)}
    for key, own in alike.items():
        for patch in own:
            patch.layout = made.get(key) or known[key]


def _walls(linear: LinearProblem, patch: Patch) -> list[Any]:
    return [Seam if isinstance(label, Seam) else linear.walls[label] for label in patch.piece.labels]
