"""An equation as it is written, gathered as storage + div(flux) = source."""

from collections.abc import Callable
from typing import NamedTuple

from radialis.language import graph
from radialis.language.calculus import is_linear, linearise, partial
from radialis.language.graph import ZERO, Expr
from radialis.problem.equations import Equation
from radialis.solver.equations.gathering import Tagged

_HOLDER = graph.delta(())  # a leaf of a kind that tagged residuals lack


class Law(NamedTuple):
    flux: list[Expr]  # by axis
    storage: Expr
    source: Expr
    point_sources: list[tuple[tuple[float, ...], Expr]]


def conservation_law(
    tagged: Tagged, equation: Equation, component: int, hoops: int, typical: Callable[[Expr], complex]
) -> Law | None:
    """None unless the highest derivatives are a divergence. `typical` gives a formula's mean, for the sign."""
    residual, hooped = _without_hoops(tagged, tagged.residuals[equation], hoops)
    factors = {tag: tagged.plain(partial(residual, tag)) for tag in graph.leaves([residual], graph.MEASURE)}
    # A wind that varies along one axis is left out along all of them.
    varying = {tag.value.integrand for tag, factor in factors.items() if factor.uses & graph.VARYING}
    counted = [tag for tag, factor in factors.items() if tag.value.integrand not in varying and factor is not ZERO]
    others = [tagged.plain(tag) for tag in factors if tag.value.integrand in varying]
    if _order([tagged.plain(tag) for tag in counted]) <= _order(others):
        return None
    flux = tagged.gather(residual, lambda inner, _: inner not in varying).flux
    rest = graph.substitute(residual, dict.fromkeys(counted, ZERO))
    rest = tagged.plain(sum((term for tag, term in hooped.items() if tag not in counted), rest))
    rates = [leaf for leaf in graph.leaves([rest], graph.FIELD) if leaf.value.rate]
    steady = graph.substitute(rest, dict.fromkeys(rates, ZERO))
    slopes = [partial(rest, leaf) for leaf in rates]
    is_plain = not set(graph.leaves(slopes, graph.FIELD)) & set(rates)
    storage = (
        sum((slope * leaf for slope, leaf in zip(slopes, rates, strict=True)), ZERO) if is_plain else rest - steady
    )
    lead = typical(_leading(equation, component) or factors[counted[0]])
    sign = -1.0 if (lead.real if abs(lead.real) > 1e-9 * abs(lead) else lead.imag) < 0 else 1.0
    points = [(point, -sign * strength) for point, strength in equation.point_sources]
    return Law([sign * tagged.plain(own) for own in flux], sign * storage, -sign * steady, points)


def _order(formulas: list[Expr]) -> int:
    return max((sum(leaf.value.orders) for leaf in graph.leaves(formulas, graph.FIELD)), default=0)


def _without_hoops(tagged: Tagged, residual: Expr, hoops: int) -> tuple[Expr, dict[Expr, Expr]]:
    """The residual less the term f/r that makes each radial derivative of an f a divergence, and those terms."""
    hooped: dict[Expr, Expr] = {}
    radial = [tag for tag in graph.leaves([residual], graph.MEASURE) if hoops and not tag.value.axis]
    for tag in sorted(radial, key=lambda own: -_order([tagged.plain(own)])):  # the term may hold a lower derivative
        if (factor := tagged.plain(partial(residual, tag))).uses & graph.VARYING:
            continue
        term = tag.value.integrand * hoops / graph.coordinate(0)
        hooped[tag], held = factor * term, graph.substitute(residual, {term: _HOLDER})
        if is_linear(held, graph.DELTA):  # what `div` put there must cancel exactly, as it may be infinite on the axis
            residual = graph.substitute(held, {_HOLDER: ZERO}) + (partial(held, _HOLDER) - factor) * term
        else:
            residual = residual - hooped[tag]
    return residual, hooped


def _leading(equation: Equation, component: int) -> Expr | None:
    """What is positive if the flux runs downhill; with no diffusion, if the storage grows with the field."""
    terms = {leaf.value: c for leaf, c in linearise(equation.residual).items() if leaf.value.component == component}
    order = max((sum(jet.orders) for jet in terms), default=0)
    if order and order % 2 == 0 and (pure := [jet for jet in terms if max(jet.orders) == order]):
        return (-1) ** (order // 2) * terms[min(pure, key=lambda jet: jet.rate)]
    rates = [jet for jet in terms if jet.rate]
    return terms[max(rates, key=lambda jet: jet.rate)] if rates else None
