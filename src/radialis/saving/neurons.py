"""Networks as records: each family of neurons by its kind and its parameters."""

from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.network.collars import Collar
from radialis.network.derived import Derived
from radialis.network.family import Family, Network, VectorFamily
from radialis.network.lattice import Lattice
from radialis.network.multipoles import Multipoles
from radialis.network.perceptron import Perceptron
from radialis.network.powers import HoleWaves, Ring
from radialis.network.radial import RadialNetwork
from radialis.network.rays import Rays, Term
from radialis.network.sources import BiharmonicSources, Kernel, Sources
from radialis.network.sparse import HIGHEST_DEGREE, Profile, SparseLattice
from radialis.network.trainable import Trainable
from radialis.saving.archive import Record, changed, require, whole
from radialis.solver.equations.potentials import HoleSeries

_MOST = 2000  # orders or sources in one family
_MOST_PRODUCTS = 1_000_000  # of a lattice's factors


def network_record(network: Network, point: Array) -> Record:
    """`point` (axis, 1) lies in a patch. The neurons' values there pin down their order and their scaling."""
    return {
        "families": [_family_record(family) for family in network.families],
        "components": list(network.components),
        "witness": {"point": point, "values": _neuron_values(network, point)},
    }


def network_from(record: Record) -> Network:
    network = Network([_family_from(own) for own in record["families"]], record["components"])
    found, saved = _neuron_values(network, record["witness"]["point"]), record["witness"]["values"]
    slack = 1e-9 * np.abs(saved[np.isfinite(saved)]).max(initial=0)
    if found.shape != saved.shape or not np.allclose(found, saved, 1e-6, slack, equal_nan=True):
        raise changed("its neurons do not have the same values")
    return network


def _neuron_values(network: Network, point: Array) -> Array:
    """Summed over the components, with the factors 1, 2, 3 and so on."""
    with np.errstate(all="ignore"):
        rows = [(k + 1) * network.rows(point, {(0,) * len(point): 1.0}, k) for k, own in network.parts.items() if own]
        return np.asarray(np.sum(rows, axis=0)[:, 0])


def _family_record(own: Family | VectorFamily) -> Record:
    def record(kind: str, **parameters: Any) -> Record:
        return {"kind": kind, **parameters}

    match own:
        case Lattice():
            return record("lattice", halves=own.halves, degree=own.degree, sharpness=own.sharpness, round=own.is_round)
        case SparseLattice():
            profiles = [
                {"level": p.level, "slope": p.slope, "curvature": p.curvature, "sharpness": p.sharpness}
                for p in own.profiles
            ]
            return record("sparse", halves=own.halves, bulge=own.bulge, profiles=profiles, indices=own.indices)
        case BiharmonicSources():
            return record("biharmonic sources", centres=own.centres, chart=own.kernel.chart)
        case Sources():
            chart, drift, decay = own.kernel
            return record("sources", centres=own.centres, chart=chart, drift=drift, decay=decay)
        case HoleWaves():
            return record(
                "hole waves", centre=own.centre, chart=own.chart, order=own.orders[0], wavenumber=own.wavenumber
            )
        case Ring():
            lowest, highest = own.orders[[-1, 0]]
            return record("ring", chart=own.chart, orders=[lowest, highest], wavenumber=own.wavenumber, bars=own.bars)
        case Rays():
            terms = [[term.exponent, term.bars] for term in own.terms]
            return record(
                "rays", corner=own.corner, chart=own.chart, terms=terms, angle=own.with_jump, rounding=own.rounding
            )
        case Collar():
            place = {"centre": own.centre, "chart": own.chart, "flatness": own.flatness}
            return record("collar", **place, span=own.span, counts=own.counts)
        case HoleSeries():
            return record("hole", centre=own.centre, roots=own.roots, outlines=own.outlines, count=own.count)
        case Multipoles():
            return record(
                "multipoles", centre=own.centre, radius=own.radius, degree=own.degree, biharmonic=own.is_biharmonic
            )
        case Derived():
            return record("derived", base=_family_record(own.base), operator=list(own.operator.items()))
        case VectorFamily():
            return record("vector", parts=[[k, _family_record(part)] for k, part in own.parts.items()])
    raise TypeError(f"the saved format has no kind for {type(own).__name__}")


