"""The fields of a point source in space."""

import math
from collections.abc import Sequence

import numpy as np

from radialis.arrays import Array, Row
from radialis.errors import ProblemError
from radialis.language.calculus import jet_of
from radialis.language.graph import ZERO, Expr, Jet, apply
from radialis.network.lattice import lattice_indices
from radialis.solver.equations.forms import split_operator

_REFUSAL = "in three dimensions, a point source needs one elliptic equation of second order, or isotropic ones"


def spherical_wave(square: Expr, rate: complex) -> Expr:
    """What the Laplacian plus `rate` takes to a point source, for the squared distance from it."""
    radius = apply("sqrt", square)
    is_wave = isinstance(rate, float) and rate >= 0
    wave = apply("cos", rate**0.5 * radius) if is_wave else apply("exp", -((-rate) ** 0.5) * radius)
    return wave / radius / (-4 * math.pi)


def scalar_field(row: Row, component: int, offsets: Sequence[Expr], rate: complex) -> Expr:
    """`rate` is the coefficient of the field itself over that of its second derivative along z."""
    tensor, last = np.array(split_operator(row[component], 3)[0]), row[component].get((0, 0, 2), 0.0)
    if np.abs(tensor.imag).max() > 1e-14 * np.abs(tensor).max() or not np.linalg.eigvalsh(tensor.real)[0] > 0:
        raise ProblemError(_REFUSAL)
    tensor = tensor.real / tensor.real[2, 2]
    metric = np.linalg.inv(tensor).tolist()
    square = sum(
        (c * a * b for own, a in zip(metric, offsets, strict=True) for c, b in zip(own, offsets, strict=True)), ZERO
    )
    return spherical_wave(square, rate) / (last * float(np.linalg.det(tensor)) ** 0.5)


def isotropic_fields(rows: Sequence[Row], block: Sequence[int], source: int, offsets: Sequence[Expr]) -> list[Expr]:
    """For each of the block's components: an operator on -r/(8 pi), which the Laplacian takes twice to a point source.

    The operator's symbol is |k|^4 times the inverse of the equations' own, and must be a polynomial.
    """
    waves = np.random.default_rng(0).normal(size=(80, 3))
    symbols = np.array([[_symbol(rows[i], j, waves) for j in block] for i in block]).transpose(2, 0, 1)
    try:
        responses = np.linalg.inv(symbols)[:, :, block.index(source)] * (waves**2).sum(axis=1)[:, None] ** 2
    except np.linalg.LinAlgError:
        raise ProblemError(_REFUSAL) from None
    powers = lattice_indices(3, 4, False)[0].T
    monomials = (waves[:, None] ** powers).prod(axis=2)
    weights = np.linalg.lstsq(monomials, responses)[0]
    if (np.abs(monomials @ weights - responses).max(axis=0) > 1e-9 * np.abs(responses).max(axis=0)).any():
        raise ProblemError(_REFUSAL)
    potential = apply("sqrt", sum((own**2 for own in offsets), ZERO)) / (-8 * math.pi)
    return [
        sum(
            (
                c.item() * jet_of([potential], Jet(0, tuple(orders.tolist())))
                for c, orders in zip(own, powers, strict=True)
                if abs(c) > 1e-10 * np.abs(own).max()
            ),
            ZERO,
        )
        for own in weights.T
    ]


def _symbol(row: Row, component: int, waves: Array) -> Array:
    return sum((c * (waves**orders).prod(axis=1) for orders, c in row.get(component, {}).items()), np.zeros(len(waves)))
