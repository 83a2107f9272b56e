"""The training cycle, and the run that repeats it."""

import logging
import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.errors import ConvergenceError
from radialis.network.trainable import Trainable
from radialis.training.loss import Evaluation
from radialis.training.objectives import AllParameters, EliminatedWeights, HeldWeights
from radialis.training.settings import Settings
from radialis.training.weights import LeastSquares, iterated
from radialis.wording import counted

_log = logging.getLogger("radialis")
_RIDGE_COST = 4.0  # the factor by which the first ridge may raise the loss
_RIDGE_DECAY = 0.85
_NEARLY_EXACT = 1e-14  # of the starting loss
_RECORD = np.dtype([(name, float) for name in ("loss", "interior", "boundary", "time")])
_DIVERGED = 1e8  # times the starting loss

Cycle = Callable[[Evaluation], Evaluation]


class RadialCycle:
    """The paper's: steps on the centres and widths, then steps on the weights."""

    def __init__(self, settings: Settings, start: Evaluation, ridge: float) -> None:
        self._settings, self._last_ridge = settings, settings.positive("ridge", ridge)
        weight = float(np.linalg.norm(start.residuals) / (np.linalg.norm(start.weight_jacobian) or 1))
        self._weight_rule, self._shape_rule = settings.weights.rule(weight), settings.shapes.rule(0.1)
        self._least_squares = LeastSquares(self._last_ridge)
        self._first_loss = start.value
        self._ridge = self._loss = 0.0  # as the last cycle began

    def _solved(self, current: Evaluation) -> Evaluation:
        """While the shapes are poor a large ridge costs little, and keeps neurons from pairing up with huge weights.

        So it starts as large as it can be, and falls at least as fast as the residual.
        """
        least_squares = self._least_squares
        if current.basis is None:
            current = least_squares.solved(current)
        if not self._shape_rule:
            return current
        if not self._ridge:
            cost = min(_RIDGE_COST, (self._first_loss / (current.value or 1)) ** 0.5)  # or zero weights might pass
            current = least_squares.stiffened(current, cost * current.value)
            self._ridge, self._loss = least_squares.ridge, current.value
            return current
        self._ridge *= min(_RIDGE_DECAY, (current.value / self._loss) ** 0.5 if self._loss else 0)
        self._ridge, self._loss = max(self._ridge, self._last_ridge), current.value
        if self._ridge < least_squares.ridge / 2:
            least_squares.ridge = self._ridge
            return least_squares.solved(current)
        return current

    def __call__(self, current: Evaluation) -> Evaluation:
        settings = self._settings
        if settings.eliminates:
            current = self._solved(current)
        if self._shape_rule:
            shapes = EliminatedWeights(current, self._least_squares) if settings.eliminates else HeldWeights(current)
            current = shapes.after(self._shape_rule, settings.shapes.steps)
        return iterated(current, self._weight_rule, settings.weights.steps) if self._weight_rule else current


class PerceptronCycle:
    """Steps on all parameters at once. The output layer is trained in units of each component's rough spread."""

    def __init__(self, settings: Settings, spreads: Array) -> None:
        self._rule, self._steps = settings.method.rule(0.1), settings.method.steps
        self._units = spreads.repeat(settings.hidden[-1] + 1)

    def __call__(self, current: Evaluation) -> Evaluation:
        assert self._rule is not None
        return AllParameters(current, self._units).after(self._rule, self._steps)


class Run(NamedTuple):
    network: Trainable  # the best that was seen
    history: np.recarray  # per cycle: loss, interior, boundary, time
    status: str
    message: str


def run_cycles(
    start: Evaluation,
    cycle: Cycle,
    settings: Settings,
    renew: Cycle = lambda current: current,
    score: Callable[[Evaluation], float] = lambda current: current.value,
) -> Run:
    """`renew` may put the network on other points between cycles. The network with the lowest `score` is kept."""
    current, best = start, start.network
    first_score = best_score = score(start)
    records: list[tuple[float, ...]] = []
    lowest: list[float] = []  # the lowest score so far, for each cycle on the present points
    elapsed, status, reason = 0.0, "capped", "that is the limit"
    for number in range(settings.cycles):
        began = time.perf_counter()
        before = renew(current) if number else current
        lowest = lowest if before is current else []
        if before.loss.point_count > current.loss.point_count:
            best, best_score = before.network, score(before)  # the scores on fewer points were flattering
        try:
            current = cycle(before)
            loss, norms = current.value, current.norms
        except ConvergenceError:
            loss, norms = np.inf, (np.inf, np.inf)
        elapsed += time.perf_counter() - began
        records.append((loss, *norms, elapsed))
        if loss == np.inf or loss > _DIVERGED * start.value:
            status, reason = "diverged", "the loss diverged. The best network seen is kept; try a smaller rate"
            break
        has_met = settings.stop is not None and norms[0] <= settings.stop[0] and norms[1] <= settings.stop[1]
        is_called_off = settings.watch is not None and bool(settings.watch(current.network))
        if (found := score(current)) < best_score or has_met:
            best, best_score = current.network, found
        if has_met or is_called_off:
            status, reason = "met", "both residual norms are small" if has_met else "the watcher was satisfied"
            break
        lowest.append(best_score)
        if (current is before and len(lowest) > 1) or _has_stalled(lowest, first_score, *settings.patience):
            status, reason = "stalled", "the loss hardly falls any more"
            break
    message = f"Stopped after {counted(len(records), 'cycle')}: {reason}."
    if status == "diverged":
        _log.warning(message)
    return Run(best, np.rec.fromrecords(records, dtype=_RECORD), status, message)


def _has_stalled(lowest: list[float], first: float, cycles: int, share: float) -> bool:
    """Whether the last `cycles` have brought at most `share` of all the digits gained."""
    if lowest[-1] < _NEARLY_EXACT * first:  # no long plateau ends in a drop from here
        cycles //= 3
    if len(lowest) <= cycles:
        return False
    return not lowest[-1] or math.log(lowest[-1 - cycles] / lowest[-1]) <= share * math.log(first / lowest[-1])
