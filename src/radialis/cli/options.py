"""Options that the subcommands which take a problem file share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from radialis.errors import ProblemError

if TYPE_CHECKING:
    from radialis.problem.statement import Problem

PICTURE_TYPES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def add_problem_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", help="a TOML problem file")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="change a name in [define]; may be repeated"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--plot", type=Path, metavar="FILE", help=f"save a picture ({', '.join(PICTURE_TYPES)})")


def read_problem(options: argparse.Namespace) -> "Problem":
    from radialis.problem.file import load_problem

    values = {}
    for setting in options.set:
        name, equals, value = setting.partition("=")
        if not equals:
            raise ProblemError(f"--set {setting}: write NAME=VALUE, as in --set h=500")
        values[name.strip()] = value
    check_picture_path(options.plot)
    problem = load_problem(options.problem)
    return problem.with_values(**values) if values else problem


def check_picture_path(path: Path | None) -> None:
    """Refuse before the work is done, not after."""
    if path is None:
        return
    if path.suffix.lower() not in PICTURE_TYPES:
        raise ProblemError(f"--plot {path}: the name must end in one of {', '.join(PICTURE_TYPES)}")
    if not path.parent.is_dir() or path.is_dir():
        raise ProblemError(f"--plot {path}: {'this is a folder' if path.is_dir() else 'its folder does not exist'}")
