"""Giving patches their layouts, factorisations and loads."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.geometry.curves import Line, Traced
from radialis.geometry.faces import Seam
from radialis.solver.equations.forms import Form
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.fitting.fit import Fit
from radialis.solver.fitting.layout import Layout, unit_layout
from radialis.solver.fitting.neurons import Neurons, felt_holes, uses_ring
from radialis.solver.fitting.pointwise import PointwiseRows
from radialis.solver.fitting.seams import Source
from radialis.solver.fitting.shaped import ShapedLayout
from radialis.solver.joining.batches import Batch, Sides, stacked_sides
from radialis.solver.tiling.patches import Patch
from radialis.threads import in_parallel, shareable
from radialis.watch import check_time

_MOST = 400  # patches whose rows are built at a time


def _rotated(patches: list[Patch], sides: Array) -> Iterator[tuple[Patch, Array, Array]]:
    """Each patch with the load and the misfit of its right side."""
    sharing: dict[Any, list[int]] = defaultdict(list)
    for index, patch in enumerate(patches):
        sharing[patch.fit].append(index)
    for fit, members in sharing.items():
        both = (
            own.reshape(len(members), *sides.shape[1:-1], -1)
            for own in fit.rotate(sides[members].reshape(-1, sides.shape[-1]))
        )
        yield from zip((patches[index] for index in members), *both, strict=True)


class Fitter:
    """Keeps what one round of refinement can hand to the next."""

    def __init__(self, linear: LinearProblem) -> None:
        self._linear = linear
        self._layouts: dict[Any, Layout] = {}
        self._fits: dict[Any, Fit] = {}
        self._rows: dict[Patch, tuple[PointwiseRows, list[Patch]]] = {}  # with all the patches that they are for
        self.is_definite = True

    def forget(self) -> None:
        self._fits.clear()

    def batches(self, patches: Collection[Patch], levels: Array) -> list[Batch]:
        """Factorise and load the patches that are new. The load is for the fields less `levels`."""
        fresh, every = defaultdict(list), defaultdict(list)
        self._rows = {patch: self._rows[patch] for patch in patches if patch.fit is not None}
        if self._linear.dimension == 3:
            from radialis.solver.solids.choice import give_layouts  # plane problems start sooner without it

            give_layouts(self._linear, patches, self._layouts)
        for patch in patches:
            check_time()
            patch.layout = patch.layout or self._layout(patch)
            key = patch.layout, any(isinstance(label, Seam) for label in patch.piece.labels)
            every[key].append(patch)
            if patch.fit is None:
                fresh[key].append(patch)
        groups = [[own[start : start + _MOST] for start in range(0, len(own), _MOST)] for own in fresh.values()]
        built = [[self._built(own[0].layout, own) for own in alike] for alike in groups]
        costs = [getattr(alike[0], "cost", 0) for alike in built]
        # Those with one layout go in turn, since they may share fits.
        fitted = in_parallel(lambda alike: [own.fits(self._fits) for own in alike], built, 2 * shareable(costs))
        for members, rows, (fits, factors) in zip(*map(chain.from_iterable, (groups, built, fitted)), strict=True):
            self._load(members, rows, fits, factors, levels)
        if self._linear.dimension == 3:  # these are too large to keep on the chance that they recur
            live = {layout for layout, _ in every}
            self._layouts = {key: layout for key, layout in self._layouts.items() if layout in live}
            self._fits = {key: fit for key, fit in self._fits.items() if fit.layout in live}
        return [Batch(layout, members) for (layout, _), members in every.items()]

    def regroup(self, batches: list[Batch]) -> None:
        """Build each batch's rows as one, which makes `sides` cheaper. The equations must be as they were fitted."""
        for batch in batches:
            rows, patches = self._rows[batch.patches[0]]
            if set(patches) != set(batch.patches) or any(self._rows[patch][0] is not rows for patch in patches):
                rows = self._built(batch.layout, batch.patches)
                self._rows |= dict.fromkeys(batch.patches, (rows, batch.patches))

    def add_masses(self) -> None:
        """Give every fit its terms with rates. The equations must be as they were fitted."""
        for rows, patches in dict(self._rows.values()).items():
            rows.add_masses([patch.fit if self._rows.get(patch, [None])[0] is rows else None for patch in patches])

    def sides(self, batches: list[Batch], source: Source) -> Sides:
        """Other right sides, for the same factorisations."""
        found, levels = {}, np.zeros(len(self._linear.scales))
        for rows, own in dict(self._rows.values()).items():
            sides, offsets = rows.right_sides(source, levels)
            live = [k for k, patch in enumerate(own) if self._rows.get(patch, [None])[0] is rows]
            numbers = {own[k]: k for k in live}
            for patch, load, misfit in _rotated(list(numbers), sides[live]):
                found[patch] = load, misfit, None if offsets is None else offsets[numbers[patch]]
        return stacked_sides(batches, found.__getitem__)

    def _built(self, layout: Any, patches: list[Patch]) -> Any:
        check_time()
        leaves = [patch.node for patch in patches]
        return (layout.rows_kind or PointwiseRows)(self._linear, layout, leaves)

    def _load(self, patches: list[Patch], rows: Any, fits: list[Fit], factors: Array, levels: Array) -> None:
        self.is_definite &= rows.is_definite
        sides, offsets = rows.right_sides(Form.sources, levels)
        for number, (patch, fit, factor) in enumerate(zip(patches, fits, factors, strict=True)):
            patch.fit, patch.factor, patch.offsets = fit, factor, None if offsets is None else offsets[number]
        for patch, load, misfit in _rotated(patches, sides):
            patch.load, patch.misfit = load, misfit
            if patch.is_rough and patch.corners:
                patch.unseen = sum(rows.unseen_flux(sides, corner.point) for corner in patch.infinite_corners)
        self._rows |= dict.fromkeys(patches, (rows, patches))

    def _layout(self, patch: Patch) -> Layout:
        linear, piece = self._linear, patch.piece
        if isinstance(piece, Box) and not (
            patch.corners or felt_holes(linear, piece, patch.holes) or (patch.may_ring and uses_ring(linear, piece, []))
        ):
            for_waves = linear.is_single and linear.phase(patch.widths) > 0.4 * patch.degree
            return unit_layout(linear.dimension, patch.degree, for_waves, linear.drops)
        key = self._likeness(patch)
        if key is None or key not in self._layouts:
            neurons = Neurons(linear, piece, patch.degree, patch.corners, patch.holes, patch.may_ring)
            self._layouts[key] = ShapedLayout(piece, neurons, patch.degree, self._ported(patch))
        return self._layouts[key]

    def _ported(self, patch: Patch) -> list[bool]:
        """Whether each face has ports. All sides of a whole box round a hole do, so that a row of such are alike."""
        faces: list[Any] = patch.piece.faces
        are_seams, are_straight = (
            [isinstance(own.label, Seam) for own in faces],
            [isinstance(own.curve, Line) for own in faces],
        )
        is_cell = (
            sum(are_straight) == 4
            and sum(are_seams) > 1
            and not patch.corners
            and self._linear.is_uniform
            and self._linear.is_single
        )
        return [
            is_seam or (is_cell and is_straight) for is_seam, is_straight in zip(are_seams, are_straight, strict=True)
        ]

    def _likeness(self, patch: Patch) -> Any:
        """A key that is equal for patches that are translates of each other, with ports on the same faces."""
        piece = patch.piece
        if patch.corners or not self._linear.is_uniform:
            return None
        low, points = complex(*piece.low), [complex(*piece.high)]
        for hole in patch.holes:
            points += [hole.centre, low + hole.first + 0.37 * hole.second]
        for edge in [] if isinstance(piece, Box) else piece.faces:
            if isinstance(edge.curve, Traced):
                return None
            points += [edge.start, edge.end, edge.curve.at(0.7 * edge.limits[0] + 0.3 * edge.limits[1])]
        size = max(patch.widths)
        places = (((np.array(points) - low).view(float) * (1e13 / size)).round() + 0).tobytes()
        return patch.degree, patch.may_ring, tuple(self._ported(patch)), f"{size:.12e}", places
