"""Joining the patches: one trace on each link, a stretch that two of them share, and fluxes that cancel there."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.tree import Node
from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.geometry.pieces import Piece
from radialis.solver.joining import fronts
from radialis.solver.joining.clusters import Cluster, merged_greedily, unknown_count
from radialis.solver.joining.fronts import Block, Front, Runs
from radialis.solver.tiling.links import Link, Overlap, Port, stretch
from radialis.solver.tiling.patches import Patch, Tiling
from radialis.threads import in_parallel, shareable
from radialis.watch import check_time

_FRONT = 36  # unknowns worth a front of their own
_DENSE = 200  # unknowns, from which subtrees spend enough of their time in BLAS to gain from threads
_FLANKS = 10  # a front costs about this times the cube of its own unknowns
_KEPT = 1  # times its own matrix, which a solid's fit keeps of those for earlier neighbours


class Spring(NamedTuple):
    """Holds some pieces that could move freely: one of their links, or the level of the multiplier with this number."""

    pieces: Sequence[Piece]
    multiplier: int | None = None


class _Subtree(NamedTuple):
    blocks: list[Block]
    pending: int  # how many unknowns only these blocks have
    fronts: list[Front]


def _united(parts: list[_Subtree]) -> _Subtree:
    blocks, pending, found = [], 0, []
    for own in parts:
        blocks += own.blocks
        found += own.fronts
        pending += own.pending
    return _Subtree(blocks, pending, found)


class Join:
    """The factorised system of all traces. Values at ports have shape (side, entry), patch after patch.

    A patch's pressure level is an unknown too. It is eliminated only once a larger neighbour's level holds it.
    """

    def __init__(self, tiling: Tiling, patches: Sequence[Patch], springs: Sequence[Spring], dtype: type) -> None:
        roots, structure = tiling.roots, tiling.linear.structure
        self._channels, self._multipliers = len(structure.channels), len(structure.multipliers)
        self._level_ports: dict[Node, tuple[int, int]] = {}  # their offset in the patch and in all
        self._seams: dict[Seam, tuple[list[Port], list[Port]]] = defaultdict(lambda: ([], []))
        self._linker = tiling.linker.renew()
        self._links: dict[Node, tuple[Patch, list[tuple[int, Overlap, int]]]] = {}
        self._nodes = self.count = 0
        for patch in patches:
            self._add_ports(patch)
        self._places: dict[tuple[int, Overlap], list[tuple[int, int]]] = defaultdict(list)
        self._shared: dict[int, Link] = {}  # by first unknown
        clusters = [self._ordered(root) for root in roots]
        held = {root: self._number(cluster) for root, cluster in zip(roots, clusters, strict=True)}
        for seam in list(self._seams):  # the periodic ones are left
            self._link(self._links_on(seam))
        levels = {root: self._link_level(leaf) for root, leaf in held.items() if leaf}
        self._transfers: list[tuple[Array, Array, Overlap]] = []
        for (_, overlap), places in self._places.items():
            firsts, (entries, unknowns) = np.array(places), overlap.spread.shape
            self._transfers.append((firsts[:, :1] + np.arange(entries), firsts[:, 1:] + np.arange(unknowns), overlap))
        self._springs: list[tuple[Array, Array, float]] = []  # a link's unknowns, the row of their mean, a stiffness
        self._spring_blocks: dict[Node, list[Block]] = defaultdict(list)
        for pieces, multiplier in springs:
            group = [root for root in roots if root.piece in pieces]
            if multiplier is None:
                self._add_spring(group)
            else:
                root = next(root for root in group if root in levels)
                self._attach(held[root], levels[root] + multiplier, np.ones(1), self._links[held[root]][0].factor)
        self._dtype = dtype
        blocks, _, self._fronts = _united(in_parallel(self._merge, clusters, _shareable(clusters)))
        if any(runs for runs, _ in blocks):
            self._fronts.append(fronts.merged(blocks, self.count, dtype)[0])

    def solve(self, fluxes: Array, pulls: Array | None) -> tuple[Array, Array]:
        """The traces at the ports whose own fluxes cancel `fluxes`, and the strain (side, spring) of the springs."""
        sides = -self._to_links(fluxes, lambda own: own.gather)
        for (numbers, mean, stiffness), pull in zip(self._springs, () if pulls is None else pulls.T, strict=False):
            sides[:, numbers] += stiffness * np.outer(pull, mean)
        traces = fronts.solve(self._fronts, sides.T.copy()).T
        held = np.array([traces[:, numbers] @ mean for numbers, mean, _ in self._springs]).reshape(-1, len(traces)).T
        return self._to_ports(traces, lambda own: own.spread), held if pulls is None else held - pulls

    def solve_transposed(self, rows: Array) -> Array:
        sides = self._to_links(rows, lambda own: own.spread).T.copy()
        return -self._to_ports(fronts.solve_transposed(self._fronts, sides).T, lambda own: own.gather)

    def _to_links(self, at_ports: Array, table: Callable[[Overlap], Array]) -> Array:
        at_links = np.zeros((len(at_ports), self.count), dtype=at_ports.dtype)
        for nodes, unknowns, overlap in self._transfers:
            values = at_ports.take(nodes, axis=1)
            at_links[:, unknowns] += values if overlap.is_whole else values @ table(overlap)
        return at_links

    def _to_ports(self, at_links: Array, table: Callable[[Overlap], Array]) -> Array:
        at_ports = np.zeros((len(at_links), self._nodes), dtype=at_links.dtype)
        for nodes, unknowns, overlap in self._transfers:
            values = at_links.take(unknowns, axis=1)
            at_ports[:, nodes] += values if overlap.is_whole else values @ table(overlap).T
        return at_ports

    def _add_ports(self, patch: Patch) -> None:
        offset = 0
        links: list[Any] = []
        for seam, side, count, shape in self._linker.ports(patch):
            if isinstance(seam, Seam):
                self._seams[seam][side].append(Port(shape, offset, self._nodes + offset, links))
            offset += count * self._channels
        self._level_ports[patch.node] = offset, self._nodes + offset
        self._nodes += offset + self._multipliers
        self._links[patch.node] = patch, links

    def _links_on(self, seam: Seam) -> list[Link]:
        return list(self._linker.links(seam, *self._seams.pop(seam, ([], []))))

    def _ordered(self, root: Node) -> Cluster:
        loose: list[Link] = []
        clusters = self._small_clusters(root, loose)
        if not loose:
            return Cluster(clusters, [])
        owners = {id(self._links[leaf][1]): k for k, own in enumerate(clusters) for leaf in own.leaves()}
        return merged_greedily(clusters, loose, [[owners[id(port.links)] for port, _ in own.ends] for own in loose])

    def _small_clusters(self, node: Node, loose: list[Link]) -> list[Cluster]:
        """The largest subtrees with small fronts. `loose` gets the other links. Levels need the whole tree."""
        if node.cut is None:
            return [Cluster((), (), node)] if node in self._links else []
        count = len(loose)
        parts = [part for child in node.cut.below + node.cut.above for part in self._small_clusters(child, loose)]
        links = self._links_on(node.cut.seam)
        if len(loose) == count and (self._multipliers or unknown_count(links) <= _FRONT):
            return [Cluster(parts, links)]
        loose += links
        return parts

    def _number(self, cluster: Cluster) -> Any:
        """Number its unknowns. Returns the leaf whose levels are still to be numbered, if any."""
        if cluster.leaf:
            return cluster.leaf if self._multipliers else None
        leaves = [leaf for part in cluster.parts if (leaf := self._number(part))]
        leaves.sort(key=lambda leaf: min(self._links[leaf][0].widths))
        start = self.count
        self._link(cluster.links)
        for leaf in leaves[:-1]:
            self._link_level(leaf)
        cluster.unknowns = own = range(start, self.count)
        cluster.cost = _FLANKS * len(own) ** 3 * (len(own) > _DENSE) + sum(part.cost for part in cluster.parts)
        return leaves[-1] if leaves else None

    def _link_level(self, leaf: Node) -> int:
        offset, place = self._level_ports[leaf]
        overlap, first = stretch(1, 1, 0.0, 1.0, self._multipliers), self.count
        self._links[leaf][1].append((offset, overlap, first))
        self._places[0, overlap].append((place, first))
        self.count += self._multipliers
        return first

    def _link(self, links: Sequence[Link]) -> None:
        for link in links:
            for side, (port, overlap) in enumerate(link.ends):
                port.links.append((port.offset, overlap, self.count))
                self._places[side, overlap].append((port.place, self.count))
            self._shared[self.count] = link
            self.count += overlap.spread.shape[1]

    def _add_spring(self, roots: Sequence[Node]) -> None:
        """Hold the trace on the longest link that has no spring yet."""
        taken, waiting, options = {int(numbers[0]) for numbers, _, _ in self._springs}, list(roots), []
        while waiting:
            node = waiting.pop()
            if node.cut is not None:
                waiting += node.cut.below + node.cut.above
            elif node in self._links:
                options += [
                    (self._shared[first].extent, first, node)
                    for _, _, first in self._links[node][1]
                    if first not in taken and first in self._shared
                ]
        _, first, leaf = max(options, key=lambda option: option[:2])
        patch: Any = self._links[leaf][0]
        moments = self._shared[first].moments()
        reading = moments[:, 0]
        if self._channels > 1:  # nearly any mixture of the channels' means and slopes holds a rigid motion
            mixture = np.random.default_rng(len(self._springs)).normal(size=(moments.shape[1], self._channels))
            reading = (moments @ mixture).ravel() / np.linalg.norm(mixture)
        penalties = np.abs(patch.fit.penalty[: self._level_ports[leaf][0]]).reshape(-1, self._channels).max(axis=0)
        self._attach(leaf, first, reading, float(penalties[penalties > 0].min() * patch.factor) / 4)

    def _attach(self, leaf: Node, first: int, reading: Array, stiffness: float) -> None:
        self._springs.append((np.arange(first, first + len(reading)), reading, stiffness))
        self._spring_blocks[leaf].append(([(first, first + len(reading))], stiffness * np.outer(reading, reading)))

    def _merge(self, cluster: Cluster) -> _Subtree:
        if leaf := cluster.leaf:
            return _Subtree([_block(*self._links[leaf]), *self._spring_blocks.get(leaf, ())], 0, [])
        blocks, pending, found = _united(in_parallel(self._merge, cluster.parts, _shareable(cluster.parts)))
        if (pending := pending + len(cluster.unknowns)) < _FRONT:
            return _Subtree(blocks, pending, found)
        check_time()
        front, block = fronts.merged(blocks, cluster.unknowns.stop, self._dtype)
        return _Subtree([block], 0, [*found, front])


def _shareable(clusters: Sequence[Cluster]) -> float:
    return shareable([cluster.cost for cluster in clusters])


def _block(patch: Any, links: list[tuple[int, Overlap, int]]) -> Block:
    """A patch's fluxes against the traces on its links."""
    links.sort(key=lambda link: (link[0], link[1].rank))
    fit, key = patch.fit, tuple([link[:2] for link in links])
    runs: Runs = []
    for _, overlap, first in links:
        runs.append((runs.pop()[0] if runs and runs[-1][1] == first else first, first + overlap.spread.shape[1]))
    if (matrix := fit.joined.get(key)) is None:  # read once, since another thread may clear it
        # What of a trace a port's nodes cannot see meets only the penalty, at its largest on the port.
        size = sum(end - start for start, end in runs)
        spread, penalty = np.zeros((len(fit.stiffness), size)), np.zeros(size, fit.stiffness.dtype)
        gather = spread if all(own.gather is own.spread for _, own in key) else spread.copy()
        stiffness, column = fit.stiffness.copy(), 0
        diagonal = stiffness.reshape(-1)[:: len(stiffness) + 1]
        for offset, overlap in key:
            (entries, unknowns), channels = overlap.spread.shape, overlap.channels
            port, link = slice(offset, offset + entries), slice(column, column + unknowns)
            spread[port, link], gather[port, link] = overlap.spread, overlap.gather
            if not overlap.is_whole:
                own = fit.penalty[port].reshape(-1, channels)
                strengths = own[np.abs(own).argmax(axis=0), range(channels)]
                penalty[link].reshape(-1, channels)[:] = strengths * overlap.share
                diagonal[port] = (fit.stiffness.diagonal()[port].reshape(-1, channels) - strengths).ravel()
            column = link.stop
        if fit.layout.is_weak and sum(own.size for own in list(fit.joined.values())) > _KEPT * stiffness.size:
            fit.joined.clear()
        block = spread.T @ stiffness.T @ gather
        block.reshape(-1)[:: size + 1] += penalty
        fit.joined[key] = matrix = block.T  # in LAPACK's order
    matrix = matrix if patch.factor == 1 else matrix * patch.factor
    is_own_neighbour = len({link[2] for link in links}) < len(links)  # across a periodic seam
    return fronts.folded(runs, matrix) if is_own_neighbour else (runs, matrix)
