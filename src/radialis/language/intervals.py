"""Bounds of real expressions over boxes, by interval arithmetic."""

import itertools
import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.language.graph import COMPLEX, POSITION, Expr, ordered
from radialis.language.primitives import PRIMITIVES

Range = tuple[Any, Any]
_ANYTHING: Range = (-np.inf, np.inf)
_MOST_ANGLES = 3
_RISING = {"exp", "sinh", "tanh", "atan", "erf", "sign", "real", "conj", "min", "max", "+", "and", "or"}
_ON_POSITIVES = {"log", "log10", "sqrt", "expint"}


def affine_forms(nodes: Sequence[Expr], dimension: int) -> dict[Expr, Array]:
    """For each node that is affine in the coordinates: its slopes, then its value at the origin."""
    forms: dict[Expr, Array] = {}
    units = np.eye(dimension + 1)
    for node in nodes:
        if node.uses & ~POSITION:
            continue
        if node.op == "constant":
            forms[node] = node.value * units[-1]
        elif node.op == "coordinate":
            forms[node] = units[node.value]
        elif node.args and all(argument in forms for argument in node.args):
            first, last = node.args[0], node.args[-1]
            if node.op in ("+", "-", "neg"):
                forms[node] = PRIMITIVES[node.op](*(forms[argument] for argument in node.args))
            elif node.op in ("*", "/") and last.op == "constant" and last.value:
                forms[node] = PRIMITIVES[node.op](forms[first], last.value)
            elif node.op == "*" and first.op == "constant":
                forms[node] = first.value * forms[last]
    return forms


class Bounds:
    """Bounds expressions over boxes that lie along the columns of `axes`.

    Affine subexpressions are bounded exactly, so a thin box along a turned layer stays thin.
    """

    def __init__(self, outputs: Sequence[Expr], axes: Array) -> None:
        nodes = ordered(outputs)
        forms = affine_forms(nodes, len(axes))
        self._outputs = outputs
        self._steps = [node for node in nodes if node not in forms]
        needed = {*outputs, *(argument for node in self._steps for argument in node.args)}
        self._constants = {node: (node.value, node.value) for node in nodes if node.op == "constant"}
        self._affine = [node for node in forms if node in needed and node.op != "constant"]
        self._forms = np.array([forms[node] for node in self._affine]).reshape(-1, len(axes) + 1)
        self._slopes = np.abs(self._forms[:, :-1] @ axes)
        self._angles = [node for node in self._steps if node.op == "atan2"][:_MOST_ANGLES]

    def __call__(self, centres: Array, halves: Array, known: Mapping[Expr, Range] = {}) -> list[Range]:
        """`centres` and the half-widths `halves` have shape (axis, box). `known` has the ranges of other leaves."""
        middle, spread = self._forms[:, :-1] @ centres + self._forms[:, -1:], self._slopes @ halves
        ranges: dict[Expr, Range] = {**self._constants, **known}
        ranges |= zip(self._affine, zip(middle - spread, middle + spread, strict=True), strict=True)
        if not self._angles:
            return self._propagated(ranges, {})
        # Across its branch cut an angle takes none of the values between, so each side is bounded apart.
        choices = itertools.product((-1, 1), repeat=len(self._angles))
        found = [self._propagated(dict(ranges), dict(zip(self._angles, own, strict=True))) for own in choices]
        return [
            (reduce(np.minimum, (low for low, _ in own)), reduce(np.maximum, (high for _, high in own)))
            for own in zip(*found, strict=True)
        ]

    def _propagated(self, ranges: dict[Expr, Range], sides: Mapping[Expr, int]) -> list[Range]:
        with np.errstate(all="ignore"):
            for node in self._steps:
                if node in ranges:
                    continue
                if node.op == "atan2":
                    ranges[node] = _angle(ranges[node.args[0]], ranges[node.args[1]], sides.get(node, 0))
                elif node.uses & COMPLEX or any(argument.uses & COMPLEX for argument in node.args):
                    ranges[node] = _ANYTHING
                elif node.op == "parameter":
                    ranges[node] = (node.value.default,) * 2
                elif not node.args:
                    ranges[node] = (-1.0, 1.0) if node.op in ("normal", "region") else _ANYTHING
                else:
                    ranges[node] = _step(node, *(ranges[argument] for argument in node.args))
        return [ranges[node] for node in self._outputs]


def _hull(first: Any, second: Any) -> Range:
    return np.fmin(first, second), np.fmax(first, second)


def _size(a: Range) -> Range:
    return np.maximum(np.maximum(a[0], -a[1]), 0.0), np.maximum(-a[0], a[1])


def _product(a: Range, b: Range) -> Range:
    if a[0] is a[1] or b[0] is b[1]:
        return _hull(a[0] * b[0], a[1] * b[1])
    (low, high), (other_low, other_high) = _hull(a[0] * b[0], a[0] * b[1]), _hull(a[1] * b[0], a[1] * b[1])
    return np.fmin(low, other_low), np.fmax(high, other_high)


