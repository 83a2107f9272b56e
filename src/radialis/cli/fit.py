"""`radialis fit`"""

import argparse
import csv
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from radialis.cli.options import check_picture_path
from radialis.cli.terminal import showing
from radialis.cli.training_options import add_training_options, training_options
from radialis.drafts import check_output, written_whole
from radialis.errors import ProblemError, located, printable
from radialis.files import Inputs

if TYPE_CHECKING:
    from radialis.tables import Table


def register(commands: Any) -> None:
    parser = commands.add_parser("fit", help="fit one network to a table of scattered data")
    parser.add_argument("table", help="a CSV file with a line of column names")
    parser.add_argument("--value", metavar="NAME", help="the column to fit (default: the last with numbers)")
    parser.add_argument("--coordinates", nargs="+", metavar="NAME", help="default: the other columns with numbers")
    parser.add_argument("--out", type=Path, metavar="FILE", help="save the fit and its slopes at the points, as CSV")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="save a picture of the fit and the data")
    add_training_options(parser, ("holdout", float, "the share of the points that measures the error (default 0.2)"))
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    import numpy as np

    from radialis.tables import read_table
    from radialis.training.fitting import fit
    from radialis.wording import counted

    check_picture_path(options.plot)
    if options.out:
        check_output(options.out, [".csv"])
    inputs, sought = Inputs(), [*(options.coordinates or []), *filter(None, [options.value])]
    table = read_table(options.table, inputs=inputs).headed_by(sought)
    if options.out:
        inputs.refuse_to_replace(options.out)
    names = _columns(table, options.coordinates, options.value)
    if options.plot and len(names) > 3:
        raise ProblemError(f"--plot: a picture takes one or two coordinates, not {len(names) - 1}")
    data = np.array([table.column(name) for name in names]).T
    is_full = ~np.isnan(data).any(axis=1)
    points, values = data[is_full, :-1], data[is_full, -1]
    with located(options.table), showing("fitting"):
        fitted = fit(points, values, **training_options(options))
    if options.plot:
        from radialis.output.figures import save_figure
        from radialis.output.training_plots import fit_figure

        save_figure(fit_figure(fitted, points, values, names), options.plot)
    if options.out:
        header = [*names, "fit", *(f"d(fit)/d({name})" for name in names[:-1])]
        _write(
            options.out, [header, *np.column_stack([data[is_full], fitted(points), fitted.gradient(points)]).tolist()]
        )
    skipped = table.lines[~is_full].tolist()
    if options.json:
        found = {"error": fitted.error, "value": names[-1], "coordinates": names[:-1], "points": len(values)}
        print(json.dumps(found | {"skipped_lines": skipped, "status": fitted.status, "cycles": len(fitted.history)}))
        return
    print(printable(f"Fitted {names[-1]} over {', '.join(names[:-1])} at {counted(len(values), 'point')}."))
    if skipped:
        print(f"Left out {counted(len(skipped), 'row')} with an empty cell, the first on line {skipped[0]}.")
    print(f"Trained {counted(fitted.network.neuron_count, 'neuron')}. {fitted.message}")
    print(f"Relative error at {counted(len(fitted.held_out), 'held-out point')}: {fitted.error:.1e}")


def _columns(table: "Table", coordinates: list[str] | None, value: str | None) -> list[str]:
    """The names of the coordinates, then of the value, as the table spells them."""
    given = [table.names[table.find(name)] for name in coordinates or []]
    spare = [name for name in table.numeric_names() if name not in given]
    last = [table.names[table.find(value)]] if value else spare[-1:]
    names = (given or [name for name in spare if name not in last]) + last
    if not last or len(names) < 2 or len(set(names)) < len(names):
        raise ProblemError(
            f"{table.origin}: a fit needs a column of values and other columns for its coordinates, "
            f"but has {printable(', '.join(names)) or 'none'}"
        )
    return names


def _write(path: Path, rows: list[list[Any]]) -> None:
    from radialis.output.text import as_text_cell

    with written_whole(path) as draft, open(draft, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(map(as_text_cell, rows[0])), *rows[1:]])
