"""A problem as a record: its keys, the files that it read, its frame, and a point on each boundary part."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from radialis.approximation.covers import part_label
from radialis.errors import located, printable
from radialis.files import Inputs
from radialis.geometry.domain import Domain
from radialis.geometry.faces import MIDDLE
from radialis.geometry.regions import lies_on
from radialis.problem.keys import mapped, plain_number
from radialis.problem.statement import Problem
from radialis.results.solution import Solution
from radialis.saving.archive import SIZE_LIMIT, Record, changed, require
from radialis.supplied.earlier import Field


def earlier_fields(problem: Problem) -> list[Field]:
    """In the order of the keys."""
    found: list[Field | None] = []
    mapped(problem.keys, lambda value, _: found.append(Field.of(value)))
    return [field for field in found if field]


def problem_record(problem: Problem, number_of: Callable[[Solution], int]) -> Record:
    """`number_of` saves an earlier solution."""
    lost = []

    def without_functions(value: Any, path: tuple[str, ...]) -> Any:
        if problem.supplies and callable(value):
            lost.append(path[-1])
            return problem.supplies.plain(value, path[-1])
        return plain_number(value)

    def with_numbers(value: Any, _: Any) -> Any:
        if field := Field.of(value):
            return {"@field": [number_of(field.solution), field.name, field.t, field.mode, field.variant]}
        return str(value) if isinstance(value, PurePath) else value

    keys, inputs, frame = mapped(problem.keys, without_functions), problem.inputs, problem.domain.frame
    if lost:  # better now than when the file is opened
        with located(f"without the function {lost[0]}, which cannot be saved, the problem cannot be read"):
            Problem.from_keys(keys, "", inputs.copy())
    record = {"keys": mapped(keys, with_numbers), "origin": PurePath(problem.origin).name, "files": inputs.contents}
    if inputs.skins:
        from radialis.saving.skins import skin_record  # SciPy's splines are slow to import

        record["skins"] = {name: skin_record(skin) for name, skin in inputs.skins.items()}
    points = {name: faces[0].locate(MIDDLE).points[:, 0] for name, faces in _part_faces(problem.domain).items()}
    return record | {"frame": {"origin": frame.origin, "axes": frame.axes}, "parts": points}


def problem_from(record: Record, earlier: Sequence[Solution]) -> Problem:
    def with_fields(value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {"@field"}:
            number, name, t, mode, variant = value["@field"]
            return Field(earlier[number], name, t, mode, variant)
        if isinstance(value, dict):
            return {key: with_fields(own) for key, own in value.items()}
        return [with_fields(own) for own in value] if isinstance(value, list) else value

    require(all(isinstance(data, memoryview) for data in record["files"].values()))
    require(sum(map(len, record["files"].values())) <= SIZE_LIMIT)
    inputs = Inputs(None, {name: bytes(data) for name, data in record["files"].items()})
    inputs.pose = origin, axes = record["frame"]["origin"], record["frame"]["axes"]
    require(np.allclose(axes.T @ axes, np.eye(len(origin))))
    if "skins" in record:
        from radialis.saving.skins import skin_from

        inputs.skins = {name: skin_from(skin) for name, skin in record["skins"].items()}
    problem = Problem.from_keys(with_fields(record["keys"]), str(record["origin"]), inputs)
    faces, frame = _part_faces(problem.domain), problem.domain.frame
    slack = 10 * frame.precision + max(piece.sag for piece in problem.domain.pieces)
    for name, point in record["parts"].items():
        if not lies_on(faces.get(name, []), point, slack):
            raise changed(f"the boundary part '{printable(name)}' is not in the same place")
    return problem


def _part_faces(domain: Domain) -> dict[str, list[Any]]:
    """A name that is ambiguous or empty is left out."""
    by_label = defaultdict(list)
    for face in domain.faces:
        by_label[part_label(face)].append(face)
    numbers = {label: number for number, label in enumerate(by_label)}
    return {
        name: [face for label in sorted(labels, key=numbers.__getitem__) for face in by_label[label]]
        for name, labels in sorted(domain.parts.items())
        if labels
    }
