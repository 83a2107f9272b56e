"""Scattered points for a sparse lattice, in number proportional to its neurons, and the rows at them."""

import copy
import math
from collections.abc import Sequence

import numpy as np

from radialis.approximation.peaks import Peak
from radialis.arrays import Array, Orders, Row
from radialis.geometry.convex import Convex
from radialis.geometry.hyper import Hyperbody, convex_of
from radialis.geometry.quadrature import Sample
from radialis.network.family import Network
from radialis.solver.equations.rows import picked
from radialis.solver.fitting.fit import Fit
from radialis.solver.fitting.layout import Layout, Tables
from radialis.solver.fitting.pointwise import PointwiseRows

_INSIDE, _ON_WALLS = 2.0, 2.5  # points for each neuron
_FEWEST_ON_WALL = 64
_FEWEST_AT_PEAK = 100
_WAVENUMBER = 2.0  # over the half-width: that of the smoothest errors, which a residual feeds most
_WALL_WEIGHT = 2.0  # of the mean square on the boundary, beside that inside
_PER_DEGREE = 3  # points on the way to each end of a profile
_REMOTE = 0.003  # the share of the domain that the crowded points may stand for, unseen by the even ones
_KEPT_ENTRIES = 2e7  # in the tables of derivatives


class SparseLayout(Layout):
    """The rows count alike though the points crowd, so the fit also holds where even points would be rare.

    `ends` (axis, point) has the places where the profiles in use are least and largest, once for each of their degrees.
    Each of the components `held` has a spring on its mean.
    """

    def __init__(
        self,
        body: Hyperbody,
        network: Network,
        ends: Array,
        peaks: Sequence[Peak],
        held: Sequence[int],
        seed: int,
        fewest: int,
    ) -> None:
        super().__init__(body, network, 8, 8)
        self.rows_kind = SparseRows
        self.held, self.order = held, np.argsort(network.finest, kind="stable")
        self.ranks = np.argsort(self.order)
        neurons, volume = max(len(family.finest) for family in network.families), math.prod(2 * self.halves)
        points = _scattered(body.inside, int(fewest + _INSIDE * neurons), ends, peaks, seed, _PER_DEGREE)
        self.remote = _scattered(body.inside, 1500, ends, peaks, seed + 31, 2 * _PER_DEGREE) - self.centre[:, None]
        self.inner, self.volumes = points - self.centre[:, None], np.full(points.shape[1], volume / points.shape[1])
        # A wall counts as much as it is likely to be the first that a random walk meets.
        shares = np.ones(1) if body.is_round else self.halves.repeat(2) ** -2.0
        each = max(int((fewest + _ON_WALLS * neurons) / len(shares)), _FEWEST_ON_WALL)
        samples = {}
        for number, (wall, share) in enumerate(zip(map(convex_of, body.faces), shares / shares.sum(), strict=True)):
            points = _scattered(wall, each, ends, peaks, seed + 1 + number, _PER_DEGREE / len(shares))
            length = _WALL_WEIGHT * share * volume * _WAVENUMBER / self.halves[number // 2] / points.shape[1]
            samples[number] = Sample(points, np.full(points.shape[1], length), wall.normals(points))
        self._place_samples(samples)

    def wavenumbers(self, points: Array) -> list[float]:
        return (_WAVENUMBER / self.halves).tolist()

    def evaluate(self, is_inner: bool, weights: Array, component: int, orders: Orders) -> Array:
        found = super().evaluate(is_inner, weights, component, orders)
        for tables in (self._inner_tables, self._norm_tables):
            if len(tables) > 1 and sum(table.size for table in tables.values()) > _KEPT_ENTRIES:
                tables.popitem()
        return found

    def _fill(self, points: Array, rows: Sequence[Row], found: Array, neurons: int, tables: Tables) -> None:
        """A table of each derivative would take too much memory."""
        for number, row in enumerate(rows):
            for component, operator in row.items():
                for span, family in self.network.parts.get(component, ()):
                    found[span, number] += family.rows(points, operator)


def _scattered(place: Convex, count: int, ends: Array, peaks: Sequence[Peak], seed: int, per_end: float) -> Array:
    """Half are even. The others crowd toward the rim, the profiles' ends and the narrow features."""
    random, even, crowded = np.random.default_rng(seed), count // 2, count // 3
    drawn = max(count - even - crowded, int(per_end * ends.shape[1]))
    targets = [ends[:, np.resize(random.permutation(ends.shape[1]), drawn)]]
    shares = [np.sin(np.pi / 2 * (0.01 + 0.99 * random.random(drawn))) ** 2]
    for peak in (
        own for own in peaks if np.abs(place.nearest(own.point) - own.point).max() <= 6 * own.width * place.halves.max()
    ):
        each = max(count // (4 * len(peaks)), _FEWEST_AT_PEAK)
        targets.append(peak.point.repeat(each, axis=1))
        shares.append((0.2 * peak.width) ** np.linspace(0, 1, each))
    goals = place.nearest(np.hstack(targets))
    fractions = place.fractions(even + crowded + goals.shape[1], seed)
    starts = place.evenly(fractions[:, even + crowded :])
    near = place.nearest(goals + np.concatenate(shares) * (starts - goals))
    return np.hstack([place.evenly(fractions[:, :even]), place.crowded(fractions[:, even : even + crowded]), near])


class SparseRows(PointwiseRows):
    layout: SparseLayout

    def of(self, network: Network) -> Array:
        """The rows (neuron, row) of any neurons."""
        other = copy.copy(self)
        other.layout = copy.copy(self.layout)
        other.layout.network = network
        rows, inner, outer = other._blank_rows()
        other.layout.fill_inner(picked(self._inner, 0), inner)
        other.layout.fill_outer(picked(self._outer, 0), [], outer, outer[..., :0])
        return rows

    def _fit(self, k: int, factor: float) -> Fit:
        """With no seam to act on, a spring is an even source in proportion to its component's mean."""
        layout, scales, means = self.layout, self._linear.scales, self._means(0)
        rows = self.of(layout.network)
        levels = layout.values.reshape(len(rows), len(scales), -1).mean(axis=2).T
        springs = (levels / np.where(np.isinf(scales), 1, scales)[:, None])[list(layout.held)]
        for component, spring in zip(layout.held, springs, strict=True):
            rows += np.outer(spring, means[component] / np.linalg.norm(means[component]))
        fit = Fit(layout, rows, means, scales)
        fit.doubt = _doubt(layout, fit)
        if layout.held:
            fit.springs = fit.load_of_source[list(layout.held)], fit.to_load_row(springs.astype(rows.dtype))
        return fit


def _doubt(layout: SparseLayout, fit: Fit) -> float:
    """What the rows barely see may be far larger at fresh, crowded points than the norms' even points show."""
    weights = fit.weights(np.random.default_rng(0).standard_normal((4, fit.count)))
    network, zero, count = layout.network, (0,) * len(layout.centre), layout.remote.shape[1]
    remote = np.array([network.evaluate(layout.remote, zero, weights[:, None], [0, count], j) for j in network.parts])
    even = (weights @ layout.values).reshape(len(weights), len(remote), -1)
    ratios = (np.abs(remote) ** 2).mean(axis=(1, 2)) / (np.abs(even) ** 2).mean(axis=(0, 2))
    return math.sqrt(1 + _REMOTE * ratios.max())
