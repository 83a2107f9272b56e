"""Giving patches their factorisations, and grouping them so that arrays span many patches."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from radialis.approximation.patchwork import Group
from radialis.arrays import Array
from radialis.geometry.curves import Traced
from radialis.geometry.faces import Seam
from radialis.geometry.pieces import Box
from radialis.solver.fit import Fit
from radialis.solver.forms import Form
from radialis.solver.layout import Layout, ShapedLayout, unit_layout
from radialis.solver.linear import LinearProblem
from radialis.solver.neurons import Neurons, uses_ring
from radialis.solver.patches import Patch
from radialis.solver.pointwise import PointwiseRows, Source

_MOST = 400  # patches whose rows are built at a time


class Batch:
    """Patches with one layout. Those that share a factorisation follow each other."""

    def __init__(self, layout: Layout, patches: list[Patch]) -> None:
        sharing: dict[Any, list[Patch]] = defaultdict(list)
        for patch in patches:
            sharing[patch.fit].append(patch)
        self.layout, self.fits = layout, list(sharing)
        self.patches = [patch for members in sharing.values() for patch in members]
        counts = [len(members) for members in sharing.values()]
        self._stops = np.cumsum([0, *counts]).tolist()
        self.fit_numbers = np.repeat(np.arange(len(counts)), counts)
        self.centres, self.stretches = _placements(layout, self.patches)
        self.areas = self.stretches.prod(axis=0)[:, None] * layout.areas  # (patch, point)
        self.has_ports = hasattr(self.fits[0], "stiffness")
        if self.has_ports:
            factors = np.array([patch.factor for patch in self.patches])
            self.conductances = np.array([fit.conductance for fit in self.fits])[self.fit_numbers] * factors[:, None]

    @property
    def group(self) -> Group:
        return Group(self.layout.network, [patch.node for patch in self.patches], self.centres, self.stretches)

    def each(self, action: Callable[[Fit, Array], Array], values: Array) -> Array:
        """Apply each patch's own map to `values` with shape (side, patch, entry)."""
        sides = len(values)
        by_patch = np.ascontiguousarray(values.swapaxes(0, 1)).reshape(values.shape[1] * sides, values.shape[2])
        spans = zip(self.fits, self._stops, self._stops[1:], strict=False)
        results = [action(fit, by_patch[start * sides : end * sides]) for fit, start, end in spans]
        return (
            (np.concatenate(results) if len(results) > 1 else results[0])
            .reshape(values.shape[1], sides, -1)
            .swapaxes(0, 1)
        )


def _placements(layout: Layout, patches: list[Patch]) -> tuple[Array, Array]:
    low, high = np.array([(patch.piece.low, patch.piece.high) for patch in patches]).transpose(1, 2, 0)
    return (low + high) / 2, (high - low) / 2 if layout.is_unit else np.ones(low.shape)


def _rotated(patches: list[Patch], sides: Array) -> Iterator[tuple[Patch, Array, Array]]:
    """Each patch with the load and the misfit of its right side."""
    sharing: dict[Any, list[int]] = defaultdict(list)
    for index, patch in enumerate(patches):
        sharing[patch.fit].append(index)
    for fit, members in sharing.items():
        yield from zip((patches[index] for index in members), *fit.rotate(sides[members]), strict=True)


class Fitter:
    """Keeps what one round of refinement can hand to the next."""

    def __init__(self, linear: LinearProblem) -> None:
        self._linear = linear
        self._layouts: dict[Any, Layout] = {}
        self._fits: dict[Any, Fit] = {}
        self._rows: list[tuple[PointwiseRows, list[Patch]]] = []  # of the patches that were last built
        self.is_definite = True

    def batches(self, patches: Iterable[Patch], level: complex) -> list[Batch]:
        """Factorise and load the patches that are new. The load is for the field less `level`."""
        fresh, every = defaultdict(list), defaultdict(list)
        self._rows.clear()
        for patch in patches:
            patch.layout = patch.layout or self._layout(patch)
            key = patch.layout, any(isinstance(label, Seam) for label in patch.piece.labels)
            every[key].append(patch)
            if patch.fit is None:
                fresh[key].append(patch)
        for (layout, _), members in fresh.items():
            for start in range(0, len(members), _MOST):
                self._prepare(layout, members[start : start + _MOST], level)
        return [Batch(layout, members) for (layout, _), members in every.items()]

    def loads(self, batches: list[Batch], source: Source) -> list[Array]:
        """The loads of other right sides, when all the patches were built in the last round."""
        found = {patch: load for rows, own in self._rows for patch, load, _ in _rotated(own, rows.right_sides(source))}
        return [np.array([[found[patch] for patch in batch.patches]]) for batch in batches]

    def _prepare(self, layout: Layout, patches: list[Patch], level: complex) -> None:
        rows = PointwiseRows(
            self._linear, layout, *_placements(layout, patches), [patch.piece.labels for patch in patches]
        )
        self.is_definite &= rows.is_definite
        fits, factors = rows.fits(self._fits)
        for patch, fit, factor in zip(patches, fits, factors, strict=True):
            patch.fit, patch.factor = fit, factor
        sides = rows.right_sides(Form.source, level)
        for patch, load, misfit in _rotated(patches, sides):
            patch.load, patch.misfit = load, misfit
            if patch.is_rough and patch.corners:
                patch.unseen = sum(rows.unseen_flux(sides, corner.point) for corner in patch.infinite_corners)
        self._rows.append((rows, patches))

    def _layout(self, patch: Patch) -> Layout:
        linear, piece = self._linear, patch.piece
        if isinstance(piece, Box) and not (patch.corners or patch.holes or uses_ring(linear, piece, [])):
            return unit_layout(linear.dimension, patch.degree, linear.phase(patch.widths) > 0.4 * patch.degree)
        key = self._likeness(patch)
        if key is None or key not in self._layouts:
            neurons = Neurons(linear, piece, patch.degree, patch.corners, patch.holes)
            self._layouts[key] = ShapedLayout(piece, neurons, patch.degree)
        return self._layouts[key]

    def _likeness(self, patch: Patch) -> Any:
        """A key that is equal for patches that are translates of each other, with the same conditions."""
        piece = patch.piece
        if patch.corners or not self._linear.interior.is_constant:
            return None
        walls = tuple(Seam if isinstance(label, Seam) else self._linear.walls[label] for label in piece.labels)
        low, points = complex(*piece.low), [complex(*piece.high)]
        for hole in patch.holes:
            points += [hole.centre, low + hole.first + 0.37 * hole.second]
        for edge in [] if isinstance(piece, Box) else piece.faces:
            if isinstance(edge.curve, Traced):
                return None
            points += [edge.start, edge.end, edge.curve.at(0.7 * edge.limits[0] + 0.3 * edge.limits[1])]
        size = max(patch.widths)
        return patch.degree, walls, f"{size:.12e}", (np.round((np.array(points) - low) / size, 13) + 0).tobytes()
