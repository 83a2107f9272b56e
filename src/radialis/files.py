"""Reading a user's text file."""

from pathlib import Path

from radialis.errors import ProblemError


def read_text(path: str | Path, limit: int) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise ProblemError(f"the file cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ProblemError("the file is not UTF-8 text; save it with that encoding") from None
    except ValueError:
        raise ProblemError("this is not the name of a file") from None
    if len(text) > limit:
        raise ProblemError(f"the file is longer than {limit:,} characters, which is the limit")
    return text
