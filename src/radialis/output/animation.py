"""A solution in time as a film, with one scale for all its frames."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.figure import Figure

from radialis.errors import ProblemError, printable
from radialis.output import choices, grids
from radialis.output.figures import CURVE_SIZE, Scene
from radialis.output.plots import Curve
from radialis.problem.statement import Problem
from radialis.results.solution import Solution

_FRAMES = 41
_MOST_FRAMES = 500
_RATE = 10  # frames a second
_VIEWS = 4  # a frame has the detail of one picture among so many
_DPI = 90


class Film(FuncAnimation):
    """Matplotlib's animation, which also plays in a notebook."""

    def _repr_html_(self) -> str:
        return self.to_jshtml()


def check(problem: Problem, t: Any = None, **options: Any) -> None:
    if not problem.span:
        raise ProblemError("an animation needs a problem in time")
    if len(choices.given_times(problem, t)) > _MOST_FRAMES:
        raise ProblemError(f"an animation has at most {_MOST_FRAMES} frames")
    choices.check_picture(problem, **options)


def animate(solution: Solution, frames: int = _FRAMES, **options: Any) -> Film:
    check(solution.problem, **options)
    scene = Scene(solution, frames, **options)
    grid, redraw = (_curves if scene.is_curve else _contours)(scene)
    figure = grid[0].figure
    figure.set_dpi(_DPI)

    def show(frame: int) -> Any:
        redraw(frame)
        figure.suptitle(", ".join(filter(None, [printable(scene.title), scene.captions[frame]])), parse_math=False)
        return ()

    show(0)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # or the axes would shift with the width of each caption
    figure.set_layout_engine(None)  # the placeholder that this leaves would have each frame drawn twice
    return Film(figure, show, len(scene.probes), init_func=tuple, interval=1000 / _RATE)


def _curves(scene: Scene) -> tuple[list[Any], Any]:
    rows, columns = grids.shape_of_grid(len(scene.panels), 2)
    grid = grids.taken(grids.page(Figure, " ", rows, columns, CURVE_SIZE, "constrained"), len(scene.panels))
    lines = [
        [Curve(probe, panel).draw(axes, color="C0") for probe in scene.probes]
        for axes, panel in zip(grid, scene.panels, strict=True)
    ]

    def redraw(frame: int) -> None:
        for (_, number), line in np.ndenumerate(np.array(lines)):
            line.set_visible(number == frame)

    return grid, redraw


def _contours(scene: Scene) -> tuple[list[Any], Any]:
    blocks = [scene.block(panel, _VIEWS, is_single=True) for panel in scene.panels]
    stills = [block.still(0) for block in blocks]
    grid = grids.draw_blocks(stills, " ", Figure)

    def redraw(frame: int) -> None:
        for axes, block in zip(grid, blocks, strict=True):
            for artist in [*axes.collections, *axes.images, *axes.lines, *axes.texts]:
                artist.remove()
            grids.draw_sketch(axes, block.sketches[frame], block.scale, block.boxes[frame], block.notes[0])

    return grid, redraw


def write_animation(solution: Solution, path: Path, **options: Any) -> None:
    animate(solution, **options).save(path, writer="pillow", fps=_RATE)
