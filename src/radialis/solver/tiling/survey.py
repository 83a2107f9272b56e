"""Cutting patches before a solve, on what the geometry and the formulas already show."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.geometry.curves import Line
from radialis.geometry.faces import Seam, as_pairs
from radialis.geometry.quadrature import gauss
from radialis.language.graph import POSITION
from radialis.solver.equations.contrast import junction_doubt
from radialis.solver.equations.forms import Form
from radialis.solver.equations.gauge import Gauge
from radialis.solver.equations.iterates import Sites
from radialis.solver.tiling.patches import PATCH_LIMIT, Patch, Tiling
from radialis.solver.tiling.planning import simplified
from radialis.solver.tiling.tails import SMOOTH, find_slips, find_tails, grids

_CAUTION = 4.5  # the error of a fit, and its estimate, exceed the tail of the best approximation
_CHAIN = 1 / (1 + np.exp(np.linspace(16, -16, 161)))  # along a face, crowded at its ends, where data often switch


class Hidden(NamedTuple):
    """A feature that the samples of a patch have missed."""

    effect: float  # the most that it could change the field, if it is in a source
    weight: float  # the same per unit of the field's size, if it is in a coefficient
    axes: list[int]


_PLAIN = Hidden(0.0, 0.0, [])


def survey(tiling: Tiling, tol: float, size: float | None, start: Form | None = None) -> bool:
    """Cut until the data are resolved; `size` is the field's, once known. Returns whether a feature was hidden.

    The data are those of the equations, or of `start`, whose equations give the fields their start values.
    """
    form = start or tiling.linear.interior
    if tiling.linear.dimension > 3:
        return tiling.survey(form)  # type: ignore[attr-defined]
    any_hidden, scale, floor = False, size or 0.0, None
    while True:
        _examine_sources(
            tiling, form, simplified(tiling, [patch for patch in tiling.patches.values() if patch.tail is None])
        )
        tiling.check_bulk()
        rough = [patch for patch in tiling.patches.values() if patch.fit is None and patch.tail is not SMOOTH]
        if len(tiling.patches) >= PATCH_LIMIT:
            return True
        if size is None and rough:
            scale = math.sqrt(sum((patch.tail.size * patch.tail.weight) ** 2 for patch in rough))
            if floor is None and max(patch.tail.error * patch.tail.weight for patch in rough) > tol * scale / _CAUTION:
                floor = _boundary_spread(tiling)
            scale = max(scale, floor or 0.0)
        count = len(tiling.patches)
        # Later iterates bring their own roughness into the source, and the operator cancels most of it.
        if form.is_linear or form.is_first or tiling.linear.problem.span:
            _resolve(tiling, rough, tol * scale / _CAUTION / math.sqrt(count))
        if len(tiling.patches) == count and all(patch.tail for patch in rough if patch.node in tiling.patches):
            _examine_features(tiling, form, [patch for patch in tiling.patches.values() if patch.hidden is None])
            if not _expose(tiling, tol, scale, is_known=size is not None):
                break
            any_hidden = True
    return any_hidden


def _resolve(tiling: Tiling, patches: list[Patch], allowed: float) -> None:
    for patch in patches:
        _, error, decay, _, _, axes, weight = patch.tail
        error *= weight
        if error <= allowed:
            continue
        # Many patches of high degree are cheaper with one degree for all, which shares their factorisations.
        steps = math.ceil(math.log(error / allowed) / -math.log(decay)) if allowed and decay < 0.3 else math.inf
        if (
            steps <= 2
            and not patch.is_rough
            and (len(tiling.patches) <= 4 or patch.degree + 2 * steps <= 10 - 2 * tiling.linear.is_weak)
        ):
            patch.enrich(patch.degree + 2 * int(steps))
            patch.tail = patch.tail._replace(error=0.0)
        elif tiling.enriches_first(patch):
            patch.enrich(patch.degree + 2)
            patch.tail = None
        else:
            tiling.split(patch, axes)


def _expose(tiling: Tiling, tol: float, scale: float, is_known: bool) -> bool:
    """Cut the patches whose samples miss a feature that could matter."""
    hiding = [patch for patch in tiling.patches.values() if patch.hidden is not _PLAIN]
    effects = [p.hidden.effect + (p.hidden.weight and p.hidden.weight * (scale or math.inf)) for p in hiding]
    if not is_known:  # the largest feature may be all that there is
        scale = max([scale, *(1e-3 * effect for effect in effects if effect < math.inf)])
    count = len(tiling.patches)
    for patch, effect in zip(hiding, effects, strict=True):
        if effect > 0.01 * tol * scale:
            tiling.split(patch, patch.hidden.axes)
    return len(tiling.patches) > count


def _examine_sources(tiling: Tiling, form: Form, patches: list[Patch]) -> None:
    by_degree = defaultdict(list)
    if patches and any(equation.residual.uses & POSITION for equation in form.equations) and form.lookout.has_breaks:
        lows, highs, _ = grids(patches, 1)
        boxes = form.frame.to_user((lows + highs) / 2), (highs - lows) / 2
        rough = form.lookout.has_poles(*boxes) | form.lookout.has_switches(*boxes)
        for patch, is_rough in zip(patches, rough.tolist(), strict=True):
            patch.is_rough = is_rough
    for patch in patches:
        patch.tail = SMOOTH
        if tiling.linear.has_interfaces and tiling.linear.dimension == 2:
            exponents = {own.corner.point: own.least_exponent for own in patch.nearby if own.least_exponent}
            patch.doubt = junction_doubt(tiling.linear.interior, tiling.linear.domain, patch.piece, exponents)
        patch.is_rough |= bool(patch.corners and patch.infinite_corners)
        # A nonlinear source holds the iterate, whose singular terms are the corner neurons' work.
        is_plain = isinstance(patch.piece, Box) and (form.is_linear or not patch.corners)
        if is_plain and any(source.uses for source in form.source_formulas):
            by_degree[patch.degree].append(patch)
    for degree, alike in by_degree.items():
        find_tails(tiling, form, alike, degree)


def _examine_features(tiling: Tiling, form: Form, patches: list[Patch]) -> None:
    linear, degree = tiling.linear, tiling.degree
    for patch in patches:
        patch.hidden = _PLAIN
    if form.lookout:
        boxes = defaultdict(list)
        for patch in patches:
            if isinstance(patch.piece, Box):
                boxes[patch.degree].append(patch)
            else:
                low, high = np.array(patch.piece.low)[:, None], np.array(patch.piece.high)[:, None]
                _look_out(tiling, form, [patch], low, high, patch.piece.interior(patch.degree + 2)[0][:, None])
        for own_degree, alike in boxes.items():
            _look_out(tiling, form, alike, *grids(alike, own_degree + 2))
            find_slips(tiling, form, alike, own_degree)
    # A solid's rules on its walls are too sparse for the residual to show a pole behind one.
    walls = {own for own in linear.forms[1:] if own.lookout or (linear.dimension > 2 and own.lookout.has_breaks)}
    if linear.dimension > 1 and walls:
        watched: dict[Form, list[tuple[Patch, Any]]] = defaultdict(list)
        for patch in patches:
            for index, label in enumerate(patch.piece.labels):
                if not isinstance(label, Seam) and (wall := linear.walls[label]) in walls:
                    watched[wall].append((patch, patch.piece.faces[index]))
        for wall, pairs in watched.items():
            if linear.dimension > 2:
                for patch, face in pairs:
                    points = face.rule(2 * degree, patch.widths).points[:, None]
                    _look_out(tiling, wall, [patch], np.array(face.low)[:, None], np.array(face.high)[:, None], points)
                continue
            _look_along(tiling, wall, pairs)


def _look_along(tiling: Tiling, wall: Form, pairs: list[tuple[Patch, Any]]) -> None:
    """The samples are not the fit's own nodes, so a feature must show at two that are neighbours."""
    t, frame = np.concatenate([[0, 1], gauss(tiling.degree + 2)[0]]), tiling.linear.frame
    z = np.array([face.curve.at(face.t0 + (face.t1 - face.t0) * t) for _, face in pairs])
    ends, samples = as_pairs(np.concatenate([z[:, :2]] * 2)), as_pairs(np.concatenate([z[:, 2::2], z[:, 3::2]]))
    pairs = pairs * 2

    def hides(ends: Array, samples: Array) -> Array:
        halves = np.abs(ends[..., 1] - ends[..., 0]) / 2
        return wall.lookout.missed(frame.to_user(ends.mean(axis=2)), halves, frame.to_user(samples)).max(axis=0)

    def hides_on_curve(number: int) -> bool:
        """The box round a curved or slanted face reaches off it, so a chain of small ones has the last word."""
        face = pairs[number][1]
        is_along_axis = isinstance(face.curve, Line) and not (face.curve.direction.real and face.curve.direction.imag)
        if is_along_axis and not wall.lookout.has_breaks:  # with breaks, the whole formula's loose bound is a marker
            return True
        chain = as_pairs(face.curve.at(face.t0 + (face.t1 - face.t0) * _CHAIN))
        return bool(hides(np.stack([chain[:, :-1], chain[:, 1:]], axis=2), samples[:, number, None]).any())

    if suspects := [k for k in np.flatnonzero(hides(ends, samples)).tolist() if hides_on_curve(k)]:
        ends = ends[:, suspects]
        _look_out(
            tiling, wall, [pairs[k][0] for k in suspects], ends.min(axis=2), ends.max(axis=2), samples[:, suspects]
        )


