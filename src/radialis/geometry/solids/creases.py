"""The edges and corners of a body that matter to a solver."""

from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.geometry.solids.tools import cross, dot, unit
from radialis.geometry.solids.truth import Hull

_SHARP = np.radians(15)


class Creases(NamedTuple):
    """Straight segments; a curved edge comes as its chords."""

    starts: Array  # (axis, segment)
    ends: Array
    angles: Array  # between the true faces, through the material
    labels: Array  # (2, segment), of objects


def dihedral_angles(hull: Hull) -> Array:
    """At each edge of a closed boundary."""
    facets = hull.facets
    tails, heads = facets.points.take(facets.ends.T, axis=0)
    normals = hull.project(facets.owners, (tails + heads) / 2)[1]
    others = normals.take(facets.twins, axis=0)
    return np.pi - np.arctan2(dot(cross(normals, others), unit(facets.runs)), dot(normals, others))


def creases(hull: Hull, angles: Array) -> Creases:
    """Where two walls make a re-entrant edge, or have different labels."""
    facets, labels = hull.facets, np.fromiter(hull.facets.labels, object)
    marks = facets.marks[facets.owners]
    is_wall = np.array([not isinstance(label, Seam) for label in labels])[marks]
    is_kept = is_wall & is_wall[facets.twins] & (np.arange(len(marks)) < facets.twins)
    edges = np.flatnonzero(is_kept & ((angles > np.pi + _SHARP) | (marks != marks[facets.twins])))
    starts, ends = facets.points[facets.ends[edges].T]
    return Creases(starts.T, ends.T, angles[edges], labels[marks[np.array([edges, facets.twins[edges]])]])


def landmarks(hull: Hull, angles: Array, axis: int) -> Array:
    """The coordinates of corners, and of the places where the boundary or one of its sharp edges is level."""
    facets = hull.facets
    tails, rises, count = facets.ends[:, 0], facets.runs[:, axis], len(facets.points)
    is_sharp = np.abs(angles - np.pi) > _SHARP

    def number(flags: Array) -> Array:
        return np.bincount(tails, flags, count)

    ups, downs, sharp = rises > facets.slack, rises < -facets.slack, number(is_sharp)
    passes = np.where(sharp > 0, number(ups & is_sharp) * number(downs & is_sharp), number(ups) * number(downs)) > 0
    is_level = number(np.abs(facets.normals[facets.owners, axis]) > 0.997) > 0
    return np.unique(facets.points[~passes | (sharp > 2) | is_level, axis])
