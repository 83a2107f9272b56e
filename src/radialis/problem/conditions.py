"""Giving every face of the boundary its conditions."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from radialis.errors import ProblemError, located
from radialis.geometry.boundary import Boundary, find_part
from radialis.geometry.contacts import welded
from radialis.geometry.domain import Domain
from radialis.geometry.periodic import periodic_pairs
from radialis.geometry.regions import Regions
from radialis.geometry.shapes import Tag
from radialis.language import tensors
from radialis.language.calculus import derivative
from radialis.language.features import switches
from radialis.language.graph import ZERO
from radialis.language.syntax import canonical
from radialis.language.tensors import Value
from radialis.problem.equations import Equation
from radialis.problem.keys import as_list


class Conditions(NamedTuple):
    """One entry of [boundary]."""

    key: str
    equations: tuple[Equation, ...]


def bounded_domain(
    boundary: Boundary,
    table: Mapping[str, Any],
    periodic: Any,
    read: Callable[[str, Any], list[Equation]],
    hoops: int,
    axis: Conditions,
    regions: Regions,
) -> tuple[Domain, list[Conditions]]:
    """The domain with its faces numbered, and the conditions of each face. Those on an axis of symmetry get `axis`."""
    parts, entries = boundary.parts(), list(flattened(table))
    with located("periodic"):
        pairs = _periodic_parts(periodic, parts)
    is_periodic = {tag for pair in pairs for _, tags in pair for tag in tags}
    on_axis = _on_axis(boundary) if hoops else set()
    assigned = _assign(boundary, parts, entries, is_periodic, on_axis, read) | dict.fromkeys(on_axis, axis)

    # Where a condition's data jump or kink, the solution has a corner.
    for entry in dict.fromkeys(assigned.values()):
        levels = switches([equation.residual for equation in entry.equations])
        if levels and (new := boundary.divide(levels, {tag for tag, other in assigned.items() if other is entry})):
            assigned |= dict.fromkeys(new, entry)
            parts = boundary.parts()

    tags = [tag for tag in boundary.tags() if tag not in is_periodic]
    labels: dict[Tag, set[Any]] = {tag: {number} for number, tag in enumerate(tags)}
    faces = [face.relabelled(*labels[face.label]) for face in boundary.faces if face.label in labels]
    for (name, first), (other_name, second) in pairs:
        with located(f"periodic: {name}, {other_name}"):
            sides = [[face for face in boundary.faces if face.label in part] for part in (first, second)]
            joined = periodic_pairs(sides[0], sides[1], boundary.frame.precision)
        for part, own in zip((first, second), joined, strict=True):
            faces += own
            labels |= {tag: {(face.label, face.span[0] < face.span[1]) for face in own} for tag in part}
    if pairs and boundary.frame.dimension == 2:
        faces = welded(faces, boundary.frame.precision)
    named: dict[str, Any] = {name: part and set().union(*map(labels.__getitem__, part)) for name, part in parts.items()}
    named["all"] = {number for number, tag in enumerate(tags) if tag not in on_axis}
    beside = [name for key, _ in entries for name in part_names(key) if name != "rest"]
    named["rest"] = named["all"].difference(*(named[name] for name in beside))
    return Domain(boundary.frame, faces, named, hoops, regions), [assigned[tag] for tag in tags]


def symmetry(fields: Mapping[str, Value]) -> Conditions:
    """What holds on an axis: a vector has no radial part, and nothing else has a radial slope."""
    residuals = []
    for field in fields.values():
        parts = tensors.components(field)
        residuals += [p if tensors.shape_of(field) and k == 0 else derivative(p, 0) for k, p in enumerate(parts)]
    return Conditions("the axis", tuple(Equation(residual, "the axis", "") for residual in residuals))


class Claims(NamedTuple):
    """What [boundary] and `periodic` say of the faces, as far as they can be followed."""

    entries: dict[Tag, dict[str, Any]]  # by key; a right statement has one for each face that needs a condition
    pairs: list[list[tuple[str, set[Tag]]]]
    on_axis: set[Tag]


def claims(boundary: Boundary, table: Mapping[str, Any], periodic: Any, hoops: int) -> Claims:
    """Passes over the mistakes that `bounded_domain` refuses."""
    parts, pairs, on_axis = boundary.parts(), [], set()
    with suppress(ProblemError):
        pairs = _periodic_parts(periodic, parts)
    with suppress(ProblemError):
        on_axis = _on_axis(boundary) if hoops else set()
    free = set(boundary.tags()).difference(on_axis, *(tags for pair in pairs for _, tags in pair))
    named = [(name, key, value) for key, value in flattened(table) for name in part_names(key)]
    in_named_pick = _in_named_pick(boundary, parts, list(flattened(table)))
    entries: dict[Tag, dict[str, Any]] = {tag: {} for tag in free}
    for name, key, value in sorted(named, key=lambda own: own[0] == "rest"):
        tags = free if name in ("all", "rest") else free & (parts.get(name) or set())
        for tag in tags if name in ("all", "rest", *boundary.picked) else tags - in_named_pick:
            if name != "rest" or not entries[tag]:
                entries[tag][key] = value
    return Claims(entries, pairs, on_axis)


def _in_named_pick(boundary: Boundary, parts: dict[str, Any], table: list[tuple[str, Any]]) -> set[Tag]:
    if not boundary.picked:
        return set()
    return {tag for key, _ in table for name in part_names(key) if name in boundary.picked for tag in parts[name]}


def _on_axis(boundary: Boundary) -> set[Tag]:
    frame, along = boundary.frame, np.array([[0.0, 0.5, 1.0]])
    radii = [(face.label, frame.to_user(face.locate(along).points)[0]) for face in boundary.faces]
    if (least := min(own.min() for _, own in radii)) < -frame.precision:
        raise ProblemError(f"domain: the radius r is its first coordinate, which may not be negative, as {least:g} is")
    return {tag for tag, _ in radii} - {tag for tag, own in radii if own.max() > frame.precision}


def part_names(key: str) -> list[str]:
    return [canonical(name.strip()) for name in key.split(",") if name.strip()]


def flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted `plate.left` as a table within a table."""
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _periodic_parts(periodic: Any, parts: dict[str, Any]) -> list[list[tuple[str, set[Tag]]]]:
    if not (pairs := as_list(periodic)):
        return []
    if len(pairs) == 2 and all(isinstance(name, str) for name in pairs):
        pairs = [pairs]
    if not all(len(as_list(pair)) == 2 and all(isinstance(name, str) for name in pair) for pair in pairs):
        raise ProblemError('this must be a list of pairs of boundary parts, such as [["left", "right"]]')
    found = [[(name, find_part(parts, canonical(name))) for name in pair] for pair in pairs]
    seen: set[Tag] = set()
    for name, tags in (part for pair in found for part in pair):
        if tags & seen:
            raise ProblemError(f"'{name}' is named twice")
        seen |= tags
    return found


