"""Reaching a root in stages: the first guess's residual is taken away a share at a time.

From a body at rest, that raises the loads and the boundary values together, and so a flow's Reynolds number.
"""

from radialis.errors import ConvergenceError
from radialis.results.solution import Solution
from radialis.solver.adapt import Refinement
from radialis.solver.equations.forms import NoRootError
from radialis.solver.equations.linear import LinearProblem

_STAGE_TOL = 3e-2
_STAGES = 120


def continued(linear: LinearProblem, tol: float) -> Solution:
    refinement, root = Refinement(linear, tol), linear.interior.iterate
    newton, reached, stride, cause = refinement.newton, 0.0, 0.25, "it takes too many stages"
    assert newton is not None
    for _ in range(_STAGES):
        aim = min(reached + stride, 1.0)
        linear.move_to(root, 1 - aim)
        newton.restart(1 - aim, is_patient=False)
        try:
            refinement.follow(max(tol, _STAGE_TOL))
            if aim == 1:
                newton.restart(0.0, is_patient=True)
                return refinement.run()
        except NoRootError as error:
            stride, cause = (aim - reached) * (0.4 if reached else 0.1), str(error)
            if stride < max(2e-3 * min(reached, 1 - reached + 0.1), 1e-12):
                break
        else:
            root, reached, stride = linear.interior.iterate, aim, stride * (3 if newton.steps <= 2 else 1.3)
    raise ConvergenceError(
        f"Newton's method found no root. Continuation from the first guess got {100 * reached:.3g}% of the way; "
        f"beyond that, {cause}. The problem may have no solution, or need a better [guess]."
    )
