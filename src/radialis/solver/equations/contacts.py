"""The conditions of [interfaces], as the traces that the two sides share in place of the fields themselves."""

from collections.abc import Callable
from typing import Any

import numpy as np

from radialis.arrays import Array, Row
from radialis.errors import ProblemError, format_point, located
from radialis.geometry.domain import Domain
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.problem.equations import Equation
from radialis.problem.materials import Interface
from radialis.solver.equations.forms import Form
from radialis.solver.equations.iterates import Iterate, Jets, Sites
from radialis.solver.equations.structure import Channel, Structure

STEP = 8  # roundings from a seam to a point that is surely on one side


class Contact(Form):
    """An interface's conditions. Components and coordinates outside the region are numbered after those inside.

    Its sites lie on the interface, with normals out of the region. `channels` numbers the traces that it replaces.
    """

    _may_recentre = False

    def __init__(
        self, interface: Interface, structure: Structure, domain: Domain, shifted: Callable[[Expr], Expr]
    ) -> None:
        """`shifted` turns a formula of the fields into one of what the networks fit."""
        self._shifted = shifted
        self.level, self._count, self._dimension = interface.level, structure.count, domain.dimension
        self._regions: dict[tuple[Expr, int], Expr] = {}
        equations = [Equation(self._two_sided(e.residual), e.place, e.text) for e in interface.equations]
        super().__init__(equations, domain)
        tied = sorted({jet.component for _, jet in self.terms if not any(jet.orders)})
        self.components = [component - self._count for component in tied if component >= self._count]
        with located(equations[0].place, equations[0].text):
            if not self.components or not any(jet.component < self._count for _, jet in self.terms):
                raise ProblemError("it must tie the value outside to the inside, as jump(T) or outside(T) does")
            if len(self.components) != len(equations):
                names = ", ".join(structure.names[component] for component in self.components)
                raise ProblemError(f"it replaces the continuity of {names}, so it needs {len(self.components)} "
                                   f"conditions, not {len(equations)}")  # fmt: skip
            for component in self.components:
                if not {Channel(component), Channel(component, is_mixed=True)} & set(structure.channels):
                    raise ProblemError(f"{structure.names[component]} has no equation of second order")
        self.channels = [[own.component for own in structure.channels].index(j) for j in self.components]

    def _two_sided(self, formula: Expr, side: int = 0) -> Expr:
        def rule(node: Expr) -> Expr:
            if node.op == "outside":
                return self._two_sided(node.value, 1)
            if node.op == "jet":
                return graph.rejet(node, component=node.value.component + side * self._count)
            if node.op == "region":
                axes = slice(side * self._dimension, (side + 1) * self._dimension)
                return self._regions.setdefault((node, side), graph.region(lambda points: node.value(points[axes])))
            return graph.coordinate(node.value + side * self._dimension) if node.op == "coordinate" else node

        return graph.rewrite(self._shifted(formula), rule)

    def _sides(self, sites: Sites) -> list[Sites]:
        step = STEP * self.frame.rounding * sites.normals
        return [Sites(sites.points - step, sites.normals), Sites(sites.points + step, -sites.normals)]

    def arguments(self, sites: Sites) -> tuple[Array, Any]:
        points = np.concatenate([self.frame.to_user(side.points) for side in self._sides(sites)])
        return points, self.frame.vectors_to_user(sites.normals)

    def _known(self, field: Iterate, wanted: list[Expr], sites: Sites) -> Jets:
        jets: Jets = {}
        for number, side in enumerate(self._sides(sites)):
            own = {
                leaf: graph.rejet(leaf, component=leaf.value.component % self._count)
                for leaf in wanted
                if leaf.value.component // self._count == number
            }
            found = field(list(own.values()), side, self.frame)
            jets |= {leaf: found[plain] for leaf, plain in own.items()}
        return jets

    def crossings(self, sites: Sites) -> Array:
        """For points on seams: 1 where the normal leaves the region, -1 where it enters, else 0."""
        near, far = self._sides(sites)
        inside, beyond = (self.level.value(self.frame.to_user(side.points)) for side in (near, far))
        signs = (beyond - inside) / 2
        if signs.any():  # a periodic seam has no domain beyond it
            signs *= self._domain.contains(sites.points + 3 * self.frame.precision * sites.normals)
        return signs

    def traces(self, sites: Sites, signs: Array) -> tuple[list[Row], Array]:
        """The conditions solved for the values outside: each side's operators, and the matrix that did it.

        The matrix has shape (channel, condition, point), and is zero outside, where no source is taken.
        """
        rows, zero, count = self.rows(sites), (0,) * self._dimension, len(signs)
        values = [
            [row.get(j + self._count, {}).get(zero, 0.0) + np.zeros(count) for j in self.components] for row in rows
        ]
        matrix = np.moveaxis(np.array(values), -1, 0)
        sizes = np.abs(matrix).max(axis=2).prod(axis=1)
        if (is_loose := ~(np.abs(np.linalg.det(matrix)) > 1e-12 * sizes)).any():
            place = format_point(self.frame.to_user(sites.points)[:, is_loose.argmax()])
            raise self.refusal(f"near {place} it does not tie every value outside to the inside")
        inverse = np.moveaxis(np.linalg.inv(matrix), 0, -1)
        traces: list[Row] = [{} for _ in rows]
        for trace, shares in zip(traces, inverse, strict=True):
            for row, share in zip(rows, shares, strict=True):
                for component, operator in row.items():
                    factor = share * (signs < 0) if component >= self._count else -share * (signs > 0)
                    own = trace.setdefault(component % self._count, {})
                    for orders, coefficient in operator.items():
                        own[orders] = own.get(orders, 0.0) + factor * coefficient
        return traces, inverse * (signs > 0)
