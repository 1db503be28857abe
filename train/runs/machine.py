"""Fitting a run to the process and the machine that it runs in."""

import ctypes
import platform
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from chaoszoo.host import usable_cores

_MOST_USEFUL_THREADS = 4  # the matrices are small; beyond this, use more ranks
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def best_precision(device: torch.device) -> str:
    """bfloat16 where the hardware has it. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.backends.mkldnn.is_available() and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return "bfloat16" if native else "float32"


def best_threads() -> int:
    """torch's own choice already heeds the CPU affinity, OMP_NUM_THREADS and torchrun."""
    return min(torch.get_num_threads(), usable_cores(), _MOST_USEFUL_THREADS)


@contextmanager
def tuned(threads: int) -> Iterator[None]:
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each minibatch gives its memory back to the system, and the next faults it in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**29)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**25)
    users_threads = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # the probabilities of bad moves get that small, and then slow
    try:
        yield
    finally:
        torch.set_num_threads(users_threads)
        torch.set_flush_denormal(False)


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
