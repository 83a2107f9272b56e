"""`sweep`: handing chains of points to workers, whichever of them die, and gathering the rows."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import closing, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from radialis.drafts import check_output
from radialis.errors import ProblemError, StoppedError, located
from radialis.problem.keys import checked_tol
from radialis.problem.statement import Problem
from radialis.sweeps.cluster import Cluster
from radialis.sweeps.job import Job, blank
from radialis.sweeps.journal import Journal
from radialis.sweeps.points import Point, chains_of, points_of
from radialis.sweeps.processes import Processes, core_count
from radialis.sweeps.table import CRASHED, WAITING, Outcome, Sweep
from radialis.threads import one_blas_thread
from radialis.watch import checked_time_limit

_TICK = 0.2  # seconds


class _Stop(Exception):
    """The message is the cause."""


def sweep(
    problem: Problem,
    vary: Mapping[str, Iterable[Any]],
    tol: float | None = None,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    callback: Callable[[int, int], object] | None = None,
) -> Sweep:
    """Solve for every combination of the values in `vary`. A point that fails is a row with its cause.

    The work goes to `workers` processes, by default one for each core, or to the Dask `scheduler` at that address.
    With a CSV file `out`, a sweep that was stopped resumes. Ctrl-C or `time_limit` raises a StoppedError that holds
    the table so far. `callback` is told how many points are done, and how many there are.
    """
    deadline = time.monotonic() + checked_time_limit(time_limit)
    _check_options(problem, workers, scheduler, out)
    with located(problem.origin):
        points = points_of(problem, vary)
    job = Job(problem, points, None if tol is None else checked_tol(tol))
    journal = None if out is None else Journal(out, job.fingerprint(problem))
    outcomes, waiting, cause = dict[int, Outcome](), [], ""
    for chain in chains_of(problem, points):
        if found := journal and journal.recall(points[chain.start : chain.stop]):
            outcomes |= zip(chain, found, strict=True)
        else:
            waiting.append(chain)

    def tick() -> None:
        if callback:
            callback(len(outcomes), len(points))
        if time.monotonic() > deadline and len(outcomes) < len(points):
            raise _Stop(f"the time limit of {time_limit:g} s was reached")

    try:
        tick()
        count = max(min(workers or core_count(), len(waiting)), 1)
        with one_blas_thread(), closing(Cluster(job, scheduler) if scheduler else Processes(job, count)) as pool:
            for chain, found in _finished(pool, points, waiting, tick):
                outcomes |= zip(chain, found, strict=True)
                if journal and not any(own.status == CRASHED for own in found):  # that may not happen again
                    journal.note(points[chain.start : chain.stop], found)
        tick()
    except (KeyboardInterrupt, _Stop) as stop:
        cause = str(stop) if isinstance(stop, _Stop) else "it was interrupted"
    table = Sweep(points, [outcomes.get(k, Outcome(WAITING)) for k in range(len(points))], blank(problem))
    if out is not None:
        table.save(out)
    if len(outcomes) < len(points):
        advice = "; the same sweep will resume from there" * bool(journal)
        raise StoppedError(f"the sweep stopped after {len(outcomes)} of {len(points)} points: {cause}{advice}", table)
    if journal:
        journal.path.unlink(missing_ok=True)
    return table


def _check_options(problem: Problem, workers: Any, scheduler: Any, out: Any) -> None:
    if not isinstance(problem, Problem):
        raise ProblemError(f"sweep needs a Problem, as load_problem gives, not {type(problem).__name__}")
    if workers is not None and (type(workers) is not int or not 0 < workers <= 1024):
        raise ProblemError(f"workers: this must be a whole number from 1 to 1024, not {workers!r}")
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise ProblemError(f"scheduler: this must be an address, such as tcp://127.0.0.1:8786, not {scheduler!r}")
    if scheduler and workers:
        raise ProblemError("workers: a cluster has its own, so leave this out")
    if out is not None:
        check_output(out, [".csv"])
        problem.inputs.refuse_to_replace(out)


def _finished(
    pool: Processes | Cluster, points: list[Point], chains: list[range], tick: Callable[[], None]
) -> Iterator[tuple[range, list[Outcome]]]:
    """A chain that is lost with a worker runs again on its own, and then point by point, until the culprit is known."""
    waiting, suspects = deque(chains), deque[tuple[range, int]]()
    running: dict[Future[list[Outcome]], tuple[range, int]] = {}  # each with the number of its try on its own
    done: SimpleQueue[Future[list[Outcome]]] = SimpleQueue()

    def start(chain: range, tries: int) -> None:
        running[future := pool.submit(points[chain.start : chain.stop])] = chain, tries
        future.add_done_callback(done.put)

    while waiting or suspects or running:
        if suspects and not running:
            start(*suspects.popleft())
        while waiting and len(running) < pool.room and not (suspects or any(tries for _, tries in running.values())):
            start(waiting.popleft(), 0)
        with suppress(Empty):
            chain, tries = running.pop(future := done.get(timeout=_TICK))
            try:
                found = future.result()
            except pool.death:
                if tries < pool.tries:
                    suspects.append((chain, tries + 1))
                elif len(chain) > 1:
                    suspects += [(range(k, k + 1), 1) for k in chain]
                else:
                    yield chain, [Outcome(CRASHED, "its worker died each time; it may need more memory")]
            except Exception as error:  # a cluster has gone, or its workers cannot load the problem
                raise _Stop(f"the workers failed with {type(error).__name__}: {error}") from None
            else:
                yield chain, found
        tick()
