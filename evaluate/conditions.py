"""What settles every game of a contest but the players: the rules, the seed and the openings."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chaoszoo.envs import checks
from chaoszoo.envs.errors import InputError
from chaoszoo.envs.game import Game
from chaoszoo.envs.positions import Positions, Seeds

MAX_OPENING = 200

_PREPARATION_SHARE = 4  # an opening takes at most one in this many moves of a stage that prepares the play
_TRIALS = 8


@dataclass(frozen=True)
class Conditions:
    game: Game
    seed: int
    opening: int  # how many random moves are forced at the start of each stage
    first_opening: int  # the same for stage 0, where it is fewer if that stage prepares the play

    @classmethod
    def checked(cls, game: Game, seed: int, opening: int | None) -> "Conditions":
        seed = checks.integer("seed", seed, 0, 2**64 - 1)
        opening = game.default_opening if opening is None else checks.integer("opening", opening, 0, MAX_OPENING)
        conditions = cls(game, seed, opening, _first_opening(game, opening))
        if conditions._opening_ends_games():
            raise InputError(
                f"an opening of {opening} random moves ends most games before the agents can play. Give a shorter one."
            )
        return conditions

    def forced(self, positions: Positions) -> NDArray[np.bool_]:
        """Which of the positions are still in an opening."""
        return positions.ply < np.where(positions.stage == 0, self.first_opening, self.opening)

    def _opening_ends_games(self) -> bool:
        trials, ended = Positions.start(self.game, np.arange(_TRIALS)), 0
        while len(trials := trials[self.forced(trials) & ~trials.finished]):
            trials.play(trials.opening_moves(mix(np.arange(len(trials)), trials.stage, trials.ply)))
            ended += int(trials.finished.sum())
        return 2 * ended > _TRIALS


def mix(*parts: ArrayLike) -> Seeds:
    """Hash whole numbers, or arrays of them, into seeds, so that no game's chance depends on another's."""
    bits = np.zeros(1, np.uint64)
    for part in parts:
        bits = bits + np.asarray(part).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
    return bits


def _first_opening(game: Game, opening: int) -> int:
    """A stage that is no round and leads to another, such as building the board, is mostly left to the agents."""
    trial = Positions.start(game, [0])
    if game.stages_are_rounds or trial.stage[0]:
        return opening
    for length in range(1, _PREPARATION_SHARE * opening):
        trial.play(trial.opening_moves([length]))
        if trial.finished[0]:
            break
        if trial.stage[0]:
            return length // _PREPARATION_SHARE
    return opening
