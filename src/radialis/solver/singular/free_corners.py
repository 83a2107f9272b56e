"""Where two free edges of a plate meet, their conditions leave a point force open. One more row makes it zero.

The row is the equilibrium of a tiny sector: the shear through its arc, and the twisting moments at the arc's ends.
"""

import cmath
from functools import reduce

import numpy as np
from numpy.polynomial import polynomial

from radialis.arrays import Array, Operator
from radialis.geometry.corners import Corner
from radialis.geometry.faces import as_pairs
from radialis.geometry.quadrature import gauss
from radialis.language import graph
from radialis.language.calculus import derivative
from radialis.language.graph import ZERO, Expr
from radialis.problem.equations import Equation
from radialis.solver.equations.forms import Form
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.linear import LinearProblem

_RADIUS = 1e-6  # of the patch's size
_NODES = 24


class FreeCorner:
    """`form` has the shear along `normal`, then the twisting moment on each edge."""

    def __init__(self, linear: LinearProblem, corner: Corner, component: int, shears: list[Array]) -> None:
        """`shears` has each edge's condition on the shear, as a polynomial in d/dt over d/dn."""
        self.corner, self.component, self._linear = corner, component, linear
        inside = corner.point + corner.direction * cmath.rect(100 * linear.frame.precision, corner.angle / 2)
        operator, twists = linear.interior.operator(as_pairs(np.array([inside])), None, component), []
        for normal, shear in zip(_normals(corner), shears, strict=True):
            symbol = _along(operator, normal, 4)
            across = symbol[:4] * [1, 0.75, 0.5, 0.25]
            twists.append(self._formula((shear * symbol[0] / shear[0] - across)[1:], normal))
        fluxes = self._formula(across, normal), self._formula(symbol[1:] * [0.25, 0.5, 0.75, 1], normal)
        axes = zip(self._user(normal), self._user(1j * normal), strict=True)
        radial = sum(((fluxes[0] * n + fluxes[1] * t) * graph.normal(k) for k, (n, t) in enumerate(axes)), ZERO)
        self._has_twist = [twist is not ZERO for twist in twists]
        formulas = [linear.point_sources.shifted(own) for own in (radial, *twists) if own is not ZERO]
        self.form = Form([Equation(own, "equations", "") for own in formulas], linear.domain)
        self.strength = abs(symbol[0])

    def _user(self, direction: complex) -> list[float]:
        return self._linear.frame.vectors_to_user(as_pairs(np.array(direction))).tolist()

    def _formula(self, coefficients: Array, normal: complex) -> Expr:
        def towards(formula: Expr, direction: complex) -> Expr:
            return sum((own * derivative(formula, axis) for axis, own in enumerate(self._user(direction))), ZERO)

        field, order = graph.jet(self.component, (0, 0), self._linear.problem.is_complex), len(coefficients) - 1
        terms = [reduce(towards, [normal] * (order - k) + [1j * normal] * k, field) for k in range(order + 1)]
        return sum((c * term for c, term in zip(coefficients.tolist(), terms, strict=True)), ZERO)

    def rule(self, size: float) -> tuple[Sites, Array]:
        """Points, and the weights (equation, point) that sum the force. Two radii cancel the edges' own loads."""
        nodes, lengths = gauss(_NODES)
        outward = self.corner.direction * np.exp(1j * self.corner.angle * np.append(nodes, [0, 1]))
        radii, weights = _RADIUS * size * np.array([[1], [2]]), np.zeros((3, 2, _NODES + 2))
        weights[0, :, :_NODES], weights[1, :, -2], weights[2, :, -1] = radii * self.corner.angle * lengths, -1, 1
        sites = Sites(as_pairs((self.corner.point + radii * outward).ravel()), as_pairs(np.tile(outward, 2)))
        return sites, (weights * [[2], [-1]]).reshape(3, -1)[[True, *self._has_twist]] * size**2 / self.strength


def free_corners(linear: LinearProblem, corner: Corner) -> list[FreeCorner]:
    """One for each plate whose shear is given on both edges."""
    found = []
    for component in (j for j, order in enumerate(linear.structure.orders) if order == 4):
        shears = []
        for face, normal, turn in zip((corner.leaving, corner.arriving), _normals(corner), (1j, -1j), strict=True):
            point = corner.point + 10 * linear.frame.precision * turn * normal
            rows = (
                wall.rows(Sites(as_pairs(np.array([point])), as_pairs(np.array([normal]))))
                if (wall := linear.walls[face])
                else []
            )
            symbols = [_along(row.get(component, {}), normal, 3) for row in rows]
            shears += [own for own in symbols if abs(own[0]) > 1e-9 * np.abs(own).max()][:1]
        if len(shears) == 2 and abs(corner.angle - np.pi) > 1e-9:
            found.append(FreeCorner(linear, corner, component, shears))
    return found


def _normals(corner: Corner) -> tuple[complex, complex]:
    return -1j * corner.direction, 1j * corner.direction * cmath.rect(1, corner.angle)


def _along(operator: Operator, normal: complex, order: int) -> Array:
    """The terms of one order, as a polynomial in the derivative along the tangent over that along the normal."""
    axes, total = [(normal.real, -normal.imag), (normal.imag, normal.real)], np.zeros(order + 1)
    for (i, j), coefficient in operator.items():
        if i + j == order:
            term = np.convolve(polynomial.polypow(axes[0], i), polynomial.polypow(axes[1], j))
            total = total + np.ravel(coefficient)[0] * np.append(term, np.zeros(order))[: order + 1]
    return total
