"""Holes, slots and steps within a patch. A polynomial cannot bend round one, however high its degree."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from radialis.arrays import Array
from radialis.geometry.solids.tools import cross, dot, linked, norm, picked, spans

SHARP = np.radians(35)  # an edge that turns inward by more is singular enough to be worth a cut
_GENTLE = 0.6  # of a patch's width
_BEND = np.radians(110)  # a smooth wall that turns by less needs none


class Hollow(NamedTuple):
    volume: float  # about that within which it disturbs a field
    radius: float  # or the depth of a slot
    axis: int  # across which to cut it
    position: float
    is_on_edge: bool
    needs_cut: bool  # if not, it is only a short stretch of such a wall, which higher degrees can follow


_FOUND: WeakKeyDictionary[Any, Hollow | None] = WeakKeyDictionary()


def find_hollow(piece: Any) -> Hollow | None:
    if not hasattr(piece, "hull"):
        return None
    if piece not in _FOUND:
        _FOUND[piece] = _hollow_of(piece)
    return _FOUND[piece]


def _hollow_of(piece: Any) -> Hollow | None:
    facets, triangles, widths = piece.hull.facets, piece.hull.triangles, np.subtract(piece.high, piece.low)
    middle = np.sort(widths)[1]
    first, second = (facets.normals.take(own, axis=0) for own in (facets.owners, facets.owners[facets.twins]))
    lengths = norm(facets.runs)
    turns = -np.arctan2(dot(cross(first, second), facets.runs), dot(first, second) * lengths)
    areas = np.bincount(triangles.owners, np.abs(triangles.areas), len(facets))
    # A wall whose radius is as large as the patch is no obstacle, and neither are the diagonals of its facets.
    narrower = np.minimum(areas[facets.owners], areas[facets.owners[facets.twins]]) / np.maximum(lengths, 1e-300)
    is_inward = (turns > SHARP) | (turns > np.maximum(narrower / (_GENTLE * middle), 1e-3))
    if not len(edges := np.flatnonzero(is_inward)):  # each comes twice, once for each of its polygons
        return None
    turns, lengths, runs, owners = turns[edges], lengths[edges], picked(facets.runs, edges), facets.owners[edges]
    bend = (turns * spans(np.abs(runs) / widths)[1]).sum() / 2
    needs_cut = bool(bend >= _BEND or (lengths * (turns > SHARP)).sum() >= 0.2 * middle)
    others = facets.owners[facets.twins[edges]]
    reaches = areas / np.maximum(np.bincount(owners, lengths, len(facets)), 1e-100 * widths.max())
    whole, radii = _weights(owners, others, lengths, turns, reaches[owners], widths.max())
    # A large hole may be joined to many small steps, so each edge counts for its own two walls at least.
    own = np.minimum(2 * np.minimum(reaches[owners], reaches[others]) / turns, widths.max())
    weights = np.maximum(lengths * turns * own**2 / 4, whole)
    places = facets.points.take(facets.ends.take(edges, axis=0).T, axis=0).mean(axis=0)
    options = [
        _across(places[:, k], np.abs(runs[:, k]), lengths, turns, weights, piece.low[k], widths[k]) for k in range(3)
    ]
    axis = max(range(3), key=lambda k: options[k][0])
    return Hollow(float(weights.sum()), float(whole @ radii / whole.sum()), axis, *options[axis][1:], needs_cut)


def _weights(
    owners: Array, others: Array, lengths: Array, turns: Array, reaches: Array, size: float
) -> tuple[Array, Array]:
    """Each edge's share of its hollow's volume, and that hollow's radius: the area of its walls over their turn.

    `reaches` has how far each edge's own polygon reaches from it. It takes two walls to make a hollow, so the one
    that reaches farthest, such as the floor round a boss, counts only as far as the next.
    """
    count = int(owners.max()) + 1
    hollows = linked(count, owners, others)
    numbers, farthest, following = hollows[owners], np.zeros(count, dtype=int), np.zeros(count)
    order = np.argsort(reaches)
    farthest[numbers[order]] = owners[order]  # the last one stays
    np.maximum.at(following, numbers, reaches * (owners != farthest[numbers]))
    areas = lengths * np.minimum(reaches, following[numbers])
    radii = np.minimum(np.bincount(numbers, areas)[numbers] / np.bincount(numbers, lengths * turns / 2)[numbers], size)
    return areas * radii / 2 + 1e-300, radii


def _across(
    places: Array, rises: Array, lengths: Array, turns: Array, weights: Array, low: float, width: float
) -> tuple[float, float, bool]:
    """The merit and place of a cut across one axis: along the weightiest sharp edge, else through the middle."""
    shares = (places - low) / width
    weights = weights * (1 - (rises / lengths) ** 2) * (np.abs(shares - 0.5) < 0.499)
    if not weights.any():
        return 0.0, low + width / 2, False
    is_level = (rises <= 1e-7 * width) & (turns > SHARP)
    planes, groups = np.unique(places[is_level], return_inverse=True)
    merits = np.bincount(groups, (weights * (0.7 - np.abs(shares - 0.5)))[is_level], len(planes))
    order = np.argsort(places)
    middle = float(np.interp(weights.sum() / 2, np.cumsum(weights[order]) - weights[order] / 2, places[order]))
    merit = 0.1 * weights.sum() * min(0.5 - abs((middle - low) / width - 0.5), 0.25) * 4
    if merits.max(initial=0) > merit:
        return float(merits.max()) * width, float(planes[merits.argmax()]), True
    return merit * width, middle, False
