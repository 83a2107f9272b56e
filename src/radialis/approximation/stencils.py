"""Climbing to the summit of a formula in three dimensions."""

from functools import cache

import numpy as np

from radialis.approximation.chunks import Chunk
from radialis.approximation.covers import Formula, Points, comparable, joined
from radialis.approximation.tiles import Tile, gathered
from radialis.arrays import Array
from radialis.geometry.quadrature import Sample

_STENCIL = np.indices((5, 5, 5)).reshape(3, -1) / 2 - 1
_STENCIL = _STENCIL[:, np.argsort((_STENCIL**2).sum(axis=0), kind="stable")]  # a tie goes to the centre


def _around(chunk: Chunk, trials: Array) -> Sample:
    """Trials, drawn onto a chunk. Those that find no place repeat the first that does, or the very first as it is."""
    points, weights, normals = chunk.nearest(trials)
    is_lost = np.isnan(points[0])
    kept = np.where(is_lost, is_lost.argmin(), np.arange(len(is_lost)))
    points = (trials if is_lost.all() else points)[:, kept]
    return Sample(points, weights, normals if normals is None else normals[:, kept])


@cache
def _to_quadratic() -> Array:
    """From values on the stencil to the slopes and bends of their best quadratic: shape (point, axis, 1 + axis)."""
    bends = (_STENCIL[:, None] * _STENCIL / 2).reshape(9, -1)
    fit = np.linalg.pinv(np.vstack([_STENCIL, bends, np.ones(_STENCIL.shape[1])]))
    return np.concatenate([fit[:, :3, None], fit[:, 3:12].reshape(-1, 3, 3)], axis=2)


def _leaps(values: Array) -> Array:
    """Newton's steps (axis, stencil), in units of the stencil, which alone would stall on a slanted ridge."""
    with np.errstate(invalid="ignore"):
        rises = np.nan_to_num(values[:, : _STENCIL.shape[1]] - values[:, :1], posinf=0, neginf=0)
    forms = np.tensordot(rises, _to_quadratic(), 1)
    strengths, axes = np.linalg.eigh(forms[:, :, 1:])
    strengths = np.abs(strengths) + 1e-6 * np.abs(forms).max(axis=(1, 2))[:, None] + 1e-300
    return np.einsum("sak,sk->as", axes, np.clip(np.einsum("sbk,sb->sk", axes, forms[:, :, 0]) / strengths, -3, 3))


def climbed(
    formula: Formula, tiles: list[Tile], centres: Array, reaches: Array, accuracy: float, has_kinks: bool
) -> tuple[Points, Array]:
    """A race on shrinking stencils, whose points are drawn onto the tiles: so it ends on faces, edges and vertices.

    Returns all the points that the winner tried, with the values there.
    """
    heights, scales, live = np.zeros(len(tiles)), np.ones(len(tiles)), np.arange(len(tiles))
    goals, is_costly = centres.copy(), np.array([tile.chunk.cost_of_cut > 0 for tile in tiles])
    tried: list[list[tuple[Points, Array]]] = [[] for _ in tiles]
    for step in range(60):
        live = live[~is_costly[live] | (np.cumsum(is_costly[live]) <= max(6 - 2 * step, 2))]
        spans = reaches[:, live] * scales[live]
        trials = centres[:, live, None] + spans[:, :, None] * _STENCIL[:, None]
        trials = np.concatenate([trials, goals[:, live, None], (goals + centres)[:, live, None] / 2], axis=2)
        samples = [_around(tiles[k].chunk, trials[:, number]) for number, k in enumerate(live)]
        at, parts = gathered([tiles[k] for k in live], samples)
        values = formula(at)
        for k, part in zip(live, parts, strict=True):
            tried[k].append((at.taken(part), values[:, part]))
        own = comparable(values[0]).reshape(len(live), -1)
        tops = at.points[:, own.argmax(axis=1) + own.shape[1] * np.arange(len(live))]
        is_travelling = (np.abs(tops - centres[:, live]) > 0.9 * spans).any(axis=0)
        goals[:, live] = centres[:, live] + spans * _leaps(own)
        centres[:, live], heights[live] = tops, own.max(axis=1)
        with np.errstate(invalid="ignore"):
            # What a smooth formula can still gain falls as the square of the stencil, even where it slopes to a wall.
            hopes = heights[live] - np.fmin.reduce(values[0].reshape(own.shape)[:, :-2], axis=1)
            hopes *= np.where(has_kinks | is_travelling | ~is_costly[live], 3, scales[live])
            is_done = ~(hopes > (accuracy + 1e-15) * np.abs(heights[live])) & ~is_travelling
            is_done |= heights[live] + hopes < heights[[bool(own) for own in tried]].max()
        scales[live] *= np.where(is_travelling, 1.0, 0.4)
        if not len(live := live[~is_done]):
            break
        live = live[np.argsort(-heights[live], kind="stable")]
    path = tried[max((k for k, own in enumerate(tried) if own), key=heights.__getitem__)][::-1]
    return joined([at for at, _ in path]), np.hstack([values for _, values in path])
