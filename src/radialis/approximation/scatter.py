"""Integrals and extremes of a formula over a box, a ball or their faces, beyond three dimensions."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, count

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
    joined,
    least_error,
)
from radialis.approximation.patchwork import Patchwork
from radialis.approximation.peaks import Peak, hidden_peaks
from radialis.arrays import Array
from radialis.geometry.convex import Convex
from radialis.geometry.hyper import convex_of
from radialis.language.features import Lookout
from radialis.language.graph import Expr

_MOST_POINTS = 1 << 19
_WORK = 4e8  # points times neurons, for one rule
_BLOCK = 16_384
_SHIFTS = 16
_SURE = 4.0  # standard errors; Student's t with 15 degrees of freedom passes that once in 900 times
_NARROW = 0.05  # of the domain's width: a feature that sparse grids may pass over
_STARTS = 6
_STEP = 1e-4  # of the differences that give slopes and bends


class Scatter:
    """A Cover of the one patch, or of some of its faces."""

    def __init__(self, patchwork: Patchwork, held: Sequence[Held], integrand: Expr) -> None:
        self._places, self._integrand = [convex_of(holder) for holder, _ in held], integrand
        self._measure = sum(place.measure for place in self._places)
        self._most = min(_MOST_POINTS, int(_WORK / patchwork.neuron_count))

    def scattered(self) -> Points:
        return joined([_spread(place, 4096 // len(self._places), 0) for place in self._places])

    @cached_property
    def _peaks(self) -> list[Peak]:
        return hidden_peaks([self._integrand], self._places)

    @cached_property
    def _landmarks(self) -> list[Array]:
        """For each place, the points where the formula may peak unseen: its middle, and the known narrow features."""
        peaks = [peak.point for peak in self._peaks]
        return [place.nearest(np.hstack([place.centre + 1e-3 * place.halves, *peaks])) for place in self._places]

    def integral(self, formula: Formula, lookout: Lookout, accuracy: float, floor: Floor) -> Integral:
        """Sparse grids are the best rules for smooth formulas. Quasi-random points check them, and do the rest."""
        estimates = self._quasi_random(formula)
        best = first = next(estimates)
        if np.isnan(first.samples[0]).any():
            return first
        least = least_error(first.sample, first.samples, floor)
        target = allowed_error(first.values[0], first.magnitude, accuracy, least)
        is_smooth = not self._integrand.has_switch and all(peak.width > _NARROW for peak in self._peaks)
        for found in self._sparse_grids(formula, first) if is_smooth else ():
            if found.error < best.error and abs(found.values[0] - first.values[0]) <= found.error + 2 * first.error:
                best = found
            if best.error <= target or found.error > 30 * first.error:
                break
        for found in estimates if best.error > target and first.error < 300 * best.error else ():
            is_refuted = abs(found.values[0] - best.values[0]) > found.error + best.error
            if (best := found if is_refuted or found.error < best.error else best).error <= target:
                break
        return best

    def _quasi_random(self, formula: Formula) -> Iterator[Integral]:
        """With ever more points. The scatter among random shifts of them gives the error."""
        marks = joined([_on(place, own, 1.0) for place, own in zip(self._places, self._landmarks, strict=True)])
        tallest = np.abs(np.nan_to_num(finite(formula(marks)[0]))).max()
        for total in sorted({min(own, self._most) for own in (1 << 13, 1 << 15, 1 << 17, _MOST_POINTS)}):
            each = total // _SHIFTS // len(self._places)
            seeds = [(place, total + 100 * k + n) for k in range(_SHIFTS) for n, place in enumerate(self._places)]
            sample = joined([_spread(place, each, seed) for place, seed in seeds])
            sample = sample._replace(weights=sample.weights / _SHIFTS)
            values = _evaluated(formula, sample)
            terms = values[0] * sample.weights
            magnitude, sums = float(np.abs(terms).sum()), terms.reshape(_SHIFTS, -1).sum(axis=1) * _SHIFTS
            error = _SURE * float(sums.std(ddof=1)) / _SHIFTS**0.5 + 1e-15 * magnitude
            # What no point has hit, or only a few, may fill a few points' share of the measure.
            if tallest > 2 * np.partition(np.abs(values[0]), -10)[-10]:
                error += 3 * tallest * self._measure / total
            error += 2 * self._integrand.has_switch * np.abs(values[0] - values[0].mean()).max() * self._measure / total
            yield Integral(values @ sample.weights, error, magnitude, sample, values)

    def _sparse_grids(self, formula: Formula, first: Integral) -> Iterator[Integral]:
        """Of rising levels. The last two changes give the error."""
        sums: list[complex] = []
        for level in count(1):
            if sum(place.rule_size(level) for place in self._places) > self._most:
                return
            rules = [(place, *place.rule(level)) for place in self._places]
            sample = joined([_on(place, points, place.measure * weights) for place, points, weights in rules])
            values = _evaluated(formula, sample)
            sums.append(values[0] @ sample.weights)
            if len(sums) >= 3:
                before, last = np.abs(np.diff(sums[-3:]))
                error = max(2 * last, 0.05 * before) + 3e-16 * np.abs(values[0] * sample.weights).sum()
                yield Integral(values @ sample.weights, error, first.magnitude, sample, values)

    def summit(self, formula: Formula, lookout: Lookout, accuracy: float) -> tuple[Array, Points]:
        """Climb from the best of many points; then, from the winner, to each version's own summit."""
        found = []
        for place, marks in zip(self._places, self._landmarks, strict=True):
            fractions = place.fractions(4096 // len(self._places), 2)
            points = np.hstack([marks, place.evenly(fractions), place.crowded(fractions)])
            heights = _heights(formula, place, points[:, None], [0])[0]
            starts = points[:, np.argsort(-heights)[: max(_STARTS // len(self._places), 2)]]
            tops, heights = _climbed(formula, place, _swept(formula, place, starts), [0] * starts.shape[1], accuracy)
            found.append((heights.max(), place, tops[:, heights.argmax(), None]))
        _, place, top = max(found, key=lambda own: own[0])
        versions = list(range(len(formula(_on(place, top, 1.0)))))
        tops, heights = _climbed(formula, place, top.repeat(len(versions), axis=1), versions, accuracy)
        return heights, _on(place, tops, 1.0)


def _on(place: Convex, points: Array, weights: Array | float) -> Points:
    owners = np.zeros(points.shape[1], dtype=int)
    return Points(points, owners, place.normals(points), weights + np.zeros(len(owners)))


def _spread(place: Convex, total: int, seed: int) -> Points:
    return _on(place, place.evenly(place.fractions(total, seed)), place.measure / total)


def _evaluated(formula: Formula, at: Points) -> Array:
    """In blocks, since a formula may hold scores of derivatives in each version."""
    starts = range(0, len(at.owners), _BLOCK)
    return finite(np.hstack([formula(at.taken(slice(start, start + _BLOCK))) for start in starts]))


def _heights(formula: Formula, place: Convex, points: Array, versions: Sequence[int]) -> Array:
    """At points (axis, climber, trial), each climber in its own version."""
    values = formula(_on(place, points.reshape(len(points), -1), 1.0))
    own = values.reshape(len(values), *points.shape[1:])[list(versions), np.arange(len(versions))]
    return comparable(own)


def _swept(formula: Formula, place: Convex, starts: Array) -> Array:
    """The best points along each whole axis in turn, since a sum of waves has too many summits to sample."""
    climbers = np.arange(starts.shape[1])
    for axis in np.tile(np.flatnonzero(place.halves), 2).tolist():
        trials = starts[:, :, None].repeat(66, axis=2)
        trials[axis, :, 1:] = place.centre[axis] + place.halves[axis] * np.linspace(-1, 1, 65)
        trials = place.nearest(trials.reshape(len(trials), -1)).reshape(trials.shape)
        starts = trials[:, climbers, _heights(formula, place, trials, [0] * len(climbers)).argmax(axis=1)]
    return starts


def _climbed(
    formula: Formula, place: Convex, starts: Array, versions: Sequence[int], accuracy: float
) -> tuple[Array, Array]:
    """Newton's method in the place's chart. Steps along the axes and at random are tried too, for kinks."""

    def tried(offsets: Array) -> Array:
        trials = angles[:, :, None] + offsets
        points = place.charted(trials.reshape(size, -1)).reshape(size - 1, *trials.shape[1:])
        return _heights(formula, place, points, versions)

    angles, climbers, random = place.angles(starts), np.arange(len(versions)), np.random.default_rng(0)
    size, reaches, calm = len(angles), np.full(len(climbers), 0.1), 0
    units, (i, j) = np.eye(size), np.transpose(list(combinations(range(size), 2)))
    stencil = _STEP * np.hstack([0 * units[:, :1], units, -units, units[:, i] + units[:, j]])[:, None]
    for _ in range(300):
        with np.errstate(invalid="ignore"):
            values = tried(stencil)
            rises = np.nan_to_num(values[:, 1:] - values[:, :1], posinf=0, neginf=0)
        ahead, behind, across = np.split(rises, [size, 2 * size], axis=1)
        bends = (ahead + behind)[:, :, None] * units
        bends[:, i, j] = bends[:, j, i] = across - ahead[:, i] - ahead[:, j]
        strengths, axes = np.linalg.eigh(bends)
        strengths = np.abs(strengths) + 1e-7 * np.abs(strengths).max(axis=1, keepdims=True) + 1e-300
        newton = _STEP * np.einsum("cak,ck,cbk,cb->ac", axes, 1 / strengths, axes, (ahead - behind) / 2)
        newton /= np.maximum(np.abs(newton).max(axis=0), 1)
        guesses = np.hstack([units, -units, random.standard_normal((size, 60)) / size**0.5])
        offsets = np.concatenate(
            [newton[:, :, None] * np.append(0, 0.5 ** np.arange(-1, 10)), reaches[:, None] * guesses[:, None]], axis=2
        )
        found = tried(offsets)
        picks = found.argmax(axis=1)
        angles, heights = angles + offsets[:, climbers, picks], found[climbers, picks]
        reaches *= np.where(picks > 11, 1.3, 0.4)
        with np.errstate(invalid="ignore"):
            is_rising = heights - found[:, 0] > (0.01 * accuracy + 1e-15) * np.abs(heights)
        if (calm := 0 if is_rising.any() else calm + 1) > 2:
            break
    first = _heights(formula, place, starts[:, :, None], versions)[:, 0]  # a start on the rim was moved off it
    return np.where(first > heights, starts, place.charted(angles)), np.maximum(first, heights)
