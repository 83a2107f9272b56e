"""The answer to a problem, with its errors."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import Quantity, boundary_normals
from radialis.arrays import Array, as_points, short_buffers
from radialis.copies import shallow_copy
from radialis.errors import ProblemError, located
from radialis.geometry.blur import shape_blur
from radialis.language import graph, tensors
from radialis.language.graph import Expr
from radialis.language.table_ranges import check_tables
from radialis.problem.evolution import Span
from radialis.problem.statement import Problem
from radialis.results.checks import check_measured_tables
from radialis.threads import one_blas_thread
from radialis.wording import counted

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation

    from radialis.output.choices import Expressions
    from radialis.results.balances import Balance
    from radialis.supplied.earlier import Field

_CHUNK = 200_000  # points at a time, which bounds the memory


class LeftOut(NamedTuple):
    """A field is infinite at `point`, so its error is not judged within `radius` of it."""

    field: str
    point: tuple[float, ...]
    radius: float


def left_out_fields(problem: Problem, components: Sequence[tuple[int, tuple[float, ...], float]]) -> list[LeftOut]:
    names = [name for name, field in problem.fields.items() for _ in tensors.components(field)]
    return list(dict.fromkeys(LeftOut(names[component], point, radius) for component, point, radius in components))


def eigenvalue_names(count: int) -> list[str]:
    """Each is also a report expression."""
    return [f"eigenvalue({k + 1})" for k in range(count)]


class Solution:
    """`report` has the reported numbers; `errors` has the estimated relative error of those and of each field."""

    converged = True  # whether it meets `tol`; the one that a ConvergenceError holds does not
    twins: Sequence["Solution"] = ()  # for earlier solutions that are off by their errors, if the problem has any

    # What a problem with [unknowns] adds: the constants, and for a fit to [data], its statistics.
    unknowns: Mapping[str, float] = {}
    standard_errors: Mapping[str, float] = {}
    correlations: Mapping[str, Mapping[str, float]] = {}
    misfit: Mapping[str, float] = {}

    def __init__(
        self,
        problem: Problem,
        approximation: Approximation,
        tol: float,
        report: Mapping[str, Any],
        errors: Mapping[str, float],
        left_out: Sequence[LeftOut] = (),
    ) -> None:
        self.left_out = list(left_out)
        self.left_out_times: list[tuple[float, float]] = []  # the spans after clashes, in which no error is judged
        self.problem, self.approximation, self.tol = problem, approximation, tol
        self.report, self.errors = dict(report), dict(errors)

    @property
    def error(self) -> float:
        """The largest estimated relative error of a field."""
        return max(self.errors[name] for name in self.problem.fields)

    @property
    def outcome(self) -> str:
        """One sentence on how it was reached."""
        size = f"{counted(self.neuron_count, 'neuron')} on {counted(self.patch_count, 'patch', 'patches')}"
        steps = f" in {counted(self.step_count, 'step')}, ending" if self.step_count else ""
        steps += f" at t = {self.span.end:.6g}" if self.span and not self.converged else ""
        verdict = "Solved to" if self.converged else "NOT CONVERGED: stopped short of"
        return f"{verdict} tol {self.tol:g}{steps} with {size}."

    @property
    def eigenvalues(self) -> Array:
        """In the order of the modes; empty unless the problem has the key `eigen`."""
        return np.array([versions[0] for versions in self.approximation.series.values] if self.problem.eigen else [])

    @property
    def eigenvalue_errors(self) -> Array:
        """The estimated relative error of each."""
        return np.array([self.compute(name)[1] for name in eigenvalue_names(len(self.eigenvalues))])

    def numbers(self) -> tuple[dict[str, Any], dict[str, float]]:
        """The eigenvalues, unknown constants and reported numbers by name; and the errors of those and the fields."""
        names = eigenvalue_names(len(self.eigenvalues))
        values = dict(zip(names, self.eigenvalues.tolist(), strict=True))
        errors = dict(zip(names, self.eigenvalue_errors.tolist(), strict=True))
        return {**values, **self.unknowns, **self.report}, errors | self.errors

    @property
    def span(self) -> Span | None:
        """The times that it holds: the problem's, unless the run was stopped."""
        return self.problem.span and self.problem.span._replace(end=self.approximation.series.ends[-1])

    @property
    def step_count(self) -> int:
        """Zero unless the problem is in time."""
        return len(self.approximation.series.slabs) if self.problem.span else 0

    @property
    def neuron_count(self) -> int:
        return self.approximation.patchwork.neuron_count

    @property
    def patch_count(self) -> int:
        return len(self.approximation.patchwork.leaves)

    def evaluate(
        self, expression: str, points: ArrayLike, t: ArrayLike | None = None, mode: int | None = None
    ) -> Array:
        """Any expression at points of shape (n, d). The result has shape (n, ...), with NaN outside the domain.

        In time it is taken at `t`, by default the end; an array of times puts its shape first. `mode` counts from 1.
        """
        with located("evaluate", expression), one_blas_thread(), short_buffers():
            value = self.problem.formula(expression)
            coordinates = as_points(points, self.approximation.frame.dimension)
            parts, times = tensors.components(value), _as_times(t)
            measures, blocks = graph.leaves(parts, graph.MEASURE), []
            for time in times.ravel().tolist():
                approximation = self.taken(time, mode)
                known = {leaf: Quantity(approximation, leaf, self.tol).value for leaf in measures}
                check_measured_tables(approximation, parts, self.tol)
                for start in range(0, max(len(coordinates), 1), _CHUNK):
                    blocks.append(self._values(approximation, parts, coordinates[start : start + _CHUNK], known))
        values = np.concatenate(blocks) if blocks else np.zeros(0)
        return values.reshape(*times.shape, len(coordinates), *tensors.shape_of(value))

    def taken(self, t: float | None = None, mode: int | None = None) -> Approximation:
        """The networks at one time, or of one mode."""
        if t is not None and not self.problem.span:
            raise ProblemError("t= needs a problem in time")
        if mode is not None and not self.problem.eigen:
            raise ProblemError("mode= needs a problem with the key eigen")
        return (
            self.approximation if t is None and mode is None else self.approximation.series.at(mode if t is None else t)
        )

    def _values(
        self, approximation: Approximation, parts: list[Expr], points: Array, known: Mapping[Expr, Any]
    ) -> Array:
        local = approximation.frame.to_local(np.ascontiguousarray(points.T))
        owners = approximation.patchwork.owners(local)
        needs_normal = any(part.uses & graph.NORMAL for part in parts)
        normals = boundary_normals(self.problem.domain, local) if needs_normal else None

        def inside(formulas: list[Expr]) -> list[Array]:
            return [own[:, owners >= 0] for own in approximation.evaluate(formulas, local, owners, normals, known)]

        check_tables(parts, inside, self.tol)
        values = approximation.without_deviations().evaluate(parts, local, owners, normals, known)
        table = np.empty((len(owners), len(parts)), np.result_type(float, *values))
        for column, own in zip(table.T, values, strict=True):
            column[:] = own[0]
        table[(owners < 0).nonzero()[0]] = np.nan
        return table

    def compute(self, expression: str) -> tuple[Any, Any]:
        """The value of a report expression and its estimated relative error, which may exceed `tol`."""
        with located("compute", expression), one_blas_thread():
            value = self.problem.quantity(expression)
            check_measured_tables(self.approximation, tensors.components(value), self.tol)
            found = [Quantity(self.approximation, part, self.tol) for part in tensors.components(value)]
            errors = np.array([part.error for part in found]) + self.inherited(expression, found)
            errors += shape_blur(self.problem.domain, self.tol)
        if not (shape := tensors.shape_of(value)):
            return found[0].value, float(errors[0])
        return np.reshape([part.value for part in found], shape), errors.reshape(shape)

    def inherited(self, expression: str, found: Sequence[Quantity]) -> Array:
        """The relative error that earlier solutions add to each component. A saved result knows only its largest."""
        if not self.twins:
            largest = max(filter(np.isfinite, self.errors.values()), default=0.0) if self.problem.is_driven else 0.0
            return np.full(len(found), largest)
        formulas = [(own, tensors.components(own.problem.quantity(expression))) for own in self.twins]
        others = [[Quantity(own.approximation, part, own.tol).value for part in parts] for own, parts in formulas]
        gaps = np.nan_to_num(np.abs(np.array(others) - [part.value for part in found]).max(axis=0))
        return np.asarray(gaps / [part.scale or 1.0 for part in found])

    def flows(
        self, t: float | None = None, mode: int | None = None, parts: Sequence[str] | None = None
    ) -> "dict[str, Balance]":
        """For each field whose equation is written with div or laplace: what flows out, and the imbalance.

        `parts` are the boundary parts to list, by default those in [boundary] and `periodic`.
        """
        from radialis.solver.equations.flows import balances

        with located("flows"), one_blas_thread():
            return balances(self, t, mode, parts)

    def peers(self) -> Sequence["Solution"]:
        """Solutions whose numbers differ from its own by errors that its deviations do not show."""
        return self.twins

    def doubt(self, formula: Expr) -> float:
        """What else a report expression may be off by, in its own units."""
        return 0.0

    def field(self, name: str | None = None, t: float | None = None, mode: int | None = None) -> "Field":
        """One field, perhaps at one time or of one mode, as a value for a defined name of another problem."""
        from radialis.supplied.earlier import Field

        return Field(self, name, t, mode)

    def plot(
        self,
        expression: "Expressions" = None,
        ax: Any = None,
        *,
        t: ArrayLike | None = None,
        mode: int | Sequence[int] | None = None,
        kind: str | None = None,
        slice: str | None = None,
    ) -> Any:
        """Draw the fields, or any formulas, and return Matplotlib's axes: an array of them if there are several.

        On the axes `ax`, only the first panel is drawn. `kind` is arrows, streamlines, deformed, patches or error;
        `slice` is a plane such as "z = 0.5".
        """
        from radialis.output.figures import plot

        with located("plot"), one_blas_thread():
            return plot(self, ax, expression=expression, t=t, mode=mode, kind=kind, slice=slice)

    def animate(
        self,
        expression: "Expressions" = None,
        *,
        t: ArrayLike | None = None,
        kind: str | None = None,
        slice: str | None = None,
    ) -> "FuncAnimation":
        """The same pictures as a film through the times `t`. It plays in a notebook."""
        from radialis.output.animation import animate

        with located("animate"), one_blas_thread():
            return animate(self, expression=expression, t=t, kind=kind, slice=slice)

    def _repr_html_(self) -> str:
        from radialis.output.notebook import solution_html

        return solution_html(self)

    def save(self, path: str | Path, **options: Any) -> None:
        """Write the kind of file that the name's ending calls for, whole or not at all."""
        from radialis.saving.formats import save

        with one_blas_thread():
            save(self, path, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        from radialis.saving.solutions import as_bytes, from_bytes

        return from_bytes, (as_bytes(self),)

    def __copy__(self) -> "Solution":
        return shallow_copy(self)

    def __repr__(self) -> str:
        state = f"{'not converged, ' * (not self.converged)}error {self.error:.1e}, {self.neuron_count} neurons"
        return f"<Solution of {', '.join(self.problem.fields)}: {state}>"


def _as_times(t: ArrayLike | None) -> Array:
    try:
        return np.array(t, dtype=object if t is None else float)
    except (TypeError, ValueError):
        raise ProblemError(f"t must be a time or an array of times, not {t!r}") from None
