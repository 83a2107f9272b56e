"""The modes on fixed patches, and their errors by first-order perturbation."""

from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.solver.equations.scaling import Scaling
from radialis.solver.estimate import Estimate
from radialis.solver.joining.batches import Loads, Sides, as_loads, as_vectors
from radialis.solver.joining.constraints import Constrained
from radialis.solver.joining.shifted import times_mass, with_mass
from radialis.solver.modes.arnoldi import Pairs, largest_pairs


class Mode(NamedTuple):
    """`weights` has the mode, with a root mean square of 1, and then its deviations. Errors are absolute."""

    value: complex
    changes: Array  # of the value, for each deviation
    weights: list[Array]
    sizes: Array  # for each field
    errors: Array
    estimate: Estimate
    value_shares: Array  # each patch's share of the value's error


class Pencil:
    """With d for an eigenvalue less the shift, 1/d is an eigenvalue of a product on joined loads y.

    If the equations have the eigenvalue's square too, the product acts on (y, d*y/reach).
    """

    def __init__(self, constrained: Constrained, scaling: Scaling, reach: float) -> None:
        self._constrained, self._scaling, self._reach = constrained, scaling, reach
        self._system = system = constrained.system
        self._shift, self._rates = system.linear.interior.moment.shift, system.linear.rates
        self._zeros = system.data()
        self._size = sum(load.size for load in self._zeros.loads)
        self._is_quadratic = 2 in self._rates
        constrained.solve_data(self._zeros)

    def _loads(self, vectors: Array) -> Loads:
        return as_loads(vectors, self._zeros.loads)

    def _product(self, vectors: Array) -> Array:
        first, second = vectors[:, : self._size], vectors[:, self._size :]
        terms = {1: first, 2: 2 * self._shift * first + self._reach * second if self._is_quadratic else first}
        loads = sum(as_vectors(times_mass(self._system, rate, self._loads(terms[rate]))) for rate in self._rates)
        found = -as_vectors(self._constrained.solve(self._loads(loads)).loads)  # type: ignore[arg-type]
        return np.hstack([found, first / self._reach]) if self._is_quadratic else found

    def _transposed(self, rows: Array) -> Array:
        pulled = self._constrained.pull_back(self._loads(-rows))
        terms = {rate: as_vectors(times_mass(self._system, rate, pulled, is_transposed=True)) for rate in self._rates}
        if not self._is_quadratic:
            return terms[1]
        first = terms.get(1, 0.0) + 2 * self._shift * terms[2] + rows[:, self._size :] / self._reach
        return np.hstack([first, self._reach * terms[2]])

    def solve(self, count: int, tol: float) -> Array:
        """The eigenvalues nearest the shift: `count` or a few more, or all that the patches have."""
        size, dtype = self._size * (1 + self._is_quadratic), self._system.linear.dtype
        pairs = largest_pairs(self._product, self._transposed, size, min(count, size), dtype, tol)
        is_finite = np.abs(pairs.values) > 1e-12 * np.abs(pairs.values[0])
        self._pairs = Pairs(*(part[is_finite] for part in pairs))
        return self._shift + 1 / self._pairs.values

    def modes(self, cluster: list[int], is_real: bool, tol: float) -> list[Mode]:
        """Of values that count as one. Any mixture of their modes is a mode, so they are made orthonormal."""
        inverses, rights, _ = self._pairs
        vectors, images = rights[cluster], rights[cluster] / inverses[cluster, None]  # y and d*y
        if is_real:  # the patches may have made a complex pair of a repeated value
            is_second = (inverses[cluster].imag < 0)[:, None]
            vectors, images = (np.where(is_second, own.imag, own.real) for own in (vectors, images))
        samples = self._weighted(vectors)
        mixing = np.linalg.inv(np.linalg.qr(samples.T, mode="r")).T
        peaks = (mixing @ samples) / np.maximum(self._root_areas, 1e-300)
        peaks = np.take_along_axis(peaks, np.abs(peaks * (self._root_areas > 0)).argmax(axis=1)[:, None], 1)
        mixing = mixing * (np.abs(peaks) / peaks)
        values = self._shift + 1 / inverses[cluster]
        return [
            self._mode(value, vector, image, cluster, is_real, tol)
            for value, vector, image in zip(values, mixing @ vectors, mixing @ images, strict=True)
        ]

    def _weights(self, vectors: Array) -> list[Array]:
        if np.iscomplexobj(vectors) and self._system.linear.dtype is float:
            return [a + 1j * b for a, b in zip(self._weights(vectors.real), self._weights(vectors.imag), strict=True)]
        return self._system.weights(self._loads(vectors))

    def _weighted(self, vectors: Array) -> Array:
        """Samples whose products are the means of the fields' products. A pressure does not count."""
        system = self._system
        counts = np.isfinite(system.linear.scales)[:, None]
        roots = [np.sqrt(batch.areas / system.volume)[:, None] * counts for batch in system.batches]
        self._root_areas = as_vectors([own[None] for own in roots])
        return as_vectors(system.sample(self._weights(vectors))) * self._root_areas

    def _mode(self, value: complex, vector: Array, image: Array, cluster: list[int], is_real: bool, tol: float) -> Mode:
        system, (inverses, rights, lefts), size = self._system, self._pairs, self._size
        first, squared = (
            image[None, :size],
            (2 * self._shift * image[:size] + self._reach * image[size:]) if self._is_quadratic else image,
        )
        changes = {1: first, 2: squared[None]}
        is_split = np.iscomplexobj(vector) and system.linear.dtype is float
        estimates = [
            Estimate(
                self._constrained, self._scaling, np.zeros(len(system.linear.scales)), tol, self._side(changes, part)
            )
            for part in ((np.real, np.imag) if is_split else (np.asarray,))
        ]
        deviations: Any = sum(
            unit * as_vectors(own.deviation.loads) for unit, own in zip((1, 1j), estimates, strict=False)
        )
        shares, inverse = deviations @ lefts[:, :size].T, 1 / (value - self._shift)
        is_own = np.isin(np.arange(len(inverses)), cluster)
        gains = np.where(is_own, -1, inverses / np.where(is_own, 1, inverse - inverses))
        deviations = deviations + (shares * gains) @ rights[:, :size]
        deviations = np.vstack([vector[:size], deviations.real if is_real else deviations])
        weights = self._weights(deviations)
        squares = system.average([np.abs(own) ** 2 for own in system.measured(system.sample(weights), None)])
        norms = np.add.reduceat(squares, [own[0] for own in self._scaling.fields], axis=1) ** 0.5
        parts = self._weighted(shares[:, cluster] @ rights[cluster])
        slips = np.linalg.norm(parts, axis=1) / abs(inverse) + abs(value.imag) * is_real + 2e-14 / abs(inverse)
        # Far from a normal operator, rounding alone makes false values, and left and right vectors nearly orthogonal.
        condition = float((np.linalg.norm(lefts[cluster], axis=1) * np.linalg.norm(rights[cluster], axis=1)).max())
        slips += 1e-16 * condition * abs(inverses[0] / inverse**2)
        estimate = max(estimates, key=lambda own: own.absolute_error)
        rows = lefts[cluster[0] : cluster[0] + 1] if len(cluster) == 1 else lefts[cluster].sum(axis=0, keepdims=True)
        rows = self._loads(rows.real + rows.imag if system.linear.dtype is float else rows)
        signs = (-1.0) ** np.arange(len(slips)) * (1 if is_real else 1 + 1j)  # either part may be off
        return Mode(
            value.real if is_real else value,
            slips * signs,
            weights,
            norms[0],
            norms[1:].max(axis=0),
            estimate,
            estimate.load_shares(rows),
        )

    def _side(self, changes: dict[int, Array], part: Any) -> Sides:
        return with_mass(self._system, self._zeros, {rate: self._loads(part(changes[rate])) for rate in self._rates})
