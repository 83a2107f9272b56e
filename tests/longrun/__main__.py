"""Solve many random problems with known answers, and tabulate the true errors against `tol` and the estimates.

Each draw depends on its seed alone. The exit status is 1 if any answer misses `tol`.
"""

import argparse
import itertools
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pprint import pprint

import numpy as np
from threadpoolctl import threadpool_limits

from .kinds import KINDS, draw, kind_of
from .outcomes import LOOSE, attempt


def _row(title, outcomes):
    due = [own for own in outcomes if own.is_posed and own.tol >= LOOSE]
    rest = [own for own in outcomes if own not in due]
    ratios = [ratio for own in outcomes for ratio in own.ratios] or [np.nan]
    cells = [title, f"{len(outcomes):,}", f"{min(own.tol for own in outcomes):.0e}".replace("e-0", "e-")]
    cells += [f"{sum(not own.message for own in part):,} of {len(part):,}" for part in (due, rest)]
    cells += [sum(own.misses_tol for own in outcomes)]
    cells += [f"{own:.2g}" if own < 10 else f"{own:,.0f}" for own in np.percentile(ratios, [0, 1, 50])]
    return f"| {' | '.join(map(str, cells))} |"


def table(outcomes):
    heads = ["Kind", "Draws", "Least `tol`", "Solved, `tol` from 1e-8", "Solved, others", "Above `tol`"]
    lines = [f"| {' | '.join([*heads, 'Least ratio', '1%', 'Median'])} |", "|---|" + "---:|" * 8]
    groups = {kind.title: [own for own in outcomes if own.kind == name] for name, kind in KINDS.items()}
    return "\n".join(lines + [_row(title, own) for title, own in (groups | {"**All**": outcomes}).items() if own])


def main():
    parser = argparse.ArgumentParser("python -m tests.longrun", description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=2000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS, help="pass over the seeds of other kinds")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--cap", type=float, default=40, help="CPU seconds for a solve; a quarter below a tol of 1e-8")
    parser.add_argument("--seeds", type=int, nargs="+", help="run only these; a single one prints its problem")
    parser.add_argument("--all", action="store_true", help="print every draw, not only the faults")
    options = parser.parse_args()
    wanted = (seed for seed in itertools.count(options.first) if kind_of(seed) in options.kinds)
    seeds, outcomes = options.seeds or list(itertools.islice(wanted, options.count)), []
    if len(seeds) == 1:
        pprint(draw(seeds[0])[1].keys, width=120, sort_dicts=False)
    with ProcessPoolExecutor(options.processes, initializer=threadpool_limits, initargs=(1,)) as pool:
        for outcome in pool.map(partial(attempt, cap=options.cap), seeds):
            outcomes.append(outcome)
            if options.all or options.seeds or outcome.message or outcome.misses_tol:
                print(outcome, flush=True)
    if not options.seeds:
        print(f"\n{table(outcomes)}\n\nThe solves took {sum(own.seconds for own in outcomes):.0f} s of CPU time.")
    return any(own.misses_tol for own in outcomes)


if __name__ == "__main__":
    sys.exit(main())
