"""A problem: its keys, read and checked."""

import copy
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from radialis.errors import ProblemError, located, unknown
from radialis.files import Inputs
from radialis.geometry.booleans import combine
from radialis.geometry.boundary import Boundary
from radialis.geometry.reading import ShapeReader
from radialis.geometry.regions import Regions
from radialis.language import graph, tensors
from radialis.language.calculus import derivative
from radialis.language.compiler import Program
from radialis.language.graph import Expr
from radialis.language.scope import RegionValues, Scope, as_condition
from radialis.language.tabulated import TableReader
from radialis.language.tensors import Value
from radialis.problem.conditions import Conditions, bounded_domain, flattened
from radialis.problem.coverage import check_coverage
from radialis.problem.data import Data, read_data
from radialis.problem.equations import Equation, refuse_misplaced
from radialis.problem.evolution import eigen_powers, read_eigen, read_initial, read_span, with_rates
from radialis.problem.keys import HOOPS, as_list, check_keys, checked_tol, mapped, named, plain_number, redefined
from radialis.problem.materials import Interface, read_interfaces, read_materials
from radialis.problem.measures import check_measures
from radialis.problem.unknowns import Unknown, check_unknowns, read_unknowns

if TYPE_CHECKING:
    from radialis.supplied.supplies import Supplies

DEFAULT_TOL = 1e-6
SOLID_TOL = 1e-3  # in three or more dimensions


