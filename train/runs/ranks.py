"""The processes that train together under torchrun. Alone, each of these operations does nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from chaoszoo.errors import InputError, TrainingError

T = TypeVar("T")


class Ranks:
    def __init__(self, device: str) -> None:
        self.rank, self.count = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        if self.count == 1:
            self.rank = 0
        self.leads = self.rank == 0
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError("torch finds no CUDA device. Install a CUDA build of torch, or use --device cpu.")
        on_gpu = device != "cpu" and torch.cuda.is_available()
        if on_gpu and int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > torch.cuda.device_count():
            raise InputError("this host has more ranks than GPUs. Lower --nproc-per-node, or use --device cpu.")
        self.device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if on_gpu else torch.device("cpu")

    @contextmanager
    def joined(self) -> Iterator[None]:
        if self.count == 1 or dist.is_initialized():
            yield
            return
        if self.device.type == "cuda":
            torch.cuda.set_device(self.device)
        dist.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
        try:
            yield
        finally:
            dist.destroy_process_group()

    def average(self, tensors: Sequence[Tensor]) -> None:
        """In place, and in one message."""
        if self.count > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors]) / self.count
            with _together():
                dist.all_reduce(flat)
            for tensor, mean in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(mean.view_as(tensor))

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


@contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).splitlines()[0]
        raise TrainingError(f"lost touch with another rank ({cause}). Start them all again with --resume.") from None
