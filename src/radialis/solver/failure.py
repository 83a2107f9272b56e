"""When to give up, and what to say then."""

import numpy as np

from radialis.approximation.quantities import Quantity
from radialis.arrays import Array
from radialis.errors import format_point
from radialis.geometry.faces import Seam
from radialis.solver.estimate import Estimate
from radialis.solver.patches import PATCH_LIMIT, Tiling

_ROUNDS = 60
_PATIENCE = 10  # rounds in which the error must halve
_GROWTH = 30  # the factor on the patches, once there are many, for which the error must fall tenfold


class Progress:
    """Watches whether refining pays."""

    def __init__(self) -> None:
        self._shortfalls: list[float] = []  # each round's least error so far, over the tolerance
        self._counts: list[int] = []
        self._shifts = 0
        self.reason_to_stop = ""

    def may_shift_level(self) -> bool:
        self._shifts += 1
        return self._shifts <= 3

    def record(self, tiling: Tiling, shortfall: float) -> None:
        shortfalls, count = self._shortfalls, len(tiling.patches)
        shortfalls.append(min([shortfall, *shortfalls[-1:]]))
        self._counts.append(count)
        earlier = [old for old, size in zip(shortfalls, self._counts, strict=True) if 50 < size <= count / _GROWTH]
        if count >= PATCH_LIMIT:
            self.reason_to_stop = f"it needs more than {PATCH_LIMIT:,} patches, which is the limit"
        elif len(shortfalls) >= _ROUNDS or (earlier and shortfalls[-1] > 0.1 * earlier[-1]):
            self.reason_to_stop = "refining lowers it too slowly"
        elif len(shortfalls) > _PATIENCE and not shortfalls[-1] <= 0.5 * shortfalls[-1 - _PATIENCE]:
            self.reason_to_stop = "refining no longer lowers it"


def explain(
    tiling: Tiling, estimate: Estimate, excess: Array, failing: dict[str, Quantity], reason: str, tol: float
) -> str:
    """Which error is too large, where it comes from, and the likely cause."""
    problem, frame = tiling.linear.problem, tiling.linear.frame
    worst = int(np.nan_to_num(excess).argmax())
    patch = estimate.system.patches[worst]
    name, error = next(iter(problem.fields)), estimate.error
    if error <= tol and failing:
        name = max(failing, key=lambda key: failing[key].error)
        error = failing[name].error
    is_narrow = min(patch.widths) < 1e-6 * frame.size
    touches_wall = not all(isinstance(label, Seam) for label in patch.piece.labels)
    if error <= tol:
        return "a resonance could not be ruled out: the problem is at one, or very near it"
    if name in failing and failing[name].taking_error > 0.5 * error * failing[name].scale:
        cause = "The formula is singular where it is taken, so the number may have no limit"
    elif name in failing and error > 0.3:
        cause = "It cannot be told from zero, so it has no relative error; report a number that is not zero"
    elif estimate.residuals[worst] < 30 * estimate.roundings[worst] and not is_narrow:
        cause = "Rounding sets the floor; ask for a looser tol"
    elif is_narrow:
        cause = "The solution or its data are singular there" + ", or conditions clash" * touches_wall
    else:
        cause = "The data jump or vary too fast there, or the problem is ill-posed"
    place = format_point(frame.to_user((np.array(patch.piece.low) + patch.piece.high) / 2))
    return (
        f"tol = {tol:g} was not met: the error of {name} is about {error:.1e}, "
        f"and {reason or 'no patch can be improved'}. Most of it comes from near {place}. {cause}."
    )
