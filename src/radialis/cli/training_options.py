"""The options that `train` and `fit` share. The library checks their values and has their defaults."""

import argparse
from typing import Any

# name, type, help
_NETWORK = (
    ("network", str, "rbf (default) or perceptron"),
    ("cycles", int, "the most cycles to run"),
    ("seed", int, "of the random numbers (default 0)"),
)
_RADIAL = (
    ("neurons", int, "how many (default 64)"),
    ("weights", str, "qr (default), gd, steepest, cg-fr, cg-pr, cg, rprop, irprop, quickprop or bfgs"),
    ("shapes", str, "for centres and widths: lm (default), fixed, gd, rprop, irprop, quickprop or bfgs"),
    ("kernel", str, "gaussian (default), multiquadric, inverse-multiquadric, matern or wendland"),
    ("width", float, "of every neuron at the start"),
    ("outer_layers", int, "of the starting grid, outside the domain (default 1)"),
    ("weight_steps", int, "in a cycle"),
    ("shape_steps", int, "in a cycle"),
    ("weight_rate", float, "the rate of gd or quickprop, or the first step of rprop"),
    ("shape_rate", float, "the same for centres and widths"),
    ("ridge", float, "how strongly qr holds the weights small"),
)
_PERCEPTRON = (
    ("method", str, "lm (default), rprop, irprop, quickprop, cg-fr, cg-pr, cg or bfgs"),
    ("steps", int, "in a cycle"),
    ("rate", float, "the rate of quickprop, or the first step of rprop"),
)


def add_training_options(parser: argparse.ArgumentParser, *own: tuple[str, type, str]) -> None:
    """`own` lists the command's further options for the library."""
    tables = {"training": (*_NETWORK, *own), "an RBF network": _RADIAL, "a perceptron": _PERCEPTRON}
    groups = {title: parser.add_argument_group(title) for title in tables}
    for title, table in tables.items():
        for name, kind, text in table:
            how: Any = {"action": argparse.BooleanOptionalAction} if kind is bool else {"type": kind}
            groups[title].add_argument(f"--{name.replace('_', '-')}", help=text, **how)
    groups["training"].add_argument(
        "--stop", type=float, nargs="+", metavar="NORM", help="stop at these residual norms: interior, then boundary"
    )
    groups["a perceptron"].add_argument("--hidden", type=int, nargs="+", metavar="N", help="layers (default 16 16)")
    parser.set_defaults(passed_on=["stop", "hidden", *(name for table in tables.values() for name, _, _ in table)])


def training_options(options: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(options, name) for name in options.passed_on}
    return {name: value[0] if isinstance(value, list) and len(value) == 1 else value for name, value in given.items()}
