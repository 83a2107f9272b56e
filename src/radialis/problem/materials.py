"""Reading [regions] and [interfaces]."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from radialis.errors import ProblemError, located, unknown
from radialis.geometry.regions import Regions
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.language.scope import RegionValues
from radialis.problem.equations import Equation
from radialis.problem.keys import as_list, named


class Interface(NamedTuple):
    """One entry of [interfaces]. `level` is negative inside the shape, and the normal points out of it."""

    name: str
    level: Expr
    equations: tuple[Equation, ...]


def read_materials(table: Mapping[str, Any], regions: Regions, definitions: Mapping[str, Any]) -> list[RegionValues]:
    found = []
    for name, values in table.items():
        with located(f"[regions.{name}]"):
            if not isinstance(values, Mapping):
                raise ProblemError("this must be a table that gives defined names other values")
            values = named({"regions": values}, "regions")
            for key in values.keys() - definitions.keys():
                raise unknown("defined name", key, definitions)
            found.append(RegionValues(name, graph.apply("<", regions.level(name), graph.ZERO), values))
    return found


def read_interfaces(
    table: Mapping[str, Any], regions: Regions, read: Callable[[str, Any], list[Equation]]
) -> list[Interface]:
    found = []
    for name, texts in table.items():
        with located(place := f"[interfaces] {name}"):
            if not regions.level(name).value.inner_faces:
                raise ProblemError("no stretch of this shape's outline is inside the domain; see [boundary]")
            if not as_list(texts):
                raise ProblemError("a condition is needed; leave the entry out where the fields are continuous")
        equations = tuple(equation for text in as_list(texts) for equation in read(place, text))
        found.append(Interface(name, regions.level(name), equations))
    return found
