"""The random player, and the way to each game's own heuristic."""

import functools
from typing import Any

import numpy as np

from chaoszoo.agents.agent import Agent, game_module
from chaoszoo.envs.game import Game
from chaoszoo.envs.positions import Actions, Positions, Seeds


class RandomAgent(Agent):
    """Uniform over the legal actions."""

    def choose(self, positions: Positions, seeds: Seeds) -> Actions:
        return positions.random_moves(seeds)


class HeuristicAgent(Agent):
    def check(self, game: Game) -> None:
        _heuristic(game)

    def choose(self, positions: Positions, seeds: Seeds) -> Actions:
        actions = np.empty(len(positions), np.int64)
        room = np.empty((2, positions.game.state_size), np.uint8)
        _heuristic(positions.game)(positions.game.tables, positions.states, seeds, room, actions)
        return actions


@functools.lru_cache(maxsize=64)
def _heuristic(game: Game) -> Any:
    return game_module(game, "heuristic").choose_all
