"""Threads that share a kernel's work, for jobs too short to wake a thread for.

The caller posts a job on a roster. Each member claims its own shares, so that they stay in its core's
cache, and then any that others have left. So the caller waits for nobody who is asleep or absent.
Workers watch the roster from native code for a moment after each job, and then sleep until rung for.
"""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from chaoszoo.envs.host import usable_cores
from chaoszoo.envs.kernels import atomics
from chaoszoo.envs.kernels.compiling import inline
from chaoszoo.envs.kernels.intrinsics import Array, row, widen

CALLER = 0  # the member who posts
NO_JOB = 0
TASKS = 2  # a job is a serial number × TASKS + its task
SHARES_EACH = 8
_PATIENCE = 200_000  # looks at the roster before a worker sleeps: a few milliseconds
_COURTESY = 128  # looks between offers of the core to other threads, such as torch's

# A roster's rows. After these comes one for each member, with the last job in which each share was claimed.
_POSTED, _PROGRESS, _CLAIMS = range(3)
_JOB, _DISMISSED = range(2)
_UNFINISHED, _TOTAL = range(2)
_ROW_LENGTH = 32  # so that no two rows' words share a cache line


@inline
def count_shares(roster: Array) -> int:
    return (len(roster) - _CLAIMS) * SHARES_EACH


@inline
def post(roster: Array, task: int) -> int:
    job = (atomics.load(row(roster, _POSTED), _JOB) // TASKS + 1) * TASKS + task
    roster[_PROGRESS, _UNFINISHED], roster[_PROGRESS, _TOTAL] = count_shares(roster), 0
    atomics.exchange(row(roster, _POSTED), _JOB, job)
    return widen(job)


@inline
def _idle(looks: int) -> None:
    atomics.relax()
    if looks % _COURTESY == _COURTESY - 1:
        atomics.give_way()


@inline
def await_job(roster: Array, last: int) -> int:
    """The next job, or `NO_JOB` if none comes soon."""
    for looks in range(_PATIENCE):
        job = atomics.load(row(roster, _POSTED), _JOB)
        if atomics.load(row(roster, _POSTED), _DISMISSED):
            break
        if job != last:
            return widen(job)
        _idle(looks)
    return NO_JOB


@inline
def share_for(roster: Array, member: int, turn: int) -> int:
    """A member's own shares from the front, and then the others' from the back."""
    if turn < SHARES_EACH:
        return member * SHARES_EACH + turn
    return (member * SHARES_EACH + SHARES_EACH - 1 - turn) % count_shares(roster)


@inline
def claim(roster: Array, share: int, job: int) -> bool:
    claims, index = row(roster, _CLAIMS + share // SHARES_EACH), share % SHARES_EACH
    return bool(atomics.load(claims, index) < job and atomics.raise_to(claims, index, job) < job)


@inline
def report(roster: Array, shares: int, total: int) -> None:
    if shares:
        atomics.add(row(roster, _PROGRESS), _TOTAL, total)
        atomics.add(row(roster, _PROGRESS), _UNFINISHED, -shares)


@inline
def await_total(roster: Array) -> int:
    """The sum of what was reported, once every share is finished."""
    looks = widen(0)
    while atomics.load(row(roster, _PROGRESS), _UNFINISHED):
        _idle(looks)
        looks += 1
    return widen(roster[_PROGRESS, _TOTAL])


class Crew:
    """Runs `work(roster, member, task, *arrays)` on some threads, which end when it is dropped."""

    def __init__(self, threads: int, work: Callable[..., int], *arrays: Any) -> None:
        self._members = min(threads, usable_cores())  # any more would only wait for each other
        self._roster = np.zeros((_CLAIMS + self._members, _ROW_LENGTH), np.int64)
        self._work, self._arrays = work, arrays
        self._bells: list[threading.Lock] = []
        self._process: int | None = None  # in which the workers live

    def run(self, task: int) -> int:
        for bell in self._bells:
            _ring(bell)
        total = self._work(self._roster, CALLER, task, *self._arrays)
        if self._members > 1 and self._process != os.getpid():
            self._hire()  # only now, so that compiling is left to the thread that Ctrl-C reaches
        return total

    def _hire(self) -> None:
        self._process = os.getpid()
        self._bells = [threading.Lock() for _ in range(1, self._members)]
        workers = [
            threading.Thread(
                target=_serve, args=(bell, self._work, self._roster, member, self._arrays), name="chaoszoo", daemon=True
            )
            for member, bell in enumerate(self._bells, 1)
        ]
        weakref.finalize(self, _dismiss, self._roster, self._bells, workers)
        for worker in workers:
            worker.start()


def _ring(bell: threading.Lock) -> None:
    if bell.locked():
        bell.release()


def _serve(bell: threading.Lock, work: Callable[..., int], roster: Array, member: int, arrays: tuple[Any, ...]) -> None:
    while not roster[_POSTED, _DISMISSED]:
        bell.acquire()
        work(roster, member, 0, *arrays)
        bell.acquire(blocking=False)  # rings for the jobs just done


def _dismiss(roster: Array, bells: list[threading.Lock], workers: list[threading.Thread]) -> None:
    roster[_POSTED, _DISMISSED] = True
    for bell in bells:
        _ring(bell)
    for worker in workers:
        if worker.is_alive() and worker is not threading.current_thread():
            worker.join()
