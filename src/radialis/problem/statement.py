"""A problem: its keys, read and checked."""

import copy
import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from radialis.copies import shallow_copy
from radialis.errors import ProblemError, located
from radialis.files import Inputs
from radialis.geometry.boundary import Boundary
from radialis.geometry.regions import Regions
from radialis.language import graph, tensors
from radialis.language.graph import Expr
from radialis.language.scope import Scope
from radialis.language.syntax import canonical
from radialis.language.tabulated import TableReader
from radialis.language.tensors import Value
from radialis.problem.conditions import bounded_domain, symmetry
from radialis.problem.coverage import check_coverage
from radialis.problem.data import Data, read_data
from radialis.problem.eigen import eigen_power, read_eigen, with_rates
from radialis.problem.equations import Equation, refuse_misplaced
from radialis.problem.evolution import read_initial, read_span
from radialis.problem.fields import field_kinds, read_fields, read_guess
from radialis.problem.keys import as_list, check_keys, checked_tol, mapped, named, plain_number, redefined
from radialis.problem.materials import Interface, read_interfaces
from radialis.problem.measures import check_measures, check_quantity
from radialis.problem.site import Site
from radialis.problem.unknowns import Unknown, check_unknowns, read_unknowns

if TYPE_CHECKING:
    from radialis.supplied.supplies import Supplies

DEFAULT_TOL = 1e-6
SOLID_TOL = 1e-3  # in three or more dimensions


