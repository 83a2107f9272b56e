"""A scalar problem, linearised if it is not linear, and what its coefficients say about it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array, Operator
from radialis.language.features import markers
from radialis.network.sources import Kernel
from radialis.problem.statement import Problem
from radialis.solver.forms import Form, split_operator
from radialis.solver.interfaces import check_interfaces
from radialis.solver.iterates import Iterate, first_iterate
from radialis.solver.switches import Switches


class LinearProblem:
    """`walls` has the condition of each boundary face, or None where it has none."""

    def __init__(self, problem: Problem, guess: Approximation | None) -> None:
        self.problem, self.domain = problem, problem.domain
        self.frame, self.dimension = self.domain.frame, self.domain.dimension
        self.dtype = complex if problem.is_complex else float
        self.switches = Switches(problem.equations[0].residual, self.domain)
        self.has_interfaces = check_interfaces(problem, self.switches.settled)
        self.interior = Form(problem.equations[0], self.domain, self.switches.settled)
        forms = {
            entry: Form(entry.equations[0], self.domain, self.switches.settled)
            for entry in dict.fromkeys(problem.conditions)
            if entry.equations
        }
        self.walls = [forms.get(entry) for entry in problem.conditions]
        self.forms = [self.interior, *forms.values()]
        self.is_linear = all(form.equation.is_linear for form in self.forms)
        if not self.is_linear:
            self.move_to(first_iterate(problem, guess), is_first=True)

    def move_to(self, iterate: Iterate, is_first: bool) -> None:
        """Linearise about another field. What was learnt from the first one's coefficients stays."""
        for form in self.forms:
            form.iterate, form.is_first = iterate, is_first

    @cached_property
    def probes(self) -> Array:
        """Points spread over the domain, at which coefficients are examined."""
        return np.concatenate([piece.interior(10)[0] for piece in self.domain.pieces], axis=1)

    @cached_property
    def operator(self) -> Operator:
        """The equation's coefficients: numbers where they are constant, else values at the probes."""
        return self.interior.operator(np.zeros((self.dimension, 1)) if self.interior.is_constant else self.probes)

    @cached_property
    def _scaled(self) -> tuple[Array, Array, Array] | None:
        """(a, b, c) of `split_operator` with a last axis for the probes, over the mean of a's diagonal."""
        diffusion, wind, reaction = split_operator(self.operator, self.dimension)
        values = np.array(np.broadcast_arrays(*(a for row in diffusion for a in row), *wind, np.atleast_1d(reaction)))
        count = self.dimension**2
        scale = values[: count : self.dimension + 1].mean(axis=0).real
        if not (scale > 0).all():
            return None
        values = values / scale
        return values[:count].reshape(self.dimension, self.dimension, -1), values[count:-1], values[-1]

    def _is_uniform(self, values: Array, scale: float) -> bool:
        """Equal at the probes, and with no narrow feature that they could miss."""
        if values.shape[-1] == 1:
            return True
        if not self.interior.equation.is_linear:
            return False
        return bool(np.abs(values - values[..., :1]).max() <= 1e-14 * scale) and not markers(self.interior.coefficients)

    @cached_property
    def has_uniform_diffusion(self) -> bool:
        """Whether the second derivatives come in one ratio everywhere."""
        return self._scaled is not None and self._is_uniform(self._scaled[0], 1)

    @cached_property
    def kernel(self) -> Kernel | None:
        """The operator's fundamental solution, if it has one that the neurons know."""
        if (
            self.dimension != 2
            or not self.interior.equation.is_linear
            or self._scaled is None
            or not self.has_uniform_diffusion
        ):
            return None
        diffusion, wind, reaction = self._scaled
        if not all(self._is_uniform(part, np.abs(part).max()) for part in (wind, reaction)):
            return None
        if any(np.abs(part.imag).max() > 1e-15 * np.abs(part).max() for part in (diffusion, wind, reaction)):
            return None
        if (chart := isotropic_chart(diffusion[..., 0].real)) is None:
            return None
        drift = chart @ chart @ wind[:, 0].real / 2
        return Kernel(chart, drift, float(drift @ wind[:, 0].real / 2 + reaction[0].real))

    @cached_property
    def has_uniform_source(self) -> bool:
        """Whether a constant, or a quadratic, is a particular solution."""
        form = self.interior
        if form.equation.source.op == "constant" and (form.is_constant or not form.equation.source.value):
            return form.is_constant or self.kernel is not None
        return False

    @cached_property
    def stretch(self) -> list[float]:
        """Per axis, what to multiply a length by for the operator to look isotropic."""
        if self._scaled is None:
            return [1.0] * self.dimension
        return [float(max(np.median(self._scaled[0][k, k].real), 1e-8) ** -0.5) for k in range(self.dimension)]

    @cached_property
    def wavenumber(self) -> float:
        """Of the shortest waves that the operator carries, in stretched lengths; 0 if it carries none."""
        if self._scaled is None:
            return 0.0
        _, wind, reaction = self._scaled
        excess = -reaction.real - (np.abs(wind) ** 2).sum(axis=0) / 4
        return float(np.sqrt(max(np.sort(excess)[int(0.9 * len(excess))], 0)))

    def phase(self, widths: Sequence[float]) -> float:
        """How many radians those waves turn through along a box."""
        return self.wavenumber * max(width * stretch for width, stretch in zip(widths, self.stretch, strict=True))


def isotropic_chart(diffusion: Array) -> Array | None:
    """The symmetric map under which a 2 by 2 diffusion tensor becomes the identity, if it is positive."""
    (xx, xy), (_, yy) = diffusion.tolist()
    if not (determinant := xx * yy - xy * xy) > 1e-14 * (xx + yy) ** 2:
        return None
    if abs(xy) + abs(xx - yy) < 1e-15 * xx:
        return np.eye(2) / (1.0 if abs(xx - 1) < 1e-15 else xx**0.5)
    root = determinant**0.5
    return np.array([[yy + root, -xy], [-xy, xx + root]]) / (root * (xx + yy + 2 * root) ** 0.5)
