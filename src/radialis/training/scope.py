"""Refusing what one smooth network cannot hold, or what training does not cover."""

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point, located
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.network.kernels import KERNELS
from radialis.problem.statement import Problem
from radialis.training.loss import Evaluation

_INTERFACES = "interfaces between regions, where the field has a kink"
_UNKNOWNS = "unknowns to find from data"
_REFUSED_KEYS = {
    "regions": _INTERFACES,
    "interfaces": _INTERFACES,
    "time": "problems in time",
    "initial": "problems in time",
    "eigen": "eigenvalues",
    "unknowns": _UNKNOWNS,
    "data": _UNKNOWNS,
}


def _refusal(what: str) -> ProblemError:
    return ProblemError(f"train fits one smooth network to a steady problem, so it does not cover {what}")


def check_scope(problem: Problem, kernel: str) -> None:
    for key, what in _REFUSED_KEYS.items():
        if problem.keys.get(key):
            with located(key):
                raise _refusal(what)
    for equation in problem.all_equations():
        with located(equation.place, equation.text):
            if equation.point_sources:
                raise _refusal("point sources (delta)")
            if equation.order >= (smoothness := KERNELS[kernel].smoothness):
                raise ProblemError(
                    f"kernel='{kernel}' takes derivatives of order below {smoothness}, not {equation.order}"
                )


def check_no_interface(problem: Problem, points: Array) -> None:
    """A highest coefficient that `where` or `sign` switches among the points makes an interface."""
    for equation in problem.equations:
        highest = [c for jet, c in equation.coefficients.items() if sum(jet.orders) == equation.order > 1]
        switches = [
            node.args[0] if node.op == "where" else node
            for node in graph.ordered(highest, graph.POSITION)
            if node.op in ("where", "sign") and node.args[0].uses == graph.POSITION
        ]
        if any(np.min(sides) != np.max(sides) for sides in Program(switches)(points)):
            with located(equation.place, equation.text):
                raise _refusal("interfaces, and a coefficient here switches inside the domain")


def check_defined(start: Evaluation) -> None:
    for rows, (values, terms) in zip(start.loss.rows, start.blocks, strict=True):
        for site, coefficients, _ in terms:
            is_bad = ~np.isfinite(sum(coefficients.values()) + values + site.points[0])
            if is_bad.any():
                advice = "" if start.loss.is_linear else " for the first guess; give another in [guess]"
                with located(rows.place, rows.text):
                    raise ProblemError(f"it is undefined at {format_point(site.points[:, is_bad.argmax()])}{advice}")
