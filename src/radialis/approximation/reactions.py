"""The flux through a wall, as weak rows conserve it.

A network meets a wall's conditions only on the whole. Its slope there, plus the penalty on what it misses them by,
gives integrals that converge as the square of its error; the slope alone does not.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array, unit_orders
from radialis.geometry.domain import Domain
from radialis.geometry.places import find_place
from radialis.language import graph, tensors
from radialis.language.calculus import partial
from radialis.language.graph import ZERO, Expr
from radialis.problem.conditions import Conditions
from radialis.problem.equations import Equation

PENALTY = graph.parameter("the wall's penalty", 0.0, graph.EIGENVALUE)
NATURAL = 1e9  # the factor on the penalty where no condition fixes a value


def is_natural(equations: Sequence[Equation]) -> bool:
    return all(equation.order for equation in equations)


def nearness(normals: Array, halves: Array) -> Array:
    """One over a patch's half-width along each normal."""
    return np.linalg.norm(normals / halves, axis=0)


class Reactions:
    """`steepness` times `nearness` is each patch's penalty. The components `elliptic` have a second derivative."""

    def __init__(self, conditions: Sequence[Conditions], elliptic: Sequence[int], steepness: Array) -> None:
        self._conditions, self.elliptic, self.steepness = conditions, elliptic, steepness

    def penalties(self, widths: Array, owners: Array, normals: Array) -> dict[Expr, Array]:
        return {PENALTY: self.steepness[owners] * nearness(normals, widths[:, owners] / 2)}

    def applied(self, formula: Expr, domain: Domain) -> tuple[Expr, dict[Expr, Expr]]:
        """With the integrals of slopes over walls taken that way, one for each entry of [boundary].

        Also each new integrand's original, which keeps its size where a condition makes the new one cancel.
        """
        changes, originals = {}, {}
        for leaf in graph.leaves([formula], graph.MEASURE):
            measure = leaf.value
            if measure.kind not in ("integral", "mean") or measure.is_elsewhere or measure.place is None:
                continue
            part = find_place(domain, measure.place, bool(measure.side)).part
            slopes = [own for own in graph.leaves([measure.integrand], graph.FIELD) if sum(own.value.orders) == 1]
            factors = {own: partial(measure.integrand, own) for own in slopes if not own.value.rate}
            is_linear = not set(graph.leaves(list(factors.values()), graph.FIELD)) & set(slopes)
            if not (part and factors and is_linear and all(isinstance(label, int) for label in part)):
                continue
            total = ZERO
            for entry in dict.fromkeys(self._conditions[label] for label in sorted(part)):
                lifts, integrand = self._lifts(entry.equations), measure.integrand
                for slope, factor in factors.items():
                    normal = graph.normal(slope.value.orders.index(1))
                    integrand = integrand + factor * normal * lifts.get(slope.value.component, ZERO)
                originals[integrand] = measure.integrand
                labels = frozenset(label for label in part if self._conditions[label] is entry)
                total = total + graph.measure(measure._replace(kind="integral", integrand=integrand, place=labels))
            area = graph.measure(measure._replace(kind="integral", integrand=graph.ONE))
            changes[leaf] = total / area if measure.kind == "mean" else total
        return graph.substitute(formula, changes), originals

    def _lifts(self, equations: Sequence[Equation]) -> dict[int, Expr]:
        """By component, what its slope along the normal gains. Conditions that are tied solve for them together."""
        groups: list[tuple[set[int], list[Equation]]] = []
        for equation in equations:
            own = {jet.component for jet in equation.coefficients if jet.component in self.elliptic}
            tied = [group for group in groups if group[0] & own]
            groups = [group for group in groups if group not in tied]
            groups.append(
                (own.union(*(group[0] for group in tied)), [e for _, group in tied for e in group] + [equation])
            )
        found: dict[int, Expr] = {}
        penalty = PENALTY * (NATURAL if is_natural(equations) else 1.0)
        for components, members in groups:
            has_rate = any(jet.rate for equation in members for jet in equation.coefficients)
            if len(components) == len(members) <= 3 and not has_rate:
                rows = [[_weight(equation, j, penalty) for j in sorted(components)] for equation in members]
                found |= zip(sorted(components), _solved(rows, [-own.residual for own in members]), strict=True)
        return found


def _weight(equation: Equation, component: int, penalty: Expr) -> Expr:
    """By how much a condition changes as the slope gains 1, and the value gains that over the penalty."""
    terms = equation.coefficients
    total = terms.get(graph.Jet(component, (0, 0, 0)), ZERO) / penalty
    return sum((terms.get(graph.Jet(component, unit_orders(3, k)), ZERO) * graph.normal(k) for k in range(3)), total)


def _solved(rows: list[list[Expr]], sides: list[Expr]) -> list[Expr]:
    """By Cramer's rule."""

    def determinant(column: int) -> Any:
        entries = [
            [side if k == column else own for k, own in enumerate(row)] for row, side in zip(rows, sides, strict=True)
        ]
        return tensors.det(tensors.stack([tensors.stack(row) for row in entries])) if len(rows) > 1 else entries[0][0]

    return [determinant(column) / determinant(-1) for column in range(len(rows))]
