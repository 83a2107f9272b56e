"""Derivatives of a function of which only values can be had. It is never called outside its box."""

import itertools
import math
from collections.abc import Callable
from functools import cache

import numpy as np

from radialis.arrays import Array, Orders

Function = Callable[[Array], Array]  # takes points (axis, point)
_NODES = 7
_ROUNDING = 5e-16
_STEPS = 4.0 ** -np.arange(9, 1, -1)  # of the box, from the shortest


@cache
def _weights(order: int) -> Array:
    """Shape (node, place): a derivative at each of some nodes that are a unit apart."""
    nodes, wanted = np.arange(float(_NODES)), math.factorial(order) * np.eye(_NODES)[order]
    return np.array([np.linalg.solve(np.vander(nodes - own, increasing=True).T, wanted) for own in nodes]).T


def derivative(function: Function, points: Array, orders: Orders, low: Array, high: Array) -> Array:
    """By the longest step that agrees with every shorter one to within their rounding."""
    found, least, most = (np.full(points.shape[1], own) for own in (np.nan, -np.inf, np.inf))
    active = np.arange(points.shape[1])
    for step in _STEPS:
        values, noise = _difference(function, points[:, active], orders, low, high, step)
        agrees = (values + noise >= least[active]) & (values - noise <= most[active])
        active, values, noise = active[agrees], values[agrees], noise[agrees]
        if not len(active):
            break
        found[active] = values
        least[active], most[active] = np.fmax(least[active], values - noise), np.fmin(most[active], values + noise)
    return found


def _difference(
    function: Function, points: Array, orders: Orders, low: Array, high: Array, step: float
) -> tuple[Array, Array]:
    """With its rounding error."""
    axes = np.flatnonzero(orders)
    lengths = 2.0 ** np.floor(np.log2(step * (high - low)))[axes, None]  # so that the nodes are hardly rounded
    before, after = np.floor(np.array([points.T - low, high - points.T]).swapaxes(1, 2)[:, axes] / lengths)
    places = np.clip(np.clip(_NODES // 2, _NODES - 1 - after, before), 0, _NODES - 1).astype(int)
    total, gain, samples = 0.0, 0.0, []
    for nodes in itertools.product(range(_NODES), repeat=len(axes)):
        moved = points.copy()
        moved[axes] += (np.array(nodes)[:, None] - places) * lengths
        samples.append(function(moved))
        triples = zip(axes, nodes, places, strict=True)
        weight = math.prod(_weights(orders[axis])[node, place] for axis, node, place in triples)
        total, gain = total + weight * (samples[-1] - samples[0]), gain + np.abs(weight)
    unit = np.prod(lengths[:, 0] ** np.array(orders)[axes])
    # The function rounds its arguments too.
    reach = np.max(np.maximum(np.abs(low), np.abs(high))[axes] / lengths[:, 0]) / _NODES
    height = np.abs(samples).max(axis=0) + reach * np.ptp(samples, axis=0)
    return np.asarray(total / unit), _ROUNDING * gain * height / unit
