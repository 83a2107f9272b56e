"""Features that lie at some value of a field, such as a kink or a peak of a conductivity at one temperature."""

from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.features import is_missed, markers, switches_on_field
from radialis.language.graph import FIELD, Expr
from radialis.language.intervals import Bounds
from radialis.solver.equations.forms import Form
from radialis.solver.equations.iterates import Sites
from radialis.solver.joining.batches import Batch
from radialis.solver.tiling.patches import Tiling

_SEEN_BY = 0.75  # the quantile of a patch's samples that must see a peak


class Thresholds:
    """A patch takes every value between its least and its greatest, whether its samples do or not."""

    def __init__(self, form: Form) -> None:
        self._form, residuals = form, [equation.residual for equation in form.equations]
        found = markers(residuals, FIELD)
        self._markers = [own for own in found if not graph.has_slopes([own])]
        self._jumps = [own for residual in residuals for own in switches_on_field(residual)]

    def _sampled(self, formulas: list[Expr], batch: Batch) -> tuple[list[Array], dict[Expr, Array]]:
        """The formulas and their jets, shape (patch, point): inside first, then on the faces."""
        offsets, count = np.hstack([batch.layout.points, batch.layout.nodes]), len(batch.patches)
        points = (batch.centres[:, :, None] + batch.stretches[:, :, None] * offsets[:, None]).reshape(len(offsets), -1)
        sites = Sites(points, None, [patch.node for patch in batch.patches], np.arange(count).repeat(offsets.shape[1]))
        jets = self._form.iterate(graph.leaves(formulas, FIELD), sites, self._form.frame)
        values = Program(formulas)(self._form.frame.to_user(points), None, jets)
        return [own.reshape(count, -1) for own in values], {leaf: own.reshape(count, -1) for leaf, own in jets.items()}

    def mark_rough(self, batches: list[Batch]) -> None:
        """A flux's kink makes the equation jump, and samples integrate that badly."""
        for batch in batches if self._jumps else ():
            is_crossed = np.any([own.any(axis=1) & ~own.all(axis=1) for own in self._sampled(self._jumps, batch)[0]], 0)
            for number in np.flatnonzero(is_crossed).tolist():
                batch.patches[number].is_rough = True

    def expose(self, tiling: Tiling, batches: list[Batch], tol: float) -> bool:
        """Cut the patches whose samples miss a feature. Returns whether there were any."""
        if not self._markers:
            return False
        bounds, nowhere = Bounds(self._markers, self._form.frame.axes), np.zeros((tiling.linear.dimension, 1))
        sampled, highs, spans = [], [], []
        for batch in batches:
            values, jets = self._sampled(self._markers, batch)
            spans.append({leaf: (own.min(axis=1), own.max(axis=1)) for leaf, own in jets.items()})
            sampled.append(np.quantile(np.array(values)[..., : len(batch.layout.areas)], [1, _SEEN_BY], axis=2))
            highs.append([high for _, high in bounds(nowhere, nowhere, spans[-1])])
        high, count = np.hstack(highs), len(tiling.patches)
        heights = high.max(axis=1, keepdims=True)
        # A peak that one sample sees looks smooth, and its area is lost. A mere rise shows in the residual.
        ends = {leaf: np.sort(np.hstack([np.ravel(own[leaf]) for own in spans]))[[0, -1]] for leaf in spans[0]}
        is_peak = np.max(Program(self._markers)(nowhere, None, ends), axis=1, keepdims=True) < 0.1 * heights
        largest, lesser = np.concatenate(sampled, axis=2)
        seen: Any = np.where(is_peak, lesser, largest)
        is_hiding = (is_missed(seen, high, heights) & (high > 1e-3 * tol * heights)).any(axis=0)
        for patch, hides in zip((patch for batch in batches for patch in batch.patches), is_hiding, strict=True):
            if hides and max(patch.widths) > tol * tiling.linear.frame.size * 1e-3:
                tiling.split(patch, tiling.longest_axes(patch))
        return len(tiling.patches) > count
