"""What the noise in the readings leaves open about the unknowns and about any reported number."""

from typing import Any

import numpy as np
from scipy.special import chdtri

from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import Quantity
from radialis.arrays import Array
from radialis.inverse.algebra import Linearised
from radialis.inverse.smoothing import UNLIKELY, Penalties, penalised
from radialis.inverse.trials import Trial
from radialis.language.graph import Expr
from radialis.problem.data import Data


class Spread:
    """The deviations of `approximation` are a `share` of independent changes of one standard deviation each."""

    def __init__(self, approximation: Approximation, share: float, is_known: bool) -> None:
        self.approximation, self.share, self.is_known = approximation, share, is_known

    def of(self, formula: Expr, tol: float) -> float:
        """The standard error of a report expression."""
        versions: Any = Quantity(self.approximation, formula, tol).versions
        return float(np.linalg.norm(versions[1:] - versions[0]) / self.share) if self.is_known else float("nan")


class Scatter(Spread):
    """The spread of a fit. `roots` (direction, entry) are independent changes of one standard deviation each.

    `is_known` is false if there is no `noise`, and no reading to spare for estimating it.
    """

    def __init__(self, trial: Trial, linearised: Linearised, data: Data, penalties: Penalties | None) -> None:
        count, ends = data.count, np.cumsum([len(column.rows) for column in data.columns])[:-1]
        self.misfits = {
            column.name: float(np.mean(own**2) ** 0.5 * (column.noise or 1.0))
            for column, own in zip(data.columns, np.split(trial.misses[:count], ends), strict=True)
        }
        if penalties:
            is_known, roots = True, _posterior(trial, penalties, count)
        else:
            influence = linearised.influence[:, :count]
            left = trial.misses[:count] + trial.slopes[:count] @ (linearised.influence @ trial.misses)
            spare = 1 + np.einsum("re,er->r", trial.slopes[:count], influence)  # 1 less each reading's leverage
            is_known = data.has_noise or spare.sum() > 0.5
            roots = (influence * _noises(np.split(left, ends), np.split(spare, ends), data.has_noise)).T
        self.roots: Array = np.asarray(np.linalg.qr(roots, mode="r"))
        self.deviations = np.linalg.norm(self.roots, axis=0)
        reach = float((np.abs(self.roots) / trial.scales).max())
        share = min(1e-4 / reach, 0.1 if penalties else np.inf) if reach else 1.0  # small enough to be linear
        super().__init__(trial.changed(share * self.roots), share, bool(is_known))

    @property
    def correlations(self) -> Array:
        units = self.roots / np.where(self.deviations > 0, self.deviations, 1)
        found = np.clip(units.T @ units, -1, 1)
        np.fill_diagonal(found, 1.0)
        return found


def _noises(misses: list[Array], spare: list[Array], has_noise: bool) -> Array:
    """For each reading. A column's misfit gives its noise if none is stated, or if the stated one cannot explain it."""
    pooled = sum(own @ own for own in misses) / max(sum(own.sum() for own in spare), 0.5)
    found = []
    for own, freedom in zip(misses, (own.sum() for own in spare), strict=True):
        if has_noise:
            is_understated = freedom > 0.5 and own @ own > chdtri(freedom, UNLIKELY)
            found.append(own @ own / freedom if is_understated else 1.0)
        else:
            found.append(own @ own / freedom if freedom >= 3 else pooled)
    return np.repeat(np.sqrt(found), [len(own) for own in misses])


def _posterior(trial: Trial, penalties: Penalties, count: int) -> Array:
    """The penalty as a Gaussian prior (Wahba), and the way to the fit under it, which the smoothest falls short of."""
    linearised, misses = penalised(trial, penalties.least, count)
    soft = count + np.count_nonzero(penalties.least)
    return np.vstack([linearised.influence[:, :soft].T, linearised.influence @ misses])
