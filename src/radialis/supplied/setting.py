"""What a function or an earlier solution needs to know of the problem that takes it, and how formulas hold one."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.frame import Frame
from radialis.geometry.regions import Regions
from radialis.language import graph, tensors
from radialis.language.graph import Expr, Lookup
from radialis.language.tensors import Value
from radialis.problem.evolution import Span


class Setting(NamedTuple):
    axes: tuple[str, ...]
    hoops: int
    frame: Frame
    regions: Regions
    span: Span | None
    names: frozenset[str]  # of the fields and the definitions

    def leaves(self, is_timed: bool) -> list[Expr]:
        return [*map(graph.coordinate, range(len(self.axes))), *([self.span.clock] if is_timed and self.span else [])]

    def box(self, is_timed: bool) -> tuple[Array, Array]:
        """The least and the most of each of those."""
        times = [self.span[:2]] if is_timed and self.span else []
        low, high = np.array([*zip(self.frame.low, self.frame.high, strict=True), *times]).T
        return low, high


class Source:
    """One real component, which formulas take as they take a table: see Lookup."""

    is_grid = False
    bends: Any = None  # a function that peaks at the narrow features

    @property
    def spline(self) -> "Source":
        return self

    def formula(self, arguments: Iterable[Expr]) -> Expr:
        arguments = list(arguments)
        return graph.lookup(Lookup(self, self, (0,) * len(arguments)), arguments)

    def check(self, arguments: Array, doubts: Any = 0.0) -> None:
        """Refuses arguments (argument, point) for which it has no value."""

    def doubts(self, arguments: Array, share: Array) -> float:
        return 0.0


def assembled(shape: tuple[int, ...], is_complex: bool, part: Callable[[int, Callable[[Any], Any]], Expr]) -> Value:
    """`part` takes a component's flat number, and np.real or np.imag."""
    parts = [
        part(k, np.real) + 1j * part(k, np.imag) if is_complex else part(k, np.real) for k in range(int(np.prod(shape)))
    ]
    return np.reshape(tensors.stack(parts), shape) if shape else parts[0]


def flattened(arguments: Iterable[Any]) -> tuple[Array, tuple[int, ...]]:
    """Shape (argument, point), and the shape that the points had."""
    whole = np.array(np.broadcast_arrays(*arguments), dtype=float)
    return whole.reshape(len(whole), -1), whole.shape[1:]
