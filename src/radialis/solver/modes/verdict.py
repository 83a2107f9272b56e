"""The modes' relative errors, where they come from, and the Solution that they make."""

import math
from typing import Any

import numpy as np

from radialis.approximation.quantities import NEGLIGIBLE
from radialis.arrays import Array
from radialis.language import tensors
from radialis.problem.statement import Problem
from radialis.results.solution import Solution, left_out_fields
from radialis.results.spectrum import Spectrum
from radialis.solver.equations.scaling import Scaling
from radialis.solver.modes.pencil import Mode
from radialis.solver.refine import excesses
from radialis.solver.reports import reported

_NEXT_TOL = 1e-2  # for the first value that is not wanted, which shows that it is not


class Verdict:
    """`modes` has those wanted, then the next. `errors` has for each wanted one that of its value, then its fields'."""

    def __init__(self, problem: Problem, modes: list[Mode], scaling: Scaling) -> None:
        assert problem.eigen is not None
        self._problem, self._eigen, self._scaling, self.modes = problem, problem.eigen, scaling, modes
        wanted = modes[: self._eigen.count]
        self._largest = max((abs(mode.value) for mode in wanted if not _is_zero(mode)), default=abs(modes[-1].value))
        self.errors = np.array([[self._value_error(mode), *(mode.errors / self._sizes(mode))] for mode in wanted])

    def _value_error(self, mode: Mode) -> float:
        """A value that may be zero is not, until it is shown to be negligible beside the largest."""
        slip = float(np.abs(mode.changes).max())
        if _is_zero(mode):
            return slip / self._largest if slip < NEGLIGIBLE * self._largest else 1.0
        return slip / abs(mode.value) / self._eigen.power

    def _sizes(self, mode: Mode) -> Array:
        """A field that hardly moves in a mode is judged against the others."""
        scales = self._scaling.scales
        floors = np.where(
            np.isfinite(scales), scales * (mode.sizes / scales).max(), 0.1 * self._scaling.driven(mode.sizes)
        )
        return np.maximum(mode.sizes, floors)

    def excesses(self, goal: float) -> Array:
        """Shape (mode, patch): by what factor each patch's share of each mode's errors must fall."""
        found = np.zeros((len(self.modes), len(self.modes[0].value_shares)))
        for own, mode, errors in zip(found, self.modes, self.errors, strict=False):
            for number in np.flatnonzero(errors > goal).tolist():
                shares = mode.estimate.field_shares(number - 1) if number else mode.value_shares
                np.maximum(own, excesses(shares, errors[number], goal), out=own)
        for own, mode in list(zip(found, self.modes, strict=True))[len(self.errors) :]:
            if (error := self._value_error(mode)) > max(goal, _NEXT_TOL):
                own[:] = excesses(mode.value_shares, error, max(goal, _NEXT_TOL))
        return found

    def solution(self, tol: float) -> tuple[Solution, float]:
        """Also by what factor the worst error exceeds `tol`."""
        problem, power = self._problem, self._eigen.power
        counted = [
            own for own, scale in zip(problem.fields.values(), self._scaling.scales, strict=True) if np.isfinite(scale)
        ]
        parts = [part for field in counted for part in tensors.components(field)]
        spectrum = Spectrum(self._eigen.value, parts, tol)
        digits = -2 - math.floor(math.log10(max(tol, 1e-12) * (self._largest or 1)))  # real parts that agree so far tie
        wanted = self.modes[: len(self.errors)]
        # Where nothing is positive, the fundamental still comes first.
        by_size = not self._eigen.near and all(mode.value.real < 0 or _is_zero(mode) for mode in wanted)

        def rank(mode: Mode) -> tuple[float, ...]:
            first = abs(mode.value) if by_size else mode.value.real
            return round(first, digits), mode.value.imag, first

        for mode in sorted(wanted, key=rank):
            value: Any = 0.0 if _is_zero(mode) else np.emath.sqrt(mode.value) if power == 2 else mode.value
            scale = abs(value) or self._largest ** (1 / power)
            changes = np.append(0, mode.changes) * scale ** (1 - power) / power
            sizes = self._sizes(mode)[self._scaling.field_of]
            spectrum.add(value + changes, scale, mode.estimate.system.patchwork, mode.weights, sizes)
        errors = dict(zip(problem.fields, self.errors[:, 1:].max(axis=0).tolist(), strict=True))
        report, more, shortfall = reported(problem, spectrum.at(1), tol)
        left_out = left_out_fields(problem, wanted[0].estimate.system.left_out)
        solution = Solution(problem, spectrum.at(1), tol, report, errors | more, left_out)
        return solution, max(shortfall, self.errors.max() / tol)


def _is_zero(mode: Mode) -> bool:
    return bool(abs(mode.value) <= 2 * np.abs(mode.changes).max())