def _assign(
    boundary: Boundary,
    parts: dict[str, Any],
    table: list[tuple[str, Any]],
    is_periodic: set[Tag],
    on_axis: set[Tag],
    read: Callable[[str, Any], list[Equation]],
) -> dict[Tag, Conditions]:
    free = [tag for tag in boundary.tags() if tag not in is_periodic and tag not in on_axis]
    in_named_pick = _in_named_pick(boundary, parts, table)
    assigned: dict[Tag, Conditions] = {}
    rest = None
    for key, value in table:
        entry = Conditions(key, tuple(e for text in as_list(value) for e in read(f"[boundary] {key}", text)))
        with located(f"[boundary] {key}"):
            for name in (names := part_names(key) or [key]):
                if names.count(name) > 1 or (name == "rest" and rest):
                    raise ProblemError(f"'{name}' is named twice")
                if name == "rest":
                    rest = entry
                    continue
                tags = set(free) if name == "all" else find_part({"rest": (), "all": ()} | parts, name) - is_periodic
                if not tags and name != "all":
                    raise ProblemError(f"'{name}' is periodic, so it takes no condition")
                if (
                    tags
                    and tags <= on_axis
                    and any(not equation.order or equation.source is not ZERO for equation in entry.equations)
                ):
                    raise ProblemError(f"'{name}' is the axis, which needs no condition and can take only symmetry")
                tags = tags - on_axis
                if name != "all" and name not in boundary.picked:
                    tags = tags - in_named_pick
                for tag in tags:
                    if assigned.setdefault(tag, entry) is not entry:
                        raise ProblemError(
                            f"{boundary.describe(tag)} is named twice: '{assigned[tag].key}' has it too. "
                            "'rest' names what no other key does"
                        )
    missing = [tag for tag in free if tag not in assigned]
    if missing and not rest:
        places = " and ".join(boundary.describe(tag) for tag in missing[:4])
        more = f" and {len(missing) - 4} more" * (len(missing) > 4)
        raise ProblemError(f"[boundary]: {places}{more} {'has' if len(missing) == 1 else 'have'} no condition")
    return assigned | {tag: rest for tag in missing if rest}
