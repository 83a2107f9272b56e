"""The fields and their rates at the start of a step, in each version, wherever they are asked for."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from radialis.approximation.patchwork import Approximation, Patchwork, formula_values
from radialis.arrays import Array
from radialis.geometry.frame import Frame
from radialis.language import graph
from radialis.language.calculus import jet_of
from radialis.language.graph import Expr
from radialis.solver.equations.iterates import Iterate, Jets, NetworkIterate, Sites


class Versions:
    """Networks with weights (version, patch, neuron), each version whole, plus multiples of `others`."""

    def __init__(
        self, patchwork: Patchwork, weights: Sequence[Array], others: Sequence[tuple[float, Iterate]] = ()
    ) -> None:
        self.patchwork, self.weights, self.others = patchwork, list(weights), []  # type: ignore[var-annotated]
        for factor, other in others:
            if isinstance(other, Versions) and other.patchwork is patchwork:
                self.weights = [own + factor * more for own, more in zip(self.weights, other.weights, strict=True)]
                self.others += [(factor * inner, term) for inner, term in other.others]
            else:
                self.others.append((factor, other))
        deviations = [np.concatenate([own[:1], own[1:] - own[0]]) for own in self.weights]
        zeros = np.zeros(len(patchwork.groups[0].network.parts))
        self._networks = NetworkIterate(Approximation(patchwork, deviations, zeros, zeros), slice(None))

    def __call__(self, wanted: Sequence[Expr], sites: Sites, frame: Frame) -> Jets:
        jets = self._networks(wanted, sites, frame)
        for factor, other in self.others:
            jets = {leaf: jets[leaf] + factor * values for leaf, values in other(wanted, sites, frame).items()}
        return jets


def first_version(past: Iterate, count: int) -> Iterate:
    """The solution's start values, as a guess for `count` stages."""
    return lambda wanted, sites, frame: {
        leaf: np.repeat(own[:1], count, axis=0) for leaf, own in past(wanted, sites, frame).items()
    }


def formula_versions(
    formulas: Sequence[Expr], parameters: Mapping[Expr, Any], count: int, refuse: Callable[..., Exception]
) -> Iterate:
    """`formulas` has each component, and `parameters` may have shape (version, 1)."""

    def jets(wanted: Sequence[Expr], sites: Sites, frame: Frame) -> Jets:
        derived, found = [jet_of(formulas, leaf.value) for leaf in wanted], []
        for version in range(count if any(own.uses & graph.UNKNOWN for own in derived) else 1):
            known = {leaf: np.ravel(own)[version % np.size(own)] for leaf, own in parameters.items()}
            found.append(formula_values(derived, frame, sites.points, known))
        values: Array = np.array(found).reshape(len(found), len(wanted), sites.points.shape[1])
        if not np.isfinite(values).all():
            _, number, point = np.argwhere(~np.isfinite(values))[0]
            raise refuse(wanted[number].value.component, frame.to_user(sites.points)[:, point])
        return {leaf: np.broadcast_to(values[:, k], (count, values.shape[2])) for k, leaf in enumerate(wanted)}

    return jets
