"""A field on the surface of a solid, whole or cut open."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from scipy import ndimage

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.output.views import VIEWS, View, contours, rendered, triangles_of, unit_normals

_PIXELS = 600  # along the longer side of one picture that stands alone
_STRIDE = 3  # pixels from one evaluation to the next
_ARROWS = 16  # along the longer side
_MORE = 0.05  # of the range of values: what the inside must add to be worth a cut

Field = Callable[[Array], tuple[Array, Array]]  # points to what is coloured, and the components; NaN outside


class SolidSketch:
    """Has the parts of a Sketch that grids of pictures use."""

    axis_names = ("", "")

    def __init__(self, pieces: list[Any], field: Field, view: View, views: int = 1, note: str = "") -> None:
        self.view, self._note = view, note
        self._faces = [face for piece in pieces for face in piece.faces]
        triangles = list(map(triangles_of, self._faces))
        self._firsts = np.cumsum([0, *map(len, triangles)])
        corners = np.concatenate(triangles)
        self._normals, seen = unit_normals(corners), corners @ view.axes.T
        low, spans = seen.min(axis=(0, 1)), np.ptp(seen, axis=(0, 1))
        pitch = spans[:2].max() / (_PIXELS / views**0.3)
        low[:2] -= 2 * pitch
        columns, rows = (spans[:2] / pitch + 5).astype(int).tolist()
        self._image = rendered((seen - low) / pitch, (rows, columns))
        self.aspect = rows / columns
        numbers = np.repeat(np.arange(len(triangles)), np.diff(self._firsts))
        self._lines = contours(self._image, numbers, self._normals @ view.axes.T)

        pixels = np.argwhere(self._image.shown >= 0)
        is_sampled = ~(pixels % _STRIDE).any(axis=1)
        pixels = pixels[is_sampled] if is_sampled.sum() > 500 else pixels
        points = (low + pitch * np.column_stack([pixels[:, ::-1], self._image.depths[*pixels.T]])) @ view.axes
        values, components = field(self._on_true_faces(points, self._image.shown[*pixels.T]).T)
        is_known = ~np.isnan(values)
        self.values, self._components, self._pixels = values[is_known], components[:, is_known], pixels[is_known]

    def _on_true_faces(self, points: Array, triangles: Array) -> Array:
        """The triangles of a hole's wall lie outside the body."""
        numbers = np.searchsorted(self._firsts, triangles, side="right") - 1
        for number in np.unique(numbers):
            if (face := self._faces[number]).sag:
                own = numbers == number
                owners = face.hull.triangles.owners[triangles[own] - self._firsts[number]]
                points[own] = face.hull.project(owners, points[own])[0]
        return points

    def draw_contours(self, axes: Any, levels: Array, cmap: str = "inferno") -> Any:
        shown, scale = self._image.shown, ScalarMappable(Normalize(levels[0], levels[-1]), cmap)
        samples = np.full(shown.shape, -1)
        samples[*self._pixels.T] = np.arange(len(self.values))
        samples = samples[*ndimage.distance_transform_edt(samples < 0, return_distances=False, return_indices=True)]
        colours = scale.to_rgba(self.values)[samples, :3]
        colours *= (0.87 + 0.13 * self.view.light(self._normals))[shown, None]
        colours[shown < 0] = 1
        colours[self._lines] = 0.45
        axes.imshow(colours, origin="lower")
        axes.set_axis_off()
        axes.text(1, 0, self._note, transform=axes.transAxes, ha="right", va="top", fontsize="small", color="0.3")
        length = 0.05 * max(shown.shape)
        self.view.draw_triad(axes, -0.3 * length * (1 + 1j), length)
        if len(self._components) > 1 and self.values.any():
            step = _STRIDE * max(round(max(shown.shape) / _ARROWS / _STRIDE), 1)
            chosen = ~(self._pixels % step).any(axis=1)
            arrows = np.nan_to_num(self._components[:, chosen], posinf=0, neginf=0)
            arrows = self.view.axes[:2] @ arrows * step / np.maximum(np.linalg.norm(arrows, axis=0), levels[-1])
            style = {"color": "turquoise", "angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.004}
            axes.quiver(*self._pixels[chosen].T[::-1], *arrows, **style)
        return scale


def cut_open(approximation: Approximation, field: Field, seen: Array, views: int = 1) -> SolidSketch | None:
    """The body cut near the value that lies farthest beyond those that are `seen`; None if they say enough."""
    domain = approximation.patchwork.domain
    points = np.hstack([piece.interior(12)[0] for piece in domain.pieces])
    values, seen = field(points)[0], seen[np.isfinite(seen)]
    points, values = points[:, np.isfinite(values)], values[np.isfinite(values)]
    excess = np.maximum(values - seen.max(), seen.min() - values)
    if not excess.max() > _MORE * np.ptp(np.append(values, seen)) + 1e-9 * np.abs(seen).max():
        return None
    centre, halves = (own[:, 0] for own in domain.extent)
    axis = int(np.argmin(halves * [1.02, 1, 1.01]))  # the cut that shows most
    quarters = np.clip(np.round(4 * (points[axis, excess.argmax()] - centre[axis]) / halves[axis]), -3, 3)
    position, far_side = centre[axis] + quarters * halves[axis] / 4, int(VIEWS[0].axes[2, axis] < 0)
    pieces = []
    for piece in domain.pieces:
        if piece.low[axis] < position < piece.high[axis]:
            pieces += piece.cut(axis, position, Seam())[far_side]
        elif (piece.low[axis] >= position) == far_side:
            pieces.append(piece)
    return SolidSketch(pieces, field, VIEWS[0], views, f"cut at {'xyz'[axis]} = {position:.4g}") if pieces else None
