"""Pictures of fields."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.tri import Triangulation

from radialis.approximation.integration import Cells
from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.language import graph, tensors
from radialis.language.graph import Expr
from radialis.language.tensors import Value
from radialis.output.summary import Neighbourhoods

_POINTS = 60_000  # about as many are drawn
_TRUE_SHAPE = 12  # a domain up to this many times as long as wide is drawn to scale
_ARROWS = 20  # along the domain's longer side


class Panel(NamedTuple):
    field: str
    label: str
    formula: Expr
    arrows: list[Expr]


def field_figure(
    approximation: Approximation, fields: Mapping[str, Value], title: str, left_out: Neighbourhoods = ()
) -> Figure:
    """One panel for each field: a curve in 1D, filled contours in 2D. A vector shows its length, with arrows."""
    frame, panels = approximation.frame, _panels(fields)
    cells = Cells(approximation.patchwork, None)
    count = int(np.clip((_POINTS / len(cells.owners)) ** 0.5, 5, 150))
    grid = np.indices((count,) * frame.dimension).reshape(frame.dimension, -1) / (count - 1)
    sample, plain = cells.sample(*cells.whole(), grid), approximation.without_deviations()
    values = plain.evaluate([panel.formula for panel in panels], sample.points, sample.owners)
    points = frame.to_user(sample.points)

    figure = Figure(figsize=(6.4 * len(panels), 4.8), layout="constrained")
    for axes, panel, (own,) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, values, strict=True):
        own = _bounded(own, points, [place for place in left_out if place[0] == panel.field])
        if frame.dimension == 1:
            axes.plot(points.reshape(-1, count).T, own.reshape(-1, count).T, color="C0")
            axes.set_ylabel(panel.label, parse_math=False)
        else:
            contours = _draw_contours(axes, approximation, points, own, count)
            figure.colorbar(contours, ax=axes).set_label(panel.label, parse_math=False)
            if panel.arrows and own.any():
                _draw_arrows(axes, plain, panel.arrows, points, own.max())
        axes.set_xlabel("r" if approximation.patchwork.domain.hoops else "x")
    figure.suptitle(title, parse_math=False)
    return figure


def _panels(fields: Mapping[str, Value]) -> list[Panel]:
    panels = []
    for name, field in fields.items():
        components = tensors.components(field)
        for part in ("real", "imag") if components[0].uses & graph.COMPLEX else ("",):
            label = f"{part}({name})" if part else name
            own = [graph.apply(part, component) if part else component for component in components]
            if len(own) == 1:
                panels.append(Panel(name, label, own[0], []))
            else:
                panels.append(Panel(name, f"|{label}|", graph.apply("sqrt", own[0] ** 2 + own[1] ** 2), own))
    return panels


def _bounded(values: Array, points: Array, left_out: Neighbourhoods) -> Array:
    """Cut to the range outside the neighbourhoods of infinite values, which would otherwise take all the colours."""
    is_plain = np.isfinite(values)
    for _, point, radius in left_out:
        is_plain &= np.linalg.norm(points.T - point, axis=1) > radius
    return np.clip(np.nan_to_num(values), values[is_plain].min(), values[is_plain].max())


def _draw_arrows(axes: Any, approximation: Approximation, components: list[Expr], points: Array, most: float) -> None:
    step = np.ptp(points, axis=1).max() / _ARROWS
    lines = [np.linspace(own.min(), own.max(), 2 * max(round(np.ptp(own) / step), 3) + 1)[1::2] for own in points]
    tails = np.reshape(np.meshgrid(*lines), (2, -1))
    local = approximation.frame.to_local(tails)
    owners = approximation.patchwork.owners(local)
    arrows = np.concatenate(approximation.evaluate(components, local[:, owners >= 0], owners[owners >= 0]))
    arrows = np.nan_to_num(arrows, posinf=0, neginf=0)
    arrows *= step / np.maximum(np.hypot(*arrows), most)
    axes.quiver(*tails[:, owners >= 0], *arrows, color="turquoise", angles="xy", scale_units="xy", scale=1, width=0.004)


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
