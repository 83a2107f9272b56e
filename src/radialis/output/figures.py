"""A solution's picture: which times or modes, panels and views it has."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from radialis.drafts import written_whole
from radialis.errors import ProblemError, printable
from radialis.output import choices, grids
from radialis.output.grids import Block, NewFigure
from radialis.output.panels import Panel, panels_of
from radialis.output.plots import Curve, PlaneSketch, Sketch
from radialis.output.probes import Probe
from radialis.output.text import distinct_times, right_digits
from radialis.results.solution import Solution

_TIMES = 6
_MODES = 12
_CAPTION_ERROR = 2e-5  # so that four or five digits of an eigenvalue are shown
CURVE_SIZE = 5.6, 3.9  # inches


class Scene:
    """The panels of a picture, and a probe and a caption for each of its times or modes.

    Unless `t` or `mode` says otherwise, there are `count` of those, or the usual number.
    """

    def __init__(
        self,
        solution: Solution,
        count: int | None = None,
        expression: choices.Expressions = None,
        t: Any = None,
        mode: Any = None,
        kind: str | None = None,
        slice: str | None = None,
    ) -> None:
        self.problem = problem = solution.problem
        self.title = " ".join(filter(None, [problem.title, "(not converged)" * (not solution.converged)]))
        formulas = choices.chosen_formulas(problem, expression)
        self._plane, self.is_curve = choices.given_plane(problem, slice), problem.domain.dimension == 1
        count = count or (1 if kind in ("patches", "error") else None)
        times = choices.chosen_times(solution, t, count or _TIMES)
        modes = choices.chosen_modes(solution, mode, count or _MODES)
        self.captions = [f"t = {time}" for time in distinct_times(times)] if times else [""]
        self.probes = [Probe(solution, t=time) for time in times] or [Probe(solution)]
        if problem.eigen:
            values, errors = solution.eigenvalues.tolist(), np.maximum(solution.eigenvalue_errors, _CAPTION_ERROR)
            name = problem.eigen.value.value.name
            self.captions = [f"{k}: {name} = {right_digits(values[k - 1], errors[k - 1])}" for k in modes]
            self.probes = [Probe(solution, mode=k) for k in modes]
        if kind == "error" and expression is None:
            formulas = problem.fields
        self.panels = panels_of(formulas, self.probes, kind)

    def block(self, panel: Panel, views: int, is_single: bool = False) -> Block:
        """`views` pictures share the page. Unless `is_single`, a solid at one time is shown in several ways."""
        notes = [""] * len(self.probes)
        if self.problem.domain.dimension == 2:
            sketches: Sequence[Sketch] = [PlaneSketch(probe, panel, views) for probe in self.probes]
        else:
            sketches, notes = self._in_space(panel, views, is_single)
        if panel.motion and panel.magnification > 1 and not self.problem.eigen and not self._plane:
            notes[0] = f"deformation × {panel.magnification:,.9g}"
        return grids.block_of(
            panel, sketches, self.captions * (len(sketches) // len(self.captions)), notes, len(self.probes) > 1
        )

    def _in_space(self, panel: Panel, views: int, is_single: bool) -> tuple[Sequence[Sketch], list[str]]:
        from radialis.output.slices import Slice
        from radialis.output.solid_fields import solid_series, solid_views

        box = self.problem.domain.frame.bounds
        if self._plane or self.problem.domain.dimension > 3:
            slices = [Slice(probe, panel, box, self._plane, views) for probe in self.probes]
            return slices, [slices[0].caption, *[""] * (len(slices) - 1)]
        if len(self.probes) > 1 or is_single:
            return solid_series(self.probes, panel, box, views), [""] * len(self.probes)
        sides, (axis, position) = solid_views(self.probes[0], panel, box)
        inside = Slice(self.probes[0], panel, box, {axis: position}, 2)
        return [*sides, inside], [*[""] * len(sides), inside.caption]


def draw(solution: Solution, new: NewFigure = Figure, has_title: bool = True, **options: Any) -> list[Any]:
    """The whole picture on a new figure. Returns its axes, without the colour bars."""
    scene = Scene(solution, **options)
    title = scene.title * has_title
    if not scene.is_curve:
        return grids.draw_blocks([scene.block(panel, len(scene.probes)) for panel in scene.panels], title, new)
    if solution.problem.eigen and len(scene.probes) > 1:
        return _draw_mode_curves(scene, title, new)
    rows, columns = grids.shape_of_grid(len(scene.panels), 2)
    grid = grids.taken(grids.page(new, title, rows, columns, CURVE_SIZE, "constrained"), len(scene.panels))
    for axes, panel in zip(grid, scene.panels, strict=True):
        lines = _draw_curves(axes, scene, panel)
    if len(lines) > 1:
        grid[columns - 1].legend(lines, scene.captions, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return grid


def plot(solution: Solution, ax: Any, **options: Any) -> Any:
    """On a new figure of pyplot's, or the first panel alone on the axes `ax`."""
    choices.check_picture(solution.problem, **options)
    if ax is None:
        from matplotlib import pyplot

        grid = draw(solution, pyplot.figure, **options)
        return grid[0] if len(grid) == 1 else np.array(grid)
    if not hasattr(ax, "tricontourf"):
        raise ProblemError(f"ax: this must be one set of Matplotlib's axes, not a {type(ax).__name__}")
    has_curves = solution.problem.domain.dimension == 1 and bool(solution.problem.span)
    scene = Scene(solution, None if has_curves else 1, **options)
    if scene.is_curve:
        if len(_draw_curves(ax, scene, scene.panels[0])) > 1:
            ax.legend(frameon=False)
    elif len(scene.probes) > 1:
        raise ProblemError("one set of axes shows one time or mode; leave ax out for several")
    else:
        block, (width, height) = scene.block(scene.panels[0], 1, is_single=True), ax.bbox.size / ax.figure.dpi
        grids.draw_block(block, [ax], (min(width, height / block.aspect), min(height, width * block.aspect)))
    return ax


