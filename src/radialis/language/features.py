"""What a formula itself says about where it jumps, kinks or peaks."""

from collections.abc import Container, Sequence
from functools import reduce

import numpy as np

from radialis.arrays import Array
from radialis.language.compiler import Program
from radialis.language.graph import COMPLEX, FIELD, NORMAL, ONE, POSITION, ZERO, Expr, Lookup, apply, lookup, ordered
from radialis.language.intervals import Bounds, affine_forms
from radialis.language.primitives import COMPARISONS, SWITCHES

_SEEN = 0.25  # samples that reach this share of a marker's bound have seen its feature
_FAINT = 1e-17  # of a feature's full height: its tail beyond is below rounding
_STEEP_POWER = 12


def level_of(switch: Expr) -> Expr:
    """What changes sign where a switch changes branch."""
    return switch.args[0] - switch.args[1] if len(switch.args) == 2 else switch.args[0]


def steps(roots: Sequence[Expr]) -> list[Expr]:
    """The switches in `roots` that jump at known places."""
    nodes = ordered([root for root in roots if root.has_switch], POSITION)
    return [node for node in nodes if node.op in ("<", "<=", "sign") and node.uses == POSITION]


def switches(roots: Sequence[Expr]) -> list[Expr]:
    """Known formulas whose zeros are where `roots` may jump or kink."""
    found = []
    for node in ordered([root for root in roots if root.has_switch], POSITION):
        if node.op in SWITCHES:
            found.append(level_of(node))
        elif node.op == "table" and (source := node.args[0].value.source).is_grid:
            pairs = zip(node.args[1:], source.spline.breaks, strict=True)
            found += [argument - knot for argument, knots in pairs for knot in knots]
    return [level for level in dict.fromkeys(found) if level.uses & ~NORMAL == POSITION]


def switches_on_field(residual: Expr) -> list[Expr]:
    """The conditions on a field at which a formula may jump."""
    nodes = ordered([residual], FIELD) if residual.has_switch else []
    return [node.args[0] for node in nodes if node.op in ("where", "sign") and node.args[0].uses & FIELD]


def markers(roots: Sequence[Expr], uses: int = POSITION) -> list[Expr]:
    """Non-negative formulas, of what `uses` names alone, that peak wherever `roots` may have a narrow feature."""
    found = []
    for node in ordered(roots, uses):
        if not node.args:
            continue
        first, last = node.args[0], node.args[-1]
        exponent = last.value.real if node.op == "**" and last.op == "constant" else 0
        if node.op == "exp":
            found.append(apply("exp", _real_part(first)))
        elif exponent > _STEEP_POWER or (node.op == "**" and last.uses & uses):
            found.append(apply("abs", node))
        elif node.op == "tanh" and not first.uses & COMPLEX:
            found.append(apply("exp", -2 * apply("abs", first)))  # its tail, too, may hide at the side of a patch
        elif node.op in ("tanh", "erf", "erfc", "atan"):
            found.append(1 / (1 + first**2))
        elif node.op in ("sinh", "cosh"):
            found.append(apply("cosh", first))
        elif node.op == "/" or exponent < 0:
            found.append(1 / apply("abs", last if node.op == "/" else first))
        elif node.op == "table" and (bends := first.value.source.spline.bends):
            found.append(lookup(Lookup(first.value.source, bends, ()), node.args[1:]))
        elif node.op == "where":
            found += [apply("where", first, ONE, ZERO), apply("where", first, ZERO, ONE)]
        elif node.op in ("min", "max", "abs", "sign") and not first.uses & COMPLEX:
            level = level_of(node)
            found += [apply("where", apply("<", level, ZERO), *sides) for sides in ((ONE, ZERO), (ZERO, ONE))]
    return [marker for marker in dict.fromkeys(found) if marker.uses == uses]


def is_missed(sampled: Array, bound: Array, height: Array | float) -> Array:
    """Whether a marker's largest sample falls well short of its bound, and that is more than the tail of its height."""
    return (sampled < _SEEN * bound) & (bound > _FAINT * height)


def _real_part(root: Expr) -> Expr:
    """Spelt out in real arithmetic as far as possible, since only that has bounds."""
    parts: dict[Expr, tuple[Expr, Expr]] = {}
    for node in ordered([root], COMPLEX):
        pairs = [parts.get(argument, (argument, ZERO)) for argument in node.args]
        if node.op in ("+", "-", "neg"):
            parts[node] = apply(node.op, *(a for a, _ in pairs)), apply(node.op, *(b for _, b in pairs))
        elif node.op == "/" and pairs[1][1] is ZERO:
            parts[node] = pairs[0][0] / pairs[1][0], pairs[0][1] / pairs[1][0]
        elif node.op == "*":
            (a, b), (c, d) = pairs
            parts[node] = a * c - b * d, a * d + b * c
        else:
            parts[node] = apply("real", node), apply("imag", node)
    return parts[root][0] if parts else root


def _is_pole(marker: Expr, settled: Container[Expr]) -> bool:
    return marker.op == "/" and marker.args[1].args[0] not in settled


