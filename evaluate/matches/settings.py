"""What settles every game of a match but the players: the rules, the seed, the starts and the openings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chaoszoo import checks
from chaoszoo.envs.game import Game
from chaoszoo.envs.positions import Positions, Rows, Seeds, mix
from chaoszoo.envs.registry import GAMES, make_game
from chaoszoo.envs.starts import Starts, StartsLike, read_starts
from chaoszoo.errors import InputError
from chaoszoo.evaluate.exact import suite
from chaoszoo.evaluate.matches.players import Player
from chaoszoo.evaluate.reports.text import describe_game

JSON_VERSION = 1
MAX_OPENING = 200
MAX_MOVE_SECONDS = 86_400

_PREPARATION_SHARE = 4  # an opening takes at most one in this many moves of a stage that prepares the play
_TRIALS = 8
_SHUFFLE = 1  # keeps the order of the starts apart from the seeds of the pairs


class Beginnings(NamedTuple):
    """How some games begin, before any opening."""

    pair_seeds: Seeds  # [games]: decide the openings and the agents' own chance
    game_seeds: Seeds  # [games]: decide what the rules leave to chance
    moves: NDArray[np.int32]  # [games, longest]: each start's, padded with NO_ACTION
    positions: Positions  # after those moves


@dataclass(frozen=True)
class MatchSettings:
    """Each kind of result extends this, so that all say alike what they were played on."""

    game: Game
    seed: int
    opening: int  # how many random moves are forced at the start of each stage
    first_opening: int = field(repr=False)  # the same for stage 0: fewer, if that stage prepares the play
    starts: Starts | None = field(repr=False, compare=False)
    on_error: str = field(default="stop", kw_only=True, repr=False)  # or "forfeit"
    move_seconds: float | None = field(default=None, kw_only=True, repr=False)

    @classmethod
    def checked(
        cls,
        game: Game,
        seed: int,
        opening: int | None,
        starts: StartsLike | None = None,
        on_error: str = "stop",
        move_seconds: float | None = None,
    ) -> "MatchSettings":
        """Check `game`, `seed`, `opening`, `starts`, `on_error` and `move_seconds`, as `evaluate` takes them."""
        on_error = checks.choice("on_error", on_error, ("stop", "forfeit"))
        limit = None if move_seconds is None else checks.number("move_seconds", move_seconds, 0.001, MAX_MOVE_SECONDS)
        seed = checks.integer("seed", seed, 0, 2**64 - 1)
        default = game.default_opening if starts is None else 0
        opening = default if opening is None else checks.integer("opening", opening, 0, MAX_OPENING)
        read = None if starts is None else read_starts(starts, game)
        settings = cls(game, seed, opening, _first_opening(game, opening), read, on_error=on_error, move_seconds=limit)
        if settings._opening_ends_games():
            raise InputError(
                f"an opening of {opening} random moves ends most games before the agents can play. Give a shorter one."
            )
        return settings

    def describe(self, games: str) -> str:
        """Give a line that describes these settings, with the text `games` after the game's name."""
        starts = [f"drawn from {len(self.starts):,} start{'s' * (len(self.starts) > 1)}"] if self.starts else []
        openings = [f"openings of {self.opening} random moves"] if self.opening or not starts else []
        limit = [f"{self.move_seconds:g} s a move"] if self.move_seconds else []
        return f"{describe_game(self.game)}: {', '.join([games, *starts, *openings, *limit])}, seed {self.seed}"

    def to_json(self) -> dict[str, Any]:
        """Give the settings, and the format's `version`, as a dictionary that JSON can hold."""
        return {
            "version": JSON_VERSION,
            "game": self.game.name,
            "options": self.game.options,
            "seed": self.seed,
            "starts": {"count": len(self.starts), "digest": self.starts.digest} if self.starts else None,
            "opening": self.opening,
            "move_seconds": self.move_seconds,
        }

    def times_matter(self, players: Sequence[Player]) -> bool:
        """Say whether to print the times of `players`. Without times, the same command prints the same bytes."""
        return bool(self.move_seconds) or any(player.agent.moves_singly for player in players)

    def beginnings(self, stream: int, pairs: Rows) -> Beginnings:
        """Begin a game for each of the numbers in `pairs` [n], with the seeds of one numbered `stream`.

        A stream goes round the starts in a shuffled order, so that its first pairs are a fair sample of a sorted file.
        """
        seeds = mix(self.seed, stream, pairs)
        if not (starts := self.starts):
            return Beginnings(seeds, seeds, np.empty((len(seeds), 0), np.int32), Positions.start(self.game, seeds))
        rows = mix(self.seed, stream, np.arange(len(starts)), _SHUFFLE).argsort().take(pairs, mode="wrap")
        return Beginnings(seeds, starts.seeds[rows], starts.actions[rows], starts.positions[rows])

    def forced(self, live: Positions, origins: Positions) -> NDArray[np.bool_]:
        """Say which of the n games in `live` are still in a start or an opening, as bool [n].

        `origins` are the positions that their starts lead to.
        """
        stages = live.stage
        past_start = live.ply - np.where(stages == origins.stage, origins.ply, 0)
        return (stages < origins.stage) | (past_start < np.where(stages == 0, self.first_opening, self.opening))

    def _opening_ends_games(self) -> bool:
        origins = self.beginnings(0, np.arange(_TRIALS)).positions
        trials = origins.copy()
        while len(rows := np.flatnonzero(self.forced(trials, origins) & ~trials.finished)):
            live = trials[rows]
            live.play(live.opening_moves(mix(rows, live.stage, live.ply)))
            trials[rows] = live
        return 2 * int(trials.finished.sum()) > _TRIALS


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


