"""What a network is to the trainer and to the agent that plays by it."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from chaoszoo.agents.agent import outcomes
from chaoszoo.envs.game import Game
from chaoszoo.envs.positions import Positions

WIN, MARGIN, AUXILIARY = 0, 1, 2  # the columns of a value; a network may add auxiliary ones from the third on
MASKED = -1e9  # finite, so that a masked action's entropy is 0 and not NaN


class Network(nn.Module, ABC):
    """A policy and values, both for the player to move."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def forward(self, game: Game, observations: NDArray[np.int8], masks: NDArray[np.int8]) -> tuple[Tensor, Tensor]:
        """Log-probabilities [n, actions], and values [n, columns] that lie in about −1…1."""

    def final_targets(self, finished: Positions) -> NDArray[np.float32]:
        """[n, columns]: what the values should have been for player_0. For player_1 they are negated."""
        return outcomes(finished)

    def masked(self, logits: Tensor, masks: NDArray[np.int8]) -> Tensor:
        barred = torch.from_numpy(masks).to(self.device, torch.float32).sub_(1)
        return torch.add(logits.float(), barred, alpha=-MASKED).log_softmax(1)
