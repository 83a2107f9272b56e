"""The points or cells of the patches on which a measure is taken."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import compress, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.covers import Cover, Held, Points, held_by
from radialis.approximation.integration import Cells
from radialis.approximation.patchwork import STEP, Patchwork
from radialis.approximation.tree import Node
from radialis.arrays import Array
from radialis.errors import ProblemError, format_point
from radialis.geometry.contacts import contacts, meeting_boxes, near_pairs
from radialis.geometry.faces import MIDDLE, Face, Seam, as_pairs, extents
from radialis.geometry.frame import Frame
from radialis.geometry.places import find_place
from radialis.geometry.sheets import Sheet
from radialis.language import graph
from radialis.language.graph import Expr, Measure

_DIRECTIONS = 360  # in which to look round a point for materials


class Site(NamedTuple):
    """`leaning` gives points the unit vectors toward the side on which to take a formula that jumps at them."""

    where: Any  # Points for `at`, else a Cover
    leaning: Callable[[Points], Array] | None = None


def find_sites(patchwork: Patchwork, measure: Measure) -> list[Site]:
    """One site; or on an interface with no side chosen, one for each side."""
    domain = patchwork.domain
    side = domain.regions.level(measure.side) if measure.side else None
    if measure.kind == "at":
        return _around_point(patchwork, measure, side)
    place = find_place(domain, measure.place, side is not None)
    if place.region is not None and place.faces:
        if not (sites := along_outline(patchwork, place.region, place.faces, side, measure.integrand)):
            raise ProblemError(f"'{measure.side}' lies on neither side of '{measure.place}'")
        return sites

    def inward(at: Points) -> Array:
        offsets = patchwork.middles[:, at.owners] - at.points
        return offsets / np.maximum(np.linalg.norm(offsets, axis=0), 1e-300)

    held = held_by(patchwork, place.part) if place.region is None else _within(patchwork, place.region)
    cells = cover(patchwork, held, measure.integrand)
    return [Site(cells, inward if "max" in measure.kind else None)]  # only a summit is sought on the cells' edges


def cover(patchwork: Patchwork, held: list[Held], integrand: Expr) -> Cover:
    if patchwork.domain.dimension < 3:
        return Cells(patchwork, held)
    if patchwork.domain.dimension > 3:
        from radialis.approximation.scatter import Scatter  # other problems start sooner without it

        return Scatter(patchwork, held, integrand)
    return _in_space(patchwork, [(holder, owner, 1.0) for holder, owner in held], integrand)


def _in_space(patchwork: Patchwork, held: list[tuple[Any, int, float]], integrand: Expr) -> Cover:
    from radialis.approximation.spatial import Chunks  # plane problems start sooner without it

    return Chunks(patchwork, held, integrand)


def directions_round(dimension: int) -> Array:
    """Unit vectors all round, none of them along an axis."""
    if dimension == 1:
        return np.array([[-1.0, 1.0]])
    if dimension == 2:
        return as_pairs(np.exp(2j * np.pi * (np.arange(_DIRECTIONS) + 0.37) / _DIRECTIONS))
    vectors = np.random.default_rng(0).standard_normal((dimension, 3 * _DIRECTIONS))
    return vectors / np.linalg.norm(vectors, axis=0)


def _around_point(patchwork: Patchwork, measure: Measure, side: Expr | None) -> list[Site]:
    domain, frame = patchwork.domain, patchwork.domain.frame
    point, normal = frame.to_local(np.array(measure.place)[:, None]), None
    if measure.integrand.uses & graph.NORMAL:
        faces = domain.faces if side is None else side.value.faces + side.value.inner_faces
        normal = face_normals(faces, point, frame.precision)
    own = Points(point, patchwork.owners(point), normal, np.ones(1))
    if side is None and not patchwork.settled:
        return [Site(own)]

    directions = directions_round(frame.dimension)
    probes = point + STEP * frame.precision * directions
    is_kept = domain.contains(probes, frame.rounding) if side is None else side.value.holds(probes, frame.rounding)
    directions = directions[:, is_kept]
    if side is not None and not is_kept.any():
        raise ProblemError(f"'{measure.side}' has no width at {format_point(measure.place)}; move the point into it")
    owners = patchwork.owners(point.repeat(is_kept.sum(), axis=1), directions)
    materials: dict[tuple[bool, ...], list[int]] = defaultdict(list)
    for index, owner in enumerate(owners.tolist()):
        materials[patchwork.material(owner)].append(index)
    if side is None and len(materials) < 2:
        return [Site(own)]

    def site(indices: list[int]) -> Site:
        near = directions[:, indices]
        central = indices[int((near.sum(axis=1) @ near).argmax())]
        owner = own.owners[0] if own.owners[0] in owners[indices] else owners[central]
        return Site(own._replace(owners=np.array([owner])), lambda _: directions[:, central, None])

    return [site(indices) for indices in materials.values()]


def _within(patchwork: Patchwork, level: Expr) -> list[Held]:
    """The patches in a region. If its outline is no seam, those that it crosses are clipped."""
    region, pieces = level.value, [leaf.piece for leaf in patchwork.leaves]
    crossed: set[int] = set()
    if level not in patchwork.settled and patchwork.domain.dimension == 1:
        crossed = set(range(len(pieces)))
    elif level not in patchwork.settled:
        outline = (extents if patchwork.domain.dimension == 2 else _bounds)(region.inner_faces)
        crossed = {owner for owner, _ in meeting_boxes(*_bounds(pieces), *outline)}
    is_inside = patchwork.at_middles(level) < 0
    return [
        (part, owner)
        for owner, piece in enumerate(pieces)
        for part in (region.clipped(piece) if owner in crossed else [piece] * int(is_inside[owner]))
    ]


def _bounds(holders: Sequence[Any]) -> tuple[Array, Array]:
    """The corners (axis, holder) of their bounding boxes."""
    low, high = np.reshape(
        [(own.low, own.high) for own in holders], (-1, 2, len(holders[0].low) if holders else 3)
    ).transpose(1, 2, 0)
    return low, high


def along_outline(
    patchwork: Patchwork, level: Expr, faces: list[Face], side: Expr | None, integrand: Expr
) -> list[Site]:
    """Stretches that do not have `side` beside them are left out. The normal points out of the region on both."""
    frame = patchwork.domain.frame
    if frame.dimension == 3:
        return _along_sheets(patchwork, level, faces, side, integrand)
    if frame.dimension == 2:
        faces = _divided(patchwork, faces, level, side)
    points, normals = _middles(faces)
    owners = [patchwork.owners(points, sign * normals) for sign in (-1.0, 1.0)]
    inner, outer = _beside(frame, side, points, normals)
    if not (kept := np.flatnonzero(inner | outer).tolist()):
        return []

    def site(is_outer: Array) -> Site:
        held = [(faces[k], int(owners[int(is_outer[k])][k])) for k in kept]
        sign_of = np.zeros(len(patchwork.leaves))
        sign_of[[owner for _, owner in held]] = np.where(is_outer[kept], 1.0, -1.0)
        return Site(Cells(patchwork, held), lambda at: sign_of[at.owners] * at.normals)

    return [site(~inner), site(outer)] if (inner & outer).any() else [site(outer)]


def _middles(faces: Sequence[Any]) -> tuple[Array, Array]:
    """A point well inside each face, and the normal there."""
    points, _, normals = (np.hstack(parts) for parts in zip(*(face.locate(MIDDLE) for face in faces), strict=True))
    return points, normals


def _beside(frame: Frame, side: Expr | None, points: Array, normals: Array) -> list[Array]:
    """Whether `side` lies behind each point, and whether it lies ahead."""
    probes = [points + sign * STEP * frame.precision * normals for sign in (-1.0, 1.0)]
    return [np.full(points.shape[1], True) if side is None else side.value.holds(p, frame.rounding) for p in probes]


def _along_sheets(
    patchwork: Patchwork, level: Expr, sheets: list[Face], side: Expr | None, integrand: Expr
) -> list[Site]:
    """In space, each side of the outline is divided by its own patches alone."""
    frame = patchwork.domain.frame
    found = (_seams_on if level in patchwork.settled else _crossing)(patchwork, sheets)
    points, normals = _middles([own.sheet for own in found])
    inner, outer = _beside(frame, side, points, normals * [own.sense for own in found])
    is_outer = np.array([own.is_outer for own in found])

    def site(takes_outer: Array) -> Site:
        kept = list(compress(found, (inner | outer) & (is_outer == takes_outer)))
        sign_of = np.zeros(len(patchwork.leaves))
        sign_of[[own.owner for own in kept]] = [2.0 * own.is_outer - 1 for own in kept]
        chunks = _in_space(patchwork, [(own.sheet, own.owner, own.sense) for own in kept], integrand)
        return Site(chunks, lambda at: sign_of[at.owners] * at.normals)

    return [site(~inner), site(outer)] if (inner & outer).any() else [site(outer)] if (inner | outer).any() else []


class _Stretch(NamedTuple):
    """Some of an outline in space, as one patch has it."""

    sheet: Any
    owner: int
    sense: float  # turns the sheet's normal out of the region
    is_outer: bool


def _seams_on(patchwork: Patchwork, sheets: list[Face]) -> list[_Stretch]:
    """The patches' own faces that lie on the sheets."""
    slack, leaves = patchwork.domain.frame.precision, patchwork.leaves
    low, high = _bounds(sheets)
    near = {owner for owner, _ in meeting_boxes(*_bounds([leaf.piece for leaf in leaves]), low - slack, high + slack)}
    seams = [(face, k) for k in sorted(near) for face in leaves[k].piece.faces if isinstance(face.label, Seam)]
    points, normals = _middles([face for face, _ in seams])
    cosines = (normals * face_normals(sheets, points, slack)).sum(axis=0).tolist()
    return [_Stretch(*seam, math.copysign(1, c), c < 0) for seam, c in zip(seams, cosines, strict=True) if abs(c) > 0.5]


