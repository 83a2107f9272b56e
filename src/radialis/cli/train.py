"""`radialis train`"""

import argparse
import json
import math
from typing import Any

from radialis.cli.options import add_problem_options, read_problem
from radialis.cli.outputs import add_output_options, checked_outputs
from radialis.cli.terminal import showing
from radialis.cli.training_options import add_training_options, training_options
from radialis.errors import ConvergenceError, ProblemError, printable


def register(commands: Any) -> None:
    parser = commands.add_parser("train", help="train one network on a problem file")
    add_problem_options(parser)
    add_training_options(
        parser,
        ("interior_points", int, "how many"),
        ("boundary_points", int, "how many, with the corners"),
        ("resample", bool, "draw fresh points for each cycle"),
        ("penalty", float, "the weight of the boundary's residuals in the loss"),
    )
    add_output_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    problem = read_problem(options)
    outputs = checked_outputs(options, problem)

    from radialis.output import summary
    from radialis.training.problems import train

    with showing("training"):
        trained = train(problem, **training_options(options))
        report, note = trained.report, ""
    try:
        with showing("measuring the error"):
            errors = trained.errors
    except (ProblemError, ConvergenceError) as error:  # the network is still worth reporting
        errors, note = dict.fromkeys([*problem.fields, *report], math.nan), f"No error is known: {error}"
    for path, choices in outputs.items():
        trained.save(path, **choices)
    if options.json:
        found = summary.as_record(trained, errors)
        course = {"status": trained.status, "cycles": len(trained.history), "note": f"{trained.message} {note}".strip()}
        print(json.dumps(found | course))
        return
    headings = [problem.title, trained.outcome]
    if note:
        values = [f"  {name} = {value:.6g}" for name, value in report.items()]
        print("\n".join(map(printable, [*filter(None, headings), *note.splitlines(), *values])))
    else:
        print(summary.as_text(trained))
