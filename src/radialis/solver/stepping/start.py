"""The state from which a span of smooth data starts, and whether it clashes with the conditions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point
from radialis.geometry.faces import Seam
from radialis.geometry.frame import Frame
from radialis.geometry.quadrature import gauss
from radialis.language import graph
from radialis.language.calculus import jet_of
from radialis.language.compiler import Program
from radialis.language.graph import ZERO, Expr, Jet
from radialis.problem.equations import Equation
from radialis.solver.equations.forms import Form
from radialis.solver.equations.gauge import operator_size
from radialis.solver.equations.iterates import Iterate, Jets, Sites
from radialis.solver.equations.jumps import find_jump
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.equations.starts import first_formulas
from radialis.solver.stepping.past import formula_versions
from radialis.solver.tiling.patches import Tiling
from radialis.solver.tiling.survey import survey

_ALONG = gauss(12)[0][None]


class Start:
    """`formulas[rate]` has each component's start value less its singular field. `has_rate` says which need one."""

    def __init__(self, linear: LinearProblem, constants: Mapping[Expr, Any]) -> None:
        self._linear, problem, self._constants = linear, linear.problem, constants
        assert problem.span is not None
        self._clock, zero, count = problem.span.clock, (0,) * linear.dimension, linear.structure.count
        orders = np.zeros(count, dtype=int)
        for jet in (jet for form in linear.forms for _, jet in form.terms):
            orders[jet.component] = max(orders[jet.component], jet.rate)
        self.has_rate = orders > 0
        self.given = {
            j: [problem.initial[Jet(j, zero, rate)] for rate in range(order)] for j, order in enumerate(orders)
        }
        guesses = first_formulas(problem) if not (linear.is_linear or self.has_rate.all()) else [ZERO] * count
        self.formulas = [
            [problem.initial.get(Jet(j, zero, rate), ZERO if rate else guesses[j]) for j in range(count)]
            for rate in range(max(orders.max(), 1))
        ]
        for rate, formulas in enumerate(self.formulas if linear.known else ()):
            formulas[:] = [
                own - part for own, part in zip(formulas, self._singular(rate, problem.span.start), strict=True)
            ]

    def iterate(self, wanted: Sequence[Expr], sites: Sites, frame: Frame) -> Jets:
        """The start values with their rates; those that are not given are taken as zero."""
        found: Jets = {leaf: np.zeros(sites.points.shape[1]) for leaf in wanted}
        for leaf in (leaf for leaf in wanted if leaf.value.rate < len(self.formulas)):
            past = self.past(self.formulas[leaf.value.rate], self._constants, 1)
            ((found[leaf],),) = past([graph.rejet(leaf, rate=0)], sites, frame).values()
        return found

    def slack(self, tol: float) -> float:
        """The error that the start values may have, in units of the first field."""
        linear = self._linear
        leaves = [graph.jet(j, (0,) * linear.dimension) for j in np.flatnonzero(self.has_rate).tolist()]
        jets = self.iterate(leaves, Sites(linear.probes), linear.frame).items()
        return max(
            (tol * np.std(own) + 1e-13 * np.abs(own).max()) / linear.scales[leaf.value.component] for leaf, own in jets
        )

    def _singular(self, rate: int, time: float) -> list[Expr]:
        known, zero = self._linear.known, (0,) * self._linear.dimension
        rates = [jet_of(known, Jet(j, zero, rate)) for j in range(len(known))]
        return [graph.substitute(own, {self._clock: graph.constant(time)}) for own in rates]

    def past(self, formulas: list[Expr], parameters: Mapping[Expr, Any], count: int) -> Iterate:
        def refuse(component: int, point: Array) -> ProblemError:
            name = self._linear.structure.names[component]
            return ProblemError(f"[initial] {name}: it is undefined at {format_point(point)}")

        return formula_versions(formulas, parameters, count, refuse)

    def switched(self, before: float, after: float) -> list[list[Expr]]:
        """By rate, what the networks must gain where point sources switch, for the fields to stay as they are."""
        if not self._linear.known:
            return []
        probe = self._linear.frame.to_user(self._linear.probes[:, :3])
        changes = []
        for rate in range(len(self.formulas)):
            old, new = self._singular(rate, before), self._singular(rate, after)
            first, second = (np.array(np.broadcast_arrays(*Program(own)(probe), probe[0])[:-1]) for own in (old, new))
            is_same = np.allclose(first, second, rtol=1e-9, atol=0)
            changes.append([ZERO if is_same else a - b for a, b in zip(old, new, strict=True)])
        return changes if any(own is not ZERO for row in changes for own in row) else []

    def survey(self, tiling: Tiling, tol: float) -> None:
        """Cut until the start values are resolved."""
        linear, zero = self._linear, (0,) * self._linear.dimension
        for formulas in self.formulas:
            if any(own.uses & graph.POSITION for own in formulas):
                equations = [Equation(graph.jet(j, zero) - own, "[initial]", "") for j, own in enumerate(formulas)]
                survey(tiling, tol, None, Form(equations, linear.domain, linear.switches.settled))
                for patch in tiling.patches.values():
                    patch.tail = patch.hidden = None

    @property
    def is_rough(self) -> bool:
        """Whether the start values jump, or are infinite somewhere."""
        domain, formulas = self._linear.domain, self.formulas[0]
        if self._linear.known and any(own is not ZERO for own in self._singular(0, self._clock.value.default)):
            return True
        lookout, (centre, halves) = domain.lookout(formulas), domain.extent
        has_poles = lookout.has_breaks and lookout.has_poles(domain.frame.to_user(centre), halves / 1.03)[0]
        return bool(has_poles or find_jump(formulas, domain) or self._linear.contacts)

    def clash(self, past: Iterate, before: float | None, after: float) -> float:
        """By how much the fields would have to change to meet the conditions, beyond what they missed `before`."""
        linear, worst = self._linear, 0.0
        wavenumbers = [1 / linear.frame.size] * linear.dimension
        for face in linear.domain.faces:
            if isinstance(face.label, Seam) or not (wall := linear.walls[face.label]):
                continue
            points, _, normals = face.locate(_ALONG)
            sites = Sites(points, normals)
            for equation, row in zip(wall.equations, wall.rows(sites), strict=True):
                leaves = graph.leaves([equation.residual], graph.FIELD)
                own = [leaf for leaf in leaves if self.has_rate[leaf.value.component]]
                if not own or any(leaf.value.rate for leaf in leaves):
                    continue
                known = dict.fromkeys(leaves, 0.0) | {leaf: v[0] for leaf, v in past(own, sites, linear.frame).items()}
                place, program = (
                    (linear.frame.to_user(points), linear.frame.vectors_to_user(normals)),
                    Program([equation.residual]),
                )
                misses = [
                    program(*place, {**known, **self._constants, self._clock: time})[0] if time is not None else 0.0
                    for time in (before, after)
                ]
                size = sum(operator_size(row[j], wavenumbers) * linear.scales[j] for j in row if self.has_rate[j])
                if before is not None or len(own) == len(leaves):
                    worst = max(worst, float(np.nanmax(np.abs(misses[1] - misses[0]) / np.maximum(size, 1e-300))))
        return worst
