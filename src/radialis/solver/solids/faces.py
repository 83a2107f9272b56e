"""The fluxes, penalties and test functions on one patch's faces.

With each equation written as div(F) + w.grad(u) + ..., the flux q = F.n is replaced by q + t*(trace - u), which makes
the hybridised interior penalty method. Each face then adds the jump u - trace, tested by
grad(v).dF/dgrad(u).n - (t + w.n)*v. On a wall, the trace is whatever meets the conditions.

A dense operator has shape (row, component, jet, node), where the jets are the value and the three slopes.
"""

from typing import Any

import numpy as np

from radialis.approximation.reactions import NATURAL
from radialis.arrays import Array, Row, unit_orders
from radialis.solver.equations.gauge import Gauge
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.solids.layout import WeakLayout
from radialis.solver.solids.operators import dense

_CONTRAST = 4.0  # the most by which a coefficient's range within a patch raises the penalty
_DECISIVE = 1e4  # the weight of a pressure in telling which flux a condition holds


class Faces:
    """Arrays have a channel first and a node last. `penalties` (t) and `robins` (s) are even on each seam.

    A wall's own penalty is a multiple of the flux's coefficients across it, which `Reactions` relies on. `softness`
    (flux, jump, node of a wall) has those coefficients over the largest of their field, which `penalties` follows.
    """

    def __init__(
        self, linear: LinearProblem, layout: WeakLayout, sites: Sites, inside: list[Row], gauge: Gauge
    ) -> None:
        """`sites` lie just inside the nodes. `inside` and `gauge` have the equations at the inner points."""
        self._linear, self._layout, self._normals = linear, layout, layout.normals
        channels, count = linear.structure.channels, linear.structure.count
        self._traced = traced = [channel.component for channel in channels]
        paired = [number for number, channel in enumerate(channels) if not channel.is_carried]
        nodes = layout.nodes.shape[1]
        along = np.zeros((3, len(channels), count, 4, nodes if linear.joints.varies_in_space else 1), linear.dtype)
        for axis, unit in enumerate(np.eye(3)):
            own = sites if linear.joints.varies_in_space else sites.taken(slice(1))
            rows = linear.joints.rows(own._replace(normals=np.broadcast_to(unit[:, None], own.points.shape)))
            along[axis, paired] = dense(rows[len(channels) :], count, along.shape[-1], linear.dtype)
        self.fluxes = (along * self._normals[:, None, None, None]).sum(axis=0)
        self._across = self._on_normal(self.fluxes)
        drifts = self._on_normal(dense(linear.drifts.rows(sites, 0), count, nodes, linear.dtype))[:, traced]
        self._choose_penalties(along, drifts[traced], inside, gauge)
        self._tests = np.zeros((len(channels), count, 4, nodes), linear.dtype)  # by the jump's channel
        self._tests[:, :, 0] = -drifts.swapaxes(0, 1)
        self._tests[:, traced, 1:] = (along[:, :, traced, 1:] * self._normals).sum(axis=3).transpose(2, 1, 0, 3)

    def _on_normal(self, operator: Array, nodes: Any = slice(None)) -> Array:
        """The coefficients of the slopes along the normal."""
        return (operator[:, :, 1:] * self._normals[:, nodes]).sum(axis=2)

    def _by_face(self, values: Array) -> Array:
        """The largest on each node's face."""
        spans = self._layout.stretches_of.values()
        if not spans:
            return values
        largest = np.maximum.reduceat(values, [own.start for own in spans], axis=-1)
        return largest.repeat([own.stop - own.start for own in spans], axis=-1)

    def _choose_penalties(self, along: Array, drifts: Array, inside: list[Row], gauge: Gauge) -> None:
        layout, structure, traced = self._layout, self._linear.structure, self._traced
        self.penalties, self.robins = (np.zeros(drifts.shape[1:], self._linear.dtype) for _ in range(2))
        self.softness = np.zeros((len(traced), len(traced), layout.wall_nodes), self._linear.dtype)
        self.signs = np.ones(structure.count, self._linear.dtype)  # of each equation's energy
        bulks = [
            np.abs(sum(inside[j][j].get(unit_orders(3, k, k), 0.0) for k in range(3))) for j in traced if j in inside[j]
        ]
        contrast = max((np.max(own) / max(np.min(own), 1e-300) for own in bulks), default=1.0)
        self.steepness = layout.steepness * float(np.clip(contrast, 1, _CONTRAST)) ** 0.5
        self._on_walls = self._across[:, traced] * (self.steepness * layout.nearness)  # shape (flux, jump, node)
        for number, channel in enumerate(structure.channels):
            j = channel.component
            field = next(own for own in structure.fields.values() if j in own)
            kin = [k for k, other in enumerate(traced) if other in field]
            lead: Any = sum(along[axis, number, j, 1 + axis].sum() for axis in range(3))
            stiffest = np.abs(self._across[kin][:, field]).sum(axis=1).max(axis=0)
            strength = self._by_face(stiffest) * layout.nearness
            shares = self._across[number, [traced[k] for k in kin]] / np.maximum(stiffest, 1e-300)
            self.softness[number, kin] = shares[:, : layout.wall_nodes]
            wind = np.abs(drifts[number, number]) + np.abs(self.fluxes[number, j, 0])
            floor = 1e-3 * wind.max(initial=0) + 1e-9 * np.mean(gauge.sizes[j]) / layout.amplification / layout.lowest
            plain = self._by_face(wind) + floor
            if channel.is_mixed:
                lead = np.mean(gauge.diffusivity(j))
                lead = lead if self._linear.dtype is complex else np.copysign(abs(lead), lead.real)
                plain = plain + 2 * abs(lead) * layout.nearness
            self.signs[j] = -lead / abs(lead) if lead else 1.0
            self.penalties[number] = -self.signs[j] * (self.steepness * strength + plain)
            self.robins[number] = -self.signs[j] * (2 * strength + plain)
            self._on_walls[number, number] -= self.signs[j] * plain
        self.penalties[:, layout.is_natural] *= NATURAL
        self._on_walls[:, :, layout.is_natural] *= NATURAL

    def tests(self) -> Array:
        """The dense operator that makes, of each equation's test functions, those of each channel's jump."""
        found, walls = self._tests.copy(), self._layout.wall_nodes
        found[range(len(found)), self._traced, 0, walls:] -= self.penalties[:, walls:]
        found[:, self._traced, 0, :walls] -= self._on_walls[..., :walls].swapaxes(0, 1)
        return found

    def mixing(self, conditions: Array, nodes: Array) -> Array:
        """Shape (channel, condition, node): the jumps that go with the conditions' residuals.

        A condition is taken as a*u + b*q, so the jump is the residual over a + b*t.
        """
        untraced = [j for j in range(conditions.shape[1]) if j not in self._traced]
        fluxes = self.fluxes[..., nodes]
        slopes = self._on_normal(conditions, nodes), self._across[..., nodes]
        if untraced:
            weight = np.abs(slopes[1]).max(initial=0) or 1.0
            weight /= np.maximum(np.abs(fluxes[:, untraced, 0]).max(axis=(0, 2)), 1e-300)[:, None]
            options = [
                _quotient(
                    *(
                        np.hstack([slope, factor * weight * own[:, untraced, 0]])
                        for slope, own in zip(slopes, (conditions, fluxes), strict=True)
                    )
                )
                for factor in (_DECISIVE, 1 / _DECISIVE)
            ]
            shares = np.where(np.any(conditions[:, untraced, :1], axis=1), *options)
        else:
            shares = _quotient(*slopes)
        values = conditions[:, self._traced, 0] - np.einsum("rcn,cjn->rjn", shares, fluxes[:, self._traced, 0])
        scales = self._linear.scales[self._traced, None]
        identity = np.eye(len(scales))[:, :, None] + np.zeros(values.shape[-1])
        values += np.einsum("rcn,cjn->rjn", shares, self._on_walls[..., nodes])
        return scales[:, None] * _quotient(identity, values * scales)

    def relief(self, trace: Array, channel: int, nodes: slice) -> Any:
        """The factor on the penalty where the dense operator `trace` is shared in place of the value."""
        j = self._traced[channel]
        share = self._on_normal(trace[None], nodes)[0, j] / np.where(
            (own := self._across[channel, j, nodes]) == 0, 1, own
        )
        return 1 / np.mean(trace[j, 0] + share * self.penalties[channel, nodes])


def _quotient(rows: Array, others: Array) -> Array:
    """At each node, the combinations of `others` that come nearest to `rows`. All have shape (row, column, node)."""
    lengths = np.maximum(np.linalg.norm(others, axis=1), 1e-300)
    units = others / lengths[:, None]
    found = np.einsum("rcn,ocn->nor", rows, units.conj())
    if len(others) > 1:
        found = np.linalg.solve(np.einsum("rcn,ocn->nor", units, units.conj()) + 1e-14 * np.eye(len(others)), found)
    return found.transpose(2, 1, 0) / lengths
