"""Bodies from plane shapes and from files, and their transforms."""

import cmath
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry import shapes
from radialis.geometry.curves import Ellipse, Line
from radialis.geometry.faces import Edge, arcs, segment
from radialis.geometry.shapes import Name, Shape, Tag
from radialis.geometry.solids.combining import shape_from
from radialis.geometry.solids.faceted import assembled
from radialis.geometry.solids.facets import FLAT, Facets, check_facet_count
from radialis.geometry.solids.mending import cancelled, closed, levelled, merged, trimmed
from radialis.geometry.solids.surfaces import Skin
from radialis.geometry.solids.swept import Circle, Profile, Straight, Stretch, Swept, axes_about
from radialis.geometry.solids.tools import cross, linked, norm

SEGMENTS = 64  # to a full turn
_STEP = math.tau / SEGMENTS


def ball(centre: Sequence[float], radius: float) -> Shape:
    tag = Tag(frozenset(), object())
    half = arcs(Ellipse(0j, radius, 1j * radius), -math.pi / 2, math.pi / 2, tag)
    return shape_from(_revolved([*half, segment(half[-1].end, half[0].start, tag)]).moved(np.eye(3), np.array(centre)))


def torus(centre: Sequence[float], major: float, minor: float) -> Shape:
    if minor >= major:
        raise ProblemError(f"the radius of its tube, {minor:g}, must be less than that of its ring, {major:g}")
    return shape_from(_revolved(shapes.ellipse(major, minor, minor).faces).moved(np.eye(3), np.array(centre)))


def cylinder(start: Sequence[float], end: Sequence[float], radius: float) -> Shape:
    axis, primitive = np.subtract(end, start), object()
    if not (length := float(np.linalg.norm(axis))):
        raise ProblemError("its size must be positive, but its two ends are the same point")
    side, *caps = (Tag(frozenset([Name(name, primitive)]), object()) for name in ("side", "start", "end"))
    rim = [edge.relabelled(side) for edge in shapes.ellipse(0j, radius, radius).faces]
    return shape_from(_extruded(rim, 0.0, length, caps).moved(axes_about(axis), np.array(start)))


def extrude(shape: Shape, low: float, high: float) -> Shape:
    if not low < high:
        raise ProblemError(f"its size must be positive, but it runs from {low:g} to {high:g}")
    primitive = object()
    caps = [Tag(frozenset([Name(name, primitive)]), object()) for name in ("bottom", "top")]
    return shape_from(_extruded(shape.faces, low, high, caps)) if shape.faces else Shape(3, [])


def revolve(shape: Shape) -> Shape:
    if not shape.faces:
        return Shape(3, [])
    if (least := min(edge.start.real for edge in shape.faces)) < -shapes.slack_of(shape.faces):
        raise ProblemError(f"the shape's first coordinate is the radius, which may not be negative, as {least:g} is")
    return shape_from(_revolved(shape.faces))


def moved(shape: Shape, turn: Array, shifts: Sequence[Array], slack: float = 0.0) -> list[Shape]:
    """The images under x -> turn @ x + shift. Faces that come to lie across an axis but for `slack` do so exactly."""
    if not shape.faces:
        return [shape]
    facets = assembled(shape.faces)
    check_facet_count(len(facets) * len(shifts))
    images = (facets.moved(turn, np.array(shift)) for shift in shifts)
    return [shape_from(levelled(image, max(slack, 1e-3 * image.slack))) for image in images]


def rotation(axis: Sequence[float], radians: float) -> Array:
    if not any(axis):
        raise ProblemError("its axis must be a direction, not (0, 0, 0)")
    axes, turn = axes_about(np.array(axis)), cmath.rect(1, radians)
    matrix = axes @ np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [0, 0, 1]]) @ axes.T
    return np.where(np.abs(matrix - matrix.round()) < 1e-15, matrix.round(), matrix)


