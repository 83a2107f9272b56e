"""Pictures of fields in time."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from radialis.approximation.patchwork import Approximation
from radialis.language.tensors import Value
from radialis.output.grids import grid_figure
from radialis.output.plots import Sketch, panels_of, row_of_axes
from radialis.output.summary import Neighbourhoods, distinct_times
from radialis.problem.evolution import Span

_TIMES = 6


def time_figure(
    at: Callable[[float], Approximation],
    span: Span,
    left_out_times: Sequence[tuple[float, float]],
    fields: Mapping[str, Value],
    title: str,
    left_out: Neighbourhoods = (),
) -> Figure:
    """Evenly spaced times: curves in 1D, and snapshots on one colour scale in 2D."""
    times = np.linspace(span.start, span.end, _TIMES)
    for start, end in left_out_times:  # nothing is drawn whose error is unknown
        is_unknown = start == span.start and not all(at(start).given.values())  # as a pressure is at the start
        times[((times >= start) if is_unknown else (times > start)) & (times < end)] = end
    views = [at(time) for time in times.tolist()]
    captions = [f"t = {time}" for time in distinct_times(times.tolist())]
    if views[0].frame.dimension > 1:
        return grid_figure(views, captions, fields, title, left_out)
    panels, colours = panels_of(fields, views), colormaps["viridis"](np.linspace(0, 0.88, _TIMES))
    figure, row = row_of_axes(len(panels), title)
    for axes, panel in zip(row, panels, strict=True):
        sketches = [Sketch(view, panel, left_out) for view in views]
        lines = [sketch.draw_curve(axes, color=colour) for sketch, colour in zip(sketches, colours, strict=True)]
        axes.set_xlabel(sketches[0].axis_names[0])
        axes.set_ylabel(panel.label, parse_math=False)
    figure.legend(lines, captions, loc="outside right center", frameon=False)
    return figure
