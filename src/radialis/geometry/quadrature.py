"""Gauss rules on [0, 1], and the Legendre tables that go with them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array


class Sample(NamedTuple):
    """Points with what belongs to them."""

    points: Array  # (axis, ...)
    density: Array  # length or area per unit of the reference box
    normals: Array | None  # outward, on a face


@cache
def gauss(count: int) -> tuple[Array, Array]:
    """Nodes and weights, from the eigenvectors of the Jacobi matrix (Golub and Welsch)."""
    k = np.arange(1, count)
    nodes, vectors = np.linalg.eigh(np.diag(k / np.sqrt(4.0 * k * k - 1), -1))
    weights = vectors[0] ** 2
    return 0.5 + (nodes - nodes[::-1]) / 4, (weights + weights[::-1]) / 2


@cache
def tensor_gauss(counts: tuple[int, ...]) -> tuple[Array, Array]:
    """Nodes (axis, point) and weights on the unit box; the last axis runs fastest."""
    nodes, weights = np.empty((len(counts), *counts)), np.ones(counts)
    for axis, count in enumerate(counts):
        along = (-1,) + (1,) * (len(counts) - 1 - axis)
        nodes[axis] = gauss(count)[0].reshape(along)
        weights = weights * gauss(count)[1].reshape(along)
    return nodes.reshape(len(counts), weights.size), weights.ravel()


def legendre(points: Array, count: int) -> Array:
    """The first polynomials that are orthonormal on [0, 1], shape (polynomial, point)."""
    return (np.polynomial.legendre.legvander(2 * points - 1, count - 1) * np.sqrt(2 * np.arange(count) + 1)).T


@cache
def to_legendre(count: int) -> Array:
    """The matrix that takes values at the Gauss nodes to Legendre coefficients."""
    nodes, weights = gauss(count)
    return legendre(nodes, count) * weights


def spectrum(values: Array, count: int, dimension: int) -> Array:
    """Legendre coefficients (box, degree, ..., degree) of values (box, node) on a tensor Gauss grid."""
    coefficients = values.reshape(len(values), *(count,) * dimension)
    order = (0, dimension, *range(1, dimension))
    for _ in range(dimension):
        coefficients = (coefficients @ to_legendre(count).T).transpose(order)
    return coefficients
