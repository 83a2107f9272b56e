"""The unknowns as one vector of numbers, and the part that each number plays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.language import graph
from radialis.language.calculus import is_linear, is_linear_quantity, partial
from radialis.language.graph import FIELD, Expr
from radialis.problem.expansion import Expansion, Modes
from radialis.problem.statement import Problem
from radialis.problem.unknowns import Unknown, formulas_of, nodes_within

# Of a function, by the dimension and the number of axes along which it varies. Along the boundary of a plane domain
# each degree costs far more neurons than on an interval.
_DEGREES = {(1, 0): 0, (1, 1): 56, (2, 1): 32, (2, 2): 20, (3, 2): 10, (3, 3): 7}
_ALONG = np.linspace(0, 1, 33)[None]


class Variables:
    """A constant has one entry. A function has one for its level, then one for each of its other modes.

    Masks over the entries: `is_mode` has those other modes. `is_affine` has what enters every formula linearly,
    and `is_load` those of them that multiply no field, so that their sign and size are free.
    """

    def __init__(self, problem: Problem, guesses: Mapping[str, float]) -> None:
        self.unknowns = unknowns = list(problem.unknowns.values())
        self.modes = {own.name: _modes(problem, own) for own in unknowns if own.shape is not None}
        counts = [len(self.modes[own.name]) if own.name in self.modes else 1 for own in unknowns]
        self.owners = np.repeat(np.arange(len(counts)), counts)
        self.firsts = np.cumsum([0, *counts[:-1]])
        self.is_mode = ~np.isin(np.arange(len(self.owners)), self.firsts)
        self.constants = {own.name: k for own, k in zip(unknowns, self.firsts, strict=True) if own.shape is None}
        self.is_constant = np.array([own.shape is None for own in unknowns])[self.owners]
        self.is_affine, self.is_load = np.array([_roles(problem, [own]) for own in unknowns]).T[:, self.owners]
        self.has_linear_loads = _is_linear(problem)
        self.is_linear = self.has_linear_loads and _roles(problem, unknowns)[1]
        # Equal guesses would hide an interface from the solver, and a zero a whole term.
        self.start = np.zeros(len(self.owners))
        for number, own in enumerate(unknowns):
            guess = guesses.get(own.name, own.guess) or 1e-3
            self.start[self.firsts[number]] = guess * (1 + 1e-4 * (number + 2) ** 0.5)

    def name(self, entry: int) -> str:
        return self.unknowns[self.owners[entry]].name

    def entries(self, name: str) -> Array:
        """The mask of one unknown's."""
        return self.owners == [own.name for own in self.unknowns].index(name)

    def expansions(self, values: Array) -> dict[str, Expansion]:
        return {name: Expansion(modes, values[self.entries(name)]) for name, modes in self.modes.items()}

    def formulas(self, values: Array, expansions: Mapping[str, Expansion] | None = None) -> dict[str, Expr]:
        """What `Problem.with_unknowns` takes."""
        expansions = expansions or self.expansions(values)
        found = {name: graph.constant(float(values[entry])) for name, entry in self.constants.items()}
        for own in self.unknowns:
            if own.shape is not None:
                found[own.name] = own.shape + expansions[own.name].formula(self.modes[own.name].frame.dimension)
        return found

    def parameters(self, versions: Array) -> dict[Expr, Any]:
        """What an Approximation takes, from vectors (version, entry)."""
        functions = [self.expansions(values) for values in versions]
        return {
            own.leaf: versions[:, [first]] if own.shape is None else np.array([[f[own.name]] for f in functions])
            for own, first in zip(self.unknowns, self.firsts, strict=True)
        }

    def sizes(self, values: Array) -> Array:
        """Of each entry's constant or level. One that has come near zero keeps a trace of its guess."""
        return np.maximum(np.abs(values), 1e-6 * np.abs(self.start))[self.firsts][self.owners]

    def nudges(self, values: Array, naturals: Array | None) -> Array:
        """Changes that are small enough to be linear. `naturals` would change the fields by their own size."""
        sizes = self.sizes(values)
        naturals = sizes if naturals is None else np.where(np.isfinite(naturals) & (naturals > 0), naturals, sizes)
        return np.where(
            self.is_affine,
            1e-4 * np.minimum(naturals, 1e30 * sizes),
            np.clip(1e-4 * naturals, 1e-8 * sizes, 3e-4 * sizes),
        )


def _is_linear(problem: Problem) -> bool:
    """Whether the rows are linear in the fields, and those in the sources."""
    return (
        all(equation.is_linear for equation in problem.governing())
        and all(is_linear(column.formula) for column in (problem.data.columns if problem.data else ()))
        and all(is_linear_quantity(residual) for _, residual in problem.constraints)
    )


def _roles(problem: Problem, unknowns: Sequence[Unknown]) -> tuple[bool, bool]:
    """Whether they are affine together, and whether they are loads."""
    formulas = [*formulas_of(problem.governing()), *problem.evidence()]
    nodes = nodes_within(formulas)
    formulas += [node.value for node in nodes if node.op == "outside"]
    formulas += [node.value.integrand for node in nodes if node.op == "measure"]
    # They and their derivatives become leaves of a kind of their own.
    leaves = {own.leaf for own in unknowns}
    found = [node for own in unknowns for node in nodes if (own.leaf in node.args if own.shape else node is own.leaf)]
    stand_ins = {node: graph.parameter(str(k), 0.0, graph.EIGENVALUE) for k, node in enumerate(found)}
    formulas = [graph.substitute(formula, stand_ins) for formula in formulas]
    times = [node.value.time for node in nodes if node.op == "measure" and node.value.time]
    if not all(is_linear(formula, graph.EIGENVALUE) for formula in formulas) or leaves & {*nodes_within(times)}:
        return False, False
    factors = [partial(formula, leaf) for formula in formulas for leaf in stand_ins.values()]
    return True, not any(factor.uses & (FIELD | graph.OUTSIDE | graph.MEASURE) for factor in factors)


def _modes(problem: Problem, unknown: Unknown) -> Modes:
    """On the box of the domain, or of the boundary parts if only their conditions have the function."""
    domain = problem.domain

    def uses(equations: Sequence[Any]) -> bool:
        return unknown.leaf in nodes_within(formulas_of(equations))

    inner = [*problem.equations, *(e for interface in problem.interfaces for e in interface.equations)]
    faces = [f for f in domain.faces if isinstance(f.label, int) and uses(problem.conditions[f.label].equations)]
    centre, halves = domain.extent
    points = np.hstack([centre - halves, centre + halves])
    if faces and not uses(inner) and unknown.leaf not in nodes_within(problem.initial.values()):
        points = np.hstack([face.locate(_ALONG).points for face in faces])
    low, high = points.min(axis=1), points.max(axis=1)
    axes = int(np.count_nonzero(high - low > 10 * domain.frame.precision))
    if domain.dimension > 3:
        raise ProblemError(f"[unknowns] {unknown.name}: a whole function can be found in up to three dimensions")
    return Modes(domain.frame, low, high, _DEGREES[domain.dimension, axes])
