"""The order in which the join merges patches.

The tree of cuts serves while fronts are small. Its first cuts run through the finest patches, though, and it does not
know that a wall has no unknowns, so large fronts are ordered greedily, by their fill.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence

from radialis.approximation.tree import Node
from radialis.solver.tiling.links import Link

_DEEPER = 1.05  # the penalty on each level below a merge, without which a strip would be eaten from one end


class Cluster:
    """One patch; or `parts`, with the `links` between them."""

    __slots__ = ("cost", "height", "leaf", "links", "parts", "unknowns")

    def __init__(self, parts: Sequence["Cluster"], links: Sequence[Link], leaf: Node | None = None) -> None:
        self.parts, self.links, self.leaf = parts, links, leaf
        self.height = 0  # in greedy merges
        self.unknowns = range(0)  # those that it eliminates
        self.cost = 0.0  # about the multiplications that all its fronts take

    def leaves(self) -> list[Node]:
        return [self.leaf] if self.leaf else [leaf for part in self.parts for leaf in part.leaves()]


def unknown_count(links: Sequence[Link]) -> int:
    return sum([link.ends[0][1].spread.shape[1] for link in links])


def merged_greedily(clusters: Sequence[Cluster], links: Sequence[Link], ends: Sequence[Sequence[int]]) -> Cluster:
    """`ends` has the numbers of each link's two clusters."""
    live = dict(enumerate(clusters))
    shared: dict[int, Counter[int]] = defaultdict(Counter)  # the unknowns that a cluster has with each neighbour
    held: dict[int, set[int]] = defaultdict(set)  # the numbers of its links
    for number, (link, (one, other)) in enumerate(zip(links, ends, strict=True)):
        shared[one][other] = shared[other][one] = shared[one][other] + unknown_count([link])
        held[one].add(number)
        held[other].add(number)
    rims = {number: own.total() for number, own in shared.items()}

    def option(one: int, other: int) -> tuple[float, int, int]:
        """The new entries of the matrix for each unknown that goes."""
        count, height = shared[one][other], max(live[one].height, live[other].height)
        return ((rims[one] - count) * (rims[other] - count) / count + count / 10) * _DEEPER**height, one, other

    options, new = sorted(option(one, other) for one in shared for other in shared[one] if one < other), len(live)
    while options:
        _, one, other = heapq.heappop(options)
        if one not in live or other not in live:
            continue
        parts = live.pop(one), live.pop(other)
        live[new] = Cluster(parts, [links[number] for number in sorted(held[one] & held[other])])
        live[new].height = 1 + max(part.height for part in parts)
        held[new], shared[new] = held.pop(one) ^ held.pop(other), shared.pop(one) + shared.pop(other)
        del shared[new][one], shared[new][other]
        rims[new] = shared[new].total()
        for neighbour, count in shared[new].items():
            del shared[neighbour][one], shared[neighbour][other]
            shared[neighbour][new] = count
            heapq.heappush(options, option(neighbour, new))
        new += 1
    return Cluster(list(live.values()), [])
