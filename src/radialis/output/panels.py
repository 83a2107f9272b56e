"""What each panel of a picture shows, and the manner that suits it."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.language import tensors
from radialis.language.graph import Expr, has_slopes
from radialis.language.tensors import Value
from radialis.output.probes import Probe
from radialis.problem.statement import Problem

MOTION = 0.08  # of the domain's size: how far a deformed shape is drawn to move, at most
_NEAR_POLE = 0.015, 0.1  # of the domain's size: so near an infinite value, it would take all the colours
_CORNER = 0.01  # of the domain's size: so near a corner, a slope may be on its way to infinity
_EXCESS = 0.5  # of the range elsewhere: a corner whose values go further would take all the colours


class Reading(NamedTuple):
    values: Array  # what is coloured: a vector's length. NaN where it is undefined
    components: Array  # (component, point)
    span: tuple[float, float]  # of the values that are worth a colour
    is_cut: tuple[bool, bool]  # whether some lie far below that, and far above


class Panel(NamedTuple):
    """A formula, or the real or the imaginary part of one. `kind` is one of KINDS, or empty."""

    label: str
    components: Sequence[Expr] = ()
    kind: str = ""
    part: Callable[[Array], Array] = np.real
    is_signed: bool = False  # whether zero belongs in the middle of the colours
    motion: Sequence[Expr] = ()  # the displacement that deforms the shape
    magnification: float = 1.0

    def read(self, probe: Probe, points: Array, owners: Array) -> Reading:
        if self.kind == "patches":
            groups = probe.patchwork.groups
            components = np.repeat([len(own.network) for own in groups], np.diff(probe.patchwork.starts))[None, owners]
        elif self.kind == "error":
            components = probe.errors(self.components, points, owners)[None]
        else:
            components = self.part(probe.values(self.components, points, owners))
        values = np.hypot.reduce(components) if len(components) > 1 else components[0].astype(float)
        is_plain, is_far = (np.isfinite(values) & probe.is_tame(self.components, points, own) for own in _NEAR_POLE)
        low, high = _range(values[is_plain])
        if 0 < np.ptp(_range(values[is_far])) < 0.4 * (high - low):  # it grows as a power, not as a logarithm
            low, high = _range(values[is_far])
        if has_slopes(self.components) and probe.domain.corners:
            inner_low, inner_high = _range(values[is_plain & _is_clear_of_corners(probe, points)])
            room = _EXCESS * (inner_high - inner_low) or np.inf
            low, high = inner_low if low < inner_low - room else low, inner_high if high > inner_high + room else high
        is_cut = bool((values < low).any()), bool((values > high).any())
        values = np.where(np.isinf(values), np.clip(values, low, high), values)
        return Reading(values, np.nan_to_num(components, posinf=0, neginf=0), (low, high), is_cut)

    def shifts(self, probe: Probe, points: Array, owners: Array) -> Array:
        """How far each point is drawn from its place, in the user's axes."""
        found = self.magnification * self.part(probe.values(self.motion, points, owners))
        return np.nan_to_num(found, posinf=0, neginf=0)


def panels_of(formulas: Mapping[str, Value], probes: Sequence[Probe], kind: str | None) -> list[Panel]:
    problem, panels = probes[0].problem, []
    if kind == "patches":
        return [Panel("neurons in the patch", kind=kind)]
    vectors = [tensors.components(own) for own in problem.fields.values() if tensors.shape_of(own)]
    for name, value in formulas.items():
        components = tensors.components(value)
        if kind == "error":
            panels.append(Panel(f"estimated error of {name}", components, kind))
            continue
        is_vector, is_complex = len(components) > 1, any(probe.is_complex(components) for probe in probes)
        own = (kind or manner_of(problem, components)) if is_vector or kind == "deformed" else ""
        motion = () if own != "deformed" else components if is_vector else _displacement(problem, vectors)
        is_signed = not is_vector and (is_complex or bool(problem.eigen) and components[0].op == "jet")
        for part in (np.real, np.imag)[: 1 + is_complex]:
            label = f"{part.__name__}({name})" if is_complex else name
            panel = Panel(f"|{label}|" if is_vector else label, components, own or "", part, is_signed, motion)
            panels.append(panel._replace(magnification=_magnification(panel, probes)) if motion else panel)
    return panels


def manner_of(problem: Problem, components: Sequence[Expr]) -> str:
    """How a vector is drawn, judged by the equations that govern it."""
    if problem.domain.dimension > 3 or any(own.op != "jet" or any(own.value.orders) for own in components):
        return "arrows"
    numbers = [own.value.component for own in components]
    rest = (0,) * (len(numbers) - 2)
    terms = [{(jet.component, jet.orders) for jet in equation.coefficients} for equation in problem.equations]
    stretching = {(numbers[0], (1, 0, *rest)), (numbers[1], (0, 1, *rest))}
    divergence = stretching | {(numbers[0], (0, 0, *rest)), (numbers[-1], (*rest, 0, 1))}  # with its hoop term
    if any(stretching <= own <= divergence for own in terms):  # div(u) is given, as in a flow
        return "arrows" if rest else "streamlines"
    is_elastic = any({(numbers[0], (2, 0, *rest)), (numbers[1], (1, 1, *rest))} <= own for own in terms)  # grad(div(u))
    return "deformed" if is_elastic else "arrows"


def _displacement(problem: Problem, vectors: list[list[Expr]]) -> list[Expr]:
    return max(vectors, key=lambda own: manner_of(problem, own) == "deformed")


def _magnification(panel: Panel, probes: Sequence[Probe]) -> float:
    """A round number. A motion that is large enough to see is drawn as it is, unless it is a mode's."""
    most = 0.0
    for probe in probes:
        samples = [leaf.piece.interior(5)[0] for leaf in probe.patchwork.leaves]
        owners = np.repeat(np.arange(len(samples)), [own.shape[1] for own in samples])
        most = max(most, np.linalg.norm(panel.shifts(probe, np.hstack(samples), owners), axis=0).max())
    wanted = MOTION * probes[0].frame.size / most if most else 1.0
    if probes[0].problem.eigen:
        return wanted
    power = 10 ** np.floor(np.log10(wanted))
    return max(1.0, *(step * power for step in (1, 2, 5) if step * power <= wanted * (1 + 1e-9)))


def _range(values: Array) -> tuple[float, float]:
    return (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)


def _is_clear_of_corners(probe: Probe, points: Array) -> Array:
    from scipy.spatial import KDTree

    corners = KDTree([(own.point.real, own.point.imag) for own in probe.domain.corners])
    return corners.query(points.T)[0] > _CORNER * 2 * np.sqrt(probe.domain.extent[1].prod())