def _crossing(patchwork: Patchwork, sheets: list[Any]) -> list[_Stretch]:
    """Sheets that are no seams, cut where the patches were."""
    slack, leaves = patchwork.domain.frame.precision, set(patchwork.leaves)

    def divided(sheet: Any, nodes: Sequence[Node]) -> list[Any]:
        parts = [sheet]
        for node in (own for own in nodes if own not in leaves):
            assert node.cut is not None
            axis, position, _, below, above = node.cut
            wholes, parts = parts, []
            for whole in wholes:
                if (np.minimum(whole.high, node.piece.high) < np.maximum(whole.low, node.piece.low) - slack).any():
                    parts.append(whole)
                elif whole.low[axis] + slack < position < whole.high[axis] - slack:
                    halves = zip(whole.cut(axis, position), (below, above), strict=True)
                    parts += [part for half, own in halves for each in half for part in divided(each, own)]
                else:
                    parts += divided(whole, below + above)
        return parts

    parts = [part for sheet in sheets for part in divided(sheet, patchwork.roots)]
    points, normals = _middles(parts)
    return [
        _Stretch(part, owner, 1.0, sign > 0)
        for sign in (-1.0, 1.0)
        for part, owner in zip(parts, patchwork.owners(points, sign * normals).tolist(), strict=True)
    ]


