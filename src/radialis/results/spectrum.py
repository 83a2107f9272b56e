"""The modes of an eigenvalue problem, and the numbers that are taken from them."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from radialis.approximation.patchwork import Approximation, Patchwork
from radialis.approximation.quantities import Quantity, Reading
from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.language import graph
from radialis.language.graph import ZERO, Expr, Measure


class Spectrum:
    """`values` has each eigenvalue's versions, and `scales` what its error is judged against."""

    def __init__(self, leaf: Expr, components: Sequence[Expr], tol: float) -> None:
        """Each mode is scaled so that `components` together have a root mean square of 1."""
        self._leaf, self._tol = leaf, tol
        square = sum((graph.apply("real", own * graph.apply("conj", own)) for own in components), ZERO)
        self._mean_square = graph.measure(Measure("mean", square, None))
        self.scaled: set[int] = set()  # the modes that have been
        self.values: list[Array] = []
        self.scales: list[float] = []
        self._modes: list[Approximation] = []

    def add(self, versions: Array, scale: float, patchwork: Patchwork, weights: Sequence[Array], sizes: Array) -> None:
        mode = Approximation(patchwork, weights, np.zeros(len(sizes)), sizes)
        mode.parameters, mode.series = {self._leaf: versions[:, None]}, self
        self.values.append(versions)
        self.scales.append(scale)
        self._modes.append(mode)

    def at(self, mode: int) -> Approximation:
        if not isinstance(mode, Integral) or not 0 < mode <= len(self._modes):
            raise ProblemError(f"there is no mode {mode!r}; they are counted from 1 to {len(self._modes)}")
        found = self._modes[mode - 1]
        if mode not in self.scaled:  # the solver's own sums are rough on curved patches
            factors = Quantity(found, self._mean_square, 0.1 * self._tol).versions.real ** -0.5
            found.weights = [own * factors[:, None, None] for own in found.weights]
            self.scaled.add(mode)
        return found

    def read(self, measure: Measure, here: Approximation, accuracy: float) -> Reading:
        assert measure.mode is not None
        if measure.kind == "eigenvalue" and 0 < measure.mode <= len(self.values):
            return Reading(self.values[measure.mode - 1], 0.0, self.scales[measure.mode - 1], 0.0)
        return Quantity(self.at(measure.mode), graph.measure(measure._replace(mode=None)), accuracy).as_reading()
