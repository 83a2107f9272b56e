"""Shapes, problems and solutions as a notebook shows them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from radialis.errors import ProblemError
from radialis.output import figures, markup
from radialis.output.inventory import Continuity, Inventory, take_inventory
from radialis.output.part_plots import part_figure
from radialis.problem.statement import Problem
from radialis.results.solution import Solution


class Shape:
    """A domain alone, to see it and learn the names of its parts before there are equations.

    `tables` are those of a problem that bear on its shape: shapes, define and parts.
    """

    def __init__(self, domain: Any, **tables: Mapping[str, Any]) -> None:
        for key in tables.keys() - {"shapes", "define", "parts"}:
            raise ProblemError(f"a Shape takes shapes, define and parts, but not {key}")
        self.keys = {"domain": domain, **tables}
        self._problem, _ = Problem.attempted(self.keys | {"equations": None}, "")
        self._problem.sketch(is_strict=True)

    @property
    def parts(self) -> list[str]:
        """The names that [boundary] can use."""
        return list(dict.fromkeys(name for part in _inventory(self._problem).parts for name in part.names))

    def plot(self) -> Any:
        return plot_parts(self._problem)

    def _repr_html_(self) -> str:
        return _framed(markup.shapes(self._problem), _parts_image(self._problem))

    def __repr__(self) -> str:
        return f"Shape({self.keys['domain']!r})"


def plot_parts(problem: Problem) -> Any:
    from matplotlib import pyplot

    grid = part_figure(_inventory(problem), pyplot.figure).axes
    return grid[0] if len(grid) == 1 else np.array(grid)


def problem_html(problem: Problem) -> str:
    return _framed(_title(problem), markup.statement(problem), _parts_image(problem))


def solution_html(solution: Solution) -> str:
    try:
        picture = markup.figure_image(figures.picture(solution, has_title=False), "The solution")
    except ProblemError as error:  # the numbers are still worth showing
        picture = markup.paragraph(f"There is no picture: {error}")
    return _framed(_title(solution.problem), markup.results(solution), picture)


def _inventory(problem: Problem) -> Inventory:
    return take_inventory(problem, Continuity())


def _title(problem: Problem) -> str:
    return f"<h4>{markup.text(problem.title)}</h4>" * bool(problem.title)


def _parts_image(problem: Problem) -> str:
    inventory = _inventory(problem)._replace(title="")
    return markup.figure_image(part_figure(inventory), "The parts") if inventory.frame.dimension <= 3 else ""


def _framed(*parts: str) -> str:
    """The classes keep a notebook from reading a user's dollar signs as TeX."""
    return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>"
