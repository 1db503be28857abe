"""Playing blocks in this process or in several, with the same results in the same order."""

import contextlib
import itertools
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Generator, Iterable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any

from chaoszoo.agents.names import make_agent
from chaoszoo.errors import InputError
from chaoszoo.evaluate.matches.pairs import Block, Played, play_block
from chaoszoo.evaluate.matches.players import Player
from chaoszoo.evaluate.matches.settings import MatchSettings
from chaoszoo.host import usable_cores

_SECONDS_ALONE = 3.0  # about what starting workers costs, so shorter jobs do without
_BLOCKS_AHEAD = 8  # for each worker: how many may wait for an earlier, slower one


def play_blocks(
    settings: MatchSettings, players: Sequence[Player], blocks: Iterable[Block], workers: int | None
) -> Generator[Played, None, None]:
    """With `workers` None, begin alone and go on with every core. Closing the generator stops the workers."""
    waiting = iter(blocks)
    count = workers or usable_cores()
    parcel = _pack(players, insist=workers is not None) if count > 1 else None
    deadline = time.monotonic() + _SECONDS_ALONE
    ahead: list[Block] = []  # the next two, since a last block isn't worth starting workers for
    while ahead := [*ahead, *itertools.islice(waiting, 2 - len(ahead))]:
        if parcel and (workers or (len(ahead) > 1 and time.monotonic() > deadline)):
            yield from _play_in_workers(settings, parcel, itertools.chain(ahead, waiting), count)
            return
        block = ahead.pop(0)
        yield play_block(settings, block, [players[side].agent for side in block.players])


def _pack(players: Sequence[Player], insist: bool) -> bytes | None:
    """Agents from checkpoints travel whole, since a run that is still training replaces its files."""
    try:
        return pickle.dumps([player.spec if player.agent.game is None else player.agent for player in players])
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        if insist:
            raise InputError(f"an agent can't be sent to a worker ({error}). Give workers=1.") from None
        return None


def _play_in_workers(settings: MatchSettings, parcel: bytes, blocks: Iterator[Block], count: int) -> Iterator[Played]:
    first_blocks = list(itertools.islice(blocks, count))
    numbered = enumerate(itertools.chain(first_blocks, blocks))
    busy: dict[Connection, int] = {}  # the number of each worker's block
    finished: dict[int, Played] = {}
    due = 0
    with _workers(len(first_blocks)) as pipes:
        for pipe in pipes:
            _send(pipe, (settings, parcel))
        while True:
            idle = [pipe for pipe in pipes if pipe not in busy and len(finished) < _BLOCKS_AHEAD * count]
            for pipe, (number, block) in zip(idle, numbered, strict=False):
                _send(pipe, block)
                busy[pipe] = number
            if due in finished:
                yield finished.pop(due)
                due += 1
            elif busy:
                ready = wait(list(busy))
                finished.update({busy.pop(pipe): _receive(pipe) for pipe in pipes if pipe in ready})
            else:
                return


@contextlib.contextmanager
def _workers(count: int) -> Iterator[list[Connection]]:
    """A pipe to each of some new processes. They share no queue, so any can be stopped at any moment."""
    context = multiprocessing.get_context("spawn")  # a fork of a process with torch's threads can hang
    with contextlib.ExitStack() as stack:
        pipes = []
        for _ in range(count):
            near, far = context.Pipe()
            process = context.Process(target=_work, args=(far,), daemon=True)
            pipes.append(stack.enter_context(near))
            with far, _ignoring_ctrl_c():
                process.start()
                stack.callback(process.join)
                stack.callback(process.kill)
        yield pipes


@contextlib.contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """A process started meanwhile ignores it from its first import on, and leaves it to its parent."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _send(pipe: Connection, message: object) -> None:
    with contextlib.suppress(ConnectionError):  # `_receive` reports a worker that has stopped
        pipe.send(message)


def _receive(pipe: Connection) -> Played:
    try:
        answer: Played | Exception = pipe.recv()
    except (EOFError, OSError):
        raise ChildProcessError(
            "a worker stopped. If memory ran out, use fewer workers. "
            'A script that uses workers must start them under `if __name__ == "__main__":`.'
        ) from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def _work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.environ["OMP_NUM_THREADS"] = "1"
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    with contextlib.suppress(EOFError, ConnectionError):  # the parent was killed
        settings, parcel = pipe.recv()
        players = pickle.loads(parcel)
        while True:
            pipe.send(_answer(settings, pipe.recv(), players))


def _answer(settings: MatchSettings, block: Block, players: list[Any]) -> Played | Exception:
    """Each of the `players` becomes an agent when it first plays."""
    try:
        for side in block.players:
            players[side] = make_agent(players[side])
        return play_block(settings, block, [players[side] for side in block.players])
    except InputError as error:
        return error
    except Exception:  # it may not survive pickling, and its traceback never does
        return RuntimeError(f"an agent failed in a worker.\n\n{traceback.format_exc()}")


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
