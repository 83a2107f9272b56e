"""Checking the places, times and modes at which a formula takes numbers from the fields."""

import numpy as np

from radialis.errors import ProblemError, format_point
from radialis.geometry.domain import Domain
from radialis.geometry.places import find_place
from radialis.geometry.regions import lies_on
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.graph import Expr, Measure
from radialis.language.measures import OVER_SERIES
from radialis.problem.eigen import Eigen
from radialis.problem.equations import refuse_misplaced
from radialis.problem.evolution import Span


def check_quantity(value: Expr, domain: Domain, span: Span | None, eigen: Eigen | None, is_integrand: bool) -> None:
    refuse_misplaced(value)
    if value.uses & graph.VARYING and not is_integrand:
        raise ProblemError("this varies from place to place; make it a number with at, integral, mean or maximum")
    if value.args and not value.uses & ~graph.COMPLEX and not np.isfinite((program := Program([value]))(None)[0]):
        raise ProblemError(f"this is undefined: {program.culprit(None)}")
    if not value.uses & graph.MEASURE:
        return
    check_measures(value, domain)
    for measure in (leaf.value for leaf in graph.measures([value])):
        if measure.mode and eigen and measure.mode > eigen.count:
            raise ProblemError(f"there is no mode {measure.mode}, since eigen asks for {eigen.count}")
        if measure.time and span and measure.time.op == "constant":
            span.check(measure.time.value)


def check_measures(formula: Expr, domain: Domain) -> list[Expr]:
    """Returns the leaves of the regions that the measures name."""
    levels = []
    for leaf in graph.measures([formula]):
        measure: Measure = leaf.value
        refuse_misplaced(measure.integrand)
        if measure.kind in OVER_SERIES:
            continue
        side = domain.regions.level(measure.side) if measure.side else None
        levels.append(side)
        if measure.kind == "at":
            _check_point(measure, side, domain)
            continue
        place = find_place(domain, measure.place, side is not None)
        levels.append(place.region)
        if measure.integrand.uses & graph.NORMAL and not place.has_normal:
            example = f"{measure.place.removesuffix('.inside')}.boundary" if measure.place else "all"
            raise ProblemError(f"normal, tangent and dn need a boundary part, as in {measure.kind}(dn(u), {example})")
    return [level for level in levels if level is not None]


def _check_point(measure: Measure, side: Expr | None, domain: Domain) -> None:
    point, slack, name = domain.local(measure.place), domain.frame.precision, format_point(measure.place)
    if side is not None and not side.value.holds(point, slack)[0]:
        raise ProblemError(f"the point {name} is neither in '{measure.side}' nor on its outline")
    if measure.integrand.uses & graph.NORMAL:
        if side is not None and not lies_on(side.value.faces, point[:, 0], slack):
            raise ProblemError(f"the point {name} is not on the outline of '{measure.side}', so it has no normal")
        if side is None and not lies_on(domain.faces, point[:, 0], slack):
            advice = "; on an interface, give side=" * bool(domain.regions.shapes)
            raise ProblemError(f"the point {name} is not on the boundary, so it has no normal{advice}")
