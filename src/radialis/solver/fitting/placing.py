"""Patches with one layout, put in their places, and operators at their points."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from radialis.approximation.tree import Node
from radialis.arrays import Array, Row
from radialis.language.branches import Branchwise
from radialis.language.graph import Expr
from radialis.solver.equations.contacts import STEP
from radialis.solver.equations.forms import Form
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.rows import scaled
from radialis.solver.fitting.layout import Layout


def placements(layout: Layout, leaves: Sequence[Node]) -> tuple[Array, Array]:
    """The centres and stretches, shape (axis, patch)."""
    low, high = np.array([(leaf.piece.low, leaf.piece.high) for leaf in leaves]).transpose(1, 2, 0)
    return (low + high) / 2, (high - low) / 2 if layout.is_unit else np.ones(low.shape)


class Placed:
    """A point of a patch is its centre plus its stretch times the layout's point. Arrays have shape (patch, point)."""

    def __init__(
        self, layout: Layout, leaves: Sequence[Node], rounding: float, regions: Mapping[Expr, Array] = {}
    ) -> None:
        """`regions` is that of `Sites`."""
        self._regions = regions
        self.layout, self.leaves, self._rounding = layout, leaves, rounding
        self.centres, self.stretches = (own[:, :, None] for own in placements(layout, leaves))

    @cached_property
    def inner_sites(self) -> Sites:
        points = self.centres + self.stretches * self.layout.inner[:, None]
        return Sites(
            points.reshape(len(points), -1),
            None,
            self.leaves,
            np.arange(len(self.leaves)).repeat(points.shape[2]),
            self.layout,
            regions=self._regions,
        )

    def sites(self, patches: Array, nodes: Array, nudges: Any = None) -> Sites:
        """Formulas may jump across a seam or be infinite on a wall, so points may lie so many `nudges` inside."""
        stretches, normals = self.stretches[:, patches, 0], self.layout.normals[:, nodes]
        points = self.centres[:, patches, 0] + stretches * self.layout.nodes[:, nodes]
        if nudges is not None:
            step = np.minimum(STEP * self._rounding, 0.01 * self.layout.halves[:, None] * stretches)
            points -= step * normals * nudges
        return Sites(points, normals, self.leaves, patches, regions=self._regions)

    def in_each(self, nodes: Array, nudges: Any = None) -> Sites:
        """These nodes of each patch in turn."""
        count = len(self.leaves)
        return self.sites(np.arange(count).repeat(len(nodes)), np.tile(nodes, count), nudges)

    def at_inner(self, form: Form, rate: int | None = None) -> list[Row]:
        return _shaped(form.rows(self.inner_sites, rate), len(self.leaves))

    def at_nodes(self, form: Form, nodes: slice, senses: Any = 1.0) -> list[Row]:
        """Just inside the nodes, with the normals times `senses`."""
        normals = self.layout.normals[:, nodes] * senses
        if not form.varies_in_space:
            return form.rows(Sites(self.layout.nodes[:, nodes], normals))
        count, sites = len(self.leaves), self.in_each(np.arange(self.layout.nodes.shape[1])[nodes], 1.0)
        return _shaped(form.rows(sites._replace(normals=np.tile(normals, count))), count)

    def on_seams(self, form: Form, coefficients: Branchwise, nodes: slice, senses: Array, on_seam: Array) -> list[Row]:
        """The same, but right on the seams. Beside them a steep coefficient differs, and the join would leak that."""
        count, numbers = len(self.leaves), np.arange(self.layout.nodes.shape[1])[nodes]
        exact, beside = (form.arguments(self.in_each(numbers, own))[0] for own in (~on_seam.ravel(), 1.0))
        normals = form.frame.vectors_to_user(np.tile(self.layout.normals[:, nodes] * senses, count))
        values = coefficients(exact, beside, normals)
        if not all(np.isfinite(own).all() for own in values):
            return self.at_nodes(form, nodes, senses)
        return _shaped(form.arranged(values), count)

    def wavenumbers(self, points: Array) -> Any:
        """Those of the layout, in the frame."""
        own = self.layout.wavenumbers(points)
        return [k / stretch for k, stretch in zip(own, self.stretches, strict=True)] if self.layout.is_unit else own

    def stretched(self, row: Row, factor: Any) -> Row:
        """An operator times a factor, in the layout's coordinates. Similar patches then have the same rows."""
        if not self.layout.is_unit:
            return scaled(row, factor)
        return {
            component: {
                orders: c
                * (factor / math.prod(s**order for s, order in zip(self.stretches, orders, strict=True) if order))
                for orders, c in operator.items()
            }
            for component, operator in row.items()
        }


def _shaped(rows: list[Row], count: int) -> list[Row]:
    return [
        {j: {orders: c.reshape(count, -1) if np.ndim(c) else c for orders, c in own.items()} for j, own in row.items()}
        for row in rows
    ]
