"""How far apart two points of a drawing may be and still be meant as one."""

import numpy as np

from radialis.geometry.drawings.contours import Contour

_LEAST = 1e-5  # of the drawing's size: six significant digits
MOST = 1e-3
_WITNESSES = 3  # numbers that must use the last decimal, since one or two may just as well be a gap


def rounding_of(contours: list[Contour], size: float) -> float:
    points = np.array([point for own in contours for point in own.written])
    numbers = np.unique(np.abs([points.real, points.imag]))
    zoom = max(own.zoom for own in contours)
    # An arc's end adds up the rounding of its centre, its radius and its angle in degrees.
    units = 3 + size / zoom / 200
    fitting = []
    for decimals in range(9):
        scaled = numbers * 10.0**decimals
        fitting.append(np.count_nonzero(np.abs(scaled - np.round(scaled)) <= 1e-14 * scaled.max()))
    used = np.flatnonzero(np.diff(fitting, prepend=0) >= _WITNESSES)
    miss = units * zoom * 10.0 ** -used[-1] if len(used) and 3 * fitting[-1] >= len(numbers) else 0.0
    return float(max(miss if miss <= MOST * size else 0.0, _LEAST * size))  # coarser digits are a design's own
