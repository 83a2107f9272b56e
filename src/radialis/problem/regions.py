"""The named shapes as parts of the domain: their materials and their interfaces."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from radialis.errors import ProblemError, located, unknown
from radialis.geometry.booleans import combine
from radialis.geometry.domain import Domain
from radialis.geometry.frame import Frame
from radialis.geometry.reading import ShapeReader
from radialis.geometry.regions import Region
from radialis.geometry.shapes import Shape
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


class Regions:
    """Gives each named shape one leaf, which is negative in what the shape has of the domain."""

    def __init__(self, reader: ShapeReader, whole: Shape, frame: Frame) -> None:
        self._reader, self._whole, self._frame = reader, whole, frame
        self._levels: dict[str, Expr] = {}

    def level(self, name: str) -> Expr:
        if name not in self._levels:
            if not (within := combine("&", self._whole, self._reader.lookup(name))).faces:
                raise ProblemError(f"the shape '{name}' has nothing of the domain in it")
            self._levels[name] = graph.region(Region(within, self._frame))
        return self._levels[name]

    def materials(self, table: Mapping[str, Any], definitions: Mapping[str, Any]) -> list[RegionValues]:
        found = []
        for name, values in table.items():
            with located(f"[regions.{name}]"):
                if not isinstance(values, Mapping):
                    raise ProblemError("this must be a table that gives defined names other values")
                values = named({"regions": values}, "regions")
                for key in values.keys() - definitions.keys():
                    raise unknown("defined name", key, definitions)
                found.append(RegionValues(name, graph.apply("<", self.level(name), graph.ZERO), values))
        return found

    def interfaces(
        self, table: Mapping[str, Any], domain: Domain, read: Callable[[str, Any], list[Equation]]
    ) -> list[Interface]:
        found = []
        for name, texts in table.items():
            with located(place := f"[interfaces] {name}"):
                middles = [face.locate(np.array([[0.47]])).points[:, 0] for face in self.level(name).value.faces]
                if all(map(domain.is_on_boundary, middles)):
                    raise ProblemError("no stretch of this shape's outline is inside the domain; see [boundary]")
                if not as_list(texts):
                    raise ProblemError("a condition is needed; leave the entry out where the fields are continuous")
            equations = tuple(equation for text in as_list(texts) for equation in read(place, text))
            found.append(Interface(name, self.level(name), equations))
        return found
