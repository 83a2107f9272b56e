"""The balance of each equation that is written as a divergence, taken from a solution."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import Quantity
from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.places import find_place
from radialis.language import graph, tensors
from radialis.language.graph import ZERO, Expr, Measure
from radialis.language.syntax import canonical
from radialis.problem.conditions import flattened, part_names
from radialis.problem.keys import as_list
from radialis.problem.statement import Problem
from radialis.results.balances import Amount, Balance
from radialis.results.solution import Solution
from radialis.solver.equations.conservation import Law, conservation_law
from radialis.solver.equations.gathering import Tagged
from radialis.solver.equations.structure import Structure, is_axis


def balances(solution: Solution, t: float | None, mode: int | None, parts: Sequence[str] | None) -> dict[str, Balance]:
    """By the name of the field that each equation governs."""
    problem, moment = solution.problem, _moment(solution, t, mode)
    walls, chosen = _places(problem), _checked_parts(problem, parts)
    rows = _numbers(solution, moment, chosen)
    others = [_numbers(own, moment, chosen) for own in solution.peers()]
    found = {}
    for name, (values, errors) in rows.items():
        if others:
            errors = errors + np.max([np.abs(values - own[name][0]) for own in others], axis=0)
            errors = np.maximum(errors, np.max([own[name][1] for own in others], axis=0))
        own = slice(len(walls) + 2)
        signs = np.array([1] * (len(walls) + 1) + [-1])
        values, errors = np.vstack([values, signs @ values[own]]), np.vstack([errors, errors[own].sum(axis=0)])
        is_vector = bool(tensors.shape_of(problem.fields[name]))
        amounts = [
            Amount(value, error) if is_vector else Amount(value.item(), error.item())
            for value, error in zip(values + 0.0, errors, strict=True)
        ]
        outflows = zip(walls, amounts, strict=False) if not chosen else zip(chosen, amounts[own.stop :], strict=False)
        storage, source = amounts[len(walls) : own.stop]
        found[name] = Balance(dict(outflows), source, storage, amounts[-1])
    return found


def check_flows(problem: Problem, parts: Sequence[str] | None) -> None:
    """Raises what can be known before the solve."""
    _checked_parts(problem, parts)
    _laws(problem, lambda _: 1)


def _checked_parts(problem: Problem, parts: Sequence[str] | None) -> list[str]:
    names = [name for own in as_list(parts or []) for name in part_names(str(own))]
    for name in (name for name in names if not find_place(problem.domain, name, False).has_normal):
        raise ProblemError(f"'{name}' is a region; for its outline, write {name.partition('.')[0]}.boundary")
    return names


def _moment(solution: Solution, t: float | None, mode: int | None) -> dict[str, Any]:
    if t is not None and not isinstance(t, Real):
        raise ProblemError(f"t must be one time, not {t!r}")
    solution.taken(t, mode)
    return {"t": t, "mode": mode}


def _numbers(solution: Solution, moment: dict[str, Any], more: Sequence[str]) -> dict[str, tuple[Array, Array]]:
    """Values and errors, shape (term, component): the whole boundary part by part, storage, source, and `more`."""
    problem, approximation, found = solution.problem, solution.taken(**moment), {}
    middles = approximation.patchwork.middles

    def typical(formula: Expr) -> complex:
        values = approximation.without_deviations().evaluate([formula], middles, np.arange(middles.shape[1]))[0]
        return complex(values[np.isfinite(values)].sum())

    for name, laws in _laws(problem, typical).items():
        terms = [
            [
                *(_outflow(law, place) for place in _places(problem).values()),
                *_inside(law),
                *(_outflow(law, place) for place in more),
            ]
            for law in laws
        ]
        amounts = [[_amount(solution, approximation, term) for term in own] for own in terms]
        values, errors = np.transpose(amounts)
        found[name] = values, errors.real
    return found


def _laws(problem: Problem, typical: Callable[[Expr], complex]) -> dict[str, list[Law]]:
    structure, tagged = Structure(problem), Tagged(problem)
    found: dict[str, Any] = {
        name: [conservation_law(tagged, structure.equations[k], k, problem.domain.hoops, typical) for k in components]
        for name, components in structure.fields.items()
    }
    if not (found := {name: laws for name, laws in found.items() if all(laws)}):
        raise ProblemError(
            "no equation has a flux. Its highest derivatives must be a constant times div(...) or laplace(...), "
            "as in div(k*grad(u)) and not k*laplace(u) if k varies"
        )
    return found


def _places(problem: Problem) -> dict[str, str | frozenset[int]]:
    """The names in [boundary] and `periodic`, which cover the boundary once. A name keeps the faces of its entry."""
    faces, parts = defaultdict(set), problem.domain.parts
    for label, entry in enumerate(problem.conditions):
        if not is_axis(entry):
            faces[entry.key].add(label)
    found: dict[str, Any] = {}
    for key in (key for key, _ in flattened(problem.keys.get("boundary", {}))):
        for name in part_names(key):
            if labels := faces[key] & (parts[name] or set()):
                found[name] = name if labels == parts[name] else frozenset(labels)
                faces[key] -= labels
    return found | {name: name for name in map(canonical, np.ravel(problem.keys.get("periodic", [])).tolist())}


def _outflow(law: Law, place: str | frozenset[int]) -> Expr:
    return _integral(sum((part * graph.normal(axis) for axis, part in enumerate(law.flux)), ZERO), place)


def _inside(law: Law) -> tuple[Expr, Expr]:
    """The storage and the source."""
    points = [
        graph.measure(Measure("at", strength, point)) if strength.uses & graph.VARYING else strength
        for point, strength in law.point_sources
    ]
    return _integral(law.storage, None), sum(points, _integral(law.source, None))


def _integral(integrand: Expr, place: str | frozenset[int] | None) -> Expr:
    return ZERO if integrand is ZERO else graph.measure(Measure("integral", integrand, place))


def _amount(solution: Solution, approximation: Approximation, term: Expr) -> Amount:
    quantity = Quantity(approximation, term, solution.tol)
    return Amount(quantity.value, quantity.error * quantity.scale + solution.doubt(term))