class Lookout:
    """Finds the boxes in which samples have missed a narrow feature of some formulas.

    Boxes lie along the columns of `axes`, within `whole`: a centre and half-widths, each of shape (axis, 1).
    `settled` has the switches that run inside no piece, and the radius, whose pole on the axis is harmless.
    """

    def __init__(
        self, roots: Sequence[Expr], axes: Array, whole: tuple[Array, Array], settled: Container[Expr] = ()
    ) -> None:
        self._roots, self._axes = roots, axes
        self._root_bounds: Bounds | None = None
        self._slopes_of: dict[Expr, Array] = {}
        self._levels = [level for level in switches(roots) if level not in settled]
        found = [m for m in markers(roots) if m.op != "where" or any(level not in settled for level in switches([m]))]
        if self._levels:  # two steps, each seen, can enclose a pulse that is not
            found += [apply("abs", root) for root in roots if root.uses == POSITION]
        ranges = [(np.min(low), np.max(high)) for low, high in Bounds(found, axes)(*whole)] if found else []
        # A pole is seen from afar, and a marker with little contrast marks nothing.
        self._heights = {
            marker: high for marker, (low, high) in zip(found, ranges, strict=True) if 100 * low < high < np.inf
        }
        self._poles = [
            marker
            for marker, (_, high) in zip(found, ranges, strict=True)
            if high == np.inf and _is_pole(marker, settled)
        ]
        self.has_breaks = bool(self._poles or self._levels)
        if self.has_breaks:
            self._pole_bounds, self._level_bounds = Bounds(self._poles, axes), Bounds(self._levels, axes)
        if self._heights:
            nodes = ordered(self._heights, POSITION)
            self._choices = [node for node in nodes if node.op in COMPARISONS and level_of(node) in settled]
            self._sample, self._bound = Program([*self._heights, *self._choices]), Bounds(list(self._heights), axes)

    def __bool__(self) -> bool:
        return bool(self._heights)

    def missed(self, centres: Array, halves: Array, points: Array) -> Array:
        """The axes, shape (axis, box), along which a box hides a feature from its `points` (axis, box, sample)."""
        missed = np.zeros(centres.shape, dtype=bool)
        if not self:
            return missed
        halves = halves * (1 - 1e-9)  # a switch that lies on a side is not inside
        sampled = self._sample(points)
        # A box may reach across a settled switch, but what it holds does not.
        choices = zip(self._choices, sampled[len(self._heights) :], strict=True)
        known = {choice: (own.all(axis=-1), own.any(axis=-1)) for choice, own in choices}
        pairs = zip(sampled, self._bound(centres, halves, known), strict=False)
        for (marker, height), (values, (_, bound)) in zip(self._heights.items(), pairs, strict=True):
            hidden = is_missed(np.fmax.reduce(values, axis=-1), bound, height)
            if hidden.any():
                if marker not in self._slopes_of:
                    self._slopes_of[marker] = self._slopes(marker)[:, None]
                change = self._slopes_of[marker] * halves
                missed |= hidden & (change > 0.2 * change.max(axis=0))
        return missed

    def missed_poles(self, centres: Array, halves: Array, points: Array) -> Array:
        """The same for the peak that a pole makes in a box that it lies just off."""
        is_hidden = np.zeros(centres.shape[1], dtype=bool)
        if self._poles:
            for values, (_, bound) in zip(
                Program(self._poles)(points), self._pole_bounds(centres, halves), strict=True
            ):
                is_hidden |= is_missed(np.fmax.reduce(values, axis=-1), bound, 0.0) & (bound < np.inf)
        return is_hidden & (halves > 0.5 * halves.max(axis=0))

    def has_poles(self, centres: Array, halves: Array) -> Array:
        """Whether each box may hold, or just miss, a point where a formula is infinite."""
        ranges = self._pole_bounds(centres, 1.02 * halves) if self._poles else []
        return reduce(np.logical_or, [high == np.inf for _, high in ranges], np.zeros(centres.shape[1], dtype=bool))

    def has_switches(self, centres: Array, halves: Array) -> Array:
        ranges = self._level_bounds(centres, (1 - 1e-9) * halves) if self._levels else []
        return reduce(
            np.logical_or, [(low < 0) & (high > 0) for low, high in ranges], np.zeros(centres.shape[1], dtype=bool)
        )

    def spread(self, centres: Array, halves: Array) -> list[Array]:
        """How much each formula can vary in each box."""
        self._root_bounds = self._root_bounds or Bounds(self._roots, self._axes)
        with np.errstate(invalid="ignore"):
            widths = [high - low + np.zeros(centres.shape[1]) for low, high in self._root_bounds(centres, halves)]
        return [np.where(np.isnan(width), np.inf, width) for width in widths]

    def _slopes(self, marker: Expr) -> Array:
        """How strongly a marker depends on each axis, from the affine formulas that it is built on."""
        nodes = ordered([marker], None)
        forms = affine_forms(nodes, len(self._axes))
        bases = [forms[a][:-1] for node in nodes if node not in forms for a in node.args if a in forms and a.uses]
        slopes = [np.abs(base @ self._axes) / (np.abs(base).max() or 1) for base in bases]
        return np.max(slopes, axis=0) if slopes else np.ones(len(self._axes))
