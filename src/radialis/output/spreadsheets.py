"""A table of values at points, along a line or on a grid, with one row for each point and time or mode."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from radialis.arguments import finite_array
from radialis.arrays import Array, as_points
from radialis.errors import ProblemError, located
from radialis.language import tensors
from radialis.output import choices
from radialis.output.probes import Probe
from radialis.output.text import as_text_cell
from radialis.problem.statement import Problem
from radialis.results.solution import Solution

_ALONG = 201  # points on a line
_ACROSS = {1: _ALONG, 2: 101, 3: 31}  # along each axis of a grid, by dimension
_TIMES, _TIMES_AT_POINTS = 11, 101
_MOST_POINTS = 2_000_000


def check(problem: Problem, line: Any = None, points: Any = None, count: Any = None, **options: Any) -> None:
    choices.check_choices(problem, **options)
    _places(problem, line, points, count)


def write_table(
    solution: Solution,
    path: Path,
    expression: Any = None,
    t: Any = None,
    mode: Any = None,
    line: Any = None,
    points: Any = None,
    count: Any = None,
) -> None:
    problem, formulas = solution.problem, choices.chosen_formulas(solution.problem, expression)
    places = _places(problem, line, points, count)
    times = choices.chosen_times(solution, t, _TIMES if points is None else _TIMES_AT_POINTS)
    series: list[dict[str, Any]] = [{"t": time} for time in times]
    series += [{"mode": k} for k in choices.chosen_modes(solution, mode)]
    probes = [Probe(solution, **own) for own in series or [{}]]
    is_complex = {
        label: any(own.is_complex(tensors.components(value)) for own in probes) for label, value in formulas.items()
    }
    local = problem.domain.frame.to_local(places.T)
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        for probe, which in zip(probes, series or [{}], strict=True):
            owners = probe.patchwork.owners(local)
            columns = [(name, np.full(len(owners), own)) for name, own in which.items()]
            columns += zip(problem.scope.axes, places.T, strict=True)
            if line is not None:
                columns.append(("distance", np.linalg.norm(places - places[0], axis=1)))
            for label, value in formulas.items():
                parts = tensors.components(value)
                values = np.full((len(parts), len(owners)), np.nan, complex if is_complex[label] else float)
                values[:, owners >= 0] = probe.values(parts, local[:, owners >= 0], owners[owners >= 0])
                for index, own in zip(np.ndindex(tensors.shape_of(value)), values, strict=True):
                    name = label if not index else f"{label if label.isidentifier() else f'({label})'}{list(index)}"
                    columns += choices.real_parts(name, np.where(owners >= 0, own, own * np.nan)).items()
            if probe is probes[0]:
                writer.writerow(as_text_cell(name) for name, _ in columns)
            writer.writerows(zip(*(np.where(np.isnan(own), None, own).tolist() for _, own in columns), strict=True))  # type: ignore[call-overload]


def _places(problem: Problem, line: Any, points: Any, count: Any) -> Array:
    """Shape (point, axis). A line keeps its points outside the domain, so that a gap shows; a grid does not."""
    domain, count = problem.domain, choices.given_count(count, _MOST_POINTS)
    if points is not None:
        if line is not None or count:
            raise ProblemError("points: with these, neither a line nor a count can be given")
        with located("points"):
            places = as_points(points, domain.dimension)
            if not len(places) or not np.isfinite(places).all():
                raise ProblemError("at least one is needed, and all must be finite")
            for point in places[~domain.contains(domain.frame.to_local(places.T))]:
                domain.local(point)
        return places
    if line is None and domain.dimension > 3:
        raise ProblemError("in more than three dimensions a table needs a line or points")
    if line is not None:
        with located("line"):
            if len(ends := as_points(finite_array("its ends", line), domain.dimension)) != 2:
                raise ProblemError("give its two ends")
        places = np.linspace(ends[0], ends[1], count or _ALONG)
    else:
        count = count or _ACROSS[domain.dimension]
        if count**domain.dimension > _MOST_POINTS:
            raise ProblemError(f"count: a grid has at most {_MOST_POINTS:,} points")
        ticks = [np.linspace(low, high, count) for low, high in domain.frame.bounds.T]
        places = np.reshape(np.meshgrid(*ticks, indexing="ij"), (domain.dimension, -1)).T
    if not (is_inside := domain.contains(domain.frame.to_local(places.T))).any():
        raise ProblemError(f"none of the {'grid' if line is None else 'line'}'s points is in the domain")
    return places[is_inside] if line is None else places
