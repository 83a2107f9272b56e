"""What materials that meet at a point or along an edge do to the error."""

import itertools
import math
from collections.abc import Mapping

import numpy as np

from radialis.arrays import Array
from radialis.geometry.domain import Domain
from radialis.geometry.faces import as_pairs
from radialis.geometry.pieces import Piece, any_contains
from radialis.solver.equations.forms import Form, split_operator
from radialis.solver.equations.iterates import Sites

_TURNS = np.exp(2j * np.pi * (np.arange(24) + 0.37) / 24)


def junction_doubt(form: Form, domain: Domain, piece: Piece, exponents: Mapping[complex, float]) -> float:
    """How many times larger than it looks a patch's error may be, for the materials that meet at its vertices.

    Where three or more meet, or two at a wall, the field may go as r^mu with mu down to 1/sqrt(contrast).
    The error then gathers over about 1/mu scales below the patch's own. `exponents` has mu where it is known.
    """
    vertices = np.array([face.start for face in piece.faces])  # type: ignore[union-attr]
    radius = max(1e-5 * min(np.subtract(piece.high, piece.low)), 30 * domain.frame.rounding)
    others = np.array([vertex for vertex in vertices if vertex not in exponents])
    around = as_pairs((others[:, None] + radius * _TURNS).ravel())
    doubt = _contrast(form, domain, around, changes_inside=3, most_at_wall=0.0) if len(others) else 1.0
    return max([doubt, *(1 / exponents[vertex] for vertex in vertices if vertex in exponents)])


def edge_doubt(form: Form, domain: Domain, piece: Piece) -> float:
    """The same along the edges of a solid's patch, where four materials meet, or two at an inward edge of the wall."""
    low, high = np.array(piece.low), np.array(piece.high)
    offsets, rings = max(1e-5 * (high - low).min(), 30 * domain.frame.precision) * as_pairs(_TURNS), []
    for axis, *ends in itertools.product(range(3), (low, high), (low, high)):
        middle = [ends[0][axis - 2], ends[1][axis - 1], (low[axis] + high[axis]) / 2]
        rings.append(np.roll(np.array(middle)[:, None] + np.vstack([offsets, 0 * offsets[0]]), axis + 1, axis=0))
    return max(_contrast(form, domain, np.hstack(rings), changes_inside=4, most_at_wall=0.6) / 2, 1.0)


def _contrast(form: Form, domain: Domain, around: Array, changes_inside: int, most_at_wall: float) -> float:
    """Its root, on the rings of points that pass so many changes, or one and more than a share of the domain."""
    inside, doubt = any_contains(domain.pieces, around, 0.0), 1.0
    for component, row in enumerate(form.rows(Sites(around[:, inside])) if inside.any() else ()):
        diffusion = split_operator(row.get(component, {}), len(around))[0]
        strengths: Array = np.full(len(inside), np.nan)
        strengths[inside] = np.log(np.abs(math.prod(own[k] for k, own in enumerate(diffusion))) + 1e-300) / len(around)
        strengths, shares = strengths.reshape(-1, len(_TURNS)), inside.reshape(-1, len(_TURNS)).mean(axis=1)
        changes = (np.abs(strengths - np.roll(strengths, 1, axis=1)) > 0.1).sum(axis=1)
        if len(junctions := strengths[(changes >= np.where(shares < 1, 1, changes_inside)) & (shares > most_at_wall)]):
            doubt = max(doubt, float(np.exp((np.nanmax(junctions) - np.nanmin(junctions)) / 2)))
    return doubt
