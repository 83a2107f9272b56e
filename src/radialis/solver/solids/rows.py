"""Rows with their test functions. Patches with one layout and even coefficients share them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from radialis.approximation.tree import Node
from radialis.arrays import Array, Row
from radialis.errors import format_point
from radialis.solver.contacts import Contact
from radialis.solver.fit import Fit
from radialis.solver.forms import Form
from radialis.solver.gauge import Gauge
from radialis.solver.iterates import Sites
from radialis.solver.linear import LinearProblem
from radialis.solver.placing import Placed, placements
from radialis.solver.posedness import absorbs, damps
from radialis.solver.seams import Source
from radialis.solver.solids.faces import Faces, dense
from radialis.solver.solids.fit import WeakFit
from radialis.solver.solids.layout import WeakLayout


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
        self._seam_sites = placed.in_each(np.arange(layout.wall_nodes, layout.nodes.shape[1]), is_nudged=True)
        is_even = linear.is_uniform and not any(form.varies_in_space for form in walls)
        self._patches = [
            _PatchRows(linear, layout, placed if len(leaves) == 1 else place(slice(k, k + 1)), self._walls)
            for k in range(1 if is_even else len(leaves))
        ]
        self._is_even, self.is_definite = is_even, all(own.is_definite for own in self._patches)

    def fits(self, shared: dict[Any, Fit]) -> tuple[list[Fit], Array]:
        """Each patch's factorisation, and the factor on its conductances. `shared` keeps those that may recur."""
        if self._is_even and self.layout.is_box:
            shared[self.layout] = shared.get(self.layout) or self._patches[0].fit()
            return [shared[self.layout]] * self._count, np.ones(self._count)
        return [own.fit() for own in self._patches], np.ones(self._count)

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
        found = _to_modes(layout, found * self._patches[0].units).reshape(self._count, 2, *lead, -1)
        extra = np.zeros((*found.shape[:-1], len(linear.structure.multipliers)))
        return sides, np.concatenate([found, extra], axis=-1)

    def _stacked(self, name: str) -> Array:
        return np.array([getattr(own, name) for own in self._patches])


def _to_modes(layout: WeakLayout, values: Array, is_integral: bool = False) -> Array:
    """From (..., channel, node) to (..., mode and channel): the seams' modes, or the integrals against them."""
    found = [
        values[..., layout.stretches_of[face]] @ trace.projection * (trace.area if is_integral else 1.0)
        for face, trace in layout.traces.items()
    ]
    modes = np.concatenate(found, axis=-1) if found else values[..., :0]
    return modes.swapaxes(-1, -2).reshape(*values.shape[:-2], -1)


def _calmed(rows: list[Row], degree: int) -> list[Row]:
    """Wind does not damp a ripple across it, so it counts for less than a ripple's wavenumber."""
    return [
        {
            j: {orders: c / degree if j == k and sum(orders) == 1 else c for orders, c in own.items()}
            for j, own in row.items()
        }
        for k, row in enumerate(rows)
    ]


