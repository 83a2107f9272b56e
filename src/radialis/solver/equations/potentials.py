"""Solutions of a block's principal part in the plane, from one scalar potential.

If det(L) annuls a potential, each column of L's adjugate turns it into a solution of L. For elasticity, Stokes flow and
the plate that potential is biharmonic, and r^2 log(r) gives Kelvin's solution and the Stokeslet.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from radialis.arrays import Array, Operator, Row
from radialis.network.family import Family
from radialis.network.sources import Kernel
from radialis.solver.equations.structure import Structure

_REPEATED = 1e-6  # roots this near are one, to the square of it


class Potential(NamedTuple):
    """Its solutions are functions of x + root*y, for each of `roots`. A repeated root also allows a factor x - iy."""

    block: Sequence[int]
    roots: list[complex]
    is_repeated: bool
    columns: list[Row]  # for each equation of the block: the operator that gives each component
    order: int  # of those operators, in the components that are no multipliers
    strength: complex  # det(L)'s coefficient of the highest derivative along y
    is_precise: bool  # false for roots that nearly coincide

    @property
    def kernels(self) -> list[Kernel]:
        """For each root, the logarithm that is harmonic in x + root*y."""
        return [Kernel(np.array([[1, root.real], [0, root.imag]]), np.zeros(2), 0.0) for root in self.roots]


def root_weights(roots: Sequence[complex]) -> list[complex]:
    """For two roots, the fundamental solution is the sum of Re(weight z^2 log z), with z = x + root*y."""
    every = [*roots, *np.conj(roots).tolist()]
    return [-1 / (2j * math.pi * math.prod(root - other for other in every if other != root)) for root in roots]


class HoleSeries(Family):
    """Lekhnitskii's potentials outside an ellipse, for two roots: powers of w, or with no `count` a net force.

    In z = x + root*y the outline is forward*w + backward/w, for w on the unit circle. The series is that of the
    potential's second derivative, so no lower one may be taken.
    """

    def __init__(
        self, roots: Sequence[complex], centre: Array, outlines: list[tuple[complex, complex]], count: int
    ) -> None:
        """`outlines` has forward and backward for each root."""
        self.roots, self.centre, self.outlines, self.count = roots, centre, outlines, count
        self._terms = list(zip(roots, root_weights(roots), outlines, strict=True))
        self._powers = np.arange(min(count, 1), count + 1)[:, None]
        self.finest = np.tile(self._powers[:, 0] > count - 2, 4) if count else np.zeros(1, dtype=bool)

    def rows(self, points: Array, operator: Operator) -> Array:
        (x, y), n, total = points - self.centre[:, None], self._powers, np.zeros((len(self.finest), 1))
        tables = []
        for root, _, (forward, backward) in self._terms:
            z = x + root * y
            bend = np.sqrt(1 - 4 * forward * backward / z**2)  # its cut joins the foci
            # The cuts of log(z) cancel between the roots.
            value = (2 * forward / (z * (1 + bend))) ** n if n.any() else (np.log(z) + np.log(1 + bend))[None]
            table = [value, (-n * value if n.any() else np.ones(value.shape)) / (z * bend)]
            for k in range(max(map(sum, operator)) - 3):  # from Chebyshev's equation
                table.append(((n**2 - k**2) * table[k] - (2 * k + 1) * z * table[k + 1]) / (z * bend) ** 2)
            tables.append(table)
        for orders, coefficient in operator.items():
            first, second = (
                (1 if n.any() else weight) * root ** orders[1] * table[sum(orders) - 2]
                for (root, weight, _), table in zip(self._terms, tables, strict=True)
            )
            parts = [first.real, first.imag, second.real, second.imag] if n.any() else [(first + second).real]
            total = total + coefficient * np.concatenate(parts)
        return total


def potential_of(structure: Structure, rows: Sequence[Row], block: Sequence[int]) -> Potential | None:
    """`rows` are the equations at one point. None if the block is not elliptic, not real, or of a higher order."""
    matrix, degrees, phases = [], [], []
    for i, row in zip(block, structure.principal_part(rows, block), strict=True):
        degrees.append([(structure.orders[i] or 1) - (j in structure.multipliers) for j in block])
        entries = [np.zeros(5, dtype=complex) for _ in block]  # polynomials in the slope along y over that along x
        for entry, j in zip(entries, block, strict=True):
            for (_, along_y), coefficient in row.get(j, {}).items():
                entry[along_y] = np.ravel(coefficient)[0]
        phases.append(np.ravel(entries)[np.abs(entries).argmax()])
        if not phases[-1] or np.abs(np.imag(np.array(entries) / phases[-1])).max() > 1e-13:
            return None
        matrix.append([(entry / phases[-1]).real for entry in entries])
    total = int(np.trace(degrees))
    if total > 4 or len(block) > 4:
        return None
    determinant = _padded(_determinant(matrix), total)
    roots = sorted(np.roots(determinant[::-1]), key=lambda root: -root.imag)[: total // 2]
    if len(roots) < total // 2 or not all(1e-4 < root.imag < 1e4 for root in roots) or not determinant[-1]:
        return None
    split = abs(roots[0] - roots[-1]) / roots[0].imag if len(roots) > 1 else np.inf
    columns = [
        {
            j: _operator((-1) ** (a + b) * _determinant(_minor(matrix, a, b)) / phases[a], total - degrees[a][b])
            for b, j in enumerate(block)
        }
        for a in range(len(block))
    ]
    if split < _REPEATED:
        roots = [sum(roots) / 2]
    order = total - max(structure.orders[j] for j in block)
    columns = [{j: operator for j, operator in column.items() if operator} for column in columns]
    is_precise = not _REPEATED <= split < 1e-2
    return Potential(block, list(map(complex, roots)), split < _REPEATED, columns, order, determinant[-1], is_precise)


def _minor(matrix: list[list[Array]], row: int, column: int) -> list[list[Array]]:
    return [own[:column] + own[column + 1 :] for own in matrix[:row] + matrix[row + 1 :]]


def _determinant(matrix: list[list[Array]]) -> Array:
    total = np.zeros(1) if matrix else np.ones(1)
    for column, entry in enumerate(matrix[0] if matrix else []):
        total = polynomial.polyadd(total, (-1) ** column * np.convolve(entry, _determinant(_minor(matrix, 0, column))))
    return total


def _padded(coefficients: Array, degree: int) -> Array:
    return np.append(coefficients, np.zeros(degree + 1))[: degree + 1]


def _operator(coefficients: Array, degree: int) -> Operator:
    own = np.real_if_close(_padded(coefficients, degree), 1e-300).tolist()
    return {(degree - along_y, along_y): c for along_y, c in enumerate(own) if c}
