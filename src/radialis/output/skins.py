"""A solid's boundary as triangles in the user's coordinates, at rest or deformed."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from radialis.arrays import Array
from radialis.output.panels import Panel
from radialis.output.probes import Probe
from radialis.output.views import triangles_of

_STEPS = 20  # along the longest side of a body that bends


class Skin:
    """`rest` and `drawn` have shape (triangle, corner, 3). `faces` has the number of each triangle's face."""

    def __init__(self, probe: Probe, panel: Panel) -> None:
        self._frame, self._faces = probe.frame, probe.domain.faces
        triangles = list(map(triangles_of, self._faces))
        self._firsts = np.cumsum([0, *map(len, triangles)])
        corners, self._parents = np.concatenate(triangles), np.arange(self._firsts[-1])
        if panel.motion:
            corners, self._parents = _divided(corners, self._frame.size / _STEPS)
        self.faces = np.searchsorted(self._firsts, self._parents, side="right") - 1
        self.rest = self.drawn = self._frame.to_user(corners.reshape(-1, 3).T).T.reshape(corners.shape)
        if panel.motion:
            vertices, firsts, numbers = np.unique(self.rest.reshape(-1, 3), True, True, axis=0)
            points = self.on_true_faces(vertices, firsts // 3)
            owners = probe.patchwork.owners(points)
            nearest = KDTree(vertices[owners >= 0]).query(vertices)[1]  # a vertex on an edge may miss the body
            shifts = panel.shifts(probe, points[:, owners >= 0], owners[owners >= 0]).T[nearest]
            self.drawn = self.rest + shifts[numbers.ravel()].reshape(corners.shape)

    def on_true_faces(self, places: Array, triangles: Array) -> Array:
        """From places (point, 3) on these triangles to points of the frame. Those of a hole's wall miss the body."""
        points, numbers = self._frame.to_local(places.T).T.copy(), self.faces[triangles]
        for number in np.unique(numbers):
            face: Any = self._faces[number]
            if face.sag:
                own = numbers == number
                owners = face.hull.triangles.owners[self._parents[triangles[own]] - self._firsts[number]]
                points[own] = face.hull.project(owners, points[own])[0]
        return points.T

    def section(self, axis: int, position: float) -> Array:
        """Where a plane meets the triangles at rest: shape (segment, end, 3)."""
        starts, stops = self.rest, np.roll(self.rest, 1, axis=1)
        is_crossing = (starts[..., axis] < position) != (stops[..., axis] < position)
        starts, stops = starts[is_crossing], stops[is_crossing]
        shares = (position - starts[:, axis]) / (stops - starts)[:, axis]
        return (starts + shares[:, None] * (stops - starts)).reshape(-1, 2, 3)


def _divided(corners: Array, longest: float) -> tuple[Array, Array]:
    """Halve every edge that is too long, so that neighbours agree. Also returns each triangle's first ancestor."""
    parents, done = np.arange(len(corners)), []
    while len(corners):
        lengths = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)
        is_long = lengths.max(axis=1) > longest
        done.append((corners[~is_long], parents[~is_long]))
        order = (lengths.argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners, order[..., None], 1)[is_long].swapaxes(0, 1)
        corners = np.concatenate([np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)])
        parents = np.tile(parents[is_long], 2)
    return np.concatenate([own for own, _ in done]), np.concatenate([own for _, own in done])
