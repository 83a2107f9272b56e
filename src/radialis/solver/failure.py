"""When to give up, and what to say then."""

import math

import numpy as np

from radialis.approximation.quantities import Quantity
from radialis.arrays import Array
from radialis.errors import format_point
from radialis.geometry.faces import Seam
from radialis.solver.estimate import Estimate
from radialis.solver.tiling.patches import PATCH_LIMIT, Tiling

_ROUNDS = 60
_PATIENCE = 10  # rounds in which the error must halve
_MANY = 300  # patches, from which the trend of the error is trusted


class Progress:
    """Watches whether refining pays."""

    def __init__(self) -> None:
        self._shortfalls: list[float] = []  # each round's least error so far, over the tolerance
        self._counts: list[float] = []  # of patches; in a solid, of as many as take that share of their limit
        self._shifts = self._hopeless_rounds = 0
        self._was_whole = False

    def may_shift_level(self) -> bool:
        self._shifts += 1
        return self._shifts <= 3

    def record(self, tiling: Tiling, shortfall: float) -> str:
        """Returns the reason to stop, if there is one."""
        shortfalls, count = self._shortfalls, PATCH_LIMIT * tiling.bulk
        if len(tiling.patches) > 1 and self._was_whole:  # a first cut loses digits, which take rounds to win back
            del shortfalls[:], self._counts[:]
        self._was_whole = len(tiling.patches) == 1
        shortfalls.append(min([max(shortfall, 1.0), *(shortfalls[-1:] or [1e300])]))
        self._counts.append(count)
        self._hopeless_rounds = self._hopeless_rounds + 1 if self._is_hopeless() else 0  # one setback proves little
        if count >= PATCH_LIMIT:
            return f"it needs more than {PATCH_LIMIT:,} patches, which is the limit"
        if len(shortfalls) >= _ROUNDS or self._hopeless_rounds > (count < PATCH_LIMIT / 5):
            return "refining lowers it too slowly"
        if len(shortfalls) > _PATIENCE and not shortfalls[-1] <= 0.5 * shortfalls[-1 - _PATIENCE]:
            return "refining no longer lowers it"
        return ""

    def _is_hopeless(self) -> bool:
        """Whether twice the best recent rate would still take more patches than the limit."""
        count, shortfall = self._counts[-1], self._shortfalls[-1]
        earlier = [pair for pair in zip(self._counts, self._shortfalls, strict=True) if 4 <= count / pair[0] <= 30]
        if count < _MANY or not earlier:
            return False
        rate = max(math.log(old / shortfall) / math.log(count / fewer) for fewer, old in earlier)
        return shortfall > (PATCH_LIMIT / count) ** (2 * rate + 0.5)


def explain(
    tiling: Tiling, estimate: Estimate, excess: Array, failing: dict[str, Quantity], reason: str, tol: float
) -> str:
    """Which error is too large, where it comes from, and the likely cause."""
    problem, frame, domain = tiling.linear.problem, tiling.linear.frame, tiling.linear.domain
    worst = int(np.nan_to_num(excess).argmax())
    patch = estimate.system.patches[worst]
    name, error = list(problem.fields)[estimate.errors.argmax()], estimate.error
    if error <= tol and failing:
        name = max(failing, key=lambda key: failing[key].error)
        error = failing[name].error
    points, squares = estimate.residual_map(worst)
    is_narrow = min(patch.widths) < 1e-6 * frame.size
    touches_wall = not all(isinstance(label, Seam) for label in patch.piece.labels)
    if error <= tol:
        return "a resonance could not be ruled out: the problem is at one, or very near it"
    if domain.dimension == 3 and max(domain.defect, domain.area_defect * (name in failing)) > 0.3 * tol:
        flaw = format_point(frame.to_user(np.array(domain.flaws[0].place)))
        cause = (
            f"Curved faces graze each other near {flaw}, where the shape is known only that well; overlap or part them"
        )
    elif name in failing and failing[name].taking_error > 0.5 * error * failing[name].scale:
        cause = "The formula is singular where it is taken, so the number may have no limit"
    elif name in failing and error > 0.3:
        cause = "It cannot be told from zero, so it has no relative error; report a number that is not zero"
    elif estimate.residuals[worst] < 30 * estimate.roundings[worst] and not is_narrow:
        cause = "Rounding sets the floor; ask for a looser tol"
    elif tiling.obstacle:
        cause = "The solution is too rough, or couples too many coordinates; ask for a looser tol"
    elif is_narrow:
        cause = "The solution or its data are singular there" + ", or conditions clash" * touches_wall
    else:
        cause = "The data jump or vary too fast there, or the problem is ill-posed"
    place = format_point(frame.to_user(points[:, squares.argmax()]))
    return (
        f"tol = {tol:g} was not met: the error of {name} is about {error:.1e}, "
        f"and {tiling.obstacle or reason or 'no patch can be improved'}. Most of it comes from near {place}. {cause}."
    )
