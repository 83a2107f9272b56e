"""Matching the faces of two boundary parts that a translation maps onto each other."""

from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.contacts import meeting_boxes
from radialis.geometry.faces import Edge, End, Face, Seam, as_pairs, extents
from radialis.geometry.hyper import unsupported
from radialis.geometry.sheets import Sheet


def periodic_pairs(first: list[Any], second: list[Any], slack: float) -> tuple[list[Face], list[Face]]:
    """The faces of both parts, each sharing a Seam and a parameter with its image in the other."""
    if isinstance(first[0], Sheet) and len(first[0].low) > 3:
        raise unsupported("nothing can be periodic")
    mismatch = ProblemError("no translation maps the first part onto the second, with the domain on opposite sides")
    if isinstance(first[0], End):
        if len(first) != 1 or len(second) != 1 or first[0].outward == second[0].outward:
            raise mismatch
        seam = Seam()
        return [first[0].relabelled(seam)], [second[0].relabelled(seam)]
    if isinstance(first[0], Sheet):
        from radialis.geometry.solids.periodic import periodic_sheets

        if (pair := periodic_sheets(first, second, slack)) is None:
            raise mismatch
        return pair
    ends = [np.array([(edge.start, edge.end) for edge in part]) for part in (first, second)]
    shift = complex(ends[1].real.min() - ends[0].real.min(), ends[1].imag.min() - ends[0].imag.min())
    first = [part for edge in first for part in _divided_like(edge, ends[1].ravel() - shift, slack)]
    second = [part for edge in second for part in _divided_like(edge, ends[0].ravel() + shift, slack)]
    faces: list[Face] = []
    low, high = extents(first) + as_pairs(np.array([shift]))
    for i, j in meeting_boxes(low - 4 * slack, high + 4 * slack, *extents(second)):
        edge, other = first[i], second[j]
        middle = edge.curve.at((edge.t0 + edge.t1) / 2) + shift
        misses = other.end - edge.start - shift, other.start - edge.end - shift
        if max(map(abs, (*misses, other.curve.at(other.foot(middle)) - middle))) <= 4 * slack:
            image = Edge(edge.curve.moved(1, shift), edge.t1, edge.t0, other.start, other.end, seam := Seam())
            faces += [edge.relabelled(seam), image]
    if len(faces) != 2 * len(first) or len(first) != len(second):
        raise mismatch
    return faces[::2], faces[1::2]


def _divided_like(edge: Edge, vertices: Array, slack: float) -> list[Edge]:
    feet = edge.foot(vertices)
    return edge.divided_at(feet[np.abs(edge.curve.at(feet) - vertices) <= slack].tolist(), slack)
