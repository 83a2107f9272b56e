"""Union, difference and intersection of bodies, and parting one along another."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from radialis.arrays import Array
from radialis.geometry.faces import precision
from radialis.geometry.overlap import ALONG, INSIDE, KEPT, OUTSIDE
from radialis.geometry.shapes import Shape, Tag
from radialis.geometry.sheets import Flaw, Sheet
from radialis.geometry.solids.arrangement import Arrangement, arranged
from radialis.geometry.solids.contacts import Contacts, aligned, contacts, flaws, nicks, refuse_slivers
from radialis.geometry.solids.faceted import Faceted, assembled, facets_of, sheets_of
from radialis.geometry.solids.facets import CUT, Facets, Unclosed, check_facet_count, stacked
from radialis.geometry.solids.mending import cancelled, checked, levelled, straightened, trimmed
from radialis.geometry.solids.tools import dot, extremes, meeting
from radialis.geometry.solids.triangles import tiled
from radialis.geometry.solids.truth import Hull

_Result = TypeVar("_Result")


def shape_from(facets: Facets) -> Shape:
    return Shape(3, sheets_of(Hull(*tiled(facets))) if len(facets) else [])


def combine(op: str, first: Shape, second: Shape) -> Shape:
    if _are_apart([first.faces, second.faces]):
        return Shape(3, [] if op == "&" else first.faces + second.faces * (op == "+"))
    if _keep_clear(first.faces, second.faces):
        return _nested(op, first.faces, second.faces)
    kept, kept_of_second = KEPT[op]
    others = aligned(second.faces, first.faces)
    hulls, slack = _prepared(aligned(first.faces, others), others)
    found = contacts(*hulls, slack), contacts(hulls[1], hulls[0], slack)
    near = found[0]
    is_on = near.true_places >= ALONG
    refuse_slivers(near, is_on & np.isin(near.places, list(kept)) & ~np.isin(near.true_places, list(kept)))

    def finish(both: Arrangement) -> Shape:
        facets, labels, twins = both.facets, list(both.facets.labels), both.twins
        # Faces that coincide share their names, even if their polygons do not coincide.
        offsets, true_twins = (0, len(hulls[0].facets)), np.full(len(facets), -1)
        for own, offset, start in zip(found, offsets, (len(hulls[0].facets.labels), 0), strict=True):
            true_twins[offset + own.owners[own.is_covered]] = start + own.marks[own.is_covered]
        twins = np.where(twins < 0, true_twins[facets.owners], twins)
        marks, is_shared = facets.marks[facets.owners], twins >= 0
        pairs, numbers = np.unique(np.sort([marks, twins], axis=0)[:, is_shared], axis=1, return_inverse=True)
        marks[is_shared] = len(labels) + numbers
        labels += [Tag(labels[a].names | labels[b].names, labels[a].stretch) for a, b in pairs.T.tolist()]
        is_unnamed = is_on & ~near.is_covered & (op == "name")
        missed = flaws(near.points[is_unnamed], near.areas[is_unnamed], near.depths[is_unnamed])
        missed |= hulls[0].facets.flaws if op == "name" else facets.flaws | _missed(both, hulls, found, slack)
        is_kept = np.where(both.is_second, both.places == kept_of_second, np.isin(both.places, list(kept)))
        return shape_from(_kept(facets.but(flaws=missed), is_kept, both.is_second & (op == "-"), marks, labels))

    return _tried(hulls, slack, finish)


def _nested(op: str, first: Sequence[Sheet], second: Sequence[Sheet]) -> Shape:
    """For boundaries that keep clear of each other, whose faces are kept or dropped whole."""
    check_facet_count(sum(len(face.hull.facets) for face in (*first, *second) if isinstance(face, Faceted)))
    kept, kept_of_second = KEPT[op]
    own = [face for face, place in zip(first, _places(first, second), strict=True) if place in kept]
    others = [face for face, place in zip(second, _places(second, first), strict=True) if place == kept_of_second]
    return Shape(3, own + [face.flipped() if op == "-" else face for face in others])


def _places(faces: Sequence[Sheet], body: Sequence[Sheet]) -> list[int]:
    """The box round each face keeps clear of the body's boundary, so any of its points will do."""
    probes, corners = np.array([face.low for face in faces]), np.array([(face.low, face.high) for face in body])
    is_inside = ((probes > corners[:, 0].min(axis=0)) & (probes < corners[:, 1].max(axis=0))).all(axis=1)
    if is_inside.any():
        is_inside[is_inside] = tiled(stacked([facets_of(face) for face in body]))[1].enclose(probes[is_inside])
    return np.where(is_inside, INSIDE, OUTSIDE).tolist()


