"""The parts of a solid, from enough sides that each one is seen."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy import ndimage

from radialis.arrays import Array
from radialis.output.inventory import Inventory
from radialis.output.labels import Label, draw_labels, paler
from radialis.output.marks import MOST_LABELS, Mark, caption, font_size
from radialis.output.views import VIEWS, Image, View, contours, rendered, triangles_of, unit_normals
from radialis.wording import abridged

_MORE_VIEWS = 4  # of the faces that others hide
_PIXELS = 130 / 72  # to a point
_MARGIN = 42  # points
_CLEAR = 3.0  # pixels from a label's anchor to the rim of what is seen of its face


class _Shot(NamedTuple):
    title: str
    view: View
    image: Image
    lines: Array  # the pixels of contours
    rooms: Array  # for each mark, the radius of the largest disk that is seen of it
    spots: Array  # shape (mark, 2): the row and the column of that disk's centre
    ghost: Array | None  # the contours of the whole body, where only some faces are shown


class _Studio:
    def __init__(self, marks: list[Mark], width: float) -> None:
        pieces = [(k, triangles_of(face)) for k, mark in enumerate(marks) for face in mark.place.faces]
        corners = np.concatenate([own for _, own in pieces])
        self.corners = corners - (corners.min(axis=(0, 1)) + corners.max(axis=(0, 1))) / 2
        self.owners = np.concatenate([np.full(len(own), k) for k, own in pieces])
        self.normals, self._count = unit_normals(self.corners), len(marks)
        spans = np.max([np.ptp(self.corners @ view.axes[:2].T, axis=(0, 1)) for view in VIEWS], axis=0)
        self._scale = _PIXELS * width / spans.max()
        columns, rows = np.ceil(self._scale * spans + 2 * _PIXELS * _MARGIN).astype(int).tolist()
        self.shape = rows, columns

    def shoot(self, title: str, view: View, wanted: Array, ghost: Array | None = None) -> _Shot:
        seen = self._scale * self.corners @ view.axes.T
        seen[..., :2] += (self.shape[::-1] - seen.min(axis=(0, 1))[:2] - seen.max(axis=(0, 1))[:2]) / 2
        chosen = np.flatnonzero(wanted[self.owners] & (self.normals @ view.axes[2] > 0))  # so that a cavity is open
        image = rendered(seen[chosen], self.shape)
        image = image._replace(shown=np.append(chosen, -1)[image.shown])
        lines = contours(image, self.owners, self.normals @ view.axes.T)
        owners = np.append(self.owners, -1)[image.shown]
        distances = (ndimage.distance_transform_edt(~lines) + 0.5)[owners >= 0]
        pixels, owners, rooms = np.argwhere(owners >= 0), owners[owners >= 0], np.zeros(self._count)
        np.maximum.at(rooms, owners, distances)
        spots, is_roomy = np.zeros((self._count, 2), dtype=int), distances >= 0.9 * rooms[owners]
        pixels, owners = pixels[is_roomy], owners[is_roomy]
        for k in np.unique(owners):  # the middle of a long strip, rather than its end
            own = pixels[owners == k]
            spots[k] = own[np.square(own - own.mean(axis=0)).sum(axis=1).argmin()]
        return _Shot(title, view, image, lines, rooms, spots, ghost)


def views_figure(inventory: Inventory, marks: list[Mark], new: Callable[..., Figure]) -> Figure:
    marks = [mark for mark in marks if mark.place.faces]
    studio = _Studio(marks, float(np.clip(60 * math.sqrt(min(len(marks), MOST_LABELS)), 250, 760)))
    shots = _shots(studio, marks)
    rooms, (height, width) = np.array([shot.rooms for shot in shots]), np.divide(studio.shape, _PIXELS)
    # A few names fit wherever their faces are seen. Many are each given once.
    is_named = (rooms >= 0.5 * rooms.max(axis=0)) & (rooms > 5) & (len(marks) <= 20)
    is_named[rooms.argmax(axis=0), np.arange(len(marks))] = rooms.any(axis=0)
    rows = math.ceil(len(shots) / 2)
    figure = new(figsize=(2 * width / 72, rows * height / 72))
    unseen = [mark.text for mark, own in zip(marks, rooms.T, strict=True) if mark.text and not own.any()]
    note = f"Too small to be seen: {abridged(unseen, 'part')}." * bool(unseen)
    title = "\n".join(filter(None, [inventory.title, caption(marks), note]))
    figure.suptitle(title, y=1.005, va="bottom", fontsize="medium", parse_math=False)
    for number, shot in enumerate(shots):
        place = (number % 2 / 2, 1 - (number // 2 + 1) / rows, 1 / 2, 1 / rows)
        axes = figure.add_axes(place, xlim=(0, width), ylim=(0, height), xticks=[], yticks=[])
        _draw(axes, studio, shot, marks, np.flatnonzero(is_named[number]))
    return figure


def _shots(studio: _Studio, marks: list[Mark]) -> list[_Shot]:
    is_outer, has_text = (np.array(own) for own in ([not m.is_inner for m in marks], [bool(m.text) for m in marks]))
    shots = [studio.shoot("From above" if view.axes[2, 2] > 0 else "From below", view, is_outer) for view in VIEWS]
    for _ in range(_MORE_VIEWS):
        rooms = np.max([shot.rooms for shot in shots], axis=0)
        if not (is_hidden := has_text & (rooms < _CLEAR)).any():
            break
        tries = [studio.shoot("Hidden faces alone", own.view, is_hidden, own.lines) for own in shots[: len(VIEWS)]]
        gains = [np.sum((own.rooms > 2 * rooms) * np.minimum(own.rooms, _CLEAR)) for own in tries]
        if not max(gains):
            break
        shots.append(tries[int(np.argmax(gains))])
    return shots


def _draw(axes: Any, studio: _Studio, shot: _Shot, marks: list[Mark], named: Array) -> None:
    colours = np.array([paler(mark.colour, 0.5) for mark in marks])[studio.owners]
    shades = 0.68 + 0.32 * shot.view.light(studio.normals)
    pixels = np.vstack([colours * shades[:, None], np.ones(3)])[shot.image.shown]
    if shot.ghost is not None:
        pixels[shot.ghost] *= 0.8
    pixels[shot.lines] = 0.25
    (_, width), (_, height) = axes.get_xlim(), axes.get_ylim()
    axes.imshow((255 * pixels).astype(np.uint8), origin="lower", extent=(0, width, 0, height), aspect="auto")
    axes.spines[:].set_color("0.8")
    axes.text(6, height - 6, shot.title, va="top", color="0.3")
    shot.view.draw_triad(axes, 27 + 27j, 16)
    labels = []
    for k in (k for k in named if marks[k].text):
        row, column = shot.spots[k]
        normal = complex(*shot.view.axes[:2] @ studio.normals[shot.image.shown[row, column]])
        anchor = complex(column + 0.5, row + 0.5) / _PIXELS
        labels.append(Label(marks[k].text, marks[k].colour, anchor, normal, marks[k].is_flagged))
    if labels:
        draw_labels(axes, labels, font_size(marks), np.argwhere(shot.lines) @ [1j, 1] / _PIXELS)
