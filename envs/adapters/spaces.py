"""The Gymnasium spaces of a game."""

import numpy as np
from gymnasium import spaces

from chaoszoo.envs.game import Game


def observation_box(game: Game) -> spaces.Box:
    low = np.full(game.observation_shape, [plane.low for plane in game.planes], np.int8)
    high = np.full(game.observation_shape, [plane.high for plane in game.planes], np.int8)
    return spaces.Box(low, high, dtype=np.int8)


def mask_box(game: Game) -> spaces.Box:
    return spaces.Box(0, 1, (game.num_actions,), np.int8)
