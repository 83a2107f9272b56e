"""A lone patch's least squares by the normal equations, which take half the work of a QR and can share it out."""

import numpy as np
from scipy.linalg import get_lapack_funcs

from radialis.arrays import Array
from radialis.solver.fitting.fit import MEAN_WEIGHT, Fit, scaled_means
from radialis.solver.fitting.layout import Layout
from radialis.threads import in_parallel
from radialis.watch import check_time

_WORST_CONDITION = 1e12  # of the normal equations: three passes then win back all digits
_GOOD_CONDITION = 1e8  # two passes do


def cheapest_fit(layout: Layout, rows: Array, means: Array, scales: Array) -> Fit:
    try:
        return NormalFit(layout, rows, means, scales)
    except np.linalg.LinAlgError:
        return Fit(layout, rows, means, scales)


class NormalFit(Fit):
    """Cholesky's factor stands for that of the QR, and passes over the residual win back the digits that it loses.

    A misfit is the rows' residual itself. Raises LinAlgError, with `rows` intact, if they are too nearly dependent.
    """

    def __init__(self, layout: Layout, rows: Array, means: Array, scales: Array) -> None:
        check_time()
        self.layout, self.count, self._rows = layout, len(rows), rows
        self._means = scaled_means(means)
        gram, other = in_parallel(_gram, np.array_split(rows, 2, axis=1), len(rows) * rows.size / 2)
        gram += other
        self.sizes = np.sqrt(gram.diagonal().real + scales**-2.0 @ layout.mean_squares).clip(min=1e-150)
        gram += (MEAN_WEIGHT + 1) * _gram(rows[:, : means.shape[1]] @ self._means.T)
        gram /= np.outer(self.sizes, self.sizes)
        potrf, pocon, self._trtrs = get_lapack_funcs(("potrf", "pocon", "trtrs"), (rows,))
        self._triangle, failure = potrf(gram[layout.order][:, layout.order])
        if failure or not (ease := pocon(self._triangle, np.linalg.norm(gram, 1))[0]) * _WORST_CONDITION > 1:
            raise np.linalg.LinAlgError
        self._passes = 2 if ease * _GOOD_CONDITION > 1 else 3
        self.masses, self.shifted, self.joined = {}, {}, {}
        self.load_of_source = self._reflect(self._even_sources(len(scales)))[0]

    def _reflect(self, sides: Array) -> tuple[Array, Array]:
        loads, misfits = np.zeros((len(sides), self.count), self._rows.dtype), sides.astype(self._rows.dtype)
        for _ in range(self._passes):
            pulls = misfits.conj().copy()
            self._weigh_means(pulls)
            self._weigh_means(pulls)
            step = self.to_load_row(pulls @ self._rows.T).conj()
            loads += step
            misfits -= self.weights(step) @ self._rows
        self._weigh_means(misfits)
        return loads, misfits

    def _reflect_back(self, misfits: Array) -> Array:
        return misfits.copy()


def _gram(rows: Array) -> Array:
    return rows.conj() @ rows.T
