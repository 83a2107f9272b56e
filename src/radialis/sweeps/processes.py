"""Workers on this machine."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing.connection import Connection

from radialis.sweeps.job import Job
from radialis.sweeps.points import Point
from radialis.sweeps.table import Outcome

# A forked worker has the libraries and the problem at once. Only on Linux is that safe.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_job: Job


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Processes:
    """A pool that is started again when it has lost a worker, which takes all its tasks with it."""

    death: type[BaseException] = BrokenProcessPool
    tries = 2  # that a task gets on its own after a death

    def __init__(self, job: Job, count: int) -> None:
        self._job, self._count, self.room = job, count, 2 * count
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context(START_METHOD)
        self._lifeline = context.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(self._count, context, _begin, (self._job, *self._lifeline))

    def submit(self, points: Sequence[Point]) -> Future[list[Outcome]]:
        with suppress(BrokenProcessPool):
            return self._pool.submit(_run, points)
        self.close()
        self._start()
        return self._pool.submit(_run, points)

    def close(self) -> None:
        for end in self._lifeline:
            end.close()
        self._pool.shutdown(cancel_futures=True)


def _begin(job: Job, lifeline: Connection, other_end: Connection) -> None:
    """The worker ends as soon as the parent closes its end of the lifeline, or dies."""
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the parent deals with it
    other_end.close()

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def _run(points: Sequence[Point]) -> list[Outcome]:
    return _job.run(points)
