"""What every agent is, and what a guide is."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chaoszoo import checks
from chaoszoo.agents.without_history import without_history
from chaoszoo.envs.game import Game, Move
from chaoszoo.envs.position import Position
from chaoszoo.envs.positions import Actions, Positions, Seeds, checked_positions, draw_seeds
from chaoszoo.errors import InputError

Choice = Actions | tuple[Actions, Mapping[str, Any]]  # actions, perhaps with extras: arrays with a row for each

MAX_BATCH_SIZE = 100_000


class UnreadableMoveError(InputError):
    """An agent's answer is no action of the game, legal or not."""


class Agent:
    """A player, which chooses a move for whoever is to move, in either seat.

    To write your own, subclass this and override `choose`, for a batch of positions, or `move`, for one game at a time.
    Take all randomness from the seeds that they are given, so that matches repeat and batching never changes a game. To
    ask an agent for a move, call `act` or `act_batch`.

    Args:
        name: The agent's name in results and records.
        seed: Seeds the agent's own random generator, from which `act` and `act_batch` draw a seed for each move.

    Attributes:
        game: The `Game` that the agent was made for, or None. Matches play it unless they are given another.
        tournament_key: Set this to some text to let a saved tournament reuse the agent's games. Change it whenever the
            agent's play changes. Two players may not share one.
        batch_size: The most positions that `choose` is given at once, up to 100,000. With None, a match gives it about
            100. A slow agent should set a small number, so that its games are spread over the workers.
    """

    game: Game | None = None
    tournament_key: str | None = None
    batch_size: int | None = None

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name = name
        self._rng = np.random.default_rng(checks.seed(seed))

    @property
    def moves_singly(self) -> bool:
        """Whether the agent's class overrides `move` in place of `choose`."""
        for kind in type(self).__mro__:
            if kind is not Agent and ("choose" in vars(kind) or "move" in vars(kind)):
                return "choose" not in vars(kind)
        raise InputError(f"{type(self).__name__} has no way to play. Write its method move, or choose.")

    def act(self, env: Any, seed: int | None = None) -> int:
        """Choose a move in one unfinished game, without playing it.

        Args:
            env: A chaoszoo environment or a `Position`. It stays as it was.
            seed: Decides any chance in the move. By default it is drawn from the agent's own generator.

        Returns:
            An action for whoever is to move.
        """
        position = env if isinstance(env, Position) else getattr(getattr(env, "unwrapped", None), "position", None)
        if not isinstance(position, Position):
            raise InputError(f"an agent acts in a chaoszoo environment or a Position, not {checks.quoted(env)}.")
        positions = position.as_positions()
        seeds = self._seeds_for(positions, None if seed is None else [seed])
        if self.moves_singly:
            return self._moved(position.copy(), seeds[0])
        return int(split_choice(self.choose(positions, seeds))[0][0])

    def act_batch(self, positions: Positions, seeds: ArrayLike | None = None) -> Actions:
        """Choose a move in each of a batch of positions, without playing them.

        Args:
            positions: n unfinished positions.
            seeds: A seed for each position, [n]. By default they are drawn from the agent's own generator.

        Returns:
            The actions, [n].
        """
        return split_choice(self._choice(positions, seeds))[0]

    def act_with_extras(
        self, positions: Positions, seeds: ArrayLike | None = None
    ) -> tuple[Actions, dict[str, NDArray[Any]]]:
        """Choose moves as `act_batch` does, and also give the arrays that `choose` gave with them.

        Args:
            positions: n unfinished positions.
            seeds: As for `act_batch`.

        Returns:
            The actions [n], and a dictionary of NumPy arrays [n, ...], which may be empty. The arrays are copies.
        """
        actions, extras = split_choice(self._choice(positions, seeds))
        arrays = {name: as_array(extra).copy() for name, extra in extras.items()}
        for name, array in arrays.items():
            if not isinstance(name, str) or array.dtype.kind not in "biuf" or array.shape[:1] != (len(positions),):
                raise InputError(
                    f"{self.name} gave {checks.quoted(extras[name])} as its extra {checks.quoted(name)}. Extras are "
                    f"named by text, and are arrays of numbers with a row for each of the {len(positions)} positions."
                )
        return actions, arrays

    def _seeds_for(self, positions: Positions, seeds: ArrayLike | None) -> Seeds:
        self.check(positions.game)
        return positions.seeds_to_move(draw_seeds(self._rng, len(positions)) if seeds is None else seeds)

    def _choice(self, positions: Positions, seeds: ArrayLike | None) -> Choice:
        positions = checked_positions(positions)
        checked, count = self._seeds_for(positions, seeds), len(positions)
        if self.moves_singly or not count:
            singles = (without_history(positions[row], self.name) for row in range(count))
            return np.array(list(map(self._moved, singles, checked)), np.int64)
        if count <= (size := batch_size_of(self) or count):
            return self.choose(positions, checked)
        parts = [slice(first, first + size) for first in range(0, count, size)]
        actions, extras = zip(*(split_choice(self.choose(positions[at], checked[at])) for at in parts), strict=True)
        return _joined(actions), {name: _joined(each[name] for each in extras) for name in extras[0]}

    def _moved(self, position: Position, seed: np.uint64) -> int:
        game = position.game
        answer = self.move(position, int(seed))
        try:
            return game.action(answer)
        except InputError as error:
            raise UnreadableMoveError(f"the agent {self.name} gave no usable move: {error}") from None

    def check(self, game: Game) -> None:
        """Raise an `InputError` if the agent can't play a game. By default every game is accepted.

        Args:
            game: The game, with its options.
        """

    def before_move(self, game: Game, move_seconds: float | None) -> None:
        """Do any work that shouldn't count as thinking, such as loading a model. By default it does nothing.

        Matches call this before they ask for moves, off the clock.

        Args:
            game: The game that is being played.
            move_seconds: The time limit for a move, or None.
        """

    def choose(self, positions: Positions, seeds: Seeds) -> Choice:
        """Override this to play a batch of positions. Callers use `act_batch`.

        Args:
            positions: n unfinished positions, where n is at least 1. Leave them as they are.
            seeds: A seed for each position, uint64 [n].

        Returns:
            The actions [n], or `(actions, extras)`. The extras are a dictionary of arrays or tensors [n, ...] by name,
            which `act_with_extras` passes on.
        """
        raise NotImplementedError(f"{self.name} has no choose of its own. Call act_batch.")

    def move(self, position: Position, seed: int) -> Move:
        """Override this in place of `choose` to play one game at a time. Callers use `act`.

        Args:
            position: The agent's own copy of an unfinished game. In training, in the vector environment and in
                `act_batch`, it has no history or seed, and reading its moves raises an `InputError`.
            seed: Decides any chance in the move.

        Returns:
            An action, or a move in the game's notation, such as "Xc3".
        """
        return int(split_choice(self.choose(position.as_positions(), np.array([seed], np.uint64)))[0][0])

    def __repr__(self) -> str:
        return f"<agent {self.name}>"


