"""Laying pictures out on a page, and giving them their axes and colour bars."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from radialis.arrays import Array
from radialis.errors import printable
from radialis.output.panels import Panel
from radialis.output.plots import Sketch, true_aspect
from radialis.output.scales import Scale, SharedPower, is_flat

NewFigure = Callable[..., Figure]  # Figure itself, or pyplot's where the user is to see it
_ALONE = 5.6, 3.7  # inches: the widest and the tallest that one picture is drawn
_WIDTH = 7.2  # of a grid without its labels
_TALLEST = 3.0  # of one picture in a grid


class Block(NamedTuple):
    """The pictures of one panel, which share its colours. In a series they are times or modes, and share axes."""

    sketches: Sequence[Sketch]
    scale: Scale
    boxes: Sequence[Array]
    moments: Sequence[str]  # the time or the mode of each
    notes: Sequence[str]
    is_series: bool

    @property
    def aspect(self) -> float:
        return max(map(_aspect, self.sketches, self.boxes))

    def still(self, number: int) -> "Block":
        """One picture of a series alone, on the scale of them all."""
        return Block([self.sketches[number]], self.scale, self.boxes[:1], [""], self.notes[:1], False)


def block_of(
    panel: Panel, sketches: Sequence[Sketch], moments: Sequence[str], notes: Sequence[str], is_series: bool
) -> Block:
    boxes = [sketch.box for sketch in sketches]
    if is_series:
        boxes = [np.array([np.min(boxes, axis=0)[0], np.max(boxes, axis=0)[1]])] * len(boxes)
    return Block(sketches, Scale(panel, [sketch.reading for sketch in sketches]), boxes, moments, notes, is_series)


def _aspect(sketch: Sketch, box: Array) -> float:
    width, height = box[1] - box[0]
    return (true_aspect(box) or (0.4 if width > height else 1.6)) if sketch.axis_names else height / width


def page(new: NewFigure, title: str, rows: int, columns: int, size: tuple[float, float], layout: str) -> Array:
    """Axes of shape (row, column), each with `size` inches for itself and its labels."""
    figure = new(figsize=(columns * size[0] + 0.2, rows * size[1] + 0.35 * bool(title)), layout=layout)
    figure.get_layout_engine().set(w_pad=0.1, h_pad=0.06)  # type: ignore[union-attr, call-arg]
    if title:
        figure.suptitle(printable(title), parse_math=False)
    return figure.subplots(rows, columns, squeeze=False)


def shape_of_grid(count: int, most_columns: int) -> tuple[int, int]:
    rows = math.ceil(count / most_columns)
    return rows, math.ceil(count / rows)


def taken(slots: Array, count: int) -> list[Any]:
    """The first of these axes. The others are removed."""
    for axes in slots.ravel()[count:]:
        axes.remove()
    return list(slots.ravel()[:count])


def draw_blocks(blocks: Sequence[Block], title: str, new: NewFigure) -> list[Any]:
    """Single pictures stand side by side. Otherwise each block has rows of its own."""
    aspect, count = max(block.aspect for block in blocks), max(len(block.sketches) for block in blocks)
    rows, columns, width = _grid(count, aspect, blocks[0].is_series)
    size = columns * width, rows * width * aspect
    beside, below = (0.9, 1.6) if is_flat(*size) else (2.0, 0.9)  # inches, for labels and the colour bar
    if count == 1:
        shape = shape_of_grid(len(blocks), 1 if aspect < 0.5 else 2 if len(blocks) == 4 else 3)
        slots = page(new, title, *shape, (size[0] + beside, size[1] + below), "compressed")
        grids = [[axes] for axes in taken(slots, len(blocks))]
    else:
        room = max(width, 1.3) + beside / columns, width * aspect + 0.45 + (below - 0.45) / rows
        layout = "compressed" if blocks[0].is_series else "constrained"  # the first shrinks all to the flattest
        slots = page(new, title, len(blocks) * rows, columns, room, layout).reshape(len(blocks), -1)
        grids = [taken(own, len(block.sketches)) for own, block in zip(slots, blocks, strict=True)]
    for grid, block in zip(grids, blocks, strict=True):
        draw_block(block, grid, size, columns)
    return [axes for grid in grids for axes in grid]


def _grid(count: int, aspect: float, is_series: bool) -> tuple[int, int, float]:
    """The rows and columns of a block, and the width of one picture in inches."""
    if count == 1:
        return 1, 1, min(_ALONE[0] if aspect > 0.36 else _WIDTH, _ALONE[1] / aspect)
    if not is_series:
        return 1, count, _TALLEST * 1.15 / max(aspect, 1)
    most = 1 if aspect < 0.2 else 2 if aspect < 0.55 else 3 if aspect < 1.2 else 4 if aspect < 2.4 else 6
    rows, columns = shape_of_grid(count, most)
    return rows, columns, min(_WIDTH / columns, _TALLEST / aspect)


def draw_block(block: Block, grid: Sequence[Any], size: tuple[float, float], columns: int = 1) -> None:
    """`size` is about that of the whole grid, in inches."""
    for axes, sketch, box, *words in zip(grid, block.sketches, block.boxes, block.moments, block.notes, strict=True):
        draw_sketch(axes, sketch, block.scale, box, ", ".join(filter(None, words)))
    if block.is_series:
        keep_outer_labels(grid, columns)
    block.scale.draw_bar(grid, *size)


def draw_sketch(axes: Any, sketch: Sketch, scale: Scale, box: Array, caption: str) -> None:
    sketch.draw(axes, scale)
    is_true = not sketch.axis_names or true_aspect(box) is not None
    margins = 0.02 * (np.ptp(box, axis=0).max() if is_true else np.ptp(box, axis=0))
    (left, bottom), (right, top) = box[0] - margins, box[1] + margins
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal" if is_true else "auto")
    axes.apply_aspect()  # so that the room for ticks is known
    if caption:
        axes.set_title(printable(caption), fontsize="medium", parse_math=False)
    if not sketch.axis_names:
        axes.set_axis_off()
    for axis, name in zip((axes.xaxis, axes.yaxis), sketch.axis_names, strict=False):
        axis.set_label_text(name)
        axis.set_major_formatter(SharedPower())
        axis.get_major_locator().set_params(nbins=int(np.clip(axis.get_tick_space(), 2, 6)), steps=[1, 2, 5, 10])
    axes.spines[["top", "right"]].set_visible(False)


def keep_outer_labels(grid: Sequence[Any], columns: int) -> None:
    for k, axes in enumerate(grid):
        is_left, is_bottom = k % columns == 0, k + columns >= len(grid)
        axes.xaxis.label.set_visible(is_bottom)
        axes.yaxis.label.set_visible(is_left)
        axes.yaxis.offsetText.set_visible(is_left)
        axes.tick_params(labelleft=is_left, labelbottom=is_bottom, labelsize="small")
