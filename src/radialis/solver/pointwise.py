"""Rows as residuals at points, each scaled to the units of the field. Patches with one layout are built together."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array, Operator, unit_orders
from radialis.errors import format_point
from radialis.geometry.faces import Seam
from radialis.solver.fit import Fit
from radialis.solver.forms import Form, operator_size, split_operator
from radialis.solver.layout import Layout
from radialis.solver.linear import LinearProblem

_SEAM, _FREE = -1, -2  # what a face has in place of a condition's number
Source = Callable[[Form, Array, Any], Array]  # an equation's right side at points, with their normals on a wall


class PointwiseRows:
    """A point of a patch is its centre plus its stretch times the layout's point. Arrays have shape (patch, point).

    The equations are carried into the layout's coordinates, so similar patches have the same rows.
    """

    def __init__(
        self, linear: LinearProblem, layout: Layout, centres: Array, stretches: Array, labels: Sequence[Sequence[Any]]
    ) -> None:
        self._linear, self.layout = linear, layout
        self._centres, self._stretches = centres[:, :, None], stretches[:, :, None]
        self._zero = (0,) * linear.dimension
        self.is_definite = True  # whether the maximum principle rules out a resonance

        inner = self._interior_operator(layout.inner[:, None])
        self._inner_weights = self._weights(inner, layout.inner, layout.volumes)
        self._inner = {orders: coefficient * self._inner_weights for orders, coefficient in inner.items()}
        if self._zero in inner:
            self.is_definite = _is_nonnegative(split_operator(inner, linear.dimension)[2])

        numbers = {form: number for number, form in enumerate(linear.forms)} | {None: _FREE}
        kinds = np.array(
            [[_SEAM if isinstance(label, Seam) else numbers[linear.walls[label]] for label in own] for own in labels]
        )
        self._kinds = kinds[:, layout.node_faces]
        self._walls = [
            (linear.forms[kind], np.nonzero(self._kinds == kind))
            for kind in sorted(set(kinds.ravel().tolist()))
            if kind >= 0
        ]
        self._outer: Operator = {}
        self._has_seams = bool((kinds == _SEAM).any())
        if self._has_seams:
            self._add_seams()
        for form, where in self._walls:
            self._add_wall(form, where)
        self._outer = self._outer or {self._zero: np.zeros(self._kinds.shape)}
        # Where wind leaves through a seam, the row is small on purpose: the patch downwind has no say.
        self._outer_weights = self._weights(
            self._outer, layout.nodes, layout.lengths, layout.normals, 0.3 * (self._kinds == _SEAM)
        )
        for coefficient in self._outer.values():
            coefficient *= self._outer_weights
        if not (self._inner_weights.all() and self._outer_weights.all()):
            self._refuse_empty_rows()

    def _refuse_empty_rows(self) -> None:
        """An equation may lose its field at a point or along a line, but no more widely."""
        is_empty = self._inner_weights == 0
        if (shares := is_empty.mean(axis=1)).max() > 0.3:
            k = shares.argmax()
            form, point = (
                self._linear.interior,
                (self._centres + self._stretches * self.layout.inner[:, None])[:, k, is_empty[k].argmax()],
            )
            raise form.refusal(f"the field drops out of it near {format_point(self._linear.frame.to_user(point))}")
        for form, where in self._walls:
            is_empty = self._outer_weights[where] == 0
            if np.bincount(where[0], is_empty).max() > 2 * (self._linear.dimension - 1):
                point = self._on_wall(where)[0][:, is_empty.argmax()]
                raise form.refusal(f"the field drops out of it near {format_point(self._linear.frame.to_user(point))}")

    def fits(self, shared: dict[Any, Fit]) -> tuple[list[Fit], Array]:
        """Each patch's factorisation, and the factor on its conductances. `shared` keeps those that may recur."""
        count, layout, linear = len(self._kinds), self.layout, self._linear
        factors = self._conductance.max(axis=1) if self._has_seams else np.ones(count)
        if not linear.interior.is_constant or any(form.varies_in_space for form, _ in self._walls):
            return [self._fit(k, factors[k]) for k in range(count)], factors
        if not layout.is_unit:
            shared[layout] = shared.get(layout) or self._fit(0, factors[0])
            return [shared[layout]] * count, factors
        ends = np.s_[:, :: layout.panels[0].count]
        marks = [c[:, :1] / layout.volumes[0] ** 0.5 for c in self._inner.values()]
        marks += [c[ends] for c in self._outer.values()]
        marks += [self._inward[ends], self._conductance[ends] / factors[:, None]] if self._has_seams else []
        found = []
        for k, mark in enumerate(np.round(np.concatenate([*marks, self._kinds[ends]], axis=1), 14) + 0):
            key = layout, tuple(self._outer), mark.tobytes()
            found.append(shared.get(key) or shared.setdefault(key, self._fit(k, factors[k])))
        return found, factors

    def right_sides(self, source: Source, level: complex = 0.0) -> Array:
        """Shape (patch, row), for the field less `level`."""
        layout, linear = self.layout, self._linear
        points = self._centres + self._stretches * layout.inner[:, None]
        inner = source(linear.interior, points.reshape(len(points), -1), None)
        inner = inner.reshape(points.shape[1:]) * self._inner_weights
        outer = np.zeros(self._kinds.shape, dtype=linear.dtype)
        for form, where in self._walls:
            outer[where] = source(form, *self._on_wall(where)) * self._outer_weights[where]
        if level:
            inner = inner - level * self._inner.get(self._zero, 0.0)
            outer -= level * self._outer.get(self._zero, 0.0) * (self._kinds >= 0)
        return np.concatenate([inner, outer], axis=1)

    def unseen_flux(self, sides: Array, corner: Array) -> float:
        """For a lone patch, the flux between a corner and its nearest nodes, as an even source with the same sum."""
        nodes = np.concatenate([where[1] for form, where in self._walls if form.equation.order] or [np.arange(0)])
        distances = np.hypot(*self.layout.nodes[:, nodes] - (corner - self.layout.centre)[:, None])
        nearest = nodes[distances <= 10 * distances.min(initial=np.inf)]
        return float(np.abs(sides[0, self.layout.inner.shape[1] + nearest]).max(initial=0)) / self.layout.degree

    def _fit(self, k: int, factor: float) -> Fit:
        layout = self.layout
        inner = layout.inner_rows({orders: c[k] for orders, c in self._inner.items()})
        outgoing = (
            {orders: c[k] for orders, c in self._outgoing.items()}
            if self._has_seams
            else {self._zero: np.zeros(layout.port_nodes)}
        )
        outer, outlet = layout.node_rows({orders: c[k] for orders, c in self._outer.items()}, outgoing)
        rows = np.zeros((len(outer), inner.shape[1] + outer.shape[1]), dtype=self._linear.dtype)
        rows[: len(inner), : inner.shape[1]], rows[:, inner.shape[1] :] = inner, outer
        fit = Fit(layout, rows, self._means(k))
        if self._has_seams:
            seams = np.s_[k, -layout.seam_nodes :]
            entry = layout.from_ports * (self._outer_weights[seams] * (self._kinds[seams] == _SEAM))
            fit.couple(entry, outlet, self._inward[k], self._conductance[k] / factor)
        return fit

    def _means(self, k: int) -> Array:
        """Rows that integrate the residual over the inside and over each face."""
        layout = self.layout
        weights = np.concatenate([self._inner_weights[k], self._outer_weights[k]])
        terms = np.concatenate([layout.volumes, layout.lengths]) / np.where(weights > 0, weights, np.inf)
        return layout.row_groups * terms

    def _stretched(self, operator: Operator, stretches: Array) -> Operator:
        if not self.layout.is_unit:
            return operator
        return {
            orders: c / math.prod(s**order for s, order in zip(stretches, orders, strict=True) if order)
            for orders, c in operator.items()
        }

    def _interior_operator(self, offsets: Array) -> Operator:
        if self._linear.interior.is_constant:
            return self._stretched(self._linear.operator, self._stretches)
        points = self._centres + self._stretches * offsets
        operator = self._linear.interior.operator(points.reshape(len(points), -1))
        shaped = {orders: c.reshape(points.shape[1:]) if np.ndim(c) else c for orders, c in operator.items()}
        return self._stretched(shaped, self._stretches)

    def _on_wall(self, where: tuple[Array, ...]) -> tuple[Array, Array]:
        patches, nodes = where
        points = self._centres[:, patches, 0] + self._stretches[:, patches, 0] * self.layout.nodes[:, nodes]
        return points, self.layout.normals[:, nodes]

    def _add_wall(self, form: Form, where: tuple[Array, ...]) -> None:
        points, normals = self._on_wall(where)
        operator = form.operator(points, normals)
        for orders, coefficient in self._stretched(operator, self._stretches[:, where[0], 0]).items():
            if orders not in self._outer:
                self._outer[orders] = np.zeros(self._kinds.shape, dtype=self._linear.dtype)
            self._outer[orders][where] = coefficient
        if form.equation.order:
            value = operator.get(self._zero, 0.0)
            outward = sum(operator.get(unit_orders(len(points), axis), 0.0) * n for axis, n in enumerate(normals))
            is_absorbing = _is_nonnegative(value * np.conj(outward)) and bool(np.all((outward != 0) | (value != 0)))
            self.is_definite &= form.equation.order == 1 and is_absorbing
        self.is_definite &= self._zero not in operator or bool(np.any(operator[self._zero]))

    def _add_seams(self) -> None:
        """The operators of `Fit`. With wind, s is large where it enters and t where it leaves."""
        layout, dimension = self.layout, self._linear.dimension
        ports, own = np.s_[:, -layout.seam_nodes :], np.s_[..., -layout.port_nodes :]
        normals, on_seam = layout.normals[ports], self._kinds[ports] == _SEAM
        offsets = layout.nodes[ports][:, None]
        if not self._linear.interior.is_constant:  # coefficients may jump across a seam, or be infinite on a wall
            inward = np.minimum(8 * self._linear.frame.rounding / self._stretches, 0.01 * layout.halves[:, None, None])
            offsets = offsets - inward * normals[:, None]
        diffusion, wind, reaction = split_operator(self._interior_operator(offsets), dimension)
        conormal = [sum(a * n for a, n in zip(row, normals, strict=True)) for row in diffusion]
        across = np.abs(sum(c * n for c, n in zip(conormal, normals, strict=True)))
        if not self._linear.interior.equation.is_linear and self._linear.interior.equation.order == 2:
            # The iterate's coefficients differ across a seam, so the flux is the plain normal derivative.
            scale = 1 / (np.abs(normals[:, None]) * self._stretches**2).sum(axis=0) if layout.is_unit else 1.0
            ratio = scale / np.maximum(across, 1e-9 * across.max() or 1.0)
            conormal, across = [scale * n for n in normals], scale + 0 * across
            wind, reaction = [b * ratio for b in wind], reaction * ratio
        outflow = np.real(sum(b * n for b, n in zip(wind, normals, strict=True)))
        diffusive = 4 * across * layout.nearness[ports[1]]
        total = np.sqrt(outflow**2 + diffusive**2 + 4 * across * abs(reaction) + 1e-3 * sum(abs(b) ** 2 for b in wind))
        total = np.where(total > 0, total, total.max() or 1.0)
        share = on_seam / total
        inward = (total - outflow) / 2 * share
        self._inward = inward[own]
        self._conductance = (total * on_seam)[own] * layout.spans[own] * self._stretches.prod(axis=0)
        incoming = {self._zero: inward} | {unit_orders(dimension, axis): c * share for axis, c in enumerate(conormal)}
        roots = layout.roots[own]
        self._outgoing = {orders: ((orders == self._zero) * on_seam - c)[own] * roots for orders, c in incoming.items()}
        for orders, coefficient in incoming.items():
            self._outer[orders] = np.zeros(self._kinds.shape, dtype=self._linear.dtype)
            self._outer[orders][ports] = coefficient

    def _weights(
        self, operator: Operator, points: Array, measures: Array, normals: Array | None = None, least: Any = 0.0
    ) -> Array:
        """Row weights under which the residual's length is like the error's H1 norm, in units of the field."""
        layout = self.layout
        wavenumbers = layout.wavenumbers(points)
        if normals is not None:
            measures = measures / np.sqrt(sum((n * k) ** 2 for n, k in zip(normals, wavenumbers, strict=True)))
        if not isinstance(wavenumbers, list):
            measures = measures * (wavenumbers**2).sum(axis=0) / sum(k**2 for k in Layout.wavenumbers(layout, points))
        size = np.maximum(operator_size(operator, wavenumbers), least) + np.zeros((self._centres.shape[1], 1))
        return np.sqrt(measures / math.prod(2 * layout.halves)) / np.where(size > 0, size, np.inf)


def _is_nonnegative(values: Any) -> bool:
    return bool(np.all(np.real(values) >= 0) and not np.any(np.imag(values)))