def _look_out(tiling: Tiling, form: Form, patches: list[Patch], lows: Array, highs: Array, points: Array) -> None:
    linear, frame = tiling.linear, tiling.linear.frame
    centres, halves = frame.to_user((lows + highs) / 2), (highs - lows) / 2
    missed = form.lookout.missed(centres, halves, frame.to_user(points))
    if linear.dimension > 2 and form in linear.walls:
        missed |= form.lookout.missed_poles(centres, halves, frame.to_user(points))
    suspects = np.flatnonzero(missed.any(axis=0))
    if not len(suspects):
        return
    spreads = [np.minimum(own, 1e100) for own in form.lookout.spread(centres[:, suspects], halves[:, suspects])]
    # The smoothest response on the patch is the largest; a condition's normal is stood in for by a diagonal.
    wavenumbers = 1 / np.array([patches[k].widths for k in suspects]).T
    sites = Sites(points[:, suspects, points.shape[2] // 3], np.full((len(lows), len(suspects)), len(lows) ** -0.5))
    rows = form.rows(sites)
    gauge = Gauge(
        rows if form not in linear.walls or linear.is_single else linear.interior.rows(sites),
        wavenumbers,
        linear.scales,
    )
    gains = np.maximum(gauge.sizes if form not in linear.walls else [gauge.size(row) for row in rows], 1e-300)
    with np.errstate(over="ignore"):
        changes = [gauge.size(row) + np.zeros(len(suspects)) for row in form.arranged(spreads[len(rows) :])]
        hidden, weights = (spreads[: len(rows)] / gains).max(axis=0), (changes / gains).max(axis=0)
    for k, effect, weight in zip(suspects.tolist(), hidden.tolist(), weights.tolist(), strict=True):
        found = patches[k].hidden
        axes = sorted({*found.axes, *np.flatnonzero(missed[:, k]).tolist()})
        # A pulse on a wall reaches as far inward as it is wide, unless it is the end of a feature inside.
        if form in linear.walls and linear.dimension == 2 and axes != found.axes:
            axes = sorted({*found.axes, *tiling.longest_axes(patches[k])})
        patches[k].hidden = Hidden(max(found.effect, effect), max(found.weight, weight), axes)


def _boundary_spread(tiling: Tiling) -> float:
    """How much the values that the boundary fixes vary: a first idea of the field's size."""
    linear, samples = tiling.linear, defaultdict(list)
    for face in linear.domain.faces if linear.is_single else []:
        if not isinstance(face.label, Seam) and (wall := linear.walls[face.label]) is not None and not wall.order:
            samples[wall].append(face)
    values = [np.zeros(1)] if not samples else []
    for wall, faces in samples.items():
        if not wall.source_formulas[0].uses and wall.is_constant:
            faces = faces[:1]
        points, _, normals = (
            np.concatenate(part, axis=-1) for part in zip(*(f.locate(gauss(6)[0][None]) for f in faces), strict=True)
        )
        values.append(wall.fixed_values(points, normals))
    return 0.5 * float(np.concatenate(values).std())
