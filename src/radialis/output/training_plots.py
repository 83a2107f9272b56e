"""Pictures of training: a fit with its data, and the paper's experiment."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from radialis.arrays import Array
from radialis.network.radial import RadialNetwork


def fit_figure(function: Callable[[Array], Array], points: Array, values: Array, names: Sequence[str]) -> Figure:
    """`points` has shape (n, 1) or (n, 2). `names` has the coordinates, then the value."""
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    ticks = np.linspace(points.min(axis=0), points.max(axis=0), 600 // points.shape[1] ** 2).T
    if len(ticks) == 1:
        axes.plot(points[:, 0], values, ".", color="0.5")
        axes.plot(ticks[0], function(ticks.T))
    else:
        x, y = np.meshgrid(*ticks)
        colours: Any = {"cmap": "inferno", "vmin": values.min(), "vmax": values.max()}
        axes.pcolormesh(x, y, function(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape), **colours)
        dots = axes.scatter(points[:, 0], points[:, 1], c=values, s=12, edgecolors="white", linewidths=0.3, **colours)
        figure.colorbar(dots, ax=axes).set_label(names[-1], parse_math=False)
    axes.set_xlabel(names[0], parse_math=False)
    axes.set_ylabel(names[1], parse_math=False)
    return figure


def reproduction_figure(
    misses: Array,
    ratios: Mapping[str, tuple[float, float]],
    curves: Mapping[str, Sequence[tuple[Array, Array]]],
    target: float,
    networks: Mapping[str, tuple[RadialNetwork, RadialNetwork]],
) -> Figure:
    """By method: the measured and published time `ratios`, `curves` of time and error, `networks` before and after."""
    figure = Figure(figsize=(10.5, 6.8), layout="constrained")
    rows = figure.add_gridspec(2, 1)
    top, bottom = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
    _draw_surface(top.add_subplot(1, 3, 1, projection="3d"), misses)
    _draw_bars(top.add_subplot(1, 3, 2), ratios, target)
    _draw_curves(top.add_subplot(1, 3, 3), curves, target)
    bottom.suptitle("Where the neurons moved")
    for axes, (name, pair) in zip(bottom.subplots(1, len(networks)), networks.items(), strict=True):
        _draw_moves(axes, name, *pair)
    return figure


def _draw_surface(axes: Any, misses: Array) -> None:
    power = int(np.floor(np.log10(np.abs(misses).max())))
    axes.plot_surface(*np.indices(misses.shape) / (len(misses) - 1), misses / 10.0**power, cmap="coolwarm")
    axes.set(
        xlabel="x", ylabel="y", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], title=f"Error of cg, in units of 1e{power}"
    )
    axes.set_box_aspect(None, zoom=0.9)


def _draw_bars(axes: Any, ratios: Mapping[str, tuple[float, float]], target: float) -> None:
    places = np.arange(len(ratios))
    for shift, label, heights in zip(
        (-0.2, 0.2), ("measured", "published"), np.array([*ratios.values()]).T, strict=True
    ):
        bars = axes.bar(places + shift, np.where(np.isfinite(heights), heights, 0), 0.4, label=label)
        axes.bar_label(bars, [f"{height:.0f}" if np.isfinite(height) else "never" for height in heights], fontsize=8)
    axes.set_xticks(places, list(ratios), fontsize=9)
    axes.set_title(f"Time to {target:.0e}, relative to cg")
    axes.margins(y=0.1)
    axes.legend(fontsize=8)


def _draw_curves(axes: Any, curves: Mapping[str, Sequence[tuple[Array, Array]]], target: float) -> None:
    for colour, (name, runs) in enumerate(curves.items()):
        for number, (times, errors) in enumerate(runs):
            lowest = np.minimum.accumulate(errors)
            axes.loglog(times, lowest, color=f"C{colour}", linewidth=0.7, label=None if number else name)
    axes.axhline(target, color="black", linestyle=":", linewidth=1)
    axes.set(xlabel="seconds", title="Lowest relative error so far")
    axes.legend(fontsize=8, loc="lower left")


def _draw_moves(axes: Any, name: str, before: RadialNetwork, after: RadialNetwork) -> None:
    axes.add_patch(Rectangle((0, 0), 1, 1, color="0.92", zorder=0))
    axes.plot(*np.stack([before.centres, after.centres]).transpose(2, 0, 1), color="0.5", linewidth=0.7, zorder=1)
    axes.scatter(*before.centres.T, s=4, color="0.5")
    dots = axes.scatter(*after.centres.T, c=after.widths, s=18, zorder=2)
    axes.figure.colorbar(dots, ax=axes, label="width", shrink=0.8)
    axes.set(aspect="equal", title=name)
