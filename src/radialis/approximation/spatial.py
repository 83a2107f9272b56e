"""Adaptive integrals and extremes of a formula in three dimensions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.chunks import Chunk
from radialis.approximation.covers import (
    Floor,
    Formula,
    Integral,
    Points,
    allowed_error,
    comparable,
    finite,
    joined,
    least_error,
)
from radialis.approximation.lumps import chunk_of
from radialis.approximation.patchwork import Patchwork
from radialis.approximation.stencils import climbed
from radialis.approximation.tiles import Tile, cut_all, gathered
from radialis.arrays import Array
from radialis.geometry.frame import Frame
from radialis.language import graph
from radialis.language.features import Lookout, switches
from radialis.language.graph import Expr
from radialis.language.intervals import affine_forms

_POINT_LIMIT = 2_000_000
_SMALLEST = 1e-9  # of the domain's size
_CANDIDATES = 12


class Sum(NamedTuple):
    """A tile's integral by the rule on one rung."""

    tile: Tile
    rung: int
    sample: Points
    values: Array  # (version, point)
    value: complex
    size: float
    change: complex = 0.0  # from the rung below
    is_falling: bool = True  # whether that is well below the change before it
    unseen: float = 0.0  # the most that a feature between the points could add

    @property
    def error(self) -> float:
        """At a kink or a pole, the changes to come add up to about `rung` times the last."""
        return self.rung * abs(self.change)


