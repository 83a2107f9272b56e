"""Chunks of a solid or of its faces, each within one patch."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.chunks import Chunk
from radialis.approximation.covers import (
    Points,
)
from radialis.arrays import Array


class Tile(NamedTuple):
    """A chunk within one patch. `sense` multiplies its normals, and `degree` is about that of the formula on it."""

    chunk: Chunk
    owner: int
    sense: float
    degree: int

    def cut(self, axis: int, position: float) -> list["Tile"]:
        return [self._replace(chunk=part) for part in self.chunk.cut(axis, position)]

    def halved(self, axes: Array) -> list["Tile"]:
        parts, middle = [self], (self.chunk.low + self.chunk.high) / 2
        for axis in np.flatnonzero(axes).tolist():
            parts = cut_all(parts, axis, float(middle[axis]), 0.0)
        return parts


def cut_all(tiles: list[Tile], axis: int, position: float, slack: float) -> list[Tile]:
    return [
        part
        for tile in tiles
        for part in (
            tile.cut(axis, position)
            if tile.chunk.low[axis] + slack < position < tile.chunk.high[axis] - slack
            else [tile]
        )
    ]


def gathered(tiles: Sequence[Tile], samples: Sequence[Any]) -> tuple[Points, list[slice]]:
    """The samples as one, and where each is in it."""
    counts = [own.points.shape[1] for own in samples]
    points, normals = np.hstack([own.points for own in samples]), None
    if samples[0].normals is not None:
        normals = np.hstack([own.normals for own in samples]) * np.repeat([tile.sense for tile in tiles], counts)
    owners, stops = np.repeat([tile.owner for tile in tiles], counts), np.cumsum([0, *counts]).tolist()
    weights = np.concatenate([own.density for own in samples])
    return Points(points, owners, normals, weights), list(map(slice, stops, stops[1:]))
