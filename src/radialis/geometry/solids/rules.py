"""Gauss rules on triangles, with as few points as each one's size allows."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.quadrature import Sample, gauss
from radialis.geometry.solids.tools import ragged, spans


class Nodes(NamedTuple):
    """Points of a surface with two tangents. The weights apply to the cross product of these."""

    cells: Array  # the triangle or edge that each belongs to
    points: Array  # (node, 3)
    first: Array
    second: Array
    weights: Array


@cache
def _spans(degree: int, accuracy: float) -> Array:
    """The longest stretch of [-1, 1] on which 1, 2, ... Gauss points give the mean of T_degree to this accuracy.

    From the rule's error term, with the derivative at the end of the interval, where it is largest.
    """
    spans = []
    for m in range(1, degree // 2 + 1):
        derivative = math.prod((degree**2 - j * j) / (2 * j + 1) for j in range(2 * m))
        factor = math.factorial(m) ** 4 / ((2 * m + 1) * math.factorial(2 * m) ** 3)
        spans.append((accuracy / (factor * derivative)) ** (0.5 / m))
    return np.maximum.accumulate(np.array(spans))


def _extents(runs: Array, widths: Array) -> Array:
    return spans(np.abs(runs) / widths)[1]


def counts_along(runs: Array, degree: int, widths: Array, accuracy: float) -> Array:
    return 1 + np.searchsorted(_spans(degree, accuracy), 2 * _extents(runs, widths))


@cache
def _tables(most: int) -> Array:
    """Shape (4, count, node): nodes and weights for the weight function u on [0, 1], then for 1."""
    tables = np.zeros((4, most + 1, most))
    for count in range(1, most + 1):
        k = np.arange(count)
        beside = np.sqrt(k * (k + 1))[1:] / (2 * k[1:] + 1)
        nodes, vectors = np.linalg.eigh(np.diag(1 / ((2 * k + 1) * (2 * k + 3))) + np.diag(beside, -1))
        tables[:, count, :count] = (nodes + 1) / 2, vectors[0] ** 2 / 2, *gauss(count)
    return tables


def on_triangles(
    corners: Array, degree: int, widths: Array, accuracy: float, fewest: Array | int = 1, extra: int = 0
) -> Nodes:
    """A product rule that collapses at the corner opposite the shortest side, so that thin triangles get one row."""
    a, b, c = corners.swapaxes(0, 1)
    apexes = np.argmin([_extents(run, widths) for run in (c - b, a - c, b - a)], axis=0)
    a, b, c = corners.reshape(-1, 3).take(3 * np.arange(len(corners)) + (apexes + np.arange(3)[:, None]) % 3, axis=0)
    first, second = b - a, c - a
    lengthwise = counts_along(np.maximum(np.abs(first), np.abs(second)), degree, widths, accuracy)
    lengthwise = np.maximum(lengthwise + extra, fewest)
    crosswise = np.maximum(counts_along(c - b, degree, widths, accuracy) + extra, fewest)
    cells, places = ragged(lengthwise * crosswise)
    i, j = np.divmod(places, crosswise[cells])
    tables = _tables(8 * (int(lengthwise.max(initial=1)) // 8 + 1))
    flat, most = tables.reshape(4, -1), tables.shape[2]
    u, u_weights = flat[:2].take((most * lengthwise)[cells] + i, axis=1)
    v, v_weights = flat[2:].take((most * crosswise)[cells] + j, axis=1)
    a, first, second = (own.T.repeat(lengthwise * crosswise, axis=1) for own in (a, first, second))
    return Nodes(cells, (a + (u - u * v) * first + u * v * second).T, first.T, second.T, u_weights * v_weights)


def thinned(rule: Sample, count: float) -> Sample:
    """About `count` of its points. Light ones, which crowd at edges, are kept more often than their weight says."""
    if len(rule.density) <= count:
        return rule
    order = np.argsort(np.arange(len(rule.density)) * (math.sqrt(5) - 1) / 2 % 1)
    shares = np.sqrt(rule.density[order])
    shares = np.minimum(shares * count / shares.sum(), 1)
    is_kept = np.diff(np.floor(np.cumsum(shares)), prepend=0) > 0
    kept = order[is_kept]
    return Sample(
        rule.points[:, kept],
        rule.density[kept] / shares[is_kept],
        None if rule.normals is None else rule.normals[:, kept],
    )
