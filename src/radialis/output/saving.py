"""Which writer a file's name calls for. This loads no library, so that a path is checked at once."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from radialis.errors import ProblemError, located, unknown
from radialis.files import check_output, written_whole

if TYPE_CHECKING:
    from radialis.problem.statement import Problem
    from radialis.results.solution import Solution

PICTURE_TYPES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


class Format(NamedTuple):
    """`writer` names a function of (solution, path, **options). The path is a draft: see `written_whole`."""

    writer: str
    options: tuple[str, ...] = ()
    is_spatial: bool = False  # whether it is limited to three dimensions


FORMATS = {
    **dict.fromkeys(PICTURE_TYPES, Format("radialis.output.figures.write_picture", is_spatial=True)),
}


def format_of(path: str | Path, problem: "Problem") -> Format:
    """Raises all that can be known against saving this problem's solution there."""
    check_output(path, FORMATS)
    found = FORMATS[suffix := Path(path).suffix.lower()]
    if found.is_spatial and problem.domain.dimension > 3:
        raise ProblemError(f"{path}: there is no {suffix} file in more than three dimensions")
    return found


def save(solution: "Solution", path: str | Path, **options: Any) -> None:
    found = format_of(path, solution.problem)
    module, _, name = found.writer.rpartition(".")
    with written_whole(path) as draft, located(str(path)):
        for option in options.keys() - found.options:
            raise unknown("option", option, found.options)
        getattr(import_module(module), name)(solution, draft, **options)
