"""Workers of a Dask cluster."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from radialis.errors import ProblemError, printable
from radialis.sweeps.job import Job
from radialis.sweeps.points import Point
from radialis.sweeps.table import Outcome

_PATIENCE = 10  # seconds, for the scheduler to answer


class Cluster:
    room, tries = 2000, 1  # the scheduler itself has tried a task several times before it reports a death

    def __init__(self, job: Job, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise ProblemError(
                'a cluster needs an extra: run pip install ".[cluster]" in a clone of Radialis, '
                "or use uv run --extra cluster"
            ) from None
        self.death: type[BaseException] = distributed.KilledWorker
        try:
            self._client: Any = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ProblemError(f"the scheduler at {printable(address)} cannot be reached: {error}") from None
        # As a task's result the job travels once to each worker, and unlike scattered data it outlives them.
        self._job = self._client.submit(_same, job, pure=False)
        self._executor = self._client.get_executor(pure=False)

    def submit(self, points: Sequence[Point]) -> Future[list[Outcome]]:
        future: Future[list[Outcome]] = self._executor.submit(Job.run, self._job, points)
        return future

    def close(self) -> None:
        self._client.close()


def _same(job: Job) -> Job:
    return job
