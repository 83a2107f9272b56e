"""The results of a sweep, with one row for each point."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.drafts import check_output, written_whole
from radialis.errors import unknown
from radialis.output.text import as_text_cell

SOLVED, REFUSED, UNMET, CRASHED, WAITING = "ok", "refused", "not converged", "crashed", "not run"
_OWN = ("status", "message")


class Outcome(NamedTuple):
    """Of one point. Only a solved one has numbers."""

    status: str
    message: str = ""
    results: dict[str, Any] = {}
    errors: dict[str, float] = {}
    standard_errors: dict[str, float] = {}


class Sweep:
    """`rows` has a dict for each point, with the keys `columns`. `sweep[column]` is that column as an array."""

    def __init__(self, points: Sequence[dict[str, Any]], outcomes: Sequence[Outcome], blank: Outcome) -> None:
        """`blank` has every name that a solved point has."""
        self.rows = [_row(point, outcome, blank) for point, outcome in zip(points, outcomes, strict=True)]
        self.columns = list(self.rows[0])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> Array:
        if column not in self.columns:
            raise unknown("column", str(column), self.columns)
        return np.array([row[column] for row in self.rows])

    @property
    def solved_count(self) -> int:
        return sum(row["status"] == SOLVED for row in self.rows)

    def __repr__(self) -> str:
        return f"<Sweep of {len(self)} points, {self.solved_count} solved: {', '.join(self.columns)}>"

    def cells(self) -> list[list[Any]]:
        """The headings, then the rows. A complex column becomes two, and a missing number None."""
        columns = []
        for name in self.columns:
            values = [row[name] for row in self.rows]
            if any(isinstance(own, complex) for own in values) and not any(isinstance(own, str) for own in values):
                pairs = [(own.real, own.imag) if own == own else (own, own) for own in values]
                columns += [[f"{part}({name})", *(own[k] for own in pairs)] for k, part in enumerate(("real", "imag"))]
            else:
                columns.append([name, *values])
        return [
            [as_text_cell(own) if isinstance(own, str) else own if own == own else None for own in row]
            for row in zip(*columns, strict=True)
        ]

    def save(self, path: str | Path) -> None:
        """Write a CSV file, whole or not at all."""
        check_output(path, [".csv"])
        with written_whole(path) as draft, open(draft, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(self.cells())


def _row(point: dict[str, Any], outcome: Outcome, blank: Outcome) -> dict[str, Any]:
    row = {f"define({name})" if name in _OWN else name: value for name, value in point.items()}
    for name in blank.errors:
        if name in blank.results:
            is_plain = name not in row and name not in _OWN and not name.startswith(("error(", "standard_error("))
            row[name if is_plain else f"report({name})"] = outcome.results.get(name, math.nan)
        row[f"error({name})"] = outcome.errors.get(name, math.nan)
        if name in blank.standard_errors:
            row[f"standard_error({name})"] = outcome.standard_errors.get(name, math.nan)
    return row | {"status": outcome.status, "message": outcome.message}
