"""Triangles in space as pixels, the nearest in front. Matplotlib's own 3D sorts whole triangles, and errs."""

from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.solids.faceted import Faceted, facets_of
from radialis.geometry.solids.triangles import tiled


class View(NamedTuple):
    """A parallel projection with z up."""

    axes: Array  # rows: to the right, up, and towards the eye

    @classmethod
    def at(cls, azimuth: float, elevation: float) -> "View":
        """In degrees: where the eye is."""
        a, e = np.radians([azimuth, elevation])
        right, eye = [-np.sin(a), np.cos(a), 0], [np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)]
        return cls(np.array([right, np.cross(eye, right), eye]))

    def light(self, normals: Array) -> Array:
        """From 0 to 1, for normals (..., 3) to either side."""
        return np.abs(normals @ (np.array([-0.3, 0.5, 0.81]) @ self.axes))

    def draw_triad(self, axes: Any, origin: complex, length: float) -> None:
        for name, (right, up) in zip("xyz", self.axes[:2].T, strict=True):
            ends = origin + length * complex(right, up) * np.array([0, 1, 1.35])
            axes.plot(
                ends[:2].real, ends[:2].imag, color="0.3", linewidth=0.9, clip_on=False, scalex=False, scaley=False
            )
            axes.text(ends[2].real, ends[2].imag, name, ha="center", va="center", color="0.3", fontsize="small")


# Each direction faces one of these squarely enough. The first and the last are opposite.
VIEWS = [View.at(-58, 40), View.at(122, 40), View.at(-58, -40), View.at(122, -40)]


class Image(NamedTuple):
    """Arrays have shape (row, column), with the bottom row first."""

    shown: Array  # the triangle at each pixel, or -1
    depths: Array  # towards the eye, in pixels


def triangles_of(face: Any) -> Array:
    """Shape (triangle, corner, 3), counter-clockwise from outside."""
    return (face.hull.triangles if isinstance(face, Faceted) else tiled(facets_of(face))[1]).corners


def unit_normals(corners: Array) -> Array:
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), np.finfo(float).tiny)


def rendered(corners: Array, shape: tuple[int, int], nearest: Array | None = None) -> Image:
    """`corners` (triangle, corner, 3) hold column, row and depth. The centres of pixels are at whole numbers.

    `nearest` has a depth for each pixel, in front of which everything is cut away.
    """
    normals = unit_normals(corners)
    seen = np.flatnonzero(np.abs(normals[:, 2]) > 1e-9)
    slopes = -normals[seen, :2] / normals[seen, 2:]
    upward = corners[seen, :, 1].argsort(axis=1)[..., None]
    low, middle, high = np.take_along_axis(corners[seen], upward, 1).swapaxes(0, 1)
    owners, rows = _ranges(low[:, 1], high[:, 1], shape[0])

    def crossing(start: Array, end: Array) -> Array:
        return start[:, 0] + (rows - start[:, 1]) * (end[:, 0] - start[:, 0]) / (end[:, 1] - start[:, 1])

    low, middle, high = low[owners], middle[owners], high[owners]
    is_lower = (rows < middle[:, 1])[:, None]
    bends: Array = np.where(is_lower, [low, middle], [middle, high])
    ends = crossing(low, high), crossing(*bends)
    spans, columns = _ranges(np.minimum(*ends), np.maximum(*ends), shape[1])
    starts = low[:, 2] + slopes[owners, 1] * (rows - low[:, 1]) - slopes[owners, 0] * low[:, 0]
    depths, pixels = starts[spans] + slopes[owners, 0][spans] * columns, (rows * shape[1])[spans] + columns
    if nearest is not None:
        is_kept = depths <= nearest.ravel()[pixels]
        spans, depths, pixels = spans[is_kept], depths[is_kept], pixels[is_kept]
    image = Image(np.full(shape, -1), np.full(shape, -np.inf))
    np.maximum.at(image.depths.ravel(), pixels, depths)
    is_front = depths == image.depths.ravel()[pixels]
    image.shown.ravel()[pixels[is_front]] = seen[owners[spans[is_front]]]
    return image


def _ranges(lows: Array, highs: Array, limit: int) -> tuple[Array, Array]:
    """Each whole number from a low up to its high, after the number of its range."""
    first, last = (np.clip(np.ceil(own), 0, limit).astype(int) for own in (lows, highs))
    owners = np.repeat(np.arange(len(first)), last - first)
    return owners, np.arange(len(owners)) + (last - np.cumsum(last - first))[owners]


def contours(image: Image, kinds: Array, normals: Array) -> Array:
    """The pixels at which the kind of triangle changes, or the surface breaks or hides itself.

    `normals` are in the view's axes.
    """
    kinds, found = np.append(kinds, -1), np.zeros(image.shown.shape, dtype=bool)
    for near, far in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        places = np.nonzero(image.shown[near] != image.shown[far])
        first, second = image.shown[near][places], image.shown[far][places]
        facing = np.minimum(np.abs(normals[first, 2]), np.abs(normals[second, 2])) + 1e-9
        is_step = np.abs(image.depths[near][places] - image.depths[far][places]) > 3 / facing
        found[places] |= (kinds[first] != kinds[second]) | is_step | (np.vecdot(normals[first], normals[second]) < 0.8)
    return found
