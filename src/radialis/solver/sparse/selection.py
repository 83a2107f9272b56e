"""Choosing among candidate neurons by what each would take off the residual (orthogonal least squares)."""

import math

import numpy as np

from radialis.arrays import Array

_DEPENDENT = 1e-11  # of its squared length: less than this is left of a row that the chosen ones span


def forward_selection(
    rows: Array, misfit: Array, freedom: int, excess: float, most: int, costs: Array
) -> tuple[list[int], float]:
    """The numbers of the chosen rows, best first, and the share of the misfit's length that they leave.

    `rows` (candidate, row) and `misfit` are what the present neurons do not fit, in `freedom` dimensions.
    The choice ends once the misfit has fallen by `excess`, or a row gains no more than the luckiest would by chance.
    """
    gram, overlaps = rows.conj() @ rows.T, rows.conj() @ misfit
    lengths, whole = gram.diagonal().real.copy(), float(np.vdot(misfit, misfit).real)
    floors, factor = _DEPENDENT * lengths + 1e-300, np.zeros((most, len(rows)), dtype=gram.dtype)  # Cholesky's, so far
    chosen: list[int] = []
    left, luck = whole, 3 * math.log(len(rows) + 2) / freedom
    while len(chosen) < most and (left > whole / excess**2 or not chosen) and left > 1e-10 * whole:
        gains = np.where(lengths > floors, np.abs(overlaps) ** 2 / np.maximum(lengths, floors), 0)
        best, done = int((gains / costs).argmax()), len(chosen)
        if not gains[best] or (gains[best] < luck * left and (done >= most // 4 or left < 0.1 * whole)):
            break
        factor[done] = column = (gram[:, best] - factor[:done, best].conj() @ factor[:done]) / lengths[best] ** 0.5
        overlaps = overlaps - column * (overlaps[best] / lengths[best] ** 0.5)
        lengths, left = lengths - np.abs(column) ** 2, left - gains[best]
        lengths[best] = 0
        chosen.append(best)
    return chosen, math.sqrt(max(left, 0) / whole)
