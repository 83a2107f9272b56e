"""What stands in a saved problem for a function or an earlier solution that could not be kept."""

from collections.abc import Mapping
from typing import Any, NoReturn

from radialis.errors import ProblemError
from radialis.language import graph, tensors
from radialis.language.tensors import Value
from radialis.supplied.setting import Setting, Source, assembled

_KEYS = {"lost", "shape", "complex", "timed"}


def stand_in(kind: str, value: Value) -> dict[str, Any]:
    """A table of plain values, which a problem takes in place of a formula."""
    uses = [part.uses for part in tensors.components(value)]
    is_complex, is_timed = (any(own & bit for own in uses) for bit in (graph.COMPLEX, graph.TIME))
    return {"lost": kind, "shape": list(tensors.shape_of(value)), "complex": is_complex, "timed": is_timed}


def is_stand_in(value: Any) -> bool:
    return (
        isinstance(value, Mapping)
        and value.keys() == _KEYS
        and value["lost"] in ("function", "solution")
        and isinstance(shape := value["shape"], list)
        and len(shape) <= 2
        and all(type(own) is int and 0 < own <= 10 for own in shape)
    )


def lost_formula(entry: Mapping[str, Any], name: str, setting: Setting) -> Value:
    message = f"this needs the {entry['lost']} {name or 'that was given'}, which was not saved with the solution"
    leaves = setting.leaves(bool(entry["timed"]))
    return assembled(tuple(entry["shape"]), bool(entry["complex"]), lambda *_: Lost(message).formula(leaves))


def needs_lost(formula: graph.Expr) -> bool:
    lookups = (node.value for node in graph.ordered([formula]) if isinstance(node.value, graph.Lookup))
    return any(isinstance(own.source, Lost) for own in lookups)


class Lost(Source):
    def __init__(self, message: str) -> None:
        self._message = message

    def __call__(self, *arguments: Any) -> NoReturn:
        raise ProblemError(self._message)

    bounds = __call__
