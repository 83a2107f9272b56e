"""What became of random problems, and the table of estimate over true error."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

ROUNDING = 1e-12  # true errors below this are the known answer's own rounding


class Outcome(NamedTuple):
    """`fields` and `numbers` pair each estimate with the true error. `message` says why there are none."""

    kind: str
    tol: float
    fields: Sequence[tuple[float, float]] = ()
    numbers: Sequence[tuple[float, float]] = ()
    message: str = ""

    @property
    def misses_tol(self):
        return not all(error <= self.tol for _, error in (*self.fields, *self.numbers))

    @property
    def flatters_a_field(self):
        return any(error > max(estimate, ROUNDING) for estimate, error in self.fields)


def survey(attempt, count, first=0):
    groups, solved, wrong = defaultdict(list), 0, 0
    for seed in range(first, first + count):
        outcome = attempt(seed)
        if outcome.message or outcome.misses_tol or outcome.flatters_a_field:
            print(f"seed {seed}: {outcome}", flush=True)
        solved, wrong = solved + (not outcome.message), wrong + outcome.misses_tol
        for name, pairs in (outcome.kind, outcome.fields), ("All fields", outcome.fields), ("Numbers", outcome.numbers):
            groups[name] += [estimate / error for estimate, error in pairs if error > ROUNDING]
    print(f"{solved} of {count} solved, {wrong} above tol")
    print("estimate / true error: count, least, 1%, 10%, median, 90%, 99%")
    for name, ratios in sorted(groups.items()):
        if ratios:
            print(f"{name:20}{len(ratios):5}", *(f"{q:8.3g}" for q in np.percentile(ratios, [0, 1, 10, 50, 90, 99])))
