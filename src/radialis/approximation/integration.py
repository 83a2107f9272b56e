"""Adaptive integrals and extremes of a formula over patches or boundary faces, on a line or in the plane."""

from typing import Any

import numpy as np

from radialis.approximation.covers import (
    Floor,
    Formula,
    Held,
    Integral,
    Points,
    allowed_error,
    comparable,
    finite,
    held_by,
    joined,
    least_error,
)
from radialis.approximation.patchwork import Patchwork
from radialis.arrays import Array
from radialis.geometry.faces import Edge, End
from radialis.geometry.quadrature import spectrum, tensor_gauss
from radialis.language.features import Lookout

_NODES = 16  # along each axis of a tile
_FEWER = 11
_POINT_LIMIT = 1_500_000
_SMALLEST = 1e-13  # of a cell's width


class Cells:
    """The cells of every patch, the faces of a boundary part, or the listed pieces or faces.

    A tile is a box in a cell's own coordinates.
    """

    def __init__(self, patchwork: Patchwork, part: set[Any] | list[Held] | None, is_revolved: bool = True) -> None:
        self._hoops = patchwork.domain.hoops * is_revolved
        self.frame = patchwork.domain.frame
        self._holders, owners = zip(*(part if isinstance(part, list) else held_by(patchwork, part)), strict=True)
        are_faces = isinstance(self._holders[0], Edge | End)
        self.dimension = self.frame.dimension - are_faces
        counts = [1 if are_faces else holder.cell_count for holder in self._holders]
        self._holder_numbers = np.arange(len(counts)).repeat(counts)
        self._starts, self.owners = np.cumsum([0, *counts]), np.array(owners)[self._holder_numbers]

    def whole(self) -> tuple[Array, Array, Array]:
        """One tile for each cell: its number, and its low corner and widths with shape (axis, tile)."""
        shape = (self.dimension, len(self.owners))
        return np.arange(len(self.owners)), np.zeros(shape), np.ones(shape)

    def sample(self, numbers: Array, lows: Array, widths: Array, nodes: Array, weights: Any = 1.0) -> Points:
        """The same nodes in each tile, tile after tile."""
        reference = lows[:, :, None] + widths[:, :, None] * nodes[:, None, :]
        points = np.empty((self.frame.dimension, *reference.shape[1:]))
        normals = np.empty(points.shape) if self.dimension < self.frame.dimension else None
        density = np.empty(reference.shape[1:])
        holders = self._holder_numbers[numbers]
        order = np.argsort(holders, kind="stable")
        for tiles in np.split(order, np.flatnonzero(np.diff(holders[order])) + 1):
            holder = holders[tiles[0]]
            cells = () if normals is not None else (numbers[tiles, None] - self._starts[holder],)
            sample = self._holders[holder].locate(reference[:, tiles], *cells)
            points[:, tiles], density[tiles] = sample.points, sample.density
            if normals is not None:
                normals[:, tiles] = sample.normals
        density *= widths.prod(axis=0)[:, None] * weights
        if self._hoops:  # a circle's length, or a sphere's area
            density *= 2 * self._hoops * np.pi * np.abs(self.frame.to_user(points)[0]) ** self._hoops
        flat = (self.frame.dimension, density.size)
        owners = np.repeat(self.owners[numbers], nodes.shape[1])
        return Points(
            points.reshape(flat), owners, normals if normals is None else normals.reshape(flat), density.ravel()
        )

    def scattered(self) -> Points:
        return self.sample(*self.whole(), *tensor_gauss((_NODES,) * self.dimension))

    def integral(self, formula: Formula, lookout: Lookout, accuracy: float, floor: Floor) -> Integral:
        return _integrate(self, formula, lookout, accuracy, floor)

    def summit(self, formula: Formula, lookout: Lookout, accuracy: float) -> tuple[Array, Points]:
        return _summit(self, formula, lookout, accuracy)

    def hiding(self, lookout: Lookout, tiles: tuple[Array, Array, Array], sample: Points) -> Array:
        """For each tile, how much the formula can vary there if its samples have missed a feature; else 0."""
        if not lookout or not self.dimension:
            return np.zeros(len(tiles[0]))
        grid = np.indices((3,) * self.dimension).reshape(self.dimension, -1) / 2
        rim = self.sample(*tiles, grid).points.reshape(self.frame.dimension, len(tiles[0]), -1)
        low, high = rim.min(axis=2), rim.max(axis=2)
        centres, halves = self.frame.to_user((low + high) / 2), (high - low) / 2
        missed = lookout.missed(centres, halves, self.frame.to_user(sample.points).reshape(*low.shape, -1)).any(axis=0)
        return np.where(missed, lookout.spread(centres, halves)[0], 0.0) if missed.any() else np.zeros(len(tiles[0]))


