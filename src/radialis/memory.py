"""How much memory this process has, and how much more it may take."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, for versions 2 and 1 of Linux's control groups: the cap, the use, and the part that is only cache.
_NAMES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def held_bytes() -> int:
    return int(psutil.Process().memory_info().rss)


def free_bytes() -> int:
    """The least of what the machine, a container and ulimit leave."""
    rooms = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        rooms += [*_left_by_ulimit(), *_left_by_groups()]
    return int(min(rooms))


def _left_by_ulimit() -> Iterator[int]:
    process = psutil.Process()
    used = process.memory_info()
    for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
        if (cap := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
            yield cap - taken


def _left_by_groups() -> Iterator[int]:
    """The cap of any group above the process binds too. A container may see its own group as the root."""
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.exists() else ():
        _, controller, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for own in (group, *group.parents) if controller in _NAMES else ():
            folder, (cap, use, cache) = _GROUPS / controller / own, _NAMES[controller]
            with suppress(OSError, ValueError):  # there is no such group here, or its cap is "max"
                room = int((folder / cap).read_text()) - int((folder / use).read_text())
                counts = dict(entry.split() for entry in (folder / "memory.stat").read_text().splitlines())
                yield room + int(counts.get(cache, 0))
