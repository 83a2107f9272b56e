"""Taking a problem's reported numbers from an approximation."""

from typing import Any

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import Quantity
from radialis.errors import ProblemError, located
from radialis.problem.statement import Problem


def quantities(problem: Problem, approximation: Approximation, accuracy: float, is_final: bool) -> dict[str, Quantity]:
    """Poor fields may leave a formula undefined; final ones may not."""
    found = {}
    for name, formula in problem.reports.items():
        with located(f"[report] {name}", problem.keys["report"][name]):
            found[name] = own = Quantity(approximation, formula, accuracy)
            if is_final and own.has_limit and not np.isfinite(own.versions).any():
                raise ProblemError(f"it is undefined: its value is {own.value}")
    return found


def reported(
    problem: Problem, approximation: Approximation, tol: float
) -> tuple[dict[str, Any], dict[str, float], float]:
    """The values, their errors, and by what factor the worst must fall to meet `tol`; 0 if none must."""
    found = quantities(problem, approximation, tol, is_final=True)
    failing = [max(own.shortfall, 1.01) for own in found.values() if own.has_limit and own.error > tol]
    values, errors = ({name: getattr(own, key) for name, own in found.items()} for key in ("value", "error"))
    return values, errors, max(failing, default=0.0)
