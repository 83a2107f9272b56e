"""How large a drawing may be."""

from collections.abc import Iterator
from pathlib import Path

from radialis.errors import ProblemError
from radialis.files import Inputs
from radialis.geometry.shapes import LENGTH_LIMIT

SIZE_LIMIT = 50_000_000  # bytes
EDGE_LIMIT = 50_000
ELEMENT_LIMIT = 200_000  # of an SVG file, with every copy that <use> makes
RULE_LIMIT = 2_000  # in its style sheets
PAIR_LIMIT = 1_000_000  # of edges whose bounding boxes meet
CONTACT_LIMIT = 5_000
DEPTH_LIMIT = 64
DEGREE_LIMIT = 15


def contents(path: Path, inputs: Inputs | None) -> bytes:
    if not (data := (inputs or Inputs()).read(path.as_posix(), SIZE_LIMIT)):
        raise ProblemError("the file is empty")
    return data


def check_edges(count: int) -> None:
    if count > EDGE_LIMIT:
        raise ProblemError(f"the drawing has more than {EDGE_LIMIT:,} edges, which is the limit")


def check_contacts(count: int) -> None:
    if count > CONTACT_LIMIT:
        raise ProblemError(f"its edges cross or touch more than {CONTACT_LIMIT:,} times, which is the limit")


def limited(pairs: Iterator[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    for count, pair in enumerate(pairs):
        if count == PAIR_LIMIT:
            raise ProblemError(
                f"more than {PAIR_LIMIT:,} pairs of its edges lie across each other's boxes, which is the limit; "
                "hide any hatching that is drawn as lines"
            )
        yield pair


def check_depth(depth: int, things: str) -> None:
    if depth > DEPTH_LIMIT:
        raise ProblemError(f"{things} are nested more than {DEPTH_LIMIT} deep, which is the limit, or hold themselves")


def check_numbers(*numbers: complex) -> None:
    if not all(abs(number) <= LENGTH_LIMIT for number in numbers):
        raise ProblemError(f"a number is not finite, or is beyond the limit of {LENGTH_LIMIT:g}")
