"""Finding the narrow features of formulas that samples in many dimensions would miss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.convex import Convex
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.features import markers
from radialis.language.graph import POSITION, Expr
from radialis.language.intervals import Bounds

_SAMPLES = 128
_SEEN = 0.1  # a feature is broad if two samples reach this share of its height
_FAINT = 1e-17  # of a feature's full height: its tail beyond is below rounding
_BEAM = 4  # boxes that are followed at a time
_HALVINGS, _POLE_HALVINGS = 36, 10  # of each axis; nearer to a pole, a formula's terms cancel to noise


class Peak(NamedTuple):
    point: Array  # (axis, 1)
    width: float  # as a share of the domain's

    def covers(self, other: "Peak", place: Convex) -> bool:
        """Whether points that crowd toward it will see the other too."""
        reach = 0.3 * other.width * np.median(place.halves)
        return bool(np.abs(other.point - self.point).max() <= reach and self.width <= 2 * other.width)


def hidden_peaks(formulas: Sequence[Expr], places: Sequence[Convex]) -> list[Peak]:
    """Boxes are halved again and again, toward the highest bound of each formula that marks a feature."""
    if not (suspects := _suspects(formulas)):
        return []
    dimension = len(places[0].centre)
    program, bounds = Program(suspects), Bounds(suspects, np.eye(dimension))
    samples = np.stack([place.evenly(place.fractions(_SAMPLES, 1)) for place in places], axis=1)
    seen = np.sort(np.nan_to_num([own + 0 * samples[0] for own in program(samples)], posinf=0), axis=2)[
        :, :, -2
    ].ravel()
    # Each search has a suspect and a place, and boxes of shape (axis, search, box).
    which, where = np.indices((len(suspects), len(places))).reshape(2, -1)
    centres, halves = (np.stack([getattr(places[k], name) for k in where], axis=1) for name in ("centre", "halves"))
    found: list[tuple[float, int, Peak]] = []  # with the height and the suspect
    for step in range(_HALVINGS * dimension):
        ranges = bounds(centres.reshape(dimension, -1), np.broadcast_to(halves, centres.shape).reshape(dimension, -1))
        tops, points = _own([high for _, high in ranges], which, centres.shape[1:], np.inf), centres.copy()
        for number in np.unique(where).tolist():
            own, place = where == number, places[number]
            flat = [np.broadcast_to(part, centres.shape)[:, own].reshape(dimension, -1) for part in (centres, halves)]
            tops[own] *= np.where(place.meets(*flat), 1, np.nan).reshape(own.sum(), -1)
            points[:, own] = place.nearest(flat[0]).reshape(dimension, own.sum(), -1)
        tops = np.nan_to_num(tops, nan=-1.0, posinf=np.inf)
        values = _own(program(points.reshape(dimension, -1)), which, tops.shape, 0.0)
        top, value = tops.max(axis=1), values.max(axis=1)
        is_done = (value > 0.7 * top) | (np.isinf(top) & (step >= _POLE_HALVINGS * dimension))
        for search in np.flatnonzero(is_done & (_SEEN * value > seen)):
            point = points[:, search, values[search].argmax(), None]
            peak = Peak(point, _width(suspects[which[search]], point, samples[:, where[search], :8], top[search]))
            found.append((value[search], which[search], peak))
        if not (is_live := ~is_done & (_SEEN * top > seen)).any():
            break
        best = np.lexsort((-values, -tops))[None, :, :_BEAM]
        centres, halves = np.take_along_axis(centres, best, 2)[:, is_live], halves[:, is_live]
        which, where, seen = which[is_live], where[is_live], seen[is_live]
        halves[step % dimension] /= 2
        shift = halves * (np.arange(dimension) == step % dimension)[:, None, None]
        centres = np.concatenate([centres - shift, centres + shift], axis=2)
    peaks: list[Peak] = []
    for height, suspect, peak in found:  # on a far face, the tail of a peak is highest somewhere too
        is_tail = height < _FAINT * max(own[0] for own in found if own[1] == suspect)
        peaks += [] if is_tail or any(own.covers(peak, places[0]) for own in peaks) else [peak]
    return peaks


def _width(suspect: Expr, point: Array, others: Array, bound: float) -> float:
    """The share of the way toward other points at which a feature still has half its height."""
    if np.isinf(bound):
        return 0.5**_POLE_HALVINGS
    shares = np.append(0.5 ** np.arange(_HALVINGS + 4), 0)
    (values,) = Program([suspect])(point[:, :, None] + (others - point)[:, :, None] * shares)
    return float(shares[(np.mean(values >= values[:, -1:] / 2, axis=0) >= 0.5).argmax()]) or 0.5**_HALVINGS


def _own(outputs: Sequence[Array], which: Array, shape: tuple[int, ...], instead: float) -> Array:
    """Of each search's own suspect, shape (search, box). NaN becomes `instead`."""
    every = np.array([np.broadcast_to(own, shape[0] * shape[1]) for own in outputs], dtype=float).reshape(-1, *shape)
    return np.nan_to_num(every[which, np.arange(len(which))], nan=instead, posinf=np.inf)


def _suspects(formulas: Sequence[Expr]) -> list[Expr]:
    """The markers, and the products, since factors that are each broad along one axis make a narrow bump."""
    nodes = [node for node in graph.ordered(formulas, POSITION) if node.op == "*" and node.uses == POSITION]
    factors = {argument for node in nodes for argument in node.args}
    products = [node for node in nodes if node not in factors and len(graph.leaves([node], POSITION)) > 1]
    return list(dict.fromkeys([*markers(formulas), *(graph.apply("abs", node) for node in products)]))
