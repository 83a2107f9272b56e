"""Hoop terms on and near the axis, where a network's small miss of symmetry would be divided by the radius.

By Taylor's theorem, N/r^m is a weighted mean of N's m-th derivative between the axis and the point.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.domain import Domain
from radialis.geometry.pieces import Piece
from radialis.geometry.quadrature import gauss
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.graph import Expr
from radialis.language.poles import Pole, removable_poles

_NEAR = 0.05  # of a patch's size; farther out, the division costs no more than a derivative would
_NODES, _FEWER = 8, 5

Take = Callable[[list[Expr], Array, Array], list[Array]]  # formulas at points that stand in for the indexed ones


def near_axis(domain: Domain, piece_of: Callable[[int], Piece], sizes: Array, points: Array, owners: Array) -> Array:
    """The indices of the points that are close to a stretch of the axis in their own patch."""
    near = np.flatnonzero((domain.frame.to_user(points)[0] < _NEAR * sizes[owners]) & (owners >= 0))
    feet, is_kept = _moved(domain, points[:, near], 0.0), np.zeros(len(near), dtype=bool)
    for owner in np.unique(owners[near]).tolist():
        own = owners[near] == owner
        is_kept[own] = piece_of(owner).contains(feet[:, own], 1e-4 * sizes[owner])  # a wall may curve away
    return near[is_kept]


def _moved(domain: Domain, points: Array, factor: Any) -> Array:
    """With their radii multiplied."""
    return points + domain.frame.axes[0][:, None] * (factor - 1) * domain.frame.to_user(points)[0]


def poles_at(domain: Domain, formulas: Sequence[Expr], points: Array, known: Mapping[Expr, Any]) -> dict[Expr, Pole]:
    """The terms that have a limit for every symmetric field, beside these points."""
    feet = domain.frame.to_user(points).copy()
    away = feet.copy()
    feet[0], away[0] = 0.0, 0.37 * domain.frame.size

    def vanishes(formula: Expr) -> bool:
        jets = graph.leaves([formula], graph.FIELD)
        anything = {jet: (k + 2) ** 0.5 / domain.frame.size ** sum(jet.value.orders) for k, jet in enumerate(jets)}
        odd = [jet for jet in jets if (jet.value.orders[0] + (jet.value.component in domain.radial)) % 2]
        program = Program([formula], known)
        on_axis = np.abs(program(feet, None, {**known, **anything, **dict.fromkeys(odd, 0.0)})[0])
        usual = np.nan_to_num(np.abs(program(away, None, {**known, **anything})[0]), posinf=0)
        return bool(np.all(on_axis <= 1e-13 * usual))

    return removable_poles(formulas, vanishes)


def hoop_values(domain: Domain, poles: Mapping[Expr, Pole], points: Array, take: Take) -> dict[Expr, Array]:
    """Each term at the points, shape (version, point)."""
    rules, count = (gauss(_NODES), gauss(_FEWER)), points.shape[1]
    nodes = np.concatenate([rule[0] for rule in rules])
    indices = np.arange(count).repeat(len(nodes))
    between = _moved(domain, points[:, indices], np.tile(nodes, count))
    slopes = take([pole.limit for pole in poles.values()], between, indices)
    found = {}
    for (term, pole), slope, plain in zip(
        poles.items(), slopes, take(list(poles), points, np.arange(count)), strict=True
    ):
        weights = np.concatenate([rule[1] for rule in rules]) * pole.order * (1 - nodes) ** (pole.order - 1)
        with np.errstate(invalid="ignore"):
            terms = slope.reshape(len(slope), count, -1) * weights
            mean, poorer = terms[..., :_NODES].sum(axis=-1), terms[..., _NODES:].sum(axis=-1)
            # Beside a singular point of the axis the rules disagree, and the plain quotient is the better.
            is_rough = np.isfinite(plain[0]) & ~(30 * np.abs(mean - poorer)[0] <= np.abs(mean - plain)[0])
        found[term] = np.where(is_rough, plain, mean)
    return found