def shape_of(skin: Skin) -> Shape:
    """The names of its faces behave as sides."""
    points, triangles, numbers = np.array(skin.vertices, float), np.asarray(skin.triangles, int), skin.face_numbers
    check_facet_count(len(triangles))
    size, largest = float(np.ptp(points, axis=0).max()), float(np.abs(points).max())
    is_single = largest < 1e38 and (points.astype(np.float32) == points).all() and largest < 1e3 * size
    precision = max(skin.precision, 2.0**-22 * max(size, largest * is_single))
    primitive, is_curved = object(), np.array([surface is not None for surface in skin.surfaces])
    labels = [Tag(frozenset(Name(name, primitive) for name in names), object()) for names in skin.names]
    forms = np.where(is_curved, is_curved.cumsum() - 1, FLAT)[numbers]
    surfaces = [surface for surface in skin.surfaces if surface is not None]
    ends, owners = triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), np.arange(len(triangles)).repeat(3)
    facets = Facets.from_edges(points, ends, owners, forms, numbers, surfaces, labels)
    points = levelled(facets, precision).points
    facets = Facets.from_edges(points, ends, owners, forms, numbers, surfaces, labels).but(precision=precision)
    runs = facets.runs.reshape(-1, 3, 3)
    has_area = norm(cross(runs[:, 0], runs[:, 1])) > 1e-2 * facets.slack * norm(runs).max(axis=1)
    return shape_from(trimmed(_joined(levelled(closed(facets.selected(has_area)), 0.0))))


def _joined(facets: Facets) -> Facets:
    """Neighbours of one face that lie in one plane become one polygon."""
    first, second = facets.owners, facets.owners[facets.twins]
    is_joined = (norm(facets.normals[first] - facets.normals[second]) < 1e-13) & (
        facets.marks[first] == facets.marks[second]
    )
    return cancelled(facets.but(owners=linked(len(facets), first[is_joined], second[is_joined])[first])).compacted()


class _Outline:
    """The chords of a plane shape. Each edge has a profile, which is None where it is straight."""

    def __init__(self, edges: Sequence[Edge]) -> None:
        self.labels = list(dict.fromkeys(edge.label for edge in edges))
        numbers = {label: number for number, label in enumerate(self.labels)}
        self.profiles: list[Profile | None] = []
        circles: dict[Any, Circle] = {}
        stretches = {(edge.curve, t) for edge in edges for t in edge.span[:1]}, {(e.curve, e.t1) for e in edges}
        chains = []
        for edge in edges:
            curve, stops = edge.curve, _stops(edge)
            chains.append(np.array([edge.start, *curve.at(stops[1:-1]), edge.end]))
            if isinstance(curve, Line):
                self.profiles.append(None)
            elif isinstance(curve, Ellipse) and _is_circle(curve):
                self.profiles.append(circles.setdefault(curve, Circle(curve.centre, abs(curve.first))))
            else:
                goes_on = [
                    isinstance(curve, Ellipse) or (curve, t) in others
                    for t, others in zip(edge.span, stretches[::-1], strict=True)
                ]
                limits = np.array(edge.span) + 0.1 * (edge.t1 - edge.t0) * np.array([-1, 1]) * goes_on
                self.profiles.append(Stretch(curve, stops, (limits.min(), limits.max())))
        self.starts = np.concatenate([chain[:-1] for chain in chains])
        self.ends = np.concatenate([chain[1:] for chain in chains])
        self.edges = np.arange(len(edges)).repeat([len(chain) - 1 for chain in chains])
        self.marks = np.array([numbers[edge.label] for edge in edges])[self.edges]

    def surfaces(self, is_revolved: bool) -> tuple[Array, list[Swept]]:
        """The form of each chord, and the surfaces."""
        own = {id(profile): profile for profile in self.profiles if profile is not None}
        numbers = {key: number for number, key in enumerate(own)}
        forms = np.array([numbers.get(id(profile), FLAT) for profile in self.profiles])[self.edges]
        return forms, [Swept(profile, is_revolved, np.zeros(3), np.eye(3)) for profile in own.values()]


def _is_circle(curve: Ellipse) -> bool:
    return math.isclose(abs(curve.first), abs(curve.second), rel_tol=1e-13)


