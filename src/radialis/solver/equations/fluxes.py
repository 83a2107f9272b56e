"""For each channel, the formulas of its trace and of its flux along `normal`, which neighbours must agree on."""

import math
from collections.abc import Sequence
from functools import cached_property

from radialis.errors import ProblemError, located
from radialis.language import graph
from radialis.language.calculus import derivative
from radialis.language.features import switches
from radialis.language.graph import ZERO, Expr, Jet
from radialis.problem.statement import Problem
from radialis.solver.equations.gathering import Tagged
from radialis.solver.equations.jumps import at_some_times, find_jump
from radialis.solver.equations.point_sources import is_seam_load
from radialis.solver.equations.structure import Channel, Structure


class Fluxes:
    """Where no material changes, any flux will do that completes the traces to all that the equation leaves free.

    Where one does, the derivative of the jump is a source. Pointwise rows drop it, so the flux must be the true one.
    `jumping` lists the formulas that make it so.
    """

    def __init__(self, problem: Problem, structure: Structure) -> None:
        self._problem, self._structure = problem, structure
        self._normal = [graph.normal(axis) for axis in range(problem.domain.dimension)]
        self.jumping: list[Expr] = []
        self.loaded: list[Expr] = []  # switches at the point sources of an interval
        # By component: F of div(F), then G of F = div(G), and so on. None stands for those that no seam has needed yet.
        self._true: dict[int, list[list[Expr]] | None] = {}
        for component, equation in enumerate(structure.equations):
            with located(equation.place, equation.text):
                self._examine(component)

    @cached_property
    def _tagged(self) -> Tagged:
        return Tagged(self._problem)

    def trace(self, channel: Channel) -> Expr:
        trace = self._across(self._jet(channel.component), channel.level)
        carried = [c for c in self._structure.channels if c.component == channel.component and c.is_carried]
        if carried and not channel.is_carried:  # or a patch might be told nothing but derivatives
            lower = self._across(self._jet(channel.component), channel.level - len(carried))
            trace = trace + lower * (carried[0].direction / self._problem.domain.frame.size) ** len(carried)
        return trace

    def flux(self, channel: Channel) -> Expr:
        component, field = channel.component, self._jet(channel.component)
        depth = max(self._structure.orders[component] - 1 - channel.answer, 0)
        if channel.is_carried:
            return ZERO
        if component in self._true:
            fluxes = self._true[component] = self._true[component] or self._gathered(component)[0]
            return self._at_rest(self._along_normal(fluxes[depth])) + (ZERO if depth else self._loads(component))
        if self._structure.orders[component] <= 2:
            return self._along_normal(self._split(component))
        if channel.answer < 3 or len(self._normal) == 1:
            return self._across(field, channel.answer)
        # The shear of a plate whose Poisson ratio is 0. With dn(laplace(w)), a patch's problem is not elliptic.
        laplace = sum((derivative(derivative(field, k), k) for k in range(len(self._normal))), ZERO)
        return 2 * self._across(laplace, 1) - self._across(field, 3)

    def _at_rest(self, flux: Expr) -> Expr:
        """Where the material does not change, a flux with rates in it may have the fields in their place."""
        rates = [leaf for leaf in graph.leaves([flux], graph.FIELD) if leaf.value.rate]
        if self.jumping and (rates or flux.uses & graph.EIGENVALUE):
            raise ProblemError("equations: a flux that jumps between materials may hold no rate or eigenvalue")
        span = self._problem.span
        length = span.end - span.start if span else 1.0
        return graph.substitute(flux, {leaf: graph.rejet(leaf, rate=0) / length**leaf.value.rate for leaf in rates})

    def _loads(self, component: int) -> Expr:
        """A point source on an interval makes the flux jump. Each side of its seam takes half."""
        domain, total = self._problem.domain, ZERO
        for point, strength in self._structure.equations[component].point_sources:
            if is_seam_load(self._problem, point):
                if strength.uses & graph.EIGENVALUE or any(
                    own.value.rate for own in graph.leaves([strength], graph.FIELD)
                ):
                    raise ProblemError(
                        "a point source may hold no rate or eigenvalue; spread the mass over a short length"
                    )
                offset, slack = graph.coordinate(0) - point[0], domain.frame.precision
                if not domain.contains(domain.local(point) + [[-2 * slack, 2 * slack]]).all():
                    raise ProblemError(f"the point source at {point[0]:g} is at an end; give it as a condition there")
                self.loaded.append(graph.apply("sign", offset))
                girth = (2 * domain.hoops * math.pi * point[0] ** domain.hoops) or 1.0
                total = total + graph.apply(
                    "where",
                    graph.apply("<", graph.apply("abs", offset), graph.constant(2 * slack)),
                    self.loaded[-1] * strength / (2 * girth),
                    ZERO,
                )
        return total

    def _jet(self, component: int, orders: tuple[int, ...] | None = None) -> Expr:
        return graph.jet(component, orders or (0,) * len(self._normal), self._problem.is_complex)

    def _across(self, formula: Expr, count: int) -> Expr:
        """A repeated derivative along a fixed normal."""
        if not count:
            return formula
        return self._along_normal([self._across(derivative(formula, k), count - 1) for k in range(len(self._normal))])

    def _along_normal(self, vector: Sequence[Expr]) -> Expr:
        return sum((part * n for part, n in zip(vector, self._normal, strict=True)), ZERO)

    def _principal(self, component: int) -> dict[Jet, Expr]:
        terms = self._structure.equations[component].coefficients
        return {jet: c for jet, c in terms.items() if self._structure.is_principal(jet)}

    def _split(self, component: int) -> list[Expr]:
        """F with one derivative taken off each principal term."""
        terms, axes = self._principal(component), range(len(self._normal))
        # The iterate's coefficients differ across a seam, and a parameter's from stage to stage.
        if len(axes) != 3 and any(c.uses & (graph.FIELD | graph.PARAMETERS) or jet.rate for jet, c in terms.items()):
            return [derivative(self._jet(component), axis) for axis in axes]
        flux = [ZERO] * len(axes)
        for jet, coefficient in terms.items():
            shares = [order / sum(jet.orders) for order in jet.orders]
            if jet.component != component and max(shares) < 1:  # as in grad(div(u)), which keeps the energy positive
                shares = [float(axis == (component > jet.component)) for axis in axes]
            for axis in (axis for axis in axes if shares[axis]):
                lower = tuple(order - (k == axis) for k, order in enumerate(jet.orders))
                term = graph.rejet(self._jet(jet.component, lower), rate=jet.rate)
                flux[axis] = flux[axis] + shares[axis] * coefficient * term
        return list(map(self._at_rest, flux)) if any(jet.rate for jet in terms) else flux

    def _examine(self, component: int) -> None:
        """Find the true fluxes of an equation, if it needs them."""
        structure, terms = self._structure, self._principal(component)
        channels = [channel for channel in structure.channels if channel.component == component]
        is_coupled = any(jet.component != component for jet in terms) and structure.orders[component] <= 2
        # A slender body bends freely only if its seams carry the true traction.
        is_vector = sum(equation.text == structure.equations[component].text for equation in structure.equations) > 1
        needs_true = is_coupled and (
            is_vector or any(c.uses & (graph.FIELD | graph.PARAMETERS) or jet.rate for jet, c in terms.items())
        )
        # A periodic seam may join different values of a coefficient, which `_split` would leave out of the flux.
        needs_true |= (
            bool(self._problem.keys.get("periodic"))
            and structure.orders[component] == 2
            and any(c.uses & graph.POSITION and c.uses & (graph.FIELD | graph.PARAMETERS) for c in terms.values())
        )
        needs_true &= not all(channel.is_carried for channel in channels)
        has_load = self._loads(component) is not ZERO
        if has_load and not any(
            not channel.is_carried and channel.answer == structure.orders[component] - 1 for channel in channels
        ):
            raise ProblemError("on an interval, a point source needs an equation of even order, held at both ends")
        may_jump = self._problem.scope.has_differentiated_switch or any(own.has_switch for own in terms.values())
        # Weak rows are stable only with a flux whose divergence has the equation's own highest terms.
        wants_true = (
            len(self._normal) == 3
            and structure.orders[component] == 2
            and any(c.uses & graph.FIELD for c in terms.values())
        )
        if not (needs_true or wants_true or has_load or may_jump):
            return
        if not (has_load or may_jump) and structure.equations[component].is_linear:  # nothing could be refused
            self._true[component] = None
            return
        fluxes, factors = self._gathered(component)
        if channels and (place := self._jump(factors)):
            name = structure.names[component]
            raise ProblemError(
                f"the coefficient of the highest derivative jumps near {place}, which is ambiguous. If the flux is "
                f"continuous there, write div(k*grad({name})); if the slope is, divide through by the coefficient"
            )
        parts = [part for flux in fluxes for part in flux]
        if place := self._jump(parts):
            if not channels or channels[0].is_carried or (len(channels) > 1 and len(self._normal) > 1):
                raise ProblemError(
                    f"its flux jumps near {place}, which needs the second order, or an even one on an interval"
                )
            self.jumping += parts
        elif not (needs_true or has_load or wants_true):
            return
        if graph.has_slopes(factors):
            if not (place or needs_true or has_load):
                return
            raise ProblemError("its highest derivatives are multiplied by other derivatives; write it as div(...)")
        self._true[component] = fluxes

    def _gathered(self, component: int) -> tuple[list[list[Expr]], list[Expr]]:
        """The nested fluxes of an equation, and the factors that stood outside their derivatives."""
        tagged, structure = self._tagged, self._structure
        depth = sum(own.component == component and not own.is_carried for own in structure.channels)
        formulas, fluxes, factors = [tagged.residuals[structure.equations[component]]], [], []
        for taken in range(max(depth, 1) if len(self._normal) == 1 else 1):

            def counts(inner: Expr, result: Expr, taken: int = taken) -> bool:
                jets = [leaf.value for leaf in graph.leaves([result], graph.FIELD)]
                return bool(switches(tagged.nested([inner]))) or any(structure.is_principal(jet, taken) for jet in jets)

            formulas, outside = tagged.gather(formulas[0], counts)
            fluxes.append([tagged.plain(formula) for formula in formulas])
            factors += outside
        if place := self._jump(tagged.nested(tagged.differentiated(formulas))):
            if structure.orders[component] > 2 and len(self._normal) > 1:
                raise ProblemError(f"the material changes near {place}; at fourth order that needs an interval")
            raise ProblemError(f"a formula that jumps near {place} is differentiated twice")
        return fluxes, factors

    def _jump(self, formulas: list[Expr]) -> str | None:
        return find_jump(at_some_times(formulas, self._problem.span), self._problem.domain)
