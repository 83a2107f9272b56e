"""Pictures of fields."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.tri import Triangulation

from radialis.approximation.integration import Cells
from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.language import graph, tensors
from radialis.language.tensors import Value

_POINTS = 60_000  # about as many are drawn
_TRUE_SHAPE = 12  # a domain up to this many times as long as wide is drawn to scale


def field_figure(approximation: Approximation, fields: Mapping[str, Value], title: str) -> Figure:
    """One panel for each field: a curve in 1D, filled contours in 2D. A vector shows its length."""
    panels = {}
    for name, field in fields.items():
        if tensors.shape_of(field):
            panels[f"|{name}|"] = tensors.norm(field)
        elif field.uses & graph.COMPLEX:
            panels |= {f"{part}({name})": graph.apply(part, field) for part in ("real", "imag")}
        else:
            panels[name] = field
    cells, frame = Cells(approximation.patchwork, None), approximation.frame
    hoops = approximation.patchwork.domain.hoops
    count = int(np.clip((_POINTS / len(cells.owners)) ** 0.5, 5, 150))
    grid = np.indices((count,) * frame.dimension).reshape(frame.dimension, -1) / (count - 1)
    sample = cells.sample(*cells.whole(), grid)
    values = approximation.without_deviations().evaluate(list(panels.values()), sample.points, sample.owners)
    points = frame.to_user(sample.points)

    figure = Figure(figsize=(6.4 * len(panels), 4.8), layout="constrained")
    for axes, label, (own,) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, values, strict=True):
        if frame.dimension == 1:
            axes.plot(points.reshape(-1, count).T, own.reshape(-1, count).T, color="C0")
            axes.set_ylabel(label, parse_math=False)
        else:
            contours = _draw_contours(axes, approximation, points, own, count)
            figure.colorbar(contours, ax=axes).set_label(label, parse_math=False)
        axes.set_xlabel("r" if hoops else "x")
    figure.suptitle(title, parse_math=False)
    return figure


def _draw_contours(axes: Any, approximation: Approximation, points: Array, values: Array, count: int) -> Any:
    """The cells' own grids follow holes and curved edges exactly."""
    index = np.arange(len(values)).reshape(-1, count, count)
    a, b, c, d = (
        corner.ravel() for corner in (index[:, :-1, :-1], index[:, 1:, :-1], index[:, 1:, 1:], index[:, :-1, 1:])
    )
    triangles = np.concatenate([np.stack([a, b, c], axis=1), np.stack([a, c, d], axis=1)])
    contours = axes.tricontourf(Triangulation(points[0], points[1], triangles), values, levels=24, cmap="inferno")
    for face in approximation.patchwork.domain.faces:
        axes.plot(
            *approximation.frame.to_user(face.locate(np.linspace(0, 1, 40)[None]).points), color="black", linewidth=0.8
        )
    spans = np.ptp(points, axis=1)
    axes.set(
        ylabel="z" if approximation.patchwork.domain.hoops else "y",
        aspect="equal" if spans.max() < _TRUE_SHAPE * spans.min() else "auto",
    )
    return contours


def save_figure(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path, dpi=130, bbox_inches="tight")
    except OSError as error:
        raise ProblemError(f"{path}: the picture cannot be written: {error.strerror}") from None
