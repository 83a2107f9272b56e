"""A NURBS surface, and the nearest points on it. Here points have shape (point, 3), but in `project`."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import NdBSpline
from scipy.spatial import KDTree

from radialis.arrays import Array

_SEEDS = 2000  # on a flat surface
_SEED_TURN = 0.1  # radians from one seed to the next
_MARGIN = 0.02  # of the parameters' range: triangles overhang the rim a little
_STEPS = 12
_PRECISION = 1e-10  # of the size
_BLOCK = 20_000  # points whose work fits the cache


class _Seeds(NamedTuple):
    tree: KDTree
    parameters: Array  # shape (seed, 2)
    cells: Array  # shape (seed, 2): the spacing of the parameters there
    jets: Array  # shape (6, seed, 3), as Spline.jets gives them
    rivals: Array  # a seed that is near in space and far in the parameters, across a seam or a thin wedge; or -1


class Spline:
    def __init__(self, knots: tuple[Array, Array], degrees: tuple[int, int], poles: Array, weights: Array) -> None:
        """`poles` has shape (u, v, 3), and `weights` (u, v). The knots are clamped, and listed with their repeats."""
        self.knots, self.degrees, self.poles, self.weights = knots, degrees, poles, weights

    def __reduce__(self) -> tuple[Any, ...]:
        return Spline, (self.knots, self.degrees, self.poles, self.weights)

    def moved(self, turn: Array, shift: Array) -> "Spline":
        return Spline(self.knots, self.degrees, self.poles @ turn.T + shift, self.weights)

    def project(self, points: Array) -> tuple[Array, Array]:
        found = np.empty((2, *points.shape))
        for start in range(0, points.shape[1], _BLOCK):
            block = slice(start, start + _BLOCK)
            found[:, :, block] = self._nearest(points[:, block].T - self.poles[0, 0]).swapaxes(1, 2)
        return found[0] + self.poles[0, 0, :, None], found[1]

    def jets(self, parameters: Array, count: int) -> Array:
        """The first `count` of S, Su, Sv, Suu, Suv, Svv, measured from the first pole."""
        jets = np.array(
            [self._spline(parameters, nu=nu) for nu in [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)][:count]]
        )
        if jets.shape[2] == 3:
            return jets
        s, w = jets[..., :3] / jets[0, :, 3:], jets[..., 3:] / jets[0, :, 3:]
        s[1:] -= w[1:] * s[0]  # Leibniz's rule for w S
        if count > 3:
            s[3:] -= w[[1, 1, 2]] * s[[1, 2, 2]] + w[[1, 2, 2]] * s[[1, 1, 2]]
        return s

    @cached_property
    def _spline(self) -> NdBSpline:
        poles, weights = self.poles - self.poles[0, 0], self.weights[..., None]
        return NdBSpline(self.knots, np.dstack([poles * weights, weights]) if np.ptp(weights) else poles, self.degrees)

    @cached_property
    def _size(self) -> float:
        return float(np.linalg.norm(np.ptp(self.poles, axis=(0, 1))))

    @cached_property
    def _bounds(self) -> Array:
        """Shape (2, 2): the lowest and the highest parameters. No margin lies past a seam or a pole."""
        bounds = np.empty((2, 2))
        for axis, knots in enumerate(map(np.unique, self.knots)):
            rims = np.take(self.poles, [0, -1], axis).swapaxes(0, axis)
            is_open = np.minimum(np.ptp(rims, axis=1).max(axis=1), np.abs(rims[0] - rims[1]).max()) > 1e-7 * self._size
            margins = np.minimum(np.diff(knots)[[0, -1]] / 2, _MARGIN * np.ptp(knots))
            bounds[:, axis] = knots[[0, -1]] + is_open * margins * [-1, 1]
        return bounds

    @cached_property
    def _seeds(self) -> _Seeds:
        stops = self._stops()
        parameters, cells = _grid([(own[1:] + own[:-1]) / 2 for own in stops]), _grid([np.diff(own) for own in stops])
        jets = self.jets(parameters, 6)
        tree = KDTree(jets[0])
        near = tree.query(jets[0], k=24)[1]
        places = _grid([np.arange(len(own) - 1) for own in stops])
        spacings = cells * np.linalg.norm(jets[1:3], axis=2).T
        paths = np.linalg.norm((places[near] - places[:, None]) * spacings[:, None], axis=2)
        is_rival = paths > 2 * np.linalg.norm(jets[0][near] - jets[0][:, None], axis=2)
        rivals = np.where(is_rival.any(axis=1), near[np.arange(len(near)), is_rival.argmax(axis=1)], -1)
        return _Seeds(tree, parameters, cells, jets, rivals)

    def _stops(self) -> list[Array]:
        """For each parameter, values that divide the surface into cells that are about square and about flat."""
        fine = []
        for knots in map(np.unique, self.knots):
            count = max(4 * (len(knots) - 1), 48)
            fine.append(np.interp(np.linspace(0, len(knots) - 1, count + 1), np.arange(len(knots)), knots))
        lengths, turns = [], []
        for axis in range(2):
            lines = [own if k == axis else own[:: len(own) // 12] for k, own in enumerate(fine)]
            points = self.jets(_grid(lines), 1).reshape(*map(len, lines), 3).swapaxes(0, axis)
            chords = np.diff(points, axis=0)
            sizes = np.linalg.norm(chords, axis=2)
            bends = np.linalg.norm(np.diff(chords / (sizes[..., None] + 1e-7 * self._size), axis=0), axis=2).max(axis=1)
            lengths.append(sizes.max(axis=1))
            turns.append(np.convolve(bends, [0.5, 0.5]))
        spacing = np.sqrt(lengths[0].sum() * lengths[1].sum() / _SEEDS)
        stops = []
        for values, length, turn in zip(fine, lengths, turns, strict=True):
            measure = np.append(0, np.cumsum(length / spacing + turn / _SEED_TURN))
            stops.append(np.interp(np.linspace(0, measure[-1], 7 + int(measure[-1])), measure, values))
        return stops

    def _nearest(self, points: Array) -> Array:
        """Shape (2, point, 3): the feet and the normals."""
        seeds = self._seeds.tree.query(points)[1]
        found = self._descend(points, seeds)

        def retry(chosen: Array, starts: Array) -> None:
            if len(chosen):
                others = self._descend(points[chosen], starts)
                own, other = (np.linalg.norm(feet - points[chosen], axis=1) for feet in (found[0, chosen], others[0]))
                found[:, chosen[other < own]] = others[:, other < own]

        doubtful = np.flatnonzero(self._seeds.rivals[seeds] >= 0)
        retry(doubtful, self._seeds.rivals[seeds[doubtful]])
        # A search that a pole or a seam has stopped starts again from the side to which it was heading.
        misses = points - found[0]
        misses -= np.vecdot(misses, found[1])[:, None] * found[1]
        lengths = np.linalg.norm(misses, axis=1)
        stuck = np.flatnonzero(lengths > 10 * _PRECISION * self._size)
        reach = 2 * np.linalg.norm(points[stuck] - self._seeds.jets[0, seeds[stuck]], axis=1) / lengths[stuck]
        retry(stuck, self._seeds.tree.query(points[stuck] + reach[:, None] * misses[stuck])[1])
        return found

    def _descend(self, points: Array, seeds: Array) -> Array:
        """Newton's method on the squared distance, which at first keeps the second derivatives of the seed."""
        parameters, cells, jets = self._seeds.parameters[seeds], self._seeds.cells[seeds], self._seeds.jets[:, seeds]
        active, (low, high) = np.arange(len(points)), self._bounds
        for number in range(_STEPS):
            start, own = parameters[active], jets[:, active]
            step = _newton_step(own, points[active], cells[active], start <= low, start >= high)
            step = np.clip(start + step, low, high) - start
            moves = step[:, :1] * own[1] + step[:, 1:] * own[2]
            is_moving = np.vecdot(moves, moves) > (_PRECISION * self._size) ** 2
            active = active[is_moving]
            if not len(active):
                break
            parameters[active] += step[is_moving]
            count = 3 if number < 2 else 6
            jets[:count, active] = self.jets(parameters[active], count)
        normals = np.cross(jets[1], jets[2])
        seed_normals = np.cross(*self._seeds.jets[1:3, seeds])
        # A pole has no normal of its own.
        if len(poles := np.flatnonzero(np.vecdot(normals, normals) < 1e-14 * np.vecdot(seed_normals, seed_normals))):
            beside = parameters[poles] + 1e-5 * (self._seeds.parameters[seeds[poles]] - parameters[poles])
            normals[poles] = np.cross(*self.jets(beside, 3)[1:])
        return np.array([jets[0], normals / np.linalg.norm(normals, axis=1, keepdims=True)])


