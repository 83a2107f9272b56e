"""Shape expressions to shapes."""

import ast
import cmath
import inspect
import itertools
import math
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from radialis.errors import ProblemError, located, printable, unknown
from radialis.geometry import booleans, drawings, hyper, shapes
from radialis.geometry.faces import format_place
from radialis.geometry.shapes import FACE_LIMIT, LENGTH_LIMIT, Name, Shape
from radialis.geometry.traced import traced_shape
from radialis.language import graph, syntax, tensors
from radialis.language.scope import Scope
from radialis.language.tabulated import TableReader

REPEAT_LIMIT = 10_000
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.BitAnd: "&"}
_AXES = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}
_CALLS = {  # each is built by the method of ShapeReader that has its name
    "interval": "interval(0, 1)",
    "rectangle": "rectangle((0, 0), (2, 1))",
    "box": "box((0, 0, 0), (2, 1, 1))",
    "disk": "disk((0, 0), 1)",
    "ball": "ball((0, 0, 0), 1)",
    "ellipse": "ellipse((0, 0), (2, 1))",
    "polygon": "polygon([(0, 0), (1, 0), (0, 1)])",
    "curve": "curve((2*cos(s), sin(s)), s, 0, 2*pi)",
    "file": "file('part.dxf')",
    "wkt": "wkt('POLYGON ((0 0, 1 0, 0 1, 0 0))')",
    "torus": "torus((0, 0, 0), 2, 0.5)",
    "cylinder": "cylinder((0, 0, 0), (0, 0, 2), 0.5)",
    "extrude": "extrude(disk((0, 0), 1), 0, 2)",
    "revolve": "revolve(rectangle((1, 0), (2, 1)))",
    "translate": "translate(disk((0, 0), 1), (3, 0))",
    "rotate": "rotate(rectangle((0, 0), (2, 1)), pi/6)",
    "repeat": "repeat(disk((0, 0), 1), (4, 2), (3, 3))",
}
_SYNONYMS = {"circle": "disk", "sphere": "ball", "square": "rectangle", "rect": "rectangle", "cube": "box"}
_SYNONYMS |= {"line": "interval", "triangle": "polygon"}


