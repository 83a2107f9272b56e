"""Labels that keep clear of each other, each tied to its place. Positions are in points of the page."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from radialis.arrays import Array

ARROW = 13  # the length of a normal
_RINGS = np.array([0, 5, 11, 19, 29, 42, 58, 78, 104, 138, 180])
_WAYS = np.exp(2j * np.pi * np.arange(24) / 24)
_PAD = 2.4


class Label(NamedTuple):
    text: str
    colour: Any
    anchor: complex
    normal: complex  # as it is seen, at most 1 long
    is_flagged: bool = False


def draw_labels(axes: Any, labels: Sequence[Label], size: float, outline: Array) -> None:
    """The data of `axes` are in points. Labels rather keep off the points of `outline`."""
    anchors = np.array([label.anchor for label in labels])
    normals = np.array([label.normal for label in labels])
    tips = anchors + ARROW * normals
    # Where arrows would run together, they are short, and ties go to their tails.
    is_crowded = (np.abs(tips[:, None] - tips) < 0.7 * ARROW).sum(axis=1) > 1
    runs, tips = ARROW * normals / (1 + is_crowded), np.where(is_crowded, anchors, tips)
    halves = np.array([_half_size(label.text, size) for label in labels])
    bounds = complex(axes.get_xlim()[1], axes.get_ylim()[1])
    centres = _arranged(anchors, tips, halves, outline[:: 1 + len(outline) // 1500], bounds)
    for label, tip, centre in zip(labels, tips, centres, strict=True):
        ink = "#c00000" if label.is_flagged else "black"
        edge = ink if label.is_flagged else 0.7 * np.array(to_rgb(label.colour))
        axes.plot([tip.real, centre.real], [tip.imag, centre.imag], color="0.2", linewidth=0.45, zorder=4)
        box = {
            "boxstyle": "round,pad=0.17",
            "facecolor": paler(label.colour, 0.72),
            "edgecolor": edge,
            "linewidth": 0.7,
        }
        style = {"ha": "center", "va": "center", "fontsize": size, "color": ink, "bbox": box, "zorder": 6}
        axes.text(centre.real, centre.imag, label.text, parse_math=False, **style)
    style = {"angles": "xy", "scale_units": "xy", "scale": 1, "units": "inches", "width": 0.013, "headwidth": 4}
    axes.quiver(anchors.real, anchors.imag, runs.real, runs.imag, zorder=5, **style)
    axes.plot(anchors.real, anchors.imag, "o", color="black", markersize=1.9, zorder=5)


def paler(colour: Any, share: float) -> Array:
    return np.array(to_rgb(colour)) * (1 - share) + share


def _half_size(text: str, size: float) -> complex:
    width = text_to_path.get_text_width_height_descent(text, FontProperties(size=size), ismath=False)[0]
    return complex(width / 2 + _PAD, size / 2 + _PAD)


def _arranged(anchors: Array, tips: Array, halves: Array, outline: Array, bounds: complex) -> Array:
    """Each label in turn takes its cheapest place. A second round lets the first ones give way."""
    centres, marks = np.full(len(anchors), complex(np.inf, np.inf)), np.concatenate([anchors, tips])
    crowding = (np.abs(anchors[:, None] - anchors) < 40).sum(axis=1)
    for k in np.tile(np.argsort(-crowding, kind="stable"), 2):
        half, is_other = halves[k], np.isfinite(centres) & (np.arange(len(anchors)) != k)
        reach = _RINGS[-1] + 2 * abs(half)
        is_other &= np.abs(centres - tips[k]) < reach + np.abs(halves)
        others, sizes, starts = centres[is_other], halves[is_other], tips[is_other]
        with np.errstate(divide="ignore"):
            rims = np.minimum(half.real / np.abs(_WAYS.real), half.imag / np.abs(_WAYS.imag))
        places = (tips[k] + (rims + 1 + _RINGS[:, None]) * _WAYS).ravel()
        costs = (_RINGS[:, None] - 0.7 * (_WAYS.conj() * (tips[k] - anchors[k])).real).ravel()
        costs += 12 * np.repeat(_RINGS < 8, len(_WAYS)) * (tips[k] == anchors[k])  # leave the arrow in sight
        costs += 1000 * _covers(places[:, None] - others, half + sizes).sum(axis=1)
        costs += 1000 * ~_covers(places - bounds / 2, bounds / 2 - half)
        costs += 70 * _covers(places[:, None] - marks[np.abs(marks - tips[k]) < reach], half + 1 + 1j).sum(axis=1)
        costs += 14 * _covers(places[:, None] - outline[np.abs(outline - tips[k]) < reach], half).any(axis=1)
        for share in (0.25, 0.5, 0.75):  # a tie that runs under another label is hard to follow
            costs += 25 * _covers((tips[k] + share * (places - tips[k]))[:, None] - others, sizes).sum(axis=1)
            costs += 25 * _covers(places[:, None] - starts - share * (others - starts), half).sum(axis=1)
        centres[k] = places[costs.argmin()]
    return centres


def _covers(offsets: Array, halves: Any) -> Array:
    return (np.abs(offsets.real) < np.real(halves)) & (np.abs(offsets.imag) < np.imag(halves))
