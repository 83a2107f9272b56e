"""The loss I = |interior residuals|^2 / 2 + penalty |other residuals|^2 / 2, and its derivatives."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from radialis.arrays import Array, Orders
from radialis.language.graph import Jet
from radialis.network.trainable import Trace, Trainable
from radialis.solver.equations.residuals import Jets, Rows, Site, Term


class Misfits(Rows):
    """One component less its given values."""

    place, is_interior = "values", True

    def __init__(self, site: Site, values: Array, component: int) -> None:
        self.sites, self._values, self._jet = [site], values, site.jets[component]

    def linearised(self, jets: Jets) -> tuple[Array, list[Term]]:
        return jets[self.sites[0]][self._jet] - self._values, [Term(self.sites[0], {self._jet: 1.0})]


class Loss:
    """Rows at fixed points. Each has a factor in `scales`, which takes the units out of its equation."""

    def __init__(self, rows: Sequence[Rows], scales: Sequence[float], penalty: float, is_linear: bool) -> None:
        self.rows, self.penalty, self.is_linear = rows, penalty, is_linear
        self.factors = [
            scale * (1 if own.is_interior else penalty**0.5) for own, scale in zip(rows, scales, strict=True)
        ]
        self.sites = list(dict.fromkeys(site for own in rows for site in own.sites))
        self.point_count = sum(site.points.shape[1] for site in self.sites)

    @classmethod
    def of_values(cls, points: Array, values: Array) -> "Loss":
        """The misfit to `values` (component, point)."""
        site = Site(points, (Jet(component, (0,) * len(points)) for component in range(len(values))))
        rows = [Misfits(site, own, component) for component, own in enumerate(values)]
        return cls(rows, [1.0] * len(rows), 1.0, is_linear=True)


class Evaluation:
    """A network on a loss. Its weights have shape (feature, component); flat ones go component by component."""

    basis: Any = None  # once the weights are solved for: a Basis of the changes that they can make

    def __init__(self, loss: Loss, network: Trainable, traces: Mapping[Site, Trace] | None = None) -> None:
        self.loss, self.network = loss, network
        self._traces = traces or {
            site: network.trace(site.points, list(dict.fromkeys(jet.orders for jet in site.jets)))
            for site in loss.sites
        }

    @property
    def flat_weights(self) -> Array:
        return self.network.weights.T.ravel()

    def with_weights(self, flat: Array) -> "Evaluation":
        weights = flat.reshape(self.network.weights.shape[::-1]).T
        return Evaluation(self.loss, self.network.with_weights(weights), self._traces)

    @cached_property
    def blocks(self) -> list[tuple[Array, list[Term]]]:
        """The residuals and terms of each Rows, before their factors."""
        weights = self.network.weights
        jets = {
            site: {jet: weights[:, jet.component] @ trace.features[jet.orders] for jet in site.jets}
            for site, trace in self._traces.items()
        }
        return [rows.linearised(jets) for rows in self.loss.rows]

    @cached_property
    def residuals(self) -> Array:
        return np.concatenate([f * values for f, (values, _) in zip(self.loss.factors, self.blocks, strict=True)])

    @cached_property
    def value(self) -> float:
        value = float(self.residuals @ self.residuals) / 2
        return np.inf if np.isnan(value) else value

    @property
    def norms(self) -> tuple[float, float]:
        """The root mean squares of the interior residuals and of the others, without the penalty."""
        count = sum(
            len(values) for rows, (values, _) in zip(self.loss.rows, self.blocks, strict=True) if rows.is_interior
        )
        inside, others = self.residuals[:count], self.residuals[count:]  # the interior rows come first
        return (inside @ inside / count) ** 0.5, (others @ others / max(len(others), 1) / self.loss.penalty) ** 0.5

    def _terms(self) -> Iterator[tuple[slice, float, Term]]:
        ends = accumulate(len(values) for values, _ in self.blocks)
        for end, factor, (values, terms) in zip(ends, self.loss.factors, self.blocks, strict=True):
            yield from ((slice(end - len(values), end), factor, term) for term in terms)

    @cached_property
    def weight_jacobian(self) -> Array:
        """Shape (residual, flat weight): the paper's M stacked on sqrt(penalty) N."""
        rows = np.zeros((*self.network.weights.shape[::-1], len(self.residuals)))
        for span, factor, (site, coefficients, is_summed) in self._terms():
            for (component, orders, _), coefficient in coefficients.items():
                part = factor * coefficient * self._traces[site].features[orders]
                rows[component, :, span] += part.sum(axis=1, keepdims=True) if is_summed else part
        return rows.reshape(-1, len(self.residuals)).T

    @cached_property
    def shape_jacobian(self) -> Array:
        """Shape (residual, shape), with the weights held."""
        rows = np.zeros((len(self.network.shapes), len(self.residuals)))
        for span, factor, term in self._terms():
            rows[:, span] += self._shape_rows(term, factor, term.is_summed)
        return rows.T

    @cached_property
    def shape_gradient(self) -> Array:
        gradient = np.zeros(len(self.network.shapes))
        for span, factor, term in self._terms():
            gradient += self._shape_rows(term, factor * self.residuals[span], True)[:, 0]
        return gradient

    def _shape_rows(self, term: Term, factor: Any, is_summed: bool) -> Array:
        pulls: dict[Orders, Array] = {}
        for (component, orders, _), coefficient in term.coefficients.items():
            pull = self.network.weights[:, component, None] * (factor * coefficient)
            pulls[orders] = pulls[orders] + pull if orders in pulls else pull
        return self._traces[term.site].shape_rows(pulls, is_summed)
