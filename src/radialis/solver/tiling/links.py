"""Links: the stretches of a seam that two patches share. This module finds them on lines and in the plane."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.geometry.quadrature import gauss, legendre


class Overlap:
    """How a link lies on a port. Values on both are in coordinates whose squares add up to the mean square.

    `spread` (port entry, link entry) takes the link's trace to the port, and `gather`, of the same shape, the port's
    fluxes to the link. `share` is the link's of the port's size. `rank` orders the links of a port.
    """

    def __init__(self, spread: Array, gather: Array, share: float, channels: int, rank: Any, is_whole: bool) -> None:
        self.share, self.channels, self.rank, self.is_whole = share, channels, rank, is_whole
        self.spread = np.kron(spread, np.eye(channels)) if channels > 1 else spread
        self.gather = self.spread if gather is spread else np.kron(gather, np.eye(channels))


class Port(NamedTuple):
    shape: Any  # as the linker knows it
    offset: int  # of its entries among the patch's
    place: int  # and among all
    links: list[tuple[int, Overlap, int]]  # the patch's: a port's offset, the overlap, and the link's first unknown


class Link(NamedTuple):
    extent: float
    moments: Callable[[], Array]  # shape (node or mode, function): a constant, then slopes
    ends: tuple[tuple[Port, Overlap], ...]


@lru_cache(maxsize=4096)
def stretch(count: int, link_count: int, start: float, end: float, channels: int) -> Overlap:
    """For Gauss nodes on a port, and on a link between two fractions of it."""
    rank = count, link_count, start, end
    if is_whole := rank == (count, count, 0, 1):
        table = np.eye(count)
    else:
        (nodes, weights), (link_nodes, link_weights) = gauss(count), gauss(link_count)
        on_link = legendre(start + (end - start) * link_nodes, count) * np.sqrt(link_weights) * (end - start)
        table = (legendre(nodes, count) * np.sqrt(weights)).T @ on_link
    return Overlap(table, table, end - start, channels, rank, is_whole)


def _moments(count: int) -> Array:
    nodes, weights = gauss(count)
    return (legendre(nodes, 2) * np.sqrt(weights)).T


class EdgeLinker:
    def __init__(self, channels: int) -> None:
        self._channels = channels

    def renew(self) -> "EdgeLinker":
        return self

    def ports(self, patch: Any) -> Iterator[tuple[Any, bool, int, Any]]:
        """Each one's label, its side of that seam, its count of nodes, and its shape."""
        for face, start, end, count, *_ in patch.fit.layout.panels:
            t0, t1 = patch.piece.span(face)
            low, high = (t0, t1) if t0 < t1 else (t1, t0)
            shape = low + (high - low) * start, high - (high - low) * (1 - end), count
            yield patch.piece.labels[face], t0 < t1, count, shape

    def links(self, seam: Seam, first: list[Port], second: list[Port]) -> Iterator[Link]:
        first.sort(reverse=True)
        second.sort(reverse=True)
        while first and second:
            one, other = first[-1].shape, second[-1].shape
            start, end = max(one[0], other[0]), min(one[1], other[1])
            slack = 1e-12 * min(one[1] - one[0], other[1] - other[0])
            if end - start > slack:
                count, ends = max(one[2], other[2]), []
                for port in (first[-1], second[-1]):
                    low, high, nodes = port.shape
                    lead = 0.0 if start - low <= slack else round((start - low) / (high - low), 14)
                    lag = 1.0 if high - end <= slack else round((end - low) / (high - low), 14)
                    ends.append((port, stretch(nodes, count, lead, lag, self._channels)))
                yield Link(end - start, partial(_moments, count), tuple(ends))
            (first if one[1] <= other[1] else second).pop()
