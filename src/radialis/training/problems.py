"""`train`: one network on the residuals of a problem."""

from functools import cached_property
from typing import Any

import numpy as np

from radialis.errors import ProblemError, located
from radialis.language import tensors
from radialis.network.trainable import Trainable
from radialis.problem.statement import Problem
from radialis.solver.equations.residuals import Residuals, Rows
from radialis.threads import one_blas_thread
from radialis.training import start
from radialis.training.cycles import Cycle, PerceptronCycle, RadialCycle, run_cycles
from radialis.training.guess import first_guess
from radialis.training.loss import Evaluation, Loss
from radialis.training.points import Sampler
from radialis.training.scales import row_scales
from radialis.training.scope import check_defined, check_no_interface, check_scope
from radialis.training.settings import Settings
from radialis.training.trained import Trained, one_patch_a_piece

_OPTIONS = ("interior_points", "boundary_points", "resample", "penalty")
_RIDGE = 1e-14
_CHECK_EVERY, _OVERFIT = 3, 10.0  # every few cycles: is the loss on other points this many times larger?
_GROWTHS = 2  # how often the points may then be doubled


def train(problem: Problem, **options: Any) -> Trained:
    """Train every weight, centre and width of one network. It returns whatever accuracy was reached.

    The main options are neurons=64, weights="qr", shapes="lm", kernel="gaussian", cycles and seed=0; or
    network="perceptron" with hidden=(16, 16) and method="lm". docs/training.md lists them all.
    """
    if not isinstance(problem, Problem):
        raise ProblemError(f"train takes a Problem, such as load_problem gives, not {type(problem).__name__}")
    settings = Settings(options, _OPTIONS)
    # A trial step may overflow. The loss then says so, and the step is refused or the run stopped.
    with located(problem.origin), one_blas_thread(), np.errstate(all="ignore"):
        check_scope(problem, settings.kernel)
        course = Course(problem, settings)
        run = run_cycles(course.start, course.cycle, settings, course.renew, course.score)
        return Trained(problem, course.start.network, run)


def _penalty(settings: Settings) -> float:
    """A larger one fits better, but only a method that copes with a large condition number gains from it."""
    if settings.is_radial:
        return 1e6 if settings.eliminates else 1e3
    return 1e4 if settings.method.name == "lm" else 1e2


class Course:
    """What a run on a problem needs: the evaluation to `start` from, the `cycle`, and a way to `renew` its points."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self._problem, self._settings = problem, settings
        self._residuals = Residuals(problem, one_patch_a_piece(problem.domain, None))
        self._resamples = settings.flag("resample", settings.follows_paper and settings.shapes.name != "fixed")
        self._random = np.random.default_rng(settings.seed)
        self._sampler = Sampler(problem, self._random, is_even=not (self._resamples and settings.follows_paper))
        self._counts = self._point_counts()
        self._cycles = 0
        self._growths = 0 if settings.follows_paper or settings.has("interior_points") else _GROWTHS
        self._penalty = settings.positive("penalty", _penalty(settings))

        rows = self._rows()
        points = rows[0].sites[0].points
        check_no_interface(problem, points)
        network = self._network()
        if not self._residuals.is_linear:
            network = start.fitted(network, points, first_guess(problem, rows, points))
        unscaled = Evaluation(Loss(rows, [1.0] * len(rows), 1.0, self._residuals.is_linear), network)
        check_defined(unscaled)
        sizes = [len(tensors.components(field)) * (1 + problem.is_complex) for field in problem.fields.values()]
        fields = np.arange(len(sizes)).repeat(sizes)
        self._scales = row_scales(unscaled, fields.tolist(), problem.domain.frame.size)
        self.start = Evaluation(self._loss(rows), network)
        self.cycle: Cycle
        if settings.is_radial:
            self.cycle = RadialCycle(settings, self.start, _RIDGE)
            return
        means, spreads = start.output_units(self.start, points, fields)
        self.cycle = PerceptronCycle(settings, spreads)
        if self._residuals.is_linear:
            self.start = Evaluation(self.start.loss, start.with_output_layer(network, means, spreads, self._random))

    def renew(self, current: Evaluation) -> Evaluation:
        """On fresh points each cycle, if so asked; and on more, once the network fits its own better than others."""
        self._cycles += 1
        is_checked = self._growths > 0 and self._cycles % _CHECK_EVERY == 0
        if not (self._resamples or is_checked):
            return current
        fresh = Evaluation(self._loss(self._rows()), current.network)
        if is_checked and fresh.value > _OVERFIT * current.value:
            self._growths -= 1
            self._counts = 2 * self._counts[0], round(2**0.5 * self._counts[1])
            return Evaluation(self._loss(self._rows()), current.network)
        return fresh if self._resamples else current

    def score(self, current: Evaluation) -> float:
        """The loss. With fresh points each cycle it is taken on one fixed set, or a lucky draw would win."""
        return (Evaluation(self._fixed, current.network) if self._resamples else current).value

    @cached_property
    def _fixed(self) -> Loss:
        sampler = Sampler(self._problem, np.random.default_rng(self._settings.seed), is_even=True)
        return self._loss(
            self._residuals.rows(sampler.interior(2 * self._counts[0]), *sampler.boundary(2 * self._counts[1]))
        )

    def _rows(self) -> list[Rows]:
        return self._residuals.rows(self._sampler.interior(self._counts[0]), *self._sampler.boundary(self._counts[1]))

    def _loss(self, rows: list[Rows]) -> Loss:
        return Loss(rows, self._scales, self._penalty, self._residuals.is_linear)

    def _point_counts(self) -> tuple[int, int]:
        settings, domain, components = self._settings, self._problem.domain, self._residuals.component_count
        parameters = settings.parameter_count(domain.dimension, components)
        if settings.follows_paper:  # 100 and 124 for its 64 neurons in a square
            interior = max(round(settings.neurons * 100 / 64), 50)
            boundary = round(12 * interior**0.5)
        else:
            interior = max(round((2 if settings.is_radial else 1) * parameters / components), 100)
            boundary = round(6 * interior**0.5)
        counts = (
            settings.whole("interior_points", interior),
            settings.whole("boundary_points", max(boundary, 3 * len(domain.faces)) + len(domain.faces)),
        )
        settings.check_size(domain.dimension, components, sum(counts))
        return counts

    def _network(self) -> Trainable:
        settings, frame, components = self._settings, self._problem.domain.frame, self._residuals.component_count
        low, high = self._sampler.low, self._sampler.high
        network: Trainable
        if settings.is_radial:
            order = max(equation.order for equation in self._problem.equations)
            network = start.radial_network(settings, low, high, components, order)
        else:
            network = start.perceptron(settings, low, high, components, self._random)
        return network.in_frame(-frame.origin @ frame.axes, frame.axes.T)  # from the frame to the problem's coordinates
