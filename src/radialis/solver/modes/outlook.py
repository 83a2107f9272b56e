"""What the coefficients say about the modes before any is found."""

import math

import numpy as np

from radialis.arrays import Operator, unit_orders
from radialis.geometry.faces import Seam
from radialis.solver.equations.forms import Form, Moment
from radialis.solver.equations.gauge import operator_size
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.refine import highest_degree
from radialis.solver.tiling.patches import PATCH_LIMIT, Patch, Tiling


def typical_value(linear: LinearProblem) -> float:
    """Of a mode as wide as the domain. Its sign is that of the side on which the real eigenvalues go on."""
    rate, wavenumbers = max(linear.rates), [math.pi / linear.frame.size] * linear.dimension
    form, sites = _with_rate(linear, rate)
    for stiffness, mass in zip(form.rows(sites, 0), form.rows(sites, rate), strict=True):
        for component in mass.keys() & stiffness.keys():
            pair = stiffness[component], mass[component]
            if all(sizes := [float(np.mean(operator_size(own, wavenumbers))) for own in pair]):
                is_opposed = form is not linear.interior or np.real(_lead(pair[0]) * np.conj(_lead(pair[1]))) < 0
                return (1 if rate == 1 and is_opposed else -1) * (sizes[0] / sizes[1]) ** (1 / rate)
    return 1.0


def _with_rate(linear: LinearProblem, rate: int) -> tuple[Form, Sites]:
    """The equations if they have the eigenvalue, else a condition that has it; with some points."""
    if not any(jet.rate == rate for _, jet in linear.interior.terms):
        for face in (face for face in linear.domain.faces if not isinstance(face.label, Seam)):
            if (wall := linear.walls[face.label]) and any(jet.rate == rate for _, jet in wall.terms):
                points, _, normals = face.locate(np.array([[0.3, 0.6]]))
                return wall, Sites(points, normals)
    return linear.interior, Sites(linear.probes)


def _lead(operator: Operator) -> complex:
    """What the highest derivative multiplies a short wave by, but for a positive factor."""
    top = max(operator, key=lambda orders: (sum(orders), max(orders)))
    return np.mean(operator[top]) * (-1) ** (sum(top) // 2)


def cut_at_waves(tiling: Tiling, value: float) -> bool:
    """A mode may live where none of those found does, so every patch must hold the waves of this eigenvalue.

    Each patch is cut once at most, since a value from poor patches may be far too large. Returns whether any changed.
    """
    form, count = tiling.linear.interior, len(tiling.patches)
    frozen, form.moment = form.moment, Moment({}, value)
    for patch in list(tiling.patches.values())[: max(PATCH_LIMIT - count, 0)]:
        axes = _wavy_axes(tiling, patch)
        layout = patch.layout if tiling.linear.dimension == 2 else None
        is_whole = layout and (layout.has_collars or (count == 1 and not layout.is_unit))  # and so at its best
        if axes and layout and is_whole and patch.degree + 8 <= highest_degree(tiling, layout):
            while _wavy_axes(tiling, patch) and patch.degree + 8 <= highest_degree(tiling, layout):
                patch.enrich(patch.degree + 4)
        else:
            tiling.split(patch, axes)
    form.moment = frozen
    return any(patch.fit is None for patch in tiling.patches.values())


def _wavy_axes(tiling: Tiling, patch: Patch) -> list[int]:
    linear = tiling.linear
    rows, axes = linear.interior.rows(Sites(patch.piece.interior(patch.degree)[0])), set()
    for component, order in enumerate(linear.structure.orders):
        for axis, width in enumerate(patch.widths if order in (2, 4) else ()):
            own = rows[component][component]
            top = own.get(unit_orders(linear.dimension, *[axis] * order), 0.0) * (-1) ** (order // 2)
            with np.errstate(divide="ignore", invalid="ignore"):
                powers = np.nan_to_num(np.real(-np.divide(own.get((0,) * linear.dimension, 0.0), top)), posinf=0)
            if not tiling.holds_waves(patch, max(np.quantile(powers, 0.97), 0) ** (1 / order) * width / 1.2):
                axes.add(axis)
    return sorted(axes)
