"""Following a solve from outside: its progress, its time and memory, and the best result that it has so far."""

import gc
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any, NamedTuple

from radialis.errors import ConvergenceError, ProblemError, StoppedError

_FIRST_LOOK = 0.25  # seconds; a quicker solve takes little memory, and is spared the import of psutil
_INTERVAL = 0.02  # seconds between looks at the memory that is held
_LEAST_GROWTH, _MOST_GROWTH = 10e6, 200e6  # bytes, after which the free memory is read again; that takes a millisecond
_SPARE_BYTES, _SPARE_SHARE = 50e6, 0.3  # kept free for the next step and the result, beside a share of what it took


class Progress(NamedTuple):
    """Where a solve stands. What its `stage` does not have is None."""

    stage: str  # "refining", "newton", "continuation", "stepping", "modes" or "unknowns"
    elapsed: float  # seconds
    patches: int
    error: float | None = None  # the largest estimated relative error of a field or an eigenvalue
    time: float | None = None  # how far the steps have come
    unknowns: Mapping[str, float] | None = None  # the constants that are being tried

    def __str__(self) -> str:
        parts = [f"{self.patches:,} patch{'es' * (self.patches != 1)}"]
        parts += [] if self.error is None else [f"error {self.error:.1e}"]
        parts += [] if self.time is None else [f"t = {self.time:.6g}"]
        parts += [f"{name} = {value:.6g}" for name, value in (self.unknowns or {}).items()]
        return f"{self.stage}: {', '.join(parts)}"


Callback = Callable[[Progress], object]


class _Halt(BaseException):
    """Like Ctrl-C, it passes the handlers by which the solver tries another way. Its message is the cause."""


class _Full(_Halt):
    """The memory is nearly used up."""


class Watch:
    """Only results for `problem` are kept, since a solve also solves other problems on its way."""

    def __init__(self, problem: object, callback: Callback | None, time_limit: float | None) -> None:
        if callback is not None and not callable(callback):
            raise ProblemError(f"callback: this must be a function of one argument, not {callback!r}")
        self.problem, self.callback, self.limit = problem, callback, checked_time_limit(time_limit)
        self.start, self.outside = time.monotonic(), copy_context()
        self.best: Callable[[], Any] = lambda: None
        self.badness = math.inf
        self.next_look, self._least_held, self._granted = min(_FIRST_LOOK, self.limit), math.inf, 0.0

    def run(self, work: Callable[[], Any]) -> Any:
        """Raises StoppedError on Ctrl-C, at the time limit, or if the callback raises StopIteration.

        Raises ConvergenceError if the memory does not suffice.
        """
        token = _current.set(self)
        try:
            return work()
        except (_Full, MemoryError):
            kind, cause = ConvergenceError, "going on would take more memory than is free"
        except (KeyboardInterrupt, _Halt) as stop:
            kind, cause = StoppedError, str(stop) if isinstance(stop, _Halt) else "it was interrupted"
        finally:
            _current.reset(token)
        if kind is ConvergenceError:
            gc.collect()  # the abandoned patches refer to each other
        best = None
        with suppress(MemoryError):
            best = self.best()
        kept = "it has no result yet" if best is None else "the result is the best so far"
        raise kind(f"not converged: {cause}, and {kept}", best)

    def look(self, elapsed: float) -> None:
        if elapsed > self.limit:
            raise _Halt(f"the time limit of {self.limit:g} s was reached")
        self.next_look = min(elapsed + _INTERVAL, self.limit)
        self._check_memory()

    def _check_memory(self) -> None:
        from radialis import memory

        held = memory.held_bytes()
        self._least_held = min(self._least_held, held)
        if (taken := held - self._least_held) > self._granted + _LEAST_GROWTH:
            if (room := memory.free_bytes() - _SPARE_BYTES - _SPARE_SHARE * taken) < 0:
                raise _Full
            self._granted = taken + min(room / 4, _MOST_GROWTH)


_current: ContextVar[Watch | None] = ContextVar("watch", default=None)


def checked_time_limit(limit: Any) -> float:
    if limit is None:
        return math.inf
    if isinstance(limit, bool) or not isinstance(limit, int | float) or not limit > 0:
        raise ProblemError(f"the time limit must be a number of seconds above 0, not {limit!r}")
    return float(limit)


def check_time() -> None:
    """Called wherever time or memory is spent."""
    if (watch := _current.get()) and (elapsed := time.monotonic() - watch.start) > watch.next_look:
        watch.look(elapsed)


def tell(stage: str, patches: int, **details: Any) -> None:
    if (watch := _current.get()) and watch.callback:
        try:  # from outside, so that the callback may evaluate and solve for itself
            watch.outside.run(watch.callback, Progress(stage, time.monotonic() - watch.start, patches, **details))
        except StopIteration:
            raise _Halt("the callback stopped it") from None
    check_time()


@contextmanager
def standing_in(other: object, problem: object) -> Iterator[None]:
    """For a while, the results for `other` count as those for `problem`."""
    if not (watch := _current.get()) or watch.problem is not problem:
        yield
        return
    watch.problem = other
    try:
        yield
    finally:
        watch.problem = problem


def keep(problem: object, make: Callable[[], Any], badness: float = 0.0) -> None:
    """`make` gives a Solution or None, and is called only after a stop. It replaces any that is no less bad."""
    if (watch := _current.get()) and watch.problem is problem and badness <= watch.badness:
        watch.best, watch.badness = make, badness
