"""Triangles that share vertices, and which of them meet."""

from typing import NamedTuple

import numpy as np

from radialis.arrays import Array


class Mesh(NamedTuple):
    """Side 3 t + k of the mesh runs from corner k of triangle t to the next corner."""

    vertices: Array  # shape (vertex, 3)
    triangles: Array  # shape (triangle, 3)
    groups: Array  # for each triangle, a number that the reader gave it

    def only(self, chosen: Array) -> "Mesh":
        return Mesh(self.vertices, self.triangles[chosen], self.groups[chosen])

    def compacted(self) -> "Mesh":
        used, triangles = np.unique(self.triangles, return_inverse=True)
        return Mesh(self.vertices[used], triangles, self.groups)

    def turned(self, chosen: Array) -> "Mesh":
        return self._replace(triangles=np.where(chosen[:, None], self.triangles[:, ::-1], self.triangles))

    def corners(self) -> Array:
        return self.vertices[self.triangles]

    def size(self) -> float:
        return float(np.linalg.norm(np.ptp(self.vertices, axis=0)))

    def area_vectors(self) -> Array:
        a, b, c = self.corners().swapaxes(0, 1)
        return np.cross(b - a, c - a) / 2

    def areas(self) -> Array:
        return np.linalg.norm(self.area_vectors(), axis=1)

    def volumes(self) -> Array:
        """Each triangle's share of the enclosed volume, by the divergence theorem."""
        return np.vecdot(self.vertices[self.triangles[:, 0]] - self.vertices[0], self.area_vectors()) / 3

    def side_lengths(self) -> Array:
        corners = self.corners()
        return np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)

    def heights(self) -> Array:
        return 2 * self.areas() / self.side_lengths().max(axis=1)

    def sides(self) -> Array:
        """Shape (side, 2): the vertices at the start and the end."""
        return np.stack([self.triangles, np.roll(self.triangles, -1, axis=1)], axis=2).reshape(-1, 2)

    def edges(self) -> tuple[Array, Array]:
        """For each side: its edge's number, and how many sides lie on that edge."""
        start, end = self.sides().T
        keys = np.minimum(start, end) * len(self.vertices) + np.maximum(start, end)
        _, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
        return numbers, counts[numbers]

    def open_sides(self) -> Array:
        return np.flatnonzero(self.edges()[1] % 2)

    def paired_sides(self) -> Array:
        """Shape (2, edge), for the edges that have two sides."""
        numbers, counts = self.edges()
        sides = np.flatnonzero(counts == 2)
        return sides[np.argsort(numbers[sides])].reshape(-1, 2).T


def distinct(rows: Array) -> tuple[Array, Array]:
    """Where each different row first stands, in sorted order, and each row's number among them."""
    order = np.lexsort(rows.T[::-1])  # several times faster than np.unique along an axis
    is_new = np.ones(len(rows), dtype=bool)
    is_new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    numbers = np.empty(len(rows), dtype=int)
    numbers[order] = np.cumsum(is_new) - 1
    return order[is_new], numbers
