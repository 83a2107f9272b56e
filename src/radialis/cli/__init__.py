"""The `radialis` command. Each subcommand loads the numerical libraries only when it runs."""

import argparse
import json
import os
import sys
from collections.abc import Sequence

from radialis.cli import check, fit, reproduce, solve, train
from radialis.errors import ConvergenceError, ProblemError

_COMMANDS = (solve, check, train, fit, reproduce)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="radialis", description="Solve differential equations with RBF networks and no mesh."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        command.register(commands)
    options = parser.parse_args(arguments)
    try:
        return options.run(options) or 0
    except (ProblemError, ConvergenceError) as error:
        if getattr(options, "json", False):
            print(json.dumps({"message": str(error)}))
        print(f"radialis: {error}", file=sys.stderr)
        return 2 if isinstance(error, ProblemError) else 3
    except BrokenPipeError:  # a long list was piped to head
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
