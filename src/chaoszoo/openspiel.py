"""Importing this registers each game with OpenSpiel, as `chaoszoo_NAME`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chaoszoo.agents.agent import Agent
from chaoszoo.envs.positions import Actions, Positions, Seeds
from chaoszoo.envs.registry import GAMES

try:
    from chaoszoo.envs.adapters import openspiel
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}. Install chaoszoo with its openspiel extra.", name=error.name) from None

__all__ = ["BotAgent"]

for _name in GAMES:
    openspiel.register(_name)


class BotAgent(Agent):
    """An OpenSpiel bot as one of our agents.

    `make_bot(game, player, rng)` is given OpenSpiel's game, the player to move and a `numpy.random.RandomState`,
    afresh for each move. The state that the bot is asked about has no history.
    """

    def __init__(
        self, make_bot: Callable[[Any, int, Any], Any], name: str = "openspiel", seed: int | None = None
    ) -> None:
        super().__init__(name, seed)
        self._make_bot = make_bot

    def choose(self, positions: Positions, seeds: Seeds) -> Actions:
        game, actions = openspiel.load(positions.game), np.empty(len(positions), np.int64)
        for row, seed in enumerate(seeds.tolist()):
            state = openspiel.OpenSpielState(game, positions[row])
            bot = self._make_bot(game, state.current_player(), np.random.RandomState(np.random.MT19937(seed)))
            actions[row] = openspiel.move_of(bot, state)
        return actions