@runtime_checkable
class Guide(Protocol):
    """The protocol of a search's guide: any object with an `assess` method, such as a `NetworkAgent`."""

    def assess(self, positions: Positions) -> tuple[NDArray[np.floating[Any]], NDArray[np.floating[Any]]]:
        """Give a policy and a value for each position.

        Args:
            positions: n unfinished positions.

        Returns:
            Each action's probability [n, actions], and the value [n] for the player to move, from −1 to 1. The value is
            of the whole game, with the points already scored. It is 0.5 × expected result + 0.5 × expected margin /
            `score_scale`, where the result is +1, 0 or −1, and the margin is the final lead in points.
        """


def batch_size_of(agent: Agent) -> int | None:
    size = agent.batch_size
    return None if size is None else checks.integer(f"the batch_size of {agent.name}", size, 1, MAX_BATCH_SIZE)


def _joined(parts: Iterable[Any]) -> NDArray[Any]:
    return np.concatenate([np.atleast_1d(as_array(part)) for part in parts])


def split_choice(choice: Any) -> tuple[Actions, Mapping[str, Any]]:
    """Give the actions and the extras of what an agent or a policy chose."""
    has_extras = isinstance(choice, tuple) and len(choice) == 2 and isinstance(choice[1], Mapping)
    return (choice[0], choice[1]) if has_extras else (choice, {})


def as_array(given: Any) -> NDArray[Any]:
    """Do as `checks.array` does, for a torch tensor too, on any device."""
    if hasattr(given, "detach"):
        given = given.detach().cpu()
        given = (
            given.float() if given.is_floating_point() and given.element_size() < 4 else given
        )  # NumPy has no bfloat16
    return checks.array(given)


def outcomes(finished: Positions) -> NDArray[np.float32]:
    """Give [n, 2]: the win, as +1, 0 or −1, and the margin, on the scale of the "score" reward, for player_0."""
    scores, winner = finished.scores(), finished.winner
    win = np.where(winner < 0, 0, 1 - 2 * winner)
    margin = (scores[:, 0] - scores[:, 1]) / finished.game.score_scale
    # Whoever concedes or forfeits keeps no lead.
    return np.stack([win, np.where(win * margin < 0, 0, margin)], axis=1).astype(np.float32)
