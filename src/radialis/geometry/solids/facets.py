"""Flat polygons that hold the form of a boundary, and know the true surfaces that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point
from radialis.geometry.faces import precision
from radialis.geometry.sheets import Flaw
from radialis.geometry.solids.surfaces import Surface
from radialis.geometry.solids.tools import ASKEW, box_round, cross, dot, paired_round, picked, sums, unit

FLAT = -1  # in place of a surface's number
CUT = -2  # the plane of a cut, which bounds a piece but is no part of the true geometry
FACET_LIMIT = 300_000
_PER_EDGE = ("ends", "owners", "trims", "trim_normals", "is_tangent")
_PER_FACET = ("normals", "forms", "marks", "senses")


class Unclosed(ProblemError):
    def __init__(self, point: Array) -> None:
        super().__init__(
            f"faces nearly coincide or barely touch near {format_point(point)}, and cannot be told apart; "
            "make them meet exactly, or overlap clearly"
        )


@dataclass(eq=False)
class Facets:
    """A polygon is a set of directed edges in no order, with its inside on their left when seen from outside.

    So it may have holes, and a cut needs no triangles. An edge's trim is the other true surface that passes through
    it, or CUT where there is none. Trims are inherited, so that they outlast the neighbours that they came from.
    """

    points: Array  # (point, 3)
    aims: Array  # (point, 3): on a trimmed edge, the matching place on the chord between the true corners
    ends: Array  # (edge, 2): tail and head
    owners: Array  # (edge,): its polygon
    trims: Array  # (edge,): a number in `surfaces`, FLAT or CUT
    trim_normals: Array  # (edge, 3): of a FLAT trim
    is_tangent: Array  # (edge,): whether the trim only touches the polygon's own surface
    normals: Array  # (polygon, 3): outward
    forms: Array  # (polygon,): a number in `surfaces`, FLAT or CUT
    marks: Array  # (polygon,): a number in `labels`
    senses: Array  # (polygon,): 1 or -1, opposite on the two sides of a seam
    surfaces: Sequence[Surface]
    labels: Sequence[Any]
    slack: float  # points this near are one
    precision: float = 0.0  # of the file that it came from
    flaws: frozenset[Flaw] = frozenset()

    @classmethod
    def from_edges(
        cls, points: Array, ends: Array, owners: Array, forms: Array, marks: Array, surfaces: Any, labels: Any
    ) -> "Facets":
        """With no trims yet."""
        anchors = np.zeros((len(forms), 3))
        anchors[owners] = points.take(ends[:, 0], axis=0)
        spokes = points.take(ends, axis=0) - anchors.take(owners, axis=0)[:, None]
        normals = unit(sums(owners, cross(spokes[:, 0], spokes[:, 1]), len(forms)))
        senses = np.where(normals @ ASKEW > 0, 1, -1)
        senses[forms >= 0] = 1
        untrimmed = np.full(len(ends), CUT), np.zeros((len(ends), 3)), np.zeros(len(ends), bool)
        slack = precision(*box_round(points))
        return cls(points, points, ends, owners, *untrimmed, normals, forms, marks, senses, surfaces, labels, slack)

    def __len__(self) -> int:
        return len(self.forms)

    def but(self, **changes: Any) -> "Facets":
        other = Facets(*_fields_of(self))
        vars(other).update(changes)
        return other

    def with_edges(self, chosen: Array, **changes: Any) -> "Facets":
        return self.but(
            **{name: picked(getattr(self, name), chosen) for name in _PER_EDGE if name not in changes}, **changes
        )

    def regrouped(self, parents: Array, owners: Array) -> "Facets":
        """With new polygons, each like its parent."""
        return self.but(owners=owners, **{name: picked(getattr(self, name), parents) for name in _PER_FACET})

    def compacted(self) -> "Facets":
        """Without the polygons and points that no edge uses."""
        has_edges = np.bincount(self.owners, minlength=len(self)) > 0
        is_used = np.bincount(self.ends[:, 0], minlength=len(self.points)) > 0
        other = self.regrouped(has_edges, (has_edges.cumsum() - 1)[self.owners])
        other.points, other.aims, other.ends = (
            picked(self.points, is_used),
            picked(self.aims, is_used),
            (is_used.cumsum() - 1)[self.ends],
        )
        return other

    def selected(self, is_kept: Array) -> "Facets":
        return self.with_edges(is_kept[self.owners]).compacted()

    def flipped(self) -> "Facets":
        return replace(self, ends=self.ends[:, ::-1], normals=-self.normals, senses=-self.senses)

    def moved(self, turn: Array, shift: Array) -> "Facets":
        """The image under x -> turn @ x + shift, for a rotation `turn`."""
        points, normals = self.points @ turn.T + shift, self.normals @ turn.T
        return self.but(
            points=points,
            aims=self.aims @ turn.T + shift,
            trim_normals=self.trim_normals @ turn.T,
            normals=normals,
            senses=np.where(self.forms >= 0, self.senses, np.where(normals @ ASKEW > 0, 1, -1)),
            flaws=frozenset(own._replace(place=tuple((turn @ own.place + shift).tolist())) for own in self.flaws),
            surfaces=[surface.moved(turn, shift) for surface in self.surfaces],
            slack=max(self.slack, precision(*box_round(points))),
        )

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        return box_round(self.points)

    @cached_property
    def runs(self) -> Array:
        return self.points.take(self.ends[:, 1], axis=0) - self.points.take(self.ends[:, 0], axis=0)

    @cached_property
    def inward(self) -> Array:
        """For each edge, the direction across it into its polygon."""
        return unit(cross(self.normals.take(self.owners, axis=0), self.runs))

    @cached_property
    def keys(self) -> Array:
        """Equal for edges between the same two points."""
        tails, heads = self.ends.T
        return np.minimum(tails, heads) * len(self.points) + np.maximum(tails, heads)

    @cached_property
    def loose_edges(self) -> Array:
        """Those that lack an edge running the other way. A closed boundary has none."""
        tails, heads = self.ends.T
        if np.array_equal(np.sort(tails * len(self.points) + heads), np.sort(heads * len(self.points) + tails)):
            return tails[:0]
        numbers = np.unique(self.keys, return_inverse=True)[1]
        return np.flatnonzero(np.bincount(numbers, np.sign(heads - tails))[numbers])

    @cached_property
    def twins(self) -> Array:
        """On a closed boundary: for each edge, the reverse one on the polygon that is next through the material."""
        order = np.argsort(self.keys)
        keys = self.keys[order]
        if len(keys) % 2 == 0 and (keys[::2] == keys[1::2]).all() and (keys[1:-1:2] != keys[2::2]).all():
            twins = np.empty(len(order), int)
            twins[order[::2]], twins[order[1::2]] = order[1::2], order[::2]
            return twins
        if len(self.loose_edges):
            raise Unclosed(self.points[self.ends[self.loose_edges[0], 0]])
        is_forward = self.ends[:, 0] < self.ends[:, 1]
        hubs = unit(self.runs) * np.where(is_forward, 1, -1)[:, None]
        return paired_round(self.keys, _bearings(self.inward, hubs) - 1e-9 * is_forward, is_forward)

    @cached_property
    def successors(self) -> Array:
        """For each edge, the next one round its polygon. Where there is a choice, the one that turns most left."""
        keys = (self.owners * len(self.points) + self.ends.T[::-1]).ravel()
        spokes, normals = np.vstack([-self.runs, self.runs]), self.normals[np.tile(self.owners, 2)]
        count = len(self.ends)
        return paired_round(keys, _bearings(spokes, normals), np.arange(2 * count) < count)[:count] - count

    @cached_property
    def curved_edges(self) -> Array:
        """Those whose true course may leave the chord."""
        forms = self.forms[self.owners]
        return np.flatnonzero((self.trims != CUT) & (np.maximum(self.trims, forms) >= 0))


_fields_of = attrgetter(*Facets.__dataclass_fields__)


def _bearings(spokes: Array, hubs: Array) -> Array:
    """The angle of each spoke, counter-clockwise about its hub."""
    first = cross(hubs, ASKEW)
    return np.arctan2(dot(spokes, cross(hubs, first)), dot(spokes, first))


def stacked(parts: Sequence[Facets]) -> Facets:
    """All their polygons in one list. Points are not merged; surfaces are, and labels are not."""
    numbers: dict[int, tuple[int, Surface]] = {}
    renumbered: dict[int, Array] = {}
    shifted, points, polygons, labels = [], 0, 0, 0
    for part in parts:
        if id(part.surfaces) not in renumbered:
            own = [numbers.setdefault(id(surface), (len(numbers), surface))[0] for surface in part.surfaces]
            renumbered[id(part.surfaces)] = np.array([*own, CUT, FLAT])
        new = renumbered[id(part.surfaces)]
        shifted.append(
            part.but(
                ends=part.ends + points,
                owners=part.owners + polygons,
                marks=part.marks + labels,
                forms=new[part.forms],
                trims=new[part.trims],
            )
        )
        points, polygons, labels = points + len(part.points), polygons + len(part), labels + len(part.labels)
    names = ("points", "aims", *_PER_EDGE, *_PER_FACET)
    return parts[0].but(
        **{name: np.concatenate([getattr(part, name) for part in shifted]) for name in names},
        surfaces=[surface for _, surface in numbers.values()],
        labels=[label for part in parts for label in part.labels],
        slack=max(part.slack for part in parts),
        precision=max(part.precision for part in parts),
        flaws=frozenset().union(*{part.flaws for part in parts}),
    )


def check_facet_count(count: int) -> None:
    if count > FACET_LIMIT:
        raise ProblemError(f"the shape needs more than {FACET_LIMIT:,} facets, which is the limit")
