"""One patch's weak rows and test functions."""

import numpy as np

from radialis.arrays import Array, Row
from radialis.errors import format_point
from radialis.solver.equations.contacts import Contact
from radialis.solver.equations.forms import Form
from radialis.solver.equations.gauge import Gauge
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.equations.posedness import absorbs, damps
from radialis.solver.fitting.placing import Placed
from radialis.solver.fitting.seams import Source
from radialis.solver.solids.faces import Faces
from radialis.solver.solids.fit import Rows, WeakFit
from radialis.solver.solids.layout import WeakLayout
from radialis.solver.solids.operators import JETS, Operators, dense, jets_of, strips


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
        counts = [len(trace) for trace in layout.traces.values()]
        self._firsts = np.array([layout.stretches_of[face].start for face in layout.traces], int).repeat(counts)
        self._areas = np.repeat([trace.area for trace in layout.traces.values()], counts).repeat(len(traced))
        self._conductances = self._by_mode(self.totals) * self._areas
        for number, own in enumerate(self._conductances.reshape(-1, len(traced)).T) if counts else ():
            own *= linear.flux_units.setdefault(number, 1 / own[np.abs(own).argmax()])

    def _by_mode(self, values: Array) -> Array:
        """For values (channel, node) that are even on each seam."""
        return values[:, self._firsts].T.ravel()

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

    def _on_inside(self, equations: list[Row]) -> Operators:
        layout, jets = self._layout, jets_of(equations)
        is_even = not any(np.ndim(c) for row in equations for own in row.values() for c in own.values())
        coefficients = dense(equations, self._count, 1 if is_even else len(layout.areas), self._linear.dtype, jets)
        return Operators(layout, layout.inside.values, coefficients, jets, self.inner_weights)

    def _on_walls(self, conditions: list[list[Row]]) -> Operators:
        layout, dtype, jets = self._layout, self._linear.dtype, jets_of(sum(conditions, []), JETS)
        mixed = np.zeros((len(self.units), self._count, len(jets), layout.wall_nodes), dtype=dtype)
        for nodes, rows, mixing in zip(self._walls.values(), conditions, self.mixings, strict=True):
            mixed[..., nodes] = np.einsum("crn,rjkn->cjkn", mixing, dense(rows, self._count, len(nodes), dtype, jets))
        return Operators(layout, layout.on_walls, mixed, jets)

    def _on_modes(self, *operators: Array) -> list[Array]:
        """Dense operators at the nodes of the seams, as tables (polynomial, mode and channel)."""
        layout, stacked = self._layout, np.concatenate(operators)
        spans = [layout.stretches_of[face] for face in layout.traces]
        firsts = np.repeat([own.start for own in spans], [own.stop - own.start for own in spans]).astype(int)
        if (stacked == stacked[..., firsts - layout.wall_nodes]).all():  # so the operators act on the modes alone
            tables = Operators(layout, layout.on_modes, stacked[..., self._firsts - layout.wall_nodes]).table()
            return [own.swapaxes(1, 2).reshape(len(own), -1) for own in np.split(tables, len(operators), axis=1)]
        tables = Operators(layout, layout.on_seams(), stacked).table()
        return [layout.to_modes(own) for own in np.split(tables, len(operators), axis=1)]

    def mass(self, rate: int) -> Array:
        conditions = [form.rows(self._placed.in_each(nodes), rate) for form, nodes in self._walls.items()]
        inside = self._on_inside(self._linear.interior.rows(self._placed.inner_sites, rate)).table()
        parts = inside, self._on_walls(conditions).table(), np.zeros((len(inside), len(self._areas)))
        return np.hstack([own.reshape(len(own), -1) for own in parts])

    def fit(self) -> WeakFit:
        """It evaluates no formula, so any thread may call it."""
        linear, layout, faces = self._linear, self._layout, self._faces
        walls, seams = np.s_[..., : layout.wall_nodes], np.s_[..., layout.wall_nodes :]
        inward, traces = faces.robins / (faces.robins + faces.penalties), self._traces * self.units[:, None, None]
        incoming = (traces * inward[:, None, None] + faces.fluxes * (self.units / self.totals)[:, None, None])[seams]
        outer = faces.tests() * self._reliefs[:, None, None]
        robin, values, jumps = self._on_modes(incoming, traces[seams], outer[seams] / self.units[:, None, None])
        jump_weights = np.abs(faces.penalties * self._reliefs) * self._flux_weights
        entry = self._by_mode(jump_weights / self.units) * np.sqrt(self._areas)
        rows = Rows(self._on_inside(self._inside), self._on_walls(self._conditions), robin * entry)
        each = np.eye(self._count)[:, :, None, None]
        tests = Rows(
            Operators(layout, layout.inside.means, each, JETS[:1], layout.volume / self.inner_weights),
            Operators(
                layout, layout.on_walls, (outer * (np.sqrt(layout.lengths) / jump_weights)[:, None, None])[walls]
            ),
            jumps * (self._areas / entry),
        )
        fit = WeakFit(layout, rows, tests, self._matrix(rows, tests), linear.scales, faces.signs * self._energies)
        fit.steepness, fit.softness = faces.steepness, faces.softness
        if layout.traces:
            levels = np.array([layout.to_modes(incoming[:, j, 0]) for j in linear.structure.multipliers])
            fit.couple(entry, values - robin, self._by_mode(inward), self._conductances, levels)
        return fit

    def _matrix(self, rows: Rows, tests: Rows) -> tuple[Array, Array]:
        """Each test function's product with each polynomial's rows, and the length of those rows if it is needed."""
        layout, spans = self._layout, self._layout.network.slices
        matrix, squares = tests.seams @ rows.seams.T, np.vecdot(rows.seams, rows.seams).real
        for strip in strips(layout.wall_nodes):
            jets = rows.walls.at(strip).jet_tables()
            on_walls, tested = (own.walls.at(strip).table(jets).reshape(len(matrix), -1) for own in (rows, tests))
            matrix += tested @ on_walls.T
            squares += np.vecdot(on_walls, on_walls).real
        if rows.inside.is_even and not self._linear.structure.multipliers:
            means = layout.volume * layout.basis @ layout.inside.products
            for span, row, series in rows.inside.series():
                matrix[spans[row], span] += means[: spans[row].stop - spans[row].start, : series.shape[1]] @ series.T
            return matrix, np.ones(0)
        means, inside = layout.volume * layout.basis @ layout.inside.means, rows.inside.table()
        for row, span in enumerate(spans):
            matrix[span] += means[: span.stop - span.start] / self.inner_weights[row] @ inside[:, row].T
        return matrix, np.sqrt(squares + np.vecdot(inside, inside).real.sum(axis=1))