def _stops(edge: Edge) -> Array:
    """Parameters from its start to its end. On a circle they are at fixed bearings, so that equal circles agree."""
    curve = edge.curve
    if isinstance(curve, Line):
        return np.array(edge.span)
    if isinstance(curve, Ellipse) and _is_circle(curve):
        offset = -cmath.phase(curve.first) * math.copysign(1, (curve.second / curve.first).imag)
        low, high = (np.array(edge.limits) - offset) / _STEP
        inner = offset + _STEP * np.arange(math.ceil(low + 0.01), math.floor(high - 0.01) + 1)
        return np.array([edge.t0, *inner[:: 1 if edge.t0 < edge.t1 else -1], edge.t1])
    table = np.linspace(edge.t0, edge.t1, 257)
    chords = np.diff(curve.at(table))
    turns = np.abs(np.angle(chords[1:] * chords[:-1].conj()))
    turns = np.append(turns, turns[-1]) / _STEP
    efforts = np.append(0, (turns + (1 + turns.sum() / 3) * np.abs(chords) / np.abs(chords).sum()).cumsum())
    return np.interp(np.linspace(0, efforts[-1], math.ceil(efforts[-1] - 1e-6) + 1), efforts, table)


def _from_loops(corners: Array, owners: Array, extra: tuple[Array, Array], *details: Any) -> Facets:
    """From quadrilaterals (n, 4, 3) with their polygons, and more edges (m, 2, 3) with theirs."""
    points = np.vstack([corners[:, [0, 1, 1, 2, 2, 3, 3, 0]].reshape(-1, 3), extra[0].reshape(-1, 3)])
    ends, owners = np.arange(len(points)).reshape(-1, 2), np.append(owners.repeat(4), extra[1])
    facets = cancelled(merged(Facets.from_edges(points, ends, owners, *details)))
    return trimmed(levelled(closed(facets.compacted()), 1e-3 * facets.slack))


def _extruded(edges: Sequence[Edge], low: float, high: float, caps: Sequence[Tag]) -> Facets:
    outline = _Outline(edges)
    count, (forms, surfaces) = len(outline.edges), outline.surfaces(is_revolved=False)
    check_facet_count(count)
    places = np.array([outline.starts, outline.ends, outline.ends, outline.starts]).T
    corners = np.stack([places.real, places.imag, np.zeros(places.shape) + [low, low, high, high]], axis=2)
    rims = np.vstack([corners[:, [1, 0]], corners[:, [3, 2]]]), count + np.arange(2).repeat(count)
    forms, marks = np.append(forms, [FLAT, FLAT]), np.append(outline.marks, len(outline.labels) + np.arange(2))
    return _from_loops(corners, np.arange(count), rims, forms, marks, surfaces, [*outline.labels, *caps])


def _revolved(edges: Sequence[Edge]) -> Facets:
    outline, slack = _Outline(edges), shapes.slack_of(list(edges))
    for number, edge in enumerate(edges):
        if outline.profiles[number] is None and abs((run := edge.end - edge.start).imag) > slack:
            outline.profiles[number] = Straight(edge.start, -1j * run / abs(run))
    forms, surfaces = outline.surfaces(is_revolved=True)
    places = np.array([outline.starts, outline.starts, outline.ends, outline.ends]).T
    radii = np.where(places.real > slack, places.real, 0)
    # A facet must stay much nearer to its surface than the profile's centre of curvature is.
    bends = [
        radii[outline.edges == k].max() / own.radius
        for k, own in enumerate(outline.profiles)
        if isinstance(own, Circle)
    ]
    count = SEGMENTS * 2 ** max(0, math.ceil(math.log(max(bends, default=1) / 40, 4)))
    check_facet_count(count * len(places))
    turns = np.exp(1j * math.tau / count * np.arange(count // 4))
    turns = np.concatenate([turns * quarter for quarter in (1, 1j, -1, -1j)])
    around = radii[:, None] * np.array([turns, np.roll(turns, -1), np.roll(turns, -1), turns]).T
    corners = np.stack([around.real, around.imag, places.imag[:, None] + 0 * around.real], axis=3)
    owners = count * np.arange(len(places))[:, None] + np.outer(forms != FLAT, np.arange(count))
    is_kept, none = radii.any(axis=1), (np.empty((0, 2, 3)), np.empty(0, int))
    details = forms.repeat(count), outline.marks.repeat(count), surfaces, outline.labels
    return _from_loops(corners[is_kept].reshape(-1, 4, 3), owners[is_kept].ravel(), none, *details)