def _missed(both: Arrangement, hulls: tuple[Hull, Hull], found: Sequence[Contacts], slack: float) -> frozenset[Flaw]:
    """Where the true surfaces cross and the polygons do not. Beside a crossing, the slivers mend that."""
    facets, tails = both.facets, both.facets.ends[:, 0]
    is_crossing = np.not_equal(*extremes(tails, both.places, len(facets.points)))
    is_crossing &= np.bincount(tails, minlength=len(facets.points)) > 0
    is_shallow = (facets.trims != CUT) & (np.abs(dot(facets.trim_normals, facets.normals[facets.owners])) > 0.95)
    is_crossed = np.bincount(facets.owners, is_shallow & is_crossing[facets.ends].all(axis=1), len(facets)) > 0
    is_touched = np.bincount(tails, is_crossed[facets.owners], len(facets.points)) > 0
    is_mended = np.bincount(facets.owners, is_touched[tails], len(facets)) > 0
    missed: frozenset[Flaw] = frozenset()
    for k, own in enumerate(found):
        is_missed = (own.true_places == 1 - own.places) & ~is_mended[k * len(hulls[0].facets) + own.owners]
        missed |= flaws(own.points[is_missed], own.areas[is_missed], own.depths[is_missed])
        missed |= nicks(hulls[k], hulls[1 - k], facets.points[is_crossing], slack)
    return missed


def parted(faces: Sequence[Sheet], outline: Sequence[Sheet]) -> tuple[Facets, Facets] | None:
    """The boundaries of what lies inside an outline and outside it, or None if they are apart.

    Where the two meet, both have the outline's faces.
    """
    if _are_apart([faces, outline]):
        return None
    hulls, slack = _prepared(faces, aligned(list(outline), list(faces)))
    near = contacts(hulls[1], hulls[0], slack)
    refuse_slivers(near, (near.true_places >= ALONG) & (near.places == INSIDE))

    def finish(both: Arrangement) -> tuple[Facets, Facets]:
        facets, is_second = both.facets, both.is_second
        is_within, is_shared = np.isin(both.places, (INSIDE, ALONG)), is_second & (both.places == INSIDE)
        marks, labels = facets.marks[facets.owners], facets.labels
        return (
            _kept(facets, (~is_second & is_within) | is_shared, np.zeros_like(is_second), marks, labels),
            _kept(facets, (~is_second & ~is_within) | is_shared, is_second, marks, labels),
        )

    return _tried(hulls, slack, finish)


def union(shapes: Sequence[Shape]) -> Shape:
    """In halves, after gathering those that are apart."""
    shapes = [shape for shape in shapes if shape.faces]
    if len(shapes) < 2 or _are_apart([shape.faces for shape in shapes]):
        return Shape(3, [face for shape in shapes for face in shape.faces])
    return combine("+", union(shapes[: len(shapes) // 2]), union(shapes[len(shapes) // 2 :]))


def _boxes(bodies: Sequence[Sequence[Sheet]]) -> list[tuple[Array, Array]]:
    """For each body, the low and the high corners of boxes that hold its true faces with room to spare."""
    corners = [np.array([(face.low, face.high) for face in faces]).swapaxes(0, 1) for faces in bodies]
    low, high = np.concatenate(corners, axis=1)
    slack = max(precision(low.min(axis=0), high.max(axis=0)), *(face.precision for own in bodies for face in own))
    margins = [slack + 2 * max(face.sag for face in faces) for faces in bodies]
    return [(low - margin, high + margin) for (low, high), margin in zip(corners, margins, strict=True)]


def _are_apart(bodies: Sequence[Sequence[Sheet]]) -> bool:
    low, high = np.array([(low.min(axis=0), high.max(axis=0)) for low, high in _boxes(bodies)]).swapaxes(0, 1)
    return len(meeting(low, high, low, high)[0]) == len(bodies)


def _keep_clear(first: Sequence[Sheet], second: Sequence[Sheet]) -> bool:
    """Whether no face of one comes near a face of the other."""
    own, others = _boxes([first, second])
    return not len(meeting(*own, *others)[0])


def _prepared(*bodies: Sequence[Sheet]) -> tuple[tuple[Hull, Hull], float]:
    first, second = map(assembled, bodies)
    check_facet_count(len(first) + len(second))
    low, high = np.minimum(first.bounds[0], second.bounds[0]), np.maximum(first.bounds[1], second.bounds[1])
    slack = max(precision(low, high), first.slack, second.slack, first.precision, second.precision)
    return (Hull(*tiled(first)), Hull(*tiled(second))), slack


def _tried(hulls: tuple[Hull, Hull], slack: float, finish: Callable[[Arrangement], _Result]) -> _Result:
    """A feature as small as the slack may be seen by one polygon and not by the next; with another slack it is not."""
    for factor in (1, 0.03, 30):
        try:
            return finish(arranged(*hulls, factor * slack))
        except Unclosed as error:
            failure = error
    raise failure


def _kept(facets: Facets, is_kept: Array, is_turned: Array, marks: Array, labels: Sequence[Any]) -> Facets:
    """The boundary that these edges make, each with its mark."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    marks = np.array([numbers[label] for label in labels])[marks][is_kept]
    facets, is_turned = facets.with_edges(is_kept), is_turned[is_kept]
    firsts, owners = np.unique(facets.owners * len(labels) + marks, return_index=True, return_inverse=True)[1:]
    facets, signs = facets.regrouped(facets.owners[firsts], owners), np.where(is_turned[firsts], -1, 1)
    facets = facets.but(
        ends=np.where(is_turned[:, None], facets.ends[:, ::-1], facets.ends),
        normals=facets.normals * signs[:, None],
        senses=facets.senses * signs,
        marks=marks[firsts],
        labels=list(numbers),
    )
    if not len(facets) or not len((facets := checked(cancelled(facets)).compacted()).ends):
        return facets
    return trimmed(levelled(straightened(facets).compacted(), max(facets.slack, facets.precision)))
