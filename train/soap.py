"""SOAP (Vyas et al., arXiv 2409.11321): Adam, in the eigenbases of each matrix's gradient covariances.

torch has no such optimiser. For matrices as small as ours its extra arithmetic is nearly free.
"""

from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import Optimizer, ParamsT

_STEPS_PER_BASIS = 20
_MAX_BASIS = 1024  # a longer side keeps its own axes, since its eigenvectors would take too long to find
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
        shape = _shape(stack[0])
        gradient = torch.stack(
            [each.new_zeros(shape) if each.grad is None else each.grad.reshape(shape) for each in stack]
        )
        state = self.state[stack[0]]
        if not state:
            state.update(_first_state(gradient))
        steps = int(state["step"].add_(1))
        mean, square = state["mean"], state["square"]
        for side, rows in (("left", gradient), ("right", gradient.mT)):
            if side not in state:
                continue
            state[f"{side}_covariance"].baddbmm_(rows, rows.mT, beta=beta2)
            if steps % _STEPS_PER_BASIS == 0 or steps in (2, 5, 10):
                # The squares are carried into the new basis as if their entries were independent.
                turn = _turn(state[side], state[f"{side}_covariance"]).square()
                square.copy_(turn.mT @ square if side == "left" else square @ turn)
        left, right = state.get("left"), state.get("right")
        mean.lerp_(gradient, 1 - beta1)
        square.lerp_(_rotated(gradient, left, right).square(), 1 - beta2)
        scaled = _rotated(mean, left, right) / square.sqrt().add_(_EPSILON)
        update = _rotated(scaled, *(None if basis is None else basis.mT for basis in (left, right)))
        size = rate * (1 - beta2**steps) ** 0.5 / (1 - beta1**steps)
        stepped = [(each, change) for each, change in zip(stack, update.unbind(), strict=True) if each.grad is not None]
        if stepped:
            parameters = [each for each, _ in stepped]
            torch._foreach_mul_(parameters, 1 - rate * decay)
            torch._foreach_sub_(parameters, [change.view_as(each) for each, change in stepped], alpha=size)


def _rotated(matrices: Tensor, left: Tensor | None, right: Tensor | None) -> Tensor:
    matrices = matrices if left is None else torch.bmm(left.mT, matrices)
    return matrices if right is None else torch.bmm(matrices, right)


def stacks(parameters: list[Tensor]) -> dict[tuple[int, int], list[Tensor]]:
    """The parameters by their shapes as matrices."""
    found: dict[tuple[int, int], list[Tensor]] = {}
    for parameter in parameters:
        found.setdefault(_shape(parameter), []).append(parameter)
    return found


def _shape(tensor: Tensor) -> tuple[int, int]:
    """A vector is one row, and a convolution has a row for each output channel."""
    rows = tensor.shape[0] if tensor.dim() > 1 else 1
    return rows, tensor.numel() // max(rows, 1)


def _first_state(gradient: Tensor) -> dict[str, Tensor]:
    state = {"step": torch.zeros((), dtype=torch.int64)}
    state |= {"mean": torch.zeros_like(gradient), "square": torch.zeros_like(gradient)}
    for side, size in (("left", gradient.shape[1]), ("right", gradient.shape[2])):
        if not 1 < size <= _MAX_BASIS:
            continue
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
