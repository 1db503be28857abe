"""The network for Noise and Spiral. It plays any board, setup and set of pieces."""

from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chaoszoo.agents.agent import outcomes
from chaoszoo.agents.networks.checkpoints import Architecture
from chaoszoo.agents.networks.graph import GraphNetwork, head
from chaoszoo.agents.networks.graph_building import NEIGHBOURS
from chaoszoo.agents.networks.sparse_sum import SparseSum
from chaoszoo.agents.noise_and_spiral.graph import FEATURE_COUNTS, KOMI_PLANE, make_graph
from chaoszoo.envs.game import Game
from chaoszoo.envs.noise_and_spiral.game import NoiseAndSpiral
from chaoszoo.envs.noise_and_spiral.layout import SIDES
from chaoszoo.envs.positions import Positions

_KEY = 4  # how many numbers a hex tells its neighbours about a pathway towards it
_HEX_TERMS = 4  # for a piece, the chaos piece, laying the hex, and who will hold it
_CONCEDING = -1e4  # a network never concedes


class NoiseAndSpiralNetwork(GraphNetwork):
    """An orientation's logit is a term for its hex, plus a term for each of its pathways.

    The auxiliary values are who will hold each place, and the margin is their sum.
    """

    feature_counts = FEATURE_COUNTS
    sides = SIDES

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.hex_head = head(architecture.width, architecture.hidden, _HEX_TERMS + 2 * _KEY)
        self.board_head = head(architecture.width, architecture.hidden, 3)

    def forward(self, game: Game, observations: NDArray[np.int8], masks: NDArray[np.int8]) -> tuple[Tensor, Tensor]:
        game, count = cast(NoiseAndSpiral, game), len(masks)
        graph = make_graph(game, observations, masks)
        features = self.pass_messages(graph)
        terms, asks, tells = self.hex_head(features.cells).float().split([_HEX_TERMS, _KEY, _KEY], 1)
        cells = len(terms)
        sides, beyond = graph.neighbours[:, : graph.counts[NEIGHBOURS]]
        # Side by side, and then as matrix products: torch is slow at short rows.
        across = SparseSum(sides % SIDES * cells + sides // SIDES, beyond, (SIDES * cells, cells), self.device)
        agreement = across(tells).view(SIDES, cells, _KEY) * (asks + 1 / _KEY).contiguous()
        pathways = (agreement @ agreement.new_ones(_KEY)).T
        by_place = features.spots(torch.cat([pathways, terms], 1)).view(count, -1, SIDES + _HEX_TERMS).mT
        passing, luck, certainty = self.board_head(features.boards).float().unbind(1)

        with torch.autocast(self.device.type, enabled=False):
            placing = (_terms_of_pieces(game.orientations).to(self.device) @ by_place).flatten(1)
        logits = [placing, passing[:, None], torch.full_like(passing, _CONCEDING)[:, None]]
        if game.settings.setup == "build":
            logits.append(by_place[:, -2])

        holding = by_place[:, -1].tanh()
        komi = torch.from_numpy(observations[:, 0, 0, KOMI_PLANE]).to(self.device) / 2
        margin = (holding.sum(1) + komi) / game.score_scale
        win = torch.tanh(luck + (3 + 3 * certainty) * margin)
        return self.masked(torch.cat(logits, 1), masks), torch.cat([win[:, None], margin[:, None], holding], 1)

    def final_targets(self, finished: Positions) -> NDArray[np.float32]:
        held = cast(NoiseAndSpiral, finished.game).holders(finished.states)
        return np.hstack([outcomes(finished), np.where(held < 0, 0, 1 - 2 * held)], dtype=np.float32)


def _terms_of_pieces(orientations: tuple[int, ...]) -> Tensor:
    """[pieces, terms]: which of a hex's terms add up to each orientation's logit, and to the chaos piece's."""
    chosen = np.zeros((len(orientations) + 1, SIDES + _HEX_TERMS), np.float32)
    chosen[:-1, :SIDES] = np.array(orientations)[:, None] >> np.arange(SIDES) & 1
    chosen[:-1, SIDES] = chosen[-1, SIDES + 1] = 1
    return torch.from_numpy(chosen)