class Problem:
    """A differential equation on a shape, with its conditions. Takes the keys of a problem file."""

    def __init__(self, **keys: Any) -> None:
        self._read(keys, "", Inputs.beside(""))

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any], origin: str, inputs: Inputs | None = None) -> "Problem":
        """`origin`, a file's name, begins every error message. Files come from `inputs`, by default from beside it."""
        problem = cls.__new__(cls)
        problem._read(keys, origin, inputs or Inputs.beside(origin))
        return problem

    @classmethod
    def attempted(cls, keys: Mapping[str, Any], origin: str) -> tuple["Problem", ProblemError | None]:
        """Read up to the first mistake, which is raised only if it leaves no shape. After one, only `sketch` works."""
        problem = cls.__new__(cls)
        try:
            problem._read(keys, origin, Inputs.beside(origin))
        except ProblemError as error:
            if not hasattr(problem, "_site"):
                raise
            return problem, error
        return problem, None

    def sketch(self, is_strict: bool = False) -> tuple[Boundary, Regions, tuple[str, ...]]:
        """The boundary with those of [parts] that are right, the named shapes, and the coordinates' names."""
        site = self._site
        scope = Scope(named(self.keys, "define"), site.axes, None, site.hoops, site.materials, self._tables)
        return site.with_parts(scope, is_strict), site.regions, site.axes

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
        return shallow_copy(self)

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
        known._read_fields(self.is_complex)
        known._read_formulas()
        known.scope.reports = self.scope.reports
        known.reports = {name: known.quantity(self.keys["report"][name]) for name in reports}
        return known

    def formula(self, text: Any) -> Value:
        """Any expression, with the measures in it checked."""
        return self._checked(self.scope.formula(text), is_integrand=True)

    def quantity(self, text: Any) -> Value:
        """A report expression, checked: numbers taken from the fields by at, integral and the like."""
        return self._checked(self.scope.formula(text))

    def _checked(self, value: Value, is_integrand: bool = False) -> Value:
        for part in tensors.components(value):
            check_quantity(part, self.domain, self.span, self.eigen, is_integrand)
        return value

    def _read(self, keys: Mapping[str, Any], origin: str, inputs: Inputs) -> None:
        self.origin, self.inputs, self._tables = origin, inputs, TableReader(inputs)
        # What is undefined gets a message, here or in the solve.
        with located(origin), np.errstate(all="ignore"), _without_collection():
            check_keys(keys)
            if not all(isinstance(own, str) for own in (keys["domain"], *keys.get("shapes", {}).values())):
                from radialis.problem.objects import with_plain_shapes

                keys = with_plain_shapes(keys, inputs)
            self.keys = {key: copy.copy(value) for key, value in keys.items()}
            self.supplies: Supplies | None = None  # the functions and earlier solutions in the keys
            self.title: str = keys.get("title", "")
            definitions = named(keys, "define")
            # Where no unknown may appear, a stand-in for each lets the message say so.
            stand_ins = {name: graph.parameter(name, 0.0, graph.UNKNOWN) for name in named(keys, "unknowns")}
            self._site = site = Site(self.keys, definitions, self._tables, stand_ins)
            site.read_materials(definitions)
            self.tol = checked_tol(keys.get("tol", DEFAULT_TOL if len(site.axes) < 3 else SOLID_TOL))
            constants = Scope(definitions, fields=stand_ins, tables=self._tables)
            self.span = read_span(keys["time"], constants) if "time" in keys else None
            self.eigen = read_eigen(keys["eigen"], constants) if "eigen" in keys else None
            if self.span and self.eigen:
                raise ProblemError("time and eigen: a problem can have only one of them")
            self._tables.supply = self._supplied
            known = Scope(definitions, site.axes, stand_ins, tables=self._tables)
            self.unknowns: dict[str, Unknown] = read_unknowns(named(keys, "unknowns"), known)
            self._found = {name: own.formula for name, own in self.unknowns.items()}
            self._read_fields(is_complex=False)
            self._read_formulas()
            others = [*(residual for _, residual in self.constraints), *self.initial.values()]
            if any(e.is_complex for e in self.governing()) or any(own.uses & graph.COMPLEX for own in others):
                self._read_fields(is_complex=True)
                self._read_formulas()
            self.switches_in_time = list(self.scope.switches_in_time)  # those of the reports do not count
            self.guess = read_guess(named(keys, "guess"), self.fields, self.scope)
            self._read_reports()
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
        levels = [self._site.regions.level(entry.name) for entry in self._site.materials]
        levels += [entry.level for entry in self.interfaces]
        levels += [level for value in quantities for level in check_measures(value, self.domain)]
        return list(dict.fromkeys(levels))

    def _supplied(self, value: Any, name: str) -> Value:
        from radialis.supplied.setting import Setting
        from radialis.supplied.supplies import Supplies

        if self.supplies is None:
            site, taken = self._site, frozenset({*field_kinds(self.keys), *named(self.keys, "define")})
            self.supplies = Supplies(Setting(site.axes, site.hoops, site.frame, site.regions, self.span, taken))
        return self.supplies.formula(value, name)

    def _read_fields(self, is_complex: bool) -> None:
        site, definitions = self._site, named(self.keys, "define")
        site.check_coordinates()
        self.is_complex, self.fields = is_complex, read_fields(self.keys, site.axes, is_complex)
        self.component_count = sum(len(tensors.components(field)) for field in self.fields.values())
        leaves = [own for own in (self.span and self.span.clock, self.eigen and self.eigen.value) if own]
        self.parameters: dict[str, Expr] = {leaf.value.name: leaf for leaf in leaves}
        for name in self.parameters.keys() & {*site.axes, *self.fields, *definitions, *self._found}:
            meaning = "the time" if self.span else "the eigenvalue"
            raise ProblemError(f"{name} is {meaning} in this problem, so nothing else can have that name")
        names = self.fields | self.parameters | self._found
        self.scope = Scope(definitions, site.axes, names, site.hoops, site.materials, self._tables)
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

    def _read_formulas(self) -> None:
        self._read_equations()
        self._read_conditions()
        self.initial = read_initial(self.keys.get("initial", {}), self.span, self.governing(), self.fields, self.scope)
        self._read_constraints()

    def _read_equations(self) -> None:
        texts = as_list(self.keys["equations"])
        if self.eigen:
            self.eigen = self.eigen._replace(power=eigen_power(self.keys, self.eigen.value, self.scope))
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

    def _read_conditions(self) -> None:
        boundary, axis = self._site.with_parts(self.scope), symmetry(self.fields if self._site.hoops else {})
        table, periodic = self.keys.get("boundary", {}), self.keys.get("periodic", [])
        self.domain, self.conditions = bounded_domain(
            boundary, table, periodic, self._read_equation, self._site.hoops, axis, self._site.regions
        )
        if self._site.hoops:
            self.domain.radial = {field[0].value.component for field in self.fields.values() if tensors.shape_of(field)}
        for equation in self.equations:
            for point, _ in equation.point_sources:
                with located("equations", equation.text):
                    self.domain.local(point)
        self.interfaces: list[Interface] = read_interfaces(
            named(self.keys, "interfaces"), self._site.regions, partial(self._read_equation, allowed=graph.OUTSIDE)
        )

    def _read_constraints(self) -> None:
        self.constraints: list[tuple[str, Expr]] = []
        for text in as_list(self.keys.get("constraints", [])):
            with located("constraints", text):
                for residual in self.scope.residuals(text):
                    self._checked(residual)
                    if not residual.uses & graph.MEASURE and not self._found:
                        raise ProblemError("a constraint must take a number from a field, as mean(u) = 0 does")
                    self.constraints.append((text, residual))

    def _read_reports(self) -> None:
        self.reports: dict[str, Expr] = {}
        self.scope.reports = {canonical(name): text for name, text in self.keys.get("report", {}).items()}
        for name, text in self.keys.get("report", {}).items():
            with located(f"[report] {name}", text):
                if name in self.fields:
                    raise ProblemError("this is already the name of a field")
                self.reports[name] = value = self.quantity(text)
                if name in self.unknowns and value is not self.unknowns[name].formula:
                    raise ProblemError("this is already the name of an unknown")
                if tensors.shape_of(value):
                    raise ProblemError(f"a report is one number, not {tensors.describe(value)}; pick one with [0]")
        for name in self.scope.reports:  # now, so that threads which share the scope only read it
            self.scope.lookup(name)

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


@contextmanager
def _without_collection() -> Iterator[None]:
    """A large drawing makes many objects that last. Searching them for cycles would take a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
