"""A tournament's ratings and cross table."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from chaoszoo.envs.game import Game
from chaoszoo.evaluate.conditions import Conditions
from chaoszoo.evaluate.exact import Grade
from chaoszoo.evaluate.field import Field
from chaoszoo.evaluate.intervals import PAIR_SCORES
from chaoszoo.evaluate.matchup import Matchup
from chaoszoo.evaluate.pairs import Pairing
from chaoszoo.evaluate.ratings import fit_ratings
from chaoszoo.evaluate.tables import Table, describe_game, format_table, percent, printable

JSON_VERSION = 1


@dataclass(frozen=True)
class Rating:
    name: str
    elo: float  # above the anchor
    interval: tuple[float, float]  # 95%
    linked: bool  # if not, only clean sweeps place it against the anchor, and the true gap may be any larger
    lead: tuple[float, float] | None  # over the next player down, and half the width of its 95% interval
    score: float  # over all its games
    margin: float
    run: str | None  # a checkpoint's folder
    steps: int | None  # and how long it was trained


@dataclass(frozen=True)
class Tournament:
    """`str()` gives the tables."""

    game: Game
    seed: int
    opening: int
    games: int  # between each two players
    anchor: str
    ratings: tuple[Rating, ...]  # best first
    matchups: dict[tuple[str, str], Matchup] = field(repr=False)  # by the two names, in either order
    grades: dict[str, Grade] = field(repr=False)  # against perfect play, by name, if that was asked for

    def heading(self) -> str:
        return (
            f"{describe_game(self.game)}: {len(self.ratings)} players, {self.games:,} games between each two, "
            f"openings of {self.opening} random moves, seed {self.seed}"
        )

    def table(self) -> Table:
        rows = [["player", "Elo", "95% interval", "lead over next", "score", "margin"]]
        for label, rating in zip(self._labels(), self.ratings, strict=True):
            low, high = map(round, rating.interval)
            rows.append(
                [
                    label,
                    str(round(rating.elo)),
                    "anchor" if rating.name == self.anchor else f"{low} to {high}{'' if rating.linked else ' *'}",
                    "{:.0f} +/- {:.0f}".format(*rating.lead) if rating.lead else "",
                    percent(rating.score),
                    f"{rating.margin:+.1f}",
                ]
            )
            if grade := self.grades.get(rating.name):
                rows[-1] += [percent(grade.best_share), f"{grade.points_lost:.2f}"]
        if self.grades:
            rows[0] += ["best moves", "points lost"]
        return rows

    def cross_table(self, cell: Callable[[Matchup], str] = lambda matchup: percent(matchup.score)) -> Table:
        """Each row's player against each column's, in the order of the ratings."""
        names = [rating.name for rating in self.ratings]
        return [
            ["against", *(str(place + 1) for place in range(len(names)))],
            *(
                [label, *("" if other == name else cell(self.matchups[name, other]) for other in names)]
                for label, name in zip(self._labels(), names, strict=True)
            ),
        ]

    def notes(self) -> list[str]:
        notes = [note for matchup in self._each_pairing() for note in matchup.cautions()]
        if not all(rating.linked for rating in self.ratings):
            notes.append(
                f"* Only clean sweeps place this player against {self.anchor}, so the true gap may be any larger. "
                "Add a player in between."
            )
        return notes

    def to_json(self) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "game": self.game.name,
            "options": self.game.options,
            "seed": self.seed,
            "opening": self.opening,
            "anchor": self.anchor,
            "ratings": [asdict(rating) for rating in self.ratings],
            "matchups": [matchup.to_json() for matchup in self._each_pairing()],
            "exact": [grade.to_json() for grade in self.grades.values()],
        }

    def __str__(self) -> str:
        notes = "\n".join(map(printable, self.notes()))
        parts = [self.heading(), format_table(self.table()), format_table(self.cross_table()), notes]
        return "\n\n".join(filter(None, parts))

    def _labels(self) -> list[str]:
        width = len(str(len(self.ratings)))
        return [f"{place:{width}}. {rating.name}" for place, rating in enumerate(self.ratings, 1)]

    def _each_pairing(self) -> list[Matchup]:
        names = [rating.name for rating in self.ratings]
        return [self.matchups[name, other] for place, name in enumerate(names) for other in names[place + 1 :]]


def rank(
    conditions: Conditions, field: Field, results: Mapping[Pairing, Matchup], grades: dict[str, Grade]
) -> Tournament:
    matchups = {**results, **{(other, one): matchup.reversed() for (one, other), matchup in results.items()}}
    names = [entrant.name for entrant in field.entrants]
    evidence = np.zeros((len(names), len(names), len(PAIR_SCORES)))
    for pairing, matchup in matchups.items():
        evidence[pairing] = matchup.evidence
    fit = fit_ratings(evidence, field.anchor)

    order = sorted(range(len(names)), key=lambda player: (-round(float(fit.elo[player]), 3), names[player]))
    ratings = []
    for player, below in zip(order, [*order[1:], None], strict=True):
        own = [matchup for (one, _), matchup in matchups.items() if one == player]
        elo, reach = fit.gap(player, field.anchor)
        run, steps = field.stages[player] or (None, None)
        ratings.append(
            Rating(
                names[player],
                round(elo, 1),
                interval=(round(elo - reach, 1), round(elo + reach, 1)),
                linked=bool(fit.linked[player]),
                lead=None if below is None else _rounded(*fit.gap(player, below)),
                score=math.fsum(matchup.score for matchup in own) / len(own),
                margin=math.fsum(matchup.margin for matchup in own) / len(own),
                run=run,
                steps=steps,
            )
        )
    return Tournament(
        conditions.game,
        conditions.seed,
        conditions.opening,
        games=next(iter(results.values())).games,
        anchor=names[field.anchor],
        ratings=tuple(ratings),
        matchups={(matchup.agent, matchup.opponent): matchup for matchup in matchups.values()},
        grades=grades,
    )


def _rounded(gap: float, reach: float) -> tuple[float, float]:
    return round(abs(gap), 1), round(reach, 1)
