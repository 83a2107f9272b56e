"""Rows as residuals at points, each scaled to the units of the field. Patches with one layout are built together."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from radialis.approximation.tree import Node
from radialis.arrays import Array, Row
from radialis.errors import format_point
from radialis.geometry.faces import Seam
from radialis.geometry.quadrature import spectrum
from radialis.solver.equations.forms import Form
from radialis.solver.equations.gauge import Gauge, operator_size
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.equations.posedness import absorbs, damps
from radialis.solver.equations.rows import picked
from radialis.solver.fitting.fit import Fit
from radialis.solver.fitting.layout import Layout
from radialis.solver.fitting.modal import ModalFit
from radialis.solver.fitting.placing import Placed
from radialis.solver.fitting.seams import Seams, Source
from radialis.threads import in_parallel

_SEAM, _FREE = -1, -2  # what a face has in place of a condition's number


class PointwiseRows:
    """A patch's rows are those of each equation at the inner points, then those of each node, one for each channel.

    Coefficients and weights have shape (patch, point).
    """

    def __init__(self, linear: LinearProblem, layout: Layout, leaves: Sequence[Node]) -> None:
        self._linear, self.layout = linear, layout
        self._placed = placed = Placed(layout, leaves, linear.frame.rounding)
        self._zero = (0,) * linear.dimension
        self.is_definite = linear.is_single  # whether the maximum principle rules out a resonance

        inner = linear.rows if linear.interior.is_constant else placed.at_inner(linear.interior)
        sizes = Gauge(inner, wavenumbers := placed.wavenumbers(layout.inner), linear.scales).sizes
        self._inner_weights = self._weights(sizes, layout.inner, layout.volumes)
        self._roughness = _roughness(layout, inner, sizes, wavenumbers, len(leaves))
        self._inner = [placed.stretched(row, weights) for row, weights in zip(inner, self._inner_weights, strict=True)]
        self.is_definite = self.is_definite and damps(inner[0][0], linear.dimension)

        numbers = {form: number for number, form in enumerate(linear.forms)} | {None: _FREE}
        labels = [leaf.piece.labels for leaf in leaves]
        kinds = np.array(
            [[_SEAM if isinstance(label, Seam) else numbers[linear.walls[label]] for label in own] for own in labels]
        )
        self._wall_kinds = kinds.tolist()
        self._kinds, present = kinds[:, layout.node_faces], set(kinds.ravel().tolist())
        self._walls = [(linear.forms[kind], np.nonzero(self._kinds == kind)) for kind in sorted(present) if kind >= 0]
        self._tied: list[tuple[Form, tuple[Array, ...], Sites]] = []
        if _SEAM in present and layout.is_modal and linear.is_uniform and not linear.rates:
            self._tie_walls()
        self._wall_sites = [placed.sites(*where) for _, where in self._walls]
        self._seams: Seams | None = None
        self._build_outer(_SEAM in present)
        if not (self._inner_weights.all() and self._outer_weights.all()):
            self._refuse_empty_rows()

    def _tie_walls(self) -> None:
        """A wall that fixes the value becomes a seam with a known trace, so boxes along it share the others' fit."""
        for form, where in self._walls if self._linear.structure.is_plain else ():
            if form.is_linear and form.is_constant and not form.order:
                self._tied.append((form, where, self._placed.sites(*where)))
                self._kinds[where] = _SEAM
        self._walls = [wall for wall in self._walls if all(wall[0] is not own[0] for own in self._tied)]

    def _build_outer(self, has_seams: bool) -> None:
        linear, layout, placed = self._linear, self.layout, self._placed
        outer: list[Row] = [{} for _ in linear.structure.channels]
        ports, wavenumbers = np.s_[..., -layout.seam_nodes :], placed.wavenumbers(layout.nodes)
        inside = linear.rows
        if not linear.interior.is_constant and (has_seams or len(inside) > 1):
            inside = placed.at_nodes(linear.interior, slice(None) if len(inside) > 1 else ports[1])
        gauge = Gauge(inside, wavenumbers, linear.scales)
        least: list[Any] = [0.0] * len(outer)
        relief = np.ones((len(outer), *self._kinds.shape)) if layout.free else np.ones(len(outer))
        if has_seams:
            on_seam, at_ports = self._kinds == _SEAM, gauge.taken(ports[1])
            inside = picked(inside, ports) if len(inside) > 1 and not linear.interior.is_constant else inside
            self._seams = seams = Seams(linear, placed, on_seam[ports], inside, at_ports)
            for number, row in enumerate(seams.incoming):
                self._write(outer[number], row, ports)
                # Where wind leaves through a seam, the row is small on purpose: the patch downwind has no say.
                least[number] = 0.3 * on_seam
                if not linear.is_single:
                    least[number][ports] *= at_ports.size(seams.traces[number])
        for (form, where), sites in zip(self._walls, self._wall_sites, strict=True):
            rows = form.rows(sites)
            for target, row in zip(outer, rows, strict=False):
                self._write(target, row, where)
            self.is_definite = self.is_definite and absorbs(form, rows[0][0], sites.normals)
            for number in (k for k, own in enumerate(form.equations) if own.order > 2) if layout.free else ():
                # Near a free corner, a force on the edge bends the plate as much as one on the corner itself.
                relief[number][where] = (np.min(wavenumbers[0]) / wavenumbers[0][where[1]]) ** 2
        outer = [row or {0: {self._zero: np.zeros(self._kinds.shape)}} for row in outer]
        sizes = [np.maximum(gauge.size(row), floor) * own for row, floor, own in zip(outer, least, relief, strict=True)]
        self._outer_weights = self._weights(sizes, layout.nodes, layout.lengths, layout.normals)
        self._outer = [placed.stretched(row, weights) for row, weights in zip(outer, self._outer_weights, strict=True)]
        if self._seams:
            own = np.s_[..., -layout.port_nodes :]
            roots = layout.roots[own]
            self._outgoing = [placed.stretched(row, roots) for row in picked(self._seams.outgoing, own)]
            self._inward, self._conductance = map(self._by_node, (self._seams.inward, self._seams.conductances))
            self._levels = [self._by_node(level, roots) for level in self._seams.levels()]

    def _by_node(self, values: Sequence[Any], factor: Any = 1.0) -> Array:
        """Each channel's values at the ports, side by side: shape (patch, node and channel)."""
        count = self.layout.port_nodes
        found = np.empty((len(self._kinds), count, len(values)), dtype=np.result_type(float, *values))
        for number, own in enumerate(values):
            found[:, :, number] = (own[..., -count:] if np.ndim(own) else own) * factor
        return found.reshape(len(found), -1)

    def _write(self, target: Row, row: Row, where: Any) -> None:
        for component, operator in row.items():
            own = target.setdefault(component, {})
            for orders, coefficient in operator.items():
                if orders not in own:
                    own[orders] = np.zeros(self._kinds.shape, dtype=self._linear.dtype)
                own[orders][where] = coefficient

    def _refuse_empty_rows(self) -> None:
        """An equation may lose its field at a point or along a line, but no more widely."""
        linear, is_empty = self._linear, self._inner_weights == 0
        if (shares := is_empty.mean(axis=2)).max() > 0.3:
            row, patch = np.unravel_index(shares.argmax(), shares.shape)
            point = self._placed.inner_sites.points[:, patch * is_empty.shape[2] + is_empty[row, patch].argmax()]
            fault = "the field drops out of it" if len(shares) == 1 else "the equations are not independent"
            raise linear.interior.refusal(f"{fault} near {format_point(linear.frame.to_user(point))}", int(row))
        for form, where in self._walls:
            for row in range(len(form.equations)):
                is_empty = self._outer_weights[row][where] == 0
                if np.bincount(where[0], is_empty).max() > 2 * (linear.dimension - 1):
                    point = linear.frame.to_user(self._placed.sites(*where).points[:, is_empty.argmax()])
                    raise form.refusal(f"the field drops out of it near {format_point(point)}", row)

    def fits(self, shared: dict[Any, Fit]) -> tuple[list[Fit], Array]:
        """Each patch's factorisation, and the factor on its conductances. `shared` keeps those that may recur."""
        count, layout, linear = len(self._kinds), self.layout, self._linear
        factors = np.abs(self._conductance).max(axis=1) if self._seams else np.ones(count)
        if not (linear.is_uniform and (self._seams or count > 1)) or any(
            form.varies_in_space for form, _ in self._walls
        ):
            return self._fitted(range(count), factors), factors
        keys = self._marks(factors) if layout.is_unit else [(layout, *kinds) for kinds in self._wall_kinds]
        lacking = {key: k for k, key in reversed(list(enumerate(keys))) if key not in shared}
        shared.update(zip(lacking, self._fitted(list(lacking.values()), factors), strict=True))
        return [shared[key] for key in keys], factors

    def _marks(self, factors: Array) -> list[Any]:
        """For each box with constant coefficients, a key that is equal where the rows are."""
        count, layout = len(self._kinds), self.layout
        step, channels = layout.panels[0].count, len(self._outer)
        marks = [c[:, :1] for row in self._inner for own in row.values() for c in own.values()]
        marks += [c[:, ::step] for row in self._outer for own in row.values() for c in own.values()]
        if self._seams:
            pair = self._inward, self._conductance / factors[:, None]
            marks += [own.reshape(count, -1, step * channels)[:, :, :channels].reshape(count, -1) for own in pair]
        mantissas, exponents = np.frexp(1.1 * np.concatenate([*marks, self._kinds[:, ::step]], axis=1).view(float))
        terms = tuple((j, *own) for row in self._outer for j, own in row.items())
        return [(layout, terms, mark.tobytes()) for mark in mantissas.round(13) + 2 * exponents]

    def _fitted(self, numbers: Sequence[int], factors: Array) -> list[Fit]:
        return in_parallel(lambda k: self._fit(k, factors[k]), numbers, len(numbers) * self.cost)

    @property
    def cost(self) -> float:
        """About the multiplications of one factorisation."""
        inner = 0 if self.layout.is_modal and self._linear.interior.is_constant else self._inner_weights[:, 0].size
        return (inner + 2 * self._outer_weights[:, 0].size) * len(self.layout.network) ** 2

    def right_sides(self, source: Source, levels: Array) -> tuple[Array, Array | None]:
        """For the fields less `levels`: shape (patch, row), and the offsets of `Seams` as (patch, 2, port entry).

        If the source has a first axis for several sides, so have these, right after the patch and the 2.
        """
        layout, linear, count = self.layout, self._linear, len(self._kinds)
        inner = source(linear.interior, self._placed.inner_sites)
        lead = inner.shape[:-2]
        inner = inner.reshape(-1, *self._inner_weights.shape) * self._inner_weights
        outer = np.zeros((len(inner), *self._outer_weights.shape), dtype=linear.dtype)
        for (form, where), sites in zip(self._walls, self._wall_sites, strict=True):
            outer[:, : len(form.equations), where[0], where[1]] = source(form, sites)
        outer *= self._outer_weights
        if levels.any():
            inner = inner - self._on_levels(self._inner, levels, inner.shape[1:])
            outer -= self._on_levels(self._outer, levels, outer.shape[1:]) * (self._kinds >= 0)
        for place, free in enumerate(layout.free, start=-len(layout.free)):
            sites, weights = free.rule(layout.halves.max())
            force = (source(free.form, sites) * weights).sum(axis=(-2, -1))
            inner[:, free.component, 0, place] = force / linear.scales[free.component]
        parts = inner.transpose(2, 0, 1, 3), outer.transpose(2, 0, 3, 1)
        sides = np.concatenate([part.reshape(count, *lead, -1) for part in parts], axis=-1)
        offsets = self._seams.offsets(source, levels, len(inner)) if self._seams else None
        for form, (patches, nodes), sites in self._tied:
            offsets = np.zeros((2, len(inner), *self._kinds.shape, 1), linear.dtype) if offsets is None else offsets
            offsets[0][:, patches, nodes, 0] = levels[0] - source(form, sites)[..., 0, :] / form.coefficients[0].value
        if offsets is None:
            return sides, None
        offsets = offsets[..., -layout.port_nodes :, :] * layout.roots[-layout.port_nodes :, None]
        offsets = np.moveaxis(offsets.reshape(2, *lead, count, -1), -2, 0)
        return sides, np.concatenate([offsets, np.zeros((*offsets.shape[:-1], len(self._levels)))], axis=-1)

    def add_masses(self, fits: Sequence[Fit | None]) -> None:
        """Give the fits that lack them the rows of the terms with each rate."""
        linear, layout, placed = self._linear, self.layout, self._placed
        lacking = {fit: k for k, fit in enumerate(fits) if fit and not fit.masses}
        for rate in linear.rates if lacking else ():
            inner = placed.at_inner(linear.interior, rate)
            outer: list[Row] = [{} for _ in self._outer]
            for (form, where), sites in zip(self._walls, self._wall_sites, strict=True):
                for target, row in zip(outer, form.rows(sites, rate), strict=False):
                    self._write(target, row, where)
            inner = [placed.stretched(row, own) for row, own in zip(inner, self._inner_weights, strict=True)]
            outer = [placed.stretched(row, own) for row, own in zip(outer, self._outer_weights, strict=True)]
            for fit, k in lacking.items():
                rows, on_inner, on_outer = self._blank_rows()
                layout.fill_inner(picked(inner, k), on_inner)
                on_inner[:, :, on_inner.shape[2] - len(layout.free) :] = 0
                layout.fill_outer(picked(outer, k), [], on_outer, on_outer[..., :0])
                fit.add_mass(rate, rows)

    def _blank_rows(self, with_inner: bool = True) -> tuple[Array, Array, Array]:
        """Shape (neuron, row), and views (neuron, operator, point) of the inner and the outer rows."""
        neurons, split = len(self.layout.network), self._inner_weights[:, 0].size * with_inner
        rows = np.zeros((neurons, split + self._outer_weights[:, 0].size), dtype=self._linear.dtype)
        outer = rows[:, split:].reshape(neurons, -1, len(self._outer)).swapaxes(1, 2)
        return rows, rows[:, :split].reshape(neurons, len(self._inner), split // len(self._inner)), outer

    def _on_levels(self, rows: list[Row], levels: Array, shape: tuple[int, ...]) -> Array:
        values = [sum(levels[j] * own.get(self._zero, 0.0) for j, own in row.items()) for row in rows]
        return np.array([np.broadcast_to(own, shape[1:]) for own in values])

    def unseen_flux(self, sides: Array, corner: Array) -> float:
        """For a lone patch, the flux between a corner and its nearest nodes, as an even source with the same sum."""
        nodes = np.concatenate([where[1] for form, where in self._walls if form.order] or [np.arange(0)])
        distances = np.hypot(*self.layout.nodes[:, nodes] - (corner - self.layout.centre)[:, None])
        nearest = nodes[distances <= 10 * distances.min(initial=np.inf)]
        outer = sides[0, self._inner_weights[:, 0].size :].reshape(-1, len(self._outer))
        return float(np.abs(outer[nearest]).max(initial=0)) / self.layout.degree

    def _fit(self, k: int, factor: float) -> Fit:
        layout, linear, channels = self.layout, self._linear, len(self._outer)
        is_modal = layout.is_modal and linear.interior.is_constant
        (rows, inner, outer), neurons = self._blank_rows(with_inner=not is_modal), len(layout.network)
        outlet = np.zeros((neurons, layout.port_nodes, channels), dtype=linear.dtype)
        outgoing = picked(self._outgoing, k) if self._seams else []
        layout.fill_outer(picked(self._outer, k), outgoing, outer, outlet.swapaxes(1, 2))
        means = self._means(k)
        if is_modal:
            operator = picked(self._inner, (k, 0))[0][0]
            fit: Fit = ModalFit(layout, operator, rows, means[1:, -rows.shape[1] :], linear.scales)  # type: ignore[arg-type]
        else:
            self._fill_inner(k, inner)
            fit = (layout.fit_kind or Fit)(layout, rows, means, linear.scales)
            fit.roughness = float(self._roughness[k])
        if self._seams:
            entry = layout.entries(channels) * self._entry_weights[k]
            levels = np.array([level[k] for level in self._levels])
            fit.couple(entry, outlet.reshape(neurons, -1), self._inward[k], self._conductance[k] / factor, levels)
        return fit

    def _fill_inner(self, k: int, inner: Array) -> None:
        layout = self.layout
        layout.fill_inner(picked(self._inner, k), inner)
        for place, free in enumerate(layout.free, start=-len(layout.free)):
            (sites, weights), j = free.rule(layout.halves.max()), free.component
            terms = [
                layout.network.rows(sites.points - layout.centre[:, None], row[j], j) for row in free.form.rows(sites)
            ]
            inner[:, j, place] = np.einsum("enp,ep->n", terms, weights) / self._linear.scales[j]

    @cached_property
    def _entry_weights(self) -> Array:
        """Of g in the rows that may lie on a seam, shape (patch, node and channel)."""
        seams = np.s_[..., -self.layout.seam_nodes :]
        weights = self._outer_weights[seams] * (self._kinds[seams] == _SEAM)
        return weights.transpose(1, 2, 0).reshape(len(self._kinds), -1)

    def _means(self, k: int) -> Array:
        """Rows that integrate each residual over the inside and over each face."""
        return self.layout.row_groups(len(self._inner), len(self._outer)) * self._measures[k]

    @cached_property
    def _measures(self) -> Array:
        """What integrates the residual of each row, shape (patch, row)."""
        layout, parts = self.layout, (self._inner_weights.swapaxes(0, 1), self._outer_weights.transpose(1, 2, 0))
        weights = np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)
        measures = np.concatenate([layout.volumes] * len(self._inner) + [layout.lengths.repeat(len(self._outer))])
        return measures / np.where(weights > 0, weights, np.inf)

    def _weights(self, sizes: list[Any], points: Array, measures: Array, normals: Array | None = None) -> Array:
        """Row weights (row, patch, point) under which the residual's length is like the error's H1 norm."""
        layout = self.layout
        wavenumbers = layout.wavenumbers(points)
        if normals is not None:
            measures = measures / np.sqrt(sum((n * k) ** 2 for n, k in zip(normals, wavenumbers, strict=True)))
        if not isinstance(wavenumbers, list):
            measures = measures * (wavenumbers**2).sum(axis=0) / sum(k**2 for k in Layout.wavenumbers(layout, points))
        size = np.empty((len(sizes), len(self._placed.leaves), points.shape[1]))
        for row, own in enumerate(sizes):
            size[row] = own
        return np.sqrt(measures / math.prod(2 * layout.halves)) / np.where(size > 0, size, np.inf)


def _roughness(layout: Layout, rows: list[Row], sizes: list[Any], wavenumbers: Any, count: int) -> Array:
    """For each box, the share of the operators' size that lies in their coefficients' finest sampled modes."""
    terms = [
        c * (operator_size({orders: 1.0}, wavenumbers) / np.maximum(np.max(size, axis=-1, keepdims=True), 1e-300))
        for row, size in zip(rows if layout.is_unit else (), sizes, strict=False)
        for operator in row.values()
        for orders, c in operator.items()
        if np.ndim(c)
    ]
    if not terms:
        return np.zeros(count)
    dimension, along = len(layout.inner), layout.degree + 2
    modes = np.abs(spectrum(np.concatenate(terms), along, dimension))
    modes[(slice(None), *[slice(along - 2)] * dimension)] = 0
    return modes.reshape(len(terms), count, -1).sum(axis=(0, 2))
