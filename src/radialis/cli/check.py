"""`radialis check`"""

import argparse
import sys
from typing import Any

from radialis.cli.options import add_problem_options, read_settings
from radialis.cli.terminal import showing
from radialis.errors import ProblemError, located


def register(commands: Any) -> None:
    parser = commands.add_parser("check", help="list and draw a problem's parts and conditions, without solving")
    add_problem_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """The parts are shown in spite of a mistake, since that is how one finds their names."""
    from radialis.cli.continuity import infer
    from radialis.output import listing
    from radialis.output.inventory import Continuity, take_inventory
    from radialis.problem.statement import Problem

    with showing("checking"):
        keys = read_settings(options, equations=None)
        is_bare = keys["equations"] is None
        problem, mistake = Problem.attempted(keys, options.problem)
        if is_bare:
            mistake = ProblemError(f"{options.problem}: the key 'equations' is missing")
        continuity = Continuity()
        try:
            with located(options.problem):
                continuity = continuity if mistake else infer(problem)
        except ProblemError as error:
            mistake = error
        with located(options.problem):
            inventory = take_inventory(problem, continuity)
        if options.plot:
            from radialis.output.figures import save_figure
            from radialis.output.part_plots import part_figure

            problem.inputs.refuse_to_replace(options.plot)
            save_figure(part_figure(inventory), options.plot)
    print(listing.as_json(inventory, mistake) if options.json else listing.as_text(inventory), flush=True)
    if mistake:
        print(f"radialis: {mistake}", file=sys.stderr)
    return 2 if mistake else 0
