"""A patch's rows as residuals at points, each scaled to the units of the field."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array, Operator, unit_orders
from radialis.geometry.faces import Sample, Seam
from radialis.solver.fit import Fit
from radialis.solver.forms import Form, operator_size, split_operator
from radialis.solver.layout import Layout, Panel


class Block(NamedTuple):
    """Rows that apply one equation at some points."""

    form: Form
    offsets: Array  # from the patch's centre
    normals: Array | None
    weights: Array
    of_constant: Any  # the operator's value on the constant 1


class PointwiseFit(Fit):
    def __init__(self, layout: Layout) -> None:
        self._layout, linear = layout, layout.linear
        centre = layout.centre[:, None]
        points, areas = layout.interior()
        values = layout.network.rows(points - centre, {(0,) * len(points): 1.0})
        self.norm_offsets = points - centre
        self.blocks: list[Block] = []
        self.is_definite = True  # whether the maximum principle rules out a resonance
        inner = self._interior_rows(points, areas)

        walls: dict[Form, list[Sample]] = defaultdict(list)
        ports: list[Panel] = []
        for index, label in enumerate(layout.piece.labels):
            if isinstance(label, Seam):
                ports += layout.panels(index)
            elif (form := linear.walls[label]) is not None:
                walls[form] += [layout.sample(panel)[0] for panel in layout.panels(index)]
        parts = [self._wall_operator(form, _joined(samples)) for form, samples in walls.items()]
        nodes = sum(port.count for port in ports)
        if ports:
            samples, measures = zip(*map(layout.sample, ports), strict=True)
            sample, roots = _joined(samples), np.sqrt(np.concatenate(measures))
            incoming, outgoing, inward, outward = self._robin_operators(sample)
            weights = self._face_weights(incoming, sample)
            parts += [(sample.points, _scaled(incoming, weights)), (sample.points, _scaled(outgoing, roots))]
        outer = np.empty((len(values), 0))
        if parts:
            outer_points, operator = _stacked(parts)
            outer = layout.network.rows(outer_points - centre, operator)
        used = outer.shape[1] - nodes
        rows = np.zeros((len(values), inner.shape[1] + used), dtype=linear.dtype)
        rows[: len(inner), : inner.shape[1]] = inner
        rows[:, inner.shape[1] :] = outer[:, :used]
        self.row_offsets = np.concatenate([self.blocks[0].offsets, *(part[0] - centre for part in parts)], axis=1)
        super().__init__(layout, ports, rows, values, areas)
        if ports:
            self.couple(weights / roots, outer[:, used:], inward, outward)

    def right_sides(self, centres: Array, level: complex) -> Array:
        """Shape (patch, row), for translates of the patch with `centres` (axis, patch), and the field less `level`."""
        count = centres.shape[1]
        sides = np.zeros((count, len(self._reflectors)), dtype=self._layout.linear.dtype)
        start = 0
        for form, offsets, normals, weights, of_constant in self.blocks:
            points = (centres[:, :, None] + offsets[:, None, :]).reshape(len(centres), -1)
            source = form.source(points, normals if normals is None or count == 1 else np.tile(normals, count))
            sides[:, start : start + len(weights)] = (source.reshape(count, -1) - level * of_constant) * weights
            start += len(weights)
        return sides

    def _interior_rows(self, points: Array, areas: Array) -> Array:
        layout, form = self._layout, self._layout.linear.interior
        if layout.has_particular_solution:  # the residual is then one constant
            points, areas = points[:, areas.argmax(), None], areas.sum(keepdims=True)
        elif len(layout.fitted) > 1:
            graded, graded_areas = layout.graded_interior()
            points, areas = np.concatenate([points, graded], axis=1), np.concatenate([areas, graded_areas])
        operator = form.operator(points)
        weights = self._weights(operator, layout.wavenumbers(points), areas)
        offsets = points - layout.centre[:, None]
        self.blocks.append(Block(form, offsets, None, weights, operator.get((0,) * len(points), 0.0)))
        if (0,) * len(points) in operator:
            self.is_definite &= _is_nonnegative(split_operator(operator, len(points))[2])
        rows = [family.rows(offsets, _scaled(operator, weights)) for family in layout.fitted]
        return np.concatenate(rows) if len(rows) > 1 else rows[0]

    def _wall_operator(self, form: Form, sample: Sample) -> tuple[Array, Operator]:
        points, _, normals = sample
        assert normals is not None
        operator, dimension = form.operator(points, normals), len(points)
        weights = self._face_weights(operator, sample)
        value = operator.get((0,) * dimension, 0.0)
        self.blocks.append(Block(form, points - self._layout.centre[:, None], normals, weights, value))
        if form.equation.order:
            outward = sum(operator.get(unit_orders(dimension, axis), 0.0) * normals[axis] for axis in range(dimension))
            self.is_definite &= form.equation.order == 1 and _is_nonnegative(value * np.conj(outward))
            self.is_definite &= bool(np.all((outward != 0) | (value != 0)))
        return points, _scaled(operator, weights)

    def _robin_operators(self, sample: Sample) -> tuple[Operator, Operator, Array, Array]:
        """s*u + q and t*u - q, then s and t. With wind, s is large where it enters and t where it leaves."""
        points, _, normals = sample
        assert normals is not None
        dimension = len(points)
        diffusion, wind, reaction = split_operator(self._layout.linear.interior.operator(points), dimension)
        conormal = [sum(a * n for a, n in zip(row, normals, strict=True)) for row in diffusion]
        across = np.abs(sum(c * n for c, n in zip(conormal, normals, strict=True)))
        outflow = np.real(sum(b * n for b, n in zip(wind, normals, strict=True)))
        diffusive = 4 * across * (np.abs(normals) / self._layout.halves[:, None]).sum(axis=0)
        total = np.sqrt(outflow**2 + diffusive**2 + 4 * across * abs(reaction) + 1e-3 * sum(abs(b) ** 2 for b in wind))
        total = np.where(total > 0, total, total.max() or 1.0)
        inward, outward = (total - outflow) / 2, (total + outflow) / 2
        flux = {unit_orders(dimension, axis): c for axis, c in enumerate(conormal)}
        zero = (0,) * dimension
        return {zero: inward, **flux}, {zero: outward, **_scaled(flux, -1)}, inward, outward

    def _face_weights(self, operator: Operator, sample: Sample) -> Array:
        wavenumbers = self._layout.wavenumbers(sample.points)
        across = np.sqrt(sum((n * k) ** 2 for n, k in zip(sample.normals, wavenumbers, strict=True)))  # type: ignore[arg-type]
        return self._weights(operator, wavenumbers, sample.density / across)

    def _weights(self, operator: Operator, wavenumbers: Any, volumes: Array) -> Array:
        """Row weights under which the residual's length is like the error's H1 norm, in units of the field."""
        layout = self._layout
        size = operator_size(operator, wavenumbers)
        if len(layout.sites):
            volumes = volumes * (wavenumbers**2).sum(axis=0) / ((max(0.2 * layout.degree, 1.0) / layout.halves) ** 2).sum()
        return np.sqrt(volumes / (2 * layout.halves).prod()) / np.where(size > 0, size, np.inf)


def _is_nonnegative(values: Any) -> bool:
    return bool(np.all(np.real(values) >= 0) and not np.any(np.imag(values)))


def _scaled(operator: Operator, factor: Any) -> Operator:
    return {orders: coefficient * factor for orders, coefficient in operator.items()}


def _joined(samples: Any) -> Sample:
    return samples[0] if len(samples) == 1 else Sample(*(np.concatenate(parts, axis=-1) for parts in zip(*samples, strict=True)))


def _stacked(parts: list[tuple[Array, Operator]]) -> tuple[Array, Operator]:
    """Several operators, each on its own points, as one on all the points."""
    if len(parts) == 1:
        return parts[0]
    every = dict.fromkeys(orders for _, operator in parts for orders in operator)
    stacked = {
        orders: np.concatenate([operator[orders] if orders in operator else np.zeros(at.shape[1]) for at, operator in parts])
        for orders in every
    }
    return np.concatenate([at for at, _ in parts], axis=1), stacked
