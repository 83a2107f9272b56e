"""The field that the training of a nonlinear problem starts from."""

from collections.abc import Sequence

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, located
from radialis.language import tensors
from radialis.language.compiler import Program
from radialis.optimize.loop import iterate
from radialis.optimize.marquardt import LevenbergMarquardt
from radialis.optimize.objectives import FunctionSquares
from radialis.problem.statement import Problem
from radialis.solver.equations.residuals import Rows, real_parts


def first_guess(problem: Problem, rows: Sequence[Rows], points: Array) -> Array:
    """Shape (real component, point): [guess] where it is given, else the constants that suit the boundary best."""
    parts = 1 + problem.is_complex
    values = _levels(rows, problem.component_count * parts)[:, None] + np.zeros(points.shape[1])
    for name, guess in problem.guess.items():
        with located(f"[guess] {name}", problem.keys["guess"].get(name)):
            jets, formulas = tensors.components(problem.fields[name]), tensors.components(guess)
            if len(formulas) not in (1, len(jets)):
                raise ProblemError(f"this must be {tensors.describe(problem.fields[name])} in the coordinates alone")
            for jet, formula in zip(jets, formulas * len(jets), strict=False):
                for part, found in enumerate(Program(real_parts(formula, problem.is_complex))(points)):
                    if not (np.isrealobj(found) and np.isfinite(found).all()):
                        raise ProblemError("it is not a finite real number everywhere in the domain")
                    values[parts * jet.value.component + part] = found
    return values


def _levels(rows: Sequence[Rows], count: int) -> Array:
    """A component that no condition holds stays at 1."""
    walls = [own for own in rows if not own.is_interior]

    def linearised(levels: Array) -> tuple[Array, Array]:
        residuals, jacobians = [np.zeros(0)], [np.zeros((0, count))]
        for own in walls:
            jets = {
                site: {
                    jet: np.full(site.points.shape[1], 0.0 if any(jet.orders) else levels[jet.component])
                    for jet in site.jets
                }
                for site in own.sites
            }
            values, terms = own.linearised(jets)
            jacobian = np.zeros((len(values), count))
            for _, coefficients, is_summed in terms:
                for jet in (jet for jet in coefficients if not any(jet.orders)):
                    jacobian[:, jet.component] += np.sum(coefficients[jet]) if is_summed else coefficients[jet]
            residuals.append(values)
            jacobians.append(jacobian)
        return np.concatenate(residuals), np.concatenate(jacobians)

    squares = FunctionSquares(lambda levels: linearised(levels)[0], lambda levels: linearised(levels)[1], (count,))
    return iterate(LevenbergMarquardt(), squares, np.ones(count), 40)
