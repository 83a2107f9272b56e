"""Where the polygons of two bodies relate otherwise than their true surfaces do."""

from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point
from radialis.geometry.overlap import AGAINST, ALONG
from radialis.geometry.quadrature import gauss
from radialis.geometry.sheets import Flaw, Sheet
from radialis.geometry.solids.faceted import Faceted, facets_of, sheet_of
from radialis.geometry.solids.facets import CUT
from radialis.geometry.solids.inside import holds
from radialis.geometry.solids.snapping import on_edges
from radialis.geometry.solids.swept import Circle, Swept
from radialis.geometry.solids.tools import cross, dot, least, meeting, norm, ragged
from radialis.geometry.solids.truth import Hull

_PROBES = np.array([[34, 33, 33], [48, 48, 4], [4, 48, 48], [48, 4, 48], [90, 5, 5], [5, 90, 5], [5, 5, 90]]) / 100
_MOST_SAMPLES = 200_000  # along all edges
_GRAZING = 0.15  # radians between two surfaces


class Contacts(NamedTuple):
    """Probes on the curved triangles of one body, which are nearer to the other than the two sags."""

    points: Array  # on the true surface
    owners: Array  # their polygons
    areas: Array
    depths: Array  # their distances from the other's true surface
    marks: Array  # of the other's polygons
    places: Array  # as the polygons have them: OUTSIDE or INSIDE
    true_places: Array  # also ALONG or AGAINST
    is_covered: Array  # whether all of the polygon lies on the other's true surface


