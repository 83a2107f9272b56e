"""Which writer a file's name calls for. Each is loaded only when it is needed."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from radialis.drafts import PICTURE_TYPES, check_output, written_whole
from radialis.errors import located, unknown
from radialis.problem.statement import Problem
from radialis.results.solution import Solution


class Format(NamedTuple):
    """`writer` names a function of (solution, path, **options). The path is a draft: see `written_whole`.

    `checker` names one of (problem, **options), which raises what can be known before the solve.
    """

    writer: str
    options: tuple[str, ...] = ()
    checker: str = ""


_DRAWN = ("expression", "t", "mode", "kind", "slice")
_PICTURE = Format("radialis.output.figures.write_picture", _DRAWN, "radialis.output.choices.check_picture")
FORMATS = {
    **dict.fromkeys(PICTURE_TYPES, _PICTURE),
    ".gif": Format("radialis.output.animation.write_animation", _DRAWN, "radialis.output.animation.check"),
    ".npz": Format("radialis.saving.solutions.write_solution"),
    ".html": _PICTURE._replace(writer="radialis.output.page.write_page"),
    ".vtu": Format(
        "radialis.output.paraview.write_mesh",
        ("expression", "t", "mode", "count"),
        "radialis.output.paraview.check_mesh",
    ),
    ".pvd": Format(
        "radialis.output.paraview.write_series", ("expression", "t", "count"), "radialis.output.paraview.check_series"
    ),
    ".csv": Format(
        "radialis.output.spreadsheets.write_table",
        ("expression", "t", "mode", "line", "points", "count"),
        "radialis.output.spreadsheets.check",
    ),
}


def format_of(path: str | Path) -> Format:
    check_output(path, FORMATS)
    return FORMATS[Path(path).suffix.lower()]


def check_saving(path: str | Path, problem: Problem, options: Mapping[str, Any]) -> Format:
    """Raises all that can be known against saving this problem's solution there."""
    found = format_of(path)
    problem.inputs.refuse_to_replace(path)
    with located(str(path)):
        for option in options.keys() - found.options:
            raise unknown("option", option, found.options)
        if found.checker:
            _function(found.checker)(problem, **options)
    return found


def save(solution: Solution, path: str | Path, **options: Any) -> None:
    found = check_saving(path, solution.problem, options)
    with written_whole(path) as draft, located(str(path)):
        _function(found.writer)(solution, draft, **options)


def _function(name: str) -> Any:
    module, _, function = name.rpartition(".")
    return getattr(import_module(module), function)
