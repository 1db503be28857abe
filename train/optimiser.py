"""SOAP (Vyas et al., arXiv 2409.11321): Adam, in the eigenbases of each matrix's gradient covariances.

torch has no such optimiser. For matrices as small as ours its extra arithmetic is nearly free.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

_MOMENTUM, _MEMORY = 0.9, 0.99
_STEPS_PER_BASIS = 20
_EPSILON = 1e-8


class Soap:
    """Parameters of one shape are stacked and stepped together. A vector is a matrix of one row."""

    def __init__(self, parameters: Iterable[nn.Parameter], weight_decay: float) -> None:
        self._weight_decay = weight_decay
        self._stacks: dict[str, list[nn.Parameter]] = {}
        for parameter in parameters:
            self._stacks.setdefault("x".join(map(str, torch.atleast_2d(parameter).shape)), []).append(parameter)
        self.state = {"steps": torch.zeros((), dtype=torch.int64)}
        for shape, stack in self._stacks.items():
            zeros = torch.stack([torch.atleast_2d(torch.zeros_like(parameter)) for parameter in stack])
            self.state |= {f"{shape}.mean": zeros, f"{shape}.square": zeros.clone()}
            for side, size in (("left", zeros.shape[1]), ("right", zeros.shape[2])):
                basis = torch.eye(size, device=zeros.device).repeat(len(stack), 1, 1)
                self.state |= {f"{shape}.{side}": basis, f"{shape}.{side}_covariance": torch.zeros_like(basis)}

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        steps = int(self.state["steps"].add_(1))
        size = learning_rate * (1 - _MEMORY**steps) ** 0.5 / (1 - _MOMENTUM**steps)
        for shape, stack in self._stacks.items():
            gradient = torch.stack([torch.atleast_2d(parameter.grad) for parameter in stack])
            mean, square, left, right, left_covariance, right_covariance = (
                self.state[f"{shape}.{part}"]
                for part in ("mean", "square", "left", "right", "left_covariance", "right_covariance")
            )
            left_covariance.baddbmm_(gradient, gradient.mT, beta=_MEMORY)
            right_covariance.baddbmm_(gradient.mT, gradient, beta=_MEMORY)
            if steps % _STEPS_PER_BASIS == 0 or steps in (2, 5, 10):
                # The squares are carried into the new bases as if their entries were independent.
                square.copy_(
                    _turn(left, left_covariance).mT.square() @ square @ _turn(right, right_covariance).square()
                )
            mean.lerp_(gradient, 1 - _MOMENTUM)
            square.lerp_((left.mT @ gradient @ right).square_(), 1 - _MEMORY)
            update = left @ ((left.mT @ mean @ right) / (square.sqrt() + _EPSILON)) @ right.mT
            for parameter, change in zip(stack, update, strict=True):
                parameter.mul_(1 - learning_rate * self._weight_decay).sub_(change.view_as(parameter), alpha=size)


def _turn(basis: Tensor, covariance: Tensor) -> Tensor:
    """Make `basis` the covariance's eigenvectors, and give them in terms of the old ones."""
    scale = covariance.diagonal(dim1=1, dim2=2).amax(1)[:, None, None] + 1e-30
    # Dead units leave rows of zeros, on which the decomposition may fail to converge.
    spread = torch.diag(torch.linspace(1e-7, 2e-7, basis.shape[1], device=basis.device))
    vectors: Tensor = torch.linalg.eigh(covariance / scale + spread).eigenvectors
    change = basis.mT @ vectors
    basis.copy_(vectors)
    return change
