"""Reading a user's table of numbers from a CSV file."""

import copy
import csv
import io
import math
import re
import statistics
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, located, unknown
from radialis.files import Inputs, decoded

SIZE_LIMIT = 200_000_000  # bytes
NUMBER_LIMIT = 1e100  # so that squares do not overflow
_SEPARATORS = ("\t", ";", "|", ",", " ")  # a comma is late, because it may be a decimal mark
_PROBED_LINES = 200
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # 1,234 is a thousand to some and one to others
_UNIT = re.compile(r"[(\[]\D.*[)\]]")  # a line of these may follow the names
_UNIT_AFTER_NAME = re.compile(r"\s*[(\[（].*")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table:
    """Columns become numbers only when asked for, so that others may hold text."""

    def __init__(self, origin: str, headings: Sequence[Row], rows: Sequence[Row], separator: str) -> None:
        self.origin, self.names, self._rows, self._separator = origin, headings[-1].cells, rows, separator
        self._headings = [row.cells for row in headings]
        self.lines = np.array([row.line for row in rows])  # of each row in the file, for messages
        self._marks: dict[str, tuple[int, str]] = {}  # the first number that shows each decimal mark to be one
        for line, cells in rows:
            for cell in cells:
                for mark in ".,":
                    if mark not in self._marks and mark in cell and _is_number(cell) and not _GROUPED.fullmatch(cell):
                        self._marks[mark] = line, cell

    def headed_by(self, sought: Collection[str]) -> "Table":
        """Of two lines above the numbers, the names are those that are sought; the other has units or a title."""
        folded = {name.casefold() for name in sought}

        def hits(names: list[str]) -> int:
            return sum((bare in sought) + (bare.casefold() in folded) for bare in (*names, *map(without_unit, names)))

        table = copy.copy(self)
        if hits(best := max(self._headings, key=hits)):
            table.names = best
        return table

    def find(self, name: str) -> int:
        """The number of a column. Letter case matters only between names that differ by nothing else."""
        name = name.strip()
        found = [k for k, own in enumerate(self.names) if own == name]
        found = found or [k for k, own in enumerate(self.names) if own.casefold() == name.casefold()]
        with located(self.origin):
            if not found:
                raise unknown("column", name, filter(None, self.names))
            if len(found) > 1:
                raise ProblemError(f"columns {found[0] + 1} and {found[1] + 1} are both called '{name}'; rename one")
        return found[0]

    def numeric_names(self) -> list[str]:
        """The names of the columns that hold any number."""
        return [name for k, name in enumerate(self.names) if name and any(_is_number(r.cells[k]) for r in self._rows)]

    def column(self, name: str) -> Array:
        """NaN stands for an empty cell."""
        index = self.find(name)
        values = np.empty(len(self._rows))
        for number, (line, cells) in enumerate(self._rows):
            try:
                values[number] = self._number(cells[index])
            except ProblemError as error:
                raise ProblemError(f"{self.origin}: line {line}, column '{self.names[index]}': {error}") from None
        return values

    def _number(self, cell: str) -> float:
        if cell.casefold() in _MISSING:
            return math.nan
        if not _is_number(cell):
            raise ProblemError(f"{cell[:40]!r} is not a number; write it as in -1234.5, with no unit")
        mark, other = (",", ".") if "," in cell else (".", ",")
        if mark in cell and other in self._marks:
            line, example = self._marks[other]
            raise ProblemError(
                f"'{cell}' has '{mark}', but the decimal mark of '{example}' on line {line} is '{other}'; "
                "use one decimal mark, and no thousands separator"
            )
        if mark in cell and mark not in self._marks and (mark == "," or self._separator == ";"):
            raise ProblemError(
                f"the '{mark}' in '{cell}' may be a decimal mark or a thousands separator; "
                f"write {cell}0 for the first or {cell.replace(mark, '')} for the second"
            )
        if abs(value := float(cell.replace(",", "."))) > NUMBER_LIMIT:
            raise ProblemError(f"'{cell[:40]}' is too large; the limit is {NUMBER_LIMIT:g}")
        return value


def read_table(path: str | Path, origin: str = "", inputs: Inputs | None = None) -> Table:
    """A table has a line of column names, perhaps below a title, and then a row of cells on each line.

    Messages call it `origin`, by default its path.
    """
    with located(origin := origin or str(path)):
        text = decoded((inputs or Inputs()).read(str(path), SIZE_LIMIT))
        text = text.replace("\N{MINUS SIGN}", "-")
        separator = _separator(text)
        headings, rows = _headings_and_body(_rows(text, separator))
        if label := next((cell for cell in rows[-1].cells if _SUMMARY.fullmatch(cell)), None):
            raise ProblemError(f"line {rows[-1].line} is marked '{label}', so it is no measurement; delete it")
        return Table(origin, headings, [_fitted(row, headings[-1]) for row in rows], separator)


def without_unit(header: str) -> str:
    return _UNIT_AFTER_NAME.sub("", header)


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _rows(text: str, separator: str) -> list[Row]:
    """Those with anything in them."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cell.casefold() not in _MISSING for cell in cells):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ProblemError(f"line {line} is not CSV ({error}); is a quote left open?") from None
    return rows


def _separator(text: str) -> str:
    """The first that divides most of the lines with digits, and leaves a number on them."""
    start = "\n".join(text.split("\n", _PROBED_LINES)[:_PROBED_LINES])
    counts = {
        separator: sum(len(cells) > 1 and any(map(_is_number, cells)) for _, cells in _rows(start, separator))
        for separator in _SEPARATORS
    }
    most = max(counts.values())
    return next(separator for separator, count in counts.items() if 2 * count > most) if most else ","


def _headings_and_body(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The first line of names that data follow, and the line above if it could hold names too.

    A title has fewer cells, or no data below.
    """
    rows = [row for row in rows if not all(map(_UNIT.fullmatch, filter(None, row.cells)))]
    is_data = [any(map(_is_number, cells)) for _, cells in rows]
    if not any(is_data):
        raise ProblemError("there are no rows of numbers in it")
    width = statistics.median_high(_filled(row.cells) for row, data in zip(rows, is_data, strict=True) if data)
    candidates = []
    for k, row in enumerate(rows[:-1]):
        if _filled(row.cells) >= width and all(map(_is_number, filter(None, row.cells))):
            break
        if not is_data[k] and is_data[k + 1]:
            candidates.append(k)
    if not candidates:
        raise ProblemError(f"line {rows[is_data.index(True)].line} holds numbers; put a line of column names above it")
    start = next((k for k in candidates if _filled(rows[k].cells) >= width), candidates[-1])
    is_double = start and not is_data[start - 1] and len(rows[start - 1].cells) == len(rows[start].cells)
    return rows[start - bool(is_double) : start + 1], rows[start + 1 :]


def _fitted(row: Row, header: Row) -> Row:
    count = len(header.cells)
    if any(row.cells[count:]) or len(row.cells) < _filled(header.cells):
        raise ProblemError(
            f"line {row.line} has {len(row.cells)} cells, but the header on line {header.line} has {count}; "
            "delete it if it is a note. An empty cell needs its separator, and a decimal comma needs ';' between cells"
        )
    return Row(row.line, row.cells[:count] + [""] * (count - len(row.cells)))


def _filled(cells: list[str]) -> int:
    """How many cells there are without the empty ones at the end."""
    return max(k + 1 for k, cell in enumerate(cells) if cell)
