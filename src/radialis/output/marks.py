"""What a picture of the parts shows: each part and interface, with its colour and its text."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps

from radialis.arrays import Array
from radialis.errors import printable
from radialis.output.inventory import Inventory, Place

COLOURS = [colormaps["tab10"](k) for k in (0, 1, 2, 4, 5, 6, 8, 9)] + [colormaps["tab20b"](k) for k in (1, 5, 9)]
MOST_LABELS = 400
_LONGEST = 40  # characters


class Mark(NamedTuple):
    text: str  # empty if it gets no label
    colour: Any
    place: Place
    is_flagged: bool
    is_inner: bool = False
    points: Array | None = None  # in place of faces


def marks_of(inventory: Inventory) -> list[Mark]:
    parts, marks = inventory.parts, []
    is_begun = any(part.role != "missing" for part in parts)  # or all would be flagged
    largest = set(np.argsort([-(part.place.size or 0) for part in parts], kind="stable")[:MOST_LABELS].tolist())
    for number, part in enumerate(parts):
        text = part.label[:_LONGEST] + {"periodic": " (periodic)", "axis": " (axis)"}.get(part.role, "")
        is_flagged = is_begun and part.role in ("missing", "twice")
        marks.append(
            Mark(printable(text) * (number in largest), COLOURS[number % len(COLOURS)], part.place, is_flagged)
        )
    for interface in inventory.interfaces:
        text = f"{interface.region[:_LONGEST]} (interface)" if interface.region else "(interface)"
        marks.append(Mark(text, "0.35", interface.place, False, True, interface.points))
    return marks


def caption(marks: list[Mark]) -> str:
    notes = ["Arrows are outward normals."]
    notes += ["Red names have no condition, or two."] * any(mark.is_flagged for mark in marks)
    notes += [f"Only the {MOST_LABELS} largest parts are named."] * any(not mark.text for mark in marks)
    return " ".join(notes)


def font_size(marks: list[Mark]) -> float:
    return 10 if len(marks) <= 25 else 8
