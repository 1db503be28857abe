"""SOAP (Vyas et al., arXiv 2409.11321): Adam, in the eigenbases of each matrix's gradient covariances.

torch has no such optimiser. For matrices as small as ours its extra arithmetic is nearly free.
"""

from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import Optimizer, ParamsT

_STEPS_PER_BASIS = 20
_EPSILON = 1e-8


class Soap(Optimizer):
    """Parameters of one shape are stacked and stepped together, and the first of them holds the stack's state."""

    def __init__(
        self, params: ParamsT, lr: float = 0.003, betas: tuple[float, float] = (0.9, 0.99), weight_decay: float = 0.0
    ) -> None:
        super().__init__(params, {"lr": lr, "betas": betas, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            for stack in stacks(group["params"]).values():
                self._step_stack(stack, group)
        return loss

    def _step_stack(self, stack: list[Tensor], group: dict[str, Any]) -> None:
        rate, (beta1, beta2), decay = group["lr"], group["betas"], group["weight_decay"]
        gradient = torch.stack([_matrix(torch.zeros_like(each) if each.grad is None else each.grad) for each in stack])
        state = self.state[stack[0]]
        if not state:
            state.update(_first_state(gradient))
        steps = int(state["step"].add_(1))
        mean, square, left, right = (state[part] for part in ("mean", "square", "left", "right"))
        state["left_covariance"].baddbmm_(gradient, gradient.mT, beta=beta2)
        state["right_covariance"].baddbmm_(gradient.mT, gradient, beta=beta2)
        if steps % _STEPS_PER_BASIS == 0 or steps in (2, 5, 10):
            # The squares are carried into the new bases as if their entries were independent.
            turns = _turn(left, state["left_covariance"]), _turn(right, state["right_covariance"])
            square.copy_(turns[0].mT.square() @ square @ turns[1].square())
        mean.lerp_(gradient, 1 - beta1)
        square.lerp_((left.mT @ gradient @ right).square_(), 1 - beta2)
        update = left @ ((left.mT @ mean @ right) / (square.sqrt() + _EPSILON)) @ right.mT
        size = rate * (1 - beta2**steps) ** 0.5 / (1 - beta1**steps)
        for parameter, change in zip(stack, update, strict=True):
            if parameter.grad is not None:
                parameter.mul_(1 - rate * decay).sub_(change.view(parameter.shape), alpha=size)


def stacks(parameters: list[Tensor]) -> dict[tuple[int, ...], list[Tensor]]:
    """The parameters by their shapes as matrices."""
    found: dict[tuple[int, ...], list[Tensor]] = {}
    for parameter in parameters:
        found.setdefault(tuple(_matrix(parameter).shape), []).append(parameter)
    return found


def _matrix(tensor: Tensor) -> Tensor:
    """A vector is one row, and a convolution has a row for each output channel."""
    return tensor.flatten(1) if tensor.dim() > 1 else tensor.reshape(1, -1)


def _first_state(gradient: Tensor) -> dict[str, Tensor]:
    state = {"step": torch.zeros((), dtype=torch.int64)}
    state |= {"mean": torch.zeros_like(gradient), "square": torch.zeros_like(gradient)}
    for side, size in (("left", gradient.shape[1]), ("right", gradient.shape[2])):
        basis = torch.eye(size, dtype=gradient.dtype, device=gradient.device).repeat(len(gradient), 1, 1)
        state |= {side: basis, f"{side}_covariance": torch.zeros_like(basis)}
    return state


def _turn(basis: Tensor, covariance: Tensor) -> Tensor:
    """Make `basis` the covariance's eigenvectors, and give them in terms of the old ones."""
    scale = covariance.diagonal(dim1=1, dim2=2).amax(1)[:, None, None] + 1e-30
    # Dead units leave rows of zeros, on which the decomposition may fail to converge.
    spread = torch.diag(torch.linspace(1e-7, 2e-7, basis.shape[1], device=basis.device))
    vectors: Tensor = torch.linalg.eigh(covariance / scale + spread).eigenvectors
    change = basis.mT @ vectors
    basis.copy_(vectors)
    return change
