"""Trials of a steady problem: one factorisation gives the fields and all their sensitivities."""

import copy
from functools import partial
from itertools import combinations

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.inverse.differences import fitted_difference
from radialis.inverse.forward import Forward, are_strained, strains
from radialis.inverse.sensitivities import Sensitivities
from radialis.inverse.trials import Care, Observed, Trial, field_changes, observed
from radialis.inverse.variables import Variables
from radialis.inverse.versions import Versions
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.problem.data import Data
from radialis.problem.statement import Problem
from radialis.problem.unknowns import nodes_within
from radialis.results.solution import Solution
from radialis.solver.defects import DEVIATIONS
from radialis.solver.equations.forms import NoRootError
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.estimate import Estimate
from radialis.solver.joining.batches import Loads
from radialis.solver.solve import solve_forward

_ROUNDS = 6  # of refining for the sensitivities' sake
_DIFFERENCING = 3e-8  # the relative error of a slope that is taken from nudges
_AMPLIFIED = 1e3  # times the rounding of a row, which a solve may make of it
_START_TOL = 1e-2
_PASSABLE = 0.02  # a sensitivity's relative error, up to which two more solves are not worth it
_AT_ONCE = 64  # right sides, which bounds the memory


class SteadyModel:
    """The constraints that remove free motions stay with the forward solve. The others are left to fix unknowns."""

    patience, finest = 3, 1e-7

    def __init__(self, problem: Problem, variables: Variables, guess: Solution | None) -> None:
        self._problem, self._variables, self._guess = problem, variables, guess
        self._inner: list[int] | None = None
        self._balanced: Array | None = None  # the springs whose strain the unknowns can remove
        self._stuck: set[int] = set()  # the entries whose sensitivities refining does not resolve
        self._has_rings, self.used_up = True, 0

    def trial(self, values: Array, care: Care, near: Trial | None) -> Trial:
        variables = self._variables
        known = self._problem.with_unknowns(variables.formulas(values), care.goals)
        forward = self._solved(known, care, near.forward if near else self._guess)
        lengths = variables.nudges(values, near.scales if near else None)
        # Differences are exact for what is affine, and a long one keeps clear of rounding.
        is_affine = variables.is_affine & (variables.is_load | (not forward.linear.known))
        sizes = np.abs(values[variables.firsts][variables.owners])
        lengths = np.where(is_affine, np.copysign(np.maximum(0.37 * sizes, lengths), values), lengths)
        if forward.linear.known:
            lengths = np.where(is_affine, lengths, np.minimum(lengths, 3e-4 * sizes))
        sensitivities = Sensitivities(self._problem, variables, values, forward)
        responses, unresolved = self._responses(forward, sensitivities, lengths, is_affine, care)
        units, firsts = np.eye(len(values)), variables.firsts.tolist()
        estimate, states = forward.estimate, [own.state for own in responses]
        modes = np.flatnonzero(variables.is_mode & care.has_modes).tolist()
        found = {k: sensitivities.source(units[k], lengths[k], is_affine[k]) for k in firsts + modes}
        slopes = {entry: own for entry, (_, own) in found.items()}
        for start in range(0, len(modes), _AT_ONCE):
            states.append(forward.states([found[entry][0] for entry in modes[start : start + _AT_ONCE]]))
        spread = units[:, list(slopes)]  # from the sensitivities that were solved for, to all entries
        loads = [np.tensordot(spread, np.concatenate(own), 1) for own in zip(*(s.loads for s in states), strict=True)]
        errors = [_worst_deviation(own) for own in responses]
        loads = [np.concatenate([own, *more]) for own, *more in zip(loads, *errors, strict=True)]
        weights = estimate.system.weights(loads)
        for entry in unresolved:
            better, error = self._difference(values, entry, care, forward)
            for own, part in zip(weights, better, strict=True):
                own[entry], own[len(values) + variables.owners[entry]] = part, error * part
        versions = Versions(variables, values, estimate.approximation, weights, slopes)
        trial = self._observed(values, care, forward, versions, lengths)
        return self._with_strains(trial, forward, responses, spread @ np.vstack([s.strains for s in states]))

    def _solved(self, known: Problem, care: Care, near: Solution | None) -> Forward:
        constraints, start = known.constraints, near.approximation.without_deviations() if near else None

        def forward(inner: list[int], start: Approximation | None) -> Forward:
            own = copy.copy(known)
            own.constraints = [constraints[number] for number in inner]
            linear = LinearProblem(own, start)
            if not self._has_rings:
                linear.has_uniform_source = False
            return Forward(linear, care.tol, 8 * near.patch_count + 60 if near and care.is_thrifty else np.inf)

        def settled(inner: list[int]) -> Forward:
            try:
                (found := forward(inner, start)).settle()
            except NoRootError:
                if near is not None and near is not self._guess:  # a shorter step is cheaper than continuation
                    raise
                (found := forward(inner, solve_forward(found.linear.problem, _START_TOL, near).approximation)).settle()
            return found

        if self._inner is not None:
            return settled(self._inner)
        count = forward(list(range(len(constraints))), start).anchors.free_count
        ranked = [number for number, (_, residual) in enumerate(constraints) if residual.uses & graph.MEASURE]
        ranked.sort(key=lambda number: _rank(self._problem.constraints[number][1]))
        choices = [sorted(own) for own in combinations(ranked, min(count, len(ranked)))]
        for inner in choices:
            try:
                found = settled(inner)
            except ProblemError as error:
                if inner is choices[-1] or "not unique" not in str(error):
                    raise
            else:
                self._inner, self.used_up = inner, len(inner)
                break
        if found.anchors.is_short:
            raise found.anchors.not_unique()
        return found

    def _responses(
        self, forward: Forward, sensitivities: Sensitivities, lengths: Array, is_affine: Array, care: Care
    ) -> tuple[list[Estimate], list[int]]:
        """To each constant and level, on patches that resolve those and a mixture of each function's modes.

        Also the entries that no patches resolved.
        """
        variables = self._variables
        probes: list[tuple[Array, int]] = [(np.eye(len(lengths))[entry], entry) for entry in variables.firsts]
        for name in variables.modes if care.has_modes else ():
            entries = variables.entries(name)
            signs = np.random.default_rng(0).choice([-1.0, 1.0], len(lengths)) * entries * variables.is_mode
            probes += [(signs, int(entries.argmax()))] * bool(signs.any())
        for direction, entry in probes:
            source, _ = sensitivities.source(direction, lengths[entry], is_affine[entry])
            if not sensitivities.suits_rings(source, lengths[entry]):
                self._has_rings = False
                forward.drop_rings()
                sensitivities.renew()
        earlier, most = np.full(len(probes), np.inf), 4 * len(forward.tiling.patches) + 30
        reaches = [abs(lengths[k]) * (1 if is_affine[k] else 1e3) for _, k in probes]
        for remaining in reversed(range(_ROUNDS)):
            responses = [forward.response(sensitivities.source(d, lengths[k], is_affine[k])[0]) for d, k in probes]
            errors = np.array(list(map(partial(_relative_error, forward.estimate), responses, reaches)))
            if any(corner.is_active for corner in forward.tiling.corners):  # there, cuts may hardly help
                is_stuck = (errors > np.minimum(0.2 * earlier, 3)) | (len(forward.tiling.patches) > most)
                self._stuck |= {k for k in variables.constants.values() if is_stuck[variables.owners[k]]}
                self._stuck -= set(np.flatnonzero(variables.is_load).tolist())
            pairs = zip(responses, errors, probes, strict=True)
            poor = [own for own, error, (_, k) in pairs if error > care.sharpness and k not in self._stuck]
            if not (poor and remaining and forward.improve(poor, care.sharpness)):
                break
            earlier = np.where(errors > care.sharpness, errors, np.inf)
            sensitivities.renew()
        allowed = max(3 * care.sharpness, _PASSABLE)
        return responses[: len(variables.firsts)], [k for k in self._stuck if errors[variables.owners[k]] > allowed]

    def _difference(self, values: Array, entry: int, care: Care, forward: Forward) -> tuple[list[Array], float]:
        """A sensitivity's weights from a solve to either side, and its relative error."""
        variables, estimate = self._variables, forward.estimate
        share = float(np.clip((100 * estimate.error) ** (1 / 3), 0.01, 0.05))
        step, ends = share * values[entry], []
        for own in (values + side * step * np.eye(len(values))[entry] for side in (1, -1)):
            known = self._problem.with_unknowns(variables.formulas(own))
            ends.append(self._solved(known, care, forward.solution).estimate)
        weights, misfit, size = fitted_difference(estimate.approximation, *(own.approximation for own in ends))
        doubt = 0.1 * sum(own.absolute_error for own in ends)  # two solves so alike make much the same error
        return [own / (2 * step) for own in weights], (misfit + doubt) / max(size, 1e-300) + share**2

    def _observed(self, values: Array, care: Care, forward: Forward, versions: Versions, lengths: Array) -> Trial:
        """The rows, and their slopes from small multiples of the sensitivities to either side."""
        problem, variables, firsts = self._problem, self._variables, self._variables.firsts
        entries = np.arange(len(values)) if care.has_modes else firsts
        units = np.eye(len(versions))
        own, sensitivities, errors = np.split(units, [DEVIATIONS, DEVIATIONS + len(values)])
        probes = np.vstack([sensitivities[firsts], errors]) * np.tile(lengths[firsts], 2)[:, None]
        gains, losses = field_changes(problem, versions.mixed(probes)).max(axis=1).reshape(2, -1) / abs(lengths[firsts])
        with np.errstate(divide="ignore"):
            nudges = variables.nudges(values, 1 / gains[variables.owners])
        steps = (sensitivities * nudges[:, None])[entries]
        shares = np.vstack([own, steps, -steps, errors * nudges[firsts, None]])

        def taken(numbers: list[int], data: Data | None) -> tuple[Observed, Array]:
            constraints = [problem.constraints[number] for number in numbers]
            found = observed(versions.mixed(shares), versions.mixed(own), data, constraints, care.tol)
            above, below = np.split(found.misses[1 + DEVIATIONS : -len(firsts)], 2)
            slopes = np.zeros((len(found.errors), len(values)))
            slopes[:, entries] = (above - below).T / (2 * nudges[entries])
            return found, slopes

        inner = self._inner or []
        if inner and (forward.linear.known or any(_rank(problem.constraints[number][1])[0] for number in inner)):
            # They change with the unknowns themselves, which a free motion must undo.
            parts = [taken([number], None)[1] for number in inner]
            misses = np.transpose([own[0] + 1j * own[1] if len(own) > 1 else own[0] for own in parts])
            versions.subtract(forward.estimate.system.weights(forward.estimate.constrained.motions(misses)))
        found, slopes = taken([k for k in range(len(problem.constraints)) if k not in inner], problem.data)
        rows, blurs = found.misses, _DIFFERENCING * np.abs(slopes)
        blurs[:, firsts] += (np.abs(rows[-len(firsts) :] - rows[0]) + found.roundings).T / nudges[firsts]
        blurs[:, firsts] += 0.3 * np.outer(found.naturals, losses)  # one deviation may vanish just where a row looks
        # A factor of a whole equation changes nothing, yet the rounding in the fields' residual gives it a response.
        blurs += _AMPLIFIED * np.outer(found.roundings, ~variables.is_load / variables.sizes(values))
        doubts = rows[1 : 1 + DEVIATIONS] - rows[0]
        doubts += np.copysign(found.errors + found.roundings, doubts)
        return Trial(
            values, rows[0], slopes, blurs, doubts, 1e4 * nudges, forward.solution, versions, forward.check_balance
        )

    def _with_strains(self, trial: Trial, forward: Forward, responses: list[Estimate], slopes: Array) -> Trial:
        """Where an unknown can balance the loads on a free body, that balance is one more constraint."""
        if self._balanced is None:
            self._balanced = np.any([are_strained(own, 1e-6) for own in responses], axis=0)
            if (are_strained(forward.estimate, 1e-6) & ~self._balanced).any():
                forward.check_balance()
        chosen, blurs = self._balanced, np.zeros(slopes.shape)
        if not chosen.any():
            return trial
        blurs[self._variables.firsts] = [strains(own)[1] for own in responses]
        # A spring's stiffness differs from one solve to the next, so its strain is given as a change of the values.
        units = np.linalg.norm(slopes.T * trial.scales, axis=1)[chosen]
        found = [strains(forward.estimate)[0][None], forward.estimate.deviation.strains, slopes]
        parts = (np.real, np.imag)[: 1 + self._problem.is_complex]
        misses, doubts, slopes = (np.hstack([part(own[:, chosen]) / units for part in parts]) for own in found)
        blurs = np.tile(blurs[:, chosen] / units, len(parts)) + _DIFFERENCING * abs(slopes)
        return trial._replace(
            misses=np.append(trial.misses, misses),
            slopes=np.vstack([trial.slopes, slopes.T]),
            blurs=np.vstack([trial.blurs, blurs.T]),
            doubts=np.hstack([trial.doubts, doubts]),
        )


def _rank(constraint: Expr) -> tuple[bool, int]:
    """Constraints with no unknown and no derivative are the likeliest to be meant for a free motion."""
    nodes = nodes_within([constraint])
    order = max((sum(node.value.orders) for node in nodes if node.op == "jet"), default=0)
    return any(node.uses & graph.UNKNOWN for node in nodes), order


def _worst_deviation(response: Estimate) -> Loads:
    worst = int(response.system.norms(response.deviation.loads).argmax())
    return [own[worst : worst + 1] for own in response.deviation.loads]


def _relative_error(forward: Estimate, response: Estimate, length: float) -> float:
    """0 for a response that never resolves: one to the fields' own residual, or to a spring's line load."""
    noise = 3 * forward.absolute_error + 1e-14 * forward.magnitude
    is_noise = (response.magnitude + response.absolute_error) * length < noise
    is_loaded = are_strained(response, 1e-6).any() and response.absolute_error < 0.03 * response.magnitude
    return 0.0 if is_noise or is_loaded or not response.magnitude else response.absolute_error / response.magnitude
