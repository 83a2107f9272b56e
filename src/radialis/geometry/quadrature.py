"""Gauss rules on [0, 1], and the tables of polynomials that go with them."""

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
    """At least one node, and the weights: by Newton's method on P_n(cos a), from Tricomi's estimate of its zeros."""
    count = max(count, 1)
    angles = np.pi * (np.arange((count + 1) // 2) + 0.75) / (count + 0.5)
    angles += 1 / (8 * (count + 0.5) ** 2 * np.tan(angles))
    orders, terms = _cosine_series(count)
    for _ in range(3):
        phases = angles[:, None] * orders
        slopes = np.sin(phases) @ (terms * orders)
        angles += (steps := np.cos(phases) @ terms / slopes)
    nodes, weights = np.sin(angles / 2) ** 2, (slopes * (1 - steps / np.tan(angles))) ** -2.0
    nodes[count // 2 :] = 0.5
    return np.append(nodes[: count // 2], 1 - nodes[::-1]), np.append(weights[: count // 2], weights[::-1])


def _cosine_series(n: int) -> tuple[Array, Array]:
    """The orders and terms of P_n(cos a), the sum of g_k g_(n-k) cos((n - 2k) a) with g_k = (1/2)_k / k!."""
    factors, orders = np.cumprod([1.0, *(1 - 0.5 / k for k in range(1, n + 1))]), np.arange(n, -1, -2)
    return orders, (factors * factors[::-1])[: len(orders)] * (1 + (orders > 0))


@cache
def _from_chebyshev(count: int) -> Array:
    """Row n has the Chebyshev coefficients of the orthonormal P_n."""
    matrix = np.zeros((count, count))
    for n, row in enumerate(matrix):
        orders, terms = _cosine_series(n)
        row[orders] = terms * (2 * n + 1) ** 0.5
    return matrix


@cache
def tensor_gauss(counts: tuple[int, ...]) -> tuple[Array, Array]:
    """Nodes (axis, point) and weights on the unit box; the last axis runs fastest."""
    nodes, weights = np.empty((len(counts), *counts)), np.ones(counts)
    for axis, count in enumerate(counts):
        along = (-1,) + (1,) * (len(counts) - 1 - axis)
        nodes[axis] = gauss(count)[0].reshape(along)
        weights = weights * gauss(count)[1].reshape(along)
    return nodes.reshape(len(counts), weights.size), weights.ravel()


def chebyshev(x: Array, degree: int) -> Array:
    """Shape (degree + 1, *x.shape). T(m + k) = 2 T(m) T(k) - T(m - k) doubles the table at each step."""
    table = np.empty((degree + 1, *x.shape))
    table[0] = 1
    table[1:2] = x
    known = 1
    while known < degree:
        count = min(known, degree - known)
        new = table[known + 1 : known + count + 1]
        np.multiply(table[1 : count + 1], 2 * table[known], out=new)
        new -= table[known - count : known][::-1]
        known += count
    return table


def legendre(points: Array, count: int) -> Array:
    """The first polynomials that are orthonormal on [0, 1], shape (polynomial, point)."""
    series = _from_chebyshev(1 << int(count).bit_length())[:count, :count]  # few sizes serve all
    return series @ chebyshev(2 * points - 1, count - 1)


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