def _draw_curves(axes: Any, scene: Scene, panel: Panel) -> list[Any]:
    """One curve alone takes the axes' next colour, so that several calls can share them."""
    if len(scene.probes) == 1:
        label = ", ".join(filter(None, [panel.label, *scene.captions]))
        return [Curve(scene.probes[0], panel).draw(axes, label=printable(label).replace("$", r"\$"))]
    colours = colormaps["viridis"](np.linspace(0, 0.88, len(scene.probes)))
    styles = zip(scene.probes, colours, scene.captions, strict=True)
    return [Curve(probe, panel).draw(axes, color=colour, label=caption) for probe, colour, caption in styles]


def _draw_mode_curves(scene: Scene, title: str, new: NewFigure) -> list[Any]:
    rows, columns = grids.shape_of_grid(len(scene.probes), 3)
    slots = grids.page(new, title, len(scene.panels) * rows, columns, (2.8, 1.75 + 0.4 / rows), "constrained")
    found = []
    for own, panel in zip(slots.reshape(len(scene.panels), -1), scene.panels, strict=True):
        grid = grids.taken(own, len(scene.probes))
        for axes, probe, caption in zip(grid, scene.probes, scene.captions, strict=True):
            if axes is not grid[0]:
                axes.sharey(grid[0])
            axes.axhline(0, color="0.7", linewidth=0.8)
            Curve(probe, panel).draw(axes)
            axes.set_title(caption, fontsize="medium", parse_math=False)
        grids.keep_outer_labels(grid, columns)
        found += grid
    return found


def picture(solution: Solution, **options: Any) -> Figure:
    return draw(solution, **options)[0].figure


def write_figure(figure: Figure, file: Any, suffix: str) -> None:
    """In a vector format the dots are only those of the filled contours."""
    figure.savefig(file, format=suffix[1:], dpi=300 if suffix in (".pdf", ".svg") else 130, bbox_inches="tight")


def save_figure(figure: Figure, path: Path) -> None:
    with written_whole(path) as draft:
        write_figure(figure, draft, path.suffix.lower())


def write_picture(solution: Solution, path: Path, **options: Any) -> None:
    write_figure(picture(solution, **options), path, path.suffix.lower())
