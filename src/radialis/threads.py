"""Holding BLAS to one thread, which is faster for matrices as small as a patch's."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limits = ExitStack()
_holders: set[object] = set()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the process's, so it lasts from the first solve that enters to the last that leaves."""
    token = object()
    with _lock:
        if not _holders:
            _limits.enter_context(_controller().limit(limits=1, user_api="blas"))
        _holders.add(token)
    try:
        yield
    finally:
        with _lock:
            _holders.remove(token)
            if not _holders:
                _limits.close()


@contextmanager
def all_blas_threads() -> Iterator[None]:
    """Lift the limit for a large product, unless another solve or a sweep holds it too."""
    with _lock:
        if is_alone := len(_holders) == 1:
            _limits.close()
    try:
        yield
    finally:
        with _lock:
            if is_alone:
                _limits.enter_context(_controller().limit(limits=1, user_api="blas"))
