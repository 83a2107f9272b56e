"""From what a reader found to a shape."""

import numpy as np

from radialis.errors import ProblemError, printable
from radialis.geometry.curves import Ellipse
from radialis.geometry.drawings.contours import Drawing
from radialis.geometry.drawings.joining import joined
from radialis.geometry.drawings.limits import LENGTH_LIMIT, check_edges, check_numbers
from radialis.geometry.drawings.mending import mended
from radialis.geometry.drawings.naming import named_edges
from radialis.geometry.drawings.nesting import oriented_loops
from radialis.geometry.drawings.rounding import rounding_of
from radialis.geometry.drawings.strokes import monotone
from radialis.geometry.faces import Edge, bounding_boxes, precision
from radialis.geometry.shapes import Shape, moved

_EXACT = 1e-7  # of the drawing's size


def assembled(drawing: Drawing, scale: float) -> Shape:
    edges = monotone([stroke for own in drawing.contours for stroke in own.strokes])
    _check_any(edges, drawing)
    check_edges(len(edges))
    low, high = bounding_boxes([edges]).reshape(2, 2)
    size, slack = float((high - low).max()), precision(low, high)
    check_numbers(scale * float(np.abs([low, high]).max()))
    if min(size, scale * size) < 1 / LENGTH_LIMIT:
        raise ProblemError(f"it is smaller than {1 / LENGTH_LIMIT:g}, which is the limit")
    exact = _EXACT * size + 10 * slack
    rounding = max(rounding_of(drawing.contours, size), exact)
    strokes = joined(mended(drawing.contours, rounding), exact, rounding)
    _check_any(strokes, drawing)
    loops = oriented_loops(monotone(_on_shared_ellipses(strokes, slack)), slack, rounding)
    shape = Shape(2, named_edges(loops, rounding))
    return shape if scale == 1 else moved(shape, scale, 0)


def _check_any(edges: list[Edge], drawing: Drawing) -> None:
    if not edges:
        left_out = printable(", ".join(sorted(drawing.left_out)[:10]))
        raise ProblemError("the drawing is empty: it has no outline" + f"; left out are {left_out}" * bool(left_out))


def _on_shared_ellipses(strokes: list[Edge], slack: float) -> list[Edge]:
    """A hole that is drawn as several arcs gets one curve, by which the solver knows that it is round."""
    shared: dict[tuple[int, ...], Ellipse] = {}
    found = []
    for stroke in strokes:
        if isinstance(curve := stroke.curve, Ellipse):
            parts = (part for z in (curve.centre, curve.first, curve.second) for part in (z.real, z.imag))
            stroke = stroke._replace(curve=shared.setdefault(tuple(round(10 * part / slack) for part in parts), curve))
        found.append(stroke)
    return found
