"""Where a problem is set: its shape and coordinates, its materials, and the parts that conditions pick."""

import copy
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from typing import Any

from radialis.errors import ProblemError, located
from radialis.geometry.booleans import combine
from radialis.geometry.boundary import Boundary
from radialis.geometry.reading import ShapeReader
from radialis.geometry.regions import Regions
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.language.scope import RegionValues, Scope
from radialis.language.tabulated import TableReader
from radialis.language.values import as_condition
from radialis.problem.equations import refuse_misplaced
from radialis.problem.keys import HOOPS, named
from radialis.problem.materials import read_materials


class Site:
    """It can be drawn even if the rest of the problem has a mistake. `unknowns` has a stand-in for each."""

    def __init__(
        self, keys: Mapping[str, Any], definitions: Mapping[str, Any], tables: TableReader, unknowns: Mapping[str, Expr]
    ) -> None:
        self._keys, self.hoops = keys, HOOPS[keys.get("coordinates", "cartesian")]
        reader = ShapeReader(named(keys, "shapes"), definitions, tables, unknowns)
        with located("domain", keys["domain"]):
            shape = reader.read(keys["domain"])
        for name in [name for name in reader.named if name not in reader.built]:
            if (other := reader.lookup(name)).dimension == shape.dimension:
                shape = combine("name", shape, other)
        with located("domain", keys["domain"]):
            self._boundary = Boundary(shape, tables.inputs.pose)
        self.frame, self.axes = self._boundary.frame, _axes(shape.dimension, self.hoops)
        self.regions = Regions(reader.built, shape, self.frame)
        self.materials: list[RegionValues] = []

    def read_materials(self, definitions: Mapping[str, Any]) -> None:
        self.materials = read_materials(named(self._keys, "regions"), self.regions, definitions)

    def check_coordinates(self) -> None:
        if self.hoops == 1 and self.frame.dimension > 2:
            raise ProblemError("coordinates: axisymmetric coordinates need a shape in r and z as the domain")
        if self.hoops == 2 and self.frame.dimension > 1:
            raise ProblemError("coordinates: spherical coordinates need an interval of r as the domain")

    def with_parts(self, scope: Scope, is_strict: bool = True) -> Boundary:
        """A new boundary with [parts] picked on it. Unless `is_strict`, those with a mistake are passed over."""
        boundary = copy.copy(self._boundary)
        boundary.faces, boundary.picked = list(boundary.faces), []
        for name, text in named(self._keys, "parts").items():
            with nullcontext() if is_strict else suppress(ProblemError):
                self._pick(boundary, scope, name, text)
        return boundary

    def _pick(self, boundary: Boundary, scope: Scope, name: str, text: Any) -> None:
        with located(f"[parts] {name}", text):
            if name in named(self._keys, "shapes"):
                raise ProblemError("this is already the name of a shape")
            condition = as_condition(scope.formula(text))
            refuse_misplaced(condition)
            if condition.uses & (graph.FIELD | graph.MEASURE):
                raise ProblemError("a part is picked by coordinates and the normal, not by a field")
            if condition.uses & graph.UNKNOWN:
                raise ProblemError("an unknown cannot set the ends of a part")
            if condition.uses & graph.PARAMETERS:
                raise ProblemError("a part cannot change with the time or the eigenvalue")
            boundary.pick(name, condition)


def _axes(dimension: int, hoops: int) -> tuple[str, ...]:
    if dimension > 3:
        return tuple(f"x{axis + 1}" for axis in range(dimension))
    return (("r", "z") if hoops else ("x", "y", "z"))[:dimension]
