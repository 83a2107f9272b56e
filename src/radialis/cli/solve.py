"""`radialis solve`"""

import argparse
from typing import Any

from radialis.cli.options import add_problem_options, read_problem
from radialis.errors import ProblemError


def register(commands: Any) -> None:
    parser = commands.add_parser("solve", help="solve a problem file to a tolerance")
    add_problem_options(parser)
    parser.add_argument("--tol", help="the relative error to reach (default: the file's, else 1e-6)")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    try:
        tol = None if options.tol is None else float(options.tol)
    except ValueError:
        raise ProblemError(f"--tol {options.tol}: write a number, as in --tol 1e-8") from None
    problem = read_problem(options)

    from radialis.dispatch import solve
    from radialis.output import summary

    solution = solve(problem, tol)
    if options.plot:  # first, so that a failure here does not follow a result
        from radialis.output.plots import field_figure, save_figure

        save_figure(
            field_figure(solution.approximation, problem.fields, problem.title, solution.left_out), options.plot
        )
    recovery = summary.Recovery(solution.unknowns, solution.standard_errors, solution.correlations, solution.misfit)
    if options.json:
        print(summary.as_json(solution.error, solution.errors, solution.report, solution.left_out, recovery))
    else:
        heading = f"Solved to tol {solution.tol:g} with {summary.counted(solution.neuron_count, 'neuron')}"
        heading += f" on {summary.counted(solution.patch_count, 'patch', 'patches')}."
        print(summary.as_text([problem.title, heading], solution.errors, solution.report, solution.left_out, recovery))