class Problem:
    """A differential equation on a shape, with its conditions. Takes the keys of a problem file."""

    def __init__(self, **keys: Any) -> None:
        self._read(keys, "", Inputs(Path.cwd()))

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any], origin: str, inputs: Inputs | None = None) -> "Problem":
        """`origin`, a file's name, begins every error message. Files come from `inputs`, by default from beside it."""
        problem = cls.__new__(cls)
        problem._read(keys, origin, inputs or Inputs(Path(origin).parent.absolute()))
        return problem

    @classmethod
    def attempted(cls, keys: Mapping[str, Any], origin: str) -> tuple["Problem", ProblemError | None]:
        """Read up to the first mistake, which is raised only if it leaves no shape. After one, only `sketch` works."""
        problem = cls.__new__(cls)
        try:
            problem._read(keys, origin, Inputs(Path(origin).parent.absolute()))
        except ProblemError as error:
            if not hasattr(problem, "_regions"):
                raise
            return problem, error
        return problem, None

    def sketch(self, is_strict: bool = False) -> tuple[Boundary, Regions, tuple[str, ...]]:
        """The boundary with those of [parts] that are right, the named shapes, and the coordinates' names."""
        boundary, axes = copy.copy(self._boundary), self._axes(self._boundary.frame.dimension)
        boundary.faces, boundary.picked = list(boundary.faces), []
        scope = Scope(named(self.keys, "define"), axes, None, self._hoops, self._materials, self._tables)
        for name, text in named(self.keys, "parts").items():
            with nullcontext() if is_strict else suppress(ProblemError):
                self._pick(boundary, scope, name, text)
        return boundary, self._regions, axes

    def with_values(self, /, **values: Any) -> "Problem":
        """A copy in which defined names have other values."""
        with located(self.origin):
            keys = redefined(self.keys, values)
        return self.from_keys(keys, self.origin, self.inputs.copy())

    def to_toml(self) -> str:
        """The text of a problem file. A function, an earlier solution or a mesh is refused by name."""
        from radialis.problem.writing import as_toml

        return as_toml(self.keys, self.inputs)

    def plain_keys(self) -> dict[str, Any]:
        """The keys as text, numbers, lists and tables. A function or an earlier solution leaves a stand-in."""

        def plain(value: Any, path: tuple[str, ...]) -> Any:
            return plain_number(self.supplies.plain(value, path[-1]) if self.supplies else value)

        return dict(mapped(self.keys, plain))

    @property
    def is_driven(self) -> bool:
        """Whether it was given an earlier solution."""
        return bool(self.supplies and self.supplies.is_driven)

    def __reduce__(self) -> tuple[Any, ...]:
        return Problem.from_keys, (self.keys, self.origin, self.inputs)

    def __copy__(self) -> "Problem":
        twin = Problem.__new__(Problem)
        twin.__dict__.update(self.__dict__)
        return twin

    def plot(self) -> Any:
        """Draw the parts with their names and outward normals, and return Matplotlib's axes."""
        from radialis.output.notebook import plot_parts

        return plot_parts(self)

    def _repr_html_(self) -> str:
        from radialis.output.notebook import problem_html

        return problem_html(self)

    def with_unknowns(self, formulas: Mapping[str, Expr], reports: Iterable[str] = ()) -> "Problem":
        """A forward problem on the same shape, with a known formula for each unknown, and with only these reports."""
        known = copy.copy(self)
        known.unknowns, known.data, known.outlines = {}, None, self.outlines
        known._found = dict(formulas)
        known._read_fields(named(self.keys, "define"), self.domain.dimension, self.is_complex)
        known._read_formulas(copy.copy(self._boundary))
        known.reports = {name: known.quantity(self.keys["report"][name]) for name in reports}
        return known

    def formula(self, text: Any) -> Value:
        """Any expression, with the measures in it checked."""
        value = self.scope.formula(text)
        for part in tensors.components(value):
            self._check_quantity(part, is_integrand=True)
        return value

    def quantity(self, text: Any) -> Value:
        """A report expression, checked: numbers taken from the fields by at, integral and the like."""
        value = self.scope.formula(text)
        for part in tensors.components(value):
            self._check_quantity(part)
        return value

    def _read(self, keys: Mapping[str, Any], origin: str, inputs: Inputs) -> None:
        self.origin, self.inputs, self._tables = origin, inputs, TableReader(inputs)
        with located(origin):
            check_keys(keys)
            if not all(isinstance(own, str) for own in (keys["domain"], *keys.get("shapes", {}).values())):
                from radialis.problem.objects import with_plain_shapes

                keys = with_plain_shapes(keys, inputs)
            self.keys = {key: copy.copy(value) for key, value in keys.items()}
            self.supplies: Supplies | None = None  # the functions and earlier solutions in the keys
            self.title: str = keys.get("title", "")
            definitions = named(keys, "define")
            self._hoops = HOOPS[keys.get("coordinates", "cartesian")]
            # Where no unknown may appear, a stand-in for each lets the message say so.
            stand_ins = {name: graph.parameter(name, 0.0, graph.UNKNOWN) for name in named(keys, "unknowns")}
            boundary = self._read_shape(definitions, stand_ins)
            self.tol = checked_tol(keys.get("tol", DEFAULT_TOL if boundary.frame.dimension < 3 else SOLID_TOL))
            constants = Scope(definitions, fields=stand_ins, tables=self._tables)
            self.span = read_span(keys["time"], constants) if "time" in keys else None
            self.eigen = read_eigen(keys["eigen"], constants) if "eigen" in keys else None
            if self.span and self.eigen:
                raise ProblemError("time and eigen: a problem can have only one of them")
            self._tables.supply = self._supplied
            known = Scope(definitions, self._axes(boundary.frame.dimension), stand_ins, tables=self._tables)
            self.unknowns: dict[str, Unknown] = read_unknowns(named(keys, "unknowns"), known)
            self._found = {name: own.formula for name, own in self.unknowns.items()}
            self._read_fields(definitions, boundary.frame.dimension, is_complex=False)
            self._read_formulas(copy.copy(boundary))
            others = [*(residual for _, residual in self.constraints), *self.initial.values()]
            if any(e.is_complex for e in self.governing()) or any(own.uses & graph.COMPLEX for own in others):
                self._read_fields(definitions, boundary.frame.dimension, is_complex=True)
                self._read_formulas(copy.copy(boundary))
            self.switches_in_time = list(self.scope.switches_in_time)  # those of the reports do not count
            self._read_quantities()
            self._read_data()
            check_coverage(self.domain, self.equations, self.conditions)

    def all_equations(self) -> list[Equation]:
        """The equations, then each distinct boundary condition."""
        return [*self.equations, *(e for entry in dict.fromkeys(self.conditions) for e in entry.equations)]

    def governing(self) -> list[Equation]:
        """`all_equations`, then the conditions on interfaces."""
        return self.all_equations() + [e for interface in self.interfaces for e in interface.equations]

    def evidence(self) -> list[Expr]:
        """Besides the equations, the formulas that bear on the unknowns: readings, start values and constraints."""
        measured = [column.formula for column in self.data.columns] if self.data else []
        return [*measured, *self.initial.values(), *(residual for _, residual in self.constraints)]

    @cached_property
    def outlines(self) -> list[Expr]:
        """The leaves of the regions whose outlines should be seams: materials, interfaces, and those in measures."""
        quantities = [*self.reports.values(), *(residual for _, residual in self.constraints)]
        levels = [self._regions.level(entry.name) for entry in self._materials] + [
            entry.level for entry in self.interfaces
        ]
        levels += [level for value in quantities for level in check_measures(value, self.domain)]
        return list(dict.fromkeys(levels))

    def _read_shape(self, definitions: dict[str, Any], stand_ins: dict[str, Expr]) -> Boundary:
        reader = ShapeReader(named(self.keys, "shapes"), definitions, self._tables, stand_ins)
        with located("domain", self.keys["domain"]):
            shape = reader.read(self.keys["domain"])
        for name in [name for name in reader.named if name not in reader.built]:
            if (other := reader.lookup(name)).dimension == shape.dimension:
                shape = combine("name", shape, other)
        with located("domain", self.keys["domain"]):
            self._boundary = boundary = Boundary(shape, self.inputs.pose)
        self._regions = Regions(reader.built, shape, boundary.frame)
        self._materials: list[RegionValues] = []
        self._materials = read_materials(named(self.keys, "regions"), self._regions, definitions)
        return boundary

    def _supplied(self, value: Any, name: str) -> Value:
        from radialis.supplied.setting import Setting
        from radialis.supplied.supplies import Supplies

        if self.supplies is None:
            frame, names = self._boundary.frame, named(self.keys, "fields") or {"u": "scalar"}
            taken = frozenset({*names, *named(self.keys, "define")})
            setting = Setting(self._axes(frame.dimension), self._hoops, frame, self._regions, self.span, taken)
            self.supplies = Supplies(setting)
        return self.supplies.formula(value, name)

    def _axes(self, dimension: int) -> tuple[str, ...]:
        if dimension > 3:
            return tuple(f"x{axis + 1}" for axis in range(dimension))
        return (("r", "z") if self._hoops else ("x", "y", "z"))[:dimension]

    def _read_fields(self, definitions: dict[str, Any], dimension: int, is_complex: bool) -> None:
        axes = self._axes(dimension)
        if self._hoops == 1 and dimension > 2:
            raise ProblemError("coordinates: axisymmetric coordinates need a shape in r and z as the domain")
        if self._hoops == 2 and dimension > 1:
            raise ProblemError("coordinates: spherical coordinates need an interval of r as the domain")
        self.is_complex = is_complex
        self.fields: dict[str, Value] = {}
        self.component_count = 0
        for name, kind in (named(self.keys, "fields") or {"u": "scalar"}).items():
            if not isinstance(kind, str) or kind not in ("scalar", "vector"):
                raise ProblemError(f'fields: {name} must be "scalar" or "vector", not {kind!r}')
            count = dimension if kind == "vector" else 1
            jets = [graph.jet(self.component_count + k, (0,) * dimension, is_complex) for k in range(count)]
            self.fields[name] = tensors.stack(jets) if kind == "vector" else jets[0]
            self.component_count += count
        others = [(table, named(self.keys, table[1:-1]), (*axes, *self.fields)) for table in ("[define]", "[unknowns]")]
        for table, names, taken in (("fields:", self.fields, axes), *others):
            for name in names:
                if name in taken:
                    raise ProblemError(
                        f"{table} {name}: this is already the name of a {'coordinate' if name in axes else 'field'}"
                    )
        leaves = [own for own in (self.span and self.span.clock, self.eigen and self.eigen.value) if own]
        self.parameters: dict[str, Expr] = {leaf.value.name: leaf for leaf in leaves}
        for name in self.parameters.keys() & {*axes, *self.fields, *definitions, *self._found}:
            meaning = "the time" if self.span else "the eigenvalue"
            raise ProblemError(f"{name} is {meaning} in this problem, so nothing else can have that name")
        names = self.fields | self.parameters | self._found
        self.scope = Scope(definitions, axes, names, self._hoops, self._materials, self._tables)
        for name in definitions:
            self.scope.lookup(name)

    def _read_equation(self, place: str, text: Any, allowed: int = 0) -> list[Equation]:
        with located(place, text):
            residuals = self.scope.residuals(text)
            for residual in residuals:
                refuse_misplaced(residual, allowed)
            if self.eigen:
                residuals = [with_rates(residual, self.eigen) for residual in residuals]
            return [Equation(residual, place, text) for residual in residuals]

    def _symmetry(self) -> Conditions:
        """What holds on an axis: a vector has no radial part, and nothing else has a radial slope."""
        residuals = []
        for field in self.fields.values() if self._hoops else ():
            parts = tensors.components(field)
            residuals += [p if tensors.shape_of(field) and k == 0 else derivative(p, 0) for k, p in enumerate(parts)]
        return Conditions("the axis", tuple(Equation(residual, "the axis", "") for residual in residuals))

    def _read_formulas(self, boundary: Boundary) -> None:
        texts = as_list(self.keys["equations"])
        if self.eigen:
            self.eigen = self.eigen._replace(power=self._eigen_power(self.eigen.value))
        self.equations = [e for text in texts for e in self._read_equation("equations", text, graph.DELTA)]
        for equation in self.equations:
            if any(f.uses & graph.NORMAL for f in (equation.residual, *dict(equation.point_sources).values())):
                with located("equations", equation.text):
                    raise ProblemError("normal, tangent and dn exist only on the boundary")
        if len(self.equations) != self.component_count:
            raise ProblemError(
                "equations: each component of the fields needs one, "
                f"which makes {self.component_count}, not {len(self.equations)}"
            )
        boundary.faces, boundary.picked = list(boundary.faces), []
        for name, text in named(self.keys, "parts").items():
            self._pick(boundary, self.scope, name, text)
        table, periodic = self.keys.get("boundary", {}), self.keys.get("periodic", [])
        self.domain, self.conditions = bounded_domain(
            boundary, table, periodic, self._read_equation, self._hoops, self._symmetry(), self._regions
        )
        if self._hoops:
            self.domain.radial = {field[0].value.component for field in self.fields.values() if tensors.shape_of(field)}
        for equation in self.equations:
            with located("equations", equation.text):
                for point, _ in equation.point_sources:
                    self.domain.local(point)
        self.interfaces: list[Interface] = read_interfaces(
            named(self.keys, "interfaces"), self._regions, partial(self._read_equation, allowed=graph.OUTSIDE)
        )
        self.initial = self._read_initial()
        self.constraints: list[tuple[str, Expr]] = []
        for text in as_list(self.keys.get("constraints", [])):
            with located("constraints", text):
                for residual in self.scope.residuals(text):
                    self._check_quantity(residual)
                    if not residual.uses & graph.MEASURE and not self._found:
                        raise ProblemError("a constraint must take a number from a field, as mean(u) = 0 does")
                    self.constraints.append((text, residual))

    def _pick(self, boundary: Boundary, scope: Scope, name: str, text: Any) -> None:
        with located(f"[parts] {name}", text):
            if name in named(self.keys, "shapes"):
                raise ProblemError("this is already the name of a shape")
            condition = as_condition(scope.formula(text))
            refuse_misplaced(condition)
            if condition.uses & (graph.FIELD | graph.MEASURE):
                raise ProblemError("a part is picked by coordinates and the normal, not by a field")
            if condition.uses & graph.UNKNOWN:
                raise ProblemError("an unknown cannot set the ends of a part")
            if condition.uses & graph.PARAMETERS:
                raise ProblemError("a part cannot change with the time or the eigenvalue")
            boundary.pick(name, condition)

    def _eigen_power(self, value: Expr) -> int:
        """2 if the eigenvalue comes only squared, as a frequency does."""
        found = set()
        tables = ("boundary", "interfaces")
        texts = [own for table in tables for _, entry in flattened(self.keys.get(table, {})) for own in as_list(entry)]
        for text in as_list(self.keys["equations"]) + texts:
            with suppress(ProblemError):  # it is reported with its place later
                for residual in self.scope.residuals(text):
                    found |= {k for k, part in enumerate(eigen_powers(residual, value)) if part is not graph.ZERO}
        return 2 if found - {0} == {2} else 1

    def _read_initial(self) -> dict[graph.Jet, Expr]:
        table = self.keys.get("initial", {})
        if table and not self.span:
            raise ProblemError("[initial]: start values need a problem in time; add time = [start, end]")
        if not self.span:
            return {}
        initial = read_initial(table, self.governing(), self.fields, self.scope.formula)
        return {
            jet: graph.substitute(own, {self.span.clock: graph.constant(self.span.start)})
            for jet, own in initial.items()
        }

    def _read_quantities(self) -> None:
        self.guess: dict[str, Value] = {}
        for name, text in named(self.keys, "guess").items():
            with located(f"[guess] {name}", text):
                if name not in self.fields:
                    raise unknown("field", name, self.fields)
                self.guess[name] = self.scope.formula(text)
                if any(part.uses & ~(graph.POSITION | graph.COMPLEX) for part in tensors.components(self.guess[name])):
                    raise ProblemError("a guess is a formula in the coordinates alone")
        self.reports: dict[str, Expr] = {}
        for name, text in self.keys.get("report", {}).items():
            with located(f"[report] {name}", text):
                if name in self.fields:
                    raise ProblemError("this is already the name of a field")
                self.reports[name] = value = self.quantity(text)
                if name in self.unknowns and value is not self.unknowns[name].formula:
                    raise ProblemError("this is already the name of an unknown")
                if tensors.shape_of(value):
                    raise ProblemError(f"a report is one number, not {tensors.describe(value)}; pick one with [0]")

    def _read_data(self) -> None:
        self.data: Data | None = None
        if self.unknowns and self.eigen:
            raise ProblemError("[unknowns]: they cannot be found in a problem with the key eigen")
        if "data" in self.keys:
            if not self.unknowns:
                raise ProblemError("[data]: there is nothing to fit to it; name what is to be found in [unknowns]")
            self.data = read_data(self.keys["data"], self.domain, self.span, self.scope, list(self.fields))
        if self.unknowns:
            check_unknowns(self.unknowns, self.governing(), self.evidence())

    def _check_quantity(self, value: Expr, is_integrand: bool = False) -> None:
        refuse_misplaced(value)
        if value.uses & graph.VARYING and not is_integrand:
            raise ProblemError("this varies from place to place; make it a number with at, integral, mean or maximum")
        if value.args and not value.uses & ~graph.COMPLEX and not np.isfinite((program := Program([value]))(None)[0]):
            raise ProblemError(f"this is undefined: {program.culprit(None)}")
        check_measures(value, self.domain)
        for measure in (leaf.value for leaf in graph.measures([value])):
            if measure.mode and self.eigen and measure.mode > self.eigen.count:
                raise ProblemError(f"there is no mode {measure.mode}, since eigen asks for {self.eigen.count}")
            if measure.time and self.span and measure.time.op == "constant":
                self.span.check(measure.time.value)
