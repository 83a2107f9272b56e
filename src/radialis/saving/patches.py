"""Patches as records: the seams, the tree of cuts, and the networks on its leaves.

The pieces are cut out of the problem's shape again. They are told apart by where they lie, never by their order.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from radialis.approximation.patchwork import Group, Patchwork
from radialis.approximation.reactions import Reactions
from radialis.approximation.tree import Cut, Node
from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.geometry.curves import Ellipse
from radialis.geometry.levels import Figure, Plane
from radialis.geometry.pieces import Piece
from radialis.language import graph
from radialis.problem.statement import Problem
from radialis.saving.archive import Record, changed, require
from radialis.saving.formulas import Opaque, formula_from, formula_record
from radialis.saving.neurons import network_from, network_record
from radialis.solver.equations.switches import Switches

_ASKEW = np.array([0.31, 0.62, 0.77])  # shares of a box's widths, clear of its planes of symmetry


def inner_point(piece: Piece) -> Array:
    """Shape (axis, 1)."""
    if isinstance(piece, Box):
        return piece.locate(_ASKEW[: len(piece.low), None]).points
    points, weights = piece.interior(2)
    return points[:, [weights.argmax()]]


class PatchWriter:
    """Steps in time share most of their patchworks and networks, so each is listed once and named by its number."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.lists: dict[str, list[Any]] = {"seams": [], "networks": [], "patchworks": []}
        self._numbers: dict[int, int] = {}

    def number(self, patchwork: Patchwork) -> int:
        return self._listed("patchworks", patchwork, lambda: self._patchwork(patchwork))

    def _listed(self, name: str, thing: Any, record: Any) -> int:
        if id(thing) not in self._numbers:
            self.lists[name].append(record())
            self._numbers[id(thing)] = len(self.lists[name]) - 1
        return self._numbers[id(thing)]

    def _patchwork(self, patchwork: Patchwork) -> Record:
        numbers = {leaf: number for number, leaf in enumerate(patchwork.leaves)}
        pieces: list[list[Any]] = []
        nodes = list(patchwork.roots)
        for node in nodes:  # the list grows
            if node in numbers:
                pieces.append([numbers[node]])
                continue
            assert node.cut is not None
            axis, position, _, below, above = node.cut
            pieces.append([axis, position, len(below), len(above)])
            nodes += below + above
        record = {
            "seams": self._listed("seams", patchwork.settled, lambda: self._seams(patchwork)),
            "roots": len(patchwork.roots),
            "pieces": pieces,
            "boxes": np.array([(node.piece.low, node.piece.high) for node in nodes], dtype=float),
            "sags": np.array([node.piece.sag for node in nodes]),
            "points": np.hstack([inner_point(leaf.piece) for leaf in patchwork.leaves]),
        }
        record["groups"] = [
            self._group(group, record["points"][:, [start]])  # type: ignore[index]
            for group, start in zip(patchwork.groups, patchwork.starts, strict=False)
        ]
        if reactions := patchwork.reactions:
            record["penalties"] = {"components": list(reactions.elliptic), "steepness": reactions.steepness}
        return record

    def _group(self, group: Group, point: Array) -> Record:
        offset = (point - group.centres[:, :1]) / group.stretches[:, :1]
        number = self._listed("networks", group.network, lambda: network_record(group.network, offset))
        return {"network": number, "centres": group.centres, "stretches": group.stretches}

    def _seams(self, patchwork: Patchwork) -> list[Record]:
        records = []
        for level, figures in patchwork.settled.items():
            records.append(record := {"figures": [_figure_record(figure) for figure in figures]})
            with suppress(Opaque):  # its seams are kept; only a point exactly on them may then take the other side
                record["level"] = formula_record(level, self._problem)  # type: ignore[assignment]
        return records


