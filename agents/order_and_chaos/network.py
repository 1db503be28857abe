"""The network for Order and Chaos. It plays each round for its points, whatever the lead."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from chaoszoo.agents.networks.checkpoints import Architecture
from chaoszoo.agents.networks.graph import GraphNetwork, head
from chaoszoo.agents.order_and_chaos.graph import FEATURE_COUNTS, ORDER_PLANE, make_graph
from chaoszoo.envs.game import Game
from chaoszoo.envs.order_and_chaos.encoding import PLANES

_ROUND_PLANE, _LEAD_PLANE = map([plane.name for plane in PLANES].index, ("second_round", "my_lead"))
_POINTS = 10  # what an output of 1 stands for


class OrderAndChaosNetwork(GraphNetwork):
    feature_counts = FEATURE_COUNTS
    sides = 1

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.move_head = head(architecture.width, architecture.hidden, 2)
        self.board_head = head(architecture.width, architecture.hidden, 1)
        self.certainty = nn.Parameter(torch.tensor(0.3))  # of a win, for each point ahead

    def forward(self, game: Game, observations: NDArray[np.int8], masks: NDArray[np.int8]) -> tuple[Tensor, Tensor]:
        if game.settings.rounds == 1:
            policy, points = self._play_round(game, observations, masks)
        else:
            # The return round, while it is yet to come, is worth what an empty board is.
            empty = np.zeros_like(observations[:1])
            empty[..., ORDER_PLANE] = 1
            policy, points = self._play_round(
                game, np.concatenate([observations, empty]), np.concatenate([masks, np.ones_like(masks[:1])])
            )
            corner = torch.from_numpy(observations[:, 0, 0]).to(self.device, torch.float32)
            order_next = (1 - corner[:, _ROUND_PLANE]) * (1 - 2 * corner[:, ORDER_PLANE])
            policy, points = policy[:-1], points[:-1] + corner[:, _LEAD_PLANE] + order_next * points[-1]
        return policy, torch.stack([torch.tanh(self.certainty * points.detach()), points / game.score_scale], 1)

    def _play_round(self, game: Game, observations: NDArray[np.int8], masks: NDArray[np.int8]) -> tuple[Tensor, Tensor]:
        """The policy, and the points by which the mover should win this round."""
        features = self.pass_messages(make_graph(observations, game.settings.six_wins))
        logits, worth = features.spots(self.move_head(features.cells).float()).view(len(masks), -1, 2).unbind(2)
        policy = self.masked(logits, masks)
        # A position is as good as the moves that will be played in it, which pooling alone is slow to learn.
        return policy, _POINTS * (self.board_head(features.boards)[:, 0] + (policy.detach().exp() * worth).sum(1))
