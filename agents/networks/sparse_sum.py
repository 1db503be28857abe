"""Sums along the links of a graph: the one sparse operation that the networks need."""

import functools
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chaoszoo.envs.kernels.compiling import kernel
from chaoszoo.envs.kernels.intrinsics import Array

Nodes = NDArray[np.int32]


class SparseSum:
    """A sparse matrix of ones, of `shape`. Calling it gives each target the sum of its sources' rows."""

    def __init__(self, targets: Nodes, sources: Nodes, shape: tuple[int, int], device: torch.device) -> None:
        self._given = targets, sources, shape, device
        starts, ordered = np.zeros(shape[0] + 1, np.int32), np.empty(len(sources), np.int32)
        _sort_by_target(targets, sources, starts, ordered)
        self.starts, self.sources = torch.from_numpy(starts).to(device), torch.from_numpy(ordered).to(device)

    @functools.cached_property
    def reverse(self) -> "SparseSum":
        targets, sources, shape, device = self._given
        return SparseSum(sources, targets, shape[::-1], device)

    def __call__(self, rows: Tensor, reverse: bool = False) -> Tensor:
        summed: Tensor = _Sum.apply(rows, self, reverse)  # type: ignore[no-untyped-call]
        return summed

    def add_up(self, rows: Tensor, reverse: bool) -> Tensor:
        links = self.reverse if reverse else self
        return torch.nn.functional.embedding_bag(
            links.sources, rows.detach().contiguous(), links.starts, mode="sum", include_last_offset=True
        )


class _Sum(torch.autograd.Function):
    """The gradient of a sum is the sum along the reversed links, which is far quicker than torch's scatter."""

    @staticmethod
    def forward(context: Any, rows: Tensor, links: SparseSum, reverse: bool) -> Tensor:
        context.links, context.reverse = links, reverse
        return links.add_up(rows, reverse)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.links.add_up(gradients[0], not context.reverse), None, None


@kernel
def _sort_by_target(targets: Array, sources: Array, starts: Array, ordered: Array) -> None:
    for link in range(len(targets)):
        starts[np.uint32(targets[link])] += 1
    for target in range(1, len(starts)):
        starts[target] += starts[target - 1]
    for link in range(len(targets) - 1, -1, -1):
        slot = np.uint32(targets[link])  # unsigned, to spare the check for a negative index
        starts[slot] -= 1
        ordered[np.uint32(starts[slot])] = sources[link]
