"""What the machine offers: its cores, and a place for caches."""

import os
from pathlib import Path

import platformdirs


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cache_home() -> Path:
    return Path(os.environ.get("CHAOSZOO_CACHE") or platformdirs.user_cache_dir("chaoszoo"))
