"""`radialis solve`"""

import argparse
import json
import sys
from typing import TYPE_CHECKING, Any

from radialis.cli.options import add_problem_options, read_number, read_problem
from radialis.cli.terminal import showing
from radialis.errors import StoppedError
from radialis.output.saving import FORMATS, format_of

if TYPE_CHECKING:
    from radialis.output.summary import Series
    from radialis.results.solution import Solution


def register(commands: Any) -> None:
    parser = commands.add_parser("solve", help="solve a problem file to a tolerance")
    add_problem_options(parser)
    parser.add_argument("--tol", help="the relative error to reach (default: the file's, else 1e-6; 1e-3 in 3D)")
    parser.add_argument("--time-limit", metavar="SECONDS", help="stop then, and give the best result so far")
    parser.add_argument(
        "--out", action="append", default=[], metavar="FILE", help=f"save as {', '.join(FORMATS)}; may be repeated"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """A solve that is stopped still gives its outputs, marked as not converged."""
    tol, time_limit = read_number("--tol", options.tol, "1e-8"), read_number("--time-limit", options.time_limit, "60")
    outputs, message = [*options.out, *filter(None, [options.plot])], ""
    with showing("reading") as show:
        problem = read_problem(options)
        for path in outputs:
            format_of(path, problem)

        from radialis.dispatch import solve
        from radialis.output import summary

        show("solving")
        try:
            solution = solve(problem, tol, time_limit=time_limit, callback=show)
        except StoppedError as stop:
            if stop.solution is None:
                raise
            solution, message = stop.solution, str(stop)
        for path in outputs:  # first, so that a failure here does not follow a result
            show(f"writing {path}")
            solution.save(path)
    recovery = summary.Recovery(solution.unknowns, solution.standard_errors, solution.correlations, solution.misfit)
    series = _series(solution)
    results = solution.errors, solution.report, solution.left_out, recovery, series
    if options.json:
        found = json.loads(summary.as_json(solution.error, *results))
        print(json.dumps(found | ({"converged": False, "message": message} if message else {})))
    else:
        steps = f" in {summary.counted(series.steps, 'step')}, ending" if series.steps else ""
        outcome = "NOT CONVERGED: stopped short of" if message else "Solved to"
        steps += f" at t = {solution.span.end:.6g}" if message and solution.span else ""
        heading = f"{outcome} tol {solution.tol:g}{steps} with {summary.counted(solution.neuron_count, 'neuron')}"
        heading += f" on {summary.counted(solution.patch_count, 'patch', 'patches')}."
        print(summary.as_text([problem.title, heading], *results))
    if message:
        print(f"radialis: {message}", file=sys.stderr)
    return 3 if message else 0


def _series(solution: "Solution") -> "Series":
    from radialis.output.summary import Series

    values, errors = solution.eigenvalues.tolist(), solution.eigenvalue_errors.tolist()
    return Series(values, errors, steps=solution.step_count, left_out_times=solution.left_out_times)
