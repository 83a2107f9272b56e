"""One panel at one time or mode: a curve on a line, or filled contours in the plane."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator
from matplotlib.tri import Triangulation

from radialis.arrays import Array
from radialis.errors import printable
from radialis.output.meshes import flat_mesh
from radialis.output.panels import Panel, Reading
from radialis.output.probes import Probe
from radialis.output.scales import Scale, SharedPower

INK = "0.12"
_STEPS = 130  # across a picture that stands alone
_TRUE_SHAPE = 12  # a domain up to this many times as long as wide is drawn to scale
_ARROWS = 20  # along the longer side
_PIXELS = 240  # along the side of a square, of the grid on which streamlines are traced
_SPACING = 9  # pixels between streamlines


class Sketch(Protocol):
    """`views` sketches share the room, and the points, that one would have alone."""

    reading: Reading
    box: Array  # shape (2, 2): the lower left and the upper right of what is drawn
    axis_names: Sequence[str]  # empty if it has no axes

    def draw(self, axes: Any, scale: Scale) -> None: ...


def true_aspect(box: Array) -> float | None:
    """Height over width, unless that is too extreme to draw."""
    width, height = box[1] - box[0]
    return height / width if max(width, height) < _TRUE_SHAPE * min(width, height) else None


def draw_arrows(axes: Any, tails: Array, vectors: Array, step: Any, most: float) -> None:
    """Vectors of the length `most` span `step`, and none spans more. Stretched axes each have their own step."""
    arrows = 0.9 * np.reshape(step, (-1, 1)) * vectors / np.maximum(np.hypot(*vectors), most or 1)
    style = {"angles": "xy", "scale_units": "xy", "scale": 1, "units": "inches", "width": 0.011, "minlength": 0}
    axes.quiver(*tails, *arrows, color=INK, pivot="middle", headwidth=4, zorder=3, **style)


def _readings(probe: Probe, panel: Panel) -> list[tuple[Array, Array, float | None]]:
    """The points, values and noise of the steady [data] that measured what the panel shows."""
    data = probe.problem.data
    if not data or data.times is not None or panel.kind:
        return []
    columns = [own for own in data.columns if [own.formula] == list(panel.components)]
    return [(probe.frame.to_user(data.points[:, own.rows]), own.values, own.noise) for own in columns]


class Curve:
    def __init__(self, probe: Probe, panel: Panel) -> None:
        self._probe, self._panel, mesh = probe, panel, flat_mesh(probe.patchwork, 3 * _STEPS)
        self.reading = panel.read(probe, mesh.points, mesh.owners)
        places = probe.frame.to_user(mesh.points)[0]
        order = np.lexsort([places, probe.patchwork.middles[0, mesh.owners]])
        breaks = np.flatnonzero(np.diff(mesh.owners[order])) + 1  # so that jumps and gaps stay open
        self._seams = places[order][breaks]
        self._line = np.insert([places[order], self.reading.values[order]], breaks, np.nan, axis=1)

    def draw(self, axes: Any, **style: Any) -> Any:
        (line,) = axes.plot(*self._line, solid_capstyle="round", **style)
        axes.margins(x=0)
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.grid(True, color="0.92", linewidth=0.7)
        axes.set_axisbelow(True)
        axes.set_xlabel(self._probe.problem.scope.axes[0])
        axes.set_ylabel(printable(self._panel.label), parse_math=False)
        if self._panel.kind == "error" and self.reading.span[1] > 0:
            axes.set_yscale("log", nonpositive="mask")
        elif self._panel.kind == "patches":
            axes.vlines(self._seams, 0, 1, transform=axes.get_xaxis_transform(), color="0.6", linewidth=0.6)
            axes.update_datalim([(self._line[0, 0], 0)])
        else:
            axes.yaxis.set_major_formatter(SharedPower())
        for points, values, noise in _readings(self._probe, self._panel):
            style = {"color": INK, "markersize": 4, "markerfacecolor": "white", "clip_on": False}
            dots = axes.errorbar(points[0], values, noise, fmt="o", linewidth=0.8, zorder=3, **style)
            axes.legend([line, dots], ["fitted", "readings"], frameon=False)
        return line


class PlaneSketch:
    def __init__(self, probe: Probe, panel: Panel, views: int = 1) -> None:
        self._probe, self._panel, self._views = probe, panel, views
        self._mesh = mesh = flat_mesh(probe.patchwork, _STEPS / views**0.35)
        self.reading = panel.read(probe, mesh.points, mesh.owners)
        self.axis_names: Sequence[str] = probe.problem.scope.axes
        self._points = self._drawn(mesh.points, mesh.owners)
        both = np.hstack([self._points, probe.frame.to_user(mesh.points)])
        self.box = np.array([both.min(axis=1), both.max(axis=1)])

    def _drawn(self, points: Array, owners: Array) -> Array:
        places = self._probe.frame.to_user(points)
        return places + self._panel.shifts(self._probe, points, owners) if self._panel.motion else places

    def draw(self, axes: Any, scale: Scale) -> None:
        values, cells, kind = scale.within(self.reading.values), self._mesh.cells, self._panel.kind
        if len(cells := cells[~np.isnan(values[cells]).any(axis=1)]):
            triangles = Triangulation(self._points[0], self._points[1], cells)
            colours = scale.to_rgba((scale.levels[1:] + scale.levels[:-1]) / 2)
            contours = axes.tricontourf(triangles, np.nan_to_num(values), levels=scale.levels, colors=colours)
            contours.set_rasterized(True)  # a PDF viewer would show a hairline round each cell
        self._draw_edges(axes)
        if kind == "arrows":
            self._draw_arrows(axes, scale.levels[-1])
        elif kind == "streamlines":
            self._draw_streamlines(axes)
        elif kind == "patches":
            from radialis.output.neurons import draw_neurons

            draw_neurons(axes, self._probe.patchwork)
        for points, measured, _ in _readings(self._probe, self._panel):
            axes.scatter(*points, s=14, c=scale.to_rgba(scale.within(measured)), edgecolors="white", linewidths=0.5)

    def _draw_edges(self, axes: Any) -> None:
        probe = self._probe
        outer = {face.label for face in probe.domain.faces}  # periodic sides are seams too
        held = [(face, owner) for owner, leaf in enumerate(probe.patchwork.leaves) for face in leaf.piece.faces]
        walls, seams = ([own for own in held if (own[0].label in outer) == is_wall] for is_wall in (True, False))
        inner = [(face, -1) for level in probe.problem.outlines for face in level.value.inner_faces]
        is_moved = bool(self._panel.motion)
        for faces, moves, style in (
            (seams * (self._panel.kind == "patches"), False, {"colors": "0.3", "linewidths": 0.4}),
            (inner * (not is_moved), False, {"colors": "0.55", "linewidths": 0.6}),
            (walls * is_moved, False, {"colors": "0.55", "linewidths": 0.8, "linestyles": [(0, (4, 2))]}),
            (walls, is_moved, {"colors": INK, "linewidths": 0.9, "capstyle": "round"}),
        ):
            if faces:
                along = np.linspace(0, 1, 65)[None]
                points = np.hstack([face.locate(along).points for face, _ in faces])
                owners = np.repeat([owner for _, owner in faces], along.size)
                points = self._drawn(points, owners) if moves else probe.frame.to_user(points)
                axes.add_collection(LineCollection(list(points.T.reshape(len(faces), -1, 2)), **style))  # type: ignore[arg-type]

    def _vectors(self, places: Array) -> Array:
        """At places (2, ...) in the user's coordinates; NaN outside the domain."""
        points = self._probe.frame.to_local(places.reshape(2, -1))
        owners, found = self._probe.patchwork.owners(points), np.full(points.shape, np.nan)
        found[:, owners >= 0] = self._panel.read(self._probe, points[:, owners >= 0], owners[owners >= 0]).components
        return found.reshape(places.shape)

    def _grid(self, count: float) -> tuple[Array, Array]:
        """The middles of squares on the page, `count` along the longer side; and their sides."""
        aspect = true_aspect(self.box) or 0.4
        counts = np.ceil(count * np.array([1, aspect]) / max(aspect, 1)).astype(int).clip(3)
        sides = (self.box[1] - self.box[0]) / counts
        return (self.box[0] + sides * (np.indices(counts).T + 0.5)).T, sides

    def _draw_arrows(self, axes: Any, most: float) -> None:
        tails, sides = self._grid(_ARROWS / self._views**0.25)
        vectors = self._vectors(tails)
        is_inside = ~np.isnan(vectors[0])
        draw_arrows(
            axes, tails[:, is_inside], vectors[:, is_inside], sides.mean() if true_aspect(self.box) else sides, most
        )

    def _draw_streamlines(self, axes: Any) -> None:
        from radialis.output.streamlines import streamlines

        aspect = true_aspect(self.box) or 0.4
        places, sides = self._grid(_PIXELS * max(aspect, 1 / aspect) ** 0.5 / self._views**0.25)
        traced = streamlines(self._vectors(places) / sides[:, None, None], _SPACING)
        lines = [places[:, 0, 0] + sides * line for line in traced]
        axes.add_collection(LineCollection(lines, colors=INK, linewidths=0.55))
        if lines:
            shares = 0.3 + 0.4 * (0.618 * np.arange(len(lines)) % 1)  # so that the heads do not form a row
            ends = np.array([line[int(share * len(line)) :][:2] for line, share in zip(lines, shares, strict=True)])
            style = {"angles": "xy", "units": "inches", "scale_units": "inches", "width": 0.01, "pivot": "middle"}
            head = {"headwidth": 5, "headlength": 7, "headaxislength": 6}
            ways = np.diff(ends, axis=1)[:, 0]
            ways /= np.linalg.norm(ways, axis=1, keepdims=True)
            axes.quiver(*ends[:, 0].T, *ways.T, color=INK, scale=1 / 0.07, **style, **head)
