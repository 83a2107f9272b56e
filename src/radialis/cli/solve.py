"""`radialis solve`"""

import argparse
import json
import sys
from typing import Any

from radialis.cli.options import add_problem_options, read_number, read_problem
from radialis.cli.outputs import add_output_options, checked_outputs
from radialis.cli.terminal import showing
from radialis.errors import StoppedError, located


def register(commands: Any) -> None:
    parser = commands.add_parser("solve", help="solve a problem file to a tolerance")
    add_problem_options(parser)
    parser.add_argument("--tol", help="the relative error to reach (default: the file's, else 1e-6; 1e-3 in 3D)")
    parser.add_argument("--time-limit", metavar="SECONDS", help="stop then, and give the best result so far")
    parser.add_argument("--flows", action="store_true", help="show the flow through each part, and the imbalance")
    parser.add_argument("--through", metavar="PART,...", help="the same for these parts, not those in [boundary]")
    add_output_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """A solve that is stopped still gives its outputs, marked as not converged."""
    tol, time_limit = read_number("--tol", options.tol, "1e-8"), read_number("--time-limit", options.time_limit, "60")
    message = ""
    with showing("reading") as show:
        problem = read_problem(options)
        outputs = checked_outputs(options, problem)

        from radialis.dispatch import solve
        from radialis.output import summary

        if has_flows := options.flows or options.through:
            from radialis.output.balances import balances_json, balances_text
            from radialis.solver.equations.flows import check_flows

            with located("--flows"):
                check_flows(problem, options.through)
        show("solving")
        try:
            solution = solve(problem, tol, time_limit=time_limit, callback=show)
        except StoppedError as stop:
            if stop.solution is None:
                raise
            solution, message = stop.solution, str(stop)
        for path, choices in outputs.items():  # first, so that a failure here does not follow a result
            show(f"writing {path}")
            solution.save(path, **choices)
        flows = solution.flows(parts=options.through) if has_flows else {}
    if options.json:
        found = summary.as_record(solution, solution.errors)
        found |= {"flows": balances_json(flows)} if flows else {}
        print(json.dumps(found | ({"converged": False, "message": message} if message else {})))
    else:
        print(summary.as_text(solution))
        if flows:
            print(balances_text(flows, has_storage=bool(problem.span)))
    if message:
        print(f"radialis: {message}", file=sys.stderr)
    return 3 if message else 0
