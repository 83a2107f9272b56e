"""The options of `radialis solve` and `train` that name files, and say what goes into them."""

import argparse
from typing import TYPE_CHECKING, Any

from radialis.errors import ProblemError

if TYPE_CHECKING:
    from radialis.problem.statement import Problem

# By its name in Solution.save: the flag, the form of its value, and its help.
_OPTIONS = {
    "expression": ("--show", "FORMULA", "in place of the fields; may be repeated"),
    "kind": ("--kind", "KIND", "of picture: arrows, streamlines, deformed, patches or error"),
    "slice": ("--slice", "z=0.5", "draw this plane through a solid"),
    "t": ("--times", "T,T,...", "the times to save"),
    "mode": ("--modes", "K,K,...", "the modes to save"),
    "line": ("--line", "X,Y:X,Y", "tabulate between these two points"),
    "points": ("--points", "X,Y:...", "tabulate at these points"),
    "count": ("--count", "N", "how many points along a line, or along each axis"),
}


def add_output_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("files")
    words = (
        "save a file of the kind that its ending names, such as .npz, .html, .vtu, .pvd, .csv or .gif; may be repeated"
    )
    group.add_argument("--out", action="append", default=[], metavar="FILE", help=words)
    for name, (flag, form, words) in _OPTIONS.items():
        action = "append" if name == "expression" else "store"
        group.add_argument(flag, dest=f"saved_{name}", action=action, metavar=form, help=words)


def checked_outputs(options: argparse.Namespace, problem: "Problem") -> dict[str, dict[str, Any]]:
    """For each file, the options that it takes. Whatever is wrong with them is raised now, before the solve."""
    given = {name: _value(name, text) for name in _OPTIONS if (text := getattr(options, f"saved_{name}")) is not None}
    outputs = {}
    for path in map(str, [*options.out, *filter(None, [options.plot])]):
        from radialis.saving.formats import check_saving, format_of

        outputs[path] = {name: value for name, value in given.items() if name in format_of(path).options}
        check_saving(path, problem, outputs[path])
    for name in given.keys() - {name for own in outputs.values() for name in own}:
        raise ProblemError(f"{_OPTIONS[name][0]}: no file of --out or --plot takes this option")
    return outputs


def _value(name: str, text: Any) -> Any:
    flag, form, _ = _OPTIONS[name]
    try:
        if name in ("line", "points"):
            return [[float(own) for own in point.strip(" ()").split(",")] for point in text.split(":")]
        if name in ("t", "mode"):
            return [(float if name == "t" else int)(own) for own in text.split(",")]
        return int(text) if name == "count" else text
    except ValueError:
        raise ProblemError(f"{flag} {text}: write numbers, in the form {form}") from None
