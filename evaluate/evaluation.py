"""One agent against some others."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chaoszoo.agents.specs import AgentSpec
from chaoszoo.envs.errors import InputError
from chaoszoo.envs.files import StrPath
from chaoszoo.envs.game import Game
from chaoszoo.evaluate.conditions import Conditions, checked_pairs
from chaoszoo.evaluate.entrants import Entrant, listed, settle_game
from chaoszoo.evaluate.matchup import Matchup, Tally
from chaoszoo.evaluate.outputs import progress_bar, recording
from chaoszoo.evaluate.pairs import Block
from chaoszoo.evaluate.tables import Table, describe_game, format_table, percent, printable
from chaoszoo.evaluate.workers import checked_workers, play_blocks, split_pairs

JSON_VERSION = 1

_FEW_DISTINCT = 0.75  # a lower share of distinct games gets a note


@dataclass(frozen=True)
class Evaluation:
    """`str()` gives the table."""

    agent: str
    game: Game
    seed: int
    opening: int
    matchups: tuple[Matchup, ...]

    def heading(self) -> str:
        return (
            f"{describe_game(self.game)}: {self.matchups[0].games:,} games against each opponent, "
            f"openings of {self.opening} random moves, seed {self.seed}"
        )

    def table(self) -> Table:
        seats = ["W-D-L as player_0", "as player_1"]
        return [
            ["opponent", "score", "95% interval", *seats, "margin", f"distinct {self.matchups[0].unit}"],
            *(
                [
                    matchup.opponent,
                    percent(matchup.score),
                    " to ".join(map(percent, matchup.interval)),
                    *("-".join(map(str, seat)) for seat in matchup.seats),
                    f"{matchup.margin:+.1f}",
                    f"{matchup.distinct:,} of {matchup.played:,}",
                ]
                for matchup in self.matchups
            ),
        ]

    def notes(self) -> list[str]:
        return cautions(self.matchups)

    def to_json(self) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "agent": self.agent,
            "game": self.game.name,
            "options": self.game.options,
            "seed": self.seed,
            "opening": self.opening,
            "matchups": [matchup.to_json() for matchup in self.matchups],
        }

    def __str__(self) -> str:
        heading = f"{printable(self.agent)} in {self.heading()}"
        return "\n".join([heading, format_table(self.table()), *map(printable, self.notes())])


def evaluate(
    agent: AgentSpec,
    against: AgentSpec | Iterable[AgentSpec] = ("random", "heuristic"),
    *,
    game: Game | str | None = None,
    options: Mapping[str, Any] | None = None,
    games: int = 400,
    seed: int = 0,
    opening: int | None = None,
    progress: bool = False,
    workers: int | None = 1,
    records: StrPath | None = None,
    overwrite: bool = False,
) -> Evaluation:
    """Play `games` games against each opponent, in pairs that share random openings and swap seats.

    `game` defaults to the first checkpoint's own, and `options` change its options. `opening` is the
    number of random moves forced at the start of each stage. `workers` is a number of processes, or
    None for every core if the games take long. `records` is a file for the games, which must be new
    unless `overwrite` is set.
    """
    pairs, workers = checked_pairs(games), checked_workers(workers)
    entrants = [Entrant.of(spec) for spec in [agent, *listed(against)]]
    if len(entrants) < 2:
        raise InputError("there is nobody to play against. Give at least one opponent.")
    conditions = Conditions.checked(settle_game(entrants, game, options), seed, opening)
    first = entrants[0]
    tallies = {rival: Tally(conditions.game, first.name, entrants[rival].name) for rival in range(1, len(entrants))}
    blocks = (
        Block((0, rival), some)
        for rival in tallies
        for some in split_pairs(pairs, [first.agent, entrants[rival].agent])
    )
    total = 2 * pairs * len(tallies)
    with (
        recording(records, conditions.game, total, overwrite) as record,
        progress_bar(total, 0, progress) as bar,
        contextlib.closing(play_blocks(conditions, entrants, blocks, workers)) as results,
    ):
        for played in results:
            tally = tallies[played.block.players[1]]
            tally.add(played)
            record(played, tally.names)
            bar.update(len(played.seeds))
    matchups = tuple(tally.matchup() for tally in tallies.values())
    return Evaluation(first.name, conditions.game, conditions.seed, conditions.opening, matchups)


def cautions(matchups: Sequence[Matchup]) -> list[str]:
    """What a reader must know before trusting the scores."""
    notes = []
    for matchup in matchups:
        sides = (matchup.agent, matchup.opponent)
        for (name, other), forfeits in [(sides, matchup.forfeits), (sides[::-1], matchup.opponent_forfeits)]:
            if forfeits:
                notes.append(f"{name} forfeited {forfeits:,} of {matchup.games:,} games to {other} by illegal moves.")
        if matchup.distinct < _FEW_DISTINCT * matchup.played:
            notes.append(
                f"{matchup.agent} and {matchup.opponent} repeat themselves: {matchup.distinct:,} of "
                f"{matchup.played:,} {matchup.unit} are distinct, and only those count towards the interval."
            )
    return notes