class _PatchRows:
    def __init__(self, linear: LinearProblem, layout: WeakLayout, placed: Placed, walls: dict[Form, Array]) -> None:
        self._linear, self._layout, self._placed, self._walls = linear, layout, placed, walls
        structure, self._count = linear.structure, linear.structure.count
        self._inside = linear.rows if linear.interior.is_constant else linear.interior.rows(placed.inner_sites)
        gauge = Gauge(_calmed(self._inside, layout.degree), layout.wavenumbers(), linear.scales)
        sizes = np.array([np.broadcast_to(own, layout.areas.shape) for own in gauge.sizes]) / layout.amplification
        if (empty := (sizes == 0).mean(axis=1)).max() > 0.3:
            point = placed.inner_sites.points[:, sizes[empty.argmax()].argmin()]
            fault = "the field drops out of it" if len(empty) == 1 else "the equations are not independent"
            raise linear.interior.refusal(
                f"{fault} near {format_point(linear.frame.to_user(point))}", int(empty.argmax())
            )
        sizes = sizes @ layout.areas[:, None] / layout.volume
        self._energies = sizes[:, 0] * layout.volume / layout.amplification
        self.inner_weights = np.sqrt(layout.areas / layout.volume) / sizes
        every = np.arange(layout.nodes.shape[1])
        self._faces = faces = Faces(linear, layout, placed.in_each(every, is_nudged=True), self._inside, gauge)
        traced = [channel.component for channel in structure.channels]
        self.units = 1 / linear.scales[traced, None]
        # A jump times its penalty is a flux, which acts as a source in a layer of one wavelength.
        self._flux_weights = np.sqrt(layout.degree * layout.nearness / layout.volume) / sizes[traced]

        self.is_definite = linear.is_single and damps(self._inside[0][0], 3)
        self._conditions, self.mixings = [], []
        for form, nodes in walls.items():
            sites = placed.in_each(nodes)
            self._conditions.append(rows := form.rows(sites))
            self.is_definite = self.is_definite and absorbs(form, rows[0][0], sites.normals)
            weights = np.abs(faces.penalties[:, nodes]) * self._flux_weights[:, nodes] * np.sqrt(layout.lengths[nodes])
            self.mixings.append(
                faces.mixing(dense(rows, self._count, len(nodes), linear.dtype), nodes) * weights[:, None]
            )

        self._traces = np.zeros(faces.fluxes.shape, dtype=linear.dtype)
        self._traces[range(len(traced)), traced, 0] = 1
        self._reliefs = np.ones(faces.penalties.shape, dtype=linear.dtype)
        self.contacts: list[tuple[Contact, slice, Sites, Array]] = []
        for contact in linear.contacts:
            for face in layout.traces:
                self._add_contact(contact, layout.stretches_of[face])
        self.totals = (faces.robins + faces.penalties) * self._reliefs

    def _add_contact(self, contact: Contact, nodes: slice) -> None:
        sites = self._placed.in_each(np.arange(nodes.start, nodes.stop))
        if not (
            sign := np.round(
                contact.crossings(sites.taken(slice(None, None, (nodes.stop - nodes.start) // 5 + 1))).mean()
            )
        ):
            return
        sites = sites._replace(normals=sites.normals * sign)
        traces, inverse = contact.traces(sites, np.full(nodes.stop - nodes.start, sign))
        operators = dense(traces, self._count, nodes.stop - nodes.start, self._linear.dtype)
        for channel, trace in zip(contact.channels, operators, strict=True):
            self._traces[channel, ..., nodes] = trace
            self._reliefs[channel, nodes] = self._faces.relief(trace, channel, nodes)
        self.contacts.append((contact, nodes, sites, inverse))

    def add_contact_sources(self, source: Source, levels: Array, found: Array) -> None:
        """What the known parts of the interfaces' conditions add to the traces (side, channel, node)."""
        for contact, nodes, sites, inverse in self.contacts:
            known = np.einsum("cep,...ep->...cp", inverse, source(contact, sites))
            shifts = levels @ self._traces[contact.channels, :, 0, nodes] - levels[contact.components, None]
            found[:, contact.channels, nodes] = known + shifts

    def _applied(self, operator: Array, jets: Array) -> Array:
        """A dense operator on each polynomial, shape (polynomial, row, node)."""
        found = np.zeros((len(self._layout.network), *operator.shape[::3]), dtype=self._linear.dtype)
        for row, component in np.argwhere(operator.any(axis=(2, 3))).tolist():
            span = self._layout.network.slices[component]
            np.einsum("kpn,kn->pn", jets[:, : span.stop - span.start], operator[row, component], out=found[span, row])
        return found

    def _equations(self, inside: list[Row], conditions: list[list[Row]]) -> list[Array]:
        """The weighted rows of the inside and of the walls."""
        layout, dtype, spans = self._layout, self._linear.dtype, self._layout.network.slices
        inner = np.zeros((len(layout.network), *self.inner_weights.shape), dtype=dtype)
        outer = np.zeros((len(inner), len(self.units), layout.wall_nodes), dtype=dtype)
        for number, row in enumerate(inside):
            for j, operator in row.items():
                inner[spans[j], number] = layout.applied(operator, spans[j].stop - spans[j].start)
        for nodes, rows, mixing in zip(self._walls.values(), conditions, self.mixings, strict=True):
            own = np.zeros((*outer.shape[:2], len(nodes)), dtype=dtype)
            for number, row in enumerate(rows):
                for j, operator in row.items():
                    own[spans[j]] += (
                        layout.applied(operator, spans[j].stop - spans[j].start, nodes)[:, None] * mixing[:, number]
                    )
            outer[:, :, nodes] = own
        return [(inner * self.inner_weights).reshape(len(inner), -1), outer.reshape(len(inner), -1)]

    def mass(self, rate: int) -> Array:
        conditions = [form.rows(self._placed.in_each(nodes), rate) for form, nodes in self._walls.items()]
        parts = self._equations(self._linear.interior.rows(self._placed.inner_sites, rate), conditions)
        return np.hstack([*parts, np.zeros((len(parts[0]), len(self.units) * self._layout.port_nodes))])

    def fit(self) -> WeakFit:
        linear, layout, faces = self._linear, self._layout, self._faces
        jets, walls = layout.node_jets(), np.s_[..., : layout.wall_nodes]
        inward = faces.robins / (faces.robins + faces.penalties)
        incoming = (self._traces * inward[:, None, None] + faces.fluxes / self.totals[:, None, None]) * self.units[
            :, None, None
        ]
        rows = _to_modes(layout, self._applied(incoming, jets))
        outgoing = _to_modes(layout, self._applied(self._traces * self.units[:, None, None], jets)) - rows
        firsts = np.array([layout.stretches_of[face].start for face in layout.traces], dtype=int)
        counts = [len(trace) for trace in layout.traces.values()]

        def by_mode(values: Array) -> Array:
            return values[:, firsts].repeat(counts, axis=1).T.ravel()

        areas = np.repeat([trace.area for trace in layout.traces.values()], counts).repeat(len(self.units))
        jump_weights = np.abs(faces.penalties * self._reliefs) * self._flux_weights
        entry = by_mode(jump_weights / self.units) * np.sqrt(areas)
        outer = self._applied(faces.tests() * self._reliefs[:, None, None], jets)
        inner_tests = layout.inner_tests()
        inner = np.zeros((len(outer), *self.inner_weights.shape))
        for number, span in enumerate(layout.network.slices):
            inner[span, number] = inner_tests[: span.stop - span.start] / self.inner_weights[number]
        tests = [
            inner.reshape(len(inner), -1),
            (outer[walls] * (np.sqrt(layout.lengths) / jump_weights)[walls]).reshape(len(inner), -1),
            _to_modes(layout, outer / self.units, is_integral=True) / entry,
        ]
        parts = [*self._equations(self._inside, self._conditions), rows * entry]
        fit = WeakFit(layout, np.hstack(parts), np.hstack(tests), linear.scales, faces.signs * self._energies)
        fit.steepness = faces.steepness
        if layout.traces:
            conductances = (by_mode(self.totals) * areas).reshape(-1, len(self.units))
            for number, own in enumerate(conductances.T):
                own *= linear.flux_units.setdefault(number, 1 / own[np.abs(own).argmax()])
            levels = np.array([_to_modes(layout, incoming[:, j, 0]) for j in linear.structure.multipliers])
            fit.couple(entry, outgoing, by_mode(inward), conductances.ravel(), levels)
        return fit