def _grid(lines: list[Array]) -> Array:
    return np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1).reshape(-1, 2)


def _newton_step(jets: Array, points: Array, cells: Array, is_lowest: Array, is_highest: Array) -> Array:
    """In the parameters, at most a few cells long. One that presses against its bound stays."""
    miss, tangents = points - jets[0], jets[1:3] * cells.T[..., None]
    pulls = np.vecdot(tangents, miss)
    is_free = ~np.where(pulls < 0, is_lowest.T, is_highest.T)
    metric = np.vecdot(tangents[[0, 0, 1]], tangents[[0, 1, 1]])
    normals = np.cross(jets[1], jets[2])  # the rest of the miss would only bring in how the parameters' lines curve
    rises = normals * (np.vecdot(normals, miss) / np.maximum(np.vecdot(normals, normals), 1e-300))[:, None]
    bending = np.vecdot(jets[3:], rises) * (cells.T[[0, 0, 1]] * cells.T[[0, 1, 1]])
    e, f, g = metric - bending
    is_convex = (e > metric[0] / 4) & (e * g - f * f > (metric[0] * metric[2] - metric[1] ** 2) / 4)
    e, f, g = metric - is_convex * bending
    floor, f, pulls = 1e-14 * (e + g), f * is_free.all(axis=0), pulls * is_free
    e, g = e + floor, g + floor
    step = np.array([g * pulls[0] - f * pulls[1], e * pulls[1] - f * pulls[0]]) / np.maximum(e * g - f * f, 1e-300)
    return np.clip(step.T, -3, 3) * cells
