"""Cutting patches before a solve, on what the geometry and the formulas already show."""

import math
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.curves import component
from radialis.geometry.faces import Seam
from radialis.geometry.pieces import Box
from radialis.geometry.quadrature import gauss, spectrum, tensor_gauss
from radialis.language.features import switches
from radialis.language.graph import ordered
from radialis.language.intervals import affine_forms
from radialis.solver.forms import Form, operator_size
from radialis.solver.layout import is_concave, ray_crosses, uses_ring
from radialis.solver.patches import Patch, Tiling, distance

PATCH_LIMIT = 12_000
_MOST_CORNERS = 6
_MOST_CONCAVE = 4
_SPARE = 4  # degrees that the survey may add to a patch in place of a cut
_CAUTION = 12.0  # the error of a fit, and its estimate, exceed the tail of the best approximation


class Finding(NamedTuple):
    """Sizes are root mean squares over the whole domain, in units of the field."""

    size: float  # of the source's local effect
    tails: tuple[float, ...]  # the error that the source forces, at the patch's degree and each 2 above
    axes: tuple[int, ...]  # along which the source is not resolved
    hidden: float  # the most that a feature missed by the samples could change the field
    hidden_weight: float  # the same for coefficients, per unit of the field's size
    hidden_axes: tuple[int, ...]


_NOTHING = Finding(0.0, (0.0,), (), 0.0, 0.0, ())


def cut_at_switches(tiling: Tiling) -> None:
    """Put a seam on each plane along the frame where the equation's data jump or kink."""
    linear, frame = tiling.linear, tiling.linear.frame
    for level in switches([linear.interior.equation.residual]):
        form = affine_forms(ordered([level]), linear.dimension).get(level)
        if form is None:
            continue
        slopes = form[:-1] @ frame.axes
        axis = int(np.abs(slopes).argmax())
        if not slopes[axis] or np.abs(slopes).sum() > (1 + 1e-9) * abs(slopes[axis]):
            continue
        plane = float(-(form[-1] + form[:-1] @ frame.origin) / slopes[axis])
        for patch in list(tiling.patches.values()):
            nearest = min(patch.piece.landmarks(axis), key=lambda mark: abs(mark - plane))
            position = nearest if abs(nearest - plane) <= frame.precision else plane
            if patch.piece.low[axis] < position < patch.piece.high[axis]:
                tiling.cut(patch, axis, position)


def survey(tiling: Tiling, tol: float, size: float | None) -> bool:
    """Cut until the data are resolved; `size` is the field's, once known. Returns whether a feature was hidden."""
    any_hidden, floor = False, None
    while len(tiling.patches) < PATCH_LIMIT:
        fresh = _simplified(tiling, [patch for patch in tiling.patches.values() if patch.survey is None])
        by_degree = defaultdict(list)
        for patch in fresh:
            by_degree[patch.degree].append(patch)
        for degree, patches in by_degree.items():
            _examine(tiling, patches, degree)
        wanting = [patch for patch in tiling.patches.values() if patch.survey is not _NOTHING]
        if not wanting:
            break
        if size is None and floor is None:
            floor = _boundary_spread(tiling)
        scale = max(math.sqrt(sum(p.survey.size**2 for p in wanting)), floor or 0.0) if size is None else size
        allowed = tol * scale / _CAUTION / math.sqrt(len(tiling.patches))
        effects = [p.survey.hidden + (p.survey.hidden_weight and p.survey.hidden_weight * (scale or math.inf)) for p in wanting]
        visible = 0.01 * tol * (scale if size is not None else max(scale, 1e-3 * max(e for e in [0.0, *effects] if e < math.inf)))
        count = len(tiling.patches)
        for patch, effect in zip(wanting, effects, strict=True):
            if effect > visible:
                any_hidden |= len(tiling.split(patch, patch.survey.hidden_axes)) > 1
            elif patch.fit is None and patch.survey.tails[-1] > allowed:
                tiling.split(patch, patch.survey.axes)
        if len(tiling.patches) == count:
            for patch in wanting:
                steps = next((k for k, tail in enumerate(patch.survey.tails) if tail <= allowed), 0)
                if steps and patch.fit is None:
                    patch.enrich(patch.degree + 2 * steps)
                    patch.survey = patch.survey._replace(tails=patch.survey.tails[steps:])
            break
    return any_hidden


