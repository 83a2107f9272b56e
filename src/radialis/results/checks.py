"""What can be checked only once the fields are known: that they keep within their tables."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from radialis.approximation.covers import Points, held_by
from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import Quantity
from radialis.approximation.sites import Site, along_outline, cover, find_sites
from radialis.errors import located
from radialis.language import graph
from radialis.language.graph import Expr, Measure
from radialis.language.table_ranges import check_tables
from radialis.problem.statement import Problem


def check_solution(problem: Problem, approximation: Approximation, tol: float) -> None:
    """Raises ProblemError if a formula leaves a table, or a constraint takes a number that jumps at its place."""
    patchwork = approximation.patchwork
    for equation in problem.equations:
        with located(equation.place, equation.text):
            if equation.residual.has_table:
                _check_measure(approximation, Measure("mean", equation.residual, None), tol)
            for point, strength in equation.point_sources:
                _check_measure(approximation, Measure("at", strength, point), tol)
    for entry in dict.fromkeys(problem.conditions):
        for equation in (own for own in entry.equations if own.residual.has_table):
            part = {number for number, other in enumerate(problem.conditions) if other is entry}
            with located(equation.place, equation.text):
                site = Site(cover(patchwork, held_by(patchwork, part), graph.ZERO))
                _check_site(approximation, equation.residual, site, tol)
    for _, level, equations in problem.interfaces:
        for equation in (own for own in equations if own.residual.has_table):
            with located(equation.place, equation.text):
                inner, outer = along_outline(patchwork, level, level.value.inner_faces, None, graph.ZERO)
                _check_site(approximation, equation.residual, inner, tol, outer)
    for text, residual in problem.constraints:
        with located("constraints", text):
            check_measured_tables(approximation, [residual], tol)
            if patchwork.settled:
                Quantity(approximation, residual, tol)
    for name, formula in problem.reports.items():
        with located(f"[report] {name}", problem.keys["report"][name]):
            check_measured_tables(approximation, [formula], tol)


def check_measured_tables(approximation: Approximation, formulas: Sequence[Expr], tol: float) -> None:
    """The tables inside measures, and those that take only measures."""
    for leaf in graph.measures(formulas):
        _check_measure(approximation, leaf.value, tol)

    def evaluate(terms: list[Expr]) -> list[Any]:
        return [Quantity(approximation, term, tol).versions[:, None] for term in terms]

    check_tables(formulas, evaluate, tol, skipped=graph.VARYING)


def _check_measure(approximation: Approximation, measure: Measure, tol: float) -> None:
    is_here = measure.integrand.has_table and not measure.is_elsewhere
    for site in find_sites(approximation.patchwork, measure) if is_here else ():
        _check_site(approximation, measure.integrand, site, tol)


def _check_site(approximation: Approximation, formula: Expr, site: Site, tol: float, outer: Site | None = None) -> None:
    """`outer` is the other side of an interface."""

    at = site.where if isinstance(site.where, Points) else site.where.scattered()
    # In space the two sides are divided differently, so the outer one is asked at the inner one's points.
    across = at._replace(owners=approximation.patchwork.owners(at.points, at.normals)) if outer else at

    def evaluate(own: Site, terms: list[Expr]) -> list[Any]:
        here = at if own is site else across
        measures, beyond = graph.leaves(terms, graph.MEASURE), graph.leaves(terms, graph.OUTSIDE)
        known = {leaf: Quantity(approximation, leaf, tol).versions[:, None] for leaf in measures}
        if outer and beyond:
            known |= zip(beyond, evaluate(outer, [leaf.value for leaf in beyond]), strict=True)
        leaning = own.leaning(here) if own.leaning else None
        return approximation.evaluate(terms, here.points, here.owners, here.normals, known, leaning)

    check_tables([formula], partial(evaluate, site), tol)
    if outer:
        check_tables([leaf.value for leaf in graph.leaves([formula], graph.OUTSIDE)], partial(evaluate, outer), tol)
