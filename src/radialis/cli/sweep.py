"""`radialis sweep`"""

import argparse
import json
import math
import sys
from typing import TYPE_CHECKING, Any

from radialis.cli.options import add_problem_options, read_number, read_problem
from radialis.cli.terminal import Line
from radialis.errors import ProblemError, StoppedError

if TYPE_CHECKING:
    from radialis.sweeps.table import Sweep


def register(commands: Any) -> None:
    parser = commands.add_parser("sweep", help="solve a problem file for many values, on all cores or a cluster")
    add_problem_options(parser, has_plot=False)
    words = "FIRST:LAST:COUNT for evenly spaced values, FIRST:LAST:COUNT:log, or a list A,B,C; may be repeated"
    parser.add_argument("--vary", action="append", required=True, metavar="NAME=VALUES", help=words)
    parser.add_argument("--out", metavar="FILE", help="the CSV table; with it, a sweep that was stopped resumes")
    parser.add_argument("--tol", help="the relative error to reach (default: the file's)")
    parser.add_argument("--workers", type=int, metavar="N", help="how many processes (default: one for each core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="use the Dask cluster there")
    parser.add_argument("--time-limit", metavar="SECONDS", help="stop the whole sweep then")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    tol, time_limit = read_number("--tol", options.tol, "1e-8"), read_number("--time-limit", options.time_limit, "60")
    vary: dict[str, Any] = {}
    for text in options.vary:
        name, equals, values = (own.strip() for own in text.partition("="))
        if not equals or name in vary:
            raise ProblemError(f"--vary {text}: give each name once, as in --vary h=100:1000:50 or --vary h=1,2,5")
        vary[name] = _range(name, values) if ":" in values and "'" not in values else _listed(values)
    problem, line, message = read_problem(options), Line(), ""

    from radialis.sweeps.running import sweep

    def show(done: int, total: int) -> None:
        line.status = f"{done:,} of {total:,} points"
        line.draw()

    places = {"out": options.out, "workers": options.workers, "scheduler": options.scheduler}
    try:
        table = sweep(problem, vary, tol, **places, time_limit=time_limit, callback=show)
    except StoppedError as stop:
        table, message = stop.solution, str(stop)
    finally:
        line.clear()
    if not message and (failed := [row for row in table.rows if row["status"] != "ok"]):
        message = f"{len(failed)} of {len(table)} points failed. The first says: {failed[0]['message']}"
    _print(table, options, message)
    return 3 if message else 0


def _print(table: "Sweep", options: argparse.Namespace, message: str) -> None:
    import csv

    from radialis.output.text import for_terminal, plain

    if options.json:
        print(json.dumps({"rows": plain(table.rows)} | ({"message": message} if message else {})))
    elif options.out:
        print(for_terminal([f"Solved {table.solved_count:,} of {len(table):,} points. The table is in {options.out}."]))
    else:
        csv.writer(sys.stdout, lineterminator="\n").writerows(table.cells())
    if message:
        print(f"radialis: {message}", file=sys.stderr)


def _range(name: str, text: str) -> list[float]:
    import numpy as np

    from radialis.sweeps.points import POINT_LIMIT

    try:
        start, end, number, *scale = text.split(":")
        first, last, count = float(start), float(end), int(number)
        if scale not in ([], ["log"]) or not math.isfinite(last - first) or not 1 < count <= POINT_LIMIT:
            raise ValueError
    except ValueError:
        raise ProblemError(
            f"--vary {name}={text}: write FIRST:LAST:COUNT or FIRST:LAST:COUNT:log, "
            f"with a whole count of values from 2 to {POINT_LIMIT:,}"
        ) from None
    if scale and (np.sign(first) * np.sign(last) < 1):
        raise ProblemError(f"--vary {name}={text}: on a log scale both ends need one sign, and neither can be 0")
    values = (np.geomspace if scale else np.linspace)(first, last, count)
    values[np.abs(values) < 1e-15 * abs(last - first) * (not scale)] = 0
    return [float(f"{own:.15g}") for own in values]  # 0.3, not 0.30000000000000004


def _listed(text: str) -> list[Any]:
    """Numbers and formulas, parted at the commas outside brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == "," and not depth:
            items.append("")
        else:
            items[-1] += character
    return [_number(own) for own in map(str.strip, items) if own]


def _number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