def settle_game(
    players: Sequence[Player], game: Game | str | None, options: Mapping[str, Any] | None, grading: bool | None
) -> Game:
    """Give the game that was asked for, or else that of the first player who has one, with `options` changed."""
    owners = [(player.name, player.agent.game) for player in players if player.agent.game is not None]
    for name, own in owners[1:]:
        if own.name != owners[0][1].name:
            raise InputError(
                f"{owners[0][0]} plays {owners[0][1].title} but {name} plays {own.title}. Give agents of one game."
            )
    if game is None and not owners and checks.truth("exact", grading):
        game = suite.GAME
    if game is None and not owners:
        raise InputError(f"no checkpoint says which game to play. Name it with --game or game=: {' or '.join(GAMES)}.")
    chosen = owners[0][1] if game is None else game if isinstance(game, Game) else make_game(game)
    if owners and owners[0][1].name != chosen.name:
        raise InputError(
            f"{owners[0][0]} plays {owners[0][1].title}, not {chosen.title}. Leave out the game, or change the agent."
        )
    if owners and not isinstance(game, Game):
        chosen = owners[0][1]
    if options is not None and checks.instance("options", options, Mapping):  # type: ignore[type-abstract]
        chosen = make_game(chosen.name, **chosen.options | {str(key): value for key, value in options.items()})
    for player in players:
        player.agent.check(chosen)
    return chosen


def exact_and_suite(exact: bool | None, name: int | str | None) -> tuple[bool | None, int | str]:
    """Naming a suite asks for a grade."""
    if name is None:
        return exact, suite.DEFAULT_SUITE
    suite.suite_named(name)  # a wrong one is refused before any game is played
    return True, name


def will_grade(wanted: bool | None, game: Game) -> bool:
    """Say whether to grade. A `wanted` of None asks for it wherever there are solved positions."""
    solved = suite.covers(game)
    if checks.truth("exact", wanted) and not solved:
        raise InputError(
            f"there are no solved positions for {describe_game(game)}, only for {suite.GAME} with six_wins=true. "
            "Leave out --exact and --suite."
        )
    return solved and wanted is not False
