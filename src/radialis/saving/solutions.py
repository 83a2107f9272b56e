"""Saving and loading a solution, with the earlier ones that its problem takes."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, located
from radialis.inverse.answers import Recovered
from radialis.inverse.statistics import Spread
from radialis.language import graph
from radialis.problem.statement import Problem
from radialis.results.solution import LeftOut, Solution
from radialis.saving.archive import Record, changed, read_archive, refusing_damage, require, write_archive
from radialis.saving.neurons import trainable_from, trainable_record
from radialis.saving.patches import PatchReader, PatchWriter, inner_point
from radialis.saving.problems import problem_from, problem_record
from radialis.saving.weights import weights_from, weights_record
from radialis.training.cycles import Run
from radialis.training.trained import Trained

_WITNESSES = 32
_STATISTICS = ("unknowns", "standard_errors", "correlations", "misfit")


def load_solution(path: str | Path) -> Solution:
    """Open a file that `Solution.save` wrote with the ending .npz."""
    with located(str(path)):
        try:
            with open(path, "rb") as file:
                return _read(file)
        except ProblemError:
            raise
        except (OSError, ValueError) as error:
            raise ProblemError(f"the file cannot be read: {getattr(error, 'strerror', error)}") from None


def write_solution(solution: Solution, path: Path) -> None:
    with open(path, "wb") as file:
        _write(solution, file)


def as_bytes(solution: Solution) -> bytes:
    _write(solution, file := io.BytesIO())
    return file.getvalue()


def from_bytes(data: bytes) -> Solution:
    """Pickles name this function, so it must keep its name and its place."""
    with located("a pickled solution"):
        return _read(io.BytesIO(data))


def _write(solution: Solution, file: IO[bytes]) -> None:
    records: list[Record] = []
    numbers: dict[Solution, int] = {}

    def number_of(own: Solution) -> int:
        if own not in numbers:
            record = {"problem": problem_record(own.problem, number_of), "twins": list(map(number_of, own.twins))}
            records.append(record | _record(own))
            numbers[own] = len(records) - 1
        return numbers[own]

    number_of(solution)
    write_archive(file, {"solutions": records})


def _read(file: IO[bytes]) -> Solution:
    solutions: list[Solution] = []
    with refusing_damage():
        for record in read_archive(file)["solutions"]:
            solution = _solution(record, problem_from(record["problem"], solutions))
            solution.twins = [solutions[number] for number in record["twins"]]
            _check_witness(solution, record["witness"])
            solutions.append(solution)
        return solutions[-1]


def _record(solution: Solution) -> Record:
    leaves = solution.approximation.patchwork.leaves
    points = np.hstack([inner_point(leaf.piece) for leaf in leaves[:: len(leaves) // _WITNESSES + 1]])
    record: Record = {"witness": {"points": points, "values": _fields_at(solution, points)}}
    if isinstance(solution, Trained):
        networks = {"network": trainable_record(solution.network), "start": trainable_record(solution.start)}
        history = {name: solution.history[name] for name in solution.history.dtype.names or ()}
        record["trained"] = {**networks, "history": history, "status": solution.status, "message": solution.message}
        # Its errors cost a solve, so they are kept only if they have been asked for.
        return record | {name: vars(solution)[name] for name in ("report", "errors") if name in vars(solution)}
    problem, patches = solution.problem, PatchWriter(solution.problem)
    record |= {"tol": solution.tol, "converged": solution.converged, "report": solution.report}
    record |= {"errors": solution.errors, "left_out": solution.left_out, "left_out_times": solution.left_out_times}
    record["fields"] = weights_record(solution.approximation, problem, patches)
    if isinstance(solution, Recovered):
        record["recovered"] = {name: getattr(solution, name) for name in _STATISTICS}
        if own := solution.scatter:
            fields = weights_record(own.approximation, problem, patches)
            record["scatter"] = {"fields": fields, "share": own.share, "known": own.is_known}
    return record | patches.lists


def _solution(record: Record, problem: Problem) -> Solution:
    if "trained" in record:
        return _trained(record, problem)
    patchworks = PatchReader(problem, record).patchworks
    left_out = [LeftOut(name, tuple(point), radius) for name, point, radius in record["left_out"]]
    require(record["errors"].keys() >= problem.fields.keys())
    solution = (Recovered if "recovered" in record else Solution)(
        problem,
        weights_from(record["fields"], problem, patchworks),
        float(record["tol"]),
        record["report"],
        record["errors"],
        left_out,
    )
    solution.converged = bool(record["converged"])
    solution.left_out_times = [(start, end) for start, end in record["left_out_times"]]
    if isinstance(solution, Recovered):
        vars(solution).update({name: dict(record["recovered"][name]) for name in _STATISTICS})
        if own := record.get("scatter"):
            solution.scatter = Spread(weights_from(own["fields"], problem, patchworks), own["share"], own["known"])
            solution.has_functions = any(unknown.shape is not None for unknown in problem.unknowns.values())
    return solution


def _trained(record: Record, problem: Problem) -> Trained:
    own = record["trained"]
    history = np.rec.fromarrays(list(own["history"].values()), [(name, float) for name in own["history"]])
    run = Run(trainable_from(own["network"]), history, str(own["status"]), str(own["message"]))
    trained = Trained(problem, trainable_from(own["start"]), run)
    vars(trained).update({name: dict(record[name]) for name in ("report", "errors") if name in record})
    return trained


def _fields_at(solution: Solution, points: Array) -> Array:
    """At points of the frame, with shape (component, version, point)."""
    approximation, problem = solution.approximation, solution.problem
    jets: Sequence[graph.Expr] = [graph.jet(k, (0,) * len(points)) for k in range(problem.component_count)]
    return np.array(approximation.evaluate(jets, points, approximation.patchwork.owners(points)))


def _check_witness(solution: Solution, witness: Record) -> None:
    """Another machine rounds differently, by up to the solution's own error where large weights cancel."""
    found, saved = _fields_at(solution, witness["points"]), witness["values"]
    with np.errstate(invalid="ignore"):
        slack = np.nan_to_num(np.abs(saved - saved[:, :1])).max(axis=1, keepdims=True) + 1e-7 * np.abs(saved)
        slack += 1e-7 * np.nan_to_num(np.abs(solution.approximation.sizes), posinf=0)[:, None, None]
        is_same = ~(np.abs(found - saved) > slack) & (np.isfinite(found) == np.isfinite(saved))
    if not is_same.all():
        raise changed("its fields do not have the same values")
