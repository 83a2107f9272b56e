"""`radialis solve`"""

import argparse
from typing import TYPE_CHECKING, Any

from radialis.cli.options import add_problem_options, read_problem
from radialis.errors import ProblemError
from radialis.output.saving import FORMATS, format_of

if TYPE_CHECKING:
    from radialis.output.summary import Series
    from radialis.results.solution import Solution


def register(commands: Any) -> None:
    parser = commands.add_parser("solve", help="solve a problem file to a tolerance")
    add_problem_options(parser)
    parser.add_argument("--tol", help="the relative error to reach (default: the file's, else 1e-6; 1e-3 in 3D)")
    parser.add_argument(
        "--out", action="append", default=[], metavar="FILE", help=f"save as {', '.join(FORMATS)}; may be repeated"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    try:
        tol = None if options.tol is None else float(options.tol)
    except ValueError:
        raise ProblemError(f"--tol {options.tol}: write a number, as in --tol 1e-8") from None
    problem = read_problem(options)
    outputs = [*options.out, *filter(None, [options.plot])]
    for path in outputs:
        format_of(path, problem)

    from radialis.dispatch import solve
    from radialis.output import summary

    solution = solve(problem, tol)
    for path in outputs:  # first, so that a failure here does not follow a result
        solution.save(path)
    recovery = summary.Recovery(solution.unknowns, solution.standard_errors, solution.correlations, solution.misfit)
    series = _series(solution)
    results = solution.errors, solution.report, solution.left_out, recovery, series
    if options.json:
        print(summary.as_json(solution.error, *results))
    else:
        steps = f" in {summary.counted(series.steps, 'step')}, ending" if series.steps else ""
        heading = f"Solved to tol {solution.tol:g}{steps} with {summary.counted(solution.neuron_count, 'neuron')}"
        heading += f" on {summary.counted(solution.patch_count, 'patch', 'patches')}."
        print(summary.as_text([problem.title, heading], *results))


def _series(solution: "Solution") -> "Series":
    from radialis.output.summary import Series

    values, errors = solution.eigenvalues.tolist(), solution.eigenvalue_errors.tolist()
    return Series(values, errors, steps=solution.step_count, left_out_times=solution.left_out_times)
