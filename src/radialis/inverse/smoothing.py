"""The smoothest functions that fit the readings to their noise."""

import logging
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.special import chdtri

from radialis.arrays import Array
from radialis.errors import ConvergenceError, ProblemError
from radialis.inverse.algebra import Linearised
from radialis.inverse.search import attempted
from radialis.inverse.trials import Care, Model, Trial
from radialis.inverse.variables import Variables
from radialis.wording import listed

_log = logging.getLogger("radialis")
UNLIKELY = 1e-3  # the chance below which a misfit is taken to be more than noise
_STEPS = 40
_HEAVY = 1e5  # a constraint beside the readings, while the penalty is chosen
_STRENGTHS = np.logspace(3, -11, 1400)  # of the penalty, over the largest effect of a mode


class Penalties(NamedTuple):
    """For each entry, what its value is multiplied by to make one more miss."""

    chosen: Array
    least: Array  # those of the roughest functions that the readings leave plausible, for the errors
    is_final: bool  # or else they only take the misfit part of the way
    misfit: float  # the least sum of squares that any function leaves


def penalised(trial: Trial, penalties: Array, count: int) -> tuple[Linearised, Array]:
    """The linearised problem and its misses, with the penalties as rows after the `count` readings."""
    rows = np.diag(penalties)[penalties > 0]
    slopes, blurs = (
        np.insert(own, [count], more, axis=0) for own, more in ((trial.slopes, rows), (trial.blurs, 0 * rows))
    )
    misses = np.insert(trial.misses, count, rows @ trial.values)
    return Linearised(slopes, blurs, trial.scales, count + len(rows)), misses


def choose_penalties(trial: Trial, variables: Variables, count: int, aim: float = 0.0) -> Penalties:
    """The strongest that leave a sum of squares of `count` (Morozov's discrepancy principle), or `aim` if more.

    Noise that happens to be large would then be fitted by a wild function. So the penalty is never weaker than the
    one under which the readings are likeliest, as long as its misfit is plausible.
    """
    sizes = np.linalg.norm(trial.slopes * trial.scales, axis=1)
    weights = _HEAVY * np.linalg.norm(sizes[:count]) / np.maximum(sizes, 1e-300)
    weights[:count] = 1
    slopes, modes = weights[:, None] * trial.slopes, variables.is_mode
    effects = np.bincount(variables.owners, (trial.slopes[:count] ** 2).sum(axis=0) * modes)[variables.owners] ** 0.5
    effects = np.where(effects > 0, effects, 1.0) * modes  # each function is as rough as it matters
    others = orth(slopes[:, ~modes] * trial.scales[~modes])
    both = np.column_stack(
        [slopes[:, modes] / effects[modes], slopes @ (trial.values * modes) - weights * trial.misses]
    )
    both -= others @ (others.T @ both)
    left, gains, _ = np.linalg.svd(both[:, :-1], full_matrices=False)
    signals = left.T @ both[:, -1]
    kept = 1 / (1 + (gains / _STRENGTHS[:, None]) ** 2)  # the share of each signal that is left as misfit
    misfits = kept**2 @ signals**2 + np.sum((both[:, -1] - left @ signals) ** 2)
    surprises = kept @ signals**2 - np.log(kept).sum(axis=1)  # minus twice the log of the marginal likelihood

    def first(holds: Array) -> int:
        return int(holds.argmax()) if holds.any() else len(holds)

    likeliest = int(surprises.argmin())
    plausible = first(misfits <= chdtri(count, UNLIKELY))
    chosen = min(first(misfits <= count), max(likeliest, plausible if plausible < len(misfits) else 0))
    roughest = max(int(np.flatnonzero(surprises <= surprises.min() + 2)[-1]), chosen)
    partial = min(first(misfits <= aim), chosen)
    return Penalties(_STRENGTHS[partial] * effects, _STRENGTHS[roughest] * effects, partial == chosen, misfits[-1])


def smoothest(
    model: Model, variables: Variables, values: Array, near: Trial, care: Care, count: int
) -> tuple[Array, Trial, Penalties]:
    """Gauss-Newton steps, each of which aims at a share of the misfit and chooses its own penalty (Occam's inversion).

    Returns the values that the last trial points to.
    """
    trial, is_linear = model.trial(values, care, near), variables.is_linear
    for _ in range(_STEPS):
        misfit = float(np.sum(trial.misses[:count] ** 2))
        penalties = choose_penalties(trial, variables, count, 0.0 if is_linear else 0.01 * misfit)
        linearised, misses = penalised(trial, penalties.chosen, count)
        step = linearised.influence @ misses
        change = float(np.linalg.norm(trial.slopes[:count] @ step) + np.linalg.norm(penalties.chosen * step))
        _log.debug("functions: misfit %.3g, next change %.3g", (misfit / count) ** 0.5, change)
        if is_linear or (penalties.is_final and change < 1):
            break
        is_restoring = len(trial.misses) > count  # meeting the constraints may well raise the misfit
        cost = _cost(trial, penalties.chosen, count)
        for share in 0.4 ** np.arange(7):
            other = attempted(model, trial.values + share * step, care, trial)
            if other and (is_restoring or _cost(other, penalties.chosen, count) < cost):
                break
        else:
            break
        trial = other
    names = listed(variables.modes)
    if penalties.misfit > chdtri(count, UNLIKELY):
        raise ProblemError(
            f"[data]: no smooth {names} fits the readings to their noise; the least misfit is "
            f"{(penalties.misfit / count) ** 0.5:.3g} times that. Check noise, the conditions and the readings"
        )
    if not (is_linear or (penalties.is_final and change < 3)):
        raise ConvergenceError(
            f"the search for {listed(own.name for own in variables.unknowns)} does not settle. "
            "The readings may not tell the unknowns apart, or a better guess is needed."
        )
    return trial.values + step, trial, penalties


def _cost(trial: Trial, penalties: Array, count: int) -> float:
    return float(np.sum(trial.misses[:count] ** 2) + np.sum((penalties * trial.values) ** 2))
