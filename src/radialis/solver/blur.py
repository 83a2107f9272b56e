"""What the rounding of a shape's coordinates does to the answer, where they are large beside its thickness."""

import math

import numpy as np

from radialis.errors import ConvergenceError
from radialis.geometry.domain import Domain
from radialis.results.solution import Solution

_SENSITIVITY = 2.0  # a field may go as the square of a thickness
_THINNEST = 1e-8  # of its size: no domain is thinner
_EPS = float(np.finfo(float).eps)


def shape_blur(domain: Domain, tol: float) -> float:
    """The relative error that this may cause, or 0 if it is no more than any number's rounding or far below `tol`."""
    frame = domain.frame
    distances = np.maximum(np.maximum(frame.low, -frame.high), 0)  # of the bounding box from each axis' zero
    if frame.is_turned:  # every coordinate then bears on the thickness
        distances = np.full(frame.dimension, np.abs([frame.low, frame.high]).max())
    if domain.dimension > 3 or _EPS * distances.max() < _THINNEST * tol * frame.size:
        return 0.0
    widths = 2 * domain.extent[1][:, 0]
    filled = sum(float(piece.interior(3)[1].sum()) for piece in domain.pieces) / math.prod(widths)
    blur = _SENSITIVITY * _EPS * float((distances / widths).max()) / filled
    return blur if blur > max(1e-14, 1e-3 * tol) else 0.0


def blurred(solution: Solution, blur: float, tol: float) -> Solution:
    """With that error added to its own. Raises ConvergenceError if they then miss `tol`."""
    solution.tol, solution.errors = tol, {name: error + blur for name, error in solution.errors.items()}
    if any(tol < error < math.inf for error in solution.errors.values()):
        raise ConvergenceError(
            f"tol = {tol:g} was not met: the domain lies so far from the origin, for its thickness, that the rounding "
            f"of its coordinates changes the answer by up to {blur:.1e}. Move it nearer, or ask for a looser tol.",
            solution,
        )
    return solution
