"""Counts and lists, as a sentence has them."""

from collections.abc import Iterable, Sequence

_MOST_NAMED = 6  # in one line of text


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def listed(names: Iterable[str]) -> str:
    """As in "a, b and c", with each name once."""
    *first, last = dict.fromkeys(names)
    return f"{', '.join(first)} and {last}" if first else last


def abridged(items: Sequence[str], noun: str) -> str:
    """The first few, and how many more there are."""
    more = f" and {counted(len(items) - _MOST_NAMED, f'more {noun}')}" if len(items) > _MOST_NAMED else ""
    return ", ".join(items[:_MOST_NAMED]) + more
