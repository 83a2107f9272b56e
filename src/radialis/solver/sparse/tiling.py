"""The neurons of the one patch: where they start, how they grow, and when to give up."""

import logging
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from radialis.approximation.peaks import Peak, hidden_peaks
from radialis.arrays import Array
from radialis.errors import ConvergenceError
from radialis.geometry.hyper import Hyperbody, convex_of, unsupported
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.network.family import Network
from radialis.network.sparse import SparseLattice
from radialis.solver.equations.forms import Form
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.estimate import Estimate
from radialis.solver.fitting.fit import Fit
from radialis.solver.freedoms import Freedom
from radialis.solver.sparse.candidates import Index, IndexSpace
from radialis.solver.sparse.layout import SparseLayout, SparseRows
from radialis.solver.sparse.profiles import find_profiles
from radialis.solver.sparse.selection import backward_elimination, forward_selection
from radialis.solver.tiling.patches import Patch, Tiling

_log = logging.getLogger("radialis")
NEURON_LIMIT = 2500
_MAIN = 30.0  # a mode's main neurons leave one part in so many of it
_FINE = 0.3  # the share of the neurons, the last chosen, that a poorer network goes without
_FEWEST = 500  # points inside, and on the walls
_STALLS = 3  # rounds in which no candidate helps; each doubles those points, so that fainter gains show
_WORK = 9.0  # entries of all the rounds' rows, over the square of the limit
_MOST_PEAKS = 100
_SKETCH = 32
_SCREENED = 1e7  # entries of the candidates' rows at a time
Candidate = tuple[int, Index]  # a component, and an index of its lattice


