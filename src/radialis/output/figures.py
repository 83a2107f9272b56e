"""A solution's whole picture."""

from pathlib import Path
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from radialis.output.grids import solid_figure
from radialis.output.mode_plots import mode_figure
from radialis.output.plots import field_figure, save_figure
from radialis.output.summary import Series
from radialis.output.time_plots import time_figure

if TYPE_CHECKING:
    from radialis.results.solution import Solution


def picture(solution: "Solution") -> Figure:
    problem = solution.problem
    shared = problem.fields, problem.title, solution.left_out
    if solution.span:
        return time_figure(solution.taken, solution.span, solution.left_out_times, *shared)
    if problem.eigen:
        series = Series(solution.eigenvalues.tolist(), solution.eigenvalue_errors.tolist())
        return mode_figure(lambda k: solution.taken(mode=k), problem.eigen, series, *shared)
    return (solid_figure if problem.domain.dimension == 3 else field_figure)(solution.approximation, *shared)


def write_picture(solution: "Solution", path: Path) -> None:
    save_figure(picture(solution), path)
