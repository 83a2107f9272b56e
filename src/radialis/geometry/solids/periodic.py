"""Periodic pairs of faces in three dimensions."""

from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.faces import Seam
from radialis.geometry.sheets import Side
from radialis.geometry.solids.faceted import Faceted, sheet_of

_FRACTIONS = (np.arange(200)[None] + 0.47) / 200


def periodic_sheets(first: list[Any], second: list[Any], slack: float) -> tuple[list[Any], list[Any]] | None:
    """The two parts with their seams, or None if no translation maps one onto the other."""
    if isinstance(first[0], Side) and len(first) == len(second) == 1:
        shift = np.subtract(second[0].low, first[0].low)
    else:
        shift = _centre(second) - _centre(first)
    shift[np.abs(shift) <= 10 * slack] = 0
    lows = np.min([face.low for face in second], axis=0) - np.min([face.low for face in first], axis=0)
    shift = np.where(np.abs(lows - shift) <= 100 * slack, lows, shift)  # which has no error of a rule
    if not shift.any() or not (_covers(first, second, shift, slack) and _covers(second, first, -shift, slack)):
        return None
    curved = [[face for face in own if isinstance(face, Faceted) and face.is_curved] for own in (first, second)]
    for face in curved[0]:
        centres = face.hull.triangles.centres + shift
        held = {k for other in curved[1] for k in other.hull.triangles.near(centres, 4 * slack)[0].tolist()}
        if len(held) < len(centres):
            raise ProblemError("their curved faces are divided differently; make one part a copy of the other")
    seams = {1: Seam(shift), -1: Seam(-shift)}
    for seam in seams.values():
        seam.is_divided = bool(curved[0])
    return _labelled(first, seams, 1), _labelled(second, seams, -1)


def _centre(faces: list[Any]) -> Array:
    samples = [face.exact_rule(1, (1, 1, 1)) for face in faces]
    points, weights = np.hstack([own.points for own in samples]), np.hstack([own.density for own in samples])
    return points @ weights / weights.sum()


def _covers(faces: list[Any], others: list[Any], shift: Array, slack: float) -> bool:
    for face in faces:
        points, _, normals = face.locate(_FRACTIONS)
        cosines = [(other.normals_at(points + shift[:, None], 4 * slack) * normals).sum(axis=0) for other in others]
        if not (np.array(cosines) < -0.999).any(axis=0).all():
            return False
    areas = [sum(face.area for face in own) for own in (faces, others)]
    return bool(abs(areas[0] - areas[1]) <= 1e-7 * areas[0] + 100 * slack * areas[0] ** 0.5)


def _labelled(faces: list[Any], seams: dict[int, Seam], side: int) -> list[Any]:
    """A flat polygon's sense goes by its normal, so each of the two senses on the first part needs a seam."""
    found = []
    for face in faces:
        if not isinstance(face, Faceted):
            found.append(face.relabelled(seams[side * int(face.sense)]))
            continue
        facets = face.hull.facets
        facets = facets.but(senses=np.where(facets.forms >= 0, side, facets.senses))
        found += [
            own for sense in seams for own in sheet_of(facets.selected(facets.senses == sense), seams[side * sense])
        ]
    return found