def _reciprocal(a: Range) -> Range:
    apart = (a[0] > 0) | (a[1] < 0)
    return np.where(apart, np.divide(1, a[1]), -np.inf), np.where(apart, np.divide(1, a[0]), np.inf)


def _power(base: Range, exponent: Range) -> Range:
    if np.ndim(exponent[0]) or exponent[0] != exponent[1]:
        low, high = _product(exponent, (np.log(np.maximum(base[0], 0.0)), np.log(base[1])))
        is_signed = base[0] < 0  # a whole exponent allows that
        return np.where(is_signed, -np.inf, np.exp(low)), np.where(is_signed, np.inf, np.exp(high))
    order = abs(exponent[0])
    if order % 2 == 0:
        base = _size(base)
    elif order % 1:
        base = np.maximum(base[0], 0.0), np.maximum(base[1], 0.0)
    result = np.asarray(base[0]) ** order, np.asarray(base[1]) ** order
    return result if exponent[0] > 0 else _reciprocal(result)


def _cosine(low: Any, high: Any) -> Range:
    least, most = _hull(np.cos(low), np.cos(high))
    first, last = low / math.tau, high / math.tau
    has_crest, has_trough = np.floor(last) >= first, np.floor(last - 0.5) >= first - 0.5
    return np.where(has_trough, -1.0, least), np.where(has_crest, 1.0, most)


def _angle(y: Range, x: Range, side: int) -> Range:
    """Of atan2. A box across the branch cut is taken on one `side` of it, or on both for 0."""
    is_cut = (x[0] < 0) & (y[0] <= 0) & (y[1] >= 0)
    ends = [np.where(is_cut, side * np.maximum(side * own, 1e-300), own) for own in y]
    corners = np.array(np.broadcast_arrays(*(np.arctan2(own, other) for own in ends for other in x)))
    is_any = np.isnan(corners).any(axis=0) | (is_cut & (not side))
    return np.where(is_any, -math.pi, corners.min(axis=0)), np.where(is_any, math.pi, corners.max(axis=0))


def _step(node: Expr, *ranges: Range) -> Range:
    op, function, a, b = node.op, PRIMITIVES[node.op], ranges[0], ranges[-1]
    if op in _RISING:
        return function(*(low for low, _ in ranges)), function(*(high for _, high in ranges))
    match op:
        case "*":
            return _power(a, (2, 2)) if node.args[0] is node.args[1] else _product(a, b)
        case "-":
            return a[0] - b[1], a[1] - b[0]
        case "/":
            return _product(a, _reciprocal(b))
        case "**":
            return _power(a, b)
        case "neg" | "erfc" | "not":
            return function(a[1]), function(a[0])
        case "abs" | "cosh":
            return function(_size(a)[0]), function(_size(a)[1])
        case "cos" | "sin":
            shift = math.pi / 2 * (op == "sin")
            return _cosine(a[0] - shift, a[1] - shift)
        case "<" | "<=":
            return function(a[1], b[0]), function(a[0], b[1])
        case "==":
            return np.False_, np.False_  # equality holds on no area
        case "where":
            low, high = np.minimum(ranges[1][0], b[0]), np.maximum(ranges[1][1], b[1])
            return tuple(np.where(a[0], ranges[1][k], np.where(a[1], both, b[k])) for k, both in enumerate((low, high)))
        case "asin" | "acos":
            return _hull(function(np.clip(a[0], -1, 1)), function(np.clip(a[1], -1, 1)))
        case "table":
            ends = np.array(np.broadcast_arrays(*(end for own in ranges[1:] for end in own)), dtype=float)
            flat, lookup = ends.reshape(len(ends), -1), node.args[0].value
            lows, highs = np.fmax(flat[::2], -np.inf), np.fmin(flat[1::2], np.inf)
            return tuple(end.reshape(ends.shape[1:]) for end in lookup.function.bounds(lows, highs, lookup.orders))
        case "tan":
            is_whole = np.floor(a[0] / math.pi + 0.5) == np.floor(a[1] / math.pi + 0.5)
            return np.where(is_whole, np.tan(a[0]), -np.inf), np.where(is_whole, np.tan(a[1]), np.inf)
        case "besselj" if node.args[0].op == "constant" and (a[0] >= 0 or a[0] % 1 == 0):
            middle, reach = function(a[0], (b[0] + b[1]) / 2), (b[1] - b[0]) / 2  # no slope is above 1 ...
            reach = np.where((0 < a[0] < 1) & (b[0] < 1), np.inf, reach)  # ... but near 0 for these orders
            return np.fmax(middle - reach, -1.0), np.fmin(middle + reach, 1.0)
        case "besselk" if node.args[0].op == "constant":
            return function(a[0], b[1]), function(a[0], np.maximum(b[0], 0.0))
        case "besseli" if node.args[0].op == "constant" and (a[0] >= 0 or a[0] % 1 == 0):
            low, high = b if a[0] % 2 == 1 else _size(b)  # odd orders rise throughout
            return function(a[0], low), function(a[0], high)
    if op in _ON_POSITIVES:
        return _hull(function(np.maximum(a[0], 0.0)), function(np.maximum(a[1], 0.0)))
    return _ANYTHING
