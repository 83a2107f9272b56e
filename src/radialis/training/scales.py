"""Taking the units out of the rows, so that one penalty suits problems of any size and material.

On the unit square, laplace(u) and u keep the factor 1, and the loss is the paper's.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from radialis.solver.equations.residuals import Term
from radialis.training.loss import Evaluation

_WAVENUMBER = 5.0  # of a field that one network can hold, per length of the domain

Sizes = dict[int, tuple[int, float]]  # for each field: its highest derivative, and its largest term


def row_scales(start: Evaluation, fields: Sequence[int], length: float) -> list[float]:
    """One over the size of each Rows' operator. `fields` has the number of each component's field."""
    blocks = [_term_sizes(terms, fields, length) for _, terms in start.blocks]
    inside = [sizes for rows, sizes in zip(start.loss.rows, blocks, strict=True) if rows.is_interior and sizes]
    # A field that leads no equation, as a pressure does, gets the unit that balances it with the one that leads.
    units = dict.fromkeys(map(_leader, inside), 1.0)
    for sizes in inside:
        for field, (_, size) in sizes.items():
            units.setdefault(field, sizes[_leader(sizes)][1] / size)
    scales = []
    for rows, sizes in zip(start.loss.rows, blocks, strict=True):
        size = sizes[_leader(sizes)][1] * units.get(_leader(sizes), 1.0) if sizes else 1.0
        scales.append((_WAVENUMBER**2 if rows.is_interior else 1.0) / size)
    return scales


def _leader(sizes: Sizes) -> int:
    return max(sizes, key=sizes.__getitem__)


def _term_sizes(terms: Sequence[Term], fields: Sequence[int], length: float) -> Sizes:
    sizes: Sizes = defaultdict(lambda: (0, 0.0))
    for _, coefficients, is_summed in terms:
        for (component, orders, _), coefficient in coefficients.items():
            typical = np.sum(np.abs(coefficient)) if is_summed else np.mean(np.square(coefficient)) ** 0.5
            if typical:
                order, size = sizes[fields[component]]
                own = float(typical) * (_WAVENUMBER / length) ** sum(orders)
                sizes[fields[component]] = max(order, sum(orders)), max(size, own)
    return dict(sizes)
