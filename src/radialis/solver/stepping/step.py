"""One Radau step on the present patches: its stages, their errors, and the deviations carried through it."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from radialis.arrays import Array
from radialis.geometry.frame import Frame
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.results.slabs import DEVIATIONS, Slab
from radialis.solver.defects import noise
from radialis.solver.equations.iterates import Iterate, Jets, Sites
from radialis.solver.equations.scaling import Scaling
from radialis.solver.estimate import Estimate
from radialis.solver.joining.batches import Loads, Sides
from radialis.solver.joining.constraints import Constrained
from radialis.solver.joining.shifted import times_mass
from radialis.solver.stepping.past import Versions
from radialis.solver.stepping.stages import Stages

_SWEEPS = 20
_MISSED_SAFETY = 2.0
_CALMING = 0.3  # the share of a wave's finest ripples that each step takes away


class Step:
    """Sizes and errors are root mean squares, for each field."""

    def __init__(self, stages: Stages, scaling: Scaling, times: Array, start: float, end: float) -> None:
        self._stages, self._scaling, self._times, self.start, self.end = stages, scaling, times, start, end
        self.system, self._method = stages.system, stages.method
        forms = self.system.linear.every_form
        self._is_frozen = all(form.is_linear and not form.has_parameters for form in forms)
        self.weights: list[Array] = []
        self._data_tail: Loads = []
        self._missed: Loads = []
        self.contraction = 0.0  # of the iteration on the stages

    def solve(self, guess: Iterate, allowed: float, least_size: float) -> bool:
        """Iterate until the stages move by less than `allowed` of their size. Returns whether they settled."""
        system, last, self._left = self.system, None, None
        changes = [math.inf]
        for sweep in range(_SWEEPS):
            self._sides: Sides = self._stages.sides(guess, slice(1), 1)
            if not all(np.isfinite(own).all() for own in self._sides.loads):
                return False
            loads = self._stages.solve(self._sides.loads, self._sides.offsets)
            weights = system.weights(loads)
            values = system.sample(weights)
            if last is not None:
                changes.append(self._norms([own - old for own, old in zip(values, last, strict=True)]).max())
                self.contraction = changes[-1] / changes[-2] if changes[-1] else 0.0
                self._left = [own[-1:] - old[-1:] for own, old in zip(loads, self.loads, strict=True)]
            if self.contraction > 1:
                return False
            self.loads, self.weights, last = loads, weights, values
            if self._is_frozen:
                return True
            if sweep:
                means = system.average(values)[:, None, :, None]
                size = max(self._norms([own - means for own in values]).max(), least_size)
                floor = 10 * self._stages.rounding * self._norms(values).max()
                # Of the last change, what is left.
                self._share = self.contraction / min(max(1 - self.contraction, 0.1), 0.5) if sweep > 1 else 1.0
                if changes[-1] * self._share <= allowed * size or changes[-1] <= floor:
                    return True
                if not self.contraction < (0.8 if sweep > 2 else 1):
                    return False
            guess = Versions(system.patchwork, weights)
        return False

    def middle(self) -> Iterate:
        """The stage nearest the middle of the step, as far as it is known."""
        stages, stage = Versions(self.system.patchwork, self.weights), self._method.count // 2

        def jets(wanted: Sequence[Expr], sites: Sites, frame: Frame) -> Jets:
            return {
                leaf: own[stage] for leaf, own in self._stages.rates(wanted, sites, frame, stages, slice(1)).items()
            }

        return jets

    def _norms(self, values: list[Array]) -> Array:
        """Of each side, in units of the first field."""
        return (self.system.average([np.abs(own) ** 2 for own in values]) @ self.system.linear.scales**-2.0) ** 0.5

    def _by_field(self, values: list[Array]) -> Array:
        """Shape (side, field)."""
        squares = self.system.average([np.abs(own) ** 2 for own in values])
        return np.add.reduceat(squares, [own[0] for own in self._scaling.fields], axis=1) ** 0.5

    def judge(self, constrained: Constrained, past: Iterate, has_rate: Array, tol: float) -> None:
        """Meet the constraints, and estimate the errors in space and in time."""
        system, stages, linear = self.system, self._stages, self.system.linear
        finest = sum(
            (np.abs(own[:, :, b.layout.coarse :]) ** 2).sum(axis=(1, 2))
            for own, b in zip(self.loads, system.batches, strict=True)
        )
        self._stage, self._constrained = int(np.argmax(finest)), constrained
        constrained.parameters = stages.parameters_at(self._stage)
        side = stages.steady_side(self._sides, self.loads, self._stage)
        self.estimate = Estimate(constrained, self._scaling, np.zeros(len(has_rate)), tol, data=side)
        if linear.problem.constraints:
            self._constrain()

        values = system.sample(self.weights)
        ends = [
            system.measured([own[k : k + 1].copy() for own in values], stages.parameters_at(k))
            for k in (0, len(self._times) - 1)
        ]
        whole = [np.concatenate(pair) for pair in zip(*ends, strict=True)]
        spreads = self._by_field([own - system.average(whole)[:, None, :, None] for own in whole])
        self.end_sizes, self.magnitudes = spreads[-1], self._by_field(whole).max(axis=0)
        self.sizes = np.maximum(spreads.max(axis=0), self.estimate.spreads)

        # The stages' polynomial misses the start value by about its largest error within the step.
        series, leaves = (
            [np.tensordot(self._method.to_legendre, own, 1) for own in values],
            [graph.jet(j, (0,) * linear.dimension) for j in range(len(has_rate))],
        )
        samples = []
        for own, sites in zip(series, stages.norm_sites, strict=True):
            before = np.stack(
                [jet[0].reshape(own.shape[1], -1) for jet in past(leaves, sites, linear.frame).values()], axis=1
            )
            samples.append(
                np.concatenate(
                    [(np.tensordot((-1.0) ** np.arange(len(own)), own, 1) - before)[None], own[-2:], 2 * own[1:2]]
                )
            )
        jumps, earlier, tails, self.changes = self._by_field(system.measured(samples, None))
        self._is_carried = has_rate[[own[0] for own in self._scaling.fields]]
        self.time_errors = np.where(self._is_carried, jumps, tails * np.minimum(tails / np.maximum(earlier, 1e-300), 1))
        self.blur = float(
            np.minimum(self.time_errors / np.maximum(tails, 1e-300), 10)[self.time_errors > 0].max(initial=0)
        )

    def data_errors(self) -> Array:
        """The part of the error in time that comes from the data, and not from the start of the step."""
        self._data_tail = self._stages.data_tail()
        values = self.system.sample(self.system.weights(self._data_tail))
        # What lasts of a thin layer goes by its mean size, not by its root mean square.
        return 5 * self._by_field([np.abs(own) ** 0.5 for own in values])[0] ** 2

    def count_missed_data(self) -> None:
        """A pulse that few stages see may alias to a smooth course, and leave its missing part for good."""
        system = self.system
        self._missed = [_MISSED_SAFETY * own for own in self._stages.missed_data(self.start)]
        missed = self._by_field(system.measured(system.sample(system.weights(self._missed)), None))[0]
        self.time_errors = np.maximum(self.time_errors, missed * self._is_carried)

    def _constrain(self) -> None:
        system, constrained = self.system, self._constrained
        if constrained.is_steady:
            self.loads = constrained.aligned(self.loads, self.estimate.state.loads)
        else:
            states = []
            for stage in range(self._method.count):
                constrained.parameters = self._stages.parameters_at(stage)
                states.append(constrained.solve_data(self._stages.steady_side(self._sides, self.loads, stage)).loads)
            self.loads = [np.concatenate(own) for own in zip(*states, strict=True)]
        self.weights = system.weights(self.loads)

    def carry(self, past: Iterate, count: int, seed: int, is_rough: bool) -> tuple[Slab, list[Versions]]:
        """Take the other `count` - 1 versions through the step. Returns it, and the past of the next."""
        system, stages, method = self.system, self._stages, self._method

        def guess(wanted: Sequence[Expr], sites: Sites, frame: Frame) -> Jets:
            own, before = Versions(system.patchwork, self.weights)(wanted, sites, frame), past(wanted, sites, frame)
            return {
                leaf: (own[leaf] + (before[leaf][1:] - before[leaf][0])[:, None]).reshape(-1, own[leaf].shape[1])
                for leaf in wanted
            }

        iterate: Iterate = guess
        main, last = [np.tile(own, (count - 1, 1, 1)) for own in self.loads], None
        accuracy = np.repeat([0.02] * DEVIATIONS + [1e-5] * (count - 1 - DEVIATIONS), method.count)
        for _ in range(_SWEEPS):
            sides = stages.sides(iterate, slice(1, None), count - 1)
            for load, defects in zip(sides.loads, self._defects, strict=True):
                load[: len(defects)] += defects
            loads = self._constrained.aligned(stages.solve(sides.loads, sides.offsets), main)
            weights = system.weights(loads)
            if self._is_frozen:
                break
            values = system.sample(
                [own - np.tile(base, (count - 1, 1, 1)) for own, base in zip(weights, self.weights, strict=True)]
            )
            sizes = self._norms(values)
            changes = sizes if last is None else self._norms([own - old for own, old in zip(values, last, strict=True)])
            floor = 10 * stages.rounding * float((self.magnitudes / self._scaling.scales).max())
            allowed = accuracy * sizes.reshape(-1, method.count).max(axis=1).repeat(method.count) + floor
            if not (changes * min(1.0, max(2 * self.contraction, 0.1)) > allowed).any():  # or they have overflowed
                break
            iterate, last = Versions(system.patchwork, weights), values

        every = [np.concatenate(pair) for pair in zip(self.weights, weights, strict=True)]
        series = [
            np.einsum("ks,vspn->kvpn", method.to_legendre, own.reshape(count, method.count, *own.shape[1:]))
            for own in every
        ]
        for own in series:
            own[:, 1:] -= own[:, :1]
        ending, slips = stages.ending(every), system.weights(self._slips(seed, is_rough))
        for own, within, slip in zip(ending[0].weights, series, slips, strict=True):
            own[1 : 1 + DEVIATIONS] += slip[:DEVIATIONS]
            within[0, 1] += slip[-1]
        if len(ending) > 1:
            last = [
                np.concatenate(pair)[method.count - 1 :: method.count] for pair in zip(self.loads, loads, strict=True)
            ]
            for own, ripples in zip(ending[0].weights, self._ripples(last), strict=True):
                ripples[DEVIATIONS] -= ripples[0]  # so that this deviation has what the solution loses by it
                own -= _CALMING * ripples
        self.slips = self._by_field(system.measured(system.sample([own[:1] for own in slips]), None))[0]
        ending[0] = Versions(system.patchwork, ending[0].weights)
        moved = system.sample([own[1 : 1 + DEVIATIONS] - own[0] for own in ending[0].weights])
        self.deviations = self._by_field(system.measured(moved, None)).max(axis=0)
        is_sharp = bool(self._is_carried.all())
        return Slab(self.start, self.end, system.patchwork, series, self.blur, is_sharp, is_rough), ending

    def _ripples(self, loads: Loads) -> list[Array]:
        """The weights of what the finest neurons add, joined.

        The fit is not symmetric, so such ripples of a wave can grow slowly, and short steps do not damp them.
        """
        system, shift = self.system, self.system.linear.interior.moment.shift
        pairs = zip(loads, system.batches, strict=True)
        finest = [shift**2 * own * (np.arange(own.shape[2]) >= batch.layout.coarse) for own, batch in pairs]
        return system.weights(self._constrained.solve(times_mass(system, 2, finest)).loads)

    @cached_property
    def _defects(self) -> Loads:
        """For each deviation's stages. The first follows the finest neurons from stage to stage, as the error does."""
        found, bias = [], 3 * self._stages.rounding  # the method's rounded numbers err the same way in every step
        for batch, loads, (first, second, *_) in zip(
            self.system.batches, self.loads, self.estimate.defects, strict=True
        ):
            finest = loads * (np.arange(loads.shape[2]) >= batch.layout.coarse)
            lengths = np.linalg.norm(finest, axis=2)
            factors = np.linalg.norm(first, axis=1) / np.maximum(
                np.maximum(lengths[self._stage], 0.3 * lengths.max(axis=0)), 1e-300
            )
            reference = finest[self._stage].conj() / np.maximum(lengths[self._stage] ** 2, 1e-300)[:, None]
            shares = (finest * reference).sum(axis=2, keepdims=True) if len(self._stages.past) > 1 else 1.0
            found.append(
                np.concatenate([finest * factors[:, None], second * np.clip(np.abs(shares), 0, 1) + bias * loads])
            )
        return found

    def _slips(self, seed: int, is_rough: bool) -> Loads:
        """What the step's end is off by, for each deviation; then what the first is off by on average.

        The end is far more exact than the inside, by the power s - 1 of a mode's rate over the shift. Each filter
        takes one such factor, or two at second order in time.
        """
        system, method, rates = self.system, self._method, self.system.linear.rates
        inside = [self.blur * np.tensordot(method.to_legendre[-1], own, 1)[None] for own in self.loads]
        ends, kept, shift = inside, inside, system.linear.interior.moment.shift
        for _ in range((method.count - 2) // max(rates) if rates else 0):
            masses = [times_mass(system, rate, [shift**rate * own for own in ends]) for rate in rates]
            kept = self._constrained.solve([np.sum(parts, axis=0) for parts in zip(*masses, strict=True)]).loads
            ends = [own - part for own, part in zip(ends, kept, strict=True)]
        # The forcing's quadrature and the iteration leave a little too.
        moved = np.maximum(np.minimum(self.sizes, 3 * self.changes), 1e-300)  # a faint pulse is all that changes
        share = float(np.sqrt(np.minimum(self.time_errors / moved, 1))[self._is_carried].max(initial=0))
        sign, found = math.copysign(1.0, noise((1, 1, 1), seed).item()), []
        share, spread = share * (not is_rough), -(len(self._stages.past) == 1) / (shift * (self.end - self.start))
        for number, (end, own) in enumerate(zip(ends, inside, strict=True)):
            other = sign * share * own
            other = other + self._share * self._left[number] if self._left else other
            other = other + self._data_tail[number] if self._data_tail else other
            missed = self._missed[number] if self._missed else 0.0  # in both, since chance may cancel it in one
            found.append(np.concatenate([end + missed, other + missed, spread * kept[number]]))
        return found
