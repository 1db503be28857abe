"""What the machine offers: its cores, its memory, and a place for caches."""

import contextlib
import math
import multiprocessing
import os
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from chaoszoo.errors import InputError

_PROCESS, _CONTROL_GROUPS = Path("/proc/self"), Path("/sys/fs/cgroup")
_FIRST_PROCESS = os.getpid()


def usable_cores() -> int:
    """Those that the process may run on, or fewer if a container's quota pays for fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _control_groups("cpu"):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with contextlib.suppress(OSError, ValueError):  # the other version of cgroups, or no quota
                quota, period = (int(word) for file in files for word in (group / file).read_text().split())
                cores = min(cores, max(quota // period, 1)) if quota > 0 else cores
    return cores


def available_memory() -> float:
    """The bytes that this process could still take: the least that the system and its container leave it."""
    left = [math.inf]
    with contextlib.suppress(AttributeError, ValueError, OSError):
        left.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with contextlib.suppress(OSError, KeyError):
        left.append(1024 * _numbers(Path("/proc/meminfo"))["MemAvailable"])
    for group in _control_groups("memory"):
        for files in (["memory.max", "memory.current"], ["memory.limit_in_bytes", "memory.usage_in_bytes"]):
            with contextlib.suppress(OSError, ValueError):
                limit, used = (int((group / file).read_text()) for file in files)
                stats = _numbers(group / "memory.stat")
                left.append(limit - used + stats.get("total_inactive_file", stats.get("inactive_file", 0)))
    return min(left)


def require_memory(
    needed: float, what: str, mend: str, there: float | None = None, place: str = "this machine"
) -> None:
    free = available_memory() if there is None else there
    if needed > free:
        raise InputError(
            f"{what} would take about {needed / 2**30:,.1f} GB, over the limit of "
            f"{free / 2**30:,.1f} GB that {place} has free. {mend}"
        )


def is_forked() -> bool:
    """Whether this process may be a copy of another, without that one's threads."""
    if os.getpid() != _FIRST_PROCESS:
        return True
    return bool(multiprocessing.parent_process()) and multiprocessing.get_start_method(allow_none=True) != "spawn"


def cache_home() -> Path:
    return Path(os.environ.get("CHAOSZOO_CACHE") or platformdirs.user_cache_dir("chaoszoo"))


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of the groups that hold this process, in either version of Linux's cgroups."""
    with contextlib.suppress(OSError):
        for line in (_PROCESS / "cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(name.lstrip("/"))
                yield from (_CONTROL_GROUPS / controllers / part for part in (own, *own.parents))


def _numbers(path: Path) -> dict[str, int]:
    return {name.rstrip(":"): int(number) for name, number, *_ in map(str.split, path.read_text().splitlines())}