class SparseTiling(Tiling):
    def __init__(self, linear: LinearProblem, tol: float) -> None:
        super().__init__(linear, 8, tol)
        if linear.problem.eigen and linear.problem.eigen.near:
            raise unsupported("eigen: near is not supported")
        (self._patch,) = self.patches.values()
        assert isinstance(self._patch.piece, Hyperbody)
        self._body = self._patch.piece
        is_heavy = linear.dtype is complex or linear.rates  # complex factors, or further ones for the rates
        self._limit = NEURON_LIMIT * 3 // 5 if is_heavy else NEURON_LIMIT
        self._too_many = f"it needs more than {self._limit:,} neurons, which is the limit beyond three dimensions"
        formulas = [own for form in linear.forms for own in (*form.source_formulas, *form.coefficients)]
        found = find_profiles(self._frozen([*formulas, *linear.problem.initial.values()]), self._body.inside)
        self._profiles, self._ends = zip(*found, strict=True)
        self._space = space = IndexSpace(linear.dimension, len(found))
        first = [own for degree in range(5) for own in space.of_degree(degree) if max(own) == degree]
        self._members = [dict.fromkeys(first) for _ in range(linear.structure.count)]  # the most needed first
        self._peaks: list[Peak] = []
        self._surveyed: set[tuple[Any, ...]] = set()
        self._kept: set[Candidate] = set()  # other right sides need them
        self._stalls = self._rounds = 0
        self._parities: set[Candidate] = set()  # those in which modes were sought
        self._work = 0.0
        self._held: list[int] = []
        self._history: list[tuple[int, float]] = []  # the neurons and the excess of each round
        self._renew()

    def can_cut(self, patch: Patch, axis: int) -> bool:
        return False

    def enrich_lone_patch(self) -> None:
        """It starts small, since the residual is a better guide than any survey."""

    @property
    def count(self) -> int:
        return sum(map(len, self._members))

    def _frozen(self, formulas: Sequence[Expr]) -> list[Expr]:
        """With the present time, and the present values of the unknowns."""
        values: Mapping[Expr, Any] = self.linear.interior.moment.parameters
        leaves = graph.leaves(formulas, graph.PARAMETERS)
        constants = {leaf: graph.constant(values.get(leaf, leaf.value.default)) for leaf in leaves}
        return [graph.substitute(own, constants) for own in formulas]

    def hold(self, freedoms: Sequence[Freedom], count: int) -> None:
        """Put `count` springs on the free levels, and any that are left over on the first component."""
        if not all(freedom.is_level for freedom in freedoms):
            raise unsupported("[boundary]: no constraint can hold a body that is free to turn")
        self._held = [freedom.component for freedom in freedoms] + [0] * (count - len(freedoms))
        self._renew()

    def _renew(self) -> None:
        """A layout with points that no earlier one had, so that the neurons are judged on others than chose them."""
        lattices = [self._lattice(list(own), math.ceil(_FINE * len(own))) for own in self._members]
        degrees = np.max([own.indices[self.linear.dimension :].max(axis=1) for own in lattices], axis=0)
        ends = np.hstack(
            [self._body.inside.centre.repeat(4, axis=1), np.hstack(self._ends).repeat(degrees.repeat(2), axis=1)]
        )
        network = Network(lattices, range(len(lattices)))
        self._rounds, self._patch.fit = self._rounds + 1, None
        self._patch.layout = SparseLayout(
            self._body, network, ends, self._peaks, self._held, 32 * self._rounds, _FEWEST << self._stalls
        )

    def _lattice(self, indices: Sequence[Index], fine: int) -> SparseLattice:
        bulge = self.linear.dimension / 2 if self._body.is_round else 0.5
        return SparseLattice(self._body.inside.halves[:, 0], bulge, self._profiles, np.transpose(indices), fine)

    def survey(self, form: Form) -> bool:
        """Send points to the narrow features of the data. Returns whether there were new ones."""
        linear, faces, count = self.linear, self._body.faces, len(self._peaks)
        places = {form: [self._body.inside]}
        for face in (own for own in faces if linear.walls[own.label]):
            places.setdefault(linear.walls[face.label], []).append(convex_of(face))  # type: ignore[arg-type]
        for own, where in places.items():
            formulas = self._frozen([*own.source_formulas, *own.coefficients])
            if (key := (own in linear.walls and own, *formulas)) not in self._surveyed:
                self._surveyed.add(key)
                self._peaks += [peak for peak in hidden_peaks(formulas, where) if not self._is_known(peak)]
        if len(self._peaks) > _MOST_PEAKS:
            raise ConvergenceError(
                f"the data have more than {_MOST_PEAKS} narrow features, which is the limit beyond three dimensions"
            )
        if len(self._peaks) > count:
            self._renew()
        return len(self._peaks) > count

    def _is_known(self, peak: Peak) -> bool:
        return any(own.covers(peak, self._body.inside) for own in self._peaks)

    def grow(self, estimate: Estimate, excess: float) -> bool:
        """Add the neurons that should lower the residual by the factor `excess`. Returns whether any were."""
        (batch,) = estimate.system.batches
        if batch.layout is not self._patch.layout:
            return True
        if not self._has_room(excess, estimate.misfits[0].size):
            return False
        rows, fit, (misfit,) = (
            SparseRows(self.linear, batch.layout, [self._patch.node]),
            batch.fits[0],
            estimate.misfits[0],
        )
        # In time each step has one right side. Elsewhere a mode, a probe or a sensitivity has others beside it.
        is_alone = bool(self.linear.problem.span) or np.array_equal(estimate.data.loads[0][0, 0], self._patch.load)
        fitted = [list(own) for own in self._members]
        useful = self._useful(fit, estimate.state.loads[0][0, 0], misfit) if is_alone else fitted
        known, space = list(enumerate(self._members)), self._space
        lines = [(j, own) for j, members in known for own in space.lines(members)]
        near = [
            (j, own) for j, members in known for own in space.neighbours(useful[j], members) + space.orphans(members)
        ]
        chosen, left = self._chosen(rows, fit, misfit, lines, near, excess)
        if left > max(0.75, 1 / excess) and self.count < self._limit / 4:
            far = [(j, own) for j, members in known for own in space.strangers(members)]
            chosen, left = self._chosen(rows, fit, misfit, chosen, far, excess)
            self._stalls += left > max(0.8, 1 / excess)
        _log.debug(
            "%d neurons stay, and %d more should leave %.2g of the residual", sum(map(len, useful)), len(chosen), left
        )
        if not chosen:
            return False
        self._members = [dict.fromkeys(own) for own in useful]
        self._add(chosen)
        if not is_alone:
            self._kept = {(j, index) for j, own in enumerate(self._members) for index in own}
        return True

    def _useful(self, fit: Fit, load: Array, misfit: Array) -> list[list[Index]]:
        """Each component's indices without those that luck alone had chosen, the most needed first."""
        every = [(j, index) for j, own in enumerate(self._members) for index in own]
        numbers = {candidate: number for number, candidate in enumerate(every)}
        parents = [[numbers[j, own] for own in self._space.parents(index)] for j, index in every]
        is_kept = np.array([own in self._kept or sum(own[1]) <= 1 for own in every])
        chance = float(np.vdot(misfit, misfit).real) / (len(misfit) - len(load))
        losses = backward_elimination(fit.weights(np.eye(len(load))).T, load, chance, parents, is_kept)
        ranked = [every[k] for k in np.argsort(-losses, kind="stable") if not np.isnan(losses[k])]
        return [[index for j, index in ranked if j == own] for own in range(len(self._members))]

    def confirms(self, estimate: Estimate, tol: float) -> bool:
        """On fresh points. A few narrow neurons can pass through all the points that see a narrow feature."""
        fitted, fit, found = self._patch.layout, self._patch.fit, estimate.approximation
        self._renew()
        assert self._patch.layout is not None
        rows = SparseRows(self.linear, self._patch.layout, [self._patch.node])
        sides = rows.right_sides(Form.sources, found.levels)[0][0]
        miss = np.linalg.norm(sides - found.weights[0][0, 0] @ rows.of(rows.layout.network))
        if miss <= 3 * (estimate.residuals[0] + estimate.roundings[0]) + tol * estimate.size:
            self._patch.layout, self._patch.fit = fitted, fit
            return True
        self._stalls += 1
        if self._stalls > _STALLS:
            raise ConvergenceError(f"tol = {tol:g} was not met: neurons that fit some points miss those between them")
        self._renew()
        return False

    def admits_more(self, modes: Sequence[Sequence[Array]]) -> bool:
        """The neurons of one mode are blind to another symmetry. The next modes are about these times a coordinate."""
        if len(modes) == 1 and self.linear.is_single:  # the fundamental has every symmetry, as the constant has
            return False
        assert self._patch.layout is not None
        every, values = [(j, index) for j, own in enumerate(self._members) for index in own], self._patch.layout.values
        costs, values = np.array([1.0 + sum(index) for _, index in every]), values.reshape(len(every), -1, 4)[:, :, 0]
        main = {
            every[k]
            for own in modes
            for k in forward_selection(values, own[0][0, 0] @ values, 10**9, _MAIN, len(every), costs)[0]
        }
        raised = [(j, own) for j, index in sorted(main) for own in self._space.children(index)]
        lacking = [(j, own) for j, own in dict.fromkeys(raised) if own not in self._members[j]]
        parities = {(j, self._space.parity(own)) for j, own in raised}
        if not lacking or parities <= self._parities:  # equal modes mix anew in each solve, which is no news
            return False
        self._parities |= parities
        if self.count + len(lacking) > 0.9 * self._limit:
            raise ConvergenceError(f"to be sure that no mode is missing, {self._too_many}; ask for fewer modes")
        _log.debug("%d neurons are added for the next modes", len(lacking))
        self._add(lacking)
        return True

    def deepen(self) -> None:
        """Add the nearest neurons, with no residual to go by."""
        most = 20 + self.count // 2
        self._add(
            [(j, own) for j, known in enumerate(self._members) for own in self._space.neighbours(known, known)[:most]]
        )

    def _add(self, chosen: Sequence[Candidate]) -> None:
        for component, index in chosen:
            new = self._space.closed([index], self._members[component])
            if self.count + len(new) <= self._limit:
                self._members[component] |= dict.fromkeys(new)
        self._renew()

    def _has_room(self, excess: float, rows: int) -> bool:
        """Not if well over the best recent rate would still fall short at the limit."""
        count = self.count
        if self._history and excess > 3 * self._history[-1][1]:  # the goal is a new one
            self._history.clear()
            self._work *= not self.linear.rates  # each step or mode has its own allowance
        self._history.append((count, excess))
        rates = [
            math.log(old / excess) / math.log(count / fewer) for fewer, old in self._history if 1.8 < count / fewer < 8
        ]
        is_hopeless = count > 600 and rates and excess > 3 * (self._limit / count) ** (2 * max(*rates, 0) + 2)
        self._work += (count + 200) * rows / self._limit**2
        if is_hopeless or self._work > _WORK or count > 0.97 * self._limit:
            self.obstacle = self._too_many
        elif self._stalls > _STALLS:
            self.obstacle = "no neuron was found that lowers it"
        return not self.obstacle

    def _chosen(
        self, rows: SparseRows, fit: Fit, misfit: Array, sure: list[Candidate], others: list[Candidate], excess: float
    ) -> tuple[list[Candidate], float]:
        """From the `sure` candidates and the likeliest others; and the share of the residual that they should leave."""
        others, room = sorted(set(others) - set(sure)), 300 + self.count * 2 // 3
        if len(others) > room:
            # Random misfits measure how much of each row the present neurons do not fit.
            noise = np.random.default_rng(0).standard_normal((_SKETCH, len(misfit)))
            probes, step = fit.on_rows(np.vstack([misfit, noise])).conj().T, int(_SCREENED / len(misfit))
            blocks = (self._rows(rows, others[start : start + step]) for start in range(0, len(others), step))
            sums, sizes = map(np.concatenate, zip(*((own @ probes, _lengths(own)) for own in blocks), strict=True))
            scores = np.abs(sums[:, 0]) / (_lengths(sums[:, 1:]) + 1e-7 * sizes)
            others = [others[k] for k in np.argsort(-scores)[:room]]
        pool = sorted(sure + others)
        matrix = self._rows(rows, pool)
        matrix = fit.rotate(matrix / _lengths(matrix)[:, None])[1]
        matrix[_lengths(matrix) < 1e-9] = 0  # the present neurons span it
        costs = np.array([len(self._space.closed([index], self._members[j])) for j, index in pool])
        most = min(max(self.count * 3 // 4, 120), self._limit - self.count)
        numbers, left = forward_selection(matrix, misfit, len(misfit) - self.count, excess, most, costs)
        return [pool[k] for k in numbers], left

    def _rows(self, rows: SparseRows, candidates: Sequence[Candidate]) -> Array:
        """They must be in the order of their components."""
        components = sorted({j for j, _ in candidates})
        lattices = [self._lattice([index for j, index in candidates if j == own], 0) for own in components]
        return rows.of(Network(lattices, components))


def _lengths(rows: Array) -> Array:
    return np.sqrt(np.einsum("nr,nr->n", rows, rows.conj()).real) + 1e-300
