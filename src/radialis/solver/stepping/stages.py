"""The stages of one step on fixed patches. Arrays have shape (version, stage, patch, ...), or those two flattened."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.frame import Frame
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.solver.equations.forms import Form
from radialis.solver.equations.iterates import Iterate, Jets, Sites
from radialis.solver.joining.batches import Loads, Sides
from radialis.solver.joining.fitter import Fitter
from radialis.solver.joining.shifted import Shifted, times_mass, with_mass
from radialis.solver.joining.system import System
from radialis.solver.stepping.past import Versions, first_version
from radialis.solver.stepping.radau import Radau


class Stages:
    """`past` has the fields at the step's start, then their rates. `shifted` has a system for each Radau shift kept.

    With the Jacobian frozen, the stages part into one linear problem for each shift. What that leaves out is a source.
    """

    is_delicate = False

    def __init__(
        self,
        system: System,
        fitter: Fitter,
        shifted: Mapping[int, Shifted],
        method: Radau,
        length: float,
        past: Sequence[Iterate],
        parameters: Mapping[Expr, Array],
    ) -> None:
        """`parameters` have shape (version, stage)."""
        self.system, self._fitter, self._shifted, self.method = system, fitter, shifted, method
        self.past, self._parameters = past, parameters
        self._powers = [np.linalg.matrix_power(method.slopes / length, k) for k in range(len(past) + 1)]
        self._starts = [power.sum(axis=1) for power in self._powers]  # what a start value takes off each stage's rate

    def parameters_at(self, stage: int) -> dict[Expr, Any]:
        return {leaf: own[0, stage] for leaf, own in self._parameters.items()}

    @property
    def norm_sites(self) -> list[Sites]:
        found = []
        for batch in self.system.batches:
            points, leaves = batch.points, [patch.node for patch in batch.patches]
            found.append(
                Sites(
                    points.reshape(len(points), -1),
                    None,
                    leaves,
                    np.arange(len(leaves)).repeat(points.shape[2]),
                    batch.layout,
                    False,
                )
            )
        return found

    def rates(self, wanted: Sequence[Expr], sites: Sites, frame: Frame, stages: Iterate, versions: slice) -> Jets:
        """Jets (version and stage, point) with their rates, from the stages' own values and the past."""
        plain = {leaf: graph.rejet(leaf, rate=0) for leaf in wanted}
        values, jets = stages(list(set(plain.values())), sites, frame), {}
        for leaf, own in plain.items():
            jets[leaf] = values[own]
            if rate := leaf.value.rate:
                found = self._powers[rate] @ values[own].reshape(-1, self.method.count, values[own].shape[1])
                jets[leaf] = (found - self._carried(own, rate, sites, frame)[versions]).reshape(values[own].shape)
        return jets

    def _carried(self, plain: Expr, rate: int, sites: Sites, frame: Frame) -> Array:
        """What the past takes off a rate, shape (version, stage, point)."""
        terms = [
            self._starts[rate - k][:, None] * self.past[k]([plain], sites, frame)[plain][:, None] for k in range(rate)
        ]
        return sum(terms[1:], terms[0])

    def sides(self, guess: Iterate | None, versions: slice, count: int, has_past: bool = True) -> Sides:
        """The right sides of `count` versions. `guess` gives their stages; equations that are frozen need none."""
        parameters = {leaf: own[versions].reshape(-1, 1) for leaf, own in self._parameters.items()}

        def field(wanted: Sequence[Expr], sites: Sites, frame: Frame) -> Jets:
            assert guess is not None
            return self.rates(wanted, sites, frame, guess, versions)

        def source(form: Form, sites: Sites) -> Array:
            values = form.unfrozen(sites, field, parameters, count * self.method.count)
            for (row, leaf), coefficient in form.frozen_rates(sites) if has_past else ():
                carried = self._carried(graph.rejet(leaf, rate=0), leaf.value.rate, sites, form.frame)[versions]
                values[:, row] += (coefficient * carried).reshape(len(values), -1)
            return values

        with np.errstate(all="ignore"):
            return self._fitter.sides(self.system.batches, source)

    def data_tail(self) -> Loads:
        """What the part of the data that the stages barely resolve in time does to the fields over the step."""
        return self._answer_to_data(self.method.to_legendre[-1:])

    def missed_data(self, start: float) -> Loads:
        """The same for the error of the data's mean, against the stages of three shorter steps."""
        linear = self.system.linear
        clock = linear.problem.span.clock  # type: ignore[union-attr]
        times = self._parameters[clock] - start
        # By the true shift, so that errors of both signs cancel in the deviations only if they do in the fields.
        means = self.method.to_legendre[:1] * (linear.interior.moment.shift * times[0, -1] / self.method.typical_shift)
        found = self._answer_to_data(means)
        for third in range(3):
            other = copy.copy(self)
            other._parameters = {**self._parameters, clock: start + (times + third * times[0, -1]) / 3}
            found = [own - part / 3 for own, part in zip(found, other._answer_to_data(means), strict=True)]
        return found

    def _answer_to_data(self, shares: Array) -> Loads:
        """What a mixture of the stages' data does to the fields over the step."""
        sides = self.sides(first_version(self.past[0], self.method.count), slice(1), 1, has_past=False)
        shares = self.method.typical_shift * shares
        offsets = [own if own is None else np.einsum("ks,cs...->ck...", shares, own) for own in sides.offsets]
        return self.system.solve([np.tensordot(shares, own, 1) for own in sides.loads], offsets).loads

    def solve(self, loads: Loads, offsets: Sequence[Array | None]) -> Loads:
        """Parting the stages amplifies rounding. If that matters, they are solved for again, less the last one."""
        joined, count = self._parted(loads, offsets), self.method.count
        if not self.is_delicate:
            return joined
        last, system = np.s_[count - 1 :: count], self.system
        steady = [own[last] - more[last] for own, more in zip(loads, self._coupling(joined), strict=True)]
        fixed = [own if own is None else own[:, last] for own in offsets]
        level = [own.repeat(count, axis=0) for own in system.solve(steady, fixed).loads]
        rests = [
            own - first.repeat(count, axis=0) - more
            for own, first, more in zip(loads, steady, self._coupling(level), strict=True)
        ]
        changes = self._parted(
            rests, [own if own is None else own - own[:, last].repeat(count, axis=1) for own in offsets]
        )
        return [own + change for own, change in zip(level, changes, strict=True)]

    def _coupling(self, joined: Loads) -> Loads:
        """The loads of the stages' true rates, beyond those that the factorised system has."""
        shift, count, found = self.system.linear.interior.moment.shift, self.method.count, [0 * own for own in joined]
        for rate in self.system.linear.rates:
            matrix = self._powers[rate] - shift**rate * np.eye(count)
            changes = [(matrix @ own.reshape(-1, count, own[0].size)).reshape(own.shape) for own in joined]
            found = [own + more for own, more in zip(found, times_mass(self.system, rate, changes), strict=True)]
        return found

    @property
    def rounding(self) -> float:
        """Relative to the fields' magnitude."""
        return 1e-15 if self.is_delicate else self.method.rounding

    def _parted(self, loads: Loads, offsets: Sequence[Array | None]) -> Loads:
        method, is_real = self.method, self.system.linear.dtype is float
        found = [np.zeros((len(own) // method.count, method.count, *own.shape[1:]), own.dtype) for own in loads]
        for number, shifted in self._shifted.items():

            def mode(values: Array, number: int = number) -> Array:
                by_stage = values.reshape(*values.shape[:-3], -1, method.count, *values.shape[-2:])
                return np.einsum("s,...spn->...pn", method.to_modes[number], by_stage)

            answer = shifted.solve([mode(own) for own in loads], [own if own is None else mode(own) for own in offsets])
            # A real problem leaves out the conjugate shifts.
            back = method.from_modes[:, number, None, None] * (1 + (is_real and method.shifts[number].imag > 1e-9))
            for total, own in zip(found, answer, strict=True):
                total += (back * own[:, None]).real if is_real else back * own[:, None]
        return [own.reshape(-1, *own.shape[2:]) for own in found]

    def steady_side(self, sides: Sides, joined: Loads, stage: int) -> Sides:
        """The right side for which the system as it is factorised has one stage of the solution as its answer."""
        shift, own = self.system.linear.interior.moment.shift, np.eye(self.method.count)[stage]
        changes = {
            rate: [np.tensordot(self._powers[rate][stage] - shift**rate * own, y, 1)[None] for y in joined]
            for rate in self.system.batches[0].fits[0].masses
        }
        offsets = [known if known is None else known[:, stage] for known in sides.offsets]
        one = Sides([load[stage : stage + 1] for load in sides.loads], [m[stage] for m in sides.misfits], offsets)
        return with_mass(self.system, one, changes)

    def ending(self, weights: Sequence[Array]) -> list[Versions]:
        """The past of the next step."""
        by_stage = [own.reshape(-1, self.method.count, *own.shape[1:]) for own in weights]
        return [
            Versions(
                self.system.patchwork,
                [np.einsum("s,vspn->vpn", self._powers[rate][-1], own) for own in by_stage],
                [(-self._starts[rate - k][-1], self.past[k]) for k in range(rate)],
            )
            for rate in range(len(self.past))
        ]