class Chunks:
    """A Cover in space. `held` has each piece or face with its patch and the factor on its normals."""

    def __init__(self, patchwork: Patchwork, held: Sequence[tuple[Any, int, float]], integrand: Expr) -> None:
        self._frame, self._has_kinks = patchwork.domain.frame, integrand.has_switch
        degrees = [max(getattr(own, "degree", 0) for own in group.network.families) for group in patchwork.groups]
        by_patch = np.repeat(degrees, np.diff(patchwork.starts)).tolist()
        self._tiles = [Tile(chunk_of(own), owner, sense, max(by_patch[owner], 4)) for own, owner, sense in held]
        for axis, position in _planes(integrand, self._frame):
            self._tiles = cut_all(self._tiles, axis, position, self._frame.precision)

    def scattered(self) -> Points:
        degree = 24 if len(self._tiles) < 20 else 8
        return gathered(self._tiles, [tile.chunk.rule(tile.chunk.rung_for(degree)) for tile in self._tiles])[0]

    def integral(self, formula: Formula, lookout: Lookout, accuracy: float, floor: Floor) -> Integral:
        """Each tile climbs its ladder of rules while that pays, and is then cut."""
        sums = self._started(self._tiles, formula, lookout)
        least, spent = least_error(*_together(sums), floor), 0
        while True:
            value, magnitude = sum(own.value for own in sums), sum(own.size for own in sums)
            errors, unseen = np.array([(own.error, own.unseen) for own in sums]).T
            # The errors of many tiles add up as far as their changes have one sign, and else at random.
            drift = abs(sum(own.rung * own.change for own in sums))
            error = min(errors.sum(), drift + 3 * float(np.linalg.norm(errors))) + unseen.sum()
            target = allowed_error(value, magnitude, accuracy, least)
            errors = np.where([self._may_improve(own) for own in sums], errors + unseen, 0.0)
            if error <= target or errors.sum() <= 0.1 * error or spent > _POINT_LIMIT:
                break
            order = np.argsort(errors, kind="stable")
            is_kept = np.cumsum(errors[order]) <= errors.sum() * max(0.3 * target / error, 0.03)
            poor = [sums[k] for k in order[~is_kept][-500:]]
            sums = [sums[k] for k in order[: len(order) - len(poor)]]
            climbing, parts = [], []
            for own in reversed(poor):
                if spent > _POINT_LIMIT:
                    sums.append(own)
                elif own.is_falling and own.rung < own.tile.chunk.top_rung and own.unseen <= own.error:
                    climbing.append(own)
                else:
                    parts += (halves := self._halves(own))
                    spent += own.tile.chunk.cost_of_cut * len(halves) // 2
            new = self._raised(climbing, formula, lookout) + self._started(parts, formula, lookout)
            sums, spent = sums + new, spent + sum(len(own.sample.owners) + 100 for own in new)
        sample, values = _together(sums)
        error += sum(own.tile.chunk.noise * own.size for own in sums)
        return Integral(values @ sample.weights, error + 1e-15 * magnitude, magnitude, sample, values)

    def _may_improve(self, own: Sum) -> bool:
        chunk = own.tile.chunk
        is_noise = abs(own.change) + own.unseen <= chunk.noise * own.size
        return not is_noise and (chunk.high - chunk.low).max() > _SMALLEST * self._frame.size

    def _halves(self, own: Sum) -> list[Tile]:
        chunk = own.tile.chunk
        widths = chunk.high - chunk.low
        needs = widths**2 if own.unseen > own.error else chunk.roughness(np.nan_to_num(own.values[0]), own.rung)
        needs = (needs + 1e-300) * (widths > _SMALLEST * self._frame.size)
        return own.tile._replace(degree=6).halved(needs > 0.3 * needs.max())

    def _started(self, tiles: list[Tile], formula: Formula, lookout: Lookout) -> list[Sum]:
        rough = _summed(tiles, [tile.chunk.rung_for(tile.degree) for tile in tiles], formula)
        return self._raised(rough, formula, lookout)

    def _raised(self, sums: list[Sum], formula: Formula, lookout: Lookout) -> list[Sum]:
        tiles = [own.tile for own in sums]
        better = _summed(tiles, [own.rung + 1 for own in sums], formula)
        spreads = self._hiding(lookout, tiles, [own.sample.points for own in better]).tolist()
        found = []
        for old, new, spread in zip(sums, better, spreads, strict=True):
            change = new.value - old.value
            is_falling = not old.change or abs(change) < 0.3 * abs(old.change)
            # Two rules may agree by chance, so a change is not believed to have fallen very far at once.
            if 10 * old.tile.chunk.noise * new.size < abs(change) < 0.02 * abs(old.change):
                change *= 0.02 * abs(old.change) / abs(change)
            unseen = spread and min(spread, 1e200) * float(new.sample.weights.sum())
            found.append(new._replace(change=change, is_falling=is_falling, unseen=unseen))
        return found

    def _hiding(self, lookout: Lookout, tiles: list[Tile], points: list[Array]) -> Array:
        """For each tile, how much the formula can vary there if its points have missed a feature; else 0."""
        spreads, counts = np.zeros(len(tiles)), np.array([own.shape[1] for own in points])
        for count in np.unique(counts) if lookout else ():
            alike = np.flatnonzero(counts == count)
            low, high = np.array([(tiles[k].chunk.low, tiles[k].chunk.high) for k in alike]).transpose(1, 2, 0)
            boxes = self._frame.to_user((low + high) / 2), (high - low) / 2
            samples = self._frame.to_user(np.stack([points[k] for k in alike], axis=1))
            if (missed := lookout.missed(*boxes, samples).any(axis=0)).any():
                spreads[alike] = np.where(missed, lookout.spread(*boxes)[0], 0.0)
        return spreads

    def summit(self, formula: Formula, lookout: Lookout, accuracy: float) -> tuple[Array, Points]:
        """Climb from the best points of the likeliest tiles. The winner's stencils serve every version."""
        at, values = climbed(formula, *self._candidates(formula, lookout), accuracy, self._has_kinks)
        picks = comparable(values).argmax(axis=1)
        return values[np.arange(len(values)), picks], at.taken(picks)

    def _candidates(self, formula: Formula, lookout: Lookout) -> tuple[list[Tile], Array, Array]:
        """Tiles, with points (axis, tile) to start from and the distances between their probes."""
        tiles, spent = self._tiles, 0
        found: list[tuple[float, Tile, Array, Array]] = []
        for _ in range(40):
            samples = [
                tile.chunk.probes(tile.degree if len(self._tiles) > 20 else 2 * tile.degree + 8) for tile in tiles
            ]
            at, spans = gathered(tiles, samples)
            values = comparable(formula(at)[0])
            for tile, span in zip(tiles, spans, strict=True):
                found += _peaks(tile, at.points[:, span], values[span], 1 + _CANDIDATES // len(tiles))
            spreads = self._hiding(lookout, tiles, [own.points for own in samples])
            highest = max(own[0] for own in found)
            hiding = [
                tile._replace(degree=4)
                for tile, span, spread in zip(tiles, spans, spreads, strict=True)
                if spread > 1e-14 * abs(highest) and not values[span].max() < highest - spread
            ]
            spent += len(values) + sum(tile.chunk.cost_of_cut for tile in hiding)
            if not hiding or len(hiding) > 1000 or spent > _POINT_LIMIT:
                break
            tiles = [part for tile in hiding for part in tile.halved(_longest(tile.chunk))]
        found.sort(key=lambda own: -own[0])
        _, best, starts, reaches = zip(*found[: 2 * _CANDIDATES], strict=True)
        return list(best), np.transpose(starts), np.transpose(reaches)


def _longest(chunk: Chunk) -> Array:
    return chunk.high - chunk.low > 0.55 * (chunk.high - chunk.low).max()


def _planes(integrand: Expr, frame: Frame) -> list[tuple[int, float]]:
    """Where the formula switches across an axis."""
    levels = switches([integrand])
    forms = affine_forms(graph.ordered(levels), 3)
    local = [
        np.append(own[:3] @ frame.axes, own[3] + own[:3] @ frame.origin)
        for own in map(forms.get, levels)
        if own is not None
    ]
    slopes = [(np.flatnonzero(np.abs(form[:3]) > 1e-13 * np.abs(form[:3]).max()), form) for form in local]
    return [(int(axes[0]), float(-form[-1] / form[axes[0]])) for axes, form in slopes if len(axes) == 1]


def _summed(tiles: list[Tile], rungs: list[int], formula: Formula) -> list[Sum]:
    if not tiles:
        return []
    at, spans = gathered(tiles, [tile.chunk.rule(rung) for tile, rung in zip(tiles, rungs, strict=True)])
    values = finite(formula(at))
    terms, starts = np.nan_to_num(values[0]) * at.weights, [span.start for span in spans]
    totals, sizes = (np.add.reduceat(own, starts).tolist() for own in (terms, np.abs(terms)))
    return [
        Sum(tile, rung, at.taken(span), values[:, span], total, size)
        for tile, rung, span, total, size in zip(tiles, rungs, spans, totals, sizes, strict=True)
    ]


def _together(sums: list[Sum]) -> tuple[Points, Array]:
    return joined([own.sample for own in sums]), np.concatenate([own.values for own in sums], axis=1)


def _peaks(tile: Tile, points: Array, values: Array, count: int) -> list[tuple[float, Tile, Array, Array]]:
    """The highest points that are not beside a higher one."""
    widths = tile.chunk.high - tile.chunk.low
    reach = 1.2 * widths * len(values) ** (-1 / 3)
    found: list[tuple[float, Tile, Array, Array]] = []
    while len(values) and len(found) < count:
        best = values.argmax()
        found.append((values[best], tile, points[:, best], reach))
        if count > 1:
            is_far = (np.abs(points.T - points[:, best]) > 2 * reach).any(axis=1)
            points, values = points[:, is_far], values[is_far]
    return found
