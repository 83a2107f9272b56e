"""Values at scattered points of the plane, carried to a fine grid."""

import numpy as np
from scipy.interpolate import CloughTocher2DInterpolator, RBFInterpolator
from scipy.spatial import ConvexHull, Delaunay, QhullError

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point
from radialis.language.splines import Spline, allowed_range

_MOST_CENTRES = 1000  # of the one dense fit; a local one takes up what it leaves at the other points
_MOST_LINES = 500
_MISFIT = 1e-3  # of the values' range


def scattered_spline(points: Array, values: Array) -> tuple[Spline, Array]:
    """Also the sides of the convex hull of `points` (point, axis), as rows (a, b, c) with a*x + b*y + c <= 0 inside.

    The sides are in coordinates that run from 0 to 1 over the points.
    """
    low, spans = points.min(axis=0), np.ptp(points, axis=0)
    try:
        hull = ConvexHull((points - low) / spans)
    except QhullError:
        raise ProblemError("its points lie on one line; a table of two arguments must cover an area") from None
    # Two lengths keep their ratio; a length and a temperature have none.
    scale = spans.max() if spans.max() < 20 * spans.min() else spans
    knots = [_lines(own) for own in points.T]
    known, grid = (points - low) / scale, (np.stack(np.meshgrid(*knots, indexing="ij"), -1) - low) / scale
    few = np.random.default_rng(0).permutation(len(points))[:_MOST_CENTRES]
    try:
        fit = RBFInterpolator(known[few], values[few], kernel="cubic", degree=1)
    except np.linalg.LinAlgError:
        raise ProblemError("some of its points are too close together, beside the farthest, to be told apart") from None
    gridded = fit(grid.reshape(-1, 2)).reshape(grid.shape[:2])
    if len(few) < len(points):
        gridded += CloughTocher2DInterpolator(known, values - fit(known), fill_value=0.0)(grid)
    inside = gridded[Delaunay(known[hull.vertices]).find_simplex(grid) >= 0]
    least, most = allowed_range(values)
    slack = 1e-9 * np.ptp(values)
    # Clipped only if need be, so that a plane goes on beyond the hull.
    if inside.min(initial=least) < least - slack or inside.max(initial=most) > most + slack:
        gridded = gridded.clip(least, most)
    spline = Spline(knots, gridded)
    misses = np.abs(spline(list(points.T), (0, 0)) - values)
    if misses.max() > _MISFIT * np.ptp(values) + 1e-10 * np.abs(values).max():
        raise ProblemError(
            f"its scattered values change too quickly near {format_point(points[misses.argmax()])}; give them on a grid"
        )
    return spline, hull.equations


def _lines(coordinates: Array) -> Array:
    """A line through every point, as far as their number allows, and more in the gaps."""
    marks, span = np.unique(coordinates), np.ptp(coordinates)
    if len(marks) > _MOST_LINES:
        marks = marks[np.linspace(0, len(marks) - 1, _MOST_LINES).round().astype(int)]
    marks = marks[np.diff(marks, append=np.inf) > 1e-6 * span]
    marks[0] = coordinates.min()
    gaps = [np.linspace(a, b, int((b - a) * 100 / span) + 2)[:-1] for a, b in zip(marks, marks[1:], strict=False)]
    return np.concatenate([*gaps, marks[-1:]])
