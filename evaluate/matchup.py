"""The results of one player against another."""

import functools
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chaoszoo.envs.game import Game
from chaoszoo.evaluate.intervals import PAIR_SCORES, score_interval
from chaoszoo.evaluate.pairs import Played


class SeatResults(NamedTuple):
    wins: int
    draws: int
    losses: int


@dataclass(frozen=True)
class Matchup:
    """Everything is as `agent` sees it."""

    agent: str
    opponent: str
    seats: tuple[SeatResults, SeatResults]  # as player_0, and as player_1
    pair_counts: tuple[int, ...]  # how many pairs scored 0, ¼, ½, ¾ and 1
    margins: dict[float, int]  # how many games ended with each lead in points
    forfeits: int
    opponent_forfeits: int
    unit: str  # "games" or "rounds": what the next two count
    played: int
    distinct: int

    @property
    def games(self) -> int:
        return 2 * sum(self.pair_counts)

    @property
    def score(self) -> float:
        """A win counts 1 and a draw ½."""
        return sum(seat.wins + seat.draws / 2 for seat in self.seats) / self.games

    @property
    def margin(self) -> float:
        """The mean lead in points."""
        return sum(margin * count for margin, count in self.margins.items()) / self.games

    @property
    def evidence(self) -> NDArray[np.float64]:
        """`pair_counts`, scaled down so that repeating a game adds nothing."""
        return np.array(self.pair_counts, np.float64) * self.distinct / self.played

    @functools.cached_property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the score."""
        low, high = score_interval(self.evidence)
        return min(low, self.score), max(high, self.score)

    def to_json(self) -> dict[str, Any]:
        return {
            "agent": self.agent,
            "opponent": self.opponent,
            "games": self.games,
            "score": self.score,
            "interval": [round(end, 4) for end in self.interval],
            "seats": [seat._asdict() for seat in self.seats],
            "pair_counts": list(self.pair_counts),
            "margin": self.margin,
            "unit": self.unit,
            "played": self.played,
            "distinct": self.distinct,
            "forfeits": self.forfeits,
            "opponent_forfeits": self.opponent_forfeits,
        }


class Tally:
    """Adds up blocks into a `Matchup`. Of each game it keeps only the signatures."""

    def __init__(self, game: Game, agent: str, opponent: str) -> None:
        self.names = (agent, opponent)
        self._unit = "rounds" if game.stages_are_rounds else "games"
        self._pairs = np.zeros((3, 3), np.int64)  # by the result in each seat: won, drawn or lost
        self._margins: Counter[float] = Counter()
        self._forfeits: Counter[int] = Counter()  # by outcome
        self._signatures: list[NDArray[np.uint64]] = []

    def add(self, played: Played) -> None:
        np.add.at(self._pairs, (1 - played.outcomes[0::2], 1 - played.outcomes[1::2]), 1)
        self._margins.update(played.margins.tolist())
        self._forfeits.update(played.outcomes[played.forfeited].tolist())
        self._signatures.append(played.signatures)

    def matchup(self) -> Matchup:
        signatures = np.concatenate(self._signatures)
        half_points = np.add.outer([2, 1, 0], [2, 1, 0])
        return Matchup(
            *self.names,
            seats=(SeatResults(*self._pairs.sum(axis=1).tolist()), SeatResults(*self._pairs.sum(axis=0).tolist())),
            pair_counts=tuple(int(self._pairs[half_points == total].sum()) for total in range(len(PAIR_SCORES))),
            margins=dict(sorted(self._margins.items())),
            forfeits=self._forfeits[-1],
            opponent_forfeits=self._forfeits[1],
            unit=self._unit,
            played=len(signatures),
            distinct=len(np.unique(signatures)),
        )
