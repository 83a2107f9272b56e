"""What the rounding of a shape's coordinates does to the answer, where they are large beside its thickness."""

import math

import numpy as np

from radialis.geometry.domain import Domain
from radialis.geometry.pieces import interior_samples

_SENSITIVITY = 2.0  # a field may go as the square of a thickness
_THINNEST = 1e-8  # of its size: no domain is thinner
_EPS = float(np.finfo(float).eps)


def shape_blur(domain: Domain, tol: float) -> float:
    """The relative error that this may cause, or 0 if it is no more than any number's rounding or far below `tol`."""
    frame = domain.frame
    low, high = frame.bounds.tolist()
    distances = [max(a, -b, 0) for a, b in zip(low, high, strict=True)]  # of the bounding box from each axis' zero
    if frame.is_turned:  # every coordinate then bears on the thickness
        distances = [max(map(abs, low + high))] * frame.dimension
    if domain.dimension > 3 or _EPS * max(distances) < _THINNEST * tol * frame.size:
        return 0.0
    widths = 2 * domain.extent[1][:, 0]
    filled = float(interior_samples(domain.pieces, 3)[1].sum()) / math.prod(widths)
    blur = _SENSITIVITY * _EPS * float((distances / widths).max()) / filled
    return blur if blur > max(1e-14, 1e-3 * tol) else 0.0
