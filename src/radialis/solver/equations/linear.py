"""A problem, linearised if it is not linear, and what its coefficients say about it."""

import math
from collections.abc import Container, Sequence
from functools import cached_property

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array, Operator, Row
from radialis.errors import ProblemError
from radialis.language.branches import Branchwise
from radialis.language.calculus import derivative
from radialis.language.features import markers, switches
from radialis.language.graph import ZERO, Expr, apply, constant, has_slopes, jet, normal, substitute
from radialis.network.sources import Kernel
from radialis.problem.equations import Equation
from radialis.problem.statement import Problem
from radialis.solver.equations.contacts import Contact
from radialis.solver.equations.fluxes import Fluxes
from radialis.solver.equations.forms import Form, Moment, split_operator, stacked
from radialis.solver.equations.iterates import Iterate, Sites
from radialis.solver.equations.jumps import at_some_times, find_jump
from radialis.solver.equations.point_sources import PointSources
from radialis.solver.equations.potentials import Potential, potential_of
from radialis.solver.equations.starts import first_iterate
from radialis.solver.equations.structure import Channel, Structure
from radialis.solver.equations.switches import Switches, is_stepped


class LinearProblem:
    """`walls` has the conditions of each boundary face, or None where it has none.

    Errors are measured in units of the first field. `scales` has each component's size in those units; it is
    infinite for a multiplier, whose errors follow from the others'.
    """

    def __init__(self, problem: Problem, guess: Approximation | None, moment: Moment | None = None) -> None:
        self.problem, self.domain = problem, problem.domain
        self.frame, self.dimension = self.domain.frame, self.domain.dimension
        self.dtype = complex if problem.is_complex else float
        self.structure = structure = Structure(problem)
        self.is_single = structure.count == len(structure.channels) == 1  # one equation of first or second order
        self.is_weak = self.dimension == 3 and max(structure.orders) <= 2  # whether patches that meet have weak rows
        self.drops = tuple(int(j in structure.multipliers) for j in range(structure.count))
        self.scales = np.where(self.drops, np.inf, 1.0)
        self.flux_units: dict[int, complex] = {}  # by channel: what makes the join's rows alike in size

        self._potentials: list[Potential] | None = None
        self._fluxes = fluxes = Fluxes(problem, structure)
        outlines = [apply("<", level, ZERO) for level in problem.outlines]
        self.point_sources = sources = PointSources(problem, structure)
        self.known = sources.fields if sources else []
        equations = sources.interior()
        residuals = [equation.residual for equation in equations]
        self.switches = Switches(
            [*residuals, *problem.initial.values(), *fluxes.jumping, *fluxes.loaded, *outlines], self.domain
        )
        settled = self.switches.settled
        if place := find_jump(fluxes.jumping, self.domain, skipped=settled):
            raise ProblemError(
                f"equations: the material changes near {place} along no line or ellipse; give it in [regions]"
            )
        if place := find_jump(at_some_times(fluxes.jumping, problem.span), self.domain, skipped=settled):
            raise ProblemError(
                f"equations: the material changes near {place} along a border that moves; that is not supported yet"
            )
        self.has_interfaces = bool(fluxes.jumping or problem.interfaces)
        self.interior = Form(equations, self.domain, settled)
        forms = {
            entry: Form(conditions, self.domain, self._settled_on_wall(conditions))
            for entry in dict.fromkeys(problem.conditions)
            if (conditions := sources.conditions(entry))
        }
        self.walls = [forms.get(entry) for entry in problem.conditions]
        self.forms = [self.interior, *forms.values()]
        self.contacts = [
            Contact(interface, structure, self.domain, sources.shifted) for interface in problem.interfaces
        ]
        self.is_linear = all(form.is_linear for form in (*self.forms, *self.contacts))
        self.rates = sorted({own.rate for form in self.forms for _, own in form.terms} - {0})
        if any(own.rate for contact in self.contacts for _, own in contact.terms):
            raise ProblemError("[interfaces]: a condition there may hold no rate or eigenvalue")
        if moment:
            self.set_moment(moment)
        self.has_rough_start = not self.is_linear and guess is not None and len(guess.patchwork.leaves) > 1
        if not self.is_linear and not problem.span:
            self.start_at(first_iterate(problem, guess, self.known))

    def _settled_on_wall(self, conditions: Sequence[Equation]) -> Container[Expr]:
        """A wall is divided where its conditions switch, but the box round a curved face reaches beyond that."""
        own = switches([equation.residual for equation in conditions]) if self.dimension == 3 else []
        return {*self.switches.settled, *own}

    @property
    def every_form(self) -> list[Form]:
        return [*self.forms, *self.contacts, self.joints, *([self.drifts] if self.is_weak else [])]

    @property
    def made_forms(self) -> list[Form]:
        """Those of `every_form` that have been needed so far. One that is made later takes over their state."""
        return [*self.forms, *self.contacts, *(vars(self)[name] for name in ("joints", "drifts") if name in vars(self))]

    def set_moment(self, moment: Moment) -> None:
        vars(self).pop("rows", None)
        for form in self.made_forms:
            form.set_moment(moment)

    @cached_property
    def joints(self) -> Form:
        """Each channel's trace, then the flux of each that has one."""
        channels, equations = self.structure.channels, self.structure.equations
        formulas = [(channel, self._fluxes.trace(channel)) for channel in channels]
        for channel in (channel for channel in channels if not channel.is_carried):
            flux = self._fluxes.flux(channel)  # a singular field's own flux cancels unless the material changes
            formulas.append(
                (channel, self.point_sources.shifted(flux) if self.has_interfaces or not self.is_linear else flux)
            )
        return self.interior.sibling([Equation(f, "equations", equations[own.component].text) for own, f in formulas])

    @cached_property
    def sloping_joints(self) -> Branchwise | None:
        """The fluxes' coefficients, if they are known and vary within a material."""
        joints, settled = self.joints, self.switches.settled
        if not joints.is_linear or joints.has_parameters or all(is_stepped(c, settled) for c in joints.coefficients):
            return None
        return Branchwise(joints.for_arguments(joints.coefficients))

    @cached_property
    def drifts(self) -> Form:
        """The equations less the divergence of their fluxes. Only the terms with a slope are of use."""
        channels, axes, found = self.structure.channels, range(self.dimension), []
        paired = [channel.component for channel in channels if not channel.is_carried]
        fluxes = dict(zip(paired, self.joints.equations[len(channels) :], strict=True))
        for component, equation in enumerate(self.interior.equations):
            rest = equation.residual + jet(component, (0,) * self.dimension, self.problem.is_complex) * math.pi
            for axis in axes if component in fluxes else ():
                along = {normal(k): constant(float(k == axis)) for k in axes}
                rest = rest - derivative(substitute(fluxes[component].residual, along), axis)
            found.append(Equation(rest, equation.place, equation.text))  # the plain term keeps a field in it
        return self.interior.sibling(found)

    @cached_property
    def is_uniform(self) -> bool:
        """Whether patches that are alike have the same rows."""
        return self.interior.is_constant and not (self.has_interfaces or self._fluxes.loaded)

    def trace_unit(self, channel: Channel) -> float:
        """What brings a channel's trace to the units of the first field."""
        return self.frame.size**channel.level / self.scales[channel.component]

    def start_at(self, iterate: Iterate) -> None:
        for form in self.made_forms:
            form.origin, form.iterate, form.is_first = iterate, iterate, True

    def move_to(self, iterate: Iterate, relief: float) -> None:
        """Linearise about another field. What was learnt from the first one's coefficients stays."""
        for form in self.made_forms:
            form.iterate, form.relief, form.is_first = iterate, relief, False

    @cached_property
    def probes(self) -> Array:
        """Points spread over the domain, at which coefficients are examined."""
        return np.concatenate(
            [piece.interior(10 if self.dimension < 3 else 6)[0] for piece in self.domain.pieces], axis=1
        )

    @cached_property
    def rows(self) -> list[Row]:
        """The equations' coefficients: numbers where they are constant, else values at the probes."""
        return self.interior.rows(Sites(np.zeros((self.dimension, 1)) if self.interior.is_constant else self.probes))

    @property
    def operator(self) -> Operator:
        """Of the first equation of second order, on its own component."""
        orders = self.structure.orders
        return self.rows[orders.index(2)][orders.index(2)] if 2 in orders else self.rows[0][0] if self.is_single else {}

    @cached_property
    def _scaled(self) -> tuple[Array, Array, Array] | None:
        """(a, b, c) of `split_operator` with a last axis for the probes, over the mean of a's diagonal."""
        diffusion, wind, reaction = split_operator(self.operator, self.dimension)
        values = stacked(
            [*(a for row in diffusion for a in row), *wind, reaction],
            max(map(np.size, self.operator.values()), default=1),
        )
        count = self.dimension**2
        scale = values[: count : self.dimension + 1].sum(axis=0).real / self.dimension
        if not (scale > 0).all():
            return None
        values = values / scale
        return values[:count].reshape(self.dimension, self.dimension, -1), values[count:-1], values[-1]

    def _is_uniform(self, values: Array, scale: float) -> bool:
        """Equal at the probes, and with no narrow feature that they could miss."""
        if values.shape[-1] == 1:
            return True
        if not self.interior.is_linear:
            return False
        return bool(np.abs(values - values[..., :1]).max() <= 1e-14 * scale) and not markers(self.interior.coefficients)

    @cached_property
    def bends_with_slope(self) -> bool:
        """Whether a coefficient of the highest derivatives depends on a slope of the fields."""
        form = self.interior
        highest = [c for (_, jet), c in zip(form.terms, form.coefficients, strict=True) if sum(jet.orders) > 1]
        return has_slopes(highest)

    @cached_property
    def _has_constant_diffusion(self) -> bool:
        pairs = zip(self.interior.terms, self.interior.coefficients, strict=True)
        return all(c.op == "constant" and not jet.rate for (_, jet), c in pairs if sum(jet.orders) == 2)

    @cached_property
    def has_uniform_diffusion(self) -> bool:
        """Whether the second derivatives come in one ratio everywhere."""
        return self._scaled is not None and (self._has_constant_diffusion or self._is_uniform(self._scaled[0], 1))

    @cached_property
    def kernel(self) -> Kernel | None:
        """The operator's fundamental solution, if it has one that the neurons know."""
        if (
            self.dimension != 2
            or not self.is_single
            or self.rates
            or self.problem.span
            or not self.interior.is_linear
            or self._scaled is None
            or not self.has_uniform_diffusion
        ):
            return None
        diffusion, wind, reaction = self._scaled
        if len(reaction) > 1 and not all(self._is_uniform(part, np.abs(part).max()) for part in (wind, reaction)):
            return None
        if np.iscomplexobj(reaction) and any(
            np.abs(part.imag).max() > 1e-15 * np.abs(part).max() for part in self._scaled
        ):
            return None
        if (chart := isotropic_chart(diffusion[..., 0].real)) is None:
            return None
        drift = chart @ chart @ wind[:, 0].real / 2
        return Kernel(chart, drift, float(drift @ wind[:, 0].real / 2 + reaction[0].real))

    def chart_at(self, point: Array) -> Array | None:
        """One in which a lone equation is isotropic at a point (axis, 1) of the plane, if there is one."""
        if self.kernel is not None:
            return self.kernel.chart
        return self._constant_chart if self._has_constant_diffusion else _chart_of(self.interior.operator(point))

    @cached_property
    def _constant_chart(self) -> Array | None:
        return _chart_of(self.operator)

    def potentials_at(self, point: complex) -> list[Potential]:
        """Of the blocks that have one, with the coefficients at a point of the plane."""
        if self.interior.is_constant and self._potentials is not None:
            return self._potentials
        rows = self.interior.rows(Sites(np.array([[point.real], [point.imag]])))
        found = (potential_of(self.structure, rows, block) for block in self.structure.blocks)
        self._potentials = [potential for potential in found if potential]
        return self._potentials

    @cached_property
    def is_principal(self) -> bool:
        """Whether each equation is a block's principal part, with coefficients that are constant in each material."""
        structure, form = self.structure, self.interior
        if (
            self.dimension != 2
            or self.rates
            or self.problem.span
            or not form.is_linear
            or len(set(structure.orders) - {0}) > 1
        ):
            return False
        if not all(is_stepped(c, self.switches.settled) for c in form.coefficients):
            return False
        parts = [row for block in structure.blocks for row in structure.principal_part(self.rows, block)]
        return sum(len(own) for row in parts for own in row.values()) == sum(
            len(own) for row in self.rows for own in row.values()
        )

    @cached_property
    def has_kernels(self) -> bool:
        """Whether fundamental solutions are worth putting in round holes."""
        return self.kernel is not None or self.is_principal

    @cached_property
    def may_collar(self) -> bool:
        """Whether round holes may get neurons that serve any equation instead."""
        is_wave = self.problem.span and 2 in self.rates  # their ripples might grow
        return self.dimension == 2 and not self.has_kernels and 2 in self.structure.orders and not is_wave

    @cached_property
    def has_collars(self) -> bool:
        """A steady problem, whose rounds are cheap, gets them once a patch fails to bend round a hole without."""
        return self.may_collar and bool(self.rates)

    @cached_property
    def has_uniform_source(self) -> bool:
        """Whether a low polynomial is a particular solution in each material."""
        form, source = self.interior, self.interior.source_formulas[0]
        if self.kernel is None:
            return self.is_principal and all(is_stepped(own, self.switches.settled) for own in form.source_formulas)
        return source.op == "constant" and (form.is_constant or not source.value)

    @cached_property
    def stretch(self) -> list[float]:
        """Per axis, what to multiply a length by for the operator to look isotropic."""
        if not self.is_single or self._scaled is None:
            return [1.0] * self.dimension
        along = np.sort(self._scaled[0].diagonal().real, axis=0)  # shape (probe, axis)
        return [max(own, 1e-8) ** -0.5 for own in along[len(along) // 2].tolist()]

    @cached_property
    def wavenumber(self) -> float:
        """Of the shortest waves that the operator carries, in stretched lengths; 0 if it carries none."""
        if (0,) * self.dimension not in self.operator or self._scaled is None:
            return 0.0
        _, wind, reaction = self._scaled
        excess = -reaction.real - (np.abs(wind) ** 2).sum(axis=0) / 4
        return float(np.sqrt(max(np.sort(excess)[int(0.9 * len(excess))], 0)))

    def phase(self, widths: Sequence[float]) -> float:
        """How many radians those waves turn through along a box."""
        return self.wavenumber * max(width * stretch for width, stretch in zip(widths, self.stretch, strict=True))


def _chart_of(operator: Operator) -> Array | None:
    """For its coefficients at its first point."""
    diffusion = np.array([[np.ravel(a)[0] for a in row] for row in split_operator(operator, 2)[0]])
    is_real = np.abs(diffusion.imag).max() <= 1e-12 * np.abs(diffusion).max() > 0
    return isotropic_chart(diffusion.real / np.abs(diffusion).max()) if is_real else None


def isotropic_chart(diffusion: Array) -> Array | None:
    """The symmetric map under which a 2 by 2 diffusion tensor becomes the identity, if it is positive."""
    (xx, xy), (_, yy) = diffusion.tolist()
    if not (determinant := xx * yy - xy * xy) > 1e-14 * (xx + yy) ** 2:
        return None
    if abs(xy) + abs(xx - yy) < 1e-15 * xx:
        return np.eye(2) / (1.0 if abs(xx - 1) < 1e-15 else xx**0.5)
    root = determinant**0.5
    return np.array([[yy + root, -xy], [-xy, xx + root]]) / (root * (xx + yy + 2 * root) ** 0.5)
