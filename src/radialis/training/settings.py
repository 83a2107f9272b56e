"""The options of a training run, checked, with the defaults that go with each method."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from radialis.arguments import chosen, positive, whole
from radialis.errors import ProblemError, unknown
from radialis.network.kernels import KERNELS
from radialis.optimize.local import GradientDescent, ImprovedRprop, Quickprop, Rprop
from radialis.optimize.loop import Rule
from radialis.optimize.marquardt import LevenbergMarquardt
from radialis.optimize.searches import Bfgs, FletcherReeves, PolakRibiere, QuadraticCg, SteepestDescent


class Method(NamedTuple):
    """`rule` takes the user's rate, or None, and a length that suits the parameters."""

    rule: Callable[[float | None, float], Rule] | None
    steps: int  # in a cycle
    has_rate: bool = False


def _plain(kind: Callable[[], Rule], steps: int) -> Method:
    return Method(lambda rate, length: kind(), steps)


def _by_sign(kind: type[Rprop], steps: int) -> Method:
    return Method(lambda rate, length: kind(rate or length / 100), steps, has_rate=True)


def _by_slope(kind: type[GradientDescent], steps: int, boldness: float) -> Method:
    return Method(lambda rate, length: kind(rate, boldness), steps, has_rate=True)


# The steps of gd, steepest and the three kinds of conjugate gradients are the paper's.
WEIGHT_METHODS = {
    "gd": _by_slope(GradientDescent, 70, 1.9),
    "steepest": _plain(SteepestDescent, 70),
    "cg-fr": _plain(FletcherReeves, 5),
    "cg-pr": _plain(PolakRibiere, 5),
    "cg": _plain(QuadraticCg, 50),
    "rprop": _by_sign(Rprop, 70),
    "irprop": _by_sign(ImprovedRprop, 70),
    "quickprop": _by_slope(Quickprop, 70, 1.0),
    "bfgs": _plain(Bfgs, 50),
    "qr": Method(None, 1),
}
SHAPE_METHODS = {
    "fixed": Method(None, 1),
    "gd": _by_slope(GradientDescent, 1, 1.0),
    "rprop": _by_sign(Rprop, 1),
    "irprop": _by_sign(ImprovedRprop, 1),
    "quickprop": _by_slope(Quickprop, 1, 1.0),
    "bfgs": _plain(Bfgs, 1),
    # A longer leap may shrink a neuron onto one point, which lowers the loss and nothing else.
    "lm": _plain(lambda: LevenbergMarquardt(follows_bends=True, reach=0.5), 1),
}
PERCEPTRON_METHODS = {
    "rprop": _by_sign(Rprop, 10),
    "irprop": _by_sign(ImprovedRprop, 10),
    "quickprop": _by_slope(Quickprop, 10, 1.0),
    "cg-fr": _plain(FletcherReeves, 10),
    "cg-pr": _plain(PolakRibiere, 10),
    "cg": _plain(PolakRibiere, 10),
    "bfgs": _plain(Bfgs, 10),
    "lm": _plain(lambda: LevenbergMarquardt(follows_bends=True), 1),
}

_COMMON = ("network", "seed", "cycles", "stop", "watch")
_OF_NETWORK = {
    "rbf": (
        *("neurons", "weights", "shapes", "kernel", "width", "outer_layers", "ridge"),
        *("weight_steps", "weight_rate", "shape_steps", "shape_rate"),
    ),
    "perceptron": ("hidden", "method", "steps", "rate"),
}
_MOST_PARAMETERS, _MOST_ENTRIES = 5000, 100_000_000  # the Jacobian is dense


class Trainer(NamedTuple):
    """A method with its numbers."""

    name: str
    method: Method
    steps: int
    rate: float | None

    def rule(self, length: float) -> Rule | None:
        return self.method.rule and self.method.rule(self.rate, length)


