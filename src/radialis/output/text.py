"""Numbers and tables as text, and values as JSON can hold them."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from radialis.errors import printable

_MOST_DIGITS = 12  # beyond these, rounding may exceed the estimate


def right_digits(value: complex, error: float) -> str:
    """The value, rounded to the last place whose unit is at least twice its absolute error."""
    if not value:
        return "0"
    place = math.ceil(math.log10(max(2 * error, 10.0**-_MOST_DIGITS) * abs(value)))

    def rounded(part: float, sign: str = "") -> str:
        part = round(part, -place)
        if not part:
            return f"{0:{sign}}"
        digits = math.floor(math.log10(abs(part))) - place + 1
        return f"{part:{sign}#.{digits}g}".replace(".e", "e").removesuffix(".")

    return f"{rounded(value.real)}{rounded(value.imag, '+')}j" if isinstance(value, complex) else rounded(value)


def distinct_times(times: Sequence[float]) -> list[str]:
    """With four digits of their range, however far from zero that lies."""
    spread = max(times) - min(times)
    digits = 4 + round(math.log10(max(map(abs, times)) / spread)) if spread else 6
    return [f"{time:.{digits}g}" for time in times]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["".join(f"  {cell:{width}}" for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def for_terminal(lines: Sequence[str]) -> str:
    text = "\n".join(map(printable, lines))
    encoding = sys.stdout.encoding or "utf-8"  # redirected output on Windows has no Greek letters
    return text.encode(encoding, "backslashreplace").decode(encoding)


def as_text_cell(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula. Brackets stop that, and change no expression."""
    text = printable(text).strip()
    return f"({text})" if text.startswith(("=", "+", "-", "@")) else text


def plain(value: Any) -> Any:
    """For JSON: a complex number becomes {"real", "imag"}, and one with no limit null."""
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {name: plain(own) for name, own in value.items()}
    if isinstance(value, Sequence):
        return [plain(own) for own in value]
    if isinstance(value, complex):
        return {"real": plain(value.real), "imag": plain(value.imag)}
    return value if math.isfinite(value) else None
