"""How well a box's samples resolve its source: the tail of its Legendre series, and the error of its mean."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.quadrature import spectrum, tensor_gauss
from radialis.network.lattice import index_lengths
from radialis.solver.equations.forms import Form
from radialis.solver.equations.gauge import Gauge
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.rows import picked
from radialis.solver.tiling.patches import Patch, Tiling

_ALIASED = 1e-4  # a `Tail.fall` that aliasing does not reach
_NARROW = 1e-3  # of the domain


class Tail(NamedTuple):
    """What a source does on a patch, as root mean squares in units of the field."""

    size: float
    error: float  # the part beyond the patch's degree
    decay: float  # of that part, for two more degrees
    fall: float  # from the modes of half the degree to that part, which aliasing cannot mimic as it can the decay
    slip: float  # of its mean, by what finer samples show
    axes: list[int]  # along which it lies
    weight: float  # turns a root mean square over the patch into one over the domain


SMOOTH = Tail(0.0, 0.0, 0.0, 0.0, 0.0, [], 0.0)


@cache
def _mode_tables(dimension: int, count: int, degree: int) -> tuple[Array, Array]:
    """Legendre modes (axis, mode), and sums (mode, sum) over them: all, two tails, the middle, one tail by axis."""
    modes = np.indices((count,) * dimension).reshape(dimension, -1)
    totals = modes.sum(axis=0) if dimension == 3 else index_lengths(modes)
    beyond = totals > degree
    return modes, np.vstack(
        [
            totals >= 0,
            beyond,
            totals > degree - 2,
            np.abs(totals - degree // 2 - 1) <= 1,
            beyond * modes / np.maximum(modes.sum(axis=0), 1),
        ]
    ).T


def grids(boxes: list[Patch], count: int) -> tuple[Array, Array, Array]:
    lows, highs = np.array([(patch.piece.low, patch.piece.high) for patch in boxes]).transpose(1, 2, 0)
    return lows, highs, lows[:, :, None] + (highs - lows)[:, :, None] * tensor_gauss((count,) * len(lows))[0][:, None]


def find_tails(tiling: Tiling, form: Form, boxes: list[Patch], degree: int) -> None:
    """Expand the source in Legendre polynomials, and invert the operator on each of them alone."""
    linear, count = tiling.linear, degree + 2
    modes, sums = _mode_tables(linear.dimension, count, degree - form.order * (not linear.is_weak))
    lows, highs, points = grids(boxes, count)
    sources, gains = _sources(form, boxes, points), _gains(tiling, form, boxes, points, 4.0 * modes + 3)
    spectra = spectrum(sources.reshape(-1, points.shape[2]), count, linear.dimension).reshape(sources.shape)
    energies = ((np.abs(spectra) / gains) ** 2).sum(axis=0)
    shares = (highs - lows).prod(axis=0) / tiling.volume
    for patch, share, (whole, tail, wider, middle, *along) in zip(
        boxes, shares.tolist(), (energies @ sums).tolist(), strict=True
    ):
        axes = [axis for axis, part in enumerate(along) if part > 0.25 * tail]
        decay = max(tail / wider, 1e-12) ** 0.5 if wider else 0.0
        fall = min(2**form.order * (tail / middle) ** 0.5, 1.0) if middle else 0.0  # of the source itself
        patch.tail = Tail(whole**0.5, tail**0.5, decay, fall, 0.0, axes, share**0.5)


def find_slips(tiling: Tiling, form: Form, boxes: list[Patch], degree: int) -> None:
    """A peak that only a few samples see can alias to modes that fall off, so its mean is taken again, more finely.

    In a narrow box, that also shows what the rounding of the coordinates does to the formula.
    """
    narrow = _NARROW * tiling.linear.frame.size
    if not (
        boxes := [own for own in boxes if own.tail.size and (own.tail.fall > _ALIASED or min(own.widths) < narrow)]
    ):
        return
    counts, dimension = (degree + 2, 3 * degree // 2 + 3), tiling.linear.dimension
    points = np.concatenate([grids(boxes, count)[2] for count in counts], axis=2)
    coarse, fine = (tensor_gauss((count,) * dimension)[1] for count in counts)
    differences = _sources(form, boxes, points) @ np.append(coarse, -fine)
    gains = _gains(tiling, form, boxes, points, np.full((dimension, 1), 0.4 * degree))  # as the fit's rows have
    for patch, slip in zip(boxes, np.linalg.norm(differences / gains[..., 0], axis=0).tolist(), strict=True):
        patch.tail = patch.tail._replace(slip=slip)


def _sources(form: Form, boxes: Sequence[Patch], points: Array) -> Array:
    """Shape (equation, box, point)."""
    members = np.arange(len(boxes)).repeat(points.shape[2])
    found = form.sources(Sites(points.reshape(len(points), -1), None, [patch.node for patch in boxes], members))
    return found.reshape(-1, *points.shape[1:])


def _gains(tiling: Tiling, form: Form, boxes: Sequence[Patch], points: Array, phases: Array) -> Array:
    """What each equation makes of waves that turn through `phases` (axis, wave) along a box: (equation, box, wave)."""
    linear = tiling.linear
    rows = linear.rows
    if not form.is_constant or form is not linear.interior:
        sites = Sites(points[:, :, points.shape[2] // 3], None, [patch.node for patch in boxes], np.arange(len(boxes)))
        rows = picked(form.rows(sites), np.s_[:, None])
    wavenumbers = phases[:, None] / np.array([patch.widths for patch in boxes]).T[:, :, None]
    gains = np.empty((len(rows), *wavenumbers.shape[1:]))
    for row, size in enumerate(Gauge(rows, wavenumbers, linear.scales).sizes):
        gains[row] = size
    return np.where(gains > 0, gains, np.inf)
