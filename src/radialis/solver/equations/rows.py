"""Arithmetic on operators that act on several components."""

from collections.abc import Sequence
from typing import Any

from radialis.arrays import Row


def scaled(row: Row, factor: Any) -> Row:
    return {component: {orders: c * factor for orders, c in own.items()} for component, own in row.items()}


def picked(rows: Sequence[Row], index: Any) -> list[Row]:
    """Operators with their arrays indexed."""
    return [
        {j: {orders: c[index] if getattr(c, "ndim", 0) else c for orders, c in own.items()} for j, own in row.items()}
        for row in rows
    ]


def combined(first: Row, second: Row) -> Row:
    found = {component: dict(operator) for component, operator in first.items()}
    for component, operator in second.items():
        own = found.setdefault(component, {})
        for orders, coefficient in operator.items():
            own[orders] = own[orders] + coefficient if orders in own else coefficient
    return found
