"""Files for ParaView: a .vtu with one mesh, and a .pvd that lists one of those for each time."""

from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import meshio
import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, printable
from radialis.language import tensors
from radialis.language.tensors import Value
from radialis.output import choices
from radialis.output.meshes import Mesh, flat_mesh
from radialis.output.probes import Probe
from radialis.problem.statement import Problem
from radialis.results.solution import Solution

_TIMES = 41
_STEPS = {1: 400, 2: 100, 3: 24}  # by dimension
_MOST_STEPS = {1: 1000, 2: 1000, 3: 100}
_CELLS = {1: "line", 2: "triangle", 3: "tetra"}


def check_mesh(problem: Problem, t: Any = None, **options: Any) -> None:
    if len(choices.given_times(problem, t)) > 1:
        raise ProblemError("a .vtu file holds one time; for several, end the name in .pvd")
    _check(problem, **options)


def check_series(problem: Problem, **options: Any) -> None:
    if not problem.span:
        raise ProblemError("a .pvd file needs a problem in time; end the name in .vtu")
    _check(problem, **options)


def _check(problem: Problem, count: Any = None, **options: Any) -> None:
    if problem.domain.dimension > 3:
        raise ProblemError("there is no mesh in more than three dimensions; save a picture or a .csv")
    choices.check_choices(problem, **options)
    choices.given_count(count, _MOST_STEPS[problem.domain.dimension])


def write_mesh(
    solution: Solution, path: Path, expression: Any = None, t: Any = None, mode: Any = None, count: Any = None
) -> None:
    probes = {f" mode {k}": Probe(solution, mode=k) for k in choices.chosen_modes(solution, mode)}
    probes = probes or {"": Probe(solution, next(iter(choices.chosen_times(solution, t, 1)), None))}
    formulas = choices.chosen_formulas(solution.problem, expression)
    _write(path, _mesh(next(iter(probes.values())), count), probes, formulas)


def write_series(solution: Solution, path: Path, expression: Any = None, t: Any = None, count: Any = None) -> None:
    """Each time has the mesh of its own patches."""
    formulas, last = choices.chosen_formulas(solution.problem, expression), None
    root = ElementTree.Element("VTKFile", type="Collection", version="0.1")
    collection = ElementTree.SubElement(root, "Collection")
    for number, time in enumerate(sorted(set(choices.chosen_times(solution, t, _TIMES)))):
        probe, name = Probe(solution, time), f"{path.stem}_{number:04}.vtu"
        if probe.patchwork is not last:
            mesh, last = _mesh(probe, count), probe.patchwork
        _write(path.with_name(name), mesh, {"": probe}, formulas)
        ElementTree.SubElement(collection, "DataSet", timestep=repr(time), file=name)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _mesh(probe: Probe, count: int | None) -> Mesh:
    steps = count or _STEPS[probe.frame.dimension]
    if probe.frame.dimension < 3:
        return flat_mesh(probe.patchwork, steps)
    from radialis.output.tetrahedra import solid_mesh

    return solid_mesh(probe.patchwork, steps)


def _write(path: Path, mesh: Mesh, probes: Mapping[str, Probe], formulas: Mapping[str, Value]) -> None:
    """Each probe's key ends the names of its arrays."""
    arrays = {}
    for ending, probe in probes.items():
        for label, value in formulas.items():
            parts = tensors.components(value)
            values = probe.values(parts, mesh.points, mesh.owners)
            values = _in_space(np.where(np.isinf(values), np.nan, values).T, tensors.shape_of(value), len(mesh.points))
            for name, own in choices.real_parts(label, values).items():
                arrays[name + ending] = own
            if label in probe.problem.fields and probe.has_errors:
                arrays[f"error({label}){ending}"] = probe.errors(parts, mesh.points, mesh.owners)
    points = _in_space(probe.frame.to_user(mesh.points).T, (len(mesh.points),), len(mesh.points))
    # meshio writes names as they are, and in the locale's encoding.
    named = {escape(printable(name)).encode("ascii", "xmlcharrefreplace").decode(): own for name, own in arrays.items()}
    cells, patches = [(_CELLS[len(mesh.points)], mesh.cells)], {"patch": [mesh.owners[mesh.cells[:, 0]]]}
    meshio.write(path, meshio.Mesh(points, cells, named, patches), file_format="vtu")


def _in_space(values: Array, shape: tuple[int, ...], dimension: int) -> Array:
    """From shape (point, component). ParaView knows vectors by their three components, and tensors by their nine."""
    if not shape:
        return values[:, 0]
    if set(shape) != {dimension}:
        return values
    return np.pad(values.reshape(-1, *shape), [(0, 0), *[(0, 3 - dimension)] * len(shape)]).reshape(len(values), -1)
