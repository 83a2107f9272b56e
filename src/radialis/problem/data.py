"""Reading [data]: a table of readings, and their noise."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point, located, printable, unknown
from radialis.geometry.domain import Domain
from radialis.language import graph, tensors
from radialis.language.graph import Expr
from radialis.language.scope import Scope
from radialis.language.tensors import Value
from radialis.problem.evolution import Span
from radialis.problem.keys import as_list
from radialis.tables import Table, read_table, without_unit

_KEYS = ("file", "noise", "ignore")
_LABEL = re.compile(r"#|(id|index|no|nr|number|row|sensor|probe|unnamed)\b.*|.*[ _]id", re.IGNORECASE)


class Column(NamedTuple):
    """The readings of one scalar formula. `rows` says at which of the data's points they were taken."""

    name: str
    formula: Expr
    rows: Array
    values: Array
    noise: float | None


class Data(NamedTuple):
    points: Array  # (axis, row), in the domain's frame
    times: Array | None
    lines: Array
    columns: list[Column]

    @property
    def count(self) -> int:  # type: ignore[override]
        return sum(len(column.rows) for column in self.columns)

    @property
    def has_noise(self) -> bool:
        return self.columns[0].noise is not None

    @property
    def spread(self) -> float:
        """The root mean square of the readings about their columns' means, in units of their noise."""
        squares = [len(own.rows) * own.values.var() / (own.noise or 1.0) ** 2 for own in self.columns]
        return float((sum(squares) / self.count) ** 0.5) or 1e-300


def read_data(entry: Mapping[str, Any], domain: Domain, span: Span | None, scope: Scope, fields: Sequence[str]) -> Data:
    with located("[data]"):
        for key in entry.keys() - set(_KEYS):
            raise unknown("key", key, _KEYS)
        if not isinstance(file := entry.get("file"), str):
            raise ProblemError('it needs the name of a CSV table in quotes, as in file = "readings.csv"')
        places = [*scope.axes, *["t"] * bool(span)]
        table = read_table(file, printable(file), scope.tables.inputs).headed_by([*places, *fields])
        headers = _headers(table, as_list(entry.get("ignore", [])), places, [*fields, *scope.definitions])
        readings = {name: table.column(header) for name, header in headers.items() if name not in places}
        coordinates = {name: table.column(headers[name]) for name in places if name in headers}
    with located(f"[data]: {table.origin}"):
        for axis in (axis for axis in scope.axes if axis not in headers):
            raise ProblemError(f"it has no column '{axis}' for the coordinate; its columns are {_listed(table)}")
        formulas = {name: _measured(name, headers[name], scope.formula) for name in readings}
        if not readings:
            raise ProblemError(f"no column has readings of {' or '.join(fields)}; its columns are {_listed(table)}")
        is_read = np.any([~np.isnan(own) for own in readings.values()], axis=0)
        coordinates = {name: own[is_read] for name, own in coordinates.items()}
        points = _placed(coordinates, table.lines[is_read], scope.axes, domain, span)
    with located("[data] noise"):
        noises = _noises(entry.get("noise"), list(readings), scope)
    columns = []
    for name, values in readings.items():
        rows = np.flatnonzero(~np.isnan(values[is_read]))
        columns.append(Column(name, formulas[name], rows, values[is_read][rows], noises[name]))
    return Data(points, coordinates.get("t") if span else None, table.lines[is_read], columns)


def _listed(table: Table) -> str:
    return printable(", ".join(filter(None, table.names)))


def _headers(table: Table, ignored: list[Any], places: list[str], names: list[str]) -> dict[str, str]:
    """The columns that are to be read, by what they hold. Units and letter case in a header do not matter."""
    skipped = {table.names[table.find(str(own))] for own in ignored}
    known, numeric = places + names, table.numeric_names()
    found: dict[str, str] = {}
    for header in (own for own in table.names if own and own not in skipped):
        bare = without_unit(header)
        stem, index = re.fullmatch(r"(.*?)(\[[\d, ]+\])?", re.sub(r"(?<=\])\s*[(\[].*", "", header), re.S).groups("")  # type: ignore[union-attr]
        stem = stem.strip() if index else bare
        alike = [name for name in known if name == stem] or [n for n in known if n.casefold() == stem.casefold()]
        name = alike[0] + index if alike else header
        if header not in numeric and (not alike or _is_empty(table, header)):
            continue
        if not alike and _LABEL.fullmatch(header):
            continue
        if name in found:
            raise ProblemError(
                f"{table.origin}: the columns '{found[name]}' and '{header}' both give {name}; rename one"
            )
        found[name] = header
    return found


def _is_empty(table: Table, header: str) -> bool:
    return bool(np.isnan(table.column(header)).all())


def _measured(name: str, header: str, read: Callable[[Any], Value]) -> Expr:
    """What a column holds: a field, a defined name or any other real formula of the fields."""
    advice = f'To leave the column out, add ignore = ["{printable(header)}"]'
    with located(f"column '{printable(header)}'"):
        try:
            formula = read(name)
        except ProblemError as error:
            raise ProblemError(f"{str(error).rstrip('.')}{'.' * (not str(error).endswith('?'))} {advice}") from None
        if tensors.shape_of(formula):
            raise ProblemError(f"this is {tensors.describe(formula)}; give each component a column, as in {name}[0]")
        if formula.uses & graph.COMPLEX:
            raise ProblemError(f"this is complex; call the columns real({name}), imag({name}) or abs({name})")
        if formula.uses & (graph.NORMAL | graph.MEASURE | graph.OUTSIDE | graph.DELTA):
            raise ProblemError("a reading is a formula of the fields at its own point, with no normal and no integral")
        if not formula.uses & (graph.FIELD | graph.UNKNOWN):
            raise ProblemError(f"this depends on no field, so it is no reading. {advice}")
    return formula


def _placed(
    coordinates: dict[str, Array], lines: Array, axes: Sequence[str], domain: Domain, span: Span | None
) -> Array:
    for name, values in coordinates.items():
        for line in lines[np.isnan(values)][:1]:
            raise ProblemError(f"line {line} has a reading, but nothing in column '{name}'")
    given = np.array([coordinates[axis] for axis in axes])
    points = domain.frame.to_local(given)
    if len(outside := np.flatnonzero(~domain.contains(points))):
        raise ProblemError(
            f"line {lines[outside[0]]}: the point {format_point(given[:, outside[0]])} is outside the domain"
            + f", as are {len(outside) - 1} more" * (len(outside) > 1)
        )
    if span and "t" in coordinates:
        for row in (coordinates["t"].argmin(), coordinates["t"].argmax()):
            with located(f"line {lines[row]}"):
                span.check(coordinates["t"][row])
    return points


def _noises(entry: Any, names: list[str], scope: Scope) -> dict[str, float | None]:
    if entry is None:
        return dict.fromkeys(names)
    if not isinstance(entry, Mapping):
        return dict.fromkeys(names, _positive(entry, scope))
    keys = {name: name if name in entry else name.partition("[")[0] for name in names}
    for key in entry.keys() - set(keys.values()):
        raise unknown("column", str(key), names)
    for name in (name for name, key in keys.items() if key not in entry):
        raise ProblemError(f"that of {name} is missing")
    return {name: _positive(entry[key], scope) for name, key in keys.items()}


def _positive(entry: Any, scope: Scope) -> float:
    if isinstance(value := scope.constant(entry), complex) or not value > 0:
        raise ProblemError(f"this must be a standard deviation above 0, not {entry!r}")
    return float(value)
