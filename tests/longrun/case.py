"""A drawn problem with its known answer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Focus(NamedTuple):
    """A box round a small feature, which gets sample points of its own."""

    centre: np.ndarray
    halves: np.ndarray  # one column for each side


class Number(NamedTuple):
    value: complex
    floor: float = 0.0  # the error is relative to this, if it is more than the value


@dataclass
class Case:
    """A field's truth is a formula of the problem, or a function of points (n, d) and, in time, of t.

    A number's truth may be a function of the solution that gives a Number. A case with no truths is compared with a
    tighter solve.
    """

    keys: dict
    fields: dict[str, str | Callable] = field(default_factory=dict)
    numbers: dict[str, complex | Number | Callable] = field(default_factory=dict)
    foci: list[Focus] = field(default_factory=list)
    modes: list[tuple[complex, Callable | None]] = field(default_factory=list)  # ascending, with some to spare
    moments: list[float] = field(default_factory=list)  # times that are checked beside the even ones
    readings: dict[str, np.ndarray] | None = None  # the columns of [data]
    tightest: float = 1e-12  # the least `tol` that may be drawn
    blur: float = 0.0  # what one rounding of the statement's numbers does to the answer
    is_manufactured: bool = False  # the truth then holds for the rounded shape too, and `blur` excuses no error


def spread(rng, low, high):
    """Uniform in the logarithm."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def pick(rng, *options):
    return options[rng.integers(len(options))]