def _integrate(cells: Cells, formula: Formula, lookout: Lookout, accuracy: float, floor: Floor) -> Integral:
    """Halve tiles until their errors add up to less than `accuracy` of the integral, or less than `floor`."""
    nodes, weights = tensor_gauss((_NODES,) * cells.dimension)
    tiles = cells.whole()
    done: list[tuple[Points, Array]] = []
    value: complex = 0.0  # these three are of the tiles in `done`
    magnitude = error = least = 0.0
    spent = 0
    while True:
        sample = cells.sample(*tiles, nodes, weights)
        values = finite(formula(sample))
        terms = (values[0] * sample.weights).reshape(len(tiles[0]), -1)
        sums, sizes = terms.sum(axis=1), np.abs(terms).sum(axis=1)
        if not done:
            least = least_error(sample, values, floor)
        target = allowed_error(value + sums.sum(), magnitude + sizes.sum(), accuracy, least)
        room = max(target - error, 0.05 * target)

        tails = _tails(terms / weights, cells.dimension)
        doubted = np.flatnonzero(tails.sum(axis=0) > 0.1 * room / len(sums))
        if tails.sum() > room and len(doubted):  # a poorer rule's miss is a closer bound, but costs samples
            rule = tensor_gauss((_FEWER,) * cells.dimension)
            poorer = cells.sample(tiles[0][doubted], tiles[1][:, doubted], tiles[2][:, doubted], *rule)
            misses = (finite(formula(poorer))[0] * poorer.weights).reshape(len(doubted), -1).sum(axis=1) - sums[doubted]
            tails[:, doubted] *= np.clip(3 * np.abs(misses) / tails[:, doubted].sum(axis=0), 1e-4, 1)
        with np.errstate(invalid="ignore"):
            unseen = cells.hiding(lookout, tiles, sample) * sample.weights.reshape(len(sums), -1).sum(axis=1)
        tails += np.nan_to_num(unseen, posinf=1e200)
        errors, spent = tails.sum(axis=0), spent + terms.size
        ranked = np.sort(errors)
        threshold = ranked[min(int(np.cumsum(ranked).searchsorted(0.3 * room)), len(sums) - 1)]
        axes = (tails > 0.3 * tails.max(axis=0, initial=0)) & (tiles[2] > _SMALLEST) & (errors >= threshold)
        kept = ~axes.any(axis=0) | (not errors.sum() > room or spent > _POINT_LIMIT)
        value, magnitude, error = value + sums[kept].sum(), magnitude + sizes[kept].sum(), error + errors[kept].sum()
        indices = np.flatnonzero(np.repeat(kept, nodes.shape[1]))
        done.append((sample.taken(indices), values[:, indices]))
        if kept.all():
            break
        tiles = _halved(tiles[0][~kept], tiles[1][:, ~kept], tiles[2][:, ~kept], axes[:, ~kept])
    sample, values = joined([points for points, _ in done]), np.concatenate([v for _, v in done], axis=1)
    return Integral(values @ sample.weights, error + 1e-15 * magnitude, magnitude, sample, values)