class PatchReader:
    def __init__(self, problem: Problem, record: Record) -> None:
        self._problem, self._frame = problem, problem.domain.frame
        self._switches = [self._seams(own) for own in record["seams"]]
        self._networks = [network_from(own) for own in record["networks"]]
        self._cuts: dict[tuple[Piece, int, float], Cut] = {}
        self.patchworks = [self._patchwork(own) for own in record["patchworks"]]

    def _seams(self, records: Sequence[Record]) -> Switches:
        switches = Switches([], self._problem.domain)
        for number, record in enumerate(records, 1):
            stand_in = graph.coordinate(0) ** 2 + number  # a level of its own that never switches
            level = formula_from(record["level"], self._problem) if "level" in record else stand_in
            switches.settle(level, [_figure_from(own) for own in record["figures"]])
        return switches

    def _patchwork(self, record: Record) -> Patchwork:
        switches, pieces = self._switches[record["seams"]], record["pieces"]
        children, count = [], record["roots"]
        for own in pieces:
            children.append(count)
            count += sum(own[2:])
        require(count == len(pieces))

        def paired(found: Sequence[Piece], first: int, count: int) -> list[Node]:
            points = []
            for number in range(first, first + count):
                while len(pieces[number]) > 1:  # any patch within it will do
                    require(children[number] > number)
                    number = children[number]
                points.append(record["points"][:, pieces[number]])
            own = slice(first, first + count)
            return [Node(piece) for piece in self._in_order(found, record["boxes"][own], record["sags"][own], points)]

        roots, leaves = paired(switches.pieces, 0, record["roots"]), {}
        nodes = list(roots)
        for number, node in enumerate(nodes):  # the list grows
            if len(pieces[number]) == 1:
                leaves[pieces[number][0]] = node
                continue
            axis, position, below, above = pieces[number]
            cut = self._cut(node.piece, axis, position)
            node.cut = cut._replace(
                below=paired([own.piece for own in cut.below], len(nodes), below),
                above=paired([own.piece for own in cut.above], len(nodes) + below, above),
            )
            nodes += node.cut.below + node.cut.above
        groups: list[Group] = []
        for own in record["groups"]:
            first, (dimension, count) = sum(len(group.leaves) for group in groups), own["centres"].shape
            require(dimension == self._frame.dimension and own["stretches"].shape == (dimension, count))
            members = [leaves.pop(first + k) for k in range(count)]
            groups.append(Group(self._networks[own["network"]], members, own["centres"], own["stretches"]))
        require(not leaves)
        patchwork = Patchwork(self._problem.domain, roots, groups, switches.settled)
        if penalties := record.get("penalties"):
            patchwork.reactions = Reactions(self._problem.conditions, penalties["components"], penalties["steepness"])
        return patchwork

    def _cut(self, piece: Piece, axis: int, position: float) -> Cut:
        if (key := (piece, axis, position)) not in self._cuts:
            (node := Node(piece)).split(axis, position)
            assert node.cut is not None
            self._cuts[key] = node.cut
        return self._cuts[key]

    def _in_order(self, pieces: Sequence[Piece], boxes: Array, sags: Array, points: Sequence[Array]) -> list[Piece]:
        """Each saved piece is the one that has its bounding box, and if several do, its inner point."""
        if len(pieces) != len(boxes):
            raise changed("its shape does not fall into the same patches")
        own_boxes, own_sags = np.array([(p.low, p.high) for p in pieces]), np.array([p.sag for p in pieces])
        order = []
        for box, sag, point in zip(boxes, sags, points, strict=True):
            gaps = np.abs(own_boxes - box).max(axis=(1, 2))
            near = np.flatnonzero(gaps <= 10 * self._frame.precision + 2 * (sag + own_sags)).tolist()
            if len(near) > 1:
                near = [k for k in near if pieces[k].contains(point, self._frame.rounding)[0]]
            order.append(min(near, key=gaps.__getitem__, default=-1))
        if sorted(order) != list(range(len(pieces))):
            raise changed("its shape does not fall into the same patches")
        return [pieces[k] for k in order]


def _figure_record(own: Figure) -> Record:
    if isinstance(own, Plane):
        return {"kind": "plane", "normal": own.normal, "offset": own.offset}
    if isinstance(own, Ellipse):
        return {"kind": "ellipse", "centre": own.centre, "first": own.first, "second": own.second}
    return {"kind": "quadric", "centre": own.centre, "axes": own.axes, "strengths": own.strengths, "height": own.height}


def _figure_from(own: Record) -> Figure:
    if own["kind"] == "plane":
        return Plane(own["normal"], own["offset"])
    if own["kind"] == "ellipse":
        return Ellipse(own["centre"], own["first"], own["second"])
    from radialis.geometry.solids.quadrics import Quadric

    require(own["kind"] == "quadric")
    return Quadric(own["centre"], own["axes"], own["strengths"], own["height"])
