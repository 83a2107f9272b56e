"""What two faces on opposite sides of a seam have in common."""

import numpy as np

from radialis.arrays import Array
from radialis.geometry.sheets import Sheet, Side
from radialis.geometry.solids.arrangement import covered
from radialis.geometry.solids.cutting import halves
from radialis.geometry.solids.faceted import Faceted, facets_of, sheet_of
from radialis.geometry.solids.facets import Facets
from radialis.geometry.solids.tools import least
from radialis.geometry.solids.triangles import tiled
from radialis.geometry.solids.truth import Hull


def overlap(first: Sheet, second: Sheet) -> Sheet | None:
    """With the place, normals and label of `first`.

    Each face is some of the connected parts that the seam has in its bounding box, unless the seam is divided.
    """
    shift = np.zeros(len(first.low)) if first.label.shift is None else np.multiply(first.label.shift, -first.sense)
    low, high = shift + second.low, shift + second.high
    own_low, own_high = np.array(first.low), np.array(first.high)
    slack = 1e-12 * max(np.abs([own_low, own_high, shift]).max(), (own_high - own_low).max())
    slack = max(slack, first.precision * shift.any())
    widths = np.minimum(high, own_high) - np.maximum(low, own_low)
    if widths.min() < -slack or (widths <= slack).sum() > 1:
        return None
    if isinstance(second, Side) and ((low <= own_low + slack) & (own_high <= high + slack)).all():
        return first
    if isinstance(first, Side) and isinstance(second, Side):
        if widths[np.arange(len(low)) != first.axis].min() <= slack:
            return None
        return first.within(np.maximum(low, own_low).tolist(), np.minimum(high, own_high).tolist())
    if isinstance(first, Side):
        image = facets_of(second).moved(np.eye(3), shift) if shift.any() else facets_of(second)
        return next(iter(sheet_of(_clipped(image, own_low, own_high).flipped(), first.label)), None)
    assert isinstance(first, Faceted)
    part = _clipped(first.hull.facets, low, high)
    if isinstance(second, Faceted) and len(part) and first.label.is_divided:
        other = Hull(*tiled(second.hull.facets.moved(np.eye(3), shift))) if shift.any() else second.hull
        hull = Hull(*tiled(part))
        part = covered(hull, other, part.slack + slack) if len(hull.is_curved) else part
    elif isinstance(second, Faceted) and len(part):
        part, triangles = (part, first.hull.triangles) if part is first.hull.facets else tiled(part)
        largest = triangles[least(triangles.owners, -triangles.areas)]
        is_shared = np.zeros(len(part), bool)
        is_shared[largest.owners[second.hull.triangles.near(largest.centres - shift, part.slack + slack)[0]]] = True
        part = part if is_shared.all() else part.selected(is_shared)
    return first if part is first.hull.facets else next(iter(sheet_of(part, first.label)), None)


def _clipped(facets: Facets, low: Array, high: Array) -> Facets:
    """Polygons on the sides of the box are kept, whichever way they face."""
    for axis in range(3):
        for sign, position in ((-1, low[axis]), (1, high[axis])):
            if len(facets) and sign * (facets.bounds[sign > 0][axis] - position) > facets.slack:
                is_off = np.abs(facets.points[facets.ends[:, 0], axis] - position) > facets.slack
                is_level = np.bincount(facets.owners, is_off, len(facets)) == 0
                turned = facets.but(normals=np.where(is_level[:, None], sign * np.eye(3)[axis], facets.normals))
                facets = halves(turned, axis, position)[sign < 0].but(normals=facets.normals).compacted()
    return facets
