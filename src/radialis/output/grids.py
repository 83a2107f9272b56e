"""Grids of small pictures, one for each time, mode or side."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from radialis.approximation.patchwork import Approximation
from radialis.language.tensors import Value
from radialis.output.plots import LEVELS, Panel, Sketch, panels_of, solid_sketches
from radialis.output.summary import Neighbourhoods

_WIDTH = 6.9  # inches, of a grid without its labels
_TALLEST = 3.2  # inches, of one picture


def grid_figure(
    views: Sequence[Approximation],
    captions: Sequence[str],
    fields: Mapping[str, Value],
    title: str,
    left_out: Neighbourhoods,
    is_signed: bool = False,
) -> Figure:
    """A grid for each field, on one scale. Fields that are signed have zero in the middle of it."""
    panels = panels_of(fields, views)
    sketches: list[list[Any]] = [[_sketch(view, panel, left_out, len(views)) for view in views] for panel in panels]
    aspect = sketches[0][0].aspect
    most = 1 if aspect < 0.2 else 2 if aspect < 0.55 else 3 if aspect < 1.2 else 4 if aspect < 2.4 else 6
    rows = math.ceil(len(views) / most)
    columns = math.ceil(len(views) / rows)
    width = min(_WIDTH / most, _TALLEST / aspect)
    size = columns * max(width, 1.5) + 1.9, len(panels) * (rows * (width * aspect + 0.4) + 0.5) + 0.3
    figure = Figure(figsize=size, layout="compressed")
    figure.suptitle(title, parse_math=False)
    grids = figure.subplots(len(panels) * rows, columns, squeeze=False).reshape(len(panels), -1)
    for slots, panel, own in zip(grids, panels, sketches, strict=True):
        for axes in slots[len(views) :]:
            axes.remove()
        grid = list(slots[: len(views)])
        is_curve = views[0].frame.dimension == 1
        if is_curve:
            _draw_curves(grid, own)
        else:
            _draw_contours(figure, grid, own, panel, is_signed and not panel.is_vector)
        for k, (axes, caption) in enumerate(zip(grid, captions, strict=True)):
            is_left, is_bottom = k % columns == 0, k + columns >= len(views)
            axes.set_title(caption, fontsize="medium", parse_math=False)
            axes.set_xlabel(own[k].axis_names[0] * is_bottom)
            axes.set_ylabel((panel.label if is_curve else own[k].axis_names[1]) * is_left, parse_math=False)
            axes.tick_params(labelleft=is_left, labelbottom=is_bottom, labelsize="small")
            axes.locator_params(nbins=4, steps=[1, 2, 5, 10])
    return figure


def solid_figure(
    approximation: Approximation, fields: Mapping[str, Value], title: str, left_out: Neighbourhoods = ()
) -> Figure:
    """A row of views for each field."""
    panels = panels_of(fields, [approximation])
    sketches = [solid_sketches(approximation, panel, left_out) for panel in panels]
    columns, height = max(map(len, sketches)), 4 * np.clip(sketches[0][0].aspect, 0.6, 1.3)
    figure = Figure(figsize=(4.2 * columns + 1, height * len(panels) + 0.5), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for row, panel, own in zip(figure.subplots(len(panels), columns, squeeze=False), panels, sketches, strict=True):
        for axes in row[len(own) :]:
            axes.remove()
        _draw_contours(figure, list(row[: len(own)]), own, panel, is_signed=False)
    return figure


def _sketch(view: Approximation, panel: Panel, left_out: Neighbourhoods, count: int) -> Any:
    if view.frame.dimension == 3:
        return solid_sketches(view, panel, left_out, count)[-1]
    return Sketch(view, panel, left_out, count)


def _draw_curves(grid: Sequence[Any], sketches: Sequence[Sketch]) -> None:
    for axes in grid[1:]:
        axes.sharey(grid[0])
    for axes, sketch in zip(grid, sketches, strict=True):
        axes.axhline(0, color="0.8", linewidth=0.8)
        sketch.draw_curve(axes)


def _draw_contours(figure: Figure, grid: list[Any], sketches: Sequence[Any], panel: Panel, is_signed: bool) -> None:
    values = np.concatenate([sketch.values for sketch in sketches])
    locator = MaxNLocator(LEVELS, symmetric=is_signed)
    levels = np.array(locator.tick_values(*locator.nonsingular(values.min(), values.max())))
    for axes, sketch in zip(grid, sketches, strict=True):
        sketch.values = np.clip(sketch.values, levels[0], levels[-1])  # a rounding's excess would stay blank
        contours = sketch.draw_contours(axes, levels, "RdBu_r" if is_signed else "inferno")
    bar = figure.colorbar(contours, ax=grid, aspect=30, ticks=MaxNLocator(8, steps=[1, 2, 5, 10]))
    bar.set_label(panel.label, parse_math=False)