class Settings:
    """An option that is None takes its default. `others` names the options that the caller reads itself."""

    def __init__(self, options: Mapping[str, Any], others: tuple[str, ...]) -> None:
        self._options = options = {name: value for name, value in options.items() if value is not None}
        network = options.get("network", "rbf")
        allowed = (*_COMMON, *chosen("network", network, _OF_NETWORK), *others)
        for name in (name for name in options if name not in allowed):
            for kind in (kind for kind, names in _OF_NETWORK.items() if name in names):
                raise ProblemError(f"{name}: this option belongs to network='{kind}', not to '{network}'")
            raise unknown("option", name, allowed)
        self.is_radial = network == "rbf"
        self.seed = self.whole("seed", 0, least=0)
        self.watch = options.get("watch")
        if self.watch is not None and not callable(self.watch):
            raise ProblemError(f"watch: this must be a function of the network, not {self.watch!r}")
        self.stop = _stop(options.get("stop"))

        self.neurons = self.whole("neurons", 64)
        self.kernel: str = options.get("kernel", "gaussian")
        chosen("kernel", self.kernel, KERNELS)
        self.outer_layers = self.whole("outer_layers", 1, least=0)
        self.weights = self._trainer("weights", "qr", WEIGHT_METHODS, "weight_")
        self.shapes = self._trainer("shapes", "lm", SHAPE_METHODS, "shape_")
        self.eliminates = self.weights.name == "qr" or self.shapes.name == "lm"
        self.follows_paper = self.is_radial and not self.eliminates

        hidden = options.get("hidden", (16, 16))
        self.hidden = [whole("hidden", size) for size in (hidden if isinstance(hidden, list | tuple) else [hidden])]
        if not self.hidden:
            raise ProblemError("hidden: at least one layer is needed, as in hidden=(16, 16)")
        self.method = self._trainer("method", "lm", PERCEPTRON_METHODS, "")
        is_quick = self.is_radial and self.shapes.name == "lm"
        self.cycles = self.whole("cycles", 2000 if self.follows_paper else 150 if is_quick else 500)
        self.patience = (30, 0.02) if is_quick else (100, 0.005)  # cycles, and the share of the gain they must bring

    def has(self, name: str) -> bool:
        return name in self._options

    def whole(self, name: str, default: int, least: int = 1) -> int:
        return whole(name, self._options.get(name, default), least)

    def positive(self, name: str, default: float) -> float:
        return positive(name, self._options.get(name, default))

    def flag(self, name: str, default: bool) -> bool:
        if (value := self._options.get(name, default)) not in (True, False):
            raise ProblemError(f"{name}: this must be True or False, not {value!r}")
        return bool(value)

    def parameter_count(self, dimension: int, components: int) -> int:
        if self.is_radial:
            return self.neurons * (dimension + 1 + components)
        return sum((inputs + 1) * size for inputs, size in pairwise([dimension, *self.hidden, components]))

    def check_size(self, dimension: int, components: int, points: int) -> None:
        count = self.parameter_count(dimension, components)
        if count > _MOST_PARAMETERS:
            raise ProblemError(
                f"{'neurons' if self.is_radial else 'hidden'}: the network would have {count:,} parameters, "
                f"and the limit is {_MOST_PARAMETERS:,}"
            )
        if points * components * count > _MOST_ENTRIES:
            raise ProblemError(f"{points:,} points are too many for {count:,} parameters; use fewer of either")

    def _trainer(self, option: str, default: str, methods: Mapping[str, Method], prefix: str) -> Trainer:
        name = self._options.get(option, default)
        method, rate = chosen(option, name, methods), f"{prefix}rate"
        if self.has(rate) and not method.has_rate:
            raise ProblemError(f"{rate}: {option}='{name}' chooses its own steps, so it takes no rate")
        steps = self.whole(f"{prefix}steps", method.steps)
        return Trainer(name, method, steps, self.positive(rate, 1.0) if self.has(rate) else None)


def _stop(value: Any) -> tuple[float, float] | None:
    if value is None:
        return None
    pair = value if isinstance(value, list | tuple) else (value, value)
    if len(pair) != 2:
        raise ProblemError(f"stop: this must be one number, or two for the interior and the boundary, not {value!r}")
    return positive("stop", pair[0]), positive("stop", pair[1])
