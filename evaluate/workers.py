"""Playing blocks in this process or in several, with the same results in the same order."""

import itertools
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection, wait

from chaoszoo.agents.specs import AgentSpec, make_agent
from chaoszoo.envs.errors import InputError
from chaoszoo.evaluate.conditions import Conditions
from chaoszoo.evaluate.entrants import Entrant
from chaoszoo.evaluate.pairs import Block, Played, play_block

_SECONDS_ALONE = 3.0  # about what starting workers costs, so shorter jobs do without
_BLOCKS_AHEAD = 16  # for each worker


def play_blocks(
    conditions: Conditions, entrants: Sequence[Entrant], blocks: Iterable[Block], workers: int | None
) -> Generator[Played, None, None]:
    """With `workers` None, begin alone and go on with every core. Closing the generator stops the workers."""
    waiting = iter(blocks)
    count = workers or _cores()
    parcel = _pack(entrants, insist=workers is not None) if count > 1 else None
    deadline = time.monotonic() + (0 if workers else _SECONDS_ALONE)
    for block in waiting:
        if parcel and time.monotonic() >= deadline:
            yield from _play_in_workers(conditions, parcel, itertools.chain([block], waiting), count)
        else:
            yield play_block(conditions, block, [entrants[player].agent for player in block.players])


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _pack(entrants: Sequence[Entrant], insist: bool) -> bytes | None:
    """Agents from checkpoints travel whole, since a run that is still training replaces its files."""
    try:
        return pickle.dumps([entrant.spec if entrant.agent.game is None else entrant.agent for entrant in entrants])
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        if insist:
            raise InputError(f"an agent can't be sent to a worker ({error}). Give workers=1.") from None
        return None


def _play_in_workers(conditions: Conditions, parcel: bytes, blocks: Iterable[Block], count: int) -> Iterator[Played]:
    context = multiprocessing.get_context("spawn")  # a fork of a process with torch's threads can hang
    lifeline, held_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, _start_worker, (lifeline, conditions, parcel))
    running: deque[Future[Played]] = deque()
    try:
        for block in blocks:
            running.append(pool.submit(_play_in_worker, block))
            if len(running) == _BLOCKS_AHEAD * count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenProcessPool:
        raise ChildProcessError(
            "a worker stopped. If memory ran out, use fewer workers. "
            'A script that uses workers must start them under `if __name__ == "__main__":`.'
        ) from None
    finally:
        held_end.close()
        pool.shutdown(cancel_futures=True)
        lifeline.close()


class _Worker:
    """What a worker process keeps between blocks."""

    conditions: Conditions
    players: list[AgentSpec]  # each becomes an agent when it first plays


def _start_worker(lifeline: Connection, conditions: Conditions, parcel: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()
    os.environ["OMP_NUM_THREADS"] = "1"
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    _Worker.conditions, _Worker.players = conditions, pickle.loads(parcel)


def _exit_when_cut(lifeline: Connection) -> None:
    """The other end closes when the parent is done, interrupted or killed."""
    wait([lifeline])
    os._exit(0)


def _play_in_worker(block: Block) -> Played:
    agents = [make_agent(_Worker.players[player]) for player in block.players]
    for player, agent in zip(block.players, agents, strict=True):
        _Worker.players[player] = agent
    return play_block(_Worker.conditions, block, agents)
