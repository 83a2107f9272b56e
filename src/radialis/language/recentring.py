"""Formulas about a far origin, so that `x - x0` keeps the digits that `x` itself has no room for."""

from collections.abc import Sequence

from radialis.arrays import Array
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.graph import Expr
from radialis.language.intervals import affine_forms


def recentred(formulas: Sequence[Expr], origin: Array) -> list[Expr]:
    """They take twice the coordinates: the point, then its offset from `origin`, which their affine parts use."""
    count, nodes = len(origin), graph.ordered(formulas)
    forms = {node: own for node, own in affine_forms(nodes, count).items() if node.args}
    replacements = {
        node: sum(slope * graph.coordinate(count + axis) for axis, slope in enumerate(form[:-1].tolist())) + value
        for (node, form), value in zip(forms.items(), Program(list(forms))(origin), strict=True)
    }
    for leaf in (node for node in nodes if node.op == "region"):
        replacements[leaf] = graph.region(lambda points, sign=leaf.value: sign(points[:count]))  # type: ignore[misc]
    return [graph.substitute(formula, replacements) for formula in formulas]


def takes_whole_coordinates(formulas: Sequence[Expr], dimension: int) -> bool:
    """Whether recentred formulas still have a coordinate outside any affine part, as sin(x) does."""
    return any(leaf.op == "coordinate" and leaf.value < dimension for leaf in graph.leaves(formulas, graph.POSITION))
