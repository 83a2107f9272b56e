"""Time and peak memory of work in a fresh process. Run as a module, this is that process."""

import json
import math
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
RADIALIS = (sys.executable, "-m", "radialis.cli")
_LONGEST = 300  # seconds for one process


class Cost(NamedTuple):
    """NaN if the work failed."""

    seconds: float = math.nan
    processor: float = math.nan  # the seconds of all threads and workers
    megabytes: float = math.nan  # the peak of the whole process


def processor_time():
    workers = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + workers.ru_utime + workers.ru_stime


def best_time(call, enough=0.3):
    """The seconds and processor seconds of the fastest of up to five calls, which end after `enough` seconds."""
    laps = []
    while len(laps) < 5 and sum(seconds for seconds, _ in laps) < enough:
        start, used = time.perf_counter(), processor_time()
        call()
        laps.append((time.perf_counter() - start, processor_time() - used))
    return min(laps)


def run(command, folder, cores=None):
    """The cost of a command. A child's peak memory starts from this process's, which must therefore stay small."""

    def restrict():
        signal.alarm(_LONGEST)
        if cores:
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])

    settings = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.getenv("PYTHONPATH")]))}
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=settings, stdout=log, stderr=log, preexec_fn=restrict)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if child.returncode:
            log.seek(0)
            print("failed:", *command[2:], log.read()[-400:] or "killed", file=sys.stderr)
            return Cost()
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024 ** (1 + (sys.platform == "darwin")))


def call_afresh(function, arguments, folder, cores=None):
    """What a function such as "rivals.race" returns in a new process, or None; and that process's cost."""
    cost = run([sys.executable, "-m", "benchmarks.timing", function, json.dumps(arguments)], folder, cores)
    return None if math.isnan(cost.seconds) else json.loads(Path(folder, "result.json").read_text()), cost


if __name__ == "__main__":
    module, _, name = sys.argv[1].partition(".")
    result = getattr(import_module(f"benchmarks.{module}"), name)(*json.loads(sys.argv[2]))
    Path("result.json").write_text(json.dumps(result))
