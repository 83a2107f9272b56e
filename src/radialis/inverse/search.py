"""Coming near the constants from a guess that may be wrong by orders of magnitude.

Loads are fitted anew at every trial, since they are linear or nearly so. The other constants move by factors.
"""

import logging
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from radialis.arrays import Array
from radialis.errors import ConvergenceError, ProblemError
from radialis.inverse.algebra import Linearised
from radialis.inverse.trials import Care, Model, Trial
from radialis.inverse.variables import Variables
from radialis.problem.data import Data

_log = logging.getLogger("radialis")
_STEPS = 60
_MOST = 100.0  # the largest factor of one step
_STIFFNESS = 10.0  # how much more a constraint counts than all readings, until the last steps make it exact
# Each scan's decades, and the share of the readings' spread that a misfit must exceed for it to be tried.
# The fine one is for waves, which have a minimum between each two resonances.
_SCANS = (((0.5, 1, 2, 3, 4, 6), 0.1), (tuple(np.linspace(0.07, 1.05, 15)), 0.5))


class Search:
    def __init__(
        self, model: Model, variables: Variables, data: Data | None, care: Care, announce: Callable[[Trial], None]
    ) -> None:
        self._announce = announce
        self._model, self._variables, self._data, self._care = model, variables, data, care
        self._count = data.count if data else 0
        self._loads, self._factors = (own & ~variables.is_mode for own in (variables.is_load, ~variables.is_load))

    def first(self) -> Trial:
        """At the guess, or if the forward problem has no solution there, at a multiple of it."""
        start = self._variables.start
        try:
            return self._model.trial(start, self._care, None)
        except ConvergenceError as error:
            for factor in (0.03, 1e-4, 1e3):
                if trial := attempted(self._model, start * factor, self._care, None):
                    return trial
            raise ConvergenceError(f"for the first guess of the unknowns, {error}", error.solution) from None

    def next_values(self, trial: Trial) -> Array:
        """After one more step, if that is short."""
        step = self._step(trial, self._weights(trial), self._loads | self._factors)
        return trial.values + step * (self._reach(trial, step) < 0.1)

    def best(self, first: Trial) -> Trial:
        """Descend; and if that ends badly, do so from the best of some other guesses far from the first."""
        if self._variables.is_linear:
            return first
        first = self._with_loads(first)
        found = self.descend(first)
        if Linearised(found.slopes, found.blurs, found.scales, self._count).weak.size:  # rough slopes may hide the way
            self._care = self._care._replace(tol=self._care.tol / 30, sharpness=self._care.sharpness / 30)
            found = self.descend(self.attempt(found.values, found) or found)
        weights = self._weights(first)
        for decades, share in _SCANS:
            if self._is_good(found, share):
                break
            for start in sorted(self._scan(first, decades), key=lambda own: _cost(own, weights))[:3]:
                other = self.descend(start)
                found = other if _cost(other, weights) < 0.99 * _cost(found, weights) else found
                if self._is_good(found, share):
                    break
        return found

    def descend(self, trial: Trial) -> Trial:
        """Gauss-Newton steps within a trust region (Levenberg and Marquardt)."""
        radius, boost, before, idle = 10.0, 1.0, None, 0
        for _ in range(_STEPS):
            self._announce(trial)
            weights = self._weights(trial)
            cost, full = _cost(trial, weights), self._step(trial, weights, self._loads | self._factors)
            _log.debug("unknowns %s: misfit %.3g", trial.values[~self._variables.is_mode], cost**0.5)
            gain = np.sum((weights * (trial.slopes @ full)) ** 2)
            noise = 9 * np.sum((weights * trial.doubts) ** 2, axis=1).max()
            is_short = (np.abs(full) <= 1e-3 * abs(trial.values)).all()
            if idle > 2 or is_short or gain <= 1e-3 * cost / max(self._count, 1) + noise:
                break
            aims, share = trial.values + full, 1.0
            for _ in range(8):
                step = share * self._bounded(trial, weights, full, radius)
                values = self._moved(trial, step, aims, before, boost)
                other = self.attempt(values, trial)
                if other and _cost(other, weights) < cost:
                    break
                if boost == 1 and (before is None or np.array_equal(values, self._moved(trial, step, aims, None, 1))):
                    radius = min(radius, self._reach(trial, step)) / 4
                    share /= 1 if self._variables.has_linear_loads else 4
                boost, before = 1.0, None
            else:
                break
            new_cost, foreseen = _cost(other, weights), np.sum((weights * (trial.misses + trial.slopes @ step)) ** 2)
            is_fair = cost - new_cost > 0.3 * (cost - foreseen)
            radius = min(4 * radius, _MOST) if is_fair else max(min(radius, self._reach(trial, step)) / 2, 1e-3)
            boost = min(2 * boost, 8) if new_cost < 0.5 * cost else 1.0
            idle = idle + 1 if new_cost > 0.99 * cost and self._reach(trial, step) < 0.01 else 0
            trial, before = other, (aims, step)
        return trial

    def attempt(self, values: Array, near: Trial) -> Trial | None:
        """A step may lead to where the forward problem has no solution."""
        found = attempted(self._model, values, self._care, near)
        return found and self._with_loads(found)

    def _with_loads(self, trial: Trial) -> Trial:
        if not (self._loads.any() and self._factors.any()):
            return trial
        weights = self._weights(trial)
        step, cost = self._step(trial, weights, self._loads), _cost(trial, weights)
        gain = np.sum((weights * (trial.slopes @ step)) ** 2)
        if gain <= 0.2 * cost or (np.abs(step) <= 0.02 * abs(trial.values)).all():
            return trial
        other = attempted(self._model, trial.values + step, self._care, trial)
        return other if other and _cost(other, weights) < cost else trial

    def _weights(self, trial: Trial) -> Array:
        sizes = np.linalg.norm(trial.slopes * trial.scales, axis=1)
        whole = _STIFFNESS * float(np.linalg.norm(sizes[: self._count])) or 1.0
        noises = np.linalg.norm(trial.blurs * trial.scales, axis=1)
        weights = whole / np.maximum(np.maximum(sizes, 3 * noises), 1e-100)
        weights[: self._count] = 1
        return weights

    def _step(self, trial: Trial, weights: Array, free: Array, damping: float = 0.0) -> Array:
        slopes, blurs = (weights[:, None] * own[:, free] for own in (trial.slopes, trial.blurs))
        brakes = np.diag(np.where(self._factors, damping / np.maximum(np.abs(trial.values), 1e-300), 0)[free])
        slopes, blurs = np.vstack([slopes, brakes]), np.vstack([blurs, 0 * brakes])
        step = np.zeros(len(free))
        influence = Linearised(slopes, blurs, trial.scales[free], len(slopes)).influence
        step[free] = influence[:, : len(weights)] @ (weights * trial.misses)
        return step

    def _reach(self, trial: Trial, step: Array) -> float:
        return float(np.abs(step[self._factors] / trial.values[self._factors]).max(initial=0))

    def _bounded(self, trial: Trial, weights: Array, step: Array, radius: float) -> Array:
        """The least damped step that keeps within the radius."""
        sizes = np.linalg.norm(weights[:, None] * trial.slopes * trial.values, axis=0)[self._factors]
        damping = 1e-5 * sizes[sizes > 0].min(initial=1e300)
        while self._reach(trial, step) > radius and np.isfinite(damping := 1.4 * damping):
            step = self._step(trial, weights, self._loads | self._factors, damping)
        return step

    def _moved(self, trial: Trial, step: Array, aims: Array, before: tuple[Array, Array] | None, boost: float) -> Array:
        """A rise is exact for a response that grows with the constant, and a fall for one that goes as its inverse.

        The opposite cases only double or halve, so they are boosted. A sign changes once two steps aim at one value.
        """
        values = trial.values
        shares = np.where(self._factors, step / np.where(self._factors, values, 1), 0)
        turns = np.sign(shares) * np.log1p(np.abs(shares))
        if before is None:
            return np.where(self._factors, values * np.exp(turns), values + step)
        is_slow = (step * before[1] > 0) & (np.abs(np.abs(shares) - 1) < 0.5)
        factors = np.clip(np.exp(turns * np.where(is_slow, boost, 1)), 1 / _MOST, _MOST)
        is_linear = np.abs(aims - before[0]) < 0.25 * np.abs(aims)
        return np.where(self._factors, np.where(is_linear & (aims * values < 0), aims, values * factors), values + step)

    def _is_good(self, trial: Trial, share: float) -> bool:
        count, data = self._count, self._data
        slack = 0.03 * np.abs(trial.slopes[count:]) @ trial.scales + 10 * np.abs(trial.doubts[:, count:]).max(axis=0)
        if (np.abs(trial.misses[count:]) > slack).any():
            return False
        if data is None or self._variables.modes:
            return True
        misfit = np.mean(trial.misses[:count] ** 2) ** 0.5
        return bool(misfit < max(2 * data.has_noise, share * data.spread))

    def _scan(self, first: Trial, steps: Sequence[float]) -> Iterator[Trial]:
        """Each constant alone, then all together, over some decades each way and with the other sign."""
        masks = list(np.diag(self._factors)[self._factors]) + [self._factors] * bool(self._factors.sum() > 1)
        for mask in masks:
            for sign in (1, -1):
                for decades in steps:
                    if not (other := self.attempt(first.values * 10.0 ** (sign * decades * mask), first)):
                        break  # farther on, it would cost still more
                    yield other
            if other := self.attempt(first.values * (1 - 2 * mask), first):
                yield other


def attempted(model: Model, values: Array, care: Care, near: Trial | None) -> Trial | None:
    """None where the forward problem cannot be solved, or only at a far greater cost than `near`."""
    try:
        with np.errstate(all="ignore"):
            trial = model.trial(values, care._replace(is_thrifty=True), near)
    except (ProblemError, ConvergenceError, np.linalg.LinAlgError):
        return None
    return trial if all(np.isfinite(own).all() for own in (trial.misses, trial.slopes, trial.blurs)) else None


def _cost(trial: Trial, weights: Array) -> float:
    return float(np.sum((weights * trial.misses) ** 2))
