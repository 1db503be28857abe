"""Fitting a run to the process and the machine that it runs in."""

import dataclasses
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from chaoszoo.agents.networks import fused
from chaoszoo.errors import InputError
from chaoszoo.host import available_memory, usable_cores
from chaoszoo.train.config import Config
from chaoszoo.train.runs.memory import BYTES_PER_RANK
from chaoszoo.train.runs.ranks import Ranks

_MOST_USEFUL_THREADS = 4  # the matrices are small; beyond this, use more ranks
_LEAST_GAMES_PER_RANK = 32  # with fewer, a rank spends its time on overheads


def cores() -> int:
    """torch's own choice of threads already heeds hyper-threading, OMP_NUM_THREADS and torchrun."""
    return min(torch.get_num_threads(), usable_cores())


def fitted(config: Config, ranks: Ranks) -> Config:
    """The config with its threads settled, and the number of ranks to start. Under torchrun it starts none."""
    if ranks.count > 1:
        if config.version > 1 and ranks.count > config.most_ranks():
            raise InputError(f"{ranks.count} ranks can't share {config.games} games. Raise games, or start fewer.")
        # A run that began alone may have all the cores in its config.
        return dataclasses.replace(config, ranks=None, threads=min(config.threads or _MOST_USEFUL_THREADS, cores()))
    count = config.ranks or 1
    can_start_ranks = ranks.device.type == "cpu" and sys.platform != "win32" and not _is_distributed()
    if can_start_ranks and not (config.ranks or config.threads):
        affordable = min(available_memory() / 2 / BYTES_PER_RANK, config.most_ranks() / _LEAST_GAMES_PER_RANK)
        count = max(int(min(cores(), affordable)), 1)
    if count > config.most_ranks():
        raise InputError(f"{count} ranks can't share {config.games} games. Raise games, or lower --ranks.")
    if count > 1 and _is_distributed():
        raise InputError("this process is already in a torch.distributed group, so it can't start ranks. Give ranks=1.")
    threads = config.threads or min(max(cores() // count, 1), _MOST_USEFUL_THREADS)
    return dataclasses.replace(config, ranks=count, threads=threads)


def as_before(config: Config, stored: Config, ranks: Ranks) -> Config:
    """The config with the ranks and threads that its run had, since they decide its games, as far as they fit here."""
    most = min(torch.cuda.device_count() if ranks.device.type == "cuda" else usable_cores(), config.most_ranks())
    return dataclasses.replace(config, ranks=stored.ranks and min(stored.ranks, most), threads=stored.threads)


def precision(config: Config, device: torch.device) -> str:
    """`auto` is bfloat16 where the hardware has it. Emulated, it is far slower than float32."""
    if config.precision != "auto":
        return config.precision
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:  # the graph network's own kernels are float32
        has_instructions = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
        native = config.network != "graph" and torch.backends.mkldnn.is_available() and has_instructions
    return "bfloat16" if native else "float32"


@contextmanager
def tuned(threads: int, device: torch.device) -> Iterator[None]:
    """Borrow torch's settings and random state, and give them back."""
    # Once glibc has seen a block this large come and go, it keeps a minibatch's memory for the next one.
    np.empty(30 * 2**20, np.uint8)
    users_threads, users_flushing = torch.get_num_threads(), sys.float_info.min / 2 == 0
    users_dtype = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # the probabilities of bad moves get that small, and then slow
    on_gpu = device.type == "cuda"
    try:
        with (
            torch.random.fork_rng(devices=[device] * on_gpu),
            torch.cuda.device(device if on_gpu else -1),
            torch.enable_grad(),
            torch.autocast(device.type, enabled=False),
        ):
            yield
    finally:
        torch.set_default_dtype(users_dtype)
        torch.set_num_threads(users_threads)
        torch.set_flush_denormal(users_flushing)
        fused.release_memory()


def _is_distributed() -> bool:
    return not torch.distributed.is_available() or torch.distributed.is_initialized()


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Hold Ctrl-C and SIGTERM back, and list them, until the block ends. A third one gets through at once.

    Not the second, since torchrun passes on a Ctrl-C that the terminal has already sent.
    """
    received: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield received
        return

    def hold(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) > 2:
            raise KeyboardInterrupt

    handlers = {number: signal.signal(number, hold) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