def _tails(values: Array, dimension: int) -> Array:
    """Shape (axis, tile): a bound on Gauss's error, from the last Legendre coefficients along each axis."""
    coefficients = np.abs(spectrum(values, _NODES, dimension))
    lasts = [np.moveaxis(coefficients, 1 + axis, 1)[:, -2:].reshape(len(values), -1) for axis in range(dimension)]
    tails = np.array([last.max(axis=1) for last in lasts]).reshape(dimension, len(values))
    # The rule is exact to twice the degree seen, so a tail that has fallen far overstates its error.
    heads = coefficients.reshape(len(values), -1).max(axis=1)
    return tails * np.minimum(1, 30 * (tails / np.maximum(heads, 1e-300)) ** 0.5)


def _halved(numbers: Array, lows: Array, widths: Array, axes: Array) -> tuple[Array, Array, Array]:
    for axis in range(len(lows)):
        chosen = np.flatnonzero(axes[axis])
        widths[axis, chosen] /= 2
        both = np.concatenate([np.arange(len(numbers)), chosen])
        numbers, lows, widths, axes = numbers[both], lows[:, both], widths[:, both], axes[:, both]
        upper = slice(len(both) - len(chosen), None)
        lows[axis, upper] += widths[axis, upper]
    return numbers, lows, widths


def _summit(cells: Cells, formula: Formula, lookout: Lookout, accuracy: float) -> tuple[Array, Points]:
    """The search ends once the values nearby agree to `accuracy`."""
    dimension, tiles = cells.dimension, cells.whole()
    grid = np.indices((_NODES + 1,) * dimension).reshape(dimension, (_NODES + 1) ** dimension) / _NODES
    candidates: list[tuple[Array, ...]] = []
    for _ in range(40):
        sample = cells.sample(*tiles, grid)
        values = np.nan_to_num(formula(sample)[0], nan=-np.inf, neginf=-np.inf, posinf=np.inf).reshape(
            len(tiles[0]), -1
        )
        centres = tiles[1] + tiles[2] * grid[:, values.argmax(axis=1)]
        candidates.append((values.max(axis=1), tiles[0], centres, tiles[2] / _NODES))
        hiding = cells.hiding(lookout, tiles, sample) > 1e-14 * np.abs(values[np.isfinite(values)]).max(initial=0)
        if not hiding.any() or hiding.sum() > 1000:
            break
        tiles = _halved(
            tiles[0][hiding], tiles[1][:, hiding], tiles[2][:, hiding], np.ones((dimension, hiding.sum()), bool)
        )
    heights, numbers, centres, reach = (np.concatenate(column, axis=-1) for column in zip(*candidates, strict=True))
    best = np.argsort(-heights)[:12]
    numbers, centres, reach = numbers[best], centres[:, best], reach[:, best]

    # Zoom in on each candidate; then, from the winner, on each version's own summit.
    grid = np.indices((9,) * dimension).reshape(dimension, 9**dimension) / 8
    versions, start = np.zeros(len(numbers), dtype=int), reach
    for is_last in (False, True):
        for _ in range(24 if dimension else 1):
            lows = np.maximum(centres - reach, 0)
            widths = np.minimum(centres + reach, 1) - lows
            sample = cells.sample(numbers, lows, widths, grid)
            values = formula(sample)
            own = values.reshape(len(values), len(numbers), -1)[versions, np.arange(len(numbers))]
            picks = comparable(own).argmax(axis=1)
            centres, reach, heights = lows + widths * grid[:, picks], reach * 0.4, own[np.arange(len(numbers)), picks]
            with np.errstate(invalid="ignore"):
                ranges = np.ptp(own, axis=1)
                rivals = is_last | ~(heights + 3 * ranges < np.fmax.reduce(heights))
                if (ranges <= accuracy * np.abs(heights))[rivals].all():
                    break
            if not is_last:
                numbers, centres, reach, start, versions, heights = (
                    part[..., rivals] for part in (numbers, centres, reach, start, versions, heights)
                )
        if not is_last:
            winner = np.full(len(values), np.argmax(comparable(heights)))
            numbers, centres, reach, versions = (
                numbers[winner],
                centres[:, winner],
                start[:, winner],
                np.arange(len(values)),
            )
    return heights, sample.taken(np.arange(len(numbers)) * grid.shape[1] + picks)
