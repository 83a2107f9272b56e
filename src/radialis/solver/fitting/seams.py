"""The Robin operators on patches' seams: what each channel takes in and sends out. `Fit` says what they mean."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array, Operator, Row
from radialis.solver.equations.contacts import Contact
from radialis.solver.equations.forms import Form, along, split_operator
from radialis.solver.equations.gauge import Gauge, operator_size
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.equations.rows import combined, scaled
from radialis.solver.equations.structure import Channel
from radialis.solver.fitting.placing import Placed

Source = Callable[[Form, Sites], Array]  # the right sides of some equations, shape (equation, point)


class Seams:
    """Arrays have shape (patch, node) for the nodes that may lie on a seam, and lists have each channel.

    Traces are in units of the first field, and operators in the frame's coordinates.
    """

    def __init__(self, linear: LinearProblem, placed: Placed, on_seam: Array, inside: list[Row], gauge: Gauge) -> None:
        """`inside` has the equations at those nodes."""
        layout, channels = placed.layout, linear.structure.channels
        self._linear, self._placed, self._on_seam, self._gauge = linear, placed, on_seam, gauge
        self._nodes = np.s_[-layout.seam_nodes :]
        self._normals, self._senses = layout.normals[:, self._nodes], layout.senses[self._nodes]
        across = (np.abs(self._normals[:, None]) * placed.stretches).sum(axis=0) if layout.is_unit else 1.0
        self._wavenumbers = 4 * layout.nearness[self._nodes] / across
        if linear.sloping_joints:
            rows = placed.on_seams(linear.joints, linear.sloping_joints, self._nodes, self._senses, on_seam)
        else:
            rows = placed.at_nodes(linear.joints, self._nodes, self._senses)
        self._units = [linear.trace_unit(channel) for channel in channels]
        self.traces = [scaled(row, unit) for row, unit in zip(rows, self._units, strict=False)]
        fluxes = iter(rows[len(channels) :])
        self._fluxes = [{} if channel.is_carried else scaled(next(fluxes), self._senses) for channel in channels]
        robins = [self._robin(number, channel, inside) for number, channel in enumerate(channels)]
        self._totals, self.inward = [total for total, _ in robins], [inward * on_seam for _, inward in robins]
        self._contacts: list[tuple[Contact, tuple[Array, ...], Sites, Array, list[Row]]] = []
        for contact in linear.contacts:
            self._add_contact(contact)

        lengths = layout.spans[self._nodes] * (placed.stretches.prod(axis=0) / across if layout.is_unit else 1.0)
        self.incoming, self.outgoing, self.conductances = [], [], []
        for number, (trace, flux, total) in enumerate(zip(self.traces, self._fluxes, self._totals, strict=True)):
            self.incoming.append(combined(scaled(trace, self.inward[number]), scaled(flux, on_seam / total)))
            self.outgoing.append(combined(scaled(trace, on_seam), scaled(self.incoming[-1], -1.0)))
            # Without a change of material the equation's sign is the same on both sides, and drops out.
            conductance = (total if linear.has_interfaces else np.abs(total)) * on_seam * lengths
            if number not in linear.flux_units:
                linear.flux_units[number] = 1 / conductance.flat[np.abs(conductance).argmax()]
            self.conductances.append(conductance * linear.flux_units[number])

    def _robin(self, number: int, channel: Channel, inside: list[Row]) -> tuple[Any, Any]:
        """s + t, and s/(s + t). With wind, s is large where it enters and t where it leaves."""
        component, unit, gap = channel.component, self._units[number], channel.answer - channel.level
        if channel.direction:
            return 1.0, (1 - channel.direction * self._normals[0]) / 2
        if channel.is_mixed:
            diffusivity = self._by_face(self._gauge.diffusivity(component))
            if self._linear.dtype is float:
                diffusivity = np.copysign(np.abs(diffusivity), diffusivity.real)
            return diffusivity * self._wavenumbers / unit, 0.5
        flux = self._fluxes[number].get(component, {})
        lead = self._leading(flux, channel.answer) * self._senses**channel.level / unit
        if gap > 1 or self._linear.structure.orders[component] > channel.answer + 1:
            return (-1) ** (gap // 2) * lead * self._wavenumbers**gap, 0.5

        own = {(orders[0] - channel.level, *orders[1:]): c for orders, c in inside[component][component].items()}
        diffusion, wind, reaction = split_operator(own, len(self._normals))
        normals = self._normals
        across = np.abs(along(diffusion, normals))
        if np.all(across) and np.all(lead):
            gain = lead / across
        else:
            across = np.maximum(across, 1e-9 * np.max(across)) if np.all(lead) else across
            gain = np.where((across > 0) & (lead != 0), lead / np.where(across > 0, across, 1), 1 / unit)
        outflow = np.real(sum(b * n for b, n in zip(wind, normals, strict=True)))
        if self._linear.sloping_joints and np.any(np.abs(outflow) > across * self._wavenumbers):
            share = self._true_wind(component, wind)
            outflow, wind = share * outflow, [share * b for b in wind]
        breeze: Any = 1e-3 * sum(abs(b) ** 2 for b in wind)
        reaction = abs(reaction)
        if len(inside) > 1 and not channel.is_carried:
            across = np.minimum(across, np.abs(self._gauge.diffusivity(component)))
        is_varying = len(inside) > 1 or self._linear.domain.hoops
        if is_varying and not channel.is_carried and not self._placed.layout.is_unit:
            # There g is interpolated, so s and t must be smooth.
            breeze = self._by_face(breeze + (outflow - self._by_face(outflow)) ** 2)
            across, outflow, reaction = map(self._by_face, (across, outflow, reaction))
        elif np.ndim(reaction) and not self._placed.layout.is_unit:
            reaction = self._by_face(reaction)  # its size has a kink where it changes sign
        squares = (across * self._wavenumbers) ** 2 + 4 * across * reaction + breeze
        total = np.sqrt(outflow**2 + squares)
        total = np.where(total > 0, total, total.max() or 1.0)
        inward = (total - outflow) / (2 * total)
        if (zero := (0,) * len(normals)) in flux:  # the flux may already hold what the wind carries
            inward = inward - np.clip(np.real(flux[zero] / (gain * unit)), -abs(outflow), abs(outflow)) / total
        return total * gain, inward

    def _true_wind(self, component: int, wind: list[Any]) -> Any:
        """The share that is not just a coefficient's slope. A Robin constant to suit that would drown the flux."""
        linear = self._linear
        if not (linear.is_single and linear.interior.is_linear):
            return 1.0
        drift = split_operator(self._placed.at_nodes(linear.drifts, self._nodes)[0][component], len(wind))[1]
        true, seeming = (sum(np.abs(b) for b in own) for own in (drift, wind))
        return np.minimum(true / np.maximum(seeming, 1e-300), 1.0)

    def _by_face(self, values: Any) -> Array:
        """At each node, the mean over its face."""
        faces = self._placed.layout.node_faces[self._nodes]
        members = faces[:, None] == np.unique(faces)
        return (np.broadcast_to(values, self._on_seam.shape) @ members / members.sum(axis=0)) @ members.T

    def _leading(self, operator: Operator, order: int) -> Any:
        """The coefficient of the derivative of this order along the normal."""
        return sum(
            c * math.prod(n**power for n, power in zip(self._normals, orders, strict=True) if power)
            for orders, c in operator.items()
            if sum(orders) == order
        )

    def _add_contact(self, contact: Contact) -> None:
        patches, nodes = np.nonzero(self._on_seam)
        sites = self._placed.sites(patches, nodes - self._on_seam.shape[1])
        signs = contact.crossings(sites)
        if not len(chosen := np.flatnonzero(signs)):
            return
        where, signs, sites = (patches[chosen], nodes[chosen]), signs[chosen], sites.taken(chosen)
        sites = sites._replace(normals=sites.normals * signs)
        traces, inverse = contact.traces(sites, signs)
        is_plain = np.ones(self._on_seam.shape)
        is_plain[where] = 0

        def spread(values: Array) -> Array:
            whole = np.zeros(is_plain.shape, dtype=values.dtype)
            whole[where] = values
            return whole

        for number, component, trace in zip(contact.channels, contact.components, traces, strict=True):
            whole = {j: {orders: spread(c) for orders, c in operator.items()} for j, operator in trace.items()}
            self.traces[number] = combined(scaled(self.traces[number], is_plain), scaled(whole, self._units[number]))
            size = operator_size(whole[component], [self._wavenumbers] * len(self._normals)) + is_plain
            self._totals[number] = self._totals[number] / np.where(size > 0, size, 1)
        self._contacts.append((contact, where, sites, inverse, traces))

    def levels(self) -> list[list[Any]]:
        """For each multiplier, the g that a constant in it gives each channel."""
        zero = (0,) * len(self._normals)
        return [[row.get(j, {}).get(zero, 0.0) for row in self.incoming] for j in self._linear.structure.multipliers]

    @cached_property
    def _sites(self) -> tuple[Array, Array, Sites]:
        patches, nodes = np.nonzero(self._on_seam)
        sites = self._placed.sites(patches, nodes - self._on_seam.shape[1], 1.0)
        return patches, nodes, sites._replace(normals=sites.normals * self._senses[nodes])

    def offsets(self, source: Source, levels: Array, sides: int) -> Array | None:
        """What the known parts of the formulas add to the traces, and to the fluxes over s + t.

        The shape is (2, side, patch, node, channel). The patches fit the fields less `levels`.
        """
        linear, zero = self._linear, (0,) * len(self._normals)
        if not (linear.joints.has_source or linear.joints.has_parameters or self._contacts or levels.any()):
            return None
        found = np.zeros((2, sides, *self._on_seam.shape, len(self.traces)), dtype=linear.dtype)
        patches, nodes, sites = self._sites
        sources = source(linear.joints, sites)
        paired = [number for number, channel in enumerate(linear.structure.channels) if not channel.is_carried]
        for row, number in enumerate(paired, start=len(self.traces)):
            fluxes = found[1, ..., number]
            fluxes[:, patches, nodes] = -sources[..., row, :] * self._senses[nodes]
            fluxes += sum(levels[j] * own.get(zero, 0.0) for j, own in self._fluxes[number].items())
            fluxes *= self._on_seam / self._totals[number]
        for contact, where, sites, inverse, traces in self._contacts:
            known = np.einsum("cep,...ep->c...p", inverse, source(contact, sites))
            for number, component, own, trace in zip(contact.channels, contact.components, known, traces, strict=True):
                shift = sum(levels[j] * operator.get(zero, 0.0) for j, operator in trace.items()) - levels[component]
                found[0, ..., number][:, where[0], where[1]] = (own + shift) * self._units[number]
        return found
