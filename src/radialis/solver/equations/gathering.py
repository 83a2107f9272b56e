"""An equation's terms gathered as div(F), as its author wrote them."""

from collections.abc import Callable
from typing import NamedTuple

from radialis.language import graph
from radialis.language.calculus import derivative, partial
from radialis.language.graph import ZERO, Expr
from radialis.problem.keys import as_list
from radialis.problem.statement import Problem


class Gathered(NamedTuple):
    flux: list[Expr]  # by axis, with its own derivatives still tags
    factors: list[Expr]  # those that stood outside the derivatives


class Tagged:
    """The equations read again, with a leaf called a tag in place of each derivative."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._derivatives: dict[Expr, Expr] = {}
        scope = problem.scope.rebuilt(self._tag)
        residuals = [own for text in as_list(problem.keys["equations"]) for own in scope.residuals(text)]
        deltas = dict.fromkeys(graph.leaves(residuals, graph.DELTA), ZERO)
        self.residuals = {own: graph.substitute(r, deltas) for own, r in zip(problem.equations, residuals, strict=True)}

    def _tag(self, formula: Expr, axis: int) -> Expr:
        if not formula.uses & ~graph.COMPLEX:
            return ZERO
        return graph.measure(graph.Measure("tag", formula, None, axis))

    def plain(self, formula: Expr) -> Expr:
        """With each derivative worked out."""
        for tag in graph.leaves([formula], graph.MEASURE):  # a derivative in time makes new ones
            if tag not in self._derivatives:
                self._derivatives[tag] = derivative(self.plain(tag.value.integrand), tag.value.axis)
        return graph.substitute(formula, self._derivatives)

    def differentiated(self, formulas: list[Expr]) -> list[Expr]:
        """What the outermost derivatives act on, with tags."""
        return [tag.value.integrand for tag in graph.leaves(formulas, graph.MEASURE)]

    def nested(self, formulas: list[Expr]) -> list[Expr]:
        """Formulas with tags and all that is differentiated within them, worked out."""
        return [*map(self.plain, formulas), *self.nested(self.differentiated(formulas))] if formulas else []

    def gather(self, formula: Expr, counts: Callable[[Expr, Expr], bool]) -> Gathered:
        """`counts` is given what a term differentiates, with tags, and the result. It says which belong to F."""
        flux, factors = [ZERO] * self._problem.domain.dimension, []
        for tag in graph.leaves([formula], graph.MEASURE):
            if counts(tag.value.integrand, self.plain(tag)):
                factors.append(self.plain(partial(formula, tag)))
                flux[tag.value.axis] = flux[tag.value.axis] + factors[-1] * tag.value.integrand
        return Gathered(flux, factors)
