"""Moves that win at once. A policy can grow so sure that a pass is bad that it never tries one which would win."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from chaoszoo.envs.positions import Positions

_TRIED_AT_ONCE = 2048  # keeps the copies in the CPU's cache


def missed_wins(positions: Positions) -> NDArray[np.bool_]:
    """[games, actions]: those that don't win at once, though another does."""
    masks = positions.observe()[1]
    legal, wins = np.argwhere(masks), np.zeros(masks.shape, np.bool_)
    for first in range(0, len(legal), _TRIED_AT_ONCE):
        rows, actions = legal[first : first + _TRIED_AT_ONCE].T
        tried = positions[rows]
        movers = tried.player
        tried.play(actions)
        wins[rows, actions] = tried.winner == movers
    missed: NDArray[np.bool_] = wins.any(1, keepdims=True) & ~wins
    return missed


def finishing_loss(policy: Tensor, missed: Tensor) -> Tensor:
    """Unlike the policy gradient, it is strongest where the winning move is least likely."""
    return -policy.masked_fill(missed, -np.inf).logsumexp(1).mean()