def contacts(own: Hull, other: Hull, slack: float) -> Contacts:
    """Those at which the surfaces graze or coincide, and the polygons do not coincide."""
    reach = 1.2 * (own.gaps.max() + other.gaps[other.triangles.owners]) + slack
    (low, high), corners = other.facets.bounds, own.triangles.corners
    is_near = (corners.min(axis=1) <= high + reach.max()) & (corners.max(axis=1) >= low - reach.max())
    triangles = own.triangles[own.is_curved & is_near.all(axis=1)]
    bases, owners = (_PROBES @ triangles.corners).reshape(-1, 3), triangles.owners.repeat(len(_PROBES))
    i, j, feet = other.triangles.near(bases, reach)
    distances = norm(feet - bases[i])
    nearest = least(i, distances)
    i, j, is_apart = i[nearest], j[nearest], distances[nearest] > slack
    points, normals = own.project(owners[i], bases[i])
    feet, others = other.project(other.triangles.owners[j], points)
    depths, sines = norm(feet - points), norm(cross(normals, others))
    is_on = (depths <= slack) & (sines < 1e-5)
    counts = np.bincount(owners[i], is_on, len(own.facets))
    is_covered = counts == len(_PROBES) * np.bincount(own.triangles.owners, minlength=len(own.facets))
    is_on &= counts[owners[i]] > 4  # fewer may be on a line of contact
    kept = np.flatnonzero(is_apart & (is_on | ((sines < _GRAZING) & (depths > slack))))
    ways = np.where(dot(normals, others) > 0, ALONG, AGAINST)[kept]
    i, points = i[kept], points[kept]
    return Contacts(
        points,
        owners[i],
        triangles.areas[i // len(_PROBES)] / len(_PROBES),
        depths[kept],
        other.facets.marks[other.triangles.owners[j[kept]]],
        other.triangles.enclose(bases[i]).astype(int),
        np.where(is_on[kept], ways, holds(other, points, 0.0)),
        is_covered[owners[i]],
    )


def nicks(own: Hull, other: Hull, crossings: Array, slack: float) -> frozenset[Flaw]:
    """Where an edge of one body dips into a curved face of the other, far from any point where their polygons cross."""
    facets, triangles = own.facets, other.triangles[other.is_curved]
    if not len(triangles.owners):
        return frozenset()
    width = float(
        np.median(2 * triangles.areas / norm(triangles.corners - triangles.corners[:, [1, 2, 0]]).max(axis=1))
    )
    ends, reach = facets.points[facets.ends], 1.2 * (own.gaps.max() + other.gaps[triangles.owners]) + slack
    low, high = other.facets.bounds
    is_near = ((ends.min(axis=1) <= high + width) & (ends.max(axis=1) >= low - width)).all(axis=1)
    edges = np.flatnonzero(is_near & (facets.trims != CUT) & (facets.ends[:, 0] < facets.ends[:, 1]))
    counts = np.ceil(3 * norm(facets.runs[edges]) / width).clip(1, _MOST_SAMPLES // (len(edges) + 1) + 1).astype(int)
    runs, places = ragged(counts + 1)
    edges, fractions = edges[runs], places / counts[runs]
    bases = ends[edges, 0] + fractions[:, None] * facets.runs[edges]
    i, j, feet = triangles.near(bases, reach)
    nearest = least(i, norm(feet - bases[i]))
    nearest = np.delete(
        nearest, meeting(bases[i[nearest]], bases[i[nearest]], crossings - 2 * width, crossings + 2 * width)[0]
    )
    i, j = i[nearest], j[nearest]
    points = on_edges(facets, edges[i], fractions[i])[0]
    depths = norm(other.project(triangles.owners[j], points)[0] - points)
    is_missed = (depths > 10 * slack) & (holds(other, points, 0.0) != other.triangles.enclose(bases[i]))
    lengths = norm(facets.runs[edges[i]]) / counts[runs[i]]
    return flaws(points[is_missed], 2 * (depths * lengths)[is_missed], depths[is_missed])


def refuse_slivers(found: Contacts, is_wrong: Array) -> None:
    if is_wrong.any():
        raise ProblemError(
            f"two curved faces coincide near {format_point(found.points[is_wrong][0])} but are divided differently, "
            "which would leave a crack or a film; build both in the same way, or let the shapes overlap clearly"
        )


def flaws(points: Array, areas: Array, depths: Array) -> frozenset[Flaw]:
    """These as one, at the place of the worst."""
    if not len(areas):
        return frozenset()
    place = tuple(points[np.argmax(areas * depths)].tolist())
    return frozenset([Flaw(place, float(areas @ depths), 2 * float(areas.sum()))])  # two surfaces take part


def lost_edges(hull: Hull) -> frozenset[Flaw]:
    """Where polygons meet, but their true surfaces do not."""
    facets, nodes = hull.facets, gauss(3)[0]
    edges = facets.curved_edges[facets.forms[facets.owners[facets.curved_edges]] != CUT].repeat(len(nodes))
    points, misses = on_edges(facets, edges, np.resize(nodes, len(edges)))
    owners = facets.owners[edges]
    is_lost = (misses > 10 * max(facets.slack, facets.precision)) & (facets.forms[owners] >= 0)
    # Where surfaces graze, a small miss leaves a much wider strip in doubt.
    strips = np.bincount(hull.triangles.owners, hull.triangles.areas, len(facets))[owners]
    strips *= np.sqrt(misses / np.maximum(hull.gaps[owners], misses + 1e-300))
    areas = np.where(facets.is_tangent[edges], misses * norm(facets.runs[edges]), strips) / len(nodes)
    return flaws(points[is_lost], areas[is_lost], misses[is_lost])


def aligned(faces: list[Sheet], others: list[Sheet]) -> list[Sheet]:
    """A whole sphere is turned to have the facets of a cylinder or sphere among the others that it would touch."""
    spheres = [k for k, face in enumerate(faces) if (own := _round(face)) and own[0].is_revolved]
    partners = [own for face in others if (own := _round(face))] if spheres else []
    faces = list(faces)
    for k in spheres:
        (surface, centre, radius), facets = _round(faces[k]), facets_of(faces[k])  # type: ignore[misc]
        for other, middle, size in partners:
            offset = centre - middle if other.is_revolved else cross(centre - middle, other.axes[:, 2])
            if max(abs(size - radius), *np.abs(offset)) <= facets.slack and not len(facets.loose_edges):
                turn = other.axes @ surface.axes.T
                if np.abs(turn - turn.round()).max() > 1e-13 or other.is_revolved:
                    (faces[k],) = sheet_of(facets.moved(turn, centre - turn @ centre), faces[k].label)
                break
    return faces


def _round(face: Sheet) -> tuple[Swept, Array, float] | None:
    """For a sphere or a circular cylinder: its surface, a centre and its radius."""
    surface = (
        face.hull.facets.surfaces[face.hull.facets.forms[0]] if isinstance(face, Faceted) and face.is_curved else None
    )
    if not isinstance(surface, Swept) or not isinstance(circle := surface.profile, Circle):
        return None
    if surface.is_revolved and circle.centre.real:
        return None
    own = [0, 0, circle.centre.imag] if surface.is_revolved else [circle.centre.real, circle.centre.imag, 0]
    return surface, surface.origin + surface.scale * surface.axes @ own, surface.scale * circle.radius
