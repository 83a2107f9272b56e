"""A panel on the surface of a solid, whole or cut open."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import ndimage

from radialis.arrays import Array
from radialis.geometry.pieces import interior_samples
from radialis.output.panels import Panel
from radialis.output.pixels import Pixels
from radialis.output.plots import draw_arrows
from radialis.output.probes import Probe
from radialis.output.scales import Scale
from radialis.output.skins import Skin
from radialis.output.views import VIEWS, Image, View, contours, rendered, unit_normals

PIXELS = 760  # along the longer side of one picture that stands alone
ARROWS = 16  # along the longer side
NUDGE = 1e-4  # pixels
_MORE = 0.05  # of the range of values: what the inside must add to be worth a cut
_ROUGH = 100  # views: a sketch this small serves only to tell the range of values

Plane = tuple[int, float]  # the axis that it is normal to, and its position there


class SolidSketch:
    """`cut` takes away what lies in front of a plane."""

    axis_names: Sequence[str] = ()

    def __init__(
        self, probe: Probe, panel: Panel, skin: Skin, view: View, views: int = 1, cut: Plane | None = None
    ) -> None:
        self._skin, self._view, self._cut, self._panel, self._views = skin, view, cut, panel, views
        self._frame, self._seen = probe.frame, skin.drawn @ view.axes.T
        both = np.concatenate([self._seen, skin.rest @ view.axes.T])
        self._low, spans = both.min(axis=(0, 1)), np.ptp(both, axis=(0, 1))
        self._pitch = spans[:2].max() / (PIXELS / views**0.3)
        self._low[:2] -= 2 * self._pitch
        self._shape = tuple((spans[1::-1] / self._pitch + 5).astype(int).tolist())
        self._normals, self._faces = unit_normals(skin.drawn), skin.faces
        self._image = self._cut_image(*cut) if cut else self._rendered(self._seen)
        faces = np.append(self._faces, -1)[self._image.shown]
        self._pixels = Pixels(probe, panel, faces, self._locate)
        self.reading = self._pixels.reading
        rows, columns = np.nonzero((faces >= 0) | bool(panel.motion))
        self.box = self._placed(np.array([[columns.min(), rows.min()], [columns.max(), rows.max()]]))

    def _placed(self, pixels: Array) -> Array:
        """From columns and rows (..., 2) to the page."""
        return self._low[:2] + self._pitch * pixels

    def _rendered(self, seen: Array, nearest: Array | None = None) -> Image:
        return rendered((seen - self._low) / self._pitch, self._shape, nearest)

    def _cut_image(self, axis: int, position: float) -> Image:
        """Where the nearest triangle that is left turns its back, the cut is seen. It counts as one more triangle."""
        slopes, (rows, columns) = self._view.axes[:, axis], np.indices(self._shape)
        depths = ((position - slopes @ self._low) / self._pitch - slopes[0] * columns - slopes[1] * rows) / slopes[2]
        depths -= NUDGE  # or rounding would decide about a face that lies in the plane
        image = self._rendered(self._seen, depths)
        is_cut = np.append(self._normals @ self._view.axes[2] < 0, False)[image.shown]
        self._normals = np.vstack([self._normals, np.sign(slopes[2]) * np.eye(3)[axis]])
        self._faces = np.append(self._faces, self._faces.max() + 1)
        return Image(np.where(is_cut, len(self._seen), image.shown), np.where(is_cut, depths, image.depths))

    def _locate(self, pixels: Array) -> Array:
        triangles = self._image.shown[*pixels.T]
        seen = self._low + self._pitch * np.column_stack([pixels[:, ::-1], self._image.depths[*pixels.T]])
        places, is_wall = seen @ self._view.axes, triangles < len(self._seen)
        if self._panel.motion:  # back to where each point was at rest
            corners, rest = self._seen[triangles, :, :2], self._skin.rest[triangles]
            sides = (corners[:, 1:] - corners[:, :1]).swapaxes(1, 2)
            shares = np.linalg.solve(sides, (seen[:, :2] - corners[:, 0])[..., None])
            places = rest[:, 0] + (shares * (rest[:, 1:] - rest[:, :1])).sum(axis=1)
        points = self._frame.to_local(places.T).copy()
        points[:, is_wall] = self._skin.on_true_faces(places[is_wall], triangles[is_wall])
        return points

    def draw(self, axes: Any, scale: Scale) -> None:
        colours, turn = self._pixels.colours(scale), self._view.axes.T
        colours[..., :3] *= (0.84 + 0.16 * self._view.light(self._normals))[self._image.shown, None]
        if self._panel.motion:
            rest = self._skin.rest @ turn
            ghost = _thickened(contours(self._rendered(rest), self._faces, unit_normals(rest)))
            colours[ghost & (self._image.shown < 0)] = 0.6, 0.6, 0.6, 1
        colours[_thickened(contours(self._image, self._faces, self._normals @ turn))] = 0.25, 0.25, 0.25, 1
        edges = self._placed(np.array([(0, 0), self._shape[::-1]]) - 0.5)
        axes.imshow((255 * colours).astype(np.uint8), origin="lower", extent=edges.T.ravel())
        length = 0.06 * np.ptp(self.box, axis=0).max()
        self._view.draw_triad(axes, complex(*self.box[0]) - length * (0.2 + 0.9j), length)
        if self._cut:
            note = f"cut at {'xyz'[self._cut[0]]} = {self._cut[1]:.4g}"
            axes.text(1, 0, note, transform=axes.transAxes, ha="right", va="top", fontsize="small", color="0.3")
        if self._panel.kind == "arrows":
            tails, vectors, step = self._pixels.vectors(ARROWS / self._views**0.25)
            arrows = self._view.axes[:2] @ vectors
            draw_arrows(axes, self._placed(tails.T).T, arrows, step * self._pitch, scale.levels[-1])


def _thickened(lines: Array) -> Array:
    return ndimage.maximum_filter(lines, 2)


def telling_plane(probe: Probe, panel: Panel, box: Array, seen: tuple[float, float]) -> tuple[Plane, bool]:
    """The plane to cut along, and whether the inside has values well beyond those that are `seen` outside.

    It passes near the most extreme of those, or else near the middle. `box` has the domain's corners.
    """
    points = interior_samples(probe.domain.pieces, 12)[0]
    owners = probe.patchwork.owners(points)
    points = points[:, owners >= 0]
    reading = panel.read(probe, points, owners[owners >= 0])
    values, places = np.clip(reading.values, *reading.span), probe.frame.to_user(points)
    excess = np.nan_to_num(np.maximum(values - seen[1], seen[0] - values))
    says_more = excess.max() > _MORE * np.ptp([*reading.span, *seen]) + 1e-9 * np.abs(seen).max()
    centre, halves = box.mean(axis=0), np.ptp(box, axis=0) / 2
    axis = int(np.argmin(halves * [1.02, 1, 1.01]))  # the cut that shows most
    offsets = (places[axis] - centre[axis]) / halves[axis]
    is_telling = (excess >= 0.8 * excess.max()) | ~says_more
    offset, trials = min(offsets[is_telling], key=abs), places[:, is_telling]
    for parts in 2 ** np.arange(1, 14):  # the roundest position near there that meets the body
        share = np.clip(round(parts * offset), 1 - parts, parts - 1) / parts
        position = round(centre[axis] + share * halves[axis], 12 - int(np.log10(halves[axis]))) + 0.0
        trials[axis] = position
        if (abs(share - offset) < 0.13 or not says_more) and probe.domain.contains(probe.frame.to_local(trials)).any():
            break
    return (axis, float(position)), bool(says_more)


def solid_views(probe: Probe, panel: Panel, box: Array) -> tuple[list[SolidSketch], Plane]:
    """From above, cut open if that says more; then from below, if the surface varies. Also where to slice."""
    skin = Skin(probe, panel)
    sketches = [SolidSketch(probe, panel, skin, view) for view in (VIEWS[0], VIEWS[-1])]
    seen = min(own.reading.span[0] for own in sketches), max(own.reading.span[1] for own in sketches)
    plane, says_more = telling_plane(probe, panel, box, seen)
    if says_more and not panel.motion:
        sketches[0] = SolidSketch(probe, panel, skin, VIEWS[0], cut=plane)
        if np.ptp(seen) < _MORE * np.ptp(sketches[0].reading.span):
            del sketches[1:]
    return sketches, plane


def solid_series(probes: Sequence[Probe], panel: Panel, box: Array, views: int) -> list[SolidSketch]:
    """One view of each time or mode. Times are all cut in one place, but a mode where it is strongest."""
    skins = [Skin(probe, panel) for probe in probes] if panel.motion else [Skin(probes[0], panel)] * len(probes)

    def cut_of(probe: Probe) -> Plane | None:
        if panel.motion:
            return None
        seen = SolidSketch(probe, panel, skins[0], VIEWS[0], _ROUGH).reading.span
        plane, says_more = telling_plane(probe, panel, box, seen)
        return plane if says_more else None

    is_in_time = bool(probes[0].problem.span)
    cuts = [cut_of(probes[len(probes) // 2])] * len(probes) if is_in_time else list(map(cut_of, probes))
    shots = zip(probes, skins, cuts, strict=True)
    return [SolidSketch(probe, panel, skin, VIEWS[0], views, cut) for probe, skin, cut in shots]
