"""The right sides whose solutions are the fields' derivatives with respect to the unknowns.

They are differences of the residuals of two forward problems with nudged values, both taken on the fields at hand.
That covers all that the solver derives from the numbers, such as the fluxes on seams and a point source's own field.
"""

from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.inverse.forward import Forward
from radialis.inverse.variables import Variables
from radialis.language.graph import Expr
from radialis.problem.expansion import Expansion
from radialis.problem.statement import Problem
from radialis.solver.equations.forms import Form
from radialis.solver.equations.iterates import NetworkIterate, Sites
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.fitting.seams import Source
from radialis.solver.singular.free_corners import free_corners


class Twin(NamedTuple):
    """A forward problem for other values. `forms` has its own in the place of each of the first problem's."""

    forms: dict[Form, Form]
    known: list[Expr]
    expansions: dict[str, Expansion]


class Sensitivities:
    """For the patches and the fields that `forward` has now."""

    def __init__(self, problem: Problem, variables: Variables, values: Array, forward: Forward) -> None:
        self._problem, self._variables, self._values, self._forward = problem, variables, values, forward
        self._twins: dict[bytes, Twin] = {}
        self.renew()

    def renew(self) -> None:
        found = self._forward.estimate.approximation
        self._unchanged: tuple[Any, Any, Array] = None, None, np.zeros(0)
        weights = [own[:1] for own in found.weights]
        self._fields = NetworkIterate(Approximation(found.patchwork, weights, found.levels, found.sizes))

    def source(self, direction: Array, length: float, is_affine: bool) -> tuple[Source, list[Expr]]:
        """For a unit change along `direction`: the right side, and the change of the point sources' own fields."""
        ends = [self._values + length * direction, self._values - length * direction * (not is_affine)]
        twins, span = [self._twin(values, side) for side, values in enumerate(ends)], length * (2 - is_affine)

        def source(form: Form, sites: Sites) -> Array:
            if not self._reaches(form, twins[0]):
                return np.zeros((len(form.equations), sites.points.shape[1]))
            above, below = (
                self._residuals(twin, values, form, sites) for twin, values in zip(twins, ends, strict=True)
            )
            return np.nan_to_num(below - above, posinf=0, neginf=0) / span

        return source, [(above - below) / span for above, below in zip(twins[0].known, twins[1].known, strict=True)]

    def suits_rings(self, source: Source, length: float) -> bool:
        """A ring holds an even source only. It has too few inner points for its residual to show any other."""
        form = self._forward.linear.interior
        for patch in self._forward.rings:
            sites = Sites(patch.piece.interior(4)[0])
            values, residuals = source(form, sites), form.residuals_of(self._fields, sites)
            uneven, rounding = (np.abs(own - own[:, :1]).max() for own in (values, residuals))
            if uneven > 1e-7 * np.abs(values).max() + 30 * rounding / abs(length):
                return False
        return True

    def _twin(self, values: Array, side: int) -> Twin:
        """One problem serves for all modes of the functions, unless a point source has frozen their values."""
        variables, forward = self._variables, self._forward
        fixed = values if forward.linear.known else values[list(variables.constants.values())]
        key = fixed.tobytes() + bytes([side])
        if key not in self._twins:
            expansions = variables.expansions(values)
            other = LinearProblem(self._problem.with_unknowns(variables.formulas(values, expansions)), None)
            forms = dict(zip(_forms(forward.linear), _forms(other), strict=True))
            for corner in (corner for corner in forward.tiling.corners if corner.free):
                pairs = zip(corner.free, free_corners(other, corner.corner), strict=True)
                forms |= {own.form: twin.form for own, twin in pairs}
            self._twins[key] = Twin(forms, other.known, expansions)
        return self._twins[key]

    @staticmethod
    def _reaches(form: Form, twin: Twin) -> bool:
        """Whether the unknowns appear in a form. Equal formulas are one node."""
        return any(
            a.residual is not b.residual for a, b in zip(form.equations, twin.forms[form].equations, strict=True)
        )

    def _residuals(self, twin: Twin, values: Array, form: Form, sites: Sites) -> Array:
        if np.array_equal(values, self._values):  # every affine entry asks for these in turn
            if self._unchanged[0] is not sites or self._unchanged[1] is not form:
                self._unchanged = sites, form, form.residuals_of(self._fields, sites)
            return self._unchanged[2]
        for name, expansion in twin.expansions.items():
            expansion.set(values[self._variables.entries(name)])
        return twin.forms[form].residuals_of(self._fields, sites)


def _forms(linear: LinearProblem) -> list[Form]:
    return [*linear.forms, *linear.contacts, linear.joints]
