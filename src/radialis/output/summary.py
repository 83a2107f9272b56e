"""Numbers with their errors, as text and as JSON."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from radialis.errors import printable

_MOST_DIGITS = 15


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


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


def as_text(headings: Sequence[str], errors: Mapping[str, float], report: Mapping[str, Any]) -> str:
    """A table of the fields, then the reported numbers."""
    rows = [("", "value", "relative error")]
    for name, error in errors.items():
        if name not in report:
            rows.append((name, "(field)", f"{error:.1e}"))
        elif math.isinf(error):
            rows.append((name, "has no limit", ""))
        else:
            rows.append((name, right_digits(report[name], error), f"{error:.1e}"))
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    table = [f"  {name:{widths[0]}}  {value:{widths[1]}}  {error}".rstrip() for name, value, error in rows]
    text = "\n".join(map(printable, [*filter(None, headings), "", *table]))
    encoding = sys.stdout.encoding or "utf-8"  # redirected output on Windows has no Greek letters
    return text.encode(encoding, "backslashreplace").decode(encoding)


def as_json(error: float, errors: Mapping[str, float], report: Mapping[str, Any]) -> str:
    """A complex number becomes {"real", "imag"}, and one with no limit null."""

    def plain(value: Any) -> Any:
        if isinstance(value, complex):
            return {"real": plain(value.real), "imag": plain(value.imag)}
        return value if math.isfinite(value) else None

    tables = {"errors": errors, "report": report}
    return json.dumps(
        {"error": plain(error)} | {key: {name: plain(v) for name, v in table.items()} for key, table in tables.items()}
    )
