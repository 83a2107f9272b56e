"""The weights on the patches as records: those of one state, of steps in time, or of modes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from radialis.approximation.patchwork import Approximation, Patchwork
from radialis.arrays import Array
from radialis.inverse.transient import Mixed
from radialis.language.graph import Expr, Jet
from radialis.problem.expansion import Expansion, Modes
from radialis.problem.statement import Problem
from radialis.results.history import History
from radialis.results.slabs import Slab
from radialis.results.spectrum import Spectrum
from radialis.saving.archive import Record, require, whole
from radialis.saving.formulas import formula_from, formula_record, parameter_named
from radialis.saving.patches import PatchWriter


def weights_record(own: Approximation, problem: Problem, patches: PatchWriter) -> Record:
    if isinstance(own.series, Spectrum):
        modes = [own.series.at(k + 1) for k in range(len(own.series.values))]
        records = [
            {"patchwork": patches.number(mode.patchwork), "weights": list(mode.weights), "sizes": np.array(mode.sizes)}
            | {"eigenvalue": versions, "scale": scale}
            for mode, versions, scale in zip(modes, own.series.values, own.series.scales, strict=True)
        ]
        return {"kind": "modes", "modes": records}
    source = own.series or own
    record = {
        "sizes": np.array(source.sizes),
        "singular": [formula_record(formula, problem) for formula in source.known],
        "unknowns": {leaf.value.name: _values_record(values) for leaf, values in source.parameters.items()},
    }
    if not isinstance(source, History):
        place = {"patchwork": patches.number(own.patchwork), "weights": list(own.weights)}
        return {"kind": "steady", **place, "levels": np.array(own.levels), "unseen": own.unseen, **record}
    steps = [
        {"times": [slab.start, slab.end], "patchwork": patches.number(slab.patchwork), "series": list(slab.series)}
        | {"blur": slab.blur, "sharp": slab.is_sharp, "unchecked": slab.is_unchecked, "unseen": slab.lost}
        for slab in source.slabs
    ]
    orders = [len(source.starts.get(component, ())) for component in range(problem.component_count)]
    mixture = {"mixture": source.shares} if isinstance(source, Mixed) else {}
    return {"kind": "steps", "steps": steps, "orders": orders, **mixture, **record}


def weights_from(record: Record, problem: Problem, patchworks: Sequence[Patchwork]) -> Approximation:
    require(record["kind"] == ("modes" if problem.eigen else "steps" if problem.span else "steady"))
    if problem.eigen:
        spectrum = Spectrum(problem.eigen.value, [], problem.tol)
        for number, own in enumerate(record["modes"], 1):
            patchwork = _fitting(patchworks[own["patchwork"]], own["weights"], 1)
            spectrum.add(own["eigenvalue"], own["scale"], patchwork, own["weights"], own["sizes"])
            spectrum.scaled.add(number)
        return spectrum.at(1)
    known = [formula_from(own, problem) for own in record["singular"]]
    parameters = {
        parameter_named(name, problem): _values_from(own, problem) for name, own in record["unknowns"].items()
    }
    require(len(record["sizes"]) == problem.component_count and len(known) in (0, problem.component_count))
    if problem.span:
        history = _history(record, problem, patchworks, parameters, known)
        return history.at(history.ends[-1])
    patchwork = _fitting(patchworks[record["patchwork"]], record["weights"], 1)
    found = Approximation(patchwork, record["weights"], record["levels"], record["sizes"], known)
    found.parameters, found.unseen = parameters, float(record["unseen"])
    return found


def _history(
    record: Record, problem: Problem, patchworks: Sequence[Patchwork], parameters: Mapping[Expr, Any], known: list[Expr]
) -> History:
    assert problem.span is not None
    zero = (0,) * problem.domain.dimension
    starts = {
        component: [problem.initial[Jet(component, zero, rate)] for rate in range(order)]
        for component, order in enumerate(record["orders"])
    }
    history = History(problem.span, starts, parameters, known)
    history.sizes = record["sizes"]
    for own in record["steps"]:
        (start, end), patchwork = map(float, own["times"]), _fitting(patchworks[own["patchwork"]], own["series"], 2)
        require(start < end)
        flags = float(own["blur"]), bool(own["sharp"]), bool(own["unchecked"]), float(own["unseen"])
        history.add(Slab(start, end, patchwork, own["series"], *flags))
    return Mixed(history, record["mixture"], parameters) if "mixture" in record else history


def _fitting(patchwork: Patchwork, weights: Sequence[Array], leading: int) -> Patchwork:
    """Checks that each group's array ends in its patches and neurons, after `leading` axes that they all share."""
    shapes = [(*weights[0].shape[:leading], len(group.leaves), len(group.network)) for group in patchwork.groups]
    require([own.shape for own in weights] == shapes and weights[0].size)
    return patchwork


def _values_record(versions: Array) -> Any:
    """From shape (version, 1): the values of a constant, or the Legendre series of a function on a box of the frame."""
    if versions.dtype != object:
        return versions[:, 0]
    modes = versions[0, 0].modes
    series = np.array([own.coefficients for own in versions[:, 0]])
    return {"centre": modes.centre, "halves": modes.halves, "series": series}


def _values_from(record: Any, problem: Problem) -> Array:
    if not isinstance(record, dict):
        return np.reshape(record, (-1, 1))
    counts = np.array(record["series"].shape[1:])
    halves = record["halves"] * (counts > 1)
    degree = whole(int(counts.max()) - 1, 200)
    modes = Modes(problem.domain.frame, record["centre"] - halves, record["centre"] + halves, degree)
    expansions = [Expansion(modes) for _ in record["series"]]
    for expansion, series in zip(expansions, record["series"], strict=True):
        expansion.coefficients = series
    return np.array(expansions)[:, None]
