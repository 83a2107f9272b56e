"""Evenly spaced streamlines (after Jobard and Lefer, 1997). Matplotlib's own break off, and do not close."""

import numpy as np
from scipy import ndimage

from radialis.arrays import Array

_STEP = 1.5  # pixels
_NEAREST = 0.45  # of the spacing: a line ends where it comes this near another
_SPIRAL = 2.3 * np.pi  # a line that has turned further would crowd itself
_STILL = 1e-5  # of the highest speed: below this, the direction may be only the solution's error


def streamlines(velocities: Array, spacing: float) -> list[Array]:
    """`velocities` has shape (2, column, row), with NaN outside. Lines have shape (point, 2), in pixels."""
    speeds = np.nan_to_num(np.hypot(*velocities))
    depths = ndimage.distance_transform_edt(np.pad(~np.isnan(velocities[0]), 1))[1:-1, 1:-1]
    is_deep = depths >= min(spacing / 3, depths.max())  # a line that hugs a wall would break on its pixels
    seeds = np.argwhere(is_deep & (speeds > _STILL * speeds.max()))
    seeds = seeds[~(seeds % max(round(spacing / 2), 1)).any(axis=1)]
    if not len(seeds):
        return []
    seeds = seeds[np.argsort(-speeds[*seeds.T], kind="stable")]
    field = np.where(speeds > _STILL * speeds.max(), velocities, np.nan)
    (ahead, is_closed), (behind, _) = (_traced(sign * field, seeds.astype(float)) for sign in (1, -1))
    room, lines = np.full(speeds.shape, np.inf), []  # the distance to the nearest line
    for k, seed in enumerate(seeds):
        if room[*seed] < spacing:
            continue
        line = _while_clear(ahead[:, k], room, _NEAREST * spacing)
        if not (is_closed[k] and len(line) == np.isfinite(ahead[:, k, 0]).sum()):
            line = np.vstack([_while_clear(behind[:, k], room, _NEAREST * spacing)[:0:-1], line])
        if len(line) * _STEP > 2 * spacing:
            lines.append(line)
            is_free = np.ones(speeds.shape, bool)
            is_free[*np.rint(line).astype(int).T] = False
            room = np.minimum(room, ndimage.distance_transform_edt(is_free))
    return lines


def _traced(field: Array, seeds: Array) -> tuple[Array, Array]:
    """All the lines at once, by the midpoint rule: shape (step, seed, 2), with NaN once a line has ended or closed."""

    def stride(points: Array) -> Array:
        way = np.array([ndimage.map_coordinates(own, points.T, order=1, cval=np.nan) for own in field])
        return (_STEP * way / (np.hypot(*way) + 1e-300)).T

    paths = np.full((int(2.2 * sum(field.shape[1:]) / _STEP), *seeds.shape), np.nan)
    paths[0], live, is_closed = seeds, np.arange(len(seeds)), np.zeros(len(seeds), bool)
    turns = np.zeros(len(seeds))
    for step in range(1, len(paths)):
        here = paths[step - 1, live]
        first = stride(here)
        second = stride(here + np.nan_to_num(first) / 2)
        there = here + second
        goes_on = (np.vecdot(first, second) > 0) & ((there >= 0) & (there <= np.subtract(field.shape[1:], 1))).all(1)
        is_back = goes_on & (step > 6) & (np.linalg.norm(there - seeds[live], axis=1) < _STEP)
        paths[step, live[goes_on]] = np.where(is_back[:, None], seeds[live], there)[goes_on]
        turns[live] += np.nan_to_num(2 * np.angle((second @ [1, 1j]) * (first @ [1, -1j])))
        is_round = is_back | (np.abs(turns[live]) > _SPIRAL)
        is_closed[live[is_round]] = True
        if not len(live := live[goes_on & ~is_round]):
            break
    return paths, is_closed


def _while_clear(path: Array, room: Array, least: float) -> Array:
    path = path[np.isfinite(path[:, 0])]
    return path[: np.append(room[*np.rint(path).astype(int).T] < least, True).argmax()]
