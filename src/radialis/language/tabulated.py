"""table(...): from a file's columns to a function."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point, located, printable
from radialis.files import Inputs
from radialis.language import graph
from radialis.language.graph import Expr, Lookup
from radialis.tables import Table, read_table, without_unit

_ROUNDING = 1e-9  # of a column's range
_NARROWEST = 1e-15  # of the gap beside it; below that, the spline's equations are singular


class Tabulated:
    """One column as a function of the columns `names`. `points` has shape (row, argument), with no row twice."""

    def __init__(self, file: str, names: Sequence[str], points: Array, values: Array) -> None:
        from radialis.language import scattered, splines  # SciPy's interpolators are slow to import

        self._file, self._names, self._sides = file, [printable(name) for name in names], np.empty((0, len(names) + 1))
        self._low, self._high = points.min(axis=0), points.max(axis=0)
        knots = [np.unique(own) for own in points.T]
        for name, own in zip(self._names, knots, strict=True):
            if len(own) < 2:
                raise ProblemError(f"column '{name}' needs at least two different values")
            gaps = np.pad(np.diff(own), 1)
            for k in np.flatnonzero(gaps[1:-1] < _NARROWEST * np.maximum(gaps[:-2], gaps[2:]))[:1]:
                raise ProblemError(
                    f"{own[k]:g} and {own[k + 1]:g} in column '{name}' are too close to tell apart; "
                    "a table is continuous, so write a jump with where"
                )
        self.is_grid = math.prod(map(len, knots)) == len(points)
        if self.is_grid:
            self.spline = splines.Spline(knots, values[np.lexsort(points.T[::-1])].reshape([len(k) for k in knots]))
        elif len(names) == 2:
            self.spline, self._sides = scattered.scattered_spline(points, values)
        else:
            raise ProblemError("with more than two arguments, its rows must fill a grid")

    def check(self, arguments: Array, doubts: Any = 0.0) -> None:
        """`arguments` has shape (argument, point), and each may be off by its `doubts` times its column's range."""
        spans = (self._high - self._low)[:, None]
        scaled = (arguments - self._low[:, None]) / spans
        slack = np.broadcast_to(doubts + _ROUNDING, scaled.shape)
        excess = np.nan_to_num(np.maximum(-scaled, scaled - 1) - slack, nan=0)
        if (excess > 0).any():
            axis, worst = np.unravel_index(excess.argmax(), excess.shape)
            raise ProblemError(
                f"{self._file}: {self._names[axis]} = {arguments[axis, worst]:.9g} is outside the table, "
                f"which runs from {self._low[axis]:.9g} to {self._high[axis]:.9g}"
            )
        for side in self._sides:
            if (excess := np.nan_to_num(side[:-1] @ scaled + side[-1] - slack.sum(axis=0))).max(initial=0) > 0:
                raise ProblemError(
                    f"{self._file}: ({', '.join(self._names)}) = {format_point(arguments[:, excess.argmax()])} is "
                    "outside the table, which covers the convex hull of its points, between "
                    f"{format_point(self._low)} and {format_point(self._high)}"
                )

    def doubts(self, arguments: Array, share: Array) -> Array:
        """For `check`, from versions of the arguments (argument, version, point), and a least share for each."""
        with np.errstate(invalid="ignore"):
            spread = np.abs(arguments - arguments[:, :1]).max(axis=1) / (self._high - self._low)[:, None]
        return 10 * (spread + share[:, None])


class TableReader:
    """Reads each function once, so that equal calls are one node."""

    def __init__(self, inputs: Inputs | None = None) -> None:
        self.inputs = inputs or Inputs()
        self.supply: Callable[[Any, str], Any] | None = None  # reads an object that is given to a name
        self._files: dict[str, Table] = {}
        self.functions: dict[tuple[str, ...], Tabulated] = {}

    def call(self, file: str, arguments: Sequence[Expr], spellings: Sequence[str], column: str | None) -> Expr:
        """`spellings` has each argument as the user wrote it, which may be the name of its column."""
        table = self._table(file).headed_by([*spellings, *filter(None, [column])])
        source, orders = self.function(file, *_columns(table, spellings, column)), (0,) * len(arguments)
        if all(argument.op == "constant" and not argument.uses for argument in arguments):
            source.check(point := np.array([[argument.value] for argument in arguments]))
            return graph.constant(source.spline(list(point), orders)[0])
        return graph.lookup(Lookup(source, source.spline, orders), arguments)

    def function(self, file: str, *names: str) -> Tabulated:
        """The last of these columns as a function of the others."""
        if (key := (file, *names)) not in self.functions:
            table = self._table(file).headed_by(names)
            columns = np.array([table.column(name) for name in names]).T
            with located(table.origin):
                rows = _distinct(columns, names, table.lines)
                self.functions[key] = Tabulated(table.origin, names[:-1], rows[:, :-1], rows[:, -1])
        return self.functions[key]

    def _table(self, file: str) -> Table:
        if file not in self._files:
            self._files[file] = read_table(file, printable(file), self.inputs)
        return self._files[file]


def _columns(table: Table, spellings: Sequence[str], column: str | None) -> list[str]:
    """The arguments' columns, then the values'. An argument that no column is named after takes the first one left."""
    free = table.numeric_names()

    def named(name: str) -> str | None:
        bare = {own: without_unit(own) for own in free}
        found = [own for own in free if name in (own, bare[own])]
        found = found or [own for own in free if name.casefold() in (own.casefold(), bare[own].casefold())]
        if len(found) > 1:
            raise ProblemError(f"{table.origin}: {len(found)} columns are called '{name}'; rename all but one")
        return free.pop(free.index(found[0])) if found else None

    values = column and (named(column) or table.names[table.find(column)])
    chosen = [named(spelling) for spelling in spellings]
    listed = printable(", ".join(table.numeric_names()))
    if len(free) < chosen.count(None) + (not values):
        raise ProblemError(f"{table.origin}: it needs {len(spellings) + 1} columns of numbers, and has only {listed}")
    names = [name or free.pop(0) for name in chosen]
    if not values and len(free) > 1:
        raise ProblemError(f"{table.origin}: it has the columns {listed}; choose one, as in column='{free[-1]}'")
    return [*names, values or free[0]]


def _distinct(rows: Array, names: Sequence[str], lines: Array) -> Array:
    """The rows that have a value, each once."""
    has_value = ~np.isnan(rows[:, -1])
    rows, lines = rows[has_value], lines[has_value]
    if not len(rows):
        raise ProblemError(f"column '{printable(names[-1])}' has no numbers")
    for row, axis in np.argwhere(np.isnan(rows))[:1]:
        raise ProblemError(f"line {lines[row]} has a value, but nothing in column '{printable(names[axis])}'")
    _, firsts, numbers = np.unique(rows[:, :-1], axis=0, return_index=True, return_inverse=True)
    twins = firsts[numbers.ravel()]
    for row in np.flatnonzero(rows[:, -1] != rows[twins, -1])[:1]:
        raise ProblemError(
            f"lines {lines[twins[row]]} and {lines[row]} give different values at {format_point(rows[row, :-1])}; "
            "a table is continuous, so write a jump with where"
        )
    return rows[firsts]
