"""A few chosen neurons of a lattice in many dimensions, in its flat limit.

Gaussians exp(-w*s(x)) with one quadratic or linear s, and several small w, span the polynomials in s. Such a
profile serves as one more axis: a neuron is a product of one polynomial along each axis and each profile.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array, Operator
from radialis.network.family import Family

HIGHEST_DEGREE = 100
_ENTRIES = 1 << 20  # neurons times points at a time
Axes = tuple[int, ...]  # those of a derivative, in order and with repeats
Terms = dict[Axes, Any]


class Profile(NamedTuple):
    """level + slope.x + x.curvature.x/2, which runs from -1 to 1 over the patch.

    With a `sharpness`, its factor of degree k is no polynomial but the true Gaussian exp(k*sharpness*(s - 1)).
    """

    level: float
    slope: Array
    curvature: Array
    sharpness: float = 0.0

    def table(self, values: Array, degree: int, highest: int) -> Array:
        """Its factors, shape (derivative, degree, point)."""
        if not self.sharpness:
            return gegenbauer(values, degree, highest, 0.5)
        rates = self.sharpness * np.arange(degree + 1)[:, None]
        return rates ** np.arange(highest + 1)[:, None, None] * np.exp(np.clip(rates * (values - 1), -200, 50))

    def at(self, points: Array) -> tuple[Array, Array]:
        """Its values and gradients."""
        bends = self.curvature @ points
        return self.level + self.slope @ points + (points * bends).sum(axis=0) / 2, self.slope[:, None] + bends


def gegenbauer(x: Array, degree: int, highest: int, bulge: float) -> Array:
    """Polynomials that are orthonormal for (1 - x^2)^(bulge - 1/2): shape (derivative, polynomial, *x.shape)."""
    table, k = np.zeros((highest + 1, degree + 1, *x.shape)), np.arange(1, degree + 1)
    steps = np.append(0, np.sqrt(k * (k + 2 * bulge - 1) / (4 * (k + bulge) * (k + bulge - 1))))
    orders = np.arange(1, highest + 1).reshape(-1, *(1,) * x.ndim)
    table[0, 0] = 1
    for known in range(degree):
        new = x * table[:, known] - steps[known] * table[:, known - 1]
        new[1:] += orders * table[:-1, known]
        table[:, known + 1] = new / steps[known + 1]
    return table


class _Tables(NamedTuple):
    along: Array  # (derivative, degree, axis, point)
    profiles: dict[int, tuple[Array, Array, Array]]  # the same without the axis; the gradients; the curvature


def _distinct(indices: Array) -> tuple[Array, Array]:
    """The different columns, and the number of each column among them."""
    numbers = np.zeros(indices.shape[1], dtype=int)
    for start in range(0, len(indices), 6):  # so many digits fit in an integer
        digits = indices[start : start + 6]
        keys = numbers * 128**6 + 128 ** np.arange(len(digits)) @ digits
        _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return indices[:, firsts], numbers


class _Product:
    """Products over the axes, as those of two halves, which have far fewer different factors than there are neurons."""

    def __init__(self, indices: Array) -> None:
        self._axes, self._count = np.flatnonzero(indices.any(axis=1)).tolist(), indices.shape[1]
        self._degrees = indices.max(axis=1).tolist()
        if len(self._axes) > 1:
            self._pivot = self._axes[len(self._axes) // 2]
            is_left = np.arange(len(indices))[:, None] < self._pivot
            (left, self._lefts), (right, self._rights) = (_distinct(indices * own) for own in (is_left, ~is_left))
            self._left, self._right = _Product(left), _Product(right)
        elif self._axes:
            self._indices = indices[self._axes[0]]

    def apply(self, terms: Terms, tables: _Tables) -> Array | None:
        """Shape (neuron, point), or None if all are zero."""
        terms = {axes: c for axes, c in terms.items() if all(axes.count(k) <= self._degrees[k] for k in axes)}
        if not terms:
            return None
        if not self._axes:
            return terms[()] * np.ones((self._count, tables.along.shape[-1]))
        if len(self._axes) == 1:
            table = tables.along[:, : self._degrees[self._axes[0]] + 1, self._axes[0]]
            return _total([c * table[len(axes)] for axes, c in terms.items()]).take(self._indices, axis=0)
        on_right: Terms = {}
        by_right: dict[Axes, Terms] = defaultdict(dict)
        for axes, c in terms.items():
            left = tuple(k for k in axes if k < self._pivot)
            if axes and not left:
                on_right[axes] = c
            else:
                by_right[axes[len(left) :]][left] = c
        products = []
        pairs: list[tuple[Terms, Terms]] = [({(): 1.0}, on_right), *((own, {k: 1.0}) for k, own in by_right.items())]
        for first, second in pairs:
            if (b := self._right.apply(second, tables)) is not None and (
                a := self._left.apply(first, tables)
            ) is not None:
                products.append(a.take(self._lefts, axis=0) * b.take(self._rights, axis=0))
        return _total(products)


class _Profiled:
    """Products in which every neuron has a factor of each of the profiles `numbers`."""

    def __init__(self, indices: Array, numbers: Sequence[int], dimension: int) -> None:
        self._number, self._indices = numbers[0], indices[dimension + numbers[0]]
        rest, self._rests = _distinct(indices * (np.arange(len(indices)) != dimension + numbers[0])[:, None])
        self._rest = _product(rest, numbers[1:], dimension)

    def apply(self, terms: Terms, tables: _Tables) -> Array | None:
        table, gradients, curvature = tables.profiles[self._number]
        by_order: dict[int, Terms] = defaultdict(lambda: defaultdict(float))
        for axes, c in terms.items():
            for order, passed, slopes, bends in _chain_rule(axes):
                factor: Any = np.prod([curvature[pair] for pair in bends])
                if factor and all(gradients[k, 0] or curvature[k].any() for k in slopes):
                    for k in slopes:
                        factor = factor * gradients[k]
                    by_order[order][passed] = by_order[order][passed] + c * factor
        rests = {order: self._rest.apply(own, tables) for order, own in by_order.items()}
        return _total(
            [table[order][self._indices] * rest[self._rests] for order, rest in rests.items() if rest is not None]
        )


def _product(indices: Array, numbers: Sequence[int], dimension: int) -> _Product | _Profiled:
    return _Profiled(indices, numbers, dimension) if numbers else _Product(indices[:dimension])


def _total(parts: list[Array]) -> Any:
    return sum(parts[1:], parts[0]) if parts else None


@cache
def _chain_rule(axes: Axes) -> list[tuple[int, Axes, Axes, tuple[Axes, ...]]]:
    """The terms of a derivative of f(s) g: the order on f, the axes on g, and the slopes and bends of s."""
    if not axes:
        return [(0, (), (), ())]
    found, axis = [], axes[-1]
    for order, passed, slopes, bends in _chain_rule(axes[:-1]):
        found += [(order, (*passed, axis), slopes, bends), (order + 1, passed, (*slopes, axis), bends)]
        found += [(order, passed, slopes[:k] + slopes[k + 1 :], (*bends, (own, axis))) for k, own in enumerate(slopes)]
    return found


class SparseLattice(Family):
    """`indices` (axis or profile, neuron) are the degrees. The last `fine` neurons are the finest.

    A `bulge` of 1/2 suits a box, and half the dimension a ball: the factors are then about orthogonal.
    """

    damping = 1e-13

    def __init__(self, halves: Array, bulge: float, profiles: Sequence[Profile], indices: Array, fine: int) -> None:
        self.halves, self.bulge, self.profiles, self.indices = halves, bulge, profiles, indices
        self.finest = np.arange(indices.shape[1]) >= indices.shape[1] - fine
        dimension = len(halves)
        self.degree, self._degrees = int(indices[:dimension].max()), indices[dimension:].max(axis=1).tolist()
        kinds = 2 ** np.arange(len(profiles)) @ (indices[dimension:] > 0)
        self._groups = []
        for members in (np.flatnonzero(kinds == kind) for kind in np.unique(kinds)):
            numbers = np.flatnonzero(indices[dimension:, members[0]]).tolist()
            self._groups.append((members, _product(indices[:, members], numbers, dimension)))

    def rows(self, points: Array, operator: Operator) -> Array:
        terms = {tuple(np.repeat(np.arange(len(own)), own).tolist()): c for own, c in operator.items()}
        rows = np.zeros((len(self.finest), points.shape[1]), dtype=np.result_type(float, *operator.values()))
        step = max(_ENTRIES // len(rows), 256)
        for block in (slice(start, start + step) for start in range(0, points.shape[1], step)):
            tables = self._tables(points[:, block], max(map(len, terms), default=0))
            own = {axes: c[block] if np.size(c) > 1 else c for axes, c in terms.items()}
            for members, product in self._groups:
                if (values := product.apply(own, tables)) is not None:
                    rows[members, block] = values
        return rows

    def _tables(self, points: Array, highest: int) -> _Tables:
        along = gegenbauer(points / self.halves[:, None], self.degree, highest, self.bulge)
        along /= (self.halves ** np.arange(highest + 1)[:, None])[:, None, :, None]
        profiles = {}
        for number in np.flatnonzero(self._degrees).tolist():
            profile = self.profiles[number]
            values, gradients = profile.at(points)
            profiles[number] = profile.table(values, self._degrees[number], highest), gradients, profile.curvature
        return _Tables(along, profiles)
