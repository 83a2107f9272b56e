"""BLAS is held to one thread, which is faster for matrices as small as a patch's. Large work is shared out instead."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_WORTHWHILE = 3e6  # multiplications for each item, from which another thread pays
_MOST_CORES = 8  # more would only wait for Python's lock

_lock = threading.Lock()
_limited: dict[Any, int] = {}  # the libraries that are held, with the threads that they had
_holders: set[object] = set()
_cores = 1  # the threads that BLAS had before the limit, so that the settings for those hold here too
_helpers = 0  # threads at work beside the solve's own, less those that wait
_stops: ContextVar[list[BaseException]] = ContextVar("stops")  # Ctrl-C or the like, shared by maps within a map


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the process's, so it lasts from the first solve that enters to the last that leaves."""
    global _cores, _limited
    token = object()
    with _lock:
        if not _holders:
            counts = {own: own.num_threads for own in _controller().lib_controllers}
            _cores, _limited = min(counts.values(), default=1), {own: n for own, n in counts.items() if n > 1}
            for own in _limited:
                own.set_num_threads(1)
        _holders.add(token)
    try:
        yield
    finally:
        with _lock:
            _holders.remove(token)
            for own, count in () if _holders else _limited.items():
                own.set_num_threads(count)


def in_parallel(work: Callable[[_Item], _Result], items: Sequence[_Item], multiplications: float) -> list[_Result]:
    """`work` on each item, with the cores that are idle, if all of it takes enough `multiplications`.

    Results, and the first error, come in the order of the items. Calls may nest. Another solve or a sweep in the same
    process leaves no core idle. `work` gains only while it is in NumPy's `@` and `linalg`, in long array operations,
    or in SciPy's getrf, getrs, geqrf and ormqr; SciPy's other wrappers of BLAS and LAPACK keep Python's lock.
    """
    if len(items) < 2 or multiplications < _WORTHWHILE * len(items):
        return list(map(work, items))
    return copy_context().run(_Map(work, items).run)


def shareable(costs: Sequence[float]) -> float:
    """The multiplications that need not wait for the costliest item."""
    return sum(costs) - max(costs, default=0)


def _claim_core() -> bool:
    global _helpers
    with _lock:
        is_idle = len(_holders) == 1 and _helpers + 1 < min(_cores, _MOST_CORES)
        _helpers += is_idle
    return is_idle


def _count_helpers(change: int) -> None:
    global _helpers
    with _lock:
        _helpers += change


class _Map:
    def __init__(self, work: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self._work, self._items, self._numbers = work, items, iter(range(len(items)))
        self._results: list[Any] = [None] * len(items)
        self._errors: dict[int, Exception] = {}
        self._threads: list[threading.Thread] = []
        self._stops = _stops.get([])

    def run(self) -> list[Any]:
        _stops.set(self._stops)
        self._take_items()
        _count_helpers(-1)  # the helpers' own maps may have this core meanwhile
        try:
            for thread in self._threads:  # a helper that adds one is still being waited for
                thread.join()
        except BaseException as stop:
            self._stops.append(stop)
        finally:
            _count_helpers(1)
        if self._stops or self._errors:
            raise self._stops[0] if self._stops else self._errors[min(self._errors)]
        return self._results

    def _take_items(self) -> None:
        try:
            while not (self._errors or self._stops) and (number := next(self._numbers, None)) is not None:
                if number + 1 < len(self._items) and _claim_core():
                    self._add_helper()
                try:
                    self._results[number] = self._work(self._items[number])
                except Exception as error:
                    self._errors[number] = error
        except BaseException as stop:
            self._stops.append(stop)

    def _add_helper(self) -> None:
        thread = threading.Thread(target=copy_context().run, args=(self._help,))
        try:
            thread.start()
        except RuntimeError:  # the system has no more threads, so this one does it all
            _count_helpers(-1)
        else:
            self._threads.append(thread)

    def _help(self) -> None:
        self._take_items()
        _count_helpers(-1)
