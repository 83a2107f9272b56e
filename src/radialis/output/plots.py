"""Pictures of fields."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.tri import Triangulation

from radialis.approximation.integration import Cells
from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.files import written_whole
from radialis.language import tensors
from radialis.language.graph import Expr
from radialis.language.tensors import Value
from radialis.output.summary import Neighbourhoods

if TYPE_CHECKING:
    from radialis.output.solid_fields import SolidSketch

LEVELS = 24  # about as many colours fill the contours
_POINTS = 60_000  # about as many are drawn
_TRUE_SHAPE = 12  # a domain up to this many times as long as wide is drawn to scale
_ARROWS = 20  # along the domain's longer side


class Panel(NamedTuple):
    """A field, or the real or the imaginary part of one."""

    field: str
    label: str
    components: list[Expr]
    part: Callable[[Array], Array]

    @property
    def is_vector(self) -> bool:
        return len(self.components) > 1


def panels_of(fields: Mapping[str, Value], approximations: Sequence[Approximation]) -> list[Panel]:
    """The weights say what is complex, since a real problem may have complex modes."""
    is_complex = any(np.iscomplexobj(own.weights[0]) for own in approximations)
    panels = []
    for name, field in fields.items():
        components = tensors.components(field)
        for part in (np.real, np.imag)[: 1 + is_complex]:
            label = f"{part.__name__}({name})" if is_complex else name
            panels.append(Panel(name, f"|{label}|" if len(components) > 1 else label, components, part))
    return panels


class Sketch:
    """One panel's values on the cells' own grids, which follow holes and curved edges exactly.

    A vector has its length. `views` sketches share the points that one would have alone.
    """

    def __init__(self, approximation: Approximation, panel: Panel, left_out: Neighbourhoods, views: int = 1) -> None:
        self._plain, self._panel, self._views = approximation.without_deviations(), panel, views
        self._frame, self._domain = approximation.frame, approximation.patchwork.domain
        cells, dimension = Cells(approximation.patchwork, None), self._frame.dimension
        self._count = count = int(np.clip((_POINTS / views / len(cells.owners)) ** 0.5, 5, 150))
        sample = cells.sample(*cells.whole(), np.indices((count,) * dimension).reshape(dimension, -1) / (count - 1))
        self._points, parts = self._frame.to_user(sample.points), self._evaluate(sample.points, sample.owners)
        places = [place for place in left_out if place[0] == panel.field]
        self.values = _bounded(np.hypot(*parts) if panel.is_vector else parts[0], self._points, places)
        self.axis_names = "rz" if self._domain.hoops else "xy"

    @property
    def aspect(self) -> float:
        """Height over width, as it is drawn."""
        return self._true_aspect or 0.6

    @property
    def _true_aspect(self) -> float | None:
        spans = np.ptp(self._points, axis=1)
        return spans[1] / spans[0] if len(spans) > 1 and spans.max() < _TRUE_SHAPE * spans.min() else None

    def _evaluate(self, points: Array, owners: Array) -> Array:
        return self._panel.part(np.concatenate(self._plain.evaluate(self._panel.components, points, owners)))

    def draw_curve(self, axes: Any, **style: Any) -> Any:
        """Each cell has its own line, so that jumps and gaps stay open."""
        rows = np.reshape([self._points[0], self.values], (2, -1, self._count))
        return axes.plot(*np.pad(rows, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan).reshape(2, -1), **style)[0]

    def draw_contours(self, axes: Any, levels: Any = LEVELS, cmap: str = "inferno") -> Any:
        """A vector gets arrows too, the longest for the top of `levels` if those are given."""
        index = np.arange(len(self.values)).reshape(-1, self._count, self._count)
        a, b, c, d = (
            corner.ravel() for corner in (index[:, :-1, :-1], index[:, 1:, :-1], index[:, 1:, 1:], index[:, :-1, 1:])
        )
        triangles = np.concatenate([np.stack([a, b, c], axis=1), np.stack([a, c, d], axis=1)])
        mesh = Triangulation(self._points[0], self._points[1], triangles)
        contours = axes.tricontourf(mesh, self.values, levels=levels, cmap=cmap)
        for face in self._domain.faces:
            outline = self._frame.to_user(face.locate(np.linspace(0, 1, 40)[None]).points)
            axes.plot(*outline, color="black", linewidth=0.8)
        axes.set_aspect("equal" if self._true_aspect else "auto")
        if self._panel.is_vector and self.values.any():
            self._draw_arrows(axes, levels[-1] if np.ndim(levels) else self.values.max())
        return contours

    def _draw_arrows(self, axes: Any, most: float) -> None:
        points = self._points
        step = np.ptp(points, axis=1).max() / _ARROWS * self._views**0.25
        lines = [np.linspace(own.min(), own.max(), 2 * max(round(np.ptp(own) / step), 3) + 1)[1::2] for own in points]
        tails = np.reshape(np.meshgrid(*lines), (2, -1))
        local = self._frame.to_local(tails)
        owners = self._plain.patchwork.owners(local)
        arrows = np.nan_to_num(self._evaluate(local[:, owners >= 0], owners[owners >= 0]), posinf=0, neginf=0)
        arrows *= step / np.maximum(np.hypot(*arrows), most)
        style = {"color": "turquoise", "angles": "xy", "scale_units": "xy", "scale": 1}
        axes.quiver(*tails[:, owners >= 0], *arrows, width=0.004 * self._views**0.25, **style)


def solid_sketches(
    approximation: Approximation, panel: Panel, left_out: Neighbourhoods, views: int = 1
) -> list["SolidSketch"]:
    """From above, from below if it stands alone, and last cut open if that says more."""
    from radialis.output.solid_fields import SolidSketch, cut_open
    from radialis.output.views import VIEWS

    plain, places = approximation.without_deviations(), [place for place in left_out if place[0] == panel.field]

    def field(points: Array) -> tuple[Array, Array]:
        owners, parts = plain.patchwork.owners(points), np.full((len(panel.components), points.shape[1]), np.nan)
        values, is_inside = np.full(len(owners), np.nan), owners >= 0
        inner = panel.part(np.concatenate(plain.evaluate(panel.components, points[:, is_inside], owners[is_inside])))
        sizes = np.linalg.norm(inner, axis=0) if panel.is_vector else inner[0]
        values[is_inside], parts[:, is_inside] = _bounded(sizes, points[:, is_inside], places), inner
        return values, parts

    pieces, sides = plain.patchwork.domain.pieces, [VIEWS[0], VIEWS[-1]][: 1 + (views == 1)]
    sketches = [SolidSketch(pieces, field, view, views) for view in sides]
    opened = cut_open(approximation, field, np.concatenate([sketch.values for sketch in sketches]), views)
    return [*sketches, opened] if opened else sketches


def field_figure(
    approximation: Approximation, fields: Mapping[str, Value], title: str, left_out: Neighbourhoods = ()
) -> Figure:
    """One panel for each field: a curve in 1D, filled contours in 2D. A vector shows its length, with arrows."""
    panels = panels_of(fields, [approximation])
    figure, row = row_of_axes(len(panels), title)
    for axes, panel in zip(row, panels, strict=True):
        sketch = Sketch(approximation, panel, left_out)
        if approximation.frame.dimension == 1:
            sketch.draw_curve(axes)
            axes.set_ylabel(panel.label, parse_math=False)
        else:
            figure.colorbar(sketch.draw_contours(axes), ax=axes).set_label(panel.label, parse_math=False)
            axes.set_ylabel(sketch.axis_names[1])
        axes.set_xlabel(sketch.axis_names[0])
    return figure


def row_of_axes(count: int, title: str) -> tuple[Figure, Any]:
    figure = Figure(figsize=(6.4 * count, 4.8), layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure, figure.subplots(1, count, squeeze=False)[0]


def _bounded(values: Array, points: Array, left_out: Neighbourhoods) -> Array:
    """Cut to the range outside the neighbourhoods of infinite values, which would otherwise take all the colours."""
    is_plain = np.isfinite(values)
    for _, point, radius in left_out:
        is_plain &= np.linalg.norm(points.T - point, axis=1) > radius
    return np.clip(np.nan_to_num(values), values[is_plain].min(), values[is_plain].max())


def save_figure(figure: Figure, path: Path) -> None:
    with written_whole(path) as draft:
        figure.savefig(draft, dpi=130, bbox_inches="tight")
