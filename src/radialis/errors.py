"""The errors that Radialis raises, and helpers that word them."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

QUOTED_LENGTH = 120


class ProblemError(ValueError):
    """The statement is at fault. The message names the place and the cause."""


class ConvergenceError(RuntimeError):
    """The tolerance was not met. `solution` holds the best attempt, if there is one."""

    def __init__(self, message: str, solution: Any = None) -> None:
        super().__init__(message)
        self.solution = solution


class StoppedError(ConvergenceError):
    """Ctrl-C, the time limit or the callback ended a solve."""


@contextmanager
def located(place: str, formula: object = None, unless: str | None = None) -> Iterator[None]:
    """Put the place before, and the formula after, any ProblemError that does not begin with `unless`."""
    try:
        yield
    except ProblemError as error:
        if unless and str(error).startswith(unless):
            raise
        raise at_place(place, str(error), formula) from None
    except RecursionError:
        raise at_place(place, "formulas and definitions are nested too deeply", formula) from None


def at_place(place: str, cause: str, formula: object = None) -> ProblemError:
    message = f"{place}: {cause}" if place else cause
    if isinstance(formula, str):
        text = " ".join(printable(formula).split())
        message += f'\n  in "{text[:QUOTED_LENGTH]}{"..." * (len(text) > QUOTED_LENGTH)}"'
    return ProblemError(message)


def unknown(kind: str, name: str, known: Iterable[str]) -> ProblemError:
    """An error for a name that is not known, which offers the nearest known one."""
    by_case = {candidate.lower(): candidate for candidate in sorted(known, reverse=True)}
    nearest = difflib.get_close_matches(name.lower(), by_case, n=1)
    if nearest:
        return ProblemError(f"unknown {kind} '{name}'; did you mean '{by_case[nearest[0]]}'?")
    choices = f"; the known ones are {', '.join(sorted(by_case.values()))}" if 0 < len(by_case) <= 20 else ""
    return ProblemError(f"unknown {kind} '{name}'{choices}")


def printable(line: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)


def format_point(point: Iterable[float]) -> str:
    return "(" + ", ".join(f"{coordinate + 0.0:.9g}" for coordinate in point) + ")"
