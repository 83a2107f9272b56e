"""A problem's parts, regions and interfaces, each with its size and its place."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.boundary import Boundary
from radialis.geometry.faces import Face
from radialis.geometry.frame import Frame
from radialis.geometry.quadrature import Sample, gauss
from radialis.geometry.regions import Region, Regions
from radialis.geometry.shapes import Tag
from radialis.geometry.sheets import Sheet
from radialis.language.syntax import canonical
from radialis.problem.conditions import claims
from radialis.problem.keys import HOOPS, as_list
from radialis.problem.statement import Problem

_NUMBERED = re.compile(r"(.*\.)?(face|edge)\d+")
_HALF = np.array([[0.5]])
_FEW = 16


class Continuity(NamedTuple):
    """What is continuous across an interface, as text. Empty where that is not known."""

    values: Sequence[str] = ()
    fluxes: Sequence[str] = ()
    replaced: Mapping[str, list[str]] = {}  # the values that each entry of [interfaces] frees
    jumps: Sequence[tuple[Array, Array]] = ()  # points and normals where a coefficient jumps with no region


class Place(NamedTuple):
    """Of some faces. Points and normals are in the user's coordinates, and faces in the frame."""

    faces: list[Face]
    size: float | None
    point: Array
    normal: Array


class Part(NamedTuple):
    """Faces that have the same names and the same conditions."""

    label: str  # its own name, or else words in brackets
    names: list[str]  # the most particular first
    place: Place
    role: str  # condition, periodic, axis, missing or twice
    entries: dict[str, list[str]]  # the conditions by their key in [boundary], or {the partner: []} if periodic


class Material(NamedTuple):
    name: str
    size: float
    values: Mapping[str, Any]
    region: Region


class Interface(NamedTuple):
    region: str | None  # None where a coefficient jumps by its own formula
    place: Place
    beyond: list[str]  # the other regions that it borders on or runs through
    given: list[str]
    values: list[str]
    fluxes: list[str]
    points: Array | None = None  # on it, if it has no faces


class Inventory(NamedTuple):
    title: str
    frame: Frame
    axes: tuple[str, ...]
    size: float
    parts: list[Part]
    gatherings: dict[str, list[Part]]  # the names that hold more than one part
    periodic: list[tuple[str, str]]
    materials: list[Material]
    interfaces: list[Interface]


def take_inventory(problem: Problem, continuity: Continuity | None = None) -> Inventory:
    """`problem` need only have been read as far as its shape."""
    keys, (boundary, regions, axes) = problem.keys, problem.sketch()
    found = claims(
        boundary, keys.get("boundary", {}), keys.get("periodic", []), HOOPS[keys.get("coordinates", "cartesian")]
    )
    partners = {tag: other for pair in found.pairs for (_, tags), (other, _) in (pair, pair[::-1]) for tag in tags}
    frame, parts = boundary.frame, []
    rules: list[Sample] = []
    for label, names, tags, faces in _rows(boundary):
        if tags[0] in found.entries:
            entries = {key: list(map(str, as_list(own))) for key, own in found.entries[tags[0]].items()}
            role = ("missing", "condition", "twice")[min(len(entries), 2)]
        else:
            role, entries = ("periodic", {partners[tags[0]]: []}) if tags[0] in partners else ("axis", {})
        rules += map(_rule, faces)
        parts.append(Part(label, names, _place(faces, rules[-len(faces) :], frame), role, entries))
    holders = defaultdict(list)
    for part in parts:
        for name in part.names:
            holders[name].append(part)
    materials = _materials(keys, regions)
    return Inventory(
        problem.title,
        frame,
        axes,
        _content(rules),
        parts,
        {name: holders[name] for name in sorted(holders, key=_natural) if len(holders[name]) > 1},
        [(first, second) for (first, _), (second, _) in found.pairs],
        materials,
        _interfaces(keys, materials, continuity or Continuity(), frame),
    )


