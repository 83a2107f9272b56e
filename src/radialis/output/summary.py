"""Numbers with their errors, as text and as JSON."""

import json
import math
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

from radialis.errors import format_point, printable

if TYPE_CHECKING:
    from radialis.results.solution import Solution

_MOST_DIGITS = 12  # beyond these, rounding may exceed the estimate
_MOST_PLACES = 6  # named in one line of text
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


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def right_digits(value: complex, error: float) -> str:
    """The value, rounded to the last place whose unit is at least twice its absolute error."""
    if not value:
        return "0"
    place = math.ceil(math.log10(max(2 * error, 10.0**-_MOST_DIGITS) * abs(value)))

    def rounded(part: float, sign: str = "") -> str:
        part = round(part, -place)
        if not part:
            return f"{0:{sign}}"
        digits = math.floor(math.log10(abs(part))) - place + 1
        return f"{part:{sign}#.{digits}g}".replace(".e", "e").removesuffix(".")

    return f"{rounded(value.real)}{rounded(value.imag, '+')}j" if isinstance(value, complex) else rounded(value)


def distinct_times(times: Sequence[float]) -> list[str]:
    """With four digits of their range, however far from zero that lies."""
    spread = max(times) - min(times)
    digits = 4 + round(math.log10(max(map(abs, times)) / spread)) if spread else 6
    return [f"{time:.{digits}g}" for time in times]


def results_of(solution: "Solution") -> tuple[Any, ...]:
    """What `tabulated` takes."""
    recovery = Recovery(solution.unknowns, solution.standard_errors, solution.correlations, solution.misfit)
    values, errors = solution.eigenvalues.tolist(), solution.eigenvalue_errors.tolist()
    series = Series(values, errors, steps=solution.step_count, left_out_times=solution.left_out_times)
    return solution.errors, solution.report, solution.left_out, recovery, series


def heading_of(solution: "Solution") -> str:
    size = f"{counted(solution.neuron_count, 'neuron')} on {counted(solution.patch_count, 'patch', 'patches')}"
    steps = f" in {counted(solution.step_count, 'step')}, ending" if solution.step_count else ""
    steps += f" at t = {solution.span.end:.6g}" if solution.span and not solution.converged else ""
    outcome = "Solved to" if solution.converged else "NOT CONVERGED: stopped short of"
    return f"{outcome} tol {solution.tol:g}{steps} with {size}."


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


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["".join(f"  {cell:{width}}" for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def for_terminal(lines: Sequence[str]) -> str:
    text = "\n".join(map(printable, lines))
    encoding = sys.stdout.encoding or "utf-8"  # redirected output on Windows has no Greek letters
    return text.encode(encoding, "backslashreplace").decode(encoding)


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
        named = listed(own, "point")
        notes.append(f"{field} may be infinite at {named}. Its error leaves out a radius of {radius:.2g} there.")
    return notes


def _time_notes(spans: Sequence[tuple[float, float]]) -> list[str]:
    named = listed([" to ".join(distinct_times(span)) for span in spans], "span")
    return [f"Just after an abrupt start or switch, the errors leave out t = {named}."] if spans else []


def listed(items: Sequence[str], noun: str) -> str:
    more = f" and {counted(len(items) - _MOST_PLACES, f'more {noun}')}" if len(items) > _MOST_PLACES else ""
    return ", ".join(items[:_MOST_PLACES]) + more


def plain(value: Any) -> Any:
    """For JSON: a complex number becomes {"real", "imag"}, and one with no limit null."""
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {name: plain(own) for name, own in value.items()}
    if isinstance(value, Sequence):
        return [plain(own) for own in value]
    if isinstance(value, complex):
        return {"real": plain(value.real), "imag": plain(value.imag)}
    return value if math.isfinite(value) else None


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
