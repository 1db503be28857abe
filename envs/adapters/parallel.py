"""PettingZoo's parallel API, over the AEC adapter."""

from collections.abc import Mapping
from typing import Any

from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from chaoszoo import checks
from chaoszoo.envs.adapters.aec import AGENTS, BoardGameEnv
from chaoszoo.envs.adapters.rendering import Frame
from chaoszoo.envs.game import Result
from chaoszoo.envs.position import Position
from chaoszoo.errors import InputError

ByAgent = dict[str, Any]


class ParallelBoardGameEnv(ParallelEnv):  # type: ignore[misc]
    """A step is one move. Both agents observe it and are paid for it, and the waiting agent's action is ignored."""

    def __init__(self, turns: BoardGameEnv) -> None:
        self._turns = turns
        self.game, self.render_mode, self.state_space = turns.game, turns.render_mode, turns.state_space
        self.observation_spaces, self.action_spaces = turns.observation_spaces, turns.action_spaces
        self.metadata = turns.metadata | {"is_parallelizable": True}
        self.possible_agents, self.agents = list(AGENTS), list[str]()

    @property
    def position(self) -> Position:
        """The game in progress. Play on a `.copy()` of it, not on it."""
        return self._turns.position

    def observation_space(self, agent: str) -> spaces.Dict:
        return self._turns.observation_space(agent)

    def action_space(self, agent: str) -> "spaces.Discrete[Any]":
        return self._turns.action_space(agent)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        self._turns.reset(seed, options)
        return self._observe()

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        turns, mover = self._turns, AGENTS[self.position.player]
        if not self.agents:
            raise InputError("the game is over. Call reset().")
        if not isinstance(actions, Mapping) or mover not in actions:
            raise InputError(f"give a dict with an action for {mover}, who is to move, not {checks.quoted(actions)}.")
        turns.step(actions[mover])
        observations, infos = self._observe()
        return observations, dict(turns.rewards), dict(turns.terminations), dict(turns.truncations), infos

    def state(self) -> NDArray[Any]:
        return self._turns.state()

    def result(self) -> Result | None:
        """None until the game ends."""
        return self._turns.result()

    def render(self) -> Frame:
        return self._turns.render()

    def close(self) -> None:
        self._turns.close()

    def _observe(self) -> tuple[ByAgent, ByAgent]:
        self.agents = [] if self.position.finished else list(AGENTS)
        return {agent: self._turns.observe(agent) for agent in AGENTS}, {agent: {} for agent in AGENTS}
