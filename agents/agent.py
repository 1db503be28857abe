"""What every agent is."""

import importlib
import importlib.util
from abc import ABC, abstractmethod
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chaoszoo.envs import checks
from chaoszoo.envs.errors import InputError
from chaoszoo.envs.game import Game
from chaoszoo.envs.position import Position
from chaoszoo.envs.positions import Actions, Positions, Seeds, draw_seeds


class Agent(ABC):
    """A player. Its move depends on the position and a seed alone, so batching never changes a game."""

    game: Game | None = None  # what it was made for, if it knows

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name = name
        self._rng = np.random.default_rng(checks.seed(seed))

    def act(self, env: Any) -> int:
        """An action for whoever is to move in an environment or a `Position`, which stays as it was."""
        position = env if isinstance(env, Position) else getattr(getattr(env, "unwrapped", None), "position", None)
        if not isinstance(position, Position):
            raise InputError(f"an agent acts in a chaoszoo environment or a Position, not {checks.quoted(env)}.")
        return int(self.act_batch(position.as_positions())[0])

    def act_batch(self, positions: Positions, seeds: ArrayLike | None = None) -> Actions:
        """An action in each position. Seeds, one for each, are drawn from the agent's own if not given."""
        self.check(positions.game)
        checked = positions.seeds_to_move(draw_seeds(self._rng, len(positions)) if seeds is None else seeds)
        return self.choose(positions, checked) if len(positions) else np.empty(0, np.int64)

    def check(self, game: Game) -> None:  # noqa: B027
        """Raise an `InputError` if this agent can't play a game."""

    @abstractmethod
    def choose(self, positions: Positions, seeds: Seeds) -> Actions:
        """What a subclass writes: an action for each of one or more unfinished positions."""

    def __repr__(self) -> str:
        return f"<agent {self.name}>"


def game_module(game: Game, part: str) -> ModuleType:
    """A part of a game's own agents, such as its `heuristic` or its `network`."""
    package = f"chaoszoo.agents.{game.name}"
    if not importlib.util.find_spec(package) or not importlib.util.find_spec(f"{package}.{part}"):
        raise InputError(f"{game.title} has no {part}.")
    return importlib.import_module(f"{package}.{part}")
