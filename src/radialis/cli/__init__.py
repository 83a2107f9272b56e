"""The `radialis` command. Each subcommand loads the numerical libraries only when it runs."""

import argparse
import atexit
import gc
import json
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from radialis.cli import check, fit, new, reproduce, solve, sweep, train
from radialis.errors import ConvergenceError, ProblemError

_COMMANDS = (new, check, solve, sweep, train, fit, reproduce)
_YOUNG_OBJECTS = 100_000  # between searches for cycles; importing SciPy makes about as many, and no garbage


class _Parser(argparse.ArgumentParser):
    """A mistake in the options is reported as any other is, also in JSON."""

    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        raise ProblemError(message)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version  # slow to import

        print(f"radialis {version('radialis')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="radialis", description="Solve differential equations with RBF networks and no mesh.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        command.register(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # the process is the command's own
        arguments = sys.argv[1:]
        gc.set_threshold(_YOUNG_OBJECTS, 1, 1)
        atexit.register(gc.freeze)  # which spares the last search for cycles
    wants_json = "--json" in arguments
    try:
        options = build_parser().parse_args(arguments)
        wants_json = getattr(options, "json", False)
        return options.run(options) or 0
    except (ProblemError, ConvergenceError) as error:
        if wants_json:
            print(json.dumps({"message": str(error)}))
        print(f"radialis: {error}", file=sys.stderr)
        return 2 if isinstance(error, ProblemError) else 3
    except BrokenPipeError:  # a long list was piped to head
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
