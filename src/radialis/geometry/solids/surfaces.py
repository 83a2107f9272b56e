"""True surfaces. Points have shape (3, point)."""

from typing import NamedTuple, Protocol

from radialis.arrays import Array


class Surface(Protocol):
    def project(self, points: Array) -> tuple[Array, Array]:
        """For points near it: the nearest points on it, and its unit normals there, all to the same side."""

    def moved(self, turn: Array, shift: Array) -> "Surface":
        """The image under x -> turn @ x + shift, where `turn` is a rotation times a positive scale."""


class Skin(NamedTuple):
    """The closed boundary of a body, as a reader or a primitive gives it."""

    vertices: Array  # shape (vertex, 3), on the true surfaces
    triangles: Array  # shape (triangle, 3): vertex numbers, counter-clockwise from outside
    face_numbers: Array  # for each triangle
    surfaces: list[Surface | None]  # for each face; None where its triangles are the face itself
    names: list[list[str]]  # for each face
    precision: float = 0.0  # how far a coordinate may be off, where that is known
