"""Report expressions: their values, their errors, and their rows."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.covers import Points
from radialis.approximation.patchwork import Approximation
from radialis.approximation.sites import Site, face_normals, find_sites
from radialis.arrays import Array, Operator
from radialis.errors import ProblemError, format_point
from radialis.geometry.domain import Domain
from radialis.language import graph
from radialis.language.calculus import linearise, partial
from radialis.language.compiler import Program
from radialis.language.graph import Expr

NEGLIGIBLE = 1e-10  # of the field's size: below this, a number may be given as zero
_CLEAR = 50  # times its error, by which a formula must differ across an interface to be said to jump
INTEGRAL_FLOOR = 0.01  # the share of that to which an integral is taken at most
_PEAK = 5  # times its root mean square, which a ripple may reach at a kink
_CANCELLING = 0.1  # an integral is judged against at least this share of the integral of its size


class Reading(NamedTuple):
    """One measure, taken from each version of the approximation."""

    values: Array
    error: float  # of taking it: quadrature, or sensitivity to the point's rounding
    scale: float  # what its error is judged against, if more than itself
    natural: float  # its size for a field that varies by its own size across the domain
    sample: Any = None  # the Points and the Site at which it was taken, if that was here and now
    site: Any = None
    has_limit: bool = True


class Quantity:
    """A scalar report expression, evaluated. `error` is relative, as `tol` is."""

    def __init__(self, approximation: Approximation, formula: Expr, accuracy: float) -> None:
        self._originals: dict[Expr, Expr] = {}
        if (patchwork := approximation.patchwork).reactions and not approximation.given:
            formula, self._originals = patchwork.reactions.applied(formula, patchwork.domain)
        self._approximation, self._formula, self._accuracy = approximation, formula, accuracy
        self._readings: dict[Expr, Reading] = {}
        self._summit_accuracy = accuracy
        self._combine()
        self._sharpen_summits()
        taken = [(abs(slope), self._readings[leaf]) for leaf, slope in self._slopes.items()]
        self.value: Any = self.versions[0].item()
        if not all(reading.has_limit for reading in self._readings.values()):
            self.has_limit, self.value, self.error, self.scale = False, float("nan"), float("inf"), 1.0
            return
        self.has_limit = True
        with np.errstate(invalid="ignore"):
            self.taking_error = float(np.nansum([slope * reading.error for slope, reading in taken]))
            # Terms that cancel, as in at(u, 0) - 300, leave their rounding behind.
            level = max(abs(self.value), float(np.nansum([slope * abs(reading.values[0]) for slope, reading in taken])))
            spread = float(np.abs(self.versions - self.value).max()) + self.taking_error + 2e-16 * level
            self.scale = max(abs(self.value), float(np.nansum([slope * reading.scale for slope, reading in taken])))
            self._natural_size = float(np.nansum([slope * reading.natural for slope, reading in taken]))
        floor = NEGLIGIBLE * self._natural_size
        self.error = spread / self.scale if self.scale else float(spread > 0)
        if not np.isfinite(self.value) or np.isnan(self.error):
            self.error = float("inf")
        elif self.error > accuracy and abs(self.value) + spread <= floor < np.inf:
            self.value, self.error = 0 * self.value + 0.0, 0.0
        # A number that may be zero is settled sooner by showing that it is negligible.
        could_be_zero = abs(self.value) < 2 * spread and 0 < floor < np.inf
        self.shortfall = min(self.error / accuracy, 3 * spread / floor if could_be_zero else np.inf, 1e30)

    def _combine(self) -> None:
        approximation, formula, known = self._approximation, self._formula, self._known(self._formula)
        outputs = Program([formula, *(partial(formula, leaf) for leaf in known)])(
            None, None, {**approximation.parameters, **known}
        )
        self.versions = np.ravel(outputs[0]) + np.zeros(len(approximation.weights[0]))
        self._slopes = {leaf: np.ravel(slope)[0] for leaf, slope in zip(known, outputs[1:], strict=True)}

    def _sharpen_summits(self) -> None:
        """Where extremes cancel, as in maximum(u) - minimum(u), they are sought again, to the accuracy of the rest."""
        summits = [leaf for leaf in self._slopes if leaf.value.kind == "maximum"]
        with np.errstate(invalid="ignore"):
            terms = sum(abs(self._slopes[leaf] * self._readings[leaf].values[0]) for leaf in summits)
        if 10 * abs(self.versions[0]) < terms < np.inf:
            self._summit_accuracy = max(self._accuracy * abs(self.versions[0]) / terms, 1e-14)
            self._readings = {leaf: own for leaf, own in self._readings.items() if leaf not in summits}
            self._combine()

    def as_reading(self) -> Reading:
        """For use in a formula at another time, or of another mode."""
        if not self.has_limit:
            return Reading(self.versions, 0.0, 1.0, 0.0, has_limit=False)
        return Reading(self.versions, self.taking_error, self.scale, self._natural_size)

    def row(self) -> list[Array]:
        """For each group, shape (patch, neuron): how the value changes with each weight."""
        patchwork = self._approximation.patchwork
        rows: list[Any] = [np.zeros((len(group.leaves), len(group.network))) for group in patchwork.groups]
        slopes: dict[Expr, Any] = defaultdict(float, self._slopes)
        for leaf, reading in reversed(self._readings.items()):  # outer measures come before those inside them
            if reading.sample is None:
                continue
            integrand, sample = self._regular(leaf.value.integrand, reading.sample), reading.sample
            jets, inner = linearise(integrand), graph.leaves([integrand], graph.MEASURE)
            changes = self._evaluate(
                [*jets.values(), *(partial(integrand, other) for other in inner)], sample, reading.site
            )
            with np.errstate(invalid="ignore"):
                changes = [np.nan_to_num(slopes[leaf] * c[0] * sample.weights, posinf=0, neginf=0) for c in changes]
            for other, change in zip(inner, changes[len(jets) :], strict=True):
                slopes[other] += change.sum()
            operators: dict[int, Operator] = defaultdict(dict)
            for jet, change in zip(jets, changes, strict=False):
                operators[jet.value.component][jet.value.orders] = change
            for component, operator in operators.items():
                added = patchwork.row(sample.points, sample.owners, operator, component)
                rows = [row + np.nan_to_num(more, posinf=0, neginf=0) for row, more in zip(rows, added, strict=True)]
        return rows

    def _known(self, *formulas: Expr) -> dict[Expr, Array]:
        leaves = graph.leaves(formulas, graph.MEASURE)
        for leaf in leaves:
            if leaf not in self._readings:
                if leaf.value.is_elsewhere:
                    accuracy = self._summit_accuracy if leaf.value.kind == "maximum" else self._accuracy
                    self._readings[leaf] = self._approximation.series.read(leaf.value, self._approximation, accuracy)
                    continue
                self._known(leaf.value.integrand)
                reading = self._read(leaf.value)
                if unseen := self._approximation.unseen:
                    reading = reading._replace(error=reading.error + _PEAK * unseen * reading.natural)
                self._readings[leaf] = reading
        return {leaf: self._readings[leaf].values[:, None] for leaf in leaves}

    def _evaluate(self, formulas: list[Expr], at: Points, site: Site) -> list[Array]:
        leaning = site.leaning(at) if site.leaning and any(formula.has_switch for formula in formulas) else None
        return self._approximation.evaluate(formulas, at.points, at.owners, at.normals, self._known(*formulas), leaning)

    def _regular(self, integrand: Expr, at: Points) -> Expr:
        """At one point by the axis, a formula with its hoop terms' limits, whose coefficients stay finite."""
        if len(at.owners) > 1:
            return integrand
        poles = self._approximation.poles([integrand], at.points, at.owners, self._known(integrand))[1]
        return graph.substitute(integrand, {term: pole.limit for term, pole in poles.items()})

    def _natural(self, integrand: Expr, at: Points, site: Site) -> float:
        integrand = self._regular(self._originals.get(integrand, integrand), at)
        jets, sizes, length = linearise(integrand), self._approximation.sizes, self._approximation.frame.size
        return sum(
            float(np.nan_to_num(np.abs(change[0]), posinf=0) @ at.weights)
            * sizes[jet.value.component]
            / length ** sum(jet.value.orders)
            for jet, change in zip(jets, self._evaluate(list(jets.values()), at, site), strict=True)
        )

    def _read(self, measure: graph.Measure) -> Reading:
        """On an interface, the sides must agree; what they still differ by is part of the error."""
        readings = [self._read_at(measure, site) for site in find_sites(self._approximation.patchwork, measure)]
        if limitless := [reading for reading in readings if not reading.has_limit]:
            return limitless[0]
        first, gaps = readings[0], [0.0]
        for other in readings[1:]:
            gaps.append(float(abs(other.values[0] - first.values[0])))
            doubt = sum(np.abs(own.values - own.values[0]).max() + own.error for own in (first, other))
            harmless = self._accuracy * max(abs(first.values[0]), first.scale) + NEGLIGIBLE * first.natural
            if len(first.values) > 1 and gaps[-1] > _CLEAR * doubt + harmless:
                raise _jump_error(measure)
        return first._replace(error=first.error + float(np.max(gaps)))

    def _read_at(self, measure: graph.Measure, site: Site) -> Reading:
        kind, integrand, cells = measure.kind, measure.integrand, site.where
        patchwork, frame = self._approximation.patchwork, self._approximation.frame

        def formula(at: Points) -> Array:
            return self._evaluate([integrand], at, site)[0]

        if kind == "at":
            return self._at_point(integrand, None, site.where, site)
        lookout = patchwork.domain.lookout([integrand], patchwork.settled)
        if kind in ("maximum", "argmax"):
            heights, tops = cells.summit(formula, lookout, 0.01 * self._summit_accuracy * (kind == "maximum"))
            at = tops.taken([0])._replace(weights=np.ones(1))
            if kind == "maximum":
                reading = self._at_point(integrand, heights, at, site)
                return reading._replace(error=reading.error + 0.003 * self._summit_accuracy * abs(heights[0]))
            # Rounding hides the place of a smooth summit to about the root of its own size.
            blur = 1e-8 * frame.size * (not self._on_boundary(at))
            return Reading(frame.to_user(tops.points)[measure.axis], blur, frame.size * 0.1, 0.0, at, site)

        def floor(at: Points) -> float:
            return INTEGRAL_FLOOR * NEGLIGIBLE * self._natural(integrand, at.thinned(), site)

        values, error, magnitude, sample, samples = cells.integral(formula, lookout, 0.03 * self._accuracy, floor)
        if np.isnan(samples[0]).any():
            where = frame.to_user(sample.points)[:, np.isnan(samples[0]).argmax()]
            raise ProblemError(f"the formula under {kind} is undefined at {format_point(where)}")
        error += magnitude * (patchwork.domain.defect if sample.normals is None else patchwork.domain.area_defect)
        extent = sample.weights.sum() if kind == "mean" else 1.0
        sample = sample._replace(weights=sample.weights / extent)
        natural = self._natural(integrand, sample.thinned(), site)
        return Reading(values / extent, error / extent, _CANCELLING * magnitude / extent, natural, sample, site)

    def _on_boundary(self, at: Points) -> bool:
        patchwork, step = self._approximation.patchwork, 10 * self._approximation.frame.precision
        steps = step * np.hstack([np.eye(len(at.points)), -np.eye(len(at.points))])
        return len(at.points) == 1 and bool((patchwork.owners(at.points + steps) < 0).any())

    def _at_point(self, integrand: Expr, values: Any, at: Points, site: Site) -> Reading:
        """A derivative has a value at a point only if it hardly changes when the point moves by rounding."""
        has_slope, probes = graph.has_slopes([integrand]), at
        if has_slope:
            piece = self._approximation.patchwork.leaves[at.owners[0]].piece
            inward = piece.interior(2)[0][:, :1] - at.points
            step = 1e-14 * (self._approximation.frame.size + np.abs(at.points).max()) / (np.abs(inward).max() or 1)
            probes = at.taken([0, 0, 0])._replace(points=at.points + inward * [0, step, 1e4 * step])
        here, *beside = self._evaluate([integrand], probes, site)[0].T
        values = here if values is None else values
        error, has_limit = 0.0, not np.isinf(values[0])
        if has_slope:
            near, far = beside
            with np.errstate(invalid="ignore"):
                error = float(abs(near[0] - values[0]))
                if abs(far[0] - values[0]) > 5e3 * error:  # smooth here, so it scales down to the true rounding
                    error *= 0.02
                growth = abs(near[0]) - abs(far[0])
                is_resolved = np.abs(near - near[0]).max() < 0.1 * growth
                has_limit = not (
                    is_resolved and growth > 1e-3 * abs(near[0]) and not abs(values[0]) < abs(near[0]) + growth
                )
        return Reading(values, error, 0.0, self._natural(integrand, at, site), at, site, has_limit)


def boundary_normals(domain: Domain, points: Array) -> Array:
    return face_normals(domain.faces, points, domain.frame.precision)


def _jump_error(measure: graph.Measure) -> ProblemError:
    where = f"at {format_point(measure.place)}" if measure.kind == "at" else f"across '{measure.place}'"
    advice = "give side= with the name of the shape to take it in"
    if measure.side:
        advice = f"'{measure.side}' lies on both sides, so give side= a shape that lies on one"
    return ProblemError(f"the formula jumps {where}, on an interface; {advice}")
