"""How much care a run through the span takes, and how it gives up."""

from typing import Any, NamedTuple

import numpy as np

SHORTEST = 1e-12  # of the span: no step is shorter


class Settings(NamedTuple):
    """Errors are relative to the fields' sizes, and times are shares of the span."""

    tol: float
    in_time: float  # of each step
    in_space: float
    stages: int
    excused: float = 0.01  # the time after a clash whose errors may be left out
    window: float = 0.8  # the share of that time in which steps go unchecked
    longest: float = 1.0
    is_pilot: bool = False  # whether only the fields' sizes are wanted
    ahead: Any = None  # what `Record.ahead` gave for an earlier run
    most_work: float = np.inf  # the patches of all tries at a step, added up


class Stopped(Exception):
    """The run cannot go on. The message says why."""
