"""A problem's keys as a TOML file."""

from collections.abc import Mapping
from typing import Any

import tomli_w

from radialis.errors import at_place
from radialis.files import Inputs
from radialis.problem.keys import TOP_KEYS, mapped, plain_number
from radialis.problem.objects import is_mesh


def as_toml(keys: Mapping[str, Any], inputs: Inputs) -> str:
    def written(value: Any, path: tuple[str, ...]) -> Any:
        place = f"[{'.'.join(path[:-1])}] {path[-1]}" if path[1:] else path[0]
        if path[0] in ("domain", "shapes") and is_mesh(value, inputs):
            raise at_place(place, "a mesh cannot be written as TOML; export it, and give it as file('part.stl')")
        if path[-1] == "lost" and value in ("function", "solution"):
            raise at_place(" ".join(path[:-1]), f"this {value} was not saved, and cannot be written as TOML")
        if not isinstance(value := plain_number(value), str | int | float | list):
            kind = "a function" if callable(value) else "an earlier solution"
            raise at_place(place, f"{kind} cannot be written as TOML; give a formula or a table in its place")
        return value

    order = ("title", *TOP_KEYS)
    ranked = sorted(keys, key=lambda key: order.index(key) if key in order else len(order))
    return tomli_w.dumps(mapped({key: keys[key] for key in ranked}, written))