class ShapeReader:
    """Builds shapes from expressions that may use the named shapes and the defined constants."""

    def __init__(
        self,
        named: Mapping[str, Any],
        definitions: Mapping[str, Any],
        tables: TableReader | None = None,
        unknowns: Mapping[str, Any] | None = None,
    ) -> None:
        self.named, self._scope = named, Scope(definitions, fields=unknowns, tables=tables)
        self.built: dict[str, Shape] = {}
        self._pending: list[str] = []
        self._trees: dict[str, ast.expr] = {}
        self._counts: dict[str, int] = {}
        for name in named:  # before any is built, since shapes that double at each step take long to reach a limit
            with located(f"[shapes] {name}", named[name]):
                if self._basic_count(ast.Name(name)) > FACE_LIMIT:
                    raise ProblemError(f"it is made of more than {FACE_LIMIT:,} basic shapes, which is the limit")

    def _parse(self, text: str) -> ast.expr:
        if text not in self._trees:
            self._trees[text] = syntax.parse(text)
        return self._trees[text]

    def _basic_count(self, node: ast.expr) -> int:
        """Mistakes are passed over here, and named when the shape is built."""
        count = 0
        while isinstance(node, ast.BinOp):
            count, node = count + self._basic_count(node.right), node.left
        if isinstance(node, ast.Call) and node.args:
            return count + self._basic_count(node.args[0])
        if not isinstance(node, ast.Name) or not isinstance(text := self.named.get(name := syntax.plain(node.id)), str):
            return count + 1
        if name not in self._counts:
            self._counts[name] = 0
            with suppress(ProblemError):
                self._counts[name] = self._basic_count(self._parse(text))
        return count + self._counts[name]

    def read(self, text: Any) -> Shape:
        if not isinstance(text, str):
            raise ProblemError(f'a shape in quotes is needed, such as "disk((0, 0), 1)", not {text!r}')
        return self._build(self._parse(text))

    def lookup(self, name: str) -> Shape:
        if name not in self.built:
            if name not in self.named:
                raise unknown("shape", name, self.named)
            if name in self._pending:
                circle = " -> ".join([*self._pending[self._pending.index(name) :], name])
                raise ProblemError(f"shapes refer to each other in a circle: {circle}")
            self._pending.append(name)
            with located(f"[shapes] {name}", self.named[name], unless="[shapes]"):
                shape = self.read(self.named[name])
            self._pending.pop()
            self.built[name] = shapes.renamed(
                shape, lambda names: names | {Name(name)} | {Name(f"{name}.{n.text}") for n in names if n.side}
            )
        return self.built[name]

    def _build(self, node: ast.expr) -> Shape:
        if isinstance(node, ast.Name):
            return self.lookup(syntax.plain(node.id))
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            kind, operands = type(node.op), []
            while isinstance(node, ast.BinOp) and type(node.op) is kind:
                operands.append(self._build(node.right))
                node = node.left
            shape = self._build(node)
            _check_edge_count([shape, *operands])
            for operand in operands[::-1] if kind is ast.BitAnd else [self._union(operands[::-1])]:
                shape = _closed(booleans.combine(_OPERATORS[kind], shape, operand))
            return shape
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            return self._call(syntax.plain(node.func.id), node)
        raise ProblemError(f"'{syntax.quote(node)}' is not a shape; shapes combine with +, - and &")

    def _union(self, members: list[Shape]) -> Shape:
        if len(dimensions := sorted({shape.dimension for shape in members})) > 1:
            raise ProblemError(f"a {dimensions[0]}D shape cannot be combined with a {dimensions[1]}D one")
        return _closed(booleans.union(members)) if len(members) > 1 else members[0]

    def _call(self, name: str, node: ast.Call) -> Shape:
        if name in _SYNONYMS:
            raise ProblemError(f"unknown shape function '{name}'; did you mean {_CALLS[_SYNONYMS[name]]}?")
        if name not in _CALLS:
            raise unknown("shape function", name, _CALLS)
        method = getattr(self, f"_{name}")
        keywords = {keyword.arg or "**": keyword.value for keyword in node.keywords}
        with located(name, unless="[shapes]"):
            try:
                return method(*node.args, **keywords)
            except TypeError:
                _check_arguments(inspect.signature(method), node.args, keywords, _CALLS[name])
                raise

    def _numbers(self, node: ast.expr, count: int) -> list[float]:
        numbers, shape = self._scope.numbers(node)
        if len(numbers) != count or len(shape) > 1:
            raise ProblemError(f"'{syntax.quote(node)}' must be {count} number{'s' * (count > 1)}")
        shapes.check_range(max(map(abs, numbers)))
        return numbers

    def _radii(self, node: ast.expr, count: int) -> list[float]:
        radii = self._numbers(node, count)
        if min(radii) < 1 / LENGTH_LIMIT:
            raise ProblemError(f"its radius must be positive, from {1 / LENGTH_LIMIT:g} up, not {min(radii):g}")
        return radii

    def _point(self, node: ast.expr, dimension: int = 2) -> complex:
        return complex(*self._numbers(node, dimension))

    def _interval(self, a: ast.expr, b: ast.expr) -> Shape:
        return shapes.interval(*self._numbers(a, 1), *self._numbers(b, 1))

    def _rectangle(self, low: ast.expr, high: ast.expr) -> Shape:
        return shapes.rectangle(self._point(low), self._point(high))

    def _box(self, low: ast.expr, high: ast.expr) -> Shape:
        if (dimension := len(self._scope.numbers(low)[0])) > 2:
            return shapes.box(self._numbers(low, dimension), self._numbers(high, dimension))
        return self._interval(low, high) if dimension == 1 else self._rectangle(low, high)

    def _disk(self, centre: ast.expr, r: ast.expr) -> Shape:
        return shapes.ellipse(self._point(centre), *self._radii(r, 1) * 2)

    def _torus(self, centre: ast.expr, R: ast.expr, r: ast.expr) -> Shape:
        return _bodies().torus(self._numbers(centre, 3), *self._radii(R, 1), *self._radii(r, 1))

    def _cylinder(self, a: ast.expr, b: ast.expr, r: ast.expr) -> Shape:
        return _bodies().cylinder(self._numbers(a, 3), self._numbers(b, 3), *self._radii(r, 1))

    def _extrude(self, shape: ast.expr, z0: ast.expr, z1: ast.expr) -> Shape:
        return _bodies().extrude(self._plane_shape(shape), *self._numbers(z0, 1), *self._numbers(z1, 1))

    def _revolve(self, shape: ast.expr) -> Shape:
        return _bodies().revolve(self._plane_shape(shape))

    def _plane_shape(self, node: ast.expr) -> Shape:
        if (shape := self._build(node)).dimension != 2:
            raise ProblemError(f"it needs a 2D shape, not a {shape.dimension}D one")
        return shape

    def _ball(self, centre: ast.expr, r: ast.expr) -> Shape:
        if (dimension := len(self._scope.numbers(centre)[0])) > 3:
            return shapes.hyperball(self._numbers(centre, dimension), *self._radii(r, 1))
        if dimension == 3:
            return _bodies().ball(self._numbers(centre, 3), *self._radii(r, 1))
        if dimension == 2:
            return self._disk(centre, r)
        middle, radius = self._point(centre, 1).real, self._radii(r, 1)[0]
        return shapes.interval(middle - radius, middle + radius)

    def _ellipse(self, centre: ast.expr, radii: ast.expr) -> Shape:
        return shapes.ellipse(self._point(centre), *self._radii(radii, 2))

    def _polygon(self, points: ast.expr, sides: ast.expr | None = None) -> Shape:
        numbers, shape = self._scope.numbers(points)
        shapes.check_range(max(map(abs, numbers)))
        if shape[1:] != (2,):
            raise ProblemError("it needs a list of points, such as [(0, 0), (1, 0), (0, 1)]")
        names = None
        if sides is not None:
            items = sides.elts if isinstance(sides, ast.List | ast.Tuple) else [sides]
            names = [syntax.canonical(syntax.quote(item).strip("'")) for item in items]
            if not all(name.isidentifier() for name in names):
                raise ProblemError("sides must be a list of one-word names, such as ['base', 'wall', 'wall']")
            if {"all", "rest"} & {*names}:
                raise ProblemError("a side cannot be called 'all' or 'rest', which have their own meanings")
        return shapes.polygon(list(map(complex, numbers[::2], numbers[1::2])), names)

    def _curve(self, point: ast.expr, s: ast.expr, s0: ast.expr, s1: ast.expr) -> Shape:
        if not isinstance(s, ast.Name):
            raise ProblemError("its second argument must be the parameter's name")
        position = Scope(self._scope.definitions, [syntax.plain(s.id)], tables=self._scope.tables).build(point)
        if tensors.shape_of(position) != (2,) or any(part.uses & ~graph.POSITION for part in position):
            raise ProblemError(f"its first argument must be two real formulas in {syntax.plain(s.id)}")
        return traced_shape(position, *sorted((self._scope.number(s0), self._scope.number(s1))))

    def _file(self, path: ast.expr, scale: ast.expr | None = None) -> Shape:
        if not (isinstance(path, ast.Constant) and isinstance(path.value, str)):
            raise ProblemError("it needs a file's name in quotes, as in file('part.dxf')")
        factor = 1.0 if scale is None else self._numbers(scale, 1)[0]
        if factor < 1 / LENGTH_LIMIT:
            raise ProblemError(f"its scale must be positive, not {factor:g}")
        file, inputs = Path(path.value), self._scope.tables.inputs
        if file.suffix.lower() in drawings.SUFFIXES:
            return drawings.read_drawing(file, factor, inputs)
        from radialis.geometry.solids import files

        if file.suffix.lower() not in files.SUFFIXES:
            known = ", ".join(drawings.SUFFIXES + files.SUFFIXES)
            raise ProblemError(f"{printable(path.value)}: the name must end in one of {known}")
        return _bodies().shape_of(files.read_skin(file, factor, inputs))

    def _wkt(self, text: ast.expr) -> Shape:
        if not (isinstance(text, ast.Constant) and isinstance(text.value, str)):
            raise ProblemError("it needs well-known text in quotes, as in wkt('POLYGON ((0 0, 1 0, 0 1, 0 0))')")
        return drawings.read_wkt(text.value)

    def _translate(self, shape: ast.expr, by: ast.expr) -> Shape:
        original = self._build(shape)
        if original.dimension > 3:
            shift = self._numbers(by, original.dimension)
            return _counted(original._replace(faces=[hyper.shifted(face, shift) for face in original.faces]))
        if original.dimension == 3:
            return _counted(*_bodies().moved(original, np.eye(3), [self._numbers(by, 3)]))
        return _counted(shapes.moved(original, 1, self._point(by, original.dimension)))

    def _rotate(
        self, shape: ast.expr, radians: ast.expr, about: ast.expr | None = None, axis: ast.expr | None = None
    ) -> Shape:
        original, angle = self._build(shape), self._scope.number(radians)
        if original.dimension > 3:
            raise hyper.unsupported("nothing can be turned")
        is_default = about is None or syntax.quote(about) == "origin" and "origin" not in self._scope.definitions
        direction = _AXES["z"] if axis is None else _AXES.get(syntax.quote(axis)) or self._numbers(axis, 3)
        if original.dimension == 3:
            matrix = _bodies().rotation(direction, angle)
            pivot = np.zeros(3) if about is None or is_default else np.array(self._numbers(about, 3))
            return _counted(*_bodies().moved(original, matrix, [pivot - matrix @ pivot]))
        if original.dimension == 2 and (any(direction[:2]) or direction[2] <= 0):
            raise ProblemError("a 2D shape turns in its plane; leave out axis=")
        turn = cmath.rect(1, angle)
        if original.dimension != 2:
            raise ProblemError("an interval cannot be turned")
        turn = complex(*(0.0 if abs(part) < 1e-15 else part for part in (turn.real, turn.imag)))
        centre = 0j if about is None or is_default else self._point(about)
        return _counted(shapes.moved(original, turn, centre - turn * centre))

    def _repeat(self, shape: ast.expr, counts: ast.expr, steps: ast.expr) -> Shape:
        original = self._build(shape)
        if original.dimension > 3:
            raise hyper.unsupported("nothing can be repeated")
        numbers, strides = self._numbers(counts, original.dimension), self._numbers(steps, original.dimension)
        if any(number < 1 or number % 1 for number in numbers):
            raise ProblemError("its counts must be whole numbers from 1 up")
        if math.prod(numbers) > REPEAT_LIMIT:
            raise ProblemError(f"the limit is {REPEAT_LIMIT:,} copies")
        if any(number > 1 and not stride for number, stride in zip(numbers, strides, strict=True)):
            raise ProblemError("a step of 0 puts the copies on top of each other")
        _check_edge_count([original] * int(math.prod(numbers)))
        offsets = [[k * stride for k in range(int(number))] for number, stride in zip(numbers, strides, strict=True)]
        if original.dimension == 3:
            return self._union(_bodies().moved(original, np.eye(3), list(itertools.product(*offsets))))
        return self._union([shapes.moved(original, 1, complex(*offset)) for offset in itertools.product(*offsets)])


