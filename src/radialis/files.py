"""Reading a user's files."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from radialis.errors import ProblemError


class Inputs:
    """The files that a problem reads. Each is read once, and kept in `contents` under the name that the problem uses.

    A name that `contents` lacks is looked for in `folder`. With no folder, the disk is never read.
    """

    def __init__(self, folder: str | Path | None = Path(), contents: Mapping[str, bytes] | None = None) -> None:
        self.folder, self.contents = folder, dict(contents or {})
        self.skins: dict[str, Any] = {}  # the surfaces that STEP files gave, so that no one needs their reader again
        self.pose: Any = None  # the origin and axes of the frame, if a saved solution has fixed them

    @classmethod
    def beside(cls, path: str) -> "Inputs":
        """Those in the folder of a file, whatever the working folder becomes."""
        folder = os.path.dirname(path)
        return cls(folder if os.path.isabs(folder) else os.path.join(os.getcwd(), folder))

    def read(self, name: str, limit: int) -> bytes:
        if name not in self.contents:
            if self.folder is None:
                raise ProblemError("the file cannot be read: it was not saved with the problem")
            self.contents[name] = _read_bytes(Path(self.folder, name), limit)
        return _within(self.contents[name], limit)

    def refuse_to_replace(self, path: str | Path) -> None:
        """A drawing or a table of readings is easily given the name of the picture or the table of results."""
        read = [os.path.realpath(Path(self.folder, name)) for name in self.contents] if self.folder else []
        if os.path.realpath(path) in read:
            raise ProblemError(f"{path}: the problem reads this file; choose another name")

    def copy(self) -> "Inputs":
        """For a problem with other values, whose shape may call for another frame."""
        twin = Inputs(self.folder, self.contents)
        twin.skins = dict(self.skins)
        return twin


def read_text(path: str | Path, limit: int) -> str:
    return decoded(_read_bytes(path, limit))


def decoded(data: bytes) -> str:
    """Without a byte-order mark, and with one kind of line end."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise ProblemError("the file is not UTF-8 text; save it with that encoding") from None


def _read_bytes(path: str | Path, limit: int) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise ProblemError(f"the file cannot be read: {error.strerror}") from None
    except ValueError:
        raise ProblemError("this is not the name of a file") from None
    return _within(data, limit)


def _within(data: bytes, limit: int) -> bytes:
    if len(data) > limit:
        raise ProblemError(f"the file is longer than {limit:,} bytes, which is the limit")
    return data
