"""Games of one variant, played side by side without end."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chaoszoo.agents.agent import Agent
from chaoszoo.envs.fronts.batch import Batch
from chaoszoo.envs.game import Game
from chaoszoo.envs.positions import Actions, Positions, Seeds, draw_seeds

Rows = NDArray[np.intp]


@dataclass
class Games:
    """Positions with their moves. The moves are what is saved: unlike a state's bytes, they can be checked."""

    positions: Positions
    seeds: Seeds
    seats: NDArray[np.int64]  # the learner's, if there is an opponent
    moves: list[list[int]]

    @classmethod
    def start(cls, game: Game, seeds: Seeds, seats: NDArray[np.int64]) -> "Games":
        return cls(Positions.start(game, seeds), seeds.copy(), seats.copy(), [[] for _ in seeds])

    def play(self, rows: Rows, actions: Actions, forfeit: bool = False) -> None:
        moved = self.positions[rows]
        moved.play(actions, forfeit=forfeit)
        self.positions[rows] = moved
        self.note(rows, actions)

    def note(self, rows: Rows, actions: Actions) -> None:
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            self.moves[row].append(action)

    def __getitem__(self, rows: Rows) -> "Games":
        return Games(self.positions[rows], self.seeds[rows], self.seats[rows], [self.moves[row] for row in rows])

    def __setitem__(self, rows: Rows, others: "Games") -> None:
        self.positions[rows], self.seeds[rows], self.seats[rows] = others.positions, others.seeds, others.seats
        for row, moves in zip(rows, others.moves, strict=True):
            self.moves[row] = moves


class Table:
    """The learner is to move in every game: in both seats, or in one if there is an opponent.

    A new game starts with a random number of random moves, up to `opening`.
    """

    def __init__(self, game: Game, count: int, opening: int, opponent: Agent | None, rng: np.random.Generator) -> None:
        self.game, self._opening, self._opponent = game, opening, opponent
        self._batch, self._all = Batch(game, count, seed=0, keep_final=True), np.arange(count)
        self.games = Games.start(game, np.zeros(count, np.uint64), np.zeros(count, np.int64))
        # The first games start at every stage of play, or they would all end together.
        self.draw_from(rng, max(opening, game.canvas[0] * game.canvas[1]))
        self._replace(self._all)
        self.step = self._batch.load(self.games.positions)

    def draw_from(self, rng: np.random.Generator, opening: int | None = None) -> None:
        """Take all chance from `rng` from now on, so that the games in progress are the table's whole state."""
        self._rng, self._longest_opening = rng, self._opening if opening is None else opening
        self._stock = self.games[self._all[:0]]

    def play(self, actions: Actions) -> tuple[Rows, Games]:
        """Make the learner's moves, and the answers. Gives the games that ended, and where they were."""
        done, games = self._batch.step(actions).done, self.games
        games.positions = self._batch.positions()
        games.positions[done] = self._batch.final_positions()
        games.note(self._all, actions)
        self._answer(games)
        rows = np.flatnonzero(games.positions.finished)
        ended = games[rows]
        self._replace(rows)
        self.step = self._batch.load(games.positions)
        return rows, ended

    def save(self) -> dict[str, NDArray[Any]]:
        games = self.games
        return {
            "seeds": games.seeds,
            "seats": games.seats,
            "lengths": np.array([len(moves) for moves in games.moves], np.int64),
            "moves": np.fromiter(itertools.chain(*games.moves), np.int64),
        }

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        games, lengths = Games.start(self.game, saved["seeds"], saved["seats"]), saved["lengths"]
        firsts = lengths.cumsum() - lengths
        for ply in range(lengths.max()):
            rows = np.flatnonzero(lengths > ply)
            games.play(rows, saved["moves"][firsts[rows] + ply])
        self.games, self.step = games, self._batch.load(games.positions)

    def _answer(self, games: Games) -> None:
        while self._opponent:
            rows = np.flatnonzero((games.positions.player != games.seats) & ~games.positions.finished)
            if not len(rows):
                return
            actions = self._opponent.act_batch(games.positions[rows], draw_seeds(self._rng, len(rows)))
            games.play(rows, actions, forfeit=True)

    def _replace(self, rows: Rows) -> None:
        while len(rows):
            if not self._stock.moves:
                self._stock = self._deal(len(self._all))
            if not self._stock.moves:  # the openings outlast the games
                self._longest_opening //= 2
            taken, left = np.split(np.arange(len(self._stock.moves)), [len(rows)])
            self.games[rows[: len(taken)]] = self._stock[taken]
            rows, self._stock = rows[len(taken) :], self._stock[left]

    def _deal(self, count: int) -> Games:
        """Up to `count` new games. Dealing many at once is much quicker than dealing each when it is needed."""
        rng = self._rng
        games = Games.start(self.game, draw_seeds(rng, count), rng.integers(2, size=count))
        # The longer of two, since a game from a short opening gives more moves.
        lengths = rng.integers(self._longest_opening + 1, size=(2, count)).max(0)
        for ply in range(self._longest_opening):
            rows = np.flatnonzero((lengths > ply) & ~games.positions.finished)
            if not len(rows):
                break
            games.play(rows, games.positions[rows].opening_moves(draw_seeds(rng, len(rows))))
        self._answer(games)
        return games[np.flatnonzero(~games.positions.finished)]
