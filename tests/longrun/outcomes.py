"""Solving one draw under a cap on CPU time, and what became of it."""

import math
import signal
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

import radialis

from .case import Number
from .errors import field_error, mode_error, number_error
from .kinds import draw, kind_of

LOOSE = 1e-8  # from this `tol` on, a well-posed draw should be solved
ROUNDING = 1e-13  # true errors below this are the known answer's own rounding


class Outcome(NamedTuple):
    """`errors` pairs each estimate with the true error. `message` says why there are none."""

    seed: int
    kind: str
    maker: str
    tol: float
    seconds: float
    is_posed: bool  # whether the statement's doubles settle the answer to a hundredth of `tol`
    noise: float  # how far off the known answer may be
    errors: dict[str, tuple[float, float]]
    message: str = ""

    @property
    def misses_tol(self):
        return not all(error <= self.tol + self.noise for _, error in self.errors.values())

    @property
    def ratios(self):
        """Estimate over true error, wherever that is known."""
        return [estimate / error for estimate, error in self.errors.values() if error > 10 * self.noise]

    def __str__(self):
        errors = ", ".join(f"{name} {error:.1e} (estimate {own:.1e})" for name, (own, error) in self.errors.items())
        if self.message:
            verdict = "failed" if self.is_posed else "blurred"
        else:
            verdict = "WRONG" if self.misses_tol else "solved" if min(self.ratios, default=1) >= 1 else "underrated"
        found = " ".join(self.message.split())[:230] or errors
        return f"{self.seed} {verdict} {self.maker}, tol {self.tol:g}, {self.seconds:.2f} s: {found}"


class _CappedError(BaseException):
    """It passes the handlers by which the solver tries another way."""


@contextmanager
def _capped(seconds):
    def stop(*_):
        raise _CappedError(f"stopped after {seconds:g} s of CPU time")

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.5)  # again, since a finaliser may swallow the error
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def problem_of(case):
    if case.readings is None:
        return radialis.Problem(**case.keys)
    with tempfile.TemporaryDirectory() as folder:
        path, table = Path(folder, "readings.csv"), np.column_stack(list(case.readings.values()))
        np.savetxt(path, table, delimiter=",", header=",".join(case.readings), comments="")
        return radialis.Problem(data={"file": str(path)}, **case.keys)


def _adopt(case, reference):
    """Take the truths from a tighter solve."""
    case.fields = {name: lambda points, own=name: reference.evaluate(own, points) for name in reference.problem.fields}
    for name, value in reference.report.items():
        formula = case.keys["report"][name]
        floor = 0.1 * reference.compute(f"integral(abs{formula[8:]})")[0] if formula.startswith("integral") else 0.0
        if math.isfinite(reference.errors[name]):
            case.numbers[name] = Number(value, floor)


def true_errors(case, solution):
    errors = {name: field_error(solution, name, own, case.foci, case.moments) for name, own in case.fields.items()}
    errors |= {name: number_error(solution, name, own) for name, own in case.numbers.items()}
    if case.modes:
        errors["u"] = mode_error(solution, case.modes, case.foci)
    return {name: (solution.errors[name], error) for name, error in errors.items()}


def attempt(seed, cap=40.0):
    maker, case = draw(seed)
    tol, errors, message, start = case.keys["tol"], {}, "", time.process_time()
    cap = cap if tol >= LOOSE else cap / 4
    try:
        with _capped(cap):
            solution = radialis.solve(problem_of(case))
        seconds = time.process_time() - start
        if not (case.fields or case.numbers):
            message = "in the tighter solve: "
            with _capped(cap):
                _adopt(case, radialis.solve(solution.problem, tol / 30))
        message = "in the check: "
        errors, message = true_errors(case, solution), ""
    except (Exception, _CappedError) as error:  # a crash is one more failure, and must not end the run
        seconds, message = time.process_time() - start, f"{message}{type(error).__name__.strip('_')}: {error}"
    noise = ROUNDING + (0 if case.is_manufactured else case.blur)
    return Outcome(seed, kind_of(seed), maker, tol, seconds, tol >= 100 * case.blur, noise, errors, message)
