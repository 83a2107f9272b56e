"""An inventory as text and as JSON."""

import json
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import format_point
from radialis.output.inventory import Interface, Inventory, Part, Place
from radialis.output.text import aligned, for_terminal
from radialis.wording import abridged, counted

_MEASURES = ("", "length", "area", "volume")
_ROLES = {"missing": "NO CONDITION", "axis": "the axis, which needs none"}


def as_text(inventory: Inventory) -> str:
    dimension, parts = inventory.frame.dimension, inventory.parts
    content, side = _measure(dimension), _measure(dimension - 1)
    low, high = (_point(corner, inventory) for corner in inventory.frame.bounds)
    lines = [inventory.title] * bool(inventory.title)
    lines += [f"The domain has {content} {inventory.size:.7g}, and reaches from {low} to {high}.", ""]
    lines += _table(part_rows(inventory))
    rows = [["name", side, "holds"]]
    for name, held in inventory.gatherings.items():
        own = [part.label for part in held if part.label in part.names]
        rest = [counted(len(held) - len(own), "unnamed part")] * (len(own) < len(held))
        rows.append([name, _size(sum(part.place.size or 0 for part in held) or None), abridged(rest + own, "part")])
    lines += _table(rows)
    lines += _table([["periodic pair"], *([f"{first} and {second}"] for first, second in inventory.periodic)])
    rows = [["region", content, "values"]]
    for material in inventory.materials:
        values = ", ".join(f"{name} = {_line(value)}" for name, value in material.values.items())
        rows.append([material.name, _size(material.size), values])
    lines += _table(rows)
    for interface in inventory.interfaces:
        lines += [*_interface(interface, inventory, side), ""]
    missing = sum(part.role == "missing" for part in parts)
    lines.append(counted(len(parts), "part") + f", {missing:,} with no condition" * bool(missing) + ".")
    return for_terminal(lines)


def part_rows(inventory: Inventory) -> list[list[str]]:
    """Under their heading."""
    rows = [["part", _measure(inventory.frame.dimension - 1), "through", "normal there", "also called", "condition"]]
    for part in inventory.parts:
        rows.append(
            [part.label, *_cells(part.place, inventory), ", ".join(_aliases(part, inventory)), _condition(part)]
        )
    return rows


def _measure(dimension: int) -> str:
    return _MEASURES[dimension] if dimension < len(_MEASURES) else "size"


def _table(rows: list[list[str]]) -> list[str]:
    """Without its empty columns; nothing if it has only a heading."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return [*aligned(list(zip(*columns, strict=True))), ""] if columns else []


def _line(text: object) -> str:
    return " ".join(str(text).split())


def _size(size: float | None) -> str:
    return "" if size is None else f"{size:.7g}"


def _point(point: Array, inventory: Inventory) -> str:
    """Each coordinate to four digits of the domain's width."""
    digits = [3 - math.floor(math.log10(width)) for width in np.ptp(inventory.frame.bounds, axis=0)]
    return _tuple(map(round, point.tolist(), digits))


def _tuple(numbers: Iterable[float]) -> str:
    text = format_point(numbers)
    return text if "," in text else text[1:-1]


def _cells(place: Place, inventory: Inventory) -> list[str]:
    return [_size(place.size), _point(place.point, inventory), _tuple(place.normal.round(2))]


def _aliases(part: Part, inventory: Inventory) -> list[str]:
    """`plate.left` goes without saying where `left` will do."""
    own = [name for name in part.names[1:] if name not in inventory.gatherings]
    return [name for name in own if "." not in name or name.partition(".")[2] not in part.names]


def _condition(part: Part) -> str:
    if part.role == "periodic":
        return f"periodic with {', '.join(part.entries)}"
    if part.role == "twice":
        return "NAMED TWICE: by " + " and by ".join(f"'{key}'" for key in part.entries)
    for key, texts in part.entries.items():
        return ("; ".join(map(_line, texts)) or "none, on purpose") + f"  ({key})" * (key.strip() in ("rest", "all"))
    return _ROLES[part.role]


def _interface(interface: Interface, inventory: Inventory, side: str) -> list[str]:
    size, point, normal = _cells(interface.place, inventory)
    heading = f"Interface round {interface.region}" if interface.region else "Interface where a coefficient jumps"
    rows = [["given:", _line(text)] for text in interface.given]
    rows += [["continuous:", text] for text in [", ".join(interface.values)] if text]
    rows += [["continuous flux:", text] for text in interface.fluxes]
    ruling = [other.region for other in inventory.interfaces if other.given and other.region in interface.beyond]
    if interface.beyond:
        note = f"; along the outline of {' or '.join(map(str, ruling))}, that entry holds" * bool(ruling)
        rows.append(["meets:", abridged(interface.beyond, "region") + note])
    return [f"{heading}: {f'{side} {size}, ' * bool(size)}through {point}, normal {normal} there", *aligned(rows)]


def as_json(inventory: Inventory, mistake: Exception | None) -> str:
    def placed(place: Place) -> dict[str, Any]:
        return {"size": place.size, "point": place.point.tolist(), "normal": (place.normal + 0.0).tolist()}

    def conditions(part: Part) -> list[str] | None:
        return [text for texts in part.entries.values() for text in texts] if part.role != "missing" else None

    found = {
        "size": inventory.size,
        "bounds": inventory.frame.bounds.tolist(),
        "parts": [
            {"names": part.names, **placed(part.place), "role": part.role, "conditions": conditions(part)}
            for part in inventory.parts
        ],
        "periodic": inventory.periodic,
        "regions": [{"name": own.name, "size": own.size, "values": own.values} for own in inventory.materials],
        "interfaces": [
            {"region": own.region, **placed(own.place), "meets": own.beyond, "given": own.given}
            | {"continuous": own.values, "fluxes": own.fluxes}
            for own in inventory.interfaces
        ],
    }
    return json.dumps(found | ({"message": str(mistake)} if mistake else {}), default=str)
