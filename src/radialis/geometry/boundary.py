"""Naming the faces of a domain: shapes' own names, and parts picked by a condition."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point, unknown
from radialis.geometry.contacts import welded
from radialis.geometry.faces import MIDDLE, Edge, Face
from radialis.geometry.frame import Frame
from radialis.geometry.hyper import unsupported
from radialis.geometry.roots import zeros
from radialis.geometry.shapes import Name, Shape, Tag
from radialis.language import graph
from radialis.language.calculus import partial
from radialis.language.compiler import Program
from radialis.language.features import level_of, switches
from radialis.language.graph import Expr, apply
from radialis.language.primitives import COMPARISONS, PRIMITIVES, SWITCHES


class Boundary:
    """The faces of a shape, in its frame, each labelled with a Tag."""

    def __init__(self, shape: Shape, pose: Any = None) -> None:
        if not shape.faces:
            raise ProblemError("the domain is empty: nothing is left of the shape")
        self.frame = Frame(shape, pose)
        self.faces: list[Any] = self.frame.placed(shape)
        if not self.faces:
            raise ProblemError("the domain is empty: it is thinner than the precision of its coordinates")
        self.picked: list[str] = []

    def tags(self) -> list[Tag]:
        return list({face.label: None for face in self.faces})

    def parts(self) -> dict[str, set[Tag] | None]:
        """The tags of each name, or None where several sides share it."""
        best: dict[str, tuple[tuple[bool, int], dict[Tag, set[object]]]] = {}  # a rank, and each tag's sides
        for tag in self.tags():
            for text, side, moves in tag.names:
                # A part's or a shape's name comes before a side's, and the shape itself before its moved copies.
                rank = side is not None, moves
                if text not in best or rank < best[text][0]:
                    best[text] = rank, {}
                if rank == best[text][0]:
                    best[text][1].setdefault(tag, set()).add(side)
        return {text: set(sides) if set.intersection(*sides.values()) else None for text, (_, sides) in best.items()}

    def describe(self, tag: Tag) -> str:
        """The best name of a face, or else where it is."""
        parts = self.parts()
        names = [name for name in tag.names if tag in (parts[name.text] or ())]
        face = next(face for face in self.faces if face.label == tag)
        place = format_point(self.frame.to_user(face.locate(np.array([[0.5]])).points)[:, 0])
        if not names:
            return f"the boundary through {place}"
        best = min(names, key=lambda name: (len(parts[name.text] or ()), len(name.text), name.text))
        return f"'{best.text}', through {place},"

    def divide(self, levels: Sequence[Expr], tags: set[Tag] | None = None) -> list[Tag]:
        """Split edges where any of `levels` is zero. Returns the new tags."""
        new: list[Tag] = []
        if self.frame.dimension == 3 and levels:
            return self._divide_sheets(levels, tags)
        if self.frame.dimension != 2 or not levels:
            return new
        programs = [Program([level, self._slack(level)]) for level in levels]
        faces = []
        for edge in self.faces:
            wanted = tags is None or edge.label in tags
            stops = [t for program in programs for t in self._zeros(edge, program)] if wanted else []
            parts = edge.divided_at(stops, self.frame.precision)
            if stops or (wanted and any(self._ends_on_zero(edge, program) for program in programs)):
                parts = [part.relabelled(Tag(edge.label.names, object())) for part in parts]
                new += [part.label for part in parts]
            faces += parts
        self.faces = welded(faces, self.frame.precision)
        return new

    def pick(self, name: str, condition: Expr) -> None:
        """Make a part of the faces on which a condition holds, and take them out of their sides."""
        if self.frame.dimension == 3:
            chosen = self._pick_sheets(condition)
        else:
            self.divide(switches([condition]))
            program = Program([graph.rewrite(condition, self._tolerant)])
            chosen = [bool(self._evaluate(program, face, MIDDLE)[0]) for face in self.faces]
            for face in self.faces if self.frame.dimension > 3 else ():
                if np.ptp(1 * self._evaluate(program, face, np.linspace(1e-6, 1 - 1e-6, 4000)[None])[0]):
                    raise unsupported("a part must be made of whole sides")
        if not any(chosen):
            raise ProblemError("the condition holds on no part of the boundary")
        for index in np.flatnonzero(chosen):
            tag = self.faces[index].label
            kept = {known for known in tag.names if known.side is None and "." not in known.text}
            self.faces[index] = self.faces[index].relabelled(Tag(frozenset({*kept, Name(name)}), tag.stretch))
        self.picked.append(name)

    def _sorted_sheets(self, levels: Sequence[Expr], sorter: Any, tags: set[Tag] | None = None) -> list[int]:
        """Divide the faces by the number that `sorter` gives for the signs of the levels, and give each one's."""
        from radialis.geometry.solids.parts import sorted_faces

        slacks = {level: graph.ZERO if level.op == "region" else self._slack(level) for level in levels}
        faces = sorted_faces(self.faces, slacks, self.frame, sorter, tags)
        kinds = dict.fromkeys(face.label for face in faces)
        counts = Counter(tag for tag, _ in kinds)
        new = {(tag, k): Tag(tag.names, object()) if counts[tag] > 1 else tag for tag, k in kinds}
        self.faces = [face.relabelled(new[face.label]) for face in faces]
        return [face.label[1] for face in faces]

    def _divide_sheets(self, levels: Sequence[Expr], tags: set[Tag] | None) -> list[Tag]:
        numbers: dict[tuple[int, ...], int] = {}
        before = set(self.tags())

        def sorter(signs: Array) -> Array:
            return np.array([numbers.setdefault(own, len(numbers)) for own in map(tuple, signs.T.tolist())])

        self._sorted_sheets(levels, sorter, tags)
        return [tag for tag in self.tags() if tag not in before]

    def _pick_sheets(self, condition: Expr) -> list[bool]:
        nodes = [node for node in graph.ordered([condition]) if node.op in SWITCHES and node.uses & graph.VARYING]
        levels, tests = list(dict.fromkeys(map(level_of, nodes))), [node for node in nodes if node.op in COMPARISONS]
        program = Program([condition], tests)

        def sorter(signs: Array) -> Array:
            known = {node: PRIMITIVES[node.op](signs[levels.index(level_of(node))], 0) for node in tests}
            return (program(None, None, known)[0] + np.zeros(signs.shape[1]) != 0).astype(int)

        return list(map(bool, self._sorted_sheets(levels, sorter)))

    def _slack(self, level: Expr) -> Expr:
        """How far `level` may be from zero on account of the geometry's precision."""
        slopes = [apply("abs", partial(level, graph.coordinate(axis))) for axis in range(self.frame.dimension)]
        tilt = 1e-9 + 100 * self.frame.file_precision / self.frame.size
        return sum(slopes, graph.ZERO) * self.frame.precision + tilt * bool(level.uses & graph.NORMAL)

    def _tolerant(self, node: Expr) -> Expr:
        if node.op not in COMPARISONS:
            return node
        level = node.args[0] - node.args[1]
        slack = self._slack(level)
        return (
            apply("<", level, -slack)
            if node.op == "<"
            else apply("<=", apply("abs", level) if node.op == "==" else level, slack)
        )

    def _evaluate(self, program: Program, face: Face, fractions: Array) -> list[Any]:
        sample = face.locate(fractions)
        return program(self.frame.to_user(sample.points), self.frame.vectors_to_user(sample.normals))

    def _ends_on_zero(self, edge: Edge, program: Program) -> bool:
        values, slacks = self._evaluate(program, edge, np.array([[0.0, 1.0]]))
        return bool(np.any(np.abs(values) <= slacks))

    def _zeros(self, edge: Edge, program: Program) -> list[float]:
        slack = float(np.nanmin(np.append(self._evaluate(program, edge, np.array([[0.1, 0.47, 0.9]]))[1], np.inf)))
        fractions = zeros(lambda f: self._evaluate(program, edge, f[None])[0] + 0 * f, 0.0, 1.0, slack, is_strict=True)
        return [edge.t0 + (edge.t1 - edge.t0) * fraction for fraction in fractions]


def find_part(parts: dict[str, Any], name: str) -> Any:
    if name not in parts:
        raise unknown("boundary part", name, parts)
    if parts[name] is None:
        choices = " or ".join(sorted(known for known in parts if known.endswith(f".{name}") and parts[known]))
        remedy = f"say {choices}" if choices else "name the shapes in [shapes], or pick the part in [parts]"
        raise ProblemError(f"several sides on the boundary are called '{name}'; {remedy}")
    return parts[name]
