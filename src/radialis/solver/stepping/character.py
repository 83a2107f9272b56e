"""What the equations do to small ripples. Long implicit steps damp them all, even those that should last or grow."""

import numpy as np

from radialis.arrays import Array
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.joining.batches import as_loads, as_vectors
from radialis.solver.joining.constraints import Constrained
from radialis.solver.joining.shifted import times_mass
from radialis.solver.modes.arnoldi import Krylov

_DIRECTIONS = 25


def rings(linear: LinearProblem) -> bool:
    """Whether fine ripples may last, as they do in waves and in transport without diffusion."""
    orders = {sum(jet.orders) for _, jet in linear.interior.terms if not jet.rate}
    return bool(linear.rates) and (2 in linear.rates or linear.dtype is complex or not orders & {2, 4, 6})


def growth_rate(linear: LinearProblem) -> float:
    """The fastest rate at which the terms without a derivative in space could make a ripple grow."""
    form, zero, count = linear.interior, (0,) * linear.dimension, linear.structure.count
    rate = max(jet.rate for _, jet in form.terms)
    if not rate or not any(jet.orders == zero and not jet.rate for _, jet in form.terms):
        return 0.0
    points = linear.probes
    reaction, mass = (
        np.array(
            [[row.get(j, {}).get(zero, 0.0) + np.zeros(points.shape[1]) for j in range(count)] for row in rows]
        ).transpose(2, 0, 1)
        for rows in (form.rows(Sites(points), own) for own in (0, rate))
    )
    is_known = np.isfinite(reaction + mass).all(axis=(1, 2))
    rates = np.linalg.eigvals(-np.linalg.pinv(mass[is_known], 1e-300) @ reaction[is_known]).astype(complex)
    return float(np.max((rates ** (1 / rate)).real - 1e-9 * np.abs(rates) ** (1 / rate), initial=0.0))


def measured_growth(constrained: Constrained) -> float:
    """The rate of the fastest growing mode, by Arnoldi's method. The system's shift must lie above it."""
    system = constrained.system
    shift, zeros = system.linear.interior.moment.shift, system.data().loads

    def product(vectors: Array) -> Array:
        return as_vectors(constrained.solve(times_mass(system, 1, as_loads(vectors, zeros))).loads) * shift

    size = sum(own.size for own in zeros)
    krylov = Krylov(product, size, 1, system.linear.dtype)
    for _ in range(min(_DIRECTIONS, size - 1)):
        krylov.grow()
    factors = krylov.ritz()[0]  # shift / (shift - rate)
    return float(np.max(shift * (1 - 1 / factors[np.abs(factors) > 0.2]).real, initial=0.0))
