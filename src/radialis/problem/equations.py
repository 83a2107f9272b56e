"""An equation or condition with what is derived from it once: its coefficients and its source."""

from functools import cached_property

from radialis.errors import ProblemError
from radialis.language import graph
from radialis.language.calculus import is_linear, linearise, partial
from radialis.language.graph import Expr, Jet


def refuse_misplaced(formula: Expr, allowed: int = 0) -> None:
    """Some leaves have a meaning under one key only. `allowed` has the bits of those that have one here."""
    if formula.uses & ~allowed & graph.OUTSIDE:
        raise ProblemError("outside and jump belong in [interfaces] only; in a report, take each side with side=")
    if formula.uses & ~allowed & graph.DELTA:
        raise ProblemError("delta belongs in equations only")


class Equation:
    """One scalar equation. `place` and `text` say where the user wrote it.

    `residual`, plus a delta times its strength for each (point, strength) in `point_sources`, is zero.
    """

    def __init__(self, residual: Expr, place: str, text: str) -> None:
        self.place, self.text = place, text
        if residual.uses & graph.MEASURE:
            raise ProblemError("at, integral and the like belong in [report] and constraints only")
        self.residual, self.is_complex = residual, bool(residual.uses & graph.COMPLEX)
        self.point_sources: list[tuple[tuple[float, ...], Expr]] = []
        if residual.uses & graph.DELTA:
            self._part_deltas()
        self._beyond = [leaf for leaf in graph.leaves([residual], graph.OUTSIDE) if leaf.value.uses & graph.FIELD]
        if not (self.residual.uses & graph.FIELD or self._beyond):
            raise ProblemError("no field appears in it" + " but at a point" * bool(residual.uses & graph.FIELD))

    def _part_deltas(self) -> None:
        whole = self.residual
        if not is_linear(whole, graph.DELTA):
            raise ProblemError("delta can only be multiplied by a strength and added, as in 5*delta(0)")
        deltas = graph.leaves([whole], graph.DELTA)
        self.point_sources = [(leaf.value, own) for leaf in deltas if (own := partial(whole, leaf)) is not graph.ZERO]
        self.residual = graph.substitute(whole, dict.fromkeys(deltas, graph.ZERO))

    @cached_property
    def is_linear(self) -> bool:
        """On an interface, in the fields of both sides together."""
        if not self._beyond:
            return is_linear(self.residual)
        stand_ins = {leaf: graph.jet(-1 - number, ()) for number, leaf in enumerate(self._beyond)}
        formulas = [graph.substitute(self.residual, stand_ins), *(leaf.value for leaf in self._beyond)]
        return all(map(is_linear, formulas))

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
        # A term with a known coefficient would only cancel.
        slopes = {jet: self.coefficients.get(jet.value, graph.ZERO) for jet in jets}
        known = [jet for jet in jets if not slopes[jet].uses & graph.FIELD and slopes[jet] is not graph.ZERO]
        rest = graph.substitute(self.residual, dict.fromkeys(known, graph.ZERO))
        return sum((slopes[jet] * jet for jet in jets if jet not in known), -rest)

    @property
    def order(self) -> int:
        return max((sum(jet.orders) for jet in self.coefficients), default=0)
