"""The network for Noise and Spiral. It plays any board, setup and set of pieces."""

from typing import NamedTuple, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from chaoszoo.agents.agent import outcomes
from chaoszoo.agents.networks.checkpoints import Architecture
from chaoszoo.agents.networks.graph import GraphNetwork, SentGraph, head
from chaoszoo.agents.networks.interface import Inputs
from chaoszoo.agents.networks.sparse_sum import SparseSum
from chaoszoo.agents.noise_and_spiral.graph import FEATURE_COUNTS, KOMI_PLANE, make_graph
from chaoszoo.envs.game import Game
from chaoszoo.envs.noise_and_spiral.game import NoiseAndSpiral
from chaoszoo.envs.noise_and_spiral.layout import SIDES
from chaoszoo.envs.positions import Positions

_KEY = 4  # how many numbers a hex tells its neighbours about a pathway towards it
_HEX_TERMS = 4  # for a piece, the chaos piece, laying the hex, and who will hold it
_CONCEDING = -1e4  # a network never concedes


class _Features(NamedTuple):
    graph: SentGraph
    across: SparseSum  # to each side of each hex from the hex beyond
    terms_of_pieces: Tensor
    komi: Tensor


class NoiseAndSpiralNetwork(GraphNetwork):
    """An orientation's logit is a term for its hex, plus a term for each of its pathways.

    The auxiliary values are who will hold each place, and the margin is their sum.
    """

    feature_counts = FEATURE_COUNTS
    # Constant matrices that pick columns of the hex head's outputs, and add up each side's key.
    _asks: Tensor
    _tells: Tensor
    _terms: Tensor
    _pathways: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.hex_head = head(architecture.width, architecture.hidden, _HEX_TERMS + 2 * _KEY)
        self.board_head = head(architecture.width, architecture.hidden, 3)
        terms, asks, tells = torch.eye(_HEX_TERMS + 2 * _KEY).split([_HEX_TERMS, _KEY, _KEY], 1)
        constants = {
            "_asks": asks.repeat(1, SIDES),
            "_tells": tells.contiguous(),
            "_terms": nn.functional.pad(terms, (SIDES, 0)),
            "_pathways": torch.eye(SIDES, SIDES + _HEX_TERMS).repeat_interleave(_KEY, 0),
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

    def features(self, game: Game, observations: NDArray[np.int8], masks: NDArray[np.int8]) -> _Features:
        sent = self.send_graph(make_graph(game, observations, masks))
        cells, (listeners, beyond, sides) = len(sent.graph.cells), sent.graph.neighbours
        return _Features(
            sent,
            SparseSum(listeners * SIDES + sides, beyond, (cells * SIDES, cells)),
            self.send(_terms_of_pieces(cast(NoiseAndSpiral, game).orientations)),
            self.send(observations[:, 0, 0, KOMI_PLANE] / np.float32(2)),
        )

    def predict(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        game, masks, ((graph, spots), across, terms_of_pieces, komi) = inputs
        hexes, boards = self.pass_messages(graph, self.hex_head)
        passing, luck, certainty = self.board_head(boards).float().unbind(1)
        with torch.autocast(hexes.device.type, enabled=False):
            # As matrix products, since torch is slow at short rows.
            asks = (hexes + 1 / _KEY) @ self._asks
            agreement = across(hexes @ self._tells).view(len(hexes), -1) * asks
            terms = torch.addmm(hexes @ self._terms, agreement, self._pathways)
            by_place = spots(terms).view(len(masks), -1, SIDES + _HEX_TERMS).mT
            placing = (terms_of_pieces @ by_place).flatten(1)
        logits = [placing, passing[:, None], torch.full_like(passing, _CONCEDING)[:, None]]
        if game.settings.setup == "build":
            logits.append(by_place[:, -2])

        holding = by_place[:, -1].tanh()
        margin = (holding.sum(1) + komi) / game.score_scale
        win = torch.tanh(luck + (3 + 3 * certainty) * margin)
        return torch.cat(logits, 1), torch.cat([win[:, None], margin[:, None], holding], 1)

    def final_targets(self, finished: Positions, win_weight: float) -> NDArray[np.float32]:
        held = cast(NoiseAndSpiral, finished.game).holders(finished.states)
        return np.hstack([outcomes(finished), np.where(held < 0, 0, 1 - 2 * held)], dtype=np.float32)


def _terms_of_pieces(orientations: tuple[int, ...]) -> NDArray[np.float32]:
    """[pieces, terms]: which of a hex's terms add up to each orientation's logit, and to the chaos piece's."""
    chosen = np.zeros((len(orientations) + 1, SIDES + _HEX_TERMS), np.float32)
    chosen[:-1, :SIDES] = np.array(orientations)[:, None] >> np.arange(SIDES) & 1
    chosen[:-1, SIDES] = chosen[-1, SIDES + 1] = 1
    return chosen
