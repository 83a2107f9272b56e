"""The check that formulas keep within their tables."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from radialis.language import graph
from radialis.language.graph import ONE, Expr, apply


def _uses(formulas: Sequence[Expr]) -> dict[Expr, Expr]:
    """Each table in `formulas`, with the condition under which a `where` lets its value through."""
    if not any(formula.has_table for formula in formulas):
        return {}
    nodes = graph.ordered(formulas)
    guards = dict.fromkeys(formulas, ONE)
    for node in reversed(nodes):
        for k, argument in enumerate(node.args):
            guard = guards[node]
            if node.op == "where" and k:
                branch = node.args[0] if k == 1 else apply("not", node.args[0])
                guard = branch if guard is ONE else apply("and", guard, branch)
            other = guards.get(argument, guard)
            guards[argument] = ONE if ONE in (guard, other) else guard if other is guard else apply("or", other, guard)
    return {node: guards[node] for node in nodes if node.op == "table"}


def check_tables(
    formulas: Sequence[Expr], evaluate: Callable[[list[Expr]], list[Any]], tol: float = 0.0, skipped: int = 0
) -> None:
    """Refuse formulas that go outside a table, by more than the fields' errors and `tol` can explain.

    `evaluate` gives formulas at some points, with shape (version, point) or less. Tables whose use depends on the
    bits `skipped` are passed over.
    """
    for node, guard in _uses(formulas).items():
        if (node.uses | guard.uses) & skipped:
            continue
        is_used, *found = np.broadcast_arrays(*map(np.atleast_2d, evaluate([guard, *node.args[1:]])))
        arguments, source = np.array(found)[..., is_used.all(axis=0)], node.args[0].value.source
        shares = np.array([tol * bool(argument.uses & ~graph.POSITION) for argument in node.args[1:]])
        source.check(arguments[:, 0], source.doubts(arguments, shares))
