"""Numba decorators, and a disk cache that can't go stale.

Numba keys its cache on a function's own file, so it misses a change to a kernel that the function
calls. Ours lives in the user's cache folder, under a hash of every kernel source. A kernel source is
any file that imports from `chaoszoo.envs.kernels`: constants that kernels use must live in one.
"""

import functools
import hashlib
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from chaoszoo.host import cache_home

F = TypeVar("F", bound=Callable[..., Any])

# Kernels own no memory, so reference counting (`_nrt`) would only slow their calls.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_CONFIG_LOCK = threading.Lock()  # Numba takes its cache folder only from a global


def kernel(function: F) -> F:
    """Compile a function that Python calls, and keep it on disk."""
    game = function.__globals__.get("game")  # a template's: see `specialise`
    modules = [function.__module__, *([game.__name__] if isinstance(game, ModuleType) else [])]
    folder = _cache_folder(frozenset(map(_source_root, [__name__, *modules])))
    with _CONFIG_LOCK:
        users_folder = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = folder
        try:
            return cast(F, numba.njit(cache=bool(folder), **_OPTIONS)(function))
        finally:
            numba.config.CACHE_DIR = users_folder


def inner(function: F) -> F:
    """Compile a function that only other kernels call."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: F) -> F:
    """Like `inner`, for a small function on a hot path."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def macro(function: F) -> F:
    """Paste a function into its callers. Compiled on its own, it would compile all that it calls once more."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


def template(compile_: Callable[[Any], Any]) -> Callable[[F], F]:
    """Mark a function that serves any game, through its module's global `game`. See `specialise`."""

    def mark(function: F) -> F:
        vars(function)["compile"] = compile_
        return function

    return mark


@functools.cache
def specialise(templates: ModuleType, game: ModuleType) -> Any:
    """A module's templates, compiled with `game` standing for one game's kernels.

    Passing kernels as arguments or closing over them would defeat Numba's disk cache.
    """
    scope = {**vars(templates), "game": game}
    for name, function in vars(templates).items():
        if isinstance(function, FunctionType) and "compile" in vars(function):
            copy = FunctionType(function.__code__, scope, name)
            copy.__qualname__ = f"{game.__name__}.{name}"
            scope[name] = vars(function)["compile"](copy)
    return SimpleNamespace(**scope)


def _source_root(module: str) -> str:
    """What holds all the kernels that a module's own may call: its layer of chaoszoo, or else its whole package."""
    parts = module.split(".")
    return ".".join(parts[: 2 if parts[0] == "chaoszoo" else 1])


@functools.cache
def _cache_folder(roots: frozenset[str]) -> str:
    """Where kernels built from these sources go, or "" if nowhere can be written."""
    digest = hashlib.sha256(f"{numba.__version__} {sorted(roots)}".encode())
    for root in map(sys.modules.get, sorted(roots)):
        paths = [path for folder in getattr(root, "__path__", []) for path in sorted(Path(folder).rglob("*.py"))]
        for path in paths or map(Path, filter(None, [getattr(root, "__file__", None)])):
            source = path.read_bytes()
            if b"chaoszoo.envs.kernels" in source:
                digest.update(source)
    folder = cache_home() / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return ""
    return str(folder)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once why the first call is slow. Loading from the cache raises no event."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        if self.announced or not compilation.data["dispatcher"].__module__.startswith("chaoszoo."):
            return
        self.announced = True
        kept = (
            "They are kept for next time."
            if _cache_folder(frozenset([_source_root(__name__)]))
            else "To keep them for next time, set CHAOSZOO_CACHE to a folder that can be written."
        )
        print(f"chaoszoo: compiling kernels, which takes some seconds. {kept}", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
