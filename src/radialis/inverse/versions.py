"""A steady solution whose deviations can be mixed from its errors and its sensitivities."""

import copy
from collections.abc import Mapping, Sequence

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.inverse.variables import Variables
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.solver.defects import DEVIATIONS


class Versions:
    """What can be mixed: the solution's own deviations, each entry's sensitivity, then the errors of some of those."""

    def __init__(
        self,
        variables: Variables,
        values: Array,
        base: Approximation,
        more: Sequence[Array],
        known: Mapping[int, Sequence[Expr]],
    ) -> None:
        """`more` has the weights of the last two kinds, and `known` the slopes of the singular fields by entry."""
        self._variables, self._values, self._base = variables, values, base
        self._weights = [np.concatenate([own[1:], added]) for own, added in zip(base.weights, more, strict=True)]
        self._entries = slice(DEVIATIONS, DEVIATIONS + len(values))
        self._amounts = {k: graph.parameter(f"change {k}", 0.0, graph.UNKNOWN) for k in known if base.known}
        self._known = [
            sum((amount * known[entry][component] for entry, amount in self._amounts.items()), own)
            for component, own in enumerate(base.known)
        ]

    def __len__(self) -> int:
        return len(self._weights[0])

    def __call__(self, own: Array, changes: Array) -> Approximation:
        """As `Trial.mixed`."""
        return self.mixed(np.hstack([own, changes]))

    def mixed(self, shares: Array) -> Approximation:
        """Each row of `shares` makes a deviation. Columns left off at the end are zero."""
        found, changes = copy.copy(self._base), np.vstack([0 * self._values, shares[:, self._entries]])
        found.weights = [
            np.concatenate([first[:1], np.tensordot(shares, rest[: shares.shape[1]], 1)])
            for first, rest in zip(self._base.weights, self._weights, strict=True)
        ]
        found.parameters = self._variables.parameters(self._values + changes)
        found.parameters |= {leaf: changes[:, [entry]] for entry, leaf in self._amounts.items()}
        found.known = self._known
        return found

    def subtract(self, weights: Sequence[Array]) -> None:
        """From the sensitivities."""
        for own, part in zip(self._weights, weights, strict=True):
            own[self._entries] -= part
