"""One patch's weak rows and test functions."""

import numpy as np

from radialis.arrays import Array, Row
from radialis.errors import format_point
from radialis.solver.contacts import Contact
from radialis.solver.forms import Form
from radialis.solver.gauge import Gauge
from radialis.solver.iterates import Sites
from radialis.solver.linear import LinearProblem
from radialis.solver.placing import Placed
from radialis.solver.posedness import absorbs, damps
from radialis.solver.seams import Source
from radialis.solver.solids.faces import Faces, dense
from radialis.solver.solids.fit import WeakFit
from radialis.solver.solids.layout import WeakLayout


def to_modes(layout: WeakLayout, values: Array, is_integral: bool = False) -> Array:
    """From (..., channel, node of a seam) to (..., mode and channel): the modes, or the integrals against them."""
    stops = np.cumsum([len(trace.rule.density) for trace in layout.traces.values()], dtype=int)
    pairs = zip(np.split(values, stops, axis=-1), layout.traces.values(), strict=False)
    found = [own @ trace.projection * (trace.area if is_integral else 1.0) for own, trace in pairs]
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


class PatchRows:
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
        self._faces = faces = Faces(linear, layout, placed.in_each(every, 1.0), self._inside, gauge)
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
        few = sites.taken(slice(None, None, (nodes.stop - nodes.start) // 5 + 1))
        if not (sign := np.round(contact.crossings(few).mean())):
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

    def _on_inside(self, equations: list[Row]) -> Array:
        layout, spans = self._layout, self._layout.network.slices
        found = np.zeros((len(layout.network), *self.inner_weights.shape), dtype=self._linear.dtype)
        for number, row in enumerate(equations):
            for j, operator in row.items():
                found[spans[j], number] = layout.applied(operator, spans[j].stop - spans[j].start)
        return (found * self.inner_weights).reshape(len(found), -1)

    def _on_walls(self, conditions: list[list[Row]], jets: Array | None) -> Array:
        """`jets` are those of the layout, if they are at hand."""
        layout, spans, dtype = self._layout, self._layout.network.slices, self._linear.dtype
        walls = list(zip(self._walls.values(), conditions, self.mixings, strict=True))
        mixed = np.zeros((len(self.units), self._count, 4, layout.wall_nodes), dtype=dtype)
        for nodes, rows, mixing in walls:
            mixed[..., nodes] = np.einsum("crn,rjkn->cjkn", mixing, dense(rows, self._count, len(nodes), dtype))
        jets = layout.node_jets() if jets is None and mixed.any() else jets
        found = self._applied(mixed, np.zeros(0) if jets is None else jets[..., : layout.wall_nodes])
        for nodes, rows, mixing in walls:
            for number, j, operator in ((k, j, own) for k, row in enumerate(rows) for j, own in row.items()):
                if higher := {orders: c for orders, c in operator.items() if sum(orders) > 1}:
                    values = layout.applied(higher, spans[j].stop - spans[j].start, nodes)
                    found[spans[j], :, nodes] += values[:, None] * mixing[:, number]
        return found.reshape(len(found), -1)

    def mass(self, rate: int) -> Array:
        conditions = [form.rows(self._placed.in_each(nodes), rate) for form, nodes in self._walls.items()]
        parts = (
            self._on_inside(self._linear.interior.rows(self._placed.inner_sites, rate)),
            self._on_walls(conditions, None),
        )
        return np.hstack([*parts, np.zeros((len(parts[0]), len(self.units) * self._layout.port_nodes))])

    def fit(self) -> WeakFit:
        linear, layout, faces = self._linear, self._layout, self._faces
        jets, walls, seams = layout.node_jets(), np.s_[..., : layout.wall_nodes], np.s_[..., layout.wall_nodes :]
        inward, traces = faces.robins / (faces.robins + faces.penalties), self._traces * self.units[:, None, None]
        incoming = (traces * inward[:, None, None] + faces.fluxes * (self.units / self.totals)[:, None, None])[seams]
        rows = to_modes(layout, self._applied(incoming, jets[seams]))
        outgoing = to_modes(layout, self._applied(traces[seams], jets[seams])) - rows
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
            to_modes(layout, outer[seams] / self.units, is_integral=True) / entry,
        ]
        parts = [self._on_inside(self._inside), self._on_walls(self._conditions, jets), rows * entry]
        fit = WeakFit(layout, np.hstack(parts), np.hstack(tests), linear.scales, faces.signs * self._energies)
        fit.steepness = faces.steepness
        if layout.traces:
            conductances = (by_mode(self.totals) * areas).reshape(-1, len(self.units))
            for number, own in enumerate(conductances.T):
                own *= linear.flux_units.setdefault(number, 1 / own[np.abs(own).argmax()])
            levels = np.array([to_modes(layout, incoming[:, j, 0]) for j in linear.structure.multipliers])
            fit.couple(entry, outgoing, by_mode(inward), conductances.ravel(), levels)
        return fit