def _simplified(tiling: Tiling, patches: list[Patch]) -> list[Patch]:
    """Cut patches whose shape no one network suits."""
    done = []
    while patches:
        patch = patches.pop()
        axes = _awkward_axes(tiling, patch) if len(tiling.patches) < PATCH_LIMIT else []
        parts = tiling.split(patch, axes)
        if len(parts) == 1:
            done.append(patch)
        else:
            patches += parts
    return done


def _awkward_axes(tiling: Tiling, patch: Patch) -> list[int]:
    linear, piece = tiling.linear, patch.piece
    if linear.wavenumber:
        longest = max(width * stretch for width, stretch in zip(patch.widths, linear.stretch, strict=True))
        if linear.wavenumber * longest > (200 if uses_ring(linear, piece, patch.corners) else 0.7 * patch.degree):
            return tiling.longest_axes(patch)[:1]
    if isinstance(piece, Box) and not patch.corners:
        return []
    own = [corner for corner in patch.corners if distance(corner, piece) == 0]
    is_crowded = len(patch.corners) > (_MOST_CORNERS if all(corner.is_exact for corner in own) else 2)
    if (
        (is_crowded and max(patch.widths) > 1e-6 * linear.frame.size)
        or len(piece.labels) > 60
        or sum(map(is_concave, piece.faces)) > _MOST_CONCAVE * (1 if linear.kernel else 2)
        or any(ray_crosses(corner, piece) and any(f.start == corner.corner.point for f in piece.faces) for corner in own)  # type: ignore[union-attr]
    ):
        return tiling.longest_axes(patch)[:1]
    return []


@cache
def _modes(dimension: int, count: int) -> Array:
    return np.indices((count,) * dimension).reshape(dimension, -1)


