"""Ruling out a resonance, at which even data that are resolved leave the solution in doubt."""

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.solver.defects import noise
from radialis.solver.equations.forms import Form
from radialis.solver.equations.gauge import Gauge
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.rows import picked
from radialis.solver.equations.scaling import Scaling
from radialis.solver.estimate import Estimate
from radialis.solver.joining.fitter import Fitter

_SUSPECT = 30.0  # amplification, from which a resonance must be ruled out
_SINGULAR = 3e10


def resonance_shares(estimate: Estimate) -> Array | None:
    """Where to refine so as to rule out a resonance; None once it is ruled out.

    A resonance amplifies noise as much as the patches' own error lets it, so its response never settles.
    """
    system = estimate.system
    probe = [
        (noise((1, *load.shape[1:]), 7 + k) / load.shape[2] ** 0.5).astype(load.dtype)
        for k, load in enumerate(estimate.data.loads)
    ]
    response = estimate.constrained.solve(probe).loads
    gain = system.norms(response)[0]
    if gain < _SUSPECT:
        return None
    defects = [
        load * (np.arange(load.shape[2]) >= batch.layout.coarse)
        for load, batch in zip(response, system.batches, strict=True)
    ]
    change = system.norms(estimate.constrained.solve(defects).loads)[0]
    if gain > 30 * _SINGULAR or (gain > _SINGULAR and change > 0.05 * gain):
        raise _refusal(estimate, gain)
    if change < max(0.05 * gain, 0.3 * _SUSPECT):
        return None
    values = [own[0] for own in system.sample(system.weights(response))]
    return estimate.shares(estimate.overlap_rows(values, system.linear.scales), defects)


def unsettled_probe(estimate: Estimate, fitter: Fitter, scaling: Scaling) -> Estimate | None:
    """The answer to a smooth source with no symmetry, if it is large and the patches cannot pin it down.

    Noise will not do for a system or a plate: a slender body amplifies it far from any resonance.
    """
    system, linear = estimate.system, estimate.system.linear
    if linear.is_principal and all(form.is_homogeneous for form in linear.forms[1:]):
        return None
    centre, halves = linear.domain.extent
    gauge = Gauge(linear.rows, [2 / linear.frame.size] * linear.dimension, linear.scales)
    sizes = np.array([np.median(size) for size in gauge.sizes])[:, None]
    slants = np.cos(1.0 + 2.3 * np.arange(len(sizes) * linear.dimension)).reshape(len(sizes), -1)

    def source(form: Form, sites: Sites) -> Array:
        offsets, count = (sites.points - centre) / halves, len(form.equations)
        ramps = np.exp(slants @ offsets) + np.sin(2 * offsets.prod(axis=0) + 3 * offsets[0] ** 2)
        if form is linear.interior:  # a ring holds an even source only
            return sizes * (np.ones(ramps.shape) if linear.has_uniform_source else ramps)
        if form in linear.walls and not form.is_homogeneous:
            rows = picked(form.rows(sites), 0)
            # A value that jumped where the part ends would have infinite energy.
            pulls = [np.median(gauge.size(row)) * bool(e.order) for row, e in zip(rows, form.equations, strict=True)]
            return np.array(pulls)[:, None] * np.resize(ramps, (count, len(ramps[0])))
        return np.zeros((count, sites.points.shape[1]))

    probe = Estimate(estimate.constrained, scaling, np.zeros(len(sizes)), 0.1, fitter.sides(system.batches, source))
    gain = system.norms(probe.state.loads)[0]
    if probe.absolute_error < max(0.3 * gain, 0.1 * _SUSPECT):
        return None
    if gain > 0.03 * _SINGULAR:
        raise _refusal(estimate, gain)
    return probe


def _refusal(estimate: Estimate, gain: float) -> ProblemError:
    data = max(float(np.abs(load).max()) for load in estimate.data.loads)
    is_driven = estimate.system.norms(estimate.state.loads)[0] > 1e-5 * gain * data
    return ProblemError(
        f"equations: {'there is no solution' if is_driven else 'the solution is not unique'}, because the problem is "
        "at a resonance: a field that is not zero meets the equation and its conditions without their sources"
    )
