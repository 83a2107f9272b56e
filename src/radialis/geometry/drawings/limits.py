"""How large a drawing may be."""

from pathlib import Path

from radialis.errors import ProblemError

SIZE_LIMIT = 50_000_000  # bytes
EDGE_LIMIT = 50_000
ELEMENT_LIMIT = 200_000  # of an SVG file, with every copy that <use> makes
DEPTH_LIMIT = 64
DEGREE_LIMIT = 15
LENGTH_LIMIT = 1e50  # so that powers of a length do not overflow


def check_file(path: Path) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise ProblemError(f"the file cannot be read: {error.strerror}") from None
    if not size:
        raise ProblemError("the file is empty")
    if size > SIZE_LIMIT:
        raise ProblemError(f"the file is longer than {SIZE_LIMIT:,} bytes, which is the limit")


def check_edges(count: int) -> None:
    if count > EDGE_LIMIT:
        raise ProblemError(f"the drawing has more than {EDGE_LIMIT:,} edges, which is the limit")


def check_depth(depth: int, things: str) -> None:
    if depth > DEPTH_LIMIT:
        raise ProblemError(f"{things} are nested more than {DEPTH_LIMIT} deep, which is the limit, or hold themselves")


def check_numbers(*numbers: complex) -> None:
    if not all(abs(number) <= LENGTH_LIMIT for number in numbers):
        raise ProblemError(f"a number is not finite, or is beyond the limit of {LENGTH_LIMIT:g}")
