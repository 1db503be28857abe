"""The processes that train together, on torch.distributed. Alone, each of these operations does nothing."""

import itertools
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from chaoszoo.errors import InputError, TrainingError
from chaoszoo.train.config import Config

T = TypeVar("T")

_INTERFACE = "GLOO_SOCKET_IFNAME"  # our own ranks listen on loopback alone
_c10d: Any = dist  # its stubs leave out some public names
_joins = itertools.count()


class LostRankError(TrainingError):
    """Another rank has stopped."""


@dataclass(frozen=True)
class Ranks:
    device: torch.device
    rank: int = 0
    count: int = 1
    on_this_host: int = 1
    rendezvous: str | None = None  # the file through which our own ranks meet; torchrun's find each other

    @classmethod
    def from_environment(cls, device: str) -> "Ranks":
        """This process alone, or as torchrun started it."""
        count = int(os.environ.get("WORLD_SIZE", 1))
        if count == 1:
            return cls(pick_device(device, int(os.environ.get("LOCAL_RANK", 0)), 1))
        here = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        return cls(
            pick_device(device, int(os.environ.get("LOCAL_RANK", 0)), here), int(os.environ["RANK"]), count, here
        )

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def all_games(self, config: Config, games: int) -> int:
        """In a recipe of version 1, `games` is for each process that torchrun starts."""
        return games * self.count if config.version == 1 and not self.rendezvous else games

    def share_of(self, games: int) -> range:
        return range(games * self.rank // self.count, games * (self.rank + 1) // self.count)

    @contextmanager
    def joined(self) -> Iterator[None]:
        if self.count == 1 or dist.is_initialized():
            yield
            return
        hook, interface = sys.excepthook, os.environ.get(_INTERFACE)
        try:
            if self.rendezvous:
                os.environ[_INTERFACE] = "lo0" if sys.platform == "darwin" else "lo"
            if self.device.type == "cuda":
                torch.cuda.set_device(self.device)
            with _together():
                backend = "nccl" if self.device.type == "cuda" else "gloo"
                store = next(_c10d.rendezvous(self.rendezvous or "env://", self.rank, self.count))[0]
                if not self.rendezvous:  # torchrun's store keeps the addresses of earlier runs and restarts
                    store = _c10d.PrefixStore(f"{os.environ.get('TORCHELASTIC_RESTART_COUNT')}/{next(_joins)}", store)
                dist.init_process_group(backend, store=store, rank=self.rank, world_size=self.count)
        finally:
            sys.excepthook = hook
            os.environ.pop(_INTERFACE, None)
            os.environ.update({} if interface is None else {_INTERFACE: interface})
        try:
            yield
        finally:
            dist.destroy_process_group()

    def average(self, tensor: Tensor) -> None:
        """In place."""
        if self.count > 1:
            with _together():
                dist.all_reduce(tensor.div_(self.count))

    def copy_leaders(self, tensors: Sequence[Tensor]) -> None:
        """Give every rank the first rank's, in one message."""
        if self.count > 1 and tensors:
            flat = torch.cat([tensor.flatten().double() for tensor in tensors])
            with _together():
                dist.broadcast(flat, 0)
            for tensor, part in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(part.view(tensor.shape))

    def barrier(self) -> None:
        """Wait for every rank."""
        self.greatest(0)

    def greatest(self, *numbers: float) -> list[float]:
        if self.count == 1:
            return list(numbers)
        greatest = torch.tensor(numbers, dtype=torch.float64, device=self.device)
        with _together():
            dist.all_reduce(greatest, dist.ReduceOp.MAX)
        return greatest.tolist()

    def gather(self, mine: T) -> list[T]:
        """Every rank's, in order."""
        everyones = [mine] * self.count
        if self.count > 1:
            with _together():
                dist.all_gather_object(everyones, mine)
        return everyones


def pick_device(wanted: str, number: int, ranks_here: int) -> torch.device:
    """The device of one of a host's ranks."""
    if wanted == "cuda" and not torch.cuda.is_available():
        raise InputError("torch finds no CUDA device. Install a CUDA build of torch, or use --device cpu.")
    if wanted == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    if ranks_here > torch.cuda.device_count():
        raise InputError("this host has more ranks than GPUs. Lower --ranks or --nproc-per-node, or use --device cpu.")
    return torch.device("cuda", number)


@contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).splitlines()[0]
        raise LostRankError(f"lost touch with another rank ({cause}). Start them all again with --resume.") from None
