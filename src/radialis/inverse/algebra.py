"""The linearised problem: least squares under equalities, with the directions that the slopes' errors leave open."""

import numpy as np

from radialis.arrays import Array

_CLEAR = 3.0  # times its error, by which a direction must change the rows to count


class Linearised:
    """The first `soft` rows are to be small, and the others zero. `influence @ misses` is the step that does it.

    `weak` has a column for each direction that no row is sure to see. The step does not go along those.
    """

    def __init__(self, slopes: Array, blurs: Array, scales: Array, soft: int) -> None:
        slopes, blurs, count = slopes * scales, blurs * scales, len(scales)
        sizes = np.linalg.norm(slopes[soft:], axis=1)
        weights = np.where(sizes > _CLEAR * np.linalg.norm(blurs[soft:], axis=1), 1 / np.maximum(sizes, 1e-300), 0)
        hard, hard_blurs = slopes[soft:] * weights[:, None], blurs[soft:] * weights[:, None]
        restoring, free = _inverted(hard, hard_blurs, np.eye(count))
        fitting, self.weak = _inverted(slopes[:soft], blurs[:soft], free)
        restoring = (restoring - fitting @ slopes[:soft] @ restoring) * weights
        self.influence = -scales[:, None] * np.hstack([fitting, restoring])
        self.fixed = count - free.shape[1]  # how many independent equalities there are
        self._effects = np.linalg.norm(np.vstack([slopes[:soft], hard]), axis=0)
        self._noises = np.linalg.norm(np.vstack([blurs[:soft], hard_blurs]), axis=0)

    @property
    def unseen(self) -> Array:
        """The entries that change no row."""
        return self._effects <= _CLEAR * self._noises

    @property
    def tied(self) -> Array:
        """The entries that take part in a weak direction."""
        parts = np.abs(self.weak) * self._effects[:, None]
        return (parts > 0.02 * parts.max(axis=0)).any(axis=1)


def _inverted(rows: Array, blurs: Array, basis: Array) -> tuple[Array, Array]:
    """The pseudo-inverse of the rows within the span of a basis, and the directions that it leaves out."""
    if not (len(rows) and basis.size):
        return np.zeros((len(basis), len(rows))), basis
    padded = np.vstack([rows @ basis, np.zeros((max(basis.shape[1] - len(rows), 0), basis.shape[1]))])
    left, sizes, right = np.linalg.svd(padded, full_matrices=False)
    directions = basis @ right.T
    kept = sizes > _CLEAR * np.linalg.norm(blurs @ np.abs(directions), axis=0) + 1e-15 * sizes[0]
    return directions[:, kept] / sizes[kept] @ left[: len(rows), kept].T, directions[:, ~kept]
