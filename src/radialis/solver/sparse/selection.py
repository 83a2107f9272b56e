"""Choosing neurons by what each adds to a least-squares fit, and dropping those that add nothing."""

import math
from collections.abc import Sequence

import numpy as np

from radialis.arrays import Array

_DEPENDENT = 1e-11  # of its squared length: less than this is left of a row that the others span
_LUCK = 3.0  # times the mean gain of a useless neuron, below which one is dropped


class _Elimination:
    """Takes rows out of each other and out of a vector, one at a time, by Cholesky's method on their products."""

    def __init__(self, rows: Array, vector: Array, most: int) -> None:
        self._gram, self._overlaps = rows.conj() @ rows.T, rows.conj() @ vector
        self._lengths = self._gram.diagonal().real.copy()
        self._floors, self._factor = _DEPENDENT * self._lengths + 1e-300, np.zeros((most, len(rows)), self._gram.dtype)
        self.taken: list[int] = []

    def gains(self) -> Array:
        """The square of the vector's part along what is left of each row; NaN if nothing is."""
        lengths = np.where(self._lengths > self._floors, self._lengths, np.nan)
        return np.abs(self._overlaps) ** 2 / lengths

    def take(self, row: int) -> None:
        done, length = self._factor[: len(self.taken)], self._lengths[row] ** 0.5
        self._factor[len(self.taken)] = column = (self._gram[:, row] - done[:, row].conj() @ done) / length
        self._overlaps = self._overlaps - column * (self._overlaps[row] / length)
        self._lengths -= np.abs(column) ** 2
        self._lengths[row] = 0
        self.taken.append(row)


def forward_selection(
    rows: Array, misfit: Array, freedom: int, excess: float, most: int, costs: Array
) -> tuple[list[int], float]:
    """The numbers of the chosen rows, best first, and the share of the misfit's length that they leave.

    `rows` (candidate, row) and `misfit` are what the present neurons do not fit, in `freedom` dimensions.
    The choice ends once the misfit has fallen by `excess`, or a row gains no more than the luckiest would by chance.
    """
    choice, luck = _Elimination(rows, misfit, most), 3 * math.log(len(rows) + 2) / freedom
    left = whole = float(np.vdot(misfit, misfit).real)
    while len(choice.taken) < most and left > whole * max(excess**-2, 1e-10):
        gains = np.nan_to_num(choice.gains())
        best = int((gains / costs).argmax())
        if not gains[best] or (gains[best] < luck * left and (len(choice.taken) >= most // 4 or left < 0.1 * whole)):
            break
        choice.take(best)
        left -= gains[best]
    return choice.taken, math.sqrt(max(left, 0) / whole)


def backward_elimination(
    inverse: Array, load: Array, chance: float, parents: Sequence[list[int]], is_kept: Array
) -> Array:
    """What the squared residual would gain without each neuron; NaN for those to drop.

    The weights are `inverse @ load`. A useless neuron gains about `chance`. One stays as long as it is a parent.
    """
    rest = _Elimination(inverse.conj() / np.linalg.norm(inverse, axis=1, keepdims=True), load, len(load))
    children = np.bincount([parent for own in parents for parent in own], minlength=len(load))
    while True:
        losses = np.nan_to_num(rest.gains(), nan=np.inf)
        worst = int(np.where(is_kept | (children > 0), np.inf, losses).argmin())
        if is_kept[worst] or children[worst] or losses[worst] > _LUCK * chance:
            losses[rest.taken] = np.nan
            return losses
        rest.take(worst)
        children[parents[worst]] -= 1
