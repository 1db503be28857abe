"""The Gymnasium vector adapter. It gives what a `SyncVectorEnv` of the single adapter would, step by step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from chaoszoo import checks
from chaoszoo.envs.adapters.aec import opening_moves
from chaoszoo.envs.adapters.opponent_batch import OpponentBatch
from chaoszoo.envs.adapters.opponents import NOT_READY, OpponentSettings
from chaoszoo.envs.adapters.rendering import RENDER_FPS
from chaoszoo.envs.adapters.spaces import observation_box
from chaoszoo.envs.positions import Positions, Rows, checked_actions
from chaoszoo.errors import InputError

MAX_GAMES = 65_536
MAX_BYTES = 2**30  # of one step's observations and masks
RENDER_MODES = ("ansi", "rgb_array")

Observations = NDArray[np.int8]
Flags = NDArray[np.bool_]
Infos = dict[str, Any]


class SingleSeatVectorEnv(VectorEnv[Observations, Any, Any]):
    """Many games, whose opponent is asked once for all its moves of a turn."""

    def __init__(
        self,
        settings: OpponentSettings,
        num_envs: int,
        autoreset_mode: AutoresetMode | str,
        render_mode: str | None = None,
    ) -> None:
        self.game = game = settings.game
        bytes_each = int(np.prod(game.observation_shape)) + game.num_actions
        self.num_envs = checks.integer("num_envs", num_envs, 1, min(MAX_GAMES, MAX_BYTES // bytes_each))
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self.render_mode = None if render_mode is None else checks.choice("render_mode", render_mode, RENDER_MODES)
        self.metadata = {
            "autoreset_mode": self.autoreset_mode,
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
        }
        self.single_observation_space = observation_box(game)
        self.single_action_space = spaces.Discrete(game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._batch = OpponentBatch(settings, self.num_envs)
        self._all = np.arange(self.num_envs)
        self._ready = False  # also after an opponent has raised, and left some games half played

    def set_opponent(self, opponent: Any) -> None:
        """Meet another opponent in every game that starts from now on."""
        self._batch.settings.set_opponent(opponent)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """Game i gets the seed `seed + i`. The options are `moves`, and Gymnasium's `reset_mask`."""
        seeds, others = self._checked_seeds(seed), dict(options or {})
        slots = self._checked_slots(others.pop("reset_mask")) if "reset_mask" in others else self._all
        super().reset(seed=seeds[0])
        self._ready = False
        self._batch.streams.seed(slots, seeds)
        self._batch.start(slots, opening_moves(others) if others else None)
        self._ready = True
        return self._batch.observe(self._all)[0], self._observe(slots)[1]

    def step(self, actions: ArrayLike) -> tuple[Observations, NDArray[np.float64], Flags, Flags, Infos]:
        batch, over = self._batch, self._started().finished
        if self.autoreset_mode == AutoresetMode.DISABLED and over.any():
            raise InputError("some games are over. Call reset(options={'reset_mask': terminated}).")
        playing = self._all[~over]
        moves = checked_actions(actions, self.num_envs)[playing]
        for outside in moves[(moves < 0) | (moves >= self.game.num_actions)][:1]:
            self.game.checked_action(int(outside))

        self._ready = False
        rewards = batch.play(playing, moves)
        ended, finals = batch.games.finished & ~over, {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and ended.any():
            finals, over = self._finals(ended), ended
        if over.any():
            batch.start(self._all[over])
        self._ready = True
        observations, infos = self._observe(self._all)
        return observations, rewards, ended, np.zeros(self.num_envs, np.bool_), infos | finals

    def action_masks(self) -> Flags:
        """[games, actions]: which actions are legal."""
        return self._started().observe()[1].view(np.bool_)

    def positions(self) -> Positions:
        """A copy of the games, for an agent to choose moves in."""
        return self._started()[:]

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        states = self._started().states[:, None]
        if self.render_mode == "ansi":
            return tuple(map(self.game.to_text, states))
        return tuple(np.array(self.game.to_picture(state)) for state in states)

    def _started(self) -> Positions:
        if not self._ready:
            raise InputError(NOT_READY)
        return self._batch.games

    def _observe(self, slots: Rows) -> tuple[Observations, Infos]:
        """Some slots' observations, and infos in Gymnasium's form: `_key` says which slots have a `key`."""
        observations, masks = self._batch.observe(slots)
        present = np.zeros(self.num_envs, np.bool_)
        present[slots] = True
        if not present.all():
            masks, own = np.zeros((self.num_envs, self.game.num_actions), np.int8), masks
            masks[slots] = own
        infos = {"action_mask": masks, "seat": self._batch.seats * present, "outcome": self._batch.outcomes() * present}
        return observations, infos | {f"_{key}": present.copy() for key in infos}

    def _finals(self, ended: Flags) -> Infos:
        slots, kept = self._all[ended], np.full(self.num_envs, None, object)
        observations, infos = self._observe(slots)
        for slot, observation in zip(slots, observations, strict=True):
            kept[slot] = observation
        return {"final_obs": kept, "_final_obs": ended.copy(), "final_info": infos, "_final_info": ended.copy()}

    def _checked_seeds(self, seed: Any) -> list[int | None]:
        if isinstance(seed, list | tuple | np.ndarray):
            if np.shape(seed) != (self.num_envs,):
                raise InputError(f"give one seed, or a list of {self.num_envs}, not {checks.quoted(seed)}.")
            return [checks.seed(each) for each in seed]
        first = checks.seed(seed)
        return [None if first is None else first + slot for slot in range(self.num_envs)]

    def _checked_slots(self, reset_mask: Any) -> Rows:
        self._started()
        mask = np.asarray(reset_mask)
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs} booleans, not {checks.quoted(reset_mask)}.")
        return np.flatnonzero(mask)


def _checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    modes = {each.value.lower(): each for each in AutoresetMode}
    return modes[checks.choice("autoreset_mode", str(mode).replace("_", ""), modes)]
