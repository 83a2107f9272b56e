"""Reading a problem file."""

import re
import tomllib
from pathlib import Path

from radialis.errors import ProblemError, located
from radialis.problem.statement import Problem

SIZE_LIMIT = 5_000_000  # bytes


def load_problem(path: str | Path) -> Problem:
    """Read and check a TOML problem file."""
    with located(str(path)):
        try:
            if Path(path).stat().st_size > SIZE_LIMIT:
                raise ProblemError(f"the file is larger than {SIZE_LIMIT:,} bytes, which is the limit")
            text = Path(path).read_text(encoding="utf-8-sig")
            keys = tomllib.loads(text)
        except OSError as error:
            raise ProblemError(f"the file cannot be read: {error.strerror}") from None
        except UnicodeDecodeError:
            raise ProblemError("the file is not UTF-8 text; save it with that encoding") from None
        except tomllib.TOMLDecodeError as error:
            raise ProblemError(_explain(str(error), text.split("\n"))) from None
    return Problem.from_keys(keys, str(path))


def _explain(message: str, lines: list[str]) -> str:
    place = re.search(r"at line (\d+)", message)
    line = lines[int(place[1]) - 1] if place else next((line for line in reversed(lines) if line.strip()), "")
    return (
        f"this is not valid TOML: {message}\n  {line.strip()[:200]}\n"
        'Formulas ("1/3") and lists of parts ("left, right") go in straight quotes.'
    )