def _check_edge_count(members: list[Shape]) -> None:
    if sum(len(shape.faces) for shape in members) > FACE_LIMIT:
        raise ProblemError(f"the shape has more than {FACE_LIMIT:,} edges, which is the limit")


def _closed(shape: Shape) -> Shape:
    """Outlines that pass within a few roundings of each other may be taken to cross once and to miss once."""
    if shape.dimension == 2:
        surplus: dict[complex, int] = {}  # of the edges that start at a point over those that end there
        for edge in shape.faces:
            surplus[edge.start] = surplus.get(edge.start, 0) + 1
            surplus[edge.end] = surplus.get(edge.end, 0) - 1
        for point in (point for point, count in surplus.items() if count > 0):
            raise ProblemError(
                f"two outlines graze each other at {format_place(point)}, too closely to tell "
                "whether they meet; make them touch exactly, overlap or part"
            )
    return shape


def _bodies() -> Any:
    """Imported only for shapes in space."""
    return import_module("radialis.geometry.solids.bodies")


def _counted(shape: Shape) -> Shape:
    """A shape that was just moved."""

    def count_move(names: frozenset[Name]) -> frozenset[Name]:
        return frozenset(name if name.side else name._replace(moves=name.moves + 1) for name in names)

    return shapes.renamed(shape, count_move)


def _check_arguments(signature: inspect.Signature, nodes: list[ast.expr], keywords: dict[str, Any], usage: str) -> None:
    try:
        signature.bind(*nodes, **keywords)
    except TypeError as error:
        raise ProblemError(f"{error}; it takes ({', '.join(signature.parameters)}), as in {usage}") from None
