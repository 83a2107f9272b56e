"""Numbers with their errors, as text and as JSON."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from radialis.errors import format_point
from radialis.output.text import aligned, distinct_times, for_terminal, plain, right_digits
from radialis.results.solution import Solution
from radialis.wording import abridged

Neighbourhoods = Sequence[tuple[str, tuple[float, ...], float]]  # a field, a point where it is infinite, a radius


class Recovery(NamedTuple):
    """What a problem with [unknowns] adds to a solution."""

    unknowns: Mapping[str, float]
    standard_errors: Mapping[str, float]
    correlations: Mapping[str, Mapping[str, float]]
    misfit: Mapping[str, float]


NOTHING = Recovery({}, {}, {}, {})


class Series(NamedTuple):
    """What a problem of modes or in time adds to a solution."""

    eigenvalues: Sequence[complex] = ()
    eigenvalue_errors: Sequence[float] = ()
    steps: int = 0
    left_out_times: Sequence[tuple[float, float]] = ()


STEADY = Series()


def results_of(solution: Solution) -> tuple[Any, ...]:
    """What `tabulated` takes."""
    recovery = Recovery(solution.unknowns, solution.standard_errors, solution.correlations, solution.misfit)
    values, errors = solution.eigenvalues.tolist(), solution.eigenvalue_errors.tolist()
    series = Series(values, errors, steps=solution.step_count, left_out_times=solution.left_out_times)
    return solution.errors, solution.report, solution.left_out, recovery, series


def as_text(headings: Sequence[str], *results: Any, **named: Any) -> str:
    rows, notes = tabulated(*results, **named)
    return for_terminal([*filter(None, headings), "", *aligned(rows), *[""] * bool(notes), *notes])


def tabulated(
    errors: Mapping[str, float],
    report: Mapping[str, Any],
    left_out: Neighbourhoods = (),
    recovery: Recovery = NOTHING,
    series: Series = STEADY,
) -> tuple[list[list[str]], list[str]]:
    """A table of the eigenvalues, the fields and the reported numbers, then what the fields' errors leave out."""
    names = [f"eigenvalue({k + 1})" for k in range(len(series.eigenvalues))]
    errors = {**dict(zip(names, series.eigenvalue_errors, strict=True)), **errors}
    report = {**dict(zip(names, series.eigenvalues, strict=True)), **recovery.unknowns, **report}
    scatters = recovery.standard_errors
    rows = [["", "value", "relative error", "standard error" * bool(scatters)]]
    for name, error in errors.items():
        if name not in report:
            rows.append([name, "(field)", f"{error:.1e}", ""])
        elif math.isinf(error):
            rows.append([name, "has no limit", "", ""])
        else:
            scatter = scatters.get(name, 0.0)  # the value then ends at its standard error's first digit
            digits = right_digits(report[name], max(error, 0.05 * scatter / abs(report[name] or 1)))
            shown = "needs noise" if math.isnan(scatter) else f"{scatter:.2g}" * (name in scatters)
            rows.append([name, digits, f"{error:.1e}", shown])
    return rows, _left_out_notes(left_out) + _time_notes(series.left_out_times) + _fit_notes(recovery)


def _fit_notes(recovery: Recovery) -> list[str]:
    misfits = [f"{misfit:.3g} in {name}" for name, misfit in recovery.misfit.items()]
    pairs = combinations(recovery.correlations, 2)
    notes = [f"The correlation of {a} and {b} is {recovery.correlations[a][b]:.4f}." for a, b in pairs]
    return [f"The readings are missed by a root mean square of {', '.join(misfits)}.", *notes] if misfits else []


def _left_out_notes(left_out: Neighbourhoods) -> list[str]:
    places: dict[tuple[str, float], list[str]] = defaultdict(list)
    for field, point, radius in left_out:
        places[field, radius].append(format_point(point))
    notes = []
    for (field, radius), own in places.items():
        named = abridged(own, "point")
        notes.append(f"{field} may be infinite at {named}. Its error leaves out a radius of {radius:.2g} there.")
    return notes


def _time_notes(spans: Sequence[tuple[float, float]]) -> list[str]:
    named = abridged([" to ".join(distinct_times(span)) for span in spans], "span")
    return [f"Just after an abrupt start or switch, the errors leave out t = {named}."] if spans else []


def as_json(
    error: float,
    errors: Mapping[str, float],
    report: Mapping[str, Any],
    left_out: Neighbourhoods = (),
    recovery: Recovery = NOTHING,
    series: Series = STEADY,
) -> str:
    extras = {key: own for key, own in (recovery._asdict() | series._asdict()).items() if own}
    if series.steps:  # a run in time has the key even when it is empty
        extras["left_out_times"] = series.left_out_times
    found = plain({"errors": errors, "report": report} | extras)
    places = [{"field": field, "point": point, "radius": radius} for field, point, radius in left_out]
    return json.dumps({"error": plain(error), **found, "left_out": places})
