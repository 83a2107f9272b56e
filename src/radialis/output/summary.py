"""A solution's numbers with their errors, as text and for JSON."""

import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations
from typing import Any

from radialis.errors import format_point
from radialis.output.text import aligned, distinct_times, for_terminal, plain, right_digits
from radialis.results.solution import Solution
from radialis.wording import abridged


def as_text(solution: Solution) -> str:
    headings, notes = filter(None, [solution.problem.title, solution.outcome]), notes_of(solution)
    return for_terminal([*headings, "", *aligned(rows_of(solution)), *[""] * bool(notes), *notes])


def rows_of(solution: Solution) -> list[list[str]]:
    """A heading, then the eigenvalues, the fields and the reported numbers."""
    (numbers, errors), scatters = solution.numbers(), solution.standard_errors
    rows = [["", "value", "relative error", "standard error" * bool(scatters)]]
    for name, error in errors.items():
        if name not in numbers:
            rows.append([name, "(field)", f"{error:.1e}", ""])
        elif math.isinf(error):
            rows.append([name, "has no limit", "", ""])
        else:
            scatter = scatters.get(name, 0.0)  # the value then ends at its standard error's first digit
            digits = right_digits(numbers[name], max(error, 0.05 * scatter / abs(numbers[name] or 1)))
            shown = "needs noise" if math.isnan(scatter) else f"{scatter:.2g}" * (name in scatters)
            rows.append([name, digits, f"{error:.1e}", shown])
    return rows


def notes_of(solution: Solution) -> list[str]:
    """What the errors leave out, and how well the readings are fitted."""
    places: dict[tuple[str, float], list[str]] = defaultdict(list)
    for field, point, radius in solution.left_out:
        places[field, radius].append(format_point(point))
    notes = [
        f"{field} may be infinite at {abridged(own, 'point')}. Its error leaves out a radius of {radius:.2g} there."
        for (field, radius), own in places.items()
    ]
    if spans := [" to ".join(distinct_times(span)) for span in solution.left_out_times]:
        notes.append(f"Just after an abrupt start or switch, the errors leave out t = {abridged(spans, 'span')}.")
    if misfits := [f"{misfit:.3g} in {name}" for name, misfit in solution.misfit.items()]:
        notes.append(f"The readings are missed by a root mean square of {', '.join(misfits)}.")
        pairs = combinations(solution.correlations, 2)
        notes += [f"The correlation of {a} and {b} is {solution.correlations[a][b]:.4f}." for a, b in pairs]
    return notes


def as_record(solution: Solution, errors: Mapping[str, float]) -> dict[str, Any]:
    """What `--json` prints. `errors` are the solution's own, or NaN where those cannot be had."""
    found = {
        "error": max(errors[name] for name in solution.problem.fields),
        "errors": errors,
        "report": solution.report,
    }
    for key in ("unknowns", "standard_errors", "correlations", "misfit"):
        found |= {key: own} if (own := getattr(solution, key)) else {}
    if solution.problem.eigen:
        found["eigenvalues"] = solution.eigenvalues.tolist()
        found["eigenvalue_errors"] = solution.eigenvalue_errors.tolist()
    if solution.step_count:
        found |= {"steps": solution.step_count, "left_out_times": solution.left_out_times}
    return plain(found | {"left_out": [own._asdict() for own in solution.left_out]})