def _rows(boundary: Boundary) -> list[tuple[str, list[str], list[Tag], list[Face]]]:
    """Labels, names, tags and faces. Sides with no name of their own stay apart, if they are few."""
    parts, faces, alike = boundary.parts(), defaultdict(list), defaultdict(list)
    for face in boundary.faces:
        faces[face.label].append(face)

    def rank(name: str) -> Any:
        return len(parts[name] or ()), bool(_NUMBERED.fullmatch(name)), len(name), name

    for tag in faces:
        alike[tuple(sorted({name.text for name in tag.names if tag in (parts[name.text] or ())}, key=rank))].append(tag)
    rows = []
    for names, tags in alike.items():
        is_named = bool(names) and len(parts[names[0]] or ()) == len(tags)
        label = names[0] if is_named else f"(in {names[0]})" if names else "(no name)"
        for own in [tags] if is_named or len(tags) > _FEW else [[tag] for tag in tags]:
            rows.append((label, list(names), own, [face for tag in own for face in faces[tag]]))
    return sorted(rows, key=lambda row: (row[0].startswith("("), _natural(row[0])))


def _natural(name: str) -> list[Any]:
    """So that face9 comes before face10."""
    return [(len(own), own) if k % 2 else own for k, own in enumerate(re.split(r"(\d+)", name))]


def _rule(face: Face) -> Sample:
    """Its density holds the weights."""
    if isinstance(face, Sheet):
        extent = float(np.subtract(face.high, face.low).max())
        return face.exact_rule(1, [extent] * len(face.low))
    nodes, weights = gauss(8)
    last = np.inf
    for panels in (1, 2, 8, 32, 128):
        sample = face.locate(((np.arange(panels)[:, None] + nodes) / panels).reshape(1, -1))
        sample = sample._replace(density=sample.density * np.tile(weights, panels) / panels)
        if abs(last - (last := sample.density.sum())) <= 1e-9 * last:
            break
    return sample


def _content(rules: list[Sample]) -> float:
    """What faces enclose, by the divergence theorem."""
    pole = rules[0].points[:, :1]
    return float(sum(((own.points - pole) * own.normals).sum(axis=0) @ own.density for own in rules) / len(pole))


def _place(faces: list[Face], rules: list[Sample], frame: Frame) -> Place:
    sizes = [rule.density.sum() for rule in rules]
    spots = faces[int(np.argmax(sizes))].locate(np.linspace(0, 1, 67)[None, 1:-1] if frame.dimension == 3 else _HALF)
    middle = np.square(spots.points.T - spots.points.mean(axis=1)).sum(axis=1).argmin()
    size = float(sum(sizes)) if frame.dimension > 1 else None
    return Place(faces, size, frame.to_user(spots.points)[:, middle], frame.vectors_to_user(spots.normals)[:, middle])


def _materials(keys: Mapping[str, Any], regions: Regions) -> list[Material]:
    materials = []
    outlined: dict[str, Any] = {canonical(name): {} for name in keys.get("interfaces", {})}
    for name, values in (outlined | keys.get("regions", {})).items():
        with suppress(ProblemError):  # the problem's own mistake says so
            region = regions.level(name).value
            size = _content([_rule(face) for face in region.faces])
            materials.append(Material(name, size, values if isinstance(values, Mapping) else {}, region))
    order = {name: rank for rank, name in enumerate(keys.get("regions", {}))}
    return sorted(materials, key=lambda own: order.get(own.name, -1))  # later tables win


def _interfaces(keys: Mapping[str, Any], materials: list[Material], known: Continuity, frame: Frame) -> list[Interface]:
    given = {canonical(name): list(map(str, as_list(own))) for name, own in keys.get("interfaces", {}).items()}
    found = []
    for name, _, _, region in materials:
        for faces in (
            [[end] for end in region.inner_faces] if frame.dimension == 1 else filter(None, [region.inner_faces])
        ):
            samples = [face.locate(gauss(5)[0][None]) for face in faces]
            outside = np.hstack([own.points + 10 * frame.precision * own.normals for own in samples])  # type: ignore[operator]
            beyond = [
                own.name for own in materials if own.name != name and own.region.holds(outside, frame.rounding).any()
            ]
            values = [value for value in known.values if value not in known.replaced.get(name, ())]
            place = _place(faces, list(map(_rule, faces)), frame)
            found.append(Interface(name, place, beyond, given.get(name, []), values, list(known.fluxes)))
    for points, normals in known.jumps:
        middle = np.square(points.T - points.mean(axis=1)).sum(axis=1).argmin()
        points = frame.to_user(points)
        place = Place([], None, points[:, middle], frame.vectors_to_user(normals)[:, middle])
        found.append(Interface(None, place, [], [], list(known.values), list(known.fluxes), points))
    return found
