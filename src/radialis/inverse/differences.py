"""A sensitivity from two more solves, for a constant that changes the exponents at a corner.

Its derivative then has r^mu log(r), which no neuron holds, and the factorisation cannot give it.
"""

import numpy as np
from scipy.linalg import lstsq

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.language import graph

_POINTS_PER_NEURON = 4


def fitted_difference(
    base: Approximation, above: Approximation, below: Approximation
) -> tuple[list[Array], float, float]:
    """The weights (patch, neuron) of each of `base`'s groups that fit the networks' difference.

    Then the root mean squares of their misfit and of that difference.
    """
    zero, count = (0,) * base.frame.dimension, len(base.levels)
    jets = [graph.jet(component, zero) for component in range(count)]
    ends = [Approximation(own.patchwork, [w[:1] for w in own.weights], own.levels, own.sizes) for own in (above, below)]
    found, squares = [], np.zeros(3)
    for group, like in zip(base.patchwork.groups, base.weights, strict=True):
        found.append(np.zeros_like(like[0]))
        along = int((_POINTS_PER_NEURON * len(group.network) / count) ** (1 / len(zero))) + 2
        for number, leaf in enumerate(group.leaves):
            points, areas = leaf.piece.interior(along)
            offsets = (points - group.centres[:, [number]]) / group.stretches[:, [number]]
            rows = np.hstack([group.network.rows(offsets, {zero: np.sqrt(areas)}, j) for j in range(count)])
            first, second = (np.vstack(own.evaluate(jets, points, own.patchwork.owners(points))) for own in ends)
            values, sizes = ((first - second) * np.sqrt(areas)).ravel(), np.linalg.norm(rows, axis=1) + 1e-300
            found[-1][number] = lstsq(rows.T / sizes, values, 1e-9, lapack_driver="gelsy")[0] / sizes
            squares += [*np.linalg.norm([found[-1][number] @ rows - values, values], axis=1) ** 2, areas.sum()]
    return found, float(np.sqrt(squares[0] / squares[2])), float(np.sqrt(squares[1] / squares[2]))
