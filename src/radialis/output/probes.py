"""Formulas on one time or mode of a solution, at points whose patches are known."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from radialis.approximation.quantities import Quantity
from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.language import graph, tensors
from radialis.language.graph import Expr
from radialis.language.table_ranges import check_tables
from radialis.results.solution import Solution


class Probe:
    """Points are in the domain's frame, with shape (axis, point)."""

    def __init__(self, solution: Solution, t: float | None = None, mode: int | None = None) -> None:
        self.problem, self._solution, self._whole = solution.problem, solution, solution.taken(t, mode)
        self._plain, self.patchwork = self._whole.without_deviations(), self._whole.patchwork
        self.domain, self.frame = self.patchwork.domain, self._whole.frame
        self.has_errors = len(self._whole.weights[0]) > 1  # a trained network has no deviations
        self._measures: dict[Expr, Any] = {}

    def is_complex(self, formulas: Sequence[Expr]) -> bool:
        """The weights have a say, since a real problem may have complex modes."""
        values = self._plain.evaluate(
            formulas, np.zeros((self.frame.dimension, 0)), np.zeros(0, int), None, self._known(formulas)
        )
        return any(map(np.iscomplexobj, values))

    def values(self, formulas: Sequence[Expr], points: Array, owners: Array) -> Array:
        """Shape (formula, point)."""
        known = self._known(formulas)
        check_tables(formulas, lambda own: self._whole.evaluate(own, points, owners, None, known), self._solution.tol)
        return np.concatenate(self._plain.evaluate(formulas, points, owners, None, known))

    def errors(self, formulas: Sequence[Expr], points: Array, owners: Array) -> Array:
        """The most that a deviation changes the formulas at each point, in their own units."""
        if not self.has_errors:
            raise ProblemError("this solution has no estimate of its error from place to place")
        versions = np.array(self._whole.evaluate(formulas, points, owners, None, self._known(formulas)))
        with np.errstate(invalid="ignore"):  # at a point source
            errors = np.linalg.norm(versions[:, 1:] - versions[:, :1], axis=0).max(axis=0)
        sizes = np.linalg.norm(versions[:, 0], axis=0)
        return errors + self._whole.unseen * sizes[np.isfinite(sizes)].max(initial=0)

    def is_tame(self, formulas: Sequence[Expr], points: Array, share: float) -> Array:
        """False within this share of the domain's size of the points where a field in the formulas is infinite."""
        used = {leaf.value.component for leaf in graph.leaves(formulas, graph.FIELD)}
        found, points = np.ones(points.shape[1], bool), self.frame.to_user(points)
        for field, point, radius in self._solution.left_out:
            if any(leaf.value.component in used for leaf in tensors.components(self.problem.fields[field])):
                found &= np.linalg.norm(points.T - point, axis=1) > max(radius, share * self.frame.size)
        return found

    def _known(self, formulas: Sequence[Expr]) -> dict[Expr, Any]:
        for leaf in set(graph.leaves(formulas, graph.MEASURE)) - self._measures.keys():
            self._measures[leaf] = Quantity(self._whole, leaf, self._solution.tol).value
        return self._measures
