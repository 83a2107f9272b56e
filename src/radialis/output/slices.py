"""A panel on a plane through a domain of three or more dimensions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from radialis.arrays import Array
from radialis.output.panels import Panel
from radialis.output.pixels import Pixels
from radialis.output.plots import INK, draw_arrows, true_aspect
from radialis.output.probes import Probe
from radialis.output.scales import Scale
from radialis.output.skins import Skin
from radialis.output.solid_fields import ARROWS, NUDGE, PIXELS
from radialis.output.views import rendered, unit_normals


class Slice:
    """The first two axes that `plane` does not fix are drawn. The others pass through the middle of `box`."""

    def __init__(self, probe: Probe, panel: Panel, box: Array, plane: Mapping[int, float], views: int = 1) -> None:
        names, self._views = probe.problem.scope.axes, views
        self._free = free = [axis for axis in range(len(names)) if axis not in plane][:2]
        fixed = [axis for axis in range(len(names)) if axis not in free]
        origin = np.array([plane.get(axis, middle) for axis, middle in enumerate(box.mean(axis=0))])
        self.caption = ", ".join(f"{names[axis]} = {origin[axis]:.4g}" for axis in fixed)
        if len(fixed) > 2 and not np.ptp(origin[fixed]):
            self.caption = f"the other coordinates at {origin[fixed[0]]:.4g}"
        self.axis_names: Sequence[str] = [names[axis] for axis in free]
        self.box = box[:, free]
        aspect = true_aspect(self.box) or 0.4
        columns, rows = counts = np.ceil(PIXELS / views**0.3 * np.array([1, aspect]) / max(aspect, 1)).astype(int)
        self._sides = np.ptp(self.box, axis=0) / counts
        origin[free] = self.box[0] + self._sides / 2

        def locate(pixels: Array) -> Array:
            places = np.tile(origin, (len(pixels), 1))
            places[:, free] += self._sides * pixels[:, ::-1]
            return probe.frame.to_local(places.T)

        self._outline: Array | None = None
        if len(names) == 3:
            skin, (axis,) = Skin(probe, panel._replace(motion=())), fixed
            seen = (skin.rest - origin)[..., [*free, axis]] / [*self._sides, self._sides[0]]
            faces_down = np.append(unit_normals(skin.rest)[:, axis] < 0, False)
            # A face may lie in the plane, so look to each side of it, and keep the side that has more of the body.
            sides = {
                own: faces_down[rendered(seen, (rows, columns), np.full((rows, columns), own)).shown]
                for own in (-NUDGE, NUDGE)
            }
            nudge, self._is_inside = max(sides.items(), key=lambda own: own[1].sum())
            origin[axis] += nudge * self._sides[0]
            self._outline = skin.section(axis, origin[axis])[..., free]
        else:
            everywhere = np.indices((rows, columns)).reshape(2, -1).T
            self._is_inside = probe.domain.contains(locate(everywhere)).reshape(rows, columns)
        self._pixels = Pixels(probe, panel, self._is_inside - 1, locate)
        self.reading = self._pixels.reading
        self._has_arrows = len(self.reading.components) > 1 and not panel.motion

    def draw(self, axes: Any, scale: Scale) -> None:
        colours = (255 * self._pixels.colours(scale)).astype(np.uint8)
        axes.imshow(colours, origin="lower", extent=self.box.T.ravel())
        if self._outline is None:
            around = np.pad(self._is_inside, 1).astype(float)
            ticks = (
                low + side * (np.arange(count) - 0.5)
                for low, side, count in zip(self.box[0], self._sides, around.shape[::-1], strict=True)
            )
            axes.contour(*ticks, around, [0.5], colors=INK, linewidths=0.9)
        else:
            axes.add_collection(LineCollection(list(self._outline), colors=INK, linewidths=0.9, capstyle="round"))
        if self._has_arrows:
            tails, vectors, step = self._pixels.vectors(ARROWS / self._views**0.25)
            tails = (self.box[0] + self._sides * (tails.T + 0.5)).T
            draw_arrows(axes, tails, vectors[self._free], step * self._sides, scale.levels[-1])
