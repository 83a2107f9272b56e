"""The mix of problems, and the draw that a seed gives."""

from typing import NamedTuple

import numpy as np

from . import narrow, scalars, spectra, systems, textbook, transients, unknowns
from .case import pick, spread


class Kind(NamedTuple):
    title: str
    share: int  # of 100 draws
    makers: list


KINDS = {
    "smooth": Kind("Smooth answers", 7, [scalars.smooth]),
    "corners": Kind("Singular corners", 8, [scalars.corner, scalars.corner, textbook.heated_sector, textbook.torsion]),
    "gaps": Kind(
        "Thin gaps, cusps, tiny holes", 8, [scalars.tight, scalars.tight, textbook.eccentric_ring, textbook.crescent]
    ),
    "sources": Kind("Narrow sources", 8, [scalars.bump, narrow.line_source, narrow.spot_source]),
    "barriers": Kind("Barriers", 5, [narrow.barrier]),
    "pulses": Kind("Boundary pulses", 5, [narrow.wall_pulse, narrow.wall_pulse, narrow.rim_pulse]),
    "materials": Kind(
        "Materials and seams", 7, [narrow.inclusion, narrow.laminate, narrow.wedge_of_material, textbook.contact]
    ),
    "layers": Kind(
        "Layers and strong wind", 7, [scalars.layer, scalars.windy, textbook.outflow_layer] * 2 + [textbook.plume]
    ),
    "resonance": Kind("Near a resonance", 4, [textbook.resonance]),
    "combined": Kind("Several of the above at once", 5, [scalars.combined]),
    "nonlinear": Kind("Nonlinear laws", 4, [textbook.nonlinear_law]),
    "axis": Kind("Axisymmetric", 4, [scalars.axisymmetric] * 3 + [textbook.charged_disk]),
    "systems": Kind(
        "Elasticity, flow, plates",
        8,
        [systems.known] * 4 + [textbook.kirsch, textbook.williams, textbook.kovasznay, textbook.loaded_plate],
    ),
    "loaded": Kind("The same with plain loads", 1, [systems.loaded]),
    "solids": Kind("Three dimensions", 2, [scalars.solid]),
    "time": Kind(
        "In time",
        7,
        [transients.manufactured] * 2
        + [transients.quench, transients.flash, transients.hot_spot]
        + [transients.front, transients.string, transients.exchange],
    ),
    "modes": Kind(
        "Modes", 6, [spectra.box, spectra.round_membrane, spectra.loaded_string, spectra.well, spectra.drifting]
    ),
    "unknowns": Kind(
        "Unknowns",
        4,
        [unknowns.fin, unknowns.buried_disk, unknowns.faint_source, unknowns.hot_wire, unknowns.cooling],
    ),
}
_ROTA = np.random.default_rng(0).permutation([name for name, kind in KINDS.items() for _ in range(kind.share)])


def kind_of(seed):
    """Any hundred seeds in a row hold each kind's share."""
    return str(_ROTA[seed % len(_ROTA)])


def draw(seed):
    """The name of the seed's maker, and its case."""
    rng = np.random.default_rng(seed)
    maker = pick(rng, *KINDS[kind_of(seed)].makers)
    case = maker(rng)
    case.keys["tol"] = float(f"{spread(rng, case.tightest, 0.1):.1e}")
    return f"{maker.__module__.rpartition('.')[2]}.{maker.__name__}", case
