"""Reading a problem file."""

import re
import tomllib
from pathlib import Path
from typing import Any

from radialis.errors import ProblemError, located, printable
from radialis.files import read_text
from radialis.problem.statement import Problem

SIZE_LIMIT = 5_000_000  # bytes
_QUOTES = 'Formulas ("1/3") and lists of parts ("left, right") go in straight quotes.'
_SLIPS = (  # in the line at fault, which the parser's message follows on a second line
    (r"^\s*```", "Delete this line: it only marks the start or the end of code on a page."),
    (r"""^[^"'#]*[“”„‘’]|”\s*(#.*)?\n""", "Its quotes are curly, as a word processor makes them; type straight ones."),
    (r"""^[^"'#]*[^\S \t\n]""", "It has a no-break space, as text from a web page does; type the spaces again."),
    (r"""^[^"'#]*[−–]""", "Its minus is a typographic one; type a hyphen, or put the value in quotes."),
    (r"""^[^"'#=]*[^\W\0-\x7f]""", 'As keys, names with letters beyond a-z go in quotes, as in "λ" = 2.'),
    (r"\\.*\n.*(Unescaped|hex value|scalar value)", "A backslash begins an escape; write a path with / in its place."),
    (r"\n(Cannot overwrite|Cannot declare|Duplicate)", "This key or table is given twice."),
    (r"=\s*[-+]?\d+,\d", "A decimal is written with a point, as in 1.5."),
    (r"=\s*[-+]?(\.\d|\d+\.(?!\d))", "A number needs a digit on each side of its point, as in 0.5 and 2.0."),
    (r"""^[^"'#]*=\s*[-+]?[\d.]+(e[-+]?\d+)?\s+[°µ%a-zA-Z]""", "A number has no unit; put that after a #."),
    (r"^\s*(//|%|;|!)", "A comment begins with #."),
)


def load_problem(path: str | Path) -> Problem:
    """Read and check a TOML problem file."""
    return Problem.from_keys(read_keys(path), str(path))


def read_keys(path: str | Path) -> dict[str, Any]:
    with located(str(path)):
        text = read_text(path, SIZE_LIMIT)
        try:
            return tomllib.loads(text)
        except ValueError as error:  # also for a whole number with thousands of digits
            raise ProblemError(_explain(str(error), text.split("\n"))) from None


def _explain(message: str, lines: list[str]) -> str:
    place = re.search(r"at line (\d+)", message)
    line = lines[int(place[1]) - 1] if place else next((line for line in reversed(lines) if line.strip()), "")
    advice = next((words for pattern, words in _SLIPS if re.search(pattern, f"{line}\n{message}")), _QUOTES)
    return f"this is not valid TOML: {message}\n  {printable(line.strip()[:200])}\n{advice}"
