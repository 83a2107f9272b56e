"""Names for the sides of a drawing, which depend on its geometry and not on the order of its entities."""

import re
from collections import Counter

import numpy as np

from radialis.arrays import Array
from radialis.geometry.drawings.contours import Title
from radialis.geometry.faces import Edge, as_pairs, bounding_boxes
from radialis.geometry.shapes import Name, Tag, enclosed_area
from radialis.language.syntax import canonical

_TAKEN = re.compile(r"all|rest|and|or|not|boundary|inside|(edge|outline|hole|face)\d+")


def named_edges(loops: list[list[Edge]], rounding: float) -> list[Edge]:
    drawing = object()
    names = identifiers({title for loop in loops for edge in loop for title in edge.label.titles})
    is_hole = [enclosed_area(loop) < 0 for loop in loops]
    corners = bounding_boxes(loops)
    counts: Counter[str] = Counter()
    tags: dict[object, Tag] = {}
    found = []
    for k in sorted(in_order(corners, rounding), key=is_hole.__getitem__):
        counts[kind := "hole" if is_hole[k] else "outline"] += 1
        for edge in _from_first_vertex(loops[k], rounding):
            if (key := (k, edge.label)) not in tags:
                texts = [f"{kind}{counts[kind]}", f"edge{len(tags) + 1}", *map(names.__getitem__, edge.label.titles)]
                tags[key] = Tag(frozenset(Name(text, drawing) for text in texts), object())
            found.append(edge.relabelled(tags[key]))
    return found


def in_order(keys: Array, rounding: float) -> list[int]:
    """Sorted by the first row, then the next. Values that differ by rounding tie."""
    ranks = []
    for values in keys:
        ranked = np.sort(values)
        ranks.append(np.searchsorted(ranked[np.diff(ranked, prepend=-np.inf) > rounding], values, side="right"))
    return np.lexsort([*keys[::-1], *ranks[::-1]]).tolist()


def _from_first_vertex(loop: list[Edge], rounding: float) -> list[Edge]:
    starts = [k for k, edge in enumerate(loop) if edge.label is not loop[k - 1].label] or [0]
    first = starts[in_order(as_pairs(np.array([loop[k].start for k in starts])), 1e-3 * rounding)[0]]
    return loop[first:] + loop[:first]


def identifiers(titles: set[Title]) -> dict[Title, str]:
    """A title that is a name already keeps it; one that comes out the same as another gets a number."""
    found: dict[Title, str] = {}
    taken: set[str] = set()
    for title in sorted(titles, key=lambda title: (not title.text.isidentifier(), title)):
        word = "".join(letter if f"a{letter}".isidentifier() else " " for letter in canonical(title.text))
        name = word = "_".join(word.split())
        if not word.isidentifier() or _TAKEN.fullmatch(word):
            name = word = f"{title.kind}_{word}"
        number = 1
        while name in taken:
            name = f"{word}_{(number := number + 1)}"
        taken.add(name)
        found[title] = name
    return found
