"""The one iteration loop. A method is a Rule: its state, and how it takes one step."""

import math
from abc import ABC, abstractmethod
from typing import Any

from radialis.arrays import Array
from radialis.errors import ConvergenceError


class Rule(ABC):
    @abstractmethod
    def step(self, objective: Any, point: Array) -> Array | None:
        """The next point, or None if no step can lower the objective."""

    def restart(self) -> None:  # noqa: B027 (most rules have nothing to forget)
        """Forget what holds only for the last objective."""


def iterate(rule: Rule, objective: Any, start: Array, steps: int) -> Array:
    """The last point, which is `start` itself if no step could be taken."""
    point = start
    for number in range(1, steps + 1):
        moved = rule.step(objective, point)
        if moved is None:
            break
        if not math.isfinite(moved.sum()):
            raise ConvergenceError(f"the iteration diverged: step {number} is not finite", point)
        point = moved
    return point