def _examine(tiling: Tiling, patches: list[Patch], degree: int) -> None:
    linear, form = tiling.linear, tiling.linear.interior
    for patch in patches:
        patch.survey = _NOTHING
    count = degree + _SPARE + degree % 2
    boxes = [patch for patch in patches if isinstance(patch.piece, Box)]
    if boxes and (form.equation.source.uses or form.lookout):
        lows, highs = np.array([patch.piece.low for patch in boxes]).T, np.array([patch.piece.high for patch in boxes]).T
        points = lows[:, :, None] + (highs - lows)[:, :, None] * tensor_gauss((count,) * linear.dimension)[0][:, None]
        _source_tails(tiling, boxes, points, highs - lows, degree, count)
        _look_out(tiling, form, boxes, lows, highs, points)
    if form.lookout:
        for patch in patches:
            if not isinstance(patch.piece, Box):
                low, high = np.array(patch.piece.low)[:, None], np.array(patch.piece.high)[:, None]
                _look_out(tiling, form, [patch], low, high, patch.piece.interior(degree // 2 + 2)[0][:, None])
    if linear.dimension > 1 and any(wall.lookout for wall in linear.forms[1:]):
        watched = defaultdict(list)
        for patch in patches:
            for index, label in enumerate(patch.piece.labels):
                if not isinstance(label, Seam) and (wall := linear.walls[label]) is not None and wall.lookout:
                    watched[wall].append((patch, patch.piece.faces[index]))
        for wall, pairs in watched.items():
            t = np.concatenate([[0], gauss(degree + 2)[0], [1]])
            z = np.array([face.curve.at(face.t0 + (face.t1 - face.t0) * t) for _, face in pairs])
            points = np.array([component(z, 0), component(z, 1)])
            _look_out(tiling, wall, [patch for patch, _ in pairs], points.min(axis=2), points.max(axis=2), points[:, :, 1:-1])


def _source_tails(tiling: Tiling, boxes: list[Patch], points: Array, widths: Array, degree: int, count: int) -> None:
    """Expand the source in Legendre polynomials, and invert the operator on each of them alone."""
    linear, form = tiling.linear, tiling.linear.interior
    dimension, modes = linear.dimension, _modes(linear.dimension, count)
    source = form.source(points.reshape(dimension, -1)).reshape(len(boxes), -1)
    operator = linear.operator if form.is_constant else form.operator(points[:, :, points.shape[2] // 3])
    operator = {orders: np.reshape(coefficient, (-1, 1)) for orders, coefficient in operator.items()}
    gains = operator_size(operator, (4.0 * modes[:, None] + 3) / widths[:, :, None])
    share = widths.prod(axis=0) / math.prod(np.ptp([p.low for p in linear.domain.pieces] + [p.high for p in linear.domain.pieces], axis=0))
    with np.errstate(all="ignore"):
        energies = np.nan_to_num(np.abs(spectrum(source, count, dimension).reshape(len(boxes), -1) / gains) ** 2 * share[:, None], posinf=0)
    totals, order = modes.sum(axis=0), form.equation.order
    beyond = np.array([totals >= 0, *(totals > degree + spare - order for spare in range(0, _SPARE + 1, 2))], dtype=float)
    sizes = np.sqrt(energies @ beyond.T).tolist()
    along = (energies * beyond[1]) @ (modes / np.maximum(totals, 1)).T
    wanted = (along > 0.25 * along.sum(axis=1, keepdims=True)).tolist()
    for patch, (size, *tails), axes in zip(boxes, sizes, wanted, strict=True):
        patch.survey = _NOTHING._replace(size=size, tails=tuple(tails), axes=tuple(k for k, flag in enumerate(axes) if flag))


def _look_out(tiling: Tiling, form: Form, patches: list[Patch], lows: Array, highs: Array, points: Array) -> None:
    if not form.lookout:
        return
    frame = tiling.linear.frame
    centres, halves = frame.to_user((lows + highs) / 2), (highs - lows) / 2
    missed = form.lookout.missed(centres, halves, frame.to_user(points))
    suspects = np.flatnonzero(missed.any(axis=0))
    if not len(suspects):
        return
    of_source, *of_coefficients = form.lookout.spread(centres[:, suspects], halves[:, suspects])
    # The smoothest response on the patch is the largest; a condition's normal is stood in for by a diagonal.
    wavenumbers = 1 / np.array([patches[k].widths for k in suspects]).T
    normals = np.full((len(lows), len(suspects)), len(lows) ** -0.5)
    gains = np.maximum(operator_size(form.operator(points[:, suspects, points.shape[2] // 3], normals), wavenumbers), 1e-300)
    changes = {orders: np.minimum(spread, 1e200) for orders, spread in zip(form.orders, of_coefficients, strict=True)}
    with np.errstate(over="ignore"):
        hidden, weights = of_source / gains, operator_size(frame.operator(changes), wavenumbers) / gains
    for k, effect, weight in zip(suspects.tolist(), hidden.tolist(), weights.tolist(), strict=True):
        found = patches[k].survey
        axes = tuple(sorted({*found.hidden_axes, *np.flatnonzero(missed[:, k]).tolist()}))
        patches[k].survey = found._replace(hidden=max(found.hidden, effect), hidden_weight=max(found.hidden_weight, weight), hidden_axes=axes)


def _boundary_spread(tiling: Tiling) -> float:
    """How much the values that the boundary fixes vary: a first idea of the field's size."""
    linear, samples = tiling.linear, defaultdict(list)
    for face in linear.domain.faces:
        if not isinstance(face.label, Seam) and (wall := linear.walls[face.label]) is not None and not wall.equation.order:
            samples[wall].append(face)
    values = [np.zeros(1)] if not samples else []
    for wall, faces in samples.items():
        if not wall.equation.source.uses and wall.is_constant:
            faces = faces[:1]
        points, _, normals = (np.concatenate(part, axis=-1) for part in zip(*(f.locate(gauss(6)[0][None]) for f in faces), strict=True))
        (coefficient,) = wall.operator(points, normals).values()
        values.append(wall.source(points, normals) / np.where(coefficient == 0, np.inf, coefficient))
    return 0.5 * float(np.concatenate(values).std())
