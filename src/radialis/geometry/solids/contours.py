"""Dividing a face along the lines on which a function of position and normal is zero."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point
from radialis.geometry.solids.cutting import parted_at
from radialis.geometry.solids.facets import CUT, FLAT, Facets, stacked
from radialis.geometry.solids.mending import cancelled, divided_at_points, merged
from radialis.geometry.solids.snapping import on_edges, projected
from radialis.geometry.solids.surfaces import Surface
from radialis.geometry.solids.tools import cross, dot, extremes, least, norm, sums, unit

_BENDING = 0.07  # radians by which a line may turn from its mean direction within a cell
_CELL_LIMIT = 20_000
_FEW_CELLS = 30
_SMALLEST = 1e4  # slacks across a cell


class Level(NamedTuple):
    """Points and normals have shape (point, 3)."""

    values: Callable[[Array, Array], Array]
    slack: Callable[[Array, Array], Array]  # values within it count as zero
    precision: float  # the slack is this times the slope
    bounds: Callable[[Array, Array], tuple[Array, Array]] | None  # over boxes; None if it uses the normal


@dataclass(frozen=True, eq=False)
class Implicit:
    """The surface on which a function of points (point, 3) is zero. `step` serves for its slopes."""

    function: Callable[[Array], Array]
    step: float

    def project(self, points: Array) -> tuple[Array, Array]:
        points, offsets = points.T, self.step * np.eye(4, 3, -1)
        for _ in range(8):
            values = self.function((points + offsets[:, None]).reshape(-1, 3)).reshape(4, -1)
            slopes = (values[1:] - values[0]).T / self.step
            distances = values[0] / np.where(slopes.any(axis=1), norm(slopes), np.inf)
            points = points - distances[:, None] * unit(slopes)
            if np.abs(distances).max() <= 1e-2 * self.step:
                break
        return points.T, unit(slopes).T

    def moved(self, turn: Array, shift: Array) -> "Implicit":
        back = np.linalg.inv(turn)
        return Implicit(lambda points: self.function((points - shift) @ back.T), self.step)


def divided(facets: Facets, level: Level, sag: float) -> tuple[Facets, Array, Array]:
    """Polygons on each of which the level has one sign, with the parent and the sign of each.

    Cells are halved until the line is nearly straight in each. They are then parted, and joined again by sign.
    """
    cells = _exploded(facets.but(marks=np.arange(len(facets))))
    is_active = np.ones(len(cells), bool)
    while (is_active := _are_rough(cells, is_active, level, sag)).any():
        cells, is_active = _halved(cells, is_active)
    if len(cells) > len(facets):
        cells = _joined(cells)
    below, above, signs = _parted(cells, level)
    parts = stacked([below, above.but(labels=[])])
    keys = 3 * np.tile(cells.marks, 2) + np.append(np.where(signs == 0, 1, 0), np.where(signs == 0, 1, 2))
    firsts, owners = np.unique(keys[parts.owners], return_index=True, return_inverse=True)[1:]
    parents, signs = np.divmod(keys[parts.owners[firsts]], 3)
    if len(parents) == len(facets) and np.ptp(signs) == 0:
        return facets, parents, signs - 1
    parts = cancelled(_joined(parts.regrouped(parts.owners[firsts], owners)))
    is_left = np.bincount(parts.owners, minlength=len(parts)) > 0
    return parts.compacted(), parents[is_left], signs[is_left] - 1


def _exploded(facets: Facets) -> Facets:
    """No two polygons share a point."""
    keys, ends = np.unique(facets.owners[:, None] * len(facets.points) + facets.ends, return_inverse=True)
    used = keys % len(facets.points)
    return facets.but(points=facets.points[used], aims=facets.aims[used], ends=ends)


def _joined(facets: Facets) -> Facets:
    return divided_at_points(merged(facets, facets.slack), facets.slack)[0]


def _on_face(facets: Facets, edges: Array, points: Array) -> tuple[Array, Array]:
    owners = facets.owners[edges]
    anchors = facets.points[facets.ends[edges, 0]]
    return projected(facets.surfaces, facets.forms[owners], points, anchors, facets.normals[owners])


class _Survey(NamedTuple):
    """Of the level at points of the polygons, each of which goes with an edge."""

    edges: Array
    points: Array
    values: Array
    slacks: Array
    slopes: Array  # along the polygon


def _surveyed(cells: Facets, level: Level) -> _Survey:
    tails, count = cells.points[cells.ends[:, 0]], len(cells)
    centres = (sums(cells.owners, tails, count) / np.bincount(cells.owners)[:, None])[cells.owners]
    margins = 1e-4 * _sizes(cells)[cells.owners, None] * cells.inward
    beside = [tails + fraction * cells.runs + margins for fraction in (0.013, 0.618)]
    return _sampled(
        cells, level, np.tile(np.arange(len(tails)), 3), np.vstack([*beside, 0.279 * tails + 0.721 * centres])
    )


def _sampled(cells: Facets, level: Level, edges: Array, points: Array) -> _Survey:
    tangents = np.array([cells.inward[edges], cross(cells.normals[cells.owners], cells.inward)[edges]])
    steps = 2e-6 * _sizes(cells)[cells.owners[edges], None]
    feet, normals = _on_face(cells, np.tile(edges, 3), np.vstack([points, *(points + steps * tangents)]))
    values = level.values(feet, normals).reshape(3, -1)
    slopes = ((values[1:] - values[0])[:, :, None] * tangents).sum(axis=0) / steps
    return _Survey(edges, points, values[0], level.slack(feet[: len(edges)], normals[: len(edges)]), slopes)


def _sizes(cells: Facets) -> Array:
    return norm(np.subtract(*extremes(cells.owners, cells.points[cells.ends[:, 0]], len(cells))))


def _only_touches(cells: Facets, level: Level, survey: _Survey) -> Array:
    """Whether the level falls to zero along a nearly straight trough, and has one sign."""
    owners, first = cells.owners[survey.edges], survey
    steepest = unit(first.slopes[least(owners, -norm(first.slopes))])[owners]
    is_wrong = norm(cross(unit(first.slopes), steepest)) > 2 * _BENDING
    signs, heights = (
        np.sign(np.bincount(owners, first.values))[owners],
        extremes(owners, np.abs(first.values), len(cells))[1],
    )
    lowest = signs * first.values
    for _ in range(3):
        steps = 2 * survey.values / np.maximum(norm(survey.slopes), 1e-300)  # Newton's, for a double root
        steps = np.where(np.abs(steps) < _sizes(cells)[owners], steps, 0)
        survey = _sampled(cells, level, survey.edges, survey.points - steps[:, None] * unit(survey.slopes))
        lowest = np.minimum(lowest, signs * survey.values)
    lowest = extremes(owners, lowest, len(cells))[0] / np.maximum(heights, 1e-300)
    return (np.bincount(owners, is_wrong) == 0) & (lowest > -1e-11) & (lowest < 1e-8)


def _are_rough(cells: Facets, is_active: Array, level: Level, sag: float) -> Array:
    """Which of the active cells may hold a line that is not nearly straight."""
    own = cells.selected(is_active)
    survey = _surveyed(own, level)
    count, owners, (_, _, values, slacks, slopes) = len(own), own.owners[survey.edges], survey
    low, high = extremes(own.owners, own.points[own.ends[:, 0]], count)
    sizes = norm(high - low)

    def largest(numbers: Array) -> Array:
        return extremes(owners, numbers, count)[1]

    headings = unit(sums(owners, unit(slopes), count))
    is_straight = (largest(norm(unit(slopes) - headings[owners])) < _BENDING) & headings.any(axis=1)
    lowest, highest = extremes(owners, values, count)
    is_clear = np.maximum(lowest, -highest) > largest(norm(slopes)) * (sizes + 2 * sag)
    is_rough = ~is_straight & ~is_clear & (largest(np.abs(values) - slacks) > 0)
    if (is_rough & (lowest * highest >= 0)).sum() > _FEW_CELLS:
        is_rough &= ~_only_touches(own, level, survey)
    if level.bounds is not None:  # a spot may lie between the samples
        bottom, top = level.bounds((low + high) / 2, (high - low) / 2 + sag)
        is_hidden = top - bottom > 30 * largest(slacks) / level.precision * (sizes + 2 * sag) + 10 * (highest - lowest)
        is_hidden &= (top - bottom < np.inf) & (count < _CELL_LIMIT / 20)
        is_rough = (is_rough | is_hidden) & ~((bottom > 0) | (top < 0))
    is_rough &= sizes > _SMALLEST * cells.slack
    if len(cells) > _CELL_LIMIT + 2 * (cells.marks.max() + 1):
        if (is_crossed := is_rough & (lowest < 0) & (highest > 0)).any():
            place = format_point(low[is_crossed][0])
            raise ProblemError(f"the lines that divide the boundary are too many or too intricate, as near {place}")
        is_rough[:] = False  # the level only touches zero
    found = np.zeros(len(cells), bool)
    found[is_active] = is_rough
    return found


def _halved(cells: Facets, is_active: Array) -> tuple[Facets, Array]:
    low, high = extremes(cells.owners, cells.points[cells.ends[:, 0]], len(cells))
    slopes, owners = np.eye(3)[(high - low).argmax(axis=1)], np.empty(len(cells.points), int)
    owners[cells.ends[:, 0]] = cells.owners
    heights = np.where(is_active[owners], dot(cells.points - (low + 0.5137 * (high - low))[owners], slopes[owners]), -1)
    heights[np.abs(heights) <= 10 * cells.slack] = 0
    heights[~is_active[owners]] = -1
    below, above = parted_at(cells, heights, slopes)
    both = stacked([below.but(labels=[]), above])
    return _exploded(both.compacted()), np.tile(is_active, 2)[np.bincount(both.owners, minlength=len(both)) > 0]


def _parted(cells: Facets, level: Level) -> tuple[Facets, Facets, Array]:
    """The sides on which the level is negative and positive, and 0 for each cell on which it is zero throughout."""
    curved, shifts = cells.curved_edges, np.zeros((len(cells.points), 3))
    if len(curved):
        on_rim = on_edges(cells, curved.repeat(2), np.tile([0.0, 1.0], len(curved)))[0]
        shifts[cells.ends[curved].ravel()] = on_rim - cells.points[cells.ends[curved].ravel()]
    shifts, cells = shifts[cells.ends], _exploded(cells)
    is_curved = np.isin(np.arange(len(cells.ends)), curved)

    def true(edges: Array, fractions: Array) -> tuple[Array, Array]:
        ends = cells.points[cells.ends[edges]] + shifts[edges]
        points = ends[:, 0] + fractions[:, None] * (ends[:, 1] - ends[:, 0])
        own = is_curved[edges] & (fractions > 0)
        points[own] = on_edges(cells, edges[own], fractions[own])[0]
        return _on_face(cells, edges, points)

    heights, at_tails = np.zeros(len(cells.points)), true(np.arange(len(cells.ends)), np.zeros(len(cells.ends)))
    values = level.values(*at_tails)
    heights[cells.ends[:, 0]] = np.where(np.abs(values) <= level.slack(*at_tails), 0, values)
    edges, _, values, slacks, slopes = _surveyed(cells, level)
    owners = cells.owners[edges]
    signs = np.sign(np.bincount(owners, np.sign(values) * (np.abs(values) > slacks))).astype(int)
    has_sign = np.bincount(cells.owners, heights[cells.ends[:, 0]] != 0) > 0
    slopes = np.where(has_sign[:, None], sums(owners, unit(slopes), len(cells)), -signs[:, None] * cells.normals)

    def roots(edges: Array) -> Array:
        return _roots(lambda own, t: level.values(*true(edges[own], t)), *heights[cells.ends[edges].T])

    is_on = np.append(heights == 0, np.ones(len(cells.ends), bool))
    below, above = (_trimmed(half, is_on, level) for half in parted_at(cells, heights, slopes, roots))
    return below, above, np.where(has_sign, 1, signs)


def _roots(function: Callable[[Array, Array], Array], first: Array, last: Array) -> Array:
    """In (0, 1), where the values at the ends have opposite signs. The Illinois method, with bisections between."""
    a, b, active = np.zeros(len(first)), np.ones(len(first)), np.arange(len(first))
    for step in range(90):
        if not len(active):
            break
        own, other = first[active], last[active]
        t = a[active] + (b - a)[active] * (0.5 if step > 8 and step % 2 else own / (own - other))
        values = function(active, t)
        is_across = np.sign(values) != np.sign(other)
        a[active], first[active] = np.where(is_across, b[active], a[active]), np.where(is_across, other, own / 2)
        b[active], last[active] = t, values
        active = active[(values != 0) & (np.abs(b - a)[active] > 1e-13)]
    return b


def _trimmed(half: Facets, is_on: Array, level: Level) -> Facets:
    """The edges along the line get the level's surface as their trim, or a plane if they follow it exactly."""
    edges = np.flatnonzero(is_on[half.ends].all(axis=1) & (half.trims == CUT))
    if not len(edges):
        return half
    owners, trims, normals = half.owners[edges], half.trims.copy(), half.trim_normals.copy()
    probes = (half.points[half.ends[edges, 0]] + np.multiply.outer([0, 0.382, 1], half.runs[edges])).reshape(-1, 3)
    at = probes, np.tile(half.normals[owners], (3, 1))
    is_exact = (np.abs(level.values(*at)) <= level.slack(*at)).reshape(3, -1).all(axis=0) & (half.forms[owners] < 0)
    trims[edges], normals[edges] = FLAT, half.inward[edges]
    edges, owners, surfaces = edges[~is_exact], owners[~is_exact], list(half.surfaces)
    # A level that uses the normal is another function on each plane.
    kinds = half.normals[owners] * (level.bounds is None and half.forms[0] < 0)
    firsts, numbers = np.unique(kinds, axis=0, return_index=True, return_inverse=True)[1:]
    trims[edges] = len(surfaces) + numbers
    surfaces += [_surface(half, edge, level) for edge in edges[firsts].tolist()]
    return half.but(trims=trims, trim_normals=normals, surfaces=surfaces)


def _surface(facets: Facets, edge: int, level: Level) -> Surface:
    form, normal = facets.forms[facets.owners[edge]], facets.normals[facets.owners[edge]]
    if form < 0:
        return Implicit(lambda points: level.values(points, normal + 0 * points), 1e3 * facets.slack)
    face = facets.surfaces[form]
    sign = np.sign(face.project(facets.points[facets.ends[edge, :1]].T)[1][:, 0] @ normal)

    def function(points: Array) -> Array:
        feet, normals = face.project(points.T)
        return level.values(feet.T, sign * normals.T)

    return Implicit(function, 1e3 * facets.slack)
