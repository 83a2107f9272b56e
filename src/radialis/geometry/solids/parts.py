"""Dividing the faces of a body where formulas switch, and picking parts by a condition."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.frame import Frame
from radialis.geometry.shapes import Name, Shape, Tag
from radialis.geometry.solids.combining import combine, shape_from
from radialis.geometry.solids.contours import Level, divided
from radialis.geometry.solids.faceted import assembled, facets_of, sheet_of
from radialis.geometry.solids.facets import Facets
from radialis.geometry.solids.mending import cancelled, straightened, trimmed
from radialis.geometry.solids.tools import least
from radialis.geometry.solids.triangles import tiled
from radialis.geometry.solids.truth import Hull
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.graph import Expr
from radialis.language.intervals import Bounds

Sorter = Callable[[Array], Array]  # from the levels' signs (level, polygon) to a whole number for each polygon


def sorted_faces(
    faces: list[Any], levels: dict[Expr, Expr], frame: Frame, sorter: Sorter, tags: set[Tag] | None = None
) -> list[Any]:
    """The faces, divided as far as `sorter` tells their parts apart, and labelled with their tag and its number.

    `levels` has the slack of each. Faces whose tags are not wanted get the number 0.
    """
    originals: dict[Tag, Tag] = {}
    for level in (level for level in levels if level.op == "region"):
        mark = Tag(frozenset([Name("", object())]), None)
        before, outline = {face.label for face in faces}, [face.relabelled(mark) for face in level.value.faces]
        faces = combine("name", Shape(3, faces), Shape(3, outline)).faces
        for tag in {face.label for face in faces} - before:
            bare = Tag(tag.names - mark.names, tag.stretch)
            originals[tag] = originals.get(bare, bare)
    functions = [_function(level, slack, frame) for level, slack in levels.items()]
    found, is_changed = [], bool(originals)
    for face in faces:
        tag = originals.get(face.label, face.label)
        if tags is not None and tag not in tags:
            found.append(face.relabelled((tag, 0)))
            continue
        facets, parents, signs = _signed(facets_of(face), functions, face.sag)
        numbers = sorter(signs)
        if not np.ptp(numbers):
            found.append(face.relabelled((tag, int(numbers[0]))))
            continue
        is_changed = True
        for number in np.unique(numbers).tolist():
            firsts, owners = np.unique(parents, return_index=True, return_inverse=True)[1:]
            part = facets.regrouped(firsts, owners[facets.owners]).with_edges((numbers == number)[facets.owners])
            found += sheet_of(cancelled(part).compacted(), (tag, number))
    return shape_from(trimmed(straightened(assembled(found)).compacted())).faces if is_changed else found


def _signed(facets: Facets, levels: Sequence[Level | Expr], sag: float) -> tuple[Facets, Array, Array]:
    """Polygons on which every level keeps its sign, their parents, and the signs."""
    parents, signs = np.arange(len(facets)), np.zeros((0, len(facets)), int)
    for level in levels:
        if isinstance(level, Level) and (sign := _sure_sign(facets, level, sag)):
            own_parents, own_signs = np.arange(len(facets)), np.full(len(facets), sign)
        elif isinstance(level, Level):
            facets, own_parents, own_signs = divided(facets, level, sag)
        else:
            hull = Hull(*tiled(facets.but(marks=np.arange(len(facets)))))
            largest = hull.triangles[least(hull.facets.marks[hull.triangles.owners], -hull.triangles.areas)]
            own_parents, own_signs = np.arange(len(facets)), np.ones(len(facets), int)
            centres = hull.project(largest.owners, largest.centres)[0]
            own_signs[hull.facets.marks[largest.owners[level.value.holds(centres.T, 10 * facets.slack)]]] = -1
        parents, signs = parents[own_parents], np.vstack([signs[:, own_parents], own_signs])
    return facets.but(marks=np.zeros(len(facets), int)), parents, signs


def _sure_sign(facets: Facets, level: Level, sag: float) -> int:
    """The level's, if its bounds keep it well clear of zero all over a face; else 0."""
    if level.bounds is None:
        return 0
    low, high = facets.bounds
    bottom, top = level.bounds((low + high)[None] / 2, (high - low)[None] / 2 + 2 * sag + 10 * level.precision)
    return int(bottom[0] > 0) - int(top[0] < 0)


def _function(level: Expr, slack: Expr, frame: Frame) -> Level | Expr:
    """A region stays as it is, since the faces have been divided along it."""
    if level.op == "region":
        return level

    def compiled(formula: Expr, undefined: float) -> Callable[[Array, Array], Array]:
        program = Program([formula])

        def values(points: Array, normals: Array) -> Array:
            found = program(frame.to_user(points.T), frame.vectors_to_user(normals.T))[0] + np.zeros(len(points))
            return np.nan_to_num(found, nan=undefined, posinf=1e150, neginf=-1e150)

        return values

    def bounds(centres: Array, halves: Array) -> tuple[Array, Array]:
        low, high = (own + np.zeros(len(centres)) for own in ranges(frame.to_user(centres.T), halves.T)[0])
        return low, high

    ranges, has_normal = Bounds([level], frame.axes), level.uses & graph.NORMAL
    return Level(compiled(level, 1.0), compiled(slack, 0.0), frame.precision, None if has_normal else bounds)
