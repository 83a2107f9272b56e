"""Where a function of one variable is zero."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError

_GRID = np.linspace(0, 1, 65)
_SCAN = _GRID + 0.2937 * _GRID * (1 - _GRID)  # uneven, so that no fast wave looks like a slow one
_BUSY = 8  # crests and troughs in a scan, above which it may have missed some
_CROWD = np.outer([-1, 1], 0.25 ** np.arange(4, 22)).ravel()
_ZOOMS = 11  # each narrows the bracket at least 32 times, so these reach rounding


def zeros(
    function: Callable[[Array], Array],
    start: float,
    end: float,
    slack: float = 0.0,
    is_strict: bool = False,
    rescans: int = 3,
) -> list[float]:
    """The points between `start` and `end` where the function changes sign or touches zero.

    Values within `slack` count as zero, and a stretch of them has no zero of its own. Waves that are too
    fine for the last scan are taken for rounding, or refused if it `is_strict`.
    """
    grid = start + (end - start) * _SCAN
    values = function(grid)
    size = np.abs(values)
    clear = np.flatnonzero(size > slack)
    changes = np.flatnonzero(np.diff(values[clear] > 0))
    if not len(changes) and (not len(clear) or size.min() > 0.5 * size.max()):
        return []
    with np.errstate(invalid="ignore"):
        steps = np.diff(values)
    is_busy = np.count_nonzero(np.diff(steps[np.abs(steps) > 2 * slack] > 0)) > _BUSY
    if is_busy and rescans:
        return [t for a, b in pairwise(grid[::8]) for t in zeros(function, a, b, slack, is_strict, rescans - 1)]
    if is_busy and is_strict:
        raise ProblemError("a condition swings too fast along the boundary; the limit is about 1,000 waves on an edge")
    found = [_crossing(function, grid[clear[k]], grid[clear[k + 1]]) for k in changes]
    # A dip that comes nearer to zero than it is deep may hide two crossings, or a touch.
    before, after = np.concatenate([size[1:2], size[:-1]]), np.concatenate([size[1:], size[-2:-1]])
    is_dip = (size <= before) & (size < after + (_GRID == 1)) & (2 * size < before + after - size)
    for k in np.flatnonzero(is_dip).tolist():
        left, right = max(k - 1, 0), min(k + 1, len(grid) - 1)
        if min(size[left], size[right]) <= slack or values[left] * values[right] < 0:
            continue
        place, least = _lowest(function, np.sign(values[left]), grid[left], grid[right])
        if least < -slack:
            if values[k] * values[left] >= -(slack * size[left]):
                found += [_crossing(function, grid[left], place), _crossing(function, place, grid[right])]
        elif least <= slack:
            found.append(place)
    return sorted(found)


def _crossing(function: Callable[[Array], Array], start: float, end: float) -> float:
    secant = 0.5
    for _ in range(_ZOOMS):
        # Points that crowd toward the secant's zero close in at once where the function is smooth.
        grid = start + (end - start) * np.sort(np.concatenate([_GRID, np.clip(secant + _CROWD, 0, 1)]))
        values = function(grid)
        k = int(np.argmax(np.sign(values) != np.sign(values[0])))
        if values[k] == 0 or k == 0:
            return float(grid[k] if values[k] == 0 else end)
        start, end, secant = grid[k - 1], grid[k], np.nan_to_num(values[k - 1] / (values[k - 1] - values[k]))
        if abs(end - start) <= 4e-16 * abs(end):
            break
    return float(end)


def _lowest(function: Callable[[Array], Array], sign: float, start: float, end: float) -> tuple[float, float]:
    for _ in range(_ZOOMS):
        grid = start + (end - start) * _GRID
        values = sign * function(grid)
        k = int(np.argmin(values))
        start, end = grid[max(k - 1, 0)], grid[min(k + 1, len(grid) - 1)]
    return float(grid[k]), float(values[k])
