"""Where the neurons sit that have a place of their own. A lattice's are spread over its whole patch."""

from collections import defaultdict
from typing import Any

import numpy as np

from radialis.approximation.patchwork import Patchwork
from radialis.arrays import Array
from radialis.network.collars import Collar
from radialis.network.derived import Derived
from radialis.network.family import VectorFamily
from radialis.network.powers import HoleWaves
from radialis.network.rays import Rays
from radialis.network.sources import Sources

_STYLES: dict[str, dict[str, Any]] = {
    "sources": {"marker": ".", "markersize": 3, "color": "tab:red"},
    "corner neurons": {"marker": "*", "markersize": 9, "color": "tab:orange", "markeredgecolor": "0.2", "mew": 0.5},
}


def draw_neurons(axes: Any, patchwork: Patchwork) -> None:
    for name, points in _places(patchwork).items():
        axes.plot(*points, linestyle="", label=name, zorder=4, clip_on=name == "sources", **_STYLES[name])
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0, fontsize="small")


def _places(patchwork: Patchwork) -> dict[str, Array]:
    found = defaultdict(list)
    for group in patchwork.groups:
        for whole in group.network.families:
            family = next(iter(whole.parts.values())) if isinstance(whole, VectorFamily) else whole
            while isinstance(family, Derived):
                family = family.base
            if isinstance(family, Sources | HoleWaves | Collar | Rays):
                points = group.centres[:, :, None] + group.stretches[:, :, None] * np.reshape(
                    _offsets(family), (2, 1, -1)
                )
                found["corner neurons" if isinstance(family, Rays) else "sources"].append(points.reshape(2, -1))
    return {name: patchwork.domain.frame.to_user(np.hstack(own)) for name, own in found.items()}


def _offsets(family: Sources | HoleWaves | Collar | Rays) -> Any:
    if isinstance(family, Rays):
        return family.corner
    return family.centres if isinstance(family, Sources) else family.centre
