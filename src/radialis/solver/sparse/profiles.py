"""The linear and quadratic forms on which a problem's formulas depend. Its solution is likely to depend on them too."""

from collections.abc import Sequence

import numpy as np

from radialis.arrays import Array
from radialis.geometry.convex import Convex
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.graph import COMPLEX, POSITION, Expr
from radialis.network.sparse import Profile

_MOST = 16
_SHARP = 8.0  # half the range of an exponent, from which its polynomials would need a high degree


def find_profiles(formulas: Sequence[Expr], body: Convex) -> list[tuple[Profile, Array]]:
    """Each with the points (axis, 2) where it is least and largest. The first is the distance from the middle."""
    arguments, exponents = _arguments(formulas)
    middle = Profile(0.0, np.zeros(len(body.centre)), np.eye(len(body.centre)))
    flat = _widest([middle, *_coefficients(arguments + exponents, body)], body, 2)
    real = _widest(_coefficients([own for own in exponents if not own.uses & COMPLEX], body), body, 1, is_scaled=True)
    gaussians = [_fitted(form, body, is_flat=False) for form in real]
    sharp = [own for own in gaussians if own[0].sharpness > _SHARP]
    return [_fitted(form, body, is_flat=True) for form in flat] + sharp[: _MOST // 2]


def _widest(forms: list[Profile], body: Convex, fewest_axes: int, is_scaled: bool = False) -> list[Profile]:
    """Different ones, those along the most axes first. Multiples of one differ only if it `is_scaled`."""
    found: dict[bytes, tuple[int, Profile]] = {}
    for form in forms:
        entries = body.halves * np.column_stack([form.slope, form.curvature * body.halves.T])
        if (axes := int(entries.any(axis=1).sum())) >= fewest_axes:
            unit = 1.0 if is_scaled else entries[entries != 0][0]
            found.setdefault((np.round(entries / unit, 8) + 0.0).tobytes(), (-axes, form))
    return [form for _, form in sorted(found.values(), key=lambda own: own[0])[:_MOST]]


def _arguments(formulas: Sequence[Expr]) -> tuple[list[Expr], list[Expr]]:
    """The polynomials of degree 1 or 2 that something else is done to, and the exponents of products of exp."""
    degrees: dict[Expr, float] = {}
    exponents: dict[Expr, Expr] = {}
    found = []
    for node in graph.ordered(formulas, POSITION):
        own = [degrees.get(argument, np.inf if argument.uses & ~COMPLEX else 0) for argument in node.args]
        degrees[node] = _degree(node, own)
        if degrees[node] > 2 and node.op not in ("+", "-"):
            found += [argument for argument, degree in zip(node.args, own, strict=True) if 1 <= degree <= 2]
        if node.op == "exp" and own[0] <= 2:
            exponents[node] = node.args[0]
        elif node.op == "*" and (parts := [exponents[argument] for argument in node.args if argument in exponents]):
            exponents[node] = sum(parts, graph.ZERO)
    factors = {argument for node in exponents for argument in node.args}
    whole = (own for node, own in exponents.items() if node not in factors)
    return list(dict.fromkeys(found)), list(dict.fromkeys(whole))


def _degree(node: Expr, degrees: list[float]) -> float:
    if node.op == "coordinate":
        return 1
    if node.op in ("+", "-", "neg"):
        return max(degrees)
    if node.op == "*" or (node.op == "/" and not degrees[1]):
        return sum(degrees)
    return 2 * degrees[0] if node.op == "**" and node.args[1] is graph.constant(2) else np.inf


def _coefficients(polynomials: Sequence[Expr], body: Convex) -> list[Profile]:
    """About the middle, without their levels. Differences are exact for a quadratic."""
    halves, found = body.halves[:, 0], []
    steps = np.diag(halves)
    points = body.centre[:, :, None] + steps[:, :, None] + np.hstack([steps, -steps, 0 * steps[:, :1]])[:, None]
    for both in Program(polynomials)(points) if polynomials else ():
        for values in (np.real(both), np.imag(both)):
            ahead, middle, alone = values[:, : len(halves)], values[0, len(halves)], values[:, -1]
            bends = ahead - alone - alone[:, None] + middle
            slopes = alone - middle - np.diag(bends) / 2
            bends, slopes = (own * (np.abs(own) > 1e-13 * np.abs(values).max()) for own in (bends, slopes))
            found.append(Profile(0.0, slopes / halves, (bends + bends.T) / 2 / np.outer(halves, halves)))
    return found


def _fitted(form: Profile, body: Convex, is_flat: bool) -> tuple[Profile, Array]:
    """Scaled to run from -1 to 1, whose ends are found by projected steps along the gradient."""
    samples = body.crowded(body.fractions(256, 0))
    values = form.at(samples - body.centre)[0]
    ends = samples[:, [values.argmin(), values.argmax()]]
    step = 1 / (np.linalg.norm(form.curvature, 2) + 0.1 * np.abs(form.slope).max() / body.halves.max())
    for _ in range(100):
        ends = body.nearest(ends + step * form.at(ends - body.centre)[1] * [-1, 1])
    low, high = form.at(ends - body.centre)[0]
    scale = 2 / (high - low)
    return Profile(-1 - scale * low, scale * form.slope, scale * form.curvature, 0.0 if is_flat else 1 / scale), ends
