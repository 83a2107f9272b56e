"""Refusing the rates of jumps."""

import numpy as np

from radialis.errors import ProblemError
from radialis.geometry.pieces import interior_samples
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.features import switches
from radialis.problem.schedule import Schedule
from radialis.problem.statement import Problem
from radialis.solver.equations.jumps import any_values, at_some_times, find_jump, is_jump


def check_rates(problem: Problem) -> None:
    """The rate of a jump is an impulse, which no step would see."""
    span, domain = problem.span, problem.domain
    assert span is not None
    for formula in (own for own in problem.switches_in_time if own.uses & graph.TIME):
        if place := find_jump(at_some_times([formula], span), domain, skipped=switches([formula])):
            raise ProblemError(f"diff(..., t) is taken of a jump that moves, near {place}; smooth the jump")
        points = domain.frame.to_user(interior_samples(domain.pieces, 4)[0])
        known, program = any_values([formula]), Program([formula])
        for time in Schedule(span, domain, [formula]).breaks[:-1]:
            steps = (1e-11 * (span.end - span.start) + 1e-15 * abs(time)) * np.array([[-400], [-4], [4], [400]])
            found = program(points, None, {**known, span.clock: time + steps})[0] + np.zeros((4, points.shape[1]))
            if is_jump(found[None]).any():
                raise ProblemError(f"diff(..., t) is taken of a formula that jumps at t = {time:g}; make that a ramp")
