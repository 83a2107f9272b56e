"""The sizes of several fields beside each other, by which their equations are weighed."""

from functools import cached_property

import numpy as np

from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.geometry.quadrature import gauss
from radialis.solver.equations.gauge import operator_size
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.linear import LinearProblem

_SLACK = 4.0  # by which a scale may be wrong before the patches are fitted again
_FAINTEST = 1e-9  # of what the other fields could drive: a fainter field is weighed as if it were this large
_ROUNDING = 1e-12  # of the same
_PRESSURE_ROUNDING = 1e-8  # a pressure is a difference of velocities' slopes, which rounding blurs more
_RESCALINGS = 12


class Scaling:
    """Arrays have an entry for each field. A vector has one size for all its components."""

    def __init__(self, linear: LinearProblem) -> None:
        self._linear, self._left = linear, _RESCALINGS
        self.fields = list(linear.structure.fields.values())
        self.field_of = np.repeat(np.arange(len(self.fields)), [len(own) for own in self.fields])
        self._measured = np.isfinite(linear.scales[[own[0] for own in self.fields]])
        if self._measured.sum() > 1:
            sizes = np.max([self._shares(source, gains) for gains, source in self._balances], axis=0)
            for _ in self.fields:
                sizes = np.where(sizes > 0, sizes, self.driven(sizes))
            self._set(sizes)

    @property
    def scales(self) -> Array:
        return self._linear.scales[[own[0] for own in self.fields]]

    @cached_property
    def _balances(self) -> list[tuple[Array, float]]:
        """For each equation and condition: its size on a smooth field of each kind, and its source's size."""
        linear, found = self._linear, []
        places = [(linear.interior, Sites(linear.probes))]
        for face in linear.domain.faces:
            if not isinstance(face.label, Seam) and (wall := linear.walls[face.label]):
                points, _, normals = face.locate(gauss(4)[0][None])
                places.append((wall, Sites(points, normals)))
        wavenumbers = (1 / linear.domain.extent[1][:, 0]).tolist()
        for form, sites in places:
            for number, (row, source) in enumerate(zip(form.rows(sites), form.sources(sites), strict=True)):
                gains = np.zeros(len(self.fields))
                for component, operator in row.items():
                    gains[self.field_of[component]] += np.mean(operator_size(operator, wavenumbers))
                # An equation says nothing of a field that only drives it.
                governed = np.arange(len(gains)) == self.field_of[number] if form is linear.interior else gains > 0
                governed ^= ~self._measured * (form is linear.interior)  # a multiplier acts in the others' equations
                found.append((np.where(governed, gains, -gains), float(np.abs(source).mean())))
        return found

    @staticmethod
    def _shares(load: Array | float, gains: Array) -> Array:
        return np.where(gains > 0, load / np.where(gains > 0, gains, 1), 0.0)

    def driven(self, sizes: Array, balances: slice = slice(None)) -> Array:
        """How large each field would be, if it alone had to balance the terms of the others."""
        others = 1 - np.eye(len(sizes))
        shares = [self._shares(others @ (np.abs(gains) * sizes), gains) for gains, _ in self._balances[balances]]
        return np.max(shares, axis=0)

    def negligible(self, sizes: Array) -> Array:
        """Below this, a field that cannot be told from a constant is taken to be one."""
        if len(sizes) == 1:
            return np.zeros(1)
        equations = slice(self._linear.structure.count)
        return np.where(self._measured, _ROUNDING, _PRESSURE_ROUNDING) * self.driven(sizes, equations)

    def update(self, sizes: Array) -> bool:
        """Take the measured sizes as the scales, if they differ enough to matter. Returns whether they did."""
        if self._measured.sum() < 2 or not self._left:
            return False
        sizes = np.maximum(sizes, _FAINTEST * self.driven(sizes, slice(self._linear.structure.count)))
        ratios = (sizes / self.scales)[self._measured]
        if not (ratios > 0).any() or not np.isfinite(ratios).all() or ratios.max() < _SLACK * ratios[ratios > 0].min():
            return False
        self._left -= 1
        self._set(sizes)
        return True

    def _set(self, sizes: Array) -> None:
        known = self._measured & (sizes > 0)
        scales = self.scales
        if known.any():
            scales[known] = sizes[known] / sizes[known][0]
        self._linear.scales = scales[self.field_of]
        self._linear.flux_units.clear()
