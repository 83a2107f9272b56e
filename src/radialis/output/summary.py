"""Numbers with their errors, as text and as JSON."""

import json
import math
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from radialis.errors import format_point, printable

_MOST_DIGITS = 12  # beyond these, rounding may exceed the estimate
_MOST_PLACES = 6  # named in one line of text
Neighbourhoods = Sequence[tuple[str, tuple[float, ...], float]]  # a field, a point where it is infinite, a radius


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


def as_text(
    headings: Sequence[str], errors: Mapping[str, float], report: Mapping[str, Any], left_out: Neighbourhoods = ()
) -> str:
    """A table of the fields and the reported numbers, then what the fields' errors leave out."""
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
    notes = ["", *_left_out_notes(left_out)] if left_out else []
    text = "\n".join(map(printable, [*filter(None, headings), "", *table, *notes]))
    encoding = sys.stdout.encoding or "utf-8"  # redirected output on Windows has no Greek letters
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _left_out_notes(left_out: Neighbourhoods) -> list[str]:
    places: dict[tuple[str, float], list[str]] = defaultdict(list)
    for field, point, radius in left_out:
        places[field, radius].append(format_point(point))
    notes = []
    for (field, radius), own in places.items():
        more = f" and {counted(len(own) - _MOST_PLACES, 'more point')}" if len(own) > _MOST_PLACES else ""
        listed = ", ".join(own[:_MOST_PLACES]) + more
        notes.append(f"{field} may be infinite at {listed}. Its error leaves out a radius of {radius:.2g} there.")
    return notes


def as_json(error: float, errors: Mapping[str, float], report: Mapping[str, Any], left_out: Neighbourhoods = ()) -> str:
    """A complex number becomes {"real", "imag"}, and one with no limit null."""

    def plain(value: Any) -> Any:
        if isinstance(value, complex):
            return {"real": plain(value.real), "imag": plain(value.imag)}
        return value if math.isfinite(value) else None

    tables = {"errors": errors, "report": report}
    found = {key: {name: plain(value) for name, value in table.items()} for key, table in tables.items()}
    places = [{"field": field, "point": point, "radius": radius} for field, point, radius in left_out]
    return json.dumps({"error": plain(error), **found, "left_out": places})
