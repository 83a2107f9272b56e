"""An equation or condition with what is derived from it once: its coefficients and its source."""

from functools import cached_property

from radialis.errors import ProblemError
from radialis.language import graph
from radialis.language.calculus import is_linear, linearise
from radialis.language.graph import Expr, Jet


class Equation:
    """One scalar equation, `residual` = 0. `place` and `text` say where the user wrote it."""

    def __init__(self, residual: Expr, place: str, text: str) -> None:
        self.residual, self.place, self.text = residual, place, text
        if residual.uses & graph.MEASURE:
            raise ProblemError("at, integral and the like belong in [report] and constraints only")
        if not residual.uses & graph.FIELD:
            raise ProblemError("no field appears in it")

    @cached_property
    def is_linear(self) -> bool:
        return is_linear(self.residual)

    @cached_property
    def coefficients(self) -> dict[Jet, Expr]:
        """The residual's derivative with respect to each jet."""
        return {leaf.value: coefficient for leaf, coefficient in linearise(self.residual).items()}

    @cached_property
    def source(self) -> Expr:
        """The right side once every linear term in the jets is on the left. If nonlinear, it depends on them."""
        jets = graph.leaves([self.residual], graph.FIELD)
        if self.is_linear:
            return -graph.substitute(self.residual, dict.fromkeys(jets, graph.ZERO))
        return sum((self.coefficients.get(jet.value, graph.ZERO) * jet for jet in jets), -self.residual)

    @property
    def order(self) -> int:
        return max((sum(jet.orders) for jet in self.coefficients), default=0)