def _family_from(own: Record) -> Any:
    """Which neurons are the finest matters only to a fit, so it is not kept."""
    match own["kind"]:
        case "lattice":
            require((whole(own["degree"], _MOST) + 1) ** whole(len(own["halves"]), 3) <= _MOST_PRODUCTS)
            return Lattice(own["halves"], own["degree"], own["sharpness"], own["round"])
        case "sparse":
            require(0 <= own["indices"].min() <= own["indices"].max() <= 2 * HIGHEST_DEGREE)
            profiles = [Profile(p["level"], p["slope"], p["curvature"], p["sharpness"]) for p in own["profiles"]]
            return SparseLattice(own["halves"], own["bulge"], profiles, own["indices"], 0)
        case "biharmonic sources":
            whole(own["centres"].shape[1], _MOST)
            return BiharmonicSources(Kernel(own["chart"], np.zeros(2), 0.0), own["centres"])
        case "sources":
            whole(own["centres"].shape[1], _MOST)
            return Sources(Kernel(own["chart"], own["drift"], own["decay"]), own["centres"])
        case "ring":
            lowest, highest = (whole(order, _MOST) for order in own["orders"])
            return Ring(own["chart"], lowest, highest, own["wavenumber"], whole(own["bars"], 1))
        case "hole waves":
            return HoleWaves(own["centre"], own["chart"], whole(own["order"], _MOST), own["wavenumber"])
        case "rays":
            require(all(abs(exponent) <= _MOST for exponent, _ in own["terms"]))
            terms = [Term(exponent, whole(bars, _MOST), False) for exponent, bars in own["terms"]]
            return Rays(own["corner"], own["chart"], terms, own["angle"], own["rounding"])
        case "collar":
            whole(len(own["counts"]), 100)
            counts = tuple(whole(count, 100) for count in own["counts"])
            return Collar(own["centre"], own["chart"], own["flatness"], tuple(own["span"]), counts)
        case "hole":
            return HoleSeries(own["roots"], own["centre"], own["outlines"], whole(own["count"], _MOST))
        case "multipoles":
            return Multipoles(own["centre"], own["radius"], whole(own["degree"], 80), own["biharmonic"])
        case "derived":
            operator = {tuple(whole(order, 8) for order in orders): factor for orders, factor in own["operator"]}
            return Derived(_family_from(own["base"]), operator)
        case "vector":
            return VectorFamily({k: _family_from(part) for k, part in own["parts"]})
    raise ValueError(f"there are no neurons of the kind {own['kind']}")


def trainable_record(own: Trainable) -> Record:
    """In the problem's own coordinates."""
    if isinstance(own, RadialNetwork):
        shapes = {"kernel": own.kernel, "centres": own.centres, "widths": own.widths, "unit": own.unit}
        return {"kind": "radial", **shapes, "weights": own.weights}
    assert isinstance(own, Perceptron)
    shapes = {"layers": own.layers, "origin": own.origin, "scaling": own.scaling}
    return {"kind": "perceptron", **shapes, "weights": own.weights}


def trainable_from(own: Record) -> Trainable:
    """As training has it: with a column of weights for each component, or two if they are complex."""
    weights = own["weights"].reshape(len(own["weights"]), -1).view(float)
    if own["kind"] == "radial":
        return RadialNetwork(own["centres"], own["widths"], weights, own["kernel"], own["unit"])
    require(own["kind"] == "perceptron")
    return Perceptron(tuple(own["layers"]), weights, own["origin"], own["scaling"])
