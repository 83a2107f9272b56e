"""Weak rows and their right sides. Patches with one layout and even coefficients share the rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from radialis.approximation.tree import Node
from radialis.arrays import Array
from radialis.solver.equations.forms import Form
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.fitting.fit import Fit
from radialis.solver.fitting.placing import Placed, placements
from radialis.solver.fitting.seams import Source
from radialis.solver.solids.layout import WeakLayout
from radialis.solver.solids.operators import dense
from radialis.solver.solids.patch_rows import PatchRows
from radialis.threads import in_parallel


class WeakRows:
    """A patch's rows are each equation's at the inner points; each channel's jump at the walls' nodes; and the
    Robin data of each mode on the seams, channel by channel. They are weighted so that a residual's length is like
    that of the error's coordinates.
    """

    def __init__(self, linear: LinearProblem, layout: WeakLayout, leaves: Sequence[Node]) -> None:
        self._linear, self.layout, self._count = linear, layout, len(leaves)
        middles = placements(layout, leaves)[0] + layout.inner[:, layout.areas.argmax(), None]
        levels = [level for level in linear.switches.settled if level.op == "region"]
        regions = {level: level.value(linear.frame.to_user(middles)) for level in levels}

        def place(chosen: slice) -> Placed:
            own = {level: values[chosen] for level, values in regions.items()}
            return Placed(layout, leaves[chosen], linear.frame.rounding, own)

        placed, labels = place(slice(None)), leaves[0].piece.labels
        walls: dict[Any, list[Array]] = {}
        for face, span in layout.stretches_of.items():
            if face not in layout.traces:
                walls.setdefault(linear.walls[labels[face]], []).append(np.arange(span.start, span.stop))
        self._walls = {form: np.concatenate(own) for form, own in walls.items()}
        self._inner_sites = placed.inner_sites
        self._wall_sites = [placed.in_each(nodes) for nodes in self._walls.values()]
        self._seam_sites = placed.in_each(np.arange(layout.wall_nodes, layout.nodes.shape[1]), 1.0)
        is_even = linear.is_uniform and not any(form.varies_in_space for form in walls)
        self._patches = [
            PatchRows(linear, layout, placed if len(leaves) == 1 else place(slice(k, k + 1)), self._walls)
            for k in range(1 if is_even else len(leaves))
        ]
        self._is_even, self.is_definite = is_even, all(own.is_definite for own in self._patches)
        self.cost = len(self._patches) * len(layout.network) ** 2 * (5 * len(layout.network) + 3 * layout.wall_nodes)

    def fits(self, shared: dict[Any, Fit]) -> tuple[list[Fit], Array]:
        """Each patch's factorisation, and the factor on its conductances. `shared` keeps those that may recur."""
        if self._is_even and self.layout.is_box:
            shared[self.layout] = shared.get(self.layout) or self._patches[0].fit()
            return [shared[self.layout]] * self._count, np.ones(self._count)
        return in_parallel(PatchRows.fit, self._patches, self.cost), np.ones(self._count)

    def add_masses(self, fits: Sequence[Fit | None]) -> None:
        """Give the fits that lack them the rows of the terms with each rate."""
        for number, fit in enumerate(fits):
            for rate in self._linear.rates if fit and not fit.masses else ():
                fit.add_mass(rate, self._patches[number % len(self._patches)].mass(rate))  # type: ignore[union-attr]

    def right_sides(self, source: Source, levels: Array) -> tuple[Array, Array | None]:
        """As those of `PointwiseRows`."""
        linear, layout, channels = self._linear, self.layout, len(self._linear.structure.channels)

        def known(form: Form, sites: Sites) -> Array:
            """Shape (patch, side, equation, point)."""
            values = source(form, sites)
            if levels.any():
                values = (
                    values
                    - dense(form.rows(sites), len(levels), values.shape[-1], linear.dtype)[:, :, 0].swapaxes(1, 2)
                    @ levels
                )
            return np.moveaxis(values.reshape(*values.shape[:-1], self._count, -1), -2, 0)

        inner = known(linear.interior, self._inner_sites)
        lead = inner.shape[1:-2]
        inner = inner.reshape(self._count, -1, *inner.shape[-2:]) * self._stacked("inner_weights")[:, None]
        outer = np.zeros((*inner.shape[:2], channels, layout.wall_nodes), dtype=linear.dtype)
        for number, ((form, nodes), sites) in enumerate(zip(self._walls.items(), self._wall_sites, strict=True)):
            values = known(form, sites).reshape(*inner.shape[:2], 1, len(form.equations), -1)
            outer[..., nodes] = (np.array([own.mixings[number] for own in self._patches])[:, None] * values).sum(axis=3)
        parts = [inner, outer, np.zeros((*inner.shape[:2], channels * layout.port_nodes))]
        sides = np.concatenate([part.reshape(self._count, *lead, -1) for part in parts], axis=-1)
        has_contacts = any(own.contacts for own in self._patches)
        joints = linear.joints
        if not layout.traces or not (joints.has_source or joints.has_parameters or has_contacts or levels.any()):
            return sides, None
        found = np.zeros((self._count, 2, inner.shape[1], channels, layout.nodes.shape[1]), dtype=linear.dtype)
        paired = [number for number, channel in enumerate(linear.structure.channels) if not channel.is_carried]
        fluxes = known(joints, self._seam_sites)[..., channels:, :]
        found[:, 1][:, :, paired, layout.wall_nodes :] = -fluxes.reshape(*inner.shape[:2], *fluxes.shape[-2:])
        found[:, 1] /= self._stacked("totals")[:, None]
        for patch, target in zip(self._patches, found, strict=False):
            patch.add_contact_sources(source, levels, target[0])
        found = layout.to_modes(found[..., layout.wall_nodes :] * self._patches[0].units).reshape(
            self._count, 2, *lead, -1
        )
        extra = np.zeros((*found.shape[:-1], len(linear.structure.multipliers)))
        return sides, np.concatenate([found, extra], axis=-1)

    def _stacked(self, name: str) -> Array:
        return np.array([getattr(own, name) for own in self._patches])
