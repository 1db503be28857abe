"""Sums along the links of a graph: the one sparse operation that the graph network needs."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from chaoszoo.agents.networks.matrices import add_links
from chaoszoo.envs.kernels.compiling import kernel
from chaoszoo.envs.kernels.intrinsics import Array


def has_kernels(device: torch.device) -> bool:
    """Whether our own kernels can stand in for torch's operations, which are slow on a CPU for rows this short."""
    return device.type == "cpu"


class SparseSum(NamedTuple):
    """A sparse matrix of ones, of `shape`. Calling it gives each target the sum of its sources' rows, in float32."""

    targets: Tensor  # [links] int32
    sources: Tensor
    shape: tuple[int, int]

    @property
    def reverse(self) -> "SparseSum":
        return SparseSum(self.sources, self.targets, self.shape[::-1])

    def __call__(self, rows: Tensor) -> Tensor:
        rows = rows.float()
        if not has_kernels(rows.device):
            sums = rows.new_zeros(self.shape[0], rows.shape[1])
            return sums.index_add_(0, self.targets, rows.index_select(0, self.sources))
        summed: Tensor = _KernelSum.apply(rows, self)  # type: ignore[no-untyped-call]
        return summed


class _KernelSum(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, links: SparseSum) -> Tensor:
        context.links, sums = links, rows.new_zeros(links.shape[0], rows.shape[1])
        _add(sums.numpy(), links.targets.numpy(), rows.detach().contiguous().numpy(), links.sources.numpy())
        return sums

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.links.reverse(gradients[0]), None


@kernel
def _add(sums: Array, targets: Array, rows: Array, sources: Array) -> None:
    add_links(sums, targets, rows, sources, (0, 0))
