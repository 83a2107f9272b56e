"""Pictures of a problem's parts, with their names and their outward normals."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.faces import Face
from radialis.output.inventory import Inventory
from radialis.output.labels import Label, draw_labels, paler
from radialis.output.marks import COLOURS, MOST_LABELS, Mark, caption, font_size, marks_of

_MARGIN = 62  # points round the domain, for labels
_TRUE_SHAPE = 25  # a domain up to this many times as long as wide is drawn to scale


def part_figure(inventory: Inventory, new: Callable[..., Figure] = Figure) -> Figure:
    if inventory.frame.dimension > 3:
        raise ProblemError("there is no picture of the parts in more than three dimensions")
    marks = marks_of(inventory)
    if inventory.frame.dimension < 3:
        return _flat_figure(inventory, marks, new)
    from radialis.output.solid_parts import views_figure

    return views_figure(inventory, marks, new)


class _Page:
    """Maps the frame to points of the page, as complex numbers."""

    def __init__(self, inventory: Inventory, longest: float) -> None:
        self._frame, self._low, spans = (
            inventory.frame,
            inventory.frame.bounds[0],
            np.ptp(inventory.frame.bounds, axis=0),
        )
        is_true = spans.max() <= _TRUE_SHAPE * spans.min()
        sizes = longest * (spans / spans.max() if is_true else np.where(spans == spans.max(), 1, 0.3))
        self.scales, self._units = sizes / spans, np.array([1, 1j])[: len(spans)]
        self.corner = complex(self._units @ sizes) + 2 * _MARGIN * (1 + 1j)

    def of_user(self, points: Array) -> Any:
        return (points.T - self._low) * self.scales @ self._units + _MARGIN * (1 + 1j)

    def direction(self, normal: Array) -> complex:
        seen = complex(normal / self.scales @ self._units)
        return seen / abs(seen)

    def trace(self, face: Face) -> Array:
        return self.of_user(self._frame.to_user(face.locate(np.linspace(0, 1, 33)[None]).points))

    def draw_scales(self, axes: Any, names: tuple[str, ...]) -> None:
        for side, name, low, scale in zip(("bottom", "left"), names, self._low, self.scales, strict=False):
            maps = (lambda p, a=low, s=scale: a + (p - _MARGIN) / s, lambda x, a=low, s=scale: (x - a) * s + _MARGIN)
            if side == "bottom":
                axes.secondary_xaxis(side, functions=maps).set_xlabel(name)
            else:
                axes.secondary_yaxis(side, functions=maps).set_ylabel(name)


def _flat_figure(inventory: Inventory, marks: list[Mark], new: Callable[..., Figure]) -> Figure:
    page = _Page(inventory, float(np.clip(85 * math.sqrt(min(len(marks), MOST_LABELS)), 380, 1500)))
    figure = new(figsize=(page.corner.real / 72, page.corner.imag / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, page.corner.real), ylim=(0, page.corner.imag), xticks=[], yticks=[])
    axes.set_title("\n".join(filter(None, [inventory.title, caption(marks)])), fontsize="medium", parse_math=False)
    page.draw_scales(axes, inventory.axes)
    _fill(axes, page, [face for part in inventory.parts for face in part.place.faces], "0.92")
    for number, material in enumerate(inventory.materials):
        colour = paler(COLOURS[number % len(COLOURS)], 0.7)
        _fill(axes, page, material.region.faces, colour, material.name)
    if inventory.materials:
        legend = axes.legend(title="regions", loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
        for text in legend.get_texts():
            text.set(text=text.get_text()[1:], parse_math=False)
    outline = []
    for is_inner, style in ((False, {"linewidths": 2.4}), (True, {"linewidths": 1.6, "linestyles": "dashed"})):
        chosen = [(face, mark.colour) for mark in marks if mark.is_inner == is_inner for face in mark.place.faces]
        lines, colours = [page.trace(face) for face, _ in chosen], [colour for _, colour in chosen]
        if inventory.frame.dimension == 1:
            ends = np.array([line[0] for line in lines])
            axes.scatter(ends.real, ends.imag, c=colours, zorder=3)
        else:
            axes.add_collection(LineCollection(list(map(_pairs, lines)), colors=colours, zorder=3, **style))
        outline += lines
    for mark in marks:
        if mark.points is not None:
            size = 6 if inventory.frame.dimension == 1 else 2
            axes.plot(*_pairs(page.of_user(mark.points)).T, "o", color=mark.colour, markersize=size, zorder=3)
    labels = [
        Label(
            mark.text, mark.colour, page.of_user(mark.place.point), page.direction(mark.place.normal), mark.is_flagged
        )
        for mark in marks
        if mark.text
    ]
    if labels:
        draw_labels(axes, labels, font_size(marks), np.concatenate(outline))
    return figure


def _pairs(points: Array) -> Array:
    return np.column_stack([points.real, points.imag])


def _fill(axes: Any, page: _Page, faces: list[Any], colour: Any, name: str = "") -> None:
    """A name gets a blank in front, since legends skip those that begin with an underscore."""
    label = f" {name}" if name else None
    if len(page.scales) == 1:
        ends = np.sort([page.trace(face)[0] for face in faces]).reshape(-1, 2)
        axes.add_collection(LineCollection(list(map(_pairs, ends)), colors=[colour], linewidths=9, label=label))
        return
    leaving: dict[complex, list[Any]] = {}
    for face in faces:
        leaving.setdefault(face.start, []).append(face)
    loops = []
    for start in leaving:
        while leaving[start]:
            point, loop = start, []
            while leaving.get(point):
                loop.append(face := leaving[point].pop())
                point = face.end
            loops.append(Path(_pairs(np.concatenate([page.trace(face) for face in loop]))))
    axes.add_artist(PathPatch(Path.make_compound_path(*loops), facecolor=colour, linewidth=0, label=label))
