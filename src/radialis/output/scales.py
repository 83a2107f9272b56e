"""The colours that the pictures of one panel share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.ticker import FixedLocator, LogFormatterSciNotation, MaxNLocator, NullLocator, ScalarFormatter

from radialis.arrays import Array
from radialis.errors import printable
from radialis.output.panels import Panel, Reading

_LEVELS = 25  # about as many colours fill the contours
_DECADES = 4  # of errors
_BALANCED = 0.4  # values that reach this share as far to one side of zero as to the other have it in the middle
_PALE = ListedColormap(colormaps["YlGnBu"](np.linspace(0.04, 0.72, 256)))  # so that dark lines show on all of it
_WARM = ListedColormap(colormaps["inferno"](np.linspace(0.12, 0.97, 256)))  # its black would hide the outline
_MAPS: dict[str, Any] = {
    "arrows": _PALE,
    "streamlines": _PALE,
    "patches": ListedColormap(colormaps["Blues"](np.linspace(0.08, 0.7, 256))),
    "deformed": "viridis",
    "error": "magma_r",
}


class Scale(ScalarMappable):
    def __init__(self, panel: Panel, readings: Sequence[Reading]) -> None:
        low, high = min(own.span[0] for own in readings), max(own.span[1] for own in readings)
        is_signed = panel.is_signed or min(-low, high) > _BALANCED * max(-low, high)
        self._panel, self._is_cut = panel, tuple(np.any([own.is_cut for own in readings], axis=0))
        if panel.kind == "error":
            top = np.ceil(4 * np.log10(high or 1e-16))
            self.levels = 10 ** (np.arange(top - 4 * _DECADES, top + 1) / 4)
        else:
            locator = MaxNLocator(
                _LEVELS, steps=[1, 2, 2.5, 5, 10], symmetric=is_signed, integer=panel.kind == "patches"
            )
            margin = 2e-3 * (high - low)  # or a wall's rounding would add a colour
            if high - low <= 1e-9 * abs(high):
                margin = -0.05 * abs(high) or -1
            self.levels = np.array(locator.tick_values(low + margin, high - margin))
            if is_signed:  # zero is the middle of a colour, or the rounding on a wall would show as a pattern
                self.levels = np.append(self.levels, self.levels[-1] + (step := np.diff(self.levels)[0])) - step / 2
        colours = "RdBu_r" if is_signed else _MAPS.get(panel.kind, _WARM)
        super().__init__(BoundaryNorm(self.levels, 256), colours)

    def within(self, values: Array) -> Array:
        """Values beyond the levels would stay blank."""
        margins = 1e-6 * np.diff(self.levels)
        return np.clip(values, self.levels[0] + margins[0], self.levels[-1] - margins[-1])

    def draw_bar(self, axes: Sequence[Any], width: float, height: float) -> None:
        """Beside the axes, or below them if they are flat. Their size is in inches."""
        is_below = is_flat(width, height)
        length = 0.6 * width if is_below else height
        bar = axes[0].figure.colorbar(
            self,
            ax=list(axes),
            location="bottom" if is_below else "right",
            shrink=0.6 if is_below else 1,
            fraction=0.3 if is_below else 0.15,
            aspect=length / 0.16,
            pad=0.14 / (height if is_below else width),
            extend=(("neither", "max"), ("min", "both"))[int(self._is_cut[0])][int(self._is_cut[1])],
        )
        bar.set_label(printable(self._panel.label), parse_math=False)
        bar.minorlocator = NullLocator()
        if self._panel.kind == "error":
            bar.locator = FixedLocator([own for own in self.levels if round(4 * np.log10(own)) % 4 == 0])
            bar.formatter = LogFormatterSciNotation()
        else:
            count = int(np.clip(length / (0.7 if is_below else 0.4), 3, 8))
            ticks = MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(self.levels[0], self.levels[-1])
            slack = 1e-9 * np.ptp(self.levels)
            bar.locator = FixedLocator(
                [own for own in ticks if self.levels[0] - slack <= own <= self.levels[-1] + slack]
            )
            bar.formatter = SharedPower()
        if not is_below:
            bar.ax.yaxis.set_offset_position("left")
            bar.ax.yaxis.OFFSETTEXTPAD = 7  # points, to clear the top tick


def is_flat(width: float, height: float) -> bool:
    """Whether a picture of this size in inches has too little room beside it for a colour bar."""
    return height < min(0.36 * width, 1.7)


class SharedPower(ScalarFormatter):
    """Very large and very small numbers share a power of ten."""

    def __init__(self) -> None:
        super().__init__(useMathText=True)
        self.set_powerlimits((-3, 4))

    def __call__(self, x: float, pos: int | None = None) -> str:
        """Plain text: typesetting each tick would take half the time of a film."""
        return super().__call__(x, pos).removeprefix(r"$\mathdefault{").removesuffix("}$")
