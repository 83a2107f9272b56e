"""Options that the subcommands which take a problem file share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from radialis.drafts import PICTURE_TYPES, check_output
from radialis.errors import ProblemError, located

if TYPE_CHECKING:
    from radialis.problem.statement import Problem


def add_problem_options(parser: argparse.ArgumentParser, has_plot: bool = True) -> None:
    parser.add_argument("problem", help="a TOML problem file")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="change a name in [define]; may be repeated"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(plot=None)
    if has_plot:
        parser.add_argument("--plot", type=Path, metavar="FILE", help=f"save a picture ({', '.join(PICTURE_TYPES)})")


def read_number(option: str, text: str | None, example: str) -> float | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        raise ProblemError(f"{option} {text}: write a number, as in {option} {example}") from None


def read_problem(options: argparse.Namespace) -> "Problem":
    from radialis.problem.statement import Problem

    return Problem.from_keys(read_settings(options), options.problem)


def read_settings(options: argparse.Namespace, **defaults: Any) -> dict[str, Any]:
    """The file's keys, with the changes of --set."""
    from radialis.problem.file import read_keys
    from radialis.problem.keys import redefined

    values = {}
    for setting in options.set:
        name, equals, value = setting.partition("=")
        if not equals:
            raise ProblemError(f"--set {setting}: write NAME=VALUE, as in --set h=500")
        values[name.strip()] = value
    check_picture_path(options.plot)
    keys = read_keys(options.problem)
    with located(options.problem):
        return redefined(defaults | keys, values)


def check_picture_path(path: Path | None) -> None:
    """Refuse before the work is done, not after."""
    if path is not None:
        check_output(path, PICTURE_TYPES)
