"""Shapes, problems and solutions as a notebook shows them."""

from typing import Any

import numpy as np

from radialis.errors import ProblemError
from radialis.output import figures, markup
from radialis.output.inventory import take_inventory
from radialis.output.part_plots import part_figure
from radialis.problem.statement import Problem
from radialis.results.solution import Solution


def plot_parts(problem: Problem) -> Any:
    from matplotlib import pyplot

    grid = part_figure(take_inventory(problem), pyplot.figure).axes
    return grid[0] if len(grid) == 1 else np.array(grid)


def shape_html(problem: Problem) -> str:
    return _framed(markup.shapes(problem), _parts_image(problem))


def problem_html(problem: Problem) -> str:
    return _framed(_title(problem), markup.statement(problem), _parts_image(problem))


def solution_html(solution: Solution) -> str:
    try:
        picture = markup.figure_image(figures.picture(solution, has_title=False), "The solution")
    except ProblemError as error:  # the numbers are still worth showing
        picture = markup.paragraph(f"There is no picture: {error}")
    return _framed(_title(solution.problem), markup.results(solution), picture)


def _title(problem: Problem) -> str:
    return f"<h4>{markup.text(problem.title)}</h4>" * bool(problem.title)


def _parts_image(problem: Problem) -> str:
    inventory = take_inventory(problem)._replace(title="")
    return markup.figure_image(part_figure(inventory), "The parts") if inventory.frame.dimension <= 3 else ""


def _framed(*parts: str) -> str:
    """The classes keep a notebook from reading a user's dollar signs as TeX."""
    return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>"