def _divided(patchwork: Patchwork, edges: list[Any], level: Expr, side: Expr | None) -> list[Any]:
    """In stretches that have one patch on each side."""
    slack = patchwork.domain.frame.precision
    others: list[Any] = [face for leaf in patchwork.leaves for face in leaf.piece.faces]
    others += side.value.faces if side is not None else []
    stops: list[list[float]] = [[] for _ in edges]
    if level in patchwork.settled:  # no seam crosses it but at a vertex, which is quicker to find
        vertices = np.unique([other.start for other in others])
        for edge, own in zip(edges, stops, strict=True):
            feet = edge.foot(vertices)
            own += feet[np.abs(edge.curve.at(feet) - vertices) <= slack].tolist()
    else:
        for i, j in near_pairs(edges, others, slack):
            stops[i] += [t for t, _ in contacts(edges[i], others[j], slack)]
    rounding = patchwork.domain.frame.rounding
    return [part for edge, own in zip(edges, stops, strict=True) for part in edge.divided_at(own, 10 * rounding)]


def face_normals(faces: Sequence[Face], points: Array, slack: float) -> Array:
    """The outward normal at points of the frame that lie on a face, and NaN at others. Later faces win."""
    normals = np.full(points.shape, np.nan)
    ranked: list[Any] = sorted(faces, key=lambda face: not isinstance(face.label, Seam))
    if len(points) == 2:
        low, high = extents(ranked)
        for number, pairs in groupby(meeting_boxes(low - 2 * slack, high + 2 * slack, points, points), itemgetter(0)):
            edge, near = ranked[number], np.array([index for _, index in pairs])
            t = edge.foot(z := points[0, near] + 1j * points[1, near])
            on = np.abs(edge.curve.at(t) - z) <= slack
            normals[:, near[on]] = as_pairs(-1j * edge.heading(t[on]))
        return normals
    for face in ranked:
        if isinstance(face, Sheet):
            own = face.normals_at(points, slack)
            normals = np.where(np.isnan(own), normals, own)
        else:
            normals[:, np.abs(points[0] - face.position) <= slack] = face.outward
    return normals
