"""Repairs to whole contours: closing them, and dropping guides and copies."""

import numpy as np
from scipy.spatial import KDTree

from radialis.geometry.contacts import near_pairs, parameter_on
from radialis.geometry.curves import Line
from radialis.geometry.drawings.contours import Contour, may_be_guide
from radialis.geometry.drawings.strokes import dragged, line, monotone
from radialis.geometry.faces import Edge, as_pairs, bounding_boxes


def mended(contours: list[Contour], rounding: float) -> list[Contour]:
    open_ones = [own for own in contours if not own.is_closed]
    closed, kept = [own for own in contours if own.is_closed], []
    for own, meets in zip(open_ones, _meetings(open_ones, rounding), strict=True):
        if own.is_filled and not any(meets):
            strokes = own.strokes + line(own.strokes[-1].end, own.strokes[0].start)
            closed.append(own._replace(strokes=strokes, is_closed=True))
        elif all(meets) or not may_be_guide(own) or abs(own.strokes[-1].end - own.strokes[0].start) <= rounding:
            kept.append(own)
    return _without_copies([_unfolded(own, rounding) for own in closed], rounding) + _without_copies(kept, rounding)


def _meetings(contours: list[Contour], rounding: float) -> list[list[bool]]:
    """For both ends of each contour, whether an end of another is there."""
    ends = as_pairs(np.array([(own.strokes[0].start, own.strokes[-1].end) for own in contours]).ravel()).T
    if not len(ends):
        return []
    distances, nearest = KDTree(ends).query(ends, k=3)
    return (
        ((distances <= rounding) & (nearest // 2 != np.arange(len(ends))[:, None] // 2)).any(1).reshape(-1, 2).tolist()
    )


def _unfolded(own: Contour, rounding: float) -> Contour:
    """Relative steps add up their rounding. If they overshoot the start, the closing line doubles back."""
    if len(own.strokes) < 3:
        return own
    first, (*others, last, closing) = own.strokes[0], own.strokes
    run = closing.end - closing.start
    if not isinstance(closing.curve, Line) or abs(run) > 3 * rounding:
        return own
    if min((last.heading(last.t1) / run).real, (first.heading(first.t0) / run).real) * abs(run) > -0.2:
        return own
    return own._replace(strokes=others + dragged(last, last.start, first.start))


def _without_copies(contours: list[Contour], rounding: float) -> list[Contour]:
    """An outline that is drawn twice would otherwise cancel itself."""
    if len(contours) < 2:
        return contours
    outlines = [monotone(own.strokes) for own in contours]
    boxes = bounding_boxes(outlines).T
    is_speck = (boxes[:, 2:] - boxes[:, :2]).max(axis=1) < 4 * rounding  # its neighbours would pass for copies
    tree, kept, copies = KDTree(boxes), [], set()
    for k in np.lexsort(boxes.T).tolist():
        if k not in copies:
            near = [k] if is_speck[k] else tree.query_ball_point(boxes[k], rounding, p=np.inf)
            twins = [j for j in near if j == k or _same_outline(outlines[j], outlines[k], rounding)]
            copies.update(twins)
            kept.append(contours[k]._replace(titles=frozenset().union(*(contours[j].titles for j in twins))))
    return kept


def _same_outline(first: list[Edge], second: list[Edge], rounding: float) -> bool:
    for own, other in ((first, second), (second, first)):
        covered = {i for i, j in near_pairs(own, other, rounding) if runs_along(own[i], [other[j]], rounding, [0.5])}
        if len(covered) < len(own):
            return False
    return True


def runs_along(stroke: Edge, edges: list[Edge], slack: float, fractions: list[float]) -> bool:
    points = (complex(stroke.curve.at(stroke.t0 + (stroke.t1 - stroke.t0) * fraction)) for fraction in fractions)
    return all(any(parameter_on(edge, point, slack) is not None for edge in edges) for point in points)
