"""Everyone against everyone."""

import itertools
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from chaoszoo.agents.specs import AgentSpec
from chaoszoo.envs.files import StrPath
from chaoszoo.envs.game import Game
from chaoszoo.evaluate.conditions import Conditions
from chaoszoo.evaluate.contest import play_contest
from chaoszoo.evaluate.entrants import listed
from chaoszoo.evaluate.exact import grade
from chaoszoo.evaluate.field import gather
from chaoszoo.evaluate.game_choice import settle_game, will_grade
from chaoszoo.evaluate.standings import Tournament, rank


def tournament(
    players: AgentSpec | Iterable[AgentSpec],
    *,
    anchor: AgentSpec = "heuristic",
    per_run: int | None = None,
    game: Game | str | None = None,
    options: Mapping[str, Any] | None = None,
    games: int = 100,
    seed: int = 0,
    opening: int | None = None,
    exact: bool | None = False,
    progress: bool = False,
    workers: int | None = 1,
    save: StrPath | None = None,
    records: StrPath | None = None,
    overwrite: bool = False,
) -> Tournament:
    """Play `games` games between every two of the agents, checkpoints and run folders, and rate them.

    `anchor` is rated 0, and joins if it isn't among the players. `per_run` samples that many checkpoints
    from each folder. `save` is a file that keeps the games: those already in it aren't played again, also
    when players or games are added. The rest is as for `evaluate`.
    """
    field = gather(listed(players), anchor, per_run)
    entrants = field.entrants
    conditions = Conditions.checked(settle_game(entrants, game, options, exact), seed, opening)
    grading = will_grade(exact, conditions.game)
    # Each pairing has openings of its own, since the ratings take pairings to be independent.
    # Going by keys makes its games the same whoever else plays, and in whatever order they are given.
    by_key = sorted(range(len(entrants)), key=lambda player: entrants[player].key)
    streams = {
        (one, other): zlib.crc32(ascii([entrants[one].key, entrants[other].key]).encode())
        for one, other in itertools.combinations(by_key, 2)
    }
    matchups = play_contest(
        conditions,
        entrants,
        streams,
        games,
        workers=workers,
        progress=progress,
        records=records,
        overwrite=overwrite,
        save=save,
    )
    grades = {
        entrant.name: replace(grade(entrant.agent, seed=seed, progress=progress), agent=entrant.name)
        for entrant in entrants
        if grading
    }
    return rank(conditions, field, matchups, grades)
