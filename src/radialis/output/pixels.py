"""A panel on the pixels of a picture: read at some of them, and blended between those."""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy import ndimage

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.output.panels import Panel
from radialis.output.probes import Probe
from radialis.output.scales import Scale

STRIDE = 5  # pixels from one reading to the next


class Pixels:
    """`faces` (row, column) numbers the stretches on which the values are smooth, with -1 for nothing.

    `locate` takes pixels (pixel, 2) to points of the domain's frame (axis, pixel).
    """

    def __init__(self, probe: Probe, panel: Panel, faces: Array, locate: Callable[[Array], Array]) -> None:
        self._faces = faces
        is_read = np.zeros(faces.shape, bool)
        self._is_blended = panel.kind != "patches"
        is_read[::STRIDE, ::STRIDE] = True
        is_rim = _is_changing(faces, 3)  # where the extremes often are
        pixels = np.argwhere((is_read | is_rim & (np.indices(faces.shape).sum(axis=0) % 2 == 0)) & (faces >= 0))
        owners = probe.patchwork.owners(points := locate(pixels))
        if not self._is_blended and (owners >= 0).any():  # a second look, at every pixel near a seam
            nearest = owners[owners >= 0][_nearest(pixels[owners >= 0], faces.shape)]
            is_read[*pixels.T] = True
            pixels = np.argwhere((is_read | _is_changing(nearest, STRIDE + 2)) & (faces >= 0))
            owners = probe.patchwork.owners(points := locate(pixels))
        if not (owners >= 0).any():
            raise ProblemError("the slice misses the domain")
        self.read, self._owners = pixels[owners >= 0], owners[owners >= 0]
        self.reading = panel.read(probe, points[:, owners >= 0], self._owners)
        self._nearest = _nearest(self.read, faces.shape)

    def colours(self, scale: Scale) -> Array:
        """Shape (row, column, 4), clear where there is nothing."""
        pixels = np.argwhere(self._faces >= 0)
        known = scale.within(self.reading.values)
        values = known[self._nearest[*pixels.T]]
        if self._is_blended:
            blends = self._blended(pixels, known)
            values = np.where(np.isnan(blends), values, blends)
        colours = np.zeros((*self._faces.shape, 4))
        colours[*pixels.T] = scale.to_rgba(np.ma.masked_invalid(values))
        if not self._is_blended:
            colours[(self._faces >= 0) & _is_changing(self._owners[self._nearest], 2), :3] = 0.25
        return colours

    def _blended(self, pixels: Array, known: Array) -> Array:
        """Bilinear, where the four readings round a pixel are all on its own face. Elsewhere, NaN."""
        firsts, shares = np.divmod(pixels, STRIDE)
        total, own = np.zeros(len(pixels)), self._faces[*pixels.T]
        at_pixels = np.full(self._faces.shape, np.nan)
        at_pixels[*self.read.T] = known
        for corner in product((0, 1), repeat=2):
            places = np.minimum(STRIDE * (firsts + corner), np.subtract(self._faces.shape, 1)).T
            values = np.where(self._faces[*places] == own, at_pixels[*places], np.nan)
            total += values * np.where(corner, shares, STRIDE - shares).prod(axis=1)
        return total / STRIDE**2

    def vectors(self, count: float) -> tuple[Array, Array, int]:
        """On a lattice with about `count` along the longer side: columns and rows, the components, and its step."""
        step = STRIDE * max(round(max(self._faces.shape) / count / STRIDE), 1)
        chosen = (self.read % step == step // STRIDE // 2 * STRIDE).all(axis=1)
        return self.read[chosen].T[::-1], self.reading.components[:, chosen], step


def _nearest(pixels: Array, shape: tuple[int, ...]) -> Array:
    """For every pixel of a picture, the number of the nearest among these."""
    numbers = np.full(shape, -1)
    numbers[*pixels.T] = np.arange(len(pixels))
    return numbers[*ndimage.distance_transform_edt(numbers < 0, return_distances=False, return_indices=True)]


def _is_changing(numbers: Array, width: int) -> Array:
    return ndimage.maximum_filter(numbers, width) != ndimage.minimum_filter(numbers, width)
