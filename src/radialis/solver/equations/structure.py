"""Which equation governs which component, and what neighbouring patches must therefore share."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from radialis.arrays import Row
from radialis.errors import ProblemError, at_place
from radialis.geometry.faces import Seam
from radialis.language import tensors
from radialis.language.calculus import derivative
from radialis.language.graph import Jet
from radialis.problem.conditions import Conditions
from radialis.problem.equations import Equation
from radialis.problem.statement import Problem

_ABSENT = -1


class Channel(NamedTuple):
    """One shared trace: derivative number `level` of a component, across the seam.

    The flux that answers it has derivative number `answer`. A carried trace has none, and passes one way:
    along `direction`, or with the wind if that is 0. The flux of a mixed one is another field.
    """

    component: int
    level: int = 0
    answer: int = 1
    is_carried: bool = False
    is_mixed: bool = False
    direction: int = 0


class Structure:
    """`equations[j]` governs component j, and has its derivatives up to `orders[j]`.

    A multiplier, such as a pressure, has no trace of its own and acts through the fluxes of other components.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem, self.count = problem, problem.component_count
        self.fields = {
            name: [jet.value.component for jet in tensors.components(field)] for name, field in problem.fields.items()
        }
        self.names = [name + f"[{k}]" * (len(own) > 1) for name, own in self.fields.items() for k in range(len(own))]
        table = np.array([self._orders_in(equation) for equation in problem.equations])
        for component in (table.max(axis=0) == _ABSENT).nonzero()[0]:
            raise ProblemError(f"equations: the solution is not unique, because none has {self.names[component]}")
        rows = list(range(self.count)) if self._is_in_order(table) else self._matching(table)
        self.equations, self._table = [problem.equations[row] for row in rows], table[rows]
        self.orders: list[int] = [max(order, 0) for order in self._table.diagonal().tolist()]
        elliptic = [i for i, order in enumerate(self.orders) if order > 1]
        self.multipliers = [j for j, order in enumerate(self.orders) if not order and any(self._table[elliptic, j] > 0)]
        self.channels = self._line_channels() if problem.domain.dimension == 1 else self._plane_channels()
        if not self.channels:
            raise self._refusal(0, "it has no derivative of the field, so it is not a differential equation")
        self.is_plain = self.count == 1 and self.channels == [Channel(0)]  # one equation of second order
        self._check_counts()

    def is_principal(self, jet: Jet, further: int = 0) -> bool:
        """Whether a term, after `further` derivatives, would be a source on a seam if the fluxes did not match."""
        return sum(jet.orders) + further >= max(self.orders[jet.component], 1)

    @cached_property
    def blocks(self) -> list[list[int]]:
        """The elliptic components, grouped where their highest derivatives act on each other."""
        orders = np.array(self.orders)
        elliptic = [j for j, order in enumerate(self.orders) if order > 1 or j in self.multipliers]
        is_tied = (self._table >= np.maximum(orders, 1)) & (orders[:, None] == np.where(orders, orders, 2))
        blocks: list[list[int]] = []
        for j in elliptic:
            near = [block for block in blocks if is_tied[j, block].any() or is_tied[block, j].any()]
            blocks = [block for block in blocks if block not in near] + [sorted(sum(near, [j]))]
        return blocks

    def principal_part(self, rows: Sequence[Row], block: Sequence[int]) -> list[Row]:
        """Of a block's equations: the terms that outgrow all others on a small scale. A pressure counts as a slope."""
        tops = [self.orders[i] or 1 for i in block]
        return [self.terms_of_order(rows[i], block, top) for i, top in zip(block, tops, strict=True)]

    def terms_of_order(self, row: Row, block: Sequence[int], order: int) -> Row:
        return {
            j: {orders: c for orders, c in operator.items() if sum(orders) + (j in self.multipliers) == order}
            for j, operator in row.items()
            if j in block
        }

    def conditions(self, entry: Conditions) -> Sequence[Equation]:
        """An entry's equations. An axis has one for each channel: every second derivative of the symmetry."""
        if not is_axis(entry):
            return entry.equations
        found = []
        for channel in self.channels:
            residual = entry.equations[channel.component].residual
            for _ in range(2 * channel.level):
                residual = derivative(residual, 0)
            found.append(Equation(residual, entry.key, ""))
        return found

    def _orders_in(self, equation: Equation) -> list[int]:
        orders = [_ABSENT] * self.count
        for jet in equation.coefficients:
            orders[jet.component] = max(orders[jet.component], sum(jet.orders))
        return orders

    def _is_in_order(self, table: np.ndarray) -> bool:
        """Whether each equation has its own component's second derivatives, but for one such as a flow's divergence."""
        if self.count == 1:
            return True
        governed = [{jet.component for jet in own.coefficients if 2 in jet.orders} for own in self._problem.equations]
        others = [j for j, own in enumerate(governed) if own != {j}]
        return len(others) <= 1 and table.max() == 2 and all(max(*table[j], *table[:, j]) < 2 for j in others)

    def _matching(self, table: np.ndarray) -> list[int]:
        """The equation of each component. High orders come first, and the user's own order breaks ties."""
        from scipy.optimize import linear_sum_assignment  # slow to import, and most problems do without

        # A gradient or a divergence among fields with no second derivatives governs none of them.
        slopes = (table == 1) & (table.max(axis=0) == 1)
        is_shared = (slopes.sum(axis=0) > 1) | (slopes.sum(axis=1, keepdims=True) > 1) | ~slopes
        merits = 10.0 * table * (table > 1) + (table == 1) * np.where(is_shared, 0.1, 1) + 0.5 * (table == 0)
        if self._problem.domain.dimension == 1:
            merits = np.where(table == 1, 5.0, merits)
        for row, equation in enumerate(self._problem.equations):
            for jet in equation.coefficients:
                merits[row, jet.component] += 0.01 * (max(jet.orders) == table[row, jet.component] > 1)
        rows, columns = np.indices(table.shape)
        return linear_sum_assignment(merits.T - 1e-3 * ((rows - columns) / self.count) ** 2, maximize=True)[1].tolist()

    def _refusal(self, component: int, cause: str) -> ProblemError:
        return at_place(self.equations[component].place, cause, self.equations[component].text)

    def _plane_channels(self) -> list[Channel]:
        channels, untraced = [], np.array(self.orders) == 0
        for j, order in enumerate(self.orders):
            if order in (2, 4):
                channels += [Channel(j, level, order - 1 - level) for level in range(order // 2)]
            elif order > 2:
                raise self._refusal(j, f"beyond one dimension an equation's order may be 1, 2 or 4, not {order}")
            elif order == 1:
                if any(self.orders[k] < 2 and self._table[j, k] > 0 for k in range(self.count) if k != j):
                    raise self._refusal(j, "it couples the slopes of first-order fields; write it at second order")
                channels.append(Channel(j, is_carried=True))
            elif (self._table[j, untraced] > 0).any() and (self._table[untraced, j] > 0).any() and self._is_scalar(j):
                channels.append(Channel(j, is_mixed=True))
        return channels

    def _is_scalar(self, component: int) -> bool:
        return [component] in self.fields.values()

    def _line_channels(self) -> list[Channel]:
        """As many pairs as both ends have conditions for. The other derivatives are carried from the fuller end."""
        ends = [self._end(side) for side in (0, 1)]
        pairs = [order // 2 for order in self.orders]
        counts = [sum(pairs) if end is None else len(end) for end in ends]
        if sum(counts) == sum(self.orders):
            while sum(pairs) > min(counts):
                pairs[max(range(self.count), key=lambda j: (pairs[j] > 0, abs(self._bias(ends, j))))] -= 1
        carried = [(j, level) for j, order in enumerate(self.orders) for level in range(order - 2 * pairs[j])]
        carried.sort(key=lambda pair: -self._bias(ends, pair[0]))
        channels = []
        for rank, (j, level) in enumerate(carried):
            direction = 0 if self.orders == [1] else 1 if rank < counts[0] - sum(pairs) else -1
            channels.append(Channel(j, level, is_carried=True, direction=direction))
        for j, order in enumerate(self.orders):
            channels += [Channel(j, order - 2 * pairs[j] + k, order - 1 - k) for k in range(pairs[j])]
        return channels

    def _end(self, side: int) -> Sequence[Equation] | None:
        """The conditions at one end of the first interval; None where it is periodic or an axis."""
        label = self._problem.domain.pieces[0].labels[side]
        if isinstance(label, Seam) or is_axis(self._problem.conditions[label]):
            return None
        return self._problem.conditions[label].equations

    def _bias(self, ends: list[Sequence[Equation] | None], component: int) -> float:
        """How many more conditions a component has on the left than on the right."""
        shares = [[np.array(self._orders_in(equation)) > _ABSENT for equation in end or ()] for end in ends]
        left, right = (sum(uses[component] / uses.sum() for uses in end) for end in shares)
        return float(left - right)

    def _check_counts(self) -> None:
        """One equation with one channel may do without a condition where it degenerates; `check_type` sees to it."""
        problem, channels = self._problem, self.channels
        least = sum(not channel.is_carried for channel in channels)
        for face in problem.domain.faces:
            if isinstance(face.label, Seam) or is_axis(entry := problem.conditions[face.label]):
                continue
            count, low, high = len(entry.equations), least * (len(channels) > 1 or self.count > 1), len(channels)
            if problem.domain.dimension == 1 and any(channel.direction for channel in channels):
                low = high = least + sum(channel.direction * face.outward < 0 for channel in channels)
            if low <= count <= high:
                continue
            wanted = _conditions(high) if low in (0, high) else f"{low} to {high} conditions"
            cause = f"this problem takes {wanted} on a part, not {count}" + ", so it is not unique" * (count < low)
            if problem.domain.dimension == 1 and len(channels) > 1:
                cause += f"; both ends together take {sum(self.orders)}"
            if any(len(own) > 1 for own in self.fields.values()):
                cause += "; a condition on a vector counts once for each component"
            raise ProblemError(f"[boundary] {entry.key}: {cause}")


def _conditions(count: int) -> str:
    return "one condition" if count == 1 else f"{count} conditions"


def is_axis(entry: Conditions) -> bool:
    return entry.key == "the axis"
