"""`radialis reproduce`"""

import argparse
import json
import math
from pathlib import Path
from typing import Any

from radialis.cli.options import check_picture_path
from radialis.cli.terminal import showing

_PICTURE = Path("reproduction.png")
_MOST_CYCLES = 10  # times the cycles asked for, where a method needs them to reach the published error


def register(commands: Any) -> None:
    parser = commands.add_parser("reproduce", help="run the experiment of the paper that the method comes from")
    parser.add_argument("--seeds", type=int, default=5, help="runs of each method (default 5)")
    parser.add_argument(
        "--cycles", type=int, default=500, help=f"in a run (default 500); up to {_MOST_CYCLES} times more to reach 5e-4"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--plot", type=Path, nargs="?", const=_PICTURE, metavar="FILE", help=f"save the pictures (default {_PICTURE})"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    check_picture_path(options.plot)

    from radialis.arguments import whole
    from radialis.training import paper

    seeds, cycles = whole("--seeds", options.seeds), whole("--cycles", options.cycles)
    with showing("training"):
        trials = paper.reproduce(seeds, cycles, _MOST_CYCLES * cycles)
    outcomes = paper.outcomes(trials)
    if options.plot:
        from radialis.output.figures import save_figure
        from radialis.output.training_plots import reproduction_figure

        shown = trials["cg"][0]
        figure = reproduction_figure(
            paper.misses(shown.network),
            {name: (outcomes[name].ratio, published) for name, published in paper.PUBLISHED_RATIOS.items()},
            {name: [(trial.times, trial.errors) for trial in own] for name, own in trials.items()},
            paper.PUBLISHED_ERROR,
            {name: (trials[name][0].start, trials[name][0].network) for name in ("cg", "steepest", "qr + lm")},
        )
        save_figure(figure, options.plot)
    if options.json:
        ours = {
            name: {k: v if math.isfinite(v) else None for k, v in own._asdict().items()}
            for name, own in outcomes.items()
        }
        published = {
            "error": paper.PUBLISHED_ERROR,
            "largest": paper.PUBLISHED_LARGEST,
            "ratios": paper.PUBLISHED_RATIOS,
        }
        print(json.dumps({"methods": ours, "published": published}))
        return
    print("laplace(u) = sin(pi*x)*sin(pi*y) on the unit square, with u = 0 on its edge, by 64 Gaussian neurons.")
    print(f"Medians of {seeds} seeds. 'qr + lm' is the default of train, and is not in the paper.\n")
    print(f"{'':10}{'error reached':^22}  {f'to reach {paper.PUBLISHED_ERROR:.0e}':^44}".rstrip())
    rows: list[tuple[str, ...]] = [("", "relative", "largest", "seeds", "cycles", "seconds", "time / cg", "published")]
    for name, own in outcomes.items():
        course = (_shown(own.cycles, ".0f"), _shown(own.time, ".3f"), _shown(own.ratio, ".1f"))
        ratio = _shown(paper.PUBLISHED_RATIOS.get(name, math.nan), ".0f")
        rows.append((name, f"{own.error:.1e}", f"{own.largest:.1e}", f"{own.reached} of {seeds}", *course, ratio))
    rows.append(("published", f"{paper.PUBLISHED_ERROR:.1e}", f"{paper.PUBLISHED_LARGEST:.1e}", *[""] * 5))
    for name, *cells in rows:
        print(f"{name:10}{''.join(f'{cell:>11}' for cell in cells)}".rstrip())


def _shown(value: float, form: str) -> str:
    return format(value, form) if math.isfinite(value) else "-"
