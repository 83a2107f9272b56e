"""One line of progress on standard error, for work that takes over a second."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from radialis.errors import printable

_PATIENCE, _INTERVAL = 1.0, 0.2  # seconds


class Line:
    """It writes nothing unless standard error is a terminal."""

    def __init__(self) -> None:
        self.is_shown = sys.stderr.isatty()
        self.status: object = ""
        self._start, self._drawn, self._length = time.monotonic(), 0.0, 0

    def draw(self) -> None:
        elapsed = time.monotonic() - self._start
        if self.is_shown and elapsed >= max(_PATIENCE, self._drawn + _INTERVAL):
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            self._write(printable(f"{elapsed:4.0f} s  {self.status}")[: width - 1])
            self._drawn = elapsed

    def clear(self) -> None:
        if self._length:
            self._write("")

    def _write(self, text: str) -> None:
        sys.stderr.write(f"\r{text:{self._length}}\r")
        sys.stderr.flush()
        self._length = len(text)


@contextmanager
def showing(status: str) -> Iterator[Callable[[object], None]]:
    """Yields the function that changes the status. A thread keeps the clock going through long operations."""
    line, finished = Line(), threading.Event()
    line.status = status

    def tick() -> None:
        while not finished.wait(_INTERVAL):
            line.draw()

    if line.is_shown:
        (ticker := threading.Thread(target=tick, daemon=True)).start()
    try:
        yield lambda status: setattr(line, "status", status)
    finally:
        finished.set()
        if line.is_shown:
            ticker.join()
            line.clear()
