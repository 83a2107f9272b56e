"""A part of the domain with its own material."""

import numpy as np

from radialis.arrays import Array
from radialis.geometry.faces import Face
from radialis.geometry.frame import Frame
from radialis.geometry.pieces import any_contains, connected_pieces
from radialis.geometry.shapes import Shape


class Region:
    """Called with points in the user's coordinates, it gives -1 inside and 1 outside. `faces` are in the frame."""

    def __init__(self, shape: Shape, frame: Frame) -> None:
        self._frame = frame
        self.faces: list[Face] = frame.placed(shape)
        self._pieces = connected_pieces(self.faces)

    def __call__(self, points: Array) -> Array:
        local = self._frame.to_local(np.reshape(points, (len(points), -1)))
        inside = any_contains(self._pieces, local, self._frame.rounding)
        return np.where(inside, -1.0, 1.0).reshape(np.shape(points)[1:])
